#include "columnar/query/group/axis.h"

#include "columnar/query/evaluator/by_code.h"
#include "columnar/query/function/arithmetic.h"

enum { MOST_LENGTH = 1 << 30 };

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        const uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static sl_bounds bounds_of(const sl_axis *line)
{
    return (sl_bounds){line->base, line->base + (sl_i128)(line->length - 1) * line->step};
}

static bool join_lines(const sl_axis *a, const sl_axis *b, sl_axis *both)
{
    const sl_u128 distance = (sl_u128)(SL_MAX(a->base, b->base) - SL_MIN(a->base, b->base));
    const sl_bounds bounds = sl_bounds_join(bounds_of(a), bounds_of(b));
    if (distance > UINT64_MAX)
        return false;
    const uint64_t step = common_divisor(common_divisor(a->step, b->step), (uint64_t)distance);
    const sl_u128 last = step ? sl_bounds_span(bounds) / step : 0;
    both->base = bounds.low;
    both->step = step;
    both->length = (uint32_t)last + 1;
    return last < 2 * (sl_u128)MOST_LENGTH;
}

bool sl_axis_join(const sl_axis *a, const sl_axis *b, sl_axis *both)
{
    if (a->is_open || b->is_open) {
        *both = sl_axis_open(a->kind);
        return true;
    }
    *both = *a;
    both->has_null |= b->has_null;
    if (a->is_list || b->is_list)
        return a->dictionary && a->dictionary == b->dictionary && a->length == b->length;
    return join_lines(a, b, both);
}

bool sl_axis_holds(const sl_axis *outer, const sl_axis *inner)
{
    sl_axis both;
    return sl_axis_join(outer, inner, &both) && both.length == outer->length &&
           both.has_null == outer->has_null && both.is_open == outer->is_open;
}

void sl_axis_widen(sl_axis *axis, unsigned parts)
{
    enum { SHORT = 64 };
    if (axis->is_list || axis->length <= SHORT || axis->length > MOST_LENGTH)
        return;
    const uint32_t grain = UINT32_C(1) << sl_bit_width(axis->length / parts / 2);
    const uint32_t before = (uint32_t)(axis->base / axis->step) % grain;
    axis->base -= (sl_i128)before * axis->step;
    axis->length = (uint32_t)sl_round_up((size_t)axis->length + before, grain);
}

sl_linear sl_axis_map(const sl_axis *outer, const sl_axis *inner)
{
    if (outer->is_list || !outer->step)
        return SL_IDENTITY;
    const sl_u128 distance = (sl_u128)(inner->base - outer->base);
    return (sl_linear){(uint64_t)(distance / outer->step), inner->step / outer->step};
}

void sl_axis_entries_free(sluice_context *context, sl_axis_entries *entries)
{
    sl_pool_free(context, &entries->pool);
    sl_kept_free(context, &entries->kept);
}

/* Of the positions that are in `validity`, which is NULL for all. */
SL_OWN_FRAME sluice_status read_kept(const sl_call *call, const sl_kept *kept,
                                     sl_kept_reader *reader, const uint32_t *positions, uint32_t n,
                                     const uint8_t *validity, sl_slice *out)
{
    if (!validity)
        return sl_kept_read(call, reader, kept, positions, n, out);
    uint32_t codes[SL_VECTOR];
    size_t count = call->kernels->select.compress(SL_LANE32, positions, n, validity, codes);
    if (count)
        SL_TRY(sl_kept_read(call, reader, kept, codes, (uint32_t)count, out));
    for (size_t i = n; i > count; i--)
        if (sl_row_counts(validity, i - 1))
            out[i - 1] = out[--count];
    return SLUICE_OK;
}

/* Decoded entries have a spare one at the position of NULL. */
sluice_status sl_axis_keys(const sl_call *call, sl_pool *pool, const sl_axis *axis,
                           const sl_axis_entries *entries, sl_kept_reader *reader,
                           const uint32_t *positions, uint32_t n, sl_key *key)
{
    const sl_lane lane = sl_key_lane(axis->kind);
    const sl_range null = {{.u = axis->length}, {.u = axis->length}};
    uint8_t room[SL_WORD], *validity = axis->has_null ? room : NULL;
    if (validity)
        call->kernels->compare.range(SL_U32, positions, n, null, true, validity);
    SL_TRY(sl_key_start(call, pool, axis->kind, n, key));
    if (entries->kept.shared)
        SL_TRY(read_kept(call, &entries->kept, reader, positions, n, validity, key->values));
    else if (axis->is_list)
        call->kernels->select.take(lane, entries->values, positions, n, key->values);
    else if (lane == SL_LANE64)
        call->kernels->lanes.decode(SL_LANE32, positions, n, (uint64_t)axis->base, axis->step, lane,
                                    key->values);
    else
        for (size_t i = 0; i < n; i++)
            sl_integer_put(key->values, lane, i, axis->base + (sl_i128)positions[i] * axis->step);
    return validity ? sl_key_mark_nulls(call, pool, validity, n, key) : SLUICE_OK;
}

/* Its ends leave room to be widened and joined. */
static bool start_line(sl_axis *line, sl_i128 base, uint64_t step, sl_u128 last)
{
    const sl_i128 most = SL_I128_MAX / 4;
    line->is_exact = true;
    line->base = base;
    line->step = last ? step : 0;
    line->length = (uint32_t)last + 1;
    return last < MOST_LENGTH && base < most && base > -most;
}

/* Without a dictionary, the codes count the rows of the part in which the cascade ends. */
static bool start_list(sl_batch_axis *list, sl_part *part, const sl_coding *coding)
{
    sl_axis *axis = &list->axis;
    for (sl_coding inner; !coding->entries && part->inner && sl_part_coding(part, &inner);)
        part = part->inner;
    list->entries = coding->entries ? coding->entries : part;
    axis->is_list = true;
    axis->is_exact = sl_coding_is_exact(coding);
    axis->length = (uint32_t)coding->count;
    axis->dictionary = coding->shared;
    list->is_kept = sl_kept_suits(coding);
    return coding->count <= MOST_LENGTH;
}

static bool start_computed_list(sl_batch_axis *list, const sl_by_code *by_code)
{
    list->computed = by_code;
    list->axis.is_list = list->axis.is_exact = true;
    list->axis.length = by_code->results.distinct_count;
    list->axis.dictionary = by_code->coding.shared;
    return list->axis.length <= MOST_LENGTH;
}

/* A multiple, as a truncated time is, has a position for each value of what is multiplied. */
static bool start_computed_line(const sl_evaluator *evaluator, sl_batch_axis *line,
                                sl_bounds bounds)
{
    sl_straight_line of;
    const sl_term *units = sl_term_line(line->key, &of);
    const uint64_t factor =
        units && !of.offset && of.slope > 0 && of.slope <= INT64_MAX ? (uint64_t)of.slope : 0;
    const sl_bounds range = factor ? evaluator->slots[units->slot].bounds : SL_ALL_KEYS;
    const bool is_multiple = sl_bounds_hold((sl_bounds){INT64_MIN, INT64_MAX}, range) &&
                             range.low * factor == bounds.low && range.high * factor == bounds.high;
    if (is_multiple)
        line->key = units;
    line->first = is_multiple ? range.low : bounds.low;
    return start_line(&line->axis, bounds.low, is_multiple ? factor : 1,
                      sl_bounds_span(is_multiple ? range : bounds));
}

static bool find_closed(const sl_evaluator *evaluator, const sl_term *key, sl_batch_axis *found)
{
    const sl_term_state *slot = &evaluator->slots[key->slot];
    const sl_storage storage = slot->values.form.storage;
    sl_part *part = sl_term_is_stored(key) ? sl_encoded_part(slot->encoded) : NULL;
    sl_coding coding;
    *found = (sl_batch_axis){.axis.kind = sl_key_kind_of(key->type), .key = key};
    found->axis.has_null = sl_may_be_null(evaluator, key);
    if (storage != SL_STORE_NOTHING && part && sl_part_coding(part, &coding)) {
        found->coded = part;
        return coding.step ? start_line(&found->axis, coding.base, coding.step, coding.count - 1)
                           : start_list(found, part, &coding);
    }
    if (slot->by_code && slot->by_code->results.ids)
        return start_computed_list(found, slot->by_code);
    return storage == SL_STORE_INTEGERS && slot->bounds.low <= slot->bounds.high &&
           start_computed_line(evaluator, found, slot->bounds);
}

void sl_batch_axis_find(const sl_evaluator *evaluator, const sl_term *key, sl_batch_axis *found)
{
    if (!find_closed(evaluator, key, found))
        *found = (sl_batch_axis){.axis = sl_axis_open(sl_key_kind_of(key->type)), .key = key};
}

sluice_status sl_batch_axis_copy(sl_evaluator *evaluator, const sl_batch_axis *list,
                                 sl_axis_entries *entries)
{
    sl_decoder *decoder = &evaluator->decoder;
    const sl_call *call = &decoder->call;
    const sl_lane lane = sl_key_lane(list->axis.kind);
    const size_t length = list->axis.length;
    entries->values = NULL;
    sl_pool_reset(call->context, &entries->pool);
    SL_NEW(entries->values, sl_pool_take(call, &entries->pool, (length + 1) << lane));
    sl_integer_put(entries->values, lane, length, 0);
    if (list->computed)
        return sl_slices_keep(
            call, &entries->pool,
            memcpy(entries->values, list->computed->results.distinct, length << lane), length);
    sl_values values = {.form = sl_type_form(list->entries->type)};
    for (uint32_t vector = 0; vector < sl_vectors(length); vector++) {
        const sl_tile tile = sl_dense_tile(list->entries->rows, vector);
        const size_t n = sl_vector_rows(length, vector);
        void *room, *kept = sl_output_at(lane, entries->values, (size_t)vector * SL_VECTOR);
        sl_evaluator_next_tile(evaluator);
        SL_NEW(room, sl_pool_take(call, &decoder->tile, (size_t)tile.n << values.form.lane));
        SL_TRY(sl_part_read(decoder, list->entries, &tile, values.form.lane, room, &values.data));
        sl_key_convert(call->kernels, &values, n, (sl_key){list->axis.kind, kept, NULL});
        if (list->axis.kind == SL_KEY_TEXT)
            SL_TRY(sl_slices_keep(call, &entries->pool, kept, n));
    }
    return SLUICE_OK;
}

SL_OWN_FRAME void put_nulls(const sl_kernels *kernels, const uint8_t *validity, size_t n,
                            uint32_t position, uint32_t *out)
{
    uint32_t nulls[SL_VECTOR];
    for (size_t i = sl_unset_rows(kernels, validity, n, nulls); i-- > 0;)
        out[nulls[i]] = position;
}

sluice_status sl_batch_axis_read(sl_evaluator *evaluator, const sl_batch_axis *from,
                                 const sl_axis *onto, const sl_tile *tile, sl_linear scale,
                                 uint32_t *out)
{
    const sl_kernels *kernels = evaluator->decoder.call.kernels;
    if (onto->is_open) {
        sl_values_repeat(&(uint32_t){(uint32_t)scale.base}, SL_LANE32, tile->n, out);
        return SLUICE_OK;
    }
    const sl_linear own = sl_axis_map(onto, &from->axis);
    const sl_linear map = {scale.base + own.base * scale.step, own.step * scale.step};
    uint8_t spare[SL_WORD];
    sl_values values;
    if (from->coded) {
        sl_part_read_codes(kernels, from->coded, tile, map, SL_LANE32, out);
        values.validity = sl_validity_read(&from->coded->validity, tile, spare);
    } else if (from->computed) {
        if (from->computed->index)
            SL_TRY(sl_evaluate(evaluator, from->computed->index, tile, &values));
        values.validity = sl_by_code_read(evaluator, from->computed, tile, SL_LANE32,
                                          from->computed->results.ids, out, spare);
        kernels->lanes.decode(SL_LANE32, out, tile->n, map.base, map.step, SL_LANE32, out);
    } else {
        SL_TRY(sl_evaluate(evaluator, from->key, tile, &values));
        sl_integers_convert(kernels, values.data, values.form.lane, false, tile->n, SL_LANE32, out);
        kernels->lanes.decode(SL_LANE32, out, tile->n, map.base - (uint64_t)from->first * map.step,
                              map.step, SL_LANE32, out);
    }
    if (values.validity)
        put_nulls(kernels, values.validity, tile->n,
                  (uint32_t)(scale.base + onto->length * scale.step), out);
    return SLUICE_OK;
}
