// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Who may execute RDPMC, and what they read. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <x86intrin.h>

#include "hazard_support.h"

#define SWITCH_EVENT "/sys/kernel/debug/tracing/events/sched/sched_switch/enable"

TestSuite(hazard_rdpmc, .fini = restore_settings);

static sigjmp_buf after_fault;

static void on_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

static bool rdpmc_works(void)
{
	volatile bool works = false;

	signal(SIGSEGV, on_fault);
	if (!sigsetjmp(after_fault, true)) {
		__asm__ volatile("rdpmc" : : "c"(0) : "eax", "edx");
		works = true;
	}
	signal(SIGSEGV, SIG_DFL);
	return works;
}

static atomic_int stage;

/* It never sleeps, so its CPU has no cause to change mm. */
static void *try_once_mapped(void *works)
{
	move_to_cpu(1);
	stage = 1;
	while (stage != 2)
		__builtin_ia32_pause();
	*(bool *)works = rdpmc_works();
	return NULL;
}

Test(hazard_rdpmc, a_thread_that_was_already_running_may_read)
{
	bool works = false;
	pthread_t thread;
	int fd;

	move_to_cpu(0);
	fd = count_self();
	require(!pthread_create(&thread, NULL, try_once_mapped, &works));
	while (stage != 1)
		usleep(1000);
	device_map_state(fd);
	stage = 2;
	cr_expect(rdpmc_works());
	pthread_join(thread, NULL);
	cr_expect(works);
}

Test(hazard_rdpmc, reads_go_on_through_sleep_migration_and_code_patching)
{
	int fd = count_self(), cpus = count_cpus();
	const volatile struct rawpmc_state *state = device_map_state(fd);

	device_start(fd);
	for (int round = 0; round < 12; round++) {
		uint64_t before = state_total(state, 0);

		advance(1 << 30);
		if (round % 3 == 0)
			usleep(1000);
		else if (round % 3 == 1)
			move_to_cpu(round % cpus);
		else
			write_setting(SWITCH_EVENT, round % 2 ? "0" : "1");
		expect_within(state_total(state, 0) - before, 1 << 30, 10 * SLACK);
	}
}

Test(hazard_rdpmc, permission_lasts_as_long_as_a_mapping)
{
	void *spot = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = count_self();
	void *first, *second;

	cr_expect_not(rdpmc_works());
	first = (void *)device_map_state(fd);
	require(mremap(first, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, spot) == spot);
	cr_expect(rdpmc_works());
	second = (void *)device_map_state(fd);
	munmap(spot, PAGE);
	close(fd);
	cr_expect(rdpmc_works());
	munmap(second, PAGE);
	cr_expect_not(rdpmc_works());
}

Test(hazard_rdpmc, the_state_page_cannot_be_written_grown_or_inherited)
{
	int fd = count_self();
	void *page = (void *)device_map_state(fd);

	require(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, RAWPMC_MAP_STATE) == MAP_FAILED);
	require(mprotect(page, PAGE, PROT_READ | PROT_WRITE) && errno == EACCES);
	require(mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
	require(madvise(page, PAGE, MADV_DOFORK) && errno == EINVAL);
}

Test(hazard_rdpmc, a_forked_child_has_no_page_and_ends_nothing)
{
	int fd = count_self(), status;
	void *page = (void *)device_map_state(fd);
	pid_t child = fork();

	if (!child) {
		close(fd);
		_exit(!(madvise(page, PAGE, MADV_NORMAL) && errno == ENOMEM));
	}
	require(waitpid(child, &status, 0) == child);
	expect_equal(status, 0);
	expect_exact_count(fd);
}

Test(hazard_rdpmc, switched_off_in_sysfs_it_says_so_and_still_counts)
{
	int fd;

	set_rdpmc_mode("0");
	fd = count_self();
	device_map_state(fd);
	cr_expect_not(rdpmc_works());
	cr_expect_not(device_info(fd).flags & RAWPMC_INFO_RDPMC);
	expect_exact_count(fd);
	expect_equal(device_read(fd).gaps, 0);
}

/* The emulator seldom interrupts a read of its own accord, so these are split by hand. */
Test(hazard_rdpmc, a_read_that_a_sample_or_a_switch_splits_is_retried)
{
	struct worker rival = worker_start(ROOT, 0);
	struct mapped_rings rings;
	int fd = sample_self(USER_MODE, 1 << 30, 0, 1, &rings);
	const volatile struct rawpmc_state *state = device_map_state(fd);
	uint32_t seen;

	move_to_cpu(0);
	device_start(fd);
	seen = state->sequence;
	advance(1 << 30);
	require(state->valid != seen);
	seen = state->sequence;
	worker_call(rival, advance, 0);
	require(state->valid != seen);
	expect_within(state_total(state, 0), 1 << 30, 10 * SLACK);
	worker_kill(rival);
}

/* A torn read is off by a period or more, so the next one goes backwards or leaps. */
Test(hazard_rdpmc, reads_are_not_torn_by_samples_or_preemption)
{
	struct worker rival = worker_start(ROOT, 0);
	const volatile struct rawpmc_state *state;
	struct mapped_rings rings;
	uint64_t last;
	int fd;

	move_to_cpu(0);
	fd = sample_self(USER_MODE, 10007, RAWPMC_RING_COMPACT, 1, &rings);
	state = device_map_state(fd);
	worker_send(rival, spin_for_ever, 0);
	device_start(fd);
	last = total_of(fd);
	for (int i = 1; i <= 300000; i++) {
		uint64_t total = i % 1024 ? state_total(state, 0) : total_of(fd);

		require(total > last && total - last < SLACK);
		last = total;
	}
	cr_expect_gt(device_read(fd).produced, 20);
	worker_kill(rival);
}

Test(hazard_rdpmc, another_cpu_reads_the_true_count)
{
	struct worker worker = worker_start(ROOT, 1);
	int fd = device_open();
	uint64_t last = 0;

	move_to_cpu(0);
	device_start(count_on(fd, 0, RAWPMC_TARGET_THREAD, worker.pid, 0));
	worker_send(worker, spin_for_ever, 0);
	/* Nothing else runs there, so only the reads bring the total up to date. */
	for (int fresh = 0, reads = 0; fresh < 20; reads++) {
		uint64_t total;

		usleep(2000);
		total = total_of(fd);
		require(total >= last && reads < 5000);
		fresh += total > last;
		last = total;
	}
	worker_kill(worker);
}

Test(hazard_rdpmc, idle_counters_hide_what_others_counted)
{
	struct worker worker = worker_start(BOB, 0);
	int theirs = open_as(BOB), ours = open_as(ALICE);
	uint8_t counter = instructions_slot(theirs, 1, USER_MODE).counter;

	move_to_cpu(0);
	device_map_state(count_on(ours, 0, RAWPMC_TARGET_THREAD, 0, 0));
	device_start(count_on(theirs, 1, RAWPMC_TARGET_THREAD, worker.pid, 0));
	worker_call(worker, advance, 123456);
	expect_equal(__rdpmc(counter), 0);
	worker_kill(worker);
}
