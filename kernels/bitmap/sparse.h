/* Positions of the set bits of a vector's bitmap that has few, one word at a time. */
#ifndef SL_KERNELS_BITMAP_SPARSE_H
#define SL_KERNELS_BITMAP_SPARSE_H

#include "kernels/element.h"

/* With up to this many bits set in a vector, visiting them beats a table lookup for each byte. */
enum { SL_SPARSE = 64 };

/* Writes four positions at a time whether or not the word has so many, which makes the loop's exit
 * predictable (Langdale and Lemire, 2019). The surplus falls within the word's own 64 places. */
SL_INLINE void sl_word_indices(uint64_t word, uint32_t first, uint8_t *out)
{
    const uint64_t stop = UINT64_C(1) << 63;
    do {
        SL_UNROLL
        for (size_t i = 0; i < 4; i++) {
            sl_put_integer(SL_LANE32, out, i, first + (uint32_t)__builtin_ctzll(word | stop));
            word &= word - 1;
        }
        out += 4 * sizeof(uint32_t);
    } while (word);
}

#endif
