// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "alloc.h"

char *printable(const char *bytes)
{
	static locale_t utf8;
	size_t left = strlen(bytes);
	char *text = zeroed(left + 1, sizeof("\\xNN") - 1), *end = text;
	locale_t previous;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	while (left) {
		wchar_t character;
		size_t length = mbrtowc(&character, bytes, left, &(mbstate_t){ 0 });

		if (length <= left && iswprint(character)) {
			end = mempcpy(end, bytes, length);
		} else {
			end += sprintf(end, "\\x%02x", (uint8_t)*bytes);
			length = 1;
		}
		bytes += length;
		left -= length;
	}
	uselocale(previous);
	return must(realloc(text, end - text + 1));
}

struct digits grouped(uint64_t value)
{
	struct digits plain, result = { "" };
	int length = sprintf(plain.text, "%" PRIu64, value);
	char *end = result.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = plain.text[i];
	}
	return result;
}

void print_csv_field(FILE *out, const char *text, const char *separator)
{
	bool quoted = strstr(text, separator) || strchr(text, '"');

	if (quoted)
		fputc('"', out);
	if (strspn(text, "=+-@"))
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
}

void print_xml_text(FILE *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"'", text[i]))
			fprintf(out, "&#%d;", text[i]);
		else
			fputc(text[i], out);
	}
}
