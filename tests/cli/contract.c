// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The perf back end on this machine's own counters. It changes no setting, and needs no root. */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/contract.h"

/* What `perf stat -e instructions true` asks, so that the library cannot excuse itself. */
static void need_real_counters(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_HARDWARE,
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.exclude_kernel = 1 };
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		cr_skip_test("perf counts no instructions on this machine: %s", strerror(errno));
	close(fd);
}

TestSuite(contract_host, .init = need_real_counters);
CONTRACT(contract_host, "perf")
