#include "columnar/chunk/copier.h"

#include "columnar/column/tile.h"
#include "columnar/encoding/entries.h"

_Static_assert((int)SL_SURPLUS <= (int)SL_SLACK, "a buffer has room for a kernel's surplus");

/* A whole vector pays from about so many rows. But rows are picked fastest from many vectors at
 * once, so each vector leans the way of its batch. */
sluice_status sl_copier_tiling(sl_decoder *decoder, const sl_selection *selection,
                               sl_tiling *tiling)
{
    enum { EVEN = 40 };
    const bool is_dense =
        sl_selection_count(decoder->call.kernels, selection) >= sl_popcount(selection->live) * EVEN;
    return sl_tiling_make(&decoder->call, &decoder->batch, selection,
                          is_dense ? EVEN / 2 : EVEN * 2, tiling);
}

/* Room for a tile. Not on the stack, which a deep type has used much of. */
static void *take(const sl_copier *c, const sl_tile *tile, sl_lane lane)
{
    return sl_pool_take(&c->decoder->call, &c->decoder->tile, (size_t)tile->n << lane);
}

/* Where the next `n` numbers go. */
static void *extend(const sl_copier *c, size_t n, sl_lane lane)
{
    void *out = sl_buffer_end(&c->column->values);
    c->column->values.size += n << lane;
    return out;
}

static sl_lane lane_of_codes(const sl_copier *c)
{
    return sl_lane_of(sl_bit_width(c->coding.count - 1));
}

/* Writes base + code * step for the rows that count, in a lane of up to 64 bits. */
static sluice_status read_codes(const sl_copier *c, const sl_tile *tile, sl_linear map,
                                sl_lane lane, void *out)
{
    const sl_kernels *kernels = c->decoder->call.kernels;
    if (!tile->mask && lane <= SL_LANE32) {
        sl_part_read_codes(kernels, c->part, tile, map, lane, out);
        return SLUICE_OK;
    }
    const sl_lane narrow = lane_of_codes(c);
    void *codes;
    SL_NEW(codes, take(c, tile, narrow));
    sl_part_read_codes(kernels, c->part, tile, SL_IDENTITY, narrow, codes);
    if (tile->mask)
        kernels->select.compress(narrow, codes, tile->n, tile->mask, codes);
    kernels->lanes.decode(narrow, codes, tile->selected, map.base, map.step, lane, out);
    return SLUICE_OK;
}

sluice_status sl_copier_read_codes(const sl_copier *copier, const sl_tile *tile,
                                   const uint8_t *validity, uint32_t *out)
{
    uint32_t *nulls;
    SL_TRY(read_codes(copier, tile, SL_IDENTITY, SL_LANE32, out));
    if (!validity)
        return SLUICE_OK;
    SL_NEW(nulls, take(copier, tile, SL_LANE32));
    const size_t count =
        sl_unset_rows(copier->decoder->call.kernels, validity, tile->selected, nulls);
    for (size_t i = 0; i < count; i++)
        out[nulls[i]] = (uint32_t)copier->coding.count;
    return SLUICE_OK;
}

/* For a progression whose values fit 64 bits. */
static sluice_status read_steps(const sl_copier *c, const sl_tile *tile, void *out)
{
    const sl_linear map = {(uint64_t)c->coding.base, c->coding.step};
    const sl_lane lane = c->lane;
    void *words;
    if (!tile->mask)
        return sl_part_copy(c->decoder, c->part, tile, lane, out);
    if (lane < SL_LANE128)
        return read_codes(c, tile, map, lane, out);
    SL_NEW(words, take(c, tile, SL_LANE64));
    SL_TRY(read_codes(c, tile, map, SL_LANE64, words));
    c->decoder->call.kernels->lanes.extend(SL_LANE64, words, tile->selected, lane, out);
    return SLUICE_OK;
}

static sluice_status read_values(const sl_copier *c, const sl_tile *tile, void *out)
{
    const sl_lane lane = c->lane;
    if (!tile->mask)
        return sl_part_copy(c->decoder, c->part, tile, lane, out);
    const void *values;
    void *room;
    SL_NEW(room, take(c, tile, lane));
    SL_TRY(sl_part_read(c->decoder, c->part, tile, lane, room, &values));
    c->decoder->call.kernels->select.compress(lane, values, tile->n, tile->mask, out);
    return SLUICE_OK;
}

static sluice_status read_by_code(const sl_copier *c, const sl_tile *tile, void *out)
{
    uint32_t *codes;
    SL_NEW(codes, take(c, tile, SL_LANE32));
    SL_TRY(read_codes(c, tile, SL_IDENTITY, SL_LANE32, codes));
    return sl_entries_look_up(c->decoder, sl_entries_of(&c->coding), codes, tile->selected, c->lane,
                              out);
}

/* Strings cost enough to be picked out of a vector that numbers would be read whole from. */
static sluice_status read_strings(const sl_copier *c, const sl_tile *tile, void *out)
{
    const uint16_t n = (uint16_t)tile->selected;
    if (!tile->mask || n >= SL_DENSE_FROM)
        return read_values(c, tile, out);
    uint32_t *rows;
    SL_NEW(rows, take(c, tile, SL_LANE32));
    c->decoder->call.kernels->bitmap.indices(tile->mask, tile->n, tile->vector * SL_VECTOR, rows);
    return read_values(c, &(sl_tile){.n = n, .selected = n, .rows = rows, .ends = &n}, out);
}

sluice_status sl_copier_read(const sl_copier *copier, const sl_tile *tile, const uint8_t *validity,
                             void *out)
{
    SL_TRY(copier->read(copier, tile, out));
    if (validity && copier->part->type->storage == SL_STORE_BYTES)
        sl_empty_nulls(copier->decoder->call.kernels, out, validity, tile->selected);
    return SLUICE_OK;
}

const uint8_t *sl_copier_read_validity(const sl_copier *copier, const sl_tile *tile,
                                       uint8_t spare[SL_WORD])
{
    uint8_t all[SL_WORD];
    const uint8_t *validity =
        sl_validity_read(&copier->part->validity, tile, tile->mask ? all : spare);
    return sl_tile_keep_bits(copier->decoder->call.kernels, tile, validity, spare);
}

static sluice_status put_codes(const sl_copier *c, const sl_tile *tile, const uint8_t *validity)
{
    (void)validity;
    return read_codes(c, tile, SL_IDENTITY, SL_LANE32, extend(c, tile->selected, SL_LANE32));
}

static sluice_status put_numbers(const sl_copier *c, const sl_tile *tile, const uint8_t *validity)
{
    (void)validity;
    return c->read(c, tile, extend(c, tile->selected, c->part->type->lane));
}

/* With the first tile, makes room for as much text as all seem to have, so that it is seldom copied
 * as it grows. */
static sluice_status put_slices(const sl_copier *c, sl_slice *strings, const uint8_t *validity,
                                size_t n)
{
    enum { MOST_GUESSED = 2 << 20 };
    const sl_call *call = &c->decoder->call;
    if (validity)
        sl_empty_nulls(call->kernels, strings, validity, n);
    if (c->done == 0 && 0 < n && n < c->rows) {
        size_t size = 0;
        for (size_t i = 0; i < n; i++)
            size += strings[i].size;
        const size_t later = size * (c->rows - n) / n;
        SL_TRY(sl_buffer_reserve(call, &c->column->values,
                                 size + SL_MIN(later + later / 8, (size_t)MOST_GUESSED)));
    }
    return sl_column_put(call, c->column, strings, n);
}

static sluice_status put_strings(const sl_copier *c, const sl_tile *tile, const uint8_t *validity)
{
    sl_slice *strings;
    SL_NEW(strings, take(c, tile, SL_LANE128));
    SL_TRY(read_strings(c, tile, strings));
    return put_slices(c, strings, validity, tile->selected);
}

/* Writes each string as whole blocks, whose surplus the next overwrites. `is_single` says that none
 * is longer than one. Returns the end of the text. */
SL_INLINE size_t spell(size_t block, bool is_single, const sl_slice *entries, const uint32_t *codes,
                       size_t n, uint8_t *text, size_t end, uint32_t *ends)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i++) {
        const sl_slice entry = entries[codes[i]];
        memcpy(text + end, entry.data, block);
        for (size_t at = block; !is_single && at < entry.size; at += block)
            memcpy(text + end + at, entry.data + at, block);
        end += entry.size;
        ends[i] = (uint32_t)end;
    }
    return end;
}

/* From entries that are all decoded, into room for `n` of the longest. */
static sluice_status put_entries(const sl_copier *c, const sl_entries *entries,
                                 const uint32_t *codes, size_t n)
{
    const sl_slice *strings = entries->decoded[SL_LANE128];
    sl_buffer *text = &c->column->values;
    uint32_t *offsets;
    SL_TRY(sl_column_extend_offsets(&c->decoder->call, c->column, n, &offsets));
    if (entries->longest <= 16)
        text->size = spell(16, true, strings, codes, n, text->data, text->size, offsets + 1);
    else if (entries->longest <= 32)
        text->size = spell(32, true, strings, codes, n, text->data, text->size, offsets + 1);
    else
        text->size = spell(SL_SLACK, false, strings, codes, n, text->data, text->size, offsets + 1);
    return SLUICE_OK;
}

/* Whether the strings of some codes are sure to fit the room that the column has. */
static bool has_room(const sl_copier *c, const sl_entries *entries, const uint32_t *codes, size_t n)
{
    const sl_buffer *text = &c->column->values;
    const sl_slice *strings = entries->decoded[SL_LANE128];
    if (!strings || !text->data || text->capacity > INT32_MAX)
        return false;
    size_t size = n * entries->longest;
    if (size > text->capacity - text->size) {
        size = 0;
        for (size_t i = 0; i < n; i++)
            size += strings[codes[i]].size;
    }
    return size <= text->capacity - text->size;
}

static sluice_status put_strings_by_code(const sl_copier *c, const sl_tile *tile,
                                         const uint8_t *validity)
{
    sl_entries *entries = sl_entries_of(&c->coding);
    const size_t n = tile->selected;
    uint32_t *codes;
    SL_NEW(codes, take(c, tile, SL_LANE32));
    SL_TRY(sl_copier_read_codes(c, tile, entries->decoded[SL_LANE128] ? validity : NULL, codes));
    if (has_room(c, entries, codes, n))
        return put_entries(c, entries, codes, n);
    sl_slice *strings;
    SL_NEW(strings, take(c, tile, SL_LANE128));
    SL_TRY(sl_entries_look_up(c->decoder, entries, codes, n, SL_LANE128, strings));
    return put_slices(c, strings, validity, n);
}

/* Whether the values are a progression over codes that are narrower than they are. */
static bool has_narrow_steps(const sl_copier *c)
{
    const sl_coding *coding = &c->coding;
    const sl_lane lane = c->part->type->lane;
    if (!coding->count || !coding->step || lane_of_codes(c) >= SL_MIN(lane, SL_LANE64))
        return false;
    const sl_i128 last = coding->base + (sl_i128)(coding->count - 1) * (sl_i128)coding->step;
    return lane < SL_LANE128 || sl_lane_for(coding->base, last) <= SL_LANE64;
}

sl_copier sl_copier_of(sl_decoder *decoder, sl_part *part)
{
    sl_copier copier = {.decoder = decoder, .part = part, .lane = sl_value_lane(part->type)};
    if (sl_part_coding(part, &copier.coding) && copier.coding.entries)
        copier.read = read_by_code;
    else if (part->type->storage == SL_STORE_BYTES)
        copier.read = read_strings;
    else
        copier.read = has_narrow_steps(&copier) ? read_steps : read_values;
    return copier;
}

static sluice_status start(sl_decoder *decoder, sl_part *part, size_t rows, sl_column *column,
                           sl_copier *copier)
{
    *copier = sl_copier_of(decoder, part);
    copier->column = column;
    copier->rows = rows;
    if (part->validity.nulls)
        SL_NEW(copier->validity,
               sl_pool_alloc(&decoder->call, &decoder->batch, sl_bitmap_size(rows)));
    return SLUICE_OK;
}

sluice_status sl_copier_of_values(sl_decoder *decoder, sl_part *part, size_t rows,
                                  sl_column *column, sl_copier *copier)
{
    SL_TRY(start(decoder, part, rows, column, copier));
    if (part->type->storage == SL_STORE_NOTHING)
        return SLUICE_OK;
    if (part->type->storage == SL_STORE_BYTES) {
        copier->put = copier->read == read_by_code ? put_strings_by_code : put_strings;
        return sl_buffer_reserve(&decoder->call, &column->offsets, (rows + 1) * sizeof(uint32_t));
    }
    copier->put = put_numbers;
    return sl_buffer_reserve(&decoder->call, &column->values, rows << part->type->lane);
}

sluice_status sl_copier_of_codes(sl_decoder *decoder, sl_part *part, size_t rows, sl_column *column,
                                 sl_copier *copier)
{
    SL_TRY(start(decoder, part, rows, column, copier));
    copier->put = put_codes;
    return sl_buffer_reserve(&decoder->call, &column->values, rows * sizeof(uint32_t));
}

sluice_status sl_copier_add(sl_copier *copier, const sl_tile *tile)
{
    uint8_t spare[SL_WORD];
    const uint8_t *validity = sl_copier_read_validity(copier, tile, spare);
    sl_decoder_next_tile(copier->decoder);
    if (copier->put)
        SL_TRY(copier->put(copier, tile, validity));
    if (validity)
        sl_bits_copy(copier->validity, copier->done, validity, 0, tile->selected);
    else if (copier->validity)
        sl_bits_fill(copier->validity, copier->done, tile->selected, true);
    copier->done += tile->selected;
    return SLUICE_OK;
}

sluice_status sl_copier_finish(const sl_copier *copier, sl_column *owner)
{
    return sl_column_add_rows(&copier->decoder->call, owner, copier->validity, 0, copier->done);
}
