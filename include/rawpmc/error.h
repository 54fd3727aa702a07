/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Calls return 0 or a negative errno. Set-up calls also explain themselves in a rawpmc_error. */
#ifndef RAWPMC_ERROR_H
#define RAWPMC_ERROR_H

#include <stdint.h>

#include "registers.h"

enum rawpmc_reason {
	RAWPMC_OK,
	/* The request is malformed. */
	RAWPMC_BAD_INPUT,
	RAWPMC_UNKNOWN_EVENT,
	/* The request is valid, but cannot be met. */
	RAWPMC_UNSUPPORTED, /* by this CPU or back end */
	RAWPMC_CONFLICT,    /* the events do not fit together */
	RAWPMC_BUSY,	    /* someone else holds the PMU or a register */
	RAWPMC_NO_PMU,
	RAWPMC_NO_BACKEND, /* the module is not loaded, for one */
	RAWPMC_DENIED,
	RAWPMC_NO_TARGET,
	RAWPMC_SYSTEM, /* a system call failed, or a limit was reached */
};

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
	uint64_t reserved[4];
	char message[768]; /* one line: the cause and, where there is one, the remedy */
};

#endif
