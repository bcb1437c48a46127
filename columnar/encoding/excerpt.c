#include "columnar/encoding/excerpt.h"

#include "columnar/base/radix.h"
#include "columnar/encoding/symbols/blocks.h"

enum { PIECE = 128 }; /* codes that are handled together: few, for the sake of the stack */

void sl_excerpt_free(sluice_context *context, sl_excerpt *excerpt)
{
    sl_table_free(context, &excerpt->codes);
    sl_buffer_free(context, &excerpt->strings);
    sl_buffer_free(context, &excerpt->order);
    sl_pool_free(context, &excerpt->text);
    *excerpt = (sl_excerpt){0};
}

static size_t count_decoded(const sl_excerpt *excerpt)
{
    return excerpt->strings.size / sizeof(sl_slice);
}

/* Returns how many of the `n` codes make a piece. */
static size_t widen_piece(const uint32_t *codes, size_t n, uint64_t *words)
{
    n = SL_MIN(n, (size_t)PIECE);
    for (size_t i = 0; i < n; i++)
        words[i] = codes[i];
    return n;
}

sluice_status sl_excerpt_want(const sl_call *call, sl_excerpt *excerpt, const uint32_t *codes,
                              size_t n)
{
    uint64_t words[PIECE];
    uint32_t ids[PIECE];
    for (size_t first = 0; first < n; first += PIECE) {
        const size_t count = widen_piece(codes + first, n - first, words);
        SL_TRY(sl_table_add_words(call, &excerpt->codes, words, count, ids));
    }
    return SLUICE_OK;
}

sluice_status sl_excerpt_want_rows(sl_decoder *decoder, sl_excerpt *excerpt, const sl_part *part,
                                   const sl_selection *selection)
{
    const sl_call *call = &decoder->call;
    uint32_t *codes;
    sl_tiler *tiler;
    SL_NEW(codes, sl_pool_take(call, &decoder->tile, SL_VECTOR * sizeof *codes));
    SL_NEW(tiler, sl_pool_take(call, &decoder->tile, sizeof *tiler));
    sl_tiler_start(tiler, call->kernels, selection, SL_DENSE_FROM);
    for (sl_tile tile; sl_tiler_next(tiler, &tile);) {
        sl_part_read_codes(call->kernels, part, &tile, SL_IDENTITY, SL_LANE32, codes);
        if (tile.mask)
            call->kernels->select.compress(SL_LANE32, codes, tile.n, tile.mask, codes);
        SL_TRY(sl_excerpt_want(call, excerpt, codes, tile.selected));
    }
    return SLUICE_OK;
}

sluice_status sl_excerpt_sort(const sl_call *call, sl_excerpt *excerpt)
{
    const size_t first = count_decoded(excerpt), n = sl_excerpt_lacking(excerpt);
    SL_TRY(sl_buffer_reserve(call, &excerpt->order, 2 * n * sizeof(sl_ranked)));
    sl_ranked *order = (sl_ranked *)excerpt->order.data;
    for (size_t i = 0; i < n; i++)
        order[i] = (sl_ranked){sl_table_words(&excerpt->codes)[first + i], (uint32_t)(first + i)};
    sl_radix_sort(order, order + n, n, n);
    return SLUICE_OK;
}

size_t sl_excerpt_count_blocks(const sl_excerpt *excerpt)
{
    const sl_ranked *order = (const sl_ranked *)excerpt->order.data;
    size_t blocks = 0;
    for (size_t i = 0, n = sl_excerpt_lacking(excerpt); i < n; i++)
        blocks += i == 0 || order[i].word / SL_BLOCK != order[i - 1].word / SL_BLOCK;
    return blocks;
}

/* A piece lies in one vector, which bounds the text of the neighbours that are decoded with it. */
sluice_status sl_excerpt_decode(sl_decoder *decoder, sl_excerpt *excerpt, sl_part *entries)
{
    const sl_ranked *order = (const sl_ranked *)excerpt->order.data;
    const size_t lacking = sl_excerpt_lacking(excerpt);
    SL_TRY(sl_buffer_reserve(&decoder->call, &excerpt->strings, lacking * sizeof(sl_slice)));
    for (const sl_ranked *end = order + lacking; order < end;) {
        uint32_t codes[PIECE], n = 0;
        uint16_t ends[PIECE];
        sl_slice strings[PIECE];
        for (; n < PIECE && order + n < end && order[n].word / SL_VECTOR == order->word / SL_VECTOR;
             n++)
            codes[n] = (uint32_t)order[n].word;
        const sl_tile tile = sl_sparse_tile(codes, n, ends);
        sl_decoder_next_tile(decoder);
        SL_TRY(sl_part_copy(decoder, entries, &tile, SL_LANE128, strings));
        SL_TRY(sl_slices_keep(&decoder->call, &excerpt->text, strings, n));
        for (size_t i = 0; i < n; i++, order++)
            ((sl_slice *)excerpt->strings.data)[order->index] = strings[i];
    }
    excerpt->strings.size += lacking * sizeof(sl_slice);
    return SLUICE_OK;
}

bool sl_excerpt_read(const sl_excerpt *excerpt, const uint32_t *codes, size_t n, sl_slice *out)
{
    const sl_slice *strings = (const sl_slice *)excerpt->strings.data;
    const size_t decoded = count_decoded(excerpt);
    bool has_all = true;
    uint64_t words[PIECE];
    uint32_t ids[PIECE];
    for (size_t first = 0; first < n; first += PIECE) {
        const size_t count = widen_piece(codes + first, n - first, words);
        sl_table_find_words(&excerpt->codes, words, count, ids);
        for (size_t i = 0; i < count; i++) {
            has_all &= ids[i] < decoded;
            out[first + i] = ids[i] < decoded ? strings[ids[i]] : (sl_slice){0};
        }
    }
    return has_all;
}

sluice_status sl_excerpt_merge(const sl_call *call, sl_excerpt *excerpt, const sl_excerpt *other)
{
    const sl_slice *strings = (const sl_slice *)other->strings.data;
    for (size_t first = 0; first < other->codes.count; first += PIECE) {
        const size_t n = SL_MIN(other->codes.count - first, (size_t)PIECE);
        uint32_t ids[PIECE];
        sl_slice added[PIECE];
        size_t count = 0;
        SL_TRY(sl_table_add_words(call, &excerpt->codes, sl_table_words(&other->codes) + first, n,
                                  ids));
        for (size_t i = 0; i < n; i++)
            if (ids[i] >= count_decoded(excerpt))
                added[count++] = strings[first + i];
        if (!count)
            continue;
        SL_TRY(sl_slices_keep(call, &excerpt->text, added, count));
        SL_TRY(sl_buffer_append(call, &excerpt->strings, added, count * sizeof *added));
    }
    return SLUICE_OK;
}
