// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Profiles on several counters at once, given as gprofng's -h takes them:
 *
 *	gprofng insts,100003,cycles,hi
 *
 * As in gprofng's collector, a signal delivers the samples on the thread that is profiled.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include <rawpmc/rawpmc.h>

struct row {
	uint64_t samples;
	uint64_t events;
	uint64_t events_in_heavy;
};

/* The linker marks the ends of a section that is named like an identifier. */
extern const char __start_heavy[], __stop_heavy[];

static __attribute__((noinline)) void light_work(void)
{
	for (volatile unsigned int i = 0; i < 100000; i++)
		;
}

static __attribute__((noinline, section("heavy"))) void heavy_work(void)
{
	for (volatile unsigned int i = 0; i < 300000; i++)
		;
}

/* Runs in a signal handler. Periods may vary, so each sample is weighed by its own. */
static void on_samples(const struct rawpmc_batch *batch, void *rows)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct rawpmc_sample *sample = &batch->samples[i];
		struct row *row = (struct row *)rows + sample->event;

		row->samples++;
		row->events += sample->period;
		if (sample->address >= (uintptr_t)__start_heavy &&
		    sample->address < (uintptr_t)__stop_heavy)
			row->events_in_heavy += sample->period;
	}
}

static void print_rows(const struct rawpmc_set *set, const struct row *rows)
{
	struct rawpmc_event_info event = { .size = sizeof(event) };

	for (size_t i = 0; !rawpmc_set_get_event(set, i, &event); i++)
		printf("%s: %" PRIu64 " samples for %" PRIu64 " events, %.1f%% in heavy_work\n",
		       event.name, rows[i].samples, rows[i].events,
		       rows[i].events ? 100.0 * rows[i].events_in_heavy / rows[i].events : 0);
}

int main(int argc, char **argv)
{
	static struct row rows[RAWPMC_MAX_SLOTS];
	struct rawpmc_sampler_options options = {
		.size = sizeof(options),
		.callback = on_samples,
		.opaque = rows,
		.rate = 100, /* for a counter with no rate: gprofng's "on" */
		.delivery = RAWPMC_DELIVER_SIGNAL,
		.signal = SIGPROF,
	};
	struct rawpmc_sampler_stats stats = { .size = sizeof(stats) };
	const char *counters = argc > 1 ? argv[1] : "insts,100003,cycles,hi";
	struct rawpmc_sampler *sampler;
	struct rawpmc_set *set = NULL;
	struct rawpmc_error err;

	if (rawpmc_set_new(NULL, &set, &err) || rawpmc_set_add_gprofng(set, counters, NULL, &err) ||
	    rawpmc_sampler_new(set, &options, &sampler, &err) || rawpmc_bind(set, NULL, &err)) {
		fprintf(stderr, "gprofng: %s\n", err.message);
		rawpmc_set_free(set);
		return 1;
	}

	rawpmc_start(set);
	for (int round = 0; round < 25; round++) {
		light_work();
		heavy_work();
	}
	rawpmc_stop(set);

	rawpmc_sampler_flush(sampler);
	rawpmc_sampler_get_stats(sampler, &stats);
	print_rows(set, rows);
	printf("%" PRIu64 " lost, %" PRIu64 " throttled\n", stats.lost, stats.throttled);
	rawpmc_set_free(set);
	return 0;
}
