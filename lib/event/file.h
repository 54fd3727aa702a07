/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Events from Intel's JSON lists. */
#ifndef LIB_EVENT_FILE_H
#define LIB_EVENT_FILE_H

#include "family/family.h"

/* The addresses of the auxiliary registers from RAWPMC_AUX_OFFCORE0 on. */
extern const uint32_t extra_msrs[4];

struct file_event {
	char *name, *description;
	uint64_t select[2]; /* the second, if not 0, goes with the second offcore register */
	uint64_t aux, extra;
	uint64_t counters, counters_without_smt; /* 0: the file does not say */
	uint32_t other_msr;			 /* it needs a register that we do not program */
	uint8_t core_type;
	bool uncore, alone, says_alone;
};

/* A list, newest first. */
struct event_file {
	struct event_file *next;
	struct file_event *events;
	const struct file_event **by_name;
	size_t count;
};

/* Puts a file's events at the head of the list. core_type is theirs unless they name another. */
int parse_event_file(struct event_file **files, const char *path, const char *text,
		     unsigned int core_type, struct rawpmc_error *err);
void event_files_free(struct event_file *files);

/* Sets the path, relative to the folder, of each core type's list. They point into the text. */
int search_mapfile(const struct rawpmc_pmu *pmu, const char *path, char *text,
		   const char *lists[RAWPMC_CORE_TYPES], struct rawpmc_error *err);

const struct file_event *find_file_event(const struct rawpmc_pmu *pmu, unsigned int type,
					 const char *name);
int walk_file_events(const struct rawpmc_pmu *pmu, name_fn *callback, void *opaque);

/* 0, or why the PMU cannot count it whatever its counters. */
int check_file_event(const struct encode_job *job, const struct file_event *event);

/* The counters that the file gives it on a CPU that has those present, or 0. */
uint64_t file_event_counters(const struct file_event *event, uint64_t present);

#endif
