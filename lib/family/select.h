/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the families with one event-select register for each counter share: Intel, P6 and AMD. */
#ifndef LIB_FAMILY_SELECT_H
#define LIB_FAMILY_SELECT_H

#include "family.h"

#define SELECT_EVENT	  0xffULL
#define SELECT_UMASK	  0xff00ULL
#define SELECT_USER	  BIT(16)
#define SELECT_KERNEL	  BIT(17)
#define SELECT_EDGE	  BIT(18)
#define SELECT_PIN	  BIT(19)
#define SELECT_INTERRUPT  BIT(20)
#define SELECT_ANY	  BIT(21)
#define SELECT_ENABLE	  BIT(22)
#define SELECT_INVERT	  BIT(23)
#define SELECT_CMASK	  0xff000000ULL
#define SELECT_EVENT_HIGH 0xf00000000ULL
#define SELECT_EQUAL	  BIT(36) /* Intel, from version 6 */
#define SELECT_UMASK2	  (0xffULL << 40)
#define SELECT_GUEST	  BIT(40) /* AMD */
#define SELECT_HOST	  BIT(41)
#define SELECT_GUEST_HOST (SELECT_GUEST | SELECT_HOST)
#define SELECT_MODES	  (SELECT_USER | SELECT_KERNEL)
#define SELECT_BASIC \
	(SELECT_EVENT | SELECT_UMASK | SELECT_EDGE | SELECT_PIN | SELECT_INVERT | SELECT_CMASK)

/* Intel's events for what its fixed counters 0 and 1 count. */
#define CODE_INSTRUCTIONS 0x00c0
#define CODE_CYCLES	  0x003c

#define SELECT_ATTRIBUTES (COMMON_ATTRIBUTES | ATTRIBUTES(ATTR_EVENT, ATTR_PIN))

/* clang-format off */
#define SELECT_FIELDS \
	{ "event", 0, 8 }, { "umask", 8, 8 }, { "usr", 16, 1 }, { "os", 17, 1 }, { "edge", 18, 1 }, \
	{ "pc", 19, 1 }, { "int", 20, 1 }, { "en", 22, 1 }, { "inv", 23, 1 }, { "cmask", 24, 8 }
/* clang-format on */

/* Events first to last, if (select & mask) == value, count only on these counters. */
struct rule {
	uint16_t first, last;
	uint16_t counters;
	uint32_t mask, value;
	bool several_masks; /* and only if more than one bit of the unit mask is set */
};

/* clang-format off */
#define EVENTS(first_, last_, counters_) { .first = (first_), .last = (last_), .counters = (counters_) }
#define EVENT(code, counters)		 EVENTS(code, code, counters)
/* clang-format on */

/* A name that libpfm4 lacks, or has wrong. */
struct own_name {
	const char *name;
	uint64_t select, extra;
	const char *description;
};

/* What the models of one core design share. Codes are umask << 8 | event; 0 means none. */
struct design {
	uint64_t presets[NR_PRESETS];
	const struct rule *rules; /* the first match decides; ends with a rule of all zeros */
	const struct own_name *names[2]; /* each NULL, or ends with no name */
	uint16_t offcore[2];		 /* the events that use each offcore register */
	uint16_t load_latency;
	uint16_t frontend[4];
	uint16_t store_sample; /* counts only under PEBS, as load latency does */
	bool alone;	       /* front-end and load-latency events are taken alone */
	bool open;	       /* the extra registers may belong to any event */
};

struct file_event;

/* A request, looked up. */
struct selection {
	uint64_t select; /* with no mode, enable or interrupt bits */
	uint64_t extra;
	bool has_extra;
	const struct file_event *listed; /* if an event file named it */
};

/* Looks up the name or takes the raw value, then applies the attributes. */
int select_event(const struct encode_job *job, uint64_t valid_bits, struct selection *selection);

/* Only looks up a name. -ENOENT if nothing knows it. */
int select_by_name(const struct encode_job *job, struct selection *selection);

uint64_t select_modes(uint32_t modes);
uint32_t select_raw_modes(const struct request *request);
unsigned int select_code(uint64_t select);

/* The general counters that the design's rules leave it. */
uint64_t select_counters(const struct design *design, uint64_t select);

int select_walk_names(const struct rawpmc_pmu *pmu, name_fn *callback, void *opaque,
		      struct rawpmc_error *err);

extern const struct model intel_models[];

#endif
