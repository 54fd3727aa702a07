// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "events_check.h"

#include <string.h>

struct rawpmc_set *set_of(const char *cpu, const char *events)
{
	struct rawpmc_error err;
	struct rawpmc_pmu *pmu;
	struct rawpmc_set *set;

	cr_assert(!rawpmc_pmu_open(cpu, &pmu, &err), "%s", err.message);
	cr_assert(!rawpmc_set_new(pmu, &set, &err), "%s", err.message);
	rawpmc_pmu_close(pmu);
	if (events)
		cr_assert(!rawpmc_set_add(set, events, NULL, &err), "%s: %s", events, err.message);
	return set;
}

struct rawpmc_set *planned_set_of(const char *cpu, const char *events, uint32_t flags)
{
	const struct rawpmc_plan_options options = { .size = sizeof(options), .flags = flags };
	struct rawpmc_set *set = set_of(cpu, events);
	struct rawpmc_error err;

	cr_assert(!rawpmc_set_plan(set, &options, &err), "%s: %s", events, err.message);
	return set;
}

struct rawpmc_error try_events(const char *cpu, const char *events)
{
	struct rawpmc_set *set = set_of(cpu, NULL);
	struct rawpmc_error err = { 0 };
	int code = rawpmc_set_add(set, events, NULL, &err);

	if (code)
		cr_expect_eq(rawpmc_set_nr_events(set), 0, "%s was added in part", events);
	else
		code = rawpmc_set_plan(set, NULL, &err);
	cr_expect_eq(code, err.code, "%s", events);
	rawpmc_set_free(set);
	return err;
}

struct rawpmc_event_info event_in(const struct rawpmc_set *set, size_t index)
{
	struct rawpmc_event_info info = { .size = sizeof(info) };

	if (rawpmc_set_get_event(set, index, &info))
		cr_assert_fail("the set has no event %zu", index);
	return info;
}

uint64_t final_value(const struct rawpmc_set *set, uint32_t msr)
{
	struct rawpmc_write write = { .size = sizeof(write) };
	uint64_t value = NOT_WRITTEN;

	for (size_t i = 0; !rawpmc_set_get_write(set, 0, 0, i, &write); i++)
		if (write.msr == msr)
			value = write.value;
	return value;
}

void expect_message(const struct rawpmc_error *err, enum rawpmc_reason reason, const char *part)
{
	cr_expect(err->reason == (int32_t)reason && strstr(err->message, part),
		  "wanted reason %d and '%s', got %d and '%s'", reason, part, err->reason,
		  err->message);
}

void expect_fit(const char *cpu, const char *events)
{
	struct rawpmc_error err = try_events(cpu, events);

	cr_expect_eq(err.reason, RAWPMC_OK, "%s on %s: %s", events, cpu, err.message);
}

void expect_conflict(const char *cpu, const char *events, uint32_t size, const char *part)
{
	struct rawpmc_error err = try_events(cpu, events);

	expect_message(&err, RAWPMC_CONFLICT, part);
	cr_expect_eq(err.nr_events, size, "%s on %s: %s", events, cpu, err.message);
}
