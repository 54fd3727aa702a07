// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* rawpmc report: where a recording's samples fall. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/profile.h"
#include "subcommand.h"
#include "text.h"
#include "to_json.h"

#define DEFAULT_PERCENT_LIMIT 0.1
#define READ_BUFFER_SIZE      (256 << 10)

/* The first three are also the values of their options. */
enum {
	FORMAT_JSON = 'j',
	FORMAT_FOLDED = OWN_OPTIONS,
	FORMAT_SVG,
	OPTION_KALLSYMS,
	OPTION_PERCENT_LIMIT
};

static const struct flag flags[] = {
	HEADING("Options"),
	{ 'i', "input", "FILE", "the recording (default: " DEFAULT_RECORDING ")" },
	{ 'e', "event", "LABEL", "only this one of its events" },
	{ OPTION_KALLSYMS, "kallsyms", "FILE", "a copy of the recorded kernel's /proc/kallsyms" },
	{ OPTION_PERCENT_LIMIT, "percent-limit", "N",
	  "sum up the tables' rows under N percent (default: 0.1)" },
	JSON_FLAG,
	{ FORMAT_FOLDED, "folded", NULL, "print one line for each distinct stack" },
	{ FORMAT_SVG, "svg", "FILE", "draw a flame graph" },
	LAST_FLAGS,
};

struct request {
	const char *input, *svg, *event, *kallsyms;
	int format; /* 0: tables */
	double percent_limit;
};

static int parse_percent_limit(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	if (end == text || *end || !(*percent >= 0 && *percent <= 100))
		return bad_input("--percent-limit takes a number from 0 to 100, not '%s'", text);
	return STATUS_OK;
}

static int take_option(struct request *request, int option)
{
	switch (option) {
	case 'i':
		request->input = optarg;
		return STATUS_OK;
	case 'e':
		request->event = optarg;
		return STATUS_OK;
	case OPTION_KALLSYMS:
		request->kallsyms = optarg;
		return access(optarg, R_OK)
			       ? bad_input("cannot read %s: %s", optarg, strerror(errno))
			       : STATUS_OK;
	case OPTION_PERCENT_LIMIT:
		return parse_percent_limit(optarg, &request->percent_limit);
	case FORMAT_JSON:
	case FORMAT_FOLDED:
	case FORMAT_SVG:
		if (request->format && request->format != option)
			return bad_input("choose one of --json, --folded and --svg");
		request->format = option;
		request->svg = optarg;
		return STATUS_OK;
	default:
		return STATUS_BAD_INPUT;
	}
}

static bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static int parse_request(int argc, char **argv, struct request *request)
{
	int option;

	while ((option = next_option(&report_command, argc, argv)) != OPTIONS_DONE) {
		if (take_option(request, option))
			return STATUS_BAD_INPUT;
	}
	if (optind < argc)
		return bad_input("unexpected '%s'; name the recording with -i", argv[optind]);
	if (request->format == FORMAT_SVG && same_file(request->svg, request->input))
		return bad_input("--svg %s would overwrite the recording", request->svg);
	return STATUS_OK;
}

/* "cycles" also names "cycles:u". perf's dummy event never has samples. */
static bool is_chosen(const struct request *request, const struct recorded_event *event)
{
	size_t length;

	if (!request->event)
		return event->attr.type != PERF_TYPE_SOFTWARE ||
		       event->attr.config != PERF_COUNT_SW_DUMMY;
	length = strlen(request->event);
	return !strncmp(event->name, request->event, length) &&
	       (!event->name[length] || event->name[length] == ':');
}

static int refuse_event(const struct request *request, const struct reader *reader)
{
	fprintf(stderr, "rawpmc: %s has no event '%s', only", request->input,
		request->event ?: "with samples");
	for (size_t i = 0; i < reader->events.count; i++)
		fprintf(stderr, "%s %s", i ? "," : "", reader->events.items[i].name);
	fputc('\n', stderr);
	return STATUS_BAD_INPUT;
}

static void warn_of_gaps(const struct profile *profile)
{
	const struct perf_event_attr *first = &profile->reader->events.items[0].attr;

	if (first->sample_type & PERF_SAMPLE_READ && profile->reader->events.count > 1)
		complain("only perf report shows the events that a group's leader read (:S)");
	if (profile->lost)
		complain("%s samples were lost while recording", grouped(profile->lost).text);
	if (profile->throttlings)
		complain(
			"sampling was throttled while recording, so some samples stand for several periods");
	for (size_t i = 0; i < profile->images.by_identity.values.count; i++) {
		const struct image *image = profile->images.by_identity.values.items[i];
		char *path;

		if (!image->problem)
			continue;
		path = printable(image->path);
		complain("no symbols for %s: %s", path, image->problem);
		free(path);
	}
}

static int write_svg(const char *path, const struct profile *profile, size_t event)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "we") : stdout;

	if (!out)
		return unmet("cannot write %s: %s", path, strerror(errno));
	print_flame_graph(out, profile, event);
	return out == stdout ? STATUS_OK : close_output(out, path);
}

/* These formats hold one event: the first that has samples. */
static int print_stacks(const struct request *request, const struct profile *profile,
			const size_t *events, size_t count)
{
	size_t i = 0;

	while (i < count && !profile->totals[events[i]].samples)
		i++;
	if (i == count)
		return unmet("%s holds no samples", request->input);
	if (count > 1)
		complain("showing %s; -e chooses another of the %zu events",
			 profile->reader->events.items[events[i]].name, count);
	if (request->format == FORMAT_SVG)
		return write_svg(request->svg, profile, events[i]);
	print_folded(stdout, profile, events[i]);
	return STATUS_OK;
}

static int print_as_json(const struct profile *profile, const size_t *events, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, tables_as_json(profile, events[i]));
	print_json(stdout, json_pack("{ss* sI sb so}", "command", profile->reader->command_line,
				     "lost", (json_int_t)profile->lost, "throttled",
				     profile->throttlings > 0, "events", list));
	return STATUS_OK;
}

static int print_events(const struct request *request, const struct profile *profile,
			const size_t *events, size_t count)
{
	if (request->format == FORMAT_JSON)
		return print_as_json(profile, events, count);
	if (request->format)
		return print_stacks(request, profile, events, count);
	for (size_t i = 0; i < count; i++) {
		if (i)
			putchar('\n');
		print_tables(stdout, profile, events[i], request->percent_limit);
	}
	return STATUS_OK;
}

static int print_profile(const struct request *request, const struct profile *profile)
{
	const struct reader *reader = profile->reader;
	ARRAY(size_t) events = { 0 };
	int status;

	if (reader->error[0])
		return bad_input("%s %s", request->input, reader->error);
	for (size_t i = 0; i < reader->events.count; i++) {
		if (is_chosen(request, &reader->events.items[i]))
			APPEND(events, i);
	}
	if (!events.count)
		return refuse_event(request, reader);
	warn_of_gaps(profile);
	status = print_events(request, profile, events.items, events.count);
	free(events.items);
	return status;
}

static int run_report(int argc, char **argv)
{
	static char buffer[READ_BUFFER_SIZE];
	struct request request = { .input = DEFAULT_RECORDING,
				   .percent_limit = DEFAULT_PERCENT_LIMIT };
	struct profile *profile;
	FILE *file;
	int status = parse_request(argc, argv, &request);

	if (status)
		return status;
	file = fopen(strcmp(request.input, "-") ? request.input : "/dev/stdin", "re");
	if (!file)
		return bad_input("cannot read %s: %s%s", request.input, strerror(errno),
				 errno == ENOENT ? "; 'rawpmc record' makes a recording" : "");
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	profile = profile_read(file, request.kallsyms);
	status = print_profile(&request, profile);
	profile_free(profile);
	fclose(file);
	return status;
}

const struct subcommand report_command = {
	.name = "report",
	.summary = "Show where a recording's samples fall",
	.arguments = "[-i FILE] [-e EVENT] [--json | --folded | --svg FILE]",
	.flags = flags,
	.example = "rawpmc report --svg flame.svg",
	.run = run_report,
};
