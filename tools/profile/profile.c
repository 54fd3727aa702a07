// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "profile.h"

#include <string.h>

/* The longest chain that fits a record, and the sample's own address. */
#define MAX_FRAMES (UINT16_MAX / sizeof(uint64_t) + 1)

static size_t stack_size(size_t depth)
{
	return offsetof(struct stack, frames) + depth * sizeof(struct symbol *);
}

static void note_record(const struct record *record, void *context)
{
	struct profile *profile = context;

	if (record->type == PERF_RECORD_LOST)
		profile->lost += record->lost;
	else if (record->type == PERF_RECORD_THROTTLE)
		profile->throttlings++;
	else
		history_note(profile->history, record);
}

/* Where a stack's frames lie, from one context marker to the next. */
struct context {
	const struct space *space;
	struct image *otherwise;
	uint64_t time;
};

static struct context enter(struct profile *profile, const struct record *record, bool kernel)
{
	return (struct context){
		space_at(profile->history, kernel ? KERNEL_PID : record->sample.pid, record->time),
		kernel ? profile->images.kernel : profile->images.nowhere,
		record->time,
	};
}

static void push_frame(struct profile *profile, const struct context *context, uint64_t address)
{
	struct stack *stack = profile->scratch;

	stack->frames[stack->depth++] =
		symbol_at(profile->history, context->space, address, context->time)
			?: &context->otherwise->unknown;
}

static void push_frames(struct profile *profile, const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	struct context context = enter(profile, record, sample->kernel);
	bool returns = false, first = true;

	push_frame(profile, &context, sample->address);
	for (size_t i = 0; i < sample->depth; i++) {
		uint64_t address = sample->chain[i];

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			context = enter(profile, record, address == (uint64_t)PERF_CONTEXT_KERNEL);
			returns = false;
			continue;
		}
		/* A call that ends a function returns into the next one, so look just before. */
		if (!first || address != sample->address)
			push_frame(profile, &context, address - returns);
		returns = true;
		first = false;
	}
}

static void add_sample(const struct record *record, void *context)
{
	const struct sample_record *sample = &record->sample;
	struct profile *profile = context;
	struct weight *total = &profile->totals[sample->event], *weight;
	struct stack *stack = profile->scratch;

	if (sample->period > INT64_MAX - total->count) {
		reader_fail(profile->reader, "is damaged: its periods add up to more than 2^63");
		return;
	}
	stack->event = sample->event;
	stack->depth = 0;
	stack->pid = sample->pid;
	stack->tid = sample->tid;
	stack->thread = thread_name_at(profile->history, sample->tid, record->time);
	push_frames(profile, record);

	weight = table_get(&profile->stacks, stack, stack_size(stack->depth));
	weight->samples++;
	weight->count += sample->period;
	total->samples++;
	total->count += sample->period;
}

struct profile *profile_read(FILE *file, const char *kallsyms)
{
	struct profile *profile = zeroed(1, sizeof(*profile));

	profile->reader = reader_new(file);
	images_init(&profile->images, profile->reader, kallsyms);
	profile->history = history_new(&profile->images);
	profile->stacks = TABLE_OF(struct weight);
	profile->totals = zeroed(profile->reader->events.count, sizeof(*profile->totals));
	profile->scratch = zeroed(1, stack_size(MAX_FRAMES));

	if (reader_walk(profile->reader, false, note_record, profile)) {
		history_settle(profile->history);
		reader_walk(profile->reader, true, add_sample, profile);
	}
	return profile;
}

void profile_free(struct profile *profile)
{
	free(profile->scratch);
	free(profile->totals);
	table_clear(&profile->stacks, NULL);
	history_free(profile->history);
	images_release(&profile->images);
	reader_free(profile->reader);
	free(profile);
}

void profile_walk(const struct profile *profile, size_t event,
		  void (*visit)(const struct stack *stack, struct weight weight, void *context),
		  void *context)
{
	for (size_t i = 0; i < profile->stacks.values.count; i++) {
		const struct weight *weight = profile->stacks.values.items[i];
		const struct stack *stack = table_key(&profile->stacks, weight);

		if (stack->event == event)
			visit(stack, *weight, context);
	}
}
