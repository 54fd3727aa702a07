// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "events_oracle.h"

#define GENERAL 0xffffffffULL

struct state {
	uint64_t used;
	uint64_t digest; /* of the values below, in any order */
	unsigned int nr_values;
	uint64_t values[16][2];
	const struct oracle_event *alone; /* one such event that is placed */
	bool company;			  /* another kind is on a general counter */
};

/* States that have led nowhere, so that equal counters are not tried in every order. */
static struct {
	uint64_t used, digest;
	uint32_t left, search;
} dead_ends[1 << 12];
static uint32_t search;

static bool need(struct state *state, uint32_t msr, uint64_t value)
{
	for (unsigned int i = 0; i < state->nr_values; i++)
		if (state->values[i][0] == msr)
			return state->values[i][1] == value;
	state->values[state->nr_values][0] = msr;
	state->values[state->nr_values++][1] = value;
	state->digest += (value * 0x9e3779b97f4a7c15 >> 7 | 1) * msr * msr;
	return true;
}

static bool take(struct state *state, const struct oracle_event *event,
		 const struct oracle_option *option, uint64_t counters)
{
	if (state->used & counters)
		return false;
	state->used |= counters;
	for (size_t i = 0; i < 3; i++)
		if (option->needs[i].msr &&
		    !need(state, option->needs[i].msr, option->needs[i].value))
			return false;
	if (event->alone && state->alone &&
	    state->alone->options[0].needs[0].msr != option->needs[0].msr)
		return false;
	if (event->alone)
		state->alone = event;
	else
		state->company |= !!(counters & GENERAL);
	return !(state->alone && state->company);
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each event */
static bool try_all(const struct oracle_set *set, uint32_t left, const struct state *state)
{
	size_t place =
		((state->used + state->digest) * 0x9e3779b97f4a7c15 + left) * 0x9e3779b97f4a7c15 >>
		52;
	unsigned int next = left ? (unsigned int)__builtin_ctz(left) : 0;
	const struct oracle_event *event = set->events[next];

	if (!left)
		return true;
	if (dead_ends[place].search == search && dead_ends[place].left == left &&
	    dead_ends[place].used == state->used && dead_ends[place].digest == state->digest)
		return false;
	for (const struct oracle_option *option = event->options; option < event->options + 2;
	     option++) {
		for (uint64_t open = option->counters & set->pins[next] & ~state->used; open;
		     open &= open - 1) {
			uint64_t counters = (open & -open) * (event->paired ? 3 : 1);
			struct state after = *state;

			if (!(counters & ~set->counters) && take(&after, event, option, counters) &&
			    try_all(set, left & (left - 1), &after))
				return true;
		}
	}
	dead_ends[place] = (typeof(dead_ends[0])){ state->used, state->digest, left, search };
	return false;
}

bool oracle_fits(const struct oracle_set *set, uint32_t members)
{
	for (uint8_t island = 0; island < 3; island++) {
		uint32_t natives = 0;

		for (size_t i = 0; i < set->size; i++)
			natives |= set->events[i]->island == island ? 1U << i : 0;
		search++;
		if (!try_all(set, members & natives, &(struct state){ 0 }))
			return false;
	}
	return true;
}

unsigned int oracle_passes(const struct oracle_set *set)
{
	uint8_t least[1 << 10] = { 0 };
	uint32_t all = (1U << set->size) - 1;

	for (uint32_t members = 1; members <= all; members++) {
		least[members] = oracle_fits(set, members) ? 1 : UINT8_MAX;
		for (uint32_t part = (members - 1) & members; part; part = (part - 1) & members)
			if (least[part] + least[members ^ part] < least[members])
				least[members] = least[part] + least[members ^ part];
	}
	return least[all];
}
