#include "columnar/query/filter/set.h"

#include "columnar/base/sort.h"
#include "kernels/compare/bloom.h"

/* A bitmap is used while it is no larger than the hash table would be, or small enough to cache. */
enum { BITS_PER_KEY = 256, SMALL_BITMAP = 1 << 18 };

sl_members sl_set_start(sl_builder *builder, sl_storage storage)
{
    sl_set *set = sl_builder_alloc(builder, sizeof *set);
    if (set)
        sl_builder_adopt(builder, &set->table);
    return (sl_members){storage, .set = set};
}

void sl_set_add(sl_builder *builder, sl_members *members, const sl_place *place)
{
    if (builder->status != SLUICE_OK)
        return;
    const bool is_string = members->storage == SL_STORE_BYTES;
    const sl_i128 key = is_string ? sl_slice_key(place->bytes) : place->key;
    uint32_t id;
    if (sl_builder_note(builder,
                        sl_buffer_append(&builder->call, &members->keys, &key, sizeof key)) &&
        is_string)
        sl_builder_note(builder, sl_table_add_strings(&builder->call, &members->set->table,
                                                      &place->bytes, 1, &id));
}

static bool key_before(const void *state, uint32_t a, uint32_t b)
{
    return ((const sl_i128 *)state)[a] < ((const sl_i128 *)state)[b];
}

static sluice_status sort_keys(sl_builder *builder, sl_members *members, sl_pool *scratch)
{
    const sl_i128 *given = (const sl_i128 *)members->keys.data;
    const uint32_t n = (uint32_t)(members->keys.size / sizeof *given);
    uint32_t *order, count = 0;
    sl_i128 *keys;
    SL_TRY(sl_sort(&builder->call, scratch, n, key_before, given, &order));
    SL_NEW(keys, sl_pool_take(&builder->call, &builder->pool, n * sizeof *keys));
    for (uint32_t i = 0; i < n; i++)
        if (count == 0 || given[order[i]] != keys[count - 1])
            keys[count++] = given[order[i]];
    members->set->keys = keys;
    members->set->count = count;
    return SLUICE_OK;
}

static sluice_status index_numbers(sl_builder *builder, sl_set *set, sl_bounds bounds)
{
    const sl_u128 span = sl_bounds_span(bounds);
    if (sl_lane_for(bounds.low, bounds.high) <= SL_LANE64 &&
        span < SL_MIN(SL_MAX((sl_u128)set->count * BITS_PER_KEY, SMALL_BITMAP), INT32_MAX)) {
        uint8_t *bitmap;
        SL_NEW(bitmap, sl_pool_alloc(&builder->call, &builder->pool, (size_t)span / 8 + 8));
        for (uint32_t i = 0; i < set->count; i++)
            sl_bit_put(bitmap, (size_t)(set->keys[i] - bounds.low), true);
        set->bitmap = bitmap;
        return SLUICE_OK;
    }
    /* One to two words for each key, so that about one stranger in a thousand gets through. */
    SL_TRY(sl_bloom_start(&builder->call, &builder->pool, (size_t)set->count * 32, &set->bloom));
    for (uint32_t i = 0; i < set->count;) {
        uint64_t words[SL_VECTOR];
        uint32_t ids[SL_VECTOR], n = 0;
        for (; i < set->count && n < SL_VECTOR; i++) {
            words[n] = (uint64_t)set->keys[i];
            sl_bloom_add(set->bloom, words[n]);
            n += set->keys[i] == (int64_t)set->keys[i];
        }
        SL_TRY(sl_table_add_words(&builder->call, &set->table, words, n, ids));
    }
    return SLUICE_OK;
}

/* About one in a hundred of the strings that are no members gets through. */
static sluice_status index_strings(sl_builder *builder, sl_set *set)
{
    uint8_t *sieve;
    set->sieve_width = SL_MIN(sl_bit_width(set->table.count) + 7, 28u);
    SL_NEW(sieve,
           sl_pool_alloc(&builder->call, &builder->pool, ((size_t)1 << set->sieve_width) / 8));
    for (uint32_t i = 0; i < set->table.count; i++)
        sl_bit_put(sieve, sl_sieve_bit(sl_table_string(&set->table, i), set->sieve_width), true);
    set->sieve = sieve;
    return SLUICE_OK;
}

sl_predicate sl_set_finish(sl_builder *builder, sl_members *members)
{
    sl_set *set = members->set;
    sl_pool scratch = {0};
    if (builder->status == SLUICE_OK)
        sl_builder_note(builder, sort_keys(builder, members, &scratch));
    sl_pool_free(builder->call.context, &scratch);
    sl_buffer_free(builder->call.context, &members->keys);
    if (builder->status != SLUICE_OK || set->count == 0)
        return members->storage == SL_STORE_BYTES
                   ? sl_predicate_strings(sl_slice_empty(), sl_slice_empty())
                   : sl_predicate_range(SL_NO_KEYS);

    const sl_bounds bounds = {set->keys[0], set->keys[set->count - 1]};
    if (members->storage == SL_STORE_BYTES) {
        sl_builder_note(builder, index_strings(builder, set));
    } else {
        if (sl_bounds_span(bounds) == set->count - 1)
            return sl_predicate_range(bounds);
        sl_builder_note(builder, index_numbers(builder, set, bounds));
    }
    return (sl_predicate){
        .match = SL_MATCH_SET, .possible = bounds, .certain = SL_NO_KEYS, .set = set};
}
