// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Lays copies of a snippet out in memory, and runs them with registers that they may all change. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "bench/bench.h"

#define ALIGNMENT     64
#define SCRATCH_BYTES (1 << 20)
#define SCRATCH_AREAS 5
#define DRAINING_NOPS 128
#define GLUE_BYTES    64 /* more than our own instructions after the copies */

#ifdef __x86_64__

/* The assembly below names these. */
static __attribute__((used)) char *scratch_middles[SCRATCH_AREAS];
static __attribute__((used)) void *saved_stack, *next_entry;
static __attribute__((used)) uint32_t saved_mxcsr;

extern const char program_exit[];

__asm__(".pushsection .text\n"
	".globl run_program, program_exit\n"
	".type run_program, @function\n"
	"run_program:\n"
	"	.irp reg, rbx, rbp, r12, r13, r14, r15\n"
	"	push %\\reg\n"
	"	.endr\n"
	"	stmxcsr saved_mxcsr(%rip)\n"
	"	mov %rsp, saved_stack(%rip)\n"
	"	mov %rdi, next_entry(%rip)\n"
	"	mov scratch_middles(%rip), %r14\n"
	"	mov scratch_middles+8(%rip), %rdi\n"
	"	mov scratch_middles+16(%rip), %rsi\n"
	"	mov scratch_middles+24(%rip), %rbp\n"
	"	mov scratch_middles+32(%rip), %rsp\n"
	"	.irp reg, eax, ebx, ecx, edx, r8d, r9d, r10d, r11d, r12d, r13d, r15d\n"
	"	xor %\\reg, %\\reg\n"
	"	.endr\n"
	"	jmp *next_entry(%rip)\n"
	"program_exit:\n"
	"	mov saved_stack(%rip), %rsp\n"
	"	cld\n"
	"	fninit\n"
	"	ldmxcsr saved_mxcsr(%rip)\n"
	"	.irp reg, r15, r14, r13, r12, rbp, rbx\n"
	"	pop %\\reg\n"
	"	.endr\n"
	"	ret\n"
	".size run_program, . - run_program\n"
	".popsection");

/* With a page between the areas that faults, and no fault within them. */
int prepare_scratch_areas(void)
{
	size_t stride = SCRATCH_BYTES + PAGE_BYTES;
	char *areas = mmap(NULL, SCRATCH_AREAS * stride + PAGE_BYTES, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < SCRATCH_AREAS; i++) {
		char *area = areas + PAGE_BYTES + i * stride;

		if (areas == MAP_FAILED || mprotect(area, SCRATCH_BYTES, PROT_READ | PROT_WRITE))
			return unmet("cannot map the scratch areas: %s", strerror(errno));
		memset(area, 0, SCRATCH_BYTES);
		scratch_middles[i] = area + SCRATCH_BYTES / 2;
	}
	return STATUS_OK;
}

#else

static const char program_exit[1];

void run_program(void *entry)
{
	(void)entry;
	abort();
}

int prepare_scratch_areas(void)
{
	return unmet(
		"snippets are 64-bit code, which this 32-bit rawpmc cannot run: use rawpmc_bench() from C");
}

#endif

static char *put(char *at, const void *bytes, size_t length)
{
	return length ? mempcpy(at, bytes, length) : at;
}

#define PUT(at, opcodes) put(at, opcodes, sizeof(opcodes) - 1)

#define LFENCE	     "\x0f\xae\xe8"
#define MOV_R15	     "\x49\xbf"		    /* and 64 bits */
#define DEC_R15_JNZ  "\x49\xff\xcf\x0f\x85" /* and a 32-bit distance */
#define JMP_TO_NEXT8 "\xff\x25\0\0\0\0"	    /* to the address in the eight bytes that follow */
#define NOP15	     "\x66\x66\x66\x66\x66\x66\x66\x0f\x1f\x84\0\0\0\0\0"

/* They decode slower than they retire, so the queues between the two run empty. */
static size_t draining_nops(const struct layout *layout)
{
	return layout->drain_front_end ? DRAINING_NOPS : 0;
}

static size_t prologue_length(const struct layout *layout)
{
	return layout->before[0].length + layout->before[1].length + strlen(LFENCE) +
	       draining_nops(layout) * (sizeof(NOP15) - 1) +
	       (layout->loops ? strlen(MOV_R15) + sizeof(layout->loops) : 0);
}

static void write_program(const struct layout *layout, char *at)
{
	uint64_t exit_address = (uintptr_t)program_exit;
	char *top;

	for (int i = 0; i < 2; i++)
		at = put(at, layout->before[i].bytes, layout->before[i].length);
	if (layout->loops)
		at = put(PUT(at, MOV_R15), &layout->loops, sizeof(layout->loops));
	at = PUT(at, LFENCE);
	for (size_t i = 0; i < draining_nops(layout); i++)
		at = PUT(at, NOP15);
	top = at;
	for (uint64_t i = 0; layout->snippet.length && i < layout->copies; i++)
		at = put(at, layout->snippet.bytes, layout->snippet.length);
	if (layout->loops) {
		int32_t distance;

		at = PUT(at, DEC_R15_JNZ);
		distance = top - (at + sizeof(distance));
		at = put(at, &distance, sizeof(distance));
	}
	at = PUT(at, LFENCE);
	put(PUT(at, JMP_TO_NEXT8), &exit_address, sizeof(exit_address));
}

/* The entry is moved, not padded, so that aligning the first copy adds no instruction. */
int program_new(const struct layout *layout, struct program *program)
{
	size_t prologue = prologue_length(layout);
	uint64_t body = layout->copies * layout->snippet.length;

	if (body > MAX_CODE_BYTES)
		return bad_input(
			"the unrolled snippet is larger than %d MiB: unroll less, and use --loop-count",
			MAX_CODE_BYTES >> 20);
	program->size = ALIGNMENT + prologue + body + GLUE_BYTES;
	program->map = mmap(NULL, program->size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (program->map == MAP_FAILED)
		return unmet("cannot map the snippet: %s", strerror(errno));
	program->entry = (char *)program->map + (layout->alignment_offset - prologue) % ALIGNMENT;
	write_program(layout, program->entry);
	if (mprotect(program->map, program->size, PROT_READ | PROT_EXEC))
		return unmet("cannot make the snippet executable: %s", strerror(errno));
	return STATUS_OK;
}

void program_free(struct program *program)
{
	munmap(program->map, program->size);
}
