#include "cache/source/arrays.h"

#include "cache/base/os.h"
#include "cache/disk/file.h"

/* A slow source may take long over one batch, and a fast one may give an array for every row. */
enum { POLL_INTERVAL_NS = 10000000 };

static void release_array(struct ArrowArray *array)
{
    if (array->release)
        array->release(array);
    array->release = NULL;
}

void sl_arrays_close(void *arrays)
{
    sl_arrays *self = arrays;
    release_array(&self->previous);
    release_array(&self->array);
    sluice_schema_release(self->schema);
    if (self->stream.release)
        self->stream.release(&self->stream);
    *self = (sl_arrays){0};
}

sluice_status sl_begin_once(const sl_call *call, sl_partition *partition, void **opening)
{
    sl_monitor *monitor = &partition->dataset->cache->monitor;
    sl_edition *edition;
    SL_TRY(sl_feed_create(call, partition, &edition));
    *opening = sl_feed_opening(edition);
    sl_lock(monitor);
    sl_edition_begin(edition, true);
    sl_unlock(monitor);
    return SLUICE_OK;
}

sluice_status sl_persist_once(const sl_call *call, sluice_cache *cache, const sluice_schema *schema,
                              const sl_source_kind *kind, sluice_level level,
                              sluice_dataset **dataset, void **opening)
{
    SL_ENTER(cache->context, call->error);
    if (level == SLUICE_NONE)
        return SL_FAIL(call, SLUICE_UNSUPPORTED,
                       "this source can be read only once, so it needs a level that keeps it");
    SL_TRY(sl_dataset_create(call, cache, schema, &(sl_origin){.kind = kind}, 1, level, dataset));
    return sl_begin_once(call, (*dataset)->roster->partitions[0], opening);
}

sluice_status sl_source_status(const sl_call *call, sluice_status status,
                               const sluice_error *reason)
{
    if (status == SLUICE_OK)
        return status;
    return SL_FAIL(call, status == SLUICE_CANCELLED ? status : SLUICE_SOURCE_FAILED,
                   "the source failed: %.450s",
                   reason->message[0] ? reason->message : "it gave no reason");
}

void sl_arrays_adopt(sl_arrays *arrays, struct ArrowArrayStream *stream)
{
    arrays->stream = *stream;
    stream->release = NULL;
}

static sluice_status stream_failed(const sl_call *call, struct ArrowArrayStream *stream, int code)
{
    const char *reason = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    return SL_FAIL(call, SLUICE_SOURCE_FAILED, "the source failed: %s",
                   reason ? reason : sl_os_describe(code));
}

sluice_status sl_stream_schema(const sl_call *call, struct ArrowArrayStream *stream,
                               sluice_schema **schema)
{
    if (!stream->release || !stream->get_schema || !stream->get_next)
        return SL_FAIL(call, SLUICE_MALFORMED, "the source's stream lacks a callback");
    struct ArrowSchema arrow = {0};
    const int code = stream->get_schema(stream, &arrow);
    if (code != 0)
        return stream_failed(call, stream, code);

    const sluice_status status = sluice_schema_import(call->context, &arrow, schema, call->error);
    if (arrow.release)
        arrow.release(&arrow);
    return status;
}

sluice_status sl_arrays_admit(sl_arrays *arrays, const sl_fill *fill)
{
    const sl_call *call = &fill->worker->call;
    SL_TRY(sl_stream_schema(call, &arrays->stream, &arrays->schema));
    arrays->type = &arrays->schema->root;
    return sl_schema_admit(call, fill->draft->schema, arrays->schema);
}

sluice_status sl_arrays_read_stream(sl_arrays *arrays, const sl_fill *fill,
                                    struct ArrowArray *array)
{
    struct ArrowArray next = {0};
    const int code = arrays->stream.get_next(&arrays->stream, &next);
    if (code != 0)
        return stream_failed(&fill->worker->call, &arrays->stream, code);
    *array = next;
    return SLUICE_OK;
}

static sluice_status add_rows(sl_arrays *arrays, const sl_fill *fill, bool *full)
{
    const sluice_schema *declared = fill->draft->schema;
    struct ArrowArray *array = &arrays->array, *previous = &arrays->previous;
    const sl_arrival rows = {arrays->type ? arrays->type : &declared->root, array,
                             previous->release ? previous : NULL};
    SL_TRY(sl_draft_add_rows(&fill->worker->call, fill->draft, &rows, &arrays->offset, full));
    if (arrays->offset < array->length)
        return SLUICE_OK;

    /* The next array may join the same batch, and share this one's dictionaries. */
    if (array->length > 0)
        release_array(previous);
    if (array->length > 0 && !*full &&
        (declared->root.has_entries || declared->root.has_categories)) {
        *previous = *array;
        array->release = NULL;
    }
    release_array(array);
    arrays->offset = 0;
    return SLUICE_OK;
}

static sluice_status fill_draft(sl_arrays *arrays, sl_next_array_fn *next, const sl_fill *fill,
                                sl_fill_end *end)
{
    uint64_t polled = sl_os_now();
    for (bool full = false; !full;) {
        if (sl_os_now() - polled > POLL_INTERVAL_NS) {
            if (!sl_worker_may_go_on(fill->worker)) {
                *end = SL_FILL_INTERRUPTED;
                return SL_FAIL(&fill->worker->call, SLUICE_CANCELLED, "the action was cancelled");
            }
            polled = sl_os_now();
        }
        if (!arrays->array.release)
            SL_TRY(next(arrays, fill, &arrays->array));
        if (!arrays->array.release) {
            *end = SL_FILL_LAST;
            return SLUICE_OK;
        }
        SL_TRY(add_rows(arrays, fill, &full));
    }
    *end = SL_FILL_FULL;
    return SLUICE_OK;
}

sluice_status sl_arrays_fill(sl_arrays *arrays, sl_next_array_fn *next, const sl_fill *fill,
                             sl_fill_end *end)
{
    const sluice_status status = fill_draft(arrays, next, fill, end);
    if (*end == SL_FILL_BROKEN)
        return sl_partition_blame(&fill->worker->call, fill->edition->partition, status);
    return status;
}
