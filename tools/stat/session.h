/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Running stat: passes within runs, and a set for each row within a pass. */
#ifndef TOOL_STAT_SESSION_H
#define TOOL_STAT_SESSION_H

#include "output.h"

struct session {
	/* From the command line. */
	struct measure measure;
	struct output output;
	uint64_t interval_ms;
	uint64_t repeats; /* 0: until interrupted */
	bool passes, per_cpu, per_thread;

	struct rawpmc_set *plan; /* all the events, in passes; never bound */
	struct counts counts;
	struct summary summary;
	bool interrupted;
	int last_status;
	int command_status; /* the last that was not 0 */
};

/* Settles the events and the rows. Returns 0, or complains. */
int session_plan(struct session *session);
/* Returns 0 once it has printed the counts, or else the exit status. */
int session_run(struct session *session);
void session_release(struct session *session);

#endif
