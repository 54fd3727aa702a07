// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Runs against an installed library on a machine whose counters the tests must leave alone. */
#include <stdio.h>

#include <rawpmc/rawpmc.h>

int main(void)
{
	return puts(rawpmc_version()) < 0;
}
