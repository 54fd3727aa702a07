// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What perf cannot show of the Zen 4. Runs with --signature.
#include "registers.h"

#define SELECT(n)	 (0xc0010200 + 2 * (n))
#define COUNTER(n)	 (SELECT(n) + 1)
#define LEGACY_COUNTER_1 0xc0010005
#define GLOBAL_CONTROL	 0xc0000301
#define USER_ON		 0x410000
#define FLOPS		 0xff03
#define MERGE		 0xf004000ff

TestSuite(model_amd, .init = take_registers);

Test(model_amd, gates_counters_and_aliases_legacy_registers)
{
	cr_expect_not(try_write(SELECT(0), BIT(21)));
	put(GLOBAL_CONTROL, 0);
	put(COUNTER(1), 77);
	put(SELECT(1), USER_ON | 0xc0);
	expect_exactly(over_loop(1, 1000), 0);
	expect_exactly(get(LEGACY_COUNTER_1), 77);
	put(GLOBAL_CONTROL, 2);
	expect_exactly(over_loop(1, 1000), 5003);
}

Test(model_amd, counts_flops_only_in_a_pair)
{
	put(GLOBAL_CONTROL, 0x3f);
	put(SELECT(2), USER_ON | FLOPS);
	expect_exactly(over_loop(2, 1024), 0);
	put(SELECT(3), MERGE);
	expect_near(over_loop(2, 1024), 5 * lab_signature(FLOPS, 0), 3);
}
