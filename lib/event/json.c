// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Reads one of Intel's JSON event lists, or Linux's copy of one. */
#include "file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "family/select.h"
#include "parse.h"

#define MAX_LIST 32

const uint32_t extra_msrs[4] = { 0x1a6, 0x1a7, 0x3f6, 0x3f7 };

struct reader {
	const json_t *object;
	const char *key; /* the field last read */
	struct rawpmc_error *err;
};

struct numbers {
	uint64_t value[MAX_LIST];
	unsigned int count;
};

static const char *text_of(const struct reader *r, const char *key)
{
	return json_string_value(json_object_get(r->object, key));
}

/* A field that is absent is an empty list, whose first value is 0. */
static int read_numbers(struct reader *r, const char *key, uint64_t max, struct numbers *list)
{
	const json_t *field = json_object_get(r->object, key);
	const char *text = json_string_value(field);
	struct cursor in = { text, text, r->err };
	int code = 0;

	*list = (struct numbers){ 0 };
	r->key = key;
	if (json_is_integer(field) && json_integer_value(field) >= 0)
		list->value[list->count++] = (uint64_t)json_integer_value(field);
	else if (field && !text && !json_is_null(field))
		return fail_input(r->err, -1, "%s is not a string", key);
	for (bool more = text && text[strspn(text, " \t")]; more; more = take(&in, ',')) {
		if (list->count == MAX_LIST)
			return fail_input(r->err, -1, "%s has too many values", key);
		skip_blanks(&in);
		code = scan_number(&in, BASE_DECIMAL, key, &list->value[list->count++]);
		if (code)
			return code;
		skip_blanks(&in);
		if (*in.at && *in.at != ',')
			return fail_input(r->err, -1, "%s has junk after its number", key);
	}
	for (unsigned int i = 0; i < list->count; i++)
		if (list->value[i] > max)
			return fail_input(r->err, -1, "%s is too wide for its field", key);
	return 0;
}

static int read_number(struct reader *r, const char *key, uint64_t max, uint64_t *value)
{
	struct numbers list;
	int code = read_numbers(r, key, max, &list);

	*value = list.value[0];
	return code || list.count <= 1 ? code : fail_input(r->err, -1, "%s cannot be a list", key);
}

static int read_counters(struct reader *r, const char *key, uint64_t *counters)
{
	struct numbers list;
	int code = read_numbers(r, key, RAWPMC_COUNTERS - 1, &list);

	for (unsigned int i = 0; !code && i < list.count; i++)
		*counters |= BIT(list.value[i]);
	return code;
}

/* Some older lists number the fixed counters from 1, so the first three are known by name. */
static int read_fixed(struct reader *r, const char *number, struct file_event *event)
{
	static const struct {
		const char *prefix;
		unsigned int counter;
	} known[] = { { "INST_RETIRED.", 0 },
		      { "CPU_CLK_UNHALTED.THREAD", 1 },
		      { "CPU_CLK_UNHALTED.CORE", 1 },
		      { "CPU_CLK_UNHALTED.REF", 2 } };
	struct cursor in = { number, number, r->err };
	uint64_t counter;

	r->key = "Counter";
	skip_blanks(&in);
	if (scan_number(&in, BASE_DECIMAL, "fixed counter", &counter) || counter >= 16 ||
	    in.at[strspn(in.at, " \t")])
		return fail_input(r->err, -1, "Counter names no fixed counter");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!strncasecmp(event->name, known[i].prefix, strlen(known[i].prefix)))
			counter = known[i].counter;
	event->select[0] = (event->select[0] & SELECT_ANY) | (counter + 1) << 8;
	return 0;
}

static int read_placement(struct reader *r, struct file_event *event)
{
	static const char fixed[] = "Fixed counter";
	const char *counter = text_of(r, "Counter");
	uint64_t alone;
	int code = read_number(r, "TakenAlone", 1, &alone);

	event->alone = alone;
	event->says_alone = json_object_get(r->object, "TakenAlone");
	counter = counter ? strcasestr(counter, fixed) : NULL;
	if (code || counter)
		return code ?: read_fixed(r, counter + strlen(fixed), event);
	return read_counters(r, "Counter", &event->counters)
		       ?: read_counters(r, "CounterHTOff", &event->counters_without_smt);
}

static int read_extra(struct reader *r, struct file_event *event)
{
	struct numbers msrs;
	int code = read_numbers(r, "MSRIndex", UINT32_MAX, &msrs);

	for (unsigned int i = 0; !code && i < msrs.count; i++) {
		unsigned int known = 0;

		while (known < ARRAY_SIZE(extra_msrs) && extra_msrs[known] != msrs.value[i])
			known++;
		if (known < ARRAY_SIZE(extra_msrs))
			event->aux |= BIT(RAWPMC_AUX_OFFCORE0 + known);
		else
			event->other_msr = (uint32_t)msrs.value[i] ?: event->other_msr;
	}
	if (!code && __builtin_popcountll(event->aux) > 1 && event->aux >> RAWPMC_AUX_LOAD_LATENCY)
		return fail_input(r->err, -1, "MSRIndex lists registers that are not alternatives");
	return code ?: read_number(r, "MSRValue", UINT64_MAX, &event->extra);
}

static int read_select(struct reader *r, struct file_event *event)
{
	static const struct {
		const char *key;
		unsigned int shift, width;
	} fields[] = { { "EdgeDetect", 18, 1 },	 { "AnyThread", 21, 1 }, { "Invert", 23, 1 },
		       { "CounterMask", 24, 8 }, { "Equal", 36, 1 },	 { "UMaskExt", 40, 8 } };
	struct numbers codes, umasks;
	uint64_t rest = 0, value;
	int code = read_numbers(r, "EventCode", 0xff, &codes)
			   ?: read_numbers(r, "UMask", 0xffff, &umasks);

	for (size_t i = 0; !code && i < ARRAY_SIZE(fields); i++) {
		code = read_number(r, fields[i].key, LOW_BITS(fields[i].width), &value);
		rest |= value << fields[i].shift;
	}
	if (code)
		return code;
	if (!codes.count && !umasks.count && !json_object_get(r->object, "Counter")) {
		r->key = "EventName";
		return fail_input(r->err, -1, "it has no EventCode");
	}
	/* Linux's copies keep UMaskExt in the upper half of UMask. */
	rest |= umasks.value[0] >> 8 << 40;
	event->select[0] = rest | codes.value[0] | (umasks.value[0] & 0xff) << 8;
	if (codes.count > 1 || umasks.count > 1)
		event->select[1] = rest | codes.value[codes.count > 1] |
				   (umasks.value[umasks.count > 1] & 0xff) << 8;
	return 0;
}

static int read_event(struct reader *r, struct file_event *event)
{
	const char *name = text_of(r, "EventName"), *unit = text_of(r, "Unit");
	size_t length;

	r->key = "EventName";
	name = name ? name + strspn(name, " \t") : "";
	length = strcspn(name, " \t");
	if (!length || length >= MAX_NAME - 1 || name[length + strspn(name + length, " \t")])
		return fail_input(r->err, -1, "EventName must be one word of at most %d bytes",
				  MAX_NAME - 2);
	event->name = strndup(name, length);
	event->description = strdup(text_of(r, "BriefDescription") ?: text_of(r, "PublicDescription") ?: "");
	if (!event->name || !event->description)
		return fail_memory(r->err);
	if (unit && !strncmp(unit, "cpu_", 4))
		event->core_type = !strcmp(unit, "cpu_atom");
	event->uncore = unit && strncmp(unit, "cpu", 3) != 0;
	if (event->uncore)
		return 0;
	return read_select(r, event) ?: read_extra(r, event) ?: read_placement(r, event);
}

/* jansson keeps no positions, so this finds the line of a key of the index-th event. */
static unsigned int line_of(const char *text, size_t index, const char *key)
{
	const char *list =
		*(text + strspn(text, " \t\r\n")) == '{' ? strstr(text, "\"Events\"") : text;
	const char *at = list ? strchr(list, '[') : NULL, *found;
	unsigned int line = 1;
	json_error_t end = { 0 };

	for (size_t i = 0; at && i <= index; i++) {
		at += end.position;
		at += strspn(at, " \t\r\n") + 1;
		json_decref(json_loads(at, JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, &end));
		if (end.position < 0 ||
		    strnlen(at, (size_t)end.position + 1) <= (size_t)end.position)
			return 0;
	}
	if (!at)
		return 0;
	found = memmem(at, (size_t)end.position, key, strlen(key));
	for (at = found ?: at + strspn(at, " \t\r\n"); text < at; text++)
		line += *text == '\n';
	return line;
}

static int read_events(struct event_file *file, const char *path, const char *text,
		       const json_t *list, unsigned int core_type, struct rawpmc_error *err)
{
	const json_t *object;
	size_t index;

	json_array_foreach(list, index, object) {
		struct reader reader = { object, "", err };
		struct file_event *event = &file->events[file->count];
		char key[32];
		int code;

		/* Linux keeps metrics and counter totals among its events. */
		if (!json_object_get(object, "EventName") &&
		    (json_object_get(object, "MetricName") ||
		     json_object_get(object, "CountersNumGeneric")))
			continue;
		event->core_type = (uint8_t)core_type;
		file->by_name[file->count++] = event;
		code = read_event(&reader, event);
		if (!code)
			continue;
		if (event->name)
			error_prepend(err, "%s: ", event->name);
		if (err)
			err->offset = -1;
		snprintf(key, sizeof(key), "\"%s\"", reader.key);
		return fail_in_file(err, code, path, line_of(text, index, key));
	}
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	const struct file_event *a = *(const struct file_event *const *)left;
	const struct file_event *b = *(const struct file_event *const *)right;

	return strcasecmp(a->name, b->name) ?: (a > b) - (a < b);
}

static int read_list(struct event_file *file, const char *path, const char *text,
		     const json_t *list, unsigned int core_type, struct rawpmc_error *err)
{
	size_t count = json_array_size(list);
	int code;

	if (!json_is_array(list))
		return fail_input(err, -1, "%s: not an event list: it has no \"Events\" array",
				  path);
	file->events = calloc(count + 1, sizeof(*file->events));
	file->by_name = calloc(count + 1, sizeof(const struct file_event *));
	if (!file->events || !file->by_name)
		return fail_memory(err);
	code = read_events(file, path, text, list, core_type, err);
	if (!code)
		qsort(file->by_name, file->count, sizeof(const struct file_event *), compare_names);
	return code;
}

/* Counted in the text, since a list that is too long takes seconds to parse. */
static int check_length(const char *path, const char *text, struct rawpmc_error *err)
{
	size_t count = 0;

	for (const char *at = text; (at = strstr(at, "\"EventName\"")); at++)
		count++;
	if (count <= MAX_EVENTS)
		return 0;
	return fail(err, E2BIG, RAWPMC_BAD_INPUT,
		    "%s: it has %zu events, and a file is limited to 10,000", path, count);
}

int parse_event_file(struct event_file **files, const char *path, const char *text,
		     unsigned int core_type, struct rawpmc_error *err)
{
	json_error_t error;
	struct event_file *file;
	json_t *root;
	int code = check_length(path, text, err);

	if (code)
		return code;
	root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (!root)
		return fail_in_file(err, fail_input(err, -1, "not valid JSON: %s", error.text),
				    path, error.line > 0 ? (unsigned int)error.line : 0);
	file = calloc(1, sizeof(*file));
	code = file ? read_list(file, path, text,
				json_is_array(root) ? root : json_object_get(root, "Events"),
				core_type, err)
		    : fail_memory(err);
	json_decref(root);
	if (code) {
		event_files_free(file);
		return code;
	}
	file->next = *files;
	*files = file;
	return 0;
}

void event_files_free(struct event_file *files)
{
	while (files) {
		struct event_file *next = files->next;

		for (size_t i = 0; i < files->count; i++) {
			free(files->events[i].name);
			free(files->events[i].description);
		}
		free(files->events);
		free(files->by_name);
		free(files);
		files = next;
	}
}
