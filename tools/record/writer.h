/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Writes perf.data as it comes. Between any two system calls, the file is whole and readable. */
#ifndef TOOL_WRITER_H
#define TOOL_WRITER_H

#include "profile/reader.h"

/* What each sample holds, besides a call chain. Other records end with the second set. */
#define SAMPLE_FIELDS (PERF_SAMPLE_IP | TRAILER_FIELDS | PERF_SAMPLE_PERIOD)
#define TRAILER_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct bytes {
	char *data;
	size_t size, capacity;
};

struct writer {
	int fd;
	int error; /* the first errno; nothing is added after one */
	bool chains;
	struct file_header header;
	struct bytes features; /* their sections, which must follow the data wherever it ends */
	struct bytes pending;
	uint64_t samples; /* in the file */
};

/* The writer fills in each attr's layout. command_line ends with NULL. fd stays the caller's. */
void writer_begin(struct writer *writer, int fd, const struct recorded_event *events,
		  size_t nr_events, bool chains, char *const *command_line);
void writer_release(struct writer *writer);

void write_sample(struct writer *writer, const struct sample_record *sample, uint64_t time);
void write_mapping(struct writer *writer, const struct mapping_record *mapping, uint64_t time);
void write_name(struct writer *writer, const struct name_record *name, uint64_t time);
void write_lost(struct writer *writer, uint64_t samples, uint64_t time);
void write_throttling(struct writer *writer, uint64_t since, uint64_t until);
/* A record from the kernel that ends with TRAILER_FIELDS. */
void write_verbatim(struct writer *writer, const struct perf_event_header *record);

/* Call once every source has been drained: what is pending goes to the file. */
void writer_end_round(struct writer *writer);
uint64_t writer_file_size(const struct writer *writer);

#endif
