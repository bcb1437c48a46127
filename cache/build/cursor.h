/* Cursors and claims: how a worker comes by a batch.
 *
 * An action has a cursor in each partition that it is reading, and its workers claim batches from
 * them. A cursor reads one edition. When a batch that it needs is gone from there, it moves to
 * another, beginning one if it must, and catches up. It may then go on only if the ledger shows
 * both editions to hold the same rows, so an action never repeats, misses or mixes rows.
 *
 * If it finds a batch without some of the action's columns, it begins a supplement. It then finds
 * each batch in the current edition, once the supplement has added them.
 *
 * With a serial source, only a leader fills drafts, and only for the earliest open cursor.
 *
 * Every function is locked, unless it says otherwise. */
#ifndef SL_CURSOR_H
#define SL_CURSOR_H

#include "cache/build/builder.h"

/* The batches that an action wants. */
typedef struct sl_route {
    size_t first_partition, end_partition; /* in its roster */
    bool in_order;    /* claims follow the source's order, also across partitions */
    bool stops_early; /* it may need only a partition's first batches */
} sl_route;

typedef struct sl_cursors {
    sl_action *action;
    sl_route route;
    size_t next_partition;
    sl_link open, spare;
} sl_cursors;

typedef struct sl_claim {
    sl_link link;
    sl_cursors *cursors;
    struct sl_cursor *cursor; /* NULL if there was no batch to claim */
    sl_partition *partition;
    size_t index; /* of that, in the roster */
    sl_goal goal;

    /* Once it has been looked for, one of these. */
    sl_found found;
    bool past_end, is_gone;
    bool was_split; /* since it was found, so it cannot be found again */
} sl_claim;

/* Not locked. Cursors must be closed before they are freed. */
void sl_cursors_init(sl_cursors *cursors, sl_action *action, sl_route route);
void sl_cursors_free(sl_cursors *cursors);

/* Closes every cursor that has no claim outstanding. */
void sl_cursors_close(sl_cursors *cursors);

/* Whether the next partition has yet to be built, or some columns of it. */
bool sl_cursors_will_build(const sl_cursors *cursors);

/* Has every action's cursor in a partition count its batches anew, after one has been split. */
void sl_cursors_make_way(sl_partition *partition, size_t batch);

/* Yields, as sl_wait does, and then polls. A leader fills a draft instead, if a colleague needs one
 * from a serial source. A failure is the action's. */
sluice_status sl_cursors_wait(sl_cursors *cursors, sl_batch_builder *builder);

/* Both yield. They claim the next batch on the route, if there is one, or a batch of the caller's
 * choice. A claim must stay where it is until it is ended. */
sluice_status sl_claim_next(sl_cursors *cursors, const sl_call *call, sl_claim *claim);
sluice_status sl_claim_batch(sl_cursors *cursors, const sl_call *call, size_t partition,
                             size_t batch, sl_claim *claim);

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
void sl_claim_end(sl_claim *claim);

#endif
