// SPDX-License-Identifier: MIT OR GPL-2.0-only
// Runs the job's command, and passes its output to the host.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "init.h"

#define PIPE_BYTES  65536
#define NOT_FOUND   127
#define CANNOT_RUN  126
#define BY_SIGNAL   128
#define STREAMS	    2
#define CHILD_ENDED STREAMS

static _Noreturn void become_command(const struct job *job, int pipes[STREAMS][2])
{
	sigset_t none;
	int error;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2((int)must(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"), STDIN_FILENO);
	dup2(pipes[0][1], STDOUT_FILENO);
	dup2(pipes[1][1], STDERR_FILENO);
	environ = job->environment.word;
	execvp(job->command.word[0], job->command.word);
	error = errno;
	fprintf(stderr, "lab: %s: %m\n", job->command.word[0]);
	_exit(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

// Passes on what a pipe holds. Returns false if the host no longer reads it.
static bool relay(int pipe, enum lab_channel channel)
{
	static char bytes[PIPE_BYTES];
	ssize_t length = read(pipe, bytes, sizeof(bytes));

	return length <= 0 || transfer(LAB_WRITE, channel, bytes, length) == length;
}

// Collects orphans too. Returns the command's status as a shell gives it, or -1 while it runs.
static int reap(int signals, pid_t command)
{
	struct signalfd_siginfo signal;
	int status;
	pid_t pid;

	must(read(signals, &signal, sizeof(signal)), "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == command)
			return WIFEXITED(status) ? WEXITSTATUS(status)
						 : BY_SIGNAL + WTERMSIG(status);
	return -1;
}

int run_command(const struct job *job)
{
	struct pollfd watched[STREAMS + 1];
	int pipes[STREAMS][2], status = -1;
	sigset_t children;
	pid_t command;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	watched[CHILD_ENDED].fd = (int)must(signalfd(-1, &children, SFD_CLOEXEC), "signalfd");
	watched[CHILD_ENDED].events = POLLIN;
	for (int i = 0; i < STREAMS; i++) {
		must(pipe2(pipes[i], O_CLOEXEC), "pipe");
		must(fcntl(pipes[i][0], F_SETFL, O_NONBLOCK), "pipe");
		// So that any user can open /dev/stdout.
		must(fchmod(pipes[i][1], 0666), "pipe");
		watched[i] = (struct pollfd){ .fd = pipes[i][0], .events = POLLIN };
	}
	command = (pid_t)must(fork(), "fork");
	if (!command)
		become_command(job, pipes);

	while (status < 0) {
		if (poll(watched, STREAMS + 1, -1) < 0)
			continue;
		if (watched[CHILD_ENDED].revents)
			status = reap(watched[CHILD_ENDED].fd, command);
		for (int i = 0; i < STREAMS; i++)
			if (!relay(watched[i].fd, LAB_STDOUT + i))
				return BY_SIGNAL + SIGPIPE;
	}
	return status;
}
