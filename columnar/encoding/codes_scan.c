/* Filters and aggregates on codes, which skip every vector that its bounds settle. */
#include "columnar/encoding/vector.h"

static bool may_prune(const sl_decoder *decoder, const sl_vector_head *head)
{
    return head->span == 0 || !(decoder->call.context->disabled & SLUICE_DISABLE_PRUNING);
}

void sl_codes_warm(const sl_codes *codes, uint64_t vectors)
{
    if (!(vectors & vectors >> 1 & vectors >> 2))
        return;
    const size_t first = (size_t)__builtin_ctzll(vectors);
    sl_prefetch_bytes((const uint8_t *)&codes->heads[first],
                      (sl_bit_width(vectors) - first) * sizeof *codes->heads);
    const size_t position = first ? codes->heads[first].position : 0;
    sl_prefetch_bytes(codes->data + position,
                      SL_MIN(codes->size - position, (size_t)SL_PREFETCH_DISTANCE));
}

sl_range sl_codes_bounds(const sl_codes *codes, size_t vector)
{
    const sl_vector_head *head = &codes->heads[vector];
    return (sl_range){{.u = head->base}, {.u = head->base + head->span}};
}

void sl_codes_filter(sl_decoder *decoder, const sl_codes *codes, sl_range range, bool invert,
                     sl_selection *selection)
{
    const uint64_t low = range.low.u, high = range.high.u;
    sl_codes_warm(codes, selection->live);
    SL_EACH_VECTOR (i, selection->live) {
        const sl_vector_head *head = &codes->heads[i];
        const uint64_t least = head->base, greatest = least + head->span;
        const bool none = low > high || high < least || low > greatest;
        if (none || (low <= least && greatest <= high && may_prune(decoder, head))) {
            if (none != invert)
                sl_selection_drop(selection, i);
            continue;
        }
        const sl_vector vector = sl_codes_vector(decoder->call.kernels, codes, i);
        const sl_range offsets = {{.u = SL_MAX(low, least) - least},
                                  {.u = SL_MIN(high, greatest) - least}};
        decoder->touched |= UINT64_C(1) << i;
        if (!sl_shape_of(head->shape)
                 ->filter(&vector, offsets, invert, sl_selection_bits(selection, i)))
            selection->live &= ~(UINT64_C(1) << i);
    }
}

/* For a packed vector of up to 8 bits, whose codes are tested while they are unpacked. */
static bool filter_narrow_set(const sl_vector *vector, const sl_selection *wanted, uint8_t *bitmap)
{
    const sl_vector_head *head = vector->head;
    uint8_t shifted[256 / 8] = {0};
    if (head->base)
        sl_bits_copy(shifted, 0, wanted->bits, head->base,
                     SL_MIN(sl_round_up(head->span + 1, 8), SLUICE_BATCH_ROWS - head->base));
    sl_offsets spare;
    return vector->kernels->packed->filter_set(
        sl_packed_words(vector->bytes, head->width, vector->rows, &spare), head->width,
        head->base ? shifted : wanted->bits, bitmap);
}

void sl_codes_filter_set(sl_decoder *decoder, const sl_codes *codes, const sl_selection *wanted,
                         sl_selection *selection)
{
    const sl_kernels *kernels = decoder->call.kernels;
    const sl_lane lane = wanted->rows <= 256 ? SL_LANE8 : SL_LANE32;
    const size_t first = sl_bits_find(wanted->bits, 0, wanted->rows, true);
    sl_codes_warm(codes, selection->live);
    SL_EACH_VECTOR (i, selection->live) {
        const sl_vector vector = sl_codes_vector(kernels, codes, i);
        const sl_vector_head *head = vector.head;
        const size_t end = head->base + head->span + 1;
        const size_t next =
            head->base <= first ? first : sl_bits_find(wanted->bits, head->base, end, true);
        if (may_prune(decoder, head) && next >= end) {
            sl_selection_drop(selection, i);
            continue;
        }
        decoder->touched |= UINT64_C(1) << i;
        if (head->span && head->shape == SL_SHAPE_PACKED && vector.lane == SL_LANE8) {
            if (!filter_narrow_set(&vector, wanted, sl_selection_bits(selection, i)))
                selection->live &= ~(UINT64_C(1) << i);
            continue;
        }
        const sl_tile tile = sl_dense_tile(codes->rows, (uint32_t)i);
        _Alignas(SL_ALIGNMENT) uint32_t unpacked[SL_VECTOR];
        uint8_t bitmap[SL_WORD];
        sl_codes_read(kernels, codes, &tile, SL_IDENTITY, lane, unpacked);
        kernels->compare->lookup(lane, unpacked, tile.n, wanted->bits, false, bitmap);
        sl_selection_keep(kernels, selection, i, bitmap);
    }
}

sl_u128 sl_codes_sum(const sl_kernels *kernels, const sl_codes *codes,
                     const sl_selection *selection)
{
    sl_u128 total = 0;
    sl_codes_warm(codes, selection->live);
    SL_EACH_VECTOR (i, selection->live) {
        const sl_vector vector = sl_codes_vector(kernels, codes, i);
        const uint8_t *mask = sl_selection_bits(selection, i);
        const size_t count = kernels->bitmap->count(mask, SL_VECTOR);
        total += (sl_u128)vector.head->base * count;
        if (vector.head->span)
            total +=
                sl_shape_of(vector.head->shape)->sum(&vector, count == SL_VECTOR ? NULL : mask);
    }
    return total;
}

sl_range sl_codes_extremes(const sl_kernels *kernels, const sl_codes *codes,
                           const sl_selection *selection)
{
    uint64_t least = UINT64_MAX, greatest = 0;
    SL_EACH_VECTOR (i, selection->live) {
        const sl_vector vector = sl_codes_vector(kernels, codes, i);
        const sl_vector_head *head = vector.head;
        if (head->base >= least && head->base + head->span <= greatest)
            continue;
        const uint8_t *mask = sl_selection_bits(selection, i);
        sl_range offsets = {{.u = 0}, {.u = head->span}};
        if (head->span && kernels->bitmap->count(mask, SL_VECTOR) < vector.rows)
            offsets = sl_shape_of(head->shape)->min_max(&vector, mask);
        least = SL_MIN(least, head->base + offsets.low.u);
        greatest = SL_MAX(greatest, head->base + offsets.high.u);
    }
    return (sl_range){{.u = least}, {.u = greatest}};
}
