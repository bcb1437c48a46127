#include "cache/build/snapshot.h"

#include <sluice/changes.h>

sluice_status sluice_dataset_snapshot(sluice_dataset *dataset, sluice_snapshot **snapshot,
                                      sluice_error *error)
{
    *snapshot = NULL;
    SL_ENTER(dataset->cache->context, error);
    const sl_call call = sl_call_on(dataset->cache->context, error);
    sluice_snapshot *made;
    SL_NEW(made, sl_alloc(&call, sizeof *made));
    const sluice_status status = sl_roster_take(&call, dataset, &made->roster);
    if (status != SLUICE_OK) {
        sl_free(call.context, made, sizeof *made);
        return status;
    }
    sl_dataset_retain(dataset);
    sl_lock(&dataset->cache->monitor);
    made->stamp = sl_lineage_follow(dataset);
    sl_unlock(&dataset->cache->monitor);
    *snapshot = made;
    return SLUICE_OK;
}

void sluice_snapshot_release(sluice_snapshot *snapshot)
{
    if (!snapshot)
        return;
    sluice_dataset *dataset = snapshot->roster->dataset;
    SL_ENTER_OR(dataset->cache->context, NULL, );
    sl_roster_release(snapshot->roster);
    sl_free(dataset->cache->context, snapshot, sizeof *snapshot);
    sluice_dataset_release(dataset);
}

sluice_status sl_roster_for(const sl_call *call, sluice_dataset *dataset,
                            const sluice_action_options *options, sl_roster **roster)
{
    if (!options || !options->snapshot)
        return sl_roster_take(call, dataset, roster);
    if (options->snapshot->roster->dataset != dataset)
        return SL_FAIL(call, SLUICE_INVALID, "the snapshot is of another dataset");
    SL_ENTER(dataset->cache->context, call->error);
    *roster = sl_roster_retain(options->snapshot->roster);
    return SLUICE_OK;
}
