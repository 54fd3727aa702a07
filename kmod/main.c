// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Loading and unloading. No register is written until a context takes the lease. */
#include <linux/cpu.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "compat.h"
#include "hardware.h"
#include "module.h"

struct pmc_pmu pmc_pmu __read_mostly;
struct pmc_registers pmc_registers[RAWPMC_COUNTERS] __read_mostly;

static bool allow_pin_control;
module_param(allow_pin_control, bool, 0444);
MODULE_PARM_DESC(allow_pin_control, "Let events toggle the processor's PM pins (off)");

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "rawpmc",
	.fops = &pmc_file_operations,
	.mode = 0600,
};

static void read_cpuid(u32 leaf, u32 subleaf, u32 result[4])
{
	cpuid_count(leaf, subleaf, &result[LEAF_EAX], &result[LEAF_EBX], &result[LEAF_ECX],
		    &result[LEAF_EDX]);
}

int pmc_describe_this_cpu(struct pmc_pmu *pmu)
{
	struct pmc_cpu_id id = { .cpuid = read_cpuid, .read_msr = pmc_try_read };

	return pmc_describe(pmu, &id);
}

static void describe(void *pmu)
{
	pmc_describe_this_cpu(pmu);
}

static void __init describe_machine(void)
{
	unsigned int number;

	pmc_pmu.flags = allow_pin_control ? RAWPMC_INFO_PIN_CONTROL : 0;
	cpus_read_lock();
	for_each_online_cpu(number)
		smp_call_function_single(number, describe, &pmc_pmu, true);
	cpus_read_unlock();
	for_each_bit(number, pmc_pmu.variants[0].counters | pmc_pmu.variants[1].counters)
		pmc_locate(&pmc_pmu, number, &pmc_registers[number]);
}

static int add_device(void)
{
	return misc_register(&device);
}

static void remove_device(void)
{
	misc_deregister(&device);
	tracepoint_synchronize_unregister();
}

static const struct step {
	int (*begin)(void);
	void (*end)(void);
} steps[] = {
	{ pmc_takeover_init, pmc_takeover_exit },
	{ pmc_rdpmc_init, pmc_rdpmc_exit },
	{ pmc_pmi_register, pmc_pmi_unregister },
	{ pmc_lease_init, pmc_lease_exit },
	{ add_device, remove_device },
};

static void undo(unsigned int done)
{
	while (done--)
		steps[done].end();
}

/* It loads without a PMU too, so that it can say so. */
static int __init rawpmc_init(void)
{
	int err = pmc_hooks_find();

	describe_machine();
	for (unsigned int i = 0; !err && i < ARRAY_SIZE(steps); i++) {
		err = steps[i].begin();
		if (err)
			undo(i);
	}
	return err;
}

static void __exit rawpmc_exit(void)
{
	undo(ARRAY_SIZE(steps));
}

module_init(rawpmc_init);
module_exit(rawpmc_exit);
MODULE_DESCRIPTION("Raw control of x86 performance counters");
MODULE_LICENSE("Dual MIT/GPL");
