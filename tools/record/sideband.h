/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Mappings, names and forks as they happen, from perf's software dummy event. That needs no PMU
 * driver, but perf_event_paranoid may deny it.
 */
#ifndef TOOL_SIDEBAND_H
#define TOOL_SIDEBAND_H

#include "measure.h"
#include "writer.h"

struct sideband {
	ARRAY(int) events;
	ARRAY(struct perf_event_mmap_page *) rings;
	uint64_t lost;
};

/* Returns 0; or an errno, with nothing left open. */
int sideband_open(struct sideband *sideband, const struct measure *measure, pid_t command);
void sideband_drain(struct sideband *sideband, struct writer *writer);
void sideband_close(struct sideband *sideband);

#endif
