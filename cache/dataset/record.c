#include "cache/dataset/record.h"

#include "cache/dataset/dictionary.h"

#include <string.h>

/* Where the parts of a record begin. */
typedef struct layout {
    uint32_t chunk_count;
    size_t directory, tiny_chunks, size;
} layout;

static sluice_cache *cache_of(const sl_record *record)
{
    return sl_record_dataset(record)->cache;
}

/* A chunk that is small only because it has few rows is not tiny, and nor is a partition's first.
 * So eviction reaches every partition, and a level means the same for any table. */
static bool is_tiny(const sl_makings *makings, uint32_t column)
{
    return makings->chunks && makings->chunks[column].data &&
           makings->chunks[column].size <=
               SL_MIN(SL_MOST_TINY_BYTES, makings->directory->rows / 8) &&
           (makings->first_row > 0 || column > 0);
}

/* Whether a tiny chunk has the same bytes as `*last`, which it then becomes. */
static bool repeats(const sl_buffer *chunk, const sl_buffer **last)
{
    const sl_buffer *before = *last;
    *last = chunk;
    return before && before->size == chunk->size &&
           memcmp(before->data, chunk->data, chunk->size) == 0;
}

static layout lay_out(sluice_level level, const sl_makings *makings)
{
    const uint32_t columns = makings->directory->columns;
    uint32_t count = columns;
    size_t tiny_bytes = 0;
    const sl_buffer *last = NULL;
    for (uint32_t column = 0; makings->chunks && column < columns; column++) {
        if (is_tiny(makings, column)) {
            count--;
            tiny_bytes += repeats(&makings->chunks[column], &last) ? 0 : last->size;
        }
    }
    const size_t tracking = sizeof(sl_cached_chunk) + sl_level_copies(level) * sizeof(sl_copy);
    const size_t directory = sizeof(sl_record) + count * tracking;
    const size_t tiny_chunks = directory + sl_directory_size(columns);
    return (layout){count, directory, tiny_chunks,
                    tiny_chunks + tiny_bytes + columns * sizeof(uint32_t)};
}

size_t sl_record_size(sluice_level level, const sl_makings *makings)
{
    return lay_out(level, makings).size;
}

static uint32_t *places_of(const sl_record *record)
{
    return (uint32_t *)((uint8_t *)record + record->size) - record->directory.columns;
}

sl_cached_chunk *sl_record_chunk(sl_record *record, uint32_t column)
{
    sl_cached_chunk *chunk = (sl_cached_chunk *)((uint8_t *)record + places_of(record)[column]);
    return chunk < record->chunks + record->chunk_count ? chunk : NULL;
}

const void *sl_record_tiny_chunk(const sl_record *record, uint32_t column)
{
    const uint8_t *bytes = (const uint8_t *)record + places_of(record)[column];
    return bytes < (const uint8_t *)(record->chunks + record->chunk_count) ? NULL : bytes;
}

static void place_chunks(sl_record *record, const sl_makings *makings, size_t tiny_end,
                         uint64_t now)
{
    uint8_t *memory = (uint8_t *)record;
    uint32_t *places = places_of(record);
    sl_cached_chunk *chunk = record->chunks;
    const sl_buffer *last = NULL;
    for (uint32_t column = 0; column < record->directory.columns; column++) {
        if (!is_tiny(makings, column)) {
            places[column] = (uint32_t)((uint8_t *)chunk - memory);
            sl_cached_init(chunk++, record, column, now);
            continue;
        }
        if (!repeats(&makings->chunks[column], &last)) {
            memcpy(memory + tiny_end, last->data, last->size);
            tiny_end += last->size;
        }
        places[column] = (uint32_t)(tiny_end - last->size);
    }
}

static bool is_scratch(const sl_record *record)
{
    return sl_record_is_stub(record) || record->is_loose;
}

/* Not locked. Lays out memory of the right size, unless it is NULL. */
static sl_record *fill_record(sl_record *record, const layout *parts, const sl_makings *makings,
                              uint64_t now)
{
    const uint32_t columns = makings->directory->columns;
    if (!record)
        return NULL;
    memset(record, 0, parts->directory);
    record->size = (uint32_t)parts->size;
    record->chunk_count = parts->chunk_count;
    record->shelf = makings->shelf;
    record->directory = sl_directory_at((uint8_t *)record + parts->directory, columns);
    memcpy(record->directory.stats, makings->directory->stats, sl_directory_size(columns));
    place_chunks(record, makings, parts->tiny_chunks, now);
    return record;
}

static sl_record_class class_in(const sl_edition *edition)
{
    return edition->partition->is_appended ? SL_RECORD_APPENDED : SL_RECORD_OF_SOURCE;
}

static sl_record_class class_of(const sl_record *record)
{
    return record->is_loose      ? SL_RECORD_LOOSE
           : record->is_appended ? SL_RECORD_APPENDED
                                 : SL_RECORD_OF_SOURCE;
}

static sl_record *begin(sl_record *record, sluice_level level, const sl_makings *makings)
{
    record->first_row = makings->first_row;
    record->shelf = sl_shelf_retain(makings->shelf);
    record->directory.rows = makings->directory->rows;
    record->directory.columns = makings->directory->columns;
    record->level = level;
    record->keeps = SL_KEEPS_CHUNKS;
    record->users = 1;
    record->arriving = !is_scratch(record);
    record->context = cache_of(record)->context;
    return record;
}

static sl_record *begin_in(sl_record *record, const sl_edition *edition, sluice_level level,
                           const sl_makings *makings)
{
    record->dataset = edition->partition->dataset;
    record->partition = edition->partition;
    record->is_appended = edition->partition->is_appended;
    record->edition = edition->serial;
    record->saved = sl_saved_retain(edition->saved);
    return begin(record, level, makings);
}

sl_record *sl_record_create(const sl_edition *edition, sluice_level level,
                            const sl_makings *makings)
{
    sluice_dataset *dataset = edition->partition->dataset;
    sluice_cache *cache = dataset->cache;
    sl_tier *tier = sl_cache_tier(cache, level);
    const layout parts = lay_out(level, makings);
    const uint64_t now = cache->clock;
    sl_tier_statistics_arrive(tier, parts.size);
    sl_dataset_add_record(dataset, class_in(edition));

    sl_unlock(&cache->monitor);
    const sl_call quiet = sl_call_on(cache->context, NULL);
    sl_record *record = fill_record(sl_host_allocate(&quiet, parts.size, _Alignof(max_align_t)),
                                    &parts, makings, now);
    sl_lock(&cache->monitor);
    if (record)
        return begin_in(record, edition, level, makings);
    sl_tier_statistics_arrived(tier);
    sl_tier_statistics_leave(tier);
    sl_tier_statistics_left(tier, parts.size);
    sl_dataset_remove_record(dataset, class_in(edition));
    return NULL;
}

sl_record *sl_record_create_stub(const sl_call *call, const sl_edition *edition, sluice_level level,
                                 const sl_makings *makings)
{
    sluice_dataset *dataset = edition->partition->dataset;
    sl_unlock(&dataset->cache->monitor);
    sl_record *stub = sl_alloc(call, sizeof *stub);
    sl_lock(&dataset->cache->monitor);
    if (!stub)
        return NULL;
    stub->size = sizeof *stub;
    sl_dataset_add_record(dataset, class_in(edition));
    return begin_in(stub, edition, level, makings);
}

sl_record *sl_record_create_loose(const sl_call *call, const sl_record *like, sluice_level level,
                                  const sl_entry *entry)
{
    sluice_cache *cache = cache_of(like);
    struct {
        sl_stats stats;
        sl_entry entry;
    } line = {.entry = *entry};
    const sl_directory directory = sl_directory_at(&line, 1);
    const sl_makings makings = {.directory = &directory};
    const layout parts = lay_out(level, &makings);
    const uint64_t now = cache->clock;
    sl_unlock(&cache->monitor);
    sl_record *record = fill_record(sl_alloc(call, parts.size), &parts, &makings, now);
    sl_lock(&cache->monitor);
    if (!record)
        return NULL;
    record->is_loose = true;
    record->dataset = like->dataset;
    record->saved = sl_saved_retain(like->saved);
    sl_dataset_add_record(record->dataset, SL_RECORD_LOOSE);
    return begin(record, level, &makings);
}

static size_t dictionaries_size(const sl_record *record)
{
    return record->directory.columns * sizeof(void *);
}

sluice_status sl_record_reserve_dictionaries(const sl_call *call, sl_record *record)
{
    sl_monitor *monitor = &cache_of(record)->monitor;
    if (record->dictionaries)
        return SLUICE_OK;
    sl_unlock(monitor);
    sl_cached_dictionary **room = sl_alloc(call, dictionaries_size(record));
    sl_lock(monitor);
    if (!record->dictionaries) {
        record->dictionaries = room;
        return room ? SLUICE_OK : SLUICE_NO_MEMORY;
    }
    sl_unlock(monitor); /* another thread came first */
    sl_free(call->context, room, dictionaries_size(record));
    sl_lock(monitor);
    return SLUICE_OK;
}

void sl_record_set_dictionary(sl_record *record, uint32_t column, sl_cached_dictionary *dictionary)
{
    sl_cached_dictionary *old = record->dictionaries[column];
    record->dictionaries[column] = sl_dictionary_retain(dictionary);
    sl_dictionary_release(old);
}

sluice_status sl_record_copy_dictionaries(const sl_call *call, sl_record *record,
                                          sl_cached_dictionary *const *dictionaries)
{
    for (uint32_t column = 0; dictionaries && column < record->directory.columns; column++) {
        if (!dictionaries[column])
            continue;
        SL_TRY(sl_record_reserve_dictionaries(call, record));
        sl_record_set_dictionary(record, column, dictionaries[column]);
    }
    return SLUICE_OK;
}

void sl_record_exchange(sl_record *record, uint32_t column, sl_record *loose, uint32_t encodings,
                        sl_cached_dictionary *dictionary)
{
    sl_entry *entry = &record->directory.entries[column];
    sl_cached_take_over(sl_record_chunk(record, column), loose->chunks);
    loose->directory.entries->raw_size = entry->raw_size;
    *entry = *loose->directory.entries;
    record->directory.stats[column].encodings = encodings;
    sl_record_set_dictionary(record, column, dictionary);
}

void sl_record_adopt(sl_record *record, uint32_t column, sl_record *loose, const sl_stats *stats)
{
    sl_cached_chunk *chunk = sl_record_chunk(record, column);
    sl_cached_take_over(chunk, loose->chunks);
    sl_cached_touch(chunk);
    record->directory.entries[column] = *loose->directory.entries;
    record->directory.stats[column] = *stats;
}

bool sl_record_covers(const sl_record *record, const sl_columns *columns)
{
    for (uint32_t i = 0; columns && !record->is_appended && i < columns->count; i++)
        if (sl_entry_is_absent(&record->directory.entries[columns->list[i]]))
            return false;
    return true;
}

static void free_record(sl_chore *chore)
{
    sl_record *record = SL_OWNER(chore, sl_record, chore);
    const sluice_allocator *allocator = &record->context->allocator;
    sl_saved_release(record->saved);
    sl_free(record->context, record->dictionaries, dictionaries_size(record));
    if (is_scratch(record))
        sl_free(record->context, record, record->size);
    else
        allocator->free(allocator->state, record, record->size);
}

/* Lets go of whatever a record without users no longer keeps. */
static void settle(sl_record *record)
{
    if (record->users > 0 || record->keeps == SL_KEEPS_CHUNKS)
        return;
    sluice_cache *cache = cache_of(record);
    for (uint32_t i = 0; i < record->chunk_count; i++)
        sl_cached_give_up(&record->chunks[i]);
    for (uint32_t i = 0; record->dictionaries && i < record->directory.columns; i++)
        sl_record_set_dictionary(record, i, NULL);
    sl_shelf_release(&cache->spill, record->shelf);
    record->shelf = NULL;
    if (record->keeps == SL_KEEPS_NOTHING) {
        if (!is_scratch(record))
            sl_tier_statistics_left(sl_record_tier(record), record->size);
        sl_dataset_remove_record(record->dataset, class_of(record));
        sl_defer(&cache->monitor, &record->chore, free_record);
    }
    sl_wake(&cache->monitor);
}

sl_record *sl_record_retain(sl_record *record)
{
    record->users++;
    return record;
}

void sl_record_release(sl_record *record)
{
    if (--record->users == 0 && record->arriving) {
        record->arriving = false;
        sl_tier_statistics_arrived(sl_record_tier(record));
    }
    settle(record);
}

void sl_record_keep(sl_record *record, sl_keeping keeps)
{
    if (record->keeps != SL_KEEPS_NOTHING && keeps != SL_KEEPS_CHUNKS) {
        record->keeps = keeps;
        sl_list_remove(&record->link);
        if (keeps == SL_KEEPS_NOTHING && !is_scratch(record))
            sl_tier_statistics_leave(sl_record_tier(record));
    }
    settle(record);
}

void sl_record_abandon(sl_record *record)
{
    if (!record)
        return;
    sl_record_keep(record, SL_KEEPS_NOTHING);
    sl_record_release(record);
}

bool sl_record_suits(const sl_record *record, sluice_level level)
{
    if ((record->level | SLUICE_USE_DISK) != (level | SLUICE_USE_DISK))
        return false;
    if (level & SLUICE_USE_DISK)
        return true;
    for (uint32_t i = 0; i < record->chunk_count; i++)
        if (record->chunks[i].on_disk)
            return false;
    return !record->shelf;
}

uint32_t sl_record_in_memory(const sl_record *record)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < record->chunk_count; i++)
        count += record->chunks[i].in_memory;
    return count;
}
