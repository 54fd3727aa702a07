// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Follows threads through switch, fork, exec and exit, by the scheduler's tracepoints. */
#include <linux/binfmts.h>
#include <linux/mm_types.h> /* trace/events/sched.h needs it and may not include it */
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat.h"
#include "module.h"

/* Under the runqueue's lock, with interrupts off; current is still prev. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);

	if (cpu->loaded[RAWPMC_TARGET_THREAD] || !hlist_empty(pmc_bucket(next)) ||
	    (cpu->stale && pmc_may_rdpmc(next)))
		pmc_switch_to(cpu, next);
}

static void inherit(const struct pmc_instance *parent, struct task_struct *child)
{
	struct pmc_context *context = parent->context;
	struct pmc_claim claim = context->config->claim;
	struct pmc_instance *instance;
	bool clash = false;

	/* The child is already visible, so someone may have bound to it first. */
	for_each_instance(instance, child) {
		const struct pmc_claim *held = &instance->context->config->claim;

		if (instance->context == context)
			return;
		clash |= (held->counters & claim.counters) || (held->aux & claim.aux);
	}
	instance = clash ? NULL : pmc_spare_take();
	if (instance) {
		pmc_instance_add(instance, context, child, parent->flags);
	} else {
		context->departed.missed_children++;
		atomic_or(RAWPMC_GAP_CHILD_MISSED, &context->gaps);
	}
}

static void on_new_task(void *data, struct task_struct *child, CLONE_FLAGS_TYPE clone_flags)
{
	struct pmc_instance *instance;

	if (hlist_empty(pmc_bucket(current)))
		return;
	raw_spin_lock(&pmc_targets_lock);
	for_each_instance(instance, current) {
		if (instance->flags & RAWPMC_FOLLOW_CHILDREN)
			inherit(instance, child);
	}
	raw_spin_unlock(&pmc_targets_lock);
}

static bool survives_exec(const struct pmc_context *context, const struct linux_binprm *bprm)
{
	if (!is_dumpable(current))
		return false;
	return context->privileged || (!bprm->secureexec && pmc_may_monitor(context, current));
}

/* Interrupts stay off from unloading to removal, or an IPI could load an instance again. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct pmc_instance *instance;
	unsigned long flags;

	/* A bind that checked the old credentials held exec_update_lock, so it shows by now. */
	if (hlist_empty(pmc_bucket(task)))
		return;
	raw_spin_lock(&pmc_targets_lock);
	local_irq_save(flags);
	pmc_switch_to(this_cpu_ptr(&pmc_cpus), NULL);
	for_each_instance(instance, task) {
		instance->flags &= ~RAWPMC_FOLLOW_FROM_EXEC;
		if (!survives_exec(instance->context, bprm)) {
			pmc_note_gap(instance, RAWPMC_GAP_SETUID_EXEC);
			pmc_instance_remove(instance);
		}
	}
	pmc_switch_to(this_cpu_ptr(&pmc_cpus), task);
	local_irq_restore(flags);
	raw_spin_unlock(&pmc_targets_lock);
}

/* PF_EXITING is set by now, and pmc_bind() tests it under the same lock. */
static void on_exit(void *data, EXIT_PROBE_ARGUMENTS)
{
	struct pmc_instance *instance;
	unsigned long flags;

	raw_spin_lock(&pmc_targets_lock);
	local_irq_save(flags);
	pmc_switch_to(this_cpu_ptr(&pmc_cpus), NULL);
	for_each_instance(instance, task) {
		pmc_instance_remove(instance);
	}
	local_irq_restore(flags);
	raw_spin_unlock(&pmc_targets_lock);
}

/* The tracepoints are not exported, but can be found by name. */
static struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "task_newtask", on_new_task },
	{ "sched_switch", on_switch },
};

static void match(struct tracepoint *tracepoint, void *unused)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int pmc_hooks_find(void)
{
	/* These fail the build if a kernel changes a probe's arguments. */
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_task_newtask(on_new_task);
	check_trace_callback_type_sched_switch(on_switch);

	for_each_kernel_tracepoint(match, NULL);
	for (unsigned int i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint) {
			pr_err("this kernel has no %s tracepoint\n", hooks[i].name);
			return -ENOENT;
		}
	}
	return 0;
}

static void remove_first(unsigned int count)
{
	while (count--)
		tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe, NULL);
}

int pmc_hooks_add(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(hooks); i++) {
		int err = tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, NULL);

		if (err) {
			remove_first(i);
			return err;
		}
	}
	return 0;
}

void pmc_hooks_remove(void)
{
	remove_first(ARRAY_SIZE(hooks));
}
