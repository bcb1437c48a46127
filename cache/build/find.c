#include "cache/build/find.h"

#include "cache/build/supplement.h"
#include "cache/dataset/ledger.h"

/* A cursor that has begun this many editions reads the next one alone, so that rivals who keep
 * taking its batches cannot starve it. */
enum { SHARED_EDITIONS = 2 };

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
    if (sl_cursor_must_wait(claim->cursor, batch)) {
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
    while (!sl_claim_is_found(claim)) {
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
    SL_TRY(sl_action_check(call, action));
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
