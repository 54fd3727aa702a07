// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* rawpmc bench: counts events for one execution of a snippet, and takes nanoBench's options. */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "bench/bench.h"
#include "text.h"

#define DEFAULT_EVENTS "instructions,cycles"
#define FIXED_EVENTS   "instructions,cycles,ref-cycles"
#define MAX_RUNS       1000000

enum {
	OPTION_ASM = 256, /* and the next few, by part */
	OPTION_CODE = OPTION_ASM + PARTS,
	OPTION_AGGREGATE = OPTION_CODE + PARTS,
	OPTION_ATT = OPTION_AGGREGATE + AGGREGATE_MAXIMUM + 1,
	OPTION_UNROLL,
	OPTION_LOOPS,
	OPTION_MEASUREMENTS,
	OPTION_WARM_UPS,
	OPTION_INITIAL_WARM_UPS,
	OPTION_ALIGNMENT,
	OPTION_BASIC_MODE,
	OPTION_RAW_TOTALS,
	OPTION_NO_MEM,
	OPTION_FIXED_COUNTERS,
	OPTION_TIMEOUT,
};

static const struct option names[] = {
	/* These two groups are in the order of enum part. */
	{ "asm-one-time-init", required_argument, NULL, OPTION_ASM + PART_ONE_TIME_INIT },
	{ "asm-init", required_argument, NULL, OPTION_ASM + PART_INIT },
	{ "asm-late-init", required_argument, NULL, OPTION_ASM + PART_LATE_INIT },
	{ "asm", required_argument, NULL, OPTION_ASM + PART_SNIPPET },
	{ "code-one-time-init", required_argument, NULL, OPTION_CODE + PART_ONE_TIME_INIT },
	{ "code-init", required_argument, NULL, OPTION_CODE + PART_INIT },
	{ "code-late-init", required_argument, NULL, OPTION_CODE + PART_LATE_INIT },
	{ "code", required_argument, NULL, OPTION_CODE + PART_SNIPPET },
	{ "att", no_argument, NULL, OPTION_ATT },
	{ "unroll-count", required_argument, NULL, OPTION_UNROLL },
	{ "loop-count", required_argument, NULL, OPTION_LOOPS },
	{ "n-measurements", required_argument, NULL, OPTION_MEASUREMENTS },
	{ "warm-up-count", required_argument, NULL, OPTION_WARM_UPS },
	{ "initial-warm-up-count", required_argument, NULL, OPTION_INITIAL_WARM_UPS },
	{ "alignment-offset", required_argument, NULL, OPTION_ALIGNMENT },
	{ "avg", no_argument, NULL, OPTION_AGGREGATE + AGGREGATE_MEAN },
	{ "median", no_argument, NULL, OPTION_AGGREGATE + AGGREGATE_MEDIAN },
	{ "min", no_argument, NULL, OPTION_AGGREGATE + AGGREGATE_MINIMUM },
	{ "max", no_argument, NULL, OPTION_AGGREGATE + AGGREGATE_MAXIMUM },
	{ "basic-mode", no_argument, NULL, OPTION_BASIC_MODE },
	{ "no-normalization", no_argument, NULL, OPTION_RAW_TOTALS },
	{ "no-mem", no_argument, NULL, OPTION_NO_MEM },
	{ "fixed-counters", no_argument, NULL, OPTION_FIXED_COUNTERS },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "cpu", required_argument, NULL, 'C' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "json", no_argument, NULL, 'j' },
	{ "backend", required_argument, NULL, OPTION_BACKEND },
	{ "pause-watchdog", no_argument, NULL, OPTION_PAUSE_WATCHDOG },
	{ "exclusive", no_argument, NULL, OPTION_EXCLUSIVE },
	{ "busy", required_argument, NULL, OPTION_BUSY },
	EVENT_LONG_OPTIONS,
	LAST_OPTIONS,
};

struct request {
	struct bench bench;
	const char *texts[PARTS], *paths[PARTS];
	ARRAY(char *) respelt;
	bool att, json;
};

/* nanoBench's -unroll_count, or its -unroll, becomes --unroll-count. Otherwise NULL. */
static char *respell(const char *word)
{
	const char *name = word + strspn(word, "-");
	size_t length = strcspn(name, "=");
	char *respelt;

	if (name == word || length < 2)
		return NULL;
	respelt = formatted("--%s", name);
	for (char *c = respelt; c < respelt + 2 + length; c++)
		if (*c == '_')
			*c = '-';
	for (const struct option *option = names; option->name; option++)
		if (!strncmp(option->name, respelt + 2, length))
			return respelt;
	if (name == word + 1 && strchr("eCvjh", *name)) {
		free(respelt);
		return NULL;
	}
	return respelt;
}

static int take_part(struct request *request, enum part part, const char **source)
{
	if (request->texts[part] || request->paths[part])
		return bad_input("give only one of --%s and --%s, once", names[part].name,
				 names[PARTS + part].name);
	source[part] = optarg;
	return STATUS_OK;
}

static int take_number(struct bench *bench, int option)
{
	switch (option) {
	case OPTION_UNROLL:
		return parse_number("--unroll-count", optarg, 1, MAX_CODE_BYTES, &bench->unroll);
	case OPTION_LOOPS:
		return parse_number("--loop-count", optarg, 0, INT64_MAX, &bench->loops);
	case OPTION_MEASUREMENTS:
		return parse_number("--n-measurements", optarg, 1, MAX_RUNS, &bench->measurements);
	case OPTION_WARM_UPS:
		return parse_number("--warm-up-count", optarg, 0, MAX_RUNS, &bench->warm_ups);
	case OPTION_INITIAL_WARM_UPS:
		return parse_number("--initial-warm-up-count", optarg, 0, MAX_RUNS,
				    &bench->initial_warm_ups);
	case OPTION_ALIGNMENT:
		return parse_number("--alignment-offset", optarg, 0, 63, &bench->alignment_offset);
	case OPTION_TIMEOUT:
		return parse_number("--timeout", optarg, 0, INT32_MAX, &bench->timeout);
	case 'C':
		bench->on_cpu = true;
		return parse_number("--cpu", optarg, 0, UINT16_MAX, &bench->cpu);
	default:
		return measure_take_option(&bench->measure, option);
	}
}

static int take_option(struct request *request, int option)
{
	struct bench *bench = &request->bench;

	if (option >= OPTION_ASM && option < OPTION_CODE)
		return take_part(request, option - OPTION_ASM, request->texts);
	if (option >= OPTION_CODE && option < OPTION_AGGREGATE)
		return take_part(request, option - OPTION_CODE, request->paths);
	if (option >= OPTION_AGGREGATE && option < OPTION_ATT)
		bench->aggregate = option - OPTION_AGGREGATE;
	else if (option == OPTION_ATT)
		request->att = true;
	else if (option == OPTION_BASIC_MODE)
		bench->basic_mode = true;
	else if (option == OPTION_RAW_TOTALS)
		bench->raw_totals = true;
	else if (option == OPTION_FIXED_COUNTERS)
		event_args_take(&bench->measure.events, 'e', FIXED_EVENTS);
	else if (option == 'v')
		bench->verbose = true;
	else if (option == 'j')
		request->json = true;
	else if (option != OPTION_NO_MEM) /* nothing of ours runs between the copies anyway */
		return take_number(bench, option);
	return STATUS_OK;
}

static int parse_arguments(struct request *request, int argc, char **argv)
{
	for (;;) {
		char *respelt = optind && optind < argc ? respell(argv[optind]) : NULL;
		int option;

		if (respelt) {
			argv[optind] = respelt;
			APPEND(request->respelt, respelt);
		}
		option = next_option(&bench_command, argc, argv, "+" EVENT_SHORT_OPTIONS "C:vj",
				     names);
		if (option == OPTIONS_DONE)
			break;
		if (take_option(request, option))
			return STATUS_BAD_INPUT;
	}
	if (optind < argc)
		return bad_input(
			"'%s' is no option; quote a snippet whole, as in --asm 'add rax, rbx'",
			argv[optind]);
	if (!request->texts[PART_SNIPPET] && !request->paths[PART_SNIPPET])
		return bad_input("nothing to measure: give --asm TEXT or --code FILE");
	return STATUS_OK;
}

static int make_code(struct request *request)
{
	struct bench *bench = &request->bench;
	int status = STATUS_OK;

	for (int part = 0; !status && part < PARTS; part++) {
		char *option = formatted("--%s", names[part].name);

		if (request->texts[part])
			status = assemble(option, request->texts[part], request->att,
					  bench->timeout, &bench->parts[part]);
		else if (request->paths[part])
			status = load_code(request->paths[part], &bench->parts[part]);
		free(option);
	}
	return status;
}

static int make_plan(struct bench *bench)
{
	struct rawpmc_plan_options options = {
		.size = sizeof(options), .flags = RAWPMC_PLAN_PASSES | RAWPMC_PLAN_COUNT_ONLY
	};
	struct measure *measure = &bench->measure;
	struct rawpmc_error err;
	int status;

	if (!event_args_has_events(&measure->events))
		event_args_take(&measure->events, 'e', DEFAULT_EVENTS);
	status = event_args_build(&measure->events, NULL, NULL, &bench->set)
			 ?: measure_parse_busy(measure, rawpmc_set_get_pmu(bench->set));
	if (status)
		return status;
	options.busy_counters = measure->busy_counters;
	options.busy_aux = measure->busy_aux;
	if (rawpmc_set_plan(bench->set, &options, &err))
		return library_error(&err);
	event_args_warn(bench->set);
	return STATUS_OK;
}

static int print_figures(const struct request *request, const struct figures *figures)
{
	struct rawpmc_event_info event = { .size = sizeof(event) };
	const struct rawpmc_set *set = request->bench.set;
	json_t *events = request->json ? json_array() : NULL;

	for (size_t i = 0; !rawpmc_set_get_event(set, i, &event); i++) {
		double value = figures->values[i];
		char *label = printable(event.label);

		if (events)
			json_array_append_new(events,
					      json_pack("{so sf}", "name", json_text(event.name),
							"value", value));
		else
			printf("%s: %.2f\n", label,
			       fabs(value) < 0.005 ? 0 : value); /* never -0.00 */
		free(label);
	}
	if (!events)
		return STATUS_OK;
	return print_json(stdout,
			  json_pack("{ss sI so}", "backend", figures->backend, "passes",
				    (json_int_t)rawpmc_set_nr_passes(set), "events", events));
}

static int pause_watchdog(struct measure *measure)
{
	struct rawpmc_error err;

	if (measure->pause_watchdog && rawpmc_watchdog_pause(&measure->watchdog, &err))
		return library_error(&err);
	return STATUS_OK;
}

static int run_bench(int argc, char **argv)
{
	struct request request = {
		.bench = { .unroll = 1000, .measurements = 10, .warm_ups = 5, .timeout = 10 }
	};
	struct bench *bench = &request.bench;
	const struct figures *figures = NULL;
	int status;

	signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, no child could be waited for */
	status = parse_arguments(&request, argc, argv) ?: make_code(&request) ?: make_plan(bench);
	if (!status)
		status = pause_watchdog(&bench->measure) ?: bench_run(bench, &figures);
	if (!status)
		status = print_figures(&request, figures);

	rawpmc_set_free(bench->set);
	measure_end(&bench->measure);
	for (int part = 0; part < PARTS; part++)
		free(bench->parts[part].bytes);
	for (size_t i = 0; i < request.respelt.count; i++)
		free(request.respelt.items[i]);
	free(request.respelt.items);
	return status;
}

const struct subcommand bench_command = {
	.name = "bench",
	.summary = "Count events for one execution of a few instructions",
	.arguments = "[EVENTS] --asm TEXT | --code FILE [OPTION...]",
	.options = EVENT_OPTIONS_HELP
	"      --fixed-counters    the events " FIXED_EVENTS "\n"
	"      --asm TEXT          the snippet; |n is an n-byte NOP, and n*|x| repeats x\n"
	"      --asm-init TEXT     runs before the copies, in each run; then --asm-late-init\n"
	"      --asm-one-time-init TEXT  runs once, before all\n"
	"      --code FILE         machine code instead; likewise --code-init and so on\n"
	"      --att               AT&T syntax, not Intel's\n"
	"      --unroll-count U    compare U copies with 2U (default 1000)\n"
	"      --basic-mode        compare none with U instead\n"
	"      --loop-count N      go round the copies N times, counting in R15\n"
	"      --n-measurements N  runs of each length (default 10)\n"
	"      --warm-up-count N   runs before those (default 5)\n"
	"      --initial-warm-up-count N  runs before all others\n"
	"      --alignment-offset N  of the first copy from a 64-byte boundary\n"
	"      --avg, --median, --min, --max  of the runs (default: mean of the middle 3/5)\n"
	"      --no-normalization  do not divide by the number of executions\n"
	"  -C, --cpu N             run on this CPU\n"
	"      --timeout SECONDS   for the runs of one length (default 10; 0: none)\n"
	"      --backend NAME      module or perf (default: $RAWPMC_BACKEND, or the best)\n"
	"      --pause-watchdog    turn the NMI watchdog off meanwhile\n"
	"      --exclusive         let nobody else use the PMU meanwhile\n"
	"      --busy REG,...      leave these counters and ESCRs alone\n"
	"  -v, --verbose           show the spread of the runs\n"
	"  -j, --json              print one JSON object\n",
	.example = "rawpmc bench --asm 'imul rax, rax'",
	.run = run_bench,
};
