// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "select.h"

#include <inttypes.h>
#include <string.h>

#include "event/file.h"
#include "event/pfm.h"

#define SELECT_IGNORED (SELECT_MODES | SELECT_INTERRUPT | SELECT_ENABLE)

static const struct {
	enum attribute attribute;
	unsigned int shift;
} fields[] = {
	{ ATTR_UMASK, 8 },   { ATTR_EDGE, 18 },	 { ATTR_PIN, 19 },   { ATTR_ANY, 21 },
	{ ATTR_INVERT, 23 }, { ATTR_CMASK, 24 }, { ATTR_IN_TX, 32 }, { ATTR_IN_TX_CP, 33 },
	{ ATTR_GUEST, 40 },  { ATTR_HOST, 41 },
};

uint64_t select_modes(uint32_t modes)
{
	return (modes & RAWPMC_MODE_USER ? SELECT_USER : 0) |
	       (modes & RAWPMC_MODE_KERNEL ? SELECT_KERNEL : 0);
}

uint32_t select_raw_modes(const struct request *request)
{
	return (request->value[ATTR_CONFIG] & SELECT_USER ? RAWPMC_MODE_USER : 0) |
	       (request->value[ATTR_CONFIG] & SELECT_KERNEL ? RAWPMC_MODE_KERNEL : 0);
}

unsigned int select_code(uint64_t select)
{
	return (unsigned int)((select & SELECT_EVENT) | (select & SELECT_EVENT_HIGH) >> 24);
}

uint64_t select_counters(const struct design *design, uint64_t select)
{
	unsigned int code = select_code(select);
	bool several_masks = __builtin_popcountll(select & SELECT_UMASK) > 1;

	for (const struct rule *rule = design->rules; rule && (rule->last || rule->counters);
	     rule++)
		if (code >= rule->first && code <= rule->last &&
		    (select & rule->mask) == rule->value && (several_masks || !rule->several_masks))
			return rule->counters;
	return GENERAL_COUNTERS;
}

static const struct own_name *find_own_name(const struct design *design, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(design->names); i++)
		for (const struct own_name *own = design->names[i]; own && own->name; own++)
			if (!strcasecmp(own->name, name))
				return own;
	return NULL;
}

int select_by_name(const struct encode_job *job, struct selection *selection)
{
	const struct model *model = job->pmu->model[job->type];
	const struct request *request = job->request;
	const struct file_event *listed = find_file_event(job->pmu, job->type, request->name);
	const struct own_name *own = find_own_name(model->design, request->name);
	uint64_t values[2] = { 0 };
	int count;

	*selection = (struct selection){ 0 };
	if (listed && !request->table[0]) {
		*selection =
			(struct selection){ listed->select[0], listed->extra, listed->aux, listed };
		return check_file_event(job, listed);
	}
	if (own) {
		*selection = (struct selection){ own->select, own->extra, own->extra, NULL };
		return 0;
	}
	count = model->pfm ? pfm_encode(job, model->pfm, values)
			   : refuse_name(job, request->offset);
	if (count < 0)
		return count;
	selection->select = values[0] & ~SELECT_IGNORED;
	selection->has_extra = count > 1;
	selection->extra = count > 1 ? values[1] : 0;
	return 0;
}

static int select_raw(const struct encode_job *job, uint64_t valid_bits, uint64_t *select)
{
	const struct request *request = job->request;
	uint64_t code = request->value[ATTR_EVENT];

	if (!has(request, ATTR_CONFIG) && !has(request, ATTR_EVENT))
		return fail_input(job->err, request->offset,
				  "the event has no name, and no event=CODE");
	if (has(request, ATTR_CONFIG) && has(request, ATTR_EVENT))
		return fail_input(job->err, request->at[ATTR_EVENT],
				  "the event code is given twice");
	if (code > SELECT_EVENT && (valid_bits & SELECT_EVENT_HIGH) != SELECT_EVENT_HIGH)
		return fail_input(job->err, request->at[ATTR_EVENT],
				  "event code %#" PRIx64
				  " is too wide: %s has 8 bits. For event %#" PRIx64
				  " with unit mask %#" PRIx64 ", write r%" PRIx64,
				  code, job->pmu->info.name, code & 0xff, code >> 8, code);
	*select = (request->value[ATTR_CONFIG] & ~SELECT_IGNORED) | (code & SELECT_EVENT) |
		  (code >> 8) << 32;
	if (*select & ~valid_bits)
		return fail_input(job->err, request->at[ATTR_CONFIG],
				  "bits %#" PRIx64 " of the event select are reserved on %s",
				  (uint64_t)(*select & ~valid_bits), job->pmu->info.name);
	return 0;
}

static int apply_attributes(const struct encode_job *job, uint64_t valid_bits, uint64_t *select)
{
	const struct request *request = job->request;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		enum attribute attribute = fields[i].attribute;
		uint64_t value = request->value[attribute] << fields[i].shift;
		uint64_t present = *select & attribute_table[attribute].max << fields[i].shift;

		if (!has(request, attribute))
			continue;
		if (present && present != value)
			return fail_input(job->err, request->at[attribute],
					  "the event already has %s=%#" PRIx64,
					  attribute_table[attribute].name,
					  present >> fields[i].shift);
		if (value & ~valid_bits)
			return fail_unsupported(job->err, request->at[attribute],
						"on %s, the attribute '%s' is not supported",
						job->pmu->info.name,
						attribute_table[attribute].name);
		*select |= value;
	}
	return 0;
}

int select_event(const struct encode_job *job, uint64_t valid_bits, struct selection *selection)
{
	const struct request *request = job->request;
	int code;

	*selection = (struct selection){ 0 };
	if (request->preset != NO_PRESET) {
		selection->select = job->pmu->model[job->type]->design->presets[request->preset];
		code = selection->select ? 0 : refuse_preset(job);
	} else if (request->name[0]) {
		code = select_by_name(job, selection);
		if (!code && (selection->select & ~valid_bits))
			return fail_unsupported(
				job->err, request->offset,
				"%s sets bits %#" PRIx64 " of the event select, which %s lacks%s",
				request->name, (uint64_t)(selection->select & ~valid_bits),
				job->pmu->info.name,
				selection->select & ~valid_bits & SELECT_ANY ? " (AnyThread)" : "");
	} else {
		code = select_raw(job, valid_bits, &selection->select);
	}
	return code ?: apply_attributes(job, valid_bits, &selection->select);
}

struct filter {
	const struct design *design;
	name_fn *callback;
	void *opaque;
};

static int unless_own(const struct name *name, void *opaque)
{
	const struct filter *filter = opaque;
	char whole[MAX_NAME];

	join_name(name, whole);
	return find_own_name(filter->design, whole) ? 0 : filter->callback(name, filter->opaque);
}

static int walk_own_names(const struct design *design, name_fn *callback, void *opaque)
{
	int code = 0;

	for (size_t i = 0; i < ARRAY_SIZE(design->names); i++)
		for (const struct own_name *own = design->names[i]; !code && own && own->name;
		     own++)
			if (own == find_own_name(design, own->name))
				code = callback(&(struct name){ own->name, NULL, own->description,
								RAWPMC_SOURCE_BUILT_IN },
						opaque);
	return code;
}

int select_walk_names(const struct rawpmc_pmu *pmu, name_fn *callback, void *opaque,
		      struct rawpmc_error *err)
{
	struct filter filter = { pmu->model[0]->design, callback, opaque };
	int code = walk_own_names(filter.design, callback, opaque);

	if (!code && pmu->nr_core_types > 1)
		code = walk_own_names(pmu->model[1]->design, unless_own, &filter);
	if (!code && pmu->model[0]->pfm)
		code = pfm_walk(pmu->model[0]->pfm, unless_own, &filter, err);
	return code;
}
