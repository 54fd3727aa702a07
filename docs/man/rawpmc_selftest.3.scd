rawpmc_selftest(3)

; SPDX-License-Identifier: MIT OR GPL-2.0-only

# NAME

rawpmc_selftest, rawpmc_check_name, rawpmc_verdict_name - check each counter against loops of known length

# SYNOPSIS

; text
```
#include <rawpmc/rawpmc.h>

int rawpmc_selftest(const struct rawpmc_selftest_options *options,
        struct rawpmc_selftest_summary *summary,
        struct rawpmc_error *err);
const char *rawpmc_check_name(uint32_t check);
const char *rawpmc_verdict_name(uint32_t verdict);
```

# DESCRIPTION

*rawpmc_selftest*() visits each CPU on the calling thread, and reports every
check of every counter to the options' _callback_. *rawpmc_check_name*() and
*rawpmc_verdict_name*() give the words for a finding, or NULL past the last that
there is. The manual's _backends.md_ lists the checks and their tolerances.

# RETURN VALUE

0 means only that the test ran. The counters are sound if the summary has no
_failed_ check, and some _counted_.

# ERRORS

Those of *rawpmc_probe*(3), and:

*-ENXIO*
	A CPU of the list is offline, or not the caller's to use.

# SEE ALSO

*librawpmc*(3), *rawpmc_probe*(3), *rawpmc*(1)
