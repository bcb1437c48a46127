#include "columnar/query/projection.h"

#include "columnar/decode.h"
#include "columnar/row.h"

sluice_status sl_projection_plan(sl_evaluator *evaluator, const sl_selection *selection)
{
    const sl_results *results = &evaluator->query->selections;
    for (uint32_t i = 0; i < results->count; i++)
        SL_TRY(sl_plan_value(evaluator, sl_result_at(results, i)->value, selection));
    return SLUICE_OK;
}

static sluice_status project_computed(sl_evaluator *evaluator, const sl_tiling *tiling,
                                      sl_column *table)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_results *results = &evaluator->query->selections;
    for (const sl_tile *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++) {
        sl_evaluator_next_tile(evaluator);
        for (uint32_t i = 0; i < results->count; i++) {
            const sl_term *value = sl_result_at(results, i)->value;
            sl_values values;
            if (value->kind == SL_TERM_COLUMN)
                continue;
            SL_TRY(sl_evaluate(evaluator, value, tile, &values));
            SL_TRY(sl_column_add_values(call, &table->children[i], tile, &values));
        }
    }
    return SLUICE_OK;
}

sluice_status sl_project(sl_evaluator *evaluator, const sl_selection *selection, bool keep_codes,
                         sl_column *table)
{
    sl_decoder *decoder = &evaluator->decoder;
    const sl_results *results = &evaluator->query->selections;
    bool computes = false;
    sl_tiling tiling;
    SL_TRY(sl_tiling_make(&decoder->call, &decoder->batch, selection, &tiling));
    table->rows = tiling.rows;
    for (uint32_t i = 0; i < results->count; i++) {
        const sl_result *result = sl_result_at(results, i);
        sl_node *node = evaluator->slots[result->value->slot].node;
        if (result->value->kind != SL_TERM_COLUMN)
            computes = true;
        else if (result->encoded)
            SL_TRY(
                sl_decode_as_dictionary(decoder, node, &tiling, keep_codes, &table->children[i]));
        else
            SL_TRY(sl_decode(decoder, node, &tiling, &table->children[i]));
    }
    return computes ? project_computed(evaluator, &tiling, table) : SLUICE_OK;
}

typedef struct piece {
    sl_column table;
    uint32_t entries;
} piece;

typedef struct position {
    uint32_t piece, row;
} position;

static sluice_status number_entries(const sl_call *call, sl_gathering *gathering, piece *added)
{
    sl_buffer spelling = {0};
    sluice_status status = sl_buffer_reserve(call, &spelling, 0);
    if (status == SLUICE_OK)
        status = sl_entries_spell(call, &added->table, &spelling);
    if (status == SLUICE_OK)
        status =
            sl_table_add_strings(call, &gathering->entries,
                                 &(sl_slice){spelling.data, spelling.size}, 1, &added->entries);
    sl_buffer_free(call->context, &spelling);
    return status;
}

sluice_status sl_gathering_add(sl_evaluator *evaluator, sl_gathering *gathering,
                               const sl_selection *selection, const uint32_t *rows, size_t n)
{
    const sl_call *call = &evaluator->decoder.call;
    position at = {(uint32_t)(gathering->pieces.size / sizeof(piece)), 0};
    SL_TRY(sl_buffer_append(call, &gathering->pieces, NULL, sizeof(piece)));
    piece *added = (piece *)gathering->pieces.data + at.piece;
    SL_TRY(sl_column_init(call, &added->table, &evaluator->query->schema->root));
    SL_TRY(sl_project(evaluator, selection, false, &added->table));
    SL_TRY(number_entries(call, gathering, added));
    for (size_t i = 0; i < n; i++) {
        at.row += i > 0 && rows[i] != rows[i - 1];
        SL_TRY(sl_buffer_append(call, &gathering->rows, &at, sizeof at));
    }
    return SLUICE_OK;
}

sluice_status sl_gathering_emit(const sl_call *call, const sl_gathering *gathering,
                                const uint32_t *order, size_t n, sl_column *table,
                                sl_outbox *outbox)
{
    uint32_t entries = 0;
    for (size_t i = 0; i < n; i++) {
        const position at = ((const position *)gathering->rows.data)[order[i]];
        const piece *from = (const piece *)gathering->pieces.data + at.piece;
        if (table->rows && (from->entries != entries || table->rows == SLUICE_BATCH_ROWS ||
                            sl_column_size(table) >= SLUICE_BATCH_BYTES))
            SL_TRY(sl_outbox_add(call, outbox, table));
        if (table->rows == 0)
            SL_TRY(sl_entries_copy(call, table, &from->table));
        entries = from->entries;
        SL_TRY(sl_rows_copy(call, table, &from->table, at.row, 1));
    }
    return table->rows ? sl_outbox_add(call, outbox, table) : SLUICE_OK;
}

void sl_gathering_free(sluice_context *context, sl_gathering *gathering)
{
    for (size_t i = 0; i < gathering->pieces.size / sizeof(piece); i++)
        sl_column_free(context, &((piece *)gathering->pieces.data)[i].table);
    sl_buffer_free(context, &gathering->pieces);
    sl_buffer_free(context, &gathering->rows);
    sl_table_free(context, &gathering->entries);
}
