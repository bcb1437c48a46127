#include "columnar/arrow/output.h"

#include "columnar/row.h"

static sluice_status add_range(const sl_call *call, sl_output *output, const sl_column *table,
                               size_t first, size_t n, sl_column *piece)
{
    SL_TRY(sl_column_init(call, piece, table->type));
    SL_TRY(sl_entries_copy(call, piece, table));
    SL_TRY(sl_rows_copy(call, piece, table, first, n));
    return sl_output_add(call, output, piece);
}

static sluice_status add_halves(const sl_call *call, sl_output *output, const sl_column *table)
{
    if (table->rows == 1)
        return SL_FAIL(call, SLUICE_OVERFLOW, "one row overflows its indices or run ends");
    const size_t cuts[] = {0, table->rows / 2, table->rows};
    for (size_t i = 0; i < 2; i++) {
        sl_column piece;
        const sluice_status status =
            add_range(call, output, table, cuts[i], cuts[i + 1] - cuts[i], &piece);
        sl_column_free(call->context, &piece);
        SL_TRY(status);
    }
    return SLUICE_OK;
}

sluice_status sl_output_add(const sl_call *call, sl_output *output, sl_column *table)
{
    bool fits = true;
    SL_TRY(sl_output_arrange(call, table, &fits));
    if (fits) {
        SL_TRY(sl_buffer_reserve(call, &output->arrays, sizeof(struct ArrowArray)));
        SL_TRY(sl_output_export(call, table, sl_buffer_end(&output->arrays)));
        output->arrays.size += sizeof(struct ArrowArray);
    } else {
        SL_TRY(add_halves(call, output, table));
    }
    sl_column_clear(call->context, table);
    return SLUICE_OK;
}

void sl_output_next(sl_output *output, struct ArrowArray *array)
{
    *array = (struct ArrowArray){0};
    if (output->arrays.size == 0)
        return;
    *array = ((const struct ArrowArray *)output->arrays.data)[output->collected++];
    if (output->collected * sizeof *array == output->arrays.size)
        output->arrays.size = output->collected = 0;
}

void sl_output_free(sluice_context *context, sl_output *output)
{
    struct ArrowArray array;
    for (sl_output_next(output, &array); array.release; sl_output_next(output, &array))
        array.release(&array);
    sl_buffer_free(context, &output->arrays);
}
