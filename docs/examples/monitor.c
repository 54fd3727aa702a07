// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Counters in a runtime such as a binary translator. Each worker counts events while it is inside
 * translated code, and has its addresses sampled; a monitor thread receives them, to find the hot
 * code. Without counters the workers run all the same.
 */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/epoll.h>

#include <rawpmc/rawpmc.h>

#define WORKERS	 3
#define ENTRIES	 20
#define COUNTERS 4
#define PAGES	 4

static const char *const wanted[COUNTERS] = { "instructions", "branches", "loads", "stores" };

struct worker {
	pthread_t thread;
	struct rawpmc_set *counters;
	size_t nr_counters;
	uint64_t inside[COUNTERS];
	bool inexact;
	/* The monitor's, once the worker has registered them. */
	struct rawpmc_set *profile;
	struct rawpmc_sampler *sampler;
};

static int monitor_epoll;
static atomic_int unfinished = WORKERS; /* workers whose last samples are still to come */
static uint64_t samples, samples_inside, lost;

static pthread_mutex_t totals_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t totals[COUNTERS];
static unsigned int workers_counted[COUNTERS];

/* The linker marks the ends of a section that is named like an identifier. */
extern const char __start_translated[], __stop_translated[];

static __attribute__((noinline, section("translated"))) void translated_code(void)
{
	for (volatile unsigned int i = 0; i < 100000; i++)
		;
}

static void on_addresses(const struct rawpmc_batch *batch, void *unused)
{
	(void)unused;
	samples += batch->count;
	for (size_t i = 0; i < batch->count; i++)
		samples_inside += batch->addresses[i] >= (uintptr_t)__start_translated &&
				  batch->addresses[i] < (uintptr_t)__stop_translated;
}

static void finish_profile(struct worker *worker)
{
	struct rawpmc_sampler_stats stats = { .size = sizeof(stats) };

	if (!rawpmc_sampler_get_stats(worker->sampler, &stats))
		lost += stats.lost;
	rawpmc_set_free(worker->profile);
	unfinished--;
}

static void *monitor(void *unused)
{
	while (unfinished) {
		struct epoll_event event;
		struct worker *worker;

		if (epoll_wait(monitor_epoll, &event, 1, 50) < 1)
			continue;
		worker = event.data.ptr;
		if (rawpmc_sampler_poll(worker->sampler, 0) == -ESRCH)
			finish_profile(worker);
	}
	return unused;
}

static void register_profile(struct worker *worker)
{
	struct rawpmc_sampler_options options = {
		.size = sizeof(options),
		.callback = on_addresses,
		.period = 100000,
		.flags = RAWPMC_SAMPLER_COMPACT,
		.pages = PAGES,
		.watermark = PAGES * 4096 / 2,
	};
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = worker };
	struct rawpmc_error err = { .message = "the monitor cannot listen" };

	if (rawpmc_set_new(NULL, &worker->profile, &err) ||
	    rawpmc_set_add(worker->profile, "cycles", NULL, &err) ||
	    rawpmc_sampler_new(worker->profile, &options, &worker->sampler, &err) ||
	    rawpmc_bind(worker->profile, NULL, &err) || rawpmc_start(worker->profile) ||
	    epoll_ctl(monitor_epoll, EPOLL_CTL_ADD, rawpmc_sampler_fd(worker->sampler), &event)) {
		fprintf(stderr, "monitor: running without samples: %s\n", err.message);
		finish_profile(worker);
	}
}

static int count_first(size_t n, struct rawpmc_set **set, struct rawpmc_error *err)
{
	int failed = rawpmc_set_new(NULL, set, err);

	for (size_t i = 0; !failed && i < n; i++)
		failed = rawpmc_set_add(*set, wanted[i], NULL, err);
	if (!failed && !rawpmc_bind(*set, NULL, err) && !rawpmc_start(*set))
		return 0;
	rawpmc_set_free(*set);
	*set = NULL;
	return -1;
}

/* As many as fit beside the profile's counter, and whatever else is running. */
static void register_counters(struct worker *worker)
{
	struct rawpmc_error err = { .message = "they did not start" };

	for (worker->nr_counters = COUNTERS; worker->nr_counters; worker->nr_counters--)
		if (!count_first(worker->nr_counters, &worker->counters, &err))
			return;
	fprintf(stderr, "monitor: running without counters: %s\n", err.message);
}

static void enter_translated_code(struct worker *worker)
{
	const struct rawpmc_reader *reader = rawpmc_reader(worker->counters);
	uint64_t before[COUNTERS] = { 0 }, after[COUNTERS] = { 0 };
	int failed = rawpmc_read_fast_all(reader, before, worker->nr_counters);

	translated_code();
	if (failed || rawpmc_read_fast_all(reader, after, worker->nr_counters)) {
		worker->inexact = true;
		return;
	}
	for (size_t i = 0; i < worker->nr_counters; i++)
		worker->inside[i] += after[i] - before[i];
}

static void *work(void *argument)
{
	struct worker *worker = argument;

	register_profile(worker);
	register_counters(worker);
	for (int entry = 0; entry < ENTRIES; entry++)
		enter_translated_code(worker);

	pthread_mutex_lock(&totals_lock);
	for (size_t i = 0; !worker->inexact && i < worker->nr_counters; i++) {
		totals[i] += worker->inside[i];
		workers_counted[i]++;
	}
	pthread_mutex_unlock(&totals_lock);
	rawpmc_set_free(worker->counters);
	return NULL;
}

int main(void)
{
	static struct worker workers[WORKERS];
	pthread_t monitor_thread;

	monitor_epoll = epoll_create1(EPOLL_CLOEXEC);
	if (monitor_epoll < 0 || pthread_create(&monitor_thread, NULL, monitor, NULL))
		return 1;
	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			return 1;
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i].thread, NULL);
	pthread_join(monitor_thread, NULL);

	printf("%d workers entered translated code %d times each\n", WORKERS, ENTRIES);
	for (size_t i = 0; i < COUNTERS; i++)
		if (workers_counted[i])
			printf("%s: %" PRIu64 " in %u workers\n", wanted[i], totals[i],
			       workers_counted[i]);
	if (samples || lost)
		printf("samples: %" PRIu64 ", %" PRIu64 " in translated code, %" PRIu64 " lost\n",
		       samples, samples_inside, lost);
	return 0;
}
