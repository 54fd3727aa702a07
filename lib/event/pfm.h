/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Names from libpfm4. table is its name for a PMU. */
#ifndef LIB_EVENT_PFM_H
#define LIB_EVENT_PFM_H

#include "family/family.h"

/* The event select, then perhaps an extra register's value. Returns how many, or an error. */
int pfm_encode(const struct encode_job *job, const char *table, uint64_t values[2]);

int pfm_walk(const char *table, name_fn *callback, void *opaque, struct rawpmc_error *err);

#endif
