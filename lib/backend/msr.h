/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Shared by the files that reach the PMU through /dev/cpu/N/msr. */
#ifndef BACKEND_MSR_H
#define BACKEND_MSR_H

#include "backend/backend.h"
#include "family/family.h"

/* One CPU's device, and the PMU registers that it has. */
struct msr_cpu {
	const struct rawpmc_pmu *pmu;
	int32_t id;
	unsigned int type; /* of core */
	int fd;
	struct register_list registers;
};

/* msr_device.c. mode is O_RDONLY or O_RDWR. */
int msr_open(const struct rawpmc_pmu *pmu, int32_t id, int mode, struct msr_cpu *cpu,
	     struct rawpmc_error *err);
int msr_read(const struct msr_cpu *cpu, uint32_t address, uint64_t *value);
int msr_write(const struct msr_cpu *cpu, uint32_t address, uint64_t value);
int msr_explain_write(const struct msr_cpu *cpu, const struct msr *msr, int code,
		      struct rawpmc_error *err);
/* Opens no device, so that asking changes nothing. */
int msr_probe(struct rawpmc_error *err);
const struct msr *msr_at(const struct msr_cpu *cpu, uint32_t address);
/* Returns how many writes the counter needed, or 0 if it does not keep the value. */
unsigned int msr_set_counter(const struct msr_cpu *cpu, const struct msr *msr, uint64_t value);
/* Whether it enables counters; and the bits of it that belong to these counters. */
bool msr_is_control(const struct msr *msr);
uint64_t msr_bits_of(const struct msr_cpu *cpu, const struct msr *msr, uint64_t counters);
uint64_t msr_enabled_counters(const struct msr_cpu *cpu);

/* What we do to the bits of one register. */
struct change {
	uint64_t found, wanted, mask;
	uint32_t address;
	uint32_t feeder; /* of a control: the auxiliary register that shapes its event, or 0 */
};

/*
 * Kept in a locked file from before the first write until all is undone. Programs of any release
 * and word size read one another's, so the layout cannot change.
 */
struct journal {
	int32_t pid;
	uint32_t nr_changes;
	uint64_t counters;
	struct change changes[4 * RAWPMC_MAX_SLOTS];
};

_Static_assert(sizeof(struct journal) == 4112, "the journal's layout is frozen");

/* msr_journal.c. Takes the CPU, undoes what a killed run left there, and returns the lock. */
int journal_lock(const struct msr_cpu *cpu, struct rawpmc_error *err);
int journal_save(int lock, const struct journal *journal, struct rawpmc_error *err);
/* Whether a register has the value that we gave it. */
bool change_holds(const struct msr_cpu *cpu, const struct change *change);
/* Puts back all that is still ours, and empties the journal. Async-signal-safe. */
void journal_undo(const struct msr_cpu *cpu, int lock, struct journal *journal);
/* Reads a CPU's journal, which may be empty, and returns whether its writer is alive. */
bool journal_peek(int32_t cpu, struct journal *journal);

/* msr_program.c. Notes in *retried the counters that lost a first write. */
int msr_program(const struct msr_cpu *cpu, const struct rawpmc_set *set, int lock,
		struct journal *journal, uint64_t *retried, struct rawpmc_error *err);
/* Adds the registers that are in use to *held. */
void msr_find_held(const struct msr_cpu *cpu, struct held *held);
/* The first CPU of those that share this one's registers. */
int32_t first_sibling(const struct rawpmc_pmu *pmu, int32_t cpu);

/* msr.c: for the self-test, of a session with one CPU and one event. */
bool msr_lost_a_write(struct session *session);
bool msr_lacks_overflow_flag(struct session *session);

#endif
