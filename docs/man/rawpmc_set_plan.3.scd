rawpmc_set_plan(3)

; SPDX-License-Identifier: MIT OR GPL-2.0-only

# NAME

rawpmc_set_plan, rawpmc_set_nr_passes, rawpmc_set_from_pass, rawpmc_set_get_write - place events on registers

# SYNOPSIS

; text
```
#include <rawpmc/rawpmc.h>

int rawpmc_set_plan(struct rawpmc_set *set,
        const struct rawpmc_plan_options *options,
        struct rawpmc_error *err);
size_t rawpmc_set_nr_passes(const struct rawpmc_set *set);
int rawpmc_set_from_pass(const struct rawpmc_set *set, size_t pass,
        struct rawpmc_set **subset, struct rawpmc_error *err);
int rawpmc_set_get_write(const struct rawpmc_set *set, size_t pass,
        unsigned int core_type, size_t index,
        struct rawpmc_write *write);
```

# DESCRIPTION

*rawpmc_set_plan*() chooses a counter for each event, which
*rawpmc_set_get_event*(3) then reports. It needs no hardware. A program that
only counts can leave planning to *rawpmc_bind*(3).

With *RAWPMC_PLAN_PASSES*, events that do not fit together are split into
passes. *rawpmc_set_nr_passes*() returns their number, and
*rawpmc_set_from_pass*() makes a new set of one, for the caller to bind and
free.

*rawpmc_set_get_write*() gives, one _index_ after another, the register writes
that would program a pass by hand. It makes none of them.

# ERRORS

*-ENOSPC*
	The events conflict. _events_ in _err_ lists a smallest group that does,
	and its _flags_ tell whether passes would help.

*-EBUSY*
	They would fit but for the busy registers, or the set is bound.

*-EOPNOTSUPP*
	An event needs *RAWPMC_PLAN_WHOLE_CORE*.

*-ENOENT*
	_index_ is past the last write.

# SEE ALSO

*librawpmc*(3), *rawpmc_set_new*(3), *rawpmc*(1)
