// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* AMD from the K7 on. Family 15h's rules are those of its BIOS and Kernel Developer's Guide. */
#include "select.h"

#include <string.h>

#define SELECT_MERGE  (SELECT_EVENT_HIGH | SELECT_EVENT)
#define CODE_FLOPS    0x003 /* from Zen on, it can add more than 15 a cycle */
#define CORE_COUNTERS 6

/* clang-format off */
/* Bits 7:4 of a code name its unit, whatever bits 11:8 are. Most units have two such rows. */
#define UNIT(first, counters) { 0, 0xfff, counters, 0xe0, first, false }

static const struct rule bulldozer_rules[] = {
	{ 0x000, 0x000, 0x38, 0xf000, 0, false }, { 0x000, 0x000, 0x38, 0x0f00, 0, false },
	EVENT(0x000, 0x08), EVENT(0x003, 0x08), { 0x004, 0x004, 0x08, 0, 0, true },
	EVENT(0x00b, 0x08), EVENT(0x00d, 0x08), EVENT(0x023, 0x07), EVENT(0x02d, 0x08),
	EVENT(0x02e, 0x09), { 0x031, 0x031, 0, 0, 0, true }, EVENT(0x031, 0x07), EVENT(0x043, 0x07),
	EVENTS(0x045, 0x046, 0x07), EVENTS(0x054, 0x055, 0x07), EVENT(0x08f, 0x01),
	EVENTS(0x187, 0x188, 0x01), EVENTS(0x0db, 0x0df, 0x3f), EVENT(0x1c0, 0x38),
	EVENT(0x1d6, 0x3f), EVENT(0x1d8, 0x3f),
	UNIT(0x00, 0x38), UNIT(0x20, 0x3f), UNIT(0x40, 0x3f),
	UNIT(0x60, 0x07), UNIT(0x80, 0x07),
	{ 0, 0xfff, 0x3f, 0xf0, 0xc0, false }, { 0, 0xfff, 0x07, 0xf0, 0xd0, false },
	EVENTS(0, 0xfff, 0), { 0 }
};

#define PRESETS(ref, references, misses, ...) \
	.presets = { 0x0076, ref, 0x00c0, references, misses, 0x00c2, 0x00c3, __VA_ARGS__ }

/* The K7's core counters see no level 2 cache, and before family 15h no loads or stores alone. */
static const struct design k7 = { PRESETS(0, 0, 0, 0, 0x0081) };
static const struct design k8 = { PRESETS(0, 0x077d, 0x077e, 0, 0x0081) };
static const struct design bulldozer = {
	PRESETS(0, 0x077d, 0x077e, 0, 0x0081, 0x0529, 0x0629), .rules = bulldozer_rules,
};
static const struct design jaguar = { PRESETS(0, 0, 0, 0, 0x0081, 0x0529, 0x0629) };
static const struct design zen = { PRESETS(0, 0xff60, 0x0964, 0, 0x0081, 0x0529, 0x0629) };
static const struct design zen3 = {
	PRESETS(0, 0xff60, 0x0964, 0x10000078e, 0x10000188e, 0x0529, 0x0629),
};
static const struct design zen4 = {
	PRESETS(0x100000120, 0xff60, 0x0964, 0x10000078e, 0x10000188e, 0x0529, 0x0629),
};
static const struct design unknown = { PRESETS(0, 0, 0, 0) };

#define LEGACY(design)	       1, 4, 0, 48, 0, &(design), NULL
#define CORE(version, design)  version, CORE_COUNTERS, 0, 48, MODEL_SMT, &(design), NULL

static const struct model models[] = {
	{ "k7", "amd64_k7", 6, { { 8, 0x0f }, { 1, 7 } }, LEGACY(k7) },
	{ "k8", "amd64_k8_revf", 0xf, { { 0x41, 0x5f }, { 0x40, 0 }, { 0xc0, 0xcf } }, LEGACY(k8) },
	{ "k8-revb", "amd64_k8_revb", 0xf, { { 0x05, 0 } }, LEGACY(k8) },
	{ "k8-revc", "amd64_k8_revc", 0xf, { { 0x04, 0x0f } }, LEGACY(k8) },
	{ "k8-revd", "amd64_k8_revd", 0xf, { { 0x14, 0x1f } }, LEGACY(k8) },
	{ "k8-reve", "amd64_k8_reve", 0xf, { { 0x21, 0x3f } }, LEGACY(k8) },
	{ "k8-revg", "amd64_k8_revg", 0xf, { { 0x68, 0x8f } }, LEGACY(k8) },
	{ "barcelona", "amd64_fam10h_barcelona", 0x10, { { 2, 3 } }, LEGACY(k8) },
	{ "shanghai", "amd64_fam10h_shanghai", 0x10, { { 4, 6 } }, LEGACY(k8) },
	{ "istanbul", "amd64_fam10h_istanbul", 0x10, { { 8, 0xff } }, LEGACY(k8) },
	{ "turion", "amd64_fam11h_turion", 0x11, { { 0, 0xff } }, LEGACY(k8) },
	{ "llano", "amd64_fam12h_llano", 0x12, { { 0, 0xff } }, LEGACY(k8) },
	{ "bobcat", "amd64_fam14h_bobcat", 0x14, { { 0, 0xff } }, LEGACY(k8) },
	{ "bulldozer", "amd64_fam15h_interlagos", 0x15, { { 0, 0xff } }, CORE(1, bulldozer) },
	{ "jaguar", "amd64_fam16h", 0x16, { { 0, 0xff } }, LEGACY(jaguar) },
	{ "zen", "amd64_fam17h_zen1", 0x17, { { 1, 0x2f } }, CORE(1, zen) },
	{ "zen2", "amd64_fam17h_zen2", 0x17, { { 0x31, 0xff } }, CORE(1, zen) },
	{ "dhyana", "amd64_fam17h_zen1", 0x18, { { 0, 0xff } }, CORE(1, zen) },
	{ "zen3", "amd64_fam19h_zen3", 0x19, { { 1, 0x0f }, { 0x20, 0x5f } }, CORE(1, zen3) },
	{ "zen4", "amd64_fam19h_zen4", 0x19, { { 0x11, 0x1f }, { 0x10, 0 }, { 0x60, 0xff } }, CORE(2, zen4) },
	{ "zen5", NULL, 0x1a, { { 0, 0xff } }, 2, CORE_COUNTERS, 0, 48, MODEL_SMT | MODEL_PARTLY, &zen4, NULL },
	{ "unknown", NULL, 0, { { 0 } }, 2, CORE_COUNTERS, 0, 48, MODEL_GUESS, &unknown, NULL },
	{ 0 }
};

static const struct field select_fields[] = {
	SELECT_FIELDS, { "event_high", 32, 4 }, { "guest", 40, 1 }, { "host", 41, 1 }, { 0 }
};
static const struct field global_fields[] = { { "counters", 0, 32 }, { 0 } };
/* clang-format on */

static bool covers(const struct rawpmc_pmu_info *cpu)
{
	return cpu->cpu_family >= 6 &&
	       (!strcmp(cpu->vendor, AMD) || !strcmp(cpu->vendor, "HygonGenuine"));
}

static bool probe(struct rawpmc_pmu *pmu, unsigned int type)
{
	bool core_counters = read_cpuid(0x80000001, 0).ecx & BIT(23);
	struct cpuid version2 = read_cpuid(0x80000022, 0);
	unsigned int count = core_counters ? CORE_COUNTERS : 4;

	/* A hypervisor that offers no PMU hides the core counters; legacy ones have no flag. */
	if (!core_counters && pmu->model[type]->general == CORE_COUNTERS &&
	    (pmu->info.flags & RAWPMC_PMU_HYPERVISOR))
		return false;
	pmu->info.version = core_counters && (version2.eax & 1) ? 2 : 1;
	if (pmu->info.version == 2 && (version2.ebx & 0xf) < count)
		count = version2.ebx & 0xf;
	pmu->info.counters[type] = LOW_BITS(count);
	return count;
}

static uint64_t valid_bits(const struct rawpmc_pmu_info *info)
{
	return (SELECT_BASIC & ~(info->cpu_family >= 0x15 ? SELECT_PIN : 0)) |
	       (info->cpu_family >= 0x10 ? SELECT_EVENT_HIGH | SELECT_GUEST_HOST : 0);
}

static int encode(const struct encode_job *job)
{
	const struct rawpmc_pmu_info *info = &job->pmu->info;
	struct selection selection;
	int code = select_event(job, valid_bits(info), &selection);
	uint64_t control = selection.select | select_modes(job->modes);

	if (code)
		return code;
	if ((control & SELECT_MERGE) == SELECT_MERGE)
		return fail_input(
			job->err, job->request->offset,
			"event 0xfff is Merge, which rawpmc adds by itself to the events that need it");
	if (__builtin_popcountll(control & SELECT_GUEST_HOST) == 1)
		job->out->note =
			"with guest or host alone, it counts only while virtualisation is on";
	if (info->cpu_family < 0x17 || select_code(control) != CODE_FLOPS) {
		add_way(job, select_counters(job->pmu->model[0]->design, control), control);
		return 0;
	}
	job->out->traits = RAWPMC_TRAIT_PAIRED;
	for (unsigned int even = 0; info->counters[0] & BIT(even + 1); even += 2)
		add_way(job, BIT(even), control)->bars = BIT(even + 1);
	return 0;
}

static void list_amd_registers(const struct rawpmc_pmu *pmu, unsigned int type,
			       struct register_list *list)
{
	bool legacy = pmu->info.counters[type] == 0xf && pmu->info.version < 2;

	for_each_bit(n, pmu->info.counters[type]) {
		uint32_t control = legacy ? 0xc0010000 + n : 0xc0010200 + 2 * n;

		add_register(list, (struct msr){ control, RAWPMC_REGISTER_CONTROL, n, "PERF_CTL",
						 (int)n, select_fields });
		add_register(list,
			     (struct msr){ control + (legacy ? 4 : 1), RAWPMC_REGISTER_COUNTER, n,
					   "PERF_CTR", (int)n, NULL });
	}
	if (pmu->info.version < 2)
		return;
	add_register(list, (struct msr){ 0xc0000300, RAWPMC_REGISTER_GLOBAL, GLOBAL_STATUS,
					 "PerfCntrGlobalStatus", -1, global_fields });
	add_register(list, (struct msr){ 0xc0000301, RAWPMC_REGISTER_GLOBAL, GLOBAL_ENABLE,
					 "PerfCntrGlobalCtl", -1, global_fields });
}

static void start(struct writer *writer, const struct pass *pass, unsigned int type)
{
	uint64_t enabled = 0;

	for (const struct rawpmc_slot *s = pass->slots; s < pass->slots + pass->nr_slots; s++) {
		if (s->flags & RAWPMC_SLOT_PAIRED) {
			write_register(writer, RAWPMC_REGISTER_CONTROL, s->counter + 1,
				       SELECT_MERGE | SELECT_ENABLE);
			enabled |= BIT(s->counter + 1);
		}
		write_register(writer, RAWPMC_REGISTER_CONTROL, s->counter,
			       s->control[type] | SELECT_ENABLE);
		enabled |= BIT(s->counter);
	}
	write_register(writer, RAWPMC_REGISTER_GLOBAL, GLOBAL_ENABLE, enabled);
}

const struct family amd_family = {
	.id = RAWPMC_FAMILY_AMD,
	.name = "amd",
	.vendor = AMD,
	.manual =
		"AMD64 Architecture Programmer's Manual, volume 2, and this family's Processor Programming Reference or BKDG",
	.models = models,
	.attributes = SELECT_ATTRIBUTES | BIT(ATTR_GUEST) | BIT(ATTR_HOST),
	.covers = covers,
	.probe = probe,
	.raw_modes = select_raw_modes,
	.aux_attribute = ATTR_EXTRA,
	.encode = encode,
	.walk_names = select_walk_names,
	.list_registers = list_amd_registers,
	.start = start,
	.enable_bits = SELECT_ENABLE,
};
