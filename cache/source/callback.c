/* The host's callback, which opens each partition as an Arrow stream. */
#include "cache/source/arrays.h"

static sluice_status open_stream(sl_arrays *arrays, const sl_fill *fill)
{
    const sl_partition *partition = fill->edition->partition;
    const sluice_source *source = partition->dataset->origin.state;
    struct ArrowArrayStream stream = {0};
    sluice_error reason = {""};
    const sluice_status status = source->open(source->state, partition->index, &stream, &reason);
    SL_TRY(sl_source_status(&fill->worker->call, status, &reason));
    sl_arrays_adopt(arrays, &stream);
    return sl_arrays_admit(arrays, fill);
}

static sluice_status next_array(sl_arrays *arrays, const sl_fill *fill, struct ArrowArray *array)
{
    if (!arrays->stream.release)
        SL_TRY(open_stream(arrays, fill));
    return sl_arrays_read_stream(arrays, fill, array);
}

static sluice_status fill_draft(void *opening, const sl_fill *fill, sl_fill_end *end)
{
    return sl_arrays_fill(opening, next_array, fill, end);
}

static void let_go(const sluice_source *source)
{
    if (source && source->release)
        source->release(source->state);
}

static void release(sluice_context *context, void *state)
{
    let_go(state);
    sl_free(context, state, sizeof(sluice_source));
}

static const sl_source_kind kind = {
    .may_change = true,
    .opening_size = sizeof(sl_arrays),
    .fill = fill_draft,
    .close = sl_arrays_close,
    .release = release,
};

static sluice_status describe(const sl_call *call, const sluice_source *source, sl_origin *origin,
                              sluice_schema **schema)
{
    if (!source->schema || !source->open)
        return SL_FAIL(call, SLUICE_INVALID, "a source needs a schema and an open callback");
    SL_TRY(sl_origin_adopt_parent(call, origin, source->parent));
    return sluice_schema_import(call->context, source->schema, schema, call->error);
}

sluice_status sluice_persist(sluice_cache *cache, const sluice_source *source, sluice_level level,
                             sluice_dataset **dataset, sluice_error *error)
{
    const sl_call call = sl_call_on(cache->context, error);
    *dataset = NULL;
    sluice_source *copy = sl_alloc(&call, sizeof *copy);
    if (!copy) {
        let_go(source);
        return SLUICE_NO_MEMORY;
    }
    *copy = source ? *source : (sluice_source){0};
    sl_origin origin = {.kind = &kind, .state = copy, .may_give_row_ids = true};
    sluice_schema *schema = NULL;
    sluice_status status = describe(&call, copy, &origin, &schema);
    if (status == SLUICE_OK)
        status = sl_dataset_create(&call, cache, schema, &origin, copy->partitions, level, dataset);
    else
        sl_origin_release(call.context, &origin);
    sluice_schema_release(schema);
    return status;
}
