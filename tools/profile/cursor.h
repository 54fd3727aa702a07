/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Takes fields from a buffer. Past its end they are zero, and overrun is set. */
#ifndef TOOL_CURSOR_H
#define TOOL_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const char *at;
	size_t left;
	bool overrun;
};

/* Returns the first of the items, or NULL. */
static inline const void *take_items(struct cursor *cursor, uint64_t count, size_t size)
{
	const char *items = cursor->at;

	if (count > cursor->left / size) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += count * size;
	cursor->left -= count * size;
	return items;
}

static inline void take_into(struct cursor *cursor, void *field, size_t size)
{
	const void *bytes = take_items(cursor, size, 1);

	if (bytes)
		memcpy(field, bytes, size);
	else
		memset(field, 0, size);
}

static inline uint32_t take_u32(struct cursor *cursor)
{
	uint32_t value;

	take_into(cursor, &value, sizeof(value));
	return value;
}

static inline uint64_t take_u64(struct cursor *cursor)
{
	uint64_t value;

	take_into(cursor, &value, sizeof(value));
	return value;
}

/* A string that ends within the next size bytes. */
static inline const char *take_string(struct cursor *cursor, size_t size)
{
	const char *text = take_items(cursor, size, 1);

	if (text && memchr(text, 0, size))
		return text;
	cursor->overrun = true;
	return "";
}

#endif
