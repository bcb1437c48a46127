#include "columnar/encoding/entries.h"

#include "columnar/encoding/encoding.h"

/* The entries that can be decoded in a row in the time that it takes to pick one out, and that can
 * be kept too. */
enum { ENTRIES_PER_PICK = 128, KEPT_PER_PICK = 64 };

static sl_pool *pool_of(sl_decoder *decoder, const sl_entries *entries)
{
    return entries->pool ? entries->pool : &decoder->batch;
}

static sluice_status pick(sl_decoder *decoder, sl_entries *entries, uint32_t code, sl_lane lane,
                          void *out)
{
    uint16_t end;
    const sl_tile tile = sl_sparse_tile(&code, 1, &end);
    return sl_part_copy(decoder, &entries->part, &tile, lane, out);
}

static sluice_status keep_strings(sl_decoder *decoder, const sl_entries *entries, sl_pool *pool,
                                  void *values, size_t n)
{
    const bool are_strings = entries->part.type->storage == SL_STORE_BYTES;
    return are_strings ? sl_slices_keep(&decoder->call, pool, values, n) : SLUICE_OK;
}

static sluice_status decode_all(sl_decoder *decoder, sl_entries *entries, sl_lane lane)
{
    sl_part *part = &entries->part;
    sl_pool *pool = pool_of(decoder, entries);
    uint8_t *decoded, *edges = NULL;
    if (entries->picked)
        SL_NEW(edges, sl_pool_take(&decoder->call, pool, 2 * (size_t)part->rows));
    SL_NEW(decoded, sl_pool_take(&decoder->call, pool, ((size_t)part->rows + 1) << lane));
    for (uint32_t vector = 0; vector < sl_vectors(part->rows); vector++) {
        const sl_tile tile = sl_dense_tile(part->rows, vector);
        const size_t first = (size_t)vector * SL_VECTOR;
        void *values = decoded + (first << lane);
        sl_decoder_next_tile(decoder);
        SL_TRY(sl_part_copy(decoder, part, &tile, lane, values));
        SL_TRY(keep_strings(decoder, entries, pool, values, tile.n));
    }
    memset(decoded + ((size_t)part->rows << lane), 0, (size_t)1 << lane);
    if (part->type->storage == SL_STORE_BYTES) {
        sl_slice *strings = (sl_slice *)decoded;
        strings[part->rows] = (sl_slice){strings->data, 0};
        for (uint32_t i = 0; i < part->rows; i++)
            entries->longest = SL_MAX(entries->longest, strings[i].size);
    }
    entries->decoded[lane] = decoded;
    entries->edges = edges;
    return SLUICE_OK;
}

static size_t most_picks(const sl_entries *entries)
{
    return entries->part.rows / KEPT_PER_PICK;
}

/* Once shared strings have been picked often, each is remembered, since many rows may have few.
 * That stops where decoding them all would begin. */
static bool should_remember(const sl_entries *entries, size_t n)
{
    enum { OFTEN = 256 };
    return entries->asked + n >= OFTEN && entries->asked + n < most_picks(entries);
}

sluice_status sl_entries_foresee(sl_decoder *decoder, sl_entries *entries, const sl_part *part,
                                 const sl_selection *selection)
{
    if (!entries->picked || entries->decoded[SL_LANE128] || entries->asked >= most_picks(entries))
        return SLUICE_OK;
    sl_selection *copy;
    SL_NEW(copy, sl_pool_take(&decoder->call, &decoder->batch, sizeof *copy));
    sl_selection_copy(copy, selection);
    entries->reader = part;
    entries->foreseen = copy;
    return SLUICE_OK;
}

/* A tile with many new strings has those of the rest of its batch picked with them, so that no
 * block is decoded twice. If that makes too many, none is. */
static sluice_status remember(sl_decoder *decoder, sl_entries *entries, const uint32_t *codes,
                              size_t n)
{
    enum { MANY = 32 };
    sl_excerpt *picked = entries->picked;
    SL_TRY(sl_excerpt_want(&decoder->call, picked, codes, n));
    if (entries->foreseen && sl_excerpt_lacking(picked) >= MANY) {
        SL_TRY(sl_excerpt_want_rows(decoder, picked, entries->reader, entries->foreseen));
        entries->foreseen = NULL;
    }
    entries->asked += sl_excerpt_lacking(picked);
    if (entries->asked >= most_picks(entries))
        return SLUICE_OK;
    SL_TRY(sl_excerpt_sort(&decoder->call, picked));
    return sl_excerpt_decode(decoder, picked, &entries->part);
}

/* Writes the strings that are remembered, by now. The others have no data. */
static sluice_status recall(sl_decoder *decoder, sl_entries *entries, const uint32_t *codes,
                            size_t n, sl_slice *out, bool *has_all)
{
    *has_all = sl_excerpt_read(entries->picked, codes, n, out);
    if (*has_all || !should_remember(entries, n))
        return SLUICE_OK;
    sl_decoder_swap_tiles(decoder);
    sl_decoder_next_tile(decoder);
    const sluice_status status = remember(decoder, entries, codes, n);
    sl_decoder_swap_tiles(decoder);
    *has_all = sl_excerpt_read(entries->picked, codes, n, out);
    return status;
}

/* Each string may take the decoding of its neighbours, so it alone is kept, in `pool`. Shared
 * strings have been recalled. */
static sluice_status pick_each(sl_decoder *decoder, sl_entries *entries, const uint32_t *codes,
                               size_t n, sl_lane lane, sl_pool *pool, void *out)
{
    for (size_t i = 0; i < n; i++) {
        void *value = sl_output_at(lane, out, i);
        if (entries->picked && ((const sl_slice *)value)->data)
            continue;
        entries->asked++;
        sl_decoder_next_tile(decoder);
        SL_TRY(pick(decoder, entries, codes[i], lane, value));
        SL_TRY(keep_strings(decoder, entries, pool, value, 1));
    }
    return SLUICE_OK;
}

/* Shared entries stay for the whole scan, beside those of other columns and threads. So they leave
 * half of the scratch to the query, unless they are slight. */
static uint64_t room_for_shared(const sluice_context *context)
{
    const uint64_t room = sl_scratch_room(context);
    return SL_MAX(room - SL_MIN(room, context->scratch_limit / 2), room / 64);
}

/* Picking goes on until it has cost what decoding would, or for good if there is no room. */
static bool should_decode(const sluice_context *context, const sl_entries *entries, size_t n,
                          sl_lane lane)
{
    const uint64_t count = entries->part.rows;
    return entries->asked + n >= most_picks(entries) &&
           (!entries->pool || entries->text_size + (count << lane) <= room_for_shared(context));
}

sluice_status sl_entries_expect(sl_decoder *decoder, sl_entries *entries, size_t n, sl_lane lane)
{
    if (entries->decoded[lane] || !should_decode(decoder->call.context, entries, n, lane))
        return SLUICE_OK;
    sl_decoder_swap_tiles(decoder);
    const sluice_status status = decode_all(decoder, entries, lane);
    sl_decoder_swap_tiles(decoder);
    return status;
}

sluice_status sl_entries_look_up(sl_decoder *decoder, sl_entries *entries, const uint32_t *codes,
                                 size_t n, sl_lane lane, void *out)
{
    bool has_all = false;
    if (entries->picked && !entries->decoded[lane])
        SL_TRY(recall(decoder, entries, codes, n, out, &has_all));
    if (has_all)
        return SLUICE_OK;
    SL_TRY(sl_entries_expect(decoder, entries, n, lane));
    if (entries->decoded[lane]) {
        decoder->call.kernels->select.take(lane, entries->decoded[lane], codes, n, out);
        return SLUICE_OK;
    }
    sl_decoder_swap_tiles(decoder);
    const sluice_status status = pick_each(decoder, entries, codes, n, lane, &decoder->aside, out);
    sl_decoder_swap_tiles(decoder);
    return status;
}

sluice_status sl_entries_read(sl_decoder *decoder, sl_entries *entries, const sl_codes *codes,
                              const sl_tile *tile, sl_lane lane, void *out)
{
    _Alignas(SL_ALIGNMENT) uint32_t unpacked[SL_VECTOR];
    if (entries->decoded[lane] && entries->part.rows <= UINT8_MAX + 1 && lane <= SL_LANE64) {
        const sl_kernels *kernels = decoder->call.kernels;
        sl_codes_read(kernels, codes, tile, SL_IDENTITY, SL_LANE8, unpacked);
        kernels->lanes.look_up(lane, entries->decoded[lane], entries->part.rows,
                               (const uint8_t *)unpacked, tile->n, out);
        return SLUICE_OK;
    }
    sl_codes_read(decoder->call.kernels, codes, tile, SL_IDENTITY, SL_LANE32, unpacked);
    /* No string is picked out for the sake of a row that does not count. */
    if (entries->picked && !entries->decoded[lane])
        sl_fill_gaps(unpacked, SL_LANE32, tile->n, tile->mask, &(uint32_t){0});
    return sl_entries_look_up(decoder, entries, unpacked, tile->n, lane, out);
}

sluice_status sl_entries_extremes(sl_decoder *decoder, sl_entries *entries, const sl_codes *codes,
                                  const sl_selection *selection, void *out)
{
    const sl_range range = sl_codes_extremes(decoder->call.kernels, codes, selection);
    const uint32_t ends[] = {(uint32_t)range.low.u, (uint32_t)range.high.u};
    return sl_entries_look_up(decoder, entries, ends, 2, sl_value_lane(entries->part.type), out);
}

static void note_edges(const sl_slice *strings, size_t n, uint8_t *edges)
{
    for (size_t i = 0; i < n; i++) {
        const sl_slice string = strings[i];
        edges[i] = string.size ? string.data[0] : 0;
        edges[n + i] = string.size ? string.data[string.size - 1] : 0;
    }
}

bool sl_entries_read_edges(const sl_kernels *kernels, sl_entries *entries, const sl_codes *codes,
                           uint32_t vector, bool is_last, uint8_t *out)
{
    if (!entries->edges)
        return false;
    if (!entries->has_edges)
        note_edges(entries->decoded[SL_LANE128], entries->part.rows, entries->edges);
    entries->has_edges = true;
    _Alignas(SL_ALIGNMENT) uint32_t unpacked[SL_VECTOR];
    const sl_tile tile = sl_dense_tile(codes->rows, vector);
    sl_codes_read(kernels, codes, &tile, SL_IDENTITY, SL_LANE32, unpacked);
    kernels->select.take(SL_LANE8, entries->edges + (is_last ? entries->part.rows : 0), unpacked,
                         tile.n, out);
    return true;
}

/* A place among values: before a string, or after all if it has no data; or before or after a key.
 */
typedef struct edge {
    sl_slice string;
    sl_i128 key;
    bool is_after; /* what equals it */
} edge;

/* The entries before an edge, by binary search. */
static sluice_status count_before(sl_decoder *decoder, sl_entries *entries, edge at, size_t *count)
{
    const sl_form form = sl_type_form(entries->part.type);
    size_t low = 0, high = entries->part.rows;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        union {
            sl_slice string;
            sl_i128 number;
        } entry;
        sl_decoder_next_tile(decoder);
        SL_TRY(pick(decoder, entries, (uint32_t)middle, form.lane, &entry));
        const sl_i128 key = sl_key_at(form, &entry, 0);
        const int order = form.storage != SL_STORE_BYTES ? (key > at.key) - (key < at.key)
                          : at.string.data               ? sl_slice_compare(entry.string, at.string)
                                                         : -1;
        if (order < at.is_after)
            low = middle + 1;
        else
            high = middle;
    }
    *count = low;
    return SLUICE_OK;
}

static sluice_status mark_between(sl_decoder *decoder, sl_entries *entries, edge from, edge to,
                                  bool value, uint8_t *bits)
{
    size_t first, end;
    SL_TRY(count_before(decoder, entries, from, &first));
    SL_TRY(count_before(decoder, entries, to, &end));
    if (first < end)
        sl_bits_fill(bits, first, end - first, value);
    return SLUICE_OK;
}

/* The ranges that a predicate comes down to, or SIZE_MAX. */
static size_t count_ranges(const sl_entries *entries, const sl_predicate *predicate)
{
    if (predicate->match != SL_MATCH_SET)
        return predicate->match == SL_MATCH_RANGE ? 1 : SIZE_MAX;
    const sl_set *set = predicate->set;
    return entries->part.type->storage == SL_STORE_BYTES ? set->table.count : set->count;
}

static sluice_status test_by_searching(sl_decoder *decoder, sl_entries *entries,
                                       const sl_predicate *predicate, uint8_t *bits)
{
    const bool is_string = entries->part.type->storage == SL_STORE_BYTES;
    const bool passes = !predicate->invert;
    sl_bits_fill(bits, 0, entries->part.rows, !passes);
    if (predicate->match == SL_MATCH_RANGE)
        return mark_between(
            decoder, entries, (edge){predicate->from, predicate->possible.low, false},
            (edge){predicate->to, predicate->possible.high, !is_string}, passes, bits);
    for (uint32_t i = 0; i < count_ranges(entries, predicate); i++) {
        const edge before = is_string ? (edge){.string = sl_table_string(&predicate->set->table, i)}
                                      : (edge){.key = predicate->set->keys[i]};
        const edge after = {before.string, before.key, true};
        SL_TRY(mark_between(decoder, entries, before, after, passes, bits));
    }
    return SLUICE_OK;
}

/* On the entries' encoded form. Not inlined, for its frame. */
__attribute__((noinline)) static sluice_status
test_by_filtering(sl_decoder *decoder, sl_part *part, const sl_predicate *predicate, uint8_t *bits)
{
    const uint64_t touched = decoder->touched;
    sl_selection wanted;
    sl_selection_fill(&wanted, part->rows, true);
    SL_TRY(sl_part_filter(decoder, part, predicate, &wanted));
    decoder->touched = touched;
    memcpy(bits, wanted.bits, sl_bitmap_size(part->rows));
    return SLUICE_OK;
}

/* For more entries than a selection holds. */
static sluice_status test_by_reading(sl_decoder *decoder, sl_part *part,
                                     const sl_predicate *predicate, uint8_t *bits)
{
    const sl_form form = sl_type_form(part->type);
    void *room;
    SL_NEW(room, sl_pool_take(&decoder->call, &decoder->batch, (size_t)SL_VECTOR << form.lane));
    for (uint32_t vector = 0; vector < sl_vectors(part->rows); vector++) {
        const sl_tile tile = sl_dense_tile(part->rows, vector);
        const void *values;
        sl_decoder_next_tile(decoder);
        SL_TRY(sl_part_read(decoder, part, &tile, form.lane, room, &values));
        sl_predicate_apply(decoder->call.kernels, predicate, form, values, tile.n,
                           bits + (size_t)vector * SL_WORD);
    }
    return SLUICE_OK;
}

static size_t search_cost(const sl_entries *entries, const sl_predicate *predicate)
{
    const size_t ranges = count_ranges(entries, predicate);
    return ranges == SIZE_MAX ? SIZE_MAX : 2 * ranges * sl_bit_width(entries->part.rows);
}

size_t sl_entries_test_cost(const sl_entries *entries, const sl_predicate *predicate)
{
    return SL_MIN(search_cost(entries, predicate), entries->part.rows / ENTRIES_PER_PICK);
}

/* Whether the codes whose bit is `value` are consecutive, and which they are. */
static bool is_range(sl_code_set set, bool value, sl_range *range)
{
    const size_t first = sl_bits_find(set.bits, 0, set.count, value);
    const size_t end = sl_bits_find(set.bits, first, set.count, !value);
    *range = (sl_range){{.u = first}, {.u = end - 1}};
    return sl_bits_find(set.bits, end, set.count, value) == set.count;
}

/* Whether few codes have the bit `value`, and which they are. */
static bool are_few(sl_code_set set, bool value, sl_few_codes *few)
{
    *few = (sl_few_codes){.invert = !value};
    for (size_t code = 0; (code = sl_bits_find(set.bits, code, set.count, value)) < set.count;
         code++) {
        if (few->count == SL_SMALL_SET) {
            few->count = 0;
            return false;
        }
        few->codes[few->count++] = code;
    }
    return true;
}

sluice_status sl_entries_test(sl_decoder *decoder, sl_entries *entries,
                              const sl_predicate *predicate, sl_passing *passing)
{
    sl_part *part = &entries->part;
    uint8_t *bits = passing->room;
    if (!bits)
        SL_NEW(bits, sl_pool_alloc(&decoder->call, pool_of(decoder, entries),
                                   (size_t)sl_vectors(part->rows) * SL_WORD));
    if (search_cost(entries, predicate) < part->rows / ENTRIES_PER_PICK)
        SL_TRY(test_by_searching(decoder, entries, predicate, bits));
    else if (part->rows <= SLUICE_BATCH_ROWS)
        SL_TRY(test_by_filtering(decoder, part, predicate, bits));
    else
        SL_TRY(test_by_reading(decoder, part, predicate, bits));

    const sl_code_set set = {bits, part->rows};
    *passing = (sl_passing){.room = bits};
    if (is_range(set, true, &passing->range))
        return SLUICE_OK;
    passing->is_outside = is_range(set, false, &passing->range);
    if (passing->is_outside)
        return SLUICE_OK;
    /* A shuffle looks up codes of one byte, but wider ones are quicker to compare. */
    if (set.count <= UINT8_MAX + 1 ||
        !(are_few(set, true, &passing->few) || are_few(set, false, &passing->few)))
        passing->set = set;
    return SLUICE_OK;
}

void sl_passing_filter(sl_decoder *decoder, const sl_passing *passing, const sl_codes *codes,
                       sl_selection *selection)
{
    if (passing->set.bits)
        sl_codes_filter_set(decoder, codes, &passing->set, selection);
    else if (passing->few.count)
        sl_codes_filter_few(decoder, codes, &passing->few, selection);
    else
        sl_codes_filter(decoder, codes, passing->range, passing->is_outside, selection);
}
