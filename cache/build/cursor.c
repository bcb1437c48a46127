#include "cache/build/cursor.h"

#include "cache/build/supplement.h"
#include "cache/dataset/ledger.h"

/* A cursor that has begun this many editions reads the next one alone, so that rivals who keep
 * taking its batches cannot starve it. */
enum { SHARED_EDITIONS = 2 };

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

static bool is_found(const sl_claim *claim)
{
    return claim->found.record || claim->found.draft || claim->past_end || claim->is_gone;
}

/* How many of a cursor's claims, from batch `first` up to `end`, are still being looked for. */
static size_t count_sought(const sl_cursor *cursor, size_t first, size_t end)
{
    size_t count = 0;
    for (const sl_link *at = cursor->claims.next; at != &cursor->claims; at = at->next) {
        const sl_claim *claim = SL_OWNER(at, sl_claim, link);
        count += !is_found(claim) && claim->goal.batch >= first && claim->goal.batch < end;
    }
    return count;
}

/* Where batches may be split, they are found in order. Until then a claim is only a number. */
static bool must_wait_its_turn(const sl_cursor *cursor, size_t batch)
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
        return must_wait_its_turn(cursor, cursor->next);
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

static sluice_status fail_in(const sl_call *call, const sl_partition *partition,
                             sluice_status status, const char *reason)
{
    return sl_partition_blame(call, partition, SL_FAIL(call, status, "%s", reason));
}

static void set_edition(sl_edition **held, sl_edition *edition)
{
    sl_edition *old = *held;
    if (old == edition)
        return;
    if (edition)
        sl_edition_join(edition);
    *held = edition;
    if (old)
        sl_edition_leave(old);
}

/* Whether a cursor with no edition, or one that has failed it, should take the current one. */
static bool should_join(const sl_claim *claim)
{
    const sl_cursor *cursor = claim->cursor;
    const sl_edition *current = cursor->partition->current;
    if (!current || current == cursor->edition || cursor->editions_begun >= SHARED_EDITIONS)
        return false;
    const bool entering = !cursor->edition;
    if (current->keeps != SL_KEEPS_CHUNKS)
        return entering && current->complete; /* statistics may spare the source a reading */
    if (!current->complete && sl_edition_is_open(current))
        return sl_columns_cover(current->columns, claim->cursors->action->columns);
    return current->complete || (entering && claim->cursors->route.stops_early);
}

static void begin_edition(const sl_claim *claim, sl_edition *edition)
{
    const sl_action *action = claim->cursors->action;
    sl_cursor *cursor = claim->cursor;
    const sl_edition *current = cursor->partition->current;
    const bool shared = action->dataset->level != SLUICE_NONE && !action->options.no_retain &&
                        cursor->editions_begun < SHARED_EDITIONS;
    const bool has_rival =
        edition->columns && shared && current && current->keeps == SL_KEEPS_CHUNKS;
    cursor->editions_begun++;
    if (has_rival && current->complete) {
        sl_supplement_choose(edition, action->columns, claim->goal.batch);
        sl_edition_begin_supplement(edition);
    } else {
        if (edition->columns)
            sl_columns_add(edition->columns, action->columns->list, action->columns->count);
        if (has_rival && sl_edition_is_open(current)) /* so that its columns get cached too */
            sl_columns_add(edition->columns, current->columns->list, current->columns->count);
        sl_edition_begin(edition, shared);
    }
    set_edition(&cursor->edition, edition);
}

/* Yields. Moves the claim's cursor to an edition that can give it batches, unless another of its
 * workers does so first. */
static sluice_status change_edition(const sl_call *call, const sl_claim *claim)
{
    const sl_action *action = claim->cursors->action;
    sl_cursor *cursor = claim->cursor;
    if (should_join(claim)) {
        set_edition(&cursor->edition, cursor->partition->current);
        sl_wake(action->monitor);
        return SLUICE_OK;
    }

    if (cursor->partition->kind->is_one_shot)
        return fail_in(call, cursor->partition, SLUICE_DATA_LOST,
                       "the stream cannot be read again");
    SL_TRY(sl_lineage_check_source(call, action->dataset));
    sl_edition *fresh;
    sl_unlock(action->monitor);
    const sluice_status status = sl_feed_create(call, cursor->partition, &fresh);
    sl_lock(action->monitor);
    SL_TRY(status);
    if (cursor->edition == claim->goal.edition && !should_join(claim)) {
        begin_edition(claim, fresh);
        sl_wake(action->monitor);
        return SLUICE_OK;
    }
    sl_unlock(action->monitor);
    sl_edition_free(fresh);
    sl_lock(action->monitor);
    sl_wake(action->monitor);
    return SLUICE_OK;
}

/* A worker builds the batches before its own in order to catch up, but leaves alone those that its
 * colleagues have claimed: the cache may not keep them, and then only their builder gets them. */
static bool may_build(const sl_claim *claim, size_t batch)
{
    const sl_link *claims = &claim->cursor->claims;
    for (const sl_link *at = claims->next; at != claims; at = at->next)
        if (at != &claim->link && SL_OWNER(at, sl_claim, link)->goal.batch == batch)
            return false;
    return batch <= claim->goal.batch;
}

static bool may_fill(const sl_cursors *cursors, const sl_cursor *cursor, const sl_worker *worker)
{
    return !cursors->action->options.serial_source ||
           (worker->leads && cursors->open.next == &cursor->link);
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

/* Sets what the claim has found, if that takes no building. */
static bool look_up(sl_claim *claim, const sl_edition *keeper, bool needs_chunks)
{
    const sl_action *action = claim->cursors->action;
    const size_t batch = claim->goal.batch;
    sl_record *record = sl_edition_record(keeper, batch);
    if (record && (!needs_chunks || record->keeps == SL_KEEPS_CHUNKS) &&
        sl_record_covers(record, action->columns)) {
        claim->found =
            (sl_found){sl_record_retain(record), NULL, claim->partition->ledger[batch].generation};
        if (sl_action_is_public(action) && keeper == claim->goal.edition)
            sl_history_note_reuse(&action->dataset->history);
        return true;
    }
    claim->past_end = claim->goal.edition->complete && batch >= claim->goal.edition->published;
    return claim->past_end;
}

/* Yields. Takes one step toward the claim's batch, in the claim's edition. */
static sluice_status approach(sl_claim *claim, sl_batch_builder *builder, bool needs_chunks)
{
    const sl_call *call = &builder->worker->call;
    const sl_edition *edition = claim->goal.edition;
    const size_t batch = claim->goal.batch;
    const sl_edition *keeper =
        edition && edition->supplements ? sl_supplement_target(edition) : edition;
    const bool is_gone =
        sl_ledger_is_gone(claim->partition, batch, claim->cursors->action->roster->window_serial);
    const bool is_next_to_build = keeper && !is_gone && batch >= edition->published &&
                                  !edition->complete && sl_edition_is_open(edition);
    if (must_wait_its_turn(claim->cursor, batch)) {
        if (!is_next_to_build)
            return sl_cursors_wait(claim->cursors, builder);
    } else if (is_gone) {
        claim->is_gone = true;
        return SLUICE_OK;
    } else if (keeper && sl_edition_is_in_step(edition) && look_up(claim, keeper, needs_chunks)) {
        return SLUICE_OK;
    }
    if (!is_next_to_build || !sl_edition_is_in_step(edition))
        return change_edition(call, claim);
    if (may_build(claim, sl_feed_next(edition)) &&
        (!sl_feed_needs_turn(edition) || may_fill(claim->cursors, claim->cursor, builder->worker)))
        return sl_build(builder, &claim->goal, &claim->found);
    if (sl_feed_is_filling_here(edition))
        return SL_FAIL(call, SLUICE_INVALID,
                       "a callback reads the partition whose build called it");
    return sl_cursors_wait(claim->cursors, builder);
}

sluice_status sl_claim_find(sl_claim *claim, sl_batch_builder *builder, bool needs_chunks)
{
    const sl_action *action = claim->cursors->action;
    claim->cursor->is_astray |= claim->was_split;
    while (!is_found(claim)) {
        SL_TRY(action->status);
        SL_TRY(sl_dataset_check(&builder->worker->call, action->dataset));
        set_edition(&claim->goal.edition, claim->cursor->edition);
        SL_TRY(approach(claim, builder, needs_chunks));
    }
    if (claim->cursor->is_astray)
        return fail_in(
            &builder->worker->call, claim->partition, SLUICE_SOURCE_CHANGED,
            "it was cut into other batches while it was being read: run the action again");
    if (sl_partition_is_read_by_column(claim->partition))
        sl_wake(action->monitor); /* it is the next claim's turn */
    return SLUICE_OK;
}

void sl_claim_let_go(sl_claim *claim)
{
    if (claim->found.record)
        sl_record_release(claim->found.record);
    claim->found = (sl_found){0};
}

/* Whether what was found is the batch that the ledger has in its place, and the dataset holds. */
static bool is_held(const sl_claim *claim, uint64_t first_row, uint32_t rows)
{
    const sl_partition *partition = claim->partition;
    const sl_edition *edition = claim->goal.edition;
    const sl_edition *keeper = edition->supplements ? sl_supplement_target(edition) : edition;
    const size_t batch = claim->goal.batch;
    return keeper && keeper == partition->current && sl_edition_follows_ledger(keeper) &&
           batch < partition->known && sl_ledger_first_row(partition, batch) == first_row &&
           sl_ledger_rows(partition, batch) == rows;
}

bool sl_claim_is_whole(const sl_claim *claim, uint64_t first_row, uint32_t rows)
{
    const uint64_t window = claim->cursors->action->roster->window_serial;
    bool is_exact = true;
    return is_held(claim, first_row, rows) &&
           sl_ledger_rows_left(claim->partition, claim->goal.batch, window, &is_exact) == rows &&
           is_exact;
}

void sl_claim_note_window(sl_claim *claim, uint64_t first_row, uint32_t rows, uint32_t rows_left)
{
    const uint64_t window = claim->cursors->action->roster->window_serial;
    claim->is_gone = rows_left == 0;
    if (is_held(claim, first_row, rows))
        sl_ledger_note_window(claim->partition, claim->goal.batch, window, rows_left);
}

sluice_status sl_claim_accept(const sl_call *call, const sl_claim *claim)
{
    const sl_action *action = claim->cursors->action;
    sl_cursor *cursor = claim->cursor;
    const sl_edition *edition = claim->goal.edition;
    const uint64_t generation = cursor->partition->generation;
    if (sl_action_is_public(action))
        SL_TRY(sl_lineage_check_action(call, action->dataset, &action->stamp));
    if (!edition)
        return SLUICE_OK;
    cursor->mixed |= cursor->serial != 0 && cursor->serial != edition->serial;
    if (cursor->mixed && (cursor->generation != generation || edition->generation != generation))
        return fail_in(call, cursor->partition, SLUICE_SOURCE_CHANGED,
                       "the source changed while it was being read");
    cursor->serial = edition->serial;
    cursor->generation = edition->generation;
    cursor->exhausted |= claim->past_end;
    return SLUICE_OK;
}

void sl_claim_end(sl_claim *claim)
{
    sl_action *action = claim->cursors->action;
    sl_cursor *cursor = claim->cursor;
    sl_list_remove(&claim->link);
    set_edition(&claim->goal.edition, NULL);
    sl_wake(action->monitor); /* a colleague may be waiting to go past this batch or partition */
    if (sl_list_is_empty(&cursor->claims) && cursor->exhausted) {
        sl_action_count_partition(action);
        close_cursor(claim->cursors, cursor);
    }
}
