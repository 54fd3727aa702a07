// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What scripts rely on in tests/lab/run.
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#define RUN	   "tests/lab/run --no-module --cpu none "
#define LAB_FAILED 125

static char output[65536];

static int shell(const char *command)
{
	FILE *pipe = popen(command, "r");

	cr_assert_not_null(pipe);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	return WEXITSTATUS(pclose(pipe));
}

Test(lab_run, passes_on_arguments_output_status_and_shared_files)
{
	// The first run may have things to fetch, and says so.
	cr_assert_eq(shell(RUN "-- true"), 0);
	cr_expect_eq(shell("d=$(mktemp -d); " RUN "--share $d -- sh -c "
			   "'echo \"$0\"; echo err >&2; echo kept >f; exit 3' 'a  $b' 2>$d/e; "
			   "echo $?; cat $d/e $d/f; rm -r $d"),
		     0);
	cr_expect_str_eq(output, "a  $b\n3\nerr\nkept\n");
}

Test(lab_run, lets_any_user_of_the_guest_reach_the_checkout)
{
	cr_expect_eq(shell(RUN "-- sh -c 'setpriv --reuid 65534 \"$PWD/build/tests/lab-loop\"'"),
		     0);
}

Test(lab_run, fails_with_the_log_when_the_kernel_dies)
{
	cr_expect_eq(shell(RUN "-- sh -c 'echo c >/proc/sysrq-trigger' 2>&1"), LAB_FAILED);
	cr_expect_not_null(strstr(output, "Kernel panic"), "%s", output);
}

Test(lab_run, fails_when_the_guest_hangs)
{
	cr_expect_eq(shell(RUN "--timeout 1 -- sleep 100 2>&1"), LAB_FAILED);
	cr_expect_not_null(strstr(output, "hung"), "%s", output);
}

Test(lab_run, names_a_bad_option)
{
	cr_expect_eq(shell(RUN "--fault sticky -- true 2>&1"), LAB_FAILED);
	cr_expect_not_null(strstr(output, "'sticky' is not a fault"), "%s", output);
}
