/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A caller's array of sized structures, whose first size is the stride of all. */
#ifndef ARRAY_H
#define ARRAY_H

#include <stdbool.h>

#include "error.h"

static inline bool has_stride(const void *array)
{
	size_t stride = array ? *(const size_t *)array : 0;

	return stride > sizeof(size_t) && stride % sizeof(size_t) == 0;
}

static inline void store_element(void *array, size_t index, const void *ours, size_t our_size)
{
	size_t stride = *(size_t *)array;
	size_t *element = (size_t *)((char *)array + index * stride);

	*element = stride;
	sized_out(element, ours, our_size);
}

#endif
