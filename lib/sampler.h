/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A sampler's state, shared by the files that set it up, deliver its samples and release it. */
#ifndef SAMPLER_H
#define SAMPLER_H

#include <time.h>

#include "binding.h"

/* In users, above the number of threads that are using the sampler. */
#define SAMPLER_OPEN   0x80000000u /* it takes new users */
#define SAMPLER_DOOMED 0x40000000u /* its last user frees the set */

/* What exists only while the set is bound. */
struct channel {
	struct binding *binding;
	unsigned int nr_rings;
	uint64_t *words; /* one batch's records, out of the ring */
	size_t room;
	struct rawpmc_sample *samples;
	int epoll;  /* of the back end's descriptors and the next two */
	int bell;   /* an eventfd */
	int ticker; /* a timerfd, for the flush interval */
	bool has_timer;
	timer_t timer; /* for the flush interval, with signals */
	int32_t thread;
	atomic_bool hung_up;
};

/*
 * Signal handlers walk the list of samplers without a lock, so a sampler is never unlinked or
 * freed, only used again. Nobody looks beyond next and users without sampler_hold().
 */
struct rawpmc_sampler {
	struct rawpmc_sampler *next;
	atomic_uint users;
	atomic_bool taken;

	struct rawpmc_set *set;
	struct rawpmc_sampler_options options;
	struct channel channel;
	atomic_uint pauses;
	atomic_bool delivering;
	atomic_bool missed; /* a wake-up found it delivering */
	_Atomic uint64_t delivered;
};

/* sampler.c */
struct rawpmc_sampler *first_sampler(void);
/* Before planning, and after it. */
int sampler_choose_events(struct rawpmc_sampler *sampler, struct rawpmc_error *err);
void sampler_complete_slots(struct rawpmc_sampler *sampler);

/* channel.c: open comes before the targets are attached, and listen after. */
int sampler_open(struct rawpmc_sampler *sampler, struct binding *binding, struct rawpmc_error *err);
int sampler_listen(struct rawpmc_sampler *sampler, struct rawpmc_error *err);
/* Undoes both, even if they failed. Waits for the sampler's users to leave. */
void sampler_close(struct rawpmc_sampler *sampler);
/* Makes whoever delivers look at the sampler soon. Async-signal-safe. */
void sampler_wake(struct rawpmc_sampler *sampler);
/* Returns 1 if there may be something to deliver, 0 after the time-out, or a negative errno. */
int sampler_await(struct rawpmc_sampler *sampler, int timeout_ms);

/* release.c. A hold keeps the sampler and its set alive; the drop may free both. */
int sampler_hold(struct rawpmc_sampler *sampler);
void sampler_drop(struct rawpmc_sampler *sampler);
void sampler_evict_users(struct rawpmc_sampler *sampler);

/* What the library is doing on this thread. The model lets a signal handler use it. */
struct activity {
	unsigned int callbacks;
	unsigned int handlers;
};

extern _Thread_local struct activity activity __attribute__((tls_model("initial-exec")));

/* deliver.c: the dispatcher thread, which inherits one hold on the sampler. */
void *dispatch_samples(void *sampler);

/* batch.c: turns the first words of the channel into a batch. */
struct rawpmc_batch batch_decode(struct rawpmc_sampler *sampler, size_t length);

#endif
