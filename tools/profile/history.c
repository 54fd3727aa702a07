// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "history.h"

#include <string.h>

#include "search.h"
#include "text.h"

struct mapping {
	uint64_t start, end, offset, time;
	uint64_t reach; /* the highest end of this mapping and those that start below it */
	size_t order;
	struct image *image;
};

struct space {
	ARRAY(struct mapping) mappings;
	const struct space *parent; /* whose mappings it had from the fork on */
	uint64_t fork_time;
};

/* What a process id or thread id stood for from some time on. */
struct era {
	uint64_t since;
	void *subject;
};

struct timeline {
	ARRAY(struct era) eras;
};

struct change {
	struct record record; /* its strings are gone: see subject */
	size_t order;
	void *subject; /* the image or the name */
};

struct history {
	struct images *images;
	ARRAY(struct change) changes;
	struct table spaces_of_pid, names_of_tid; /* of timelines */
	struct table names;
};

struct history *history_new(struct images *images)
{
	struct history *history = zeroed(1, sizeof(*history));

	history->images = images;
	history->spaces_of_pid = TABLE_OF(struct timeline);
	history->names_of_tid = TABLE_OF(struct timeline);
	return history;
}

static void release_timeline(void *value)
{
	free(((struct timeline *)value)->eras.items);
}

static void release_spaces(void *value)
{
	struct timeline *timeline = value;

	for (size_t i = 0; i < timeline->eras.count; i++) {
		struct space *space = timeline->eras.items[i].subject;

		free(space->mappings.items);
		free(space);
	}
	release_timeline(timeline);
}

void history_free(struct history *history)
{
	table_clear(&history->spaces_of_pid, release_spaces);
	table_clear(&history->names_of_tid, release_timeline);
	table_clear(&history->names, NULL);
	free(history->changes.items);
	free(history);
}

/* The table has values of no size, so each is its key. */
static char *intern_name(struct history *history, const char *bytes)
{
	char *name = printable(bytes), *interned = table_get(&history->names, name, strlen(name));

	free(name);
	return interned;
}

void history_note(struct history *history, const struct record *record)
{
	struct change change = { .record = *record, .order = history->changes.count };

	if (record->type == PERF_RECORD_MMAP)
		change.subject = image_of_mapping(history->images, &record->mapping);
	else if (record->type == PERF_RECORD_COMM)
		change.subject = intern_name(history, record->name.name);
	else if (record->type != PERF_RECORD_FORK)
		return;
	APPEND(history->changes, change);
}

/* Before its first era, an id stands for what it stood for then. */
static void *subject_at(const struct table *timelines, uint32_t id, uint64_t time)
{
	const struct timeline *timeline = table_find(timelines, &id, sizeof(id));
	size_t begun;

	if (!timeline)
		return NULL;
	begun = COUNT_UP_TO(timeline->eras, time);
	return timeline->eras.items[begun ? begun - 1 : 0].subject;
}

static void begin_era(struct table *timelines, uint32_t id, uint64_t time, void *subject)
{
	struct timeline *timeline = table_get(timelines, &id, sizeof(id));

	APPEND(timeline->eras, (struct era){ time, subject });
}

static struct space *begin_space(struct history *history, uint32_t pid, uint64_t time)
{
	struct space *space = zeroed(1, sizeof(*space));

	begin_era(&history->spaces_of_pid, pid, time, space);
	return space;
}

static void apply_mapping(struct history *history, const struct change *change)
{
	const struct mapping_record *record = &change->record.mapping;
	uint32_t pid = record->kernel ? KERNEL_PID : record->pid;
	uint64_t time = change->record.time;
	struct space *space =
		subject_at(&history->spaces_of_pid, pid, time) ?: begin_space(history, pid, time);
	struct mapping mapping = {
		.start = record->start,
		.offset = record->kernel ? record->start : record->offset,
		.time = time,
		.order = change->order,
		.image = change->subject,
	};

	if (__builtin_add_overflow(record->start, record->length, &mapping.end))
		mapping.end = UINT64_MAX;
	APPEND(space->mappings, mapping);
}

static void apply_fork(struct history *history, const struct fork_record *fork, uint64_t time)
{
	begin_era(&history->names_of_tid, fork->tid, time,
		  subject_at(&history->names_of_tid, fork->parent_tid, time));
	if (fork->pid != fork->parent_pid) {
		const struct space *parent = space_at(history, fork->parent_pid, time);

		*begin_space(history, fork->pid, time) =
			(struct space){ .parent = parent, .fork_time = time };
	}
}

static void apply(struct history *history, const struct change *change)
{
	const struct record *record = &change->record;

	if (record->type == PERF_RECORD_MMAP) {
		apply_mapping(history, change);
	} else if (record->type == PERF_RECORD_FORK) {
		apply_fork(history, &record->fork, record->time);
	} else {
		begin_era(&history->names_of_tid, record->name.tid, record->time, change->subject);
		if (record->name.exec)
			begin_space(history, record->name.pid, record->time);
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return ORDER(a->record.time, b->record.time) ?: ORDER(a->order, b->order);
}

static int compare_starts(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return ORDER(a->start, b->start);
}

static void index_space(struct space *space)
{
	uint64_t reach = 0;

	SORT(space->mappings, compare_starts);
	for (size_t i = 0; i < space->mappings.count; i++) {
		struct mapping *mapping = &space->mappings.items[i];

		if (reach < mapping->end)
			reach = mapping->end;
		mapping->reach = reach;
	}
}

void history_settle(struct history *history)
{
	SORT(history->changes, compare_changes);
	for (size_t i = 0; i < history->changes.count; i++)
		apply(history, &history->changes.items[i]);
	for (size_t i = 0; i < history->spaces_of_pid.values.count; i++) {
		const struct timeline *timeline = history->spaces_of_pid.values.items[i];

		for (size_t era = 0; era < timeline->eras.count; era++)
			index_space(timeline->eras.items[era].subject);
	}
}

const char *thread_name_at(const struct history *history, uint32_t tid, uint64_t time)
{
	const char *name = subject_at(&history->names_of_tid, tid, time);

	return name ?: tid ? UNKNOWN_NAME : "swapper";
}

const struct space *space_at(const struct history *history, uint32_t pid, uint64_t time)
{
	return subject_at(&history->spaces_of_pid, pid, time);
}

static bool replaces(const struct mapping *mapping, const struct mapping *other)
{
	return !other ||
	       (ORDER(mapping->time, other->time) ?: ORDER(mapping->order, other->order)) > 0;
}

/* The last one made over the address by then. */
static const struct mapping *find_mapping(const struct space *space, uint64_t address,
					  uint64_t time)
{
	const struct mapping *mappings = space->mappings.items, *found = NULL;
	size_t above = COUNT_UP_TO(space->mappings, address);

	while (above-- && mappings[above].reach > address) {
		const struct mapping *mapping = &mappings[above];

		if (address < mapping->end && mapping->time <= time && replaces(mapping, found))
			found = mapping;
	}
	return found;
}

struct symbol *symbol_at(const struct history *history, const struct space *space, uint64_t address,
			 uint64_t time)
{
	for (; space; time = space->fork_time, space = space->parent) {
		const struct mapping *mapping = find_mapping(space, address, time);

		if (mapping)
			return resolve(history->images, mapping->image,
				       address - mapping->start + mapping->offset);
	}
	return NULL;
}
