/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What an event asks of the hardware, in terms that every family shares. */
#ifndef LIB_PLAN_DEMAND_H
#define LIB_PLAN_DEMAND_H

#include "../pmu.h"

/* Resources are the auxiliary registers, and these, which are claimed in the same way. */
#define RESOURCE_FRONT_END_TAG	  59
#define RESOURCE_EXECUTION_TAG(n) (60 + (n))
#define REGISTER_RESOURCES	  LOW_BITS(RESOURCE_FRONT_END_TAG)

#define MAX_CLAIMS 5

/* Events may share a resource only if they want the same value in it. */
struct claim {
	uint32_t resource;
	uint64_t value[RAWPMC_CORE_TYPES];
};

/* One way to count an event: any one of some counters, with all of some claims. */
struct way {
	uint64_t counters;
	uint64_t bars;	  /* counters that no other event may then use */
	uint64_t follows; /* if not 0, the event before it in the set must be on one of these */
	uint64_t control[RAWPMC_CORE_TYPES];
	uint64_t resources; /* the claims', as a mask */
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
	way->resources |= BIT(resource);
}

static inline uint64_t demand_counters(const struct demand *demand)
{
	uint64_t counters = 0;

	for (unsigned int i = 0; i < demand->nr_ways; i++)
		counters |= demand->ways[i].counters;
	return counters;
}

static inline uint64_t demand_resources(const struct demand *demand)
{
	uint64_t resources = 0;

	for (unsigned int i = 0; i < demand->nr_ways; i++)
		resources |= demand->ways[i].resources;
	return resources;
}

#endif
