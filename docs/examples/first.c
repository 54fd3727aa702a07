// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The least that counts: one event, on this thread. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <rawpmc/rawpmc.h>

static void work(void)
{
	for (volatile unsigned int i = 0; i < 1000000; i++)
		;
}

int main(void)
{
	struct rawpmc_error error;
	struct rawpmc_set *set;
	uint64_t count;

	if (rawpmc_count("instructions", &set, &error))
		errx(1, "%s", error.message);
	work();
	if (rawpmc_read_fast(rawpmc_reader(set), 0, &count)) /* inline RDPMC */
		errx(1, "the count is not exact");
	printf("%" PRIu64 " instructions\n", count);
	rawpmc_set_free(set);
	return 0;
}
