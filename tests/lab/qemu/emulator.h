// SPDX-License-Identifier: GPL-2.0-only
// Shared by the files that join the model to QEMU.
#ifndef LAB_EMULATOR_H
#define LAB_EMULATOR_H

#include "qemu/osdep.h"

#include "model.h"
#include "pmu.h"

#define MAX_CPUS 16

// A tally has one lane for each enum kind. Instructions are on top, and no lane can outrun them.
#define LANE_BITS	   16
#define LANE(kind)	   ONE((kind)*LANE_BITS)
#define MOST_IN_TALLY	   60000
#define LONGEST_BLOCK_INSN 32

struct statistics {
	uint64_t msr_reads, msr_writes, pmis;
};

struct lab_state {
	struct pmu core[MAX_CPUS];
	struct statistics cpu[MAX_CPUS];
};

extern struct lab_state lab_state;

// cpu.c
void lab_advance(CPUX86State *env, uint64_t instructions);
void lab_send_nmi(CPUX86State *env);

// snapshot.c
bool lab_await_job(void);
void lab_snapshot_init(void);

static inline void lab_return(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

static inline uint64_t lab_join(target_ulong high, target_ulong low)
{
	return (uint64_t)high << 32 | (uint32_t)low;
}

#endif
