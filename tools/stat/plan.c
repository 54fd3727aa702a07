// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* What stat settles before anything runs. */
#include "session.h"

static int plan_set(const struct session *session, struct rawpmc_set *set, uint32_t flags,
		    struct rawpmc_error *err)
{
	return pmu_args_plan(&session->measure.pmu, set, flags | RAWPMC_PLAN_COUNT_ONLY, err);
}

static bool fit_together(const struct session *session, struct rawpmc_pmu *pmu, const char *events)
{
	struct rawpmc_set *set = NULL;
	bool fit = !rawpmc_set_new(pmu, &set, NULL) && !rawpmc_set_add(set, events, NULL, NULL) &&
		   !plan_set(session, set, 0, NULL);

	rawpmc_set_free(set);
	return fit;
}

/* The longest of these lists that the PMU can count at once. */
static int choose_default_events(struct session *session)
{
	static const char *const lists[] = { "cycles,instructions,branches,branch-misses",
					     "cycles,instructions", "instructions" };
	struct measure *measure = &session->measure;
	struct rawpmc_pmu *pmu;
	size_t choice = 0;
	int status = event_args_open_pmu(&measure->events, NULL, &pmu);

	if (status)
		return status;
	status = pmu_args_parse_busy(&measure->pmu, pmu);
	while (choice + 1 < sizeof(lists) / sizeof(lists[0]) &&
	       !fit_together(session, pmu, lists[choice]))
		choice++;
	event_args_take(&measure->events, 'e', lists[choice]);
	rawpmc_pmu_close(pmu);
	return status;
}

static int plan_events(struct session *session)
{
	struct measure *measure = &session->measure;
	struct counts *counts = &session->counts;
	struct rawpmc_error err;

	if (!event_args_has_events(&measure->events) && choose_default_events(session))
		return STATUS_OWN_FAILURE;
	if (event_args_build(&measure->events, NULL, &session->plan) ||
	    pmu_args_parse_busy(&measure->pmu, rawpmc_set_get_pmu(session->plan)))
		return STATUS_OWN_FAILURE;
	if (plan_set(session, session->plan, RAWPMC_PLAN_PASSES, &err))
		return library_error(&err);

	counts->nr_events = rawpmc_set_nr_events(session->plan);
	counts->events = zeroed(counts->nr_events, sizeof(*counts->events));
	for (size_t i = 0; i < counts->nr_events; i++) {
		counts->events[i].size = sizeof(*counts->events);
		rawpmc_set_get_event(session->plan, i, &counts->events[i]);
	}
	session->summary.passes = session->passes ? rawpmc_set_nr_passes(session->plan) : 1;
	return STATUS_OK;
}

static void add_row(struct counts *counts, struct target target)
{
	struct row row = { .target = target };

	if (target.kind == RAWPMC_THREAD && !is_command(target))
		read_thread_name(target.id, row.name);
	counts->rows = room_for_one_more(counts->rows, counts->nr_rows, sizeof(row));
	counts->rows[counts->nr_rows++] = row;
}

static int add_rows(struct session *session, struct target target)
{
	struct rawpmc_error err;
	int32_t *ids;
	int count;

	if (session->per_cpu) {
		count = list_cpus(session->measure.cpus, &ids, &err);
	} else if (session->per_thread && target.kind == RAWPMC_PROCESS) {
		count = list_threads(target.id, &ids, &err);
	} else {
		add_row(&session->counts, target);
		return STATUS_OK;
	}
	for (int i = 0; i < count; i++)
		add_row(&session->counts,
			(struct target){ session->per_cpu ? RAWPMC_CPUS : RAWPMC_THREAD, ids[i] });
	free(ids);
	return count < 0 ? library_error(&err) : STATUS_OK;
}

int session_plan(struct session *session)
{
	int status = plan_events(session);

	for (size_t i = 0; !status && i < session->measure.targets.count; i++)
		status = add_rows(session, session->measure.targets.items[i]);
	session->summary.subject = describe_targets(&session->measure);
	counts_reset(&session->counts);
	return status;
}

void session_release(struct session *session)
{
	free(session->summary.subject);
	free(session->summary.fallback);
	free(session->counts.cells);
	free(session->counts.rows);
	free(session->counts.events);
	rawpmc_set_free(session->plan);
}
