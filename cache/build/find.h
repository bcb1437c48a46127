/* Finding the batch that a worker has claimed.
 *
 * A cursor reads one edition. When a batch that it needs is gone from there, it moves to another,
 * beginning one if it must, and catches up. It may then go on only if the ledger shows both
 * editions to hold the same rows, so an action never repeats, misses or mixes rows.
 *
 * If it finds a batch without some of the action's columns, it begins a supplement. It then finds
 * each batch in the current edition, once the supplement has added them.
 *
 * Every function is locked, unless it says that it yields. */
#ifndef SL_FIND_H
#define SL_FIND_H

#include "cache/build/cursor.h"

/* Yields. Finds the batch, building it or waiting for it if need be. If it `needs_chunks`, because
 * one was gone when it was fetched, statistics will not do. */
sluice_status sl_claim_find(sl_claim *claim, sl_batch_builder *builder, bool needs_chunks);

/* Gives up what was found. */
void sl_claim_let_go(sl_claim *claim);

/* For what was found, which has so many rows from `first_row`. The first tells whether the action's
 * window is known to leave them all. The second notes how many it leaves. */
bool sl_claim_is_whole(const sl_claim *claim, uint64_t first_row, uint32_t rows);
void sl_claim_note_window(sl_claim *claim, uint64_t first_row, uint32_t rows, uint32_t rows_left);

/* Counts the claim as read. SLUICE_SOURCE_CHANGED if it does not go with the others. */
sluice_status sl_claim_accept(const sl_call *call, const sl_claim *claim);

#endif
