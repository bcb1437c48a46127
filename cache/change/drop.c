/* Dropping rows narrows the dataset's window. */
#include "cache/change/survey.h"
#include "cache/dataset/roster.h"

#include <sluice/changes.h>

static sluice_status narrow(const sl_call *call, void *state, const sl_roster *old,
                            sl_roster **next)
{
    sl_monitor *monitor = &old->dataset->cache->monitor;
    sl_cut *cut = state;
    cut->appended = old->appended_rows;
    SL_TRY(sl_dataset_check(call, old->dataset));
    if (sl_window_implies(old->window, cut))
        return SLUICE_OK;
    SL_TRY(sl_roster_draft(call, old, old->count, next));
    sl_roster_add(*next, old, 0, old->count);

    sl_window *narrower;
    sl_unlock(monitor);
    const sluice_status status = sl_window_add(call, old->window, cut, &narrower);
    if (status == SLUICE_OK) {
        sl_window_release((*next)->window);
        (*next)->window = narrower;
    }
    sl_lock(monitor);
    return status;
}

sluice_status sluice_dataset_drop_before(sluice_dataset *dataset, const sluice_query *below,
                                         sluice_error *error)
{
    SL_ENTER(dataset->cache->context, error);
    const sl_call call = sl_call_on(dataset->cache->context, error);
    sl_cut cut;
    SL_TRY(sl_cut_of(&call, dataset->schema, below, &cut));
    sl_lock(&dataset->cache->monitor);
    const sluice_status status = sl_roster_revise(&call, dataset, narrow, &cut);
    sl_unlock(&dataset->cache->monitor);
    if (status == SLUICE_OK)
        sl_survey_window(dataset);
    return status;
}
