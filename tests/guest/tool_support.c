// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "tool_support.h"

json_t *stat_json(const char *arguments)
{
	json_t *result = parse_json(run_ok(STAT "--json %s", arguments).err);

	cr_assert_str_eq(text_in(result, "backend"), "module");
	return result;
}

static json_t *member(const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	cr_assert_not_null(value, "no '%s' in %s", key, json_dumps(object, 0));
	return value;
}

json_t *event_at(const json_t *object, size_t index)
{
	return json_array_get(member(object, "events"), index);
}

json_int_t integer_in(const json_t *object, const char *key)
{
	return json_integer_value(member(object, key));
}

const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(member(object, key));
}

json_int_t count_in(const json_t *object, size_t index)
{
	const json_t *event = event_at(object, index);

	cr_assert_str_eq(text_in(event, "status"), "exact", "%s", json_dumps(event, 0));
	return integer_in(event, "count");
}

void expect_between(double value, double least, double most, const char *what)
{
	cr_expect(value >= least && value <= most, "%s: %.15g, not %.15g to %.15g", what, value,
		  least, most);
}

void expect_count(const json_t *object, size_t index, json_int_t count)
{
	expect_between((double)count_in(object, index), (double)count, (double)count,
		       text_in(event_at(object, index), "name"));
}
