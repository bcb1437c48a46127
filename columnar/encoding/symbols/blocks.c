#include "columnar/encoding/symbols/blocks.h"

#include "columnar/encoding/codes/lengths.h"

enum { SLIGHT_GAP = 4 }; /* rows that end a block, and cost less to decode than to leave out */

static void enter(const sl_kernels *kernels, const sl_block_reader *reader, uint32_t vector,
                  uint32_t *offsets)
{
    sl_lengths_read(kernels, reader->lengths, vector, offsets);
    if (reader->enter)
        reader->enter(kernels, reader->state, vector);
}

/* Decoded text, and the offset in its vector at which it begins. */
typedef struct piece {
    const uint8_t *data;
    uint32_t offset;
} piece;

/* Decodes from the block of row `first` up to row `last`, of the vector that has these offsets. */
static sluice_status decode_rows(sl_decoder *decoder, const sl_block_reader *reader,
                                 const uint32_t *offsets, uint32_t first, uint32_t last,
                                 piece *text)
{
    const uint32_t end = SL_MIN((last | (SL_BLOCK - 1)) + 1, reader->lengths->rows);
    first -= first % SL_BLOCK;
    const uint32_t *from = offsets + first % SL_VECTOR;
    uint8_t *out;
    SL_NEW(out, sl_pool_take(&decoder->call, &decoder->tile,
                             (size_t)from[end - first] - from[0] + SL_BLOCK_MARGIN));
    reader->decode(reader->state, (sl_block_range){first, last + 1, from}, out);
    *text = (piece){out, from[0]};
    return SLUICE_OK;
}

sluice_status sl_blocks_read(sl_decoder *decoder, const sl_block_reader *reader,
                             const sl_tile *tile, sl_slice *out)
{
    piece text;
    uint32_t offsets[SL_VECTOR + 1];
    if (!tile->rows) {
        enter(decoder->call.kernels, reader, tile->vector, offsets);
        SL_TRY(decode_rows(decoder, reader, offsets, sl_tile_row(tile, 0),
                           sl_tile_row(tile, tile->n - 1), &text));
        sl_slices_at(text.data, offsets, tile->n, out);
        return SLUICE_OK;
    }

    const uint32_t *rows = tile->rows;
    SL_EACH_STRETCH (first, end, tile) {
        enter(decoder->call.kernels, reader, rows[first] / SL_VECTOR, offsets);
        for (uint32_t i = first; i < end;) {
            uint32_t stop = i + 1;
            while (stop < end && rows[stop] - rows[stop] % SL_BLOCK <= rows[stop - 1] + SLIGHT_GAP)
                stop++;
            SL_TRY(decode_rows(decoder, reader, offsets, rows[i], rows[stop - 1], &text));
            for (; i < stop; i++) {
                const uint32_t *at = offsets + rows[i] % SL_VECTOR;
                out[i] = (sl_slice){text.data + (at[0] - text.offset), at[1] - at[0]};
            }
        }
    }
    return SLUICE_OK;
}
