// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A thread gives each pass its turn on the counters, and the time that each had scales it. */
#include <stdlib.h>
#include <time.h>

#include "binding.h"
#include "error.h"
#include "set.h"
#include "system.h"

#define DEFAULT_TURN_MS 10
#define NS_PER_MS	1000000ULL

struct multiplexer {
	struct binding *binding;
	pthread_t thread;
	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t changed;
	bool running;
	bool started; /* it has run during this turn */
	bool ending;
	bool ever_ran;
	size_t pass;		     /* the one that is configured */
	struct rawpmc_ioc_read seen; /* its totals, as far as the sums below include them */
	uint64_t *counts;	     /* of each event */
	uint64_t (*ticks)[RAWPMC_CORE_TYPES]; /* of each pass */
};

static int update_sums(struct multiplexer *multiplexer)
{
	const struct pass *pass = &multiplexer->binding->set->passes[multiplexer->pass];
	struct session *session = multiplexer->binding->session;
	struct rawpmc_ioc_read now, *seen = &multiplexer->seen;
	int code = session->backend->read(session, &now);

	if (code)
		return code;
	for (unsigned int slot = 0; slot < pass->nr_slots && pass->event[slot] >= 0; slot++)
		multiplexer->counts[pass->event[slot]] += now.totals[slot] - seen->totals[slot];
	for (unsigned int core = 0; core < RAWPMC_CORE_TYPES; core++) {
		multiplexer->ticks[multiplexer->pass][core] += now.ticks[core] - seen->ticks[core];
		multiplexer->ever_ran |= now.ticks[core] != 0;
	}
	*seen = now;
	return 0;
}

/* A pass whose registers someone else has taken meanwhile misses its turn. */
static void configure_next(struct multiplexer *multiplexer)
{
	const struct rawpmc_set *set = multiplexer->binding->set;
	struct session *session = multiplexer->binding->session;

	for (size_t step = 1; step < set->nr_passes; step++) {
		size_t next = (multiplexer->pass + step) % set->nr_passes;

		if (!session->backend->configure(session, &set->passes[next], NULL)) {
			multiplexer->pass = next;
			multiplexer->seen = (struct rawpmc_ioc_read){ 0 };
			return;
		}
	}
}

/* Only a revocation makes stop or start fail, and the back end reports that as a gap. */
static void rotate(struct multiplexer *multiplexer)
{
	struct session *session = multiplexer->binding->session;

	if (!session->backend->stop(session) && !update_sums(multiplexer))
		configure_next(multiplexer);
	if (multiplexer->running && session->backend->start(session))
		multiplexer->running = false;
}

/* A stop does not begin the turn anew, or a set that runs in short spells would never rotate. */
static void *take_turns(void *argument)
{
	struct multiplexer *multiplexer = argument;
	uint32_t turn_ms = multiplexer->binding->options.turn_ms ?: DEFAULT_TURN_MS;
	struct timespec deadline;

	pthread_mutex_lock(&multiplexer->lock);
	while (!multiplexer->ending) {
		if (!multiplexer->started) {
			pthread_cond_wait(&multiplexer->changed, &multiplexer->lock);
			continue;
		}
		deadline = deadline_in(turn_ms * NS_PER_MS);
		while (!multiplexer->ending &&
		       !pthread_cond_clockwait(&multiplexer->changed, &multiplexer->lock,
					       CLOCK_MONOTONIC, &deadline))
			;
		rotate(multiplexer);
		multiplexer->started = multiplexer->running;
	}
	pthread_mutex_unlock(&multiplexer->lock);
	return NULL;
}

static void destroy(struct multiplexer *multiplexer)
{
	free(multiplexer->counts);
	free(multiplexer->ticks);
	free(multiplexer);
}

int multiplexer_new(struct binding *binding, struct rawpmc_error *err)
{
	struct multiplexer *multiplexer = malloc(sizeof(*multiplexer));
	int code;

	if (!multiplexer)
		return fail_memory(err);
	*multiplexer = (struct multiplexer){
		.binding = binding,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.counts = calloc(binding->set->nr_events, sizeof(*multiplexer->counts)),
		.ticks = calloc(binding->set->nr_passes, sizeof(*multiplexer->ticks)),
	};
	if (multiplexer->counts && multiplexer->ticks)
		code = start_thread(&multiplexer->thread, "rawpmc-rotate", take_turns, multiplexer,
				    err);
	else
		code = fail_memory(err);
	if (code)
		destroy(multiplexer);
	else
		binding->multiplexer = multiplexer;
	return code;
}

void multiplexer_free(struct multiplexer *multiplexer, bool inherited)
{
	sigset_t signals;

	if (!inherited) {
		lock_without_signals(&multiplexer->lock, &signals);
		multiplexer->ending = true;
		pthread_cond_signal(&multiplexer->changed);
		unlock_with_signals(&multiplexer->lock, &signals);
		pthread_join(multiplexer->thread, NULL);
	}
	destroy(multiplexer);
}

int multiplexer_run(struct multiplexer *multiplexer, bool running)
{
	struct session *session = multiplexer->binding->session;
	sigset_t signals;
	int code;

	lock_without_signals(&multiplexer->lock, &signals);
	if (running && !multiplexer->started) {
		multiplexer->started = true;
		pthread_cond_signal(&multiplexer->changed);
	}
	code = running ? session->backend->start(session) : session->backend->stop(session);
	multiplexer->running = running && !code;
	unlock_with_signals(&multiplexer->lock, &signals);
	return code;
}

int multiplexer_reset(struct multiplexer *multiplexer)
{
	const struct rawpmc_set *set = multiplexer->binding->set;
	sigset_t signals;
	int code;

	lock_without_signals(&multiplexer->lock, &signals);
	code = update_sums(multiplexer);
	if (!code) {
		memset(multiplexer->counts, 0, set->nr_events * sizeof(*multiplexer->counts));
		memset(multiplexer->ticks, 0, set->nr_passes * sizeof(*multiplexer->ticks));
	}
	unlock_with_signals(&multiplexer->lock, &signals);
	return code;
}

static void report(const struct multiplexer *multiplexer, size_t first, size_t end,
		   result_sink *sink, void *argument)
{
	const struct rawpmc_set *set = multiplexer->binding->set;
	struct coverage coverage =
		coverage_of(multiplexer->binding, multiplexer->seen.gaps, multiplexer->ever_ran);

	for (size_t pass = 0; pass < set->nr_passes; pass++)
		for (unsigned int core = 0; core < RAWPMC_CORE_TYPES; core++)
			coverage.ran[core] += multiplexer->ticks[pass][core];
	for (size_t i = first; i < end; i++) {
		const struct event *event = &set->events[i];
		struct rawpmc_result result;

		coverage.skip_cores = set->passes[event->pass].slots[event->slot].skip_cores;
		memcpy(coverage.loaded, multiplexer->ticks[event->pass], sizeof(coverage.loaded));
		judge(&coverage, multiplexer->counts[i], &result);
		result.count += event->options.start_value;
		sink(i - first, &result, argument);
	}
}

int multiplexer_read(struct multiplexer *multiplexer, size_t first, size_t end, result_sink *sink,
		     void *argument)
{
	sigset_t signals;
	int code;

	lock_without_signals(&multiplexer->lock, &signals);
	code = update_sums(multiplexer);
	if (!code)
		report(multiplexer, first, end, sink, argument);
	unlock_with_signals(&multiplexer->lock, &signals);
	return code;
}
