// SPDX-License-Identifier: GPL-2.0-only
// Intel's registers, from P6 to architectural version 6. The fixed counters follow the general
// ones in pmu->counter.
#include "pmu.h"

enum {
	PMC0 = 0xc1,
	PERFEVTSEL0 = 0x186,
	OFFCORE_RSP0 = 0x1a6,
	OFFCORE_RSP1,
	FIXED_CTR0 = 0x309,
	PERF_METRICS = 0x329,
	PERF_CAPABILITIES = 0x345,
	FIXED_CTR_CTRL = 0x38d,
	GLOBAL_STATUS,
	GLOBAL_CTRL,
	GLOBAL_STATUS_RESET,
	GLOBAL_STATUS_SET,
	GLOBAL_INUSE,
	PEBS_ENABLE = 0x3f1,
	PEBS_LD_LAT = 0x3f6,
	PEBS_FRONTEND,
	FULL_WIDTH_PMC0 = 0x4c1,
	V6_GENERAL0 = 0x1900,
	V6_FIXED0 = 0x1980,
	V6_END = 0x1a00,
};

#define MOST_GENERAL	   8
#define E_CORE_GENERAL	   6
#define E_CORE_FIXED	   3
#define FIXED_SHIFT	   32
#define FIXED_KERNEL	   1
#define FIXED_USER	   2
#define FIXED_ANY	   4
#define FIXED_PMI	   8
#define RDPMC_FIXED	   ONE(30)
#define RDPMC_METRICS	   ONE(29)
#define GLOBAL_METRICS	   ONE(48)
#define CAPABLE_FULL_WIDTH ONE(13)

static unsigned int general(const struct pmu *pmu)
{
	return pmu->efficient ? E_CORE_GENERAL : machine.general;
}

static unsigned int fixed(const struct pmu *pmu)
{
	return pmu->efficient && machine.fixed ? E_CORE_FIXED : machine.fixed;
}

// Linux takes the top-down register for granted on a P-core. It stays as it was written.
static bool has_metrics(const struct pmu *pmu)
{
	return intel_design(pmu) == GOLDEN_COVE;
}

static uint64_t global_bits(const struct pmu *pmu)
{
	return LOW_BITS(general(pmu)) | LOW_BITS(fixed(pmu)) << FIXED_SHIFT |
	       (has_metrics(pmu) ? GLOBAL_METRICS : 0);
}

static uint64_t global_bit(const struct pmu *pmu, unsigned int n)
{
	return n < general(pmu) ? ONE(n) : ONE(FIXED_SHIFT + n - general(pmu));
}

static unsigned int fixed_field(const struct pmu *pmu, unsigned int n)
{
	return pmu->fixed_control >> 4 * (n - general(pmu)) & 0xf;
}

static bool has_any_thread(void)
{
	return machine.version >= 3;
}

static bool owns(uint32_t msr)
{
	return msr - PMC0 < MOST_GENERAL || msr - PERFEVTSEL0 < MOST_GENERAL ||
	       msr - FULL_WIDTH_PMC0 < MOST_GENERAL || msr - FIXED_CTR0 < MOST_GENERAL ||
	       msr == OFFCORE_RSP0 || msr == OFFCORE_RSP1 || msr == PERF_CAPABILITIES ||
	       msr == PERF_METRICS || (msr >= FIXED_CTR_CTRL && msr <= GLOBAL_INUSE) ||
	       msr == PEBS_ENABLE || msr == PEBS_LD_LAT || msr == PEBS_FRONTEND ||
	       (msr >= V6_GENERAL0 && msr < V6_END);
}

// Which of `count` registers, four addresses apart, this is in version 6's range; or -1.
static int v6_index(uint32_t msr, uint32_t first, unsigned int count)
{
	uint32_t offset = msr - first;

	return machine.version >= 6 && offset % 4 == 0 && offset / 4 < count ? (int)offset / 4 : -1;
}

// The counter that this address reaches with all its bits, or -1.
static int whole_counter(const struct pmu *pmu, uint32_t msr)
{
	int n = v6_index(msr, V6_FIXED0, fixed(pmu));

	if (n >= 0)
		return (int)general(pmu) + n;
	if (msr - FIXED_CTR0 < fixed(pmu))
		return (int)(general(pmu) + msr - FIXED_CTR0);
	if (machine.full_width && msr - FULL_WIDTH_PMC0 < general(pmu))
		return (int)(msr - FULL_WIDTH_PMC0);
	return v6_index(msr, V6_GENERAL0, general(pmu));
}

static uint64_t *extra_register(struct pmu *pmu, uint32_t msr, uint64_t *valid)
{
	static const uint64_t offcore_bits[] = {
		[SKYLAKE] = 0x3fffff8fff,
		[ICELAKE] = 0x3fffffbfff,
		[GOLDEN_COVE] = 0x3fffffffff,
		[GRACEMONT] = 0x800000ffffffffff,
	};
	enum core_design design = intel_design(pmu);

	if (design < SKYLAKE)
		return NULL;
	switch (msr) {
	case OFFCORE_RSP0:
	case OFFCORE_RSP1:
		*valid = offcore_bits[design];
		return &pmu->offcore[msr - OFFCORE_RSP0];
	case PEBS_LD_LAT:
		*valid = 0xffff;
		return &pmu->load_latency;
	case PEBS_FRONTEND:
		*valid = design == GOLDEN_COVE ? 0x7fff1f : 0x7fff17;
		return design == GRACEMONT ? NULL : &pmu->front_end;
	default:
		return NULL;
	}
}

// A register that reads back what was written, and its bits that are not reserved.
static uint64_t *plain_register(struct pmu *pmu, uint32_t msr, uint64_t *valid)
{
	int n = msr - PERFEVTSEL0 < general(pmu) ? (int)(msr - PERFEVTSEL0)
						 : v6_index(msr, V6_GENERAL0 + 1, general(pmu));

	if (n >= 0) {
		*valid = LOW_BITS(32) & ~(has_any_thread() ? 0 : SELECT_ANY);
		return &pmu->counter[n].control;
	}
	if (machine.version < 2)
		return NULL;
	switch (msr) {
	case FIXED_CTR_CTRL:
		*valid = LOW_BITS(4 * fixed(pmu)) & ~(has_any_thread() ? 0 : FIXED_ANY * 0x1111);
		return &pmu->fixed_control;
	case GLOBAL_CTRL:
		*valid = global_bits(pmu);
		return &pmu->global_control;
	case PERF_METRICS:
		*valid = UINT64_MAX;
		return has_metrics(pmu) ? &pmu->metrics : NULL;
	case PEBS_ENABLE:
		*valid = 0;
		return &pmu->pebs;
	default:
		return extra_register(pmu, msr, valid);
	}
}

static bool interrupts(const struct pmu *pmu, unsigned int n)
{
	if (n < general(pmu))
		return pmu->counter[n].control & SELECT_PMI;
	return fixed_field(pmu, n) & FIXED_PMI;
}

static uint64_t in_use(const struct pmu *pmu)
{
	uint64_t bits = 0;

	for (unsigned int n = 0; n < general(pmu) + fixed(pmu); n++) {
		if (n < general(pmu) ? pmu->counter[n].control & 0xff
				     : fixed_field(pmu, n) & (FIXED_KERNEL | FIXED_USER))
			bits |= global_bit(pmu, n);
		if (interrupts(pmu, n))
			bits |= ONE(63);
	}
	return bits;
}

static bool read_msr(struct pmu *pmu, uint32_t msr, uint64_t *value)
{
	int n = msr - PMC0 < general(pmu) ? (int)(msr - PMC0) : whole_counter(pmu, msr);
	uint64_t valid;
	const uint64_t *reg = n >= 0 ? &pmu->counter[n].value : plain_register(pmu, msr, &valid);

	*value = reg ? *reg : 0;
	switch (msr) {
	case PERF_CAPABILITIES:
		*value = machine.full_width ? CAPABLE_FULL_WIDTH : 0;
		return machine.version >= 1;
	case GLOBAL_STATUS:
		*value = pmu->global_status;
		return machine.version >= 2;
	case GLOBAL_STATUS_RESET:
		return machine.version >= 2;
	case GLOBAL_STATUS_SET:
		return machine.version >= 4;
	case GLOBAL_INUSE:
		*value = in_use(pmu);
		return machine.version >= 4;
	default:
		return reg;
	}
}

static bool write_status(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	// Flags of the debug store, the uncore and, from version 4, of freezing and tracing.
	uint64_t others = machine.version >= 4 ? 0xfc80000000000000 : 0xc000000000000000;

	if (machine.version < (msr == GLOBAL_STATUS_SET ? 4 : 2) ||
	    value & ~(global_bits(pmu) | others))
		return false;
	if (msr == GLOBAL_STATUS_SET)
		pmu->global_status |= value;
	else
		pmu->global_status &= ~value;
	return true;
}

static bool write_msr(struct pmu *pmu, uint32_t msr, uint64_t value)
{
	int n = whole_counter(pmu, msr);
	uint64_t valid, *reg;

	if (msr - PMC0 < general(pmu)) {
		pmu_set_counter(pmu, msr - PMC0, (int64_t)(int32_t)value);
		return true;
	}
	if (n >= 0) {
		if (value >> machine.width)
			return false;
		pmu_set_counter(pmu, n, value);
		return true;
	}
	if (msr == GLOBAL_STATUS_RESET || msr == GLOBAL_STATUS_SET)
		return write_status(pmu, msr, value);
	reg = plain_register(pmu, msr, &valid);
	return reg && set_register(reg, value, valid);
}

static bool rdpmc(const struct pmu *pmu, uint32_t index, uint64_t *value)
{
	if (index < general(pmu))
		*value = pmu->counter[index].value;
	else if (index - RDPMC_FIXED < fixed(pmu))
		*value = pmu->counter[general(pmu) + index - RDPMC_FIXED].value;
	else if (index == RDPMC_METRICS && has_metrics(pmu))
		*value = pmu->metrics;
	else
		return false;
	return true;
}

static void describe_counters(struct cpuid *out)
{
	// As on silicon, every core of a hybrid reports only the counters that all of them have.
	const struct pmu least = { .efficient = machine.design == GOLDEN_COVE };
	unsigned int events = machine.design == ICELAKE ? 8 : 7;

	out->eax = machine.version | general(&least) << 8 | machine.width << 16 | events << 24;
	out->ebx = 0;
	out->ecx = machine.version >= 5 ? LOW_BITS(fixed(&least)) : 0;
	out->edx = machine.fixed ? fixed(&least) | machine.width << 5 : 0;
	if (machine.version >= 5)
		out->edx |= ONE(15); // AnyThread is deprecated
}

static void cpuid(const struct pmu *pmu, uint32_t leaf, struct cpuid *out)
{
	bool hybrid = machine.design == GOLDEN_COVE;

	if (leaf == 1 && machine.version)
		out->ecx |= ONE(15); // PDCM
	else if (leaf == 7 && hybrid)
		out->edx |= ONE(15);
	else if (leaf == 0xa && machine.version)
		describe_counters(out);
	else if (leaf == 0x1a && hybrid)
		out->eax = pmu->efficient ? 0x20000001 : 0x40000001;
}

static void reset(struct pmu *pmu)
{
	pmu->global_control = LOW_BITS(general(pmu));
}

static void occupy(struct pmu *pmu, unsigned int n)
{
	uint64_t cycles = machine.design == P6 ? 0x79 : 0x3c;

	if (n < general(pmu))
		pmu->counter[n].control = cycles | SELECT_USER | SELECT_KERNEL | SELECT_ENABLE;
	else if (n < general(pmu) + fixed(pmu))
		pmu->fixed_control = (FIXED_USER | FIXED_KERNEL) << 4 * (n - general(pmu));
	pmu->global_control |= global_bit(pmu, n) & global_bits(pmu);
}

static struct rate rate(const struct pmu *pmu, unsigned int n, unsigned int thread, enum ring ring)
{
	// P6 has one enable bit for both counters.
	uint64_t enable = pmu->counter[machine.design == P6 ? 0 : n].control & SELECT_ENABLE;

	(void)thread;
	if (!(pmu->global_control & global_bit(pmu, n)))
		return NO_RATE;
	if (n >= general(pmu)) {
		if (!(fixed_field(pmu, n) & (ring == USER ? FIXED_USER : FIXED_KERNEL)))
			return NO_RATE;
		return intel_fixed_rate(pmu, n - general(pmu));
	}
	if (!enable || !select_counts_in(pmu->counter[n].control, ring))
		return NO_RATE;
	return intel_event_rate(pmu, n);
}

static unsigned int overflow(struct pmu *pmu, unsigned int n)
{
	pmu->global_status |= global_bit(pmu, n);
	return interrupts(pmu, n);
}

const struct family intel_family = {
	.owns = owns,
	.read = read_msr,
	.write = write_msr,
	.rdpmc = rdpmc,
	.cpuid = cpuid,
	.reset = reset,
	.occupy = occupy,
	.rate = rate,
	.overflow = overflow,
	.masks_pmi = true,
};
