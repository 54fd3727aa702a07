rawpmc_count(3)

; SPDX-License-Identifier: MIT OR GPL-2.0-only

# NAME

rawpmc_count, rawpmc_start, rawpmc_stop, rawpmc_reset, rawpmc_read, rawpmc_read_results, rawpmc_status_name - count events

# SYNOPSIS

; text
```
#include <rawpmc/rawpmc.h>

int rawpmc_count(const char *events, struct rawpmc_set **set,
        struct rawpmc_error *err);
int rawpmc_start(struct rawpmc_set *set);
int rawpmc_stop(struct rawpmc_set *set);
int rawpmc_reset(struct rawpmc_set *set);
int rawpmc_read(struct rawpmc_set *set, uint64_t *values,
        size_t n);
int rawpmc_read_results(struct rawpmc_set *set,
        struct rawpmc_result *results, size_t n);
const char *rawpmc_status_name(uint32_t status);
```

# DESCRIPTION

*rawpmc_count*() makes a set of the comma-separated _events_, binds it to the
calling thread and starts it. Free it with *rawpmc_set_free*(3).

*rawpmc_start*() and *rawpmc_stop*() resume and suspend counting, and
*rawpmc_reset*() puts the counts back to their start values. Make these three
calls from one thread at a time.

*rawpmc_read*() stores the first _n_ counts, in the order in which the events
were added. *rawpmc_read_results*() gives each with its status, whose word
*rawpmc_status_name*() returns. Any thread may read at any time.

All but *rawpmc_count*() may be called from a signal handler.

# ERRORS

*rawpmc_count*() fails as *rawpmc_set_add*(3) and *rawpmc_bind*(3) do. The
others give:

*-ENODATA*
	From *rawpmc_read*(): the counts are stored, but one is not exact.

*-EBADF*
	The set is NULL, or not bound.

*-ECHILD*
	The set was inherited through *fork*(2).

*-ECANCELED*
	From *rawpmc_start*(): root has taken the PMU back.

# SEE ALSO

*librawpmc*(3), *rawpmc_read_fast*(3), *rawpmc_bench*(3)
