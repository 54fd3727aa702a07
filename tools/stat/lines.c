// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The results as a table or CSV. */
#include "output.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "text.h"

#define NOT_COUNTED	"<not counted>"
#define MAX_LABEL_WIDTH 48

/* What all the lines of one printing have in common. */
struct sheet {
	const struct output *output;
	const struct counts *counts;
	double time; /* of an interval, else negative */
	double length;
	int label_width, row_width;
};

/* As perf writes them. The caller frees it. */
static char *row_label(const struct row *row)
{
	char *name, *label;

	if (row->target.kind == RAWPMC_CPUS)
		return formatted("CPU%d", row->target.id);
	name = printable(row->name);
	label = formatted("%s-%d", name, row->target.id);
	free(name);
	return label;
}

/* perf's columns, and then the status. */
static void print_csv_line(const struct sheet *sheet, const char *row, const char *label,
			   const struct cell *cell, struct ratio ratio)
{
	const char *separator = sheet->output->separator;
	double share = (double)cell->shares.mean;
	FILE *out = sheet->output->file;

	if (sheet->time >= 0)
		fprintf(out, "%.9f%s", sheet->time, separator);
	if (row) {
		print_csv_field(out, row, separator);
		fputs(separator, out);
	}
	if (cell->status == RAWPMC_NOT_COUNTED)
		print_csv_field(out, NOT_COUNTED, separator);
	else
		fprintf(out, "%" PRIu64, cell_count(cell));
	fprintf(out, "%s%s", separator, separator);
	print_csv_field(out, label, separator);
	if (sheet->output->repeated)
		fprintf(out, "%s%.2f%%", separator, series_spread(&cell->counts));
	fprintf(out, "%s%.0f%s%.2f%s", separator, sheet->length * share * NS_PER_SECOND, separator,
		100 * share, separator);
	if (ratio.unit)
		fprintf(out, "%.2f", ratio.value);
	fputs(separator, out);
	print_csv_field(out, ratio.unit ?: "", separator);
	fprintf(out, "%s%s\n", separator, rawpmc_status_name(cell->status));
}

static void print_table_line(const struct sheet *sheet, const char *row, const char *label,
			     const struct cell *cell, struct ratio ratio)
{
	bool counted = cell->status != RAWPMC_NOT_COUNTED,
	     spread = counted && sheet->output->repeated;
	FILE *out = sheet->output->file;

	if (sheet->time >= 0)
		fprintf(out, "%10.3f", sheet->time);
	if (row)
		fprintf(out, "  %-*s", sheet->row_width, row);
	fprintf(out, "%19s  %-*s", counted ? grouped(cell_count(cell)).text : NOT_COUNTED,
		ratio.unit || spread || cell->status != RAWPMC_EXACT ? sheet->label_width : 0,
		label);
	if (spread)
		fprintf(out, "  +-%6.2f%%", series_spread(&cell->counts));
	if (ratio.unit)
		fprintf(out, "  #%7.2f%s %s", ratio.value, ratio.percent ? "%" : " ", ratio.unit);
	if (cell->status == RAWPMC_SCALED)
		fprintf(out, "  (scaled from %.1f%% of the time)", 100 * (double)cell->shares.mean);
	else if (cell->status != RAWPMC_EXACT)
		fprintf(out, "  (%s%s)", counted ? "partial: " : "",
			cell->reason ?: "no reason given");
	fputc('\n', out);
}

static void print_row(const struct sheet *sheet, size_t row, const char *name)
{
	const struct counts *counts = sheet->counts;
	const struct cell *cells = row_cells(counts, row);

	for (size_t event = 0; event < counts->nr_events; event++) {
		char *label = printable(counts->events[event].label);

		(sheet->output->separator ? print_csv_line : print_table_line)(
			sheet, name, label, &cells[event], derive_ratio(counts, cells, event));
		free(label);
	}
}

void print_lines(const struct output *output, const struct counts *counts, double time,
		 double length)
{
	struct sheet sheet = { output, counts, time, length, 0, 0 };
	char **names;

	for (size_t event = 0; event < counts->nr_events; event++)
		sheet.label_width = MAX(sheet.label_width,
					(int)strnlen(counts->events[event].label, MAX_LABEL_WIDTH));
	if (!output->by_row) {
		print_row(&sheet, counts->nr_rows, NULL);
		return;
	}
	names = zeroed(counts->nr_rows, sizeof(*names));
	for (size_t row = 0; row < counts->nr_rows; row++) {
		names[row] = row_label(&counts->rows[row]);
		sheet.row_width = MAX(sheet.row_width, (int)strlen(names[row]));
	}
	for (size_t row = 0; row < counts->nr_rows; row++) {
		print_row(&sheet, row, names[row]);
		free(names[row]);
	}
	free(names);
}

static void print_seconds(const struct output *output, const struct series *seconds,
			  const char *what)
{
	if (!seconds->length)
		return;
	fprintf(output->file, "%19.6f  seconds %s", (double)seconds->mean, what);
	if (seconds->length > 1)
		fprintf(output->file, "%*s  +-%6.2f%%", (int)(strlen("elapsed") - strlen(what)), "",
			series_spread(seconds));
	fputc('\n', output->file);
}

void print_counts_table(const struct output *output, const struct counts *counts,
			const struct summary *summary)
{
	FILE *out = output->file;

	fprintf(out, "\nCounts for %s (%s back end", summary->subject, summary->backend);
	if (summary->passes > 1)
		fprintf(out, ", %zu passes", summary->passes);
	if (output->repeated)
		fprintf(out, ", mean of %" PRIu64 " run%s", summary->runs,
			summary->runs == 1 ? "" : "s");
	fputs("):\n\n", out);
	print_lines(output, counts, -1, 0);
	fputc('\n', out);
	print_seconds(output, &summary->elapsed, "elapsed");
	print_seconds(output, &summary->user, "user");
	print_seconds(output, &summary->system, "system");
	fputc('\n', out);
}
