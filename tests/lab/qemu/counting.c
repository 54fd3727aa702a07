// SPDX-License-Identifier: GPL-2.0-only
// Turns retired instructions into counts, overflows and PMIs, for every family alike.
#include <string.h>

#include "pmu.h"

#define EARLY_WRAP_WIDTH 32
// Short enough that a step times a rate fits in 64 bits.
#define LONGEST_STEP ONE(40)

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t largest_value(unsigned int n)
{
	return LOW_BITS((int)n == machine.early_wrap ? EARLY_WRAP_WIDTH : machine.width);
}

void pmu_set_counter(struct pmu *pmu, unsigned int n, uint64_t value)
{
	pmu->counter[n].value = value & largest_value(n);
	pmu->counter[n].fraction = 0;
}

bool set_register(uint64_t *reg, uint64_t value, uint64_t valid)
{
	if (value & ~valid)
		return false;
	*reg = value;
	return true;
}

void pmu_decode(struct pmu *pmu)
{
	for (unsigned int n = 0; n < MAX_COUNTERS; n++) {
		struct counter *counter = &pmu->counter[n];

		counter->running = false;
		if ((int)n == machine.dead)
			continue;
		for (int thread = 0; thread < machine.threads; thread++) {
			for (int ring = 0; ring < RINGS; ring++) {
				struct rate rate = machine.family->rate(pmu, n, thread, ring);

				counter->rate[thread][ring] = rate;
				counter->running |= !rate_is_zero(rate);
			}
		}
	}
}

void pmu_reset(struct pmu *pmu, unsigned int core)
{
	memset(pmu, 0, sizeof(*pmu));
	pmu->efficient = machine.design == GOLDEN_COVE && core % 2;
	if (machine.family->reset)
		machine.family->reset(pmu);
	if (machine.firmware >= 0)
		machine.family->occupy(pmu, machine.firmware);
	pmu_decode(pmu);
}

// The fewest instructions that can cause an overflow or a late PMI, if only these kinds occur.
static uint64_t next_event(const struct pmu *pmu, unsigned int thread, enum ring ring,
			   const uint64_t occurs[KINDS])
{
	uint64_t soonest = pmu->pmi_delay[thread] ? pmu->pmi_delay[thread] : LONGEST_STEP;

	for (unsigned int n = 0; n < MAX_COUNTERS; n++) {
		const struct counter *counter = &pmu->counter[n];
		const int32_t *per = counter->rate[thread][ring].per;
		uint64_t fastest = 0, distance;

		if (!counter->running)
			continue;
		for (int kind = 0; kind < KINDS; kind++)
			fastest += occurs[kind] && per[kind] > 0 ? per[kind] : 0;
		if (!fastest)
			continue;
		distance = (largest_value(n) - counter->value + 1) * LAB_RATE_UNIT;
		soonest = smaller(soonest, (distance - counter->fraction + fastest - 1) / fastest);
	}
	return soonest;
}

// How many instructions each thread may retire before the model has to look again.
uint64_t pmu_headroom(const struct pmu *pmu)
{
	static const uint64_t anything[KINDS] = { 1, 1, 1, 1 };
	uint64_t soonest = LONGEST_STEP;

	for (int thread = 0; thread < machine.threads; thread++)
		for (int ring = 0; ring < RINGS; ring++)
			soonest = smaller(soonest, next_event(pmu, thread, ring, anything));
	return (soonest + machine.threads - 1) / machine.threads;
}

static void request_pmi(struct pmu *pmu, unsigned int threads)
{
	if (machine.no_pmi)
		return;
	if (!machine.late_pmi) {
		pmu->pmi_due |= threads;
		return;
	}
	for (int thread = 0; thread < machine.threads; thread++)
		if (threads & ONE(thread) && !pmu->pmi_delay[thread])
			pmu->pmi_delay[thread] = machine.late_pmi;
}

// Returns whether the counter overflowed.
static bool advance(struct pmu *pmu, unsigned int n, struct rate rate, const uint64_t step[KINDS])
{
	struct counter *counter = &pmu->counter[n];
	int64_t moved = 0;
	uint64_t value;

	for (int kind = 0; kind < KINDS; kind++)
		moved += rate.per[kind] * (int64_t)step[kind];
	if (moved <= 0)
		return false;
	moved += counter->fraction;
	counter->fraction = moved % LAB_RATE_UNIT;
	value = counter->value + moved / LAB_RATE_UNIT;
	counter->value = value & largest_value(n);
	return value != counter->value;
}

static void take_step(struct pmu *pmu, unsigned int thread, enum ring ring,
		      const uint64_t step[KINDS])
{
	bool overflowed = false;

	if (pmu->pmi_delay[thread]) {
		pmu->pmi_delay[thread] -= step[INSTRUCTIONS];
		if (!pmu->pmi_delay[thread])
			pmu->pmi_due |= ONE(thread);
	}
	for (unsigned int n = 0; n < MAX_COUNTERS; n++) {
		struct counter *counter = &pmu->counter[n];

		if (counter->running && advance(pmu, n, counter->rate[thread][ring], step)) {
			request_pmi(pmu, machine.family->overflow(pmu, n));
			overflowed = true;
		}
	}
	if (overflowed)
		pmu_decode(pmu);
}

// Uses up a tally in steps that end at each overflow, since an overflow can start a cascade.
void pmu_retire(struct pmu *pmu, unsigned int thread, enum ring ring, uint64_t tally[KINDS])
{
	while (tally[INSTRUCTIONS]) {
		uint64_t left = tally[INSTRUCTIONS], step[KINDS];

		step[INSTRUCTIONS] = smaller(left, next_event(pmu, thread, ring, tally));
		for (int kind = 0; kind < INSTRUCTIONS; kind++)
			step[kind] = tally[kind] * step[INSTRUCTIONS] / left;
		for (int kind = 0; kind < KINDS; kind++)
			tally[kind] -= step[kind];
		take_step(pmu, thread, ring, step);
	}
}
