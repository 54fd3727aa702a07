/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What every subcommand's --json shares. */
#ifndef TOOL_TO_JSON_H
#define TOOL_TO_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Real numbers without the noise of their last bits. */
#define JSON_DIGITS JSON_REAL_PRECISION(15)

/* A name from outside, made printable. jansson refuses any that is not UTF-8. */
json_t *json_text(const char *bytes);
json_t *json_hex(uint64_t value);
/* Prints the object and releases it. */
void print_json(FILE *out, json_t *object);

#endif
