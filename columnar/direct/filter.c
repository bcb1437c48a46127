/* Filtering one chunk. The host's constants are values of the column's own type, so each test is a
 * predicate as it stands. */
#include "columnar/direct/decoder.h"

static bool has_strings(const sluice_decoder *decoder)
{
    return decoder->type->storage == SL_STORE_BYTES;
}

static sl_i128 key_of(const sl_type *type, const void *number)
{
    sl_i128 aligned = 0;
    return sl_key_at(sl_type_form(type), memcpy(&aligned, number, (size_t)1 << type->lane), 0);
}

/* The copy may be overread, and has a zero byte after it. */
static sluice_status copy_string(sluice_decoder *decoder, const sluice_slice *string,
                                 sl_slice *copy)
{
    const sl_call *call = &decoder->reading.call;
    if (string->size && !string->data)
        return SL_FAIL(call, SLUICE_INVALID, "a constant of %zu bytes points nowhere",
                       string->size);
    if (string->size > SLUICE_MAX_VALUE_BYTES)
        return SL_FAIL(call, SLUICE_LIMIT, "a constant passes the limit of %d bytes",
                       SLUICE_MAX_VALUE_BYTES);
    copy->size = string->size;
    SL_NEW(copy->data,
           sl_pool_copy(call, &decoder->constants, string->size ? string->data : "", string->size));
    return SLUICE_OK;
}

/* An end that is NULL is open. The string right after another is that one with a zero byte. */
static sluice_status range_of(sluice_decoder *decoder, const void *low, const void *high,
                              sl_predicate *range)
{
    if (!has_strings(decoder)) {
        const sl_bounds keys = {low ? key_of(decoder->type, low) : SL_I128_MIN,
                                high ? key_of(decoder->type, high) : SL_I128_MAX};
        *range = sl_predicate_range(keys.low <= keys.high ? keys : SL_NO_KEYS);
        return SLUICE_OK;
    }
    sl_slice from = sl_slice_empty(), to = {NULL, 0};
    if (low)
        SL_TRY(copy_string(decoder, low, &from));
    if (high)
        SL_TRY(copy_string(decoder, high, &to));
    *range = sl_predicate_strings(from, (sl_slice){to.data, to.size + (high != NULL)});
    return SLUICE_OK;
}

static sluice_status match_of(sluice_decoder *decoder, sl_match match, const void *constant,
                              sl_predicate *predicate)
{
    if (!has_strings(decoder))
        return SL_FAIL(&decoder->reading.call, SLUICE_TYPE_MISMATCH,
                       "column '%s' is %s, so it cannot be searched", decoder->type->name,
                       sl_type_name_of(decoder->type).text);
    sl_slice needle;
    SL_TRY(copy_string(decoder, constant, &needle));
    return sl_predicate_search(&decoder->reading.call, &decoder->constants, match, needle,
                               predicate);
}

static sluice_status predicate_of(sluice_decoder *decoder, sluice_operator op, const void *constant,
                                  sl_predicate *predicate)
{
    switch (op) {
    case SLUICE_EQ:
    case SLUICE_NE: SL_TRY(range_of(decoder, constant, constant, predicate)); break;
    case SLUICE_LE:
    case SLUICE_GT: SL_TRY(range_of(decoder, NULL, constant, predicate)); break;
    case SLUICE_GE:
    case SLUICE_LT: SL_TRY(range_of(decoder, constant, NULL, predicate)); break;
    case SLUICE_STARTS_WITH: return match_of(decoder, SL_MATCH_RANGE, constant, predicate);
    case SLUICE_ENDS_WITH: return match_of(decoder, SL_MATCH_SUFFIX, constant, predicate);
    case SLUICE_CONTAINS: return match_of(decoder, SL_MATCH_SUBSTRING, constant, predicate);
    default:
        return SL_FAIL(&decoder->reading.call, SLUICE_INVALID, "operator %d is not a test", op);
    }
    predicate->invert = op == SLUICE_NE || op == SLUICE_GT || op == SLUICE_LT;
    return SLUICE_OK;
}

/* The chunk is not fetched if its statistics settle every row. */
static sluice_status keep_passing(sluice_decoder *decoder, const sl_predicate *predicate)
{
    const sl_call *call = &decoder->reading.call;
    const sl_stats *stats = &decoder->chunk.batch->view.stats[decoder->chunk.column];
    sl_selection *selection = &decoder->selection;
    const sl_verdict verdict =
        call->context->disabled & SLUICE_DISABLE_PRUNING
            ? SL_SOME
            : sl_predicate_judge(predicate, decoder->type->storage, sl_stats_bounds(stats));
    if (verdict == SL_NONE || stats->nulls == selection->rows)
        sl_selection_fill(selection, selection->rows, false);
    if (!selection->live || (verdict == SL_ALL && !stats->nulls))
        return SLUICE_OK;
    sl_part *part;
    SL_TRY(sl_direct_open(decoder, &part));
    if (verdict == SL_SOME)
        SL_TRY(sl_part_filter(&decoder->reading, part, predicate, selection));
    sl_validity_filter(call->kernels, &part->validity, false, selection);
    return SLUICE_OK;
}

static sluice_status filter(sluice_decoder *decoder, const sl_predicate *predicate, uint8_t *out)
{
    if (!out)
        return SL_FAIL(&decoder->reading.call, SLUICE_INVALID, "the bitmap to write is NULL");
    SL_TRY(keep_passing(decoder, predicate));
    memcpy(out, decoder->selection.bits, sl_bitmap_size(decoder->selection.rows));
    return SLUICE_OK;
}

sluice_status sluice_chunk_compare(sluice_decoder *decoder, sluice_chunk chunk, sluice_operator op,
                                   const void *constant, const uint8_t *mask, uint8_t *out,
                                   sluice_error *error)
{
    SL_COMPUTING;
    sl_predicate predicate;
    SL_TRY(sl_direct_begin(decoder, chunk, mask, error));
    if (!constant)
        return SL_FAIL(&decoder->reading.call, SLUICE_INVALID, "the constant is NULL");
    SL_TRY(predicate_of(decoder, op, constant, &predicate));
    return filter(decoder, &predicate, out);
}

sluice_status sluice_chunk_between(sluice_decoder *decoder, sluice_chunk chunk, const void *low,
                                   const void *high, const uint8_t *mask, uint8_t *out,
                                   sluice_error *error)
{
    SL_COMPUTING;
    sl_predicate predicate;
    SL_TRY(sl_direct_begin(decoder, chunk, mask, error));
    SL_TRY(range_of(decoder, low, high, &predicate));
    return filter(decoder, &predicate, out);
}
