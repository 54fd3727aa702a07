/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What an event asks of the hardware, in terms that every family shares. */
#ifndef LIB_PLAN_DEMAND_H
#define LIB_PLAN_DEMAND_H

#include <stdbool.h>
#include <stdint.h>

#include <rawpmc/registers.h>

/* Resources below RAWPMC_AUXES are registers. These are not, but are claimed in the same way. */
enum {
	RESOURCE_FRONT_END_TAG = RAWPMC_AUXES,
	RESOURCE_EXECUTION_TAG,			    /* four of them */
	RESOURCE_LINK = RESOURCE_EXECUTION_TAG + 4, /* plus an event's index: ties two counters */
};

#define MAX_CLAIMS 4
#define MAX_WAYS   16

/* Events may share a resource only if they want the same value in it. */
struct claim {
	uint32_t resource;
	uint64_t value[RAWPMC_CORE_TYPES];
};

/* One way to count an event: any one of some counters, with all of some claims. */
struct way {
	uint64_t counters;
	uint64_t bars; /* counters that no other event may then use */
	uint64_t control[RAWPMC_CORE_TYPES];
	uint8_t aux; /* the register that feeds the counter, claimed first; or RAWPMC_NO_AUX */
	uint8_t nr_claims;
	struct claim claims[MAX_CLAIMS];
};

/* The ways come in order of preference. */
struct demand {
	struct way *ways;
	unsigned int nr_ways;
};

static inline bool same_value(const struct claim *a, const struct claim *b)
{
	return a->value[0] == b->value[0] && a->value[1] == b->value[1];
}

static inline void way_claim(struct way *way, uint32_t resource, uint64_t value)
{
	way->claims[way->nr_claims++] = (struct claim){ resource, { value } };
}

/* The auxiliary registers among its claims. */
static inline uint64_t way_registers(const struct way *way)
{
	uint64_t registers = 0;

	for (unsigned int i = 0; i < way->nr_claims; i++)
		if (way->claims[i].resource < RAWPMC_AUXES)
			registers |= 1ULL << way->claims[i].resource;
	return registers;
}

static inline uint64_t demand_counters(const struct demand *demand)
{
	uint64_t counters = 0;

	for (unsigned int i = 0; i < demand->nr_ways; i++)
		counters |= demand->ways[i].counters;
	return counters;
}

#endif
