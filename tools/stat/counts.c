// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "counts.h"

#include <math.h>
#include <string.h>

void series_add(struct series *series, long double value)
{
	long double step = value - series->mean;

	series->least = series->length ? fminl(series->least, value) : value;
	series->most = fmaxl(series->most, value);
	series->mean += step / ++series->length;
	series->squares += step * (value - series->mean);
}

double series_deviation(const struct series *series)
{
	return series->length > 1 ? (double)sqrtl(series->squares / (series->length - 1)) : 0;
}

double series_spread(const struct series *series)
{
	if (series->mean <= 0)
		return 0;
	return 100 * series_deviation(series) / sqrt((double)series->length) / (double)series->mean;
}

void counts_reset(struct counts *counts)
{
	free(counts->cells);
	counts->cells = zeroed((counts->nr_rows + 1) * counts->nr_events, sizeof(*counts->cells));
}

/* What is counted in some parts only is partial as a whole. */
static void merge_status(uint32_t *status, const char **reason, const struct rawpmc_result *part,
			 bool first)
{
	if (first || part->status > *status)
		*reason = part->reason;
	if (!first && (*status == RAWPMC_NOT_COUNTED) != (part->status == RAWPMC_NOT_COUNTED))
		*status = RAWPMC_PARTIAL;
	else if (first || part->status > *status)
		*status = part->status;
}

static void add_to_cell(struct cell *cell, const struct rawpmc_result *result)
{
	merge_status(&cell->status, &cell->reason, result, !cell->shares.length);
	series_add(&cell->shares, result->share);
	if (result->status != RAWPMC_NOT_COUNTED)
		series_add(&cell->counts, result->count);
}

void counts_add(struct counts *counts, const struct rawpmc_result *results)
{
	for (size_t event = 0; event < counts->nr_events; event++) {
		struct rawpmc_result total = { 0 };

		for (size_t row = 0; row < counts->nr_rows; row++) {
			size_t place = row * counts->nr_events + event;
			const struct rawpmc_result *result = &results[place];

			add_to_cell(&counts->cells[place], result);
			merge_status(&total.status, &total.reason, result, !row);
			total.count += result->status == RAWPMC_NOT_COUNTED ? 0 : result->count;
			total.share += result->share / (double)counts->nr_rows;
		}
		add_to_cell(&counts->cells[counts->nr_rows * counts->nr_events + event], &total);
	}
}

const struct cell *row_cells(const struct counts *counts, size_t row)
{
	return &counts->cells[row * counts->nr_events];
}

uint64_t cell_count(const struct cell *cell)
{
	return (uint64_t)roundl(cell->counts.mean);
}

static const struct {
	const char *event, *base, *unit;
	bool percent;
	bool beside; /* the base does not include the event */
} ratios[] = {
	{ "instructions", "cycles", "instructions per cycle", false, false },
	{ "cycles", "ref-cycles", "cycles per reference cycle", false, false },
	{ "branches", "instructions", "of instructions", true, false },
	{ "loads", "instructions", "of instructions", true, false },
	{ "stores", "instructions", "of instructions", true, false },
	{ "branch-misses", "branches", "of branches", true, false },
	{ "cache-misses", "cache-references", "of cache references", true, false },
	{ "icache-misses", "icache-hits", "of instruction fetches", true, true },
};

/* A partial count would make a ratio that nothing marks as wrong. */
static bool is_usable(const struct rawpmc_event_info *event, const struct cell *cell,
		      const char *preset)
{
	return event->preset && !strcmp(event->preset, preset) && cell->status <= RAWPMC_SCALED;
}

struct ratio derive_ratio(const struct counts *counts, const struct cell *cells, size_t event)
{
	const struct rawpmc_event_info *events = counts->events;

	for (size_t i = 0; i < sizeof(ratios) / sizeof(ratios[0]); i++) {
		if (!is_usable(&events[event], &cells[event], ratios[i].event))
			continue;
		for (size_t base = 0; base < counts->nr_events; base++) {
			long double part = cells[event].counts.mean;
			long double whole = cells[base].counts.mean + (ratios[i].beside ? part : 0);

			if (is_usable(&events[base], &cells[base], ratios[i].base) && whole > 0 &&
			    events[base].modes == events[event].modes &&
			    events[base].core_types == events[event].core_types)
				return (struct ratio){ (double)(part / whole) *
							       (ratios[i].percent ? 100 : 1),
						       ratios[i].unit, ratios[i].percent };
		}
	}
	return (struct ratio){ 0 };
}
