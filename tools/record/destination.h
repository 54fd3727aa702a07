/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The file that a recording goes to. An earlier one stays in place until the new one has begun. */
#ifndef TOOL_DESTINATION_H
#define TOOL_DESTINATION_H

#include <stdbool.h>

struct destination {
	const char *path;
	char *resolved; /* where a link led, or NULL */
	char *draft;	/* its name until then, or NULL */
	int fd;
	bool published;
};

/* These return an exit status. */
int destination_open(struct destination *destination, const char *path);
/* Gives the file its name, and an earlier one the suffix ".old". */
int destination_publish(struct destination *destination);
/* Removes a file that was never published. */
int destination_close(struct destination *destination);

#endif
