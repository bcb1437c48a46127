#include "cache/dataset/shelve.h"

/* A batch on its way to a shelf. */
typedef struct packing {
    const sl_call *call;
    sl_record *record;
    sl_loader loader;
    sl_buffer bytes;
} packing;

static sluice_status pack_chunk(packing *work, uint32_t column)
{
    sl_record *record = work->record;
    sl_monitor *monitor = &sl_record_dataset(record)->cache->monitor;
    const sl_directory *directory = &record->directory;
    sl_loaded loaded;
    SL_TRY(sl_load_chunk(work->call, &work->loader, record, directory, column, &loaded));

    const sl_shelf_line line = {directory->stats[column], directory->entries[column]};
    sl_unlock(monitor);
    const sluice_status status = sl_shelf_add(work->call, &work->loader.codec, &work->bytes, column,
                                              line, loaded.chunk.data);
    sl_loader_reset(work->call->context, &work->loader);
    sl_lock(monitor);
    sl_unload(&loaded.pins);
    return status;
}

static sluice_status pack_and_write(packing *work, sl_shelf **shelf)
{
    const sl_record *record = work->record;
    sluice_cache *cache = sl_record_dataset(record)->cache;
    sl_unlock(&cache->monitor);
    const sluice_status status = sl_shelf_begin(work->call, &work->bytes, &record->directory);
    sl_lock(&cache->monitor);
    SL_TRY(status);
    for (uint32_t column = 0; column < record->directory.columns; column++)
        SL_TRY(pack_chunk(work, column));
    bool full;
    return sl_shelf_write(work->call, &cache->spill, &work->bytes, record->directory.columns,
                          sl_level_copies(record->level), &full, shelf);
}

static sluice_status find_shelf(const sl_call *call, sl_record *record, sl_shelf **shelf)
{
    *shelf = sl_shelf_retain(record->shelf);
    if (*shelf)
        return SLUICE_OK;
    sl_monitor *monitor = &sl_record_dataset(record)->cache->monitor;
    packing work = {call, record, .loader.no_retain = true};
    const sluice_status status = pack_and_write(&work, shelf);
    sl_unlock(monitor);
    sl_loader_free(call->context, &work.loader);
    sl_buffer_free(call->context, &work.bytes);
    sl_lock(monitor);
    return status;
}

/* Puts `record` in the place of `old`, or gives it up. A change of level may have passed `old` by,
 * and would not come back for a record that suited less. */
static bool exchange(sl_edition *edition, size_t batch, const sl_record *old, sl_record *record)
{
    const sluice_level level = sl_dataset_keeping_level(edition->partition->dataset);
    const bool is_wanted = edition->keeps == SL_KEEPS_CHUNKS &&
                           sl_edition_record(edition, batch) == old &&
                           (sl_record_suits(record, level) || !sl_record_suits(old, level));
    if (is_wanted)
        sl_edition_replace(edition, batch, record);
    else
        sl_record_abandon(record);
    return is_wanted;
}

sluice_status sl_shelve(const sl_call *call, sl_edition *edition, size_t batch)
{
    sl_record *old = sl_edition_record(edition, batch);
    sl_shelf *shelf;
    SL_TRY(find_shelf(call, old, &shelf));
    const sl_makings makings = {&old->directory, old->first_row, .shelf = shelf};
    sl_record *stub = sl_record_create_stub(call, edition, old->level, &makings);
    sl_shelf_release(&sl_record_dataset(old)->cache->spill, shelf);
    if (!stub)
        return SLUICE_NO_MEMORY;
    if (sl_record_copy_dictionaries(call, stub, old->dictionaries) != SLUICE_OK) {
        sl_record_abandon(stub);
        return SLUICE_NO_MEMORY;
    }
    if (exchange(edition, batch, old, stub)) {
        sl_history_count_evictions(&sl_record_dataset(old)->history, sl_record_in_memory(old));
        sl_record_release(stub);
    }
    return SLUICE_OK;
}

void sl_unshelve(const sl_call *call, sl_loader *loader, sl_edition *edition, size_t batch,
                 uint64_t previous_use, sl_record **stub)
{
    sl_record *old = *stub;
    sl_tier *tier = sl_record_tier(old);
    sl_directory directory = old->directory;
    const sl_makings makings = {&directory, old->first_row, .shelf = old->shelf};
    const size_t size = sl_record_size(old->level, &makings);
    bool lost;
    if (old->keeps != SL_KEEPS_CHUNKS ||
        !sl_tier_make_room_for_spillable(tier, size, previous_use) ||
        sl_load_directory(call, loader, old, NULL, directory.columns, &directory, &lost) !=
            SLUICE_OK ||
        sl_budget_room(&tier->arena.budget) < size)
        return;
    sl_record *record = sl_record_create(edition, old->level, &makings);
    const sl_call for_cache = sl_call_on(old->context, call->error);
    if (!record ||
        sl_record_copy_dictionaries(&for_cache, record, old->dictionaries) != SLUICE_OK) {
        sl_record_abandon(record);
        return;
    }
    if (!exchange(edition, batch, old, record))
        return;
    sl_partition_touch(edition->partition);
    sl_record_release(old);
    *stub = record;
}
