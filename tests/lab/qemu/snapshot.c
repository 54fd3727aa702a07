// SPDX-License-Identifier: GPL-2.0-only
// A guest boots once: when it asks for its job and LAB_SNAPSHOT is set, the machine is saved
// there and QEMU exits. Each run then resumes from that point.
#include "emulator.h"

#include "migration/misc.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-migration.h"
#include "qemu/main-loop.h"
#include "sysemu/runstate.h"

static bool saving, job_started;

static void exit_when_saved(Notifier *notifier, void *migration)
{
	(void)notifier;
	if (migration_has_finished(migration))
		_exit(EXIT_SUCCESS);
	if (migration_has_failed(migration))
		_exit(EXIT_FAILURE);
}

static void save(void *destination)
{
	static Notifier notifier = { .notify = exit_when_saved };

	vm_stop(RUN_STATE_PAUSED);
	add_migration_state_change_notifier(&notifier);
	qmp_migrate(destination, false, false, false, false, false, false, false, false,
		    &error_fatal);
}

bool lab_await_job(void)
{
	char *destination = getenv("LAB_SNAPSHOT");

	if (!destination) {
		job_started = true;
	} else if (!saving) {
		saving = true;
		aio_bh_schedule_oneshot(qemu_get_aio_context(), save, destination);
	}
	return job_started;
}

// From here on a reset can only be the end of a suspend. It must not load the kernel afresh, nor
// reach the 9p devices, which Linux does not set up again.
bool lab_job_started(void)
{
	return job_started;
}

void lab_snapshot_init(void)
{
	static VMStateField fields[] = {
		{ .name = "state",
		  .size = sizeof(lab_state),
		  .info = &vmstate_info_buffer,
		  .flags = VMS_BUFFER },
		VMSTATE_END_OF_LIST(),
	};
	static const VMStateDescription description = { .name = "lab", .fields = fields };

	vmstate_register(NULL, 0, &description, &lab_state);
}
