// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "session.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>

/* How often to look whether a process that is not our child has ended. */
#define LIVENESS_NS (100 * NS_PER_MS)

/* One execution of the command, or one stretch of time without a command. */
struct pass {
	struct session *session;
	size_t number;
	struct workload workload;
	struct rawpmc_set **sets;      /* by row; NULL for a thread that ended too soon */
	struct rawpmc_result *results; /* of the whole run, laid out as the cells are */
	uint64_t *reported;	       /* likewise: what the intervals so far add up to */
	uint64_t started, last_interval;
};

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}

static size_t nr_results(const struct session *session)
{
	return session->counts.nr_rows * session->counts.nr_events;
}

static bool is_split(const struct session *session)
{
	return rawpmc_set_nr_passes(session->plan) > 1;
}

static int make_set(const struct pass *pass, struct rawpmc_set **set)
{
	const struct session *session = pass->session;
	struct rawpmc_error err;

	if (is_split(session) && !session->passes)
		return event_args_build(&session->measure.events, NULL, set);
	return rawpmc_set_from_pass(session->plan, pass->number, set, &err) ? library_error(&err)
									    : STATUS_OK;
}

static int refuse_binding(const struct session *session, const struct rawpmc_error *err)
{
	if ((err->flags & RAWPMC_ERROR_FITS_IN_PASSES) && !session->passes)
		return unmet(
			"%s; --passes reruns the command for them, and --multiplex has them take turns",
			err->message);
	return library_error(err);
}

/* Nothing may share JSON's stream. It has keys for the fallback and for cautions. */
static bool may_warn(const struct session *session)
{
	return !session->output.json || session->output.file != stderr;
}

static void note_backend(struct session *session, struct rawpmc_set *set)
{
	const char *fallback = fallback_reason(set);

	if (session->summary.backend)
		return;
	session->summary.backend = rawpmc_backend_name(set);
	session->summary.fallback = fallback ? must(strdup(fallback)) : NULL;
	if (may_warn(session)) {
		warn_of_fallback(session->summary.backend, fallback);
		event_args_warn(session->plan);
	}
}

static int bind_sets(struct pass *pass)
{
	struct session *session = pass->session;
	struct rawpmc_error err;
	bool any = false;

	for (size_t row = 0; row < session->counts.nr_rows; row++) {
		struct rawpmc_set **set = &pass->sets[row];

		if (make_set(pass, set))
			return STATUS_OWN_FAILURE;
		if (!measure_bind(&session->measure, *set, session->counts.rows[row].target,
				  &pass->workload, &err)) {
			note_backend(session, *set);
			any = true;
			continue;
		}
		/* One of a process's threads may end between being listed and being bound. */
		if (err.reason != RAWPMC_NO_TARGET || !session->per_thread ||
		    session->measure.targets.items[0].kind != RAWPMC_PROCESS)
			return refuse_binding(session, &err);
		rawpmc_set_free(*set);
		*set = NULL;
	}
	return any ? STATUS_OK : unmet("%s has ended", session->summary.subject);
}

static int switch_sets(const struct pass *pass, bool on)
{
	for (size_t row = 0; row < pass->session->counts.nr_rows; row++) {
		if (pass->sets[row] && switch_set(pass->sets[row], on))
			return STATUS_OWN_FAILURE;
	}
	return STATUS_OK;
}

static struct rawpmc_result not_counted(const char *reason)
{
	return (struct rawpmc_result){ .status = RAWPMC_NOT_COUNTED, .reason = reason };
}

static void read_row(const struct pass *pass, size_t row)
{
	const struct counts *counts = &pass->session->counts;
	struct rawpmc_result *read = zeroed(counts->nr_events, sizeof(*read)), *next = read;
	const char *failure = NULL;

	read->size = sizeof(*read);
	if (!pass->sets[row])
		failure = "the thread ended before counting began";
	else if (rawpmc_read_results(pass->sets[row], read, rawpmc_set_nr_events(pass->sets[row])))
		failure = "the counters could not be read";
	for (size_t event = 0; event < counts->nr_events; event++) {
		if (!pass->session->passes || counts->events[event].pass == pass->number)
			pass->results[row * counts->nr_events + event] =
				failure ? not_counted(failure) : *next++;
	}
	free(read);
}

static void read_sets(const struct pass *pass)
{
	for (size_t row = 0; row < pass->session->counts.nr_rows; row++)
		read_row(pass, row);
}

/* Prints what the results have gained since the last interval. */
static void print_interval(struct pass *pass, uint64_t now)
{
	struct session *session = pass->session;
	struct rawpmc_result *gains = zeroed(nr_results(session), sizeof(*gains));
	struct counts interval = session->counts;

	for (size_t i = 0; i < nr_results(session); i++) {
		gains[i] = pass->results[i];
		if (gains[i].status == RAWPMC_NOT_COUNTED)
			continue;
		/* A scaled total is an estimate, and can go down. */
		gains[i].count -= MIN(gains[i].count, pass->reported[i]);
		pass->reported[i] += gains[i].count;
	}
	interval.cells = NULL;
	counts_reset(&interval);
	counts_add(&interval, gains);
	output_interval(&session->output, &interval, seconds(now - pass->started),
			seconds(now - pass->last_interval));
	pass->last_interval = now;
	free(interval.cells);
	free(gains);
}

static bool all_targets_gone(const struct pass *pass)
{
	const struct counts *counts = &pass->session->counts;

	for (size_t row = 0; row < counts->nr_rows; row++) {
		if (pass->sets[row] && !target_is_gone(pass->sets[row], counts->rows[row].target))
			return false;
	}
	return true;
}

static void wait_for_the_end(struct pass *pass)
{
	const struct measure *measure = &pass->session->measure;
	uint64_t interval = pass->session->interval_ms * NS_PER_MS, due = pass->started + interval;
	bool watch_targets = !measure->command && !measure->on_cpus;

	while (!workload_is_over(&pass->workload) && !(watch_targets && all_targets_gone(pass))) {
		uint64_t now = now_ns(), wait = watch_targets ? LIVENESS_NS : UINT64_MAX;
		struct timespec timeout;

		if (interval && now >= due) {
			read_sets(pass);
			print_interval(pass, now);
			due += ((now - due) / interval + 1) * interval;
			continue;
		}
		if (interval)
			wait = MIN(wait, due - now);
		timeout = (struct timespec){ (time_t)(wait / NS_PER_SECOND),
					     (long)(wait % NS_PER_SECOND) };
		ppoll(&(struct pollfd){ .fd = measure->signals, .events = POLLIN }, 1,
		      wait == UINT64_MAX ? NULL : &timeout, NULL);
	}
}

static double timeval_seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* A run that was cut short would spoil the mean of whole ones. */
static bool run_is_kept(const struct session *session)
{
	return !session->interrupted || !session->summary.runs;
}

static void note_the_end(const struct pass *pass, uint64_t now)
{
	const struct workload *workload = &pass->workload;
	struct session *session = pass->session;

	session->interrupted = workload->interrupted;
	if (may_warn(session)) {
		warn_of_crash(workload);
		if (session->summary.elapsed.length && workload->status != session->last_status &&
		    !session->interrupted)
			complain(
				"the command's status was %d and is now %d, so its runs may not be comparable",
				session->last_status, workload->status);
	}
	session->last_status = workload->status;
	session->command_status = workload->status ?: session->command_status;
	if (!run_is_kept(session))
		return;
	series_add(&session->summary.elapsed, seconds(now - pass->started));
	if (is_command(session->counts.rows[0].target)) {
		series_add(&session->summary.user, timeval_seconds(workload->usage.ru_utime));
		series_add(&session->summary.system, timeval_seconds(workload->usage.ru_stime));
	}
}

static int count_pass(struct pass *pass)
{
	uint64_t ended;
	int status;

	if (bind_sets(pass) || switch_sets(pass, true))
		return STATUS_OWN_FAILURE;
	pass->started = pass->last_interval = now_ns();
	status = workload_release(&pass->workload);
	if (status)
		return status;
	wait_for_the_end(pass);
	ended = now_ns();
	if (switch_sets(pass, false))
		return STATUS_OWN_FAILURE;
	read_sets(pass);
	if (pass->session->interval_ms)
		print_interval(pass, ended);
	note_the_end(pass, ended);
	return STATUS_OK;
}

static int run_pass(struct session *session, size_t number, struct rawpmc_result *results)
{
	struct pass pass = {
		.session = session,
		.number = number,
		.sets = zeroed(session->counts.nr_rows, sizeof(struct rawpmc_set *)),
		.results = results,
		.reported = zeroed(nr_results(session), sizeof(uint64_t)),
	};
	int status =
		workload_prepare(&pass.workload, session->measure.command) ?: count_pass(&pass);

	workload_finish(&pass.workload);
	for (size_t row = 0; row < session->counts.nr_rows; row++)
		rawpmc_set_free(pass.sets[row]);
	free(pass.sets);
	free(pass.reported);
	return status;
}

static int run_once(struct session *session)
{
	struct rawpmc_result *results = zeroed(nr_results(session), sizeof(*results));
	int status = STATUS_OK;

	for (size_t i = 0; i < nr_results(session); i++)
		results[i] = not_counted("interrupted before its pass");
	for (size_t i = 0; !status && !session->interrupted && i < session->summary.passes; i++)
		status = run_pass(session, i, results);
	if (!status && run_is_kept(session)) {
		counts_add(&session->counts, results);
		session->summary.runs++;
	}
	free(results);
	return status;
}

int session_run(struct session *session)
{
	int status;

	do {
		status = run_once(session);
	} while (!status && !session->interrupted && session->summary.runs != session->repeats);
	/* Earlier runs are not lost because a later one failed. */
	if (session->summary.runs)
		output_summary(&session->output, &session->counts, &session->summary);
	return status;
}
