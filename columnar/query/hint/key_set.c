#include "columnar/query/hint/key_set.h"

#include "columnar/base/bits.h"
#include "columnar/hash/text.h"
#include "kernels/compare/bloom.h"

#include <sluice/flat.h>

enum {
    COARSE_WIDTH = 16,    /* there are 2^this cells at most, unless each is one value */
    SMALL_SPAN = 1 << 18, /* of keys that get a cell for each value, however few they are */
    CELLS_PER_KEY = 32,
    BLOOM_BITS_PER_KEY = 12 /* at least */
};

static size_t cell_of(const sl_key_set *set, sl_i128 key)
{
    return (size_t)(sl_bounds_span((sl_bounds){set->bounds.low, key}) >> set->shift);
}

/* A search of very many cells would cost more than testing the rows. */
static bool may_match(const sl_probe *probe, sl_bounds bounds)
{
    const sl_key_set *set = (const sl_key_set *)probe;
    bounds = sl_bounds_meet(bounds, set->bounds);
    if (bounds.low > bounds.high)
        return false;
    const size_t first = cell_of(set, bounds.low), end = cell_of(set, bounds.high) + 1;
    return end - first > SMALL_SPAN || sl_bits_find(set->cells, first, end, true) < end;
}

/* Only a key's low 32 bits are looked at. */
static void test_cells(const sl_kernels *kernels, const sl_key_set *set, const uint64_t *words,
                       size_t n, uint8_t *out)
{
    const uint32_t end = (uint32_t)cell_of(set, set->bounds.high) + 1;
    uint32_t cells[SL_VECTOR];
    kernels->lanes.narrow(words, n, (uint64_t)set->bounds.low, SL_LANE32, cells);
    for (size_t i = 0; i < n; i++)
        cells[i] = SL_MIN(cells[i], end);
    kernels->compare.lookup(SL_LANE32, cells, n, set->cells, false, out);
}

static void test(const sl_kernels *kernels, const sl_probe *probe, sl_form form, const void *values,
                 size_t n, uint8_t *out)
{
    const sl_key_set *set = (const sl_key_set *)probe;
    uint64_t room[SL_VECTOR];
    const uint64_t *words = room;
    if (form.storage == SL_STORE_BYTES)
        for (size_t i = 0; i < n; i++)
            room[i] = sl_text_hash(((const sl_slice *)values)[i]);
    else if (form.storage == SL_STORE_INTEGERS && form.lane == SL_LANE64)
        words = values;
    else
        sl_key_words(kernels, form, values, n, room);
    if (set->bloom.words)
        kernels->compare.bloom(words, n, set->bloom, out);
    else
        test_cells(kernels, set, words, n, out);
}

/* One of the host's keys, and the word that a Bloom filter knows it by. */
typedef struct member {
    sl_i128 key;
    uint64_t word;
} member;

SL_INLINE member member_at(sl_form form, const void *keys, size_t i)
{
    if (form.storage != SL_STORE_BYTES) {
        const sl_i128 key = sl_key_at(form, keys, i);
        return (member){key, (uint64_t)key};
    }
    const sluice_slice given = ((const sluice_slice *)keys)[i];
    uint8_t padded[SL_OVERREAD] = {0};
    const sl_slice string = {given.size < sizeof padded ? padded : given.data, given.size};
    if (given.size && string.data == padded)
        memcpy(padded, given.data, given.size);
    return (member){sl_slice_key(string), sl_text_hash(string)};
}

static sl_bounds bounds_of(const sl_kernels *kernels, sl_form form, const void *keys, size_t count)
{
    if (count && form.storage != SL_STORE_BYTES)
        return sl_bounds_of(kernels, form, keys, count, NULL);
    sl_bounds bounds = SL_NO_KEYS;
    for (size_t i = 0; i < count; i++) {
        const sl_i128 key = member_at(form, keys, i).key;
        bounds = sl_bounds_join(bounds, (sl_bounds){key, key});
    }
    return bounds;
}

static unsigned width_of(sl_u128 span)
{
    return span >> 64 ? 64 + sl_bit_width((uint64_t)(span >> 64)) : sl_bit_width((uint64_t)span);
}

static sluice_status start_bloom(const sl_call *call, sl_key_set *set, size_t count)
{
    set->shift = SL_MAX(width_of(sl_bounds_span(set->bounds)), COARSE_WIDTH) - COARSE_WIDTH;
    return sl_bloom_start(call, &set->pool, count * BLOOM_BITS_PER_KEY, &set->bloom);
}

sluice_status sl_key_set_init(const sl_call *call, sl_key_set *set, sl_form form, const void *keys,
                              size_t count)
{
    *set = (sl_key_set){{may_match, test}, .bounds = bounds_of(call->kernels, form, keys, count)};
    const sl_u128 close = SL_MIN(SL_MAX((sl_u128)count * CELLS_PER_KEY, SMALL_SPAN), INT32_MAX);
    if (!count || form.storage == SL_STORE_BYTES || sl_bounds_span(set->bounds) >= close)
        SL_TRY(start_bloom(call, set, count));
    if (!count)
        return SLUICE_OK;
    SL_NEW(set->cells, sl_pool_alloc(call, &set->pool, cell_of(set, set->bounds.high) / 8 + 8));
    for (size_t i = 0; i < count; i++) {
        const member added = member_at(form, keys, i);
        sl_bit_put(set->cells, cell_of(set, added.key), true);
        if (set->bloom.words)
            sl_bloom_add(set->bloom, added.word);
    }
    return SLUICE_OK;
}

void sl_key_set_free(sluice_context *context, sl_key_set *set)
{
    sl_pool_free(context, &set->pool);
}
