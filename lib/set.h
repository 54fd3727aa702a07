/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A set's events and its plan: all that binding needs from planning. */
#ifndef LIB_SET_H
#define LIB_SET_H

#include <rawpmc/set.h>
#include <rawpmc/uapi.h>

#include "plan/demand.h"
#include "pmu.h"

#define MAX_EVENT_TEXT 4096	  /* bytes of one event string */
#define MAX_FILE_BYTES (64 << 20) /* bytes of an event or config file */
#define MAX_EVENTS     10000	  /* in a set, and in a file */

struct event {
	char *name;
	char *label;
	char *spelling; /* selects the same hardware event again; has none of the options below */
	const char *preset;
	struct rawpmc_event_options options; /* may be changed before planning */
	uint32_t modes;			     /* RAWPMC_MODE_* */
	uint32_t traits;		     /* RAWPMC_TRAIT_* */
	uint32_t core_types;		     /* bit n: it counts on core type n */
	uint32_t leader;		     /* of its group; itself, outside any */
	bool leader_samples; /* in a group {a,b}:S, whose other events are only read */
	bool named;	     /* it was given its name */
	bool pinned;	     /* it was told which counters to use */
	uint32_t tags_made;  /* uop tags that it sets for others, as the family numbers them */
	uint32_t tags_read;  /* those that it counts, and leaves to others to set */
	bool whole_core;     /* where siblings share the registers, it needs those of both */
	const char *note;    /* a caution that holds whatever the plan */
	struct demand demand;
	/* Set by planning. */
	uint32_t pass;
	uint32_t slot;
	uint32_t way;
	const char *caution;
};

/*
 * Ready for RAWPMC_IOC_CONFIGURE. The slots of events come first, in the set's order, so with one
 * pass slot i is event i. Slots of auxiliary registers alone follow, with event -1. An event with
 * a rate and no period gets period 0, for the sampler to choose.
 */
struct pass {
	unsigned int nr_slots;
	struct rawpmc_slot slots[RAWPMC_MAX_SLOTS];
	int event[RAWPMC_MAX_SLOTS];
};

struct binding;
struct rawpmc_sampler;

struct rawpmc_set {
	struct binding *binding; /* while it is set, events and plan cannot change */
	struct rawpmc_sampler *sampler;
	struct rawpmc_set *next_released; /* queues the sets that a signal handler freed */
	struct rawpmc_pmu *pmu;
	struct event *events;
	size_t nr_events;
	size_t capacity;
	struct pass *passes;
	size_t nr_passes;     /* 0 until planned */
	uint64_t pebs_enable; /* from rawpmc_set_replay_tagging() */
	uint64_t pebs_matrix_vert;
};

/* Releases the binding and the sampler. False: not now; it calls rawpmc_set_free() later. */
bool set_release_runtime(struct rawpmc_set *set);

/* 0, or the error for changing a bound set. */
int set_require_unbound(const struct rawpmc_set *set, struct rawpmc_error *err);
void set_discard_plan(struct rawpmc_set *set);

/* Appends a copy of an event, with its own strings and ways. */
int set_append(struct rawpmc_set *set, const struct event *event, struct rawpmc_error *err);
void set_truncate(struct rawpmc_set *set, size_t nr_events);

#endif
