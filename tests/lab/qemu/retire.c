// SPDX-License-Identifier: GPL-2.0-only
// Makes translated code tally each instruction as it retires. The addition comes after everything
// in the instruction that can fault, so one that restarts counts once.
#include "emulator.h"

#include "exec/exec-all.h"
#include "tcg/tcg-op.h"
#include "tcg/tcg-internal.h"
#include "exec/helper-proto.h"
#include "exec/helper-gen.h"
#include "exec/translator.h"

static TCGv_i64 tallies[RINGS];

// Helpers that reach memory for the instruction, by how their names begin.
static const char *const loading_helpers[] = {
	"atomic_", "cmpxchg", "fldt", "fbld", "fldenv", "frstor", "fxrstor", "xrstor", "iret", NULL,
};
static const char *const storing_helpers[] = {
	"atomic_", "cmpxchg", "fstt", "fbst", "fstenv", "fsave", "fxsave", "xsave", "maskmov", NULL,
};
// Helpers that complete the instruction and never return.
static const char *const final_helpers[] = {
	"hlt", "pause", "mwait", "raise_interrupt", "single_step", NULL,
};

void lab_translate_init(void)
{
	tallies[KERNEL] =
		tcg_global_mem_new_i64(cpu_env, offsetof(CPUX86State, lab_tally[KERNEL]), "kernel");
	tallies[USER] =
		tcg_global_mem_new_i64(cpu_env, offsetof(CPUX86State, lab_tally[USER]), "user");
	lab_snapshot_init();
}

// This precedes QEMU's own test for interrupts, so a PMI arrives before the block runs.
void lab_translate_block(DisasContextBase *block)
{
	TCGv_i64 total = tcg_temp_new_i64(), limit = tcg_temp_new_i64();
	TCGLabel *not_due = gen_new_label();

	block->max_insns = MIN(block->max_insns, LONGEST_BLOCK_INSN);
	tcg_gen_add_i64(total, tallies[KERNEL], tallies[USER]);
	tcg_gen_ld_i64(limit, cpu_env, offsetof(CPUX86State, lab_limit));
	tcg_gen_brcond_i64(TCG_COND_LTU, total, limit, not_due);
	gen_helper_lab_due(cpu_env);
	gen_set_label(not_due);
	tcg_temp_free_i64(total);
	tcg_temp_free_i64(limit);
}

static bool calls(TCGOp *op, const char *const *helpers)
{
	if (op->opc != INDEX_op_call)
		return false;
	while (*helpers && !g_str_has_prefix(tcg_call_info(op)->name, *helpers))
		helpers++;
	return *helpers;
}

static uint64_t memory_lanes(TCGOp *op)
{
	switch (op->opc) {
	case INDEX_op_qemu_ld_i32:
	case INDEX_op_qemu_ld_i64:
		return LANE(LOADS);
	case INDEX_op_qemu_st_i32:
	case INDEX_op_qemu_st8_i32:
	case INDEX_op_qemu_st_i64:
		return LANE(STORES);
	default:
		return (calls(op, loading_helpers) ? LANE(LOADS) : 0) |
		       (calls(op, storing_helpers) ? LANE(STORES) : 0);
	}
}

static bool leaves_block(TCGOp *op)
{
	// An exit_tb with an argument only follows a goto_tb.
	return op->opc == INDEX_op_goto_tb || op->opc == INDEX_op_goto_ptr ||
	       (op->opc == INDEX_op_exit_tb && !op->args[0]) || calls(op, final_helpers);
}

enum flow {
	PLAIN,
	BRANCH,
	REPEATED
};

static enum flow classify(CPUX86State *env, DisasContextBase *block, target_ulong pc,
			  target_ulong end)
{
	bool repeat = false;

	while (pc < end) {
		uint8_t byte = translator_ldub(env, block, pc++);
		uint8_t next = pc < end ? translator_ldub(env, block, pc) : 0;

		switch (byte) {
		case 0xf2 ... 0xf3:
			repeat = true;
			break;
		case 0x26: // segment overrides
		case 0x2e:
		case 0x36:
		case 0x3e:
		case 0x40 ... 0x4f: // REX, or a whole instruction outside 64-bit mode
		case 0x64 ... 0x67:
		case 0xf0:
			break;
		case 0x6c ... 0x6f: // string instructions
		case 0xa4 ... 0xa7:
		case 0xaa ... 0xaf:
			return repeat ? REPEATED : PLAIN;
		case 0x70 ... 0x7f: // Jcc
		case 0x9a:	    // far CALL
		case 0xc2 ... 0xc3: // RET
		case 0xca ... 0xcb:
		case 0xe0 ... 0xe3: // LOOP, JCXZ
		case 0xe8 ... 0xeb: // CALL, JMP
			return BRANCH;
		case 0x0f:
			return next >> 4 == 8 ? BRANCH : PLAIN;
		case 0xff:
			return (next >> 3 & 7) >= 2 && (next >> 3 & 7) <= 5 ? BRANCH : PLAIN;
		default:
			return PLAIN;
		}
	}
	return PLAIN;
}

static void add_before(TCGOp *op, TCGv_i64 tally, uint64_t lanes)
{
	TCGOp *add = tcg_op_insert_before(tcg_ctx, op, INDEX_op_add_i64);

	add->args[0] = add->args[1] = tcgv_i64_arg(tally);
	add->args[2] = tcgv_i64_arg(tcg_constant_i64((int64_t)lanes));
}

// The instruction from block->pc_next to `end` has just been translated, into the ops after
// `before`.
void lab_translate_retire(CPUX86State *env, DisasContextBase *block, TCGOp *before,
			  target_ulong end)
{
	TCGv_i64 tally = tallies[block->tb->flags & HF_CPL_MASK ? USER : KERNEL];
	enum flow flow = classify(env, block, block->pc_next, end);
	uint64_t lanes = LANE(INSTRUCTIONS) | (flow == BRANCH ? LANE(BRANCHES) : 0);
	TCGOp *op;

	for (op = QTAILQ_NEXT(before, link); op; op = QTAILQ_NEXT(op, link))
		lanes |= memory_lanes(op);
	for (op = QTAILQ_NEXT(before, link); op; op = QTAILQ_NEXT(op, link)) {
		if (!leaves_block(op))
			continue;
		add_before(op, tally, lanes);
		// Its first exit ends a repeated instruction; the other starts the next round.
		if (flow == REPEATED)
			return;
	}
	if (block->is_jmp != DISAS_NORETURN)
		tcg_gen_addi_i64(tally, tally, (int64_t)lanes);
}
