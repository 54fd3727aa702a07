// SPDX-License-Identifier: GPL-2.0-only
// The machines' PMUs, and the options that alter them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmu.h"

struct machine machine;

#define MACHINE(name_, family_, design_, ...)                                           \
	{                                                                               \
		.name = (name_), .family = &(family_), .design = (design_), __VA_ARGS__ \
	}

static const struct machine machines[] = {
	MACHINE("none", intel_family, OTHER_CORE, .width = 48),
	MACHINE("pentium3", intel_family, P6, .general = 2, .width = 40),
	MACHINE("core2", intel_family, CORE2, .version = 2, .general = 2, .fixed = 3, .width = 40),
	MACHINE("skylake", intel_family, SKYLAKE, .version = 4, .general = 4, .fixed = 3,
		.width = 48, .full_width = 1),
	MACHINE("icelake", intel_family, ICELAKE, .version = 5, .general = 8, .fixed = 4,
		.width = 48, .full_width = 1),
	MACHINE("alderlake", intel_family, GOLDEN_COVE, .version = 5, .general = 8, .fixed = 4,
		.width = 48, .full_width = 1),
	MACHINE("k8", amd_family, K8, .general = 4, .width = 48),
	MACHINE("zen3", amd_family, ZEN, .version = 1, .general = 6, .width = 48),
	MACHINE("zen4", amd_family, ZEN, .version = 2, .general = 6, .width = 48),
	MACHINE("northwood", netburst_family, NORTHWOOD, .general = 18, .width = 40),
	MACHINE("prescott", netburst_family, PRESCOTT, .general = 18, .width = 40),
	MACHINE("prescott-ht", netburst_family, PRESCOTT, .general = 18, .width = 40, .threads = 2),
};

static const struct option {
	const char *name;
	int *value;
	int usual, least, most;
	const struct family *only;
} options[] = {
	{ "perfmon", &machine.version, 0, 1, 255, &intel_family },
	{ "width", &machine.width, 0, 32, 48, &intel_family },
	{ "no-full-width", &machine.full_width, 0, 0, 0, &intel_family },
	{ "signature", &machine.signature, 1, 1, 1, NULL },
	{ "drop-second-write", &machine.drop_second_write, 1, 1, 1, &netburst_family },
	{ "slow-clock", &machine.slow_clock, 1, 1, 100, NULL },
	{ "early-wrap", &machine.early_wrap, 0, 0, MAX_COUNTERS - 1, NULL },
	{ "dead", &machine.dead, 0, 0, MAX_COUNTERS - 1, NULL },
	{ "firmware", &machine.firmware, 0, 0, MAX_COUNTERS - 1, NULL },
	{ "late-pmi", &machine.late_pmi, 2000, 1, 1000000000, NULL },
	{ "no-pmi", &machine.no_pmi, 1, 1, 1, NULL },
	{ "no-pmu", &machine.no_pmu, 1, 1, 1, NULL },
	{ "unflagged", &machine.unflagged, 1, 1, 1, &netburst_family },
	{ "lost-write", &machine.lost_write, 1, 1, 1, &netburst_family },
};

static _Noreturn void refuse(const char *word, const char *why)
{
	fprintf(stderr, "lab: '%s' %s\n", word, why);
	exit(EXIT_FAILURE);
}

static void choose_machine(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (!strcmp(machines[i].name, name))
			machine = machines[i];
	if (!machine.name)
		refuse(name, "is not a machine");
	if (!machine.threads)
		machine.threads = 1;
	machine.early_wrap = machine.dead = machine.firmware = -1;
}

static void set_option(const struct option *option, const char *word, const char *argument)
{
	char *end = NULL;
	long value = *argument ? strtol(argument + 1, &end, 0) : option->usual;
	bool is_counter = option->most == MAX_COUNTERS - 1;

	if (option->only && option->only != machine.family)
		refuse(word, "does not apply to this machine");
	if ((end && (*end || end == argument + 1)) || value < option->least || value > option->most)
		refuse(word, "has a bad value");
	if (is_counter && value >= machine.general + machine.fixed)
		refuse(word, "names a counter that this machine lacks");
	*option->value = (int)value;
}

static void apply_option(const char *word)
{
	size_t length = strcspn(word, "=");

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		if (strlen(options[i].name) == length && !strncmp(options[i].name, word, length)) {
			set_option(&options[i], word, word + length);
			return;
		}
	}
	refuse(word, "is not a fault that the lab knows");
}

// The description is a machine's name, then OPTION[=NUMBER] words.
void machine_configure(const char *description)
{
	char *words = strdup(description), *rest = words;

	choose_machine(strsep(&rest, " "));
	while (rest)
		apply_option(strsep(&rest, " "));
	free(words);
	if (machine.family == &intel_family && machine.version < 2)
		machine.fixed = 0;
}
