// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Notices others on our registers: firmware, tools that write MSRs, and perf where no lease holds.
 */
#include "counter.h"

bool pmc_may_load(struct pmc_cpu *cpu, struct pmc_instance *instance,
		  const struct pmc_program *program)
{
	bool taken = (program->counter_mask & (cpu->foreign.counters | cpu->dead)) ||
		     (program->aux_mask & cpu->foreign.aux);
	unsigned int number;

	if (!cpu->ready) {
		pmc_note_gap(instance, RAWPMC_GAP_CPU_AWAY);
		return false;
	}
	if (pmc_unguarded) {
		for_each_bit(number, program->counter_mask)
			taken |= pmc_is_enabled(number);
		if (program->fixed_control)
			cpu->fixed_control = pmc_read(pmc_pmu.fixed_control_msr);
		/* The change of mm that follows may zero what perf has used: see rdpmc.c. */
		if (instance->state)
			irq_work_queue(&cpu->inspection);
	}
	if (taken)
		pmc_note_gap(instance, RAWPMC_GAP_DISTURBED);
	return !taken;
}

static bool was_zeroed(const struct pmc_counter *counter)
{
	return pmc_pmu.global_status_msr &&
	       pmc_overflowed(&counter->regs, pmc_rdpmc(counter->regs.rdpmc)) &&
	       !pmc_has(pmc_read(pmc_pmu.global_status_msr), counter->number);
}

/* Returns the counters whose controls someone else has rewritten, and marks the count if so. */
u64 pmc_find_disturbed(struct pmc_cpu *cpu, struct pmc_instance *instance)
{
	const struct pmc_program *program = instance->loaded;
	bool wrong = cpu->undrained && pmc_user_rdpmc_is_on();
	u64 changed = 0;

	if (program->fixed_control)
		cpu->fixed_control = pmc_read(pmc_pmu.fixed_control_msr);
	for_each_counter(counter, program) {
		u64 difference;

		if (counter->regs.control_msr)
			difference =
				(pmc_read(counter->regs.control_msr) & ~pmc_pmu.overflow_flag) ^
				pmc_control(instance, counter);
		else
			difference = (cpu->fixed_control ^ program->fixed_control) &
				     FIXED_CONTROL(counter->number, 0xf);
		if (difference)
			changed |= BIT_ULL(counter->number);
		wrong |= pmc_unguarded && was_zeroed(counter);
	}
	/* Their overflows are now perf's to serve. */
	if (pmc_unguarded)
		WRITE_ONCE(cpu->armed, cpu->armed & ~changed);
	for (unsigned int i = 0; i < program->nr_writes; i++)
		wrong |= pmc_read(program->writes[i].msr) != program->writes[i].value;
	if (pmc_pmu.global_enable_msr)
		wrong |= !!(program->armed_mask & ~pmc_read(pmc_pmu.global_enable_msr));
	if (wrong || changed)
		pmc_note_gap(instance, RAWPMC_GAP_DISTURBED);
	return changed;
}

/* Leaves alone a counter that perf has taken over, which only a lease with no guard allows. */
void pmc_stop_carefully(struct pmc_cpu *cpu, struct pmc_instance *instance)
{
	u64 changed = pmc_find_disturbed(cpu, instance);

	for_each_counter(counter, instance->loaded) {
		if (pmc_unguarded && pmc_has(changed, counter->number))
			continue;
		if (counter->regs.control_msr)
			pmc_write(counter->regs.control_msr, counter->regs.idle);
		else
			cpu->fixed_control &= ~FIXED_CONTROL(counter->number, 0xf);
	}
}

/* Returns whether the registers are ours. */
bool pmc_inspect(struct pmc_cpu *cpu)
{
	if (pmc_unguarded) {
		for_each_loaded(instance, cpu) {
			pmc_find_disturbed(cpu, instance);
			if (instance->state)
				pmc_publish_sequence(instance);
		}
	}
	return READ_ONCE(cpu->ready);
}
