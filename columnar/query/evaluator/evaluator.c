/* An evaluator's life, and the planning of values for a batch. */
#include "columnar/query/evaluator/evaluator.h"

#include "columnar/encoding/table.h"
#include "columnar/query/evaluator/by_code.h"
#include "columnar/query/evaluator/call.h"
#include "columnar/query/evaluator/rank.h"

sluice_status sl_evaluator_init(const sl_call *call, sl_evaluator *evaluator,
                                const sl_builder *terms, struct sl_filter_state *filter)
{
    *evaluator = (sl_evaluator){.decoder.call = *call, .filter = filter};
    SL_NEW(evaluator->slots,
           sl_pool_alloc(call, &evaluator->pool, sl_slot_count(terms) * sizeof(sl_term_state)));
    evaluator->slot_count = sl_slot_count(terms);
    return sl_rankings_init(evaluator, terms);
}

sl_order *sl_evaluator_order(const sl_evaluator *evaluator, const sl_term *rank)
{
    return evaluator->slots[rank->slot].ranking->order;
}

void sl_evaluator_free(sl_evaluator *evaluator)
{
    sluice_context *context = evaluator->decoder.call.context;
    for (uint32_t i = 0; i < evaluator->slot_count; i++) {
        sl_term_state *slot = &evaluator->slots[i];
        if (slot->shared)
            sl_shared_free(context, slot->shared);
        if (slot->memo)
            sl_pool_free(context, &slot->memo->pool);
        for (size_t k = 0; k < SL_COUNT(slot->lendings); k++)
            sl_lender_let_go(context, evaluator->lender, &slot->lendings[k]);
    }
    sl_orders_free(context, &evaluator->orders);
    sl_decoder_free(&evaluator->decoder);
    sl_pool_free(context, &evaluator->pool);
}

void sl_evaluator_next_batch(const sl_call *call, sl_evaluator *evaluator, const sl_view *view)
{
    evaluator->decoder.call = *call;
    evaluator->decoder.touched = 0;
    evaluator->view = view;
    evaluator->stats = call->context->disabled & SLUICE_DISABLE_PRUNING ? NULL : view->stats;
    evaluator->batch++;
    sl_pool_reset(call->context, &evaluator->decoder.batch);
}

static sluice_status open_column(sl_evaluator *evaluator, const sl_term *column,
                                 sl_term_state *slot)
{
    const sl_view *view = evaluator->view;
    const sl_call *call = &evaluator->decoder.call;
    sl_chunk_bytes chunk;
    SL_TRY(view->fetch(call, view->state, column->column, &chunk));
    if (chunk.dictionary.data && !slot->shared)
        SL_NEW(slot->shared, sl_pool_alloc(call, &evaluator->pool, sizeof *slot->shared));
    SL_TRY(sl_chunk_open_bytes(&evaluator->decoder, sl_term_field(column), &chunk, slot->shared,
                               &slot->encoded));
    slot->is_shared = sl_encoded_part(slot->encoded)->encoding == &sl_shared_codes;
    return SLUICE_OK;
}

/* Whether a field has a value in a row in which its struct is NULL, as format 1 allowed. Not
 * inlined, for its frame. */
__attribute__((noinline)) static bool hides_values(const sl_kernels *kernels, const sl_part *parent,
                                                   const sl_part *field)
{
    sl_selection rows;
    sl_selection_fill(&rows, parent->rows, true);
    sl_validity_filter(kernels, &parent->validity, true, &rows);
    sl_validity_filter(kernels, &field->validity, false, &rows);
    return rows.live;
}

static sluice_status open_field(sl_evaluator *evaluator, const sl_term *field, sl_term_state *slot)
{
    sl_encoded *parent;
    SL_TRY(sl_evaluator_open(evaluator, field->operands[0], &parent));
    while (sl_type_wrapped(parent->type) >= 0)
        parent = &parent->children[sl_type_wrapped(parent->type)];
    slot->encoded = &parent->children[field->child];
    if (parent->part.validity.nulls && hides_values(evaluator->decoder.call.kernels, &parent->part,
                                                    sl_encoded_part(slot->encoded)))
        return SL_FAIL(&evaluator->decoder.call, SLUICE_UNSUPPORTED,
                       "an earlier release saved values under the NULLs of %s: to read a field, "
                       "cache its rows anew",
                       sl_describe(field->operands[0]).text);
    return SLUICE_OK;
}

sluice_status sl_evaluator_open(sl_evaluator *evaluator, const sl_term *column,
                                sl_encoded **encoded)
{
    sl_term_state *slot = &evaluator->slots[column->slot];
    if (slot->opened_in != evaluator->batch) {
        SL_TRY((column->kind == SL_TERM_FIELD ? open_field : open_column)(evaluator, column, slot));
        slot->opened_in = evaluator->batch;
    }
    *encoded = slot->encoded;
    return SLUICE_OK;
}

static sluice_status start_truth(sl_evaluator *evaluator, sl_term_state *slot)
{
    sl_decoder *decoder = &evaluator->decoder;
    SL_NEW(slot->truth, sl_pool_take(&decoder->call, &decoder->batch, sizeof *slot->truth));
    sl_selection_fill(&slot->truth->known, evaluator->view->rows, false);
    sl_selection_copy(&slot->truth->is_true, &slot->truth->known);
    sl_selection_copy(&slot->truth->is_false, &slot->truth->known);
    return SLUICE_OK;
}

/* A field has no statistics, but its codes may tell as much. */
static sl_bounds bounds_of_field(const sl_term *field, const sl_term_state *slot)
{
    sl_coding coding;
    sl_i128 high;
    if (!sl_part_coding(sl_encoded_part(slot->encoded), &coding) || !coding.step ||
        coding.count > INT64_MAX ||
        __builtin_add_overflow(coding.base, (sl_i128)(coding.count - 1) * coding.step, &high))
        return sl_term_reach(field);
    return sl_bounds_meet((sl_bounds){coding.base, high}, sl_term_reach(field));
}

/* Of a value that is read, rather than computed. A shared dictionary is decoded whole, so a
 * column's lane must hold the entries that other batches use too. */
static sl_bounds bounds_in(const sl_view *view, const sl_term *term, const sl_term_state *slot)
{
    if (term->kind == SL_TERM_COLUMN && term->type->storage == SL_STORE_INTEGERS)
        return sl_bounds_join(sl_stats_bounds(&view->stats[term->column]),
                              slot->is_shared ? sl_shared_bounds(slot->shared) : SL_NO_KEYS);
    if (term->kind == SL_TERM_FIELD && term->type->storage == SL_STORE_INTEGERS)
        return bounds_of_field(term, slot);
    if (term->kind == SL_TERM_ROW_ID)
        return (sl_bounds){view->first_row_id, (sl_i128)view->first_row_id + view->rows - 1};
    if (term->kind == SL_TERM_POSITION)
        return (sl_bounds){view->first_position, view->first_position + view->rows - 1};
    return sl_term_reach(term);
}

/* Not inlined, to keep the frame of its recursive caller small. */
__attribute__((noinline)) static sluice_status
plan_slot(sl_evaluator *evaluator, const sl_term *term, const sl_selection *selection)
{
    sl_term_state *slot = &evaluator->slots[term->slot];
    slot->evaluated_in = 0;
    slot->by_code = NULL;
    slot->room = NULL;
    if (term->kind == SL_TERM_CALL)
        return sl_plan_call(evaluator, term, selection);

    sl_encoded *encoded;
    if (sl_term_is_stored(term))
        SL_TRY(sl_evaluator_open(evaluator, term, &encoded));
    if (slot->is_shared)
        SL_TRY(sl_entries_foresee(&evaluator->decoder, &slot->shared->entries,
                                  sl_encoded_part(slot->encoded), selection));
    slot->bounds = bounds_in(evaluator->view, term, slot);
    slot->values.form = sl_form_for(term->type, slot->bounds);
    switch (term->kind) {
    case SL_TERM_RANK: return sl_plan_rank(evaluator, term);
    case SL_TERM_ENTRY: return sl_plan_entry(evaluator, term);
    case SL_TERM_TRUTH: return start_truth(evaluator, slot);
    default: return SLUICE_OK;
    }
}

sluice_status sl_evaluator_plan(sl_evaluator *evaluator, const sl_term *value,
                                const sl_selection *selection)
{
    if (evaluator->slots[value->slot].planned_in == evaluator->batch)
        return SLUICE_OK;
    for (uint32_t i = 0; value->kind != SL_TERM_TRUTH && i < value->count; i++)
        SL_TRY(sl_evaluator_plan(evaluator, value->operands[i], selection));
    SL_TRY(plan_slot(evaluator, value, selection));
    evaluator->slots[value->slot].planned_in = evaluator->batch;
    return SLUICE_OK;
}
