/* Taking the snapshot. Each dataset is seen at one moment, unless its statistics must be read from
 * shelves, and the cache's totals at another. */
#include "cache/report/report.h"

#include "cache/dataset/dictionary.h"
#include "cache/dataset/ledger.h"
#include "cache/dataset/roster.h"
#include "columnar/encoding/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    ENCODINGS_SIZE = 256,
    THRASHING_ACTIONS = 3 /* that missed; bringing a hot column back takes two */
};

/* Where a dataset's figures are added up. */
typedef struct tally {
    sl_reported *out;
    uint32_t *encodings; /* of each column */
} tally;

static void add_line(const tally *sums, uint32_t column, const sl_stats *stats,
                     const sl_entry *entry, uint32_t copies)
{
    sluice_column_storage *storage = &sums->out->columns[column];
    storage->raw_bytes += entry->raw_size;
    storage->encoded_bytes += entry->size;
    storage->disk_bytes += (uint64_t)entry->stored_size * copies;
    sums->encodings[column] |= stats->encodings;
}

/* Locked. Returns how many of its chunks are where their level wants them. */
static uint32_t add_record(const tally *sums, sl_record *record)
{
    const sl_directory *directory = &record->directory;
    sluice_dataset_storage *dataset = &sums->out->dataset;
    const void *last_tiny = NULL;
    uint32_t held = directory->columns;
    dataset->memory_bytes += record->size;
    for (uint32_t column = 0; column < directory->columns; column++) {
        const sl_cached_chunk *chunk = sl_record_chunk(record, column);
        const sl_entry *entry = &directory->entries[column];
        uint64_t *memory_bytes = &sums->out->columns[column].memory_bytes;
        const uint32_t copies = chunk && chunk->on_disk ? sl_level_copies(record->level) : 0;
        add_line(sums, column, &directory->stats[column], entry, copies + (record->saved != NULL));
        if (!chunk) {
            const void *tiny = sl_record_tiny_chunk(record, column);
            *memory_bytes += tiny == last_tiny ? 0 : entry->size;
            last_tiny = tiny;
            continue;
        }
        const uint64_t slot_bytes = chunk->in_memory ? chunk->slot.extent.size : 0;
        *memory_bytes += slot_bytes;
        dataset->memory_bytes += slot_bytes;
        dataset->disk_bytes += record->shelf ? 0 : (uint64_t)entry->stored_size * copies;
        held -= !chunk->in_memory && !chunk->on_disk && !chunk->in_place &&
                !sl_entry_is_absent(entry) && !(record->saved && record->level & SLUICE_USE_DISK);
    }
    return held;
}

/* Locked. */
static void add_dictionary(const tally *sums, const sl_cached_dictionary *dictionary)
{
    const sl_record *record = dictionary->record;
    const sl_cached_chunk *chunk = record->chunks;
    const sl_entry *entry = sl_cached_entry(chunk);
    sluice_column_storage *column = &sums->out->columns[dictionary->column];
    const uint64_t slot_bytes = chunk->in_memory ? chunk->slot.extent.size : 0;
    const uint64_t spilled =
        chunk->on_disk ? (uint64_t)entry->stored_size * sl_level_copies(record->level) : 0;
    column->encoded_bytes += entry->size;
    column->memory_bytes += slot_bytes;
    column->disk_bytes += spilled + (record->saved ? entry->stored_size : 0);
    sums->out->dataset.memory_bytes += slot_bytes;
    sums->out->dataset.disk_bytes += spilled;
}

/* Yields. A page that cannot be read is left out: what follows from damage is for an action to
 * find. */
static uint32_t add_stub(const tally *sums, sl_record *stub)
{
    const sl_shelf *shelf = stub->shelf;
    if (!shelf)
        return 0;
    const sl_call quiet = sl_call_on(stub->context, NULL);
    sl_monitor *monitor = &sl_record_dataset(stub)->cache->monitor;
    const uint32_t columns = shelf->columns;
    sl_record_retain(stub);
    sl_unlock(monitor);
    for (uint32_t first = 0; first < columns; first += SL_PAGE_COLUMNS) {
        sl_shelf_page page;
        if (sl_shelf_read_page(&quiet, shelf, 0, first, &page) != SLUICE_OK)
            continue;
        for (uint32_t i = 0; i < SL_MIN(columns - first, SL_PAGE_COLUMNS); i++)
            add_line(sums, first + i, &page.lines[i].stats, &page.lines[i].entry,
                     shelf->copy_count);
    }
    sl_lock(monitor);
    sl_record_release(stub);
    return columns;
}

/* Yields. */
static void add_edition(const tally *sums, const sl_edition *edition)
{
    const sl_partition *partition = edition->partition;
    const uint32_t columns = partition->dataset->columns;
    sluice_dataset_storage *dataset = &sums->out->dataset;
    uint64_t held = 0;
    for (size_t batch = 0; edition->keeps != SL_KEEPS_NOTHING && batch < edition->published;
         batch++) {
        sl_record *record = sl_edition_record(edition, batch);
        bool is_exact = false;
        if (!record) { /* it is gone, so nothing of it is missing */
            held += columns;
            continue;
        }
        dataset->batches++;
        dataset->rows += sl_ledger_rows_left(partition, batch,
                                             partition->dataset->roster->window_serial, &is_exact);
        dataset->disk_bytes += record->shelf ? sl_shelf_bytes(record->shelf) : 0;
        held += sl_record_is_stub(record) ? add_stub(sums, record) : add_record(sums, record);
    }

    /* A part of a partition is no fraction of it until its length is known. */
    if (edition->keeps != SL_KEEPS_CHUNKS || !partition->known_to_end)
        return;
    SL_STANDARD_FLOATS;
    const uint64_t all = (uint64_t)partition->known * columns;
    const bool whole = edition->complete && held == all;
    dataset->partitions_cached += whole;
    dataset->fraction_cached += whole ? 1 : (double)held / (double)SL_MAX(all, 1);
}

/* Yields. */
static void add_dataset(const tally *sums, sluice_dataset *dataset)
{
    const sl_history *history = &dataset->history;
    sluice_dataset_storage *storage = &sums->out->dataset;
    *storage = (sluice_dataset_storage){
        .id = dataset->id,
        .level = dataset->level,
        .columns = dataset->columns,
        .disk_bytes = dataset->origin.saved ? dataset->origin.saved->reader.header.size : 0,
        .hits = history->hits,
        .hit_bytes = history->hit_bytes,
        .misses = history->misses,
        .miss_bytes = history->miss_bytes,
        .evictions = history->evictions,
        .recomputes = history->recomputes,
        .thrashing = dataset->level & SLUICE_USE_MEMORY &&
                     history->actions_that_missed >= THRASHING_ACTIONS &&
                     history->miss_bytes > history->hit_bytes,
    };
    for (sl_partition *partition = NULL; (partition = sl_partition_pass(dataset, partition));) {
        sl_edition *edition = partition->current;
        storage->partitions += partition->is_present;
        if (!edition || !partition->is_present)
            continue;
        sl_edition_join(edition);
        add_edition(sums, edition);
        sl_edition_leave(edition);
    }
    for (const sl_link *at = dataset->dictionaries.next; at != &dataset->dictionaries;
         at = at->next)
        add_dictionary(sums, SL_OWNER(at, const sl_cached_dictionary, link));
    SL_STANDARD_FLOATS;
    storage->fraction_cached /= (double)SL_MAX(storage->partitions, 1);
    storage->never_reused = storage->batches > 0 && !history->reused && history->recomputes == 0;
}

static sluice_status copy_name(const sl_call *call, sl_pool *pool, sluice_dataset *dataset,
                               const char **name)
{
    char numbered[32];
    (void)snprintf(numbered, sizeof numbered, "dataset %" PRIu64, dataset->id);
    sl_buffer given = {0};
    const sluice_status status = sl_dataset_copy_name(call, dataset, &given);
    const char *text = given.size > 0 ? (const char *)given.data : numbered;
    *name = status == SLUICE_OK ? sl_pool_copy(call, pool, text, strlen(text)) : NULL;
    sl_buffer_free(call->context, &given);
    return *name ? SLUICE_OK : SLUICE_NO_MEMORY;
}

static sluice_status finish_column(const sl_call *call, sl_pool *pool, const char *name,
                                   uint32_t encodings, sluice_column_storage *column)
{
    char text[ENCODINGS_SIZE];
    sl_encodings_name(encodings, text, sizeof text);
    column->name = sl_pool_copy(call, pool, name, strlen(name));
    column->encodings = sl_pool_copy(call, pool, text, strlen(text));
    return column->name && column->encodings ? SLUICE_OK : SLUICE_NO_MEMORY;
}

static sluice_status describe(const sl_call *call, sl_pool *pool, sluice_dataset *dataset,
                              sl_reported *out)
{
    const uint32_t columns = dataset->columns;
    out->columns = sl_pool_alloc(call, pool, columns * (sizeof *out->columns + sizeof(uint32_t)));
    if (!out->columns)
        return SLUICE_NO_MEMORY;
    uint32_t *encodings = (uint32_t *)(out->columns + columns);
    sl_lock(&dataset->cache->monitor);
    add_dataset(&(tally){out, encodings}, dataset);
    sl_unlock(&dataset->cache->monitor);

    for (uint32_t i = 0; i < columns; i++) {
        sluice_column_storage *column = &out->columns[i];
        SL_TRY(finish_column(call, pool, sluice_schema_name(dataset->schema, i), encodings[i],
                             column));
        out->dataset.raw_bytes += column->raw_bytes;
    }
    return copy_name(call, pool, dataset, &out->dataset.name);
}

/* Locked. */
static sluice_cache_storage totals_of(const sluice_cache *cache)
{
    const sl_budget *heap = &cache->heap.arena.budget, *off_heap = &cache->off_heap.arena.budget;
    const sl_budget *disk = &cache->spill.budget;
    return (sluice_cache_storage){
        .memory_bytes = heap->used,
        .memory_peak = heap->peak,
        .memory_limit = sl_limit_as_option(heap->limit),
        .off_heap_bytes = off_heap->used,
        .off_heap_peak = off_heap->peak,
        .off_heap_limit = sl_limit_as_option(off_heap->limit),
        .disk_bytes = disk->used,
        .disk_peak = disk->peak,
        .disk_limit = sl_limit_as_option(disk->limit),
        .scratch_bytes = sluice_context_scratch(cache->context),
    };
}

static sluice_status add(const sl_call *call, sluice_report *report, sluice_dataset *dataset)
{
    sl_reported reported;
    SL_TRY(describe(call, &report->pool, dataset, &reported));
    SL_TRY(sl_buffer_append(call, &report->datasets, &reported, sizeof reported));
    report->cache.datasets++;
    return SLUICE_OK;
}

static sluice_status add_all(const sl_call *call, sluice_report *report, sluice_cache *cache)
{
    sluice_status status = SLUICE_OK;
    for (sluice_dataset *dataset = sl_dataset_retain_next(cache, NULL), *next; dataset;
         dataset = next) {
        status = add(call, report, dataset);
        next = status == SLUICE_OK ? sl_dataset_retain_next(cache, dataset) : NULL;
        sluice_dataset_release(dataset);
    }
    return status;
}

/* Of every dataset if `only` is NULL. */
static sluice_status take_report(sluice_cache *cache, sluice_dataset *only, sluice_report **taken,
                                 sluice_error *error)
{
    *taken = NULL;
    SL_ENTER(cache->context, error);
    const sl_call call = sl_call_on(cache->context, error);
    sl_lock(&cache->monitor);
    const sluice_cache_storage totals = totals_of(cache);
    sl_unlock(&cache->monitor);

    sluice_report *report = sl_alloc(&call, sizeof *report);
    if (!report)
        return SLUICE_NO_MEMORY;
    report->context = sl_context_retain(cache->context);
    report->cache = totals;
    const sluice_status status = only ? add(&call, report, only) : add_all(&call, report, cache);
    if (status == SLUICE_OK)
        *taken = report;
    else
        sluice_report_release(report);
    return status;
}

sluice_status sluice_cache_report(sluice_cache *cache, sluice_report **report, sluice_error *error)
{
    return take_report(cache, NULL, report, error);
}

sluice_status sluice_dataset_report(sluice_dataset *dataset, sluice_report **report,
                                    sluice_error *error)
{
    return take_report(dataset->cache, dataset, report, error);
}

void sluice_report_release(sluice_report *report)
{
    if (!report)
        return;
    sluice_context *context = report->context;
    sl_buffer_free(context, &report->text);
    sl_buffer_free(context, &report->datasets);
    sl_pool_free(context, &report->pool);
    sl_free(context, report, sizeof *report);
    sluice_context_release(context);
}

const sluice_cache_storage *sluice_report_cache(const sluice_report *report)
{
    return &report->cache;
}

static const sl_reported *reported_at(const sluice_report *report, size_t dataset)
{
    return dataset < report->cache.datasets ? (const sl_reported *)report->datasets.data + dataset
                                            : NULL;
}

const sluice_dataset_storage *sluice_report_dataset(const sluice_report *report, size_t dataset)
{
    const sl_reported *reported = reported_at(report, dataset);
    return reported ? &reported->dataset : NULL;
}

const sluice_column_storage *sluice_report_column(const sluice_report *report, size_t dataset,
                                                  size_t column)
{
    const sl_reported *reported = reported_at(report, dataset);
    return reported && column < reported->dataset.columns ? &reported->columns[column] : NULL;
}
