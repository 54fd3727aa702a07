/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Shared by the files that count and sample through perf_event_open. */
#ifndef BACKEND_PERF_H
#define BACKEND_PERF_H

#include <linux/perf_event.h>
#include <stdatomic.h>

#include "backend/backend.h"
#include "set.h"
#include "target.h"

#define ANY_CPU	   (-1)
#define ANY_THREAD (-1)

/* Where a group counts. */
struct place {
	int32_t thread, cpu;
	unsigned int type; /* of core */
};

/* One pass's events in one place, which perf schedules all or none. The first leads. */
struct group {
	size_t pass;
	unsigned int type;
	unsigned int nr_events;
	int fds[RAWPMC_MAX_SLOTS];
	int8_t slots[RAWPMC_MAX_SLOTS]; /* -1: an event that only keeps the time */
};

struct perf_target {
	size_t first_group, end_group;
	/* A thread's hangs up once it and its heirs are gone. A CPU's is from watch_cpu(). */
	int witness;
	void *witness_page;
};

/* What read() said while each event's page had this lock value. */
struct anchor {
	const volatile struct perf_event_mmap_page *pages[RAWPMC_MAX_SLOTS];
	uint32_t locks[RAWPMC_MAX_SLOTS];
	uint64_t totals[RAWPMC_MAX_SLOTS];
	uintptr_t owner; /* the thread that may use RDPMC, or 0 */
	bool valid, changing;
};

struct perf_ring {
	struct perf_event_mmap_page *map; /* NULL until an event writes here */
	int fd;				  /* that event's */
};

struct event_id {
	uint64_t id;
	uint8_t slot;
};

struct perf_session {
	struct session session;
	const struct rawpmc_set *set;
	const struct rawpmc_bind_options *options;
	uint32_t pmu_types[RAWPMC_CORE_TYPES];
	struct group *groups;
	size_t nr_groups;
	struct perf_target *targets;
	size_t nr_targets, nr_surveyed;
	size_t pass;
	struct rawpmc_ioc_read base; /* of that pass, when its turn began */
	atomic_uint gaps;
	atomic_bool running, awaits_exec;
	struct anchor anchor;

	const struct rawpmc_sampler_options *sampling; /* or NULL */
	struct targets ring_cpus;		       /* none if one ring follows the thread */
	struct perf_ring *rings;
	size_t nr_rings;
	struct event_id *ids; /* in rising order */
	size_t nr_ids;
	_Atomic uint64_t taken, throttles; /* of the records that have left the rings */
};

static inline struct perf_session *perf_of(struct session *session)
{
	return (struct perf_session *)session;
}

static inline bool inherits(const struct perf_session *perf)
{
	return perf->options->flags & RAWPMC_BIND_INHERIT;
}

/* perf_open.c */
int perf_refuse(const char *what, struct rawpmc_error *err);
int perf_check_request(const struct rawpmc_set *set, const struct rawpmc_bind_options *options,
		       struct rawpmc_error *err);
int perf_find_pmus(const struct rawpmc_pmu *pmu, uint32_t types[RAWPMC_CORE_TYPES],
		   struct rawpmc_error *err);
/* After a failure too, the group holds what was opened. */
int perf_open_group(const struct perf_session *perf, struct place place, struct group *group,
		    struct rawpmc_error *err);
int perf_open_witness(const struct perf_session *perf, int32_t thread, struct perf_target *target,
		      struct rawpmc_error *err);
int perf_explain_map(struct rawpmc_error *err);
int perf_probe(struct rawpmc_error *err);
uint32_t perf_withheld(void);

/* perf_read.c */
int perf_read(struct session *session, struct rawpmc_ioc_read *totals);
/* Adds a group's counts, ticks and losses. Returns the time that it was enabled, or an errno. */
int64_t perf_add_group(const struct perf_session *perf, const struct group *group,
		       struct rawpmc_ioc_read *totals);
const char *perf_read_by_rdpmc(struct session *session);
/* Notes an exec that a set with RAWPMC_BIND_ON_EXEC awaited. */
void perf_look_for_exec(struct perf_session *perf);

/* perf.c: enables or disables the groups of the current pass. */
int perf_switch(struct perf_session *perf, unsigned long request);

/* perf_ring.c */
int perf_make_rings(struct session *session, const struct rawpmc_sampler_options *options,
		    struct rawpmc_error *err);
void perf_ask_for_samples(const struct perf_session *perf, const struct rawpmc_slot *slot,
			  struct perf_event_attr *attr);
int perf_connect_ring(struct perf_session *perf, const struct group *group, int32_t cpu,
		      struct rawpmc_error *err);
size_t perf_take(struct session *session, unsigned int ring, uint64_t *words, size_t room);
void perf_count_records(struct perf_session *perf, struct rawpmc_ioc_read *totals);
void perf_unmap_rings(struct perf_session *perf);

#endif
