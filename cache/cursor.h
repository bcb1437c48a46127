/* Cursors and claims: how a worker comes by a batch.
 *
 * A cursor reads one edition. When a batch that it needs is gone from there, it moves to another,
 * beginning one if it must, and catches up. It may then go on only if the ledger shows both
 * editions to hold the same rows, so an action never repeats, misses or mixes rows. */
#ifndef SL_CURSOR_H
#define SL_CURSOR_H

#include "cache/action.h"

/* Yields. The cursor that the worker should claim from next, or NULL if all are exhausted. */
sluice_status sl_cursor_choose(sl_worker *worker, sl_cursor **cursor);

/* Yields. For an action that picks its own batches. */
sluice_status sl_cursor_open(sl_worker *worker, size_t partition, sl_cursor **cursor);

/* Locked. Closes every cursor that has no claim outstanding. */
void sl_cursors_close(sl_action *action);

/* Locked. */
void sl_claim_begin(sl_claim *claim, sl_cursor *cursor, size_t batch);

/* Yields. Finds the worker's claim, building it or waiting for it if need be. */
sluice_status sl_claim_find(sl_worker *worker);

/* Locked. Counts the claim as read. SLUICE_SOURCE_CHANGED if it does not go with the others. */
sluice_status sl_claim_accept(sl_worker *worker);

/* Locked. */
void sl_claim_end(sl_worker *worker);

#endif
