// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "set.h"

const struct rawpmc_slot *slots_of(const struct rawpmc_set *set, unsigned int *count);

const struct rawpmc_slot *slots_of(const struct rawpmc_set *set, unsigned int *count)
{
	*count = set->passes->nr_slots;
	return set->passes->slots;
}
