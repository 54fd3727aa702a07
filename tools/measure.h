/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What stat and record share: the options that say what to measure, and binding sets to that. */
#ifndef TOOL_MEASURE_H
#define TOOL_MEASURE_H

#include <rawpmc/rawpmc.h>

#include "alloc.h"
#include "event_args.h"
#include "tool.h"
#include "workload.h"

#define PAGE_BYTES 4096

enum {
	OPTION_BACKEND = 0x800,
	OPTION_PAUSE_WATCHDOG,
	OPTION_EXCLUSIVE,
	OPTION_WHOLE_CORE,
	OPTION_BUSY,
};

#define MEASURE_SHORT_OPTIONS "+" EVENT_SHORT_OPTIONS "aC:p:t:io:"

/* clang-format off */
#define MEASURE_LONG_OPTIONS \
	EVENT_LONG_OPTIONS, \
	{ "all-cpus", no_argument, NULL, 'a' }, \
	{ "cpu", required_argument, NULL, 'C' }, \
	{ "pid", required_argument, NULL, 'p' }, \
	{ "tid", required_argument, NULL, 't' }, \
	{ "no-inherit", no_argument, NULL, 'i' }, \
	{ "output", required_argument, NULL, 'o' }, \
	{ "backend", required_argument, NULL, OPTION_BACKEND }, \
	{ "pause-watchdog", no_argument, NULL, OPTION_PAUSE_WATCHDOG }, \
	{ "exclusive", no_argument, NULL, OPTION_EXCLUSIVE }, \
	{ "whole-core", no_argument, NULL, OPTION_WHOLE_CORE }, \
	{ "busy", required_argument, NULL, OPTION_BUSY }

#define MEASURE_OPTIONS_HELP \
	EVENT_OPTIONS_HELP \
	"  -a, --all-cpus          measure whatever runs on any CPU\n" \
	"  -C, --cpu LIST          or on these, such as 0,2-3\n" \
	"  -p, --pid LIST          measure running processes\n" \
	"  -t, --tid LIST          measure running threads\n" \
	"  -i, --no-inherit        leave out the threads and processes that they start\n" \
	"      --backend NAME      module, msr or perf (default: $RAWPMC_BACKEND, or the best)\n" \
	"      --pause-watchdog    turn the NMI watchdog off meanwhile\n" \
	"      --exclusive         let nobody else use the PMU meanwhile\n" \
	"      --whole-core        Pentium 4, with -a or -C: use both siblings' registers\n" \
	"      --busy REG,...      leave these counters and ESCRs alone\n"
/* clang-format on */

/* What one set is bound to. */
struct target {
	uint32_t kind; /* enum rawpmc_target */
	int32_t id;    /* 0: the command; for RAWPMC_CPUS, -1: all that the options name */
};

/* Starts zeroed. */
struct measure {
	struct event_args events;
	ARRAY(struct target) targets;
	ARRAY(const char *) busy;
	char **command; /* or NULL */
	const char *cpus, *backend;
	char *output; /* with %h and %p replaced; or NULL */
	bool on_cpus, no_inherit, pause_watchdog;
	uint32_t bind_flags;
	uint64_t busy_counters, busy_aux;
	struct rawpmc_watchdog *watchdog;
	int signals;
};

/* Those that return an int complain on failure, and then return something other than 0. */
int measure_take_option(struct measure *measure, int option);
/* After the options: takes the command and settles the targets. */
int measure_take_command(struct measure *measure, int argc, char **argv);
int measure_parse_busy(struct measure *measure, const struct rawpmc_pmu *pmu);

/* Takes over signals and pauses the watchdog. */
int measure_begin(struct measure *measure);
/* Free the sets first. Restores the watchdog and releases everything. */
void measure_end(struct measure *measure);

bool is_command(struct target target);
int measure_bind(const struct measure *measure, struct rawpmc_set *set, struct target target,
		 const struct workload *workload, struct rawpmc_error *err);
/* rawpmc_start() or rawpmc_stop(), with a complaint. */
int switch_set(struct rawpmc_set *set, bool on);

/* Whether a running process or thread that the set counts has ended. */
bool target_is_gone(struct rawpmc_set *set, struct target target);
/* "all CPUs", "process 12", "gzip -9 file": printable, and the caller's to free. */
char *describe_targets(const struct measure *measure);
/* Why the preferred back end was not used, or NULL. */
const char *fallback_reason(struct rawpmc_set *set);
void warn_of_fallback(struct rawpmc_set *set);
void warn_of_crash(const struct workload *workload);

#endif
