// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Describes this machine from CPUID and sysfs. */
#include "pmu_model.h"

#include <cpuid.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "system.h"

#define CORE_TYPE_ATOM 0x20

struct cpuid read_cpuid(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid r = { 0 };

	__get_cpuid_count(leaf, subleaf, &r.eax, &r.ebx, &r.ecx, &r.edx);
	return r;
}

static void read_brand(struct rawpmc_pmu *pmu)
{
	char brand[sizeof(pmu->brand)] = "";
	size_t length;

	for (uint32_t i = 0; i < 3; i++) {
		struct cpuid part = read_cpuid(0x80000002 + i, 0);

		memcpy(brand + i * sizeof(part), &part, sizeof(part));
	}
	for (length = strlen(brand); length && brand[length - 1] == ' ';)
		brand[--length] = '\0';
	snprintf(pmu->brand, sizeof(pmu->brand), "%s", brand + strspn(brand, " "));
}

static void read_identity(struct rawpmc_pmu *pmu)
{
	struct cpuid vendor = read_cpuid(0, 0), features = read_cpuid(1, 0);
	const uint32_t letters[] = { vendor.ebx, vendor.edx, vendor.ecx };
	struct rawpmc_pmu_info *info = &pmu->info;

	memcpy(pmu->vendor, letters, sizeof(letters));
	info->cpu_stepping = features.eax & 0xf;
	info->cpu_model = features.eax >> 4 & 0xf;
	info->cpu_family = features.eax >> 8 & 0xf;
	if (info->cpu_family == 0xf)
		info->cpu_family += features.eax >> 20 & 0xff;
	if (info->cpu_family >= 6)
		info->cpu_model |= features.eax >> 12 & 0xf0;
	if (features.ecx & BIT(31))
		info->flags |= RAWPMC_PMU_HYPERVISOR;
	read_brand(pmu);
}

static unsigned int current_core_type(void)
{
	return read_cpuid(0x1a, 0).eax >> 24 == CORE_TYPE_ATOM ? RAWPMC_CORE_EFFICIENT
							       : RAWPMC_CORE_PERFORMANCE;
}

/* CPUID answers for the CPU that runs it. A thread of our own spares the caller's affinity. */
static void run_on(int cpu, void *(*function)(void *), void *argument)
{
	cpu_set_t *cpus = CPU_ALLOC(cpu + 1);
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	pthread_attr_t attributes;
	sigset_t before;
	pthread_t thread;
	bool started;

	if (!cpus)
		return;
	CPU_ZERO_S(size, cpus);
	CPU_SET_S(cpu, size, cpus);
	pthread_attr_init(&attributes);
	block_signals(&before);
	started = !pthread_attr_setaffinity_np(&attributes, size, cpus) &&
		  !pthread_create(&thread, &attributes, function, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started)
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	CPU_FREE(cpus);
}

static void *note_core_type(void *type)
{
	*(unsigned int *)type = current_core_type();
	return NULL;
}

unsigned int pmu_core_type(const struct rawpmc_pmu *pmu, int cpu)
{
	unsigned int type = RAWPMC_CORE_PERFORMANCE;

	if (pmu->nr_core_types > 1 && cpu >= 0)
		run_on(cpu, note_core_type, &type);
	return type;
}

struct survey {
	struct rawpmc_pmu *pmu;
	uint64_t seen, working; /* core types */
};

static void *probe_core(void *argument)
{
	struct survey *survey = argument;
	unsigned int type = current_core_type();

	if (!(survey->seen & BIT(type)) && survey->pmu->family->probe(survey->pmu, type))
		survey->working |= BIT(type);
	survey->seen |= BIT(type);
	return NULL;
}

/* A core type that is offline, or outside our cpuset, keeps the geometry of its model. */
static bool probe_hybrid(struct rawpmc_pmu *pmu)
{
	struct survey survey = { .pmu = pmu };
	int nr_cpus = get_nprocs_conf();

	if (pmu->nr_core_types == 1) {
		pmu->model[1] = pmu->model[0];
		pmu->info.counters[1] = pmu->info.counters[0];
		pmu->nr_core_types = RAWPMC_CORE_TYPES;
	}
	/* From both ends, as the two types are numbered one after the other. */
	for (int i = 0; i < nr_cpus && survey.seen != LOW_BITS(RAWPMC_CORE_TYPES); i++)
		run_on(i % 2 ? nr_cpus - 1 - i / 2 : i / 2, probe_core, &survey);
	return survey.seen ? survey.working : pmu->family->probe(pmu, RAWPMC_CORE_EFFICIENT);
}

static bool probe(struct rawpmc_pmu *pmu)
{
	if (!pmu->family->probe)
		return true;
	if (read_cpuid(7, 0).edx & BIT(15))
		return probe_hybrid(pmu);
	/* Some chips of a hybrid model have only performance cores. */
	pmu->nr_core_types = 1;
	pmu->model[1] = NULL;
	pmu->info.counters[1] = 0;
	return pmu->family->probe(pmu, 0);
}

void pmu_describe_host(struct rawpmc_pmu *pmu)
{
	bool smt = file_begins("/sys/devices/system/cpu/smt/active", "1");

	pmu->info.flags = RAWPMC_PMU_THIS_MACHINE | (smt ? RAWPMC_PMU_SMT : 0);
	read_identity(pmu);
	pmu_adopt_model(pmu, NULL);
	if (pmu->family && !probe(pmu))
		pmu->family = NULL;
}
