// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Reads perf's counts, by system call or by RDPMC, and notices what they lack. */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <x86intrin.h>

#include <rawpmc/read.h>

#include "backend/perf.h"
#include "error.h"
#include "system.h"

/* A target's groups are switched one after another. Perf's own turns last at least this long. */
#define SKEW_NS 1000000

/* Both of read()'s layouts: a lone event's count comes where a group has its size. */
struct reading {
	uint64_t first, enabled, running;
	uint64_t rest[2 * RAWPMC_MAX_SLOTS];
};

/* A CPU that goes offline leaves each of its events a group of its own. */
int64_t perf_add_group(const struct perf_session *perf, const struct group *group,
		       struct rawpmc_ioc_read *totals)
{
	size_t stride = perf->sampling ? 2 : 1;
	int64_t enabled = 0;

	for (unsigned int event = 0; event < group->nr_events;) {
		struct reading reading;
		size_t count;

		if (read(group->fds[event], &reading, sizeof(reading)) < 0)
			return -errno;
		if (!event) {
			enabled = (int64_t)reading.enabled;
			totals->ticks[group->type] += reading.running;
		}
		count = inherits(perf) ? 1 : reading.first;
		for (size_t i = 0; i < count && event < group->nr_events; i++, event++) {
			if (group->slots[event] >= 0)
				totals->totals[group->slots[event]] +=
					inherits(perf) ? reading.first : reading.rest[i * stride];
			if (perf->sampling)
				totals->lost += reading.rest[inherits(perf) ? 0 : i * stride + 1];
		}
	}
	return enabled;
}

static bool is_alive(struct perf_session *perf, const struct perf_target *target)
{
	struct pollfd witness = { .fd = target->witness };

	if (perf->options->target != RAWPMC_CPUS)
		return poll(&witness, 1, 0) <= 0;
	if (cpu_was_away(target->witness))
		perf->gaps |= RAWPMC_GAP_CPU_AWAY;
	return true;
}

static int add_target(struct perf_session *perf, const struct perf_target *target,
		      struct rawpmc_ioc_read *totals)
{
	uint64_t ticks_before = totals->ticks[0] + totals->ticks[1], ran;
	int64_t enabled = INT64_MAX, skew = -SKEW_NS;

	for (size_t i = target->first_group; i < target->end_group; i++) {
		int64_t time;

		if (perf->groups[i].pass != perf->pass)
			continue;
		time = perf_add_group(perf, &perf->groups[i], totals);
		if (time < 0)
			return (int)time;
		enabled = MIN(enabled, time);
		skew = MIN(skew + SKEW_NS, SKEW_NS);
	}
	ran = totals->ticks[0] + totals->ticks[1] - ticks_before;
	if ((int64_t)ran < enabled - skew)
		perf->gaps |= GAP_DISPLACED;
	totals->live_targets += is_alive(perf, target);
	return 0;
}

/* Perf enables the events at the exec whether or not the set is running. */
void perf_look_for_exec(struct perf_session *perf)
{
	for (size_t i = 0; perf->awaits_exec && i < perf->nr_targets; i++) {
		struct {
			uint64_t count, enabled;
		} witness;

		if (read(perf->targets[i].witness, &witness, sizeof(witness)) < 0 ||
		    !witness.enabled)
			continue;
		perf->awaits_exec = false;
		if (perf->running)
			return;
		perf_switch(perf, PERF_EVENT_IOC_DISABLE);
		/* Passes stop for a moment at every turn, and are scaled by the time they had. */
		if (perf->set->nr_passes == 1)
			perf->gaps |= GAP_STOPPED_EXEC;
	}
}

static int read_by_system_call(struct perf_session *perf, struct rawpmc_ioc_read *totals)
{
	*totals = (struct rawpmc_ioc_read){ 0 };
	perf_look_for_exec(perf);
	for (size_t i = 0; i < perf->nr_targets; i++) {
		int code = add_target(perf, &perf->targets[i], totals);

		if (code)
			return code;
	}
	for (size_t slot = 0; slot < perf->set->passes[perf->pass].nr_slots; slot++)
		totals->totals[slot] -= perf->base.totals[slot];
	for (size_t type = 0; type < RAWPMC_CORE_TYPES; type++)
		totals->ticks[type] -= perf->base.ticks[type];
	if (perf->sampling)
		perf_count_records(perf, totals);
	totals->gaps = perf->gaps;
	return 0;
}

/*
 * A page's offset can be wrong by 2^width, so only its low bits are used. The rest come from a
 * read() under the same lock value: perf changes that before a counter has gone half way round.
 */
static bool read_by_rdpmc(const struct perf_session *perf, struct rawpmc_ioc_read *totals)
{
	const struct anchor *anchor = &perf->anchor;

	if (!anchor->valid)
		return false;
	for (unsigned int i = 0; i < perf->groups->nr_events; i++) {
		const volatile struct perf_event_mmap_page *page = anchor->pages[i];
		uint32_t seen = anchor->locks[i], index;
		uint64_t known, low_bits;

		/* Perf and signal handlers write only on this CPU, so these barriers suffice. */
		rawpmc_inline_barrier();
		known = anchor->totals[i];
		index = page->index;
		if (!index || !page->cap_user_rdpmc)
			return false;
		low_bits = page->offset + __rdpmc((int)index - 1);
		totals->totals[i] = known + ((low_bits - known) & LOW_BITS(page->pmc_width));
		rawpmc_inline_barrier();
		if (page->lock != seen)
			return false;
	}
	memset(totals, 0, offsetof(struct rawpmc_ioc_read, totals));
	totals->live_targets = 1;
	totals->ticks[0] = 1;
	totals->gaps = perf->gaps;
	return true;
}

static int read_and_anchor(struct perf_session *perf, struct rawpmc_ioc_read *totals)
{
	struct anchor *anchor = &perf->anchor;
	int code;

	anchor->changing = true;
	rawpmc_inline_barrier();
	for (unsigned int i = 0; i < perf->groups->nr_events; i++)
		anchor->locks[i] = anchor->pages[i]->lock;
	code = read_by_system_call(perf, totals);
	memcpy(anchor->totals, totals->totals, sizeof(anchor->totals));
	anchor->valid = !code;
	rawpmc_inline_barrier();
	anchor->changing = false;
	return code;
}

int perf_read(struct session *session, struct rawpmc_ioc_read *totals)
{
	struct perf_session *perf = perf_of(session);

	if (perf->anchor.owner != rawpmc_inline_thread() || perf->anchor.changing)
		return read_by_system_call(perf, totals);
	return read_by_rdpmc(perf, totals) ? 0 : read_and_anchor(perf, totals);
}

const char *perf_read_by_rdpmc(struct session *session)
{
	struct perf_session *perf = perf_of(session);
	struct anchor *anchor = &perf->anchor;

	if (perf->set->pmu->nr_core_types > 1)
		return "perf may choose a counter that is not there on every core type";
	if (perf->sampling)
		return "perf's pages serve the sampler";
	for (unsigned int i = 0; i < perf->groups->nr_events; i++) {
		void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, perf->groups->fds[i], 0);

		if (page == MAP_FAILED)
			return "perf's page could not be mapped";
		anchor->pages[i] = page;
		if (!anchor->pages[i]->cap_user_rdpmc)
			return RDPMC_IS_OFF;
	}
	anchor->owner = rawpmc_inline_thread();
	return NULL;
}
