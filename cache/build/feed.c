#include "cache/build/feed.h"

#include "cache/dataset/ledger.h"

#include <inttypes.h>

typedef struct feed {
    sl_chore chore;
    sluice_context *context;
    const sl_source_kind *kind;

    bool turn_taken;
    pthread_t turn_holder;
    size_t filled; /* batches */
    uint64_t filled_rows;
    bool ended;
    sl_link parked; /* drafts, in order; one numbered `filled` has only some of its rows */

    max_align_t opening[];
} feed;

static feed *feed_of(const sl_edition *edition)
{
    return SL_OWNER(edition->feed, feed, chore);
}

static void close_opening(feed *self)
{
    if (self->kind->close)
        self->kind->close(self->opening);
}

static void free_feed(sl_chore *chore)
{
    feed *self = SL_OWNER(chore, feed, chore);
    close_opening(self);
    for (sl_link *parked; (parked = sl_list_pop(&self->parked));)
        sl_draft_free(SL_OWNER(parked, sl_draft, link));
    sl_free(self->context, self, sizeof *self + self->kind->opening_size);
}

sluice_status sl_feed_create(const sl_call *call, sl_partition *partition, sl_edition **edition)
{
    const sl_source_kind *kind = partition->kind;
    feed *made;
    SL_NEW(made, sl_alloc(call, sizeof *made + kind->opening_size));
    made->chore = (sl_chore){.run = free_feed};
    made->context = call->context;
    made->kind = kind;
    sl_list_init(&made->parked);
    return sl_edition_create(call, partition, &made->chore, edition);
}

void *sl_feed_opening(const sl_edition *edition)
{
    return feed_of(edition)->opening;
}

static sl_draft *first_parked(const feed *self)
{
    return sl_list_is_empty(&self->parked) ? NULL : SL_OWNER(self->parked.next, sl_draft, link);
}

size_t sl_feed_next(const sl_edition *edition)
{
    const feed *self = feed_of(edition);
    if (sl_feed_has_parked_before(edition, self->filled))
        return first_parked(self)->batch;
    return self->turn_taken || self->ended ? SIZE_MAX : self->filled;
}

bool sl_feed_needs_turn(const sl_edition *edition)
{
    return sl_feed_next(edition) == feed_of(edition)->filled;
}

bool sl_feed_is_filling_here(const sl_edition *edition)
{
    const feed *self = feed_of(edition);
    return self->turn_taken && pthread_equal(self->turn_holder, pthread_self());
}

bool sl_feed_ends_with(const sl_edition *edition, size_t batch)
{
    return feed_of(edition)->ended && batch + 1 == feed_of(edition)->filled;
}

bool sl_feed_is_drained(const sl_edition *edition)
{
    return feed_of(edition)->ended && edition->published == feed_of(edition)->filled;
}

void sl_feed_park(const sl_edition *edition, sl_draft *draft)
{
    sl_link *list = &feed_of(edition)->parked, *before = list->previous;
    while (before != list && SL_OWNER(before, sl_draft, link)->batch > draft->batch)
        before = before->previous;
    sl_list_insert_after(before, &draft->link);
    sl_wake(&edition->partition->dataset->cache->monitor);
}

bool sl_feed_has_parked_before(const sl_edition *edition, size_t batch)
{
    const sl_draft *parked = first_parked(feed_of(edition));
    return parked && parked->batch < batch;
}

sl_draft *sl_feed_unpark(const sl_edition *edition, bool *is_full)
{
    feed *self = feed_of(edition);
    sl_draft *parked = first_parked(self);
    *is_full = sl_feed_has_parked_before(edition, self->filled);
    if (sl_list_pop(&self->parked))
        sl_wake(&edition->partition->dataset->cache->monitor);
    return parked;
}

/* Not locked. */
static sluice_status fill_draft(feed *self, const sl_fill *fill, sl_fill_end *end)
{
    const sl_partition *partition = fill->edition->partition;
    const uint32_t row_bits = fill->worker->action->roster->row_ids.row_bits;
    *end = SL_FILL_BROKEN;
    SL_TRY(self->kind->fill(self->opening, fill, end));
    if ((fill->draft->first_row + fill->draft->directory.rows) >> row_bits == 0)
        return SLUICE_OK;
    *end = SL_FILL_BROKEN;
    sl_error_set(fill->worker->call.error,
                 "with this many partitions, each must have under 2^%" PRIu32 " rows", row_bits);
    return sl_partition_blame(&fill->worker->call, partition, SLUICE_LIMIT);
}

/* The rows that the ledger has from this one to the end of its batch, if the edition must match
 * that, and otherwise zero. */
static uint32_t rows_to_match(const sl_edition *edition, uint64_t row)
{
    const sl_partition *partition = edition->partition;
    if (!edition->columns || !sl_edition_follows_ledger(edition))
        return 0;
    const size_t batch = sl_ledger_batch_of(partition, row);
    return batch < partition->known ? (uint32_t)(partition->ledger[batch].end_row - row) : 0;
}

sluice_status sl_feed_fill(const sl_fill *fill, bool resumed, sl_fill_end *end)
{
    feed *self = feed_of(fill->edition);
    sl_monitor *monitor = fill->worker->action->monitor;
    self->turn_taken = true;
    self->turn_holder = pthread_self();
    const uint32_t rows = rows_to_match(fill->edition, self->filled_rows);

    sl_unlock(monitor);
    if (!resumed)
        sl_draft_begin(fill->draft, self->filled, self->filled_rows, rows);
    const sluice_status status = fill_draft(self, fill, end);
    if (*end == SL_FILL_LAST || *end == SL_FILL_BROKEN)
        close_opening(self);
    sl_lock(monitor);

    self->turn_taken = false;
    sl_wake(monitor);
    SL_TRY(status);
    self->filled += fill->draft->directory.rows > 0;
    self->filled_rows += fill->draft->directory.rows;
    self->ended = *end == SL_FILL_LAST;
    return SLUICE_OK;
}
