/* Cursors and claims: which batch a worker is to read next.
 *
 * An action has a cursor in each partition that it is reading, and its workers claim batches from
 * them by their numbers. find.h then comes by the batch.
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

typedef struct sl_cursor {
    sl_link link, in_partition;
    sl_partition *partition;
    size_t index;        /* of that, in the roster */
    sl_edition *edition; /* NULL until the first claim */
    size_t next;         /* the first batch not yet claimed */
    bool exhausted;      /* a claim has found the end */
    sl_link claims;      /* outstanding */
    uint64_t previous_use;
    uint32_t editions_begun;

    /* What its claims have read: from this edition (zero for none yet), or from several. */
    uint64_t serial, generation;
    bool mixed;
    bool is_astray; /* a split has come between its claims */
} sl_cursor;

typedef struct sl_claim {
    sl_link link;
    sl_cursors *cursors;
    sl_cursor *cursor; /* NULL if there was no batch to claim */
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

static inline bool sl_claim_is_found(const sl_claim *claim)
{
    return claim->found.record || claim->found.draft || claim->past_end || claim->is_gone;
}

/* Where batches may be split, a cursor's are found in order, since until then a claim is only a
 * number. Whether one before this is still being looked for. */
bool sl_cursor_must_wait(const sl_cursor *cursor, size_t batch);

void sl_claim_end(sl_claim *claim);

#endif
