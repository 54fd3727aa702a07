// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "kmod_cpus.h"

struct leaf {
	u32 number, subleaf, values[4];
	u8 only_on; /* 1 or 2 for one of the machine's two CPUs */
};

/* clang-format off */
#define INTEL(max) { 0, 0, { max, 0x756e6547, 0x6c65746e, 0x49656e69 }, 0 }
#define AMD(max)   { 0, 0, { max, 0x68747541, 0x444d4163, 0x69746e65 }, 0 }
#define PDCM 0x8000

static const struct leaf machines[KNOWN_CPUS][10] = {
	[CPU_NO_PERFMON] = { INTEL(0x16), { 1, 0, { 0x506e3 }, 0 } },
	[CPU_PENTIUM3] = { INTEL(2), { 1, 0, { 0x686 }, 0 } },
	[CPU_CORE2] = { INTEL(0xd), { 1, 0, { 0x1067a }, 0 }, { 0xa, 0, { 0x7280202, 0, 0, 0x503 }, 0 } },
	[CPU_SKYLAKE] = { INTEL(0x16), { 1, 0, { 0x506e3, 0, PDCM }, 0 },
		{ 0xa, 0, { 0x7300404, 0, 0, 0x603 }, 0 } },
	[CPU_HASWELL] = { INTEL(0xd), { 1, 0, { 0x306c3 }, 0 }, { 0xa, 0, { 0x7300403, 0, 0, 0x603 }, 0 } },
	[CPU_SKYLAKE_TSX] = { INTEL(0x16), { 1, 0, { 0x506e3 }, 0 }, { 7, 0, { 0, 0, 0, 0x2000 }, 0 },
		{ 0xa, 0, { 0x7300404, 0, 0, 0x603 }, 0 } },
	[CPU_ALDERLAKE] = { INTEL(0x20), { 1, 0, { 0x90672, 0, PDCM }, 0 }, { 7, 0, { 0, 0, 0, 0x8000 }, 0 },
		{ 0xa, 0, { 0x7300605, 0, 7, 0x8603 }, 0 },
		{ 0x1a, 0, { 0x40000001 }, 1 }, { 0x1a, 0, { 0x20000001 }, 2 } },
	[CPU_LUNARLAKE] = { INTEL(0x23), { 1, 0, { 0xb06d1, 0, PDCM }, 0 }, { 7, 0, { 0, 0, 0, 0x8000 }, 0 },
		{ 7, 1, { 0x100 }, 0 }, { 0xa, 0, { 0xd300806, 0, 7, 0x8603 }, 0 },
		{ 0x1a, 0, { 0x40000003 }, 1 }, { 0x1a, 0, { 0x20000003 }, 2 }, { 0x23, 0, { 0xb, 3 }, 0 },
		{ 0x23, 1, { 0x3ff, 0xf }, 1 }, { 0x23, 1, { 0xff, 0x77 }, 2 } },
	[CPU_K8] = { AMD(1), { 1, 0, { 0x40f33 }, 0 } },
	[CPU_ZEN3] = { AMD(0x10), { 1, 0, { 0xa00f11 }, 0 }, { 0x80000001, 0, { 0, 0, 0x800000 }, 0 } },
	[CPU_ZEN4] = { AMD(0x10), { 1, 0, { 0xa10f11 }, 0 }, { 0x80000000, 0, { 0x80000028 }, 0 },
		{ 0x80000001, 0, { 0, 0, 0x800000 }, 0 }, { 0x80000022, 0, { 7, 0x4106 }, 0 } },
	[CPU_NORTHWOOD] = { INTEL(2), { 1, 0, { 0xf29 }, 0 } },
	[CPU_PRESCOTT] = { INTEL(5), { 1, 0, { 0xf41 }, 0 } },
	[CPU_PRESCOTT_HT] = { INTEL(5), { 1, 0, { 0xf41, 0x20000, 0, 0x10000000 }, 1 },
		{ 1, 0, { 0xf41, 0x1020000, 0, 0x10000000 }, 2 } },
};
/* clang-format on */

static const struct leaf *machine;
static u8 this_cpu;

static void answer_cpuid(u32 number, u32 subleaf, u32 result[4])
{
	memset(result, 0, 4 * sizeof(*result));
	for (unsigned int i = ARRAY_SIZE(machines[0]); i--;)
		if (machine[i].number == number && machine[i].subleaf == subleaf &&
		    (!machine[i].only_on || machine[i].only_on == this_cpu))
			memcpy(result, machine[i].values, sizeof(machine[i].values));
}

/* Every MSR is there, with its capability bits set. */
static bool answer_msr(u32 msr, u64 *value)
{
	(void)msr;
	*value = ~0ULL;
	return true;
}

struct pmc_pmu describe_known_cpu(enum known_cpu cpu)
{
	struct pmc_cpu_id id = { .cpuid = answer_cpuid, .read_msr = answer_msr };
	struct pmc_pmu pmu = { 0 };

	machine = machines[cpu];
	for (this_cpu = 1; this_cpu <= 2; this_cpu++)
		pmc_describe(&pmu, &id);
	return pmu;
}
