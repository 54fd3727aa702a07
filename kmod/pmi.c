// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The overflow interrupt: whose NMI it is, re-arming, and the time that it may take. */
#include <asm/nmi.h>

#include "counter.h"
#include "sample.h"

#define WINDOW_MS      4
#define CALM_MS	       64   /* this long without a PMI ends any back-off */
#define BUDGET_SHARE   4    /* of a window, one part in this many */
#define ENTRY_COST_DIV 1000 /* entering and leaving an NMI is charged 1 us */
#define MAX_BACKOFF    24
#define MAX_OWED       4

/*
 * An overflow that was served without its own NMI may still get one. For a second, that many NMIs
 * with no other cause are taken as ours; any more are reported as unknown.
 */
void pmc_expect_pmis(struct pmc_cpu *cpu, unsigned int count)
{
	if (!count)
		return;
	if (time_after(jiffies, cpu->owed_until))
		cpu->owed = 0;
	cpu->owed_until = jiffies + HZ;
	cpu->owed = min_t(unsigned int, cpu->owed + count, MAX_OWED);
}

static int claim_late_pmi(struct pmc_cpu *cpu)
{
	if (!cpu->owed || time_after(jiffies, cpu->owed_until))
		return 0;
	cpu->owed--;
	return 1;
}

static void back_off(struct pmc_cpu *cpu)
{
	if (cpu->backoff < MAX_BACKOFF)
		cpu->backoff++;
}

/* Over budget, periods double; well under it, they halve again. */
static __always_inline void charge(struct pmc_cpu *cpu, u64 began)
{
	u32 per_ms = pmc_ticks_per_ms();
	u64 window = (u64)per_ms * WINDOW_MS, now = rdtsc(), elapsed = now - cpu->window_start;

	cpu->window_spent += now - began + per_ms / ENTRY_COST_DIV;
	if (likely(elapsed < window && cpu->window_spent * BUDGET_SHARE <= window))
		return;
	if (cpu->window_spent * BUDGET_SHARE > elapsed)
		back_off(cpu);
	else if (cpu->backoff && cpu->window_spent * BUDGET_SHARE * 2 < elapsed)
		cpu->backoff--;
	cpu->window_start = now;
	cpu->window_spent = 0;
}

/* With lone, a constant, the program is known to have one counter, in the first slot. */
static __always_inline unsigned int slot_of(const struct pmc_counter *counter, bool lone)
{
	return lone ? 0 : counter->slot;
}

/* The slots are folded, and may be due. A period wider than the counter has more left. */
static __always_inline void expire(struct pmc_cpu *cpu, struct pmc_instance *instance, bool lone,
				   u32 slots, struct pt_regs *regs)
{
	const struct pmc_program *program = instance->loaded;
	u32 sampling = instance->context->config->sampling, due = 0;

	for_first_counters(counter, program, lone ? 1 : program->nr_counters)
		if ((slots & 1U << slot_of(counter, lone)) &&
		    instance->tallies[slot_of(counter, lone)].left <= 0)
			due |= 1U << slot_of(counter, lone);
	instance->overflowed_once |= due;
	for_first_counters(counter, program, lone ? 1 : program->nr_counters) {
		if (likely(due & sampling & 1U << slot_of(counter, lone)))
			pmc_sample(cpu, instance, counter, slot_of(counter, lone), due & sampling,
				   regs);
		else if (due & 1U << slot_of(counter, lone))
			instance->tallies[slot_of(counter, lone)].left = S64_MAX;
	}
}

noinline void pmc_expire(struct pmc_cpu *cpu, struct pmc_instance *instance, u32 slots,
			 struct pt_regs *regs)
{
	expire(cpu, instance, false, slots, regs);
}

/* Returns the counters that had overflowed. */
static __always_inline u64 serve_instance(struct pmc_cpu *cpu, struct pmc_instance *instance,
					  bool lone, struct pt_regs *regs)
{
	const struct pmc_program *program = instance->loaded;
	u64 counters = 0;
	u32 slots = 0;

	/* By the counter's sign: old AMDs have no flag, and a Pentium 4 may not set its own. */
	for_first_counters(counter, program, lone ? 1 : program->nr_counters) {
		u64 value = pmc_rdpmc(counter->regs.rdpmc);

		pmc_fold(&counter->regs, &instance->tallies[slot_of(counter, lone)], value);
		if (pmc_overflowed(&counter->regs, value) &&
		    (lone || pmc_has(cpu->armed, counter->number))) {
			slots |= BIT(slot_of(counter, lone));
			counters |= BIT_ULL(counter->number);
		}
	}
	if (unlikely(!slots))
		return 0;
	if (lone)
		expire(cpu, instance, true, slots, regs);
	else
		pmc_expire(cpu, instance, slots, regs);

	/* A cascaded counter must be enabled in its own right before its source's flag goes. */
	if (!lone && unlikely(program->cascades))
		for_each_counter(counter, program)
			if (counter->control & pmc_pmu.cascade)
				pmc_write(counter->regs.control_msr,
					  pmc_control(instance, counter));
	for_first_counters(counter, program, lone ? 1 : program->nr_counters) {
		struct pmc_tally *tally = &instance->tallies[slot_of(counter, lone)];

		if (!(slots & BIT(slot_of(counter, lone))))
			continue;
		/* A flag left set would interrupt again as soon as the LVT is unmasked. */
		if (unlikely(pmc_pmu.overflow_flag))
			pmc_write(counter->regs.control_msr, pmc_control(instance, counter));
		/* It may have counted this handler, or the sibling, since the first look. */
		pmc_fold(&counter->regs, tally, pmc_rdpmc(counter->regs.rdpmc));
		pmc_arm(&counter->regs, tally);
		if (instance->state)
			pmc_publish_counter(&instance->state->slots[slot_of(counter, lone)],
					    counter, tally);
	}
	if (instance->state)
		pmc_publish_sequence(instance);
	return counters;
}

static bool any_overflowed(const struct pmc_cpu *cpu)
{
	unsigned int number;

	for_each_bit(number, READ_ONCE(cpu->armed))
		if (pmc_overflowed(&pmc_registers[number], pmc_rdpmc(pmc_registers[number].rdpmc)))
			return true;
	return false;
}

static __always_inline void acknowledge(u64 counters)
{
	if (counters && pmc_pmu.global_ack_msr)
		pmc_write(pmc_pmu.global_ack_msr, counters);
	pmc_write_lvt(APIC_DM_NMI);
}

/* Returns how many overflows it served. */
static noinline int serve_all(struct pmc_cpu *cpu, struct pt_regs *regs)
{
	int served = 0;

	for (unsigned int round = 0; round < MAX_BACKOFF; round++) {
		u64 counters = 0;

		for_each_loaded(instance, cpu)
			counters |= serve_instance(cpu, instance, false, regs);
		acknowledge(counters);
		served += hweight64(counters);

		/* An overflow while the LVT was masked raised nothing, so look once more. */
		if (!any_overflowed(cpu))
			break;
		if (round)
			back_off(cpu);
	}
	return served;
}

/* The same for the usual profile, one counter on the CPU, with every loop compiled away. */
static __always_inline int serve_lone(struct pmc_cpu *cpu, struct pmc_instance *instance,
				      struct pt_regs *regs)
{
	const struct pmc_registers *lone = &instance->loaded->counters[0].regs;
	u64 counters = serve_instance(cpu, instance, true, regs);

	acknowledge(counters);
	if (unlikely(pmc_overflowed(lone, pmc_rdpmc(lone->rdpmc))))
		return !!counters + serve_all(cpu, regs);
	return !!counters;
}

/* Returns how many overflows it served. regs is NULL outside the NMI. */
static __always_inline int serve_overflows(struct pmc_cpu *cpu, struct pt_regs *regs,
					   bool interrupt)
{
	struct pmc_instance *first = cpu->loaded[0] ?: cpu->loaded[1];
	u64 began = rdtsc();
	int served;

	if (unlikely(cpu->backoff) && began - cpu->window_start > CALM_MS * pmc_ticks_per_ms())
		cpu->backoff = 0;
	if (likely(interrupt && first && first->loaded->nr_counters == 1 &&
		   !first->loaded->counters[0].slot && first->loaded->armed_mask == cpu->armed))
		served = serve_lone(cpu, first, regs);
	else
		served = serve_all(cpu, regs);
	if (likely(served)) {
		if (unlikely(served > interrupt))
			pmc_expect_pmis(cpu, served - interrupt);
		charge(cpu, began);
	}
	return served;
}

noinline void pmc_serve_deferred(struct pmc_cpu *cpu)
{
	pmc_inspect(cpu);
	serve_overflows(cpu, NULL, false);
}

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	struct pmc_cpu *cpu = this_cpu_ptr(&pmc_cpus);
	int served = 0;

	if (unlikely(READ_ONCE(cpu->busy))) {
		WRITE_ONCE(cpu->deferred, true);
		served = any_overflowed(cpu);
	} else if (likely(!READ_ONCE(cpu->careful)) || pmc_inspect(cpu)) {
		served = serve_overflows(cpu, regs, true);
	}
	return likely(served) ? served : claim_late_pmi(cpu);
}

/* First, because Intel PT makes perf's handler acknowledge every counter. */
int pmc_pmi_register(void)
{
	return register_nmi_handler(NMI_LOCAL, handle_nmi, NMI_FLAG_FIRST, "rawpmc");
}

void pmc_pmi_unregister(void)
{
	unregister_nmi_handler(NMI_LOCAL, "rawpmc");
}
