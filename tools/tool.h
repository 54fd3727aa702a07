/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What every subcommand shares: its description, option parsing, errors and JSON output. */
#ifndef TOOL_H
#define TOOL_H

#include <getopt.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <rawpmc/error.h>

enum exit_status {
	STATUS_OK = 0,
	STATUS_UNMET = 1, /* a valid request that cannot be met */
	STATUS_BAD_INPUT = 2,
	/* Of subcommands that pass on a command's status. */
	STATUS_OWN_FAILURE = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

struct subcommand {
	const char *name;
	const char *summary;   /* one line, no full stop */
	const char *arguments; /* what follows the name in the usage line */
	const char *options;   /* whole lines, the descriptions starting in column 26 */
	const char *example;   /* one command line */
	/* argv[0] is the subcommand's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

/* The table in main.c lists these. */
extern const struct subcommand list_command;
extern const struct subcommand plan_command;
extern const struct subcommand info_command;
extern const struct subcommand stat_command;
extern const struct subcommand record_command;
extern const struct subcommand report_command;
extern const struct subcommand bench_command;
extern const struct subcommand regs_command;
extern const struct subcommand selftest_command;
extern const struct subcommand revoke_command;

/* The end of every table of long options. */
/* clang-format off */
#define LAST_OPTIONS { "help", no_argument, NULL, 'h' }, { NULL, 0, NULL, 0 }
/* clang-format on */

#define OPTIONS_DONE (-1)
#define OPTION_BAD   '?'

/*
 * getopt_long() that reports bad options itself, and on -h prints the help and exits. A leading
 * '+' in letters stops at the first argument that is no option.
 */
int next_option(const struct subcommand *command, int argc, char **argv, const char *letters,
		const struct option *names);
void print_help(const struct subcommand *command);

/* Prints "rawpmc: MESSAGE" on one line of standard error. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each complains and returns the exit status that fits. */
int bad_input(const char *format, ...) __attribute__((format(printf, 1, 2)));
int unmet(const char *format, ...) __attribute__((format(printf, 1, 2)));
int library_error(const struct rawpmc_error *err);
/* The same, and marks the place in the text that the failed call parsed. */
int library_error_in(const struct rawpmc_error *err, const char *text);

/* Parses an option's decimal or 0x argument. Returns an exit status. */
int parse_number(const char *option, const char *text, uint64_t min, uint64_t max, uint64_t *value);

/* Closes a file that was written. Returns an exit status. */
int close_output(FILE *out, const char *path);

/* Real numbers without the noise of their last bits. */
#define JSON_DIGITS JSON_REAL_PRECISION(15)

/* A name from outside, made printable. */
json_t *json_text(const char *bytes);
json_t *json_hex(uint64_t value);
/* Prints the object and releases it. Returns an exit status. */
int print_json(FILE *out, json_t *object);

#endif
