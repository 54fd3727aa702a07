/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the stress tests share. They are meant for the checking kernel, which judges them too. */
#ifndef TESTS_STRESS_H
#define TESTS_STRESS_H

#include "guest/hazard_support.h"

/* A number from the environment, or the usual one. */
unsigned long setting(const char *name, unsigned long usual);

/* One stream for each number, and all of them follow from STRESS_SEED. */
void seed_random(unsigned long stream);
uint32_t random_below(uint64_t limit);

static inline bool one_in(uint32_t cases)
{
	return !random_below(cases);
}

/* Each returns 0 or a negative errno. */
int try_load(void);
int try_unload(void);

/* Waits a little for files that the kernel has yet to release. */
void unload(void);

#endif
