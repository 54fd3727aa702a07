// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Turns records into samples, and copies batches for those who keep them. */
#include <stdlib.h>

#include "sampler.h"
#include "set.h"

_Static_assert(RAWPMC_SAMPLE_KERNEL == RAWPMC_RECORD_KERNEL &&
		       RAWPMC_SAMPLE_SKID == RAWPMC_RECORD_SKID,
	       "a record's flags are a sample's");

/* Fields that no sample of this sampler has stay as they were allocated: zero. */
static void decode_extras(const struct rawpmc_sampler *sampler, const uint64_t *words,
			  const uint64_t *end, struct rawpmc_sample *sample)
{
	sample->valid = sampler->options.fields;
	if (sample->valid & RAWPMC_FIELD_VALUES) {
		sample->values = words;
		sample->nr_values = sampler->set->nr_events;
		words += sampler->set->passes[0].nr_slots;
	}
	if (sample->valid & RAWPMC_FIELD_CALLCHAIN) {
		sample->callchain = words;
		sample->depth = end - words;
	}
}

static size_t decode_samples(const struct rawpmc_sampler *sampler, size_t length)
{
	const uint64_t *words = sampler->channel.words, *end = words + length;
	struct rawpmc_sample *sample = sampler->channel.samples;
	const struct event *events = sampler->set->events;
	bool extras = sampler->options.fields;

	while (words < end) {
		struct rawpmc_record record = record_at(words);

		if (record.type == RAWPMC_RECORD_SAMPLE) {
			sample->address = record.address;
			sample->time = record.time;
			sample->period = record.period;
			sample->tag = events[record.slot].options.tag;
			sample->pid = record.pid;
			sample->tid = record.tid;
			sample->cpu = record.cpu;
			sample->flags = record.flags;
			sample->event = record.slot;
			sample->overflowed = record.overflowed;
			if (extras)
				decode_extras(sampler, words + RECORD_WORDS, words + record.words,
					      sample);
			sample++;
		}
		words += record.words;
	}
	return sample - sampler->channel.samples;
}

struct rawpmc_batch batch_decode(struct rawpmc_sampler *sampler, size_t length)
{
	struct rawpmc_batch batch = { .size = sizeof(batch),
				      .set = sampler->set,
				      .sampler = sampler };

	if (sampler->options.flags & RAWPMC_SAMPLER_COMPACT) {
		batch.addresses = sampler->channel.words;
		batch.count = length;
	} else {
		batch.samples = sampler->channel.samples;
		batch.count = decode_samples(sampler, length);
	}
	return batch;
}

/* Copies words to *room and moves that on. */
static const uint64_t *keep(const uint64_t *words, size_t count, uint64_t **room)
{
	uint64_t *copy = *room;

	if (!words)
		return NULL;
	*room += count;
	return memcpy(copy, words, count * sizeof(*words));
}

/* One allocation: the batch, its samples, then every array of words. */
struct copy {
	struct rawpmc_batch batch;
	struct rawpmc_sample samples[];
};

struct rawpmc_batch *rawpmc_batch_copy(const struct rawpmc_batch *batch)
{
	size_t nr_samples, nr_words;
	struct copy *copy;
	uint64_t *room;

	if (!batch)
		return NULL;
	nr_samples = batch->samples ? batch->count : 0;
	nr_words = batch->addresses ? batch->count : 0;
	for (size_t i = 0; i < nr_samples; i++)
		nr_words += batch->samples[i].nr_values + batch->samples[i].depth;
	copy = malloc(sizeof(*copy) + nr_samples * sizeof(copy->samples[0]) +
		      nr_words * sizeof(*room));
	if (!copy)
		return NULL;

	room = (uint64_t *)&copy->samples[nr_samples];
	copy->batch = *batch;
	copy->batch.samples = batch->samples ? copy->samples : NULL;
	copy->batch.addresses = keep(batch->addresses, batch->count, &room);
	for (size_t i = 0; i < nr_samples; i++) {
		struct rawpmc_sample *sample = &copy->samples[i];

		*sample = batch->samples[i];
		sample->values = keep(sample->values, sample->nr_values, &room);
		sample->callchain = keep(sample->callchain, sample->depth, &room);
	}
	return &copy->batch;
}

void rawpmc_batch_free(struct rawpmc_batch *copy)
{
	free(copy);
}
