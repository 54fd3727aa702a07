// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Asks the family for a request's ways on each core type, and merges them. */
#include "parse.h"

#include <stdlib.h>
#include <string.h>

struct way *add_way(const struct encode_job *job, uint64_t counters, uint64_t control)
{
	struct way *way = &job->out->ways[job->out->nr_ways];

	counters &= job->pmu->info.counters[job->type];
	if (!counters)
		return NULL;
	*way = (struct way){ .counters = counters, .control = { control }, .aux = RAWPMC_NO_AUX };
	job->out->nr_ways++;
	return way;
}

int refuse_preset(const struct encode_job *job)
{
	return fail_unsupported(job->err, job->request->offset,
				"%s has no event for the preset %s; rawpmc list shows what it has",
				job->pmu->info.name, preset_table[job->request->preset].name);
}

static int check_request(const struct encode_job *job)
{
	const struct request *request = job->request;
	const struct rawpmc_pmu *pmu = job->pmu;

	for_each_bit(attribute, request->given & ~pmu->family->attributes)
		return fail_input(job->err, request->at[attribute], "%s has no attribute '%s'",
				  pmu->info.name, attribute_table[attribute].name);
	if (request->core_types & ~LOW_BITS(pmu->nr_core_types))
		return fail_unsupported(job->err, request->offset,
					"%s is not a hybrid CPU, so it has no cpu_atom",
					pmu->info.name);
	if (request->name[0] &&
	    (request->given & (BIT(ATTR_CONFIG) | BIT(ATTR_EVENT) | BIT(ATTR_ESCR))))
		return fail_input(job->err, request->offset,
				  "an event has a name or a code, not both");
	return 0;
}

static int encode_one(const struct encode_job *job)
{
	const char *table = job->request->table, *own = job->pmu->model[job->type]->pfm;
	int code;

	memset(&job->out->nr_ways, 0, sizeof(*job->out) - offsetof(struct encoding, nr_ways));
	if (table[0] && !word_is(table, strlen(table), own) &&
	    strcasecmp(table, job->pmu->info.name) != 0)
		return fail_input(job->err, job->request->offset, "'%s::' is not the PMU of %s%s%s",
				  table, job->pmu->info.name, own ? ", which libpfm4 calls " : "",
				  own ?: "");
	code = job->pmu->family->encode(job);
	if (!code && !job->out->nr_ways)
		return fail_unsupported(job->err, job->request->offset,
					"%s has no counter that can carry this event",
					job->pmu->info.name);
	return code;
}

/* Moves a way's values from index 0 to the efficient cores' index. */
static void take_values(struct way *way, const struct way *from)
{
	way->control[RAWPMC_CORE_EFFICIENT] = from->control[0];
	for (unsigned int i = 0; i < way->nr_claims; i++)
		way->claims[i].value[RAWPMC_CORE_EFFICIENT] = from->claims[i].value[0];
}

static void make_efficient_only(struct encoding *encoding)
{
	for (struct way *way = encoding->ways; way < encoding->ways + encoding->nr_ways; way++) {
		take_values(way, way);
		way->control[0] = 0;
		for (unsigned int i = 0; i < way->nr_claims; i++)
			way->claims[i].value[0] = 0;
	}
}

/* Keeps the ways in which both core types use the same registers. */
static void merge(struct encoding *ours, const struct encoding *theirs)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < ours->nr_ways; i++) {
		for (unsigned int j = 0; j < theirs->nr_ways; j++) {
			const struct way *other = &theirs->ways[j];
			struct way way = ours->ways[i];

			if (!(way.counters & other->counters) || way.resources != other->resources)
				continue;
			way.counters &= other->counters;
			way.bars |= other->bars;
			take_values(&way, other);
			ours->ways[kept++] = way;
			break;
		}
	}
	ours->nr_ways = kept;
	ours->traits |= theirs->traits;
}

static int encode_both(struct encode_job *job, struct encoding *spare)
{
	struct rawpmc_error other_error;
	struct encode_job other = *job;
	int code = encode_one(job), other_code;

	other.type = RAWPMC_CORE_EFFICIENT;
	other.out = spare;
	other.err = &other_error;
	other.quiet = true;
	other_code = encode_one(&other);
	if (code && other_code && code == -ENOENT && other_code != -ENOENT) {
		if (job->err)
			*job->err = other_error;
		return other_code;
	}
	if (other_code)
		return code ?: (int)BIT(RAWPMC_CORE_PERFORMANCE);
	if (code) {
		*job->out = *spare;
		return BIT(RAWPMC_CORE_EFFICIENT);
	}
	merge(job->out, spare);
	if (!job->out->nr_ways)
		return fail_unsupported(
			job->err, job->request->offset,
			"the two core types need different registers for this event: count cpu_core/.../ and cpu_atom/.../ apart");
	return LOW_BITS(RAWPMC_CORE_TYPES);
}

/* An event that one core type lacks is counted on the other, and the caller's error stays clean. */
static int encode_hybrid(struct encode_job *job)
{
	struct encoding *spare = malloc(sizeof(*spare));
	struct rawpmc_error error, *err = job->err;
	int types;

	if (!spare)
		return fail_memory(err);
	job->err = &error;
	types = encode_both(job, spare);
	job->err = err;
	if (types < 0 && err)
		*err = error;
	free(spare);
	return types;
}

static int confine(const struct encode_job *job, enum attribute attribute, uint64_t counters)
{
	struct encoding *out = job->out;
	uint64_t legal = demand_counters(&(struct demand){ out->ways, out->nr_ways });
	char wanted[128], list[128];
	unsigned int kept = 0;

	for (unsigned int i = 0; i < out->nr_ways; i++) {
		out->ways[kept] = out->ways[i];
		out->ways[kept].counters &= counters;
		kept += !!out->ways[kept].counters;
	}
	out->nr_ways = kept;
	if (kept)
		return 0;
	rawpmc_format_registers(counters, 0, wanted, sizeof(wanted));
	rawpmc_format_registers(legal, 0, list, sizeof(list));
	return fail_unsupported(job->err, job->request->at[attribute],
				"counter %s cannot carry %s on %s: it can only use %s",
				counters ? wanted : "mask 0",
				job->request->name[0] ? job->request->name : "this event",
				job->pmu->info.name, list);
}

int encode_request(struct encode_job *job)
{
	const struct request *request = job->request;
	int types, code = check_request(job);

	if (code)
		return code;
	job->type = request->core_types == BIT(RAWPMC_CORE_EFFICIENT);
	if (job->pmu->nr_core_types > 1 && !request->core_types)
		types = encode_hybrid(job);
	else
		types = encode_one(job) ?: (int)BIT(job->type);
	if (types < 0)
		return types;
	if (types == BIT(RAWPMC_CORE_EFFICIENT))
		make_efficient_only(job->out);
	if (has(request, ATTR_COUNTER))
		code = confine(job, ATTR_COUNTER, BIT(request->value[ATTR_COUNTER]));
	if (!code && has(request, ATTR_COUNTERS))
		code = confine(job, ATTR_COUNTERS, request->value[ATTR_COUNTERS]);
	return code ?: types;
}
