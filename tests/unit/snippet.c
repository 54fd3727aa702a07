// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The shorthand in rawpmc bench's snippets. */
#include <criterion/criterion.h>
#include <string.h>

#include "bench/bench.h"

static void assert_code(const char *text, const char *bytes, size_t length)
{
	struct code code = { 0 };

	cr_assert_eq(assemble("--asm", text, false, &code), 0, "%s", text);
	cr_assert_eq(code.length, length, "%s", text);
	cr_assert_arr_eq(code.bytes, bytes, length, "%s", text);
	free(code.bytes);
}

#define ASSERT_CODE(text, bytes) assert_code(text, bytes, sizeof(bytes) - 1)

Test(snippet, nops_and_repetitions)
{
	ASSERT_CODE("|1|2; |3", "\x90\x66\x90\x0f\x1f\x00");
	ASSERT_CODE("|10", "\x66\x66\x0f\x1f\x84\0\0\0\0\0");
	ASSERT_CODE("2*|cld; 2*|stc||; clc", "\xfc\xf9\xf9\xfc\xf9\xf9\xf8");
	ASSERT_CODE("3*||2|", "\x66\x90\x66\x90\x66\x90");
	ASSERT_CODE("0*|cld| 010*|stc|", "\xf9\xf9\xf9\xf9\xf9\xf9\xf9\xf9\xf9\xf9");
	ASSERT_CODE("mov al, 4|2", "\xb0\x06");
}
