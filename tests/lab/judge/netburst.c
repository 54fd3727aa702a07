// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The parts of the Pentium 4 that Linux's driver never uses.
#include "registers.h"

#define COUNTER(n) (0x300 + (n))
#define CCCR(n)	   (0x360 + (n))
#define BSU_ESCR0  0x3a0
#define BSU_ESCR1  0x3a1
#define CRU_ESCR0  0x3b8
#define CRU_ESCR1  0x3b9
#define IQ_ESCR0   0x3ba
#define RAT_ESCR1  0x3bd
#define CRU_ESCR2  0x3cc

#define ESCR(select, mask) ((uint64_t)(select) << 25 | (mask) << 9)
#define T0_USER		   4
#define T1_USER		   1
#define INSTR_RETIRED	   ESCR(2, 3)
#define FROM(select)	   (0x30000 | (select) << 13)
#define ENABLE		   BIT(12)
#define EXTENDED_CASCADE   BIT(11)
#define COMPARE		   BIT(18)
#define COMPLEMENT	   BIT(19)
#define THRESHOLD(n)	   ((n) << 20)
#define EDGE		   BIT(24)
#define PMI_T1		   BIT(27)
#define CASCADE		   BIT(30)
#define OVERFLOWED	   BIT(31)

static void clear_up(void)
{
	for (int n = 0; n < 18; n++)
		put(CCCR(n), 0);
	put(RAT_ESCR1, 0);
}

// How far one running count of instructions is ahead of another, less the three between the reads.
static uint32_t lead_over(uint32_t behind, uint32_t ahead)
{
	uint32_t first, second;

	__asm__ volatile("rdpmc; mov %%eax, %[first]; mov %[ahead], %%ecx; rdpmc"
			 : [first] "=&r"(first), "=&a"(second), "+&c"(behind)
			 : [ahead] "r"(ahead)
			 : "edx");
	return second - first - 3;
}

// Runs on prescott-ht with --signature, and with isolcpus=1 so that nothing else uses the sibling.
TestSuite(model_netburst, .init = take_registers, .fini = clear_up);

Test(model_netburst, follows_the_wiring)
{
	const uint64_t only_on_escr0 = ESCR(5, 1);

	cr_expect_not(try_write(IQ_ESCR0, 0));
	cr_expect_not(try_write(CCCR(0), EXTENDED_CASCADE));
	put(BSU_ESCR0, only_on_escr0 | T0_USER);
	put(BSU_ESCR1, only_on_escr0 | T0_USER);
	put(CCCR(1), ENABLE | FROM(7));
	put(CCCR(2), ENABLE | FROM(7));
	expect_near(over_loop(1, 1024),
		    5 * lab_signature((uint64_t)BSU_ESCR0 << 32 | only_on_escr0, 0), 3);
	expect_exactly(over_loop(2, 1024), 0);
	put(COUNTER(2), 0x1234567890);
	expect_exactly(rdpmc(2), 0x1234567890);
	expect_exactly(rdpmc(BIT(31) | 2), 0x34567890);
}

Test(model_netburst, compares_with_a_threshold)
{
	put(CRU_ESCR2, ESCR(6, 0xf) | T0_USER);
	put(CCCR(12), ENABLE | FROM(5) | COMPARE | EDGE);
	put(CCCR(13), ENABLE | FROM(5) | COMPARE | COMPLEMENT);
	put(CCCR(16), ENABLE | FROM(5) | COMPARE | THRESHOLD(1));
	expect_exactly(over_loop(12, 1000), 1000);
	expect_exactly(over_loop(13, 1000), 2 * 5003 - 1000);
	expect_exactly(over_loop(16, 1000), 0);
}

Test(model_netburst, counts_tagged_loads_and_stores)
{
	put(CRU_ESCR2, ESCR(8, 1) | T0_USER);
	put(CCCR(12), ENABLE | FROM(5));
	put(CRU_ESCR1, ESCR(2, 1) | T0_USER);
	put(CCCR(14), ENABLE | FROM(4));
	expect_exactly(over_loop(12, 1000), 0);
	put(RAT_ESCR1, ESCR(2, 2) | T0_USER);
	expect_exactly(over_loop(12, 1000), 2000);
	expect_exactly(over_loop(14, 1000), 3003);
	put(RAT_ESCR1, ESCR(2, 4) | T0_USER);
	expect_exactly(over_loop(12, 1000), 1000);
}

Test(model_netburst, cascades_at_the_overflow)
{
	put(CRU_ESCR0, 0);
	put(CRU_ESCR1, 0);
	put(COUNTER(12), -12345);
	put(COUNTER(14), 0);
	put(COUNTER(16), -20000);
	put(COUNTER(17), 0);
	put(CCCR(14), CASCADE | FROM(4));
	put(CCCR(17), EXTENDED_CASCADE | FROM(4));
	put(CCCR(12), ENABLE | FROM(4));
	put(CCCR(16), ENABLE | FROM(4));
	put(CRU_ESCR1, INSTR_RETIRED | T0_USER);
	put(CRU_ESCR0, INSTR_RETIRED | T0_USER);
	over_loop(12, 10000);
	expect_near(rdpmc(12), 50003 - 12345, 10 * SLACK);
	expect_exactly(lead_over(12, 14), 0);
	expect_exactly(lead_over(16, 17), 0);
	cr_expect(get(CCCR(12)) & OVERFLOWED);
}

Test(model_netburst, tells_siblings_apart)
{
	uint64_t pmis[2];

	put(CRU_ESCR0, INSTR_RETIRED | T1_USER);
	put(COUNTER(12), -100000);
	put(CCCR(12), ENABLE | FROM(4) | PMI_T1);
	expect_exactly(over_loop(12, 1000), 0);
	pmis[0] = lab_call(LAB_PMIS, 0);
	move_to_cpu(1);
	pmis[1] = lab_call(LAB_PMIS, 0);
	expect_exactly(over_loop(12, 30000), 150003);
	expect_exactly(lab_call(LAB_PMIS, 0), pmis[1] + 1);
	move_to_cpu(0);
	expect_exactly(lab_call(LAB_PMIS, 0), pmis[0]);
}

// Runs on prescott with --fault unflagged --fault lost-write.
TestSuite(model_errata, .init = take_msrs, .fini = clear_up);

Test(model_errata, loses_a_first_write_and_the_overflow_flag)
{
	put(COUNTER(12), -1000);
	expect_exactly(get(COUNTER(12)), 0);
	put(COUNTER(12), -1000);
	put(COUNTER(12), -1000);
	expect_exactly(get(COUNTER(12)), BIT(40) - 1000);
	put(CRU_ESCR0, INSTR_RETIRED | T0_USER);
	put(CCCR(12), ENABLE | FROM(4));
	lab_call(LAB_ADVANCE, 5000);
	expect_near(get(COUNTER(12)), 4000, SLACK);
	cr_expect_not(get(CCCR(12)) & OVERFLOWED);
}
