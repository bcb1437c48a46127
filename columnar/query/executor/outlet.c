#include "columnar/query/executor/outlet.h"

#include "columnar/arrow/outbox.h"
#include "columnar/chunk/decode.h"
#include "columnar/column/required.h"
#include "columnar/column/row.h"
#include "columnar/encoding/entries.h"

_Static_assert(sizeof(sluice_slice) == sizeof(sl_slice), "slices are given as they are");

static const sl_type *type_of(const sl_outlet *outlet)
{
    return sl_type_values(&outlet->result->type);
}

static bool is_nested(const sl_outlet *outlet)
{
    return type_of(outlet)->domain == SL_DOMAIN_NESTED;
}

static bool is_stored(const sl_outlet *outlet)
{
    return sl_term_is_stored(outlet->result->value);
}

static const sl_term_state *slot_of(const sl_outlet *outlet)
{
    return &outlet->evaluator->slots[outlet->result->value->slot];
}

static sl_decoder *decoder_of(const sl_outlet *outlet)
{
    return &outlet->evaluator->decoder;
}

/* Room for `n` elements, until the next tile. */
static void *take(const sl_outlet *outlet, size_t n, sl_lane lane)
{
    sl_decoder *decoder = decoder_of(outlet);
    return sl_pool_take(&decoder->call, &decoder->tile, n << lane);
}

sluice_status sl_outlet_init(const sl_call *call, sl_outlet *outlet, const sl_result *result,
                             sl_evaluator *evaluator)
{
    *outlet = (sl_outlet){.result = result, .evaluator = evaluator};
    return sl_column_init(call, &outlet->column,
                          is_stored(outlet) ? &result->type : type_of(outlet));
}

void sl_outlet_free(sluice_context *context, sl_outlet *outlet)
{
    sl_column_free(context, &outlet->column);
    sl_pool_free(context, &outlet->lent);
}

static bool has_form(const sl_type *type, sluice_form form)
{
    if (form == SLUICE_FORM_SLICES || form == SLUICE_FORM_VIEWS)
        return type->domain == SL_DOMAIN_BYTES;
    return form == SLUICE_FORM_ARROW ||
           (form == SLUICE_FORM_BYTES && type->domain == SL_DOMAIN_BOOL);
}

sluice_status sl_outlet_check(const sl_call *call, const sl_outlet *outlet,
                              const sluice_output *output)
{
    const sl_type *type = type_of(outlet);
    const char *problem = NULL;
    if (is_nested(outlet) && !output->array)
        problem = "is nested, so it needs an array";
    else if ((output->array || output->narrow) && !is_stored(outlet))
        problem = "is computed, so it takes buffers of its own width";
    else if (output->narrow &&
             (type->domain != SL_DOMAIN_DECIMAL || type->storage != SL_STORE_INTEGERS))
        problem = "is no decimal of up to 128 bits, so it cannot be narrow";
    else if (!has_form(type, output->form))
        problem = "does not have the form that was asked for";
    else if (!output->values && !output->array && type->storage != SL_STORE_NOTHING)
        problem = "has no buffer for its values";
    else if (!output->text && output->text_capacity)
        problem = "has a capacity for text, but no buffer";
    if (!problem)
        return SLUICE_OK;
    return SL_FAIL(call, SLUICE_INVALID, "column '%s' (%s) %s", outlet->result->type.name,
                   sl_type_name_of(type).text, problem);
}

sluice_status sl_outlet_open(sl_outlet *outlet, const sl_tiling *tiling)
{
    outlet->tiling = tiling;
    outlet->is_decoded = false;
    SL_TRY(sl_plan_value(outlet->evaluator, outlet->result->value, tiling->selection));
    if (is_stored(outlet) && !is_nested(outlet))
        outlet->copier =
            sl_copier_of(decoder_of(outlet), sl_encoded_part(slot_of(outlet)->encoded));
    return SLUICE_OK;
}

static sluice_status decode_for_arrays(sl_outlet *outlet)
{
    if (outlet->is_decoded)
        return SLUICE_OK;
    outlet->is_decoded = true;
    sl_column_clear(decoder_of(outlet)->call.context, &outlet->column);
    const sl_row_set rows = {outlet->tiling, NULL, outlet->tiling->rows};
    return sl_decode_rows(decoder_of(outlet), slot_of(outlet)->encoded, &rows, NULL,
                          &outlet->column);
}

static sluice_status choose_lane(sl_outlet *outlet)
{
    const sl_type *type = type_of(outlet);
    const sl_bounds bounds = slot_of(outlet)->bounds;
    sl_lane *lane = &outlet->copier.lane;
    *lane = sl_value_lane(type);
    if (!outlet->output->narrow || type->precision > 18)
        return SLUICE_OK;
    *lane = type->precision > 9 ? SL_LANE64 : type->precision > 4 ? SL_LANE32 : SL_LANE16;
    if (sl_lane_for(bounds.low, bounds.high) <= *lane)
        return SLUICE_OK;
    return SL_FAIL(&decoder_of(outlet)->call, SLUICE_OVERFLOW,
                   "column '%s' (%s) has a value of more digits than that",
                   outlet->result->type.name, sl_type_name_of(type).text);
}

static bool is_constant(const sl_outlet *outlet)
{
    if (!is_stored(outlet))
        return outlet->result->value->kind == SL_TERM_CONSTANT;
    const sl_validity *validity = &outlet->copier.part->validity;
    return validity->nulls ? validity->nulls == validity->rows : outlet->copier.coding.count == 1;
}

static bool has_entries(const sl_outlet *outlet)
{
    return outlet->copier.coding.count && outlet->copier.coding.entries;
}

/* Entries are not decoded for a few rows, nor without room. */
static sluice_status offer_entries(sl_outlet *outlet, size_t rows)
{
    const sl_coding *coding = &outlet->copier.coding;
    const sl_lane lane = outlet->copier.lane;
    sl_entries *entries = sl_entries_of(coding);
    sluice_output *output = outlet->output;
    SL_TRY(sl_entries_expect(decoder_of(outlet), entries, rows, lane));
    if (!entries->decoded[lane])
        return SLUICE_OK;
    output->shape = SLUICE_SHAPE_DICTIONARY;
    output->entries = entries->decoded[lane];
    output->entry_count = entries->part.rows;
    /* A shared one's is odd. */
    output->dictionary_id = coding->shared ? coding->shared : 2 * outlet->evaluator->batch;
    return SLUICE_OK;
}

sluice_status sl_outlet_begin(sl_outlet *outlet, sluice_output *output, size_t most, size_t left)
{
    const sl_layout layout = type_of(outlet)->layout;
    sl_pool_reset(decoder_of(outlet)->call.context, &outlet->lent);
    outlet->output = output;
    outlet->most = most;
    outlet->text_size = 0;
    outlet->has_nulls = false;
    output->shape = SLUICE_SHAPE_FLAT;
    output->nulls = output->text_needed = output->entry_count = output->dictionary_id = 0;
    output->entries = NULL;
    if (output->array)
        return decode_for_arrays(outlet);
    SL_TRY(choose_lane(outlet));
    if (output->keeps_constant && is_constant(outlet))
        output->shape = SLUICE_SHAPE_CONSTANT;
    else if (output->codes && has_entries(outlet) && layout != SL_LAYOUT_BITS &&
             layout != SL_LAYOUT_FIXED_BYTES)
        return offer_entries(outlet, left);
    return SLUICE_OK;
}

static sluice_status write_validity(sl_outlet *outlet, const uint8_t *validity, size_t at, size_t n)
{
    const sl_call *call = &decoder_of(outlet)->call;
    uint8_t *out = outlet->output->validity;
    outlet->has_nulls |= validity && out;
    if (out && validity)
        sl_bits_copy(out, at, validity, 0, n);
    else if (out)
        sl_bits_fill(out, at, n, true);
    else if (validity && call->kernels->bitmap.count(validity, n) < n)
        return SL_FAIL(call, SLUICE_INVALID, "column '%s' has a NULL, and no buffer for validity",
                       outlet->result->type.name);
    return SLUICE_OK;
}

static void write_numbers(const sl_outlet *outlet, const void *numbers, size_t at, size_t n)
{
    const sl_type *type = type_of(outlet);
    const sl_lane lane = outlet->copier.lane;
    void *out = outlet->output->values;
    if (type->layout == SL_LAYOUT_BITS && outlet->output->form == SLUICE_FORM_ARROW) {
        uint8_t bits[SL_WORD];
        decoder_of(outlet)->call.kernels->compare.range(SL_U8, numbers, n, (sl_range){{0}, {0}},
                                                        true, bits);
        sl_bits_copy(out, at, bits, 0, n);
    } else if (numbers != sl_output_at(lane, out, at)) {
        memcpy(sl_output_at(lane, out, at), numbers, n << lane);
    }
}

/* Moves strings to the host's text for as long as they fit, and returns how many did. */
static uint32_t copy_text(sl_outlet *outlet, sl_slice *strings, uint32_t n)
{
    sluice_output *output = outlet->output;
    const size_t room = SL_MIN(output->text_capacity, (size_t)INT32_MAX) - outlet->text_size;
    size_t size = 0;
    uint32_t fitting = 0;
    for (; fitting < n && strings[fitting].size <= room - size; fitting++)
        size += strings[fitting].size;
    output->text_needed = fitting < n ? strings[fitting].size : 0;
    if (!output->text || !fitting)
        return fitting;

    uint8_t *out = (uint8_t *)output->text + outlet->text_size;
    const bool has_slack = size + SL_OVERREAD <= room;
    if (has_slack)
        sl_slices_put(out, strings, fitting, size);
    for (uint32_t i = 0; i < fitting; out += strings[i++].size)
        strings[i].data = has_slack ? out : memcpy(out, strings[i].data, strings[i].size);
    outlet->text_size += size;
    return fitting;
}

/* Makes strings last until the next pull. A dictionary's entries do, once they are all decoded. */
static sluice_status lend_text(sl_outlet *outlet, sl_slice *strings, uint32_t n)
{
    if (has_entries(outlet) && sl_entries_of(&outlet->copier.coding)->decoded[SL_LANE128])
        return SLUICE_OK;
    return sl_slices_keep(&decoder_of(outlet)->call, &outlet->lent, strings, n);
}

SL_INLINE void write_offsets(sl_lane lane, const sl_slice *strings, size_t n, size_t end, void *out)
{
    sl_put_integer(lane, out, 0, end);
    for (size_t i = 0; i < n; i++)
        sl_put_integer(lane, out, i + 1, end += strings[i].size);
}

/* `placed` says where each long string is. Arrow's views count from `text`, their only buffer. */
SL_INLINE void write_views(bool are_arrows, const sl_slice *strings, const sl_slice *placed,
                           size_t n, uintptr_t text, void *out)
{
    for (size_t i = 0; i < n; i++) {
        const uintptr_t address = (uintptr_t)placed[i].data;
        const sl_u128 view =
            sl_view_of_string(strings[i], are_arrows ? (uint64_t)(address - text) << 32 : address);
        memcpy(sl_output_at(SL_LANE128, out, i), &view, sizeof view);
    }
}

static sluice_status write_strings(sl_outlet *outlet, sl_slice *strings, size_t at, uint32_t *n)
{
    const sl_type *type = type_of(outlet);
    const sluice_output *output = outlet->output;
    const bool is_arrow = output->form == SLUICE_FORM_ARROW;
    uint8_t *out = output->values;
    if (is_arrow && type->layout == SL_LAYOUT_FIXED_BYTES) {
        for (uint32_t i = 0; i < *n; i++)
            sl_fixed_string_put(type, strings[i], out + (at + i) * type->width);
        return SLUICE_OK;
    }

    const bool are_views =
        is_arrow ? type->layout == SL_LAYOUT_BYTE_VIEWS : output->form == SLUICE_FORM_VIEWS;
    const size_t start = outlet->text_size;
    sl_slice *placed = strings;
    if (are_views)
        SL_NEW(placed, take(outlet, *n, SL_LANE128));
    for (uint32_t i = 0; are_views && i < *n; i++)
        placed[i] =
            (sl_slice){strings[i].data, strings[i].size > SLUICE_VIEW_INLINE ? strings[i].size : 0};
    if (is_arrow || output->text)
        *n = copy_text(outlet, placed, *n);
    else
        SL_TRY(lend_text(outlet, placed, *n));

    if (are_views && is_arrow)
        write_views(true, strings, placed, *n, (uintptr_t)output->text, out + (at << SL_LANE128));
    else if (are_views)
        write_views(false, strings, placed, *n, 0, out + (at << SL_LANE128));
    else if (!is_arrow)
        memcpy(out + (at << SL_LANE128), placed, *n * sizeof *placed);
    else if (type->width == sizeof(int32_t))
        write_offsets(SL_LANE32, placed, *n, start, out + (at << SL_LANE32));
    else
        write_offsets(SL_LANE64, placed, *n, start, out + (at << SL_LANE64));
    return SLUICE_OK;
}

/* The values of the rows that count, end to end. */
typedef struct kept_rows {
    void *values;
    const uint8_t *validity;
    uint8_t spare[SL_WORD];
} kept_rows;

/* Numbers go straight to the host's buffer, unless a kernel could then write past its end. */
static sluice_status read_stored(const sl_outlet *outlet, const sl_tile *tile, size_t at,
                                 kept_rows *kept)
{
    const sl_type *type = type_of(outlet);
    const sl_lane lane = outlet->copier.lane;
    const sluice_output *output = outlet->output;
    kept->validity = sl_copier_read_validity(&outlet->copier, tile, kept->spare);
    if (output->shape == SLUICE_SHAPE_DICTIONARY)
        return sl_copier_read_codes(&outlet->copier, tile, kept->validity, output->codes + at);
    if (type->storage == SL_STORE_NOTHING)
        return SLUICE_OK;
    const bool has_room = !tile->mask || (outlet->most - at - tile->selected) << lane >= SL_SURPLUS;
    if (has_room && (type->layout == SL_LAYOUT_FIXED || output->form == SLUICE_FORM_BYTES))
        kept->values = sl_output_at(lane, output->values, at);
    else
        SL_NEW(kept->values, take(outlet, tile->n, lane));
    return sl_copier_read(&outlet->copier, tile, kept->validity, kept->values);
}

static sluice_status compute(sl_outlet *outlet, const sl_tile *tile, kept_rows *kept)
{
    const sl_call *call = &decoder_of(outlet)->call;
    sl_column *column = &outlet->column;
    sl_values values;
    SL_TRY(sl_evaluate(outlet->evaluator, outlet->result->value, tile, &values));
    sl_column_clear(call->context, column);
    SL_TRY(sl_column_add_values(call, column, tile, &values));
    kept->validity = sl_column_validity(column);
    kept->values = column->values.data;
    if (column->type->storage != SL_STORE_BYTES)
        return SLUICE_OK;
    SL_NEW(kept->values, take(outlet, column->rows, SL_LANE128));
    sl_column_read(column, 0, column->rows, kept->values);
    return SLUICE_OK;
}

sluice_status sl_outlet_write(sl_outlet *outlet, const sl_tile *tile, size_t at, uint32_t *fitting)
{
    const sluice_shape shape = outlet->output->shape;
    if (outlet->output->array || (shape == SLUICE_SHAPE_CONSTANT && at > 0))
        return SLUICE_OK;
    const uint32_t row = sl_tile_row(tile, 0);
    uint16_t end;
    const sl_tile one = sl_sparse_tile(&row, 1, &end);
    tile = shape == SLUICE_SHAPE_CONSTANT ? &one : tile;

    kept_rows kept;
    uint32_t n = tile->selected;
    kept.values = NULL;
    SL_TRY(is_stored(outlet) ? read_stored(outlet, tile, at, &kept) : compute(outlet, tile, &kept));
    SL_TRY(write_validity(outlet, kept.validity, at, n));
    if (!kept.values)
        return SLUICE_OK;
    if (type_of(outlet)->storage == SL_STORE_BYTES)
        SL_TRY(write_strings(outlet, kept.values, at, &n));
    else
        write_numbers(outlet, kept.values, at, n);
    if (n < tile->selected)
        *fitting = SL_MIN(*fitting, n);
    return SLUICE_OK;
}

static sluice_status export_rows(const sl_call *call, const sl_outlet *outlet, size_t first,
                                 size_t rows, sl_column *piece)
{
    bool fits = true;
    SL_TRY(sl_column_init(call, piece, outlet->column.type));
    SL_TRY(sl_entries_copy(call, piece, &outlet->column));
    SL_TRY(sl_rows_copy(call, piece, &outlet->column, first, rows));
    SL_TRY(sl_required_check(call, piece, 0));
    SL_TRY(sl_outbox_arrange(call, piece, &fits));
    if (!fits)
        return SL_FAIL(call, SLUICE_OVERFLOW, "%zu rows overflow its indices or run ends", rows);
    outlet->output->nulls = sl_column_values(piece)->nulls;
    return sl_outbox_export(call, piece, outlet->output->array);
}

sluice_status sl_outlet_end(const sl_call *call, sl_outlet *outlet, size_t first, size_t rows)
{
    sluice_output *output = outlet->output;
    if (outlet->has_nulls && output->shape == SLUICE_SHAPE_CONSTANT)
        output->nulls = sl_bit(output->validity, 0) ? 0 : rows;
    else if (outlet->has_nulls)
        output->nulls = rows - call->kernels->bitmap.count(output->validity, rows);
    if (!output->array)
        return SLUICE_OK;
    sl_column piece;
    const sluice_status status = export_rows(call, outlet, first, rows, &piece);
    sl_column_free(call->context, &piece);
    if (status != SLUICE_OK)
        sl_error_prefix(call->error, "column '%s'", outlet->result->type.name);
    return status;
}
