// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The table of back ends, and the choice among them. */
#include "backend/backend.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "pmu.h"

/* In order of preference. */
static const struct backend *const backends[] = {
	&module_backend,
};

static int find(const char *name, bool from_environment, const struct backend **backend,
		struct rawpmc_error *err)
{
	int code;

	for (size_t i = 0; i < ARRAY_SIZE(backends); i++) {
		*backend = backends[i];
		if (!strcmp(backends[i]->name, name))
			return 0;
	}
	code = fail_input(err, -1, "there is no back end '%.40s'%s; choose from:", name,
			  from_environment ? ", which RAWPMC_BACKEND names" : "");
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		error_append(err, " %s", backends[i]->name);
	return code;
}

int backend_try(const char *name, backend_attempt *attempt, void *argument,
		struct rawpmc_error *passed_over, struct rawpmc_error *err)
{
	const char *chosen = name ? name : secure_getenv("RAWPMC_BACKEND");
	const struct backend *backend;
	int code;

	passed_over->code = 0;
	if (chosen && *chosen) {
		code = find(chosen, !name, &backend, err);
		return code ? code : attempt(backend, argument, err);
	}
	code = attempt(backends[0], argument, passed_over);
	if (!code)
		passed_over->code = 0;
	for (size_t i = 1;
	     code && passed_over->reason != RAWPMC_BAD_INPUT && i < ARRAY_SIZE(backends); i++)
		if (!backends[i]->only_by_name && !attempt(backends[i], argument, NULL))
			return 0;
	if (code && err)
		*err = *passed_over;
	return code;
}

int rawpmc_backend_info(size_t index, struct rawpmc_backend_info *info)
{
	struct rawpmc_backend_info ours = { 0 };

	if (index >= ARRAY_SIZE(backends))
		return -ENOENT;
	ours.name = backends[index]->name;
	ours.summary = backends[index]->summary;
	ours.abilities = backends[index]->abilities;
	return sized_out(info, &ours, sizeof(ours));
}

/* No back end helps where there is no PMU, so that cause comes first. */
static int probe(const struct backend *backend, void *unused, struct rawpmc_error *err)
{
	struct rawpmc_pmu *pmu;
	int code = rawpmc_pmu_open(NULL, &pmu, err);

	(void)unused;
	if (code)
		return code;
	code = pmu_require(pmu, err);
	rawpmc_pmu_close(pmu);
	return code ? code : backend->probe(err);
}

int rawpmc_probe(const char *backend, struct rawpmc_error *err)
{
	struct rawpmc_error passed_over;

	return backend_try(backend, probe, NULL, &passed_over, err);
}
