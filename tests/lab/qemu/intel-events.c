// SPDX-License-Identifier: GPL-2.0-only
// What Intel's event codes count, on which counters, and with which extra register.
#include "pmu.h"

#define ANY_MASK (-1)

// Events from `first` to `last` count only on these counters. The first match decides.
static const struct restriction {
	enum core_design design;
	uint8_t first, last;
	int16_t unit_mask;
	uint8_t counters;
} restrictions[] = {
	{ P6, 0x10, 0x10, ANY_MASK, 0x1 },	     { P6, 0x11, 0x13, ANY_MASK, 0x2 },
	{ P6, 0x14, 0x14, ANY_MASK, 0x1 },	     { P6, 0xc1, 0xc1, ANY_MASK, 0x1 },

	{ CORE2, 0x10, 0x10, ANY_MASK, 0x1 },	     { CORE2, 0x11, 0x13, ANY_MASK, 0x2 },
	{ CORE2, 0x14, 0x14, ANY_MASK, 0x1 },	     { CORE2, 0x18, 0x18, ANY_MASK, 0x1 },
	{ CORE2, 0x19, 0x19, ANY_MASK, 0x2 },	     { CORE2, 0xa1, 0xa1, ANY_MASK, 0x1 },
	{ CORE2, 0xc9, 0xc9, ANY_MASK, 0x1 },	     { CORE2, 0xcb, 0xcb, ANY_MASK, 0x1 },

	{ ICELAKE, 0x03, 0x0a, ANY_MASK, 0xf },	     { ICELAKE, 0x1f, 0x28, ANY_MASK, 0xf },
	{ ICELAKE, 0x32, 0x32, ANY_MASK, 0xf },	     { ICELAKE, 0x48, 0x56, ANY_MASK, 0xf },
	{ ICELAKE, 0x60, 0x8b, ANY_MASK, 0xf },	     { ICELAKE, 0xa3, 0xa3, 0x04, 0xff },
	{ ICELAKE, 0xa3, 0xa3, 0x10, 0xff },	     { ICELAKE, 0xa3, 0xa3, 0x14, 0xff },
	{ ICELAKE, 0xa3, 0xa3, ANY_MASK, 0xf },	     { ICELAKE, 0xa8, 0xb0, ANY_MASK, 0xf },
	{ ICELAKE, 0xb7, 0xbd, ANY_MASK, 0xf },	     { ICELAKE, 0xd0, 0xe6, ANY_MASK, 0xf },
	{ ICELAKE, 0xef, 0xf4, ANY_MASK, 0xf },

	{ GOLDEN_COVE, 0x2e, 0x2e, ANY_MASK, 0xff }, { GOLDEN_COVE, 0x3c, 0x3c, ANY_MASK, 0xff },
	{ GOLDEN_COVE, 0x01, 0x8f, ANY_MASK, 0xf },  { GOLDEN_COVE, 0xa3, 0xa3, 0x01, 0xf },
	{ GOLDEN_COVE, 0xa3, 0xa3, 0x02, 0xf },	     { GOLDEN_COVE, 0xa3, 0xa3, 0x08, 0xf },
	{ GOLDEN_COVE, 0xa4, 0xa4, 0x04, 0x1 },	     { GOLDEN_COVE, 0xa4, 0xa4, 0x08, 0x1 },
	{ GOLDEN_COVE, 0xcd, 0xcd, 0x02, 0x1 },	     { GOLDEN_COVE, 0xce, 0xce, ANY_MASK, 0x1 },
	{ GOLDEN_COVE, 0xd0, 0xdf, ANY_MASK, 0xf },
};

enum core_design intel_design(const struct pmu *pmu)
{
	return pmu->efficient ? GRACEMONT : machine.design;
}

static unsigned int legal_counters(enum core_design design, uint64_t select)
{
	uint8_t event = select, unit_mask = select >> 8;

	// INST_RETIRED.PREC_DIST, and TOTAL_CYCLES_PS, which is its inverse.
	if (design == SKYLAKE && (uint16_t)select == 0x01c0)
		return select & SELECT_INVERT ? 0xd : 0x2;
	for (size_t i = 0; i < COUNT_OF(restrictions); i++) {
		const struct restriction *rule = &restrictions[i];

		if (rule->design == design && event >= rule->first && event <= rule->last &&
		    (rule->unit_mask == ANY_MASK || rule->unit_mask == unit_mask))
			return rule->counters;
	}
	return 0xff;
}

static struct rate modelled_rate(enum core_design design, uint16_t code)
{
	switch (code) {
	case 0x00c0:
		return rate_of(INSTRUCTIONS, 1);
	case 0x00c4:
		return rate_of(BRANCHES, 1);
	case 0x0079:
		return design == P6 ? rate_of_cycles() : NO_RATE;
	case 0x003c:
		return design != P6 ? rate_of_cycles() : NO_RATE;
	case 0x013c: // reference cycles
		return design != P6 ? rate_of(INSTRUCTIONS, 1) : NO_RATE;
	case 0x01c0:
		if (design == CORE2)
			return rate_of(LOADS, 1);
		return design == SKYLAKE ? rate_of(INSTRUCTIONS, 1) : NO_RATE;
	case 0x02c0:
		return design == CORE2 ? rate_of(STORES, 1) : NO_RATE;
	case 0x04c4:
		return design == SKYLAKE ? rate_of(BRANCHES, 1) : NO_RATE;
	case 0x81d0:
		return design >= SKYLAKE ? rate_of(LOADS, 1) : NO_RATE;
	case 0x82d0:
		return design >= SKYLAKE ? rate_of(STORES, 1) : NO_RATE;
	default:
		return NO_RATE;
	}
}

// The extra register that completes the event in *select. The two offcore events differ only in
// which register they use, so the second becomes the first.
static uint64_t extra_value(const struct pmu *pmu, uint64_t *select)
{
	enum core_design design = intel_design(pmu);
	uint16_t code = *select;
	uint16_t offcore0 = design == GOLDEN_COVE ? 0x012a : 0x01b7;
	uint16_t offcore1 = design == GOLDEN_COVE ? 0x012b : design == GRACEMONT ? 0x02b7 : 0x01bb;

	if (design < SKYLAKE)
		return 0;
	if (code == offcore0 || code == offcore1) {
		*select ^= code ^ offcore0;
		return pmu->offcore[code == offcore1];
	}
	if (code == (design == GRACEMONT ? 0x05d0 : 0x01cd))
		return pmu->load_latency;
	if (code == 0x01c6 || (design == GOLDEN_COVE && (code == 0x40ad || code == 0x04c2)))
		return pmu->front_end;
	return 0;
}

struct rate intel_event_rate(const struct pmu *pmu, unsigned int n)
{
	enum core_design design = intel_design(pmu);
	uint64_t select = pmu->counter[n].control;
	uint64_t extra;

	if (!(uint8_t)select || !(legal_counters(design, select) & ONE(n)))
		return NO_RATE;
	extra = extra_value(pmu, &select);
	return select_rate(select, extra, modelled_rate(design, select));
}

struct rate intel_fixed_rate(const struct pmu *pmu, unsigned int n)
{
	int slots_per_cycle = intel_design(pmu) == GOLDEN_COVE ? 6 : 5;

	switch (n) {
	case 1:
		return rate_of_cycles();
	case 3:
		return rate_of(INSTRUCTIONS, slots_per_cycle * CYCLES_PER_INSTRUCTION);
	default: // instructions, and reference cycles
		return rate_of(INSTRUCTIONS, 1);
	}
}
