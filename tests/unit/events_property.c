// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Seeded random sets: the allocator against the exhaustive search, the wiring and the module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events_oracle.h"
#include "events_module.h"
#include "support/events_check.h"

/* The sanitizers slow it greatly, and the plain build runs the same sets. */
#ifdef __SANITIZE_ADDRESS__
#define SETS 1000
#else
#define SETS 10000
#endif

#define FIXED(n) (1ULL << RAWPMC_FIXED(n))
#define RUNNING	 0x410000 /* enabled, in user mode */

/* clang-format off */
#define PLAIN(text_, code, counters) { .text = (text_), .options = { { counters, { { 0 } }, RUNNING | (code) } } }
#define EITHER(text_, code, fixed) \
	{ .text = (text_), .options = { { 0xff, { { 0 } }, RUNNING | (code) }, { FIXED(fixed), { { 0 } }, 0 } } }
#define OFFCORE(value) \
	{ .text = "r1b7:offcore_rsp=" #value, .options = { { 0xf, { { 0x1a6, value } }, RUNNING | 0x1b7 }, \
							   { 0xf, { { 0x1a7, value } }, RUNNING | 0x1bb } } }
#define ALONE(text_, code, msr, value) \
	{ .text = (text_), .options = { { 0xf, { { msr, value } }, RUNNING | (code) } }, .alone = true }

/* With eight counters; a Skylake with Hyper-Threading has the first four. */
static const struct oracle_event skylake[] = {
	EITHER("cycles", 0x3c, 1), EITHER("instructions", 0xc0, 0), EITHER("rc0", 0xc0, 0),
	PLAIN("ref-cycles", 0, FIXED(2)), PLAIN("r100", 0, FIXED(0)), PLAIN("r1c0", 0x1c0, 0x2),
	PLAIN("ra8001c0", 0xa8001c0, 0xd), PLAIN("loads", 0x81d0, 0xf), PLAIN("r8d1", 0x8d1, 0xf),
	PLAIN("r10e", 0x10e, 0xff), PLAIN("r148", 0x148, 0xff), PLAIN("branches", 0xc4, 0xff),
	PLAIN("branch-misses", 0xc5, 0xff), PLAIN("cache-misses", 0x412e, 0xff),
	PLAIN("r1a1", 0x1a1, 0xff), PLAIN("r2a1", 0x2a1, 0xff), PLAIN("r4a1", 0x4a1, 0xff),
	OFFCORE(1), OFFCORE(2), OFFCORE(4), ALONE("r1c6:frontend=0x11", 0x1c6, 0x3f7, 0x11),
	ALONE("r1cd:ldlat=8", 0x1cd, 0x3f6, 8),
};

#define PAIRED(text_, code) { .text = (text_), .options = { { 0x15, { { 0 } }, RUNNING | (code) } }, .paired = true }

static const struct oracle_event zen[] = {
	PLAIN("cycles", 0x76, 0x3f), PLAIN("instructions", 0xc0, 0x3f), PLAIN("branches", 0xc2, 0x3f),
	PLAIN("r20000038f", 0x20000038f, 0x3f), PAIRED("r103", 0x103), PAIRED("r803", 0x803),
};

static const struct oracle_event bulldozer[] = {
	PLAIN("cycles", 0x76, 0x07), PLAIN("instructions", 0xc0, 0x3f), PLAIN("r103", 0x103, 0x08),
	PLAIN("r2e", 0x2e, 0x09), PLAIN("r8f", 0x8f, 0x01), PLAIN("r1", 0x01, 0x38),
	PLAIN("r40", 0x40, 0x3f), PLAIN("r1000000c0", 0x1000000c0, 0x38), PLAIN("r81", 0x81, 0x07),
};

static const struct oracle_event p6[] = {
	PLAIN("cycles", 0x79, 0x3), PLAIN("instructions", 0xc0, 0x3), PLAIN("r10", 0x10, 0x1), PLAIN("r12", 0x12, 0x2),
};

/* A unit's first ESCR feeds these counters of its block, and its second the others. */
#define BPU   0x3, 0xc, 0
#define MS    0x30, 0xc0, 1
#define FLAME 0x300, 0xc00, 2
#define IQ    0x13000, 0x2c000, 2
#define ESCR(event, mask)   ((event) << 25 | (mask) << 9 | 4)
#define CCCR(select)	    (0x31000 | (select) << 13)
#define P4_IN(text_, first, second, island_, msr, select, escr, ...) \
	{ .text = (text_), .island = (island_), .options = { \
		{ first, { { msr, escr }, __VA_ARGS__ }, CCCR(select) }, \
		{ second, { { (msr) + 1, escr }, __VA_ARGS__ }, CCCR(select) } } }
#define P4(text, block, ...) P4_IN(text, block, __VA_ARGS__)

static const struct oracle_event netburst[] = {
	P4("BSQ_cache_reference:RD_2ndL_MISS", BPU, 0x3a0, 7, ESCR(0x0c, 0x100)),
	P4_IN("BSQ_allocation:REQ_TYPE0", 0x3, 0, 0, 0x3a0, 7, ESCR(0x05, 1)),
	P4_IN("IOQ_active_entries:OWN", 0, 0xc, 0, 0x3a2, 6, ESCR(0x1a, 0x2000)),
	P4("cycles", BPU, 0x3a2, 6, ESCR(0x13, 1)), P4("snoop:BIT2", BPU, 0x3a2, 6, ESCR(0x06, 4)),
	P4("ITLB_reference:MISS", BPU, 0x3b6, 3, ESCR(0x18, 2)),
	P4("page_walk_type:DTMISS", BPU, 0x3ac, 4, ESCR(0x01, 1)),
	P4("TC_misc", MS, 0x3c4, 1, ESCR(0x06, 0x10)), P4("tc_ms_xfer", MS, 0x3c0, 0, ESCR(0x05, 1)),
	P4("uop_queue_writes:FROM_ROM", MS, 0x3c0, 0, ESCR(0x09, 4)),
	P4("uop_queue_writes:FROM_TC_BUILD", MS, 0x3c0, 0, ESCR(0x09, 1)),
	P4("retired_branch_type:CALL", MS, 0x3c2, 2, ESCR(0x04, 4)),
	P4("x87_FP_uop", FLAME, 0x3a4, 1, ESCR(0x04, 0x8000)),
	P4("packed_SP_uop", FLAME, 0x3a4, 1, ESCR(0x08, 0x8000)),
	P4("load_port_replay", FLAME, 0x3ae, 2, ESCR(0x04, 2)),
	P4("memory_complete:LSC", FLAME, 0x3ae, 2, ESCR(0x08, 1)),
	P4("WC_Buffer", FLAME, 0x3a8, 5, ESCR(0x05, 1)),
	P4("instructions", IQ, 0x3b8, 4, ESCR(0x02, 3)), P4("uops_retired", IQ, 0x3b8, 4, ESCR(0x01, 1)),
	P4("branch-misses", IQ, 0x3b8, 4, ESCR(0x03, 1)), P4("branches", IQ, 0x3cc, 5, ESCR(0x06, 0xf)),
	P4("resource_stall", IQ, 0x3ca, 1, ESCR(0x01, 0x20)),
	P4("loads", IQ, 0x3cc, 5, ESCR(0x08, 1), { ORACLE_TAG, 2 }),
	P4("stores", IQ, 0x3cc, 5, ESCR(0x08, 1), { ORACLE_TAG, 4 }),
	P4("replay_event:L1_LD_MISS", IQ, 0x3cc, 5, ESCR(0x09, 1), { 0x3f1, 0x1000001 }),
	P4("replay_event:SP_LD_RET", IQ, 0x3cc, 5, ESCR(0x09, 1), { 0x3f1, 0x1000400 }, { 0x3af, ESCR(0x04, 2) }),
};
/* clang-format on */

struct machine {
	const char *cpu;
	const struct oracle_event *pool;
	size_t pool_size, largest_set;
	uint64_t counters;
	uint32_t control_msr, step;
	enum known_cpu module;
};

struct trial {
	const struct machine *machine;
	struct oracle_set oracle;
	struct rawpmc_set *set;
	struct rawpmc_plan_options options;
	char text[1024];
};

#define require(trial, condition)                                                           \
	do {                                                                                \
		if (!(condition))                                                           \
			cr_assert_fail("%s fails on %s for %s, busy %#llx", #condition,     \
				       (trial)->machine->cpu, (trial)->text,                \
				       (unsigned long long)(trial)->options.busy_counters); \
	} while (0)

static unsigned short seed[3] = { 1, 2, 3 };

static size_t below(size_t limit)
{
	return (size_t)nrand48(seed) % limit;
}

static unsigned int one_of(uint64_t mask)
{
	for (size_t skip = below((size_t)__builtin_popcountll(mask)); skip--;)
		mask &= mask - 1;
	return (unsigned int)__builtin_ctzll(mask);
}

/* Some events sample, some are pinned, and sometimes a counter is busy. */
static void draw(struct trial *t, struct rawpmc_pmu *pmu, size_t largest, bool busy)
{
	const struct machine *m = t->machine;
	FILE *out = fmemopen(t->text, sizeof(t->text), "w");

	t->options.size = sizeof(t->options);
	t->options.busy_counters = busy ? 1ULL << one_of(m->counters) : 0;
	t->oracle.counters = m->counters & ~t->options.busy_counters;
	t->oracle.size = 1 + below(largest);
	for (size_t i = 0; i < t->oracle.size; i++) {
		const struct oracle_event *event = &m->pool[below(m->pool_size)];

		t->oracle.events[i] = event;
		t->oracle.pins[i] = ~0ULL;
		fprintf(out, "%s%s%s", i ? "," : "", event->text, below(4) ? "" : ":period=10007");
		if (!below(8)) {
			unsigned int pin =
				one_of((event->options[0].counters | event->options[1].counters) &
				       m->counters);

			t->oracle.pins[i] = 1ULL << pin;
			fprintf(out, ":counter=%s", rawpmc_counter_name(pin));
		}
	}
	fclose(out);
	require(t, !rawpmc_set_new(pmu, &t->set, NULL) &&
			   !rawpmc_set_add(t->set, t->text, NULL, NULL));
}

struct image {
	struct rawpmc_write writes[80];
	size_t count;
};

static uint64_t held(const struct image *image, uint32_t msr)
{
	for (size_t i = image->count; i-- > 0;)
		if (image->writes[i].msr == msr)
			return image->writes[i].value;
	return NOT_WRITTEN;
}

static bool runs(const struct trial *t, const struct image *image, unsigned int counter,
		 const struct oracle_option *option)
{
	const struct machine *m = t->machine;
	uint64_t control = held(image, m->control_msr + m->step * counter);

	for (size_t i = 0; i < COUNT(option->needs); i++)
		if (option->needs[i].msr > ORACLE_TAG &&
		    held(image, option->needs[i].msr) != option->needs[i].value)
			return false;
	if (!(option->counters >> counter & 1) || !(held(image, 0x38f) >> counter & 1))
		return false;
	if (counter >= RAWPMC_FIXED(0))
		return (held(image, 0x38d) >> 4 * (counter - RAWPMC_FIXED(0)) & 0xf) == 2;
	if (m->pool == p6 && counter)
		control |= held(image, m->control_msr) & 0x400000;
	return control == option->control;
}

static void check_writes(const struct trial *t)
{
	struct image image = { .writes = { { .size = sizeof(struct rawpmc_write) } } };
	uint64_t used = t->options.busy_counters;

	while (!rawpmc_set_get_write(t->set, 0, 0, image.count, &image.writes[image.count]))
		image.writes[++image.count].size = sizeof(struct rawpmc_write);
	for (size_t i = 0; i < t->oracle.size; i++) {
		const struct oracle_event *event = t->oracle.events[i];
		unsigned int counter = event_in(t->set, i).counter;
		uint64_t taken = (event->paired ? 3ULL : 1ULL) << counter;

		require(t, !(used & taken) && (t->oracle.pins[i] & taken));
		require(t, runs(t, &image, counter, &event->options[0]) ||
				   runs(t, &image, counter, &event->options[1]));
		require(t, !event->paired || held(&image, t->machine->control_msr + 2 * counter +
								  2) == 0xf004000ff);
		used |= taken;
	}
}

static void check_conflict(const struct trial *t, const struct rawpmc_error *err, bool thoroughly)
{
	struct oracle_set oracle = t->oracle;
	uint32_t group = 0;

	oracle.counters = t->machine->counters;
	require(t, (err->reason == RAWPMC_BUSY) == oracle_fits(&oracle, ~0U));
	if (err->reason == RAWPMC_BUSY)
		oracle = t->oracle;
	for (uint32_t i = 0; i < err->nr_events; i++)
		group |= 1U << err->events[i];
	require(t, !oracle_fits(&oracle, group));
	for (uint32_t other = 0; thoroughly && oracle.size <= 10 && other < 1U << oracle.size;
	     other++)
		require(t, (uint32_t)__builtin_popcount(other) + 1 != err->nr_events ||
				   oracle_fits(&oracle, other));
}

static void check_machine(const struct machine *machine, int sets)
{
	struct pmc_pmu module = describe_known_cpu(machine->module);
	struct rawpmc_pmu *pmu;
	int feasible = 0;

	cr_assert(!rawpmc_pmu_open(machine->cpu, &pmu, NULL));
	for (int i = 0; i < sets; i++) {
		struct trial t = { .machine = machine };
		struct rawpmc_error err;
		bool fits;

		draw(&t, pmu, machine->largest_set, !below(5));
		fits = !rawpmc_set_plan(t.set, &t.options, &err);
		require(&t, fits == oracle_fits(&t.oracle, ~0U));
		if (fits) {
			check_writes(&t);
			require(&t, machine->module == CPU_NO_PERFMON ||
					    module_accepts(&module, t.set, 0));
		} else {
			check_conflict(&t, &err, i % 8 == 0);
		}
		feasible += fits;
		rawpmc_set_free(t.set);
	}
	cr_expect(feasible > sets / 5 && feasible < sets * 4 / 5, "%d of %d fit", feasible, sets);

	for (int i = 0; i < sets / 50; i++) {
		struct trial t = { .machine = machine, .options.flags = RAWPMC_PLAN_PASSES };

		draw(&t, pmu, 9, false);
		require(&t, !rawpmc_set_plan(t.set, &t.options, NULL));
		require(&t, rawpmc_set_nr_passes(t.set) == oracle_passes(&t.oracle));
		rawpmc_set_free(t.set);
	}
	rawpmc_pmu_close(pmu);
}

#define POOL(events) events, COUNT(events)
#define FIXED_THREE  (FIXED(0) | FIXED(1) | FIXED(2))

Test(events_property, intel)
{
	check_machine(&(struct machine){ "skylake", POOL(skylake), 7, 0xf | FIXED_THREE, 0x186, 1,
					 CPU_SKYLAKE },
		      SETS / 2);
	check_machine(&(struct machine){ "skylake-noht", POOL(skylake), 12, 0xff | FIXED_THREE,
					 0x186, 1, CPU_NO_PERFMON },
		      SETS / 2);
}

Test(events_property, amd)
{
	check_machine(&(struct machine){ "zen3", POOL(zen), 7, 0x3f, 0xc0010200, 2, CPU_ZEN3 },
		      SETS / 2);
	check_machine(&(struct machine){ "bulldozer", POOL(bulldozer), 7, 0x3f, 0xc0010200, 2,
					 CPU_NO_PERFMON },
		      SETS / 2);
}

Test(events_property, netburst)
{
	check_machine(&(struct machine){ "prescott", POOL(netburst), 19, 0x3ffff, 0x360, 1,
					 CPU_PRESCOTT },
		      SETS);
}

Test(events_property, p6)
{
	check_machine(&(struct machine){ "pentium3", POOL(p6), 3, 0x3, 0x186, 1, CPU_PENTIUM3 },
		      SETS);
}
