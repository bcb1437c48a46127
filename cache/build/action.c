#include "cache/build/action.h"

enum { MAX_THREADS = 1024 };

sluice_status sl_action_begin(const sl_call *call, sl_action *action, sl_roster *roster,
                              const sluice_action_options *options)
{
    sluice_dataset *dataset = roster->dataset;
    sluice_action_options chosen = options ? *options : (sluice_action_options){0};
    chosen.threads = SL_MIN(chosen.threads ? chosen.threads : dataset->cache->threads, MAX_THREADS);
    chosen.threads = chosen.repeatable ? 1 : chosen.threads;
    const sluice_snapshot *snapshot = chosen.snapshot;
    chosen.snapshot = NULL;
    *action = (sl_action){
        .dataset = sl_dataset_retain(dataset),
        .roster = sl_roster_retain(roster),
        .monitor = &dataset->cache->monitor,
        .options = chosen,
        .since = snapshot ? snapshot->stamp : (sl_stamp){0},
        .progress.partitions = roster->count,
    };
    if (!dataset->origin.reads_by_column)
        return SLUICE_OK;
    const sl_call for_cache = sl_call_on(dataset->cache->context, call->error);
    SL_TRY(sl_columns_create(&for_cache, dataset->columns, &action->columns));
    for (uint32_t i = 0; roster->window && i < roster->window->count; i++)
        sl_action_need(action, &roster->window->cuts[i].column, 1);
    return SLUICE_OK;
}

void sl_action_need(sl_action *action, const uint32_t *columns, uint32_t count)
{
    if (action->columns)
        sl_columns_add(action->columns, columns, count);
}

void sl_action_end(sl_action *action)
{
    sl_columns_free(action->dataset->cache->context, action->columns);
    sl_roster_release(action->roster);
    sluice_dataset_release(action->dataset);
}

sluice_status sl_action_check(const sl_call *call, const sl_action *action)
{
    return sl_action_is_public(action)
               ? sl_lineage_check_action(call, action->dataset, &action->since)
               : SLUICE_OK;
}

void sl_action_count_partition(sl_action *action)
{
    action->progress.partitions_done++;
}

void sl_worker_init(sl_worker *worker, sl_action *action, sluice_context *reading)
{
    *worker = (sl_worker){.action = action,
                          .call = sl_call_on(action->dataset->cache->context, &worker->error),
                          .reading = sl_call_on(reading, &worker->error),
                          .loader = {.no_retain = action->options.no_retain}};
}

void sl_worker_lead(sl_worker *worker)
{
    sl_action *action = worker->action;
    worker->leads = true;
    if (!action->stamp.began)
        action->stamp = sl_lineage_follow(action->dataset);
    if (!action->since.began)
        action->since = action->stamp;
    (void)sl_worker_fail(worker, sl_dataset_check(&worker->call, action->dataset));
}

sluice_status sl_worker_resign(sl_worker *worker, sluice_error *error)
{
    const sl_action *action = worker->action;
    worker->leads = false;
    if (action->status != SLUICE_OK && error)
        *error = action->error;
    return action->status;
}

sluice_status sl_worker_fail(sl_worker *worker, sluice_status status)
{
    sl_action *action = worker->action;
    if (status != SLUICE_OK && action->status == SLUICE_OK) {
        action->status = status;
        action->error = worker->error;
        sl_wake(action->monitor);
    }
    return status;
}

void sl_worker_count_built(sl_worker *worker, uint32_t rows)
{
    worker->action->progress.rows_built += rows;
    worker->was_busy = true;
}

void sl_worker_count_scanned(sl_worker *worker, uint32_t rows, bool has_fetched)
{
    worker->action->progress.rows_scanned += rows;
    worker->was_busy |= has_fetched;
}

/* Yields. */
static void report(sl_worker *worker)
{
    sl_action *action = worker->action;
    const sluice_progress progress = action->progress;
    action->report_due = false;
    action->reporting = true;
    sl_unlock(action->monitor);
    const bool go_on = action->options.progress(action->options.state, &progress);
    sl_lock(action->monitor);
    action->reporting = false;
    if (!go_on)
        (void)sl_worker_fail(worker,
                             SL_FAIL(&worker->call, SLUICE_CANCELLED, "the action was cancelled"));
}

sluice_status sl_worker_poll(sl_worker *worker)
{
    sl_action *action = worker->action;
    worker->was_busy = false;
    if (!worker->leads || !action->options.progress)
        return action->status;
    action->report_due = true;
    while (action->report_due && !action->reporting && action->status == SLUICE_OK)
        report(worker);
    return action->status;
}

bool sl_worker_may_go_on(sl_worker *worker)
{
    sl_lock(worker->action->monitor);
    const sluice_status status = sl_worker_poll(worker);
    sl_unlock(worker->action->monitor);
    return status == SLUICE_OK;
}
