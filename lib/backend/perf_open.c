// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Puts a plan into perf's terms, refuses what has none, and explains perf's own refusals. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/perf.h"
#include "error.h"
#include "family/select.h"
#include "system.h"

#define DEVICES	 "/sys/bus/event_source/devices/"
#define SETTINGS "/proc/sys/kernel/"

/* The highest perf_event_paranoid that allows each. */
enum paranoia {
	ALLOWS_CPUS,
	ALLOWS_KERNEL,
	ALLOWS_USER
};

static long number_in(const char *path)
{
	char line[32];

	read_first_line(path, line, sizeof(line));
	return strtol(line, NULL, 10);
}

static bool has_feature(const char *name)
{
	char plain[96], hybrid[96];

	snprintf(plain, sizeof(plain), DEVICES "cpu/%s", name);
	snprintf(hybrid, sizeof(hybrid), DEVICES "cpu_core/%s", name);
	return !access(plain, F_OK) || !access(hybrid, F_OK);
}

int perf_refuse(const char *what, struct rawpmc_error *err)
{
	return fail_unsupported(err, -1, "perf cannot express %s: that needs the module", what);
}

/* Linux drops the bits of an event select that it does not know, without a word. */
static const char *inexpressible(const struct rawpmc_set *set, const struct event *event)
{
	const uint64_t *controls = event->demand.ways[0].control;
	uint64_t control = set->pmu->family->perf_fault ? 0 : controls[0] | controls[1];

	if (event->traits & RAWPMC_TRAIT_CASCADED)
		return "a cascade";
	if (event->pinned)
		return "a pinned counter";
	if (event->options.overflow_after)
		return "a chosen first overflow";
	if (set->sampler && (event->options.flags & RAWPMC_EVENT_RANDOMISE))
		return "a randomised period";
	if (control & SELECT_PIN)
		return "pin control";
	if (set->pmu->info.version >= 6 && (control & (SELECT_EQUAL | SELECT_UMASK2)) &&
	    !has_feature("format/eq"))
		return "eq or a second unit mask on this kernel";
	return NULL;
}

static int check_driver(const struct rawpmc_pmu *pmu, struct rawpmc_error *err)
{
	if (!pmu->family->perf_fault)
		return 0;
	return fail_unsupported(err, -1,
				"perf cannot be trusted here: %s; use the module, or --backend msr",
				pmu->family->perf_fault);
}

int perf_check_request(const struct rawpmc_set *set, const struct rawpmc_bind_options *options,
		       struct rawpmc_error *err)
{
	/* Backwards, so that a cascade is named, and not the overflow that starts it. */
	for (size_t i = set->nr_events; i--;) {
		const char *what = inexpressible(set, &set->events[i]);
		int code = what ? perf_refuse(what, err) : 0;

		if (code) {
			error_blame(err, i, set->events[i].name);
			return code;
		}
	}
	if (options->busy_counters || options->busy_aux)
		return perf_refuse("registers to leave alone", err);
	if (options->flags & RAWPMC_BIND_EXCLUSIVE)
		return perf_refuse("exclusive use of the PMU", err);
	return check_driver(set->pmu, err);
}

int perf_find_pmus(const struct rawpmc_pmu *pmu, uint32_t types[RAWPMC_CORE_TYPES],
		   struct rawpmc_error *err)
{
	bool hybrid = pmu->nr_core_types > 1;

	types[0] = number_in(DEVICES "cpu_core/type");
	types[1] = number_in(DEVICES "cpu_atom/type");
	if (!hybrid && !types[0])
		types[0] = number_in(DEVICES "cpu/type");
	if (types[0] && (types[1] || !hybrid))
		return 0;
	return fail(
		err, ENODEV, RAWPMC_NO_BACKEND,
		"perf has no driver for this PMU ('dmesg | grep \"Performance Events\"' says why): use the module, or --backend msr");
}

static int open_event(struct perf_event_attr *attr, int32_t thread, int32_t cpu, int leader)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, thread, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int explain_denial(int code, const struct perf_event_attr *attr, int32_t thread,
			  struct rawpmc_error *err)
{
	static const char *const wishes[] = { "whole CPUs", "kernel mode", "anything" };
	long paranoid = number_in(SETTINGS "perf_event_paranoid");
	enum paranoia needed = attr->exclude_kernel ? ALLOWS_USER : ALLOWS_KERNEL;

	if (thread == ANY_THREAD || (attr->config & SELECT_ANY))
		needed = ALLOWS_CPUS;
	if (paranoid > (long)needed)
		return fail(
			err, code, RAWPMC_DENIED,
			"perf does not let this user count %s while kernel.perf_event_paranoid is %ld: run as root, or 'sudo sysctl kernel.perf_event_paranoid=%d'",
			wishes[needed], paranoid, needed);
	return fail(
		err, code, RAWPMC_DENIED,
		"perf denies what kernel.perf_event_paranoid=%ld allows: the target is another user's, or a container or security policy forbids perf_event_open",
		paranoid);
}

static int explain(int code, const struct perf_event_attr *attr, struct place place,
		   struct rawpmc_error *err)
{
	long most = number_in(SETTINGS "perf_event_max_sample_rate");

	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(code, attr, place.thread, err);
	case ESRCH:
		return fail(err, code, RAWPMC_NO_TARGET, "there is no thread %d", place.thread);
	case EBUSY:
		return fail(
			err, code, RAWPMC_NO_BACKEND,
			"perf cannot have the PMU while the rawpmc module or another driver uses it: try again when that has ended");
	case ENOSYS:
		return fail(err, code, RAWPMC_NO_BACKEND,
			    "perf is not in this kernel: use the module, or --backend msr");
	case EINVAL:
	case ENOENT:
	case ENXIO:
	case ENODEV:
	case EOPNOTSUPP:
		if (attr->freq && attr->sample_freq > (uint64_t)most)
			return fail_unsupported(
				err, -1,
				"perf takes at most %ld samples a second: lower the rate, or raise kernel.perf_event_max_sample_rate",
				most);
		return fail_unsupported(
			err, -1,
			"perf will not take this event, or not beside those before it (%s): use the module",
			strerror(code));
	default:
		return fail_errno(err, code, "open a perf event");
	}
}

int perf_explain_map(struct rawpmc_error *err)
{
	if (errno != EPERM)
		return fail_system(err, "map perf's buffer");
	return fail(
		err, ENOMEM, RAWPMC_SYSTEM,
		"perf's buffers exceed this user's limit on locked memory: use fewer pages, or raise kernel.perf_event_mlock_kb or 'ulimit -l'");
}

/* Linux knows fixed counters 0 and 1 by their general events, and the rest by a pseudo-code. */
static uint64_t fixed_code(unsigned int number)
{
	if (number < 2)
		return number ? CODE_CYCLES : CODE_INSTRUCTIONS;
	return (number + 1ULL) << 8;
}

static void encode(const struct rawpmc_pmu *pmu, const struct rawpmc_slot *slot, unsigned int type,
		   struct perf_event_attr *attr)
{
	uint64_t control = slot->control[type];

	attr->exclude_user = !(control & SELECT_USER);
	attr->exclude_kernel = !(control & SELECT_KERNEL);
	attr->config = control & ~SELECT_MODES;
	attr->config1 = slot->aux_value[type];
	if (slot->counter >= RAWPMC_FIXED(0))
		attr->config |= fixed_code(slot->counter - RAWPMC_FIXED(0));
	if (pmu->family->attributes & BIT(ATTR_GUEST)) {
		attr->exclude_host = (control & SELECT_GUEST_HOST) == SELECT_GUEST;
		attr->exclude_guest = (control & SELECT_GUEST_HOST) == SELECT_HOST;
		attr->config &= ~SELECT_GUEST_HOST;
	}
}

static int add_event(const struct perf_session *perf, struct place place, struct group *group,
		     const struct rawpmc_slot *slot, struct rawpmc_error *err)
{
	bool leads = !group->nr_events;
	struct perf_event_attr attr = {
		.type = perf->pmu_types[place.type],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leads,
		.inherit = inherits(perf),
		.enable_on_exec = leads && !group->pass && perf->awaits_exec,
	};
	int fd;

	/* Reading an inherited group in one go fails while a child is exiting. */
	if (!attr.inherit)
		attr.read_format |= PERF_FORMAT_GROUP;
	encode(perf->set->pmu, slot, place.type, &attr);
	if (perf->sampling)
		perf_ask_for_samples(perf, slot, &attr);
	fd = open_event(&attr, place.thread, place.cpu, leads ? -1 : group->fds[0]);
	if (fd < 0)
		return explain(-fd, &attr, place, err);
	group->fds[group->nr_events++] = fd;
	return 0;
}

int perf_open_group(const struct perf_session *perf, struct place place, struct group *group,
		    struct rawpmc_error *err)
{
	static const struct rawpmc_slot timekeeper = {
		.control = { CODE_INSTRUCTIONS | SELECT_USER, CODE_INSTRUCTIONS | SELECT_USER },
	};
	const struct pass *pass = &perf->set->passes[group->pass];

	for (unsigned int i = 0; i < pass->nr_slots && pass->event[i] >= 0; i++) {
		int code;

		if (pass->slots[i].skip_cores & BIT(place.type))
			continue;
		group->slots[group->nr_events] = (int8_t)i;
		code = add_event(perf, place, group, &pass->slots[i], err);
		if (code && err && err->reason == RAWPMC_UNSUPPORTED)
			error_blame(err, pass->event[i], perf->set->events[pass->event[i]].name);
		if (code)
			return code;
	}
	if (group->nr_events)
		return 0;
	/* A status depends on the time spent on a core type that has none of the events. */
	group->slots[0] = -1;
	return add_event(perf, place, group, &timekeeper, err);
}

/* Only a mapped event tells when it hangs up, and an inherited one is mapped only with a CPU. */
int perf_open_witness(const struct perf_session *perf, int32_t thread, struct perf_target *target,
		      struct rawpmc_error *err)
{
	struct place place = { .thread = thread, .cpu = sched_getcpu() };
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
					.disabled = 1,
					.inherit = inherits(perf),
					.exclude_kernel = 1,
					.enable_on_exec = perf->awaits_exec };
	void *page;

	target->witness = open_event(&attr, thread, place.cpu, -1);
	if (target->witness < 0)
		return explain(-target->witness, &attr, place, err);
	page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, target->witness, 0);
	if (page == MAP_FAILED)
		return perf_explain_map(err);
	target->witness_page = page;
	return 0;
}

static int try_place(const struct rawpmc_pmu *pmu, struct place place, struct rawpmc_error *err)
{
	struct perf_event_attr attr = { .config = CODE_INSTRUCTIONS,
					.disabled = 1,
					.exclude_kernel = 1 };
	uint32_t types[RAWPMC_CORE_TYPES];
	int fd, code = check_driver(pmu, err) ?: perf_find_pmus(pmu, types, err);

	if (code)
		return code;
	attr.type = types[pmu_core_type(pmu, place.cpu)];
	fd = open_event(&attr, place.thread, place.cpu, -1);
	if (fd < 0)
		return explain(-fd, &attr, place, err);
	close(fd);
	return 0;
}

int perf_probe(struct rawpmc_error *err)
{
	struct rawpmc_pmu *pmu;
	int code = rawpmc_pmu_open(NULL, &pmu, err);

	if (code)
		return code;
	code = try_place(pmu, (struct place){ .cpu = ANY_CPU }, err);
	rawpmc_pmu_close(pmu);
	return code;
}

uint32_t perf_withheld(void)
{
	struct place cpu = { .thread = ANY_THREAD, .cpu = sched_getcpu() };
	struct rawpmc_pmu *pmu;
	uint32_t withheld = 0;

	if (rawpmc_pmu_open(NULL, &pmu, NULL))
		return 0;
	if (pmu->family && try_place(pmu, cpu, NULL) == -EACCES)
		withheld |= RAWPMC_CAN_COUNT_CPUS;
	if (pmu->nr_core_types > 1 || file_begins(DEVICES "cpu/rdpmc", "0"))
		withheld |= RAWPMC_CAN_RDPMC;
	rawpmc_pmu_close(pmu);
	return withheld;
}
