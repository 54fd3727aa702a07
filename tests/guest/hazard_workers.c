// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The processes and threads that the hazard and stress tests count. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "hazard_support.h"

#define CHILD_TURNS  500
#define CHILD_LENGTH (2 * CHILD_TURNS + 6)
#define MOST_ALIVE   32

struct order {
	order_fn *function;
	uint64_t argument;
};

void advance(uint64_t instructions)
{
	lab_call(LAB_ADVANCE, instructions);
}

void spin_for_ever(uint64_t unused)
{
	(void)unused;
	/* The pause lets the emulator run other CPUs. */
	for (;;) {
		spin(10000);
		__builtin_ia32_pause();
	}
}

static _Noreturn void obey(int socket, uid_t user, int cpu)
{
	struct order order;

	dup2(socket, STDIN_FILENO);
	closefrom(STDERR_FILENO + 1);
	move_to_cpu(cpu);
	if (setresgid(user, user, user) || setresuid(user, user, user))
		_exit(1);
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(STDIN_FILENO, &order, sizeof(order)) == sizeof(order)) {
		order.function(order.argument);
		if (write(STDIN_FILENO, "", 1) != 1)
			break;
	}
	_exit(0);
}

struct worker worker_start(uid_t user, int cpu)
{
	struct worker worker;
	int ends[2];

	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	worker = (struct worker){ .pid = fork(), .socket = ends[0] };
	require(worker.pid >= 0);
	if (!worker.pid)
		obey(ends[1], user, cpu);
	close(ends[1]);
	/* After two orders, the dynamic linker has nothing left to do. */
	worker_call(worker, advance, 0);
	worker_call(worker, advance, 0);
	return worker;
}

void worker_send(struct worker worker, order_fn *order, uint64_t argument)
{
	struct order message = { order, argument };

	require(write(worker.socket, &message, sizeof(message)) == sizeof(message));
}

void worker_call(struct worker worker, order_fn *order, uint64_t argument)
{
	char done;

	worker_send(worker, order, argument);
	require(read(worker.socket, &done, 1) == 1);
}

void worker_kill(struct worker worker)
{
	kill(worker.pid, SIGKILL);
	require(waitpid(worker.pid, NULL, 0) == worker.pid);
	close(worker.socket);
}

#ifdef __x86_64__
#define SYSTEM_CALL "syscall"
#define FIRST	    "D"
#define SECOND	    "S"
#define CLOBBERED   "rcx", "r11",
#else
#define SYSTEM_CALL "int $0x80"
#define FIRST	    "b"
#define SECOND	    "c"
#define CLOBBERED
#endif

/* The child retires CHILD_LENGTH instructions. It touches no memory, so it needs no stack. */
static long clone_child(unsigned long flags)
{
	long result = SYS_clone;

	__asm__ volatile(
		SYSTEM_CALL "\n test %%eax, %%eax; jnz 2f; mov %[turns], %%ecx\n"
			    "1: dec %%ecx; jnz 1b\n"
			    "mov %[exit], %%eax; xor %k[flags], %k[flags];" SYSTEM_CALL "\n2:"
		: "+a"(result)
		: [flags] FIRST(flags), SECOND(0L), [turns] "i"(CHILD_TURNS), [exit] "i"(SYS_exit)
		: CLOBBERED "cc", "memory");
	return result;
}

static void await_children(int family, uint32_t most_alive)
{
	while (device_read(family).live_targets > 1 + most_alive)
		usleep(1000);
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
}

/* Both contexts count the caller, so its own instructions, however many, cancel out. */
static __attribute__((noinline)) uint64_t surplus(int family, int own, unsigned long flags,
						  unsigned int count)
{
	uint64_t before = total_of(family) - total_of(own);

	require(!ioctl(family, RAWPMC_IOC_START) && !ioctl(own, RAWPMC_IOC_START));
	for (unsigned int i = 1; i <= count; i++) {
		require(clone_child(flags) > 0);
		if (i % MOST_ALIVE == 0)
			await_children(family, MOST_ALIVE);
	}
	await_children(family, 0);
	require(!ioctl(own, RAWPMC_IOC_STOP) && !ioctl(family, RAWPMC_IOC_STOP));
	return total_of(family) - total_of(own) - before;
}

uint32_t reconcile_children(unsigned long flags, unsigned int count, void (*when_bound)(void))
{
	int family = count_on(device_open(), 0, RAWPMC_TARGET_THREAD, 0, RAWPMC_FOLLOW_CHILDREN);
	int own = count_on(device_open(), 1, RAWPMC_TARGET_THREAD, 0, 0);
	uint64_t overhead = surplus(family, own, flags, 0), counted;
	struct rawpmc_ioc_read totals;

	if (when_bound)
		when_bound();
	counted = surplus(family, own, flags, count) - overhead;
	totals = device_read(family);
	expect_equal(counted, (uint64_t)(count - totals.missed_children) * CHILD_LENGTH);
	expect_equal(totals.gaps, totals.missed_children ? RAWPMC_GAP_CHILD_MISSED : 0);
	close(own);
	close(family);
	return totals.missed_children;
}

static int spin_a_while(void *round)
{
	spin(1 + (uintptr_t)round * 7919 % 1000000);
	return 0;
}

static void race_once(uintptr_t round)
{
	static _Alignas(16) char stack[4 * PAGE];
	/* It shares our memory, which the checking kernel would be slow to copy. */
	pid_t child = clone(spin_a_while, stack + sizeof(stack), CLONE_VM | SIGCHLD, (void *)round);
	struct rawpmc_refusal refusal;
	struct mapped_rings rings;
	struct rawpmc_slot slot;
	int fd, err;

	require(child >= 0);
	fd = device_open();
	slot = sampling_slot(fd, 0, USER_MODE | KERNEL_MODE, 20011);
	device_configure(fd, &slot, 1);
	rings = device_map_rings(fd, 0, 1, 1);
	err = device_try_bind(fd, RAWPMC_TARGET_THREAD, child, 0, &refusal);
	require(!err || err == -ESRCH);
	if (!err)
		device_start(fd);
	/* The context ends by close or by munmap, and before its target or after. */
	if (round & 1)
		munmap(rings.controls, rings.layout.map_size);
	if (round & 2) {
		waitpid(child, NULL, 0);
		require(err || !device_read(fd).live_targets);
	}
	close(fd);
	if (!(round & 1))
		munmap(rings.controls, rings.layout.map_size);
	waitpid(child, NULL, 0);
}

void race_with_exit(unsigned int rounds)
{
	/* It keeps the lease, which takes long to get and so would end the race. */
	int keeper = count_on(device_open(), 1, RAWPMC_TARGET_THREAD, 0, 0);

	for (unsigned int round = 0; round < rounds; round++)
		race_once(round);
	expect_exact_count(keeper);
	close(keeper);
}
