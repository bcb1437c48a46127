/* The host's callbacks, which list partitions by name and revision, and open some columns of one.
 */
#include "cache/source/arrays.h"
#include "cache/source/listing.h"

typedef struct opening {
    sl_arrays arrays;
    sl_columns *all; /* for a source that does not read by column */
    sluice_context *context;
} opening;

static const sluice_listed_source *source_of(const sl_fill *fill)
{
    return fill->edition->partition->dataset->origin.state;
}

static sluice_status has_changed(const sl_call *call, const char *how)
{
    return SL_FAIL(call, SLUICE_SOURCE_CHANGED,
                   "the source changed after it was listed (%.250s): refresh() the dataset to get "
                   "the new rows",
                   how);
}

static sluice_status status_of(const sl_call *call, sluice_status status,
                               const sluice_error *reason)
{
    if (status == SLUICE_SOURCE_CHANGED)
        return has_changed(call, reason->message[0] ? reason->message : "it is gone");
    return sl_source_status(call, status, reason);
}

static sluice_status check_revision(const sl_call *call, const sl_fill *fill)
{
    const sluice_listed_source *source = source_of(fill);
    const sl_partition *partition = fill->edition->partition;
    sluice_revision now = {0};
    sluice_error reason = {""};
    SL_TRY(status_of(call, source->check(source->state, partition->name, &now, &reason), &reason));
    if (!sl_revisions_are_equal(now, partition->revision))
        return has_changed(call, "it has another size or time");
    return SLUICE_OK;
}

static sluice_status open_stream(opening *self, const sl_fill *fill)
{
    const sl_call *call = &fill->worker->call;
    const sluice_listed_source *source = source_of(fill);
    const sl_partition *partition = fill->edition->partition;
    const sl_columns *columns = fill->edition->columns;
    SL_TRY(check_revision(call, fill));
    if (!columns) {
        self->context = call->context;
        SL_TRY(sl_columns_create(call, partition->columns, &self->all));
        sl_columns_add(self->all, NULL, partition->columns);
        columns = self->all;
    }
    struct ArrowArrayStream stream = {0};
    sluice_error reason = {""};
    const sluice_status status = source->open(source->state, partition->name, columns->list,
                                              columns->count, &stream, &reason);
    SL_TRY(status_of(call, status, &reason));
    sl_arrays_adopt(&self->arrays, &stream);
    return sl_arrays_admit(&self->arrays, fill);
}

static sluice_status next_array(sl_arrays *arrays, const sl_fill *fill, struct ArrowArray *array)
{
    if (!arrays->stream.release)
        SL_TRY(open_stream(SL_OWNER(arrays, opening, arrays), fill));
    return sl_arrays_read_stream(arrays, fill, array);
}

/* Rows are of the listed revision if that still holds after they have been read. If it does not, it
 * also explains any failure better than the failure does. */
static sluice_status fill_draft(void *self, const sl_fill *fill, sl_fill_end *end)
{
    const sluice_status status = sl_arrays_fill(self, next_array, fill, end);
    if (status == SLUICE_CANCELLED || status == SLUICE_SOURCE_CHANGED)
        return status;
    sluice_error error;
    const sl_call call = sl_call_on(fill->worker->call.context, &error);
    const sluice_status checked = check_revision(&call, fill);
    if (checked == SLUICE_OK || (status != SLUICE_OK && checked != SLUICE_SOURCE_CHANGED))
        return status;
    *end = SL_FILL_BROKEN;
    sl_error_set(fill->worker->call.error, "%s", error.message);
    return sl_partition_blame(&fill->worker->call, fill->edition->partition, checked);
}

static void close_stream(void *state)
{
    opening *self = state;
    sl_arrays_close(&self->arrays);
    sl_columns_free(self->context, self->all);
    self->all = NULL;
}

static sluice_status fill_listing(const sl_call *call, void *state, sluice_listing *listing)
{
    const sluice_listed_source *source = state;
    sluice_error reason = {""};
    const sluice_status status = source->list(source->state, listing, &reason);
    return status == SLUICE_SOURCE_CHANGED ? SL_FAIL(call, status, "%s", reason.message)
                                           : sl_source_status(call, status, &reason);
}

static sluice_status list(const sl_call *call, sluice_dataset *dataset)
{
    return sl_relist(call, dataset, fill_listing, dataset->origin.state);
}

static void let_go(const sluice_listed_source *source)
{
    if (source && source->release)
        source->release(source->state);
}

static void release(sluice_context *context, void *state)
{
    let_go(state);
    sl_free(context, state, sizeof(sluice_listed_source));
}

static const sl_source_kind kind = {
    .may_change = true,
    .opening_size = sizeof(opening),
    .fill = fill_draft,
    .close = close_stream,
    .release = release,
    .list = list,
};

sluice_status sluice_persist_listed(sluice_cache *cache, const sluice_listed_source *source,
                                    sluice_level level, sluice_dataset **dataset,
                                    sluice_error *error)
{
    const sl_call call = sl_call_on(cache->context, error);
    *dataset = NULL;
    sluice_listed_source *copy = sl_alloc(&call, sizeof *copy);
    if (!copy) {
        let_go(source);
        return SLUICE_NO_MEMORY;
    }
    *copy = source ? *source : (sluice_listed_source){0};
    sl_origin origin = {.kind = &kind, .state = copy, .reads_by_column = copy->reads_by_column};
    sluice_schema *schema = NULL;
    sluice_status status =
        copy->schema && copy->list && copy->check && copy->open
            ? sluice_schema_import(call.context, copy->schema, &schema, error)
            : SL_FAIL(&call, SLUICE_INVALID,
                      "a listed source needs a schema, and callbacks to list, check and open");
    if (status == SLUICE_OK)
        status = sl_dataset_create(&call, cache, schema, &origin, 0, level, dataset);
    else
        sl_origin_release(call.context, &origin);
    sluice_schema_release(schema);
    return status;
}
