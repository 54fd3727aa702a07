/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Names and numbers as people, spreadsheets and browsers should get them. */
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <stdint.h>
#include <stdio.h>

/* A copy that is valid UTF-8 with no control characters: other bytes become \xNN. */
char *printable(const char *bytes);

struct digits {
	char text[32];
};

/* With commas between thousands, whatever the locale. */
struct digits grouped(uint64_t value);

/* Quoted if it holds the separator or a quote, and never a formula to a spreadsheet. */
void print_csv_field(FILE *out, const char *text, const char *separator);
void print_xml_text(FILE *out, const char *text, size_t length);

#endif
