/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The interface of /dev/rawpmc; docs/device.md walks through it. One open file is one context:
 * SURVEY, CONFIGURE, RING (to sample), BIND, then START, STOP and READ.
 *
 * Each ioctl structure begins with its size and is the same in 32 and 64 bits. Unknown flags and
 * reserved fields must be zero. Fields are only ever appended: a module takes a larger structure
 * whose unknown tail is zero, and else gives E2BIG; size comes back as the part that it knows. An
 * unknown ioctl gives ENOTTY.
 *
 * RAWPMC_PROTOCOL changes only for a break, and INFO always begins with size and protocol. Callers
 * ignore unknown RAWPMC_INFO_ bits, take an unknown gap or refusal for one all the same, and meet
 * a new type of record only if they ask for it.
 */
#ifndef RAWPMC_UAPI_H
#define RAWPMC_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "registers.h"

#define RAWPMC_DEVICE	"/dev/rawpmc"
#define RAWPMC_PROTOCOL 1

enum rawpmc_refusal_reason {
	RAWPMC_REFUSED_NOTHING = 0,
	RAWPMC_REFUSED_NO_PMU = 1,     /* ENODEV: none, or its registers are dead */
	RAWPMC_REFUSED_PERF_BUSY = 2,  /* EBUSY: perf or the NMI watchdog holds the PMU */
	RAWPMC_REFUSED_EXCLUSIVE = 3,  /* EBUSY: with holder */
	RAWPMC_REFUSED_HELD = 4,       /* EBUSY: with counter or aux, and holder */
	RAWPMC_REFUSED_REVOKED = 5,    /* ECANCELED: root took the PMU back */
	RAWPMC_REFUSED_STATE = 6,      /* EINVAL: calls out of order */
	RAWPMC_REFUSED_FLAGS = 7,      /* EINVAL: unknown or contradictory flags */
	RAWPMC_REFUSED_COUNTER = 8,    /* EINVAL: absent, or named twice */
	RAWPMC_REFUSED_CONTROL = 9,    /* EINVAL: reserved or module-owned bits */
	RAWPMC_REFUSED_AUX = 10,       /* EINVAL: absent, or not wired to the counter */
	RAWPMC_REFUSED_AUX_VALUE = 11, /* EINVAL: reserved bits, or two values for one register */
	RAWPMC_REFUSED_PERIOD = 12,    /* EINVAL: below the floor, or too large */
	RAWPMC_REFUSED_CASCADE = 13,   /* EINVAL: no source with a period, or not the whole core */
	RAWPMC_REFUSED_PIN_CONTROL = 14,   /* EPERM: needs the module parameter allow_pin_control */
	RAWPMC_REFUSED_KERNEL_MODE = 15,   /* EACCES: needs CAP_PERFMON */
	RAWPMC_REFUSED_SIBLING = 16,	   /* EACCES: sees the sibling thread; needs CAP_PERFMON */
	RAWPMC_REFUSED_PRIVILEGE = 17,	   /* EACCES: this target or flag needs CAP_PERFMON */
	RAWPMC_REFUSED_LOCKDOWN = 18,	   /* EPERM: no kernel samples under lockdown */
	RAWPMC_REFUSED_TARGET = 19,	   /* ESRCH: no such thread; ENXIO: CPU absent or offline */
	RAWPMC_REFUSED_RING_SIZE = 20,	   /* EINVAL: pages, watermark or depth */
	RAWPMC_REFUSED_LOCKED_MEMORY = 21, /* ENOMEM: over RLIMIT_MEMLOCK */
};

/* A holder is the id of the process that opened the context, or one of these. */
#define RAWPMC_HOLDER_HIDDEN   0    /* in another PID namespace */
#define RAWPMC_HOLDER_FIRMWARE (-1) /* found enabled: firmware, or a tool that writes MSRs */
#define RAWPMC_HOLDER_DEAD     (-2) /* does not keep what is written, or has an erratum */

#define RAWPMC_NO_SLOT 0xff

/* Follows the size in every set-up ioctl, and is filled in when that fails. */
struct rawpmc_refusal {
	__u8 reason;
	__u8 slot;    /* or RAWPMC_NO_SLOT */
	__u8 counter; /* or RAWPMC_NO_COUNTER */
	__u8 aux;     /* or RAWPMC_NO_AUX */
	__s32 holder;
	__s32 cpu; /* the CPU that BIND was refused, or -1 */
};

#define RAWPMC_INFO_HYBRID	0x01
#define RAWPMC_INFO_SHARED_CORE 0x02 /* siblings share all registers: see WHOLE_CORE */
#define RAWPMC_INFO_FULL_WIDTH	0x04 /* a counter write sets all its bits */
#define RAWPMC_INFO_PIN_CONTROL 0x08
#define RAWPMC_INFO_PRIVILEGED	0x10 /* the opener has CAP_PERFMON */
#define RAWPMC_INFO_RDPMC	0x20 /* the caller can execute RDPMC now */

struct rawpmc_ioc_info {
	__u32 size;
	__u32 protocol;
	__u32 family;
	__u32 version; /* Intel: perfmon version; AMD: 1, or 2 for PerfMonV2; others: model */
	__u32 flags;
	__u8 general_width;
	__u8 fixed_width;
	__u16 reserved; /* like all but size, not read by the module */
	__aligned_u64 counters[RAWPMC_CORE_TYPES];
	__aligned_u64 aux[RAWPMC_CORE_TYPES];
	__aligned_u64 min_period;
};

#define RAWPMC_TARGET_THREAD 0 /* id: a thread id, or 0 for the caller */
#define RAWPMC_TARGET_CPU    1

/* Takes the lease on the PMU, and tells which registers the target cannot have. */
struct rawpmc_ioc_survey {
	__u32 size;
	struct rawpmc_refusal refusal;
	__u32 target;
	__s32 id;
	__u32 flags; /* RAWPMC_CONFIG_WHOLE_CORE, as it will be configured */
	__u32 reserved;
	__aligned_u64 held_counters;
	__aligned_u64 held_aux;
	__s32 counter_holder[RAWPMC_COUNTERS];
	__s32 aux_holder[RAWPMC_AUXES];
};

#define RAWPMC_SLOT_SAMPLE    0x01 /* record a sample every period */
#define RAWPMC_SLOT_RANDOMISE 0x02 /* vary each period by up to an eighth either way */
#define RAWPMC_SLOT_PAIRED    0x04 /* AMD: also take the next counter, programmed with Merge */
#define RAWPMC_SLOT_FAST32    0x08 /* Pentium 4: the state page names the 32-bit RDPMC */

/*
 * One counter with the auxiliary register that feeds it, or an auxiliary register alone.
 *
 * control is an event select or a CCCR without its enable, interrupt and overflow bits, which
 * are the module's. A fixed counter takes an event select with only USR, OS and AnyThread. An ESCR
 * names the counted thread as T0. With RAWPMC_INFO_SHARED_CORE a context uses the first sibling's
 * half of the registers, and the module mirrors it on the second.
 */
struct rawpmc_slot {
	__u8 counter;
	__u8 aux;
	__u8 skip_cores; /* bit n: idle on core type n */
	__u8 flags;
	__u32 rate;	      /* samples a second that the period is steered to; 0: it stays */
	__aligned_u64 period; /* without SAMPLE: events until the first overflow, or 0 */
	__aligned_u64 control[RAWPMC_CORE_TYPES];
	__aligned_u64 aux_value[RAWPMC_CORE_TYPES];
};

#define RAWPMC_CONFIG_EXCLUSIVE	 0x01 /* no other context may hold the lease meanwhile */
#define RAWPMC_CONFIG_WHOLE_CORE 0x02 /* CPU targets: both halves; T1 is the sibling */

/* All or nothing. A stopped context with no ring can be configured again; its totals restart. */
struct rawpmc_ioc_configure {
	__u32 size;
	struct rawpmc_refusal refusal;
	__u32 flags;
	__u16 nr_slots;
	__u16 slot_size;
	__aligned_u64 slots; /* address of the array */
};

#define RAWPMC_RING_PER_CPU   0x01 /* needed for more than one target, and to inherit */
#define RAWPMC_RING_COMPACT   0x02 /* a record is one 64-bit address; one sampling slot only */
#define RAWPMC_RING_VALUES    0x04
#define RAWPMC_RING_CALLCHAIN 0x08

#define RAWPMC_MAX_RING_PAGES 65536
#define RAWPMC_MAX_DEPTH      127

struct rawpmc_ioc_ring {
	__u32 size;
	struct rawpmc_refusal refusal;
	__u32 flags;
	__u32 pages;	 /* of each ring: a power of two */
	__u32 watermark; /* unread bytes in one ring that wake the reader; 0: half of it */
	__u32 depth;	 /* of a call chain; 0: the most */
	/* The mapping has nr_rings controls, then from data_offset the rings, one after another. */
	__u32 nr_rings;
	__u32 data_offset;
	__aligned_u64 map_size;
};

#define RAWPMC_FOLLOW_CHILDREN	0x01 /* threads and processes that it starts count too */
#define RAWPMC_FOLLOW_FROM_EXEC 0x02 /* it counts only from its next exec (and once started) */

/* Call again to add targets of the same kind; EEXIST for one that the context already has. */
struct rawpmc_ioc_bind {
	__u32 size;
	struct rawpmc_refusal refusal;
	__u32 target;
	__s32 id;
	__u32 flags;
	__u32 reserved;
};

/* Why totals may be short or wrong. The upper 16 bits are left to callers. */
#define RAWPMC_GAP_CHILD_MISSED 0x01
#define RAWPMC_GAP_CPU_AWAY	0x02 /* offline or suspended */
#define RAWPMC_GAP_DISTURBED	0x04 /* someone else wrote our registers */
#define RAWPMC_GAP_SETUID_EXEC	0x08
#define RAWPMC_GAP_REVOKED	0x10

/* Sums over all targets, those that have exited included. */
struct rawpmc_ioc_read {
	__u32 size;
	__u32 gaps;
	__u32 live_targets;
	__u32 missed_children;
	__aligned_u64 ticks[RAWPMC_CORE_TYPES]; /* TSC ticks spent counting */
	__aligned_u64 produced;			/* samples: written to a ring, or lost */
	__aligned_u64 lost;			/* the ring was full */
	__aligned_u64 throttled;		/* periods that passed without a sample */
	__aligned_u64 totals[RAWPMC_MAX_SLOTS];
};

/* The index-th context that holds the lease; ENOENT past the last. Needs CAP_PERFMON. */
struct rawpmc_ioc_holder {
	__u32 size;
	__u32 index;
	__s32 pid;
	__u32 uid;
	__u32 target;
	__s32 id; /* the first target; ids are those of the caller's PID namespace */
	__u32 live_targets;
	__u32 flags; /* RAWPMC_CONFIG_* */
	__aligned_u64 counters;
	__aligned_u64 aux;
};

#define RAWPMC_IOC_MAGIC     0xE7
#define RAWPMC_IOC_INFO	     _IO(RAWPMC_IOC_MAGIC, 0)
#define RAWPMC_IOC_SURVEY    _IO(RAWPMC_IOC_MAGIC, 1)
#define RAWPMC_IOC_CONFIGURE _IO(RAWPMC_IOC_MAGIC, 2)
#define RAWPMC_IOC_RING	     _IO(RAWPMC_IOC_MAGIC, 3)
#define RAWPMC_IOC_BIND	     _IO(RAWPMC_IOC_MAGIC, 4)
#define RAWPMC_IOC_START     _IO(RAWPMC_IOC_MAGIC, 5)
#define RAWPMC_IOC_STOP	     _IO(RAWPMC_IOC_MAGIC, 6)
#define RAWPMC_IOC_READ	     _IO(RAWPMC_IOC_MAGIC, 7)
#define RAWPMC_IOC_HOLDER    _IO(RAWPMC_IOC_MAGIC, 8)
#define RAWPMC_IOC_REVOKE    _IO(RAWPMC_IOC_MAGIC, 9) /* ends every context; needs CAP_SYS_ADMIN */

/* mmap offsets. Both mappings are shared, and a forked child has neither. */
#define RAWPMC_MAP_STATE 0	/* one page, read-only; it gives the process RDPMC */
#define RAWPMC_MAP_RINGS 0x1000 /* map_size bytes, writable */

/*
 * The state page follows the context's first thread, and only that thread may use it:
 *
 *	seen = sequence;
 *	total = slot.base + ((rdpmc(slot.index) - slot.start) & slot.mask);
 *	the total is good if valid == seen
 *
 * The module changes the page only on that thread's CPU, so a compiler barrier is enough. valid
 * differs from sequence while the context is stopped, and for good once it has a gap: ask READ.
 * On a hybrid CPU, use READ for a slot that skips a core type: RDPMC could fault there.
 */
struct rawpmc_state_slot {
	__u32 index;
	__u32 reserved;
	__aligned_u64 start;
	__aligned_u64 mask;
	__aligned_u64 base;
};

struct rawpmc_state {
	__u32 sequence;
	__u32 valid;
	__u32 protocol;
	__u32 reserved[13];
	struct rawpmc_state_slot slots[RAWPMC_MAX_SLOTS];
};

/*
 * Positions count 64-bit words and run freely; records wrap around a ring's end. The module
 * releases head, the reader releases tail, and each acquires the other's. poll() gives POLLIN at
 * the watermark and POLLHUP once no target is left; O_ASYNC signals the same.
 */
struct rawpmc_ring_control {
	__u32 head;
	__u32 reserved_module[15];
	__u32 tail;
	__u32 reserved_reader[15];
};

#define RAWPMC_RECORD_SAMPLE 1

#define RAWPMC_RECORD_KERNEL 0x01 /* address is the kernel's */
#define RAWPMC_RECORD_SKID   0x02 /* taken in the kernel: address is where the thread entered it */

/*
 * One record for each slot that overflowed. With VALUES, that thread's or CPU's total for each
 * slot follows. With CALLCHAIN the remaining words are user-space addresses, innermost first: for
 * a kernel sample the place where the thread entered the kernel, then return addresses.
 */
struct rawpmc_record {
	__u8 type;
	__u8 slot;
	__u16 words;	  /* in all */
	__u32 overflowed; /* every slot that overflowed with it */
	__aligned_u64 address;
	__u32 pid;
	__u32 tid;
	__aligned_u64 time; /* CLOCK_MONOTONIC, in nanoseconds */
	__u32 cpu;
	__u32 flags;
	__aligned_u64 period; /* the events that it stands for, throttled periods included */
};

#endif
