// SPDX-License-Identifier: GPL-2.0-only
// Serves the calls of calls.h.
#include "emulator.h"

#define LONGEST_TRANSFER 65536

// Returns the number of bytes moved, or -1. The guest keeps the memory resident.
static int64_t transfer(CPUState *cpu, uint64_t address, bool to_guest)
{
	struct lab_transfer request;
	char bytes[LONGEST_TRANSFER];
	ssize_t length;

	if (cpu_memory_rw_debug(cpu, address, &request, sizeof(request), false) ||
	    request.channel < LAB_STDOUT || request.channel > LAB_STATUS)
		return -1;
	length = MIN(request.length, LONGEST_TRANSFER);
	if (to_guest)
		length = read((int)request.channel, bytes, length);
	if (length < 0 || cpu_memory_rw_debug(cpu, request.address, bytes, length, to_guest))
		return -1;
	return to_guest ? length : qemu_write_full((int)request.channel, bytes, length);
}

static uint64_t serve(CPUX86State *env, enum lab_call call, uint64_t argument)
{
	const struct statistics *statistics = &lab_state.cpu[env_cpu(env)->cpu_index];

	switch (call) {
	case LAB_MSR_READS:
		return statistics->msr_reads;
	case LAB_MSR_WRITES:
		return statistics->msr_writes;
	case LAB_PMIS:
		return statistics->pmis;
	case LAB_ADVANCE:
		lab_advance(env, argument);
		return 0;
	case LAB_FOREIGN_NMI:
		lab_send_nmi(env);
		return 0;
	case LAB_AWAIT_JOB:
		return lab_await_job();
	case LAB_READ:
	case LAB_WRITE:
		return transfer(env_cpu(env), argument, call == LAB_READ);
	default:
		_exit(EXIT_SUCCESS);
	}
}

bool lab_guest_call(CPUX86State *env)
{
	uint32_t call = env->regs[R_EAX] - LAB_CALL_LEAF;

	if (call >= LAB_CALLS)
		return false;
	lab_return(env, serve(env, call, lab_join(env->regs[R_EDX], env->regs[R_ECX])));
	return true;
}
