#include "cache/scan/visit.h"

#include "cache/dataset/shelve.h"

enum { POSITION_BITS = 39 }; /* for the rows of a partition */

/* The fetches of one visit. */
typedef struct fetcher {
    sl_worker *worker;
    sl_claim *claim;
    sl_directory directory;
    sl_fetched *fetched;
    uint32_t count;
    bool lost;     /* a chunk was gone */
    uint8_t *kept; /* as in sl_visit; it lies in the loader's pool */
    uint32_t rows_kept;
} fetcher;

/* Each fetch ignores its call, and uses the worker's, to which the loader belongs. */
static sluice_status fetch_from_record(const sl_call *call, void *state, uint32_t column,
                                       sl_chunk_bytes *chunk)
{
    SL_CALLING_HOST; /* in any chore that falls to this thread */
    fetcher *self = state;
    sl_worker *worker = self->worker;
    sl_loaded loaded;
    (void)call;
    sl_lock(worker->action->monitor);
    const sluice_status status =
        sl_load_for_query(&worker->reading, &worker->loader, self->claim->found.record,
                          &self->directory, column, &loaded);
    sl_unlock(worker->action->monitor);
    self->lost = loaded.lost;
    SL_TRY(status);
    self->fetched[self->count++] = (sl_fetched){column, loaded.from_disk, loaded.pins};
    *chunk = loaded.chunk;
    return SLUICE_OK;
}

static sluice_status fetch_from_draft(const sl_call *call, void *state, uint32_t column,
                                      sl_chunk_bytes *chunk)
{
    fetcher *self = state;
    sl_worker *worker = self->worker;
    const sl_draft *draft = self->claim->found.draft;
    const sl_saved *saved = self->claim->goal.edition->saved;
    (void)call;
    *chunk = (sl_chunk_bytes){.data = draft->chunks[column].data,
                              .size = draft->directory.entries[column].size};
    if (saved)
        SL_TRY(sl_load_saved(&worker->reading, &worker->loader, saved, &draft->directory, column,
                             chunk));
    self->fetched[self->count++] = (sl_fetched){column, .from_disk = saved != NULL};
    return SLUICE_OK;
}

static uint64_t first_row_of(const sl_found *found)
{
    return found->record ? found->record->first_row : found->draft->first_row;
}

static sl_visit describe(fetcher *from, void **own)
{
    const sl_claim *claim = from->claim;
    const sl_found *found = &claim->found;
    const sl_directory *directory = &from->directory;
    const uint64_t first_row = first_row_of(found);
    const sl_view view = {
        .rows = directory->rows,
        .first_row_id = sl_roster_row_id(from->worker->action->roster, claim->index,
                                         found->generation, first_row),
        .first_position = (int64_t)((uint64_t)claim->index << POSITION_BITS | first_row),
        .stats = directory->stats,
        .fetch = found->record ? fetch_from_record : fetch_from_draft,
        .state = from,
    };
    return (sl_visit){&from->worker->reading, view,      directory,  claim->index,
                      claim->goal.batch,      first_row, from->kept, own};
}

/* A chunk that is built for the first time is neither a hit nor a miss. */
static void count_uses(const fetcher *from, const sl_directory *directory)
{
    const sl_action *action = from->worker->action;
    const sl_edition *edition = from->claim->goal.edition;
    const bool is_new = from->claim->found.draft;
    for (uint32_t i = 0; i < from->count && sl_action_is_public(action); i++) {
        const uint32_t size = directory->entries[from->fetched[i].column].size;
        if (from->fetched[i].from_disk || (is_new && edition->recomputes))
            sl_history_count_miss(&action->dataset->history, size, action->stamp.began);
        else if (!is_new && !edition->supplements)
            sl_history_count_hit(&action->dataset->history, size);
    }
    sl_worker_count_scanned(from->worker, from->rows_kept, from->count > 0);
    if (from->count > 0 && !action->options.no_retain)
        sl_partition_touch(edition->partition);
}

static void count_reads(sl_reads *reads, const fetcher *from, const sl_directory *directory,
                        const sl_tally *tally)
{
    sluice_explanation *explanation = &reads->explanation;
    explanation->batches += tally->batches;
    explanation->batches_skipped += tally->batches_skipped;
    explanation->vectors += tally->vectors;
    explanation->vectors_skipped += tally->vectors_skipped;
    explanation->rows_selected += tally->rows_selected;
    reads->strategies |= tally->strategies;
    explanation->chunks_read += from->count;
    for (uint32_t i = 0; i < from->count; i++) {
        const uint32_t column = from->fetched[i].column;
        explanation->chunks_from_disk += from->fetched[i].from_disk;
        explanation->bytes_read += directory->entries[column].size;
        reads->column_was_read[column] = true;
    }
}

/* Yields. As sl_load_directory. */
static sluice_status find_directory(fetcher *from, const uint32_t *columns, uint32_t count)
{
    sl_worker *worker = from->worker;
    const sl_found *found = &from->claim->found;
    if (found->record)
        return sl_load_directory(&worker->reading, &worker->loader, found->record, columns, count,
                                 &from->directory, &from->lost);
    from->directory = found->draft->directory;
    return SLUICE_OK;
}

static void unload(fetcher *from)
{
    for (uint32_t i = 0; i < from->count; i++)
        sl_unload(&from->fetched[i].pins);
    from->count = 0;
}

/* Yields. */
static sluice_status apply_cut(fetcher *from, const sl_cut *cut, uint32_t reach)
{
    sl_worker *worker = from->worker;
    SL_TRY(find_directory(from, &cut->column, 1));
    const sl_view view = describe(from, NULL).view;
    sl_unlock(worker->action->monitor);
    const sluice_status status =
        sl_cut_apply(&worker->reading, cut, &view, reach, &worker->loader.pool, &from->kept);
    sl_lock(worker->action->monitor);
    sl_worker_count_scanned(worker, 0, from->count > 0);
    unload(from);
    return status;
}

/* Yields. */
static sluice_status apply_window(fetcher *from)
{
    const sl_roster *roster = from->worker->action->roster;
    sl_claim *claim = from->claim;
    const uint64_t first_row = first_row_of(&claim->found);
    const uint32_t rows = claim->found.record ? claim->found.record->directory.rows
                                              : claim->found.draft->directory.rows;
    from->kept = NULL;
    from->rows_kept = rows;
    if (!sl_roster_may_trim(roster, claim->partition) || sl_claim_is_whole(claim, first_row, rows))
        return SLUICE_OK;
    for (uint32_t i = 0; i < roster->window->count; i++) {
        const sl_cut *cut = &roster->window->cuts[i];
        const uint32_t reach = sl_cut_reach(cut, claim->partition, first_row, rows);
        if (reach > 0)
            SL_TRY(apply_cut(from, cut, reach));
    }
    if (from->kept)
        from->rows_kept = (uint32_t)from->worker->call.kernels->bitmap.count(from->kept, rows);
    if (from->rows_kept == rows)
        from->kept = NULL;
    sl_claim_note_window(claim, first_row, rows, from->rows_kept);
    return SLUICE_OK;
}

/* Yields. A batch that is read from its shelf gets its statistics back, if there is room. */
static sluice_status prepare(fetcher *from, const sl_visitor *visitor)
{
    sl_worker *worker = from->worker;
    const sl_goal *goal = &from->claim->goal;
    sl_found *found = &from->claim->found;
    SL_TRY(apply_window(from));
    if (from->claim->is_gone)
        return SLUICE_OK;
    if (found->record && sl_record_is_stub(found->record) && visitor->columns > 0 &&
        !worker->loader.no_retain)
        sl_unshelve(&worker->reading, &worker->loader, goal->edition, goal->batch,
                    goal->previous_use, &found->record);
    return find_directory(from, visitor->named, visitor->columns);
}

/* Yields. Not inlined, since a chain of datasets recurses through its caller. */
__attribute__((noinline)) static sluice_status visit_found(fetcher *from, const sl_visitor *visitor,
                                                           void **own)
{
    sl_worker *worker = from->worker;
    sluice_status status = prepare(from, visitor);
    const bool is_shown = status == SLUICE_OK && !from->claim->is_gone;
    const sl_visit visit = is_shown ? describe(from, own) : (sl_visit){0};
    sl_tally tally = {0};

    sl_unlock(worker->action->monitor);
    if (is_shown && visitor->visit)
        status = visitor->visit(visitor->state, &visit, &tally);
    sl_loader_reset(worker->reading.context, &worker->loader);
    sl_lock(worker->action->monitor);

    if (is_shown && status == SLUICE_OK)
        count_uses(from, visit.directory);
    if (is_shown && status == SLUICE_OK && visitor->reads)
        count_reads(visitor->reads, from, visit.directory, &tally);
    unload(from);
    return status;
}

/* Yields. */
static sluice_status find_and_visit(sl_claim *claim, sl_batch_builder *builder,
                                    const sl_visitor *visitor, void **own, sl_fetched *fetched)
{
    for (fetcher from = {.worker = builder->worker, .claim = claim, .fetched = fetched};;) {
        sluice_status status = sl_claim_find(claim, builder, from.lost);
        from.lost = false;
        if (status == SLUICE_OK && !claim->past_end && !claim->is_gone)
            status = visit_found(&from, visitor, own);
        sl_claim_let_go(claim);
        if (status == SLUICE_OK)
            return sl_claim_accept(&builder->worker->call, claim);
        if (!from.lost)
            return status;
    }
}

sluice_status sl_visit_claim(sl_claim *claim, sl_batch_builder *builder, const sl_visitor *visitor,
                             void **own, sl_fetched *fetched)
{
    const sluice_status status =
        sl_worker_fail(builder->worker, find_and_visit(claim, builder, visitor, own, fetched));
    sl_claim_end(claim);
    return status;
}

static sluice_status select_kept(void *state, const sluice_place *place,
                                 sluice_selection *selection, sluice_error *error)
{
    const sl_narrowing *both = state;
    uint8_t *bitmap = selection->bitmap;
    if (both->own.select)
        SL_TRY(both->own.select(both->own.state, place, selection, error));
    if (selection->bits && selection->bits != bitmap)
        sl_bits_copy(bitmap, 0, selection->bits, selection->offset, place->rows);
    selection->bits = NULL;
    for (size_t i = 0; i < sl_bitmap_size(place->rows); i++)
        bitmap[i] &= both->kept[i];
    return SLUICE_OK;
}

void sl_visit_narrow(const sl_visit *visit, sl_restriction *restriction, sl_narrowing *room)
{
    if (!visit->kept)
        return;
    *room = (sl_narrowing){*restriction, visit->kept};
    restriction->select = select_kept;
    restriction->state = room;
}

const sluice_explanation *sl_reads_explain(sl_reads *reads, const sl_outline *outline,
                                           uint32_t *room)
{
    sluice_explanation *explanation = &reads->explanation;
    reads->grouping = sl_name_strategies(reads->strategies);
    explanation->grouping = reads->grouping.text;
    explanation->columns = room;
    explanation->column_count = 0;
    for (uint32_t i = 0; i < outline->column_count; i++)
        if (reads->column_was_read[outline->columns[i]])
            room[explanation->column_count++] = outline->columns[i];
    return explanation;
}
