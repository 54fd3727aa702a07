// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* A binding's memory and session, and what becomes of them in a forked child. */
#include "binding.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "error.h"
#include "system.h"

#define MIRRORS(ours, field, theirs, at)                                                      \
	_Static_assert(offsetof(struct ours, field) == (at) + offsetof(struct theirs, field), \
		       "read.h must follow uapi.h")

MIRRORS(rawpmc_reader, sequence, rawpmc_state, PAGE_BYTES);
MIRRORS(rawpmc_reader, valid, rawpmc_state, PAGE_BYTES);
MIRRORS(rawpmc_reader, slots, rawpmc_state, PAGE_BYTES);
MIRRORS(rawpmc_reader_slot, index, rawpmc_state_slot, 0);
MIRRORS(rawpmc_reader_slot, start, rawpmc_state_slot, 0);
MIRRORS(rawpmc_reader_slot, mask, rawpmc_state_slot, 0);
MIRRORS(rawpmc_reader_slot, base, rawpmc_state_slot, 0);
_Static_assert(sizeof(struct rawpmc_reader) == PAGE_BYTES + sizeof(struct rawpmc_state),
	       "read.h must follow uapi.h");
_Static_assert(sizeof(struct ledger) <= sizeof(((struct rawpmc_reader *)0)->library),
	       "the ledger must fit in the reader's page");

/* Sessions open and close under the lock, so that a fork finds each one in the list. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, binding) bindings;

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&lock);
}

/* Otherwise the child's descriptors would keep our counters taken after we free them, or die. */
static void after_fork_in_child(void)
{
	for (struct binding *binding = LIST_FIRST(&bindings); binding;
	     binding = LIST_NEXT(binding, link))
		binding->session->backend->abandon(binding->session);
	after_fork();
}

static void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* The library's page, and room after it for the back end's. */
static int map_reader(struct binding *binding, struct rawpmc_error *err)
{
	void *pages = mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int code;

	if (pages == MAP_FAILED)
		return fail_system(err, "map the reader");
	if (madvise(pages, PAGE_BYTES, MADV_WIPEONFORK)) {
		code = fail_system(err, "hide the reader from forked children");
		munmap(pages, 2 * PAGE_BYTES);
		return code;
	}
	binding->reader = pages;
	ledger_of(binding->reader)->binding = binding;
	ledger_of(binding->reader)->control = CONTROL_HALT;
	return 0;
}

static void unmap_reader(struct binding *binding)
{
	/* A child has a hole for the state page, which something else may have filled. */
	bool hole = binding->state_mapped && binding_is_inherited(binding);

	munmap(binding->reader, hole ? PAGE_BYTES : 2 * PAGE_BYTES);
}

static int open_session(struct binding *binding, const struct backend *backend,
			struct rawpmc_error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int code;

	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&lock);
	code = backend->open(binding->set, &binding->options, &binding->session, err);
	if (!code)
		LIST_INSERT_HEAD(&bindings, binding, link);
	pthread_mutex_unlock(&lock);
	return code;
}

int binding_new(struct rawpmc_set *set, const struct backend *backend,
		const struct rawpmc_bind_options *options, struct binding **result,
		struct rawpmc_error *err)
{
	struct binding *binding = calloc(1, sizeof(*binding));
	int code;

	if (!binding)
		return fail_memory(err);
	binding->set = set;
	binding->options = *options;
	binding->options.cpus = NULL;
	binding->options.backend = NULL;
	code = map_reader(binding, err);
	if (!code) {
		code = open_session(binding, backend, err);
		if (code)
			unmap_reader(binding);
	}
	if (code)
		free(binding);
	else
		*result = binding;
	return code;
}

void binding_free(struct binding *binding)
{
	struct session *session = binding->session;
	bool inherited = binding_is_inherited(binding);

	if (binding->multiplexer)
		multiplexer_free(binding->multiplexer, inherited);
	unmap_reader(binding);
	pthread_mutex_lock(&lock);
	LIST_REMOVE(binding, link);
	if (inherited)
		session->backend->abandon(session);
	session->backend->close(session);
	pthread_mutex_unlock(&lock);
	free(binding);
}
