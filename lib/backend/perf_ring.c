// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Perf's sample rings, and their records turned into the module's. */
#include <asm/perf_regs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>

#include "backend/perf.h"
#include "error.h"
#include "system.h"

#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which headers before Linux 6.0 lack */

/* In the order in which a sample has them, and before its optional parts. */
#define PLAIN_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* Walks a ring by words, round its end. */
struct walk {
	const uint64_t *data;
	uint64_t mask, at;
};

static size_t map_size(const struct perf_session *perf)
{
	return (perf->sampling->pages + (size_t)1) * PAGE_BYTES;
}

static int check_sampling(const struct perf_session *perf, struct rawpmc_error *err)
{
	bool one_group = perf->options->target == RAWPMC_CPUS || follows_one_thread(perf->options);

	if (perf->sampling->flags & RAWPMC_SAMPLER_RANDOMISE)
		return perf_refuse("a randomised period", err);
	if ((perf->sampling->fields & RAWPMC_FIELD_VALUES) &&
	    (!one_group || perf->set->pmu->nr_core_types > 1))
		return perf_refuse(
			"values in the samples of a process, its children or a hybrid CPU", err);
	return 0;
}

int perf_make_rings(struct session *session, const struct rawpmc_sampler_options *options,
		    struct rawpmc_error *err)
{
	struct perf_session *perf = perf_of(session);
	struct targets *cpus = &perf->ring_cpus;
	size_t count = 1;
	int code;

	perf->sampling = options;
	code = check_sampling(perf, err);
	if (!code && !follows_one_thread(perf->options))
		code = targets_find(&(struct rawpmc_bind_options){ .target = RAWPMC_CPUS }, cpus,
				    err);
	if (code)
		return code;
	if (cpus->count)
		count += cpus->ids[cpus->count - 1];
	perf->rings = calloc(count, sizeof(*perf->rings));
	if (!perf->rings)
		return fail_memory(err);
	perf->nr_rings = count;
	return (int)count;
}

void perf_ask_for_samples(const struct perf_session *perf, const struct rawpmc_slot *slot,
			  struct perf_event_attr *attr)
{
	uint32_t fields = perf->sampling->fields;

	attr->read_format |= FORMAT_LOST;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->watermark = 1;
	attr->wakeup_watermark = perf->sampling->watermark;
	if (!(slot->flags & RAWPMC_SLOT_SAMPLE))
		return;
	attr->freq = slot->rate != 0;
	attr->sample_period = slot->rate ?: slot->period;
	attr->sample_type = PLAIN_FIELDS | PERF_SAMPLE_REGS_USER |
			    (fields & RAWPMC_FIELD_VALUES ? PERF_SAMPLE_READ : 0) |
			    (fields & RAWPMC_FIELD_CALLCHAIN ? PERF_SAMPLE_CALLCHAIN : 0);
	attr->sample_regs_user = BIT(PERF_REG_X86_IP);
	attr->exclude_callchain_kernel = 1;
}

static int connect_event(struct perf_session *perf, struct perf_ring *ring, int fd,
			 struct rawpmc_error *err)
{
	void *map;

	if (ring->map)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd)
			       ? fail_system(err, "share perf's buffer")
			       : 0;
	map = mmap(NULL, map_size(perf), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		return perf_explain_map(err);
	*ring = (struct perf_ring){ map, fd };
	return 0;
}

int perf_connect_ring(struct perf_session *perf, const struct group *group, int32_t cpu,
		      struct rawpmc_error *err)
{
	struct event_id *ids =
		reallocarray(perf->ids, perf->nr_ids + group->nr_events, sizeof(*ids));
	size_t ring = MAX(cpu, 0);

	if (!ids)
		return fail_memory(err);
	perf->ids = ids;
	if (ring >= perf->nr_rings)
		return fail(err, ENXIO, RAWPMC_NO_TARGET, "CPU %d has just been offline", cpu);
	for (unsigned int i = 0; i < group->nr_events; i++) {
		int code = connect_event(perf, &perf->rings[ring], group->fds[i], err);

		if (code)
			return code;
		if (ioctl(group->fds[i], PERF_EVENT_IOC_ID, &ids[perf->nr_ids].id))
			return fail_system(err, "identify a perf event");
		ids[perf->nr_ids++].slot = group->slots[i];
	}
	return 0;
}

void perf_unmap_rings(struct perf_session *perf)
{
	for (size_t i = 0; i < perf->nr_rings; i++)
		if (perf->rings[i].map)
			munmap(perf->rings[i].map, map_size(perf));
}

static struct walk walk_from(const struct perf_event_mmap_page *map, uint64_t position)
{
	return (struct walk){ (const uint64_t *)((const char *)map + map->data_offset),
			      map->data_size / sizeof(uint64_t) - 1, position / sizeof(uint64_t) };
}

static uint64_t next_word(struct walk *walk)
{
	return walk->data[walk->at++ & walk->mask];
}

static struct perf_event_header next_header(struct walk *walk)
{
	uint64_t word = next_word(walk);
	struct perf_event_header header;

	memcpy(&header, &word, sizeof(header));
	return header;
}

static int compare_ids(const void *a, const void *b)
{
	uint64_t first = ((const struct event_id *)a)->id,
		 second = ((const struct event_id *)b)->id;

	return (first > second) - (first < second);
}

static size_t copy_values(struct walk *walk, uint64_t *words)
{
	size_t count = next_word(walk);

	walk->at += 2; /* the times */
	for (size_t i = 0; i < count; i++) {
		words[i] = next_word(walk);
		walk->at++; /* its losses */
	}
	return count;
}

/* Perf's chain begins with a marker and then the user-space address, which a user sample has. */
static size_t copy_callers(struct walk *walk, bool in_kernel, size_t most, uint64_t *words)
{
	size_t count = next_word(walk), skipped = in_kernel ? 1 : 2, depth = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t address = next_word(walk);

		if (i >= skipped && depth < most)
			words[depth++] = address;
	}
	return depth;
}

static size_t longest_record(const struct perf_session *perf)
{
	const struct rawpmc_sampler_options *options = perf->sampling;

	if (options->flags & RAWPMC_SAMPLER_COMPACT)
		return 1;
	return RECORD_WORDS + (options->fields ? RAWPMC_MAX_SLOTS + RAWPMC_MAX_DEPTH : 0);
}

static struct rawpmc_record read_plain_fields(const struct perf_session *perf, struct walk *walk)
{
	struct event_id key = { .id = next_word(walk) };
	const struct event_id *event =
		bsearch(&key, perf->ids, perf->nr_ids, sizeof(key), compare_ids);
	struct rawpmc_record record = { .type = RAWPMC_RECORD_SAMPLE,
					.slot = event->slot,
					.overflowed = 1U << event->slot,
					.words = RECORD_WORDS };
	uint64_t thread;

	record.address = next_word(walk);
	thread = next_word(walk);
	record.pid = (uint32_t)thread;
	record.tid = thread >> 32;
	record.time = next_word(walk);
	record.cpu = (uint32_t)next_word(walk);
	record.period = next_word(walk);
	return record;
}

/* Returns the length of what it stored. */
static size_t convert_sample(const struct perf_session *perf, struct walk *walk, bool in_kernel,
			     uint64_t *words)
{
	const struct rawpmc_sampler_options *options = perf->sampling;
	struct rawpmc_record record = read_plain_fields(perf, walk);

	if (options->fields & RAWPMC_FIELD_VALUES)
		record.words += copy_values(walk, words + record.words);
	if (options->fields & RAWPMC_FIELD_CALLCHAIN)
		record.words += copy_callers(walk, in_kernel, options->depth ?: RAWPMC_MAX_DEPTH,
					     words + record.words);
	if (in_kernel && (perf->set->events[record.slot].modes & RAWPMC_MODE_KERNEL)) {
		record.flags = RAWPMC_RECORD_KERNEL;
	} else if (in_kernel) {
		record.flags = RAWPMC_RECORD_SKID;
		record.address = next_word(walk) == PERF_SAMPLE_REGS_ABI_NONE ? 0 : next_word(walk);
	}
	if (options->flags & RAWPMC_SAMPLER_COMPACT) {
		*words = record.address;
		return 1;
	}
	memcpy(words, &record, sizeof(record));
	return record.words;
}

/* The acquire pairs with the barrier in Linux's perf_output_put_handle(). */
static uint64_t head_of(const struct perf_event_mmap_page *map)
{
	return __atomic_load_n(&map->data_head, __ATOMIC_ACQUIRE);
}

size_t perf_take(struct session *session, unsigned int ring, uint64_t *words, size_t room)
{
	struct perf_session *perf = perf_of(session);
	struct perf_event_mmap_page *map = perf->rings[ring].map;
	size_t length = 0, longest = longest_record(perf), samples = 0;
	uint64_t head, tail;

	if (!map)
		return 0;
	for (head = head_of(map), tail = map->data_tail;
	     tail != head && length + longest <= room;) {
		struct walk walk = walk_from(map, tail);
		struct perf_event_header header = next_header(&walk);
		bool in_kernel =
			(header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;

		if (header.type == PERF_RECORD_SAMPLE) {
			length += convert_sample(perf, &walk, in_kernel, words + length);
			samples++;
		} else if (header.type == PERF_RECORD_THROTTLE) {
			perf->gaps |= GAP_THROTTLED;
			perf->throttles++;
		}
		tail += header.size;
	}
	/* Pairs with Linux's load of the tail: we have finished with all before it. */
	__atomic_store_n(&map->data_tail, tail, __ATOMIC_RELEASE);
	perf->taken += samples;
	return length;
}

/* What a delivery takes meanwhile may be overwritten under us, and is left for it to count. */
static void count_unread(const struct perf_event_mmap_page *map, struct rawpmc_ioc_read *totals)
{
	uint64_t tail = __atomic_load_n(&map->data_tail, __ATOMIC_ACQUIRE), head = head_of(map);

	for (uint64_t at = tail; at != head;) {
		struct walk walk = walk_from(map, at);
		struct perf_event_header header = next_header(&walk);

		atomic_thread_fence(memory_order_acquire); /* keeps the check below last */
		if (__atomic_load_n(&map->data_tail, __ATOMIC_RELAXED) != tail)
			return;
		totals->produced += header.type == PERF_RECORD_SAMPLE;
		totals->throttled += header.type == PERF_RECORD_THROTTLE;
		at += header.size;
	}
}

void perf_count_records(struct perf_session *perf, struct rawpmc_ioc_read *totals)
{
	totals->produced = perf->taken + totals->lost;
	totals->throttled = perf->throttles;
	for (size_t i = 0; i < perf->nr_rings; i++)
		if (perf->rings[i].map)
			count_unread(perf->rings[i].map, totals);
	if (totals->throttled)
		perf->gaps |= GAP_THROTTLED;
}
