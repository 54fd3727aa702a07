// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <err.h>
#include <stdlib.h>

ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
	(void)tests;
	if (!getenv("LAB_CPU"))
		errx(2, "these tests change the machine, so they run only under tests/lab/run");
}
