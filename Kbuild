# SPDX-License-Identifier: MIT OR GPL-2.0-only
obj-m := rawpmc.o
rawpmc-y := $(addprefix kmod/,main.o device.o context.o bind.o instance.o sched.o switch.o \
	intruders.o lease.o takeover.o rdpmc.o pmi.o ring.o \
	$(addprefix family/,describe.o compile.o intel.o amd.o netburst.o))

# Distributions backport, so ask the headers and not the version.
have = $(shell grep -qsE '$(2)' $(srctree)/$(3) && echo -DHAVE_$(1))

rawpmc-features := \
	$(call have,VM_FLAGS_SET,void vm_flags_set,include/linux/mm.h) \
	$(call have,LEAVE_MM_CPU,leave_mm.int cpu,arch/x86/include/asm/mmu.h) \
	$(call have,U64_CLONE_FLAGS,u64 clone_flags,include/trace/events/task.h) \
	$(call have,EXIT_GROUP_DEAD,bool group_dead,include/trace/events/sched.h) \
	$(call have,CPUID_API,void cpuid_count,arch/x86/include/asm/cpuid/api.h) \
	$(call have,WQ_PERCPU,WQ_PERCPU,include/linux/workqueue.h) \
	$(call have,EXEC_STATE,enum task_dumpable,include/linux/sched/exec_state.h)

ccflags-y := -I$(src)/include -std=gnu11 -Wno-declaration-after-statement $(rawpmc-features) \
	'-Dpr_fmt(format)="rawpmc: " format'
