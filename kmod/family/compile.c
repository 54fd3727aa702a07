// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The checks that every family shares, and the order in which slots become programs. */
#include "program.h"

#define SLOT_FLAGS \
	(RAWPMC_SLOT_SAMPLE | RAWPMC_SLOT_RANDOMISE | RAWPMC_SLOT_PAIRED | RAWPMC_SLOT_FAST32)

int pmc_refuse(struct rawpmc_refusal *refusal, enum rawpmc_refusal_reason reason)
{
	static const u8 codes[] = {
		[RAWPMC_REFUSED_NO_PMU] = ENODEV,      [RAWPMC_REFUSED_PERF_BUSY] = EBUSY,
		[RAWPMC_REFUSED_EXCLUSIVE] = EBUSY,    [RAWPMC_REFUSED_HELD] = EBUSY,
		[RAWPMC_REFUSED_REVOKED] = ECANCELED,  [RAWPMC_REFUSED_PIN_CONTROL] = EPERM,
		[RAWPMC_REFUSED_KERNEL_MODE] = EACCES, [RAWPMC_REFUSED_SIBLING] = EACCES,
		[RAWPMC_REFUSED_PRIVILEGE] = EACCES,   [RAWPMC_REFUSED_LOCKDOWN] = EPERM,
		[RAWPMC_REFUSED_TARGET] = ESRCH,       [RAWPMC_REFUSED_LOCKED_MEMORY] = ENOMEM,
	};

	refusal->reason = reason;
	return codes[reason] ? -codes[reason] : -EINVAL;
}

/* A general counter of Intel or AMD. */
int pmc_compile_select(const struct pmc_job *job, struct pmc_counter *counter)
{
	if (job->slot->flags & RAWPMC_SLOT_FAST32)
		return RAWPMC_REFUSED_FLAGS;
	if (job->control & ~job->pmu->variants[job->variant].control_bits)
		return RAWPMC_REFUSED_CONTROL;
	if ((job->control & SELECT_PIN) && !(job->pmu->flags & RAWPMC_INFO_PIN_CONTROL))
		return RAWPMC_REFUSED_PIN_CONTROL;
	counter->control = job->control | SELECT_INTERRUPT | SELECT_ENABLE;
	counter->kernel = job->control & SELECT_KERNEL;
	return RAWPMC_REFUSED_NOTHING;
}

static int check_slot(const struct pmc_pmu *pmu, const struct rawpmc_slot *slot)
{
	bool samples = slot->flags & RAWPMC_SLOT_SAMPLE;

	if ((slot->flags & ~SLOT_FLAGS) || slot->skip_cores >= BIT(RAWPMC_CORE_TYPES) - 1)
		return RAWPMC_REFUSED_FLAGS;
	if (!(pmu->flags & RAWPMC_INFO_HYBRID) &&
	    (slot->skip_cores || slot->control[1] || slot->aux_value[1]))
		return RAWPMC_REFUSED_FLAGS;
	if (((slot->flags & RAWPMC_SLOT_PAIRED) && !pmu->pairs) ||
	    (!samples && (slot->rate || (slot->flags & RAWPMC_SLOT_RANDOMISE))))
		return RAWPMC_REFUSED_FLAGS;
	if (slot->counter == RAWPMC_NO_COUNTER &&
	    (slot->aux == RAWPMC_NO_AUX || slot->flags || slot->period || slot->control[0] ||
	     slot->control[1]))
		return RAWPMC_REFUSED_COUNTER;
	if (slot->aux == RAWPMC_NO_AUX && (slot->aux_value[0] || slot->aux_value[1]))
		return RAWPMC_REFUSED_AUX_VALUE;
	if (slot->period > PMC_MAX_PERIOD || slot->rate > PMC_MAX_RATE ||
	    (samples && slot->period < PMC_MIN_PERIOD))
		return RAWPMC_REFUSED_PERIOD;
	return RAWPMC_REFUSED_NOTHING;
}

static int compile_aux(const struct pmc_job *job)
{
	const struct pmc_pmu *pmu = job->pmu;
	struct pmc_program *program = job->program;
	u64 value = job->aux_value;
	int reason = pmu->ops->compile_aux(job, &value);

	if (reason)
		return reason;
	for (unsigned int i = 0; i < program->nr_writes; i++)
		if (program->writes[i].aux == job->aux)
			return program->writes[i].value == value ? RAWPMC_REFUSED_NOTHING
								 : RAWPMC_REFUSED_AUX_VALUE;
	program->aux_mask |= BIT_ULL(job->aux);
	program->writes[program->nr_writes++] = (struct pmc_write){
		.msr = pmu->ops->aux_msr(job->aux),
		.aux = job->aux,
		.clear = pmc_has(pmu->lasting_aux & ~pmu->core_wide_aux, job->aux),
		.value = value,
	};
	return RAWPMC_REFUSED_NOTHING;
}

static int compile_counter(const struct pmc_job *job)
{
	struct pmc_program *program = job->program;
	struct pmc_counter *counter = &program->counters[program->nr_counters++];
	int reason;

	if (pmc_has(program->counter_mask, job->counter))
		return RAWPMC_REFUSED_COUNTER;
	program->counter_mask |= BIT_ULL(job->counter);
	program->armed_mask |= BIT_ULL(job->counter);

	pmc_locate(job->pmu, job->counter, &counter->regs);
	counter->user_mask = counter->regs.mask;
	counter->user_rdpmc = counter->regs.rdpmc;
	counter->slot = job->slot - job->config->slots;
	counter->number = job->counter;
	reason = job->pmu->ops->compile_counter(job, counter);
	if (reason)
		return reason;
	return counter->kernel && !job->privileged ? RAWPMC_REFUSED_KERNEL_MODE
						   : RAWPMC_REFUSED_NOTHING;
}

static int compile_slot(struct pmc_job *job)
{
	const struct pmc_pmu *pmu = job->pmu;
	const struct rawpmc_slot *slot = job->slot;
	unsigned int core = pmc_core_type(pmu, job->variant);
	struct pmc_claim usable = { pmu->variants[core].counters, pmu->variants[core].aux };
	bool whole_core = job->config->flags & RAWPMC_CONFIG_WHOLE_CORE;
	bool mirror = job->variant != core && !whole_core;
	int reason = RAWPMC_REFUSED_NOTHING;

	if (slot->skip_cores & BIT(core))
		return reason;
	if (whole_core)
		usable = pmc_with_mirror(pmu, usable);
	if (slot->counter != RAWPMC_NO_COUNTER && !pmc_has(usable.counters, slot->counter))
		return RAWPMC_REFUSED_COUNTER;
	if (slot->aux != RAWPMC_NO_AUX && !pmc_has(usable.aux, slot->aux))
		return RAWPMC_REFUSED_AUX;

	job->control = slot->control[core];
	job->aux_value = slot->aux_value[core];
	job->aux = slot->aux;
	if (slot->aux != RAWPMC_NO_AUX) {
		if (mirror)
			job->aux = pmu->ops->mirror_aux(slot->aux);
		if (mirror && !pmc_has(pmu->variants[job->variant].aux, job->aux))
			return RAWPMC_REFUSED_AUX;
		reason = compile_aux(job);
	}
	if (reason || slot->counter == RAWPMC_NO_COUNTER)
		return reason;
	job->counter = mirror ? pmu->ops->mirror_counter(slot->counter) : slot->counter;
	return compile_counter(job);
}

static void summarise(const struct pmc_pmu *pmu, struct pmc_config *config)
{
	for (unsigned int variant = 0; variant < PMC_VARIANTS; variant++) {
		const struct pmc_program *program = &config->programs[variant];

		config->claim.counters |= program->counter_mask;
		config->claim.aux |= program->aux_mask;
		for (unsigned int i = 0; i < program->nr_counters; i++) {
			const struct pmc_counter *counter = &program->counters[i];

			if (!(config->slots[counter->slot].flags & RAWPMC_SLOT_SAMPLE))
				continue;
			config->sampling |= BIT(counter->slot);
			config->samples_kernel |= counter->kernel;
		}
	}
	config->claim = pmc_with_mirror(pmu, config->claim);
}

int pmc_compile(const struct pmc_pmu *pmu, struct pmc_config *config, bool privileged,
		struct rawpmc_refusal *refusal)
{
	struct pmc_job job = { .pmu = pmu, .config = config, .privileged = privileged };

	if (!pmu->ops)
		return pmc_refuse(refusal, RAWPMC_REFUSED_NO_PMU);
	if (config->flags & ~(RAWPMC_CONFIG_EXCLUSIVE | RAWPMC_CONFIG_WHOLE_CORE))
		return pmc_refuse(refusal, RAWPMC_REFUSED_FLAGS);
	if (config->flags && !privileged)
		return pmc_refuse(refusal, RAWPMC_REFUSED_PRIVILEGE);

	for (unsigned int i = 0; i < config->nr_slots; i++) {
		int reason = check_slot(pmu, &config->slots[i]);

		job.slot = &config->slots[i];
		for (job.variant = 0; !reason && job.variant < PMC_VARIANTS; job.variant++) {
			job.program = &config->programs[job.variant];
			if (pmu->variants[job.variant].counters)
				reason = compile_slot(&job);
		}
		if (reason) {
			refusal->slot = i;
			refusal->counter = job.slot->counter;
			refusal->aux = job.slot->aux;
			return pmc_refuse(refusal, reason);
		}
	}
	summarise(pmu, config);
	return config->claim.counters ? 0 : pmc_refuse(refusal, RAWPMC_REFUSED_COUNTER);
}
