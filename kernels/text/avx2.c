/* Text in AVX2. */
#include "kernels/simd/avx2.h"
#include "kernels/text/coded.h"
#include "kernels/text/compare.h"
#include "kernels/text/search.h"

SL_INLINE reg is_byte(const uint8_t *text, uint8_t byte)
{
    return equal(SL_LANE8, load(text), splat(SL_LANE8, byte));
}

SL_INLINE uint64_t probe(const uint8_t *text, sl_needle needle)
{
    reg hits[SL_PROBE / REG];
    SL_UNROLL
    for (size_t r = 0; r < SL_PROBE / REG; r++, text += REG)
        hits[r] =
            both(both(is_byte(text, needle.first), is_byte(text + needle.middle_at, needle.middle)),
                 is_byte(text + needle.last_at, needle.last));
    return run_bits(SL_LANE8, hits);
}

static size_t find(const uint8_t *text, size_t size, const uint8_t *needle, size_t needle_size)
{
    return sl_find_with(probe, text, size, needle, needle_size);
}

SL_INLINE reg running_totals(reg x)
{
    x = add(SL_LANE32, x, shift_left(SL_LANE64, x, 32));
    x = add(SL_LANE32, x,
            simde_mm256_blend_epi32(zero(), simde_mm256_shuffle_epi32(x, 0x55), 0xcc));
    const reg halves = simde_mm256_shuffle_epi32(x, 0xff);
    return add(SL_LANE32, x, simde_mm256_permute2x128_si256(halves, halves, 0x08));
}

/* Lane i is the sum of the four lengths up to lengths[i]. */
SL_INLINE reg sums_of_four(const uint32_t *lengths)
{
    return add(SL_LANE32, add(SL_LANE32, load(lengths), load(lengths - 1)),
               add(SL_LANE32, load(lengths - 2), load(lengths - 3)));
}

/* Each total is the one a register earlier plus eight lengths. Overlapping loads add those up for
 * less than shuffles would, once there are lengths before them to load. */
static void offsets(const uint32_t *lengths, size_t n, uint32_t first, uint32_t *out)
{
    if (n < 8) {
        sl_text_scalar.offsets(lengths, n, first, out);
        return;
    }
    const size_t done = n - n % 8;
    const reg within = running_totals(load(lengths));
    reg totals = add(SL_LANE32, splat(SL_LANE32, first), within);
    reg fours = subtract(SL_LANE32, within, simde_mm256_permute2x128_si256(within, within, 0x08));
    sl_put_integer(SL_LANE32, out, 0, first);
    store(out + 1, totals);
#pragma GCC unroll 4
    for (size_t i = 8; i < done; i += 8) {
        const reg earlier = fours;
        fours = sums_of_four(lengths + i);
        totals = add(SL_LANE32, totals,
                     add(SL_LANE32, fours, simde_mm256_permute2x128_si256(earlier, fours, 0x21)));
        store(out + i + 1, totals);
    }
    if (done < n)
        sl_text_scalar.offsets(lengths + done, n - done,
                               (uint32_t)sl_get_unsigned(SL_LANE32, out, done), out + done);
}

SL_INLINE reg by_nibble(const uint8_t *table, reg x)
{
    return simde_mm256_shuffle_epi8(simde_mm256_broadcastsi128_si256(load_part(table, 16)),
                                    both(x, splat(SL_LANE8, 15)));
}

SL_INLINE reg sets_holding(const sl_byte_sets *sets, reg bytes)
{
    return both(by_nibble(sets->low, bytes),
                by_nibble(sets->high, shift_right(SL_LANE8, bytes, 4)));
}

SL_INLINE uint64_t test_pairs(const uint8_t *bytes, const sl_byte_sets sets[2])
{
    reg misses[2];
    SL_UNROLL
    for (size_t r = 0; r < 2; r++, bytes += REG)
        misses[r] = equal(
            SL_LANE8, zero(),
            both(sets_holding(&sets[0], load(bytes)), sets_holding(&sets[1], load(bytes + 1))));
    return ~run_bits(SL_LANE8, misses);
}

static size_t find_pairs(const uint8_t *bytes, size_t n, const sl_byte_sets sets[2], uint32_t first,
                         uint32_t *out)
{
    return sl_find_pairs_with(test_pairs, bytes, n, sets, first, out);
}

/* A count does not mind that the packs mix up the order. */
SL_INLINE uint32_t rank(const uint32_t *ends, uint32_t value)
{
    reg passed[4];
    SL_UNROLL
    for (size_t r = 0; r < 4; r++)
        passed[r] = greater(SL_LANE32, splat(SL_LANE32, value + 1), load(ends + 8 * r));
    return (uint32_t)__builtin_popcountll(
        byte_signs(simde_mm256_packs_epi16(simde_mm256_packs_epi32(passed[0], passed[1]),
                                           simde_mm256_packs_epi32(passed[2], passed[3]))));
}

static void locate(const uint32_t *offsets, const uint32_t *places, size_t n, uint32_t *rows)
{
    sl_locate_with(rank, offsets, places, n, rows);
}

SL_INLINE size_t match(const uint8_t *a, const uint8_t *b)
{
    return (size_t)__builtin_ctzll(~byte_signs(equal(SL_LANE8, load(a), load(b))));
}

static void compare(const sl_slice *a, const sl_slice *b, size_t step, size_t n, uint8_t *out)
{
    sl_compare_with(match, REG, a, b, step, n, out);
}

/* A symbol is too wide for a shuffle to find, and gathering them measures slower. */
static void expand(const sl_symbol_list *list, const uint8_t *codes, uint32_t *offsets, size_t n,
                   uint8_t *out)
{
    sl_text_scalar.expand(list, codes, offsets, n, out);
}

/* The head of each string stays in registers for the next. To load it again would wait for the
 * overlapping stores that wrote it. */
static void splice(const uint8_t *suffixes, const uint32_t *prefixes, const uint32_t *offsets,
                   size_t n, uint8_t *out)
{
    enum { HEAD = SL_TEXT_MARGIN };
    _Alignas(64) uint8_t ones_then_zeros[2 * HEAD] = {0};
    memset(ones_then_zeros, UINT8_MAX, HEAD);
    const uint8_t *before = out;
    reg head[HEAD / REG];
    SL_UNROLL
    for (size_t r = 0; r < HEAD / REG; r++)
        head[r] = zero();
    for (size_t i = 0; i < n; i++) {
        const size_t prefix = prefixes[i], size = offsets[i + 1] - offsets[i];
        const size_t kept = prefix < HEAD ? prefix : HEAD;
        SL_UNROLL
        for (size_t r = 0; r < HEAD / REG; r++)
            head[r] = choose(load(ones_then_zeros + HEAD - kept + r * REG), head[r],
                             load(suffixes - kept + r * REG));
        SL_UNROLL
        for (size_t r = 0; r < HEAD / REG; r++)
            store(out + r * REG, head[r]);
        if (size > HEAD) {
            const size_t rest = prefix + HEAD - kept;
            if (prefix > HEAD)
                memcpy(out + HEAD, before + HEAD, prefix - HEAD);
            memmove(out + rest, suffixes + rest - prefix, size - rest);
        }
        suffixes += size - prefix;
        before = out;
        out += size;
    }
}

const sl_text_kernels sl_text_avx2 = {
    .find = find,
    .offsets = offsets,
    .find_pairs = find_pairs,
    .locate = locate,
    .compare = compare,
    .expand = expand,
    .splice = splice,
};
