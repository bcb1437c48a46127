#include "cache/dataset/load.h"

#include "cache/dataset/dictionary.h"

typedef struct held_dictionary {
    uint64_t checksum;
    sl_buffer plain;
} held_dictionary;

void sl_loader_reset(sluice_context *context, sl_loader *loader)
{
    sl_pool_reset(context, &loader->pool);
    loader->intact = NULL;
}

void sl_loader_free(sluice_context *context, sl_loader *loader)
{
    sl_codec_free(context, &loader->codec);
    sl_pool_free(context, &loader->pool);
    sl_buffer_free(context, &loader->directory);
    held_dictionary *held = (held_dictionary *)loader->dictionaries.data;
    for (size_t i = 0; i < loader->dictionaries.size / sizeof *held; i++)
        sl_buffer_free(context, &held[i].plain);
    sl_buffer_free(context, &loader->dictionaries);
}

/* Without data unless the loader has it. */
static sl_shared_bytes find_held(const sl_loader *loader, uint32_t column, const sl_entry *entry)
{
    const held_dictionary *held = (const held_dictionary *)loader->dictionaries.data;
    const bool is_held = column < loader->dictionaries.size / sizeof *held &&
                         held[column].checksum == entry->checksum &&
                         held[column].plain.size == entry->size;
    return (sl_shared_bytes){is_held ? held[column].plain.data : NULL, entry->size,
                             entry->checksum};
}

/* A dictionary is read into a pool of its own, so that those of many columns do not pile up. */
static sl_pool set_pool_aside(sl_loader *loader)
{
    const sl_pool aside = loader->pool;
    loader->pool = (sl_pool){0};
    return aside;
}

/* Not locked. */
static void put_pool_back(const sl_call *call, sl_loader *loader, sl_pool aside)
{
    sl_pool_free(call->context, &loader->pool);
    loader->pool = aside;
}

/* Not locked. Moves a dictionary out of the pool. */
static sluice_status hold(const sl_call *call, sl_loader *loader, uint32_t column,
                          sl_shared_bytes *dictionary)
{
    SL_TRY(sl_buffer_pad(call, &loader->dictionaries, (column + 1) * sizeof(held_dictionary)));
    held_dictionary *held = (held_dictionary *)loader->dictionaries.data + column;
    held->plain.size = 0;
    held->checksum = dictionary->checksum;
    SL_TRY(sl_buffer_append(call, &held->plain, dictionary->data, dictionary->size));
    dictionary->data = held->plain.data;
    return SLUICE_OK;
}

static sluice_status allocate_forms(const sl_call *call, sl_loader *loader, sl_chunk_forms *bytes)
{
    bytes->stored = bytes->plain = sl_pool_take(call, &loader->pool, bytes->entry.size);
    if (bytes->plain && sl_entry_is_compressed(&bytes->entry))
        bytes->stored = sl_pool_take(call, &loader->pool, bytes->entry.stored_size);
    return bytes->stored ? SLUICE_OK : SLUICE_NO_MEMORY;
}

/* Not locked. Where a blob can be scanned in its file's mapping, or NULL. */
static const uint8_t *find_in_place(sl_loader *loader, const sl_saved *saved, const sl_entry *entry)
{
    const uint8_t *plain = sl_entry_in_place(entry, saved->mapping);
    if (plain && loader->intact != saved && !sl_saved_is_intact(saved))
        return NULL;
    if (plain)
        loader->intact = saved;
    return plain;
}

static sluice_status read_saved(const sl_call *call, sl_loader *loader, const sl_saved *saved,
                                const sl_blob *blob, const void **plain)
{
    sl_chunk_forms bytes = {.entry = *blob->entry};
    SL_TRY(allocate_forms(call, loader, &bytes));
    *plain = bytes.plain;
    return sl_saved_load(call, saved, &loader->codec, blob, bytes.stored, bytes.plain);
}

sluice_status sl_load_saved(const sl_call *call, sl_loader *loader, const sl_saved *saved,
                            const sl_directory *directory, uint32_t column, sl_chunk_bytes *chunk)
{
    const sl_entry *entry = &directory->entries[column];
    *chunk = (sl_chunk_bytes){.size = entry->size};
    if (entry->dictionary) {
        const sl_blob blob =
            sl_dictionary_blob(&saved->contents.dictionaries[entry->dictionary - 1]);
        chunk->dictionary = find_held(loader, column, blob.entry);
        if (!chunk->dictionary.data) {
            const sl_pool aside = set_pool_aside(loader);
            sluice_status status = read_saved(call, loader, saved, &blob, &chunk->dictionary.data);
            if (status == SLUICE_OK)
                status = hold(call, loader, column, &chunk->dictionary);
            put_pool_back(call, loader, aside);
            SL_TRY(status);
        }
    }
    const sl_blob blob = sl_chunk_blob(directory, column, chunk->dictionary);
    chunk->data = find_in_place(loader, saved, entry);
    if (chunk->data)
        return sl_saved_check_in_place(call, saved, &blob, chunk->data);
    return read_saved(call, loader, saved, &blob, &chunk->data);
}

static sluice_status load_from_memory(const sl_call *call, sl_loader *loader,
                                      sl_cached_chunk *chunk, sl_loaded *loaded)
{
    sluice_cache *cache = sl_record_dataset(chunk->record)->cache;
    const void *memory = sl_cached_pin(chunk);
    if (!loader->no_retain)
        sl_cached_touch(chunk);
    if (chunk->record->level & SLUICE_DESERIALIZED ||
        !sl_entry_is_compressed(sl_cached_entry(chunk))) {
        loaded->chunk.data = memory;
        loaded->pins.chunk = chunk;
        return SLUICE_OK;
    }

    const sl_entry entry = *sl_cached_entry(chunk);
    sl_unlock(&cache->monitor);
    void *plain = sl_pool_take(call, &loader->pool, entry.size);
    const sluice_status status =
        plain ? sl_codec_expand(call, &loader->codec, &entry, memory, plain) : SLUICE_NO_MEMORY;
    sl_lock(&cache->monitor);
    sl_cached_unpin(chunk);
    loaded->chunk.data = plain;
    return status;
}

/* Leaves `loaded` without data unless the chunk can be scanned in a mapping. */
static sluice_status load_in_place(const sl_call *call, sl_loader *loader, sl_cached_chunk *chunk,
                                   const sl_blob *blob, sl_loaded *loaded)
{
    const sl_saved *saved = chunk->record->saved;
    const uint8_t *plain = saved ? sl_entry_in_place(blob->entry, saved->mapping) : NULL;
    const bool is_checked = chunk->in_place;
    if (plain && (!is_checked || loader->intact != saved)) {
        sl_monitor *monitor = &sl_record_dataset(chunk->record)->cache->monitor;
        sl_unlock(monitor);
        plain = find_in_place(loader, saved, blob->entry);
        const sluice_status status =
            plain && !is_checked ? sl_saved_check_in_place(call, saved, blob, plain) : SLUICE_OK;
        sl_lock(monitor);
        SL_TRY(status);
        chunk->in_place = plain != NULL;
    }
    loaded->chunk.data = plain;
    loaded->from_disk = plain && !is_checked;
    return SLUICE_OK;
}

/* A chunk on its way from a disk. */
typedef struct arrival {
    sl_codec *codec;
    sl_chunk_forms bytes;
} arrival;

static sluice_status restore(const sl_call *call, void *state, const void *stored)
{
    const arrival *chunk = state;
    return sl_codec_restore(call, chunk->codec, &chunk->bytes.entry, stored, chunk->bytes.plain);
}

/* Not locked. Tries the copies, and then the saved file, if there is one. */
static sluice_status read_any(const sl_call *call, sl_loader *loader, const sl_record *record,
                              const sl_blob *blob, const sl_stretch *stretch, arrival *chunk)
{
    const sl_chunk_forms *bytes = &chunk->bytes;
    SL_TRY(allocate_forms(call, loader, &chunk->bytes));
    const sluice_status status = sl_copies_read(call, stretch, bytes->stored, restore, chunk);
    if (status == SLUICE_OK || status == SLUICE_NO_MEMORY || !record->saved)
        return status;
    SL_TRY(sl_saved_load(call, record->saved, &loader->codec, blob, bytes->stored, bytes->plain));
    sl_copies_repair(stretch, stretch->count, bytes->stored);
    return SLUICE_OK;
}

/* No copy could be read. */
static sluice_status give_up(const sl_call *call, const sl_record *record, sluice_status status,
                             bool *lost)
{
    sluice_dataset *dataset = sl_record_dataset(record);
    if (status == SLUICE_NO_MEMORY || record->saved)
        return status;
    if (sl_record_can_rebuild(record) || record->keeps != SL_KEEPS_CHUNKS) {
        sl_partition_drop_chunks_with(record);
        *lost = true;
        return SLUICE_DATA_LOST;
    }
    if (status != SLUICE_CORRUPT)
        return status;
    sl_dataset_lose(dataset, call->error->message);
    return sl_dataset_check(call, dataset);
}

static sluice_status was_dropped(const sl_call *call)
{
    return SL_FAIL(call, SLUICE_CORRUPT, "a chunk was dropped");
}

/* Not locked. */
static sluice_status read_lines(const sl_call *call, sl_loader *loader, const sl_shelf *shelf,
                                size_t turn, const uint32_t *columns, uint32_t count,
                                sl_directory *directory)
{
    const size_t size = sl_directory_size(shelf->columns);
    SL_TRY(sl_buffer_pad(call, &loader->directory, size + sizeof(sl_shelf_page)));
    sl_shelf_page *page = (sl_shelf_page *)(loader->directory.data + size);
    const sl_directory room = sl_directory_at(loader->directory.data, shelf->columns);
    uint32_t last_page = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t column = columns ? columns[i] : i;
        if (column / SL_PAGE_COLUMNS != last_page)
            SL_TRY(sl_shelf_read_page(call, shelf, turn, column, page));
        last_page = column / SL_PAGE_COLUMNS;
        room.stats[column] = page->lines[column % SL_PAGE_COLUMNS].stats;
        room.entries[column] = page->lines[column % SL_PAGE_COLUMNS].entry;
    }
    directory->stats = room.stats;
    directory->entries = room.entries;
    return SLUICE_OK;
}

sluice_status sl_load_directory(const sl_call *call, sl_loader *loader, sl_record *record,
                                const uint32_t *columns, uint32_t count, sl_directory *directory,
                                bool *lost)
{
    *directory = record->directory;
    *lost = false;
    if (!sl_record_is_stub(record) || count == 0)
        return SLUICE_OK;
    if (!record->shelf)
        return give_up(call, record, was_dropped(call), lost);

    sl_monitor *monitor = &sl_record_dataset(record)->cache->monitor;
    const size_t turn = ++record->shelf->turn;
    sl_unlock(monitor);
    const sluice_status status =
        read_lines(call, loader, record->shelf, turn, columns, count, directory);
    sl_lock(monitor);
    return status == SLUICE_OK ? SLUICE_OK : give_up(call, record, status, lost);
}

static sl_stretch stretch_on(const sl_shelf *shelf, const sl_entry *entry)
{
    return (sl_stretch){shelf->copies, shelf->copy_count, shelf->turn, entry->offset,
                        entry->stored_size};
}

/* `cached` is NULL for a stub. */
static sluice_status load_from_disk(const sl_call *call, sl_loader *loader, sl_record *record,
                                    sl_cached_chunk *cached, const sl_blob *blob, sl_loaded *loaded)
{
    sl_monitor *monitor = &sl_record_dataset(record)->cache->monitor;
    const sl_stretch stretch =
        cached ? sl_cached_next_stretch(cached) : stretch_on(record->shelf, blob->entry);
    arrival chunk = {&loader->codec, {.entry = *blob->entry}};
    sl_unlock(monitor);
    const sluice_status status = read_any(call, loader, record, blob, &stretch, &chunk);
    sl_lock(monitor);
    SL_TRY(status);
    if (cached && !loader->no_retain)
        sl_cached_keep(cached, &chunk.bytes);
    loaded->chunk.data = chunk.bytes.plain;
    loaded->from_disk = true;
    return SLUICE_OK;
}

static sluice_status load_cached(const sl_call *call, sl_loader *loader, sl_cached_chunk *chunk,
                                 const sl_blob *blob, sl_loaded *loaded)
{
    if (chunk->in_memory)
        return load_from_memory(call, loader, chunk, loaded);
    if (!chunk->on_disk && !chunk->record->saved)
        return was_dropped(call);
    return load_from_disk(call, loader, chunk->record, chunk, blob, loaded);
}

/* `loaded` has the dictionary already, if it is to have one. */
static sluice_status load_column(const sl_call *call, sl_loader *loader, sl_record *record,
                                 const sl_directory *directory, uint32_t column, sl_loaded *loaded)
{
    const sl_blob blob = sl_chunk_blob(directory, column, loaded->chunk.dictionary);
    loaded->chunk.size = blob.entry->size;
    if (sl_record_is_stub(record))
        return load_from_disk(call, loader, record, NULL, &blob, loaded);
    sl_cached_chunk *chunk = sl_record_chunk(record, column);
    if (chunk) {
        SL_TRY(load_in_place(call, loader, chunk, &blob, loaded));
        return loaded->chunk.data ? SLUICE_OK : load_cached(call, loader, chunk, &blob, loaded);
    }
    if (record->keeps != SL_KEEPS_CHUNKS) /* its dictionary may be gone */
        return was_dropped(call);
    loaded->chunk.data = sl_record_tiny_chunk(record, column);
    return SLUICE_OK;
}

/* The caller is a user of `record`, which is or was the dictionary's. */
static sluice_status load_dictionary(const sl_call *call, sl_loader *loader, sl_record *record,
                                     uint32_t column, sl_loaded *loaded)
{
    sl_monitor *monitor = &sl_record_dataset(record)->cache->monitor;
    sl_cached_chunk *chunk = record->chunks;
    const sl_blob blob = {.entry = sl_cached_entry(chunk), .column = column};
    sl_shared_bytes *bytes = &loaded->chunk.dictionary;
    *bytes = find_held(loader, column, blob.entry);
    if (bytes->data) {
        if (chunk->in_memory && !loader->no_retain)
            sl_cached_touch(chunk);
        return SLUICE_OK;
    }
    sl_loaded own = {0};
    SL_TRY(load_in_place(call, loader, chunk, &blob, &own));
    bytes->data = own.chunk.data;
    if (bytes->data)
        return SLUICE_OK;
    const sl_pool aside = set_pool_aside(loader);
    sluice_status status = load_cached(call, loader, chunk, &blob, &own);
    if (status == SLUICE_OK && own.from_disk && chunk->in_memory &&
        record->level & SLUICE_DESERIALIZED) /* it has been kept, so it needs no copy */
        status = load_from_memory(call, loader, chunk, &own);
    bytes->data = own.chunk.data;
    if (own.pins.chunk)
        loaded->pins.dictionary = sl_record_retain(record)->chunks;
    if (own.pins.chunk && !own.from_disk) {
        loader->pool = aside;
        return SLUICE_OK;
    }
    sl_unlock(monitor);
    if (status == SLUICE_OK && !own.pins.chunk)
        status = hold(call, loader, column, bytes);
    put_pool_back(call, loader, aside);
    sl_lock(monitor);
    return status;
}

sluice_status sl_load_chunk(const sl_call *call, sl_loader *loader, sl_record *record,
                            const sl_directory *directory, uint32_t column, sl_loaded *loaded)
{
    *loaded = (sl_loaded){0};
    const sluice_status status = load_column(call, loader, record, directory, column, loaded);
    return status == SLUICE_OK || record->is_loose ? status
                                                   : give_up(call, record, status, &loaded->lost);
}

sluice_status sl_load_for_query(const sl_call *call, sl_loader *loader, sl_record *record,
                                const sl_directory *directory, uint32_t column, sl_loaded *loaded)
{
    const sl_cached_dictionary *dictionary = sl_record_dictionary(record, column);
    sluice_status status = SLUICE_OK;
    *loaded = (sl_loaded){0};
    if (dictionary) {
        sl_record *own = sl_record_retain(dictionary->record);
        status = load_dictionary(call, loader, own, column, loaded);
        sl_record_release(own);
    }
    if (status == SLUICE_OK)
        status = load_column(call, loader, record, directory, column, loaded);
    if (status == SLUICE_OK)
        return SLUICE_OK;
    sl_unload(&loaded->pins);
    return give_up(call, record, status, &loaded->lost);
}

void sl_unload(sl_pins *pins)
{
    if (pins->chunk)
        sl_cached_unpin(pins->chunk);
    if (pins->dictionary) {
        sl_cached_unpin(pins->dictionary);
        sl_record_release(pins->dictionary->record);
    }
    *pins = (sl_pins){0};
}
