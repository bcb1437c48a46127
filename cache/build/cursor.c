#include "cache/build/cursor.h"

#include "cache/dataset/ledger.h"

void sl_cursors_init(sl_cursors *cursors, sl_action *action, sl_route route)
{
    route.in_order |= action->options.serial_source || action->options.repeatable;
    *cursors =
        (sl_cursors){.action = action, .route = route, .next_partition = route.first_partition};
    sl_list_init(&cursors->open);
    sl_list_init(&cursors->spare);
}

void sl_cursors_free(sl_cursors *cursors)
{
    sluice_context *context = cursors->action->dataset->cache->context;
    for (sl_link *link; (link = sl_list_pop(&cursors->spare));)
        sl_free(context, SL_OWNER(link, sl_cursor, link), sizeof(sl_cursor));
}

/* Yields. */
static sluice_status add_spare(sl_cursors *cursors, const sl_call *call)
{
    sl_unlock(cursors->action->monitor);
    sl_cursor *cursor = sl_alloc(call, sizeof *cursor);
    sl_lock(cursors->action->monitor);
    if (!cursor)
        return SLUICE_NO_MEMORY;
    sl_list_append(&cursors->spare, &cursor->link);
    return SLUICE_OK;
}

static sl_cursor *open_spare(sl_cursors *cursors, size_t index)
{
    sl_cursor *cursor = SL_OWNER(cursors->spare.next, sl_cursor, link);
    sl_list_remove(&cursor->link);

    /* Rows that were never all built are new, and new data displaces whatever is older. */
    sl_partition *partition = cursors->action->roster->partitions[index];
    const uint64_t began = cursors->action->stamp.began;
    const bool is_new = !partition->known_to_end || !partition->used;
    *cursor = (sl_cursor){.partition = partition,
                          .index = index,
                          .previous_use = is_new ? began : SL_MIN(partition->used, began)};
    sl_list_init(&cursor->claims);
    sl_list_append(&cursors->open, &cursor->link);
    sl_list_append(&partition->cursors, &cursor->in_partition);
    return cursor;
}

static void close_cursor(sl_cursors *cursors, sl_cursor *cursor)
{
    if (cursor->edition)
        sl_edition_leave(cursor->edition);
    sl_list_remove(&cursor->in_partition);
    sl_list_remove(&cursor->link);
    sl_list_append(&cursors->spare, &cursor->link);
}

void sl_cursors_close(sl_cursors *cursors)
{
    for (sl_link *at = cursors->open.next; at != &cursors->open;) {
        SL_ASSUME(at);
        sl_cursor *cursor = SL_OWNER(at, sl_cursor, link);
        at = at->next;
        if (sl_list_is_empty(&cursor->claims))
            close_cursor(cursors, cursor);
    }
}

static bool has_partitions_left(const sl_cursors *cursors)
{
    return cursors->next_partition < cursors->route.end_partition;
}

/* Counts as done those that the window has left nothing of. */
static void skip_gone_partitions(sl_cursors *cursors)
{
    const sl_roster *roster = cursors->action->roster;
    while (
        roster->window && has_partitions_left(cursors) &&
        sl_ledger_is_all_gone(roster->partitions[cursors->next_partition], roster->window_serial)) {
        cursors->next_partition++;
        sl_action_count_partition(cursors->action);
    }
}

bool sl_cursors_will_build(const sl_cursors *cursors)
{
    const sl_action *action = cursors->action;
    if (!has_partitions_left(cursors))
        return false;
    const sl_edition *edition = action->roster->partitions[cursors->next_partition]->current;
    if (!edition || !edition->complete)
        return true;
    const sl_record *last = edition->columns && edition->published > 0
                                ? sl_edition_record(edition, edition->published - 1)
                                : NULL;
    return last && !sl_record_covers(last, action->columns);
}

/* How many of a cursor's claims, from batch `first` up to `end`, are still being looked for. */
static size_t count_sought(const sl_cursor *cursor, size_t first, size_t end)
{
    size_t count = 0;
    for (const sl_link *at = cursor->claims.next; at != &cursor->claims; at = at->next) {
        const sl_claim *claim = SL_OWNER(at, sl_claim, link);
        count += !sl_claim_is_found(claim) && claim->goal.batch >= first && claim->goal.batch < end;
    }
    return count;
}

bool sl_cursor_must_wait(const sl_cursor *cursor, size_t batch)
{
    return sl_partition_is_read_by_column(cursor->partition) && count_sought(cursor, 0, batch) > 0;
}

static void make_way(sl_cursor *cursor, size_t batch)
{
    if (count_sought(cursor, batch, batch + 1) > 0) {
        cursor->is_astray |= cursor->next > batch &&
                             count_sought(cursor, batch, cursor->next) < cursor->next - batch;
        return;
    }
    for (sl_link *at = cursor->claims.next; at != &cursor->claims; at = at->next) {
        sl_claim *claim = SL_OWNER(at, sl_claim, link);
        claim->was_split |= claim->goal.batch == batch;
        claim->goal.batch += claim->goal.batch > batch;
    }
    cursor->next += cursor->next > batch;
}

void sl_cursors_make_way(sl_partition *partition, size_t batch)
{
    for (sl_link *at = partition->cursors.next; at != &partition->cursors; at = at->next)
        make_way(SL_OWNER(at, sl_cursor, in_partition), batch);
}

static bool next_claim_would_wait(const sl_cursor *cursor)
{
    const sl_edition *edition = cursor->edition;
    if (!edition)
        return true;
    if (edition->complete)
        return sl_cursor_must_wait(cursor, cursor->next);
    return cursor->next >= edition->published && sl_edition_is_open(edition) &&
           sl_feed_next(edition) != cursor->next;
}

/* Threads spread over partitions, whose sources can be read in parallel, and share one only when
 * there is no other to open or the order matters. */
static sl_cursor *choose_open(sl_cursors *cursors)
{
    sl_cursor *first = NULL;
    for (sl_link *at = cursors->open.next; at != &cursors->open; at = at->next) {
        sl_cursor *cursor = SL_OWNER(at, sl_cursor, link);
        if (cursor->exhausted)
            continue;
        if (cursors->route.in_order || !next_claim_would_wait(cursor))
            return cursor;
        first = first ? first : cursor;
    }
    return has_partitions_left(cursors) ? NULL : first;
}

static void begin_claim(sl_cursors *cursors, sl_cursor *cursor, size_t batch, sl_claim *claim)
{
    *claim = (sl_claim){.cursors = cursors,
                        .cursor = cursor,
                        .partition = cursor->partition,
                        .index = cursor->index,
                        .goal = {NULL, batch, cursor->previous_use}};
    sl_list_append(&cursor->claims, &claim->link);
    if (cursors->action->options.serial_source)
        sl_wake(cursors->action->monitor); /* the leader may have to fill it */
}

sluice_status sl_claim_next(sl_cursors *cursors, const sl_call *call, sl_claim *claim)
{
    sl_cursor *cursor;
    claim->cursor = NULL;
    for (;;) {
        skip_gone_partitions(cursors);
        cursor = choose_open(cursors);
        if (cursor)
            break;
        if (!has_partitions_left(cursors))
            return SLUICE_OK;
        if (!sl_list_is_empty(&cursors->spare)) {
            cursor = open_spare(cursors, cursors->next_partition++);
            break;
        }
        SL_TRY(add_spare(cursors, call));
    }
    begin_claim(cursors, cursor, cursor->next++, claim);
    return SLUICE_OK;
}

sluice_status sl_claim_batch(sl_cursors *cursors, const sl_call *call, size_t partition,
                             size_t batch, sl_claim *claim)
{
    sl_cursor *cursor =
        sl_list_is_empty(&cursors->open) ? NULL : SL_OWNER(cursors->open.next, sl_cursor, link);
    if (!cursor || cursor->index != partition) {
        sl_cursors_close(cursors);
        if (sl_list_is_empty(&cursors->spare))
            SL_TRY(add_spare(cursors, call));
        cursor = open_spare(cursors, partition);
    }
    begin_claim(cursors, cursor, batch, claim);
    return SLUICE_OK;
}

/* The edition of a serial source whose next batch some claim is waiting to have filled, or NULL. */
static sl_edition *awaiting_fill(const sl_cursors *cursors)
{
    if (!cursors->action->options.serial_source || sl_list_is_empty(&cursors->open))
        return NULL;
    const sl_cursor *cursor = SL_OWNER(cursors->open.next, sl_cursor, link);
    sl_edition *edition = cursor->edition;
    if (!edition || !sl_edition_is_open(edition) || !sl_feed_needs_turn(edition))
        return NULL;
    for (const sl_link *at = cursor->claims.next; at != &cursor->claims; at = at->next) {
        const sl_goal *goal = &SL_OWNER(at, sl_claim, link)->goal;
        if (goal->edition == edition && goal->batch >= sl_feed_next(edition))
            return edition;
    }
    return NULL;
}

sluice_status sl_cursors_wait(sl_cursors *cursors, sl_batch_builder *builder)
{
    sl_worker *worker = builder->worker;
    const bool may_serve = worker->leads && cursors->action->status == SLUICE_OK;
    sl_edition *edition = may_serve ? awaiting_fill(cursors) : NULL;
    if (edition)
        return sl_worker_fail(worker, sl_fill_for_another(builder, edition));
    sl_wait(cursors->action->monitor);
    return sl_worker_poll(worker);
}

void sl_claim_end(sl_claim *claim)
{
    sl_action *action = claim->cursors->action;
    sl_cursor *cursor = claim->cursor;
    sl_list_remove(&claim->link);
    if (claim->goal.edition)
        sl_edition_leave(claim->goal.edition);
    claim->goal.edition = NULL;
    sl_wake(action->monitor); /* a colleague may be waiting to go past this batch or partition */
    if (sl_list_is_empty(&cursor->claims) && cursor->exhausted) {
        sl_action_count_partition(action);
        close_cursor(claim->cursors, cursor);
    }
}
