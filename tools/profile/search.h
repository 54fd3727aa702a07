/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef TOOL_SEARCH_H
#define TOOL_SEARCH_H

#include <stddef.h>
#include <stdint.h>

/* Of structures sorted by a first member of 64 bits, how many have one that is at most the key. */
static inline size_t count_up_to(const void *items, size_t count, size_t size, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define COUNT_UP_TO(array, key) \
	count_up_to((array).items, (array).count, sizeof(*(array).items), key)

#endif
