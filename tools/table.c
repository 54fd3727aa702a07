// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "table.h"

#include <stddef.h>
#include <string.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct table_entry {
	struct table_entry *next;
	uint64_t hash;
	size_t key_length;
	uint64_t value[]; /* then the key */
};

static size_t key_offset(const struct table *table)
{
	return (table->value_size + 7) & ~(size_t)7;
}

static struct table_entry *entry_of(void *value)
{
	return (struct table_entry *)((char *)value - offsetof(struct table_entry, value));
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static uint64_t hash_bytes(const char *bytes, size_t length)
{
	uint64_t hash = length, word;

	for (; length >= sizeof(word); bytes += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; length; length--)
		word = word << 8 | (uint8_t)bytes[length - 1];
	return mix(hash, word);
}

const void *table_key(const struct table *table, const void *value)
{
	return (const char *)value + key_offset(table);
}

void *table_find(const struct table *table, const void *key, size_t length)
{
	uint64_t hash = hash_bytes(key, length);
	struct table_entry *entry;

	if (!table->nr_buckets)
		return NULL;
	for (entry = table->buckets[hash & (table->nr_buckets - 1)]; entry; entry = entry->next) {
		if (entry->hash == hash && entry->key_length == length &&
		    !memcmp(table_key(table, entry->value), key, length))
			return entry->value;
	}
	return NULL;
}

static void link_entry(struct table *table, struct table_entry *entry)
{
	struct table_entry **bucket = &table->buckets[entry->hash & (table->nr_buckets - 1)];

	entry->next = *bucket;
	*bucket = entry;
}

static void add_buckets(struct table *table)
{
	free(table->buckets);
	table->nr_buckets = table->nr_buckets ? 4 * table->nr_buckets : 16;
	table->buckets = zeroed(table->nr_buckets, sizeof(struct table_entry *));
	for (size_t i = 0; i < table->values.count; i++)
		link_entry(table, entry_of(table->values.items[i]));
}

void *table_get(struct table *table, const void *key, size_t length)
{
	void *value = table_find(table, key, length);
	struct table_entry *entry;

	if (value)
		return value;
	if (table->values.count >= table->nr_buckets)
		add_buckets(table);
	entry = zeroed(1, sizeof(*entry) + key_offset(table) + length + 1);
	entry->hash = hash_bytes(key, length);
	entry->key_length = length;
	memcpy((char *)entry->value + key_offset(table), key, length);
	link_entry(table, entry);
	APPEND(table->values, entry->value);
	return entry->value;
}

void table_clear(struct table *table, void (*release)(void *value))
{
	for (size_t i = 0; i < table->values.count; i++) {
		if (release)
			release(table->values.items[i]);
		free(entry_of(table->values.items[i]));
	}
	free(table->values.items);
	free(table->buckets);
	*table = (struct table){ .value_size = table->value_size };
}
