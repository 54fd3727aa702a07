// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * What comes before and after a region's two readings. Where RDPMC cannot take them, the gate stays
 * shut and they are ordinary reads, the last thing done before the region and the first after it.
 */
#include <sys/resource.h>

#include <rawpmc/region.h>

#include "binding.h"
#include "error.h"
#include "set.h"

#define GOOD_TRIALS 32
#define MAX_TRIALS  1000

enum edge {
	BEGIN,
	END
};

static const uintptr_t shut_gate;

static int check_set(const struct rawpmc_set *set, uint32_t events, struct rawpmc_error *err)
{
	const struct binding *binding = set ? set->binding : NULL;

	if (!binding || binding_is_inherited(binding))
		return fail(err, binding ? ECHILD : EBADF, RAWPMC_BAD_INPUT,
			    "a measurement needs a set that this process has bound");
	if (binding->multiplexer)
		return fail_unsupported(
			err, -1,
			"events that take turns cannot measure a region: measure each pass by itself");
	if (events & ~LOW_BITS(set->nr_events))
		return fail_input(err, -1, "the mask %#x chooses an event that the set lacks",
				  events);
	return 0;
}

int rawpmc_region_prepare(struct rawpmc_region *region, struct rawpmc_set *set, uint32_t events,
			  uint32_t fence, struct rawpmc_error *err)
{
	const struct rawpmc_reader *reader = rawpmc_reader(set);
	int code;

	/* So that a region whose preparation failed gives errors, and no fault. */
	*region = (struct rawpmc_region){ .gate = &shut_gate, .reader = rawpmc_reader(NULL) };
	code = check_set(set, events, err);
	if (code)
		return code;
	if (fence > RAWPMC_FENCE_CPUID)
		return fail_input(err, -1, "%u is no kind of fence", fence);
	if (fence != RAWPMC_FENCE_NONE && !__builtin_cpu_supports("sse2"))
		fence = RAWPMC_FENCE_CPUID;
	if (!events)
		events = (uint32_t)LOW_BITS(set->nr_events);

	region->reader = reader;
	region->fence = fence;
	region->by_rdpmc = !(events & ~ledger_of(reader)->fast_events);
	region->sequence = &reader->sequence;
	for_each_bit(event, events)
		region->probes[region->nr_probes++] =
			(struct rawpmc_region_probe){ .index = &reader->slots[event].index,
						      .event = event };
	return 1;
}

static int explain_outcome(int outcome, struct rawpmc_error *err)
{
	if (outcome == -EINVAL)
		return fail_input(err, -1,
				  "a measurement needs a set that is running on this thread");
	if (outcome == -EAGAIN)
		return fail(
			err, EAGAIN, RAWPMC_BUSY,
			"every reading was interrupted: lengthen the periods of what samples this thread");
	return fail(err, -outcome, RAWPMC_SYSTEM,
		    "the counts are not exact: rawpmc_read_results() says why");
}

/* The least overhead is the true one: all else that can happen adds to it. */
int rawpmc_region_calibrate(struct rawpmc_region *region, int outcome, struct rawpmc_error *err)
{
	if (outcome && outcome != -EAGAIN)
		return explain_outcome(outcome, err);
	if (!outcome && !region->disturbed) {
		for (struct rawpmc_region_probe *probe = region->probes; probe->index; probe++) {
			if (!region->good_trials || region->counts[probe->event] < 0)
				probe->overhead += region->counts[probe->event];
			region->counts[probe->event] = 0;
		}
		region->good_trials++;
	}
	if (region->good_trials < GOOD_TRIALS && ++region->trials < MAX_TRIALS)
		return 1;
	return region->good_trials ? 0 : explain_outcome(-EAGAIN, err);
}

static uint32_t context_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static int read_slowly(struct rawpmc_region *region, enum edge edge)
{
	uint64_t values[RAWPMC_MAX_SLOTS] = { 0 };
	size_t count = region->nr_probes ? region->probes[region->nr_probes - 1].event + 1 : 0;
	int code = rawpmc_reader_read_all(region->reader, values, count);

	for (struct rawpmc_region_probe *probe = region->probes; probe->index; probe++)
		probe->raw[edge] = values[probe->event];
	return code || !ledger_of(region->reader)->halted ? code : -EINVAL;
}

static const uintptr_t *owner_of(const struct rawpmc_region *region)
{
	return &region->reader->events[region->probes[0].event].owner;
}

/* Why RDPMC gave nothing. */
static int diagnose(struct rawpmc_region *region)
{
	int code = read_slowly(region, END);

	if (code)
		return code;
	return *owner_of(region) == rawpmc_inline_thread() ? -EAGAIN : -EINVAL;
}

static bool open_gate(struct rawpmc_region *region)
{
	const struct rawpmc_reader *reader = region->reader;

	if (*owner_of(region) != rawpmc_inline_thread())
		return false;
	region->armed_at = rawpmc_inline_begin(reader);
	for (struct rawpmc_region_probe *probe = region->probes; probe->index; probe++)
		probe->slot = reader->slots[probe->event];
	/* The module's sequence is odd, so these match none until the readings set them. */
	region->seen[BEGIN] = region->seen[END] = region->armed_at - 1;
	if (!rawpmc_inline_good(reader, region->armed_at))
		return false;
	region->gate = owner_of(region);
	return true;
}

void rawpmc_region_arm(struct rawpmc_region *region)
{
	region->gate = &shut_gate;
	if (region->by_rdpmc) {
		region->failure = open_gate(region) ? 0 : diagnose(region);
	} else {
		region->armed_at = context_switches();
		region->failure = read_slowly(region, BEGIN);
	}
}

static int finish_slowly(struct rawpmc_region *region)
{
	int code = read_slowly(region, END);

	if (code)
		return code;
	region->disturbed = context_switches() != region->armed_at;
	for (struct rawpmc_region_probe *probe = region->probes; probe->index; probe++)
		region->counts[probe->event] =
			probe->raw[END] - probe->raw[BEGIN] - probe->overhead;
	return 0;
}

/* Each reading is turned into a total by the page as it then was, so a switch between is fine. */
int rawpmc_region_finish(struct rawpmc_region *region)
{
	const struct rawpmc_reader *reader = region->reader;

	if (region->failure)
		return region->failure;
	if (!region->by_rdpmc)
		return finish_slowly(region);
	if (*region->gate != rawpmc_inline_thread() || region->seen[BEGIN] != region->armed_at)
		return diagnose(region);
	for (struct rawpmc_region_probe *probe = region->probes; probe->index; probe++)
		region->counts[probe->event] =
			rawpmc_inline_resolve(&reader->slots[probe->event], probe->raw[END]) -
			rawpmc_inline_resolve(&probe->slot, probe->raw[BEGIN]) - probe->overhead;
	region->disturbed = region->seen[END] != region->armed_at;
	return rawpmc_inline_good(reader, region->seen[END]) ? 0 : diagnose(region);
}

/* The exported twins. Not inlined, so that the third measures what callers of the others get. */
__attribute__((noinline)) void(rawpmc_region_begin)(struct rawpmc_region *region)
{
	rawpmc_region_begin(region);
}

__attribute__((noinline)) int(rawpmc_region_end)(struct rawpmc_region *region)
{
	return rawpmc_region_end(region);
}

#undef rawpmc_region_begin
#undef rawpmc_region_end

int(rawpmc_region_init)(struct rawpmc_region *region, struct rawpmc_set *set, uint32_t events,
			uint32_t fence, struct rawpmc_error *err)
{
	return rawpmc_region_init(region, set, events, fence, err);
}
