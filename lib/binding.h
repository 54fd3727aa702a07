/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A bound set's state, shared by the files that bind, count, multiplex and release it. */
#ifndef BINDING_H
#define BINDING_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include <rawpmc/read.h>

#include "backend/backend.h"

enum control {
	CONTROL_FORKED,	  /* what a child finds in its wiped ledger */
	CONTROL_SNAPSHOT, /* the hardware always runs; start and stop only take readings */
	CONTROL_HALT,
	CONTROL_MULTIPLEX,
};

/*
 * What reads use besides the reader's events. It lies in the reader's page, which a fork neither
 * copies nor write-protects.
 *
 * While the generation is odd a count is its total plus its offset, and while it is even the
 * frozen value. A writer changes only the half that is not in use and then steps the generation,
 * so a reader retries but never waits, not even in a signal handler that interrupted the writer.
 */
struct ledger {
	struct binding *binding;
	enum control control;
	uint32_t nr_events;
	atomic_uint generation;
	uint32_t frozen_gaps;
	bool halted;	      /* under CONTROL_HALT, as last asked */
	uintptr_t owner;      /* the thread that may use RDPMC, or 0 */
	uint32_t fast_events; /* bit n: RDPMC can read event n */
	uint64_t ticks_at_reset[RAWPMC_CORE_TYPES];
};

struct binding {
	struct rawpmc_set *set;
	struct session *session;
	struct rawpmc_reader *reader;
	struct multiplexer *multiplexer;
	struct rawpmc_bind_options options; /* without its strings */
	uint32_t gaps;			    /* RAWPMC_GAP_* that binding itself left */
	const char *no_rdpmc;
	bool state_mapped;
	struct rawpmc_error passed_over;
	LIST_ENTRY(binding) link;
};

static inline struct ledger *ledger_of(const struct rawpmc_reader *reader)
{
	return (struct ledger *)reader->library;
}

static inline bool binding_is_inherited(const struct binding *binding)
{
	return ledger_of(binding->reader)->control == CONTROL_FORKED;
}

/* binding.c */
int binding_new(struct rawpmc_set *set, const struct backend *backend,
		const struct rawpmc_bind_options *options, struct binding **result,
		struct rawpmc_error *err);
void binding_free(struct binding *binding);

/* placement.c */
int place_around(struct binding *binding, const struct held *held, struct rawpmc_error *err);

/* count.c: chooses how an attached binding is controlled and read, and leaves it stopped. */
int counting_prepare(struct binding *binding, struct rawpmc_error *err);

/* status.c */
struct coverage {
	uint32_t gaps;
	uint8_t skip_cores;
	bool awaits_exec;
	uint64_t ran[RAWPMC_CORE_TYPES];    /* ticks for which the target ran */
	uint64_t loaded[RAWPMC_CORE_TYPES]; /* and those for which the event's pass was loaded */
};

/* The part that all events share, given the back end's gaps and whether it ever counted. */
struct coverage coverage_of(const struct binding *binding, uint32_t gaps, bool ever_ran);

/* Scales the count if the coverage calls for it. */
void judge(const struct coverage *coverage, uint64_t count, struct rawpmc_result *result);

/* Receives one event's result. The index counts from the first event that was asked for. */
typedef void result_sink(size_t index, const struct rawpmc_result *result, void *argument);

/* multiplex.c */
int multiplexer_new(struct binding *binding, struct rawpmc_error *err);
void multiplexer_free(struct multiplexer *multiplexer, bool inherited);
int multiplexer_run(struct multiplexer *multiplexer, bool running);
int multiplexer_reset(struct multiplexer *multiplexer);
int multiplexer_read(struct multiplexer *multiplexer, size_t first, size_t end, result_sink *sink,
		     void *argument);

/* release.c: frees the sets that a signal handler could not. */
void release_postponed(void);

#endif
