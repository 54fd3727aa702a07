// SPDX-License-Identifier: GPL-2.0-only
// All that QEMU's own files see of the model; hooks.patch holds the calls.
//
// Translated code adds each instruction that retires to env->lab_tally[ring], and a block starts by
// calling helper_lab_due() once the two tallies together reach env->lab_limit.
#ifndef LAB_MODEL_H
#define LAB_MODEL_H

#include "cpu.h"

struct DisasContextBase;
struct TCGOp;

void lab_translate_init(void);
void lab_translate_block(struct DisasContextBase *block);
void lab_translate_retire(CPUX86State *env, struct DisasContextBase *block, struct TCGOp *before,
			  target_ulong end);

// These three return true when the model has carried out the instruction.
bool lab_rdmsr(CPUX86State *env, uintptr_t return_address);
bool lab_wrmsr(CPUX86State *env, uintptr_t return_address);
bool lab_guest_call(CPUX86State *env);

void lab_rdpmc(CPUX86State *env, uintptr_t return_address);
void lab_amend_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf);
void lab_pmi_entry_written(X86CPU *cpu);
bool lab_job_started(void);
int lab_clock_divisor(void);

// Added to QEMU's local APIC.
void lab_apic_deliver_pmi(DeviceState *apic);

#endif
