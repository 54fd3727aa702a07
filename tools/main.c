// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include <string.h>

#include <rawpmc/version.h>

#include "subcommand.h"

/* In the order that --help shows. */
static const struct subcommand *const subcommands[] = {
	/* clang-format off */
	&info_command,
	&list_command,
	&plan_command,
	&stat_command,
	&record_command,
	&report_command,
	&bench_command,
	&regs_command,
	&selftest_command,
	&revoke_command,
	NULL,
	/* clang-format on */
};

static void print_overview(FILE *out)
{
	const struct subcommand *const *command;

	fputs("Usage: rawpmc SUBCOMMAND [OPTION...]\n\n"
	      "Raw control of x86 performance counters.\n\n",
	      out);
	for (command = subcommands; *command; command++)
		fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
	fputs("\nExamples:\n", out);
	for (command = subcommands; *command; command++)
		fprintf(out, "  %s\n", (*command)->example);
	fputs("\n'rawpmc SUBCOMMAND --help' lists its options, and 'man rawpmc' explains them.\n"
	      "'rawpmc --version' names the release.\n",
	      out);
}

static const struct subcommand *find_subcommand(const char *name)
{
	for (const struct subcommand *const *command = subcommands; *command; command++) {
		if (!strcmp((*command)->name, name))
			return *command;
	}
	complain("'%s' is no subcommand; 'rawpmc --help' lists them", name);
	return NULL;
}

static int dispatch(int argc, char **argv)
{
	bool help =
		!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");
	const struct subcommand *command;

	if (!strcmp(argv[0], "--version")) {
		printf("rawpmc %s\n", rawpmc_version());
		return STATUS_OK;
	}
	if (help && argc == 1) {
		print_overview(stdout);
		return STATUS_OK;
	}
	command = find_subcommand(argv[help ? 1 : 0]);
	if (!command)
		return STATUS_BAD_INPUT;
	if (command->runs_command)
		failure_status = STATUS_OWN_FAILURE;
	if (!help)
		return command->run(argc, argv);
	print_help(command);
	return STATUS_OK;
}

int main(int argc, char **argv)
{
	/* Whole lines, so that ours and a measured command's do not mix. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		print_overview(stderr);
		return STATUS_BAD_INPUT;
	}
	return flush_output(dispatch(argc - 1, argv + 1));
}
