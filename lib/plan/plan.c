// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Turns a set's demands into the slots of its passes. */
#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "family/family.h"
#include "sized.h"

#define PLAN_FLAGS (RAWPMC_PLAN_PASSES | RAWPMC_PLAN_WHOLE_CORE | RAWPMC_PLAN_COUNT_ONLY)

static bool has_half_a_core(const struct rawpmc_pmu *pmu, uint32_t flags)
{
	return (pmu->info.flags & RAWPMC_PMU_SHARED_CORE) && !(flags & RAWPMC_PLAN_WHOLE_CORE);
}

static struct limits idle_limits(const struct rawpmc_pmu *pmu, uint32_t flags)
{
	bool half = has_half_a_core(pmu, flags);

	return (struct limits){
		.counters = half ? pmu->thread_counters : pmu_counters(pmu),
		.resources = (half ? pmu->thread_aux : pmu_aux(pmu)) | ~REGISTER_RESOURCES,
		.last_resort = pmu->last_resort,
	};
}

static int check_events(const struct rawpmc_set *set, uint32_t flags, struct rawpmc_error *err)
{
	if (!set->nr_events)
		return fail_input(err, -1, "there are no events to count");
	for (uint32_t i = 0; has_half_a_core(set->pmu, flags) && i < set->nr_events; i++) {
		int code;

		if (!set->events[i].whole_core)
			continue;
		code = fail_unsupported(
			err, -1,
			"it needs registers that Hyper-Threading siblings cannot split: count on a CPU and take the whole core (--whole-core)");
		error_blame(err, i, set->events[i].name);
		return code;
	}
	return 0;
}

static void fill_slot(struct rawpmc_slot *slot, const struct rawpmc_pmu *pmu,
		      const struct event *event, uint32_t flags)
{
	const struct way *way = &event->demand.ways[event->way];
	const struct rawpmc_event_options *options = &event->options;

	slot->aux = way->aux;
	slot->skip_cores = LOW_BITS(pmu->nr_core_types) & ~event->core_types;
	memcpy(slot->control, way->control, sizeof(slot->control));
	if (way->aux != RAWPMC_NO_AUX)
		memcpy(slot->aux_value, way->claims[0].value, sizeof(slot->aux_value));
	if (event->traits & RAWPMC_TRAIT_PAIRED)
		slot->flags |= RAWPMC_SLOT_PAIRED;
	if (options->flags & RAWPMC_EVENT_FAST32)
		slot->flags |= RAWPMC_SLOT_FAST32;
	slot->period = options->overflow_after;
	if ((flags & RAWPMC_PLAN_COUNT_ONLY) || !(options->period || options->rate))
		return;
	slot->flags |= RAWPMC_SLOT_SAMPLE;
	if (options->flags & RAWPMC_EVENT_RANDOMISE)
		slot->flags |= RAWPMC_SLOT_RANDOMISE;
	slot->period = options->period;
	slot->rate = options->rate;
}

/* Gives a slot to each register that is claimed but feeds no counter. */
static void add_register_slots(struct pass *pass, const struct event *events)
{
	unsigned int nr_events = pass->nr_slots;
	uint64_t written = ~REGISTER_RESOURCES;

	for (unsigned int i = 0; i < nr_events; i++)
		if (pass->slots[i].aux != RAWPMC_NO_AUX)
			written |= BIT(pass->slots[i].aux);
	for (unsigned int i = 0; i < nr_events; i++) {
		const struct event *event = &events[pass->event[i]];
		const struct way *way = &event->demand.ways[event->way];

		for (const struct claim *c = way->claims; c < way->claims + way->nr_claims; c++) {
			if (written & BIT(c->resource))
				continue;
			written |= BIT(c->resource);
			pass->event[pass->nr_slots] = -1;
			pass->slots[pass->nr_slots++] = (struct rawpmc_slot){
				.counter = RAWPMC_NO_COUNTER,
				.aux = (uint8_t)c->resource,
				.aux_value = { c->value[0], c->value[1] },
			};
		}
	}
}

/* The pass lists its events. False if they do not fit. */
static bool fill_pass(struct rawpmc_set *set, struct pass *pass, const struct limits *limits,
		      uint32_t flags)
{
	struct placement placement;
	uint32_t tags = 0;

	if (!allocate(set->events, (const uint32_t *)pass->event, pass->nr_slots, limits,
		      &placement))
		return false;
	for (unsigned int i = 0; i < pass->nr_slots; i++)
		tags |= set->events[pass->event[i]].tags_made;
	for (unsigned int i = 0; i < pass->nr_slots; i++) {
		struct event *event = &set->events[pass->event[i]];

		event->slot = i;
		event->way = placement.way[i];
		event->caution = event->note;
		if (event->tags_read && !(event->tags_read & tags))
			event->caution =
				"it counts only tagged uops, and nothing in the set tags them";
		pass->slots[i].counter = placement.counter[i];
		fill_slot(&pass->slots[i], set->pmu, event, flags);
	}
	add_register_slots(pass, set->events);
	if ((set->pmu->info.flags & RAWPMC_PMU_SHARED_CORE) && (flags & RAWPMC_PLAN_WHOLE_CORE))
		for (unsigned int i = 0; i < pass->nr_slots; i++)
			set->pmu->family->count_whole_core(&pass->slots[i]);
	return true;
}

/* Each event has its pass. -ENOSPC if one of those does not fit. */
static int fill_passes(struct rawpmc_set *set, size_t nr_passes, const struct limits *limits,
		       uint32_t flags)
{
	set->passes = calloc(nr_passes, sizeof(*set->passes));
	if (!set->passes)
		return -ENOMEM;
	for (size_t i = 0; i < set->nr_events; i++) {
		struct pass *pass = &set->passes[set->events[i].pass];

		if (pass->nr_slots == RAWPMC_MAX_SLOTS)
			return -ENOSPC;
		pass->event[pass->nr_slots++] = (int)i;
	}
	for (size_t i = 0; i < nr_passes; i++)
		if (!fill_pass(set, &set->passes[i], limits, flags))
			return -ENOSPC;
	set->nr_passes = nr_passes;
	return 0;
}

static int refuse(const struct rawpmc_set *set, const struct limits *limits,
		  const struct limits *idle, struct rawpmc_error *err)
{
	uint32_t *all = calloc(set->nr_events, sizeof(*all));
	int code;

	if (!all)
		return fail_memory(err);
	for (uint32_t i = 0; i < set->nr_events; i++)
		all[i] = i;
	code = explain_conflict(set, all, set->nr_events, limits, idle, err);
	free(all);
	if (err && fits_in_passes(set, limits))
		err->flags |= RAWPMC_ERROR_FITS_IN_PASSES;
	return code;
}

static int plan(struct rawpmc_set *set, const struct rawpmc_plan_options *options,
		struct rawpmc_error *err)
{
	struct limits idle = idle_limits(set->pmu, options->flags), limits = idle;
	int code, nr_passes;

	limits.counters &= ~options->busy_counters;
	limits.resources &= ~(options->busy_aux & REGISTER_RESOURCES);
	code = fill_passes(set, 1, &limits, options->flags);
	if (code == -ENOSPC) {
		set_discard_plan(set);
		if (!(options->flags & RAWPMC_PLAN_PASSES))
			return refuse(set, &limits, &idle, err);
		nr_passes = split_into_passes(set, &limits, &idle, err);
		if (nr_passes < 0)
			return nr_passes;
		code = fill_passes(set, (size_t)nr_passes, &limits, options->flags);
	}
	return code ? fail_memory(err) : 0;
}

int rawpmc_set_plan(struct rawpmc_set *set, const struct rawpmc_plan_options *options,
		    struct rawpmc_error *err)
{
	struct rawpmc_plan_options ours;
	int code = set_require_unbound(set, err);

	code = code ?: sized_in(&ours, sizeof(ours), options, err);
	if (code)
		return code;
	if ((ours.flags & ~PLAN_FLAGS) || ours.reserved)
		return fail_input(err, -1, "the plan options have an unknown flag");
	set_discard_plan(set);
	return check_events(set, ours.flags, err) ?: plan(set, &ours, err);
}

size_t rawpmc_set_nr_passes(const struct rawpmc_set *set)
{
	return set ? set->nr_passes : 0;
}
