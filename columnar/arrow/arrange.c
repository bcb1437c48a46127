/* Rebuilding the dictionaries and runs that Arrow types ask for, and splitting output to fit them.
 */
#include "columnar/arrow/outbox.h"
#include "columnar/key.h"
#include "columnar/row.h"
#include "columnar/table.h"

typedef struct arranger {
    const sl_call *call;
    sl_column *column;
    sl_table table;
    sl_buffer entry_of_id; /* uint32: an ordered dictionary may repeat an entry */
    sl_buffer spelling, previous;
} arranger;

static sluice_status find_id(arranger *a, const sl_column *source, size_t row, uint32_t *id)
{
    a->spelling.size = 0;
    SL_TRY(sl_row_spell(a->call, source, row, &a->spelling));
    const sl_slice key = {a->spelling.data, a->spelling.size};
    SL_TRY(sl_table_add_strings(a->call, &a->table, &key, 1, id));
    const uint32_t entry = (uint32_t)a->column->distinct->rows;
    if (*id == a->entry_of_id.size / sizeof entry)
        SL_TRY(sl_buffer_append(a->call, &a->entry_of_id, &entry, sizeof entry));
    return SLUICE_OK;
}

static sluice_status find_entries(arranger *a)
{
    sl_column *column = a->column, *distinct = column->distinct;
    uint32_t id;
    if (column->type->child_count == 2) {
        const sl_column *ordered = &column->children[1];
        for (size_t row = 0; row < ordered->rows; row++) {
            SL_TRY(find_id(a, ordered, row, &id));
            SL_TRY(sl_rows_copy(a->call, distinct, ordered, row, 1));
        }
    }

    SL_TRY(sl_buffer_pad(a->call, &column->values, column->rows * sizeof id));
    uint32_t *indices = (uint32_t *)column->values.data;
    for (size_t row = 0; row < column->rows; row++) {
        if (!sl_column_is_valid(column, row))
            continue;
        SL_TRY(find_id(a, column->children, row, &id));
        indices[row] = ((const uint32_t *)a->entry_of_id.data)[id];
        if (indices[row] == distinct->rows)
            SL_TRY(sl_rows_copy(a->call, distinct, column->children, row, 1));
    }
    return SLUICE_OK;
}

static sluice_status find_runs(arranger *a)
{
    sl_column *column = a->column;
    const sl_column *values = &column->children[1];
    for (uint32_t row = 0; row < column->rows; row++) {
        const sl_buffer before = a->spelling;
        a->spelling = a->previous;
        a->previous = before;
        a->spelling.size = 0;
        SL_TRY(sl_row_spell(a->call, values, row, &a->spelling));
        if (row == 0 || !sl_slice_equal((sl_slice){before.data, before.size},
                                        (sl_slice){a->spelling.data, a->spelling.size})) {
            SL_TRY(sl_rows_copy(a->call, column->distinct, values, row, 1));
            SL_TRY(sl_buffer_append(a->call, &column->values, NULL, sizeof row));
        }
        ((uint32_t *)sl_buffer_end(&column->values))[-1] = row + 1;
    }
    return SLUICE_OK;
}

static sluice_status find_distinct(const sl_call *call, sl_column *column)
{
    SL_TRY(sl_column_add_distinct(call, column));
    SL_TRY(
        sl_entries_copy(call, column->distinct, &column->children[sl_type_wrapped(column->type)]));
    arranger a = {.call = call, .column = column};
    const sluice_status status =
        column->type->layout == SL_LAYOUT_DICTIONARY ? find_entries(&a) : find_runs(&a);
    sl_table_free(call->context, &a.table);
    sl_buffer_free(call->context, &a.entry_of_id);
    sl_buffer_free(call->context, &a.spelling);
    sl_buffer_free(call->context, &a.previous);
    return status;
}

static bool numbers_fit(const sl_column *column)
{
    const bool is_runs = column->type->layout == SL_LAYOUT_RUN_ENDS;
    const sl_i128 most = sl_type_bounds(is_runs ? column->type->children : column->type).high;
    const uint32_t *numbers = (const uint32_t *)column->values.data;
    uint32_t largest = 0;
    for (size_t i = 0; i < column->values.size / sizeof *numbers; i++)
        largest = SL_MAX(largest, numbers[i]);
    return largest <= most;
}

sluice_status sl_outbox_arrange(const sl_call *call, sl_column *column, bool *fits)
{
    if (sl_type_wrapped(column->type) >= 0) {
        if (!column->distinct)
            SL_TRY(find_distinct(call, column));
        *fits &= numbers_fit(column);
        return sl_outbox_arrange(call, column->distinct, fits);
    }
    for (uint32_t i = 0; i < column->type->child_count; i++)
        SL_TRY(sl_outbox_arrange(call, &column->children[i], fits));
    return SLUICE_OK;
}
