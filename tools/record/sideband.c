// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "sideband.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "procfs.h"

/* Half of what perf_event_mlock_kb allows for each CPU by default. */
#define RING_BYTES (64 * PAGE_BYTES)
#define ANY_THREAD (-1)

struct threads {
	ARRAY(int32_t) ids;
};

static struct threads threads_to_follow(const struct measure *measure, pid_t command)
{
	struct threads threads = { 0 };

	for (size_t i = 0; i < measure->targets.count; i++) {
		struct target target = measure->targets.items[i];
		int32_t *ids;
		int count;

		if (target.kind == RAWPMC_CPUS || is_command(target)) {
			APPEND(threads.ids, is_command(target) ? command : ANY_THREAD);
			continue;
		}
		/* A thread runs in what its siblings map, too. */
		count = list_threads(process_of(target.id) ?: target.id, &ids, NULL);
		for (int thread = 0; thread < count; thread++)
			APPEND(threads.ids, ids[thread]);
		free(ids);
	}
	return threads;
}

static int open_dummy(struct perf_event_attr *attr, int32_t thread, int32_t cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	/* Kernels before 5.12 give no build ids. */
	if (fd < 0 && errno == EINVAL && attr->build_id) {
		attr->build_id = 0;
		fd = (int)syscall(SYS_perf_event_open, attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	}
	return fd;
}

/* An event that is inherited must belong to one CPU. Those of a CPU share the first one's ring. */
static int follow_on_cpu(struct sideband *sideband, struct perf_event_attr *attr,
			 const struct threads *threads, int32_t cpu)
{
	int first = -1;

	for (size_t i = 0; i < threads->ids.count; i++) {
		int fd = open_dummy(attr, threads->ids.items[i], cpu);
		void *ring;

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return errno;
		APPEND(sideband->events, fd);
		if (first >= 0) {
			if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first))
				return errno;
			continue;
		}
		ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    0);
		if (ring == MAP_FAILED)
			return errno;
		APPEND(sideband->rings, ring);
		first = fd;
	}
	return 0;
}

int sideband_open(struct sideband *sideband, const struct measure *measure, pid_t command)
{
	bool on_exec = is_command(measure->targets.items[0]);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = TRAILER_FIELDS,
		.sample_id_all = 1,
		.disabled = on_exec,
		.enable_on_exec = on_exec,
		.inherit = !measure->on_cpus,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct threads threads = threads_to_follow(measure, command);
	int32_t *cpus;
	/* Even with -C: what runs on those CPUs may have been started on any. */
	int count = list_cpus(NULL, &cpus, NULL), error = count < 0 ? -count : 0;

	for (int i = 0; !error && i < count; i++)
		error = follow_on_cpu(sideband, &attr, &threads, cpus[i]);
	if (error)
		sideband_close(sideband);
	free(cpus);
	free(threads.ids.items);
	return error;
}

static void copy_from_ring(void *to, const struct perf_event_mmap_page *ring, uint64_t position,
			   size_t size)
{
	const char *data = (const char *)ring + PAGE_BYTES;
	size_t offset = position % RING_BYTES, first = MIN(size, RING_BYTES - offset);

	memcpy(mempcpy(to, data + offset, first), data, size - first);
}

static void drain_ring(struct sideband *sideband, struct perf_event_mmap_page *ring,
		       struct writer *writer)
{
	static struct {
		struct perf_event_header header;
		uint64_t words[UINT16_MAX / sizeof(uint64_t)];
	} record;
	/* The kernel releases the head after writing records, and reads the tail before it does. */
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t tail = ring->data_tail; tail < head; tail += record.header.size) {
		copy_from_ring(&record, ring, tail, sizeof(record.header));
		copy_from_ring(&record, ring, tail, record.header.size);
		if (record.header.type == PERF_RECORD_LOST)
			sideband->lost += record.words[1];
		else
			write_verbatim(writer, &record.header);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void sideband_drain(struct sideband *sideband, struct writer *writer)
{
	for (size_t i = 0; i < sideband->rings.count; i++)
		drain_ring(sideband, sideband->rings.items[i], writer);
}

void sideband_close(struct sideband *sideband)
{
	for (size_t i = 0; i < sideband->rings.count; i++)
		munmap(sideband->rings.items[i], PAGE_BYTES + RING_BYTES);
	for (size_t i = 0; i < sideband->events.count; i++)
		close(sideband->events.items[i]);
	free(sideband->rings.items);
	free(sideband->events.items);
	*sideband = (struct sideband){ 0 };
}
