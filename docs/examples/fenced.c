// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Counts a few instructions between fences, less what the measuring costs. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <rawpmc/rawpmc.h>

#define TRIES 100

static volatile double number = 3;

int main(void)
{
	struct rawpmc_region region;
	struct rawpmc_error error;
	struct rawpmc_set *set;

	if (rawpmc_count("instructions,cycles", &set, &error) ||
	    rawpmc_region_init(&region, set, 0, RAWPMC_FENCE_LFENCE, &error))
		errx(1, "%s", error.message);

	for (int i = 0; i < TRIES; i++) {
		rawpmc_region_begin(&region);
		number = 1 / number;
		if (!rawpmc_region_end(&region) && !region.disturbed) {
			printf("%" PRId64 " cycles\n", region.counts[1]);
			rawpmc_set_free(set);
			return 0;
		}
	}
	errx(1, "each try was disturbed");
}
