// SPDX-License-Identifier: GPL-2.0-only
// What NetBurst's registers and its events have in common.
#ifndef LAB_NETBURST_H
#define LAB_NETBURST_H

#include "pmu.h"

// Each unit has an ESCR at this address and another at the next, apart from SSU.
enum unit {
	NO_UNIT,
	BSU = 0x3a0,
	FSB = 0x3a2,
	FIRM = 0x3a4,
	FLAME = 0x3a6,
	DAC = 0x3a8,
	MOB = 0x3aa,
	PMH = 0x3ac,
	SAAT = 0x3ae,
	U2L = 0x3b0,
	BPU = 0x3b2,
	IS = 0x3b4,
	ITLB = 0x3b6,
	CRU01 = 0x3b8,
	IQ = 0x3ba,
	RAT = 0x3bc,
	SSU = 0x3be,
	MS = 0x3c0,
	TBPU = 0x3c2,
	TC = 0x3c4,
	IX = 0x3c8,
	ALF = 0x3ca,
	CRU23 = 0x3cc,
	CRU45 = 0x3e0,
};

#define FIRST_ESCR BSU
#define LAST_ESCR  (CRU45 + 1)

#define CCCR_EXTENDED_CASCADE ONE(11)
#define CCCR_ENABLE	      ONE(12)
#define CCCR_SELECT_SHIFT     13
#define CCCR_ACTIVE_SHIFT     16
#define CCCR_COMPARE	      ONE(18)
#define CCCR_COMPLEMENT	      ONE(19)
#define CCCR_THRESHOLD_SHIFT  20
#define CCCR_EDGE	      ONE(24)
#define CCCR_PMI_SHIFT	      26
#define CCCR_CASCADE	      ONE(30)
#define CCCR_OVERFLOWED	      ONE(31)

#define ESCR_RINGS	 LOW_BITS(4)
#define ESCR_TAG_ENABLE	 ONE(4)
#define ESCR_TAG_SHIFT	 5
#define ESCR_MASK_SHIFT	 9
#define ESCR_EVENT_SHIFT 25

// What a counter with this CCCR receives from the ESCR at this address.
struct rate netburst_event_rate(const struct pmu *pmu, uint32_t address, uint64_t cccr,
				unsigned int thread, enum ring ring);

#endif
