// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Finds a CPU's event lists, and looks events up in them. */
#include "file.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "parse.h"

static bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static const char *last_part(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static int load_file(struct event_file **files, const char *path, unsigned int type,
		     struct rawpmc_error *err)
{
	char *text;
	int code =
		read_text_file(path, &text, err) ?: parse_event_file(files, path, text, type, err);

	free(text);
	return code;
}

static int is_topic(const struct dirent *entry)
{
	const char *name = entry->d_name;

	return !fnmatch("*.json", name, FNM_PERIOD) && !strstr(name, "uncore") &&
	       !strstr(name, "metric");
}

/* Linux's copy has a folder for each CPU, with a list for each topic. */
static int load_topics(struct event_file **files, const char *folder, struct rawpmc_error *err)
{
	struct dirent **topics = NULL;
	int count = scandir(folder, &topics, is_topic, alphasort), code = 0;

	if (count < 0)
		return fail(err, errno, RAWPMC_BAD_INPUT, "%s: %m", folder);
	if (!count)
		code = fail(err, ENOENT, RAWPMC_BAD_INPUT, "%s: the folder has no event lists",
			    folder);
	for (int i = 0; i < count; i++) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, topics[i]->d_name);
		code = code ?: load_file(files, path, 0, err);
		free(topics[i]);
	}
	free(topics);
	return code;
}

/* The lists may keep the layout that the map gives, or lie beside it. */
static int load_mapped(struct event_file **files, const char *folder, const char *list,
		       unsigned int type, struct rawpmc_error *err)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, list + (*list == '/'));
	if (access(path, F_OK))
		snprintf(path, sizeof(path), "%s/%s", folder, last_part(list));
	if (access(path, F_OK))
		return fail(err, ENOENT, RAWPMC_BAD_INPUT,
			    "%s/mapfile.csv gives %s for this CPU, but the folder lacks it", folder,
			    list);
	return is_folder(path) ? load_topics(files, path, err) : load_file(files, path, type, err);
}

static int load_folder(struct event_file **files, const struct rawpmc_pmu *pmu, const char *folder,
		       struct rawpmc_error *err)
{
	const char *lists[RAWPMC_CORE_TYPES];
	char path[PATH_MAX], *text;
	int code;

	snprintf(path, sizeof(path), "%s/mapfile.csv", folder);
	code = read_text_file(path, &text, err) ?: search_mapfile(pmu, path, text, lists, err);
	for (int type = RAWPMC_CORE_TYPES - 1; !code && type >= 0; type--)
		if (lists[type] && (type < (int)pmu->nr_core_types || !lists[0]))
			code = load_mapped(files, folder, lists[type], (unsigned int)type, err);
	free(text);
	return code;
}

/* A model that was only named takes its general counters from its list. */
static void learn_counters(struct rawpmc_pmu *pmu)
{
	uint64_t listed[RAWPMC_CORE_TYPES] = { 0 };

	for (const struct event_file *file = pmu->files; file; file = file->next)
		for (const struct file_event *e = file->events; e < file->events + file->count; e++)
			listed[pmu->nr_core_types > 1 ? e->core_type : 0] |=
				e->counters & GENERAL_COUNTERS;
	for (unsigned int type = 0; type < pmu->nr_core_types; type++)
		if (listed[type])
			pmu->info.counters[type] =
				(pmu->info.counters[type] & FIXED_COUNTERS) | listed[type];
}

int rawpmc_pmu_load_events(struct rawpmc_pmu *pmu, const char *path, struct rawpmc_error *err)
{
	struct event_file *files = NULL, **end = &files;
	size_t count = 0;
	int code;

	if (!pmu || !path)
		return fail_input(err, -1, "rawpmc_pmu_load_events was passed NULL");
	/* Intel's efficient cores are all called something-mont. */
	code = is_folder(path) ? load_folder(&files, pmu, path, err)
			       : load_file(&files, path, !!strstr(last_part(path), "mont_"), err);
	for (; *end; end = &(*end)->next)
		count += (*end)->count;
	if (!code && !count)
		code = fail_input(err, -1, "%s: it lists no events", path);
	if (code) {
		event_files_free(files);
		return code;
	}
	*end = pmu->files;
	pmu->files = files;
	if (pmu->guessed && (pmu->family->attributes & BIT(ATTR_OFFCORE)))
		learn_counters(pmu);
	return 0;
}

static const struct file_event *find_in_file(const struct event_file *file, int type,
					     const char *name)
{
	size_t low = 0, high = file->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcasecmp(file->by_name[middle]->name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < file->count && !strcasecmp(file->by_name[low]->name, name); low++)
		if (type < 0 || file->by_name[low]->core_type == type)
			return file->by_name[low];
	return NULL;
}

/* A negative type is any. */
static const struct file_event *find(const struct rawpmc_pmu *pmu, int type, const char *name)
{
	const struct file_event *event = NULL;

	for (const struct event_file *file = pmu->files; file && !event; file = file->next)
		event = find_in_file(file, type, name);
	return event;
}

const struct file_event *find_file_event(const struct rawpmc_pmu *pmu, unsigned int type,
					 const char *name)
{
	return find(pmu, (int)type, name) ?: pmu->nr_core_types > 1 ? NULL : find(pmu, -1, name);
}

int walk_file_events(const struct rawpmc_pmu *pmu, name_fn *callback, void *opaque)
{
	int code = 0;

	for (const struct event_file *file = pmu->files; file; file = file->next)
		for (const struct file_event *e = file->events;
		     !code && e < file->events + file->count; e++)
			if (find(pmu, -1, e->name) == e)
				code = callback(&(struct name){ e->name, NULL, e->description,
								RAWPMC_SOURCE_FILE },
						opaque);
	return code;
}

int check_file_event(const struct encode_job *job, const struct file_event *event)
{
	int offset = job->request->offset;

	if (!(job->pmu->family->attributes & BIT(ATTR_OFFCORE)))
		return fail_unsupported(
			job->err, offset,
			"%s is from a list for Intel's architectural PMU, which %s lacks",
			event->name, job->pmu->info.name);
	if (event->uncore)
		return fail_unsupported(
			job->err, offset,
			"%s is an uncore event, and rawpmc counts only in the cores", event->name);
	if (event->other_msr)
		return fail_unsupported(job->err, offset,
					"%s needs MSR %#x, which rawpmc does not program",
					event->name, event->other_msr);
	return 0;
}

uint64_t file_event_counters(const struct file_event *event, uint64_t present)
{
	/* The lists that tell the two apart are of cores with four counters for each of two
	 * threads. */
	bool doubled = present & GENERAL_COUNTERS & ~0xfULL;

	return (doubled ? event->counters_without_smt : 0) ?: event->counters;
}
