// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Takes a sample every 100,000 instructions of this program. */
#include <inttypes.h>
#include <stdio.h>

#include <rawpmc/rawpmc.h>

static volatile unsigned int sum;

static void on_samples(const struct rawpmc_batch *batch, void *opaque)
{
	int *to_show = opaque;

	for (size_t i = 0; i < batch->count && *to_show; i++, --*to_show)
		printf("thread %u on CPU %u at %#" PRIx64 "\n", batch->samples[i].tid,
		       batch->samples[i].cpu, batch->samples[i].address);
}

int main(void)
{
	int to_show = 3;
	struct rawpmc_sampler_options options = { .size = sizeof(options),
						  .callback = on_samples,
						  .opaque = &to_show,
						  .period = 100000 };
	struct rawpmc_sampler_stats stats = { .size = sizeof(stats) };
	struct rawpmc_sampler *sampler;
	struct rawpmc_set *set = NULL;
	struct rawpmc_error err;

	if (rawpmc_set_new(NULL, &set, &err) || rawpmc_set_add(set, "instructions", NULL, &err) ||
	    rawpmc_sampler_new(set, &options, &sampler, &err) || rawpmc_bind(set, NULL, &err)) {
		fprintf(stderr, "sample: %s\n", err.message);
		rawpmc_set_free(set);
		return 1;
	}

	rawpmc_start(set);
	for (unsigned int i = 0; i < 5000000; i++)
		sum += i;
	rawpmc_stop(set);

	rawpmc_sampler_flush(sampler);
	rawpmc_sampler_get_stats(sampler, &stats);
	printf("%" PRIu64 " samples, %" PRIu64 " lost, %" PRIu64 " throttled\n", stats.delivered,
	       stats.lost, stats.throttled);
	rawpmc_set_free(set);
	return 0;
}
