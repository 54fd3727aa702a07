// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "subcommand.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "alloc.h"

#define HELP_COLUMN 28

static size_t count_flags(const struct subcommand *command)
{
	size_t count = 0;

	while (command->flags[count].id || command->flags[count].help)
		count++;
	return count;
}

const struct flag *find_flag(const struct subcommand *command, int id)
{
	const struct flag *flag = command->flags;

	while (flag->id != id)
		flag++;
	return flag;
}

bool has_letter(const struct flag *flag)
{
	return flag->id && flag->id < OWN_OPTIONS;
}

static void print_flag(const struct flag *flag)
{
	int width = has_letter(flag) ? printf("  -%c%s", flag->id, flag->name ? ", " : "")
				     : printf("      ");

	if (flag->name)
		width += printf("--%s", flag->name);
	if (flag->argument)
		width += printf(" %s", flag->argument);
	if (width + 2 > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

void print_help(const struct subcommand *command)
{
	printf("Usage: rawpmc %s%s%s\n\n%s.\n", command->name, *command->arguments ? " " : "",
	       command->arguments, command->summary);
	for (size_t i = 0, count = count_flags(command); i < count; i++) {
		const struct flag *flag = &command->flags[i];

		if (!flag->id)
			printf("\n%s:\n", flag->help);
		else if (flag->help)
			print_flag(flag);
	}
	printf("\nExample:\n  %s\n", command->example);
}

static int call_getopt(const struct subcommand *command, int argc, char **argv)
{
	size_t count = count_flags(command);
	struct option *names = zeroed(count + 1, sizeof(*names)), *name = names;
	char *letters = zeroed(count + 1, 2), *letter = letters;
	int option;

	if (command->in_order)
		*letter++ = '+';
	for (const struct flag *flag = command->flags; flag < command->flags + count; flag++) {
		if (has_letter(flag))
			letter += sprintf(letter, "%c%s", flag->id, flag->argument ? ":" : "");
		if (flag->name)
			*name++ = (struct option){ flag->name,
						   flag->argument ? required_argument : no_argument,
						   NULL, flag->id };
	}
	option = getopt_long(argc, argv, letters, names, NULL);
	free(letters);
	free(names);
	return option;
}

int next_option(const struct subcommand *command, int argc, char **argv)
{
	char program[32], *name = argv[0];
	int option;

	/* getopt_long() starts its complaints with argv[0]. */
	snprintf(program, sizeof(program), "rawpmc: %s", command->name);
	argv[0] = program;
	option = call_getopt(command, argc, argv);
	argv[0] = name;

	if (option == 'h') {
		print_help(command);
		exit(flush_output(STATUS_OK));
	}
	if (option == OPTION_BAD)
		fprintf(stderr, "See 'rawpmc %s --help'.\n", command->name);
	return option;
}

int parse_number(const char *option, const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)text[0]) || *end || errno || *value < min || *value > max)
		return bad_input("%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
				 option, min, max, text);
	return STATUS_OK;
}

int flush_output(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	complain("cannot write the output: %s", strerror(errno));
	return failure_status;
}
