// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The back end that counts through perf_event_open. Every pass is opened when a target is attached,
 * so that its children inherit them all; configuring only chooses which one a start enables.
 */
#include "backend/perf.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "error.h"
#include "system.h"

static int open_session(const struct rawpmc_set *set, const struct rawpmc_bind_options *options,
			struct session **session, struct rawpmc_error *err)
{
	struct perf_session *perf;
	int code = perf_check_request(set, options, err);

	if (code)
		return code;
	perf = calloc(1, sizeof(*perf));
	if (!perf)
		return fail_memory(err);
	perf->session.backend = &perf_backend;
	perf->set = set;
	perf->options = options;
	perf->awaits_exec = options->flags & RAWPMC_BIND_ON_EXEC;
	code = perf_find_pmus(set->pmu, perf->pmu_types, err);
	if (code)
		free(perf);
	else
		*session = &perf->session;
	return code;
}

static void close_groups(struct perf_session *perf, size_t first)
{
	for (struct group *group = perf->groups + first; first < perf->nr_groups; first++, group++)
		while (group->nr_events)
			close_descriptor(&group->fds[--group->nr_events]);
}

/* A child has none of perf's mappings. */
static void abandon(struct session *session)
{
	struct perf_session *perf = perf_of(session);

	close_groups(perf, 0);
	for (size_t i = 0; i < perf->nr_targets; i++) {
		close_descriptor(&perf->targets[i].witness);
		perf->targets[i].witness_page = NULL;
	}
	perf->anchor = (struct anchor){ 0 };
	perf->nr_rings = 0;
}

static void close_session(struct session *session)
{
	struct perf_session *perf = perf_of(session);

	for (size_t i = 0; i < RAWPMC_MAX_SLOTS && perf->anchor.pages[i]; i++)
		munmap((void *)perf->anchor.pages[i], PAGE_BYTES);
	for (size_t i = 0; i < perf->nr_targets; i++)
		if (perf->targets[i].witness_page)
			munmap(perf->targets[i].witness_page, PAGE_BYTES);
	perf_unmap_rings(perf);
	abandon(session);
	free(perf->groups);
	free(perf->targets);
	free(perf->ring_cpus.ids);
	free(perf->rings);
	free(perf->ids);
	free(perf);
}

/* Perf chooses the counters, so this only keeps the plan to as many as the watchdog leaves. */
static int survey(struct session *session, int32_t id, struct held *held, struct rawpmc_error *err)
{
	struct perf_session *perf = perf_of(session);
	uint64_t counters = perf->set->pmu->info.counters[0];
	int taken = counters & BIT(RAWPMC_FIXED(1)) ? RAWPMC_FIXED(1)
						    : 31 - __builtin_clz((uint32_t)counters);

	(void)id, (void)err;
	if (perf->nr_surveyed++ || !file_begins(NMI_WATCHDOG_FILE, "1"))
		return 0;
	held->counters |= BIT(taken);
	held->counter_holder[taken] = HOLDER_WATCHDOG;
	held->counter_cpu[taken] = -1;
	return 0;
}

static int command(const struct group *group, unsigned long request, unsigned long scope)
{
	return ioctl(group->fds[0], request, scope) ? -errno : 0;
}

int perf_switch(struct perf_session *perf, unsigned long request)
{
	int code = 0;

	for (size_t i = 0; !code && i < perf->nr_groups; i++)
		if (perf->groups[i].pass == perf->pass)
			code = command(&perf->groups[i], request, 0);
	return code;
}

/* Perf opens a group that it has no room for, and then runs it seldom or never. */
static int check_room(const struct perf_session *perf, const struct group *group,
		      struct rawpmc_error *err)
{
	struct rawpmc_ioc_read trial = { 0 };
	uint32_t target = perf->options->target;
	int64_t enabled;

	/* The others may be asleep, or would leave traces of the trial. */
	if ((target != RAWPMC_SELF && target != RAWPMC_CPUS) || perf->sampling ||
	    perf->awaits_exec || perf->set->pmu->nr_core_types > 1)
		return 0;
	if (command(group, PERF_EVENT_IOC_ENABLE, 0) || command(group, PERF_EVENT_IOC_DISABLE, 0) ||
	    command(group, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP))
		return fail_system(err, "try perf's counters");
	enabled = perf_add_group(perf, group, &trial);
	if ((int64_t)trial.ticks[0] >= enabled)
		return 0;
	return fail(
		err, ENOSPC, RAWPMC_BUSY,
		"perf has no room for the events beside those that it counts already: count fewer, or try again later");
}

static int add_groups(struct perf_session *perf, struct place place, struct rawpmc_error *err)
{
	size_t nr_passes = perf->set->nr_passes;
	struct group *groups =
		reallocarray(perf->groups, perf->nr_groups + nr_passes, sizeof(*groups));
	int code = 0;

	if (!groups)
		return fail_memory(err);
	perf->groups = groups;
	for (size_t pass = 0; !code && pass < nr_passes; pass++) {
		struct group *group = &groups[perf->nr_groups++];

		*group = (struct group){ .pass = pass, .type = place.type };
		code = perf_open_group(perf, place, group, err) ?: check_room(perf, group, err);
	}
	return code;
}

static int add_groups_on(struct perf_session *perf, int32_t thread, int32_t cpu,
			 struct rawpmc_error *err)
{
	const struct rawpmc_pmu *pmu = perf->set->pmu;
	uint64_t types =
		cpu == ANY_CPU ? LOW_BITS(pmu->nr_core_types) : BIT(pmu_core_type(pmu, cpu));

	for_each_bit(type, types) {
		int code = add_groups(perf, (struct place){ thread, cpu, type }, err);

		if (code)
			return code;
	}
	return 0;
}

static int open_target(struct perf_session *perf, int32_t id, struct perf_target *target,
		       struct rawpmc_error *err)
{
	int code = 0;

	if (perf->options->target == RAWPMC_CPUS) {
		target->witness = watch_cpu(id);
		return add_groups_on(perf, ANY_THREAD, id, err);
	}
	if (!perf->ring_cpus.count)
		code = add_groups_on(perf, id, ANY_CPU, err);
	for (size_t i = 0; !code && i < perf->ring_cpus.count; i++)
		code = add_groups_on(perf, id, perf->ring_cpus.ids[i], err);
	return code ?: perf_open_witness(perf, id, target, err);
}

/* Last, since a ring must not be left with an event that is closed again. */
static int connect_rings(struct perf_session *perf, int32_t id, const struct perf_target *target,
			 struct rawpmc_error *err)
{
	int code = 0;

	for (size_t i = 0; !code && target->first_group + i < target->end_group; i++) {
		int32_t cpu = perf->ring_cpus.count ? perf->ring_cpus.ids[i] : ANY_CPU;

		code = perf_connect_ring(perf, &perf->groups[target->first_group + i],
					 perf->options->target == RAWPMC_CPUS ? id : cpu, err);
	}
	return code;
}

static int attach(struct session *session, int32_t id, struct rawpmc_error *err)
{
	struct perf_session *perf = perf_of(session);
	struct perf_target *target;
	int code;

	/* A thread born meanwhile may have inherited, and would then count twice. */
	if (!perf->nr_surveyed && inherits(perf)) {
		perf->gaps |= RAWPMC_GAP_CHILD_MISSED;
		return -EEXIST;
	}
	perf->nr_surveyed -= perf->nr_surveyed > 0;
	target = reallocarray(perf->targets, perf->nr_targets + 1, sizeof(*target));
	if (!target)
		return fail_memory(err);
	perf->targets = target;
	target += perf->nr_targets;
	*target = (struct perf_target){ .first_group = perf->nr_groups, .witness = -1 };
	code = open_target(perf, id, target, err);
	if (code) {
		close_descriptor(&target->witness);
		close_groups(perf, target->first_group);
		perf->nr_groups = target->first_group;
		return code;
	}
	target->end_group = perf->nr_groups;
	perf->nr_targets++;
	return perf->sampling ? connect_rings(perf, id, target, err) : 0;
}

static int configure(struct session *session, const struct pass *pass, struct rawpmc_error *err)
{
	struct perf_session *perf = perf_of(session);
	struct rawpmc_ioc_read base;

	/* The exec will enable the first pass, which so keeps its turn until then. */
	if (perf->nr_targets && perf->awaits_exec)
		return fail(err, EAGAIN, RAWPMC_BUSY, "the target has not called exec");
	perf_switch(perf, PERF_EVENT_IOC_DISABLE);
	perf->pass = pass - perf->set->passes;
	perf->base = (struct rawpmc_ioc_read){ 0 };
	if (perf_read(session, &base))
		perf->gaps |= RAWPMC_GAP_DISTURBED;
	else
		perf->base = base;
	return 0;
}

static int start(struct session *session)
{
	struct perf_session *perf = perf_of(session);

	perf_look_for_exec(perf);
	perf->running = true;
	return perf->awaits_exec ? 0 : perf_switch(perf, PERF_EVENT_IOC_ENABLE);
}

static int stop(struct session *session)
{
	struct perf_session *perf = perf_of(session);

	perf_look_for_exec(perf);
	perf->running = false;
	return perf_switch(perf, PERF_EVENT_IOC_DISABLE);
}

/* Every event wakes its own readers, and the witnesses tell when the last thread is gone. */
static int descriptor(struct session *session, size_t index)
{
	struct perf_session *perf = perf_of(session);

	for (size_t i = 0; i < perf->nr_groups; i++) {
		if (index < perf->groups[i].nr_events)
			return perf->groups[i].fds[index];
		index -= perf->groups[i].nr_events;
	}
	if (perf->options->target == RAWPMC_CPUS || index >= perf->nr_targets)
		return -1;
	return perf->targets[index].witness;
}

const struct backend perf_backend = {
	.name = "perf",
	.summary = "Linux's own driver, through perf_event_open",
	.abilities = RAWPMC_CAN_COUNT_THREADS | RAWPMC_CAN_COUNT_CPUS | RAWPMC_CAN_RDPMC |
		     RAWPMC_CAN_SAMPLE | RAWPMC_CAN_MULTIPLEX,
	.probe = perf_probe,
	.withheld = perf_withheld,
	.open = open_session,
	.close = close_session,
	.abandon = abandon,
	.survey = survey,
	.attach = attach,
	.configure = configure,
	.read_by_rdpmc = perf_read_by_rdpmc,
	.start = start,
	.stop = stop,
	.read = perf_read,
	.make_rings = perf_make_rings,
	.descriptor = descriptor,
	.take = perf_take,
};
