// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Counts a region of this program, reading the counters with RDPMC. */
#include <inttypes.h>
#include <stdio.h>

#include <rawpmc/rawpmc.h>

static volatile unsigned int sum;

int main(void)
{
	const struct rawpmc_reader *reader;
	uint64_t before[2], after[2];
	struct rawpmc_error err;
	struct rawpmc_set *set;
	int failed;

	if (rawpmc_count("instructions,branches", &set, &err)) {
		fprintf(stderr, "region: %s\n", err.message);
		return 1;
	}
	reader = rawpmc_reader(set);

	failed = rawpmc_read_fast_all(reader, before, 2);
	for (unsigned int i = 0; i < 1000000; i++)
		sum += i;
	failed |= rawpmc_read_fast_all(reader, after, 2);

	if (failed)
		fprintf(stderr, "region: the counts are not exact\n");
	else
		printf("1000000 turns of a loop: %" PRIu64 " instructions, %" PRIu64 " branches\n",
		       after[0] - before[0], after[1] - before[1]);
	rawpmc_set_free(set);
	return failed != 0;
}
