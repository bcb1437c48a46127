/* Aggregating a batch without keys: on a column's codes where the reducer and the encoding allow,
 * else by tiles. */
#include "columnar/query/aggregate/states.h"
#include "columnar/query/evaluator/call.h"
#include "columnar/query/function/arithmetic.h"

/* The selected rows that have a value for a measure of this column, perhaps in `spare`. */
static const sl_selection *rows_of(const sl_accumulator *accumulator, const sl_part *part,
                                   const sl_selection *selection, sl_selection *spare)
{
    if (!part->validity.nulls && !accumulator->measure.where)
        return selection;
    sl_selection_copy(spare, selection);
    if (accumulator->measure.where)
        sl_accumulator_narrow(accumulator, spare);
    sl_validity_filter(accumulator->evaluator->decoder.call.kernels, &part->validity, false, spare);
    return spare;
}

static sl_part *part_of(const sl_evaluator *evaluator, const sl_term *column)
{
    return sl_encoded_part(evaluator->slots[column->slot].encoded);
}

SL_OWN_FRAME sluice_status reduce_column(sl_evaluator *evaluator, sl_accumulator *accumulator,
                                         const sl_selection *selection, uint32_t count)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_reducer *reducer = accumulator->measure.reducer;
    sl_part *part = part_of(evaluator, accumulator->measure.values[0]);
    sl_selection spare;
    const sl_selection *valid = rows_of(accumulator, part, selection, &spare);
    accumulator->is_done = !reducer->update || !valid->live;
    if (!accumulator->is_done && reducer->ungrouped.update_on_codes)
        SL_TRY(reducer->ungrouped.update_on_codes(&evaluator->decoder, accumulator, part, valid,
                                                  &accumulator->is_done));
    if (!accumulator->is_done || valid == selection)
        return SLUICE_OK;
    return sl_accumulator_miss(call, accumulator, SL_ONLY_GROUP,
                               count - sl_selection_count(call->kernels, valid));
}

/* a * b + c. False if it passes 128 bits. */
static bool multiply_add(sl_i128 a, sl_i128 b, sl_i128 c, sl_i128 *result)
{
    return !__builtin_mul_overflow(a, b, result) && !__builtin_add_overflow(*result, c, result);
}

/* The column of 64-bit integers of which a value is a straight line in this batch, or NULL. */
static const sl_term *find_line(const sl_evaluator *evaluator, const sl_term *value,
                                sl_straight_line *line)
{
    *line = (sl_straight_line){1, 0};
    while (value->kind != SL_TERM_COLUMN) {
        sl_straight_line inner;
        const sl_term *operand = sl_term_line(value, &inner);
        if (!operand || sl_call_is_checked(evaluator, value) ||
            !multiply_add(line->slope, inner.offset, line->offset, &line->offset) ||
            !multiply_add(line->slope, inner.slope, 0, &line->slope))
            return NULL;
        value = operand;
    }
    const sl_term_state *slot = &evaluator->slots[value->slot];
    return slot->values.form.storage == SL_STORE_INTEGERS &&
                   sl_bounds_hold((sl_bounds){INT64_MIN, INT64_MAX}, slot->bounds)
               ? value
               : NULL;
}

/* The latest sum of a column, which serves every line of it. */
typedef struct total {
    const sl_term *column, *where;
    sl_i128 sum;
    uint32_t rows;
    bool is_known;
} total;

/* Starts on a column. Its sum is known if the encoding has a short cut. */
SL_OWN_FRAME sluice_status sum_on_codes(sl_evaluator *evaluator, const sl_accumulator *accumulator,
                                        const sl_term *column, const sl_selection *selection,
                                        uint32_t count, total *of)
{
    sl_decoder *decoder = &evaluator->decoder;
    sl_part *part = part_of(evaluator, column);
    sl_selection spare;
    const sl_selection *valid = rows_of(accumulator, part, selection, &spare);
    *of = (total){column, accumulator->measure.where, .is_known = true,
                  .rows = valid == selection ? count
                                             : sl_selection_count(decoder->call.kernels, valid)};
    return of->rows ? sl_part_sum(decoder, part, valid, &of->sum, &of->is_known) : SLUICE_OK;
}

SL_OWN_FRAME sluice_status sum_by_reading(sl_evaluator *evaluator,
                                          const sl_accumulator *accumulator,
                                          const sl_selection *selection, total *of)
{
    const sl_kernels *kernels = evaluator->decoder.call.kernels;
    sl_selection spare;
    const sl_selection *rows =
        rows_of(accumulator, part_of(evaluator, of->column), selection, &spare);
    sl_tiler tiler;
    sl_tiler_start(&tiler, kernels, rows, SL_DENSE_FROM);
    of->sum = 0;
    for (sl_tile tile; sl_tiler_next(&tiler, &tile);) {
        sl_values values;
        sl_evaluator_next_tile(evaluator);
        SL_TRY(sl_evaluate(evaluator, of->column, &tile, &values));
        of->sum +=
            kernels->reduce.sum(sl_form_element(values.form), values.data, tile.n, tile.mask);
    }
    of->is_known = true;
    return SLUICE_OK;
}

/* A column that has to be read is left to the tiles, which other measures share. */
static sluice_status reduce_line(sl_evaluator *evaluator, sl_accumulator *accumulator,
                                 const sl_selection *selection, uint32_t count, total *of)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_measure *measure = &accumulator->measure;
    sl_straight_line line;
    const sl_term *column = find_line(evaluator, measure->values[0], &line);
    if (!column)
        return SLUICE_OK;
    if (column != of->column || measure->where != of->where)
        SL_TRY(sum_on_codes(evaluator, accumulator, column, selection, count, of));
    if (!of->is_known && column != measure->values[0])
        SL_TRY(sum_by_reading(evaluator, accumulator, selection, of));
    sl_i128 sum;
    accumulator->is_done = of->is_known && multiply_add(line.offset, of->rows, 0, &sum) &&
                           multiply_add(line.slope, of->sum, sum, &sum);
    if (!accumulator->is_done)
        return SLUICE_OK;
    SL_TRY(sl_accumulator_miss(call, accumulator, SL_ONLY_GROUP, count - of->rows));
    return measure->reducer->ungrouped.add_total(call, accumulator, sum);
}

/* For a reducer without a short cut. */
SL_OWN_FRAME sluice_status update_by_ids(const sl_call *call, sl_accumulator *accumulator,
                                         const sl_values *values, uint32_t n, const uint8_t *mask)
{
    uint32_t ids[SL_VECTOR];
    for (size_t i = 0; i < n; i++)
        ids[i] = sl_row_counts(mask, i) ? SL_ONLY_GROUP : SL_NO_GROUP;
    return accumulator->measure.reducer->update(call, accumulator,
                                                &(sl_membership){.ids = ids, .n = n}, values);
}

static sluice_status reduce_tile(sl_evaluator *evaluator, sl_accumulator *accumulator,
                                 const sl_tile *tile)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_reducer *reducer = accumulator->measure.reducer;
    sl_values values[SL_MOST_ARGUMENTS];
    uint8_t spare[SL_WORD];
    const uint8_t *validity;
    SL_TRY(sl_accumulator_read(evaluator, accumulator, tile, values, spare, &validity));
    const uint8_t *mask = sl_values_mask(call->kernels, tile, validity, spare);
    if (validity) {
        const size_t valid = call->kernels->bitmap.count(mask, tile->n);
        SL_TRY(
            sl_accumulator_miss(call, accumulator, SL_ONLY_GROUP, tile->selected - (int64_t)valid));
        if (valid == 0)
            return SLUICE_OK;
    }
    if (reducer->reduce)
        return reducer->reduce(call, accumulator, SL_ONLY_GROUP, values, tile->n, mask);
    return reducer->update ? update_by_ids(call, accumulator, values, tile->n, mask) : SLUICE_OK;
}

static sluice_status reduce_tiles(sl_evaluator *evaluator, sl_states *states,
                                  const sl_selection *selection)
{
    sl_tiler tiler;
    sl_tiler_start(&tiler, evaluator->decoder.call.kernels, selection, SL_DENSE_FROM);
    for (sl_tile tile; sl_tiler_next(&tiler, &tile);) {
        sl_evaluator_next_tile(evaluator);
        for (uint32_t i = 0; i < states->count; i++)
            if (!states->accumulators[i].is_done)
                SL_TRY(reduce_tile(evaluator, &states->accumulators[i], &tile));
    }
    for (uint32_t i = 0; i < states->count; i++) {
        sl_accumulator *accumulator = &states->accumulators[i];
        const sl_reducer *reducer = accumulator->measure.reducer;
        if (!accumulator->is_done && reducer->ungrouped.end_batch)
            SL_TRY(reducer->ungrouped.end_batch(&evaluator->decoder.call, accumulator));
    }
    return SLUICE_OK;
}

sluice_status sl_states_reduce(sl_evaluator *evaluator, sl_states *states,
                               const sl_selection *selection, uint32_t count)
{
    /* With only a few rows to a vector, picking them out beats any pass over whole vectors. */
    enum { FEW_ROWS = 8 };
    const bool is_sparse = count < sl_popcount(selection->live) * FEW_ROWS;
    bool needs_tiles = false;
    total latest = {0};
    *sl_group_rows(&states->records, SL_ONLY_GROUP) += count;
    for (uint32_t i = 0; i < states->count; i++) {
        sl_accumulator *accumulator = &states->accumulators[i];
        const bool may_use_codes = !accumulator->is_done && !is_sparse && accumulator->arity == 1;
        if (may_use_codes && accumulator->measure.reducer->ungrouped.add_total)
            SL_TRY(reduce_line(evaluator, accumulator, selection, count, &latest));
        else if (may_use_codes && accumulator->measure.values[0]->kind == SL_TERM_COLUMN)
            SL_TRY(reduce_column(evaluator, accumulator, selection, count));
        needs_tiles |= !accumulator->is_done;
    }
    return needs_tiles ? reduce_tiles(evaluator, states, selection) : SLUICE_OK;
}
