/* Front coding, for text that is sorted or nearly so, such as a dictionary's entries. A string
 * gives the size of the prefix that it shares with the one before, and the rest of it is coded as
 * phrases.
 *
 * The first string of a block shares nothing, so a single string costs the decoding of those before
 * it in its block.
 */
#include "columnar/encoding/codes/lengths.h"
#include "columnar/encoding/encoding.h"
#include "columnar/encoding/symbols/blocks.h"
#include "columnar/encoding/symbols/phrases.h"

enum {
    SMALLEST_TEXT = 1024,
    LONGEST_STEM = 256, /* that a block is judged by */
    SAMPLE = 128,       /* pairs of neighbours */
    ROW_TOLL = 2, /* bytes that it must save on each string, for the time of putting it together */
};

typedef struct body {
    const sl_zone *zones;
    sl_codes lengths, prefixes;
    sl_phrased_text suffixes;
} body;

/* Whether hardly any strings rise, or hardly any fall. */
static bool is_nearly_sorted(const sl_column *column)
{
    const size_t pairs = column->rows - 1, n = SL_MIN(pairs, (size_t)SAMPLE);
    size_t rises = 0, falls = 0, repeats = 0;
    for (size_t i = 0; i < n; i++) {
        const size_t row = (uint64_t)i * UINT32_C(2654435761) % pairs;
        const sl_slice a = sl_column_string(column, row), b = sl_column_string(column, row + 1);
        const int order = sl_slice_compare(a, b);
        rises += order < 0;
        falls += order > 0;
        repeats += order == 0 && a.size > 0;
    }
    return SL_MIN(rises, falls) * 4 <= SL_MAX(rises, falls) + repeats;
}

static size_t shared_prefix(sl_slice a, sl_slice b)
{
    const size_t most = SL_MIN(a.size, b.size);
    for (size_t at = 0; at < most; at += sizeof(uint64_t)) {
        uint64_t x, y;
        memcpy(&x, a.data + at, sizeof x);
        memcpy(&y, b.data + at, sizeof y);
        if (x != y)
            return SL_MIN(at + (size_t)__builtin_ctzll(x ^ y) / 8, most);
    }
    return most;
}

typedef struct split_text {
    uint32_t *prefixes;
    uint32_t *starts; /* of each block's suffixes, and the end of the last */
    uint8_t *suffixes;
} split_text;

static sluice_status split(sl_encoder *encoder, const sl_column *column, split_text *text)
{
    const size_t rows = column->rows, blocks = sl_blocks(rows);
    uint32_t *prefixes;
    SL_NEW(prefixes, sl_pool_take(encoder->call, encoder->pool, rows * sizeof *prefixes));
    SL_NEW(text->starts,
           sl_pool_take(encoder->call, encoder->pool, (blocks + 1) * sizeof *text->starts));
    size_t size = column->values.size;
    for (size_t row = 0; row < rows; row++) {
        const sl_slice before = row % SL_BLOCK ? sl_column_string(column, row - 1) : (sl_slice){0};
        prefixes[row] = (uint32_t)shared_prefix(before, sl_column_string(column, row));
        size -= prefixes[row];
    }

    SL_NEW(text->suffixes, sl_pool_take(encoder->call, encoder->pool, size + SL_OVERREAD));
    uint8_t *out = text->suffixes;
    for (size_t row = 0; row < rows; row++) {
        const sl_slice string = sl_column_string(column, row);
        const size_t prefix = prefixes[row];
        if (row % SL_BLOCK == 0) {
            text->starts[row / SL_BLOCK] = (uint32_t)(out - text->suffixes);
            /* Nobody reads this one, so it repeats a neighbour and widens nothing. */
            prefixes[row] = prefixes[SL_MIN(row + 1, rows - 1)];
        }
        out = sl_slice_put(out, (sl_slice){string.data + prefix, string.size - prefix});
    }
    memset(out, 0, SL_OVERREAD);
    text->starts[blocks] = (uint32_t)size;
    text->prefixes = prefixes;
    return SLUICE_OK;
}

static sluice_status write(sl_encoder *encoder, const sl_plain_values *plain, size_t budget)
{
    const sl_column *column = plain->column;
    const size_t toll = (size_t)ROW_TOLL * plain->rows, blocks = sl_blocks(plain->rows);
    if (column->values.size < SMALLEST_TEXT || budget <= toll || !is_nearly_sorted(column))
        return SLUICE_OK;
    budget -= toll;

    split_text text;
    SL_TRY(split(encoder, column, &text));
    const sl_slice suffixes = {text.suffixes, text.starts[blocks]};
    if (suffixes.size / SL_LONGEST_PHRASE > budget)
        return SLUICE_OK;
    sl_phrase_table *table;
    size_t estimate;
    SL_TRY(sl_phrases_learn(encoder, suffixes, &table, &estimate));
    if (estimate > budget)
        return SLUICE_OK;

    const size_t start = encoder->out->size;
    const uint32_t flags = encoder->encodings;
    SL_TRY(sl_zones_write(encoder, plain));
    SL_TRY(sl_lengths_write(encoder, sl_column_offsets(column), plain->rows));
    SL_TRY(sl_codes_write(encoder, plain->rows, sl_codes_from_uint32, text.prefixes));
    SL_TRY(sl_phrases_write(encoder, table, text.suffixes, text.starts, blocks));
    encoder->encodings = flags;
    if (encoder->out->size - start > budget)
        encoder->out->size = start;
    return SLUICE_OK;
}

static sluice_status open(sl_decoder *decoder, sl_parser *parser, sl_part *part)
{
    (void)decoder;
    body *b = part->body;
    b->zones = sl_zones_open(parser, part->rows);
    b->lengths = sl_codes_open(parser, part->rows);
    b->prefixes = sl_codes_open(parser, part->rows);
    b->suffixes = sl_phrases_open(parser, sl_blocks(part->rows));
    return SLUICE_OK;
}

/* A part, and the prefixes of one of its vectors. */
typedef struct reading {
    _Alignas(SL_ALIGNMENT) uint32_t prefixes[SL_VECTOR];
    const body *part;
    const sl_kernels *kernels;
} reading;

static void read_prefixes(const sl_kernels *kernels, void *state, uint32_t vector)
{
    reading *r = state;
    r->kernels = kernels;
    const sl_tile tile = sl_dense_tile(r->part->prefixes.rows, vector);
    sl_codes_read(kernels, &r->part->prefixes, &tile, SL_IDENTITY, SL_LANE32, r->prefixes);
    for (size_t row = 0; row < tile.n; row += SL_BLOCK)
        r->prefixes[row] = 0;
}

/* Whether each prefix lies within both its strings, and each block decodes to their suffixes. */
static bool vector_is_valid(const sl_kernels *kernels, const sl_part *part, uint32_t vector)
{
    const body *b = part->body;
    const uint32_t rows = sl_vector_rows(part->rows, vector);
    uint32_t offsets[SL_VECTOR + 1];
    reading r = {.part = b};
    sl_lengths_read(kernels, &b->lengths, vector, offsets);
    read_prefixes(kernels, &r, vector);
    for (uint32_t first = 0; first < rows; first += SL_BLOCK) {
        size_t size = 0;
        for (uint32_t row = first, before = 0; row < SL_MIN(first + SL_BLOCK, rows); row++) {
            const uint32_t length = offsets[row + 1] - offsets[row];
            if (r.prefixes[row] > SL_MIN(before, length))
                return false;
            size += length - r.prefixes[row];
            before = length;
        }
        if (size != sl_phrases_block_size(&b->suffixes, (vector * SL_VECTOR + first) / SL_BLOCK))
            return false;
    }
    return true;
}

static bool is_valid(const sl_kernels *kernels, const sl_part *part, sl_bounds bounds)
{
    (void)bounds;
    const body *b = part->body;
    bool valid = sl_lengths_are_valid(kernels, &b->lengths) &&
                 sl_codes_are_valid(kernels, &b->prefixes, INT32_MAX) &&
                 sl_phrases_are_valid(&b->suffixes, sl_blocks(part->rows));
    for (uint32_t vector = 0; valid && vector < sl_vectors(part->rows); vector++)
        valid = vector_is_valid(kernels, part, vector);
    return valid;
}

/* The suffixes are expanded at the far end of the room, and the strings grow toward them. */
static void decode_blocks(const void *state, sl_block_range range, uint8_t *out)
{
    const reading *r = state;
    const uint32_t *prefixes = r->prefixes + range.first % SL_VECTOR;
    const size_t n = range.end - range.first;
    uint32_t shared = 0;
    for (size_t i = 0; i < n; i++)
        shared += prefixes[i];
    uint8_t *suffixes = out + shared + SL_TEXT_MARGIN;
    const sl_phrased_text *text = &r->part->suffixes;
    const uint8_t *end = out + SL_TEXT_MARGIN + (range.offsets[n] - range.offsets[0]);
    uint8_t *rest = sl_phrases_expand(text, range.first / SL_BLOCK, range.end / SL_BLOCK, suffixes);
    sl_phrases_expand_start(text, range.end / SL_BLOCK, (size_t)(end - rest), rest);
    r->kernels->text.splice(suffixes, prefixes, range.offsets, n, out);
}

static sluice_status read(sl_decoder *decoder, sl_part *part, const sl_tile *tile, sl_lane lane,
                          void *room, const void **values)
{
    (void)lane, (void)values;
    reading r;
    r.part = part->body;
    const sl_block_reader reader = {&r.part->lengths, &r, read_prefixes, decode_blocks};
    return sl_blocks_read(decoder, &reader, tile, room);
}

/* The strings of a block all begin with as much of the first as its least prefix says. That stem
 * settles most blocks, whose rows move to `passed` or are dropped. */
__attribute__((noinline)) static void judge_blocks(const sl_kernels *kernels, const body *b,
                                                   const sl_predicate *predicate, uint32_t vector,
                                                   sl_selection *selection, sl_selection *passed)
{
    const uint32_t rows = sl_vector_rows(selection->rows, vector);
    uint8_t *bits = sl_selection_bits(selection, vector);
    reading r;
    r.part = b;
    read_prefixes(kernels, &r, vector);
    for (uint32_t first = 0; first + SL_BLOCK <= rows; first += SL_BLOCK) {
        if (sl_bits_find(bits, first, first + SL_BLOCK, true) == first + SL_BLOCK)
            continue;
        uint8_t stem[LONGEST_STEM + SL_OVERREAD];
        int32_t size = LONGEST_STEM;
        r.prefixes[first] = LONGEST_STEM;
        for (size_t i = 0; i < SL_BLOCK; i++)
            size = SL_MIN(size, (int32_t)r.prefixes[first + i]);
        sl_phrases_expand_start(&b->suffixes, (vector * SL_VECTOR + first) / SL_BLOCK, (size_t)size,
                                stem);
        const sl_verdict verdict =
            sl_predicate_judge_stem(predicate, (sl_slice){stem, (size_t)size});
        if (verdict == SL_ALL)
            memcpy(sl_selection_bits(passed, vector) + first / 8, bits + first / 8, SL_BLOCK / 8);
        if (verdict != SL_SOME)
            memset(bits + first / 8, 0, SL_BLOCK / 8);
    }
    sl_selection_refresh(selection, vector);
    sl_selection_refresh(passed, vector);
}

static sluice_status filter(sl_decoder *decoder, sl_part *part, const sl_predicate *predicate,
                            sl_selection *selection)
{
    const body *b = part->body;
    const sl_kernels *kernels = decoder->call.kernels;
    const bool stems_tell =
        predicate->match == SL_MATCH_RANGE ||
        (predicate->match == SL_MATCH_SET && predicate->set->table.count <= SL_SMALL_SET);
    sl_selection passed;
    sl_zones_settle(decoder, part, b->zones, predicate, selection, &passed);
    decoder->touched |= selection->live;
    SL_EACH_VECTOR (vector, stems_tell ? selection->live : 0)
        judge_blocks(kernels, b, predicate, (uint32_t)vector, selection, &passed);
    SL_TRY(sl_filter_by_reading(decoder, part, sl_type_form(part->type), predicate, selection));
    sl_selection_combine(kernels, selection, SL_OR, &passed);
    return SLUICE_OK;
}

static const sl_codes *sizes(const sl_part *part)
{
    return &((const body *)part->body)->lengths;
}

const sl_encoding sl_front_coded = {
    .name = "front-coded",
    .storages = SL_TAKES(BYTES),
    .disabled_by = SLUICE_DISABLE_SYMBOLS,
    .toll = 80,
    .body_size = sizeof(body),
    .write = write,
    .open = open,
    .is_valid = is_valid,
    .read = read,
    .filter = filter,
    .sizes = sizes,
};
