/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* How list and plan show an event's traits and registers. */
#ifndef TOOLS_EVENT_TEXT_H
#define TOOLS_EVENT_TEXT_H

#include <jansson.h>

#include <rawpmc/pmu.h>

/* Writes them with "; " between. */
void describe_traits(uint32_t traits, char *text, size_t size);

/* Arrays of names. */
json_t *json_traits(uint32_t traits);
json_t *json_registers(uint64_t counters, uint64_t aux);

#endif
