/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Pentium 4 sets that several tests use. */
#ifndef TESTS_NETBURST_SETS_H
#define TESTS_NETBURST_SETS_H

#define EIGHTEEN_EVENTS                                                                        \
	"instr_retired,mispred_branch_retired,packed_DP_uop,global_power_events,snoop,"        \
	"branch_retired,TC_misc,retired_mispred_branch_type,BSQ_active_entries,packed_SP_uop," \
	"store_port_replay,uop_queue_writes,load_port_replay,resource_stall,"                  \
	"BPU_fetch_request,tc_ms_xfer,front_end_event,uops_type"

#endif
