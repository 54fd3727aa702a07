// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* mapfile.csv, which says which event list belongs to which CPU. */
#include "file.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "parse.h"

enum column {
	IDENTITY,
	VERSION,
	LIST,
	KIND,
	CORE_TYPE,
	NR_COLUMNS
};

/* The columns that we need hold no commas, so quotes are only trimmed. */
static void split(char *line, const char *columns[NR_COLUMNS])
{
	for (int i = 0; i < NR_COLUMNS; i++) {
		char *column = strsep(&line, ","), *end;

		columns[i] = "";
		if (!column)
			continue;
		column += strspn(column, " \t\"");
		for (end = column + strlen(column); end > column && strchr(" \t\"", end[-1]);)
			*--end = '\0';
		columns[i] = column;
	}
}

/* An identity may have [sets] of characters, and in Linux's copy one (choice|of) models. */
static bool names_cpu(const char *pattern, const struct rawpmc_pmu *pmu)
{
	const char *open = strchr(pattern, '('), *close = open ? strchr(open, ')') : NULL;
	char model[sizeof(pmu->id)], choice[MAX_NAME];

	if (strlen(pattern) >= sizeof(choice))
		return false;
	snprintf(model, sizeof(model), "%.*s", (int)(strrchr(pmu->id, '-') - pmu->id), pmu->id);
	if (!close)
		open = close = pattern + strlen(pattern);
	for (const char *at = open + !!*open; at <= close; at++) {
		int length = (int)strcspn(at, "|)");

		snprintf(choice, sizeof(choice), "%.*s%.*s%s", (int)(open - pattern), pattern,
			 length, at, close + !!*close);
		if (!fnmatch(choice, pmu->id, FNM_CASEFOLD) ||
		    !fnmatch(choice, model, FNM_CASEFOLD))
			return true;
		at += length;
	}
	return false;
}

int search_mapfile(const struct rawpmc_pmu *pmu, const char *path, char *text,
		   const char *lists[RAWPMC_CORE_TYPES], struct rawpmc_error *err)
{
	unsigned int number = 1;

	lists[0] = lists[1] = NULL;
	for (char *line; (line = next_line(&text)); number++) {
		const char *columns[NR_COLUMNS];
		unsigned int type;

		split(line, columns);
		if (!*columns[IDENTITY] || *columns[IDENTITY] == '#')
			continue;
		if (!*columns[KIND])
			return fail_in_file(
				err,
				fail_input(
					err, -1,
					"expected four columns, with commas between: Family-model,Version,Filename,EventType"),
				path, number);
		if ((strcasecmp(columns[KIND], "core") != 0 &&
		     strcasecmp(columns[KIND], "hybridcore") != 0) ||
		    !names_cpu(columns[IDENTITY], pmu))
			continue;
		type = !strcasecmp(columns[CORE_TYPE], "0x20");
		if (!lists[type])
			lists[type] = columns[LIST];
	}
	if (!lists[0] && !lists[1])
		return fail_unsupported(
			err, -1, "%s has no event list for %s: name a CPU that it has, or one file",
			path, pmu->id);
	return 0;
}
