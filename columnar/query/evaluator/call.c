/* A code or a run stands for rows that may count or not. So if the function fails for one, the rows
 * are computed one by one after all, which raises the error only if it is due.
 */
#include "columnar/query/evaluator/call.h"

#include "columnar/query/evaluator/by_code.h"
#include "columnar/query/function/text/length.h"

/* The rows that a code or a run must stand for, on average, to pay for itself. */
enum { ROWS_PER_CODE = 2, ROWS_PER_RUN = 4 };

enum {
    ENTRIES_PER_ROW = 64, /* of a shared dictionary, which even a few rows would have decoded */
    TEXT_RATIO = 4,       /* by which text may have been compressed */
    MEMO_SHARE = 8        /* one in so many bytes of the free scratch may hold its results */
};

typedef struct sl_planned_call {
    sl_invocation in;
    bool condenses; /* it is worth computing once for equal values of operand `variable` */
    uint32_t variable;
    uint8_t needed[SL_WORD]; /* by the lazy operand that is being evaluated */
    sl_by_code by_code;
    uint64_t cleared_in;    /* the tile for which a foreign function's results have begun */
    uint8_t given[SL_WORD]; /* their validity */
    sl_values operands[];
} sl_planned_call;

/* What a foreign function leaves in the rows that it passes over. */
static void clear_results(const sl_invocation *in)
{
    const sl_slice empty = sl_slice_empty();
    if (in->form.storage == SL_STORE_BYTES)
        sl_values_repeat(&empty, SL_LANE128, in->n, in->out);
    else
        memset(in->out, 0, in->n << in->form.lane);
    memset(in->validity, 0, SL_WORD);
}

/* Computes results that stand for other rows, as `in` has them. `*is_done` is false if the function
 * fails. */
static sluice_status try_compute(sl_invocation *in, bool *is_done)
{
    const sl_function *function = in->term->call.function;
    in->wanted = NULL;
    in->is_trial = true;
    if (function->is_foreign)
        clear_results(in);
    const sluice_status status = function->compute(in);
    *is_done = status == SLUICE_OK;
    return status == SLUICE_NO_MEMORY || status == SLUICE_CANCELLED ? status : SLUICE_OK;
}

/* There may be more codes than the batch has rows, and so than a constant's own slot holds. */
static sluice_status repeat_constant(const sl_invocation *in, const sl_term *constant, size_t n,
                                     sl_values *values)
{
    void *room;
    SL_NEW(room, sl_pool_take(in->call, in->scratch, n << values->form.lane));
    sl_values_repeat(&constant->constant.value, values->form.lane, n, room);
    values->data = room;
    return SLUICE_OK;
}

/* The results for one vector of codes, from the column or from the results of an `inner` call. */
static sluice_status compute_vector(sl_evaluator *evaluator, sl_planned_call *plan,
                                    const sl_by_code *inner, uint32_t vector, bool *is_done)
{
    const sl_by_code *by_code = &plan->by_code;
    const sl_term *call = plan->in.term;
    const sl_tile tile = sl_dense_tile(by_code->count, vector);
    const size_t first = sl_tile_row(&tile, 0);
    void *out = sl_output_at(plan->in.form.lane, by_code->results.values, first);
    *is_done = !inner && by_code->coding.entries && sl_call_gives_size(call) &&
               sl_part_read_sizes(plan->in.call->kernels, by_code->coding.entries, vector, out);
    if (*is_done)
        return SLUICE_OK;
    sl_evaluator_next_tile(evaluator);
    for (uint32_t i = 0; i < call->count; i++) {
        sl_values *operand = &plan->operands[i];
        if (i != plan->variable)
            SL_TRY(repeat_constant(&plan->in, call->operands[i], tile.n, operand));
        else if (inner)
            operand->data = sl_input_at(operand->form.lane, inner->results.values, first);
        else
            SL_TRY(sl_by_code_inputs(&evaluator->decoder, by_code, vector, operand));
    }
    sl_invocation in = plan->in;
    in.n = tile.n;
    in.out = out;
    in.valid = inner ? sl_mask_from(inner->results.validity, first) : NULL;
    in.validity = (uint8_t *)sl_mask_from(by_code->results.validity, first);
    return try_compute(&in, is_done);
}

static sluice_status compute_vectors(sl_evaluator *evaluator, sl_planned_call *plan,
                                     const sl_by_code *inner, sl_pool *pool, sl_table *seen,
                                     bool *is_done)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_form form = plan->in.form;
    sl_by_code *by_code = &plan->by_code;
    sl_results_by_code *results = &by_code->results;
    const size_t bitmap_size = (size_t)sl_vectors(by_code->count) * SL_WORD;
    SL_NEW(results->values, sl_pool_take(call, pool, (size_t)by_code->count << form.lane));
    if (form.storage == SL_STORE_BYTES)
        SL_NEW(results->ids, sl_pool_take(call, pool, by_code->count * sizeof *results->ids));
    if (plan->in.term->call.function->is_foreign)
        SL_NEW(results->validity, sl_pool_take(call, pool, bitmap_size));
    else if (inner && inner->results.validity)
        SL_NEW(results->validity, sl_pool_copy(call, pool, inner->results.validity, bitmap_size));
    for (uint32_t vector = 0; vector < sl_vectors(by_code->count); vector++) {
        SL_TRY(compute_vector(evaluator, plan, inner, vector, is_done));
        if (!*is_done)
            return SLUICE_OK;
        if (results->ids)
            SL_TRY(sl_by_code_number(call, by_code, vector, seen));
    }
    results->bounds = form.storage == SL_STORE_INTEGERS
                          ? sl_bounds_of(call->kernels, form, results->values, by_code->count, NULL)
                          : SL_ALL_KEYS;
    return results->ids ? sl_by_code_keep(call, by_code, seen, pool) : SLUICE_OK;
}

/* Gives the plan's codes their results, in `pool`, or leaves them without if anything fails. */
static sluice_status compute_codes(sl_evaluator *evaluator, sl_planned_call *plan,
                                   const sl_by_code *inner, sl_pool *pool)
{
    sl_table seen = {0};
    bool is_done = false;
    const sluice_status status = compute_vectors(evaluator, plan, inner, pool, &seen, &is_done);
    sl_table_free(evaluator->decoder.call.context, &seen);
    if (status != SLUICE_OK || !is_done)
        plan->by_code.results = (sl_results_by_code){0};
    return status;
}

/* Whether to compute all of a shared dictionary now. It must leave room for the rest of the query,
 * and be paid for by the rows so far, or by those that a scan of most rows will bring. */
static bool should_memorize(const sl_evaluator *evaluator, const sl_planned_call *plan,
                            const sl_memo *memo, uint32_t selected)
{
    const sl_by_code *by_code = &plan->by_code;
    const sluice_context *context = evaluator->decoder.call.context;
    const sl_part *entries = by_code->coding.entries;
    const size_t text = plan->in.form.storage == SL_STORE_BYTES ? entries->end - entries->start : 0;
    const uint64_t size = ((uint64_t)by_code->count << plan->in.form.lane) + TEXT_RATIO * text;
    const uint64_t worth = plan->in.term->call.function->is_foreign ? 1 : ENTRIES_PER_ROW;
    const bool scans_most = selected >= SL_MAX(evaluator->view->rows, SLUICE_BATCH_ROWS / 4) / 2;
    return size <= sl_scratch_room(context) / MEMO_SHARE &&
           (memo->rows * worth >= by_code->count || scans_most);
}

/* Gives the call's codes the results that are kept for their shared dictionary, if there are any by
 * now. */
static sluice_status recall(sl_evaluator *evaluator, sl_term_state *slot, const sl_by_code *inner,
                            uint32_t selected)
{
    const sl_call *call = &evaluator->decoder.call;
    sl_planned_call *plan = slot->call;
    sl_by_code *by_code = &plan->by_code;
    const sl_lane lane = plan->in.form.lane;
    if (!slot->memo)
        SL_NEW(slot->memo, sl_pool_alloc(call, &evaluator->pool, sizeof *slot->memo));
    sl_memo *memo = slot->memo;
    if (memo->shared != by_code->coding.shared || memo->count != by_code->count ||
        memo->lane != lane) {
        sl_pool_free(call->context, &memo->pool);
        *memo = (sl_memo){by_code->coding.shared, by_code->count, .lane = lane};
    }
    memo->rows += selected;
    if (!memo->kept.values && !memo->has_failed &&
        should_memorize(evaluator, plan, memo, selected)) {
        const sluice_status status = compute_codes(evaluator, plan, inner, &memo->pool);
        if (!by_code->results.values)
            sl_pool_free(call->context, &memo->pool);
        SL_TRY(status);
        memo->kept = by_code->results;
        memo->has_failed = !memo->kept.values;
    }
    by_code->results = memo->kept;
    return SLUICE_OK;
}

/* Even a few rows of text would have all of its entries decoded, and copied too. */
static uint32_t most_codes(const sl_planned_call *plan, uint32_t selected)
{
    const bool only_reads_text = plan->operands[plan->variable].form.storage == SL_STORE_BYTES &&
                                 plan->in.form.storage != SL_STORE_BYTES &&
                                 !plan->in.term->call.function->is_foreign;
    return only_reads_text ? selected * ROWS_PER_CODE : selected / ROWS_PER_CODE;
}

/* Gives the slot a result for each code, if its operand has codes or can be an index. */
static sluice_status plan_by_code(sl_evaluator *evaluator, sl_term_state *slot,
                                  const sl_selection *selection)
{
    sl_decoder *decoder = &evaluator->decoder;
    sl_planned_call *plan = slot->call;
    const sl_term *operand = plan->in.term->operands[plan->variable];
    const sl_term_state *source = &evaluator->slots[operand->slot];
    const sl_by_code *inner = source->by_code;
    const uint32_t selected = sl_selection_count(decoder->call.kernels, selection);
    const uint32_t most = most_codes(plan, selected);
    sl_by_code *by_code = &plan->by_code;
    if (inner)
        *by_code = (sl_by_code){inner->part, inner->index, inner->coding, .count = inner->count};
    else if (sl_term_is_stored(operand)
                 ? !sl_by_code_start(sl_encoded_part(source->encoded), INT32_MAX, by_code)
                 : !sl_by_index_start(evaluator, operand, most, by_code))
        return SLUICE_OK;
    if (by_code->coding.shared && by_code->part)
        SL_TRY(recall(evaluator, slot, inner, selected));
    else if (by_code->count <= most)
        SL_TRY(compute_codes(evaluator, plan, inner, &decoder->batch));
    if (by_code->results.values) {
        slot->by_code = by_code;
        slot->bounds = by_code->results.bounds;
    }
    return SLUICE_OK;
}

sluice_status sl_plan_call(sl_evaluator *evaluator, const sl_term *call,
                           const sl_selection *selection)
{
    sl_decoder *decoder = &evaluator->decoder;
    sl_term_state *slot = &evaluator->slots[call->slot];
    sl_planned_call *plan;
    sl_bounds *bounds;
    SL_NEW(plan, sl_pool_take(&decoder->call, &decoder->batch,
                              sizeof *plan + call->count * sizeof(sl_values)));
    SL_NEW(bounds, sl_pool_take(&decoder->call, &decoder->batch, call->count * sizeof *bounds));
    for (uint32_t i = 0; i < call->count; i++) {
        const sl_term_state *operand = &evaluator->slots[call->operands[i]->slot];
        plan->operands[i] = (sl_values){.form = operand->values.form};
        bounds[i] = operand->bounds;
    }
    plan->in = (sl_invocation){&decoder->call, &decoder->tile, call, .operands = plan->operands,
                               .bounds = bounds};
    plan->condenses = !call->call.function->is_cheap && sl_call_variable(call, &plan->variable) &&
                      plan->operands[plan->variable].form.storage != SL_STORE_NOTHING;
    plan->cleared_in = 0;
    slot->call = plan;
    slot->bounds = sl_invocation_plan(&plan->in);
    slot->values.form = plan->in.form;
    return plan->condenses ? plan_by_code(evaluator, slot, selection) : SLUICE_OK;
}

bool sl_call_is_checked(const sl_evaluator *evaluator, const sl_term *call)
{
    return evaluator->slots[call->slot].call->in.is_checked;
}

/* Readies the invocation for a tile, with the first `count` of its operands. */
static sl_planned_call *invoke(sl_evaluator *evaluator, const sl_term *call, uint32_t count,
                               size_t n)
{
    const sl_term_state *slot = &evaluator->slots[call->slot];
    sl_planned_call *plan = slot->call;
    for (uint32_t i = 0; i < count; i++)
        plan->operands[i] = evaluator->slots[call->operands[i]->slot].values;
    plan->in.n = n;
    return plan;
}

const uint8_t *sl_call_needs(sl_evaluator *evaluator, const sl_term *call, uint32_t operand,
                             size_t n, const uint8_t *wanted)
{
    sl_planned_call *plan = invoke(evaluator, call, operand, n);
    call->call.function->needs(&plan->in, operand, plan->needed);
    return sl_values_mask(plan->in.call->kernels, &(sl_tile){.n = (uint32_t)n, .mask = wanted},
                          plan->needed, plan->needed);
}

/* Finds the row at which each run of identical elements starts, and the run of each row. Returns
 * how many runs there are, or 0 if that is more than `most`. Strings must be the same slice. */
static size_t find_runs(const sl_values *values, size_t n, size_t most, uint32_t *starts,
                        uint32_t *runs)
{
    size_t count = 0;
    sl_i128 last = 0;
    for (size_t i = 0; i < n; i++) {
        const sl_i128 element = sl_values_integer(values, i);
        if (i == 0 || element != last) {
            if (count == most)
                return 0;
            starts[count++] = (uint32_t)i;
        }
        last = element;
        runs[i] = (uint32_t)count - 1;
    }
    return count;
}

/* Computes a tile run by run if that pays, and otherwise row by row. Not inlined, for its frame. */
__attribute__((noinline)) static sluice_status compute_runs(sl_planned_call *plan)
{
    const sl_invocation *in = &plan->in;
    const size_t most = in->n / ROWS_PER_RUN;
    sl_values *operand = &plan->operands[plan->variable];
    uint32_t starts[SL_VECTOR / ROWS_PER_RUN], runs[SL_VECTOR];
    const size_t count = find_runs(operand, in->n, most, starts, runs);
    /* The host is not shown what lies under a NULL. */
    if (!count || (in->valid && in->term->call.function->is_foreign))
        return in->term->call.function->compute(in);
    void *inputs, *results;
    bool is_done;
    SL_NEW(inputs, sl_pool_take(in->call, in->scratch, count << operand->form.lane));
    SL_NEW(results, sl_pool_take(in->call, in->scratch, count << in->form.lane));
    const void *rows = operand->data;
    in->call->kernels->select.take(operand->form.lane, rows, starts, count, inputs);
    operand->data = inputs;
    uint8_t validity[SL_WORD];
    sl_invocation trial = *in;
    trial.n = count;
    trial.out = results;
    trial.valid = NULL;
    trial.validity = validity;
    SL_TRY(try_compute(&trial, &is_done));
    operand->data = rows;
    if (!is_done)
        return in->term->call.function->compute(in);
    in->call->kernels->select.take(in->form.lane, results, runs, in->n, in->out);
    if (in->term->call.function->is_foreign)
        in->call->kernels->compare.lookup(SL_LANE32, runs, in->n, validity, false, in->validity);
    return SLUICE_OK;
}

/* The rows in which no operand is NULL, perhaps in `spare`; NULL if that is all. */
static const uint8_t *all_valid(const sl_invocation *in, uint8_t *spare)
{
    const uint8_t *valid = NULL;
    for (uint32_t i = 0; i < in->term->count; i++) {
        const uint8_t *own = in->operands[i].validity;
        if (own && valid)
            in->call->kernels->bitmap.logic(valid, SL_AND, own, in->n, spare);
        if (own)
            valid = valid ? spare : own;
    }
    return valid;
}

/* Several users may each want some rows of a tile, so the results add up. */
static sluice_status compute_foreign(sl_evaluator *evaluator, sl_term_state *slot)
{
    sl_planned_call *plan = slot->call;
    sl_invocation *in = &plan->in;
    in->validity = plan->given;
    if (plan->cleared_in != evaluator->tile)
        clear_results(in);
    plan->cleared_in = evaluator->tile;
    SL_TRY(plan->condenses ? compute_runs(plan) : in->term->call.function->compute(in));
    slot->values.validity = plan->given;
    return SLUICE_OK;
}

sluice_status sl_compute_call(sl_evaluator *evaluator, const sl_term *call, size_t n,
                              const uint8_t *wanted)
{
    const sl_function *function = call->call.function;
    sl_term_state *slot = &evaluator->slots[call->slot];
    sl_planned_call *plan = invoke(evaluator, call, call->count, n);
    sl_invocation *in = &plan->in;
    in->out = slot->room;
    in->validity = slot->validity_room;
    in->wanted = wanted;
    in->valid = function->needs ? NULL : all_valid(in, slot->validity_room);
    if (function->is_foreign)
        return compute_foreign(evaluator, slot);
    slot->values.validity = function->needs ? memset(in->validity, 0, SL_WORD) : in->valid;
    return plan->condenses ? compute_runs(plan) : function->compute(in);
}
