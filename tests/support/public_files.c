// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "public_files.h"

#include <criterion/criterion.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const char *public_file(const char *name)
{
	static char path[PATH_MAX];
	char relative[PATH_MAX];

	snprintf(relative, sizeof(relative), "../shared/%s", name);
	if (!realpath(relative, path))
		cr_skip_test("%s is absent", relative);
	return path;
}
