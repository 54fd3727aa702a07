// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "recorder.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "destination.h"
#include "procfs.h"
#include "samples.h"
#include "sideband.h"
#include "text.h"

#define DEFAULT_RATE  1000
#define DEFAULT_PAGES 128
#define FEWEST_PAGES  4
#define ROUND_MS      100
/* /proc knows a process only while it lives. */
#define SCANNING_ROUND_MS 10
#define PROGRESS_NS	  (250 * NS_PER_MS)

struct source {
	struct rawpmc_set *set;
	struct rawpmc_sampler *sampler;
};

struct recorder {
	const struct record_request *request;
	const struct measure *measure;
	struct source *sources; /* one for each target */
	struct pollfd *waits;	/* for each of those, and last for signals */
	struct workload workload;
	struct destination destination;
	struct writer writer;
	struct scanner scanner;
	struct sideband sideband;
	struct sample_sink sink;
	uint64_t lost, throttled;
	uint64_t last_round, last_progress;
	bool shows_progress, failed;
};

/* Rings are locked memory, of which a user has little: half of it is theirs. */
static uint32_t default_pages(const struct measure *measure)
{
	uint64_t rings = measure->targets.count * sysconf(_SC_NPROCESSORS_CONF);
	uint32_t pages = DEFAULT_PAGES;
	struct rlimit locked;

	getrlimit(RLIMIT_MEMLOCK, &locked);
	while (geteuid() && pages > FEWEST_PAGES &&
	       rings * pages * PAGE_BYTES > locked.rlim_cur / 2)
		pages /= 2;
	return pages;
}

static int make_source(struct recorder *recorder, struct source *source)
{
	const struct record_request *request = recorder->request;
	struct rawpmc_sampler_options options = {
		.size = sizeof(options),
		.callback = sink_take,
		.opaque = &recorder->sink,
		.period = request->period,
		.rate = request->period ? 0 : request->rate ?: DEFAULT_RATE,
		.flags = request->randomise ? RAWPMC_SAMPLER_RANDOMISE : 0,
		.fields = request->chains ? RAWPMC_FIELD_CALLCHAIN : 0,
		.pages = request->pages ?: default_pages(recorder->measure),
	};
	struct rawpmc_error err;

	if (event_args_build(&recorder->measure->events, NULL, &source->set))
		return STATUS_OWN_FAILURE;
	return rawpmc_sampler_new(source->set, &options, &source->sampler, &err)
		       ? library_error(&err)
		       : STATUS_OK;
}

static int bind_sources(struct recorder *recorder)
{
	const struct measure *measure = recorder->measure;
	struct rawpmc_error err;
	size_t i;

	for (i = 0; i < measure->targets.count; i++) {
		struct source *source = &recorder->sources[i];

		if (measure_bind(measure, source->set, measure->targets.items[i],
				 &recorder->workload, &err))
			return library_error(&err);
		recorder->waits[i] = (struct pollfd){ .fd = rawpmc_sampler_fd(source->sampler),
						      .events = POLLIN };
	}
	recorder->waits[i] = (struct pollfd){ .fd = measure->signals, .events = POLLIN };
	warn_of_fallback(rawpmc_backend_name(recorder->sources[0].set),
			 fallback_reason(recorder->sources[0].set));
	event_args_warn(recorder->sources[0].set);
	return STATUS_OK;
}

/* The sideband comes first, so that nothing happens unseen between it and the look at /proc. */
static void follow_mappings(struct recorder *recorder)
{
	const struct measure *measure = recorder->measure;
	int error = sideband_open(&recorder->sideband, measure, recorder->workload.pid);

	if (error) {
		complain(
			"mappings come from /proc, which may miss short-lived processes and libraries: perf's dummy event is refused (%s%s)",
			strerror(error), error == EACCES ? "; see kernel.perf_event_paranoid" : "");
		recorder->sink.follower = &recorder->scanner;
	}
	if (sink_takes_kernel_samples(&recorder->sink) && !scan_kernel(&recorder->scanner))
		complain(
			"kernel samples will have no symbols: /proc/kallsyms hides its addresses (see kernel.kptr_restrict)");
	for (size_t i = 0; i < measure->targets.count; i++) {
		struct target target = measure->targets.items[i];

		if (target.kind == RAWPMC_CPUS)
			scan_all_processes(&recorder->scanner);
		else if (!is_command(target))
			scan_process(&recorder->scanner, process_of(target.id) ?: target.id);
	}
	writer_end_round(&recorder->writer);
}

static int switch_sources(const struct recorder *recorder, bool on)
{
	for (size_t i = 0; i < recorder->measure->targets.count; i++) {
		if (switch_set(recorder->sources[i].set, on))
			return STATUS_OWN_FAILURE;
	}
	return STATUS_OK;
}

static void drain_sources(struct recorder *recorder, uint64_t now)
{
	uint64_t lost = 0, throttled = 0;

	for (size_t i = 0; i < recorder->measure->targets.count; i++) {
		struct rawpmc_sampler *sampler = recorder->sources[i].sampler;
		struct rawpmc_sampler_stats stats = { .size = sizeof(stats) };

		/* Its descriptor stays readable for good once its threads have ended. */
		if (recorder->waits[i].revents && rawpmc_sampler_poll(sampler, 0) == -ESRCH)
			recorder->waits[i].fd = -1;
		rawpmc_sampler_flush(sampler);
		rawpmc_sampler_get_stats(sampler, &stats);
		lost += stats.lost;
		throttled += stats.throttled;
	}
	if (lost > recorder->lost)
		write_lost(&recorder->writer, lost - recorder->lost, now);
	if (throttled > recorder->throttled)
		write_throttling(&recorder->writer, recorder->last_round, now);
	recorder->lost = MAX(recorder->lost, lost);
	recorder->throttled = MAX(recorder->throttled, throttled);
}

static void print_totals(const struct recorder *recorder)
{
	fprintf(stderr, "rawpmc: %s samples, %s lost, %s throttled; %.2f MB in %s",
		grouped(recorder->writer.samples).text, grouped(recorder->lost).text,
		grouped(recorder->throttled).text,
		(double)writer_file_size(&recorder->writer) / 1e6, recorder->destination.path);
}

static void erase_progress(const struct recorder *recorder)
{
	if (recorder->shows_progress)
		fputs("\033[K", stderr);
}

static void take_round(struct recorder *recorder)
{
	uint64_t now = now_ns();

	scanner_begin_round(&recorder->scanner, recorder->last_round);
	/* Mappings go first, in case the disk fills up in between. */
	sideband_drain(&recorder->sideband, &recorder->writer);
	drain_sources(recorder, now);
	writer_end_round(&recorder->writer);
	recorder->last_round = now;
	if (recorder->shows_progress && now - recorder->last_progress >= PROGRESS_NS) {
		erase_progress(recorder);
		print_totals(recorder);
		fputc('\r', stderr);
		fflush(stderr);
		recorder->last_progress = now;
	}
}

static bool is_over(struct recorder *recorder)
{
	const struct measure *measure = recorder->measure;

	if (recorder->writer.error || workload_is_over(&recorder->workload))
		return true;
	for (size_t i = 0; i < measure->targets.count; i++) {
		if (measure->command ||
		    !target_is_gone(recorder->sources[i].set, measure->targets.items[i]))
			return false;
	}
	return true;
}

static void warn_of_gaps(const struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->measure->targets.count; i++) {
		struct rawpmc_result result = { .size = sizeof(result) };

		if (!rawpmc_read_results(recorder->sources[i].set, &result, 1) && result.reason)
			complain("samples may be missing: %s", result.reason);
	}
	if (recorder->sideband.lost)
		complain(
			"%s records of mappings and threads were lost, so some samples will have no name",
			grouped(recorder->sideband.lost).text);
	if (recorder->scanner.unplaced)
		complain("%s samples fell in code that was gone before /proc could be read",
			 grouped(recorder->scanner.unplaced).text);
	if (recorder->lost)
		complain("the rings overflowed: give them more pages (-m), or sample less often");
}

static void conclude(struct recorder *recorder)
{
	erase_progress(recorder);
	warn_of_crash(&recorder->workload);
	warn_of_gaps(recorder);
	if (recorder->writer.error) {
		complain(
			"cannot write %s: %s; the recording ends early, and what it holds is readable",
			recorder->destination.path, strerror(recorder->writer.error));
		recorder->failed = true;
	}
	if (!recorder->request->quiet) {
		print_totals(recorder);
		fputc('\n', stderr);
	}
}

static int sample_to_the_end(struct recorder *recorder)
{
	int status;

	recorder->last_round = recorder->last_progress = now_ns();
	if (switch_sources(recorder, true))
		return STATUS_OWN_FAILURE;
	status = workload_release(&recorder->workload);
	if (status)
		return status;
	if (destination_publish(&recorder->destination))
		recorder->failed = true;
	while (!is_over(recorder)) {
		poll(recorder->waits, recorder->measure->targets.count + 1,
		     recorder->sink.follower ? SCANNING_ROUND_MS : ROUND_MS);
		take_round(recorder);
	}
	if (switch_sources(recorder, false))
		recorder->failed = true;
	take_round(recorder);
	conclude(recorder);
	return recorder->failed ? STATUS_OWN_FAILURE : recorder->workload.status;
}

static int prepare(struct recorder *recorder, struct measure *measure)
{
	const struct record_request *request = recorder->request;

	for (size_t i = 0; i < measure->targets.count; i++) {
		if (make_source(recorder, &recorder->sources[i]))
			return STATUS_OWN_FAILURE;
	}
	if (pmu_args_parse_busy(&measure->pmu, rawpmc_set_get_pmu(recorder->sources[0].set)) ||
	    measure_begin(measure) ||
	    destination_open(&recorder->destination, measure->output ?: DEFAULT_RECORDING) ||
	    workload_prepare(&recorder->workload, measure->command) || bind_sources(recorder))
		return STATUS_OWN_FAILURE;

	sink_begin(&recorder->sink, recorder->sources[0].set, recorder->destination.fd,
		   request->chains, request->command_line);
	follow_mappings(recorder);
	if (recorder->writer.error)
		return unmet("cannot write %s: %s", recorder->destination.path,
			     strerror(recorder->writer.error));
	return STATUS_OK;
}

int record(struct record_request *request)
{
	struct measure *measure = &request->measure;
	struct recorder recorder = {
		.request = request,
		.measure = measure,
		.sources = zeroed(measure->targets.count, sizeof(struct source)),
		.waits = zeroed(measure->targets.count + 1, sizeof(struct pollfd)),
		.workload.channel = -1,
		.sink = { .writer = &recorder.writer, .on_cpus = measure->on_cpus },
		.shows_progress = !request->quiet && isatty(STDERR_FILENO),
	};
	int status;

	scanner_init(&recorder.scanner, &recorder.writer);
	status = prepare(&recorder, measure) ? STATUS_OWN_FAILURE : sample_to_the_end(&recorder);

	for (size_t i = 0; i < measure->targets.count; i++)
		rawpmc_set_free(recorder.sources[i].set);
	sideband_close(&recorder.sideband);
	if (destination_close(&recorder.destination))
		status = STATUS_OWN_FAILURE;
	/* After a full disk the command is still running, and its work is worth finishing. */
	workload_finish(&recorder.workload);
	sink_release(&recorder.sink);
	scanner_release(&recorder.scanner);
	writer_release(&recorder.writer);
	free(recorder.waits);
	free(recorder.sources);
	return status;
}
