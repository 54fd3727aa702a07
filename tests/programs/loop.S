// SPDX-License-Identifier: MIT OR GPL-2.0-only
// A whole program of 10,000,000 instructions, of which 4,999,998 are branches.
	.text
	.globl _start
_start:
	mov $4999998, %ecx
	.type loop, @function
loop:
	dec %ecx
	jnz loop
	.size loop, . - loop
exit:
#ifdef __x86_64__
	mov $60, %eax
	xor %edi, %edi
	syscall
#else
	mov $1, %eax
	xor %ebx, %ebx
	int $0x80
#endif

	.section .note.GNU-stack, "", @progbits
