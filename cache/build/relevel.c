/* Changing a dataset's level in place. Each record that does not suit the new level is loaded,
 * stored again as a new batch would be, and exchanged for its copy. Scans go on meanwhile, and find
 * one or the other. */
#include "cache/build/store.h"
#include "cache/dataset/dictionary.h"
#include "cache/dataset/load.h"

typedef struct conversion {
    sl_call call; /* writes to `error` */
    sluice_error error;
    sluice_dataset *dataset;
    sluice_level level;
    uint64_t began;
    sl_draft *draft;
    sl_cached_dictionary **dictionaries; /* of the draft's chunks, retained */
    sl_loader loader;
} conversion;

/* Yields. */
static sluice_status copy_chunk(conversion *work, sl_record *record, const sl_directory *directory,
                                uint32_t column, sl_loaded *loaded)
{
    sl_monitor *monitor = &work->dataset->cache->monitor;
    *loaded = (sl_loaded){0};
    if (!sl_entry_is_absent(&directory->entries[column]))
        SL_TRY(sl_load_chunk(&work->call, &work->loader, record, directory, column, loaded));

    sl_unlock(monitor);
    const sluice_status status =
        sl_draft_copy_chunk(&work->call, work->draft, directory, column, loaded->chunk.data);
    sl_loader_reset(work->call.context, &work->loader);
    sl_lock(monitor);
    sl_unload(&loaded->pins);
    return status;
}

/* Of a record, or of none. */
static void hold_dictionaries(conversion *work, const sl_record *record)
{
    for (uint32_t column = 0; column < work->dataset->columns; column++) {
        sl_cached_dictionary *old = work->dictionaries[column];
        work->dictionaries[column] =
            sl_dictionary_retain(record ? sl_record_dictionary(record, column) : NULL);
        sl_dictionary_release(old);
    }
}

/* Yields. `*lost` is as in sl_loaded. */
static sluice_status copy_record(conversion *work, sl_record *record, bool *lost)
{
    sl_directory directory;
    hold_dictionaries(work, record);
    SL_TRY(sl_load_directory(&work->call, &work->loader, record, NULL, record->directory.columns,
                             &directory, lost));
    for (uint32_t column = 0; column < directory.columns; column++) {
        sl_loaded loaded;
        const sluice_status status = copy_chunk(work, record, &directory, column, &loaded);
        *lost = loaded.lost;
        SL_TRY(status);
    }
    return SLUICE_OK;
}

/* Yields. After a loss the edition keeps no chunks, or else has another record for the batch. */
static sluice_status convert_batch(conversion *work, sl_edition *edition, size_t batch)
{
    for (bool lost = true; lost;) {
        sl_record *old = sl_edition_record(edition, batch);
        if (!old || sl_record_suits(old, work->level))
            return SLUICE_OK;
        sl_draft_begin(work->draft, batch, old->first_row, 0);
        const sluice_status status = copy_record(work, sl_record_retain(old), &lost);
        sl_record_release(old);
        if (!lost)
            SL_TRY(status);
        if (edition->keeps != SL_KEEPS_CHUNKS)
            return SLUICE_OK;
    }

    const sl_store store = {&work->call, &work->loader.codec, edition, work->began, false};
    sl_record *copy;
    SL_TRY(sl_store_batch(&store, work->draft, &copy));
    const sluice_status status =
        copy ? sl_record_copy_dictionaries(&work->call, copy, work->dictionaries) : SLUICE_OK;
    if (!copy || status != SLUICE_OK || edition->keeps != SL_KEEPS_CHUNKS ||
        !sl_edition_record(edition, batch)) {
        sl_record_abandon(copy);
        return status;
    }
    if (!copy->shelf)
        sl_list_move(&copy->link, &sl_edition_record(edition, batch)->link);
    sl_edition_replace(edition, batch, copy);
    sl_partition_touch(edition->partition);
    sl_record_release(copy);
    return SLUICE_OK;
}

/* Yields. */
static sluice_status convert_partition(conversion *work, sl_partition *partition)
{
    sl_edition *edition = partition->current;
    if (!edition || edition->saved)
        return SLUICE_OK;
    sluice_status status = SLUICE_OK;
    sl_edition_join(edition);
    for (size_t batch = 0;
         status == SLUICE_OK && edition->keeps == SL_KEEPS_CHUNKS && batch < edition->published;
         batch++)
        status = convert_batch(work, edition, batch);
    hold_dictionaries(work, NULL);
    sl_edition_leave(edition);
    return status;
}

/* Yields. The caller is a user of `old`. Storing may wait for pins, so it works from a copy. */
static sluice_status copy_dictionary(conversion *work, sl_record *old, sl_buffer *plain,
                                     sl_entry *entry)
{
    sl_monitor *monitor = &work->dataset->cache->monitor;
    sl_loaded loaded;
    SL_TRY(sl_load_chunk(&work->call, &work->loader, old, &old->directory, 0, &loaded));
    *entry = *old->directory.entries;
    entry->stored_size = entry->size;
    sl_unlock(monitor);
    const sluice_status status =
        sl_buffer_append(&work->call, plain, loaded.chunk.data, entry->size);
    sl_loader_reset(work->call.context, &work->loader);
    sl_lock(monitor);
    sl_unload(&loaded.pins);
    return status;
}

static bool has_dictionary(const sl_edition *edition, const sl_cached_dictionary *dictionary)
{
    for (size_t batch = 0; edition && batch < edition->published; batch++) {
        const sl_record *record = sl_edition_record(edition, batch);
        if (record && sl_record_dictionary(record, dictionary->column) == dictionary)
            return true;
    }
    return false;
}

/* Whether rows that cannot come back may need it. */
static bool is_precious(const sluice_dataset *dataset, const sl_cached_dictionary *dictionary)
{
    SL_EACH_PARTITION (partition, dataset)
        if (partition->is_appended && has_dictionary(partition->current, dictionary))
            return true;
    return !sl_dataset_can_rebuild(dataset);
}

/* Yields. */
static sluice_status convert_dictionary(conversion *work, sl_cached_dictionary *dictionary)
{
    sl_monitor *monitor = &work->dataset->cache->monitor;
    sl_record *old = dictionary->record, *copy;
    if (old->saved || sl_record_suits(old, work->level))
        return SLUICE_OK;
    const bool must_fit =
        !(work->level & SLUICE_USE_DISK) && is_precious(work->dataset, dictionary);
    const sl_store store = {&work->call, &work->loader.codec,
                            .previous_use = must_fit ? SL_MUST_FIT : work->began};
    sl_buffer plain = {0};
    sl_entry entry;
    sluice_status status = copy_dictionary(work, old, &plain, &entry);
    if (status == SLUICE_OK)
        status = sl_store_loose(&store, old, work->level, &entry, plain.data, &copy);
    if (status == SLUICE_OK)
        sl_dictionary_move(dictionary, copy);
    sl_unlock(monitor);
    sl_buffer_free(work->call.context, &plain);
    sl_lock(monitor);
    return status;
}

/* Yields. One that is lost, or finds no room, takes its partitions with it if they can come back.
 */
static sluice_status convert_dictionaries(conversion *work)
{
    sluice_dataset *dataset = work->dataset;
    sluice_status status = SLUICE_OK;
    for (sl_link *at = dataset->dictionaries.next;
         status == SLUICE_OK && at != &dataset->dictionaries;) {
        sl_cached_dictionary *dictionary =
            sl_dictionary_retain(SL_OWNER(at, sl_cached_dictionary, link));
        status = convert_dictionary(work, dictionary);
        if (status != SLUICE_OK && !is_precious(dataset, dictionary)) {
            SL_EACH_PARTITION (partition, dataset)
                if (has_dictionary(partition->current, dictionary))
                    sl_partition_drop_chunks(partition);
            status = SLUICE_OK;
        }
        at = at->next;
        sl_dictionary_release(dictionary);
    }
    return status;
}

/* Yields. */
static sluice_status convert_partitions(conversion *work, sluice_level level)
{
    sluice_dataset *dataset = work->dataset;
    for (sl_partition *partition = NULL; (partition = sl_partition_pass(dataset, partition));) {
        const sluice_status status =
            dataset->level == level ? convert_partition(work, partition) : SLUICE_OK;
        if (status != SLUICE_OK) {
            sl_partition_release(partition);
            return status;
        }
    }
    return SLUICE_OK;
}

/* Yields. Every chunk is dated first, so that converting one partition does not displace the next.
 */
static sluice_status convert(conversion *work, sluice_level level)
{
    sluice_dataset *dataset = work->dataset;

    /* Of the source, nothing is held, or nothing that the file does not give back as cheaply. */
    if (dataset->level == SLUICE_NONE || level == SLUICE_NONE || dataset->origin.saved)
        sl_lineage_release(dataset, level != SLUICE_NONE);
    sl_dataset_set_level(dataset, level);
    work->level = sl_dataset_keeping_level(dataset);
    work->began = sl_cache_tick(dataset->cache);
    sl_dataset_touch_chunks(dataset);
    SL_TRY(convert_dictionaries(work));
    SL_TRY(convert_partitions(work, level));
    return sl_dataset_check(&work->call, dataset);
}

/* Yields. After a failure the old level holds again, and so far as possible its records. */
static sluice_status convert_or_revert(conversion *work, sluice_level level)
{
    sluice_dataset *dataset = work->dataset;
    const sluice_level old = dataset->level;
    const sluice_status status = convert(work, level);
    if (status != SLUICE_OK && dataset->level == level) {
        const sluice_error cause = work->error;
        (void)convert(work, old);
        work->error = cause;
    }
    return status;
}

/* Yields. */
static sluice_status change_level(conversion *work, sluice_level level)
{
    sluice_dataset *dataset = work->dataset;
    SL_TRY(sl_dataset_check(&work->call, dataset));
    return dataset->level == level ? SLUICE_OK : convert_or_revert(work, level);
}

sluice_status sluice_dataset_persist(sluice_dataset *dataset, sluice_level level,
                                     sluice_error *error)
{
    SL_ENTER(dataset->cache->context, error);
    sluice_cache *cache = dataset->cache;
    const sl_call call = sl_call_on(cache->context, error);
    SL_TRY(sl_level_check(&call, level, cache->spill.file_count));
    if (level == SLUICE_NONE) {
        sluice_dataset_unpersist(dataset, false);
        return SLUICE_OK;
    }
    conversion work = {.dataset = dataset, .loader.no_retain = true};
    work.call = sl_call_on(cache->context, &work.error);
    const size_t size = dataset->columns * sizeof(void *);
    SL_TRY(sl_draft_create(&call, dataset->schema, NULL, false, &work.draft));
    work.dictionaries = sl_alloc(&call, size);
    if (!work.dictionaries) {
        sl_draft_free(work.draft);
        return SLUICE_NO_MEMORY;
    }

    sl_lock(&cache->monitor);
    sl_dataset_begin_level_change(dataset);
    const sluice_status status = change_level(&work, level);
    sl_dataset_end_level_change(dataset);
    sl_unlock(&cache->monitor);
    sl_loader_free(cache->context, &work.loader);
    sl_draft_free(work.draft);
    sl_free(cache->context, work.dictionaries, size);
    if (status != SLUICE_OK && error)
        *error = work.error;
    return status;
}
