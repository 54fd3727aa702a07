// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "tool.h"

/* A link stays as it is: /dev/stdout is one, and root could otherwise rename that. */
static int open_draft(struct destination *destination)
{
	struct stat status;

	if (!lstat(destination->path, &status) && S_ISLNK(status.st_mode)) {
		destination->resolved = realpath(destination->path, NULL);
		if (!destination->resolved)
			return -1;
		destination->path = destination->resolved;
	}
	/* Readable by its owner only: it shows where the kernel and programs lie. */
	destination->draft = formatted("%s.XXXXXX", destination->path);
	return mkostemp(destination->draft, O_CLOEXEC);
}

int destination_open(struct destination *destination, const char *path)
{
	struct stat status;
	bool special = !stat(path, &status) && !S_ISREG(status.st_mode);

	*destination = (struct destination){ .path = path, .fd = -1 };
	if (!strcmp(path, "-") ||
	    (special && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))))
		return bad_input("a recording cannot go to a pipe; give -o a file");
	destination->fd = special ? open(path, O_WRONLY | O_CLOEXEC) : open_draft(destination);
	return destination->fd < 0 ? unmet("cannot write %s: %s", path, strerror(errno))
				   : STATUS_OK;
}

int destination_publish(struct destination *destination)
{
	char *old = formatted("%s.old", destination->path);
	int status = STATUS_OK;

	if (destination->draft && ((rename(destination->path, old) && errno != ENOENT) ||
				   rename(destination->draft, destination->path))) {
		status = unmet("cannot keep %s as %s (%s), so this recording goes to %s",
			       destination->path, old, strerror(errno), destination->draft);
		destination->path = destination->draft;
	}
	destination->published = true;
	free(old);
	return status;
}

int destination_close(struct destination *destination)
{
	int status = STATUS_OK;

	if (destination->path && destination->fd >= 0) {
		if (destination->draft && !destination->published)
			unlink(destination->draft);
		if (close(destination->fd))
			status = unmet("cannot write %s: %s", destination->path, strerror(errno));
	}
	free(destination->draft);
	free(destination->resolved);
	return status;
}
