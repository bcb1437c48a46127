#include "cache/dataset/ledger.h"

#include "cache/dataset/record.h"

#include <string.h>

static sl_monitor *monitor_of(const sl_partition *partition)
{
    return &partition->dataset->cache->monitor;
}

/* Yields. */
static sluice_status reserve_lines(const sl_call *call, sl_partition *partition, size_t batch)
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

/* Yields. */
static sluice_status reserve_totals(const sl_call *call, sl_partition *partition)
{
    const size_t size = partition->columns * sizeof(sl_totals);
    if (partition->totals || !sl_partition_has_own_totals(partition))
        return SLUICE_OK;
    sl_unlock(monitor_of(partition));
    sl_totals *totals = sl_alloc(call, size);
    sl_lock(monitor_of(partition));
    if (!partition->totals) {
        partition->totals = totals;
        return totals ? SLUICE_OK : SLUICE_NO_MEMORY;
    }
    sl_unlock(monitor_of(partition)); /* another thread came first */
    sl_free(call->context, totals, size);
    sl_lock(monitor_of(partition));
    return SLUICE_OK;
}

sluice_status sl_ledger_reserve(const sl_call *call, sl_partition *partition, size_t batch)
{
    const bool may_split = sl_partition_is_read_by_column(partition);
    SL_TRY(reserve_totals(call, partition));
    return reserve_lines(call, partition, may_split ? SL_MAX(batch, partition->known) : batch);
}

size_t sl_ledger_batch_of(const sl_partition *partition, uint64_t row)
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

static bool is_empty(const sl_ledger_line *line)
{
    return line->window && line->rows_left == 0;
}

void sl_ledger_split(sl_partition *partition, size_t batch, uint64_t row)
{
    sl_ledger_line *line = &partition->ledger[batch];
    line->columns = 0;
    line->window = is_empty(line) ? line->window : 0;
    memmove(line + 1, line, (partition->known++ - batch) * sizeof *line);
    line->end_row = row;
    partition->splits++;
}

/* A note holds only for the version of the source that it was made of. */
static bool has_note(const sl_partition *partition, const sl_ledger_line *line, uint64_t window)
{
    return line->window && line->window <= window &&
           (partition->is_appended || line->read_at >= partition->dataset->lineage.since);
}

bool sl_ledger_is_gone(const sl_partition *partition, size_t batch, uint64_t window)
{
    return batch < partition->known && partition->ledger[batch].rows_left == 0 &&
           has_note(partition, &partition->ledger[batch], window);
}

bool sl_ledger_is_all_gone(const sl_partition *partition, uint64_t window)
{
    if (!partition->known_to_end || partition->known == 0)
        return false;
    for (size_t batch = partition->known; batch-- > 0;)
        if (!sl_ledger_is_gone(partition, batch, window))
            return false;
    return partition->is_appended || partition->end_read_at >= partition->dataset->lineage.since;
}

uint32_t sl_ledger_rows_left(const sl_partition *partition, size_t batch, uint64_t window,
                             bool *is_exact)
{
    const sl_ledger_line *line = &partition->ledger[batch];
    const bool is_noted = has_note(partition, line, window);
    *is_exact &= is_noted && (line->window == window || line->rows_left == 0);
    return is_noted ? line->rows_left : sl_ledger_rows(partition, batch);
}

static void reclaim(sl_partition *partition, size_t batch)
{
    sl_ledger_line *line = &partition->ledger[batch];
    if (line->record && sl_ledger_is_gone(partition, batch, partition->dataset->earliest_window)) {
        sl_record_keep(line->record, SL_KEEPS_NOTHING);
        line->record = NULL;
    }
}

void sl_ledger_note_window(sl_partition *partition, size_t batch, uint64_t window, uint32_t rows)
{
    sl_ledger_line *line = &partition->ledger[batch];
    if (is_empty(line) ? rows == 0 && window < line->window : rows == 0 || window > line->window) {
        line->window = window;
        line->rows_left = rows;
    }
    reclaim(partition, batch);
}

void sl_ledgers_reclaim(sluice_dataset *dataset, uint64_t window)
{
    if (window == dataset->earliest_window)
        return;
    dataset->earliest_window = window;
    SL_EACH_PARTITION (partition, dataset)
        for (size_t batch = 0; batch < partition->known; batch++)
            reclaim(partition, batch);
}
