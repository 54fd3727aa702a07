/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The parts of rawpmc bench. Those that return an int complain, and return an exit status. */
#ifndef TOOL_BENCH_H
#define TOOL_BENCH_H

#include "event_args.h"
#include "pmu_args.h"
#include "to_json.h"

#define MAX_CODE_BYTES (256 << 20)

struct code {
	unsigned char *bytes;
	size_t length;
};

/* assemble.c */
int assemble(const char *option, const char *text, bool att, struct code *code);
int load_code(const char *path, struct code *code);

/* shorthand.c: turns |n and n*|x| into the assembler's words, or gives NULL and an offset. */
char *expand_shorthand(const char *text, size_t *offset);

enum part {
	PART_ONE_TIME_INIT,
	PART_INIT,
	PART_LATE_INIT,
	PART_SNIPPET,
	PARTS
};

enum aggregate {
	AGGREGATE_MEAN,
	AGGREGATE_MEDIAN,
	AGGREGATE_MINIMUM,
	AGGREGATE_MAXIMUM
};

struct bench {
	struct pmu_args pmu;
	struct rawpmc_set *set;
	struct code parts[PARTS];
	uint64_t unroll, loops, measurements, warm_ups, initial_warm_ups, alignment_offset, timeout;
	uint64_t cpu;
	enum aggregate aggregate;
	bool on_cpu, basic_mode, raw_totals, drain_front_end, verbose;
};

/* program.c: machine code that can be called as a rawpmc_bench_fn's argument. */
struct layout {
	struct code before[2];
	struct code snippet;
	uint64_t copies, loops, alignment_offset;
	bool drain_front_end;
};

struct program {
	void *map;
	size_t size;
	void *entry;
};

int prepare_scratch_areas(void);
int program_new(const struct layout *layout, struct program *program);
void program_free(struct program *program);
/* Its argument is a program's entry. */
void run_program(void *entry);

/* run.c: measures in a child process. */
struct figure {
	double value;
	double least, most; /* that any two runs, one of each length, give */
};

struct figures {
	char backend[16];
	char fallback[sizeof(((struct rawpmc_error *)0)->message)];
	struct figure events[];
};

/* *figures lasts until the tool ends. */
int bench_run(const struct bench *bench, const struct figures **figures);

/* output.c */
void print_figures(const struct rawpmc_set *set, const struct figures *figures, bool range);
json_t *figures_as_json(const struct rawpmc_set *set, const struct figures *figures);

#endif
