// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* nanoBench's additions to the assembler's language. */
#include <ctype.h>
#include <string.h>

#include "bench/bench.h"

#define LONGEST_NOP	  15
#define LONGEST_PLAIN_NOP 8

/* The forms that Intel's manual recommends under NOP. Longer ones take more 66 prefixes. */
static void print_nop(FILE *out, unsigned long length)
{
	static const char *const forms[LONGEST_PLAIN_NOP] = {
		"0x90",
		"0x66,0x90",
		"0x0f,0x1f,0",
		"0x0f,0x1f,0x40,0",
		"0x0f,0x1f,0x44,0,0",
		"0x66,0x0f,0x1f,0x44,0,0",
		"0x0f,0x1f,0x80,0,0,0,0",
		"0x0f,0x1f,0x84,0,0,0,0,0",
	};

	fputs(".byte ", out);
	for (; length > LONGEST_PLAIN_NOP; length--)
		fputs("0x66,", out);
	fprintf(out, "%s;", forms[length - 1]);
}

struct expansion {
	FILE *out;
	const char *at;
	unsigned int depth; /* of repetitions */
	bool in_statement;  /* where | is the assembler's "or", unless it ends a repetition */
};

static bool expand_next(struct expansion *state)
{
	const char *at = state->at;
	size_t digits = strspn(at, "0123456789");
	char *end;

	if (!state->in_statement && digits && !strncmp(at + digits, "*|", 2)) {
		fprintf(state->out, ".rept %llu;", strtoull(at, NULL, 10));
		state->depth++;
		state->at += digits + 2;
	} else if (!state->in_statement && *at == '|' && isdigit((unsigned char)at[1])) {
		unsigned long length = strtoul(at + 1, &end, 10);

		if (!length || length > LONGEST_NOP)
			return false;
		print_nop(state->out, length);
		state->at = end;
	} else if (state->depth && *at == '|') {
		fputs(";.endr;", state->out);
		state->depth--;
		state->in_statement = false;
		state->at++;
	} else {
		fputc(*at, state->out);
		if (strchr(";:\n", *at))
			state->in_statement = false;
		else if (!isspace((unsigned char)*at))
			state->in_statement = true;
		state->at++;
	}
	return true;
}

char *expand_shorthand(const char *text, size_t *offset)
{
	char *expanded;
	size_t length;
	struct expansion state = { .out = must(open_memstream(&expanded, &length)), .at = text };

	while (*state.at && expand_next(&state))
		;
	fclose(state.out);
	*offset = state.at - text;
	if (!*state.at && !state.depth)
		return expanded;
	free(expanded);
	return NULL;
}
