// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "set.h"

bool set_release_runtime(struct rawpmc_set *set)
{
	return !set->binding;
}
