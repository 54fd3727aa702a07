// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* cost [JSON-FILE]: prints what counter access costs. docs/performance.md explains the rows. */
#include <err.h>
#include <jansson.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cost.h"

#define CROWD	       1000
#define NO_TARGET      0
#define NOISE	       15 /* instructions a switch: the scheduler's own path varies by that much */
#define MAX_BYSTANDING 60 /* instructions a switch */

static const struct cost unknown = { NAN, NAN };
static bool in_lab;

static json_t *json_figure(double value)
{
	return isnan(value) ? json_null() : json_real(round(value * 10) / 10);
}

static void print_figure(int width, int decimals, double value)
{
	if (isnan(value))
		printf(" %*s", width, "-");
	else
		printf(" %*.*f", width, decimals, value);
}

static void print_costs(const char *name, struct cost ours, struct cost peer)
{
	printf("%-28s", name);
	print_figure(8, 0, ours.ticks);
	print_figure(8, 0, peer.ticks);
	print_figure(7, 3, ours.ticks / peer.ticks);
	print_figure(9, 0, in_lab ? ours.msr_accesses : NAN);
	print_figure(9, 0, in_lab ? peer.msr_accesses : NAN);
}

static void add_row(json_t *rows, const char *name, struct cost ours, struct cost peer,
		    double target)
{
	bool met =
		ours.ticks <= target * peer.ticks && ours.msr_accesses <= peer.msr_accesses + 0.5;

	print_costs(name, ours, peer);
	if (target && in_lab && !isnan(peer.ticks))
		printf("  %.2f %s", target, met ? "met" : "MISSED");
	putchar('\n');
	json_array_append_new(rows,
			      json_pack("{ss so so so so so}", "name", name, "ours",
					json_figure(ours.ticks), "peer", json_figure(peer.ticks),
					"target", target ? json_real(target) : json_null(),
					"ours_msr", json_figure(in_lab ? ours.msr_accesses : NAN),
					"peer_msr", json_figure(in_lab ? peer.msr_accesses : NAN)));
}

static void add_switch(json_t *switches, const char *name, double ticks, double limit)
{
	printf("%-46s", name);
	print_figure(8, 0, ticks);
	if (in_lab && !isnan(limit))
		printf("  at most %.0f: %s", limit, ticks < limit + 0.5 ? "met" : "MISSED");
	putchar('\n');
	json_array_append_new(switches,
			      json_pack("{ss so}", "name", name, "ours", json_figure(ticks)));
}

static void stay_on_this_cpu(void)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(sched_getcpu(), &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(EXIT_FAILURE, "cannot stay on one CPU");
}

static void allow_all_descriptors(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static json_t *compare_with_peers(const struct costs *ours, struct cost bare)
{
	struct costs perf = { unknown, unknown, unknown, unknown, unknown, { unknown, unknown } },
		     papi = perf;
	json_t *rows = json_array();

	measure_perf(&perf);
	measure_papi(&papi);
	printf("%-28s %8s %8s %7s %9s %9s  %s\n", in_lab ? "instructions" : "TSC cycles", "ours",
	       "peer", "ratio", "our MSRs", "its MSRs", in_lab ? "target" : "");
	add_row(rows, "read-1/perf-mmap", ours->read_1, perf.read_1, 0.75);
	add_row(rows, "read-1/papi", ours->read_1, papi.read_1, 0.10);
	add_row(rows, "read-4/papi", ours->read_4, papi.read_4, 0.12);
	add_row(rows, "stop-start-1/papi", ours->stop_start_1, papi.stop_start_1, 0.02);
	add_row(rows, "stop-start-1/perf-snapshots", ours->stop_start_1, perf.stop_start_1,
		NO_TARGET);
	add_row(rows, "halt-4/perf", ours->halt_4, perf.halt_4, 0.20);
	add_row(rows, "sample/perf", ours->sample.taken, perf.sample.taken, 0.40);
	add_row(rows, "sample-and-read/perf", ours->sample.taken_and_read,
		perf.sample.taken_and_read, NO_TARGET);
	add_row(rows, "switch-4/perf", minus(ours->round_trip_4, bare),
		minus(perf.round_trip_4, bare), 0.15);
	return rows;
}

int main(int argc, char **argv)
{
	struct cost bare, closed, unmonitored[2], monitored[2];
	json_t *rows, *switches = json_array();
	struct costs ours;
	double alone;

	in_lab = getenv("LAB_EXACT");
	stay_on_this_cpu();
	allow_all_descriptors();
	start_partner();
	/* perf goes last: Linux keeps its hooks in the scheduler for a time after its last event.
	 */
	bare = cost_of_round_trip();
	measure_rawpmc(&ours);
	measure_crowd(1, &unmonitored[0], &monitored[0]);
	measure_crowd(CROWD, &unmonitored[1], &monitored[1]);
	closed = cost_of_round_trip();
	rows = compare_with_peers(&ours, bare);

	alone = minus(monitored[0], bare).ticks;
	printf("\nadded to context switches\n");
	add_switch(switches, "one switch, all contexts closed", minus(closed, bare).ticks / 2,
		   NOISE);
	add_switch(switches, "one unmonitored switch, beside 1 context",
		   minus(unmonitored[0], bare).ticks / 2, MAX_BYSTANDING);
	add_switch(switches, "one unmonitored switch, beside 1000 contexts",
		   minus(unmonitored[1], bare).ticks / 2, MAX_BYSTANDING);
	add_switch(switches, "switch-4, beside 1 context", alone, NAN);
	add_switch(switches, "switch-4, beside 1000 contexts", minus(monitored[1], bare).ticks,
		   alone * 1.05);

	if (argc > 1 &&
	    json_dump_file(json_pack("{ss so so}", "unit", in_lab ? "instructions" : "cycles",
				     "rows", rows, "switches", switches),
			   argv[1], JSON_INDENT(2) | JSON_REAL_PRECISION(10)))
		err(EXIT_FAILURE, "cannot write %s", argv[1]);
	return EXIT_SUCCESS;
}
