/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Binding a set to what it counts, and starting, stopping and reading it.
 *
 * Any thread may read a set at any time. Start, stop and reset it from one thread at a time. All
 * four return -EBADF for a set that is not bound, and -ECHILD in a forked child, which may only
 * free what it inherited; the parent keeps counting.
 */
#ifndef RAWPMC_COUNT_H
#define RAWPMC_COUNT_H

#include <stddef.h>
#include <stdint.h>

#include "error.h"

/* Resolved at load time, so that a first call does not count the dynamic linker. */
#if defined(__GNUC__) && !defined(__clang__)
#define RAWPMC_EAGER __attribute__((noplt))
#else
#define RAWPMC_EAGER
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct rawpmc_set;

/* The common case: a new set of these events, running on this thread. *set is NULL on failure. */
int rawpmc_count(const char *events, struct rawpmc_set **set, struct rawpmc_error *err);

enum rawpmc_target {
	RAWPMC_SELF,	/* the calling thread: the only target that RDPMC can read */
	RAWPMC_THREAD,	/* the thread whose id is given */
	RAWPMC_PROCESS, /* every thread that the process has; id 0 is this process */
	RAWPMC_CPUS,	/* whatever runs on the CPUs given */
};

#define RAWPMC_BIND_INHERIT    0x01 /* threads and processes that the target starts count too */
#define RAWPMC_BIND_ON_EXEC    0x02 /* once started, count from the target's next exec */
#define RAWPMC_BIND_HALT       0x04 /* stop halts the hardware, where a snapshot would do */
#define RAWPMC_BIND_MULTIPLEX  0x08 /* events that do not fit together take turns */
#define RAWPMC_BIND_EXCLUSIVE  0x10 /* nobody else may use the PMU meanwhile */
#define RAWPMC_BIND_WHOLE_CORE 0x20 /* Pentium 4, CPU targets: use both siblings' registers */
#define RAWPMC_BIND_NO_RDPMC   0x40 /* read by system call, and give the process no RDPMC */

struct rawpmc_bind_options {
	size_t size;
	uint32_t target; /* enum rawpmc_target */
	int32_t id;
	const char *cpus;    /* such as "0,2-3"; NULL: all that are online */
	const char *backend; /* NULL: $RAWPMC_BACKEND, else the first that can serve */
	uint32_t flags;
	uint32_t turn_ms;	/* of each pass when multiplexing; 0: 10 */
	uint64_t busy_counters; /* registers to leave alone, besides those that others hold */
	uint64_t busy_aux;
};

/*
 * Plans the set around the registers that others hold, and attaches it, stopped. A set is bound
 * once, until it is freed; after a failure it can be bound again.
 */
int rawpmc_bind(struct rawpmc_set *set, const struct rawpmc_bind_options *options,
		struct rawpmc_error *err);

/* Starting a running set, or stopping a stopped one, does nothing. Counts add up over starts. */
RAWPMC_EAGER int rawpmc_start(struct rawpmc_set *set);
RAWPMC_EAGER int rawpmc_stop(struct rawpmc_set *set);

/* Puts each count back to its start value. A running set keeps running. */
RAWPMC_EAGER int rawpmc_reset(struct rawpmc_set *set);

/*
 * Stores the counts of the first n events, or of all if the set has fewer. When one of them is not
 * exact they are stored all the same, and the result is -ENODATA: rawpmc_read_results() says why.
 */
RAWPMC_EAGER int rawpmc_read(struct rawpmc_set *set, uint64_t *values, size_t n);

enum rawpmc_status {
	RAWPMC_EXACT,
	RAWPMC_SCALED,	    /* an estimate from the share of the time that it had a counter */
	RAWPMC_PARTIAL,	    /* some events were missed, or the counter was disturbed */
	RAWPMC_NOT_COUNTED, /* the count means nothing */
};

struct rawpmc_result {
	size_t size;
	uint64_t count;
	uint32_t status;    /* enum rawpmc_status */
	double share;	    /* of the target's running time that was counted, 0 to 1 */
	const char *reason; /* a constant string; NULL when exact */
};

/* As rawpmc_read(), but succeeds whatever the statuses. Set results[0].size: it is the stride. */
int rawpmc_read_results(struct rawpmc_set *set, struct rawpmc_result *results, size_t n);

/* "exact", "scaled", "partial" or "not-counted". */
const char *rawpmc_status_name(uint32_t status);

/* The back end that the set is bound through, or NULL. */
const char *rawpmc_backend_name(const struct rawpmc_set *set);

/* The strings last as long as the set. */
struct rawpmc_bind_info {
	size_t size;
	const char *backend;
	const char *passed_over; /* why the preferred back end was not used, or NULL */
	const char *no_rdpmc;	 /* why reads need a system call, or NULL */
	uint32_t live_targets;	 /* threads that have not exited, or CPUs */
	uint32_t missed_children;
};

int rawpmc_bind_info(struct rawpmc_set *set, struct rawpmc_bind_info *info);

/*
 * For one set on each CPU or thread. Both store at most n ids, in rising order, and return how many
 * there are. list is as in rawpmc_bind_options; a CPU that is not online is an error.
 */
int rawpmc_list_cpus(const char *list, int32_t *cpus, size_t n, struct rawpmc_error *err);
int rawpmc_list_threads(int32_t pid, int32_t *threads, size_t n, struct rawpmc_error *err);

#define RAWPMC_CAN_COUNT_THREADS 0x01
#define RAWPMC_CAN_COUNT_CPUS	 0x02
#define RAWPMC_CAN_RDPMC	 0x04
#define RAWPMC_CAN_SAMPLE	 0x08
#define RAWPMC_CAN_MULTIPLEX	 0x10
#define RAWPMC_CAN_PLACE	 0x20 /* it uses the very registers that the plan names */

struct rawpmc_backend_info {
	size_t size;
	const char *name;
	const char *summary;
	uint32_t abilities; /* RAWPMC_CAN_*: what this user gets here, if it is usable */
};

/* The back ends in order of preference; -ENOENT past the last. */
int rawpmc_backend_info(size_t index, struct rawpmc_backend_info *info);

/* Can the back end (NULL: the default) count here and now? If not, why, and what to do. */
int rawpmc_probe(const char *backend, struct rawpmc_error *err);

/* A user of the module. */
struct rawpmc_holder {
	size_t size;
	int32_t pid; /* 0: in another PID namespace */
	uint32_t uid;
	uint32_t target; /* RAWPMC_THREAD or RAWPMC_CPUS */
	int32_t id;	 /* its first thread or CPU */
	uint32_t live_targets;
	uint32_t flags; /* RAWPMC_BIND_EXCLUSIVE, RAWPMC_BIND_WHOLE_CORE */
	uint64_t counters;
	uint64_t aux;
	char command[16]; /* empty if unknown; the process chose it, so it may hold any bytes */
};

/* Stores at most n holders and returns how many there are. holders[0].size is the stride. */
int rawpmc_list_holders(struct rawpmc_holder *holders, size_t n, struct rawpmc_error *err);

/* Takes the PMU from every holder, whose counts become partial. Needs CAP_SYS_ADMIN. */
int rawpmc_revoke(struct rawpmc_error *err);

/*
 * Turns the NMI watchdog off, as it keeps the PMU from the module. A guardian process turns it on
 * again when the caller resumes it, exits or is killed. *watchdog is NULL if it was off already.
 */
struct rawpmc_watchdog;
int rawpmc_watchdog_pause(struct rawpmc_watchdog **watchdog, struct rawpmc_error *err);

/*
 * Frees the handle, which may be NULL. Free your sets first: the watchdog needs a counter. With
 * -EBUSY someone still holds the PMU, and the guardian stays to finish the job.
 */
int rawpmc_watchdog_resume(struct rawpmc_watchdog *watchdog, struct rawpmc_error *err);

#ifdef __cplusplus
}
#endif

#endif
