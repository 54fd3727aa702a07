// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* No structure of ours will ever be this large, so such a size was never set. */
#define MAX_SIZED 4096

void error_set(struct rawpmc_error *err, int code, enum rawpmc_reason reason, int offset,
	       const char *format, ...)
{
	struct rawpmc_error made = { .code = code, .reason = (int32_t)reason, .offset = offset };
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	vsnprintf(made.message, sizeof(made.message), format, args);
	va_end(args);
	*err = made;
}

void error_prepend(struct rawpmc_error *err, const char *format, ...)
{
	char rest[sizeof(err->message)];
	va_list args;

	if (!err)
		return;
	memcpy(rest, err->message, sizeof(rest));
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	error_append(err, "%s", rest);
}

void error_append(struct rawpmc_error *err, const char *format, ...)
{
	va_list args;
	size_t used;

	if (!err)
		return;
	used = strlen(err->message);
	va_start(args, format);
	vsnprintf(err->message + used, sizeof(err->message) - used, format, args);
	va_end(args);
}

static size_t size_of(const void *sized)
{
	size_t size = *(const size_t *)sized;

	return size >= sizeof(size) && size <= MAX_SIZED ? size : 0;
}

int sized_in(void *ours, size_t our_size, const void *theirs, struct rawpmc_error *err)
{
	size_t size;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	size = size_of(theirs);
	if (!size)
		return fail_input(err, -1, "a structure's size field is not set to its size");
	for (size_t i = our_size; i < size; i++)
		if (((const char *)theirs)[i])
			return fail(err, E2BIG, RAWPMC_UNSUPPORTED,
				    "an option is set that this version of librawpmc lacks");
	memcpy(ours, theirs, size < our_size ? size : our_size);
	return 0;
}

int sized_out(void *theirs, const void *ours, size_t our_size)
{
	size_t size = theirs ? size_of(theirs) : 0;

	if (!size)
		return -EINVAL;
	memset(theirs, 0, size);
	memcpy(theirs, ours, size < our_size ? size : our_size);
	*(size_t *)theirs = size;
	return 0;
}
