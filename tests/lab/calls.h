// SPDX-License-Identifier: MIT OR GPL-2.0-only
// What a program in a guest can ask of the lab. A call is one CPUID instruction, in any ring.
#ifndef LAB_CALLS_H
#define LAB_CALLS_H

#include <stdint.h>

#define LAB_CALL_LEAF 0x4c414200u

enum lab_call {
	// Totals for the calling CPU since boot.
	LAB_MSR_READS,
	LAB_MSR_WRITES,
	LAB_PMIS,
	// The counters advance as if the caller had retired this many more plain instructions.
	LAB_ADVANCE,
	// Sends the calling CPU an NMI that no counter caused.
	LAB_FOREIGN_NMI,

	// For the guest's init. Transfers take a struct lab_transfer and return its length.
	LAB_AWAIT_JOB,
	LAB_READ,
	LAB_WRITE,
	LAB_POWER_OFF,
	LAB_CALLS
};

// The emulator's descriptors, which tests/lab/run opens.
enum lab_channel {
	LAB_STDOUT = 3,
	LAB_STDERR,
	LAB_JOB,
	LAB_STATUS
};

struct lab_transfer {
	uint64_t address;
	uint32_t length;
	uint32_t channel;
};

#if defined(__x86_64__) || defined(__i386__)
static inline uint64_t lab_call(enum lab_call call, uint64_t argument)
{
	uint32_t eax = LAB_CALL_LEAF + call, ecx = (uint32_t)argument, edx = argument >> 32;

	__asm__ volatile("cpuid" : "+a"(eax), "+c"(ecx), "+d"(edx) : : "ebx", "memory");
	return (uint64_t)edx << 32 | eax;
}
#endif

#define LAB_RATE_UNIT 1024

// Under --signature, how often an event ticks in LAB_RATE_UNIT instructions. See docs/lab.md.
static inline unsigned int lab_signature(uint64_t encoding, uint64_t extra)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t mixed = (encoding * golden ^ extra) * golden;

	return 1 + (unsigned int)((mixed ^ mixed >> 32) * golden >> 54);
}

#endif
