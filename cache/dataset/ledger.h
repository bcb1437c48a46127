/* What a partition's ledger tells of its batches: where they lie, and what a window leaves of them.
 *
 * A batch of which a window leaves no row is *gone* under that window and all later ones. Its
 * record is given up once no roster has an earlier one. A window is known by its roster's serial.
 *
 * Every function is locked, unless it says that it yields. */
#ifndef SL_LEDGER_H
#define SL_LEDGER_H

#include "cache/dataset/partition.h"

/* Yields. Makes room for batch `batch`, for one more line than there are, and for any totals. */
sluice_status sl_ledger_reserve(const sl_call *call, sl_partition *partition, size_t batch);

/* The batch that holds a row; `known` if none does. */
size_t sl_ledger_batch_of(const sl_partition *partition, uint64_t row);

/* The rows before a batch, which may be `known`. */
static inline uint64_t sl_ledger_first_row(const sl_partition *partition, size_t batch)
{
    return batch > 0 ? partition->ledger[batch - 1].end_row : 0;
}

static inline uint32_t sl_ledger_rows(const sl_partition *partition, size_t batch)
{
    return (uint32_t)(partition->ledger[batch].end_row - sl_ledger_first_row(partition, batch));
}

/* Cuts a line in two before `row`, in room that has been reserved. No edition has records from it
 * on. */
void sl_ledger_split(sl_partition *partition, size_t batch, uint64_t row);

/* Notes how many rows of a batch a window leaves. */
void sl_ledger_note_window(sl_partition *partition, size_t batch, uint64_t window, uint32_t rows);

/* The most that it leaves, of a batch that is known. `*is_exact` is cleared unless that was noted.
 */
uint32_t sl_ledger_rows_left(const sl_partition *partition, size_t batch, uint64_t window,
                             bool *is_exact);

/* Whether a batch, or the whole partition, is known to be gone. */
bool sl_ledger_is_gone(const sl_partition *partition, size_t batch, uint64_t window);
bool sl_ledger_is_all_gone(const sl_partition *partition, uint64_t window);

/* No roster has an earlier window than this any more. */
void sl_ledgers_reclaim(sluice_dataset *dataset, uint64_t window);

#endif
