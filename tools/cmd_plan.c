// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* rawpmc plan: where events would go, and the register writes that would count them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "event_args.h"
#include "event_text.h"
#include "tool.h"

enum format {
	TABLE,
	JSON,
	WRMSR
};

struct plan_request {
	struct event_args events;
	const char *cpu;
	const char **busy;
	size_t nr_busy;
	uint32_t flags;
	enum format format;
};

struct plan {
	const struct rawpmc_set *set;
	const struct rawpmc_pmu *pmu;
	struct rawpmc_pmu_info info;
	unsigned int nr_core_types;
	size_t nr_passes;
	/* Lists of each pass's events, by index plus one. */
	size_t *first, *next;
};

static const char *const core_names[RAWPMC_CORE_TYPES] = { "cpu_core", "cpu_atom" };

/* Gets the next event of the pass. link starts at 0. */
static bool next_event(const struct plan *plan, size_t pass, size_t *link,
		       struct rawpmc_event_info *event)
{
	*event = (struct rawpmc_event_info){ .size = sizeof(*event) };
	*link = *link ? plan->next[*link - 1] : plan->first[pass];
	return *link && !rawpmc_set_get_event(plan->set, *link - 1, event);
}

static void link_passes(struct plan *plan)
{
	struct rawpmc_event_info event = { .size = sizeof(event) };

	plan->first = zeroed(plan->nr_passes, sizeof(*plan->first));
	plan->next = zeroed(rawpmc_set_nr_events(plan->set), sizeof(*plan->next));
	for (size_t i = rawpmc_set_nr_events(plan->set); i-- > 0;) {
		rawpmc_set_get_event(plan->set, i, &event);
		plan->next[i] = plan->first[event.pass];
		plan->first[event.pass] = i + 1;
	}
}

static bool get_write(const struct plan *plan, size_t pass, unsigned int type, size_t index,
		      struct rawpmc_write *write, char fields[static 256])
{
	return !rawpmc_set_get_write(plan->set, pass, type, index, write) &&
	       rawpmc_pmu_decode(plan->pmu, write->msr, write->value, fields, 256) >= 0;
}

static void print_notes(const struct plan *plan, const struct rawpmc_event_info *event)
{
	char notes[512], registers[128];
	size_t length;

	describe_traits(event->traits, notes, sizeof(notes));
	length = strlen(notes);
	printf("%s%s", length ? "  " : "", notes);
	if (event->tagging_aux) {
		rawpmc_format_registers(0, event->tagging_aux, registers, sizeof(registers));
		printf("%swith %s", length++ ? "; " : "  ", registers);
	}
	if (plan->nr_core_types > 1 && event->core_types != 3)
		printf("%sonly on %s", length++ ? "; " : "  ", core_names[event->core_types >> 1]);
	if (event->period)
		printf("%speriod %" PRIu64, length ? "; " : "  ", event->period);
	else if (event->rate)
		printf("%s%u samples a second", length ? "; " : "  ", event->rate);
	putchar('\n');
}

static void print_events(const struct plan *plan, size_t pass)
{
	const char *heading = plan->info.aux[0] & 1 ? "ESCR" : "REGISTER";
	struct rawpmc_event_info event;
	int width = (int)strlen("EVENT"), aux_width = 0;

	for (size_t i = 0; next_event(plan, pass, &i, &event);) {
		if ((int)strlen(event.label) > width)
			width = (int)strlen(event.label);
		if (event.aux != RAWPMC_NO_AUX &&
		    (int)strlen(rawpmc_aux_name(event.aux)) + 2 > aux_width)
			aux_width = (int)strlen(rawpmc_aux_name(event.aux)) + 2;
	}
	printf("%-*s  %-*sCOUNTER\n", width, "EVENT", aux_width, aux_width ? heading : "");
	for (size_t i = 0; next_event(plan, pass, &i, &event);) {
		printf("%-*s  %-*s%7s", width, event.label, aux_width,
		       rawpmc_aux_name(event.aux)
			       ?: aux_width ? "-"
					    : "",
		       rawpmc_counter_name(event.counter));
		print_notes(plan, &event);
	}
}

static void print_table(const struct plan *plan, size_t pass)
{
	struct rawpmc_write write = { .size = sizeof(write) };
	char fields[256];

	if (plan->nr_passes > 1)
		printf("%sPass %zu of %zu\n\n", pass ? "\n" : "", pass + 1, plan->nr_passes);
	print_events(plan, pass);
	for (unsigned int type = 0; type < plan->nr_core_types; type++) {
		if (plan->nr_core_types > 1)
			printf("\nOn %s:", core_names[type]);
		printf("\n%-10s  %-21s  %-14s  FIELDS\n", "MSR", "NAME", "VALUE");
		for (size_t i = 0; get_write(plan, pass, type, i, &write, fields); i++)
			printf("0x%-8x  %-21s  0x%-*" PRIx64 "%s%s\n", write.msr, write.name,
			       write.value ? 12 : 1, write.value, write.value ? "  " : "",
			       write.value ? fields : "");
	}
}

static void print_script_writes(const struct plan *plan, size_t pass, unsigned int type,
				const char *indent)
{
	struct rawpmc_write write = { .size = sizeof(write) };
	char fields[256];

	for (size_t i = 0; get_write(plan, pass, type, i, &write, fields); i++)
		printf("%swrmsr -p \"$cpu\" 0x%x 0x%" PRIx64 " # %s%s%s\n", indent, write.msr,
		       write.value, write.name, write.value ? ": " : "", write.value ? fields : "");
}

static void print_script_reads(const struct plan *plan, size_t pass, const char *indent)
{
	struct rawpmc_register reg = { .size = sizeof(reg) };
	struct rawpmc_event_info event;

	for (size_t i = 0; next_event(plan, pass, &i, &event);)
		for (size_t j = 0;
		     !rawpmc_pmu_get_register(plan->pmu, event.core_types == 2, j, &reg); j++)
			if (reg.role == RAWPMC_REGISTER_COUNTER && reg.number == event.counter)
				printf("%s# rdmsr -p \"$cpu\" -u 0x%x reads %.*s\n", indent,
				       reg.msr, (int)strcspn(event.label, "\r\n"), event.label);
}

static void print_script(const struct plan *plan)
{
	bool choose = plan->nr_passes > 1 || plan->nr_core_types > 1;

	printf("#!/bin/sh\n# Starts counting on one CPU of a %s. Run it as root while nothing else uses the counters.\n"
	       "# Arguments: [CPU%s%s]\nset -e\ncpu=${1:-0}\n",
	       plan->info.name, choose ? " [PASS]" : "",
	       plan->nr_core_types > 1 ? " [cpu_core|cpu_atom]" : "");
	if (!choose) {
		print_script_writes(plan, 0, 0, "");
		print_script_reads(plan, 0, "");
		return;
	}
	printf("case ${2:-1}%s in\n", plan->nr_core_types > 1 ? ",${3:-cpu_core}" : "");
	for (size_t pass = 0; pass < plan->nr_passes; pass++) {
		for (unsigned int type = 0; type < plan->nr_core_types; type++) {
			printf("%zu%s%s)\n", pass + 1, plan->nr_core_types > 1 ? "," : "",
			       plan->nr_core_types > 1 ? core_names[type] : "");
			print_script_writes(plan, pass, type, "\t");
			print_script_reads(plan, pass, "\t");
			puts("\t;;");
		}
	}
	puts("*)\n\techo \"$0: no such pass or core type\" >&2\n\texit 2\n\t;;\nesac");
}

static json_t *json_event(const struct plan *plan, const struct rawpmc_event_info *event)
{
	json_t *object = json_pack("{ss ss ss* ss*}", "name", event->name, "counter",
				   rawpmc_counter_name(event->counter),
				   event->aux < RAWPMC_ESCRS ? "escr" : "register",
				   rawpmc_aux_name(event->aux), "caution", event->caution);

	json_object_set_new(object, "traits", json_traits(event->traits));
	if (event->tagging_aux)
		json_object_set_new(object, "tagging", json_registers(0, event->tagging_aux));
	if (event->period)
		json_object_set_new(object, "period", json_integer((json_int_t)event->period));
	if (event->rate)
		json_object_set_new(object, "rate", json_integer(event->rate));
	if (plan->nr_core_types > 1 && event->core_types != 3)
		json_object_set_new(object, "only_on",
				    json_string(core_names[event->core_types >> 1]));
	return object;
}

static json_t *json_pass(const struct plan *plan, size_t pass)
{
	static const char *const keys[RAWPMC_CORE_TYPES] = { "writes", "cpu_atom_writes" };
	json_t *events = json_array(), *object = json_pack("{so}", "events", events);
	struct rawpmc_event_info event;
	struct rawpmc_write write = { .size = sizeof(write) };
	char fields[256];
	int failed = !object;

	for (size_t i = 0; !failed && next_event(plan, pass, &i, &event);)
		failed = json_array_append_new(events, json_event(plan, &event));
	for (unsigned int type = 0; type < plan->nr_core_types; type++) {
		json_t *writes = json_array();

		for (size_t i = 0; get_write(plan, pass, type, i, &write, fields); i++)
			failed |= json_array_append_new(
				writes, json_pack("{so ss so ss}", "msr", json_hex(write.msr),
						  "name", write.name, "value",
						  json_hex(write.value), "fields", fields));
		failed |= json_object_set_new(object, keys[type], writes);
	}
	if (!failed)
		return object;
	json_decref(object);
	return NULL;
}

static json_t *json_passes(const struct plan *plan)
{
	json_t *passes = json_array();

	for (size_t pass = 0; pass < plan->nr_passes; pass++) {
		if (json_array_append_new(passes, json_pass(plan, pass))) {
			json_decref(passes);
			return NULL;
		}
	}
	return json_pack("{so}", "passes", passes);
}

static int print_plan(const struct plan_request *request, const struct plan *plan)
{
	if (request->format == JSON)
		return print_json(stdout, request->flags & RAWPMC_PLAN_PASSES ? json_passes(plan)
									      : json_pass(plan, 0));
	if (request->format == WRMSR)
		print_script(plan);
	for (size_t pass = 0; request->format == TABLE && pass < plan->nr_passes; pass++)
		print_table(plan, pass);
	fflush(stdout);
	event_args_warn(plan->set);
	return STATUS_OK;
}

static int show(const struct plan_request *request, const struct rawpmc_set *set)
{
	struct plan plan = { .set = set,
			     .pmu = rawpmc_set_get_pmu(set),
			     .info.size = sizeof(plan.info),
			     .nr_passes = rawpmc_set_nr_passes(set) };
	int status;

	link_passes(&plan);
	rawpmc_pmu_get_info(plan.pmu, &plan.info);
	plan.nr_core_types = plan.info.nr_core_types;
	status = print_plan(request, &plan);
	free(plan.first);
	free(plan.next);
	return status;
}

static int plan_set(const struct plan_request *request, struct rawpmc_set *set)
{
	struct rawpmc_plan_options options = { .size = sizeof(options), .flags = request->flags };
	struct rawpmc_error err;

	for (size_t i = 0; i < request->nr_busy; i++)
		if (rawpmc_pmu_parse_registers(rawpmc_set_get_pmu(set), request->busy[i],
					       &options.busy_counters, &options.busy_aux, &err))
			return library_error_in(&err, request->busy[i]);
	if (!rawpmc_set_plan(set, &options, &err))
		return show(request, set);
	if (err.flags & RAWPMC_ERROR_FITS_IN_PASSES)
		return unmet("%s. Split them with --passes, or rotate them with stat --multiplex",
			     err.message);
	return library_error(&err);
}

static const struct option names[] = {
	EVENT_LONG_OPTIONS,
	{ "cpu", required_argument, NULL, 'c' },
	{ "busy", required_argument, NULL, 'b' },
	{ "passes", no_argument, NULL, 'p' },
	{ "whole-core", no_argument, NULL, 'W' },
	{ "json", no_argument, NULL, 'j' },
	{ "wrmsr", no_argument, NULL, 'w' },
	LAST_OPTIONS,
};

static int parse_arguments(int argc, char **argv, struct plan_request *request)
{
	int option;

	while ((option = next_option(&plan_command, argc, argv, EVENT_SHORT_OPTIONS, names)) !=
	       OPTIONS_DONE) {
		enum format format = option == 'j' ? JSON : WRMSR;

		if (option == 'c') {
			request->cpu = optarg;
		} else if (option == 'b') {
			request->busy[request->nr_busy++] = optarg;
		} else if (option == 'p' || option == 'W') {
			request->flags |=
				option == 'p' ? RAWPMC_PLAN_PASSES : RAWPMC_PLAN_WHOLE_CORE;
		} else if (option == 'j' || option == 'w') {
			if (request->format != TABLE && request->format != format)
				return bad_input("choose one of --json and --wrmsr");
			request->format = format;
		} else if (!event_args_take(&request->events, option, optarg)) {
			return STATUS_BAD_INPUT;
		}
	}
	if (optind < argc)
		return bad_input("unexpected '%s': events go after -e", argv[optind]);
	if (!event_args_has_events(&request->events))
		return bad_input("name the events to plan with -e, --hwc or --config");
	return STATUS_OK;
}

static int run(int argc, char **argv)
{
	struct plan_request request = { .busy = calloc((size_t)argc, sizeof(*request.busy)) };
	struct rawpmc_set *set = NULL;
	int status = request.busy ? parse_arguments(argc, argv, &request) : unmet("out of memory");

	status = status ?: event_args_require_pmu(request.cpu) ?:
		 event_args_build(&request.events, request.cpu, NULL, &set) ?: plan_set(&request, set);
	rawpmc_set_free(set);
	event_args_free(&request.events);
	free(request.busy);
	return status;
}

const struct subcommand plan_command = {
	.name = "plan",
	.summary = "Show where events would go, and every register write",
	.arguments = "[--cpu NAME] EVENTS [--busy REG,...] [--passes] [--json | --wrmsr]",
	.options = EVENT_OPTIONS_HELP
	"      --cpu NAME          plan for this CPU ('rawpmc list --cpus'), not this machine\n"
	"      --busy REG,...      keep off these registers: 2, 0-1, fixed1, CRU_ESCR0\n"
	"      --passes            split events that do not fit together into passes\n"
	"      --whole-core        Pentium 4: use the registers of both siblings\n"
	"      --json              print JSON\n"
	"      --wrmsr             print a script for msr-tools\n",
	.example = "rawpmc plan --cpu prescott -e cycles,instructions,loads",
	.run = run,
};
