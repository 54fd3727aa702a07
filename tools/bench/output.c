// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The figures as nanoBench's lines, or JSON. */
#include <math.h>

#include "bench/bench.h"
#include "text.h"

/* So that none prints as -0.00. */
static double shown(double value)
{
	return fabs(value) < 0.005 ? 0 : value;
}

void print_figures(const struct rawpmc_set *set, const struct figures *figures, bool range)
{
	struct rawpmc_event_info event = { .size = sizeof(event) };

	for (size_t i = 0; !rawpmc_set_get_event(set, i, &event); i++) {
		const struct figure *figure = &figures->events[i];
		char *label = printable(event.label);

		printf("%s: %.2f", label, shown(figure->value));
		if (range)
			printf(" [%.2f;%.2f]", shown(figure->least), shown(figure->most));
		putchar('\n');
		free(label);
	}
}

json_t *figures_as_json(const struct rawpmc_set *set, const struct figures *figures)
{
	struct rawpmc_event_info event = { .size = sizeof(event) };
	json_t *events = json_array();

	for (size_t i = 0; !rawpmc_set_get_event(set, i, &event); i++) {
		const struct figure *figure = &figures->events[i];

		json_array_append_new(
			events,
			must(json_pack("{so so sf sf sf ss*}", "name", json_text(event.name),
				       "label", json_text(event.label), "value", figure->value,
				       "min", figure->least, "max", figure->most, "caution",
				       event.caution)));
	}
	return json_pack("{ss so* sI so}", "backend", figures->backend, "fallback",
			 *figures->fallback ? json_text(figures->fallback) : NULL, "passes",
			 (json_int_t)rawpmc_set_nr_passes(set), "events", events);
}
