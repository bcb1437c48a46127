#include "cache/change/appendix.h"

#include "cache/scan/count.h"
#include "cache/source/arrays.h"

static sluice_status next_array(sl_arrays *arrays, const sl_fill *fill, struct ArrowArray *array)
{
    if (!arrays->schema)
        SL_TRY(sl_arrays_admit(arrays, fill));
    return sl_arrays_read_stream(arrays, fill, array);
}

static sluice_status fill_draft(void *opening, const sl_fill *fill, sl_fill_end *end)
{
    return sl_arrays_fill(opening, next_array, fill, end);
}

static const sl_source_kind kind = {
    .is_one_shot = true,
    .opening_size = sizeof(sl_arrays),
    .fill = fill_draft,
    .close = sl_arrays_close,
};

/* Yields. */
static sluice_status create(const sl_call *call, sluice_dataset *dataset, sl_roster **roster)
{
    SL_TRY(sl_dataset_check(call, dataset));
    SL_TRY(sl_roster_create_private(call, dataset, 1, roster));
    return sl_roster_add_new(call, *roster, &(sl_identity){.appended_from = &kind});
}

static sluice_status build(const sl_call *call, sluice_dataset *dataset,
                           struct ArrowArrayStream *stream, const sluice_action_options *options,
                           sl_roster **built)
{
    void *opening;
    sl_lock(&dataset->cache->monitor);
    const sluice_status status = create(call, dataset, built);
    sl_unlock(&dataset->cache->monitor);
    SL_TRY(status);
    SL_TRY(sl_begin_once(call, (*built)->partitions[0], &opening));
    sl_arrays_adopt(opening, stream);
    return sl_count(*built, NULL, 0, options, NULL, call->error);
}

sluice_status sl_appendix_build(const sl_call *call, sluice_dataset *dataset,
                                struct ArrowArrayStream *stream,
                                const sluice_action_options *options, sl_roster **built)
{
    *built = NULL;
    const sluice_status status = build(call, dataset, stream, options, built);
    if (stream->release)
        stream->release(stream);
    if (status != SLUICE_OK) {
        sl_roster_release(*built);
        *built = NULL;
    }
    return status;
}
