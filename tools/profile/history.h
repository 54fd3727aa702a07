/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What each process had mapped, and what each thread was called, at any time of a recording.
 * With it samples can be resolved in any order, so none needs to be kept for sorting.
 */
#ifndef TOOL_HISTORY_H
#define TOOL_HISTORY_H

#include "images.h"

struct history;

struct history *history_new(struct images *images);
void history_free(struct history *history);

/* Give it the mapping, name and fork records, in any order; then settle it, then ask. */
void history_note(struct history *history, const struct record *record);
void history_settle(struct history *history);

/* Printable. Equal names are the same pointer. */
const char *thread_name_at(const struct history *history, uint32_t tid, uint64_t time);

/* One process between two execs, or the kernel for KERNEL_PID. NULL if nothing is known. */
const struct space *space_at(const struct history *history, uint32_t pid, uint64_t time);

/* NULL if the address lay in no mapping. */
struct symbol *symbol_at(const struct history *history, const struct space *space, uint64_t address,
			 uint64_t time);

#endif
