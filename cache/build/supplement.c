#include "cache/build/supplement.h"

#include "cache/build/sharing.h"

sl_edition *sl_supplement_target(const sl_edition *supplement)
{
    sl_edition *current = supplement->partition->current;
    return current && current->serial == supplement->supplements &&
                   current->keeps == SL_KEEPS_CHUNKS
               ? current
               : NULL;
}

static bool lacks(const sl_record *record, uint32_t column)
{
    return record && sl_entry_is_absent(&record->directory.entries[column]);
}

/* Supplements go from a partition's start, so its last record has the fewest columns. */
void sl_supplement_choose(sl_edition *supplement, const sl_columns *wanted, size_t batch)
{
    const sl_edition *target = supplement->partition->current;
    const sl_record *next = sl_edition_record(target, batch), *last = NULL;
    for (size_t later = target->published; !last && later > batch; later--)
        last = sl_edition_record(target, later - 1);
    for (uint32_t i = 0; i < wanted->count; i++)
        if (lacks(next, wanted->list[i]) || lacks(last, wanted->list[i]))
            sl_columns_add(supplement->columns, &wanted->list[i], 1);
}

/* Yields. */
static sluice_status add_column(const sl_store *store, const sl_draft *draft, sl_record *record,
                                uint32_t column)
{
    sl_record *loose;
    SL_TRY(sl_store_loose(store, record, record->level, &draft->directory.entries[column],
                          draft->chunks[column].data, &loose));
    while (loose->users > 1) /* it is being spilled */
        sl_wait(&record->dataset->cache->monitor);
    if (record->keeps == SL_KEEPS_CHUNKS && lacks(record, column) &&
        sl_record_suits(loose, record->dataset->level)) {
        sl_sharing_offer_again(record);
        sl_record_adopt(record, column, loose, &draft->directory.stats[column]);
    }
    sl_record_abandon(loose);
    return SLUICE_OK;
}

void sl_supplement_store(const sl_store *store, const sl_draft *draft)
{
    const sl_columns *columns = store->edition->columns;
    const sl_edition *target = sl_supplement_target(store->edition);
    sl_record *record = target ? sl_edition_record(target, draft->batch) : NULL;
    if (!record)
        return;
    sl_record_retain(record);
    sl_partition_touch(target->partition);
    for (uint32_t i = 0; i < columns->count && record->keeps == SL_KEEPS_CHUNKS; i++)
        if (lacks(record, columns->list[i]) &&
            add_column(store, draft, record, columns->list[i]) != SLUICE_OK)
            sl_partition_drop_chunks_with(record);
    sl_record_release(record);
}
