/* Text that is compressed in blocks of SL_BLOCK strings, each of which decodes alone. */
#ifndef SL_BLOCKS_H
#define SL_BLOCKS_H

#include "columnar/encoding/codes/codes.h"
#include "columnar/type/value.h"

enum { SL_BLOCK = 32, SL_BLOCK_MARGIN = 2 * SL_TEXT_MARGIN };

static inline size_t sl_blocks(size_t rows)
{
    return (rows + SL_BLOCK - 1) / SL_BLOCK;
}

/* Rows from `first` up to `end`: of one vector, and from the start of a block. */
typedef struct sl_block_range {
    uint32_t first, end;
    const uint32_t *offsets; /* of their strings, from the vector's first */
} sl_block_range;

typedef struct sl_block_reader {
    const sl_codes *lengths;
    void *state;

    /* Comes before the ranges of a vector. It may be NULL. */
    void (*enter)(const sl_kernels *kernels, void *state, uint32_t vector);

    /* Writes the strings end to end, and may write the rest of their last block and SL_BLOCK_MARGIN
     * bytes past it. */
    void (*decode)(const void *state, sl_block_range range, uint8_t *out);
} sl_block_reader;

/* Decodes the blocks that hold a tile's rows, into memory that lasts until the next tile. */
sluice_status sl_blocks_read(sl_decoder *decoder, const sl_block_reader *reader,
                             const sl_tile *tile, sl_slice *out);

#endif
