/* What the vector kernels share for searching coded text. The test of pairs is that of Hyperscan's
 * "Teddy": a shuffle for each nibble of each byte. */
#ifndef SL_KERNELS_TEXT_CODED_H
#define SL_KERNELS_TEXT_CODED_H

#include "kernels/element.h"

/* Bit i is whether the pair at bytes[i] is wanted, for 64 pairs. */
typedef uint64_t sl_pair_test(const uint8_t *bytes, const sl_byte_sets sets[2]);

/* The words that have a bit are first listed without a branch, since no one could predict which. */
SL_INLINE size_t sl_find_pairs_with(sl_pair_test *test, const uint8_t *bytes, size_t n,
                                    const sl_byte_sets sets[2], uint32_t first, uint32_t *out)
{
    if (n < 64)
        return sl_text_scalar.find_pairs(bytes, n, sets, first, out);
    uint64_t words[SL_MOST_PAIRS / 64];
    uint32_t starts[SL_MOST_PAIRS / 64];
    size_t listed = 0, found = 0, at = 0;
    for (; at + 64 <= n; at += 64) {
        sl_prefetch_ahead(bytes + at);
        const uint64_t word = test(bytes + at, sets);
        words[listed] = word;
        starts[listed] = (uint32_t)at;
        listed += word != 0;
    }
    if (at < n) {
        words[listed] = test(bytes + n - 64, sets) >> (at + 64 - n);
        starts[listed] = (uint32_t)at;
        listed += words[listed] != 0;
    }
    for (size_t i = 0; i < listed; i++) {
        uint64_t word = words[i];
        do
            sl_put_integer(SL_LANE32, out, found++,
                           first + starts[i] + (uint32_t)__builtin_ctzll(word));
        while (word &= word - 1);
    }
    return found;
}

/* How many of 32 ascending ends are at most `value`. The last is not. */
typedef uint32_t sl_ranker(const uint32_t *ends, uint32_t value);

/* The bytes that the n codes before `end` stand for. It may read a register that ends there. */
typedef uint32_t sl_measurer(const uint8_t *end, size_t n, const void *steps);

/* The end of a mask of up to 32 bytes that keeps the last `count`. */
SL_INLINE const uint8_t *sl_keeping_last(size_t count)
{
    static _Alignas(64) const int64_t zeros_then_ones[8] = {0, 0, 0, 0, -1, -1, -1, -1};
    return (const uint8_t *)zeros_then_ones + 32 + count;
}

/* A spot is measured from the nearer end of its block. Each step is a loop of its own, so that a
 * mispredicted distance holds up neither of the searches. */
SL_INLINE void sl_locate_with(sl_ranker *rank, sl_measurer *measure, const void *steps,
                              const sl_coded_rows *text, sl_spot *spots, size_t n)
{
    _Static_assert(SL_BLOCK == 32 && SL_VECTOR / SL_BLOCK == 32, "`rank` finds blocks and rows");
    uint32_t blocks[SL_MOST_SPOTS], edges[SL_MOST_SPOTS];
    for (size_t i = 0; i < n; i++) {
        const uint32_t index = spots[i].index, block = rank(text->starts + 1, index);
        const uint32_t *starts = text->starts + block;
        blocks[i] = block;
        edges[i] = block + (starts[0] + starts[1] < 2 * index);
    }
    for (size_t i = 0; i < n; i++) {
        const uint32_t index = spots[i].index, edge = text->starts[edges[i]];
        const uint32_t end = index < edge ? edge : index, sign = blocks[i] - edges[i];
        const uint32_t distance = measure(text->codes + end, ((index - edge) ^ sign) - sign, steps);
        spots[i].byte += text->offsets[(size_t)edges[i] * SL_BLOCK] + ((distance ^ sign) - sign);
    }
    for (size_t i = 0; i < n; i++) {
        const size_t first = (size_t)blocks[i] * SL_BLOCK;
        const size_t row = first + rank(text->offsets + first + 1, spots[i].byte);
        spots[i].index = (uint32_t)row;
        spots[i].byte -= text->offsets[row];
    }
}

#endif
