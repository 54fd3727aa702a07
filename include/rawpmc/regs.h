/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the PMU's registers hold now. This reads /dev/cpu/N/msr, needs root, and writes nothing. */
#ifndef RAWPMC_REGS_H
#define RAWPMC_REGS_H

#include "pmu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Valid during the callback. */
struct rawpmc_register_state {
	size_t size;
	const struct rawpmc_register *reg;
	const char *fields; /* as from rawpmc_pmu_decode() */
	const char *holder; /* in words; NULL if it is free, or belongs to no one counter */
	uint64_t value;
	int32_t cpu;
	int32_t error; /* a negative errno if the CPU refuses to read it */
};

/* Returns 0 to go on. Anything else ends the walk, which then returns that value. */
typedef int rawpmc_register_fn(const struct rawpmc_register_state *state, void *opaque);

/* Walks every PMU register of the CPUs in the list, such as "0,2-3"; NULL: all that are online. */
int rawpmc_walk_registers(const char *cpus, rawpmc_register_fn *callback, void *opaque,
			  struct rawpmc_error *err);

#ifdef __cplusplus
}
#endif

#endif
