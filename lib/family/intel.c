// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Intel's architectural PMU: general and fixed counters, and the extra registers of some events. */
#include "select.h"

#include <stdio.h>
#include <string.h>

#include "event/file.h"

#define CODE_BUS_CYCLES 0x013c
#define MAX_FIXED	16

#define EXTRA_ATTRIBUTES ATTRIBUTES(ATTR_EXTRA, ATTR_LDLAT)

/* Family 11, Knights Corner, has a PMU of its own kind. */
static bool covers(const struct rawpmc_pmu_info *cpu)
{
	return !strcmp(cpu->vendor, INTEL) && (cpu->cpu_family == 6 || cpu->cpu_family > 0xf);
}

static uint64_t probe_counters(const struct rawpmc_pmu *pmu, unsigned int type, struct cpuid leaf)
{
	uint64_t general = LOW_BITS(leaf.eax >> 8 & 0x1f), fixed = 0;

	if (pmu->info.version >= 2)
		fixed = LOW_BITS(leaf.edx & 0x1f) | (pmu->info.version >= 5 ? leaf.ecx : 0);
	/* Leaf 0xA has only what both core types share; Alder Lake's P-cores have 8 and 4. */
	if (pmu->nr_core_types > 1 && type == RAWPMC_CORE_PERFORMANCE && general == 0x3f) {
		general = 0xff;
		fixed = 0xf;
	}
	if ((read_cpuid(7, 1).eax & BIT(8)) && (read_cpuid(0x23, 0).eax & BIT(1))) {
		general = read_cpuid(0x23, 1).eax;
		fixed = read_cpuid(0x23, 1).ebx;
	}
	/* Further counters have no address before version 6. */
	if (pmu->info.version < 6)
		return (general & 0xff) | (fixed & 0xf) << RAWPMC_FIXED(0);
	return general | (fixed & LOW_BITS(MAX_FIXED)) << RAWPMC_FIXED(0);
}

static bool probe(struct rawpmc_pmu *pmu, unsigned int type)
{
	struct cpuid leaf = read_cpuid(0xa, 0);
	struct rawpmc_pmu_info *info = &pmu->info;

	info->version = leaf.eax & 0xff;
	info->general_width = leaf.eax >> 16 & 0xff;
	if (!info->version || !(leaf.eax >> 8 & 0x1f))
		return false;
	info->fixed_width = info->version >= 2 ? (leaf.edx >> 5 & 0xff) ?: info->general_width : 0;
	info->counters[type] = probe_counters(pmu, type, leaf);
	pmu->absent_events[type] = leaf.ebx | (uint32_t)~LOW_BITS(leaf.eax >> 24);
	if (info->version >= 3 && !(leaf.edx & BIT(15)))
		info->flags |= RAWPMC_PMU_ANY_THREAD;
	return true;
}

static void complete(struct rawpmc_pmu *pmu)
{
	struct rawpmc_pmu_info *info = &pmu->info;

	if (!(info->flags & RAWPMC_PMU_THIS_MACHINE) && (info->version == 3 || info->version == 4))
		info->flags |= RAWPMC_PMU_ANY_THREAD;
	for (unsigned int type = 0; type < pmu->nr_core_types; type++) {
		const struct design *design = pmu->model[type]->design;
		bool open = design->open && info->version >= 5;

		info->aux[type] =
			(open || design->offcore[0] ? BIT(RAWPMC_AUX_OFFCORE0) : 0) |
			(open || design->offcore[1] ? BIT(RAWPMC_AUX_OFFCORE1) : 0) |
			(open || design->load_latency ? BIT(RAWPMC_AUX_LOAD_LATENCY) : 0) |
			(open || design->frontend[0] ? BIT(RAWPMC_AUX_FRONTEND) : 0);
	}
}

static uint64_t valid_bits(const struct rawpmc_pmu *pmu)
{
	return SELECT_BASIC | (pmu->info.flags & RAWPMC_PMU_ANY_THREAD ? SELECT_ANY : 0) |
	       (pmu->info.version >= 6 ? SELECT_UMASK2 | SELECT_EQUAL : 0);
}

/* The extra registers that an event can use, with its event select for each. */
struct extra {
	uint64_t aux;
	uint64_t select[2]; /* the second is for the second offcore register */
	unsigned int preferred;
};

static uint64_t with_code(uint64_t select, uint16_t code)
{
	return (select & ~0xffffULL) | code;
}

/* On a model that we do not know, the attribute tells which register the event uses. */
static uint64_t guess_aux(const struct request *request, uint16_t code)
{
	if (has(request, ATTR_OFFCORE))
		return BIT(code == 0x01bb || code == 0x012b || code == 0x02b7
				   ? RAWPMC_AUX_OFFCORE1
				   : RAWPMC_AUX_OFFCORE0);
	if (has(request, ATTR_FRONTEND))
		return BIT(RAWPMC_AUX_FRONTEND);
	return has(request, ATTR_LDLAT) ? BIT(RAWPMC_AUX_LOAD_LATENCY) : 0;
}

static struct extra find_extra(const struct encode_job *job, const struct selection *selection)
{
	const struct design *design = job->pmu->model[job->type]->design;
	const struct file_event *listed = selection->listed;
	uint16_t code = (uint16_t)selection->select;
	struct extra extra = { .select = { selection->select, selection->select } };

	for (unsigned int i = 0; i < 2; i++) {
		if (code != design->offcore[i])
			continue;
		extra.aux = design->offcore[1] ? OFFCORE_REGISTERS : BIT(RAWPMC_AUX_OFFCORE0);
		extra.select[!i] = with_code(selection->select, design->offcore[!i]);
		extra.preferred = i || !strncasecmp(job->request->name, "OFFCORE_RESPONSE_1", 18);
	}
	if (code == design->load_latency)
		extra.aux = BIT(RAWPMC_AUX_LOAD_LATENCY);
	for (size_t i = 0; i < ARRAY_SIZE(design->frontend); i++)
		if (code == design->frontend[i])
			extra.aux = BIT(RAWPMC_AUX_FRONTEND);
	if (listed && listed->aux) {
		/* Linux's copies give the second offcore register without its event. */
		if (listed->select[1])
			extra.select[1] = with_code(selection->select, (uint16_t)listed->select[1]);
		extra.aux = listed->aux;
		if (extra.aux == OFFCORE_REGISTERS && extra.select[0] == extra.select[1])
			extra.aux = BIT(RAWPMC_AUX_OFFCORE0);
	}
	if (!extra.aux && design->open)
		extra.aux = guess_aux(job->request, code);
	return extra;
}

static enum attribute attribute_for(uint64_t aux)
{
	if (aux & OFFCORE_REGISTERS)
		return ATTR_OFFCORE;
	return aux & BIT(RAWPMC_AUX_FRONTEND) ? ATTR_FRONTEND : ATTR_LDLAT;
}

/* nanoBench's lines may leave the value out, but their labels are Intel's names. */
static bool value_from_label(const struct encode_job *job, const struct extra *extra,
			     struct selection *selection)
{
	struct encode_job lookup = *job;
	struct selection named;
	struct request request;
	char label[MAX_NAME];

	if (!job->request->label_is_hint)
		return false;
	snprintf(label, sizeof(label), "%.*s", (int)job->request->label_length,
		 job->request->label);
	lookup.request = &request;
	lookup.err = NULL;
	if (request_from_name(&request, label, NULL) || select_by_name(&lookup, &named) ||
	    !named.has_extra ||
	    ((uint16_t)named.select != (uint16_t)extra->select[0] &&
	     (uint16_t)named.select != (uint16_t)extra->select[1]))
		return false;
	selection->extra = named.extra;
	request_imply(job->request, attribute_for(extra->aux), named.extra);
	return true;
}

static int find_extra_value(const struct encode_job *job, const struct extra *extra,
			    struct selection *selection)
{
	const struct request *request = job->request;
	enum attribute wanted = attribute_for(extra->aux);
	uint64_t allowed = extra->aux ? BIT(wanted) | BIT(ATTR_EXTRA) : 0;
	uint64_t given = request->given & EXTRA_ATTRIBUTES;

	if (has(request, ATTR_FE_THRES) && (selection->listed || !selection->has_extra))
		return fail_input(job->err, request->at[ATTR_FE_THRES],
				  "this event takes no fe_thres");
	for_each_bit(i, given) {
		if (!(allowed & BIT(i)))
			return fail_input(job->err, request->at[i], "this event takes no %s on %s",
					  attribute_table[i].name, job->pmu->info.name);
		if (given != BIT(i) || (selection->has_extra && wanted != ATTR_LDLAT &&
					selection->extra != request->value[i]))
			return fail_input(job->err, request->at[i], "the event already has its %s",
					  attribute_table[wanted].name);
		if (request->value[i] > attribute_table[wanted].max)
			return fail_input(job->err, request->at[i], "the value is too wide for %s",
					  attribute_table[wanted].name);
		selection->extra = request->value[i];
	}
	if (!extra->aux || given || selection->has_extra || value_from_label(job, extra, selection))
		return 0;
	return fail_input(
		job->err, request->offset,
		"this event needs a value for %s, or it would count whatever was there: add %s=VALUE",
		rawpmc_aux_name((unsigned int)__builtin_ctzll(extra->aux)),
		attribute_table[wanted].name);
}

static void add_fixed_way(const struct encode_job *job, unsigned int number, uint64_t select)
{
	add_way(job, BIT(RAWPMC_FIXED(number)), (select & SELECT_ANY) | select_modes(job->modes));
}

/* Event 0 with unit mask n + 1 stands for fixed counter n. */
static int encode_fixed_only(const struct encode_job *job, uint64_t select)
{
	unsigned int number = (unsigned int)((select & SELECT_UMASK) >> 8) - 1;

	if (number >= 0x7f && number < 0x90)
		return fail_unsupported(
			job->err, job->request->offset,
			"this is a packed top-down fraction, not a count: use the TOPDOWN events");
	if (number >= MAX_FIXED)
		return fail_input(job->err, job->request->offset,
				  "event 0 with this unit mask is no event");
	if (select & ~(SELECT_UMASK | SELECT_ANY))
		return fail_unsupported(
			job->err, job->request->offset,
			"only fixed%u counts this event, and it has no edge, inv, cmask or pc",
			number);
	add_fixed_way(job, number, select);
	if (!job->out->nr_ways)
		return fail_unsupported(job->err, job->request->offset,
					"%s needs the counter fixed%u, which %s lacks",
					job->request->name[0] ? job->request->name : "this event",
					number, job->pmu->info.name);
	return 0;
}

static int add_general_ways(const struct encode_job *job, const struct selection *selection,
			    const struct extra *extra)
{
	const struct rawpmc_pmu_info *info = &job->pmu->info;
	uint64_t counters = select_counters(job->pmu->model[job->type]->design, selection->select);
	uint64_t aux = extra->aux & info->aux[job->type], modes = select_modes(job->modes);

	if (selection->listed)
		counters = file_event_counters(selection->listed, info->counters[job->type])
				   ?: counters;
	if (extra->aux && !aux)
		return fail_unsupported(
			job->err, job->request->offset, "this event needs %s, which %s lacks",
			rawpmc_aux_name((unsigned int)__builtin_ctzll(extra->aux)), info->name);
	if (!aux)
		add_way(job, counters, selection->select | modes);
	while (aux) {
		unsigned int number = extra->preferred ? 63 - (unsigned int)__builtin_clzll(aux)
						       : (unsigned int)__builtin_ctzll(aux);
		struct way *way = add_way(job, counters,
					  extra->select[number == RAWPMC_AUX_OFFCORE1] | modes);

		aux &= ~BIT(number);
		if (way) {
			way->aux = (uint8_t)number;
			way_claim(way, number, selection->extra);
		}
	}
	return 0;
}

static uint32_t traits_of(const struct encode_job *job, const struct selection *selection,
			  const struct extra *extra)
{
	const struct design *design = job->pmu->model[job->type]->design;
	uint16_t code = (uint16_t)selection->select;
	bool alone = design->alone &&
		     ((extra->aux & ~OFFCORE_REGISTERS) || code == design->store_sample);

	if (selection->listed && selection->listed->says_alone)
		alone = selection->listed->alone;
	return (alone || job->request->value[ATTR_ALONE] ? RAWPMC_TRAIT_ALONE : 0) |
	       (extra->aux == BIT(RAWPMC_AUX_LOAD_LATENCY) || code == design->store_sample
			? RAWPMC_TRAIT_NEEDS_PEBS
			: 0) |
	       (selection->select & SELECT_ANY ? RAWPMC_TRAIT_ALL_THREADS : 0);
}

/* Presets take a fixed counter first. Whoever names the general event gets it, if there is room. */
static int encode_general(const struct encode_job *job, const struct selection *selection,
			  const struct extra *extra)
{
	uint64_t plain = selection->select & ~SELECT_ANY;
	struct encoding *out = job->out;
	bool fixed = (plain == CODE_INSTRUCTIONS || plain == CODE_CYCLES) && !selection->listed;
	bool fixed_first = job->request->preset != NO_PRESET;
	int code;

	out->traits = traits_of(job, selection, extra);
	fixed &= !(out->traits & RAWPMC_TRAIT_ALONE);
	if (fixed && fixed_first)
		add_fixed_way(job, plain == CODE_CYCLES, selection->select);
	code = add_general_ways(job, selection, extra);
	if (fixed && !fixed_first)
		add_fixed_way(job, plain == CODE_CYCLES, selection->select);
	for (unsigned int i = 0; (out->traits & RAWPMC_TRAIT_ALONE) && i < out->nr_ways; i++)
		out->ways[i].bars = GENERAL_COUNTERS;
	return code;
}

/* CPUID lists the architectural events that a CPU lacks, which a fixed counter may still count. */
static int check_preset(const struct encode_job *job, struct selection *selection)
{
	static const uint8_t bits[] = {
		[PRESET_CYCLES] = 0,	       [PRESET_INSTRUCTIONS] = 1, [PRESET_REF_CYCLES] = 2,
		[PRESET_CACHE_REFERENCES] = 3, [PRESET_CACHE_MISSES] = 4, [PRESET_BRANCHES] = 5,
		[PRESET_BRANCH_MISSES] = 6
	};
	enum preset preset = job->request->preset;
	bool has_fixed = job->pmu->info.counters[job->type] & BIT(RAWPMC_FIXED(2));

	if (preset >= ARRAY_SIZE(bits))
		return 0;
	if (job->pmu->absent_events[job->type] & BIT(bits[preset])) {
		if (preset > PRESET_INSTRUCTIONS || !has_fixed)
			return refuse_preset(job);
		if (preset != PRESET_REF_CYCLES)
			selection->select = with_code(selection->select,
						      preset == PRESET_CYCLES ? 0x200 : 0x100);
	}
	if (preset == PRESET_REF_CYCLES && !has_fixed)
		selection->select = with_code(selection->select, CODE_BUS_CYCLES);
	return 0;
}

static int encode(const struct encode_job *job)
{
	struct selection selection;
	struct extra extra = { 0 };
	int code = select_event(job, valid_bits(job->pmu), &selection)
			   ?: check_preset(job, &selection);

	if (code)
		return code;
	if (selection.select & SELECT_EVENT)
		extra = find_extra(job, &selection);
	code = find_extra_value(job, &extra, &selection);
	if (code)
		return code;
	return selection.select & SELECT_EVENT ? encode_general(job, &selection, &extra)
					       : encode_fixed_only(job, selection.select);
}

/* clang-format off */
static const struct field select_fields[] = {
	SELECT_FIELDS, { "any", 21, 1 }, { "eq", 36, 1 }, { "umask2", 40, 8 }, { 0 }
};

#define FIXED_FIELDS(n) \
	{ "os" #n, 4 * (n), 1 }, { "usr" #n, 4 * (n) + 1, 1 }, \
	{ "any" #n, 4 * (n) + 2, 1 }, { "pmi" #n, 4 * (n) + 3, 1 }

static const struct field fixed_fields[] = {
	FIXED_FIELDS(0), FIXED_FIELDS(1), FIXED_FIELDS(2), FIXED_FIELDS(3),
	FIXED_FIELDS(4), FIXED_FIELDS(5), FIXED_FIELDS(6), { 0 }
};
static const struct field global_fields[] = { { "general", 0, 32 }, { "fixed", 32, 16 }, { 0 } };
static const struct field offcore_fields[] = { { "request", 0, 16 }, { "response", 16, 48 }, { 0 } };
static const struct field latency_fields[] = { { "threshold", 0, 16 }, { 0 } };
static const struct field frontend_fields[] = {
	{ "event", 0, 8 }, { "bubble_length", 8, 12 }, { "bubble_width", 20, 3 }, { 0 }
};

static const struct msr globals[] = {
	{ 0x38d, RAWPMC_REGISTER_GLOBAL, FIXED_CONTROL, "IA32_FIXED_CTR_CTRL", -1, fixed_fields },
	{ 0x38e, RAWPMC_REGISTER_GLOBAL, GLOBAL_STATUS, "IA32_PERF_GLOBAL_STATUS", -1, global_fields },
	{ 0x38f, RAWPMC_REGISTER_GLOBAL, GLOBAL_ENABLE, "IA32_PERF_GLOBAL_CTRL", -1, global_fields },
};
/* clang-format on */

static void list_counter(struct register_list *list, unsigned int counter)
{
	int n = (int)(counter % RAWPMC_FIXED(0));
	uint32_t recent = 0x1900 + 4 * counter; /* where version 6 has them all */

	if (counter >= RAWPMC_FIXED(0)) {
		add_register(list, (struct msr){ n < 4 ? 0x309 + (uint32_t)n : recent,
						 RAWPMC_REGISTER_COUNTER, counter, "IA32_FIXED_CTR",
						 n, NULL });
		return;
	}
	add_register(list,
		     (struct msr){ n < 8 ? 0x186 + counter : recent + 1, RAWPMC_REGISTER_CONTROL,
				   counter, "IA32_PERFEVTSEL", n, select_fields });
	add_register(list, (struct msr){ n < 8 ? 0xc1 + counter : recent, RAWPMC_REGISTER_COUNTER,
					 counter, "IA32_PMC", n, NULL });
}

static void list_intel_registers(const struct rawpmc_pmu *pmu, unsigned int type,
				 struct register_list *list)
{
	static const struct field *const fields[] = { offcore_fields, offcore_fields,
						      latency_fields, frontend_fields };

	for_each_bit(counter, pmu->info.counters[type])
		list_counter(list, counter);
	for_each_bit(aux, pmu->info.aux[type])
		add_register(list, (struct msr){ extra_msrs[aux - RAWPMC_AUX_OFFCORE0],
						 RAWPMC_REGISTER_AUX, aux, rawpmc_aux_name(aux), -1,
						 fields[aux - RAWPMC_AUX_OFFCORE0] });
	for (size_t i = 0; pmu->info.version >= 2 && i < ARRAY_SIZE(globals); i++)
		add_register(list, globals[i]);
}

static void start(struct writer *writer, const struct pass *pass, unsigned int type)
{
	uint64_t enabled = 0, fixed = 0;

	for (const struct rawpmc_slot *s = pass->slots; s < pass->slots + pass->nr_slots; s++) {
		uint64_t control = s->control[type];
		uint64_t bits = (control & SELECT_KERNEL ? 1 : 0) |
				(control & SELECT_USER ? 2 : 0) | (control & SELECT_ANY ? 4 : 0);

		enabled |= BIT(s->counter);
		if (s->counter >= RAWPMC_FIXED(0))
			fixed |= bits << 4 * (s->counter - RAWPMC_FIXED(0));
		else
			write_register(writer, RAWPMC_REGISTER_CONTROL, s->counter,
				       control | SELECT_ENABLE);
	}
	if (fixed)
		write_register(writer, RAWPMC_REGISTER_GLOBAL, FIXED_CONTROL, fixed);
	write_register(writer, RAWPMC_REGISTER_GLOBAL, GLOBAL_ENABLE, enabled);
}

const struct family intel_family = {
	.id = RAWPMC_FAMILY_INTEL,
	.name = "intel",
	.vendor = INTEL,
	.manual =
		"Intel 64 and IA-32 Architectures Software Developer's Manual, volume 3B, \"Performance Monitoring\"",
	.models = intel_models,
	.attributes = SELECT_ATTRIBUTES | ATTRIBUTES(ATTR_ANY, ATTR_IN_TX_CP),
	.covers = covers,
	.probe = probe,
	.complete = complete,
	.raw_modes = select_raw_modes,
	.aux_attribute = ATTR_EXTRA,
	.encode = encode,
	.walk_names = select_walk_names,
	.list_registers = list_intel_registers,
	.start = start,
	.enable_bits = SELECT_ENABLE,
	.full_width_offset = 0x400,
};
