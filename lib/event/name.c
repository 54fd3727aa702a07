// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Names with unit masks and modifiers, as libpfm4, Intel and perf spell them. */
#include "parse.h"

#include <stdio.h>
#include <string.h>

/* Events have unit masks of these names, so after an event's name they need "=1". */
#define LIKE_MASKS \
	(BIT(ATTR_USER) | BIT(ATTR_KERNEL) | BIT(ATTR_ANY) | BIT(ATTR_GUEST) | BIT(ATTR_HOST))

static const struct perf_modifier {
	char letter;
	const char *meaning;
	const char *other; /* what libpfm4 means by it */
} perf_modifiers[] = {
	{ 'h', "hypervisor mode", "host=1" },
	{ 'I', "not when idle", "inv=1" },
	{ 'e', "exclusive use of the PMU", "edge=1" },
	{ 'G', "only in guests", "guest=1" },
	{ 'H', "only in the host", "host=1" },
	{ 'p', "precise sampling", NULL },
	{ 'P', "the most precise sampling", NULL },
	{ 'S', "sample the group, which goes after '}'", NULL },
	{ 'D', "pin to the PMU", NULL },
	{ 'W', "weak group", NULL },
	{ 'b', "count through BPF", NULL },
	{ 'R', "retire latency", NULL },
};

static int parse_label(struct cursor *in, struct request *request)
{
	const char *start = in->at;

	if (*start == '\'' || *start == '"') {
		const char *end = strchr(start + 1, *start);

		if (!end)
			return fail_here(in, "this quote is not closed");
		request->label = start + 1;
		request->label_length = (size_t)(end - start - 1);
		in->at = end + 1;
	} else {
		request->label = start;
		request->label_length = strcspn(start, ",/:}~ \t\r\n");
		in->at += request->label_length;
	}
	return request->label_length
		       ? 0
		       : fail_input(in->err, (int)(start - in->text), "the name is empty");
}

static int refuse_attribute(const struct cursor *in, size_t length)
{
	char word[64];
	struct nearest nearest = { .wanted = word };
	int code;

	if (!length)
		return fail_here(in, "expected an attribute");
	snprintf(word, sizeof(word), "%.*s", (int)length, in->at);
	code = fail_here(in, "unknown attribute '%s'", word);
	for (int i = 0; i < NR_ATTRIBUTES; i++)
		nearest_offer(&nearest, attribute_table[i].name);
	nearest_tell(&nearest, in->err);
	return code;
}

int parse_attribute(struct cursor *in, struct request *request, enum base base)
{
	size_t length = word_length(in->at);
	int attribute = find_attribute(in->at, length), start = position(in), code = 0;
	uint64_t value = 1;

	if (attribute < 0)
		return refuse_attribute(in, length);
	in->at += length;
	if (!take(in, '=')) {
		if (attribute == ATTR_NAME || attribute == ATTR_COUNTER)
			return fail_here(in, "%s needs a value", attribute_table[attribute].name);
		request->bare[!word_is(in->at - length, length, attribute_table[attribute].name)] |=
			BIT(attribute);
	} else if (attribute == ATTR_NAME) {
		value = 0;
		code = parse_label(in, request);
	} else if (attribute == ATTR_COUNTER) {
		code = scan_counter(in, base, &value);
	} else {
		code = scan_number(in, base, attribute_table[attribute].name, &value);
	}
	return code ?: request_set(request, attribute, value, start, in->err);
}

static const struct perf_modifier *find_perf_modifier(char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_modifiers); i++)
		if (perf_modifiers[i].letter == letter)
			return &perf_modifiers[i];
	return NULL;
}

/* perf runs its one-letter modifiers together. */
static bool is_perf_letters(const char *word, size_t length, bool libpfm_name)
{
	/* After one of libpfm4's names, these are its own modifiers, or unit masks. */
	if (libpfm_name && (length == 1 ? !!strchr("eIS", *word) : !strchr("ukpUK", *word)))
		return false;
	for (size_t i = 0; i < length; i++)
		if (!strchr("ukUK", word[i]) && !find_perf_modifier(word[i]))
			return false;
	return true;
}

static int parse_perf_letters(struct cursor *in, struct request *request, size_t length)
{
	for (; length--; in->at++) {
		const struct perf_modifier *modifier = find_perf_modifier(*in->at);
		int code;

		if (modifier && modifier->other)
			return fail_here(
				in,
				"'%c' reads two ways: perf's modifier (%s), which rawpmc cannot honour; or libpfm4's, for which write %s",
				*in->at, modifier->meaning, modifier->other);
		if (modifier)
			return fail_here(in, "perf's modifier '%c' (%s) is not supported", *in->at,
					 modifier->meaning);
		code = request_set(request, strchr("uU", *in->at) ? ATTR_USER : ATTR_KERNEL, 1,
				   position(in), in->err);
		if (code)
			return code;
	}
	return 0;
}

static int parse_name_part(struct cursor *in, struct request *request)
{
	size_t length = word_length(in->at);
	int start = position(in);

	if (!length)
		return fail_here(in,
				 request->name[0] ? "expected a unit mask" : "expected an event");
	in->at += length;
	return request_add_name(request, in->at - length, length, start, in->err);
}

int parse_dotted(struct cursor *in, struct request *request)
{
	int code;

	do
		code = parse_name_part(in, request);
	while (!code && take(in, '.'));
	return code;
}

static bool is_mask(const char *word, size_t length)
{
	int attribute = find_attribute(word, length);

	if (length == 1)
		return attribute < 0 || strchr("EI", *word);
	return attribute < 0 || (BIT(attribute) & LIKE_MASKS) ||
	       attribute_table[attribute].max != 1 || !strncmp(word, "EDGE", length);
}

static int parse_modifier(struct cursor *in, struct request *request)
{
	bool libpfm_name = request->name[0] && request->preset == NO_PRESET;
	size_t length = word_length(in->at);

	if (!length)
		return fail_here(in, "expected a modifier or a unit mask after ':'");
	if (in->at[length] == '=')
		return parse_attribute(in, request, BASE_DECIMAL);
	if (is_perf_letters(in->at, length, libpfm_name))
		return parse_perf_letters(in, request, length);
	if (libpfm_name && is_mask(in->at, length))
		return parse_dotted(in, request);
	return parse_attribute(in, request, BASE_DECIMAL);
}

int parse_modifiers(struct cursor *in, struct request *request)
{
	int code;

	do
		code = parse_modifier(in, request);
	while (!code && take(in, ':'));
	return code;
}

int parse_name(struct cursor *in, struct request *request)
{
	size_t length = word_length(in->at);

	if (length && !strncmp(in->at + length, "::", 2)) {
		request->core_types = core_types_named(in->at, length);
		if (!request->core_types)
			snprintf(request->table, sizeof(request->table), "%.*s", (int)length,
				 in->at);
		in->at += length + 2;
	}
	return parse_dotted(in, request);
}
