/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * librawpmc: raw control of x86 performance counters.
 *
 * Handles are opaque, and destructors accept NULL. Option and result structures begin with their
 * size, which the caller sets; a zero field, or a NULL pointer to options, means the default.
 */
#ifndef RAWPMC_H
#define RAWPMC_H

#include "version.h"
#include "error.h"
#include "pmu.h"
#include "set.h"
#include "gprofng.h"
#include "count.h"
#include "read.h"
#include "sample.h"
#include "region.h"
#include "bench.h"
#include "machine.h"
#include "selftest.h"

#endif
