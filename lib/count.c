// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Start, stop, reset and read. Without a multiplexer, none of them locks or allocates. */
#include <sys/param.h>

#include "binding.h"
#include "error.h"
#include "set.h"
#include "sized.h"
#include "system.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define COLD		  __attribute__((noinline))

/* Stands for every set that is not bound. All zeros, as a forked child's is. */
static struct rawpmc_reader unbound;

static struct rawpmc_reader *reader_of(const struct rawpmc_set *set)
{
	return likely(set && set->binding) ? set->binding->reader : &unbound;
}

const struct rawpmc_reader *rawpmc_reader(struct rawpmc_set *set)
{
	return reader_of(set);
}

static int no_binding(const struct rawpmc_reader *reader)
{
	return reader == &unbound ? -EBADF : -ECHILD;
}

static int read_totals(const struct ledger *ledger, struct rawpmc_ioc_read *totals)
{
	struct session *session = ledger->binding->session;

	return session->backend->read(session, totals);
}

static bool is_live(const struct ledger *ledger)
{
	return atomic_load_explicit(&ledger->generation, memory_order_relaxed) & 1;
}

/* The release pairs with the acquire in read_counts(). */
static void step_generation(struct ledger *ledger)
{
	unsigned int next = atomic_load_explicit(&ledger->generation, memory_order_relaxed) + 1;

	atomic_store_explicit(&ledger->generation, next, memory_order_release);
}

static uint64_t frozen(const struct rawpmc_reader *reader, size_t event)
{
	return __atomic_load_n(&reader->events[event].frozen, __ATOMIC_RELAXED);
}

static void freeze(struct rawpmc_reader *reader, size_t event, uint64_t count)
{
	reader->events[event].owner = 0;
	reader->events[event].prefix_owner = 0;
	__atomic_store_n(&reader->events[event].frozen, count, __ATOMIC_RELAXED);
}

/* Lets each count run on from its frozen value, given the totals of this moment. */
static void thaw(struct rawpmc_reader *reader, const struct rawpmc_ioc_read *totals)
{
	struct ledger *ledger = ledger_of(reader);
	uintptr_t prefix_owner = ledger->owner;

	for (size_t i = 0; i < ledger->nr_events; i++)
		reader->events[i].offset = frozen(reader, i) - totals->totals[i];
	step_generation(ledger);
	for (size_t i = 0; i < ledger->nr_events; i++) {
		reader->events[i].owner = ledger->fast_events & BIT(i) ? ledger->owner : 0;
		prefix_owner &= reader->events[i].owner;
		reader->events[i].prefix_owner = prefix_owner;
	}
}

static COLD int start_by_system_call(struct rawpmc_reader *reader)
{
	struct rawpmc_ioc_read totals;
	int code = read_totals(ledger_of(reader), &totals);

	if (code)
		return code;
	if (totals.gaps & RAWPMC_GAP_REVOKED)
		return -ECANCELED;
	thaw(reader, &totals);
	return 0;
}

static COLD int stop_by_system_call(struct rawpmc_reader *reader)
{
	struct ledger *ledger = ledger_of(reader);
	struct rawpmc_ioc_read totals;
	int code = read_totals(ledger, &totals);

	if (code)
		return code;
	for (size_t i = 0; i < ledger->nr_events; i++)
		freeze(reader, i, totals.totals[i] + reader->events[i].offset);
	ledger->frozen_gaps = totals.gaps;
	step_generation(ledger);
	return 0;
}

/* This and the next are thaw() and the above, for the usual case: all by RDPMC, with no gap. */
static int start_by_snapshot(struct rawpmc_reader *reader)
{
	struct ledger *ledger = ledger_of(reader);
	uintptr_t thread = rawpmc_inline_thread();
	size_t count = ledger->nr_events, i = 0;
	uint32_t seen;

	if (!likely(ledger->owner == thread))
		return start_by_system_call(reader);
	seen = rawpmc_inline_begin(reader);
	do {
		uint64_t total = rawpmc_inline_total(reader, i);

		reader->events[i].offset = frozen(reader, i) - total;
	} while (++i < count);
	if (!likely(rawpmc_inline_good(reader, seen)))
		return start_by_system_call(reader);
	step_generation(ledger);
	do {
		reader->events[i - 1].owner = thread;
		reader->events[i - 1].prefix_owner = thread;
	} while (--i);
	return 0;
}

static int stop_by_snapshot(struct rawpmc_reader *reader)
{
	struct ledger *ledger = ledger_of(reader);
	size_t count = ledger->nr_events, i = 0;
	uint32_t seen;

	if (!likely(ledger->owner == rawpmc_inline_thread()))
		return stop_by_system_call(reader);
	seen = rawpmc_inline_begin(reader);
	do
		freeze(reader, i, rawpmc_inline_count(reader, i));
	while (++i < count);
	if (!likely(rawpmc_inline_good(reader, seen)))
		return stop_by_system_call(reader);
	step_generation(ledger);
	return 0;
}

static inline __attribute__((always_inline)) int run(struct rawpmc_set *set, bool running)
{
	struct rawpmc_reader *reader = reader_of(set);
	struct ledger *ledger = ledger_of(reader);
	struct session *session;

	if (likely(ledger->control == CONTROL_SNAPSHOT)) {
		if (!likely(is_live(ledger) != running))
			return 0;
		return running ? start_by_snapshot(reader) : stop_by_snapshot(reader);
	}
	if (ledger->control == CONTROL_HALT) {
		session = ledger->binding->session;
		ledger->halted = !running;
		return running ? session->backend->start(session) : session->backend->stop(session);
	}
	if (ledger->control == CONTROL_MULTIPLEX)
		return multiplexer_run(ledger->binding->multiplexer, running);
	return no_binding(reader);
}

int rawpmc_start(struct rawpmc_set *set)
{
	return run(set, true);
}

int rawpmc_stop(struct rawpmc_set *set)
{
	int code = run(set, false);

	/* A set whose PMU was taken back is as stopped as can be. */
	return code == -ECANCELED ? 0 : code;
}

static void freeze_at_start_values(struct rawpmc_reader *reader)
{
	const struct rawpmc_set *set = ledger_of(reader)->binding->set;

	for (size_t i = 0; i < set->nr_events; i++)
		freeze(reader, i, set->events[i].options.start_value);
}

static COLD int reset_by_system_call(struct rawpmc_reader *reader)
{
	struct ledger *ledger = ledger_of(reader);
	struct rawpmc_ioc_read totals;
	int code = read_totals(ledger, &totals);

	if (code)
		return code;
	freeze_at_start_values(reader);
	ledger->frozen_gaps = totals.gaps;
	step_generation(ledger);
	for (unsigned int core = 0; core < RAWPMC_CORE_TYPES; core++)
		ledger->ticks_at_reset[core] = totals.ticks[core];
	thaw(reader, &totals);
	return 0;
}

int rawpmc_reset(struct rawpmc_set *set)
{
	struct rawpmc_reader *reader = reader_of(set);
	struct ledger *ledger = ledger_of(reader);

	if (ledger->control == CONTROL_FORKED)
		return no_binding(reader);
	if (ledger->control == CONTROL_MULTIPLEX)
		return multiplexer_reset(ledger->binding->multiplexer);
	if (ledger->control == CONTROL_HALT)
		return reset_by_system_call(reader);
	freeze_at_start_values(reader);
	if (!is_live(ledger))
		return 0;
	step_generation(ledger);
	return start_by_snapshot(reader);
}

/* Leaves counts in place of the totals, and only the ticks since the last reset. */
static int read_counts(const struct rawpmc_reader *reader, struct rawpmc_ioc_read *counts,
		       bool *ever_ran)
{
	const struct ledger *ledger = ledger_of(reader);
	unsigned int generation;

	do {
		generation = atomic_load_explicit(&ledger->generation, memory_order_acquire);
		*ever_ran = !(generation & 1);
		if (generation & 1) {
			int code = read_totals(ledger, counts);

			if (code)
				return code;
			for (size_t i = 0; i < ledger->nr_events; i++)
				counts->totals[i] += reader->events[i].offset;
			for (unsigned int core = 0; core < RAWPMC_CORE_TYPES; core++) {
				*ever_ran |= counts->ticks[core] != 0;
				counts->ticks[core] -= ledger->ticks_at_reset[core];
			}
		} else {
			*counts = (struct rawpmc_ioc_read){ .gaps = ledger->frozen_gaps };
			for (size_t i = 0; i < ledger->nr_events; i++)
				counts->totals[i] = frozen(reader, i);
		}
		atomic_thread_fence(memory_order_acquire); /* keeps the check below last */
	} while (generation != atomic_load_explicit(&ledger->generation, memory_order_relaxed));
	return 0;
}

/* Gives the sink the results of the events from first up to end. */
static int report(const struct rawpmc_reader *reader, size_t first, size_t end, result_sink *sink,
		  void *argument)
{
	const struct binding *binding = ledger_of(reader)->binding;
	struct rawpmc_ioc_read counts;
	struct coverage coverage;
	bool ever_ran;
	int code;

	if (!binding)
		return no_binding(reader);
	if (binding->multiplexer)
		return multiplexer_read(binding->multiplexer, first, end, sink, argument);
	code = read_counts(reader, &counts, &ever_ran);
	if (code)
		return code;
	coverage = coverage_of(binding, counts.gaps, ever_ran);
	for (unsigned int core = 0; core < RAWPMC_CORE_TYPES; core++)
		coverage.ran[core] = coverage.loaded[core] = counts.ticks[core];
	for (size_t i = first; i < end; i++) {
		struct rawpmc_result result;

		coverage.skip_cores = binding->set->passes[0].slots[i].skip_cores;
		judge(&coverage, counts.totals[i], &result);
		sink(i - first, &result, argument);
	}
	return 0;
}

struct values {
	uint64_t *values;
	bool all_exact;
};

static void store_value(size_t index, const struct rawpmc_result *result, void *argument)
{
	struct values *out = argument;

	out->values[index] = result->count;
	out->all_exact &= result->status == RAWPMC_EXACT;
}

static COLD int read_slowly(const struct rawpmc_reader *reader, size_t first, size_t end,
			    uint64_t *values)
{
	struct values out = { values, true };
	int code = report(reader, first, end, store_value, &out);

	return code || out.all_exact ? code : -ENODATA;
}

int rawpmc_reader_read(const struct rawpmc_reader *reader, unsigned index, uint64_t *value)
{
	const struct ledger *ledger;

	if (!reader || !value)
		return -EINVAL;
	if (likely(rawpmc_inline_try(reader, index, value)))
		return 0;
	ledger = ledger_of(reader);
	if (ledger->binding && index >= ledger->nr_events)
		return -EINVAL;
	return read_slowly(reader, index, (size_t)index + 1, value);
}

int rawpmc_reader_read_all(const struct rawpmc_reader *reader, uint64_t *values, size_t n)
{
	if (!reader || !values)
		return -EINVAL;
	n = MIN(n, ledger_of(reader)->nr_events);
	if (likely(rawpmc_inline_try_all(reader, values, n)))
		return 0;
	return read_slowly(reader, 0, n, values);
}

int rawpmc_read(struct rawpmc_set *set, uint64_t *values, size_t n)
{
	return rawpmc_reader_read_all(reader_of(set), values, n);
}

static void store_result(size_t index, const struct rawpmc_result *result, void *results)
{
	store_element(results, index, result, sizeof(*result));
}

int rawpmc_read_results(struct rawpmc_set *set, struct rawpmc_result *results, size_t n)
{
	const struct rawpmc_reader *reader = reader_of(set);

	if (n && !has_size(results))
		return -EINVAL;
	return report(reader, 0, MIN(n, ledger_of(reader)->nr_events), store_result, results);
}

static const char *rdpmc_obstacle(const struct binding *binding)
{
	uint32_t flags = binding->options.flags;

	if (flags & RAWPMC_BIND_NO_RDPMC)
		return "the set was bound without RDPMC";
	if (binding->options.target != RAWPMC_SELF ||
	    (flags & (RAWPMC_BIND_INHERIT | RAWPMC_BIND_ON_EXEC)))
		return "RDPMC sees only the calling thread, here and now";
	if (binding->multiplexer)
		return "the events take turns on the counters";
	return NULL;
}

static void enable_rdpmc(struct binding *binding)
{
	struct ledger *ledger = ledger_of(binding->reader);
	const struct rawpmc_slot *slots = binding->set->passes[0].slots;
	struct session *session = binding->session;
	uint64_t counters = 0;

	binding->no_rdpmc = rdpmc_obstacle(binding);
	if (binding->no_rdpmc)
		return;
	if (!session->backend->map_state) {
		binding->no_rdpmc = session->backend->read_by_rdpmc(session);
		return;
	}
	binding->state_mapped = true;
	binding->no_rdpmc = session->backend->map_state(
		session, (char *)binding->reader + PAGE_BYTES, &counters);
	if (binding->no_rdpmc)
		return;
	ledger->owner = rawpmc_inline_thread();
	/* The thread can move between loading an index and using it, so it must suit every core. */
	for (size_t i = 0; i < ledger->nr_events; i++) {
		if (!slots[i].skip_cores && (counters & BIT(slots[i].counter)))
			ledger->fast_events |= BIT(i);
		else
			binding->no_rdpmc = "an event's counter is not there on every core type";
	}
}

/* Overflows must come after so many counted events, not after so many since the set was bound. */
static bool must_halt(const struct binding *binding)
{
	const struct pass *pass = &binding->set->passes[0];

	for (unsigned int i = 0; i < pass->nr_slots; i++)
		if (pass->slots[i].period)
			return true;
	return binding->no_rdpmc || (binding->options.flags & RAWPMC_BIND_HALT);
}

int counting_prepare(struct binding *binding, struct rawpmc_error *err)
{
	struct rawpmc_reader *reader = binding->reader;
	struct ledger *ledger = ledger_of(reader);
	uint64_t unused;
	int code = 0;

	ledger->nr_events = binding->set->nr_events;
	enable_rdpmc(binding);
	if (binding->multiplexer) {
		ledger->control = CONTROL_MULTIPLEX;
		return 0;
	}
	freeze_at_start_values(reader);
	if (must_halt(binding)) {
		ledger->halted = true;
		thaw(reader, &(struct rawpmc_ioc_read){ 0 });
	} else {
		ledger->control = CONTROL_SNAPSHOT;
		code = binding->session->backend->start(binding->session);
	}
	if (code)
		return fail_errno(err, -code, "start the counters");
	/* So that the caller's first read finds its code in memory. */
	rawpmc_reader_read(reader, 0, &unused);
	rawpmc_reader_read_all(reader, &unused, 1);
	return 0;
}
