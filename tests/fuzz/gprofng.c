// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include <rawpmc/gprofng.h>

#include "fuzz.h"

#include <assert.h>
#include <string.h>

static int check_counter(const struct rawpmc_gprofng_counter *counter, void *text)
{
	assert(strstr(text, counter->name) && strstr(text, counter->user_name));
	assert(counter->reg >= -1 && counter->reg < RAWPMC_COUNTERS);
	return 0;
}

void fuzz(const char *cpu, char *text)
{
	struct rawpmc_set *set = new_set(cpu);
	struct rawpmc_error err;

	check_error(rawpmc_gprofng_parse(text, check_counter, text, &err), &err, strlen(text));
	check_error(rawpmc_set_add_gprofng(set, text, NULL, &err), &err, strlen(text));
	check_set(set);
}
