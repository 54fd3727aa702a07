// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A microbenchmark. It is C++ too. */
#include <stdio.h>
#include <stdlib.h>

#include <rawpmc/rawpmc.h>

static void parse(void *number)
{
	*(double *)number = strtod("3.14159", NULL);
}

int main(void)
{
	struct rawpmc_bench_result cycles;
	struct rawpmc_error err;
	struct rawpmc_set *set;
	double number;

	cycles.size = sizeof(cycles);
	if (rawpmc_count("cycles", &set, &err) ||
	    rawpmc_bench(set, parse, &number, NULL, &cycles, 1, &err)) {
		fprintf(stderr, "bench: %s\n", err.message);
		return 1;
	}
	printf("strtod: least %.0f cycles, median %.0f, spread %.0f; %u runs set aside\n",
	       cycles.minimum, cycles.median, cycles.spread, cycles.set_aside);
	rawpmc_set_free(set);
	return 0;
}
