// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * nanoBench's method: measure a short and a long run of copies, so that all else cancels in their
 * difference. A child process does it, as the snippet may fault, hang or exit.
 */
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/bench.h"
#include "text.h"

#define UNFINISHED (-1)

enum length {
	SHORT,
	LONG,
	LENGTHS
};

struct child {
	const struct bench *bench;
	struct program programs[LENGTHS];
	struct figures *figures;
	uint32_t flags;
};

static uint64_t copies(const struct bench *bench, enum length length)
{
	return (length + !bench->basic_mode) * bench->unroll;
}

/* Before any set is bound, so that a hybrid CPU's other core type never counts. */
static int pin(const struct bench *bench)
{
	int cpu = bench->on_cpu ? (int)bench->cpu : sched_getcpu();
	cpu_set_t *only = must(CPU_ALLOC(cpu + 1));
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	int failed;

	CPU_ZERO_S(size, only);
	CPU_SET_S(cpu, size, only);
	failed = sched_setaffinity(0, size, only);
	CPU_FREE(only);
	return failed ? unmet("CPU %d is absent, offline or not ours to use", cpu) : STATUS_OK;
}

static int make_programs(struct child *child)
{
	const struct bench *bench = child->bench;
	struct layout layout = {
		.before = { bench->parts[PART_INIT], bench->parts[PART_LATE_INIT] },
		.snippet = bench->parts[PART_SNIPPET],
		.loops = bench->loops,
		.alignment_offset = bench->alignment_offset,
		.drain_front_end = bench->drain_front_end,
	};
	int status = STATUS_OK;

	for (int length = SHORT; !status && length < LENGTHS; length++) {
		layout.copies = copies(bench, length);
		status = program_new(&layout, &child->programs[length]);
	}
	return status;
}

static int warm_up(const struct child *child)
{
	const struct bench *bench = child->bench;
	struct program once;
	int status = program_new(&(struct layout){ .before = { bench->parts[PART_ONE_TIME_INIT] } },
				 &once);

	if (status)
		return status;
	alarm(bench->timeout);
	run_program(once.entry);
	program_free(&once);
	for (uint64_t i = 0; i < bench->initial_warm_ups; i++)
		run_program(child->programs[LONG].entry);
	return STATUS_OK;
}

static int measure_program(struct child *child, struct rawpmc_set *set, enum length length,
			   struct rawpmc_bench_result *results)
{
	const struct bench *bench = child->bench;
	struct rawpmc_bench_options options = { .size = sizeof(options),
						.warm_ups = bench->warm_ups,
						.repeats = bench->measurements };
	struct rawpmc_error err;

	results[0].size = sizeof(*results);
	for (;;) {
		alarm(bench->timeout);
		options.flags = child->flags;
		if (!rawpmc_bench(set, run_program, child->programs[length].entry, &options,
				  results, RAWPMC_MAX_SLOTS, &err))
			return STATUS_OK;
		if (err.code != -EAGAIN || (child->flags & RAWPMC_BENCH_KEEP_DISTURBED))
			return library_error(&err);
		complain(
			"a context switch fell in every run; the counts are this thread's alone, but caches may have been cold");
		child->flags |= RAWPMC_BENCH_KEEP_DISTURBED;
	}
}

static double aggregate(const struct bench *bench, const struct rawpmc_bench_result *result)
{
	const double figures[] = { [AGGREGATE_MEAN] = result->mean,
				   [AGGREGATE_MEDIAN] = result->median,
				   [AGGREGATE_MINIMUM] = result->minimum,
				   [AGGREGATE_MAXIMUM] = result->maximum };

	return figures[bench->aggregate];
}

static struct figure figure_of(const struct bench *bench, const struct rawpmc_bench_result *fewer,
			       const struct rawpmc_bench_result *more)
{
	double executions =
		bench->raw_totals ? 1 : (double)bench->unroll * (double)(bench->loops ?: 1);

	return (struct figure){
		.value = (aggregate(bench, more) - aggregate(bench, fewer)) / executions,
		.least = (more->minimum - fewer->maximum) / executions,
		.most = (more->maximum - fewer->minimum) / executions,
	};
}

static void show_runs(const struct bench *bench, const struct rawpmc_event_info *event,
		      enum length length, const struct rawpmc_bench_result *result)
{
	char *label = printable(event->label);

	fprintf(stderr,
		"%s, %" PRIu64
		" copies: least %.0f, median %.1f, most %.0f, spread %.1f; %u runs, %u set aside\n",
		label, copies(bench, length), result->minimum, result->median, result->maximum,
		result->spread, result->runs, result->set_aside);
	free(label);
}

static int measure_set(struct child *child, struct rawpmc_set *set, size_t pass)
{
	const struct bench *bench = child->bench;
	struct rawpmc_bench_result results[LENGTHS][RAWPMC_MAX_SLOTS];
	struct rawpmc_event_info event = { .size = sizeof(event) };
	int status = switch_set(set, true);

	for (int length = SHORT; !status && length < LENGTHS; length++)
		status = measure_program(child, set, length, results[length]);
	alarm(0);
	for (size_t i = 0, index = 0; !status && !rawpmc_set_get_event(bench->set, i, &event);
	     i++) {
		if (event.pass != pass)
			continue;
		for (int length = SHORT; bench->verbose && length < LENGTHS; length++)
			show_runs(bench, &event, length, &results[length][index]);
		child->figures->events[i] =
			figure_of(bench, &results[SHORT][index], &results[LONG][index]);
		index++;
	}
	return status;
}

static void note_backend(struct figures *figures, struct rawpmc_set *set)
{
	snprintf(figures->backend, sizeof(figures->backend), "%s", rawpmc_backend_name(set));
	snprintf(figures->fallback, sizeof(figures->fallback), "%s", fallback_reason(set) ?: "");
	warn_of_fallback(figures->backend, figures->fallback);
}

static int measure_pass(struct child *child, size_t pass)
{
	struct rawpmc_bind_options options = pmu_args_bind_options(&child->bench->pmu);
	struct rawpmc_set *set = NULL;
	struct rawpmc_error err;
	int status;

	if (rawpmc_set_from_pass(child->bench->set, pass, &set, &err) ||
	    rawpmc_bind(set, &options, &err)) {
		status = library_error(&err);
	} else {
		if (!pass)
			note_backend(child->figures, set);
		status = measure_set(child, set, pass);
	}
	rawpmc_set_free(set);
	return status;
}

static int run_child(const struct bench *bench, struct figures *figures)
{
	struct child child = { .bench = bench,
			       .figures = figures,
			       .flags = bench->warm_ups ? 0 : RAWPMC_BENCH_COLD };
	sigset_t none;
	int status;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	status = pin(bench) ?: prepare_scratch_areas() ?: make_programs(&child) ?: warm_up(&child);
	alarm(0);
	for (size_t pass = 0; !status && pass < rawpmc_set_nr_passes(bench->set); pass++)
		status = measure_pass(&child, pass);
	return status;
}

static int explain_end(const struct bench *bench, int status)
{
	if (!WIFSIGNALED(status))
		return unmet("the snippet ended its process, with status %d", WEXITSTATUS(status));
	switch (WTERMSIG(status)) {
	case SIGALRM:
		return unmet("the snippet did not finish within %" PRIu64
			     " s: if it has no endless loop%s, raise --timeout",
			     bench->timeout, bench->loops ? " and leaves R15 alone" : "");
	case SIGILL:
		return unmet(
			"the snippet faulted (SIGILL): this CPU does not have one of its instructions");
	case SIGSEGV:
	case SIGBUS:
		return unmet(
			"the snippet faulted (SIG%s): a privileged instruction, or an address that is misaligned or more than 512 KiB from where R14, RDI, RSI, RSP or RBP began",
			sigabbrev_np(WTERMSIG(status)));
	case SIGFPE:
		return unmet(
			"the snippet faulted (SIGFPE): a division by zero or an overflow; set its registers with --asm-init");
	default:
		return unmet("the snippet's process was ended by a signal: %s",
			     strsignal(WTERMSIG(status)));
	}
}

static void *shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return must(memory == MAP_FAILED ? NULL : memory);
}

int bench_run(const struct bench *bench, const struct figures **figures)
{
	struct figures *filled = shared(sizeof(*filled) +
					rawpmc_set_nr_events(bench->set) * sizeof(*filled->events));
	int *outcome = shared(sizeof(*outcome)), status;
	pid_t child;

	*figures = filled;
	*outcome = UNFINISHED;
	child = fork();
	if (!child) {
		*outcome = run_child(bench, filled);
		_exit(0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return unmet("cannot run the snippet: %s", strerror(errno));
	return *outcome == UNFINISHED ? explain_end(bench, status) : *outcome;
}
