// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Plans one set, for callgrind to count the instructions of the calls that it is told to. */
#include <stdio.h>

#include <rawpmc/set.h>

#include "support/netburst_sets.h"

int main(void)
{
	struct rawpmc_pmu *pmu = NULL;
	struct rawpmc_set *set = NULL;
	struct rawpmc_error err;
	int failed = rawpmc_pmu_open("prescott", &pmu, &err) || rawpmc_set_new(pmu, &set, &err) ||
		     rawpmc_set_add(set, EIGHTEEN_EVENTS, NULL, &err) ||
		     rawpmc_set_plan(set, NULL, &err);

	if (failed)
		fprintf(stderr, "plan: %s\n", err.message);
	rawpmc_set_free(set);
	rawpmc_pmu_close(pmu);
	return failed;
}
