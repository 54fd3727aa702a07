// SPDX-License-Identifier: GPL-2.0-only
// The PMU of one core. Nothing here depends on QEMU.
#ifndef LAB_PMU_H
#define LAB_PMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#define MAX_COUNTERS 18
#define MAX_THREADS  2
#define COUNT_OF(a)  (sizeof(a) / sizeof((a)[0]))
#define ONE(n)	     (UINT64_C(1) << (n))
#define LOW_BITS(n)  (ONE(n) - 1)

// An instruction takes two cycles, and whatever it causes happens in the second.
#define CYCLES_PER_INSTRUCTION 2

enum ring {
	KERNEL,
	USER,
	RINGS
};

// What is tallied: instructions, and those among them that load, store or branch.
enum kind {
	LOADS,
	STORES,
	BRANCHES,
	INSTRUCTIONS,
	KINDS
};

// How far a counter moves for LAB_RATE_UNIT instructions of each kind.
struct rate {
	int32_t per[KINDS];
};

struct counter {
	uint64_t value;
	uint64_t control; // its event select or CCCR
	int64_t fraction;
	struct rate rate[MAX_THREADS][RINGS];
	bool running;
};

// Snapshots save this as bytes, so it holds no pointer.
struct pmu {
	struct counter counter[MAX_COUNTERS];
	union {
		struct {
			uint64_t global_control, global_status, fixed_control;
			uint64_t offcore[2], load_latency, front_end, pebs, metrics;
		};
		struct {
			uint64_t escr[0x42], replay_enable, replay_matrix;
			uint32_t just_written; // the MSR of the last access, if that was a write
		};
	};
	uint64_t pmi_delay[MAX_THREADS]; // instructions until a late PMI arrives
	unsigned int pmi_due;		 // a mask of threads
	bool efficient;			 // a hybrid's E-core
};

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

// The accessors return false where silicon raises #GP.
struct family {
	bool (*owns)(uint32_t msr);
	bool (*read)(struct pmu *pmu, uint32_t msr, uint64_t *value);
	bool (*write)(struct pmu *pmu, uint32_t msr, uint64_t value);
	bool (*rdpmc)(const struct pmu *pmu, uint32_t index, uint64_t *value);
	void (*cpuid)(const struct pmu *pmu, uint32_t leaf, struct cpuid *out);
	void (*reset)(struct pmu *pmu);
	// Starts counter n on cycles, as firmware that wants it would.
	void (*occupy)(struct pmu *pmu, unsigned int n);
	// What counter n counts, given the registers as they are.
	struct rate (*rate)(const struct pmu *pmu, unsigned int n, unsigned int thread,
			    enum ring ring);
	// Records an overflow, and returns the threads to interrupt.
	unsigned int (*overflow)(struct pmu *pmu, unsigned int n);
	// The threads whose PMI line stays raised; optional.
	unsigned int (*asserted)(const struct pmu *pmu);
	bool masks_pmi;
};

enum core_design {
	OTHER_CORE,
	P6,
	CORE2,
	SKYLAKE,
	ICELAKE,
	GOLDEN_COVE,
	GRACEMONT,
	K8,
	ZEN,
	NORTHWOOD,
	PRESCOTT
};

// The machine, with run's options applied. Counter numbers in faults are -1 when unused.
struct machine {
	const char *name;
	const struct family *family;
	enum core_design design;
	int version, general, fixed, width, threads, full_width;
	int signature, drop_second_write, slow_clock;
	int early_wrap, dead, firmware, late_pmi, no_pmi, no_pmu, unflagged, lost_write;
};

extern struct machine machine;
extern const struct family intel_family, amd_family, netburst_family;

// machines.c
void machine_configure(const char *description);

// counting.c
void pmu_reset(struct pmu *pmu, unsigned int core);
void pmu_decode(struct pmu *pmu);
void pmu_retire(struct pmu *pmu, unsigned int thread, enum ring ring, uint64_t tally[KINDS]);
uint64_t pmu_headroom(const struct pmu *pmu);
void pmu_set_counter(struct pmu *pmu, unsigned int n, uint64_t value);
bool set_register(uint64_t *reg, uint64_t value, uint64_t valid);

// rates.c
#define NO_RATE ((struct rate){ { 0 } })

struct rate rate_of(enum kind kind, int times);
struct rate rate_sum(struct rate a, struct rate b);
struct rate rate_of_cycles(void);
bool rate_is_zero(struct rate rate);
struct rate rate_compared(struct rate rate, unsigned int at_least, bool invert, bool edge);
struct rate rate_unmodelled(uint64_t encoding, uint64_t extra);

// The event select that P6 introduced, and that Intel and AMD both kept.
#define SELECT_USER   ONE(16)
#define SELECT_KERNEL ONE(17)
#define SELECT_EDGE   ONE(18)
#define SELECT_PIN    ONE(19)
#define SELECT_PMI    ONE(20)
#define SELECT_ANY    ONE(21)
#define SELECT_ENABLE ONE(22)
#define SELECT_INVERT ONE(23)

bool select_counts_in(uint64_t select, enum ring ring);
struct rate select_rate(uint64_t select, uint64_t extra, struct rate event);

// intel-events.c
enum core_design intel_design(const struct pmu *pmu);
struct rate intel_event_rate(const struct pmu *pmu, unsigned int n);
struct rate intel_fixed_rate(const struct pmu *pmu, unsigned int n);

#endif
