// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <x86intrin.h>

#define CRU_ESCR0 24

static void must(int fd, unsigned long command, void *request)
{
	cr_assert_eq(ioctl(fd, command, request), 0, "ioctl %#lx: %s", command, strerror(errno));
}

int device_open(void)
{
	int fd = open(RAWPMC_DEVICE, O_RDWR | O_CLOEXEC);

	cr_assert_geq(fd, 0, "%s: %s", RAWPMC_DEVICE, strerror(errno));
	return fd;
}

struct rawpmc_ioc_info device_info(int fd)
{
	struct rawpmc_ioc_info info = { .size = sizeof(info) };

	must(fd, RAWPMC_IOC_INFO, &info);
	return info;
}

struct rawpmc_slot instructions_slot(int fd, unsigned int nth, unsigned int modes)
{
	struct rawpmc_ioc_info info = device_info(fd);
	struct rawpmc_slot slot = { .counter = nth, .aux = RAWPMC_NO_AUX };

	if (info.family == RAWPMC_FAMILY_NETBURST) {
		/* A sibling has only CRU_ESCR0, so its two counters must count the same modes. */
		unsigned int side = info.flags & RAWPMC_INFO_SHARED_CORE ? 0 : nth;

		slot.counter = 12 + nth + side;
		slot.aux = CRU_ESCR0 + side;
		slot.control[0] = 0x38000;
		slot.aux_value[0] = 0x4000600 | modes << 2;
		return slot;
	}
	slot.control[0] = 0xc0 | modes << 16;
	if (info.flags & RAWPMC_INFO_HYBRID)
		slot.control[1] = slot.control[0];
	return slot;
}

int device_try_configure(int fd, const struct rawpmc_slot *slots, unsigned int count,
			 uint32_t flags, struct rawpmc_refusal *refusal)
{
	struct rawpmc_ioc_configure request = { .size = sizeof(request),
						.flags = flags,
						.nr_slots = count,
						.slot_size = sizeof(*slots),
						.slots = (uintptr_t)slots };
	int err = ioctl(fd, RAWPMC_IOC_CONFIGURE, &request) ? -errno : 0;

	*refusal = request.refusal;
	return err;
}

int device_try_bind(int fd, uint32_t target, int id, uint32_t flags, struct rawpmc_refusal *refusal)
{
	struct rawpmc_ioc_bind request = {
		.size = sizeof(request), .target = target, .id = id, .flags = flags
	};
	int err = ioctl(fd, RAWPMC_IOC_BIND, &request) ? -errno : 0;

	*refusal = request.refusal;
	return err;
}

void device_configure(int fd, const struct rawpmc_slot *slots, unsigned int count)
{
	struct rawpmc_refusal refusal;
	int err = device_try_configure(fd, slots, count, 0, &refusal);

	cr_assert_eq(err, 0, "configure: %s, reason %d", strerror(-err), refusal.reason);
}

void device_bind(int fd, uint32_t target, int id, uint32_t flags)
{
	struct rawpmc_refusal refusal;
	int err = device_try_bind(fd, target, id, flags, &refusal);

	cr_assert_eq(err, 0, "bind: %s, reason %d", strerror(-err), refusal.reason);
}

struct mapped_rings device_map_rings(int fd, uint32_t flags, uint32_t pages, uint32_t watermark)
{
	struct mapped_rings rings = { .layout = { .size = sizeof(rings.layout),
						  .flags = flags,
						  .pages = pages,
						  .watermark = watermark } };

	must(fd, RAWPMC_IOC_RING, &rings.layout);
	rings.controls = mmap(NULL, rings.layout.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			      RAWPMC_MAP_RINGS);
	cr_assert_neq(rings.controls, MAP_FAILED, "%s", strerror(errno));
	rings.data = (const void *)((const char *)rings.controls + rings.layout.data_offset);
	return rings;
}

const volatile struct rawpmc_state *device_map_state(int fd)
{
	void *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, RAWPMC_MAP_STATE);

	cr_assert_neq(page, MAP_FAILED, "%s", strerror(errno));
	return page;
}

void device_start(int fd)
{
	must(fd, RAWPMC_IOC_START, NULL);
}

void device_stop(int fd)
{
	must(fd, RAWPMC_IOC_STOP, NULL);
}

struct rawpmc_ioc_read device_read(int fd)
{
	struct rawpmc_ioc_read totals = { .size = sizeof(totals) };

	must(fd, RAWPMC_IOC_READ, &totals);
	return totals;
}

uint64_t state_total(const volatile struct rawpmc_state *state, unsigned int slot)
{
	const volatile struct rawpmc_state_slot *view = &state->slots[slot];

	for (int tries = 0; tries < 1000; tries++) {
		uint32_t seen = state->sequence;
		uint64_t total =
			view->base + ((__rdpmc((int)view->index) - view->start) & view->mask);

		if (state->valid == seen)
			return total;
	}
	cr_assert_fail("the state page stays invalid");
	return 0;
}
