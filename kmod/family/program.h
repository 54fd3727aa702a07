/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A family turns checked slots into a program: the register writes that load a context. Nothing
 * here touches the hardware, so it also compiles in user space, for the unit tests.
 *
 * A variant is a kind of CPU that needs a program of its own: a hybrid CPU's core type, or a
 * Pentium 4's sibling.
 */
#ifndef PMC_PROGRAM_H
#define PMC_PROGRAM_H

#include <rawpmc/uapi.h>

#ifdef __KERNEL__
#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#else
#include "userspace.h"
#endif

#define PMC_VARIANTS   2
#define PMC_MIN_PERIOD 256
#define PMC_MAX_PERIOD BIT_ULL(62)
#define PMC_MAX_RATE   100000

/* The event select of Intel and AMD. */
#define SELECT_USER	 BIT_ULL(16)
#define SELECT_KERNEL	 BIT_ULL(17)
#define SELECT_PIN	 BIT_ULL(19)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE	 BIT_ULL(22)
#define SELECT_FIELDS	 0xff8fffffULL /* event, unit mask, modes, edge, pin, invert, counter mask */

#define FIXED_CONTROL(counter, bits) ((u64)(bits) << 4 * ((counter)-RAWPMC_FIXED(0)))

/* The CPU that a family is asked to describe. */
struct pmc_cpu_id {
	void (*cpuid)(u32 leaf, u32 subleaf, u32 result[4]);
	bool (*read_msr)(u32 msr, u64 *value);
	char vendor[13];
	u32 family, model, max_leaf;
};

enum {
	LEAF_EAX,
	LEAF_EBX,
	LEAF_ECX,
	LEAF_EDX
};

struct pmc_pmu {
	const struct pmc_family *ops;
	u32 family, version, flags; /* as in rawpmc_ioc_info */
	u8 general_width, fixed_width;
	u8 min_arm; /* fewest events that a counter may be set to overflow after */
	bool write_twice, pairs;
	bool memory_events_leak; /* into the sibling's counters */
	u64 unreliable;		 /* counters */
	u32 count_msr, control_msr, msr_step;
	u32 lease_count_msr, lease_control_msr; /* as perf's reservation map knows them */
	u32 global_enable_msr, global_status_msr, global_ack_msr, fixed_control_msr; /* 0: absent */
	u64 enable, overflow_flag, cascade; /* bits of a control register */
	u64 lasting_aux;   /* acts on other events too, so it is cleared when idle */
	u64 core_wide_aux; /* one register serves both siblings */
	struct pmc_variant {
		u64 counters, aux, control_bits;
		u64 offcore_bits[2], frontend_bits;
	} variants[PMC_VARIANTS];
};

struct pmc_registers {
	u32 count_msr;
	u32 control_msr; /* 0: a fixed counter */
	u32 rdpmc;
	u32 high_msr; /* AMD: the upper half of a pair, or 0 */
	u64 idle;     /* the control value that stops it */
	u64 mask;
	s64 max_arm;
};

struct pmc_counter {
	struct pmc_registers regs;
	u64 control;
	u64 user_mask; /* user_mask and user_rdpmc go to the state page */
	u32 user_rdpmc;
	u8 slot, number;
	u8 started_by; /* the slot whose overflow starts this one, if control cascades */
	bool kernel;
};

struct pmc_write {
	u32 msr;
	u8 aux;
	bool clear;
	u64 value;
};

struct pmc_program {
	unsigned int nr_counters, nr_writes;
	u64 counter_mask, aux_mask; /* every register that it writes */
	u64 armed_mask;		    /* the counters that can interrupt */
	u64 fixed_control;
	bool cascades;
	struct pmc_counter counters[RAWPMC_MAX_SLOTS];
	struct pmc_write writes[RAWPMC_MAX_SLOTS]; /* made before the counters start */
};

struct pmc_claim {
	u64 counters, aux;
};

struct pmc_config {
	u32 flags; /* RAWPMC_CONFIG_* */
	unsigned int nr_slots;
	struct rawpmc_slot slots[RAWPMC_MAX_SLOTS];
	/* The rest is pmc_compile()'s result. */
	u32 sampling; /* mask of slots */
	bool samples_kernel;
	struct pmc_claim claim;
	struct pmc_program programs[PMC_VARIANTS];
};

/* One slot on its way into one variant's program. */
struct pmc_job {
	const struct pmc_pmu *pmu;
	const struct pmc_config *config;
	const struct rawpmc_slot *slot;
	struct pmc_program *program;
	unsigned int variant;
	bool privileged;
	u8 counter, aux; /* the slot's, or their mirror images */
	u64 control, aux_value;
};

/* The compile operations return RAWPMC_REFUSED_NOTHING or the reason. */
struct pmc_family {
	/* Adds this CPU to the description, and returns its variant; -1 if it is another family. */
	int (*describe)(struct pmc_pmu *pmu, const struct pmc_cpu_id *id);
	/* Optional: corrects the addresses that the description's pattern gives. */
	void (*locate)(const struct pmc_pmu *pmu, unsigned int counter, struct pmc_registers *regs);
	int (*compile_counter)(const struct pmc_job *job, struct pmc_counter *counter);
	/* These two are needed if there are auxiliary registers. */
	u32 (*aux_msr)(unsigned int aux);
	int (*compile_aux)(const struct pmc_job *job, u64 *value);
	/* These are needed if siblings share the registers, or a control selects its aux. */
	u8 (*mirror_counter)(unsigned int counter);
	u8 (*mirror_aux)(unsigned int aux);
	u8 (*selected_aux)(unsigned int counter, u64 control);
};

extern const struct pmc_family pmc_intel, pmc_p6, pmc_amd, pmc_netburst;

/* Fills in the rest of id from its two functions. Returns the CPU's variant, or -1. */
int pmc_describe(struct pmc_pmu *pmu, struct pmc_cpu_id *id);
void pmc_locate(const struct pmc_pmu *pmu, unsigned int counter, struct pmc_registers *regs);
struct pmc_claim pmc_with_mirror(const struct pmc_pmu *pmu, struct pmc_claim claim);

/* config holds flags and slots, and is otherwise zero. */
int pmc_compile(const struct pmc_pmu *pmu, struct pmc_config *config, bool privileged,
		struct rawpmc_refusal *refusal);
int pmc_compile_select(const struct pmc_job *job, struct pmc_counter *counter);

/* Records the reason, and returns the negative errno that goes with it. */
int pmc_refuse(struct rawpmc_refusal *refusal, enum rawpmc_refusal_reason reason);

static inline unsigned int pmc_core_type(const struct pmc_pmu *pmu, unsigned int variant)
{
	return pmu->flags & RAWPMC_INFO_HYBRID ? variant : 0;
}

static inline bool pmc_has(u64 mask, unsigned int number)
{
	return number < 64 && (mask >> number & 1);
}

/* Visits the set bits of a 64-bit mask, on 32-bit kernels too. */
#define for_each_bit(bit, mask) \
	for (u64 left_ = (mask); left_ && ((bit) = pmc_lowest_bit(left_), true); left_ &= left_ - 1)

static inline unsigned int pmc_lowest_bit(u64 mask)
{
	return (u32)mask ? __builtin_ctz((u32)mask) : 32 + __builtin_ctz((u32)(mask >> 32));
}

#endif
