#include "columnar/column/predicate.h"

#include "columnar/base/bits.h"

#include <math.h>

sluice_status sl_bloom_start(const sl_call *call, sl_pool *pool, size_t bits, sl_bloom *bloom)
{
    enum { LEAST_WIDTH = 8, MOST_WIDTH = 26 };
    const unsigned width = SL_MIN(SL_MAX(sl_bit_width(bits / 32), LEAST_WIDTH), MOST_WIDTH);
    bloom->shift = 32 - width;
    SL_NEW(bloom->words, sl_pool_alloc(call, pool, sizeof(uint32_t) << width));
    return SLUICE_OK;
}

sl_predicate sl_predicate_range(sl_bounds keys)
{
    return (sl_predicate){.match = SL_MATCH_RANGE, .possible = keys, .certain = keys};
}

sl_predicate sl_predicate_strings(sl_slice from, sl_slice to)
{
    sl_predicate predicate = {.match = SL_MATCH_RANGE, .from = from, .to = to};
    if (to.data && sl_slice_compare(from, to) >= 0) {
        predicate.possible = predicate.certain = SL_NO_KEYS;
        return predicate;
    }
    /* A long end shares its key with strings on both sides of it. */
    const sl_i128 low = sl_slice_key(from), high = to.data ? sl_slice_key(to) : SL_I128_MAX;
    predicate.possible = (sl_bounds){low, high - (to.size <= SL_KEY_BYTES)};
    predicate.certain = (sl_bounds){low + (from.size > SL_KEY_BYTES), high - 1};
    return predicate;
}

sl_predicate sl_predicate_probe(const sl_probe *probe)
{
    return (sl_predicate){
        .match = SL_MATCH_PROBE, .possible = SL_ALL_KEYS, .certain = SL_NO_KEYS, .probe = probe};
}

/* Starts-with is a range, and so is any search for nothing. It ends at the least string above all
 * that start with the needle, if there is one. */
sluice_status sl_predicate_search(const sl_call *call, sl_pool *pool, sl_match match,
                                  sl_slice needle, sl_predicate *predicate)
{
    *predicate = (sl_predicate){
        .match = match, .possible = SL_ALL_KEYS, .certain = SL_NO_KEYS, .from = needle};
    if (match != SL_MATCH_RANGE && needle.size)
        return SLUICE_OK;
    uint8_t *after = NULL;
    size_t size = needle.size;
    while (size && needle.data[size - 1] == 0xff)
        size--;
    if (size) {
        SL_NEW(after, sl_pool_copy(call, pool, needle.data, size));
        after[size - 1]++;
    }
    *predicate = sl_predicate_strings(needle, (sl_slice){after, size});
    return SLUICE_OK;
}

/* Whether the strings from `from` up to `to` are those that begin with `from`. */
static bool spans_prefix(sl_slice from, sl_slice to)
{
    return from.size && from.size == to.size && memcmp(from.data, to.data, to.size - 1) == 0 &&
           from.data[to.size - 1] + 1 == to.data[to.size - 1];
}

size_t sl_predicate_comparisons(const sl_predicate *predicate, sl_comparison out[2])
{
    const sl_slice from = predicate->from, to = predicate->to;
    out[0] = (sl_comparison){from, SL_SAME, SL_ABOVE};
    if (!to.data)
        return 1;
    if (to.size && !to.data[to.size - 1] &&
        sl_slice_equal(from, (sl_slice){to.data, to.size - 1})) {
        out[0].high = SL_SAME;
        return 1;
    }
    if (spans_prefix(from, to)) {
        out[0].high = SL_LONGER;
        return 1;
    }
    out[from.size > 0] = (sl_comparison){to, SL_BELOW, SL_BELOW};
    return 1 + (from.size > 0);
}

void sl_comparison_apply(const sl_kernels *kernels, const sl_comparison *comparison,
                         const uint8_t *collations, size_t n, uint8_t *out)
{
    const sl_range range = {{.u = comparison->low}, {.u = comparison->high}};
    kernels->compare.range(SL_U8, collations, n, range, false, out);
}

/* How many of the set's keys are below `key`. */
static uint32_t rank_of(const sl_set *set, sl_i128 key)
{
    uint32_t low = 0, high = set->count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (set->keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static sl_verdict judge_match(const sl_predicate *predicate, sl_storage storage, sl_bounds bounds)
{
    if (bounds.high < predicate->possible.low || bounds.low > predicate->possible.high)
        return SL_NONE;
    const sl_probe *probe = predicate->probe;
    if (probe && probe->may_match && !probe->may_match(probe, bounds))
        return SL_NONE;
    if (predicate->match != SL_MATCH_SET)
        return sl_bounds_hold(predicate->certain, bounds) ? SL_ALL : SL_SOME;

    const uint32_t rank = rank_of(predicate->set, bounds.low);
    if (rank == predicate->set->count || predicate->set->keys[rank] > bounds.high)
        return SL_NONE;
    const bool is_exact = storage != SL_STORE_BYTES || (bounds.low & 0xff) <= SL_KEY_BYTES;
    return bounds.low == bounds.high && is_exact ? SL_ALL : SL_SOME;
}

sl_verdict sl_predicate_judge(const sl_predicate *predicate, sl_storage storage, sl_bounds bounds)
{
    const sl_verdict verdict = judge_match(predicate, storage, bounds);
    return predicate->invert ? sl_verdict_not(verdict) : verdict;
}

/* How many of the strings that begin with a stem are below a constant. */
static sl_verdict judge_below(sl_slice stem, sl_slice constant)
{
    const int order = memcmp(stem.data, constant.data, SL_MIN(stem.size, constant.size));
    if (order)
        return order < 0 ? SL_ALL : SL_NONE;
    return stem.size < constant.size ? SL_SOME : SL_NONE;
}

sl_verdict sl_predicate_judge_stem(const sl_predicate *predicate, sl_slice stem)
{
    sl_verdict verdict = SL_NONE;
    if (predicate->match == SL_MATCH_RANGE) {
        verdict = sl_verdict_not(judge_below(stem, predicate->from));
        if (verdict != SL_NONE && predicate->to.data)
            verdict = sl_verdict_and(verdict, judge_below(stem, predicate->to));
    } else {
        for (uint32_t i = 0; verdict == SL_NONE && i < predicate->set->table.count; i++) {
            const sl_slice member = sl_table_string(&predicate->set->table, i);
            if (member.size >= stem.size && memcmp(member.data, stem.data, stem.size) == 0)
                verdict = SL_SOME;
        }
    }
    return predicate->invert ? sl_verdict_not(verdict) : verdict;
}

/* The tests that no kernel does write a byte for each value, and one kernel packs them. */
static void pack_flags(const sl_kernels *kernels, const uint8_t *flags, size_t n, bool invert,
                       uint8_t *out)
{
    kernels->compare.range(SL_U8, flags, n, (sl_range){{0}, {0}}, !invert, out);
}

static void set_all(size_t n, bool value, uint8_t *out)
{
    memset(out, 0, sl_bitmap_size(n));
    sl_bits_fill(out, 0, n, value);
}

static sl_bounds lane_bounds(sl_form form)
{
    return sl_type_bounds(&(sl_type){.lane = form.lane, .is_unsigned = form.is_unsigned});
}

static void test_integer_range(const sl_kernels *kernels, const sl_predicate *predicate,
                               sl_form form, const void *values, size_t n, uint8_t *out)
{
    const sl_bounds keys = sl_bounds_meet(predicate->possible, lane_bounds(form));
    if (keys.low > keys.high) {
        set_all(n, predicate->invert, out);
    } else if (form.lane <= SL_LANE64) {
        const sl_range range = {{.u = (uint64_t)keys.low}, {.u = (uint64_t)keys.high}};
        kernels->compare.range(sl_form_element(form), values, n, range, predicate->invert, out);
    } else {
        uint8_t flags[SL_VECTOR];
        for (size_t i = 0; i < n; i++) {
            const sl_i128 value = sl_integer_at(values, SL_LANE128, false, i);
            flags[i] = value >= keys.low && value <= keys.high;
        }
        pack_flags(kernels, flags, n, predicate->invert, out);
    }
}

/* The nearest float32 that is not on the other side of `value` from `toward`. */
static double round_inward(double value, float toward)
{
    const float near = (float)value;
    return (toward > 0 ? near < value : near > value) ? nextafterf(near, toward) : near;
}

static void test_float_range(const sl_kernels *kernels, const sl_predicate *predicate, sl_form form,
                             const void *values, size_t n, uint8_t *out)
{
    /* NaN is the greatest key, so a range that holds it is the inverse of one that does not. */
    sl_bounds keys = predicate->possible;
    const bool has_nan = keys.low <= SL_KEY_NAN && SL_KEY_NAN <= keys.high;
    if (has_nan)
        keys = (sl_bounds){SL_I128_MIN, SL_MAX(keys.low, INT64_MIN) - 1};
    keys = sl_bounds_meet(keys, (sl_bounds){-SL_KEY_INFINITY, SL_KEY_INFINITY});

    sl_range range = {{.f = 1}, {.f = 0}};
    if (keys.low <= keys.high)
        range = (sl_range){{.f = sl_key_float((int64_t)keys.low)},
                           {.f = sl_key_float((int64_t)keys.high)}};
    if (form.lane == SL_LANE32)
        range = (sl_range){{.f = round_inward(range.low.f, INFINITY)},
                           {.f = round_inward(range.high.f, -INFINITY)}};
    const bool invert = predicate->invert != has_nan;
    if (range.low.f > range.high.f)
        set_all(n, invert, out);
    else
        kernels->compare.range(sl_form_element(form), values, n, range, invert, out);
}

static void test_small_set(const sl_kernels *kernels, const sl_predicate *predicate, sl_form form,
                           const void *values, size_t n, uint8_t *out)
{
    SL_ASSUME(form.storage != SL_STORE_BYTES);
    uint64_t members[SL_SMALL_SET];
    size_t count = 0;
    for (uint32_t i = 0; i < predicate->set->count; i++) {
        const sl_i128 key = predicate->set->keys[i];
        if (form.storage == SL_STORE_FLOATS)
            sl_float_put(members, form.lane, count, sl_key_float((int64_t)key));
        else
            sl_integer_put(members, form.lane, count, key);
        count += sl_key_at(form, members, count) == key;
    }
    if (count)
        kernels->compare.member(sl_form_element(form), values, n, members, count, predicate->invert,
                                out);
    else
        set_all(n, predicate->invert, out);
}

/* Only words that pass the Bloom filter are looked up. It spoils them. */
static void test_scattered_set(const sl_kernels *kernels, const sl_predicate *predicate,
                               uint64_t *words, size_t n, uint32_t *ids, uint8_t *out)
{
    uint8_t alike[SL_WORD], flags[SL_VECTOR];
    kernels->compare.bloom(words, n, predicate->set->bloom, alike);
    const size_t count = kernels->select.compress(SL_LANE64, words, n, alike, words);
    sl_table_find_words(&predicate->set->table, words, count, ids);
    uint32_t *rows = (uint32_t *)words;
    kernels->bitmap.indices(alike, n, 0, rows);
    memset(flags, 0, n);
    for (size_t i = 0; i < count; i++)
        flags[rows[i]] = ids[i] != SL_ABSENT;
    pack_flags(kernels, flags, n, predicate->invert, out);
}

static void test_large_set(const sl_kernels *kernels, const sl_predicate *predicate, sl_form form,
                           const void *values, size_t n, uint8_t *out)
{
    const sl_set *set = predicate->set;
    uint64_t words[SL_VECTOR];
    uint32_t ids[SL_VECTOR];
    sl_key_words(kernels, form, values, n, words);

    if (set->bitmap) {
        const uint64_t first = (uint64_t)set->keys[0];
        const uint64_t end = (uint64_t)set->keys[set->count - 1] - first + 1;
        for (size_t i = 0; i < n; i++)
            ids[i] = (uint32_t)SL_MIN(words[i] - first, end);
        kernels->compare.lookup(SL_LANE32, ids, n, set->bitmap, predicate->invert, out);
    } else {
        test_scattered_set(kernels, predicate, words, n, ids, out);
    }

    /* A word is the whole key unless the value passes 64 signed bits. */
    if (form.lane < SL_LANE64 || (form.lane == SL_LANE64 && !form.is_unsigned))
        return;
    for (size_t i = 0; i < n; i++) {
        const sl_i128 key = sl_key_at(form, values, i);
        if (key == (int64_t)key)
            continue;
        const uint32_t rank = rank_of(set, key);
        sl_bit_put(out, i, (rank < set->count && set->keys[rank] == key) != predicate->invert);
    }
}

/* Strings that lie end to end are searched as one. */
static void test_substring(const sl_kernels *kernels, const sl_predicate *predicate,
                           const sl_slice *strings, size_t n, uint8_t *out)
{
    const sl_slice needle = predicate->from;
    uint8_t flags[SL_VECTOR] = {0};
    for (size_t i = 0, stop; i < n; i = stop) {
        const uint8_t *end = strings[i].data;
        for (stop = i; stop < n && strings[stop].data == end; stop++)
            end = strings[stop].data + strings[stop].size;

        for (; i < stop; i++) {
            const uint8_t *found = strings[i].data;
            found += kernels->text.find(found, (size_t)(end - found), needle.data, needle.size);
            if (found == end)
                break;
            while (strings[i].data + strings[i].size <= found)
                i++;
            flags[i] = found + needle.size <= strings[i].data + strings[i].size;
        }
    }
    pack_flags(kernels, flags, n, predicate->invert, out);
}

static void test_string_range(const sl_kernels *kernels, const sl_predicate *predicate,
                              const sl_slice *strings, size_t n, uint8_t *out)
{
    sl_comparison comparisons[2];
    uint8_t collations[SL_VECTOR], passed[SL_WORD];
    const size_t count = sl_predicate_comparisons(predicate, comparisons);
    set_all(n, true, out);
    for (size_t i = 0; i < count; i++) {
        kernels->text.compare(strings, &comparisons[i].constant, 0, n, collations);
        sl_comparison_apply(kernels, &comparisons[i], collations, n, passed);
        kernels->bitmap.logic(out, SL_AND, passed, n, out);
    }
    if (predicate->invert) {
        set_all(n, true, passed);
        kernels->bitmap.logic(passed, SL_AND_NOT, out, n, out);
    }
}

enum { PIECE = 256 }; /* strings; a vector of them would take 16 KiB of stack */

static void test_suffix(const sl_kernels *kernels, const sl_predicate *predicate,
                        const sl_slice *strings, size_t n, uint8_t *out)
{
    const sl_slice suffix = predicate->from;
    uint8_t collations[SL_VECTOR];
    for (size_t first = 0; first < n; first += PIECE) {
        const size_t rows = SL_MIN(n - first, (size_t)PIECE);
        sl_slice tails[PIECE];
        for (size_t i = 0; i < rows; i++) {
            const sl_slice string = strings[first + i];
            const size_t size = SL_MIN(string.size, suffix.size);
            tails[i] = (sl_slice){string.data + string.size - size, size};
        }
        kernels->text.compare(tails, &suffix, 0, rows, collations + first);
    }
    const sl_range same = {{.u = SL_SAME}, {.u = SL_SAME}};
    kernels->compare.range(SL_U8, collations, n, same, predicate->invert, out);
}

/* Only strings that pass the sieve are hashed whole. */
static void test_string_set(const sl_kernels *kernels, const sl_predicate *predicate,
                            const sl_slice *strings, size_t n, uint8_t *out)
{
    const sl_set *set = predicate->set;
    uint8_t flags[SL_VECTOR] = {0};
    for (size_t first = 0; first < n; first += PIECE) {
        const size_t rows = SL_MIN(n - first, (size_t)PIECE);
        uint32_t positions[PIECE], ids[PIECE];
        uint8_t alike[PIECE / 8];
        for (size_t i = 0; i < rows; i++)
            ids[i] = sl_sieve_bit(strings[first + i], set->sieve_width);
        kernels->compare.lookup(SL_LANE32, ids, rows, set->sieve, false, alike);

        sl_slice suspects[PIECE];
        const size_t count = kernels->bitmap.indices(alike, rows, (uint32_t)first, positions);
        kernels->select.take(SL_LANE128, strings, positions, count, suspects);
        sl_table_find_strings(&set->table, suspects, count, ids);
        for (size_t i = 0; i < count; i++)
            flags[positions[i]] = ids[i] != SL_ABSENT;
    }
    pack_flags(kernels, flags, n, predicate->invert, out);
}

static void test_strings(const sl_kernels *kernels, const sl_predicate *predicate,
                         const sl_slice *strings, size_t n, uint8_t *out)
{
    switch (predicate->match) {
    case SL_MATCH_RANGE: test_string_range(kernels, predicate, strings, n, out); break;
    case SL_MATCH_SET: test_string_set(kernels, predicate, strings, n, out); break;
    case SL_MATCH_SUFFIX: test_suffix(kernels, predicate, strings, n, out); break;
    default: test_substring(kernels, predicate, strings, n, out); break;
    }
}

void sl_predicate_apply(const sl_kernels *kernels, const sl_predicate *predicate, sl_form form,
                        const void *values, size_t n, uint8_t *out)
{
    if (predicate->match == SL_MATCH_PROBE)
        predicate->probe->test(kernels, predicate->probe, form, values, n, out);
    else if (form.storage == SL_STORE_BYTES)
        test_strings(kernels, predicate, values, n, out);
    else if (predicate->match == SL_MATCH_RANGE && form.storage == SL_STORE_FLOATS)
        test_float_range(kernels, predicate, form, values, n, out);
    else if (predicate->match == SL_MATCH_RANGE)
        test_integer_range(kernels, predicate, form, values, n, out);
    else if (predicate->set->count > SL_SMALL_SET || form.lane == SL_LANE128)
        test_large_set(kernels, predicate, form, values, n, out);
    else
        test_small_set(kernels, predicate, form, values, n, out);
}
