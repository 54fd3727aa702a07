// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Says how far a count can be trusted. */
#include "binding.h"
#include "error.h"

static const char *gap_reason(uint32_t gaps)
{
	if (gaps & RAWPMC_GAP_REVOKED)
		return "root took the PMU back";
	if (gaps & RAWPMC_GAP_DISTURBED)
		return "someone else used or rewrote the counter's registers";
	if (gaps & RAWPMC_GAP_SETUID_EXEC)
		return "counting ended when the target ran a privileged program";
	if (gaps & RAWPMC_GAP_CHILD_MISSED)
		return "some of the target's threads or children were missed";
	if (gaps & RAWPMC_GAP_CPU_AWAY)
		return "a CPU was offline or suspended for a time";
	if (gaps & GAP_DISPLACED)
		return "perf gave the counters to other events, or a new CPU had none";
	if (gaps & GAP_THROTTLED)
		return "perf stopped the counters for a time, as samples came too fast";
	if (gaps & GAP_STOPPED_EXEC)
		return "the target called exec while the set was stopped, and perf counted on";
	if (gaps & GAP_LATE_POLL)
		return "the counters went unread for so long that a wrap may have been missed";
	return "the back end reports a gap in the count";
}

static void mark(struct rawpmc_result *result, enum rawpmc_status status, const char *reason)
{
	result->status = status;
	result->reason = reason;
}

static uint64_t scale(uint64_t counted, uint64_t whole, uint64_t part)
{
	long double estimate = (long double)counted * whole / part + 0.5L;

	return estimate < (long double)UINT64_MAX ? (uint64_t)estimate : UINT64_MAX;
}

struct coverage coverage_of(const struct binding *binding, uint32_t gaps, bool ever_ran)
{
	return (struct coverage){
		.gaps = gaps | binding->gaps,
		.awaits_exec = (binding->options.flags & RAWPMC_BIND_ON_EXEC) && !ever_ran,
	};
}

void judge(const struct coverage *coverage, uint64_t count, struct rawpmc_result *result)
{
	uint64_t ran = 0, countable = 0, loaded = 0;

	for (unsigned int core = 0; core < RAWPMC_CORE_TYPES; core++) {
		ran += coverage->ran[core];
		if (!(coverage->skip_cores >> core & 1)) {
			countable += coverage->ran[core];
			loaded += coverage->loaded[core];
		}
	}
	*result = (struct rawpmc_result){ .count = count, .status = RAWPMC_EXACT };
	if (loaded && loaded < countable) {
		result->count = scale(count, countable, loaded);
		mark(result, RAWPMC_SCALED, "it took turns with other events");
	}
	if (countable < ran)
		mark(result, RAWPMC_PARTIAL,
		     "the target also ran on a core type without this event");
	if (coverage->gaps)
		mark(result, RAWPMC_PARTIAL, gap_reason(coverage->gaps));

	if (coverage->awaits_exec)
		mark(result, RAWPMC_NOT_COUNTED,
		     coverage->gaps ? gap_reason(coverage->gaps)
				    : "the target has not called exec");
	else if ((coverage->gaps & GAP_DISPLACED) && !ran)
		mark(result, RAWPMC_NOT_COUNTED, gap_reason(GAP_DISPLACED));
	else if (ran && !countable)
		mark(result, RAWPMC_NOT_COUNTED,
		     "the target ran only on a core type without this event");
	else if (ran && !loaded)
		mark(result, RAWPMC_NOT_COUNTED, "its turn on the counters never came");

	if (result->status == RAWPMC_NOT_COUNTED)
		result->share = 0;
	else
		result->share = loaded < ran ? (double)loaded / (double)ran : 1;
}

const char *rawpmc_status_name(uint32_t status)
{
	static const char *const names[] = { "exact", "scaled", "partial", "not-counted" };

	return status < ARRAY_SIZE(names) ? names[status] : NULL;
}
