// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Linux's own drivers judge the model: perf has to find the known figures of loop.S.
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOOP	     "build/tests/lab-loop"
#define INSTRUCTIONS 5000008
#define LOADS	     2000000
#define STORES	     1000001
#define BRANCHES     1000000
#define PERIOD	     10007

static bool on(const char *machines)
{
	char name[32];

	snprintf(name, sizeof(name), " %s ", getenv("LAB_CPU"));
	return strstr(machines, name);
}

static FILE *output_of(const char *format, ...)
{
	char command[512];
	va_list arguments;
	FILE *output;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	output = popen(command, "r");
	cr_assert_not_null(output);
	return output;
}

static void count_on(int cpu, const char *events, uint64_t *counts, size_t n)
{
	FILE *output = output_of("taskset -c %d perf stat -x, -e %s " LOOP " 2>&1", cpu, events);
	char line[256], *end;

	for (size_t i = 0; i < n; i++) {
		cr_assert_not_null(fgets(line, sizeof(line), output), "no count for %s", events);
		counts[i] = strtoull(line, &end, 10);
		cr_assert_eq(*end, ',', "perf said: %s", line);
	}
	while (fgets(line, sizeof(line), output))
		;
	cr_assert_eq(pclose(output), 0);
}

static void expect_count(uint64_t count, uint64_t known)
{
	cr_expect_eq(count, known, "counted %" PRIu64 ", not %" PRIu64, count, known);
}

Test(perf_stat, counts_a_known_program_by_ring)
{
	uint64_t counts[2];

	// Two at a time, which any machine can do.
	count_on(0, "instructions:u,cycles:u", counts, 2);
	expect_count(counts[0], INSTRUCTIONS);
	expect_count(counts[1], 2 * INSTRUCTIONS);
	count_on(0, "instructions:k,branches:u", counts, 2);
	expect_count(counts[1], BRANCHES);
	cr_expect_gt(counts[0], 10000, "exec, page faults and exit take more than that");
	cr_expect_lt(counts[0], INSTRUCTIONS, "the loop is not the kernel's");
}

Test(perf_memory, counts_loads_and_stores)
{
	const char *events = on(" zen3 zen4 ") ? "r0129:u,r0229:u"
			     : on(" core2 ")   ? "r01c0:u,r02c0:u"
					       : "r81d0:u,r82d0:u";
	uint64_t counts[2];

	count_on(0, events, counts, 2);
	expect_count(counts[0], LOADS);
	expect_count(counts[1], STORES);
}

Test(perf_memory, compares_with_a_counter_mask)
{
	uint64_t counts[2];

	// Cycles in which no branch retires, and those in which two do.
	count_on(0, on(" zen3 zen4 ") ? "r18000c2:u,r20000c2:u" : "r18000c4:u,r20000c4:u", counts,
		 2);
	expect_count(counts[0], 2 * INSTRUCTIONS - BRANCHES);
	expect_count(counts[1], 0);
}

// On Hyper-Threading that is a sibling, and on a hybrid an E-core.
Test(perf_second_cpu, counts_on_both_cpus)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		const char *hybrid = cpu ? "cpu_atom/instructions/u" : "cpu_core/instructions/u";
		uint64_t count;

		count_on(cpu, on(" alderlake ") ? hybrid : "instructions:u", &count, 1);
		expect_count(count, INSTRUCTIONS);
	}
}

Test(perf_record, samples_once_a_period_inside_the_loop)
{
	FILE *output =
		output_of("perf record -qBN --no-bpf-event -o /tmp/data -c %d -e %s " LOOP
			  " && perf script -i /tmp/data -F ip,sym",
			  PERIOD, on(" alderlake ") ? "cpu_core/instructions/u" : "instructions:u");
	int samples = 0, inside = 0;
	char line[256];

	while (fgets(line, sizeof(line), output)) {
		samples++;
		inside += strstr(line, " loop\n") != NULL;
	}
	cr_assert_eq(pclose(output), 0);
	cr_expect_eq(samples, INSTRUCTIONS / PERIOD, "%d samples", samples);
	// A timer interrupt can come between an overflow and its PMI.
	cr_expect_geq(inside, samples - 1, "%d of %d samples in the loop", inside, samples);
}

Test(perf_none, finds_no_pmu)
{
	FILE *output = output_of("perf stat -x, -e instructions:u " LOOP " 2>&1");
	char line[256];

	cr_assert_not_null(fgets(line, sizeof(line), output));
	cr_expect_not_null(strstr(line, "<not supported>"), "perf said: %s", line);
	pclose(output);
}
