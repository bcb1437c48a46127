/* The index is a hash table with open addressing, at most half full. While many words lie close
 * together it is instead *direct*: a cell for each word in a range, which holds its id plus one. */
#include "columnar/table.h"

#include "columnar/bits.h"

#include <sluice/limits.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    PREFETCH_DISTANCE = 32,
    CELLS_PER_WORD = 16, /* the most for a direct index, which is then about the size of slots */
    CACHED_BITS = 12     /* tables up to this size are not worth prefetching */
};

/* `word` is the key itself if that has up to 8 bytes, so only longer strings are ever compared. For
 * those it is their hash. */
typedef struct slot {
    uint64_t word;
    uint32_t size;
    uint32_t id_plus_one; /* 0 in an empty slot */
} slot;

SL_INLINE size_t home_of(uint64_t word, unsigned bits)
{
    const sl_u128 product = (sl_u128)word * UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t folded = (uint64_t)(product >> 64) ^ (uint64_t)product;
    return (size_t)(folded * UINT64_C(0xd6e8feb86659fd93) >> (64 - bits));
}

/* Where to look at each step from a home: the four slots of its cache line, which is the only one
 * that has been prefetched, then those of the next. */
SL_INLINE size_t place_of(size_t home, size_t step, unsigned bits)
{
    return ((home + (step & ~(size_t)3)) ^ (step & 3)) & (((size_t)1 << bits) - 1);
}

SL_INLINE uint64_t word_of(sl_slice key)
{
    if (key.size > 8)
        return XXH3_64bits(key.data, key.size);
    uint64_t word;
    memcpy(&word, key.data, sizeof word);
    return word & ~(UINT64_MAX << 4 * key.size << 4 * key.size);
}

static size_t cell_count(const sl_table *table)
{
    return table->index.size / sizeof(uint32_t);
}

/* Adds a key that the index lacks. */
SL_INLINE void put(sl_table *table, slot entry)
{
    if (table->is_direct) {
        ((uint32_t *)table->index.data)[entry.word - table->base] = entry.id_plus_one;
        return;
    }
    slot *slots = (slot *)table->index.data;
    const size_t home = home_of(entry.word, table->bits);
    size_t step = 0;
    while (slots[place_of(home, step, table->bits)].id_plus_one)
        step++;
    slots[place_of(home, step, table->bits)] = entry;
}

/* Moves the keys to an index of `size` bytes and of the form that `fresh` has. Homes are a hash's
 * top bits, so from slots to slots this writes nearly in order. */
static sluice_status reindex(const sl_call *call, sl_table *table, sl_table fresh, size_t size)
{
    fresh.index = (sl_buffer){0};
    SL_TRY(sl_buffer_pad(call, &fresh.index, size));
    const uint32_t *cells = table->is_direct ? (const uint32_t *)table->index.data : NULL;
    const slot *slots = table->is_direct ? NULL : (const slot *)table->index.data;
    for (size_t i = 0; cells && i < cell_count(table); i++)
        if (cells[i])
            put(&fresh, (slot){table->base + i, sizeof(uint64_t), cells[i]});
    for (size_t i = 0; slots && i < table->index.size / sizeof(slot); i++)
        if (slots[i].id_plus_one)
            put(&fresh, slots[i]);
    sl_buffer_free(call->context, &table->index);
    *table = fresh;
    return SLUICE_OK;
}

static sluice_status check_count(const sl_call *call, size_t count)
{
    if (count > SLUICE_MAX_GROUPS)
        return SL_FAIL(call, SLUICE_LIMIT, "the distinct keys pass the limit of %d",
                       SLUICE_MAX_GROUPS);
    return SLUICE_OK;
}

static bool has_slots_for(const sl_table *table, size_t count)
{
    return !table->is_direct && table->bits && count * 2 <= (size_t)1 << table->bits;
}

static sluice_status make_slots(const sl_call *call, sl_table *table, size_t count)
{
    if (has_slots_for(table, count))
        return SLUICE_OK;
    sl_table fresh = *table;
    fresh.is_direct = false;
    fresh.bits = SL_MAX(sl_bit_width(SL_MAX(count, 1) - 1) + 1, 4);
    return reindex(call, table, fresh, sizeof(slot) << fresh.bits);
}

/* A direct index has a margin of a quarter on each side, so it is remade only a few times. */
static sluice_status make_room_for_words(const sl_call *call, sl_table *table, const uint64_t *keys,
                                         size_t n)
{
    const size_t count = table->count + n;
    SL_TRY(check_count(call, count));
    const sl_range bounds = call->kernels->reduce->min_max(SL_I64, keys, n, NULL);
    table->least = table->index.data ? SL_MIN(table->least, bounds.low.i) : bounds.low.i;
    table->greatest = table->index.data ? SL_MAX(table->greatest, bounds.high.i) : bounds.high.i;

    const uint64_t first = (uint64_t)table->least, span = (uint64_t)table->greatest - first;
    if (table->is_direct
            ? span < cell_count(table) && first - table->base < cell_count(table) - span
            : has_slots_for(table, count))
        return SLUICE_OK;
    if (count * 2 <= (size_t)1 << CACHED_BITS || span / CELLS_PER_WORD >= count)
        return make_slots(call, table, count);
    sl_table fresh = *table;
    fresh.is_direct = true;
    fresh.base = first - span / 4;
    return reindex(call, table, fresh, (span + 1 + span / 2) * sizeof(uint32_t));
}

SL_INLINE uint64_t words_differ(sl_slice a, sl_slice b, size_t at)
{
    return sl_get_unsigned(SL_LANE64, a.data + at, 0) ^ sl_get_unsigned(SL_LANE64, b.data + at, 0);
}

/* Of more than 8 bytes each. Up to 32 are compared as four words that may overlap. */
SL_INLINE bool long_strings_equal(sl_slice a, sl_slice b)
{
    if (a.size != b.size || a.size > 32)
        return sl_slice_equal(a, b);
    const size_t last = a.size - 8;
    return !(words_differ(a, b, 0) | words_differ(a, b, SL_MIN(last, 8)) |
             words_differ(a, b, SL_MIN(last, 16)) | words_differ(a, b, last));
}

/* The slot that holds a key, or the empty one where it belongs. With no string, the word decides.
 */
SL_INLINE slot *probe(const sl_table *table, uint64_t word, const sl_slice *string)
{
    slot *slots = (slot *)table->index.data;
    const size_t home = home_of(word, table->bits);
    for (size_t step = 0;; step++) {
        slot *found = &slots[place_of(home, step, table->bits)];
        if (!found->id_plus_one)
            return found;
        if (found->word != word)
            continue;
        if (!string)
            return found;
        if (found->size == (uint32_t)string->size &&
            (string->size <= 8 ||
             long_strings_equal(*string, sl_table_string(table, found->id_plus_one - 1))))
            return found;
    }
}

SL_INLINE void prefetch_home(const sl_table *table, uint64_t word)
{
    __builtin_prefetch((const slot *)table->index.data + home_of(word, table->bits));
}

/* The slot of word i of `n`, whose successors' slots are on their way. */
SL_INLINE slot *probe_ahead(const sl_table *table, const uint64_t *words, size_t i, size_t n)
{
    if (table->bits > CACHED_BITS) {
        for (size_t ahead = 1; i == 0 && ahead < SL_MIN(n, (size_t)PREFETCH_DISTANCE); ahead++)
            prefetch_home(table, words[ahead]);
        if (i + PREFETCH_DISTANCE < n)
            prefetch_home(table, words[i + PREFETCH_DISTANCE]);
    }
    return probe(table, words[i], NULL);
}

/* Finds the words of some strings, and the ids of nearly all that the table holds; the others get
 * SL_ABSENT. In a large table a lookup is three cache misses, each waiting for the last, so they
 * are taken a stage at a time. */
static void guess_strings(const sl_table *shared, const sl_slice *keys, size_t n, uint64_t *words,
                          uint32_t *ids)
{
    const sl_table table = *shared;
    const size_t *starts = (const size_t *)table.starts.data;
    for (size_t i = 0; i < n; i++) {
        words[i] = word_of(keys[i]);
        prefetch_home(&table, words[i]);
    }

    uint16_t unproved[SL_VECTOR];
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        const slot *found = probe(&table, words[i], NULL);
        const uint32_t id_plus_one = found->size == keys[i].size ? found->id_plus_one : 0;
        ids[i] = id_plus_one - 1;
        __builtin_prefetch(&starts[id_plus_one]);
        unproved[count] = (uint16_t)i;
        count += id_plus_one && keys[i].size > 8;
    }
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            const sl_slice ahead = sl_table_string(&table, ids[unproved[i + PREFETCH_DISTANCE]]);
            __builtin_prefetch(ahead.data);
            __builtin_prefetch(ahead.data + ahead.size - 1);
        }
        const size_t row = unproved[i];
        if (!long_strings_equal(keys[row], sl_table_string(&table, ids[row])))
            ids[row] = SL_ABSENT;
    }
}

sluice_status sl_table_add_words(const sl_call *call, sl_table *table, const uint64_t *keys,
                                 size_t n, uint32_t *ids)
{
    if (n == 0)
        return SLUICE_OK;
    SL_TRY(make_room_for_words(call, table, keys, n));
    SL_TRY(sl_buffer_reserve(call, &table->keys, n * sizeof *keys));
    const sl_table local = *table;
    uint64_t *words = (uint64_t *)local.keys.data;
    uint32_t count = local.count;
    for (size_t i = 0; local.is_direct && i < n; i++) {
        uint32_t *cell = (uint32_t *)local.index.data + (keys[i] - local.base);
        if (!*cell) {
            words[count] = keys[i];
            *cell = ++count;
        }
        ids[i] = *cell - 1;
    }
    for (size_t i = 0; !local.is_direct && i < n; i++) {
        slot *found = probe_ahead(&local, keys, i, n);
        if (!found->id_plus_one) {
            words[count] = keys[i];
            *found = (slot){keys[i], sizeof *keys, ++count};
        }
        ids[i] = found->id_plus_one - 1;
    }
    table->count = count;
    table->keys.size = count * sizeof *keys;
    return SLUICE_OK;
}

static sluice_status keep_string(const sl_call *call, sl_table *table, sl_slice key)
{
    SL_TRY(sl_buffer_pad(call, &table->starts, sizeof(size_t)));
    SL_TRY(sl_buffer_reserve(call, &table->starts, sizeof(size_t)));
    SL_TRY(sl_buffer_reserve(call, &table->keys, key.size));
    sl_slice_put(sl_buffer_end(&table->keys), key);
    table->keys.size += key.size;
    ((size_t *)table->starts.data)[++table->count] = table->keys.size;
    table->starts.size += sizeof(size_t);
    return SLUICE_OK;
}

sluice_status sl_table_add_strings(const sl_call *call, sl_table *table, const sl_slice *keys,
                                   size_t n, uint32_t *ids)
{
    SL_TRY(check_count(call, table->count + n));
    SL_TRY(make_slots(call, table, table->count + n));
    SL_TRY(sl_buffer_pad(call, &table->starts, sizeof(size_t)));
    uint64_t words[SL_VECTOR];
    guess_strings(table, keys, n, words, ids);
    for (size_t i = 0; i < n; i++) {
        if (ids[i] != SL_ABSENT)
            continue;
        slot *found = probe(table, words[i], &keys[i]);
        if (!found->id_plus_one) {
            SL_TRY(keep_string(call, table, keys[i]));
            *found = (slot){words[i], (uint32_t)keys[i].size, table->count};
        }
        ids[i] = found->id_plus_one - 1;
    }
    return SLUICE_OK;
}

sluice_status sl_table_add_blank(const sl_call *call, sl_table *table, bool is_string)
{
    if (is_string)
        return keep_string(call, table, sl_slice_empty());
    SL_TRY(sl_buffer_append(call, &table->keys, NULL, sizeof(uint64_t)));
    table->count++;
    return SLUICE_OK;
}

void sl_table_find_words(const sl_table *table, const uint64_t *keys, size_t n, uint32_t *ids)
{
    const sl_table local = *table;
    const uint32_t *cells = (const uint32_t *)local.index.data;
    for (size_t i = 0; i < n; i++) {
        const uint64_t cell = keys[i] - local.base;
        if (local.is_direct)
            ids[i] = cell < cell_count(&local) ? cells[cell] - 1 : SL_ABSENT;
        else
            ids[i] = local.bits ? probe_ahead(&local, keys, i, n)->id_plus_one - 1 : SL_ABSENT;
    }
}

void sl_table_find_strings(const sl_table *table, const sl_slice *keys, size_t n, uint32_t *ids)
{
    uint64_t words[SL_VECTOR];
    if (!table->bits) {
        memset(ids, 0xff, n * sizeof *ids);
        return;
    }
    guess_strings(table, keys, n, words, ids);
    for (size_t i = 0; i < n; i++)
        if (ids[i] == SL_ABSENT)
            ids[i] = probe(table, words[i], &keys[i])->id_plus_one - 1;
}

void sl_table_free(sluice_context *context, sl_table *table)
{
    sl_buffer_free(context, &table->index);
    sl_buffer_free(context, &table->keys);
    sl_buffer_free(context, &table->starts);
    *table = (sl_table){0};
}
