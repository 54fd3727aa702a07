rawpmc_read_fast(3)

; SPDX-License-Identifier: MIT OR GPL-2.0-only

# NAME

rawpmc_read_fast, rawpmc_read_fast_all, rawpmc_reader, rawpmc_reader_read, rawpmc_reader_read_all - read counters with RDPMC

# SYNOPSIS

; text
```
#include <rawpmc/rawpmc.h>

int rawpmc_read_fast(const struct rawpmc_reader *reader,
        unsigned index, uint64_t *value);
int rawpmc_read_fast_all(const struct rawpmc_reader *reader,
        uint64_t *values, size_t n);
const struct rawpmc_reader *rawpmc_reader(struct rawpmc_set *set);
int rawpmc_reader_read(const struct rawpmc_reader *reader,
        unsigned index, uint64_t *value);
int rawpmc_reader_read_all(const struct rawpmc_reader *reader,
        uint64_t *values, size_t n);
```

# DESCRIPTION

*rawpmc_reader*() returns the reader of a set; ask for it once the set is bound.
It is never NULL, and lasts as long as the set.

*rawpmc_read_fast*() reads the event at _index_, and *rawpmc_read_fast_all*()
the first _n_ at one moment. Both are inline, and make no call at all on the
thread that the set counts. Wherever RDPMC cannot serve they ask the library, so
they are always right, if slower; *rawpmc_get_bind_info*(3) says when that is
so. They have no fence.

*rawpmc_reader_read*() and *rawpmc_reader_read_all*() are the same two as
exported functions, for other languages.

# ERRORS

Those of *rawpmc_read*(3), and:

*-EINVAL*
	The set has no event at _index_.

# EXAMPLE

; c
```
reader = rawpmc_reader(set);

failed = rawpmc_read_fast_all(reader, before, 2);
for (unsigned int i = 0; i < 1000000; i++)
	sum += i;
failed |= rawpmc_read_fast_all(reader, after, 2);
```

# SEE ALSO

*librawpmc*(3), *rawpmc_count*(3), *rawpmc_bench*(3)
