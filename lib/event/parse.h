/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the parsers share, and how they hand events to a set. */
#ifndef LIB_EVENT_PARSE_H
#define LIB_EVENT_PARSE_H

#include "family/family.h"

struct cursor {
	const char *text, *at;
	struct rawpmc_error *err;
};

enum base {
	BASE_DECIMAL, /* or 0x, as perf reads numbers */
	BASE_C,	      /* and a leading 0 means octal */
	BASE_HEX,
};

static inline int position(const struct cursor *in)
{
	return (int)(in->at - in->text);
}

static inline bool take(struct cursor *in, char wanted)
{
	if (*in->at != wanted)
		return false;
	in->at++;
	return true;
}

static inline bool at_digit(const struct cursor *in)
{
	return *in->at >= '0' && *in->at <= '9';
}

#define fail_here(in, ...) fail_input((in)->err, position(in), __VA_ARGS__)

int fail_junk(const struct cursor *in);
int check_text(const char *text, struct rawpmc_error *err);
void skip_blanks(struct cursor *in);

/* Of the letters, digits, '_' and '-' at text. */
size_t word_length(const char *text);

/* what names the number in an error. A letter straight after it is an error too. */
int scan_number(struct cursor *in, enum base base, const char *what, uint64_t *value);

/* N or fixedN. */
int scan_counter(struct cursor *in, enum base base, uint64_t *counter);

/* An attribute's value in hexadecimal, with or without "0x". */
int scan_hex_attribute(struct cursor *in, struct request *request, enum attribute attribute,
		       const char *what);

/* The core type that perf's name for a PMU stands for, as a mask; or 0. */
uint32_t core_types_named(const char *word, size_t length);

/* "EVENT[.MASK]..."; that after an optional "table::"; and "MASK[:modifier]..." in any order. */
int parse_dotted(struct cursor *in, struct request *request);
int parse_name(struct cursor *in, struct request *request);
int parse_modifiers(struct cursor *in, struct request *request);

/* One attribute, with or without "=value". The error for an unknown one names the nearest. */
int parse_attribute(struct cursor *in, struct request *request, enum base base);

/* One counter of gprofng's or perfex's, up to what cannot be part of it. */
int parse_gprofng_counter(struct cursor *in, struct request *request);
int parse_perfex(struct cursor *in, struct request *request);

/* Adds events to a set, and takes them out again unless all goes well. */
struct adder {
	struct rawpmc_set *set;
	struct rawpmc_event_options options;
	size_t size_before;
	size_t leader; /* of the group being added, if in_group */
	bool in_group, leader_samples;
	struct rawpmc_error *err;
};

int adder_begin(struct adder *adder, struct rawpmc_set *set,
		const struct rawpmc_event_options *options, struct rawpmc_error *err);
int adder_add(struct adder *adder, struct request *request);
/* Returns code. */
int adder_end(struct adder *adder, int code);

/* Encodes for every core type that can count it, and returns their mask or an error. */
int encode_request(struct encode_job *job);

/* Returns the text, to be freed, that makes the same hardware request; or NULL. */
char *spell_request(const struct request *request);

/* Collects the names that are nearest to a misspelt one. */
struct nearest {
	const char *wanted;
	unsigned int count;
	struct {
		char name[MAX_NAME];
		size_t distance;
	} best[3];
};

void nearest_offer(struct nearest *nearest, const char *name);
/* Appends "; did you mean ...?" to the message, if any was near. */
void nearest_tell(const struct nearest *nearest, struct rawpmc_error *err);

/* The file's text as UTF-8, terminated, to be freed. */
int read_text_file(const char *path, char **text, struct rawpmc_error *err);
/* The same for bytes that were allocated with one to spare. It takes them over. */
int decode_text(const char *path, char *bytes, size_t size, char **text, struct rawpmc_error *err);

/* Cuts the next line out of the text, without its trailing blanks. NULL at the end. */
char *next_line(char **text);

/* Puts "path:line: " before the message. Returns code. */
int fail_in_file(struct rawpmc_error *err, int code, const char *path, unsigned int line);

/* The text of a nanoBench config file, which is cut into lines. */
int add_config_text(struct adder *adder, const char *path, char *text);

#endif
