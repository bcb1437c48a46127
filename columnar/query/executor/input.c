/* What an executor takes in: batches, partial aggregates, and rows by their ids. */
#include "columnar/format/batch.h"
#include "columnar/query/executor/state.h"
#include "columnar/query/projection.h"
#include "columnar/query/result/sizes.h"

static bool can_project_now(const sluice_executor *executor, size_t rows)
{
    return !executor->backlog.first && sl_projection_fits(executor->query, rows);
}

/* Projects the selected rows, or else moves `*held` to the backlog. */
static sluice_status project(const sl_call *call, sluice_executor *executor, uint64_t count,
                             sl_held **held)
{
    sl_evaluator *evaluator = &executor->evaluator;
    sl_selection *selection = &executor->selection;
    const uint32_t rows = sl_executor_trim(executor, count);
    if (!rows)
        return SLUICE_OK;
    if (*held)
        SL_TRY(sl_held_fetch(call, *held, NULL));
    if (*held && !can_project_now(executor, rows)) {
        SL_TRY(sl_backlog_add(call, &executor->backlog, *held, selection));
        *held = NULL;
        return SLUICE_OK;
    }
    SL_TRY(sl_projection_plan(executor->query, evaluator, selection));
    SL_TRY(commit(executor, sl_project(executor->query, evaluator, selection, SL_FOR_EXPORT,
                                       &executor->table)));
    return commit(executor, sl_outbox_add(call, &executor->outbox, &executor->table));
}

static sluice_status aggregate(sluice_executor *executor, uint32_t count)
{
    sl_evaluator *evaluator = &executor->evaluator;
    sl_aggregation *aggregation = &executor->aggregation;
    const sl_selection *selection = &executor->selection;
    SL_TRY(sl_aggregation_plan(evaluator, aggregation, selection));
    return commit(executor, sl_aggregation_add(evaluator, aggregation, selection, count));
}

static sluice_status sort(const sl_call *call, sluice_executor *executor, sl_held **held)
{
    sl_evaluator *evaluator = &executor->evaluator;
    sl_selection *selection = &executor->selection;
    SL_TRY(sl_sorter_plan(evaluator, &executor->sorting.sorter, selection));
    if (*held)
        SL_TRY(sl_held_fetch(call, *held, NULL));
    return commit(executor, sl_sorting_add(evaluator, &executor->sorting, selection, held));
}

static sluice_status add_view(const sl_call *call, sluice_executor *executor, const sl_view *view,
                              const sl_restriction *restriction, sl_held **held)
{
    const sluice_query *query = executor->query;
    const sl_sorting *sorting = &executor->sorting;
    if (query->outline.sorts ? !sorting->by_row_ids
                             : query->bulk.has_passes || !can_project_now(executor, view->rows)) {
        SL_TRY(sl_held_create(call, &query->outline, held));
        view = sl_held_show(*held, view);
    }
    sl_tally added;
    const sl_condition *bar = sl_sorter_bar(&sorting->sorter, sl_sorting_first_id(sorting, view));
    SL_TRY(sl_executor_select(call, executor, view, restriction, bar, &added));
    if (added.rows_selected)
        SL_TRY(query->outline.aggregates ? aggregate(executor, (uint32_t)added.rows_selected)
               : query->outline.sorts    ? sort(call, executor, held)
                                         : project(call, executor, added.rows_selected, held));
    sl_executor_count(executor, &added);
    return SLUICE_OK;
}

sluice_status sl_executor_add(const sl_call *caller, sluice_executor *executor, const sl_view *view,
                              const sl_restriction *restriction)
{
    SL_COMPUTING;
    const sl_call call = call_for(executor, caller->error);
    SL_TRY(expect_input(&call, executor));
    if (executor->rows_left == 0 && !executor->query->outline.aggregates)
        return SLUICE_OK;
    sl_held *held = NULL;
    const sluice_status status = add_view(&call, executor, view, restriction, &held);
    sl_held_free(call.context, held);
    return status;
}

sluice_status sl_executor_view(const sl_call *call, sluice_executor *executor,
                               const sluice_batch *batch, sl_view *view)
{
    SL_TRY(sl_schema_expect(call, executor->query->input, sluice_batch_schema(batch)));
    *view = sl_batch_view(batch);
    view->first_position = executor->next_position;
    executor->next_position += view->rows;
    return SLUICE_OK;
}

sluice_status sluice_executor_add_selected(sluice_executor *executor, const sluice_batch *batch,
                                           const void *selection, sluice_hints *hints,
                                           sluice_error *error)
{
    const sl_call call = call_for(executor, error);
    sl_view view;
    SL_TRY(sl_hints_expect(&call, hints, executor->query));
    SL_TRY(sl_executor_view(&call, executor, batch, &view));
    return sl_executor_add(&call, executor, &view,
                           &(sl_restriction){.bits = selection, .hints = hints});
}

sluice_status sluice_executor_add(sluice_executor *executor, const sluice_batch *batch,
                                  sluice_error *error)
{
    return sluice_executor_add_selected(executor, batch, NULL, NULL, error);
}

sluice_status sl_executor_filter(sluice_executor *executor, const sl_view *view, uint8_t *bitmap,
                                 size_t *count, sluice_error *error)
{
    SL_COMPUTING;
    const sl_call call = call_for(executor, error);
    sl_tally tally;
    SL_TRY(sl_executor_select(&call, executor, view, NULL, NULL, &tally));
    if (bitmap && tally.rows_selected)
        memcpy(bitmap, executor->selection.bits, sl_bitmap_size(view->rows));
    else if (bitmap)
        memset(bitmap, 0, sl_bitmap_size(view->rows));
    if (count)
        *count = tally.rows_selected;
    return SLUICE_OK;
}

sluice_status sluice_executor_filter(sluice_executor *executor, const sluice_batch *batch,
                                     uint8_t *bitmap, size_t *count, sluice_error *error)
{
    const sl_call call = call_for(executor, error);
    const sl_view view = sl_batch_view(batch);
    SL_TRY(sl_schema_expect(&call, executor->query->input, sluice_batch_schema(batch)));
    return sl_executor_filter(executor, &view, bitmap, count, error);
}

bool sluice_query_may_match(const sluice_query *query, const sluice_batch *batch)
{
    SL_COMPUTING;
    /* A mistake is left for the executor to report. */
    const sl_view view = sl_batch_view(batch);
    return sl_query_expect_ready(query, NULL) != SLUICE_OK ||
           sl_schema_expect(&(sl_call){0}, query->input, sluice_batch_schema(batch)) != SLUICE_OK ||
           sl_query_may_match(query, view.rows, view.stats);
}

sluice_status sluice_executor_add_partial(sluice_executor *executor,
                                          const struct ArrowArray *partial, sluice_error *error)
{
    SL_COMPUTING;
    const sl_call call = call_for(executor, error);
    SL_TRY(expect_aggregation(&call, executor));
    if (!executor->partials)
        SL_TRY(sl_stage_create(&call, executor->query->aggregation.partial_schema,
                               &executor->partials));
    int64_t offset = 0;
    do {
        const bool has_begun = offset > 0;
        bool full;
        sl_stage_clear(executor->partials);
        const sluice_status status =
            sl_stage_fill(&call, executor->partials, partial, &offset, &full);
        SL_TRY(has_begun ? commit(executor, status) : status);
        SL_TRY(commit(executor, sl_aggregation_absorb(&call, &executor->aggregation,
                                                      sl_stage_table(executor->partials))));
    } while (offset < partial->length);
    return SLUICE_OK;
}

size_t sl_executor_most_gathered(const sluice_executor *executor)
{
    const sluice_query *query = executor->query;
    const size_t size = query->bulk.computed_size;
    const size_t rows = size ? sl_array_bytes(query->input->context) / size : SIZE_MAX;
    return SL_MAX(rows, 1);
}

static sluice_status gather(const sl_call *call, sluice_executor *executor, const sl_view *view,
                            const uint32_t *rows, size_t n, sl_held **held)
{
    const sluice_query *query = executor->query;
    sl_selection *selection = &executor->selection;
    if (query->bulk.has_passes) {
        SL_TRY(sl_held_create(call, &query->outline, held));
        view = sl_held_show(*held, view);
        SL_TRY(sl_held_fetch(call, *held, NULL));
    }
    SL_TRY(sl_gathering_plan(call, query, &executor->evaluator, view, rows, n, selection));
    return commit(executor, sl_gathering_add(executor->query, &executor->evaluator,
                                             &executor->gathering, selection, rows, n));
}

sluice_status sl_executor_gather(const sl_call *caller, sluice_executor *executor,
                                 const sl_view *view, const uint32_t *rows, size_t n)
{
    SL_COMPUTING;
    const sl_call call = call_for(executor, caller->error);
    const sluice_query *query = executor->query;
    SL_TRY(expect_input(&call, executor));
    if (!executor->sorting.by_row_ids && !sl_query_only_selects(query))
        return SL_FAIL(&call, SLUICE_INVALID, "a query that takes rows by id can only select");
    sl_held *held = NULL;
    const sluice_status status = gather(&call, executor, view, rows, n, &held);
    sl_held_free(call.context, held);
    return status;
}

sluice_status sl_executor_emit(const sl_call *caller, sluice_executor *executor,
                               const uint32_t *order, size_t n)
{
    SL_COMPUTING;
    const sl_call call = call_for(executor, caller->error);
    SL_TRY(expect_input(&call, executor));
    return commit(executor,
                  sl_buffer_append(&call, &executor->gathering.order, order, n * sizeof *order));
}
