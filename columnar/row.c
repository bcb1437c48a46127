#include "columnar/row.h"

static int8_t id_at(const sl_column *column, size_t row)
{
    return (int8_t)column->children[column->type->child_count - 1].values.data[row];
}

/* The rows of its children that a nested row is made of. */
typedef struct contents {
    uint32_t first_child, end_child;
    size_t first, n;
} contents;

static contents contents_of(const sl_column *column, size_t row)
{
    const sl_type *type = column->type;
    const uint32_t *offsets = sl_column_offsets(column);
    const int wrapped = sl_type_wrapped(type);
    if (wrapped >= 0)
        return (contents){(uint32_t)wrapped, (uint32_t)wrapped + 1, row, 1};
    if (sl_type_is_list(type))
        return (contents){0, 1, offsets[row], offsets[row + 1] - offsets[row]};
    if (type->layout == SL_LAYOUT_FIXED_LIST)
        return (contents){0, 1, row * type->width, type->width};
    if (type->layout == SL_LAYOUT_DENSE_UNION) {
        const uint32_t child = (uint8_t)type->child_of_id[id_at(column, row)];
        return (contents){child, child + 1, offsets[row], 1};
    }
    return (contents){0, sl_type_arrow_children(type), row, 1};
}

static sluice_status copy_value(const sl_call *call, sl_column *column, const sl_column *source,
                                size_t row)
{
    const sl_type *type = source->type;
    sl_slice slice;
    if (type->domain != SL_DOMAIN_NESTED)
        return sl_column_put(call, column, sl_column_read(source, row, 1, &slice), 1);

    const contents inside = contents_of(source, row);
    if (sl_type_is_list(type))
        SL_TRY(sl_column_put_length(call, column, (uint32_t)inside.n));
    if (type->child_of_id)
        SL_TRY(sl_column_put_id(call, column, id_at(source, row)));
    for (uint32_t i = inside.first_child; i < inside.end_child; i++)
        SL_TRY(
            sl_rows_copy(call, &column->children[i], &source->children[i], inside.first, inside.n));
    return SLUICE_OK;
}

sluice_status sl_rows_copy(const sl_call *call, sl_column *column, const sl_column *source,
                           size_t first, size_t n)
{
    for (size_t row = first; row < first + n; row++)
        SL_TRY(copy_value(call, column, source, row));
    return sl_column_add_rows(call, column, sl_column_validity(source), first, n);
}

static sluice_status spell_flat(const sl_call *call, const sl_column *column, size_t row,
                                sl_buffer *out)
{
    sl_slice slice;
    const void *value = sl_column_read(column, row, 1, &slice);
    if (column->type->storage != SL_STORE_BYTES)
        return sl_buffer_append(call, out, value, (size_t)1 << column->type->lane);
    SL_TRY(sl_buffer_append(call, out, &slice.size, sizeof(uint32_t)));
    return sl_buffer_append(call, out, slice.data, slice.size);
}

sluice_status sl_row_spell(const sl_call *call, const sl_column *column, size_t row, sl_buffer *out)
{
    const sl_type *type = column->type;
    const uint8_t valid = sl_row_counts(sl_column_validity(column), row);
    SL_TRY(sl_buffer_append(call, out, &valid, 1));
    if (!valid)
        return SLUICE_OK;
    if (type->domain != SL_DOMAIN_NESTED)
        return spell_flat(call, column, row, out);

    const contents inside = contents_of(column, row);
    const uint32_t shape = type->child_of_id ? (uint8_t)id_at(column, row) : (uint32_t)inside.n;
    SL_TRY(sl_buffer_append(call, out, &shape, sizeof shape));
    for (uint32_t i = inside.first_child; i < inside.end_child; i++)
        for (size_t item = inside.first; item < inside.first + inside.n; item++)
            SL_TRY(sl_row_spell(call, &column->children[i], item, out));
    return SLUICE_OK;
}

static bool is_entries(const sl_type *parent, uint32_t child)
{
    return parent->layout == SL_LAYOUT_DICTIONARY && child == 1;
}

sluice_status sl_entries_copy(const sl_call *call, sl_column *column, const sl_column *source)
{
    const sl_type *type = source->type;
    for (uint32_t i = 0; type->has_entries && i < type->child_count; i++) {
        const sl_column *child = &source->children[i];
        SL_TRY(sl_entries_copy(call, &column->children[i], child));
        if (is_entries(type, i))
            SL_TRY(sl_rows_copy(call, &column->children[i], child, 0, child->rows));
    }
    return SLUICE_OK;
}

sluice_status sl_entries_spell(const sl_call *call, const sl_column *column, sl_buffer *out)
{
    const sl_type *type = column->type;
    for (uint32_t i = 0; type->has_entries && i < type->child_count; i++) {
        const sl_column *child = &column->children[i];
        SL_TRY(sl_entries_spell(call, child, out));
        if (!is_entries(type, i))
            continue;
        SL_TRY(sl_buffer_append(call, out, &child->rows, sizeof child->rows));
        for (size_t row = 0; row < child->rows; row++)
            SL_TRY(sl_row_spell(call, child, row, out));
    }
    return SLUICE_OK;
}
