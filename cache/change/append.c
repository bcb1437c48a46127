/* An append builds its rows aside, and then makes the roster that has them. */
#include "cache/change/appendix.h"
#include "cache/change/merge.h"

#include <sluice/changes.h>

static sluice_status add_at_end(const sl_call *call, void *state, const sl_roster *old,
                                sl_roster **next)
{
    const sl_roster *built = state;
    sl_partition *appendix = built->partitions[0];
    if (appendix->most_rows == 0)
        return SLUICE_OK;
    SL_TRY(sl_roster_draft(call, old, old->count + 1, next));
    sl_partition_place(appendix, old->appended_rows);
    sl_roster_add(*next, old, 0, old->count);
    sl_roster_add(*next, built, 0, 1);
    (*next)->appended_rows += appendix->most_rows;
    return sl_dataset_check(call, old->dataset);
}

static sluice_status append(const sl_call *call, sluice_dataset *dataset,
                            struct ArrowArrayStream *stream, const sluice_action_options *options)
{
    SL_ENTER(dataset->cache->context, call->error);
    sl_roster *built;
    SL_TRY(sl_appendix_build(call, dataset, stream, options, &built));
    sl_lock(&dataset->cache->monitor);
    const sluice_status status = sl_roster_revise(call, dataset, add_at_end, built);
    sl_unlock(&dataset->cache->monitor);
    sl_roster_release(built);
    if (status == SLUICE_OK)
        sl_merge_appended(dataset);
    return status;
}

sluice_status sluice_dataset_append(sluice_dataset *dataset, struct ArrowArrayStream *stream,
                                    const sluice_action_options *options, sluice_error *error)
{
    const sl_call call = sl_call_on(dataset->cache->context, error);
    if (!stream || !stream->release)
        return SL_FAIL(&call, SLUICE_INVALID, "the stream has been released");
    struct ArrowArrayStream taken = *stream;
    stream->release = NULL;
    const sluice_status status = append(&call, dataset, &taken, options);
    if (taken.release)
        taken.release(&taken);
    return status;
}
