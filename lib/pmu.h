/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The description of a PMU. */
#ifndef LIB_PMU_H
#define LIB_PMU_H

#include <stdbool.h>

#include <rawpmc/pmu.h>

#define BIT(n)		  (1ULL << (n))
#define LOW_BITS(n)	  ((n) >= 64 ? ~0ULL : BIT((n)&63) - 1)
#define GENERAL_COUNTERS  LOW_BITS(RAWPMC_FIXED(0))
#define FIXED_COUNTERS	  (~GENERAL_COUNTERS)
#define ESCRS		  LOW_BITS(RAWPMC_ESCRS)
#define REPLAY_REGISTERS  (BIT(RAWPMC_AUX_PEBS_ENABLE) | BIT(RAWPMC_AUX_PEBS_MATRIX_VERT))
#define OFFCORE_REGISTERS (BIT(RAWPMC_AUX_OFFCORE0) | BIT(RAWPMC_AUX_OFFCORE1))

#define for_each_bit(bit, mask)                 \
	for (uint64_t bit##_left = (mask), bit; \
	     bit##_left && ((bit) = __builtin_ctzll(bit##_left), 1); bit##_left &= bit##_left - 1)

struct event_file;
struct family;
struct model;

struct rawpmc_pmu {
	struct rawpmc_pmu_info info;
	const struct family *family;		      /* NULL without a PMU */
	const struct model *model[RAWPMC_CORE_TYPES]; /* names, presets and constraints */
	unsigned int nr_core_types;
	uint32_t absent_events[RAWPMC_CORE_TYPES]; /* architectural ones, as in CPUID.0AH:EBX */
	uint64_t last_resort;			   /* counters to use only when nothing else fits */
	uint64_t thread_counters;		   /* what one thread of a shared core may use */
	uint64_t thread_aux;
	bool guessed; /* an unknown model, named for planning: its counters are a guess */
	struct event_file *files;
	unsigned int references;
	char vendor[13];
	char brand[49];
	char id[40];
};

/* Those of any core type. */
static inline uint64_t pmu_counters(const struct rawpmc_pmu *pmu)
{
	return pmu->info.counters[0] | pmu->info.counters[1];
}

static inline uint64_t pmu_aux(const struct rawpmc_pmu *pmu)
{
	return pmu->info.aux[0] | pmu->info.aux[1];
}

static inline uint32_t pmu_counter_width(const struct rawpmc_pmu *pmu, unsigned int counter)
{
	return counter < RAWPMC_FIXED(0) ? pmu->info.general_width : pmu->info.fixed_width;
}

struct rawpmc_pmu *pmu_hold(struct rawpmc_pmu *pmu);

/* 0, or the error that says why this CPU has nothing to count with. */
int pmu_require(const struct rawpmc_pmu *pmu, struct rawpmc_error *err);

/* The core type of a CPU of this machine. */
unsigned int pmu_core_type(const struct rawpmc_pmu *pmu, int cpu);

#endif
