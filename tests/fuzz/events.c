// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What is typed on a command line: event lists in every spelling, CPU names and register lists. */
#include "fuzz.h"

#include <string.h>

void fuzz(const char *cpu, char *text)
{
	struct rawpmc_set *set = new_set(cpu);
	uint64_t counters = 0, aux = 0;
	size_t length = strlen(text);
	struct rawpmc_error err;
	struct rawpmc_pmu *pmu;

	check_error(rawpmc_pmu_open(text, &pmu, &err), &err, length);
	rawpmc_pmu_close(pmu);
	check_error(rawpmc_pmu_parse_registers(set->pmu, text, &counters, &aux, &err), &err,
		    length);
	check_error(rawpmc_set_add(set, text, NULL, &err), &err, length);
	check_set(set);
}
