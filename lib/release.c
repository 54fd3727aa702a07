// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Freeing a set that is in use. An ordinary caller waits for its sampler's users. A callback must
 * wait for nobody, so the last user frees the set. A signal handler must not call free() at all,
 * so it leaves the set, stopped, to the next bind or free.
 */
#include "error.h"
#include "sampler.h"
#include "set.h"
#include "system.h"

_Thread_local struct activity activity;

static struct rawpmc_set *_Atomic postponed;

static void postpone(struct rawpmc_set *set)
{
	set->next_released = postponed;
	while (!atomic_compare_exchange_weak(&postponed, &set->next_released, set))
		;
}

void release_postponed(void)
{
	struct rawpmc_set *set = atomic_exchange(&postponed, NULL), *next;

	for (; set; set = next) {
		next = set->next_released;
		rawpmc_set_free(set);
	}
}

int sampler_hold(struct rawpmc_sampler *sampler)
{
	unsigned int users = sampler ? sampler->users : 0;

	do {
		if (!(users & SAMPLER_OPEN))
			return -EBADF;
	} while (!atomic_compare_exchange_weak(&sampler->users, &users, users + 1));
	if (!binding_is_inherited(sampler->channel.binding))
		return 0;
	sampler->users--;
	return -ECHILD;
}

void sampler_drop(struct rawpmc_sampler *sampler)
{
	if (--sampler->users == SAMPLER_DOOMED)
		rawpmc_set_free(sampler->set);
}

/* Takes no more users, and tells those that wait. The caller has a hold. */
static void shut(struct rawpmc_sampler *sampler)
{
	sampler->users &= ~SAMPLER_OPEN;
	if (sampler->options.delivery != RAWPMC_DELIVER_SIGNAL)
		sampler_wake(sampler);
}

void sampler_evict_users(struct rawpmc_sampler *sampler)
{
	if (!sampler_hold(sampler)) {
		shut(sampler);
		sampler->users--;
	}
	while (sampler->users & ~SAMPLER_DOOMED)
		nap();
}

/* Returns true if the sampler has a user, who will free the set. */
static bool leave_to_last_user(struct rawpmc_sampler *sampler)
{
	if (sampler_hold(sampler))
		return false;
	rawpmc_stop(sampler->set);
	sampler->users |= SAMPLER_DOOMED;
	shut(sampler);
	return --sampler->users != SAMPLER_DOOMED;
}

bool set_release_runtime(struct rawpmc_set *set)
{
	if ((activity.callbacks || activity.handlers) && leave_to_last_user(set->sampler))
		return false;
	if (activity.handlers) {
		rawpmc_stop(set);
		postpone(set);
		return false;
	}
	if (set->sampler) {
		sampler_close(set->sampler);
		set->sampler->taken = false;
	}
	if (set->binding)
		binding_free(set->binding);
	release_postponed();
	return true;
}
