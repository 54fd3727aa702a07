/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Differences between kernels. Kbuild finds each HAVE_ feature in the kernel's headers. */
#ifndef PMC_COMPAT_H
#define PMC_COMPAT_H

#include <linux/mm.h>
#include <linux/mmu_context.h>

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

#endif
