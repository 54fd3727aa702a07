// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Any bytes as a recording, through every way that report prints one. */
#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *sink;
	FILE *file = must(fmemopen((void *)data, size, "r"));
	/* Not the running kernel's symbols, which take too long to read. */
	struct profile *profile = profile_read(file, "/dev/null");

	if (!sink)
		sink = must(fopen("/dev/null", "w"));
	for (size_t event = 0; !profile->reader->error[0] && event < profile->reader->events.count;
	     event++) {
		if (event && !profile->totals[event].samples)
			continue;
		print_tables(sink, profile, event, 1);
		json_decref(tables_as_json(profile, event));
		print_folded(sink, profile, event);
		print_flame_graph(sink, profile, event);
	}
	profile_free(profile);
	fclose(file);
	return 0;
}
