// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Sets with known answers on Intel and AMD: what fits, where, and why not. */
#include <errno.h>

#include "support/events_check.h"

#define M \
	"MEM_LOAD_RETIRED.L1_HIT,MEM_LOAD_RETIRED.L1_MISS,MEM_LOAD_RETIRED.L2_HIT,MEM_LOAD_RETIRED.L2_MISS"
#define OFFCORE(value) "r1b7:offcore_rsp=" #value

#define FIXED(n) (1ULL << RAWPMC_FIXED(n))

Test(events_plan, legal_counters_are_intels)
{
	static const char *const cpus[] = { "skylake", "skylake-noht", "icelake" };
	static const struct {
		const char *name;
		uint64_t counters[3];
	} rows[] = {
		{ "INST_RETIRED.ANY", { FIXED(0), FIXED(0), FIXED(0) } },
		{ "CPU_CLK_UNHALTED.REF_TSC", { FIXED(2), FIXED(2), FIXED(2) } },
		{ "INST_RETIRED.PREC_DIST", { 0x2, 0x2, FIXED(0) } },
		{ "INST_RETIRED.TOTAL_CYCLES_PS", { 0xd, 0xd, 0 } },
		{ "MEM_LOAD_RETIRED.L1_MISS", { 0xf, 0xf, 0xf } },
		{ "L1D_PEND_MISS.PENDING", { 0xf, 0xff, 0xf } },
		{ "CYCLE_ACTIVITY.STALLS_MEM_ANY", { 0xf, 0xf, 0xff } },
		{ "FRONTEND_RETIRED.DSB_MISS", { 0xf, 0xf, 0xff } },
		{ "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32", { 0xf, 0xf, 0xff } },
		{ OFFCORE(1), { 0xf, 0xf, 0xf } },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		for (size_t cpu = 0; cpu < COUNT(cpus); cpu++) {
			struct rawpmc_set *set = set_of(cpus[cpu], NULL);
			bool absent = rawpmc_set_add(set, rows[i].name, NULL, NULL);

			cr_expect_eq(absent ? 0 : event_in(set, 0).legal_counters,
				     rows[i].counters[cpu], "%s on %s", rows[i].name, cpus[cpu]);
			rawpmc_set_free(set);
		}
	}
}

Test(events_plan, known_intel_sets)
{
	static const char *const both[] = { "skylake", "icelake" };

	for (size_t i = 0; i < COUNT(both); i++) {
		expect_fit(both[i], M);
		expect_conflict(both[i], "cycles," M ",MEM_LOAD_RETIRED.L3_HIT", 5,
				"need five counters, but only counters 0-3 can carry them");
		expect_fit(both[i], OFFCORE(1) "," OFFCORE(2) "," OFFCORE(1) ":k");
		expect_conflict(both[i], OFFCORE(1) ",loads," OFFCORE(2) "," OFFCORE(4), 3,
				"only MSR_OFFCORE_RSP_0 and MSR_OFFCORE_RSP_1");
		expect_conflict(both[i], "FRONTEND_RETIRED.DSB_MISS,FRONTEND_RETIRED.L1I_MISS", 2,
				"0x3f7");
		expect_fit(
			both[i],
			"cycles,FRONTEND_RETIRED.DSB_MISS,FRONTEND_RETIRED.DSB_MISS:k,instructions");
		expect_conflict(both[i], M ",FRONTEND_RETIRED.DSB_MISS", 2, "taken alone");
	}
	expect_fit("icelake", "UOPS_ISSUED.ANY," M);
	expect_fit("skylake-noht", "UOPS_ISSUED.ANY," M);
	expect_conflict("skylake", "UOPS_ISSUED.ANY," M, 5, "five counters");
	expect_conflict("skylake", M ",INST_RETIRED.PREC_DIST", 5, "five counters");
	expect_fit("icelake", M ",INST_RETIRED.PREC_DIST");
	expect_conflict("core2", "MUL,DIV", 2, "only counter 1");
	expect_conflict("haswell", "L1D_PEND_MISS.PENDING,CYCLE_ACTIVITY.STALLS_L1D_PENDING", 2,
			"only counter 2");
}

Test(events_plan, known_amd_sets)
{
	struct rawpmc_set *set = planned_set_of("zen2", "cycles,r103", 0);

	expect_fit("zen2", "r103,r203,r403");
	expect_conflict("zen2", "r103,r203,cycles,r403", 4, "need seven counters");
	expect_conflict("zen2", "r103,cycles/1,cycles/3,cycles/5", 4,
			"an even counter and the next");
	expect_fit("k8", "r103,r203,r403,cycles");
	expect_conflict("bulldozer", "r103,r10b", 2, "only counter 3");
	expect_conflict("bulldozer", "cycles,r80,r81,r7d", 4, "only counters 0-2");
	expect_fit("bulldozer", "r2e,r103,cycles,r80,r104,r0f00");
	cr_expect_eq(try_events("bulldozer", "r7e0").reason, RAWPMC_UNSUPPORTED);

	cr_expect_eq(final_value(set, 0xc0010200), 0x410103);
	cr_expect_eq(final_value(set, 0xc0010202), 0xf004000ff);
	cr_expect_eq(final_value(set, 0xc0010204), 0x410076);
	rawpmc_set_free(set);
}

Test(events_plan, writes_end_with_the_counters_running)
{
	static const uint64_t expected[][2] = {
		{ 0x38f, 0 },		{ 0x3f7, 0x11 },
		{ 0x30a, 0 },		{ 0xc1, 0xfffffffffc18 },
		{ 0x186, 0x4101c6 },	{ 0x38d, 0x30 },
		{ 0x38f, 0x200000001 },
	};
	struct rawpmc_set *set =
		planned_set_of("skylake", "cycles:uk,FRONTEND_RETIRED.DSB_MISS:overflow=1000", 0);
	struct rawpmc_write write = { .size = sizeof(write) };
	char text[64];

	for (size_t i = 0; i < COUNT(expected); i++) {
		cr_assert(!rawpmc_set_get_write(set, 0, 0, i, &write));
		cr_expect(write.msr == expected[i][0] && write.value == expected[i][1], "write %zu",
			  i);
	}
	cr_expect_eq(rawpmc_set_get_write(set, 0, 0, COUNT(expected), &write), -ENOENT);
	rawpmc_pmu_decode(rawpmc_set_get_pmu(set), 0x186, 0x24101c6, text, sizeof(text));
	cr_expect_str_eq(text, "event=0xc6 umask=1 usr en cmask=2");
	rawpmc_set_free(set);

	set = planned_set_of("pentium3", "r12", 0);
	cr_expect(final_value(set, 0x187) == 0x10012 && final_value(set, 0x186) == 0x400000);
	rawpmc_set_free(set);
}

Test(events_plan, goes_around_the_very_register_that_is_busy)
{
	struct rawpmc_plan_options options = { .size = sizeof(options) };
	struct rawpmc_set *set = set_of("skylake", "cycles," OFFCORE(1) ",INST_RETIRED.PREC_DIST");
	struct rawpmc_error err;

	cr_assert(!rawpmc_pmu_parse_registers(rawpmc_set_get_pmu(set), "fixed1,0,offcore_rsp_0",
					      &options.busy_counters, &options.busy_aux, NULL));
	cr_assert(!rawpmc_set_plan(set, &options, NULL));
	cr_expect_eq(event_in(set, 0).counter + event_in(set, 1).counter, 2 + 3);
	cr_expect_eq(event_in(set, 1).control[0], 0x101bb);

	options.busy_counters = 0x2;
	cr_expect_eq(rawpmc_set_plan(set, &options, &err), -EBUSY);
	expect_message(&err, RAWPMC_BUSY,
		       "INST_RETIRED.PREC_DIST can only use counter 1; busy: counter 1");
	cr_expect(err.counters == 0x2 && err.nr_events == 1 && err.events[0] == 2);
	cr_expect_eq(rawpmc_set_nr_passes(set), 0);
	rawpmc_set_free(set);
}

Test(events_plan, a_group_stays_in_one_pass)
{
	const struct rawpmc_plan_options options = { .size = sizeof(options),
						     .flags = RAWPMC_PLAN_PASSES };
	struct rawpmc_set *set = planned_set_of("skylake", "r1,r2,r3,{r4,r5,r6},{r7,r8}",
						RAWPMC_PLAN_PASSES),
			  *subset;
	struct rawpmc_error err;

	cr_assert_eq(rawpmc_set_nr_passes(set), 2);
	cr_expect(event_in(set, 3).pass == event_in(set, 5).pass &&
		  event_in(set, 6).pass == event_in(set, 7).pass);
	cr_assert(!rawpmc_set_from_pass(set, event_in(set, 7).pass, &subset, NULL));
	cr_expect_str_eq(event_in(subset, 3).name, "r8");
	cr_expect_eq(event_in(subset, 3).leader, 2);
	rawpmc_set_free(subset);

	cr_assert(!rawpmc_set_add(set, "{" M ",r1}", NULL, NULL));
	cr_expect(rawpmc_set_plan(set, &options, &err));
	expect_message(&err, RAWPMC_CONFLICT, "keeps them in one pass");
	rawpmc_set_free(set);
}

Test(events_plan, a_hybrid_event_has_one_counter_and_two_encodings)
{
	struct rawpmc_set *set = planned_set_of(
		"alderlake",
		"icache-misses,cpu_atom/r1/,cpu_core/rc1/,rc2,rc3,rc4,rc5,TOPDOWN.SLOTS", 0);

	cr_expect(event_in(set, 0).control[0] == 0x1e424 && event_in(set, 0).control[1] == 0x10280);
	cr_expect(event_in(set, 1).core_types == 2 && !event_in(set, 1).control[0]);
	cr_expect(event_in(set, 2).core_types == 1 && event_in(set, 2).counter == 6);
	cr_expect(event_in(set, 7).core_types == 1 && event_in(set, 7).counter == RAWPMC_FIXED(3));
	rawpmc_set_free(set);
	expect_conflict("alderlake", "rc1,rc2,rc3,rc4,rc5,rc7,rc8", 7, "only counters 0-5");
}

Test(events_plan, load_latency_is_marked)
{
	struct rawpmc_set *set = planned_set_of("spr", "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_8", 0);

	cr_expect_eq(event_in(set, 0).traits, RAWPMC_TRAIT_NEEDS_PEBS | RAWPMC_TRAIT_ALONE);
	cr_expect_eq(event_in(set, 0).counter, 1);
	rawpmc_set_free(set);
}

Test(events_plan, passes_are_suggested_only_where_they_help)
{
	static const struct {
		const char *cpu, *events;
		uint32_t flags;
	} cases[] = {
		{ "k8", "r1,r2,r3,r4,r5", RAWPMC_ERROR_FITS_IN_PASSES },
		{ "k8", "{r1,r2,r3,r4},r5", RAWPMC_ERROR_FITS_IN_PASSES },
		{ "k8", "{r1,r2,r3,r4,r5}", 0 },
		{ "prescott", "loads,stores", RAWPMC_ERROR_FITS_IN_PASSES },
		{ "prescott", "cycles:overflow=1000,instructions:cascade", 0 },
		{ "prescott", "loads,stores,cycles:overflow=1000,instructions:cascade", 0 },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct rawpmc_error err = try_events(cases[i].cpu, cases[i].events);

		cr_expect_eq(err.reason, RAWPMC_CONFLICT, "%s: %s", cases[i].events, err.message);
		cr_expect_eq(err.flags, cases[i].flags, "%s", cases[i].events);
	}
}
