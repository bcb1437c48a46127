/* An action is one pass over the batches of a roster: a count, a scan, a take or a save.
 *
 * It has a worker for each thread. Those of the caller's threads lead: they alone report progress.
 * The first failure ends the action for good. A worker is its thread's own, and holds the cache's
 * lock except while it computes, waits or calls out. Every function is locked, unless it says
 * otherwise. */
#ifndef SL_ACTION_H
#define SL_ACTION_H

#include "cache/build/snapshot.h"
#include "cache/dataset/load.h"

typedef struct sl_action {
    sluice_dataset *dataset;
    sl_roster *roster;
    sl_columns *columns; /* that it needs, if the source reads by column */
    sl_monitor *monitor;
    sluice_action_options options; /* with the cache's threads, if it had none, and no snapshot */
    sl_stamp stamp;
    sl_stamp since; /* its snapshot's, or else the same: the rows must be as they were then */

    sluice_status status;
    sluice_error error;
    sluice_progress progress;
    bool reporting, report_due; /* progress is reported by one thread at a time */
} sl_action;

typedef struct sl_worker {
    sl_action *action;
    sl_call call;    /* of the cache's context; writes to `error` */
    sl_call reading; /* the same, of the context that its loader has memory from */
    sluice_error error;
    sl_loader loader;
    bool leads;
    bool was_busy; /* it has built or fetched since it last reported progress */
} sl_worker;

/* Not locked. An action retains its roster and the dataset until it is ended, as it must be even if
 * it fails to begin. */
sluice_status sl_action_begin(const sl_call *call, sl_action *action, sl_roster *roster,
                              const sluice_action_options *options);
void sl_action_end(sl_action *action);

/* Not locked, and before any worker starts. As sl_columns_add, for those that it needs. */
void sl_action_need(sl_action *action, const uint32_t *columns, uint32_t count);

/* Whether it reads the dataset for someone else, and not just to build or merge appended rows. */
static inline bool sl_action_is_public(const sl_action *action)
{
    return action->roster->serial != 0;
}

/* SLUICE_SOURCE_CHANGED if it may have met two versions of the rows. */
sluice_status sl_action_check(const sl_call *call, const sl_action *action);

void sl_action_count_partition(sl_action *action);

/* Not locked. */
void sl_worker_init(sl_worker *worker, sl_action *action, sluice_context *reading);

/* Begin and end leading. The first leader decides which version of the dataset is read. The second
 * function gives the action's status. */
void sl_worker_lead(sl_worker *worker);
sluice_status sl_worker_resign(sl_worker *worker, sluice_error *error);

/* Notes the action's first failure, whose message is the worker's, and returns `status`. */
sluice_status sl_worker_fail(sl_worker *worker, sluice_status status);

void sl_worker_count_built(sl_worker *worker, uint32_t rows);
void sl_worker_count_scanned(sl_worker *worker, uint32_t rows, bool has_fetched);

/* Yields. Reports progress if the worker leads, and gives the action's status. */
sluice_status sl_worker_poll(sl_worker *worker);

/* Not locked. The same, as whether the action goes on. */
bool sl_worker_may_go_on(sl_worker *worker);

#endif
