// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "to_json.h"

#include <inttypes.h>

#include "alloc.h"
#include "text.h"

json_t *json_text(const char *bytes)
{
	char *text = printable(bytes);
	json_t *string = json_string(text);

	free(text);
	return string;
}

json_t *json_hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

void print_json(FILE *out, json_t *object)
{
	json_dumpf(must(object), out, JSON_INDENT(2) | JSON_DIGITS);
	fputc('\n', out);
	json_decref(object);
}
