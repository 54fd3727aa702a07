// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "pmu_model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/file.h"
#include "sized.h"

static void describe_absence(struct rawpmc_pmu *pmu)
{
	struct rawpmc_pmu_info *info = &pmu->info;

	memset(info->counters, 0, sizeof(info->counters));
	info->version = info->general_width = info->fixed_width = 0;
	info->flags &= RAWPMC_PMU_THIS_MACHINE | RAWPMC_PMU_SMT | RAWPMC_PMU_HYPERVISOR;
	info->family_name = "none";
	info->manual = "";
	pmu->nr_core_types = 1;
}

static void complete(struct rawpmc_pmu *pmu)
{
	struct rawpmc_pmu_info *info = &pmu->info;

	info->family = pmu->family->id;
	info->family_name = pmu->family->name;
	info->manual = pmu->family->manual;
	if (!(pmu->model[0]->flags & (MODEL_GUESS | MODEL_PARTLY)))
		info->flags |= RAWPMC_PMU_KNOWN_MODEL;
	if (pmu->nr_core_types > 1) {
		info->flags |= RAWPMC_PMU_HYBRID;
		pmu->last_resort = info->counters[0] ^ info->counters[1];
	}
	if (pmu->family->complete)
		pmu->family->complete(pmu);
}

int rawpmc_pmu_open(const char *cpu, struct rawpmc_pmu **pmu, struct rawpmc_error *err)
{
	struct rawpmc_pmu *made;
	int code = 0;

	if (!pmu)
		return fail_input(err, -1, "rawpmc_pmu_open needs somewhere to put the PMU");
	*pmu = NULL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return fail_memory(err);
	made->references = 1;
	made->info.vendor = made->vendor;
	made->info.brand = made->brand;
	made->info.id = made->id;
	if (cpu)
		code = pmu_describe_named(made, cpu, err);
	else
		pmu_describe_host(made);
	if (code) {
		free(made);
		return code;
	}
	snprintf(made->id, sizeof(made->id), "%s-%u-%X-%X", made->vendor, made->info.cpu_family,
		 made->info.cpu_model, made->info.cpu_stepping);
	if (!made->info.name)
		made->info.name = made->model[0] && !(made->model[0]->flags & MODEL_GUESS)
					  ? made->model[0]->name
					  : made->id;
	if (made->family && made->model[0])
		complete(made);
	else
		describe_absence(made);
	made->info.nr_core_types = made->nr_core_types;
	*pmu = made;
	return 0;
}

struct rawpmc_pmu *pmu_hold(struct rawpmc_pmu *pmu)
{
	__atomic_add_fetch(&pmu->references, 1, __ATOMIC_RELAXED);
	return pmu;
}

void rawpmc_pmu_close(struct rawpmc_pmu *pmu)
{
	/* Pairs with itself in other threads, so that the last to close sees all their uses. */
	if (!pmu || __atomic_sub_fetch(&pmu->references, 1, __ATOMIC_ACQ_REL))
		return;
	event_files_free(pmu->files);
	free(pmu);
}

int rawpmc_pmu_get_info(const struct rawpmc_pmu *pmu, struct rawpmc_pmu_info *info)
{
	return pmu ? sized_out(info, &pmu->info, sizeof(pmu->info)) : -EINVAL;
}

int pmu_require(const struct rawpmc_pmu *pmu, struct rawpmc_error *err)
{
	if (pmu->family)
		return 0;
	if (!(pmu->info.flags & RAWPMC_PMU_THIS_MACHINE))
		return fail(err, ENODEV, RAWPMC_NO_PMU,
			    "the CPU '%s' has no PMU that rawpmc knows: name another",
			    pmu->info.name);
	if (pmu->info.flags & RAWPMC_PMU_HYPERVISOR)
		return fail(
			err, ENODEV, RAWPMC_NO_PMU,
			"no PMU: this virtual machine has no performance counters; turn on its virtual PMU, or use real hardware");
	return fail(
		err, ENODEV, RAWPMC_NO_PMU,
		"no PMU: this CPU (%s) has no performance counters that rawpmc knows; use an Intel or AMD CPU",
		pmu->id);
}

int rawpmc_pmu_get_attribute(const struct rawpmc_pmu *pmu, size_t index,
			     struct rawpmc_attribute *attribute)
{
	if (!pmu)
		return -EINVAL;
	for_each_bit(number, pmu->family ? pmu->family->attributes : 0) {
		const struct attribute_info *info = &attribute_table[number];
		const struct rawpmc_attribute found = { 0, info->name, info->alias,
							info->description, info->max };

		if (!index--)
			return sized_out(attribute, &found, sizeof(found));
	}
	return -ENOENT;
}
