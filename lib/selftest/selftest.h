/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One counter under test, shared by the file that chooses it and the one that checks it. */
#ifndef LIB_SELFTEST_H
#define LIB_SELFTEST_H

#include <rawpmc/selftest.h>

#include "backend/backend.h"
#include "pmu.h"

/* An event whose count in the loop is known, or at least bounded. */
struct yardstick {
	const char *event;
	unsigned int per_turn; /* 0: it counts time */
	bool ignores_mode;
};

struct subject {
	struct rawpmc_pmu *pmu;
	const struct backend *backend;
	int32_t cpu;
	unsigned int counter; /* as a plan names it, or RAWPMC_NO_COUNTER */
	const struct held *held;
	const struct yardstick *yardstick; /* NULL if the counter can carry none */
	bool usable;		  /* the last check failed, but rawpmc works round its cause */
	struct rawpmc_error note; /* its message is the last check's detail */
};

/* Sets the subject's yardstick. */
void choose_yardstick(struct subject *subject);

/* The calling thread must be on the subject's CPU. */
enum rawpmc_verdict run_check(struct subject *subject, enum rawpmc_check check);

#endif
