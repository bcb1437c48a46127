#include "columnar/query/aggregation.h"

sluice_status sl_aggregation_init(const sl_call *call, sl_aggregation *aggregation,
                                  const sluice_query *query)
{
    const uint32_t keys = query->keys.count, measures = query->measure_count;
    sl_pool *pool = &aggregation->pool;
    aggregation->query = query;
    aggregation->states.stride = sizeof(int64_t);
    SL_NEW(aggregation->keys, sl_pool_take(call, pool, keys * sizeof(sl_values)));
    SL_NEW(aggregation->pending, sl_pool_take(call, pool, measures * sizeof(sl_batch_measure)));
    SL_NEW(aggregation->accumulators, sl_pool_alloc(call, pool, measures * sizeof(sl_accumulator)));
    for (uint32_t i = 0; i < measures; i++)
        SL_TRY(sl_accumulator_init(call, &aggregation->accumulators[i], &query->measures[i],
                                   &aggregation->states, keys));
    if (keys) {
        SL_TRY(sl_groups_init(call, &aggregation->groups, &query->keys));
        SL_TRY(sl_grid_init(call, pool, &aggregation->grid, keys));
    }
    return sl_aggregation_grow(call, aggregation);
}

void sl_aggregation_free(sluice_context *context, sl_aggregation *aggregation)
{
    for (uint32_t i = 0; aggregation->accumulators && i < aggregation->query->measure_count; i++)
        sl_accumulator_free(context, &aggregation->accumulators[i]);
    sl_groups_free(context, &aggregation->groups);
    sl_buffer_free(context, &aggregation->grid.cells);
    sl_buffer_free(context, &aggregation->states.buffer);
    sl_pool_free(context, &aggregation->pool);
}

sluice_status sl_aggregation_grow(const sl_call *call, sl_aggregation *aggregation)
{
    const sluice_query *query = aggregation->query;
    const uint32_t count = query->keys.count ? aggregation->groups.table.count : SL_ONLY_GROUP + 1;
    sl_states *states = &aggregation->states;
    SL_TRY(sl_buffer_pad(call, &states->buffer, count * states->stride));
    states->groups = count;
    return SLUICE_OK;
}

static bool is_never_null(const sl_evaluator *evaluator, const sl_term *value)
{
    if (value->kind == SL_TERM_CONSTANT)
        return !value->constant.is_null;
    return value->kind == SL_TERM_COLUMN && evaluator->view->stats[value->column].nulls == 0;
}

sluice_status sl_aggregation_plan(sl_evaluator *evaluator, sl_aggregation *aggregation,
                                  const sl_selection *selection)
{
    const sluice_query *query = aggregation->query;
    for (uint32_t i = 0; i < query->keys.count; i++)
        SL_TRY(sl_plan_value(evaluator, sl_result_at(&query->keys, i)->value, selection));
    for (uint32_t i = 0; i < query->measure_count; i++) {
        const sl_measure *measure = &query->measures[i];
        const bool is_done =
            measure->kind == SL_MEASURE_COUNT && is_never_null(evaluator, measure->value);
        aggregation->pending[i] = (sl_batch_measure){is_done, 0};
        if (!is_done)
            SL_TRY(sl_plan_value(evaluator, measure->value, selection));
    }
    return SLUICE_OK;
}

sluice_status sl_aggregation_merge(const sl_call *call, sl_aggregation *aggregation,
                                   const sl_aggregation *other)
{
    const sluice_query *query = aggregation->query;
    for (uint32_t first = 1; first < other->states.groups; first += SL_VECTOR) {
        const uint32_t n = sl_vector_rows(other->states.groups - first, 0);
        uint32_t ids[SL_VECTOR] = {SL_ONLY_GROUP};
        if (query->keys.count)
            SL_TRY(sl_groups_adopt(call, &aggregation->groups, &other->groups, first, n, ids));
        SL_TRY(sl_aggregation_grow(call, aggregation));
        for (uint32_t i = 0; i < n; i++)
            *sl_group_rows(&aggregation->states, ids[i]) +=
                *sl_group_rows(&other->states, first + i);
        for (uint32_t i = 0; i < query->measure_count; i++)
            SL_TRY(sl_accumulator_merge(call, &aggregation->accumulators[i], ids,
                                        &other->accumulators[i], first, n));
    }
    return SLUICE_OK;
}

static sluice_status absorb_vector(const sl_call *call, sl_aggregation *aggregation,
                                   const sl_column *partial, uint32_t vector, sl_pool *scratch)
{
    const sluice_query *query = aggregation->query;
    const size_t first = (size_t)vector * SL_VECTOR, n = sl_vector_rows(partial->rows, vector);
    uint32_t ids[SL_VECTOR];
    sl_values_repeat(&(uint32_t){SL_ONLY_GROUP}, SL_LANE32, n, ids);
    sl_pool_reset(call->context, scratch);
    for (uint32_t i = 0; i < query->keys.count; i++) {
        const sl_column *key = &partial->children[i];
        sl_slice *slices;
        SL_NEW(slices, sl_pool_take(call, scratch, n * sizeof *slices));
        aggregation->keys[i] =
            (sl_values){sl_type_form(key->type), sl_column_read(key, first, n, slices),
                        sl_column_mask(key, vector)};
    }
    if (query->keys.count)
        SL_TRY(sl_groups_find(call, &aggregation->groups, aggregation->keys, NULL, n, ids));
    SL_TRY(sl_aggregation_grow(call, aggregation));
    for (uint32_t i = 0; i < query->measure_count; i++)
        SL_TRY(sl_accumulator_absorb(call, &aggregation->accumulators[i], ids, partial, first, n));
    return SLUICE_OK;
}

sluice_status sl_aggregation_absorb(const sl_call *call, sl_aggregation *aggregation,
                                    const sl_column *partial)
{
    sl_pool scratch = {0};
    sluice_status status = SLUICE_OK;
    for (uint32_t vector = 0; status == SLUICE_OK && vector < sl_vectors(partial->rows); vector++)
        status = absorb_vector(call, aggregation, partial, vector, &scratch);
    sl_pool_free(call->context, &scratch);
    return status;
}

/* The bytes of text in a group's keys and aggregates. */
static size_t text_size(const sl_aggregation *aggregation, uint32_t group)
{
    const sl_table *table = &aggregation->groups.table;
    size_t size = table->text_size ? sl_table_string(table, group).size : 0;
    for (uint32_t i = 0; i < aggregation->query->measure_count; i++)
        if (aggregation->accumulators[i].kind == SL_STATE_STRING)
            size += ((const sl_kept_string *)sl_state(&aggregation->accumulators[i], group))->size;
    return size;
}

static sluice_status output_range(const sl_call *call, const sl_aggregation *aggregation,
                                  bool partial, sl_group_range range, sl_column *table)
{
    const sluice_query *query = aggregation->query;
    sl_column *column = table->children + query->keys.count;
    if (query->keys.count)
        SL_TRY(sl_groups_output(call, &aggregation->groups, range.first, range.n, table->children));
    for (uint32_t i = 0; i < query->aggregates.count; i++) {
        const sl_result *result = sl_result_at(&query->aggregates, i);
        const sl_accumulator *accumulator = &aggregation->accumulators[result->measure];
        SL_TRY(partial
                   ? sl_accumulator_output_partial(call, accumulator, range, &column)
                   : sl_accumulator_output(call, accumulator, result->function, range, column++));
    }
    table->rows += range.n;
    return SLUICE_OK;
}

sluice_status sl_aggregation_output(const sl_call *call, const sl_aggregation *aggregation,
                                    bool partial, uint32_t *next, uint32_t end, sl_column *table)
{
    size_t text = 0;
    while (*next < end && table->rows < SLUICE_BATCH_ROWS && text < SLUICE_BATCH_BYTES) {
        sl_group_range range = {*next, 0};
        for (; range.n < SL_VECTOR && *next < end && text < SLUICE_BATCH_BYTES; range.n++)
            text += text_size(aggregation, (*next)++);
        SL_TRY(output_range(call, aggregation, partial, range, table));
    }
    return SLUICE_OK;
}
