/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The layout of perf.data, as Linux's perf.data-file-format.txt describes it. */
#ifndef TOOL_PERF_DATA_H
#define TOOL_PERF_DATA_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_DATA_MAGIC	  "PERFILE2"
#define DEFAULT_RECORDING "perf.data"

struct file_section {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* of a perf_event_attr and the section that lists its ids */
	struct file_section attrs;
	struct file_section data; /* a section for each feature follows it */
	struct file_section unused;
	uint64_t features[4];
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
};

/* No later record is older than any that precedes the previous one of these. */
#define RECORD_FINISHED_ROUND 68

/* The kernel's mapping has this name, followed by that of the symbol at its file offset. */
#define KERNEL_IMAGE "[kernel.kallsyms]"
#define KERNEL_PID   UINT32_MAX

/* As it lies in a PERF_RECORD_MMAP2. */
struct build_id {
	uint8_t size; /* 0: unknown */
	uint8_t reserved[3];
	uint8_t bytes[20];
};

struct mapping_record {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	struct build_id build_id;
	const char *path;
	bool kernel;
};

struct name_record {
	uint32_t pid, tid;
	const char *name;
	bool exec;
};

struct fork_record {
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct sample_record {
	size_t event;
	uint64_t address, period;
	uint32_t pid, tid, cpu;
	bool kernel;
	size_t depth;
	const uint64_t *chain; /* innermost first, with PERF_CONTEXT_* markers */
};

#endif
