/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One sample: its record, and the period until the next. Runs in the NMI or the context switch. */
/* It is part of pmi.c, so that the interrupt makes no call on its usual path. */
#ifndef PMC_SAMPLE_H
#define PMC_SAMPLE_H

#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <asm/tsc.h>

#include "module.h"

/* Too large for the NMI's stack. enter() in switch.c keeps the NMI from nesting in it. */
union scratch {
	struct rawpmc_record record;
	u64 words[RECORD_WORDS + RAWPMC_MAX_SLOTS + RAWPMC_MAX_DEPTH];
};

static DEFINE_PER_CPU(union scratch, scratches);

static __always_inline u64 pmc_ticks_per_ms(void)
{
	return tsc_khz ?: 1000000;
}

/* Returns false if there is no room. A tail that makes no sense reads as a full ring. */
static __always_inline bool pmc_ring_write(struct pmc_context *context, const u64 *words, u32 count)
{
	struct pmc_rings *rings = context->rings;
	struct pmc_ring *ring = rings->ring + (rings->count > 1 ? smp_processor_id() : 0);
	u32 head = ring->head, mask = rings->words - 1;
	/* Pairs with the reader's release: it has finished with all before tail. */
	u32 unread = head - smp_load_acquire(&ring->control->tail);
	bool fits = unread <= rings->words - count;

	if (likely(fits)) {
		if (__builtin_constant_p(count) && likely((head & mask) + count <= rings->words))
			__builtin_memcpy(&ring->data[head & mask], words, count * sizeof(u64));
		else
			for (u32 i = 0; i < count; i++)
				ring->data[(head + i) & mask] = words[i];
		WRITE_ONCE(ring->head, head + count);
		/* Pairs with the reader's acquire: the record is complete. */
		smp_store_release(&ring->control->head, head + count);
	}
	if (unlikely(!fits || unread + count >= rings->watermark))
		pmc_wake_reader(context, ring);
	return fits;
}

/* Late in an exec they are the new program's, which may be setuid. */
static struct pt_regs *user_registers(struct task_struct *task)
{
	return task->flags & (PF_KTHREAD | PF_IO_WORKER) || task->in_execve ? NULL
									    : task_pt_regs(task);
}

/* The saved registers may be half written, if the NMI came during kernel entry. */
static u64 user_address(const struct pt_regs *regs)
{
	return regs && regs->ip < TASK_SIZE_MAX ? regs->ip : 0;
}

/* Follows frame pointers, which the target controls: each step must read and must go up. */
static u32 walk_frames(struct pt_regs *regs, u64 *chain, u32 room)
{
	size_t word = user_64bit_mode(regs) ? sizeof(u64) : sizeof(u32);
	unsigned long frame = word == sizeof(u64) ? regs->bp : (u32)regs->bp;
	u32 depth = 0;

	while (depth < room) {
		union {
			u64 wide[2];
			u32 narrow[2];
		} saved;
		unsigned long next;

		if (copy_from_user_nmi(&saved, (const void __user *)frame, 2 * word))
			break;
		next = word == sizeof(u64) ? saved.wide[0] : saved.narrow[0];
		chain[depth] = word == sizeof(u64) ? saved.wide[1] : saved.narrow[1];
		if (!chain[depth] || chain[depth] >= TASK_SIZE_MAX)
			break;
		depth++;
		if (next <= frame)
			break;
		frame = next;
	}
	return depth;
}

static noinline u32 add_call_chain(union scratch *scratch, u32 words, struct task_struct *task,
				   struct pt_regs *regs, u32 depth)
{
	/* On a 32-bit kernel, an NMI from user mode leaves them on the entry stack. */
	struct pt_regs *user = regs && user_mode(regs) ? regs : user_registers(task);

	if (!user_address(user))
		return words;
	if (scratch->record.flags & RAWPMC_RECORD_KERNEL) {
		scratch->words[words++] = user_address(user);
		depth--;
	}
	/* Within a switch the loaded thread is not yet current, nor its memory mapped. */
	if (task == current && task->mm && in_nmi())
		words += walk_frames(user, &scratch->words[words], depth);
	return words;
}

static __always_inline void set_address(struct rawpmc_record *record,
					const struct pmc_counter *counter, struct task_struct *task,
					struct pt_regs *regs)
{
	if (likely(regs && user_mode(regs))) {
		record->address = regs->ip;
		record->flags = 0;
	} else if (counter->kernel) {
		record->address = regs ? regs->ip : _THIS_IP_;
		record->flags = RAWPMC_RECORD_KERNEL;
	} else {
		record->address = user_address(user_registers(task));
		record->flags = RAWPMC_RECORD_SKID;
	}
}

static __always_inline bool write_record(struct pmc_instance *instance,
					 const struct pmc_counter *counter, unsigned int index,
					 u32 overflowed, u64 events, struct pt_regs *regs)
{
	struct pmc_context *context = instance->context;
	struct task_struct *task = context->target == RAWPMC_TARGET_CPU ? current : instance->key;
	union scratch *scratch = this_cpu_ptr(&scratches);
	struct rawpmc_record *record = &scratch->record;
	u32 flags = context->rings->flags, words = RECORD_WORDS;

	set_address(record, counter, task, regs);
	if (unlikely(flags & RAWPMC_RING_COMPACT))
		return pmc_ring_write(context, &record->address, 1);

	record->type = RAWPMC_RECORD_SAMPLE;
	record->slot = index;
	record->overflowed = overflowed;
	if (likely(context->pid_ns == &init_pid_ns)) {
		record->pid = task->tgid;
		record->tid = task->pid;
	} else {
		record->pid = task_tgid_nr_ns(task, context->pid_ns);
		record->tid = task_pid_nr_ns(task, context->pid_ns);
	}
	record->time = ktime_get_mono_fast_ns();
	record->cpu = smp_processor_id();
	record->period = events;
	record->words = RECORD_WORDS;
	if (likely(!(flags & (RAWPMC_RING_VALUES | RAWPMC_RING_CALLCHAIN))))
		return pmc_ring_write(context, scratch->words, RECORD_WORDS);
	if (flags & RAWPMC_RING_VALUES)
		for (unsigned int slot = 0; slot < context->config->nr_slots; slot++)
			scratch->words[words++] = atomic64_read(&instance->tallies[slot].total);
	if (flags & RAWPMC_RING_CALLCHAIN)
		words = add_call_chain(scratch, words, task, regs, context->rings->depth);
	record->words = words;
	return pmc_ring_write(context, scratch->words, words);
}

/* Moves the period halfway to the one that would have given the rate, in time spent counting. */
static noinline void steer(struct pmc_instance *instance, struct pmc_pace *pace, u64 events,
			   u32 rate)
{
	u64 now = atomic64_read(&instance->ticks[0]) + atomic64_read(&instance->ticks[1]) +
		  rdtsc() - instance->loaded_at;
	u64 wanted = div_u64(pmc_ticks_per_ms() * MSEC_PER_SEC, rate);
	/* At most 16 times as long at a step, which also keeps the product within 64 bits. */
	u64 elapsed = max(now - pace->last_ticks, wanted / 16 + 1);
	u64 ideal = mul_u64_u64_div_u64(min(events, BIT_ULL(56)), wanted, elapsed);

	pace->last_ticks = now;
	pace->period = max_t(u64, (pace->period + ideal) / 2, PMC_MIN_PERIOD);
}

static u64 randomise(struct pmc_cpu *cpu, u64 period)
{
	cpu->random ^= cpu->random << 13;
	cpu->random ^= cpu->random >> 17;
	cpu->random ^= cpu->random << 5;
	return period - period / 8 + mul_u64_u32_shr(period / 8 * 2 + 1, cpu->random, 32);
}

static __always_inline void pmc_sample(struct pmc_cpu *cpu, struct pmc_instance *instance,
				       const struct pmc_counter *counter, unsigned int index,
				       u32 overflowed, struct pt_regs *regs)
{
	const struct rawpmc_slot *slot;
	struct pmc_tally *tally = &instance->tallies[index];
	struct pmc_pace *pace = &instance->paces[index];
	u64 events = pace->span, skipped = BIT(pace->backoff) - 1;

	/* An interrupt so late that whole periods went by stands for those too. */
	if (unlikely(-tally->left >= pace->period)) {
		u64 periods = div64_u64(-tally->left, pace->period);

		skipped += periods;
		events += periods * pace->period;
		tally->left += periods * pace->period;
	}
	pmc_add(&instance->produced, 1);
	if (unlikely(skipped))
		pmc_add(&instance->throttled, skipped);
	if (unlikely(!write_record(instance, counter, index, overflowed, events, regs)))
		pmc_add(&instance->lost, 1);

	slot = &instance->context->config->slots[index];
	if (unlikely(slot->rate))
		steer(instance, pace, events, slot->rate);
	pace->span = pace->period;
	if (unlikely(slot->flags & RAWPMC_SLOT_RANDOMISE))
		pace->span = randomise(cpu, pace->period);
	/* A period this long is no part of a storm, and would overflow the shift. */
	pace->backoff = pace->span >> 32 ? 0 : cpu->backoff;
	pace->span <<= pace->backoff;
	tally->left += pace->span;
}

#endif
