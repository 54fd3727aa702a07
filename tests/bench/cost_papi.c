// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* PAPI's low-level interface, which reads with RDPMC where it can. */
#include <err.h>
#include <papi.h>
#include <stdlib.h>

#include "cost.h"

static int event_set = PAPI_NULL;
static long long values[4];

static void close_set(void)
{
	PAPI_stop(event_set, values);
	PAPI_cleanup_eventset(event_set);
	PAPI_destroy_eventset(&event_set);
}

static bool open_set(int count)
{
	static const int events[] = { PAPI_TOT_INS, PAPI_TOT_CYC, PAPI_BR_INS, PAPI_BR_MSP };
	int code = PAPI_create_eventset(&event_set);

	for (int i = 0; code == PAPI_OK && i < count; i++)
		code = PAPI_add_event(event_set, events[i]);
	if (code == PAPI_OK)
		code = PAPI_start(event_set);
	if (code != PAPI_OK)
		warnx("PAPI cannot count %d events: %s", count, PAPI_strerror(code));
	return code == PAPI_OK;
}

static void read_all(unsigned long count)
{
	do {
		if (PAPI_read(event_set, values) != PAPI_OK)
			abort();
	} while (--count);
}

static void stop_start(unsigned long count)
{
	do {
		if (PAPI_stop(event_set, values) != PAPI_OK || PAPI_start(event_set) != PAPI_OK)
			abort();
	} while (--count);
}

void measure_papi(struct costs *costs)
{
	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) {
		warnx("PAPI does not start");
		return;
	}
	if (PAPI_get_component_info(0)->disabled)
		warnx("PAPI: %s", PAPI_get_component_info(0)->disabled_reason);
	if (open_set(1)) {
		costs->read_1 = cost_of(read_all);
		costs->stop_start_1 = cost_of(stop_start);
	}
	close_set();
	if (open_set(4))
		costs->read_4 = cost_of(read_all);
	close_set();
	PAPI_shutdown();
}
