// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "sized_calls.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define WORD	  sizeof(size_t)
#define GROWTH	  (3 * WORD)
#define UNTOUCHED 0xa5

union room {
	size_t size;
	uint64_t aligned;
	unsigned char bytes[2048];
};

static const size_t wrong_sizes[] = { 0, 1, WORD, 2 * WORD + 1, 4096 + WORD, -WORD };

static union room room_for(size_t size)
{
	union room room;

	memset(&room, UNTOUCHED, sizeof(room));
	room.size = size;
	return room;
}

static void expect_all(const unsigned char *from, const unsigned char *end, unsigned char value,
		       size_t size)
{
	while (from < end && *from == value)
		from++;
	cr_assert(from >= end, "with size %zu, a byte is not %#x", size, value);
}

void expect_sized_results(sized_call *call, void *subject, size_t size, size_t count, size_t steady)
{
	union room whole = room_for(size);

	cr_assert_eq(call(subject, &whole), 0);
	for (size_t theirs = 2 * WORD; theirs <= size + GROWTH; theirs += WORD) {
		union room room = room_for(theirs);

		cr_assert_eq(call(subject, &room), 0, "size %zu", theirs);
		for (size_t i = 0; i < count; i++) {
			const unsigned char *element = room.bytes + i * theirs;

			cr_assert(!memcmp(element, &theirs, WORD));
			cr_assert(!memcmp(element + WORD, whole.bytes + i * size + WORD,
					  MIN(theirs, steady) - WORD),
				  "size %zu", theirs);
			expect_all(element + MIN(size, theirs), element + theirs, 0, theirs);
		}
		expect_all(room.bytes + count * theirs, room.bytes + sizeof(room), UNTOUCHED,
			   theirs);
	}
	for (size_t i = 0; i < sizeof(wrong_sizes) / WORD; i++) {
		union room room = room_for(wrong_sizes[i]);

		cr_assert_eq(call(subject, &room), -EINVAL, "size %zu", wrong_sizes[i]);
		expect_all(room.bytes + WORD, room.bytes + sizeof(room), UNTOUCHED, wrong_sizes[i]);
	}
}

/* What lies beyond an older program's structure is no valid option, so using it would show. */
void expect_sized_options(sized_call *call, void *subject, const void *options, size_t least,
			  int result)
{
	size_t size = *(const size_t *)options;

	for (size_t theirs = roundup(least, WORD); theirs <= size + GROWTH; theirs += WORD) {
		union room room = room_for(theirs);

		memset(room.bytes + WORD, 0, theirs - WORD);
		memcpy(room.bytes + WORD, (const char *)options + WORD, MIN(theirs, size) - WORD);
		cr_assert_eq(call(subject, &room), result, "size %zu", theirs);
		room.bytes[theirs - 1] = 1;
		if (theirs > size)
			cr_assert_eq(call(subject, &room), -E2BIG, "size %zu", theirs);
	}
	for (size_t i = 0; i < sizeof(wrong_sizes) / WORD; i++) {
		union room room = { .bytes = { 0 } };

		memcpy(&room, options, size);
		room.size = wrong_sizes[i];
		cr_assert_eq(call(subject, &room), -EINVAL, "size %zu", wrong_sizes[i]);
	}
}
