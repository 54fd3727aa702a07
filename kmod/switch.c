// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Moves instances on and off this CPU's registers. */
#include <linux/sched/mm.h>

#include "counter.h"

DEFINE_PER_CPU(struct pmc_cpu, pmc_cpus);

/* An NMI between enter() and leave() changes nothing, and leaves its work to leave(). */
static __always_inline void enter(struct pmc_cpu *cpu)
{
	WRITE_ONCE(cpu->busy, true);
	barrier(); /* against handle_nmi() on this CPU, as are those in leave() */
}

static __always_inline void leave(struct pmc_cpu *cpu)
{
	for (;;) {
		barrier();
		WRITE_ONCE(cpu->busy, false);
		barrier();
		if (likely(!READ_ONCE(cpu->deferred)))
			return;
		enter(cpu);
		WRITE_ONCE(cpu->deferred, false);
		pmc_serve_deferred(cpu);
	}
}

static void load(struct pmc_cpu *cpu, struct pmc_instance *instance, u32 target)
{
	const struct pmc_program *program = &instance->context->config->programs[cpu->variant];
	struct rawpmc_state *state = instance->state;

	if (unlikely(cpu->careful) && !pmc_may_load(cpu, instance, program))
		return;
	for (unsigned int i = 0; i < program->nr_writes; i++)
		if (unlikely(!pmc_try_write(program->writes[i].msr, program->writes[i].value)))
			pmc_note_gap(instance, RAWPMC_GAP_DISTURBED);
	for_each_counter(counter, program) {
		struct pmc_tally *tally = &instance->tallies[counter->slot];

		pmc_arm(&counter->regs, tally);
		if (state)
			pmc_publish_counter(&state->slots[counter->slot], counter, tally);
	}
	if (state)
		pmc_publish_sequence(instance);

	instance->loaded = program;
	instance->next_loaded = cpu->loaded[target];
	instance->loaded_at = rdtsc();
	cpu->loaded[target] = instance;
	cpu->in_use |= program->counter_mask;
	WRITE_ONCE(cpu->armed, cpu->armed | program->armed_mask);

	for_each_counter(counter, program)
		if (counter->regs.control_msr)
			pmc_write(counter->regs.control_msr, pmc_control(instance, counter));
	if (program->fixed_control) {
		cpu->fixed_control |= program->fixed_control;
		pmc_write(pmc_pmu.fixed_control_msr, cpu->fixed_control);
	}
}

static __always_inline void count_ticks(struct pmc_cpu *cpu, struct pmc_instance *instance)
{
	u64 now = rdtsc();

	pmc_add(&instance->ticks[cpu->core_type], now - instance->loaded_at);
	instance->loaded_at = now;
}

/*
 * Counters that overflowed as they stopped, whose PMI is on its way or has been deferred, and those
 * that were due sooner than they could be armed for.
 */
static noinline void harvest(struct pmc_cpu *cpu, struct pmc_instance *instance)
{
	u64 counters = 0;
	u32 slots = 0;

	for_each_counter(counter, instance->loaded) {
		if (!pmc_has(cpu->armed, counter->number))
			continue;
		slots |= BIT(counter->slot);
		if (pmc_overflowed(&counter->regs, instance->tallies[counter->slot].start))
			counters |= BIT_ULL(counter->number);
	}
	if (counters)
		pmc_expect_pmis(cpu, hweight64(counters) - READ_ONCE(cpu->deferred));
	pmc_expire(cpu, instance, slots, NULL);
	if (pmc_pmu.global_ack_msr)
		pmc_write(pmc_pmu.global_ack_msr, counters);
}

/* A process with RDPMC could read what others left in the idle counters. */
static noinline void scrub(struct pmc_cpu *cpu, u64 counters)
{
	unsigned int number;

	for_each_bit(number, counters) {
		if (pmc_unguarded && pmc_is_enabled(number))
			continue;
		pmc_write(pmc_registers[number].count_msr, 0);
		if (pmc_pmu.write_twice)
			pmc_write(pmc_registers[number].count_msr, 0);
	}
	cpu->stale = 0;
}

/* The caller takes the instance off the CPU's list. */
static void unload(struct pmc_cpu *cpu, struct pmc_instance *instance)
{
	const struct pmc_program *program = instance->loaded;
	bool due = false;

	if (unlikely(cpu->careful)) {
		pmc_stop_carefully(cpu, instance);
	} else {
		for_each_counter(counter, program)
			if (counter->regs.control_msr)
				pmc_write(counter->regs.control_msr, counter->regs.idle);
		cpu->fixed_control &= ~program->fixed_control;
	}
	if (program->fixed_control)
		pmc_write(pmc_pmu.fixed_control_msr, cpu->fixed_control);

	for_each_counter(counter, program) {
		struct pmc_tally *tally = &instance->tallies[counter->slot];
		u64 value = pmc_rdpmc(counter->regs.rdpmc);

		pmc_fold(&counter->regs, tally, value);
		due |= pmc_overflowed(&counter->regs, value) || tally->left <= 0;
	}
	count_ticks(cpu, instance);
	if (unlikely(due))
		harvest(cpu, instance);
	for (unsigned int i = 0; i < program->nr_writes; i++)
		if (program->writes[i].clear)
			pmc_write(program->writes[i].msr, 0);

	WRITE_ONCE(cpu->armed, cpu->armed & ~program->armed_mask);
	cpu->in_use &= ~program->counter_mask;
	cpu->stale |= program->armed_mask;
	/* Later they may be the sibling's, which can read them at any time. */
	if (unlikely(pmc_pmu.flags & RAWPMC_INFO_SHARED_CORE))
		scrub(cpu, program->armed_mask);
	if (instance->state)
		instance->state->valid = 0;
	instance->loaded = NULL;
}

static __always_inline bool should_run(const struct pmc_instance *instance)
{
	/* Pairs with the release in pmc_set_running(): a running context has its config. */
	return smp_load_acquire(&instance->context->running) &&
	       !(instance->flags & RAWPMC_FOLLOW_FROM_EXEC);
}

void pmc_switch_to(struct pmc_cpu *cpu, struct task_struct *next)
{
	struct pmc_instance *instance = cpu->loaded[RAWPMC_TARGET_THREAD];

	enter(cpu);
	cpu->loaded[RAWPMC_TARGET_THREAD] = NULL;
	for (; instance; instance = instance->next_loaded)
		unload(cpu, instance);
	if (next) {
		for_each_instance(instance, next) {
			if (should_run(instance))
				load(cpu, instance, RAWPMC_TARGET_THREAD);
		}
		if ((cpu->stale & ~cpu->in_use) && pmc_may_rdpmc(next))
			scrub(cpu, cpu->stale & ~cpu->in_use);
	}
	leave(cpu);
}

static __always_inline void sync_target(struct pmc_cpu *cpu, u32 target, void *key)
{
	struct pmc_instance **link = &cpu->loaded[target];
	struct pmc_instance *instance;

	while ((instance = *link)) {
		if (should_run(instance)) {
			link = &instance->next_loaded;
		} else {
			*link = instance->next_loaded;
			unload(cpu, instance);
		}
	}
	for_each_instance(instance, key) {
		if (!instance->loaded && should_run(instance))
			load(cpu, instance, target);
	}
}

/* Makes the registers hold just what should run on this CPU and its current thread. */
void pmc_sync_cpu(void *unused)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);

	enter(cpu);
	sync_target(cpu, RAWPMC_TARGET_THREAD, current);
	sync_target(cpu, RAWPMC_TARGET_CPU, cpu);
	leave(cpu);
}

void pmc_unload_all(struct pmc_cpu *cpu, u32 gaps)
{
	struct pmc_instance *instance;

	enter(cpu);
	for (unsigned int target = 0; target < ARRAY_SIZE(cpu->loaded); target++) {
		while ((instance = cpu->loaded[target])) {
			cpu->loaded[target] = instance->next_loaded;
			pmc_note_gap(instance, gaps);
			unload(cpu, instance);
		}
	}
	leave(cpu);
}

void pmc_inspect_after_switch(struct irq_work *work)
{
	struct pmc_cpu *cpu = container_of(work, struct pmc_cpu, inspection);

	enter(cpu);
	pmc_inspect(cpu);
	leave(cpu);
}

/* Brings a context's totals on this CPU up to date, without stopping its counters. */
void pmc_update_totals(void *argument)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);
	struct pmc_context *context = argument;
	struct pmc_instance *instance = cpu->loaded[context->target];

	while (instance && instance->context != context)
		instance = instance->next_loaded;
	if (!instance)
		return;

	enter(cpu);
	for_each_counter(counter, instance->loaded)
		pmc_fold(&counter->regs, &instance->tallies[counter->slot],
			 pmc_rdpmc(counter->regs.rdpmc));
	count_ticks(cpu, instance);
	pmc_find_disturbed(cpu, instance);
	if (instance->state)
		pmc_publish_sequence(instance);
	leave(cpu);
}
