// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "fuzz.h"

static int add_listed(const struct rawpmc_listing *listing, void *set)
{
	rawpmc_set_add(set, listing->name, NULL, NULL);
	return 0;
}

void fuzz(const char *cpu, char *text)
{
	struct rawpmc_set *set = new_set(cpu);
	struct rawpmc_error err;

	check_error(parse_event_file(&set->pmu->files, "input", text, 0, &err), &err, 0);
	check_error(
		rawpmc_pmu_walk_events(set->pmu, RAWPMC_SOURCE_FILE, NULL, add_listed, set, &err),
		&err, 0);
	check_set(set);
}
