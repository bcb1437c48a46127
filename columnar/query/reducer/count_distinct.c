/* COUNT DISTINCT. Each value becomes a word, and a group's state is the set of those.
 *
 * A number's word is its key. A string's is its id in a table that all the groups share, so such
 * words lie close together. An integer of 128 bits is one or the other, as its size requires. The
 * partial form is the list of the values.
 */
#include "columnar/encoding/kept.h"
#include "columnar/query/function/to_float.h"
#include "columnar/query/reducer/lists.h"
#include "columnar/query/reducer/word_set.h"

/* A wide integer is its own word within so much of zero. The ids of the others start here. */
#define FIRST_WIDE_ID (INT64_C(1) << 62)

/* The accumulator's `extra`. */
typedef struct store {
    sl_blocks blocks;
    sl_table strings;

    /* For each code of one dictionary, a uint32: 0 until it is met, and then one more than the id
     * of its string, or 1 for a number. */
    sl_buffer codes;
    uint64_t dictionary;
    uint32_t codes_met;
    bool are_exact; /* the codes: no two have the same value */

    /* Without keys: strings that are not in the set yet, as a byte for each code of a dictionary.
     */
    sl_kept kept;
    sl_buffer pending;
} store;

static store *store_of(const sl_accumulator *accumulator)
{
    return (store *)accumulator->extra.data;
}

static sluice_status make_store(const sl_call *call, sl_accumulator *accumulator)
{
    return sl_buffer_pad(call, &accumulator->extra, sizeof(store));
}

static void free_store(sluice_context *context, sl_accumulator *accumulator)
{
    store *own = store_of(accumulator);
    if (!own)
        return;
    sl_blocks_free(context, &own->blocks);
    sl_table_free(context, &own->strings);
    sl_buffer_free(context, &own->codes);
    sl_kept_free(context, &own->kept);
    sl_buffer_free(context, &own->pending);
}

static const sl_type *type_of(const sl_accumulator *accumulator)
{
    return accumulator->measure.values[0]->type;
}

static bool is_wide(const sl_type *type)
{
    return type->storage == SL_STORE_INTEGERS && type->lane == SL_LANE128;
}

static bool may_be_numbered(const sl_accumulator *accumulator, sl_form form)
{
    return is_wide(type_of(accumulator)) && form.lane >= SL_LANE64;
}

static sluice_status add_words(const sl_call *call, sl_accumulator *accumulator,
                               const uint32_t *ids, const uint64_t *words, size_t n)
{
    return sl_word_sets_add(call, &store_of(accumulator)->blocks, sl_state_strip(accumulator), ids,
                            words, n);
}

static sluice_status find_wide_word(const sl_call *call, store *own, sl_i128 value, uint64_t *word)
{
    uint8_t bytes[sizeof value + SL_OVERREAD] = {0};
    const sl_slice spelled = {memcpy(bytes, &value, sizeof value), sizeof value};
    uint32_t id;
    SL_TRY(sl_table_add_strings(call, &own->strings, &spelled, 1, &id));
    *word = (uint64_t)FIRST_WIDE_ID + id;
    return SLUICE_OK;
}

/* Of values that all count. */
static sluice_status find_words(const sl_call *call, const sl_accumulator *accumulator,
                                const sl_values *values, size_t n, uint64_t *words)
{
    store *own = store_of(accumulator);
    if (values->form.storage == SL_STORE_BYTES) {
        uint32_t ids[SL_VECTOR];
        SL_TRY(sl_table_add_strings(call, &own->strings, values->data, n, ids));
        sl_integers_convert(call->kernels, ids, SL_LANE32, true, n, SL_LANE64, words);
        return SLUICE_OK;
    }
    sl_key_words(call->kernels, values->form, values->data, n, words);
    if (!may_be_numbered(accumulator, values->form))
        return SLUICE_OK;
    for (size_t i = 0; i < n; i++) {
        const sl_i128 value = sl_values_integer(values, i);
        if (value < -FIRST_WIDE_ID || value >= FIRST_WIDE_ID)
            SL_TRY(find_wide_word(call, own, value, &words[i]));
    }
    return SLUICE_OK;
}

/* The way back. `room` has a slice for each word. */
static sl_values values_of(const sl_accumulator *accumulator, const uint64_t *words, size_t n,
                           void *room)
{
    const sl_type *type = type_of(accumulator);
    const sl_table *strings = &store_of(accumulator)->strings;
    for (size_t i = 0; i < n; i++) {
        const int64_t word = (int64_t)words[i];
        if (type->storage == SL_STORE_BYTES)
            ((sl_slice *)room)[i] = sl_table_string(strings, (uint32_t)word);
        else if (type->storage == SL_STORE_FLOATS)
            sl_float_put(room, type->lane, i, sl_key_float(word));
        else if (is_wide(type) && word >= FIRST_WIDE_ID)
            memcpy((sl_i128 *)room + i, sl_table_string(strings, (uint32_t)word).data,
                   sizeof(sl_i128));
        else
            sl_integer_put(room, type->lane, i, word);
    }
    return (sl_values){sl_type_form(type), room, NULL};
}

/* Drops the rows of SL_NO_GROUP, and those that only repeat the row before, as a session's do. That
 * takes no branch, and spares the sets many that would be mispredicted. */
static sluice_status add_rows(const sl_call *call, sl_accumulator *accumulator, const uint32_t *ids,
                              uint64_t *words, size_t n)
{
    uint32_t groups[SL_VECTOR], last_group = SL_NO_GROUP;
    uint64_t last_word = 0;
    size_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        const uint32_t group = groups[kept] = ids[i];
        const uint64_t word = words[kept] = words[i];
        kept += (group != SL_NO_GROUP) & ((group != last_group) | (word != last_word));
        last_group = group;
        last_word = word;
    }
    return add_words(call, accumulator, groups, words, kept);
}

/* For values that may have to be numbered, which those of SL_NO_GROUP must not be. */
SL_OWN_FRAME sluice_status update_counted(const sl_call *call, sl_accumulator *accumulator,
                                          const sl_membership *rows, const sl_values *values,
                                          uint64_t *words)
{
    uint8_t counted[SL_WORD];
    uint32_t ids[SL_VECTOR];
    sl_i128 room[SL_VECTOR];
    call->kernels->compare.range(SL_U32, rows->ids, rows->n, (sl_range){{0}, {0}}, true, counted);
    const size_t n = call->kernels->select.compress(SL_LANE32, rows->ids, rows->n, counted, ids);
    if (n == 0)
        return SLUICE_OK;
    call->kernels->select.compress(values->form.lane, values->data, rows->n, counted, room);
    SL_TRY(find_words(call, accumulator, &(sl_values){values->form, room, NULL}, n, words));
    return add_rows(call, accumulator, ids, words, n);
}

static sluice_status update(const sl_call *call, sl_accumulator *accumulator, sl_membership *rows,
                            const sl_values *values)
{
    uint64_t words[SL_VECTOR];
    SL_TRY(make_store(call, accumulator));
    if (values->form.storage == SL_STORE_BYTES || may_be_numbered(accumulator, values->form))
        return update_counted(call, accumulator, rows, values, words);
    sl_key_words(call->kernels, values->form, values->data, rows->n, words);
    return add_rows(call, accumulator, rows->ids, words, rows->n);
}

/* Codes. Only the first row that has one is decoded. */

static sluice_status open_codes(const sl_call *call, sl_accumulator *accumulator,
                                const sl_coding *coding)
{
    SL_TRY(make_store(call, accumulator));
    store *own = store_of(accumulator);
    if (!coding->shared || coding->shared != own->dictionary)
        own->codes.size = own->codes_met = 0;
    own->dictionary = coding->shared;
    own->are_exact = sl_coding_is_exact(coding);
    return sl_buffer_pad(call, &own->codes, coding->count * sizeof(uint32_t));
}

/* The rows of a tile that have new codes, and their values. */
typedef struct newcomers {
    uint32_t n;
    uint32_t *codes;
    sl_values values;
} newcomers;

/* `codes` has one for each row of the tile, and those in `mask` count. */
static sluice_status find_newcomers(sl_decoder *decoder, store *own, sl_part *part,
                                    const sl_tile *tile, const uint8_t *mask, const uint32_t *codes,
                                    newcomers *found)
{
    const sl_call *call = &decoder->call;
    uint32_t *met = (uint32_t *)own->codes.data, *rows, n = 0;
    SL_NEW(rows, sl_pool_take(call, &decoder->tile, 2 * sizeof *rows * tile->n));
    *found = (newcomers){.codes = rows + tile->n, .values.form = sl_type_form(part->type)};
    for (uint32_t i = 0; i < tile->n; i++) {
        if (met[codes[i]] || !sl_row_counts(mask, i))
            continue;
        met[codes[i]] = 1;
        found->codes[n] = codes[i];
        rows[n++] = sl_tile_row(tile, i);
    }
    if (!n)
        return SLUICE_OK;
    own->codes_met += found->n = n;
    uint16_t *ends;
    void *room;
    SL_NEW(ends, sl_pool_take(call, &decoder->tile, n * sizeof *ends));
    SL_NEW(room, sl_pool_take(call, &decoder->tile, (size_t)n << found->values.form.lane));
    const sl_tile few = sl_sparse_tile(rows, n, ends);
    return sl_part_read(decoder, part, &few, found->values.form.lane, room, &found->values.data);
}

/* While all the strings are entries of this dictionary, they need not be hashed. */
static sluice_status number_newcomers(const sl_call *call, store *own, const newcomers *found,
                                      uint32_t *ids)
{
    const bool are_new = own->are_exact && own->strings.count + found->n == own->codes_met;
    SL_TRY((are_new ? sl_table_append_strings : sl_table_add_strings)(
        call, &own->strings, found->values.data, found->n, ids));
    for (size_t i = 0; i < found->n; i++)
        ((uint32_t *)own->codes.data)[found->codes[i]] = ids[i] + 1;
    return SLUICE_OK;
}

static sluice_status update_on_shared(sl_decoder *decoder, sl_accumulator *accumulator,
                                      sl_part *part, const sl_tile *tile, const uint32_t *ids)
{
    const sl_call *call = &decoder->call;
    _Alignas(SL_ALIGNMENT) uint32_t codes[SL_VECTOR];
    uint32_t numbers[SL_VECTOR];
    uint64_t words[SL_VECTOR];
    uint8_t counted[SL_WORD];
    sl_coding coding;
    newcomers found;
    sl_part_coding(part, &coding);
    SL_TRY(open_codes(call, accumulator, &coding));
    store *own = store_of(accumulator);
    sl_part_read_codes(call->kernels, part, tile, SL_IDENTITY, SL_LANE32, codes);
    call->kernels->compare.range(SL_U32, ids, tile->n, (sl_range){{0}, {0}}, true, counted);
    if (own->codes_met < coding.count) {
        SL_TRY(find_newcomers(decoder, own, part, tile, counted, codes, &found));
        if (found.n)
            SL_TRY(number_newcomers(call, own, &found, numbers));
    }
    for (size_t i = 0; i < tile->n; i++)
        words[i] = ((const uint32_t *)own->codes.data)[codes[i]] - 1;
    return add_rows(call, accumulator, ids, words, tile->n);
}

SL_OWN_FRAME sluice_status reduce_tile(sl_decoder *decoder, sl_accumulator *accumulator,
                                       sl_part *part, const sl_tile *tile)
{
    const sl_call *call = &decoder->call;
    _Alignas(SL_ALIGNMENT) uint32_t numbers[SL_VECTOR];
    uint64_t words[SL_VECTOR];
    store *own = store_of(accumulator);
    newcomers found;
    sl_decoder_next_tile(decoder);
    sl_part_read_codes(call->kernels, part, tile, SL_IDENTITY, SL_LANE32, numbers);
    SL_TRY(find_newcomers(decoder, own, part, tile, tile->mask, numbers, &found));
    if (!found.n)
        return SLUICE_OK;
    if (found.values.form.storage == SL_STORE_BYTES) {
        SL_TRY(number_newcomers(call, own, &found, numbers));
        sl_integers_convert(call->kernels, numbers, SL_LANE32, true, found.n, SL_LANE64, words);
    } else {
        SL_TRY(find_words(call, accumulator, &found.values, found.n, words));
    }
    sl_values_repeat(&(uint32_t){SL_ONLY_GROUP}, SL_LANE32, found.n, numbers);
    return add_words(call, accumulator, numbers, words, found.n);
}

/* Pending strings. If a column has only one dictionary, none is ever hashed. */

static size_t find_pending(const sl_kernels *kernels, const store *own, uint32_t vector,
                           uint32_t *codes)
{
    const uint32_t first = vector * SL_VECTOR, n = sl_vector_rows(own->pending.size, vector);
    uint8_t is_met[SL_WORD];
    kernels->compare.range(SL_U8, own->pending.data + first, n, (sl_range){{0}, {0}}, true, is_met);
    return codes ? kernels->bitmap.indices(is_met, n, first, codes)
                 : kernels->bitmap.count(is_met, n);
}

SL_OWN_FRAME sluice_status add_pending_vector(const sl_call *call, sl_accumulator *accumulator,
                                              const store *from, sl_kept_reader *reader,
                                              uint32_t vector)
{
    uint32_t codes[SL_VECTOR];
    uint64_t words[SL_VECTOR];
    sl_slice strings[SL_VECTOR];
    const size_t n = find_pending(call->kernels, from, vector, codes);
    if (!n)
        return SLUICE_OK;
    SL_TRY(sl_kept_read(call, reader, &from->kept, codes, (uint32_t)n, strings));
    const sl_values values = {sl_type_form(from->kept.type), strings, NULL};
    SL_TRY(find_words(call, accumulator, &values, n, words));
    sl_values_repeat(&(uint32_t){SL_ONLY_GROUP}, SL_LANE32, n, codes);
    return add_words(call, accumulator, codes, words, n);
}

static sluice_status add_pending(const sl_call *call, sl_accumulator *accumulator,
                                 const store *from)
{
    sl_kept_reader reader = {0};
    sluice_status status = SLUICE_OK;
    for (uint32_t i = 0; status == SLUICE_OK && i < sl_vectors(from->pending.size); i++)
        status = add_pending_vector(call, accumulator, from, &reader, i);
    sl_kept_reader_free(call->context, &reader);
    return status;
}

static sluice_status settle(const sl_call *call, sl_accumulator *accumulator)
{
    store *own = store_of(accumulator);
    if (!own || !own->kept.shared)
        return SLUICE_OK;
    SL_TRY(add_pending(call, accumulator, own));
    sl_kept_free(call->context, &own->kept);
    own->pending.size = 0;
    return SLUICE_OK;
}

SL_OWN_FRAME void mark_pending(const sl_kernels *kernels, const sl_part *part, const sl_tile *tile,
                               uint8_t *pending)
{
    _Alignas(SL_ALIGNMENT) uint32_t codes[SL_VECTOR];
    sl_part_read_codes(kernels, part, tile, SL_IDENTITY, SL_LANE32, codes);
    if (tile->mask)
        kernels->select.compress(SL_LANE32, codes, tile->n, tile->mask, codes);
    for (size_t i = 0, n = tile->selected; i < n; i++)
        pending[codes[i]] = true;
}

static sluice_status leave_pending(sl_decoder *decoder, sl_accumulator *accumulator,
                                   const sl_part *part, const sl_coding *coding,
                                   const sl_selection *selection)
{
    const sl_call *call = &decoder->call;
    store *own = store_of(accumulator);
    if (own->kept.shared != coding->shared) {
        SL_TRY(settle(call, accumulator));
        SL_TRY(sl_buffer_pad(call, &own->pending, coding->count));
    }
    SL_TRY(sl_kept_add(decoder, &own->kept, part, selection));
    sl_tiler tiler;
    sl_tiler_start(&tiler, call->kernels, selection, SL_DENSE_FROM);
    for (sl_tile tile; sl_tiler_next(&tiler, &tile);)
        mark_pending(call->kernels, part, &tile, own->pending.data);
    return SLUICE_OK;
}

static sluice_status merge_pending(const sl_call *call, sl_accumulator *accumulator,
                                   const store *other)
{
    store *own = store_of(accumulator);
    if (!other || !other->kept.shared)
        return SLUICE_OK;
    if (other->kept.shared != own->kept.shared)
        return add_pending(call, accumulator, other);
    call->kernels->bitmap.logic(own->pending.data, SL_OR, other->pending.data,
                                8 * own->pending.size, own->pending.data);
    return sl_kept_merge(call, &own->kept, &other->kept);
}

/* Unless they are left pending, it ends as soon as every code has been met. */
static sluice_status reduce_codes(sl_decoder *decoder, sl_accumulator *accumulator, sl_part *part,
                                  const sl_selection *selection, bool *is_done)
{
    enum { ROWS_PER_CODE = 4 };
    const sl_call *call = &decoder->call;
    sl_coding coding;
    const uint32_t rows = sl_selection_count(call->kernels, selection);
    *is_done =
        sl_part_coding(part, &coding) && (coding.shared || coding.count <= rows / ROWS_PER_CODE);
    if (!*is_done)
        return SLUICE_OK;
    SL_TRY(make_store(call, accumulator));
    if (sl_kept_suits(&coding))
        return leave_pending(decoder, accumulator, part, &coding, selection);
    const store *own = store_of(accumulator);
    sl_tiler tiler;
    sl_tile tile;
    sl_tiler_start(&tiler, call->kernels, selection, SL_DENSE_FROM);
    SL_TRY(open_codes(call, accumulator, &coding));
    while (own->codes_met < coding.count && sl_tiler_next(&tiler, &tile))
        SL_TRY(reduce_tile(decoder, accumulator, part, &tile));
    return SLUICE_OK;
}

/* Words that are ids mean something else in each accumulator. */
SL_OWN_FRAME sluice_status adopt_words(const sl_call *call, sl_accumulator *accumulator,
                                       const uint32_t *ids, const sl_accumulator *other,
                                       uint64_t *words, size_t n)
{
    sl_i128 room[SL_VECTOR];
    if (n && store_of(other)->strings.count) {
        const sl_values values = values_of(other, words, n, room);
        SL_TRY(find_words(call, accumulator, &values, n, words));
    }
    return add_words(call, accumulator, ids, words, n);
}

static sluice_status merge(const sl_call *call, sl_accumulator *accumulator, const uint32_t *ids,
                           const sl_accumulator *other, sl_group_range groups)
{
    enum { AHEAD = 12 };
    uint64_t words[SL_VECTOR];
    uint32_t owners[SL_VECTOR];
    size_t n = 0;
    SL_TRY(make_store(call, accumulator));
    SL_TRY(merge_pending(call, accumulator, store_of(other)));
    for (uint32_t i = 0; i < groups.n; i++) {
        const sl_word_set *set = sl_state(other, groups.first + i);
        sl_word_set *own = sl_state(accumulator, ids[i]);
        sl_word_set_fetch(sl_state(other, groups.first + SL_MIN(i + AHEAD, groups.n - 1)));
        if (set->bits && !own->count && !store_of(other)->strings.count) {
            SL_TRY(sl_word_set_copy(call, &store_of(accumulator)->blocks, own, set));
            continue;
        }
        for (size_t place = 0; place != SIZE_MAX;) {
            for (const size_t end = n + sl_word_set_read(set, &place, words + n, SL_VECTOR - n);
                 n < end; n++)
                owners[n] = ids[i];
            if (n + SL_WORDS_TOGETHER > SL_VECTOR) {
                SL_TRY(adopt_words(call, accumulator, owners, other, words, n));
                n = 0;
            }
        }
    }
    return adopt_words(call, accumulator, owners, other, words, n);
}

static sl_partial_column partial_column(sl_builder *builder, const sl_measure *measure, uint32_t i)
{
    (void)i;
    return (sl_partial_column){".values", sl_list_type(builder, measure->values[0]->type)};
}

static sluice_status emit_partial(const sl_call *call, sl_accumulator *accumulator,
                                  sl_emitter *emitter, sl_column *lists)
{
    SL_TRY(settle(call, accumulator));
    for (size_t i = 0; i < emitter->groups.n; i++) {
        const sl_word_set *set = sl_state(accumulator, emitter->groups.first + i);
        for (size_t place = 0; emitter->counts[i] && set->count && place != SIZE_MAX;) {
            uint64_t words[SL_VECTOR];
            const size_t n = sl_word_set_read(set, &place, words, SL_VECTOR);
            const sl_values values = values_of(accumulator, words, n, emitter->integers);
            SL_TRY(sl_column_put(call, lists->children, values.data, n));
            SL_TRY(sl_column_add_rows(call, lists->children, NULL, 0, n));
        }
        SL_TRY(sl_list_end(call, lists));
    }
    return SLUICE_OK;
}

static sluice_status absorb(const sl_call *call, sl_accumulator *accumulator,
                            const sl_membership *rows, const sl_column *lists, size_t first)
{
    for (sl_items items = {0}; sl_items_next(&items, rows, lists, first);)
        SL_TRY(update(call, accumulator, &items.rows, &items.values));
    return SLUICE_OK;
}

/* Of strings, it counts the bytes of an average one. */
static size_t partial_size(const sl_accumulator *accumulator, sl_group_range groups, bool partial)
{
    const store *own = store_of(accumulator);
    size_t values = 0;
    if (!partial || !own)
        return 0;
    for (size_t i = 0; i < groups.n; i++)
        values += ((const sl_word_set *)sl_state(accumulator, groups.first + i))->count;
    return values * (sizeof(sl_i128) + own->strings.text_size / SL_MAX(own->strings.count, 1));
}

#define DISTINCT                                                                             \
    .state_size = sizeof(sl_word_set), .update = update, .merge = merge, .partial_width = 1, \
    .partial_column = partial_column, .emit_partial = emit_partial, .absorb = absorb,        \
    .omits_count = true, .free = free_store, .varying_size = partial_size,                   \
    .ungrouped.update_on_codes = reduce_codes

static const sl_reducer of_numbers = {DISTINCT};
static const sl_reducer of_strings = {DISTINCT, .update_on_shared = update_on_shared};

static const sl_type *bind(sl_builder *builder, sl_measure *measure,
                           const sl_literal *const *parameters)
{
    (void)parameters;
    const sl_term *value = measure->values[0];
    if (value->type->domain == SL_DOMAIN_NESTED)
        return sl_aggregate_refuse(builder, value, "COUNT DISTINCT");
    measure->reducer = value->type->storage == SL_STORE_BYTES ? &of_strings : &of_numbers;
    measure->values[0] = sl_term_unhalve(builder, value);
    return sl_term_type(builder, "l");
}

static sluice_status finish(const sl_call *call, sl_accumulator *accumulator, sl_emitter *emitter,
                            sl_column *column)
{
    const sl_strip sets = sl_state_strip(accumulator);
    const store *own = store_of(accumulator);
    if (own && own->strings.count)
        SL_TRY(settle(call, accumulator));
    for (size_t i = 0; i < emitter->groups.n; i++)
        emitter->counts[i] = ((sl_word_set *)sl_strip_at(sets, emitter->groups.first + i))->count;
    for (uint32_t i = 0; own && i < sl_vectors(own->pending.size); i++)
        emitter->counts[0] += (int64_t)find_pending(call->kernels, own, i, NULL);
    return sl_emit_counts(call, emitter, column);
}

const sl_aggregate sl_aggregate_count_distinct = {
    .name = "count_distinct", .arity = 1, .bind = bind, .finish = finish};
