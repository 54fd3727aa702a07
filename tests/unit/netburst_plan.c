// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Pentium 4 sets with known answers. */
#include <string.h>

#include "support/events_check.h"
#include "support/netburst_sets.h"

static const char *escr_of(const struct rawpmc_set *set, size_t index)
{
	return rawpmc_aux_name(event_in(set, index).aux);
}

Test(netburst_plan, known_sets)
{
	struct rawpmc_set *set =
		planned_set_of("prescott", "BSQ_cache_reference,BSQ_allocation", 0);

	cr_expect_str_eq(escr_of(set, 0), "BSU_ESCR1");
	cr_expect_str_eq(escr_of(set, 1), "BSU_ESCR0");
	rawpmc_set_free(set);
	expect_fit("prescott", "instr_retired,uops_retired");
	expect_fit("prescott",
		   "ITLB_reference,page_walk_type,IOQ_active_entries,global_power_events");
	expect_fit("prescott", EIGHTEEN_EVENTS);
	expect_conflict(
		"prescott", "instr_retired,cycles,uops_retired,mispred_branch_retired", 3,
		"instr_retired, uops_retired and mispred_branch_retired need three ESCRs, but only CRU_ESCR0 and CRU_ESCR1 can carry them");
	expect_conflict("prescott", "IOQ_active_entries,global_power_events,FSB_data_activity", 3,
			"FSB_ESCR0 and FSB_ESCR1");
	expect_conflict(
		"prescott",
		"BPU_fetch_request,ITLB_reference,MOB_load_replay,page_walk_type,global_power_events",
		5, "only counters 0-3");
}

Test(netburst_plan, values)
{
	static const struct {
		const char *text;
		uint64_t escr, cccr;
	} rows[] = {
		{ "instructions", 0x4000604, 0x38000 },
		{ "cycles:k", 0x26000208, 0x3c000 },
		{ "x87_FP_uop:ALL:TAG0", 0x9000034, 0x32000 },
		{ "machine_clear:CLEAR:e=1", 0x4000204, 0x107a000 },
		{ "uops_retired:NBOGUS:thr=2:cmpl", 0x2000204, 0x2f8000 },
		{ "uops_retired:compare", 0x2000204, 0x78000 },
		{ "replay_event:L2_LD_MISS", 0x12000204, 0x3a000 },
		{ "b2b_cycles:BIT6", 0x2c008004, 0x3c000 },
		{ "mispred_branch_retired:BOGUS", 0x6000204, 0x38000 },
		{ "uop_type.tagloads", 0x4000404, 0x34000 },
		{ "0x00039000/0x0400020f@0x8000000C", 0x400020c, 0x38000 },
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		struct rawpmc_set *set = planned_set_of("prescott", rows[i].text, 0);

		cr_expect_eq(event_in(set, 0).aux_value[0], rows[i].escr, "%s", rows[i].text);
		cr_expect_eq(event_in(set, 0).control[0], rows[i].cccr, "%s", rows[i].text);
		rawpmc_set_free(set);
	}
}

Test(netburst_plan, counter_1_is_used_last)
{
	struct rawpmc_set *set =
		planned_set_of("prescott", "cycles,ITLB_reference,page_walk_type", 0);

	for (size_t i = 0; i < 3; i++)
		cr_expect_neq(event_in(set, i).counter, 1);
	rawpmc_set_free(set);
}

Test(netburst_plan, models_differ)
{
	expect_fit("northwood", "IOQ_allocation,IOQ_allocation:OTHER");
	expect_conflict("GenuineIntel-15-2-4", "IOQ_allocation,IOQ_allocation:OTHER", 2,
			"only FSB_ESCR0");
	expect_fit("northwood", "0x31000/0x204@12");
	cr_expect_eq(try_events("prescott", "0x31000/0x204@12").reason, RAWPMC_UNSUPPORTED);
}

Test(netburst_plan, equal_values_share_an_escr)
{
	expect_fit("prescott", "uops_retired,uops_retired:thr=1,uops_retired:thr=2,instructions");
	expect_conflict("prescott", "uops_retired,uops_retired:k,instructions", 3, "three ESCRs");
}

Test(netburst_plan, tags_are_resources)
{
	struct rawpmc_set *set = planned_set_of("prescott", "loads,replay_event:SP_ST_RET", 0);

	cr_expect_eq(final_value(set, 0x3bc), 0x4000404);
	cr_expect_eq(final_value(set, 0x3ae), 0xa000404);
	cr_expect(final_value(set, 0x3f1) == 0x1000400 && final_value(set, 0x3f2) == 2);
	rawpmc_set_free(set);

	expect_conflict("prescott", "loads,stores", 2, "share the one front-end tag");
	expect_conflict("prescott", "loads,uops_type:TAGSTORES", 2, "front-end tag");
	expect_fit("prescott", "loads,loads:k");
	expect_conflict("prescott", "replay_event:L1_LD_MISS,DTLB_load_miss_retired", 2,
			"replay tagging");
	expect_conflict("prescott", "split_load_retired,memory_complete,store_port_replay", 3,
			"SAAT_ESCR0 and SAAT_ESCR1");

	/* The metric keeps off the tag that the user's own event sets. */
	set = planned_set_of("prescott", "x87_FP_retired,packed_SP_uop:TAG0", 0);
	cr_expect_eq(event_in(set, 0).aux_value[0], 0x18000404);
	cr_expect_eq(final_value(set, 0x3a4), 0x9000054);
	rawpmc_set_free(set);
}

Test(netburst_plan, a_reader_of_tags_needs_a_tagger)
{
	struct rawpmc_set *set =
		planned_set_of("prescott", "execution_event:NBOGUS1,x87_FP_uop:TAG0", 0);

	cr_expect(strstr(event_in(set, 0).caution, "nothing in the set tags"));
	rawpmc_set_free(set);
	set = planned_set_of("prescott",
			     "branches,machine_clear,x87_assist,front_end_event,uops_type",
			     RAWPMC_PLAN_PASSES);
	cr_expect_eq(event_in(set, 3).pass, event_in(set, 4).pass);
	cr_expect_null(event_in(set, 3).caution);
	rawpmc_set_free(set);
}

Test(netburst_plan, raw_values_through_the_api)
{
	const struct rawpmc_raw_event raw = { .size = sizeof(raw),
					      .control = 0x3b000,
					      .aux_value = 0x12000204,
					      .counters = 1 << 15,
					      .pebs_enable = 0x1000001,
					      .pebs_matrix_vert = 1 };
	struct rawpmc_set *set = set_of("prescott", NULL);

	cr_assert(!rawpmc_set_add_raw(set, &raw, NULL, NULL));
	cr_assert(!rawpmc_set_replay_tagging(set, 0x1000001, 1, NULL));
	cr_assert(!rawpmc_set_add(set, "0x0003B000/0x12000208@0x8000000C", NULL, NULL));
	cr_assert(!rawpmc_set_plan(set, NULL, NULL));
	cr_expect(final_value(set, 0x36f) == 0x3b000 && final_value(set, 0x3cd) == 0x12000204);
	cr_expect(final_value(set, 0x36c) == 0x3b000 && final_value(set, 0x3cc) == 0x12000208);
	cr_expect(final_value(set, 0x3f1) == 0x1000001 && final_value(set, 0x3f2) == 1);
	cr_expect(event_in(set, 1).flags == RAWPMC_EVENT_FAST32 &&
		  event_in(set, 1).modes == RAWPMC_MODE_KERNEL);
	cr_expect_eq(event_in(set, 1).tagging_aux, event_in(set, 0).tagging_aux);
	rawpmc_set_free(set);
}

Test(netburst_plan, cascades)
{
	struct rawpmc_set *set =
		planned_set_of("prescott", "instructions:overflow=1000,branches:cascade", 0);

	cr_expect(event_in(set, 0).counter == 12 && event_in(set, 1).counter == 14);
	cr_expect_eq(final_value(set, 0x30c), (1ULL << 40) - 1000);
	cr_expect_eq(final_value(set, 0x36e), 0x4003a000);
	rawpmc_set_free(set);

	set = planned_set_of("prescott", "instructions/16:overflow=1000,branches:cascade", 0);
	cr_expect(event_in(set, 1).counter == 12 && event_in(set, 1).control[0] == 0x3a800);
	rawpmc_set_free(set);

	expect_conflict("willamette", "instructions/16:overflow=1000,branches:cascade", 2,
			"cascade partner");
	expect_conflict("prescott", "cycles:overflow=1000,branches:cascade", 2, "cascade partner");
	expect_fit("prescott", "instructions:overflow=9,branches:cascade:period=999");
	cr_expect_eq(try_events("northwood", "instructions:overflow=9,branches:cascade:period=999")
			     .reason,
		     RAWPMC_UNSUPPORTED);
}

Test(netburst_plan, a_sibling_has_half_the_registers)
{
	struct rawpmc_error err = try_events("prescott-ht", "BSQ_allocation");
	struct rawpmc_set *set =
		planned_set_of("prescott-ht", EIGHTEEN_EVENTS, RAWPMC_PLAN_WHOLE_CORE);

	expect_message(&err, RAWPMC_UNSUPPORTED, "whole core");
	expect_conflict("prescott-ht", "instructions,uops_retired", 2, "only CRU_ESCR0");
	expect_fit(
		"prescott-ht",
		"cycles,ITLB_reference,TC_misc,tc_ms_xfer,x87_FP_uop,WC_Buffer,instructions,loads,resource_stall");
	cr_expect_eq(event_in(set, 0).aux_value[0], 0x4000605);
	cr_expect(!event_in(set, 0).traits && event_in(set, 2).traits == RAWPMC_TRAIT_ALL_THREADS);
	rawpmc_set_free(set);
}
