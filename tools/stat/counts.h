/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The counts that stat shows: over runs, by row and event. */
#ifndef TOOL_COUNTS_H
#define TOOL_COUNTS_H

#include "measure.h"
#include "procfs.h"

/* The mean and spread of a series, by Welford's method. A long double holds any count exactly. */
struct series {
	uint64_t length;
	long double mean, squares, least, most;
};

void series_add(struct series *series, long double value);
double series_deviation(const struct series *series);
/* The standard error of the mean, in percent of it: what perf shows after "+-". */
double series_spread(const struct series *series);

/* One event in one row. */
struct cell {
	struct series counts, shares;
	uint32_t status; /* the worst of any run */
	const char *reason;
};

struct row {
	struct target target;
	char name[THREAD_NAME_SIZE]; /* of a thread, as it gave it */
};

struct counts {
	size_t nr_events, nr_rows;
	struct rawpmc_event_info *events;
	struct row *rows;
	struct cell *cells; /* the rows' one after another, and last their totals */
};

/* Makes zeroed cells for the events and rows, which stay the caller's. */
void counts_reset(struct counts *counts);
/* Adds one run, whose results are laid out as the rows' cells are. */
void counts_add(struct counts *counts, const struct rawpmc_result *results);
/* Row nr_rows is the totals. */
const struct cell *row_cells(const struct counts *counts, size_t row);
uint64_t cell_count(const struct cell *cell);

struct ratio {
	double value;
	const char *unit; /* NULL: there is none */
	bool percent;
};

struct ratio derive_ratio(const struct counts *counts, const struct cell *cells, size_t event);

#endif
