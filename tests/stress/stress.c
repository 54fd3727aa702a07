// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "stress.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>

unsigned long setting(const char *name, unsigned long usual)
{
	const char *text = getenv(name);
	unsigned long value;
	char *end;

	if (!text)
		return usual;
	value = strtoul(text, &end, 0);
	cr_assert(*text && !*end, "%s is not a number", name);
	return value;
}

void seed_random(unsigned long stream)
{
	srandom(setting("STRESS_SEED", 1) * 1000003 + stream);
}

uint32_t random_below(uint64_t limit)
{
	return ((uint64_t)random() << 31 | random()) % limit;
}

int try_load(void)
{
	int file = open(getenv("RAWPMC_KO") ?: "", O_RDONLY | O_CLOEXEC), err;

	require(file >= 0);
	err = syscall(SYS_finit_module, file, "", 0) ? -errno : 0;
	close(file);
	return err;
}

int try_unload(void)
{
	return syscall(SYS_delete_module, "rawpmc", O_NONBLOCK) ? -errno : 0;
}

void unload(void)
{
	for (int tries = 0; try_unload(); tries++) {
		require(errno == EWOULDBLOCK && tries < 300);
		usleep(100000);
	}
}
