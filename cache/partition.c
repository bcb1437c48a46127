#include "cache/partition.h"

#include "cache/dataset.h"
#include "cache/feed.h"
#include "cache/record.h"

#include <string.h>

static sl_monitor *monitor_of(const sl_partition *partition)
{
    return &partition->dataset->cache->monitor;
}

size_t sl_partition_index(const sl_partition *partition)
{
    return (size_t)(partition - partition->dataset->partitions);
}

sluice_status sl_edition_create(const sl_call *call, sl_partition *partition, sl_edition **edition)
{
    sl_edition *made = sl_alloc(call, sizeof *made);
    if (!made)
        return SLUICE_NO_MEMORY;
    made->partition = partition;
    made->context = call->context;
    const sluice_status status = sl_feed_create(call, partition, &made->feed);
    if (status == SLUICE_OK)
        *edition = made;
    else
        sl_edition_free(made);
    return status;
}

void sl_edition_free(sl_edition *edition)
{
    sl_feed_free(edition->feed);
    sl_free(edition->context, edition, sizeof *edition);
}

static void free_edition_later(sl_chore *chore)
{
    sl_edition_free(SL_OWNER(chore, sl_edition, chore));
}

static void free_feed_later(sl_chore *chore)
{
    sl_feed_free(SL_OWNER(chore, sl_feed, chore));
}

/* Lets go of whatever an edition no longer needs. */
static void settle(sl_edition *edition)
{
    sl_partition *partition = edition->partition;
    if (edition->readers > 0)
        return;
    if (edition != partition->current) {
        sl_defer(monitor_of(partition), &edition->chore, free_edition_later);
    } else if (edition->feed && (edition->complete || sl_dataset_has_lineage(partition->dataset))) {
        sl_defer(monitor_of(partition), &edition->feed->chore, free_feed_later);
        edition->feed = NULL;
    }
}

void sl_edition_begin(sl_edition *edition, bool current)
{
    sl_partition *partition = edition->partition;
    edition->serial = ++partition->last_serial;
    edition->generation = partition->generation;
    edition->keeps = current ? SL_KEEPS_CHUNKS : SL_KEEPS_NOTHING;
    edition->recomputes = partition->opened && partition->dataset->origin.kind != SL_FROM_FILE;
    partition->dataset->history.recomputes += edition->recomputes;
    partition->opened = true;
    if (current) {
        sl_partition_forget(partition);
        partition->current = edition;
    }
}

void sl_edition_leave(sl_edition *edition)
{
    edition->readers--;
    settle(edition);
}

bool sl_edition_is_open(const sl_edition *edition)
{
    return edition->feed && !edition->feed->broken;
}

sl_record *sl_edition_record(const sl_edition *edition, size_t batch)
{
    const bool kept = edition->keeps != SL_KEEPS_NOTHING && batch < edition->published;
    return kept ? edition->partition->ledger[batch].record : NULL;
}

sluice_status sl_partition_reserve(const sl_call *call, sl_partition *partition, size_t batch)
{
    if (batch < partition->capacity)
        return SLUICE_OK;
    size_t capacity = 2 * batch + 1;
    sl_unlock(monitor_of(partition));
    sl_ledger_line *lines = sl_alloc(call, capacity * sizeof *lines);
    sl_lock(monitor_of(partition));
    if (!lines)
        return SLUICE_NO_MEMORY;

    if (capacity > partition->capacity) { /* unless another thread has grown it further */
        sl_ledger_line *old = partition->ledger;
        const size_t old_capacity = partition->capacity;
        if (old)
            memcpy(lines, old, old_capacity * sizeof *old);
        partition->ledger = lines;
        partition->capacity = capacity;
        lines = old;
        capacity = old_capacity;
    }
    sl_unlock(monitor_of(partition));
    sl_free(call->context, lines, capacity * sizeof *lines);
    sl_lock(monitor_of(partition));
    return SLUICE_OK;
}

static bool follows_ledger(const sl_edition *edition)
{
    return edition->generation == edition->partition->generation;
}

/* The source has given other rows than before. The ledger follows this edition from here on, unless
 * that would throw away another whose chunks are kept: then this one is on its own. */
static void diverge(sl_edition *edition)
{
    sl_partition *partition = edition->partition;
    const sl_edition *current = partition->current;
    edition->generation = ++partition->last_generation;
    if (current && current != edition) {
        if (current->keeps == SL_KEEPS_CHUNKS)
            return;
        sl_partition_forget(partition);
    }
    partition->generation = edition->generation;
    partition->known = edition->published;
    partition->known_to_end = false;
}

void sl_edition_publish(sl_edition *edition, sl_ledger_line line)
{
    sl_partition *partition = edition->partition;
    const size_t batch = edition->published;
    sl_ledger_line *entered = &partition->ledger[batch];
    const bool differs = batch < partition->known ? entered->fingerprint != line.fingerprint
                                                  : partition->known_to_end;
    if (follows_ledger(edition) && differs)
        diverge(edition);
    if (follows_ledger(edition) && batch == partition->known) {
        *entered = (sl_ledger_line){line.fingerprint, line.end_row, NULL};
        partition->known++;
    }

    if (edition->keeps != SL_KEEPS_NOTHING)
        entered->record = line.record;
    if (line.record)
        sl_record_keep(line.record, edition->keeps);
    edition->published++;
    sl_wake(monitor_of(partition));
}

void sl_edition_complete(sl_edition *edition)
{
    sl_partition *partition = edition->partition;
    if (follows_ledger(edition) && edition->published < partition->known)
        diverge(edition);
    if (follows_ledger(edition))
        partition->known_to_end = true;
    edition->complete = true;
    sl_wake(monitor_of(partition));
}

void sl_partition_drop_chunks(sl_partition *partition)
{
    sl_edition *edition = partition->current;
    if (!edition || edition->keeps != SL_KEEPS_CHUNKS)
        return;
    edition->keeps = SL_KEEPS_STATISTICS;
    for (size_t batch = 0; batch < edition->published; batch++)
        sl_record_keep(partition->ledger[batch].record, SL_KEEPS_STATISTICS);
}

void sl_partition_forget(sl_partition *partition)
{
    sl_edition *edition = partition->current;
    if (!edition)
        return;
    partition->current = NULL;
    edition->keeps = SL_KEEPS_NOTHING;
    for (size_t batch = 0; batch < edition->published; batch++) {
        sl_record_keep(partition->ledger[batch].record, SL_KEEPS_NOTHING);
        partition->ledger[batch].record = NULL;
    }
    settle(edition);
    sl_wake(monitor_of(partition));
}

size_t sl_partition_batch_of(const sl_partition *partition, uint64_t row)
{
    size_t low = 0, high = partition->known;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (partition->ledger[middle].end_row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sl_partition_free(sl_partition *partition)
{
    sl_free(partition->dataset->cache->context, partition->ledger,
            partition->capacity * sizeof *partition->ledger);
}
