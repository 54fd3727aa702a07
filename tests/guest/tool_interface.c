// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The released JSON keys that need a PMU: add to these lists, and never take from them. */
#include "support/json_keys.h"
#include "tool_support.h"

Test(tool_interface, info_keeps_its_keys)
{
	expect_keys(
		parse_json(run_ok(STAT "-o counts -- rawpmc info --json").out),
		"version:string usable:boolean cpu.name:string cpu.id:string cpu.vendor:string "
		"cpu.brand:string cpu.family:integer cpu.model:integer cpu.stepping:integer "
		"pmu.family:string pmu.version:integer pmu.general_width:integer "
		"pmu.fixed_width:integer pmu.features:strings pmu.presets:strings "
		"pmu.manual:string pmu.cores.general:integer pmu.cores.fixed:integer "
		"pmu.cores.escrs:integer pmu.cores.counters:strings "
		"pmu.cores.extra_registers:strings backends.name:string backends.summary:string "
		"backends.usable:boolean backends.reason:string backends.abilities:strings "
		"holders.pid:integer holders.uid:integer holders.command:string "
		"holders.target:string holders.id:integer holders.targets:integer "
		"holders.registers:strings holders.exclusive:boolean holders.whole_core:boolean");
}

Test(tool_interface, stat_keeps_its_keys)
{
	expect_keys(stat_json("-r 2 -e cycles,instructions --hwc +branches, loop"),
		    "backend:string target:string runs:integer passes:integer seconds.elapsed:real "
		    "seconds.user:real seconds.system:real events.name:string events.label:string "
		    "events.count:integer events.status:string events.share:real "
		    "events.caution:string events.ratio.value:real events.ratio.unit:string "
		    "events.spread.min:integer events.spread.max:integer events.spread.stddev:real "
		    "events.spread.percent:real");
	expect_keys(stat_json("-a -A -I 1000 true"),
		    "rows.cpu:integer rows.events.count:integer intervals.time:real "
		    "intervals.events.count:integer intervals.rows.events.count:integer");
	expect_keys(stat_json("--per-thread -p $$ -- sh -c 'rawpmc revoke >/dev/null'"),
		    "rows.tid:integer rows.name:string events.reason:string");
}

Test(tool_interface, bench_keeps_its_keys)
{
	expect_keys(parse_json(run_ok("rawpmc bench --hwc +insts, --asm nop --json").out),
		    "backend:string passes:integer events.name:string events.label:string "
		    "events.value:real events.min:real events.max:real events.caution:string");
}

Test(tool_interface, regs_keeps_its_keys)
{
	expect_keys(parse_json(run_ok(STAT "-a -o counts -- rawpmc regs -C 0 --json").out),
		    "registers.cpu:integer registers.msr:string registers.name:string "
		    "registers.value:string registers.fields:string registers.holder:string "
		    "registers.holder:null");
}

/* As perf holds the PMU, that is also the back end which they fall back on. */
#define BESIDE_PERF "perf stat -o /dev/null -e instructions:u -- rawpmc "

Test(tool_interface, a_fallback_keeps_its_key)
{
	expect_keys(parse_json(run_ok(BESIDE_PERF "stat --json -e branches true").err),
		    "fallback:string");
	expect_keys(parse_json(run_ok(BESIDE_PERF "bench --json -e branches --asm nop").out),
		    "fallback:string");
}

Test(tool_interface, selftest_keeps_its_keys)
{
	expect_keys(parse_json(run_shell("rawpmc selftest --backend perf -C 0 --json").out),
		    "version:string backend:string ok:boolean passed:integer failed:integer "
		    "skipped:integer machine.id:string machine.brand:string machine.name:string "
		    "machine.pmu:string machine.pmu_version:integer machine.smt:boolean "
		    "machine.hypervisor:boolean machine.kernel:string checks.cpu:integer "
		    "checks.counter:string checks.event:string checks.check:string "
		    "checks.verdict:string checks.detail:string");
	expect_keys(parse_json(run_shell(BESIDE_PERF "selftest --backend module --json").out),
		    "error:string");
}

Test(tool_hybrid, info_names_the_core_types_as_events_do)
{
	json_t *pmu = json_object_get(parse_json(run_ok("rawpmc info --json").out), "pmu");

	cr_expect_str_eq(text_in(json_array_get(json_object_get(pmu, "cores"), 1), "type"),
			 "cpu_atom");
}
