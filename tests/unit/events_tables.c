// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The library against tables of facts from elsewhere, if they are here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/events_check.h"
#include "support/public_files.h"

/* Calls check with the columns of each row after the first. Returns how many there were. */
static int for_each_row(const char *name, void (*check)(char **columns))
{
	FILE *file = fopen(public_file(name), "r");
	char line[1024];
	int rows = -1;

	cr_assert(file);
	while (fgets(line, sizeof(line), file)) {
		char *columns[12], *rest = line;

		for (size_t i = 0; i < COUNT(columns); i++)
			columns[i] = strsep(&rest, "\t\n");
		if (rows++ >= 0)
			check(columns);
	}
	fclose(file);
	return rows;
}

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 0);
}

/* The table has libpfm4's defaults: both modes, enabled, and on a Pentium 4 both threads. */
static void check_encoding(char **columns)
{
	bool netburst = !strncmp(columns[0], "netburst", 8);
	bool has_mode = strstr(columns[1], ":u") || strstr(columns[1], ":k");
	struct rawpmc_event_info event;
	struct rawpmc_set *set;
	char text[200];

	snprintf(text, sizeof(text), "%s%s", columns[1], has_mode ? "" : ":u:k");
	if (!strcmp(columns[5], "error")) {
		cr_expect_neq(try_events(columns[0], text).reason, RAWPMC_OK, "%s", text);
		return;
	}
	set = planned_set_of(columns[0], text, 0);
	event = event_in(set, 0);
	if (!strcmp(columns[4], "-"))
		cr_expect_eq(event.counter, RAWPMC_FIXED((number(columns[2]) >> 8 & 0xff) - 1),
			     "%s", text);
	else
		cr_expect_eq(netburst ? event.aux_value[0] == (number(columns[2]) & ~3ULL) &&
						(event.control[0] | 0x1000) == number(columns[3])
				      : (event.control[0] | 0x500000) == number(columns[2]) &&
						event.aux_value[0] == number(columns[3]),
			     !strcmp(columns[5], "ok"), "%s", text);
	rawpmc_set_free(set);
}

Test(events_tables, libpfm4s_encodings_hold_except_the_suspect_ones)
{
	cr_expect_eq(for_each_row("events/encodings.tsv", check_encoding), 67);
}

struct search {
	const char *name;
	char escrs[64];
	uint32_t traits;
};

static int note_listing(const struct rawpmc_listing *listing, void *opaque)
{
	struct search *search = opaque;

	if (strcmp(listing->name, search->name) != 0)
		return 0;
	rawpmc_format_registers(0, listing->aux & ((1ULL << RAWPMC_ESCRS) - 1), search->escrs,
				sizeof(search->escrs));
	search->traits = listing->traits;
	return 1;
}

static void check_event(char **columns)
{
	struct search search = { .name = columns[0] };

	for (char *mask; (mask = strsep(&columns[4], ","));) {
		struct rawpmc_set *set;
		char text[100];

		snprintf(text, sizeof(text), "%s:%.*s", columns[0], (int)strcspn(mask, "="), mask);
		set = planned_set_of("prescott", text, 0);
		cr_expect(event_in(set, 0).aux_value[0] ==
					  (number(columns[1]) << 25 |
					   512ULL << number(strchr(mask, '=') + 1) | 4) &&
				  event_in(set, 0).control[0] ==
					  (0x30000 | number(columns[3]) << 13),
			  "%s", text);
		if (!columns[4])
			rawpmc_pmu_walk_events(rawpmc_set_get_pmu(set), 0, search.name,
					       note_listing, &search, NULL);
		rawpmc_set_free(set);
	}
	cr_expect_str_eq(search.escrs, columns[2]);
	cr_expect_eq(!!(search.traits & RAWPMC_TRAIT_ALL_THREADS), !strcmp(columns[5], "TI"), "%s",
		     search.name);
}

static void check_escr(char **columns)
{
	for (char *counter; (counter = strsep(&columns[3], ","));) {
		struct rawpmc_set *set;
		char text[100];

		snprintf(text, sizeof(text), "%#x/0x7e000204@%#x",
			 0x30000 | (unsigned int)number(columns[2]) << 13,
			 (unsigned int)number(counter));
		set = planned_set_of("northwood", text, 0);
		cr_expect_str_eq(rawpmc_aux_name(event_in(set, 0).aux), columns[0]);
		cr_expect_eq(final_value(set, (uint32_t)number(columns[1])), 0x7e000204, "%s",
			     text);
		rawpmc_set_free(set);
	}
}

static void check_replay(char **columns)
{
	struct rawpmc_set *set;
	char text[100];

	snprintf(text, sizeof(text), "replay_event:%s", columns[0]);
	set = planned_set_of("prescott", text, 0);
	cr_expect(final_value(set, 0x3f1) == number(columns[1]) &&
			  final_value(set, 0x3f2) == number(columns[2]),
		  "%s", text);
	rawpmc_format_registers(0, event_in(set, 0).tagging_aux & ((1ULL << RAWPMC_ESCRS) - 1),
				text, sizeof(text));
	cr_expect(*text ? !!strstr(columns[4], text) : *columns[4] == '-', "%s", columns[0]);
	rawpmc_set_free(set);
}

Test(events_tables, the_pentium_4_is_whole)
{
	cr_expect_eq(for_each_row("netburst/events.tsv", check_event), 47);
	cr_expect_eq(for_each_row("netburst/escrs.tsv", check_escr), 45);
	cr_expect_eq(for_each_row("netburst/replay.tsv", check_replay), 9);
}
