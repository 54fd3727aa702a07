// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include <criterion/criterion.h>

#include "stat/counts.h"

#define EXACT(n)                         \
	{                                \
		.count = (n), .share = 1 \
	}
#define ABSENT                                                                \
	{                                                                     \
		.count = 99, .status = RAWPMC_NOT_COUNTED, .reason = "absent" \
	}

static struct rawpmc_event_info events[] = {
	{ .preset = "cycles", .modes = RAWPMC_MODE_USER },
	{ .preset = "instructions", .modes = RAWPMC_MODE_USER },
	{ .preset = "instructions", .modes = RAWPMC_MODE_KERNEL },
};
static struct counts counts = { .nr_events = 3, .nr_rows = 2, .events = events };

static void set_up(void)
{
	counts_reset(&counts);
}

TestSuite(tool_counts, .init = set_up);

Test(tool_counts, gives_the_mean_and_its_standard_error)
{
	static const int values[] = { 2, 4, 4, 4, 5, 5, 7, 9 };
	struct series series = { 0 };

	for (size_t i = 0; i < 8; i++)
		series_add(&series, values[i]);
	cr_expect_float_eq((double)series.mean, 5, 1e-12);
	cr_expect(series.least == 2 && series.most == 9);
	cr_expect_float_eq(series_deviation(&series), 2.138090, 1e-6);
	cr_expect_float_eq(series_spread(&series), 15.118579, 1e-6);
}

Test(tool_counts, keeps_every_digit_of_a_large_count)
{
	const struct rawpmc_result results[6] = { EXACT((1ULL << 62) + 1), [3] = EXACT(2) };

	for (int run = 0; run < 3; run++)
		counts_add(&counts, results);
	cr_expect_eq(cell_count(row_cells(&counts, 2)), (1ULL << 62) + 3);
	cr_expect_eq(series_spread(&row_cells(&counts, 2)->counts), 0);
}

Test(tool_counts, a_total_with_a_missing_row_is_partial)
{
	const struct rawpmc_result results[] = { EXACT(10), ABSENT,    ABSENT,
						 ABSENT,    EXACT(20), ABSENT };
	const struct cell *totals = row_cells(&counts, 2);

	counts_add(&counts, results);
	for (int event = 0; event < 2; event++) {
		cr_expect_eq(totals[event].status, RAWPMC_PARTIAL);
		cr_expect_str_eq(totals[event].reason, "absent");
		cr_expect_eq(cell_count(&totals[event]), 10 + 10 * event);
	}
	cr_expect_eq(totals[2].status, RAWPMC_NOT_COUNTED);
	cr_expect_null(derive_ratio(&counts, totals, 1).unit);
}

Test(tool_counts, derives_ratios_only_within_one_mode)
{
	const struct rawpmc_result results[] = { EXACT(400), EXACT(100), EXACT(7),
						 EXACT(0),   EXACT(5),	 EXACT(7) };

	counts_add(&counts, results);
	cr_expect_eq(derive_ratio(&counts, row_cells(&counts, 0), 1).value, 0.25);
	cr_expect_null(derive_ratio(&counts, row_cells(&counts, 0), 2).unit);
	cr_expect_null(derive_ratio(&counts, row_cells(&counts, 1), 1).unit,
		       "no cycles to divide by");
}
