// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The guest's files are the host's, read-only, under a layer in memory that takes all writes.
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define VIRTIO_9P    "trans=virtio,version=9p2000.L,msize=512000,access=any,"
#define CERTIFICATES "/etc/ssl/certs"
#define ANYONE_READS 0555

static void mount_at(const char *target, const char *source, const char *type, unsigned long flags,
		     const char *options)
{
	mkdir(target, 0755);
	must(mount(source, target, type, flags, options), target);
}

static void mount_new(const char *target, const char *type)
{
	mount_at(target, type, type, 0, NULL);
}

// Makes a folder and those above it, such that any user of the guest can get there.
static void open_way_to(const char *folder)
{
	char path[PATH_MAX];
	struct stat status;

	for (size_t i = 1; folder[i - 1] && i < sizeof(path); i++) {
		if (folder[i] && folder[i] != '/')
			continue;
		snprintf(path, i + 1, "%s", folder);
		if (stat(path, &status))
			must(mkdir(path, 0755), path);
		else if ((status.st_mode & ANYONE_READS) != ANYONE_READS)
			must(chmod(path, status.st_mode | ANYONE_READS), path);
	}
}

static void bind_from_host(const char *path, const char *target)
{
	char source[PATH_MAX];

	snprintf(source, sizeof(source), "/host%s", path);
	mount_at(target, source, NULL, MS_BIND, NULL);
}

// Shows a folder of the host's even where the guest has its own, as in /tmp.
static void make_visible(const char *path)
{
	char target[PATH_MAX];

	snprintf(target, sizeof(target), "/new%s", path);
	open_way_to(target);
	bind_from_host(path, target);
}

static void mount_kernel_files(void)
{
	mount_new("/proc", "proc");
	mount_new("/sys", "sysfs");
	mount_new("/sys/kernel/debug", "debugfs");
	mount_at("/dev/pts", "devpts", "devpts", 0, "ptmxmode=0666");
	must(symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
	must(symlink("fd/0", "/dev/stdin"), "/dev/stdin");
	must(symlink("fd/1", "/dev/stdout"), "/dev/stdout");
	must(symlink("fd/2", "/dev/stderr"), "/dev/stderr");
}

void enter_host_files(const struct job *job)
{
	mount_at("/lower", "host", "9p", MS_RDONLY, VIRTIO_9P "cache=loose");
	mount_new("/layer", "tmpfs");
	must(mkdir("/layer/upper", 0755), "/layer/upper");
	must(mkdir("/layer/work", 0755), "/layer/work");
	mount_at("/host", "overlay", "overlay", 0,
		 "lowerdir=/lower,upperdir=/layer/upper,workdir=/layer/work");

	bind_from_host(job->root, "/new");
	mount_new("/new/tmp", "tmpfs");
	mount_new("/new/run", "tmpfs");
	must(mkdir("/new/run/lock", 0) || chmod("/new/run/lock", 01777) ? -1 : 0, "/run/lock");
	mount_new("/new/dev", "devtmpfs");
	mount_new("/new/dev/shm", "tmpfs");
	for (size_t i = 0; i < job->visible.count; i++)
		make_visible(job->visible.word[i]);

	must(chdir("/new"), "/new");
	must(mount(".", "/", NULL, MS_MOVE, NULL), "moving the root");
	must(chroot("."), "chroot");
	mount_kernel_files();
	if (job->share) {
		open_way_to(job->share);
		mount_at(job->share, "share", "9p", 0, VIRTIO_9P "cache=mmap");
	}
	if (job->guest_build)
		mount_at(job->build, job->guest_build, NULL, MS_BIND, NULL);
	// Criterion's libgit2 would parse these at the start of every test, tripling its cost.
	if (!access(CERTIFICATES, F_OK))
		mount_new(CERTIFICATES, "tmpfs");
	must(chdir(job->directory), job->directory);
}
