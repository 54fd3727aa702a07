/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Calls return 0 or a negative errno. Set-up calls also explain themselves in a rawpmc_error. */
#ifndef RAWPMC_ERROR_H
#define RAWPMC_ERROR_H

#include <stdint.h>

#include "registers.h"

enum rawpmc_reason {
	RAWPMC_OK = 0,
	/* The request is malformed. */
	RAWPMC_BAD_INPUT = 1,
	RAWPMC_UNKNOWN_EVENT = 2,
	/* The request is valid, but cannot be met. */
	RAWPMC_UNSUPPORTED = 3, /* by this CPU or back end */
	RAWPMC_CONFLICT = 4,	/* the events do not fit together */
	RAWPMC_BUSY = 5,	/* someone else holds the PMU or a register */
	RAWPMC_NO_PMU = 6,
	RAWPMC_NO_BACKEND = 7, /* the module is not loaded, for one */
	RAWPMC_DENIED = 8,
	RAWPMC_NO_TARGET = 9,
	RAWPMC_SYSTEM = 10, /* a system call failed, or a limit was reached */
};

#define RAWPMC_ERROR_FITS_IN_PASSES 0x1 /* RAWPMC_PLAN_PASSES would plan the set */

/* Owned by the caller, optional everywhere, and written only on failure. Its size is fixed. */
struct rawpmc_error {
	int32_t code;	   /* what the call returned */
	int32_t reason;	   /* enum rawpmc_reason */
	int32_t offset;	   /* byte of the text at fault, or -1 */
	uint32_t line;	   /* of the file at fault, or 0 */
	uint64_t counters; /* registers involved */
	uint64_t aux;
	uint32_t nr_events; /* events involved, by their index in the set */
	uint32_t events[RAWPMC_MAX_SLOTS + 1];
	uint32_t flags; /* RAWPMC_ERROR_* */
	uint32_t reserved[7];
	char message[768]; /* one line: the cause and, where there is one, the remedy */
};

#endif
