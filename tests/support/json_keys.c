// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "json_keys.h"

#include <criterion/criterion.h>
#include <string.h>

static bool has_type(const json_t *value, const char *type)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "object",   [JSON_ARRAY] = "list", [JSON_STRING] = "string",
		[JSON_INTEGER] = "integer", [JSON_REAL] = "real",  [JSON_TRUE] = "boolean",
		[JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
	};

	if (!strcmp(type, "strings"))
		return json_is_string(json_array_get(value, 0));
	return !strcmp(type, names[json_typeof(value)]);
}

static bool has_key(const json_t *value, const char *path)
{
	size_t length = strcspn(path, ".:"), i;
	const json_t *item;

	json_array_foreach(value, i, item) {
		if (has_key(item, path))
			return true;
	}
	item = json_object_getn(value, path, length);
	return item && (path[length] == ':' ? has_type : has_key)(item, path + length + 1);
}

void expect_keys(const json_t *value, const char *keys)
{
	char *list = strdup(keys), *rest = list, *text = json_dumps(value, 0);

	while (rest) {
		const char *key = strsep(&rest, " ");

		cr_expect(has_key(value, key), "no %s in %.2000s", key, text);
	}
	free(text);
	free(list);
}
