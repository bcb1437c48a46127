/* Positions of the set bits of a vector's bitmap that has few, one word at a time. */
#ifndef SL_KERNELS_BITMAP_SPARSE_H
#define SL_KERNELS_BITMAP_SPARSE_H

#include "kernels/element.h"

/* With up to this many bits set in a vector, visiting them beats a table lookup for each byte. */
enum { SL_SPARSE = 64 };

/* Anything, if there is none. */
SL_INLINE uint32_t sl_lowest_bit(uint64_t word)
{
#ifdef __BMI__
    return (uint32_t)__builtin_ia32_tzcnt_u64(word);
#else
    return (uint32_t)__builtin_ctzll(word | UINT64_C(1) << 63);
#endif
}

/* Writes four positions at a time whether or not the word has so many, which makes the loop's exit
 * predictable (Langdale and Lemire, 2019). The surplus falls within the word's own 64 places. */
SL_INLINE void sl_word_indices(uint64_t word, uint32_t first, uint8_t *out)
{
    do {
        SL_UNROLL
        for (size_t i = 0; i < 4; i++) {
            /* Volatile, or compilers put the four together in a register, at twice the cost. */
            ((volatile sl_loose_u32 *)out)[i] = first + sl_lowest_bit(word);
            word &= word - 1;
        }
        out += 4 * sizeof(uint32_t);
    } while (word);
}

#endif
