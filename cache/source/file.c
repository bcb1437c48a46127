/* A saved dataset. Its batches come already encoded, and their chunks are read when they are
 * needed. */
#include "cache/build/feed.h"

#include <sluice/mapped.h>
#include <sluice/report.h>

static sluice_status fill_draft(void *opening, const sl_fill *fill, sl_fill_end *end)
{
    const sl_saved *saved = fill->edition->saved;
    const sl_partition *partition = fill->edition->partition;
    const size_t index = partition->index, count = partition->dataset->partition_count;
    const size_t first = sl_saved_first_batch(saved, index, count);
    const size_t batches = sl_saved_first_batch(saved, index + 1, count) - first;
    (void)opening;
    if (fill->draft->batch < batches)
        SL_TRY(sl_draft_read_directory(&fill->worker->call, fill->draft, saved, first));
    *end = fill->draft->batch + 1 < batches ? SL_FILL_FULL : SL_FILL_LAST;
    return SLUICE_OK;
}

static const sl_source_kind kind = {.fill = fill_draft};

static sluice_status open_file(sluice_cache *cache, const char *path, bool maps, sluice_level level,
                               sluice_dataset **dataset, sluice_error *error)
{
    const sl_call call = sl_call_on(cache->context, error);
    *dataset = NULL;
    if (!path)
        return SL_FAIL(&call, SLUICE_INVALID, "the path is NULL");
    sl_origin origin = {.kind = &kind};
    SL_TRY(sl_saved_open(&call, path, maps, &origin.saved));
    SL_TRY(sl_dataset_create(&call, cache, origin.saved->reader.schema, &origin,
                             origin.saved->reader.partitions, level, dataset));

    sl_buffer name = {0};
    sluice_status status = sl_saved_name(&call, origin.saved, &name);
    if (status == SLUICE_OK)
        status = sluice_dataset_set_name(*dataset, (const char *)name.data, error);
    sl_buffer_free(call.context, &name);
    if (status != SLUICE_OK) {
        sluice_dataset_release(*dataset);
        *dataset = NULL;
    }
    return status;
}

sluice_status sluice_dataset_open(sluice_cache *cache, const char *path, sluice_level level,
                                  sluice_dataset **dataset, sluice_error *error)
{
    return open_file(cache, path, false, level, dataset, error);
}

sluice_status sluice_dataset_map(sluice_cache *cache, const char *path, sluice_level level,
                                 sluice_dataset **dataset, sluice_error *error)
{
    return open_file(cache, path, true, level, dataset, error);
}
