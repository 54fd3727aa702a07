// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A whole program of 2,000,904 instructions that moves between CPUs 0 and 1 a hundred times.
// It exits with 0 only if the last move worked.
#ifdef __x86_64__
#define SCHED_SETAFFINITY 203
#define EXIT		  60
#define FIRST		  %edi
#define SECOND		  %esi
#define SYSTEM_CALL	  syscall
#else
#define SCHED_SETAFFINITY 241
#define EXIT		  1
#define FIRST		  %ebx
#define SECOND		  %ecx
#define SYSTEM_CALL	  int $0x80
#endif

	.text
	.globl _start
_start:
	mov $100, %ebp
hop:
	mov $10000, %ecx
1:	dec %ecx
	jnz 1b
	xorl $3, mask
	mov $SCHED_SETAFFINITY, %eax
	xor FIRST, FIRST
	mov $8, SECOND
	mov $mask, %edx
	SYSTEM_CALL
	dec %ebp
	jnz hop
	mov %eax, FIRST
	mov $EXIT, %eax
	SYSTEM_CALL

	.data
mask:	.quad 1

	.section .note.GNU-stack, "", @progbits
