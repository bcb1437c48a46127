/* The packed shape: the kernels' own layout, at the width of the span. */
#include "columnar/encoding/vector.h"

static const void *words(const sl_vector *vector, sl_offsets *spare)
{
    return sl_packed_words(vector->bytes, vector->head->width, vector->rows, spare);
}

static void plan(const sl_vector *vector, const void *offsets, sl_vector_head *head)
{
    (void)vector, (void)offsets;
    head->width = (uint8_t)sl_bit_width(head->span);
}

static size_t size(const sl_vector *vector)
{
    return sl_packed_size(vector->head->width, vector->rows);
}

static void write(const sl_vector *vector, const void *offsets, uint8_t *out)
{
    sl_offsets packed;
    vector->kernels->packed->pack(offsets, vector->head->width, &packed);
    memcpy(out, &packed, size(vector));
}

static void unpack(const sl_vector *vector, sl_offsets *out)
{
    sl_offsets spare;
    vector->kernels->packed->unpack(words(vector, &spare), vector->head->width, out);
}

static bool filter(const sl_vector *vector, sl_range range, bool invert, uint8_t *bitmap)
{
    sl_offsets spare;
    return vector->kernels->packed->filter(words(vector, &spare), vector->head->width, range,
                                           invert, bitmap);
}

static sl_u128 sum(const sl_vector *vector, const uint8_t *mask)
{
    sl_offsets spare;
    return vector->kernels->packed->sum(words(vector, &spare), vector->head->width, mask);
}

static sl_range min_max(const sl_vector *vector, const uint8_t *mask)
{
    sl_offsets spare;
    return vector->kernels->packed->min_max(words(vector, &spare), vector->head->width, mask);
}

static bool is_valid(const sl_vector *vector)
{
    return vector->head->width == sl_bit_width(vector->head->span) &&
           min_max(vector, NULL).high.u <= vector->head->span;
}

const sl_shape sl_shape_packed = {
    .toll = 100,
    .plan = plan,
    .size = size,
    .write = write,
    .is_valid = is_valid,
    .unpack = unpack,
    .filter = filter,
    .sum = sum,
    .min_max = min_max,
};
