/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What carries a plan out. A back end deals in plain totals that only grow: start values, resets,
 * snapshots, multiplexing, statuses and the delivery of samples are all built on top of it.
 *
 * Binding calls open, survey for each target, configure, make_rings (to sample), then attach for
 * each target. An operation marked optional may be NULL.
 */
#ifndef BACKEND_H
#define BACKEND_H

#include <stdbool.h>
#include <string.h>

#include <rawpmc/machine.h>
#include <rawpmc/sample.h>
#include <rawpmc/uapi.h>

struct pass;

/* One binding's share of a back end, whose own structure begins with this. */
struct session {
	const struct backend *backend;
};

/* Registers that others hold. A holder is a process id or a RAWPMC_HOLDER_* value. */
struct held {
	uint64_t counters;
	uint64_t aux;
	int32_t counter_holder[RAWPMC_COUNTERS];
	int32_t counter_cpu[RAWPMC_COUNTERS]; /* one CPU where it is held, or -1 for a thread */
	int32_t aux_holder[RAWPMC_AUXES];
};

#define HOLDER_WATCHDOG (-100)

#define RDPMC_IS_OFF "RDPMC is switched off: see /sys/bus/event_source/devices/cpu*/rdpmc"

/* Gaps that only other back ends than the module have, beside RAWPMC_GAP_*. */
#define GAP_DISPLACED	 0x10000
#define GAP_THROTTLED	 0x20000
#define GAP_STOPPED_EXEC 0x40000
#define GAP_LATE_POLL	 0x80000

#define RECORD_WORDS (sizeof(struct rawpmc_record) / sizeof(uint64_t))

static inline struct rawpmc_record record_at(const uint64_t *words)
{
	struct rawpmc_record record;

	memcpy(&record, words, sizeof(record));
	return record;
}

/* Then its samples need only one ring. */
static inline bool follows_one_thread(const struct rawpmc_bind_options *options)
{
	return (options->target == RAWPMC_SELF || options->target == RAWPMC_THREAD) &&
	       !(options->flags & RAWPMC_BIND_INHERIT);
}

struct backend {
	const char *name;
	const char *summary;
	uint32_t abilities; /* RAWPMC_CAN_*; binding refuses the rest before it calls open */
	bool only_by_name;

	int (*probe)(struct rawpmc_error *err);
	/* Optional: the abilities that this user lacks on this machine. */
	uint32_t (*withheld)(void);

	/* The set and the options outlive the session. */
	int (*open)(const struct rawpmc_set *set, const struct rawpmc_bind_options *options,
		    struct session **session, struct rawpmc_error *err);
	void (*close)(struct session *session);
	/*
	 * In a forked child: closes descriptors, forgets mappings and touches no register. Is
	 * async-signal-safe, may be called twice, and only close may follow.
	 */
	void (*abandon)(struct session *session);

	/*
	 * An id is a CPU if the options' target is RAWPMC_CPUS, else a thread. Both calls give
	 * -ESRCH for a thread that has exited. survey (optional) adds to *held. attach gives
	 * -EEXIST for a target that it has, and -EBUSY if a register was taken since the survey.
	 */
	int (*survey)(struct session *session, int32_t id, struct held *held,
		      struct rawpmc_error *err);
	int (*attach)(struct session *session, int32_t id, struct rawpmc_error *err);

	/* With RAWPMC_CAN_MULTIPLEX, also between a stop and a start; totals then restart. */
	int (*configure)(struct session *session, const struct pass *pass,
			 struct rawpmc_error *err);

	/*
	 * For RAWPMC_CAN_RDPMC. Maps a struct rawpmc_state over the page, until close. Returns NULL
	 * and the counters that RDPMC can read on every CPU, or else why it cannot be used.
	 */
	const char *(*map_state)(struct session *session, void *page, uint64_t *counters);
	/* Or in its place: read uses RDPMC on this thread. Returns NULL, or why not. */
	const char *(*read_by_rdpmc)(struct session *session);

	/* Async-signal-safe, and callable from any thread. */
	int (*start)(struct session *session);
	int (*stop)(struct session *session);
	int (*read)(struct session *session, struct rawpmc_ioc_read *totals);

	/* The rest are for RAWPMC_CAN_SAMPLE. make_rings returns their number. */
	int (*make_rings)(struct session *session, const struct rawpmc_sampler_options *options,
			  struct rawpmc_error *err);
	/*
	 * The index-th descriptor that is readable at the watermark and hangs up when its targets
	 * are gone, or -1 past the last. It must support O_ASYNC.
	 */
	int (*descriptor)(struct session *session, size_t index);
	/*
	 * Moves whole records out of a ring, as many as fit, and returns their length in words.
	 * They are as uapi.h describes. Async-signal-safe; never called twice at once.
	 */
	size_t (*take)(struct session *session, unsigned int ring, uint64_t *words, size_t room);
};

extern const struct backend module_backend, perf_backend, msr_backend;

typedef int backend_attempt(const struct backend *backend, void *argument,
			    struct rawpmc_error *err);

/*
 * Attempts the back end named (NULL: by $RAWPMC_BACKEND), or else each default one until one
 * succeeds. If none does, the error gives each one's cause. After a success, passed_over has the
 * first one's error, or a code of 0.
 */
int backend_try(const char *name, backend_attempt *attempt, void *argument,
		struct rawpmc_error *passed_over, struct rawpmc_error *err);

/* Appends "process 12 (name)", or what else the holder is, to the message. */
void append_holder(struct rawpmc_error *err, int32_t holder);

#endif
