#include "cache/build/store.h"

#include "cache/dataset/dictionary.h"

#include <inttypes.h>

static sluice_dataset *dataset_of(const sl_store *store)
{
    return store->edition->partition->dataset;
}

/* Whether the batch can come back, or is no longer wanted, as after a merge. */
static bool may_go_unkept(const sl_store *store)
{
    return store->edition->keeps == SL_KEEPS_NOTHING ||
           sl_partition_can_rebuild(store->edition->partition);
}

static sluice_status does_not_fit(const sl_store *store, sluice_level level, const char *what)
{
    const sl_tier *tier = sl_cache_tier(dataset_of(store)->cache, level);
    const char *whose =
        store->edition->partition->is_appended ? "appended batches'" : "a one-shot stream's";
    if (tier->arena.budget.limit == UINT64_MAX)
        return SL_FAIL(store->call, SLUICE_NO_MEMORY, "out of memory for %s %s", whose, what);
    return SL_FAIL(store->call, SLUICE_NO_MEMORY,
                   "the memory budget of %" PRIu64 " bytes cannot hold %s %s, "
                   "which can be neither spilled nor recomputed",
                   tier->arena.budget.limit, whose, what);
}

static bool make_room_for_record(const sl_store *store, sluice_level level, size_t size)
{
    sl_tier *tier = sl_cache_tier(dataset_of(store)->cache, level);
    if (sl_edition_can_shelve(store->edition, level))
        return sl_tier_make_room_for_spillable(tier, size, store->previous_use);
    if (!may_go_unkept(store))
        return sl_tier_make_room_for_statistics(tier, size, SL_MUST_FIT);

    /* A partition that must be whole gives up its own chunks before it takes those of a better. */
    if (!(level & SLUICE_USE_DISK) && !store->edition->saved) {
        if (sl_tier_make_room(tier, size, store->previous_use))
            return true;
        if (store->edition->keeps == SL_KEEPS_CHUNKS)
            sl_partition_drop_chunks(store->edition->partition);
    }
    return sl_tier_make_room_for_statistics(tier, size, store->previous_use);
}

static sluice_status spill(const sl_store *store, sl_cached_chunk *chunk, const void *bytes)
{
    bool full = false;
    const sluice_status status = sl_cached_spill(store->call, chunk, bytes, &full);
    if (status == SLUICE_OK || !full || !may_go_unkept(store))
        return status;
    sl_partition_drop_chunks_with(chunk->record);
    return SLUICE_OK;
}

static sluice_status store_chunk(const sl_store *store, sl_cached_chunk *chunk, const void *bytes)
{
    const sluice_level level = chunk->record->level;
    const bool has_disk = level & SLUICE_USE_DISK;
    const bool must_fit = !has_disk && !may_go_unkept(store);
    if (!(level & SLUICE_DESERIALIZED))
        SL_TRY(sl_cached_compress(store->call, store->codec, chunk, &bytes));

    const bool replicated = sl_level_copies(level) > 1;
    if (replicated)
        SL_TRY(spill(store, chunk, bytes));
    if (store->edition->keeps != SL_KEEPS_CHUNKS)
        return SLUICE_OK;

    if (level & SLUICE_USE_MEMORY && !(store->no_retain && has_disk) &&
        sl_cached_admit(chunk, bytes, must_fit ? SL_MUST_FIT : store->previous_use))
        return SLUICE_OK;
    if (has_disk)
        return replicated ? SLUICE_OK : spill(store, chunk, bytes);
    if (!may_go_unkept(store))
        return does_not_fit(store, level, "rows");
    sl_partition_drop_chunks_with(chunk->record);
    return SLUICE_OK;
}

static sluice_status store_chunks(const sl_store *store, const sl_draft *draft, sl_record *record)
{
    for (uint32_t i = 0; i < record->chunk_count; i++) {
        sl_cached_chunk *chunk = &record->chunks[i];
        if (draft->chunks[chunk->column].data && store->edition->keeps == SL_KEEPS_CHUNKS)
            SL_TRY(store_chunk(store, chunk, draft->chunks[chunk->column].data));
    }
    return SLUICE_OK;
}

static sluice_status keep_nothing(const sl_store *store)
{
    if (store->edition->keeps != SL_KEEPS_NOTHING)
        sl_partition_forget(store->edition->partition);
    return SLUICE_OK;
}

/* Not locked. */
static sluice_status pack(const sl_store *store, const sl_draft *draft, sl_buffer *bytes)
{
    const sl_directory *directory = &draft->directory;
    SL_TRY(sl_shelf_begin(store->call, bytes, directory));
    for (uint32_t column = 0; column < directory->columns; column++) {
        const sl_shelf_line line = {directory->stats[column], directory->entries[column]};
        SL_TRY(sl_shelf_add(store->call, store->codec, bytes, column, line,
                            draft->chunks[column].data));
    }
    return SLUICE_OK;
}

static sluice_status write_shelf(const sl_store *store, const sl_draft *draft, sluice_level level,
                                 bool *full, sl_shelf **shelf)
{
    sluice_cache *cache = dataset_of(store)->cache;
    sl_buffer bytes = {0};
    sl_unlock(&cache->monitor);
    sluice_status status = pack(store, draft, &bytes);
    sl_lock(&cache->monitor);
    if (status == SLUICE_OK)
        status = sl_shelf_write(store->call, &cache->spill, &bytes, draft->directory.columns,
                                sl_level_copies(level), full, shelf);
    sl_unlock(&cache->monitor);
    sl_buffer_free(cache->context, &bytes);
    sl_lock(&cache->monitor);
    return status;
}

static sluice_status store_on_shelf(const sl_store *store, const sl_draft *draft,
                                    sluice_level level, sl_record **record)
{
    sl_makings makings = {&draft->directory, draft->first_row, .shelf = NULL};
    bool full = false;
    const sluice_status status = write_shelf(store, draft, level, &full, &makings.shelf);
    if (status != SLUICE_OK) {
        const bool lacks_room = full || status == SLUICE_NO_MEMORY;
        return lacks_room && may_go_unkept(store) ? keep_nothing(store) : status;
    }
    *record = sl_record_create_stub(store->call, store->edition, level, &makings);
    sl_shelf_release(&dataset_of(store)->cache->spill, makings.shelf);
    return *record ? SLUICE_OK : SLUICE_NO_MEMORY;
}

sluice_status sl_store_batch(const sl_store *store, const sl_draft *draft, sl_record **record)
{
    sl_edition *edition = store->edition;
    const sluice_level level = sl_dataset_keeping_level(dataset_of(store));
    *record = NULL;
    if (edition->keeps == SL_KEEPS_NOTHING)
        return SLUICE_OK;

    sl_partition_touch(edition->partition);
    const sl_makings makings = {&draft->directory, draft->first_row, .chunks = draft->chunks};
    if (!make_room_for_record(store, level, sl_record_size(level, &makings))) {
        if (sl_edition_can_shelve(store->edition, level))
            return store_on_shelf(store, draft, level, record);
        return may_go_unkept(store) ? keep_nothing(store)
                                    : does_not_fit(store, level, "statistics");
    }
    sl_record *made = sl_record_create(edition, level, &makings);
    if (!made)
        return SL_FAIL(store->call, SLUICE_NO_MEMORY, "out of memory for a batch's statistics");

    const sluice_status status = made->saved ? sl_dictionaries_find_saved(store->call, made)
                                             : store_chunks(store, draft, made);
    if (status == SLUICE_OK)
        *record = made;
    else
        sl_record_abandon(made);
    return status;
}

static sluice_status place_loose(const sl_store *store, sl_cached_chunk *chunk, const void *bytes)
{
    const sluice_level level = chunk->record->level;
    bool full;
    if (!(level & SLUICE_DESERIALIZED))
        SL_TRY(sl_cached_compress(store->call, store->codec, chunk, &bytes));
    if (sl_level_copies(level) > 1)
        SL_TRY(sl_cached_spill(store->call, chunk, bytes, &full));
    if ((level & SLUICE_USE_MEMORY && sl_cached_admit(chunk, bytes, store->previous_use)) ||
        chunk->on_disk)
        return SLUICE_OK;
    if (level & SLUICE_USE_DISK)
        return sl_cached_spill(store->call, chunk, bytes, &full);
    return SL_FAIL(store->call, SLUICE_NO_MEMORY,
                   "the memory budget of %" PRIu64 " bytes has no room for a shared dictionary",
                   sl_record_tier(chunk->record)->arena.budget.limit);
}

sluice_status sl_store_loose(const sl_store *store, const sl_record *like, sluice_level level,
                             const sl_entry *entry, const void *plain, sl_record **record)
{
    SL_NEW(*record, sl_record_create_loose(store->call, like, level, entry));
    const sluice_status status = place_loose(store, (*record)->chunks, plain);
    if (status != SLUICE_OK)
        sl_record_abandon(*record);
    return status;
}
