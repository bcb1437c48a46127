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

const sluice_action_options sl_appendix_reading = {.no_retain = true, .repeatable = true};

sluice_status sl_appendix_copy(const sl_call *call, sluice_dataset *dataset, sluice_scan *scan,
                               sl_roster **built)
{
    struct ArrowArrayStream stream;
    sluice_scan_export(scan, &stream);
    return sl_appendix_build(call, dataset, &stream, &(sluice_action_options){.threads = 1}, built);
}

typedef struct replacement {
    const sl_roster *old, *made;
} replacement;

static sluice_status replace(const sl_call *call, void *state, const sl_roster *current,
                             sl_roster **next)
{
    const sl_roster *old = ((replacement *)state)->old, *made = ((replacement *)state)->made;
    for (size_t i = 0; i < old->count; i++)
        if (!old->partitions[i]->is_present)
            return SLUICE_CANCELLED;
    size_t first = current->count - 1;
    while (current->partitions[first] != old->partitions[0])
        first--;
    SL_TRY(sl_roster_draft(call, current, current->count - old->count + made->count, next));
    sl_roster_add(*next, current, 0, first);
    sl_roster_add(*next, made, 0, made->count);
    sl_roster_add(*next, current, first + old->count, current->count);
    return sl_dataset_check(call, current->dataset);
}

sluice_status sl_appendix_replace(const sl_call *call, const sl_roster *old, const sl_roster *made)
{
    return sl_roster_revise(call, old->dataset, replace, &(replacement){old, made});
}
