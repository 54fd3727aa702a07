// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Pauses the NMI watchdog. Only a guardian process ever turns it on again, so that a caller who is
 * killed takes the same path as one who asks.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rawpmc/machine.h>

#include "error.h"
#include "system.h"

#define PATIENCE_MS  2000
#define MAX_RETRY_MS 500

struct rawpmc_watchdog {
	int line; /* to the guardian, who answers each step with an errno value */
};

static int set_watchdog(int setting, char value)
{
	return pwrite(setting, &value, 1, 0) == 1 ? 0 : errno;
}

/* Turned on while perf cannot have a counter, the watchdog stays dead and Linux does not say so. */
static bool pmu_is_taken(void)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
					  .size = sizeof(cycles),
					  .config = PERF_COUNT_HW_CPU_CYCLES,
					  .disabled = 1 };
	int fd = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, 0);
	bool taken = fd < 0 && errno == EBUSY;

	close_descriptor(&fd);
	return taken;
}

/* The caller's pipes and counters must not stay open on our account. */
static void close_all_but(int one, int other)
{
	struct rlimit limit = { 0 };
	int highest = one > other ? one : other;

	if (syscall(SYS_close_range, highest + 1, ~0U, 0))
		getrlimit(RLIMIT_NOFILE, &limit);
	for (int fd = 0; fd < highest || (rlim_t)fd < limit.rlim_cur; fd++)
		if (fd != one && fd != other)
			close(fd);
}

static void answer(int line, int code)
{
	send(line, &code, sizeof(code), MSG_NOSIGNAL);
}

/* Runs with all signals blocked, and makes only async-signal-safe calls. */
static _Noreturn void guard(int line, int setting)
{
	char request;
	int code;

	/* Out of reach of a kill aimed at the caller's group, session or name. */
	setsid();
	prctl(PR_SET_NAME, "watchdog-guard");
	close_all_but(line, setting);
	code = chdir("/") ? errno : set_watchdog(setting, '0');
	answer(line, code);
	if (code)
		_exit(EXIT_FAILURE);

	recv(line, &request, 1, 0);
	for (int delay = 1; pmu_is_taken(); delay += delay < MAX_RETRY_MS ? delay : 0)
		poll(NULL, 0, delay);
	answer(line, set_watchdog(setting, '1'));
	_exit(EXIT_SUCCESS);
}

/* A grandchild, so that the caller's wait() never meets it. */
static void start_guardian(int line, int setting)
{
	sigset_t before;
	pid_t child;

	block_signals(&before);
	child = fork();
	if (!child) {
		child = fork();
		if (!child)
			guard(line, setting);
		if (child < 0)
			answer(line, errno);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0)
		answer(line, errno);
	else
		waitpid(child, NULL, 0);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int await_answer(int line, int timeout_ms)
{
	struct pollfd waiting = { .fd = line, .events = POLLIN };
	int code;

	if (!TEMP_FAILURE_RETRY(poll(&waiting, 1, timeout_ms)))
		return ETIMEDOUT;
	return recv(line, &code, sizeof(code), MSG_DONTWAIT) == sizeof(code) ? code : ESRCH;
}

static int pause_through(int setting, struct rawpmc_watchdog *watchdog, struct rawpmc_error *err)
{
	int lines[2], code;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, lines))
		return fail_system(err, "pause the NMI watchdog");
	start_guardian(lines[1], setting);
	close(lines[1]);
	code = await_answer(lines[0], -1);
	if (code) {
		close(lines[0]);
		return fail_errno(err, code, "pause the NMI watchdog");
	}
	watchdog->line = lines[0];
	return 0;
}

int rawpmc_watchdog_pause(struct rawpmc_watchdog **watchdog, struct rawpmc_error *err)
{
	struct rawpmc_watchdog *paused;
	int setting, code;

	if (!watchdog)
		return fail(err, EINVAL, RAWPMC_BAD_INPUT, "no place for the watchdog's handle");
	*watchdog = NULL;
	if (!file_begins(NMI_WATCHDOG_FILE, "1"))
		return 0;
	setting = open(NMI_WATCHDOG_FILE, O_WRONLY | O_CLOEXEC);
	if (setting < 0)
		return fail(err, errno, RAWPMC_DENIED,
			    "cannot pause the NMI watchdog (%s): only root may write %s",
			    strerror(errno), NMI_WATCHDOG_FILE);
	paused = malloc(sizeof(*paused));
	code = paused ? pause_through(setting, paused, err) : fail_memory(err);
	close(setting);
	if (code)
		free(paused);
	else
		*watchdog = paused;
	return code;
}

int rawpmc_watchdog_resume(struct rawpmc_watchdog *watchdog, struct rawpmc_error *err)
{
	int code;

	if (!watchdog)
		return 0;
	/* Closing would not do: a forked child may have the line too. */
	send(watchdog->line, "", 1, MSG_NOSIGNAL);
	code = await_answer(watchdog->line, PATIENCE_MS);
	close(watchdog->line);
	free(watchdog);
	if (code == ETIMEDOUT)
		return fail(
			err, EBUSY, RAWPMC_BUSY,
			"the PMU is still in use; the NMI watchdog will resume once it is free");
	if (code)
		return fail(
			err, code, RAWPMC_SYSTEM,
			"cannot resume the NMI watchdog (%s): run 'sysctl kernel.nmi_watchdog=1'",
			code == ESRCH ? "its guardian was killed" : strerror(code));
	return 0;
}
