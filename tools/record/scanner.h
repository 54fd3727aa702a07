/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Mappings and names from /proc: of what runs already, and of everything when there is no sideband.
 */
#ifndef TOOL_SCANNER_H
#define TOOL_SCANNER_H

#include "writer.h"

struct scanner {
	struct writer *writer;
	struct table processes, threads, build_ids;
	uint64_t round, round_began;
	uint64_t unplaced; /* samples that scanner_follow() found no mapping for */
};

void scanner_init(struct scanner *scanner, struct writer *writer);
void scanner_release(struct scanner *scanner);

/* These describe how things stand before the first sample. */
void scan_process(struct scanner *scanner, int32_t pid);
void scan_all_processes(struct scanner *scanner);
/* False if the kernel hides its addresses. */
bool scan_kernel(struct scanner *scanner);

/* Samples since that time are about to be followed. */
void scanner_begin_round(struct scanner *scanner, uint64_t time);
/* Before a sample is written: looks at its process again if it holds a surprise, once a round. */
void scanner_follow(struct scanner *scanner, const struct sample_record *sample, uint64_t time);

#endif
