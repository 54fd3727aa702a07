/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#ifndef TESTS_JSON_KEYS_H
#define TESTS_JSON_KEYS_H

#include <jansson.h>

/*
 * Fails the test unless the value has each of the blank-separated PATH:TYPE, such as
 * "events.count:integer". A path goes through a list if any of its items will do. The types are
 * string, integer, real, boolean, null, and list or strings (a list that starts with one).
 */
void expect_keys(const json_t *value, const char *keys);

#endif
