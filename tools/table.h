/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A hash table from byte strings to values of one size. Entries never move and never leave. */
#ifndef TOOL_TABLE_H
#define TOOL_TABLE_H

#include <stdint.h>

#include "alloc.h"

struct table {
	size_t value_size;
	ARRAY(void *) values; /* in order of arrival */
	struct table_entry **buckets;
	size_t nr_buckets;
};

#define TABLE_OF(type) ((struct table){ .value_size = sizeof(type) })

/* The key's value, or NULL. */
void *table_find(const struct table *table, const void *key, size_t length);
/* The key's value, which is zeroed if the key is new. */
void *table_get(struct table *table, const void *key, size_t length);
/* The table's own copy of a value's key, followed by a zero byte. */
const void *table_key(const struct table *table, const void *value);
/* Calls release, unless it is NULL, on each value. The table is then empty. */
void table_clear(struct table *table, void (*release)(void *value));

#endif
