// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "samples.h"

#include <string.h>
#include <sys/param.h>

#include "text.h"

/* The most callers that the library gives. */
#define MAX_DEPTH 127

struct reading {
	uint64_t value, time;
};

static struct recorded_event describe_event(const struct rawpmc_event_info *event)
{
	return (struct recorded_event){
		.name = printable(event->label),
		.attr = {
			.type = PERF_TYPE_RAW,
			.config = event->control[0],
			.config1 = event->aux_value[0],
			.sample_period = event->rate ?: event->period,
			.freq = event->rate > 0,
			.exclude_user = !(event->modes & RAWPMC_MODE_USER),
			.exclude_kernel = !(event->modes & RAWPMC_MODE_KERNEL),
			.exclude_hv = 1,
		},
	};
}

void sink_begin(struct sample_sink *sink, const struct rawpmc_set *set, int fd, bool chains,
		char *const *command_line)
{
	struct recorded_event events[RAWPMC_MAX_SLOTS];

	sink->readings = TABLE_OF(struct reading);
	sink->nr_events = MIN(rawpmc_set_nr_events(set), RAWPMC_MAX_SLOTS);
	for (size_t i = 0; i < sink->nr_events; i++) {
		sink->events[i].size = sizeof(sink->events[i]);
		rawpmc_set_get_event(set, i, &sink->events[i]);
		events[i] = describe_event(&sink->events[i]);
	}
	writer_begin(sink->writer, fd, events, sink->nr_events, chains, command_line);
	for (size_t i = 0; i < sink->nr_events; i++)
		free(events[i].name);
}

void sink_release(struct sample_sink *sink)
{
	table_clear(&sink->readings, NULL);
}

bool sink_takes_kernel_samples(const struct sample_sink *sink)
{
	for (size_t i = 0; i < sink->nr_events; i++) {
		if (sink->events[i].modes & RAWPMC_MODE_KERNEL)
			return true;
	}
	return false;
}

/* perf's chains begin with the sample's own address, and mark whose addresses follow. */
static size_t make_chain(const struct rawpmc_sample *sample, uint64_t chain[MAX_DEPTH + 3])
{
	size_t callers = sample->valid & RAWPMC_FIELD_CALLCHAIN ? MIN(sample->depth, MAX_DEPTH) : 0,
	       depth = 0;
	bool kernel = sample->flags & RAWPMC_SAMPLE_KERNEL;

	chain[depth++] = kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	chain[depth++] = sample->address;
	if (kernel && callers)
		chain[depth++] = PERF_CONTEXT_USER;
	for (size_t i = 0; i < callers; i++)
		chain[depth++] = sample->callchain[i];
	return depth;
}

/* What a group's member has counted on the sample's thread or CPU since its last sample. */
static uint64_t take_gain(struct sample_sink *sink, const struct rawpmc_sample *sample,
			  uint32_t member)
{
	uint32_t key[] = { sink->on_cpus ? sample->cpu : sample->tid, member };
	struct reading *last = table_get(&sink->readings, key, sizeof(key));
	uint64_t value = sample->values[member], gain;

	/* A later sample from another CPU's ring has taken this one's share. */
	if (sample->time < last->time)
		return 0;
	/* A total that falls is a new thread's, with an old one's id. */
	gain = value < last->value ? value : value - last->value;
	*last = (struct reading){ value, sample->time };
	return gain;
}

/* In {a,b}:S, each sample of a is also one of b, weighted as perf report would weigh it. */
static void write_members(struct sample_sink *sink, const struct rawpmc_sample *sample,
			  struct sample_record *record)
{
	for (uint32_t member = 0; member < MIN(sample->nr_values, sink->nr_events); member++) {
		const struct rawpmc_event_info *event = &sink->events[member];

		if (event->leader != sample->event || event->period || event->rate)
			continue;
		record->event = member;
		record->period = take_gain(sink, sample, member);
		if (record->period)
			write_sample(sink->writer, record, sample->time);
	}
}

void sink_take(const struct rawpmc_batch *batch, void *opaque)
{
	struct sample_sink *sink = opaque;
	uint64_t chain[MAX_DEPTH + 3];

	for (const struct rawpmc_sample *sample = batch->samples;
	     sample < batch->samples + batch->count; sample++) {
		struct sample_record record = {
			.event = sample->event,
			.address = sample->address,
			.period = sample->period,
			.pid = sample->pid,
			.tid = sample->tid,
			.cpu = sample->cpu,
			.kernel = sample->flags & RAWPMC_SAMPLE_KERNEL,
			.depth = make_chain(sample, chain),
			.chain = chain,
		};

		if (sink->follower)
			scanner_follow(sink->follower, &record, sample->time);
		write_sample(sink->writer, &record, sample->time);
		if (sample->valid & RAWPMC_FIELD_VALUES)
			write_members(sink, sample, &record);
	}
}
