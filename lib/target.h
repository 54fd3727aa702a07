/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The threads or CPUs that bind options name. */
#ifndef TARGET_H
#define TARGET_H

#include <stdbool.h>

#include <rawpmc/machine.h>

/* In rising order. The caller frees ids, which is NULL after a failure. */
struct targets {
	int32_t *ids;
	size_t count;
};

int targets_find(const struct rawpmc_bind_options *options, struct targets *targets,
		 struct rawpmc_error *err);
bool targets_have(const struct targets *targets, int32_t id);

#endif
