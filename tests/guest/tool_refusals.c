// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Where nothing can count: one line with the cause and the remedy, and the command does not run. */
#include "tool_support.h"

static void expect_refusals(const char *tool, const char *cause, const char *remedy)
{
	struct outcome info = run_shell("RAWPMC_BACKEND=module %s info", tool);

	assert_status(info, 1);
	cr_expect_eq(count_lines(info.err), 1, "%s", info.err);
	assert_contains(info.err, cause);
	assert_contains(info.err, remedy);
	assert_refusal(run_shell("%s stat --backend module -o result -- echo ran", tool), 125,
		       cause);
	assert_refusal(run_shell("%s record --backend module -o result -- echo ran", tool), 125,
		       remedy);
	run_ok("! ls result* 2>/dev/null");
}

Test(tool_no_pmu, says_so)
{
	expect_refusals("rawpmc", "no PMU", "virtual PMU");
}

static void load_module(void)
{
	run_ok("insmod $RAWPMC_KO");
}

Test(tool_refusals, without_the_module, .fini = load_module)
{
	run_ok("rmmod rawpmc");
	expect_refusals("rawpmc", "not loaded", "modprobe");
}

Test(tool_refusals, without_permission)
{
	run_ok(SHARE_WITH_NOBODY "true");
	expect_refusals(AS_NOBODY "./rawpmc", "/dev/rawpmc", "root");
}
