#include "cache/dataset/dataset.h"

#include "cache/base/level.h"
#include "cache/dataset/dictionary.h"
#include "cache/dataset/roster.h"

#include <sluice/report.h>

#include <string.h>

static size_t dataset_size(uint32_t columns)
{
    return sizeof(sluice_dataset) + columns * sizeof(sl_profile);
}

void sl_origin_release(sluice_context *context, sl_origin *origin)
{
    if (origin->kind->release)
        origin->kind->release(context, origin->state);
    sluice_dataset_release(origin->parent);
    sl_saved_release(origin->saved);
}

sluice_status sl_origin_adopt_parent(const sl_call *call, sl_origin *origin, sluice_dataset *parent)
{
    if (!parent)
        return SLUICE_OK;
    if (parent->ancestors >= SLUICE_MAX_LINEAGE)
        return SL_FAIL(call, SLUICE_LIMIT, "a dataset has at most %d ancestors",
                       SLUICE_MAX_LINEAGE);
    SL_ENTER(parent->cache->context, call->error);
    origin->parent = sl_dataset_retain(parent);
    return SLUICE_OK;
}

static sluice_status create(const sl_call *call, sluice_cache *cache, sluice_schema *schema,
                            const sl_origin *origin, size_t partitions, sluice_level level,
                            sluice_dataset **dataset)
{
    SL_ENTER(cache->context, call->error);
    SL_TRY(sl_level_check(call, level, cache->spill.file_count));
    if (partitions > SLUICE_MAX_PARTITIONS)
        return SL_FAIL(call, SLUICE_LIMIT, "a dataset has at most %d partitions, not %zu",
                       SLUICE_MAX_PARTITIONS, partitions);
    sluice_dataset *made;
    SL_NEW(made, sl_alloc(call, dataset_size(schema->root.child_count)));
    made->cache = cache;
    made->schema = schema;
    made->columns = schema->root.child_count;
    made->origin = *origin;
    made->root = origin->parent ? origin->parent->root : made;
    made->ancestors = origin->parent ? origin->parent->ancestors + 1 : 0;
    made->holds_row_ids =
        origin->parent && (origin->may_give_row_ids || origin->parent->holds_row_ids);
    made->partition_count = partitions;
    made->references = 1;
    made->level = level;
    sl_list_init(&made->dictionaries);
    sl_list_init(&made->recent.waiting);
    sl_list_init(&made->recent.decided);
    sl_list_init(&made->rosters);
    sl_list_init(&made->partitions);

    sl_lock(&cache->monitor);
    const sluice_status status = sl_roster_open(call, made);
    sl_unlock(&cache->monitor);
    if (status != SLUICE_OK) {
        sl_free(call->context, made, dataset_size(made->columns));
        return status;
    }
    sl_cache_add(cache, &made->link, &made->id);
    *dataset = made;
    return SLUICE_OK;
}

/* Gives a new dataset the partitions that its source lists, or that go with its parent's. */
static sluice_status find_partitions(const sl_call *call, sluice_dataset *dataset)
{
    SL_ENTER(dataset->cache->context, call->error);
    sl_roster *roster;
    SL_TRY(sl_roster_take(call, dataset, &roster));
    sl_roster_release(roster);
    if (!dataset->origin.kind->list)
        return SLUICE_OK;
    sl_lock(&dataset->cache->monitor);
    const sluice_status status = dataset->origin.kind->list(call, dataset);
    sl_unlock(&dataset->cache->monitor);
    return status;
}

sluice_status sl_dataset_create(const sl_call *call, sluice_cache *cache,
                                const sluice_schema *schema, sl_origin *origin, size_t partitions,
                                sluice_level level, sluice_dataset **dataset)
{
    sluice_schema *adopted = NULL;
    sluice_status status = sl_schema_adopt(call, schema, &adopted);
    if (status == SLUICE_OK)
        status = create(call, cache, adopted, origin, partitions, level, dataset);
    if (status != SLUICE_OK) {
        sluice_schema_release(adopted);
        sl_origin_release(call->context, origin);
        return status;
    }
    status = find_partitions(call, *dataset);
    if (status != SLUICE_OK) {
        sluice_dataset_release(*dataset);
        *dataset = NULL;
    }
    return status;
}

sluice_dataset *sl_dataset_retain(sluice_dataset *dataset)
{
    sl_lock(&dataset->cache->monitor);
    dataset->references++;
    sl_unlock(&dataset->cache->monitor);
    return dataset;
}

sluice_dataset *sl_dataset_retain_next(sluice_cache *cache, const sluice_dataset *after)
{
    sl_lock(&cache->monitor);
    const sl_link *next = after ? after->link.next : cache->datasets.next;
    sluice_dataset *dataset =
        next == &cache->datasets ? NULL : SL_OWNER(next, sluice_dataset, link);
    if (dataset)
        dataset->references++;
    sl_unlock(&cache->monitor);
    return dataset;
}

void sl_dataset_begin_level_change(sluice_dataset *dataset)
{
    while (dataset->changing_level)
        sl_wait(&dataset->cache->monitor);
    dataset->changing_level = true;
}

void sl_dataset_set_level(sluice_dataset *dataset, sluice_level level)
{
    dataset->level = level;
}

void sl_dataset_end_level_change(sluice_dataset *dataset)
{
    dataset->changing_level = false;
    sl_wake(&dataset->cache->monitor);
}

/* Locked. */
static void drop_everything(sluice_dataset *dataset)
{
    SL_EACH_PARTITION (partition, dataset)
        sl_partition_forget(partition);
}

/* Appended rows stay, with any dictionaries, unless the dataset is lost or has been released. */
static bool has_records_to_go(const sluice_dataset *dataset)
{
    const size_t *records = dataset->records;
    const bool keeps_some = records[SL_RECORD_APPENDED] > 0 && dataset->roster && !dataset->lost;
    return records[SL_RECORD_OF_SOURCE] > 0 ||
           (!keeps_some && records[SL_RECORD_APPENDED] + records[SL_RECORD_LOOSE] > 0);
}

/* Yields, unless someone persists the dataset again. */
static void wait_for_records(sluice_dataset *dataset)
{
    while (has_records_to_go(dataset) && dataset->level == SLUICE_NONE)
        sl_wait(&dataset->cache->monitor);
}

static void destroy(sluice_dataset *dataset)
{
    sluice_cache *cache = dataset->cache;
    SL_ENTER_OR(cache->context, NULL, );
    sl_origin_release(cache->context, &dataset->origin);
    sluice_schema_release(dataset->schema);
    sl_buffer_free(cache->context, &dataset->name);
    sl_free(cache->context, dataset, dataset_size(dataset->columns));
    sluice_cache_release(cache);
}

void sluice_dataset_release(sluice_dataset *dataset)
{
    if (!dataset)
        return;
    sluice_cache *cache = dataset->cache;
    sl_lock(&cache->monitor);
    const bool last = --dataset->references == 0;
    if (last) {
        sl_list_remove(&dataset->link);
        dataset->level = SLUICE_NONE;
        sl_roster_close(dataset);
        wait_for_records(dataset); /* another dataset's action may be spilling one */
        sl_cache_compact(cache);
    }
    sl_unlock(&cache->monitor);
    if (last)
        destroy(dataset);
}

void sl_dataset_lose(sluice_dataset *dataset, const char *reason)
{
    if (!dataset->lost)
        sl_error_set(&dataset->loss, "%s", reason);
    dataset->lost = true;
    drop_everything(dataset);
}

sluice_status sl_dataset_check(const sl_call *call, const sluice_dataset *dataset)
{
    if (dataset->lost)
        return SL_FAIL(call, SLUICE_DATA_LOST, "rows are gone, and %s cannot be read again: %s",
                       sl_dataset_is_one_shot(dataset) ? "a one-shot stream" : "what was appended",
                       dataset->loss.message);
    return SLUICE_OK;
}

void sl_dataset_touch_chunks(sluice_dataset *dataset)
{
    SL_EACH_PARTITION (partition, dataset)
        sl_partition_touch_chunks(partition);
    for (sl_link *at = dataset->dictionaries.next; at != &dataset->dictionaries; at = at->next) {
        sl_cached_chunk *chunk = SL_OWNER(at, sl_cached_dictionary, link)->record->chunks;
        if (chunk->in_memory)
            sl_cached_touch(chunk);
    }
}

void sluice_dataset_unpersist(sluice_dataset *dataset, bool blocking)
{
    sluice_cache *cache = dataset->cache;
    SL_ENTER_OR(cache->context, NULL, );
    sl_lock(&cache->monitor);
    if (sl_dataset_is_one_shot(dataset))
        sl_dataset_lose(dataset, "the dataset was unpersisted");
    if (dataset->level != SLUICE_NONE)
        sl_lineage_release(dataset, false);
    dataset->level = SLUICE_NONE;
    sl_dataset_touch_chunks(dataset);
    if (blocking)
        wait_for_records(dataset);
    sl_cache_compact(cache);
    sl_unlock(&cache->monitor);
}

const sluice_schema *sluice_dataset_schema(const sluice_dataset *dataset)
{
    return dataset->schema;
}

sluice_level sluice_dataset_level(const sluice_dataset *dataset)
{
    SL_ENTER_OR(dataset->cache->context, NULL, dataset->level);
    sl_lock(&dataset->cache->monitor);
    const sluice_level level = dataset->level;
    sl_unlock(&dataset->cache->monitor);
    return level;
}

sluice_status sl_dataset_copy_name(const sl_call *call, sluice_dataset *dataset, sl_buffer *name)
{
    for (;;) { /* it may be renamed while there is no lock */
        sl_lock(&dataset->cache->monitor);
        const size_t size = dataset->name.size;
        const bool fits = size <= name->capacity;
        if (fits && size > 0)
            (void)sl_buffer_append(call, name, dataset->name.data, size);
        sl_unlock(&dataset->cache->monitor);
        if (fits)
            return SLUICE_OK;
        SL_TRY(sl_buffer_reserve(call, name, size));
    }
}

sluice_status sluice_dataset_set_name(sluice_dataset *dataset, const char *name,
                                      sluice_error *error)
{
    SL_ENTER(dataset->cache->context, error);
    sluice_cache *cache = dataset->cache;
    const sl_call call = sl_call_on(cache->context, error);
    sl_buffer copy = {0};
    if (name)
        SL_TRY(sl_buffer_append(&call, &copy, name, strlen(name) + 1));

    sl_lock(&cache->monitor);
    sl_buffer old = dataset->name;
    dataset->name = copy;
    sl_unlock(&cache->monitor);
    sl_buffer_free(cache->context, &old);
    return SLUICE_OK;
}
