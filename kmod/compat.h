/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Differences between kernels. Kbuild finds each HAVE_ feature in the kernel's headers. */
#ifndef PMC_COMPAT_H
#define PMC_COMPAT_H

#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/sched/coredump.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* Without it, the hotplug callbacks in lease.c would run in the caller and not a kernel thread. */
#ifndef CONFIG_SMP
#error "rawpmc needs a kernel with CONFIG_SMP, even for one CPU"
#endif

#ifndef HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags)   ((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#ifdef HAVE_LEAVE_MM_CPU
#define leave_lazy_mm() leave_mm(smp_processor_id())
#else
#define leave_lazy_mm() leave_mm()
#endif

#ifdef HAVE_U64_CLONE_FLAGS
#define CLONE_FLAGS_TYPE u64
#else
#define CLONE_FLAGS_TYPE unsigned long
#endif

#ifdef HAVE_EXIT_GROUP_DEAD
#define EXIT_PROBE_ARGUMENTS struct task_struct *task, bool group_dead
#else
#define EXIT_PROBE_ARGUMENTS struct task_struct *task
#endif

/* It used to be the default. */
#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

/* Whether a task's own user may look inside it. It must have an mm, and keep it meanwhile. */
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

/* The kernel does not export its own accessor. */
static inline bool is_dumpable(struct task_struct *task)
{
	guard(rcu)();
	return READ_ONCE(rcu_dereference(task->exec_state)->dumpable) == TASK_DUMPABLE_OWNER;
}
#else
static inline bool is_dumpable(struct task_struct *task)
{
	return get_dumpable(task->mm) == SUID_DUMP_USER;
}
#endif

#endif
