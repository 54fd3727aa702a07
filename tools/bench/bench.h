/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The parts of rawpmc bench. Those that return an int complain, and return an exit status. */
#ifndef TOOL_BENCH_H
#define TOOL_BENCH_H

#include "measure.h"

#define MAX_CODE_BYTES (256 << 20)

struct code {
	unsigned char *bytes;
	size_t length;
};

/* assemble.c */
int assemble(const char *option, const char *text, bool att, unsigned int seconds,
	     struct code *code);
int load_code(const char *path, struct code *code);
/* Turns |n and n*|x| into the assembler's own words. Returns NULL and the offset if it cannot. */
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
	struct measure measure;
	struct rawpmc_set *set;
	struct code parts[PARTS];
	uint64_t unroll, loops, measurements, warm_ups, initial_warm_ups, alignment_offset, timeout;
	uint64_t cpu;
	enum aggregate aggregate;
	bool on_cpu, basic_mode, raw_totals, verbose;
};

/* program.c: machine code that can be called as a rawpmc_bench_fn's argument. */
struct layout {
	struct code before[2];
	struct code snippet;
	uint64_t copies, loops, alignment_offset;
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
struct figures {
	char backend[16];
	double values[]; /* of each event */
};

/* *figures lasts until the tool ends. */
int bench_run(const struct bench *bench, const struct figures **figures);

#endif
