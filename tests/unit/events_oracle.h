/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* An exhaustive search for placements, which shares no code and no table with the library. */
#ifndef TESTS_EVENTS_ORACLE_H
#define TESTS_EVENTS_ORACLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ORACLE_MAX_EVENTS 22
#define ORACLE_TAG	  1 /* stands in for an MSR address: the front-end tag */

struct oracle_option {
	uint64_t counters;
	struct {
		uint32_t msr; /* 0: none */
		uint64_t value;
	} needs[3];
	uint64_t control; /* event select, or CCCR, as it runs */
};

struct oracle_event {
	const char *text;
	struct oracle_option options[2];
	bool alone, paired;
	uint8_t island; /* events on different islands share nothing */
};

struct oracle_set {
	const struct oracle_event *events[ORACLE_MAX_EVENTS];
	uint64_t pins[ORACLE_MAX_EVENTS];
	size_t size;
	uint64_t counters; /* those that exist and are not busy */
};

/* Whether the events in the mask fit together. */
bool oracle_fits(const struct oracle_set *set, uint32_t members);

/* For sets of up to ten events, each of which fits by itself. */
unsigned int oracle_passes(const struct oracle_set *set);

#endif
