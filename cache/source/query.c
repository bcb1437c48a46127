/* A query over another dataset. Each opening is a scan of that parent. */
#include "cache/scan/count.h"
#include "cache/scan/scan.h"
#include "cache/source/arrays.h"
#include "columnar/query/executor/executor.h"

typedef struct opening {
    sl_arrays arrays;
    sluice_scan *scan;
    sl_worker *worker; /* that is filling from it now */
} opening;

/* Whether each partition of the parent gives one of the result. Otherwise the result has just one.
 */
static bool keeps_partitions(const sluice_query *query)
{
    const sl_outline *outline = sl_query_outline(query);
    return sl_outline_streams(outline) && outline->limit == UINT64_MAX;
}

static bool forward_progress(void *state, const sluice_progress *progress)
{
    (void)progress;
    return sl_worker_may_go_on(((opening *)state)->worker);
}

/* A recompute must give the same groups in the same order, and the same sums to the last bit, so
 * one thread takes the batches in order. Others can build the parent first, if it will keep it all.
 */
static sluice_status open_scan(opening *self, const sl_partition *partition)
{
    const sl_origin *origin = &partition->dataset->origin;
    const sluice_query *query = origin->state;
    const sl_outline *outline = sl_query_outline(query);
    sl_roster *parent = self->worker->action->roster->parent;
    sluice_error *error = self->worker->call.error;
    sluice_action_options options = self->worker->action->options;
    options.progress = forward_progress;
    options.state = self;
    if (outline->aggregates && options.threads > 1 && !options.no_retain &&
        sluice_dataset_level(origin->parent) & SLUICE_USE_DISK)
        SL_TRY(sl_count(parent, outline->columns, outline->column_count, &options, NULL, error));

    const size_t index = partition->index;
    const sl_route route = {.first_partition = index,
                            .end_partition = origin->mirrors_parent ? index + 1 : parent->count};
    options.repeatable = true;
    return sl_scan_open(parent, query, &options, route, &self->scan, error);
}

static sluice_status next_array(sl_arrays *arrays, const sl_fill *fill, struct ArrowArray *array)
{
    opening *self = SL_OWNER(arrays, opening, arrays);
    self->worker = fill->worker;
    if (!self->scan)
        SL_TRY(open_scan(self, fill->edition->partition));
    return sluice_scan_next(self->scan, array, fill->worker->call.error);
}

static sluice_status fill_draft(void *self, const sl_fill *fill, sl_fill_end *end)
{
    return sl_arrays_fill(self, next_array, fill, end);
}

static void close_scan(void *state)
{
    opening *self = state;
    sl_arrays_close(&self->arrays);
    sluice_scan_release(self->scan);
    self->scan = NULL;
}

static void release(sluice_context *context, void *query)
{
    (void)context;
    sluice_query_release(query);
}

static const sl_source_kind kind = {
    .pins_parent = true,
    .opening_size = sizeof(opening),
    .fill = fill_draft,
    .close = close_scan,
    .release = release,
};

sluice_status sluice_persist_query(sluice_cache *cache, sluice_dataset *parent,
                                   const sluice_query *query, sluice_level level,
                                   sluice_dataset **dataset, sluice_error *error)
{
    const sl_call call = sl_call_on(cache->context, error);
    *dataset = NULL;
    SL_TRY(sl_query_expect_ready(query, error));
    SL_TRY(sl_schema_expect(&call, sl_query_outline(query)->input, parent->schema));

    sl_origin origin = {.kind = &kind,
                        .may_give_row_ids = sl_query_outline(query)->uses_row_ids,
                        .mirrors_parent = keeps_partitions(query)};
    SL_TRY(sl_origin_adopt_parent(&call, &origin, parent));
    origin.state = sl_query_retain(query);
    return sl_dataset_create(&call, cache, sluice_query_schema(query), &origin, 1, level, dataset);
}
