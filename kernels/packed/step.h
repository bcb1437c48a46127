/* A packed vector is read in steps. Step s is code s of every lane's stream: 128 bytes of
 * consecutive rows once unpacked. There are as many steps as a lane has bits. */
#ifndef SL_KERNELS_PACKED_STEP_H
#define SL_KERNELS_PACKED_STEP_H

#include "kernels/element.h"

typedef struct sl_step {
    size_t word;    /* the offset of the word in which the codes start */
    unsigned shift; /* the bit at which they start */
    unsigned end;   /* shift + width */
    bool straddles; /* they continue in the next word */
    bool finishes;  /* they reach the end of the word, so that each word has one such step */
} sl_step;

SL_INLINE sl_step sl_step_at(sl_lane lane, unsigned width, size_t index)
{
    const unsigned bits = 8u << lane, start = (unsigned)index * width;
    const unsigned shift = start % bits, end = shift + width;
    return (sl_step){(size_t)(start / bits) * SL_WORD, shift, end, end > bits, end >= bits};
}

SL_INLINE void sl_prefetch_word(const uint8_t *word)
{
    sl_prefetch_ahead(word);
    sl_prefetch_ahead(word + SL_WORD / 2);
}

/* Called at every step, asks for each line of the vectors that follow exactly once. */
SL_INLINE void sl_step_prefetch(const uint8_t *packed, sl_step step)
{
    if (step.finishes)
        sl_prefetch_word(packed + step.word);
}

/* The range of lanes whose top `width` bits are a code in `range`, whatever lies below them. A
 * filter that shifts codes to the top therefore needs no mask. */
SL_INLINE sl_range sl_range_at_top(sl_lane lane, unsigned width, sl_range range)
{
    const unsigned spare = (8u << lane) - width;
    return (sl_range){{.u = range.low.u << spare},
                      {.u = range.high.u << spare | sl_low_bits(spare)}};
}

#endif
