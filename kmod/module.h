/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the module's files share. docs/design.md has the picture.
 *
 * Locks, outermost first: pmc_mutex (the lease and all set-up), a context's mutex, and
 * pmc_targets_lock (which instances exist). The context switch, the IPIs and the NMI take none:
 * they work on their own CPU's state with interrupts off, which also makes them RCU readers.
 */
#ifndef PMC_MODULE_H
#define PMC_MODULE_H

#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/rculist.h>
#include <linux/sched.h>

#include "family/program.h"

/* One open file. */
struct pmc_context {
	bool running;
	atomic_t gaps;
	struct pmc_config *config; /* replaced only while stopped, under all three locks */
	struct pmc_rings *rings;   /* set once, before the first target */
	struct rawpmc_state *state;
	struct task_struct *sole_thread; /* if it has no other target; only ever compared */

	struct mutex mutex;
	const struct cred *cred;
	struct pid *opener;
	struct pid_namespace *pid_ns;
	bool privileged, leased, revoked, bound;
	u32 target; /* RAWPMC_TARGET_* */
	struct pid *first_thread;
	u32 first_cpu;
	cpumask_var_t cpus;
	struct list_head node; /* in pmc_contexts */

	/* Under pmc_targets_lock. */
	struct list_head instances;
	struct rawpmc_ioc_read departed; /* sums of instances that are gone, and how many live */

	wait_queue_head_t waiters;
	struct fasync_struct *signalled;
	struct irq_work wake_up;
	struct rcu_head rcu;
};

/* The atomic64_t fields have one writer; the type only keeps 32-bit readers from tearing them. */
struct pmc_tally {
	atomic64_t total;
	u64 start; /* the counter's value when total was last right */
	s64 left;  /* events until the next sample */
};

struct pmc_pace {
	u64 period; /* now: steering moves it */
	u64 span;   /* the events that the next sample stands for */
	u64 last_ticks;
	u8 backoff; /* span is 2^backoff periods */
};

/* A context on one thread or one CPU. */
struct pmc_instance {
	struct hlist_node hash;
	void *key; /* the task_struct, which outlives us by the exit probe, or the pmc_cpu */
	struct pmc_context *context;
	const struct pmc_program *loaded;
	struct pmc_instance *next_loaded;
	struct rawpmc_state *state; /* NULL unless this is the context's first thread */
	u32 flags;		    /* RAWPMC_FOLLOW_* */
	u32 overflowed_once;	    /* slots, for cascades */
	u64 loaded_at;
	atomic64_t ticks[RAWPMC_CORE_TYPES], produced, lost, throttled;
	struct pmc_tally tallies[RAWPMC_MAX_SLOTS];
	struct pmc_pace paces[RAWPMC_MAX_SLOTS];
	struct list_head node; /* in the context's instances, or among the spares */
	struct rcu_head rcu;
};

struct pmc_cpu {
	struct pmc_instance *loaded[2]; /* by RAWPMC_TARGET_* */
	u64 in_use, armed, stale;	/* counters */
	u64 fixed_control;
	u8 variant, core_type;
	bool ready;	/* the registers are ours */
	bool careful;	/* something calls for checks at each load */
	bool undrained; /* perf may still zero counters here: see rdpmc.c */
	bool busy, deferred;
	u8 backoff, owed;
	u32 random;
	unsigned long owed_until;
	u64 window_start, window_spent;
	struct pmc_claim foreign;
	u64 dead;
	struct irq_work inspection;
};

DECLARE_PER_CPU(struct pmc_cpu, pmc_cpus);

static __always_inline void pmc_add(atomic64_t *sum, u64 amount)
{
	atomic64_set(sum, atomic64_read(sum) + amount);
}

static inline void pmc_note_gap(struct pmc_instance *instance, u32 gaps)
{
	atomic_or(gaps, &instance->context->gaps);
}

static __always_inline bool pmc_may_rdpmc(const struct task_struct *task)
{
	return task->mm && atomic_read(&task->mm->context.perf_rdpmc_allowed);
}

#define for_each_loaded(instance, cpu)                                                 \
	for (unsigned int target_ = 0; target_ < ARRAY_SIZE((cpu)->loaded); target_++) \
		for (struct pmc_instance *instance = (cpu)->loaded[target_]; instance; \
		     instance = instance->next_loaded)

/* main.c */
extern struct pmc_pmu pmc_pmu;
extern struct pmc_registers pmc_registers[RAWPMC_COUNTERS];
int pmc_describe_this_cpu(struct pmc_pmu *pmu);

/* device.c */
extern const struct file_operations pmc_file_operations;

/* context.c: all but pmc_config_new(), start, stop and read need pmc_mutex */
extern struct mutex pmc_mutex;
extern struct list_head pmc_contexts;
struct pmc_context *pmc_context_new(void);
void pmc_context_free(struct pmc_context *context);
void pmc_context_end(struct pmc_context *context);
struct pmc_config *pmc_config_new(struct pmc_context *context,
				  struct rawpmc_ioc_configure *request);
int pmc_configure(struct pmc_context *context, struct pmc_config **config,
		  struct rawpmc_refusal *refusal);
int pmc_set_running(struct pmc_context *context, bool running);
int pmc_read_totals(struct pmc_context *context, struct rawpmc_ioc_read *result);

/* bind.c */
int pmc_survey(struct pmc_context *context, struct rawpmc_ioc_survey *request);
int pmc_bind(struct pmc_context *context, struct rawpmc_ioc_bind *request);
int pmc_check_targets(struct pmc_context *context, const struct pmc_config *config,
		      struct rawpmc_ioc_survey *scratch, struct rawpmc_refusal *refusal);
bool pmc_may_monitor(const struct pmc_context *context, struct task_struct *task);

/* instance.c */
#define PMC_HASH_BITS 12
extern raw_spinlock_t pmc_targets_lock;
extern struct hlist_head pmc_hash[1 << PMC_HASH_BITS];
#define pmc_bucket(target) (&pmc_hash[hash_ptr(target, PMC_HASH_BITS)])
#define for_each_instance(instance, target)                          \
	hlist_for_each_entry_rcu(instance, pmc_bucket(target), hash) \
		if ((instance)->key != (target)) {                   \
		} else
int pmc_spares_fill(void);
void pmc_spares_free(void);
struct pmc_instance *pmc_spare_take(void);
void pmc_instance_reset(struct pmc_instance *instance);
void pmc_instance_add(struct pmc_instance *instance, struct pmc_context *context, void *key,
		      u32 flags);
void pmc_instance_sum(const struct pmc_instance *instance, struct rawpmc_ioc_read *sums);
void pmc_instance_remove(struct pmc_instance *instance);

/* sched.c */
int pmc_hooks_find(void);
int pmc_hooks_add(void);
void pmc_hooks_remove(void);

/* switch.c: on this CPU, with interrupts off */
void pmc_switch_to(struct pmc_cpu *cpu, struct task_struct *next);
void pmc_sync_cpu(void *unused);
void pmc_update_totals(void *context);
void pmc_unload_all(struct pmc_cpu *cpu, u32 gaps);
void pmc_inspect_after_switch(struct irq_work *work);

/* intruders.c: likewise, and with the NMI kept out */
bool pmc_may_load(struct pmc_cpu *cpu, struct pmc_instance *instance,
		  const struct pmc_program *program);
u64 pmc_find_disturbed(struct pmc_cpu *cpu, struct pmc_instance *instance);
void pmc_stop_carefully(struct pmc_cpu *cpu, struct pmc_instance *instance);
bool pmc_inspect(struct pmc_cpu *cpu);

/* pmi.c */
int pmc_pmi_register(void);
void pmc_pmi_unregister(void);
void pmc_serve_deferred(struct pmc_cpu *cpu);
void pmc_expire(struct pmc_cpu *cpu, struct pmc_instance *instance, u32 slots,
		struct pt_regs *regs);
void pmc_expect_pmis(struct pmc_cpu *cpu, unsigned int count);

/* ring.c */
#define RECORD_WORDS (sizeof(struct rawpmc_record) / sizeof(u64))

struct pmc_rings {
	u32 flags, depth, count;
	u32 words, watermark; /* of one ring */
	void *memory;
	size_t size;
	unsigned long charged_pages;
	struct pmc_ring {
		struct rawpmc_ring_control *control; /* user space can write anything here */
		u64 *data;
		u32 head, woken_at_tail;
		bool woken;
	} ____cacheline_aligned ring[];
};

int pmc_rings_new(struct pmc_context *context, struct rawpmc_ioc_ring *request);
void pmc_rings_free(struct pmc_context *context);
bool pmc_rings_readable(const struct pmc_rings *rings);
void pmc_wake_reader(struct pmc_context *context, struct pmc_ring *ring);

/* lease.c */
extern bool pmc_unguarded;
extern unsigned int pmc_holders;
int pmc_lease_init(void);
void pmc_lease_exit(void);
int pmc_lease_get(struct pmc_context *context, struct rawpmc_refusal *refusal);
void pmc_lease_put(struct pmc_context *context);
int pmc_check_alone(struct pmc_context *context, bool exclusive, struct rawpmc_refusal *refusal);

/* takeover.c: the last two on this CPU, with interrupts off */
int pmc_takeover_init(void);
void pmc_takeover_exit(void);
bool pmc_is_enabled(unsigned int counter);
void pmc_take_over_cpu(void *unused);
void pmc_hand_back_cpu(void *unused);

/* rdpmc.c */
int pmc_rdpmc_init(void);
void pmc_rdpmc_exit(void);
int pmc_map_state(struct pmc_context *context, struct vm_area_struct *vma);
bool pmc_drain_perf_leftovers(void);

#endif
