// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The state page, and the RDPMC permission that comes with it. The kernel sets CR4.PCE from a count
 * in the mm whenever a CPU changes mm, so we move that count and then force such a change.
 */
#include <linux/kthread.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "hardware.h"
#include "module.h"

static struct workqueue_struct *queue;
static DEFINE_PER_CPU(struct work_struct, forget_works);

/* A kernel thread only borrows the mm that ran before it. */
static void forget_mm(struct work_struct *unused)
{
	preempt_disable();
	leave_lazy_mm();
	preempt_enable();
}

/* The work takes no lock, so this is safe under the mmap lock. */
static void refresh_cpus(struct mm_struct *mm)
{
	unsigned int cpu;

	smp_mb__after_atomic(); /* pairs with switch_mm(): it reads the count after joining the mask
				 */
	for_each_cpu_and(cpu, mm_cpumask(mm), cpu_online_mask)
		queue_work_on(cpu, queue, per_cpu_ptr(&forget_works, cpu));
	flush_workqueue(queue);
}

static void allow(struct vm_area_struct *vma)
{
	if (atomic_inc_return(&vma->vm_mm->context.perf_rdpmc_allowed) == 1)
		refresh_cpus(vma->vm_mm);
}

static void disallow(struct vm_area_struct *vma)
{
	struct mm_struct *mm = vma->vm_mm;

	if (atomic_dec_and_test(&mm->context.perf_rdpmc_allowed) && atomic_read(&mm->mm_users))
		refresh_cpus(mm);
}

static const struct vm_operations_struct state_operations = { .open = allow, .close = disallow };

int pmc_map_state(struct pmc_context *context, struct vm_area_struct *vma)
{
	int err;

	if (vma_pages(vma) != 1)
		return -EINVAL;
	if ((vma->vm_flags & VM_WRITE) || !READ_ONCE(context->leased))
		return -EACCES;
	vm_flags_clear(vma, VM_MAYWRITE);
	err = vm_insert_page(vma, vma->vm_start, virt_to_page(context->state));
	if (err)
		return err;
	vma->vm_ops = &state_operations;
	allow(vma);
	return 0;
}

/*
 * perf marks the counters that it has used, and zeroes them at this CPU's next change to an mm with
 * RDPMC, which comes just after our probe has loaded them. So make that change now, with the one mm
 * that is always there. Runs in a kernel thread bound to the CPU. Returns false if RDPMC is off in
 * sysfs, since the marks then stay.
 */
bool pmc_drain_perf_leftovers(void)
{
	struct task_struct *init;
	struct mm_struct *mm;
	bool drained;

	rcu_read_lock();
	init = get_pid_task(find_pid_ns(1, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	if (!init)
		return false;
	mm = get_task_mm(init);
	put_task_struct(init);
	if (!mm)
		return false;

	atomic_inc(&mm->context.perf_rdpmc_allowed);
	forget_mm(NULL);
	kthread_use_mm(mm);
	drained = pmc_user_rdpmc_is_on();
	kthread_unuse_mm(mm);
	atomic_dec(&mm->context.perf_rdpmc_allowed);
	forget_mm(NULL);
	mmput(mm);
	return drained;
}

int pmc_rdpmc_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		INIT_WORK(per_cpu_ptr(&forget_works, cpu), forget_mm);
	queue = alloc_workqueue("rawpmc", WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	return queue ? 0 : -ENOMEM;
}

void pmc_rdpmc_exit(void)
{
	destroy_workqueue(queue);
}
