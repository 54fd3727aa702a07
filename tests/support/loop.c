// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "loop.h"

extern const char known_loop_begin[], known_loop_end[];

__attribute__((noinline)) void run_loop(unsigned long turns)
{
	__asm__ volatile(".globl known_loop_begin, known_loop_end\n"
			 "known_loop_begin: dec %0\n"
			 "jnz known_loop_begin\n"
			 "known_loop_end:"
			 : "+r"(turns)
			 :
			 : "cc");
}

bool is_in_loop(uint64_t address)
{
	return address >= (uintptr_t)known_loop_begin && address < (uintptr_t)known_loop_end;
}
