#include "columnar/encoding/kept.h"

/* What an excerpt costs, in entries that could be copied in the same time. */
enum { ROW_COST = 1, STRING_COST = 8, BLOCK_COST = 128 };

static sluice_status copy(const sl_call *call, sl_kept *kept, const void *bytes, size_t size)
{
    sl_excerpt_free(call->context, &kept->excerpt);
    return sl_buffer_append(call, &kept->bytes, bytes, size);
}

/* Adds to the cost. An excerpt may cost half as much as a copy, which is all that it can waste. */
static bool affords(sl_kept *kept, const sl_coding *coding, uint64_t cost)
{
    kept->cost += cost;
    return kept->cost <= coding->count / 2;
}

/* Each step is priced before it is taken. */
static sluice_status add_to_excerpt(sl_decoder *decoder, sl_kept *kept, const sl_part *part,
                                    const sl_coding *coding, const sl_selection *selection,
                                    bool *is_done)
{
    const sl_call *call = &decoder->call;
    sl_excerpt *excerpt = &kept->excerpt;
    const uint64_t rows = sl_selection_count(call->kernels, selection);
    /* A query that begins with nearly all of a large batch will probably read on. */
    const bool scans_most =
        !kept->cost && rows >= SLUICE_BATCH_ROWS / 8 && rows >= part->rows - part->rows / 8;
    *is_done = false;
    if (scans_most || !affords(kept, coding, rows * ROW_COST))
        return SLUICE_OK;
    SL_TRY(sl_excerpt_want_rows(decoder, excerpt, part, selection));
    if (!affords(kept, coding, sl_excerpt_lacking(excerpt) * STRING_COST))
        return SLUICE_OK;
    SL_TRY(sl_excerpt_sort(call, excerpt));
    *is_done = affords(kept, coding, sl_excerpt_count_blocks(excerpt) * BLOCK_COST);
    return *is_done ? sl_excerpt_decode(decoder, excerpt, coding->entries) : SLUICE_OK;
}

sluice_status sl_kept_add(sl_decoder *decoder, sl_kept *kept, const sl_part *part,
                          const sl_selection *selection)
{
    sl_coding coding;
    bool is_done;
    if (kept->bytes.size || !sl_part_coding(part, &coding))
        return SLUICE_OK;
    kept->type = coding.entries->type;
    kept->shared = coding.shared;
    SL_TRY(add_to_excerpt(decoder, kept, part, &coding, selection, &is_done));
    const sl_shared_bytes bytes = sl_shared_of(&coding)->bytes;
    return is_done ? SLUICE_OK : copy(&decoder->call, kept, bytes.data, bytes.size);
}

sluice_status sl_kept_merge(const sl_call *call, sl_kept *kept, const sl_kept *other)
{
    if (kept->bytes.size)
        return SLUICE_OK;
    return other->bytes.size ? copy(call, kept, other->bytes.data, other->bytes.size)
                             : sl_excerpt_merge(call, &kept->excerpt, &other->excerpt);
}

void sl_kept_free(sluice_context *context, sl_kept *kept)
{
    sl_buffer_free(context, &kept->bytes);
    sl_excerpt_free(context, &kept->excerpt);
    *kept = (sl_kept){0};
}

static bool ascend_from(const uint32_t *codes, size_t n, uint32_t least)
{
    bool ascend = codes[0] >= least;
    for (size_t i = 1; i < n; i++)
        ascend &= codes[i] > codes[i - 1];
    return ascend;
}

/* While the codes only ascend, no entry is wanted twice, so none is kept decoded. */
sluice_status sl_kept_read(const sl_call *call, sl_kept_reader *reader, const sl_kept *kept,
                           const uint32_t *codes, uint32_t n, sl_slice *out)
{
    sl_decoder *decoder = &reader->decoder;
    sl_entries *entries = &reader->shared.entries;
    if (!kept->bytes.size) {
        sl_excerpt_read(&kept->excerpt, codes, n, out);
        return SLUICE_OK;
    }
    decoder->call = *call;
    if (!reader->shared.bytes.data) {
        const sl_shared_bytes bytes = {kept->bytes.data, kept->bytes.size, kept->shared};
        SL_TRY(sl_shared_open(decoder, kept->type, bytes, true, &reader->shared));
    }
    sl_decoder_next_tile(decoder);
    if (entries->decoded[SL_LANE128] || !ascend_from(codes, n, reader->next))
        return sl_entries_look_up(decoder, entries, codes, n, SL_LANE128, out);
    uint16_t ends[SL_VECTOR];
    const sl_tile tile = sl_sparse_tile(codes, n, ends);
    reader->next = codes[n - 1] + 1;
    return sl_part_copy(decoder, &entries->part, &tile, SL_LANE128, out);
}

void sl_kept_reader_free(sluice_context *context, sl_kept_reader *reader)
{
    sl_shared_free(context, &reader->shared);
    sl_decoder_free(&reader->decoder);
}
