#include "cache/dataset/evictor.h"

#include "cache/dataset/shelve.h"

/* Whether evicting it as it is would lose rows that are still wanted. */
static bool is_only_copy(const sl_cached_chunk *chunk)
{
    return chunk->record->keeps == SL_KEEPS_CHUNKS && !chunk->on_disk && !chunk->record->saved;
}

/* A dictionary cannot be rebuilt on its own. It goes when the chunks that have it do. */
static bool may_lose(const sl_cached_chunk *chunk)
{
    return sl_record_can_rebuild(chunk->record) &&
           !(chunk->record->is_loose && is_only_copy(chunk));
}

static sl_prospect appraise_chunk(const sl_use *use, uint64_t *when)
{
    const sl_cached_chunk *chunk = SL_OWNER(use, const sl_cached_chunk, use);
    const bool has_disk = sl_dataset_keeping_level(chunk->record->dataset) & SLUICE_USE_DISK;
    const bool is_precious = !chunk->on_disk && !may_lose(chunk);
    if (is_precious && !has_disk)
        return SL_MUST_STAY;
    if (is_only_copy(chunk) && !has_disk)
        *when = SL_MAX(*when, chunk->record->partition->used);
    if (chunk->slot.pins > 0 || chunk->busy)
        return SL_IN_USE;
    return is_precious ? SL_NEEDS_DISK : SL_MAY_GO;
}

static uint64_t chunks_in_memory(const sl_partition *partition)
{
    const sl_edition *edition = partition->current;
    uint64_t count = 0;
    for (size_t batch = 0; edition && batch < edition->published; batch++) {
        const sl_record *record = sl_edition_record(edition, batch);
        count += record ? sl_record_in_memory(record) : 0;
    }
    return count;
}

static sluice_status evict_chunk(sl_use *use, sluice_error *error)
{
    sl_cached_chunk *chunk = SL_OWNER(use, sl_cached_chunk, use);
    sl_record *record = sl_record_retain(chunk->record);
    sluice_dataset *dataset = sl_record_dataset(record);
    const sl_call call = sl_call_on(dataset->cache->context, error);
    const bool must_spill =
        is_only_copy(chunk) && sl_dataset_keeping_level(dataset) & SLUICE_USE_DISK;
    const sluice_status status = must_spill ? sl_cached_spill_from_memory(&call, chunk) : SLUICE_OK;

    const bool loses_rows = is_only_copy(chunk);
    if (chunk->slot.pins == 0 && (!loses_rows || may_lose(chunk))) {
        sl_history_count_evictions(&dataset->history, loses_rows
                                                          ? chunks_in_memory(record->partition)
                                                          : record->keeps == SL_KEEPS_CHUNKS);
        if (loses_rows)
            sl_partition_drop_chunks_with(record);
        sl_cached_vacate(chunk);
    }
    sl_record_release(record);
    return status;
}

static sl_prospect appraise_statistics(sl_use *use, const sl_tier *tier)
{
    sl_edition_use *statistics = SL_OWNER(use, sl_edition_use, use);
    const sl_edition *edition = statistics->edition;
    const sluice_level level = sl_dataset_keeping_level(edition->partition->dataset);
    for (; statistics->first < edition->published; statistics->first++) {
        const sl_record *record = sl_edition_record(edition, statistics->first);
        if (!record || sl_record_is_stub(record) || sl_record_tier(record) != tier)
            continue;
        if (sl_partition_can_rebuild(edition->partition))
            return SL_MAY_GO;
        return sl_edition_can_shelve(edition, level) ? SL_NEEDS_DISK : SL_MUST_STAY;
    }
    return SL_MUST_STAY;
}

/* Shelves one batch, or else forgets the whole partition if that loses nothing. */
static sluice_status evict_statistics(sl_use *use, sluice_error *error)
{
    const sl_edition_use *statistics = SL_OWNER(use, sl_edition_use, use);
    sl_edition *edition = statistics->edition;
    sl_partition *partition = edition->partition;
    if (!sl_edition_can_shelve(edition, sl_dataset_keeping_level(partition->dataset))) {
        sl_partition_forget(partition);
        return SLUICE_OK;
    }

    /* The record keeps the dataset alive, which this thread holds no reference to. */
    sl_record *record = sl_record_retain(sl_edition_record(edition, statistics->first));
    const sl_call call = sl_call_on(record->context, error);
    sl_edition_join(edition);
    const sluice_status status = sl_shelve(&call, edition, statistics->first);
    if (status != SLUICE_OK && edition == partition->current && sl_partition_can_rebuild(partition))
        sl_partition_forget(partition);
    sl_edition_leave(edition);
    sl_record_release(record);
    return status;
}

const sl_evictor sl_dataset_evictor = {appraise_chunk, evict_chunk, appraise_statistics,
                                       evict_statistics};
