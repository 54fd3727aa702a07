// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Intel's cores. Counter rules follow Intel's event lists, and Linux's events/intel/core.c for the
 * cores that have none.
 */
#include "select.h"

/* clang-format off */
#define MASKED(code, counters, mask, value) { code, code, counters, mask, value, false }
#define UMASK(code, umask, counters)	 MASKED(code, counters, 0xff00, (umask) << 8)

static const struct rule yonah_rules[] = {
	EVENTS(0x11, 0x13, 0x2), EVENT(0x14, 0x1), EVENT(0x19, 0x2), EVENT(0xc1, 0x1), { 0 }
};

static const struct rule core2_rules[] = {
	EVENT(0x10, 0x1), EVENTS(0x11, 0x13, 0x2), EVENT(0x14, 0x1), EVENT(0x18, 0x1),
	EVENT(0x19, 0x2), EVENT(0xa1, 0x1), EVENT(0xc9, 0x1), EVENT(0xcb, 0x1), { 0 }
};

#define NEHALEM_RULES \
	UMASK(0x0b, 0x10, 0x8), EVENT(0x4c, 0x3), EVENT(0x4e, 0x3), EVENTS(0x51, 0x53, 0x3), \
	EVENT(0x63, 0x3)

static const struct rule nehalem_rules[] = {
	NEHALEM_RULES, EVENTS(0x40, 0x43, 0x3), EVENT(0x48, 0x3), EVENT(0xb7, 0x4), { 0 }
};

static const struct rule westmere_rules[] = {
	NEHALEM_RULES, EVENT(0x60, 0x1), EVENT(0xb3, 0x1), { 0 }
};

/* Precise and offcore events keep to four counters even when there are eight. */
#define FIRST_FOUR_RULES \
	EVENT(0xb7, 0xf), EVENT(0xbb, 0xf), UMASK(0xc4, 0x04, 0xf), UMASK(0xc5, 0x04, 0xf), \
	EVENTS(0xd0, 0xd4, 0xf)

#define BEFORE_SKYLAKE_RULES \
	FIRST_FOUR_RULES, UMASK(0x48, 0x01, 0x4), UMASK(0xc0, 0x01, 0x2), EVENT(0xcd, 0x8)

static const struct rule sandybridge_rules[] = {
	BEFORE_SKYLAKE_RULES, MASKED(0xa3, 0x4, 0x200, 0x200), MASKED(0xa3, 0xf, 0x400, 0x400), { 0 }
};

static const struct rule haswell_rules[] = {
	BEFORE_SKYLAKE_RULES, MASKED(0xa3, 0x4, 0x800, 0x800), UMASK(0xa3, 0x01, 0xff),
	EVENT(0xa3, 0xf), UMASK(0x9c, 0x01, 0xf), UMASK(0x79, 0x02, 0xf), { 0 }
};

static const struct rule skylake_rules[] = {
	FIRST_FOUR_RULES, UMASK(0xa3, 0x14, 0xf), MASKED(0xc0, 0xd, 0x80ff00, 0x800100),
	UMASK(0xc0, 0x01, 0x2), EVENT(0xc6, 0xf), EVENT(0xcd, 0xf), { 0 }
};

#define CYCLE_ACTIVITY_RULES \
	UMASK(0xa3, 0x04, 0xff), UMASK(0xa3, 0x10, 0xff), UMASK(0xa3, 0x14, 0xff), EVENT(0xa3, 0xf)

static const struct rule icelake_rules[] = {
	EVENTS(0x03, 0x0a, 0xf), EVENTS(0x1f, 0x28, 0xf), EVENT(0x32, 0xf), EVENTS(0x48, 0x56, 0xf),
	EVENTS(0x60, 0x8b, 0xf), CYCLE_ACTIVITY_RULES, EVENTS(0xa8, 0xb0, 0xf),
	EVENTS(0xb7, 0xbd, 0xf), EVENTS(0xd0, 0xe6, 0xf), EVENTS(0xef, 0xf4, 0xf), { 0 }
};

static const struct rule golden_cove_rules[] = {
	EVENTS(0x01, 0x2d, 0xf), EVENTS(0x2f, 0x3b, 0xf), EVENTS(0x3d, 0x8f, 0xf),
	CYCLE_ACTIVITY_RULES, UMASK(0xa4, 0x04, 0x1), UMASK(0xa4, 0x08, 0x1),
	UMASK(0xcd, 0x01, 0xfe), UMASK(0xcd, 0x02, 0x1), EVENT(0xce, 0x1), EVENTS(0xd0, 0xdf, 0xf),
	{ 0 }
};

static const struct rule gracemont_rules[] = { UMASK(0xd0, 0x05, 0x3), { 0 } };

static const struct own_name architectural[] = {
	{ "INST_RETIRED.ANY", 0x0100, 0, "Instructions retired, on the fixed counter" },
	{ "INST_RETIRED.ANY_P", 0x00c0, 0, "Instructions retired" },
	{ "CPU_CLK_UNHALTED.THREAD", 0x0200, 0, "Core cycles while not halted, on the fixed counter" },
	{ "CPU_CLK_UNHALTED.CORE", 0x0200, 0, "The same as CPU_CLK_UNHALTED.THREAD" },
	{ "CPU_CLK_UNHALTED.THREAD_P", 0x003c, 0, "Core cycles while not halted" },
	{ "CPU_CLK_UNHALTED.CORE_P", 0x003c, 0, "The same as CPU_CLK_UNHALTED.THREAD_P" },
	{ "CPU_CLK_UNHALTED.REF_TSC", 0x0300, 0, "Reference cycles while not halted, on the fixed counter" },
	{ "LONGEST_LAT_CACHE.REFERENCE", 0x4f2e, 0, "Requests to the last-level cache" },
	{ "LONGEST_LAT_CACHE.MISS", 0x412e, 0, "Requests that missed the last-level cache" },
	{ "BR_INST_RETIRED.ALL_BRANCHES", 0x00c4, 0, "Branches retired" },
	{ "BR_MISP_RETIRED.ALL_BRANCHES", 0x00c5, 0, "Mispredicted branches retired" },
	{ "UNHALTED_CORE_CYCLES", 0x003c, 0, "Core cycles while not halted" },
	{ "UNHALTED_REFERENCE_CYCLES", 0x0300, 0, "Reference cycles while not halted" },
	{ "INSTRUCTION_RETIRED", 0x00c0, 0, "Instructions retired" },
	{ "LLC_REFERENCES", 0x4f2e, 0, "Requests to the last-level cache" },
	{ "LLC_MISSES", 0x412e, 0, "Requests that missed the last-level cache" },
	{ "BRANCH_INSTRUCTIONS_RETIRED", 0x00c4, 0, "Branches retired" },
	{ "MISPREDICTED_BRANCH_RETIRED", 0x00c5, 0, "Mispredicted branches retired" },
	{ 0 }
};

#define BUBBLE(cycles) \
	{ "FRONTEND_RETIRED.LATENCY_GE_" #cycles, 0x01c6, 0x400006 | (cycles) << 8, \
	  "Instructions retired after the front end delivered nothing for at least " #cycles " cycles" }
#define BUBBLES(slots) \
	{ "FRONTEND_RETIRED.LATENCY_GE_2_BUBBLES_GE_" #slots, 0x01c6, 0x206 | (slots) << 20, \
	  "Instructions retired after 2 cycles with at least " #slots " empty front-end slots" }

static const struct own_name skylake_names[] = {
	{ "CPU_CLK_UNHALTED.THREAD_ANY", 0x200200, 0, "Cycles while any thread of the core runs, on the fixed counter" },
	{ "CPU_CLK_UNHALTED.THREAD_P_ANY", 0x20003c, 0, "Cycles while any thread of the core runs" },
	{ "INST_RETIRED.TOTAL_CYCLES_PS", 0x0a8001c0, 0, "Cycles, counted through the precise instruction event" },
	{ "BR_INST_RETIRED.ALL_BRANCHES_PEBS", 0x04c4, 0, "Branches retired, the precise event" },
	{ "BR_MISP_RETIRED.ALL_BRANCHES_PEBS", 0x04c5, 0, "Mispredicted branches retired, the precise event" },
	BUBBLE(1), BUBBLE(2), BUBBLE(4), BUBBLE(8), BUBBLE(16), BUBBLE(32), BUBBLE(64), BUBBLE(128),
	BUBBLE(256), BUBBLE(512), BUBBLES(1), BUBBLES(2), BUBBLES(3), { 0 }
};

/* libpfm4 4.13 encodes these wrongly. */
#define TOPDOWN_NAMES \
	{ "TOPDOWN.BACKEND_BOUND_SLOTS", 0x02a4, 0, "Slots in which the back end took no uop" }, \
	{ "TOPDOWN.BR_MISPREDICT_SLOTS", 0x08a4, 0, "Slots lost to mispredicted branches" }

static const struct own_name nehalem_names[] = {
	{ "MACRO_INSTS.FUSIONS_DECODED", 0x01a6, 0, "Macro-fused instructions decoded" }, { 0 }
};

static const struct own_name icelake_names[] = {
	TOPDOWN_NAMES,
	{ "MEM_LOAD_MISC_RETIRED.UC", 0x04d4, 0, "Instructions retired with an uncacheable load" },
	{ 0 }
};

static const struct own_name golden_cove_names[] = {
	TOPDOWN_NAMES,
	{ "TOPDOWN.BAD_SPEC_SLOTS", 0x04a4, 0, "Slots lost to wrong speculation" },
	{ "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4, 0, "Slots in which the back end waited for memory" },
	{ "MEM_TRANS_RETIRED.STORE_SAMPLE", 0x02cd, 0, "Stores sampled by PEBS" },
	{ "INT_MISC.UNKNOWN_BRANCH_CYCLES", 0x40ad, 0x7, "Front-end bubbles after an unknown branch" },
	{ "UOPS_RETIRED.MS", 0x04c2, 0x8, "Uops retired from the microcode sequencer" },
	{ "ARITH.IDIV_ACTIVE", 0x010008b0, 0, "Cycles in which the integer divider is busy" },
	{ "ARITH.INT_DIVIDER_ACTIVE", 0x010008b0, 0, "The same as ARITH.IDIV_ACTIVE" },
	{ 0 }
};

static const struct own_name goldmont_names[] = {
	{ "CPU_CLK_UNHALTED", 0x003c, 0, "Core cycles while not halted" },
	{ "CPU_CLK_UNHALTED.REF", 0x013c, 0, "Reference cycles while not halted" },
	{ 0 }
};

/* The architectural seven, then icache-hits, icache-misses, loads and stores. */
#define PRESETS(...) .presets = { 0x003c, 0x0300, 0x00c0, 0x4f2e, 0x412e, 0x00c4, 0x00c5, __VA_ARGS__ }
#define NAMES(own)   .names = { own, architectural }

static const struct design unknown = { PRESETS(0), NAMES(NULL), .open = true };
static const struct design yonah = { PRESETS(0, 0x0081), NAMES(NULL), .rules = yonah_rules };
static const struct design core2 = {
	PRESETS(0, 0x0081, 0x01c0, 0x02c0), NAMES(NULL), .rules = core2_rules,
};
static const struct design bonnell = { PRESETS(0x0180, 0x0280), NAMES(NULL) };
static const struct design nehalem = {
	PRESETS(0x0180, 0x0280, 0x010b, 0x020b), NAMES(nehalem_names), .rules = nehalem_rules,
	.offcore = { 0x01b7 }, .load_latency = 0x100b,
};
static const struct design westmere = {
	PRESETS(0x0180, 0x0280, 0x010b, 0x020b), NAMES(NULL), .rules = westmere_rules,
	.offcore = { 0x01b7, 0x01bb }, .load_latency = 0x100b,
};

#define BIG_CORE .offcore = { 0x01b7, 0x01bb }, .load_latency = 0x01cd, .alone = true

static const struct design sandybridge = {
	PRESETS(0x0180, 0x0280, 0x81d0, 0x82d0), NAMES(NULL), .rules = sandybridge_rules, BIG_CORE,
	.store_sample = 0x02cd,
};
static const struct design haswell = {
	PRESETS(0x0180, 0x0280, 0x81d0, 0x82d0), NAMES(NULL), .rules = haswell_rules, BIG_CORE,
	.store_sample = 0x02cd,
};
static const struct design skylake = {
	PRESETS(0x0183, 0x0283, 0x81d0, 0x82d0), NAMES(skylake_names), .rules = skylake_rules,
	BIG_CORE, .frontend = { 0x01c6 },
};
static const struct design icelake = {
	PRESETS(0x0183, 0x0283, 0x81d0, 0x82d0), NAMES(icelake_names), .rules = icelake_rules,
	BIG_CORE, .frontend = { 0x01c6 },
};
static const struct design golden_cove = {
	PRESETS(0, 0xe424, 0x81d0, 0x82d0), NAMES(golden_cove_names), .rules = golden_cove_rules,
	.offcore = { 0x012a, 0x012b }, .load_latency = 0x01cd, .store_sample = 0x02cd,
	.frontend = { 0x01c6, 0x03c6, 0x40ad, 0x04c2 }, .alone = true,
};

#define SMALL_CORE .offcore = { 0x01b7, 0x02b7 }

static const struct design silvermont = {
	PRESETS(0x0180, 0x0280, 0x4004, 0x8004), NAMES(NULL), SMALL_CORE,
};
static const struct design goldmont = {
	PRESETS(0x0180, 0x0280, 0x81d0, 0x82d0), NAMES(goldmont_names), SMALL_CORE,
};
static const struct design gracemont = {
	PRESETS(0, 0x0280, 0x81d0, 0x82d0), NAMES(NULL), .rules = gracemont_rules, SMALL_CORE,
	.load_latency = 0x05d0, .alone = true,
};

static const struct model gracemont_core = { "gracemont", NULL, 6, { { 0 } }, 5, 6, 3, 48, 0, &gracemont, NULL };
static const struct model crestmont_core = { "crestmont", NULL, 6, { { 0 } }, 5, 8, 3, 48, 0, &gracemont, NULL };

#define SMT	MODEL_SMT
#define DOUBLES (MODEL_SMT | MODEL_DOUBLES)
#define PARTLY	MODEL_PARTLY

/* Name, libpfm4's name, family, models; version, general and fixed counters, width. */
const struct model intel_models[] = {
	{ "yonah", "coreduo", 6, { { 0x0e, 0 } }, 1, 2, 0, 40, 0, &yonah, NULL },
	{ "core2", "core", 6, { { 0x17, 0 }, { 0x0f, 0 }, { 0x16, 0 }, { 0x1d, 0 } }, 2, 2, 3, 40, 0, &core2, NULL },
	{ "bonnell", "atom", 6, { { 0x1c, 0 }, { 0x26, 0x27 }, { 0x35, 0x36 } }, 3, 2, 3, 40, SMT, &bonnell, NULL },
	{ "nehalem", "nhm", 6, { { 0x1a, 0 }, { 0x1e, 0x1f } }, 3, 4, 3, 48, SMT, &nehalem, NULL },
	{ "nehalem-ex", "nhm_ex", 6, { { 0x2e, 0 } }, 3, 4, 3, 48, SMT, &nehalem, NULL },
	{ "westmere", "wsm", 6, { { 0x25, 0 } }, 3, 4, 3, 48, SMT, &westmere, NULL },
	{ "westmere-ep", "wsm_dp", 6, { { 0x2c, 0 }, { 0x2f, 0 } }, 3, 4, 3, 48, SMT, &westmere, NULL },
	{ "sandybridge", "snb", 6, { { 0x2a, 0 } }, 3, 4, 3, 48, DOUBLES, &sandybridge, NULL },
	{ "sandybridge-ep", "snb_ep", 6, { { 0x2d, 0 } }, 3, 4, 3, 48, DOUBLES, &sandybridge, NULL },
	{ "ivybridge", "ivb", 6, { { 0x3a, 0 } }, 3, 4, 3, 48, DOUBLES, &haswell, NULL },
	{ "ivybridge-ep", "ivb_ep", 6, { { 0x3e, 0 } }, 3, 4, 3, 48, DOUBLES, &haswell, NULL },
	{ "haswell", "hsw", 6, { { 0x3c, 0 }, { 0x45, 0x46 } }, 3, 4, 3, 48, DOUBLES, &haswell, NULL },
	{ "haswell-ep", "hsw_ep", 6, { { 0x3f, 0 } }, 3, 4, 3, 48, DOUBLES, &haswell, NULL },
	{ "broadwell", "bdw", 6, { { 0x3d, 0 }, { 0x47, 0 } }, 3, 4, 3, 48, DOUBLES, &haswell, NULL },
	{ "broadwell-ep", "bdw_ep", 6, { { 0x4f, 0 }, { 0x56, 0 } }, 3, 4, 3, 48, DOUBLES, &haswell, NULL },
	{ "skylake", "skl", 6, { { 0x5e, 0 }, { 0x4e, 0 }, { 0x8e, 0 }, { 0x9e, 0 }, { 0xa5, 0xa6 } }, 4, 4, 3, 48, DOUBLES, &skylake, NULL },
	{ "skylake-x", "skx", 6, { { 0x55, 0 } }, 4, 4, 3, 48, DOUBLES | MODEL_EARLY, &skylake, NULL },
	{ "cascadelake", "clx", 6, { { 0x55, 0 } }, 4, 4, 3, 48, DOUBLES, &skylake, NULL },
	{ "icelake", "icl", 6, { { 0x7e, 0 }, { 0x7d, 0 }, { 0x8c, 0x8d }, { 0xa7, 0 } }, 5, 8, 4, 48, SMT, &icelake, NULL },
	{ "icelake-x", "icx", 6, { { 0x6a, 0 }, { 0x6c, 0 } }, 5, 8, 4, 48, SMT, &icelake, NULL },
	{ "sapphirerapids", "spr", 6, { { 0x8f, 0 }, { 0xcf, 0 } }, 5, 8, 4, 48, SMT, &golden_cove, NULL },
	{ "alderlake", "spr", 6, { { 0x97, 0 }, { 0x9a, 0 }, { 0xb7, 0 }, { 0xba, 0 }, { 0xbf, 0 } }, 5, 8, 4, 48, SMT, &golden_cove, &gracemont_core },
	{ "meteorlake", NULL, 6, { { 0xaa, 0 }, { 0xac, 0 }, { 0xb5, 0 } }, 5, 8, 4, 48, SMT | PARTLY, &golden_cove, &crestmont_core },
	{ "graniterapids", NULL, 6, { { 0xad, 0xae } }, 5, 8, 4, 48, SMT | PARTLY, &golden_cove, NULL },
	{ "lunarlake", NULL, 6, { { 0xbd, 0 }, { 0xc5, 0xc6 } }, 6, 10, 4, 48, PARTLY, &unknown, &crestmont_core },
	{ "silvermont", "slm", 6, { { 0x37, 0 }, { 0x4a, 0 }, { 0x4c, 0x4d }, { 0x5a, 0 } }, 3, 2, 3, 40, 0, &silvermont, NULL },
	{ "knightslanding", "knl", 6, { { 0x57, 0 } }, 3, 2, 3, 40, SMT, &silvermont, NULL },
	{ "knightsmill", "knm", 6, { { 0x85, 0 } }, 3, 2, 3, 40, SMT, &silvermont, NULL },
	{ "goldmont", "glm", 6, { { 0x5c, 0 }, { 0x5f, 0 }, { 0x7a, 0 } }, 4, 4, 3, 48, 0, &goldmont, NULL },
	{ "tremont", "tmt", 6, { { 0x86, 0 }, { 0x96, 0 }, { 0x9c, 0 } }, 5, 4, 3, 48, 0, &goldmont, NULL },
	{ "alderlake-n", NULL, 6, { { 0xbe, 0 } }, 5, 6, 3, 48, PARTLY, &gracemont, NULL },
	{ "sierraforest", NULL, 6, { { 0xaf, 0 }, { 0xb6, 0 } }, 5, 8, 3, 48, PARTLY, &gracemont, NULL },
	{ "ix86arch", NULL, 6, { { 0 } }, 3, 4, 3, 48, PARTLY, &unknown, NULL },
	{ "unknown", NULL, 6, { { 0 } }, 6, 8, 4, 48, MODEL_GUESS, &unknown, NULL },
	{ 0 }
};
/* clang-format on */
