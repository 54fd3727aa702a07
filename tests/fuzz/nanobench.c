// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "fuzz.h"

#include <string.h>

void fuzz(const char *cpu, char *text)
{
	struct rawpmc_set *set = new_set(cpu);
	size_t length = strlen(text);
	struct rawpmc_error err;
	struct adder adder;

	if (!adder_begin(&adder, set, NULL, &err))
		check_error(adder_end(&adder, add_config_text(&adder, "input", text)), &err,
			    length);
	check_set(set);
}
