// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "tool.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

/* Bytes shown on either side of a marked position. */
#define CONTEXT 60

static void vcomplain(const char *format, va_list arguments)
{
	fputs("rawpmc: ", stderr);
	vfprintf(stderr, format, arguments);
	fputc('\n', stderr);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

int bad_input(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	return STATUS_BAD_INPUT;
}

int unmet(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	return STATUS_UNMET;
}

int library_error(const struct rawpmc_error *err)
{
	complain("%s", err->message);
	if (err->reason == RAWPMC_BAD_INPUT || err->reason == RAWPMC_UNKNOWN_EVENT)
		return STATUS_BAD_INPUT;
	return STATUS_UNMET;
}

static void mark_position(const char *text, size_t offset)
{
	size_t first = offset > CONTEXT ? offset - CONTEXT : 0;

	fputs("  ", stderr);
	for (size_t i = first; text[i] && i < offset + CONTEXT; i++)
		fputc(isprint((unsigned char)text[i]) ? text[i] : '?', stderr);
	fprintf(stderr, "\n  %*s^\n", (int)(offset - first), "");
}

int library_error_in(const struct rawpmc_error *err, const char *text)
{
	int status = library_error(err);

	if (status == STATUS_BAD_INPUT && err->offset >= 0 && (size_t)err->offset <= strlen(text))
		mark_position(text, err->offset);
	return status;
}

void print_help(const struct subcommand *command)
{
	printf("Usage: rawpmc %s %s\n\n%s.\n\nOptions:\n%s", command->name, command->arguments,
	       command->summary, command->options);
	printf("  -h, --help              show this help\n\nExample:\n  %s\n", command->example);
}

int next_option(const struct subcommand *command, int argc, char **argv, const char *letters,
		const struct option *names)
{
	char with_help[64], program[32];
	char *name = argv[0];
	int option;

	/* getopt_long() starts its complaints with argv[0]. */
	snprintf(program, sizeof(program), "rawpmc: %s", command->name);
	snprintf(with_help, sizeof(with_help), "%sh", letters);
	argv[0] = program;
	option = getopt_long(argc, argv, with_help, names, NULL);
	argv[0] = name;

	if (option == 'h') {
		print_help(command);
		exit(fflush(stdout) ? STATUS_UNMET : STATUS_OK);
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

int close_output(FILE *out, const char *path)
{
	bool failed = ferror(out);

	if (fclose(out) || failed)
		return unmet("cannot write %s: %s", path, strerror(errno));
	return STATUS_OK;
}

json_t *json_text(const char *bytes)
{
	char *text = printable(bytes);
	json_t *string = json_string(text);

	free(text);
	return string;
}

json_t *json_hex(uint64_t value)
{
	return json_sprintf("0x%" PRIx64, value);
}

int print_json(FILE *out, json_t *object)
{
	if (!object)
		return unmet("cannot make JSON: out of memory, or a name is not UTF-8");
	json_dumpf(object, out, JSON_INDENT(2) | JSON_DIGITS);
	fputc('\n', out);
	json_decref(object);
	return STATUS_OK;
}
