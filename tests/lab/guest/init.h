// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The first process of a guest.
#ifndef LAB_INIT_H
#define LAB_INIT_H

#include <stddef.h>

#include "../calls.h"

// A list that ends with NULL.
struct words {
	char **word;
	size_t count;
};

// What tests/lab/run asks for. Paths are the host's, and mean the same in the guest.
struct job {
	const char *root, *share, *directory, *module, *module_arguments;
	const char *build, *guest_build; // the second takes the place of the first
	long long time;
	struct words visible, environment, command;
};

// Ends the run as the lab's own failure if a call's result is negative.
long must(long result, const char *what);

long transfer(enum lab_call call, enum lab_channel channel, const void *bytes, size_t length);
void enter_host_files(const struct job *job);
int run_command(const struct job *job);

#endif
