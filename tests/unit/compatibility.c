// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Programs and saved sets of other releases. tests/guest/lib_releases.c has what needs a PMU. */
#include <errno.h>
#include <stdlib.h>

#include <rawpmc/rawpmc.h>

#include "support/events_check.h"
#include "support/sized_calls.h"

#define END_OF(type, field) (offsetof(struct type, field) + sizeof(((struct type *)0)->field))

static int get_pmu_info(void *set, void *out)
{
	return rawpmc_pmu_get_info(rawpmc_set_get_pmu(set), out);
}

static int get_attribute(void *set, void *out)
{
	return rawpmc_pmu_get_attribute(rawpmc_set_get_pmu(set), 0, out);
}

static int get_register(void *set, void *out)
{
	return rawpmc_pmu_get_register(rawpmc_set_get_pmu(set), 0, 0, out);
}

static int get_event(void *set, void *out)
{
	return rawpmc_set_get_event(set, 0, out);
}

static int get_write(void *set, void *out)
{
	return rawpmc_set_get_write(set, 0, 0, 1, out);
}

static int get_backend(void *unused, void *out)
{
	(void)unused;
	return rawpmc_get_backend_info(2, out);
}

/* It fills in the summary even when it cannot begin. */
static int get_summary(void *unused, void *out)
{
	struct rawpmc_selftest_options options = { .size = sizeof(options), .cpus = "8191" };
	int code = rawpmc_selftest(&options, out, NULL);

	(void)unused;
	return code == -ENXIO ? 0 : code;
}

Test(compatibility, results_fit_an_older_or_newer_program)
{
	static const struct {
		sized_call *call;
		size_t size;
	} cases[] = {
		{ get_pmu_info, sizeof(struct rawpmc_pmu_info) },
		{ get_attribute, sizeof(struct rawpmc_attribute) },
		{ get_register, sizeof(struct rawpmc_register) },
		{ get_event, sizeof(struct rawpmc_event_info) },
		{ get_write, sizeof(struct rawpmc_write) },
		{ get_backend, sizeof(struct rawpmc_backend_info) },
		{ get_summary, sizeof(struct rawpmc_selftest_summary) },
	};
	struct rawpmc_set *set = planned_set_of("alderlake", "branches:period=1000:tag=7", 0);

	for (size_t i = 0; i < COUNT(cases); i++)
		expect_sized_results(cases[i].call, set, cases[i].size, 1, cases[i].size);
	rawpmc_set_free(set);
}

static int add(void *set, void *options)
{
	int code = rawpmc_set_add(set, "branches", options, NULL);

	return code ?: (int)event_in(set, rawpmc_set_nr_events(set) - 1).start_value;
}

static int add_raw(void *set, void *event)
{
	return rawpmc_set_add_raw(set, event, NULL, NULL);
}

static int plan(void *set, void *options)
{
	return rawpmc_set_plan(set, options, NULL) ?: (int)event_in(set, 0).counter;
}

static int bind(void *set, void *options)
{
	return rawpmc_bind(set, options, NULL);
}

static void ignore_samples(const struct rawpmc_batch *batch, void *opaque)
{
	(void)batch, (void)opaque;
}

static int new_sampler(void *unused, void *options)
{
	struct rawpmc_set *set = set_of("skylake", "cycles");
	struct rawpmc_sampler *sampler;
	int code = rawpmc_sampler_new(set, options, &sampler, NULL);

	(void)unused;
	rawpmc_set_free(set);
	return code;
}

static void do_nothing(void *opaque)
{
	(void)opaque;
}

static int bench(void *set, void *options)
{
	struct rawpmc_bench_result result = { .size = sizeof(result) };

	return rawpmc_bench(set, do_nothing, NULL, options, &result, 1, NULL);
}

static int selftest(void *unused, void *options)
{
	struct rawpmc_selftest_summary summary = { .size = sizeof(summary) };

	(void)unused;
	return rawpmc_selftest(options, &summary, NULL);
}

/* A call that needs a PMU gets as far as finding that it has none to use. */
Test(compatibility, options_come_from_an_older_or_newer_program)
{
	const struct rawpmc_plan_options planning = { .size = sizeof(planning),
						      .busy_counters = 3 };
	const struct rawpmc_event_options event = { .size = sizeof(event), .start_value = 7 };
	const struct rawpmc_raw_event raw = { .size = sizeof(raw), .control = 0xc4 };
	const struct rawpmc_bind_options binding = { .size = sizeof(binding) };
	const struct rawpmc_sampler_options sampling = { .size = sizeof(sampling),
							 .callback = ignore_samples };
	const struct rawpmc_bench_options timing = { .size = sizeof(timing) };
	const struct rawpmc_selftest_options testing = { .size = sizeof(testing), .cpus = "8191" };
	struct rawpmc_set *set = set_of("skylake", "branches");

	expect_sized_options(plan, set, &planning, END_OF(rawpmc_plan_options, busy_counters), 2);
	expect_sized_options(add, set, &event, END_OF(rawpmc_event_options, start_value), 7);
	expect_sized_options(add_raw, set, &raw, END_OF(rawpmc_raw_event, control), 0);
	expect_sized_options(bind, set, &binding, END_OF(rawpmc_bind_options, target), -EOPNOTSUPP);
	expect_sized_options(new_sampler, NULL, &sampling, END_OF(rawpmc_sampler_options, opaque),
			     0);
	expect_sized_options(bench, set, &timing, END_OF(rawpmc_bench_options, warm_ups), -EBADF);
	expect_sized_options(selftest, NULL, &testing, END_OF(rawpmc_selftest_options, backend),
			     -ENXIO);
	rawpmc_set_free(set);
}

/* As release 0.1 writes them, with the registers of their last event. A row is never changed. */
static const struct saved_set {
	const char *cpu, *typed, *saved;
	uint64_t control, aux_value;
} saved_sets[] = {
	{ "skylake", "r1a8:k", "cpu/config=0x1a8/:k", 0x201a8, 0 },
	{ "skylake", "{cycles:freq=99:randomise:tag=5,branches:start=7:name='a, b'}:S",
	  "{cycles:u:freq=99:randomise=1:tag=5,branches:u:start=7:name='a, b'}:S", 0x100c4, 0 },
	{ "skylake", "skl::UOPS_ISSUED:ANY:c=2:i:edge",
	  "skl::UOPS_ISSUED.ANY:edge=1:inv=1:cmask=2:u", 0x285010e, 0 },
	{ "skylake", "cpu/event=0xb7,umask=1,offcore_rsp=0x10001,period=5000/uk",
	  "cpu/event=0xb7,umask=1,offcore_rsp=0x10001/:uk:period=5000", 0x301b7, 0x10001 },
	{ "alderlake", "cpu_core/branches,counters=0xc0/", "cpu_core::branches:counters=0xc0:u",
	  0x100c4, 0 },
	{ "zen3", "cpu/event=0x28f,umask=3,host/", "cpu/event=0x28f,umask=3,host=1/:u",
	  0x2020001038f, 0 },
	{ "northwood", "0x39000/0x4000204@0x8000000C",
	  "cpu/counter=12,config=0x39000,escr=0x4000204/:u:fast=1", 0x38000, 0x4000204 },
	{ "prescott", "instructions:overflow=1000,uops_retired:thr=2:cascade",
	  "instructions:u:overflow=1000,uops_retired:thr=2:cascade=1:u", 0x40278000, 0x2000204 },
};

static void expect_saved_as(const char *cpu, const char *events, const char *saved)
{
	struct rawpmc_set *set = set_of(cpu, events);
	char *text;

	cr_assert_eq(rawpmc_set_to_string(set, &text, NULL), 0);
	cr_expect_str_eq(text, saved, "%s is saved as %s", events, text);
	free(text);
	rawpmc_set_free(set);
}

Test(compatibility, a_saved_set_passes_between_releases)
{
	for (const struct saved_set *row = saved_sets; row < saved_sets + COUNT(saved_sets);
	     row++) {
		struct rawpmc_set *set = planned_set_of(row->cpu, row->saved, 0);
		struct rawpmc_event_info last = event_in(set, rawpmc_set_nr_events(set) - 1);

		cr_expect(last.control[0] == row->control && last.aux_value[0] == row->aux_value,
			  "%s", row->saved);
		rawpmc_set_free(set);
		expect_saved_as(row->cpu, row->typed, row->saved);
		expect_saved_as(row->cpu, row->saved, row->saved);
	}
}

Test(compatibility, what_only_a_later_release_saves_is_refused_by_name)
{
	static const char *const later[] = { "cycles:u:novelty=1", "UOPS_ISSUED.ANY:novelty=1:u",
					     "cpu/config=0xc0,novelty=1/:u" };

	for (size_t i = 0; i < COUNT(later); i++) {
		struct rawpmc_error err = try_events("skylake", later[i]);

		expect_message(&err, RAWPMC_BAD_INPUT, "unknown attribute 'novelty'");
	}
}
