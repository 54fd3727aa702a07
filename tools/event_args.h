/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The EVENTS options that the subcommands share. */
#ifndef TOOLS_EVENT_ARGS_H
#define TOOLS_EVENT_ARGS_H

#include <getopt.h>
#include <stdbool.h>

#include <rawpmc/pmu.h>
#include <rawpmc/set.h>

/* getopt_long() values; a subcommand's own stay below 0x1000. */
enum {
	OPTION_HWC = 0x1000,
	OPTION_CONFIG,
	OPTION_EVENTS_FILE,
	OPTION_P4PE,
	OPTION_P4PMV,
};

#define EVENT_SHORT_OPTIONS "e:"

/* clang-format off */
#define EVENT_LONG_OPTIONS \
	{ "event", required_argument, NULL, 'e' }, \
	{ "hwc", required_argument, NULL, OPTION_HWC }, \
	{ "config", required_argument, NULL, OPTION_CONFIG }, \
	{ "events-file", required_argument, NULL, OPTION_EVENTS_FILE }, \
	{ "p4pe", required_argument, NULL, OPTION_P4PE }, \
	{ "p4pmv", required_argument, NULL, OPTION_P4PMV }

#define EVENT_OPTIONS_HELP \
	"  -e, --event LIST        events, as perf, libpfm4, Intel, gprofng or perfex spell them\n" \
	"      --hwc LIST          gprofng's counters and rates, or its bind descriptor\n" \
	"      --config FILE       the events of a nanoBench config file\n" \
	"      --events-file PATH  names from Intel's JSON list, or a folder with mapfile.csv\n" \
	"      --p4pe N            Pentium 4 replay tagging: PEBS_ENABLE\n" \
	"      --p4pmv N           Pentium 4 replay tagging: PEBS_MATRIX_VERT\n"
/* clang-format on */

struct event_arg {
	int option;
	const char *text;
};

/* Starts zeroed. */
struct event_args {
	struct event_arg *given;
	size_t count;
};

/* Keeps an option from getopt_long() if it is one of these, and says whether it was. */
bool event_args_take(struct event_args *args, int option, const char *text);

/* Whether any option names events to count. */
bool event_args_has_events(const struct event_args *args);

/*
 * Makes a set for cpu (NULL: this machine) with the events in the order given. options may be
 * NULL. Returns 0; or prints the error, marking its position, and returns 1 for a request that
 * cannot be met and 2 for bad input.
 */
int event_args_build(const struct event_args *args, const char *cpu,
		     const struct rawpmc_event_options *options, struct rawpmc_set **set);

/* Only opens the PMU and loads the event files. Returns the same. */
int event_args_open_pmu(const struct event_args *args, const char *cpu, struct rawpmc_pmu **pmu);

/* For subcommands that can do without: says to name a CPU if this machine has no PMU. */
int event_args_require_pmu(const char *cpu);

void event_args_free(struct event_args *args);

/* Prints a warning for each event of a planned set whose count may mislead. */
void event_args_warn(const struct rawpmc_set *set);

#endif
