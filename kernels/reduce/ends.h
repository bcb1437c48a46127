/* How the vector reductions start and finish. */
#ifndef SL_KERNELS_REDUCE_ENDS_H
#define SL_KERNELS_REDUCE_ENDS_H

#include "kernels/element.h"

enum { SL_FLOAT_SUMS = 16 };

/* Adds the rows from `row` on to the accumulators, and those to each other, in the fixed order. */
SL_INLINE double sl_finish_float_sum(sl_element type, const void *values, size_t row, size_t n,
                                     const uint8_t *mask, double sums[SL_FLOAT_SUMS])
{
    for (; row < n; row++)
        sums[row % SL_FLOAT_SUMS] += sl_row_counts(mask, row) ? sl_get_float(type, values, row) : 0;
    for (size_t j = 0; j < 8; j++)
        sums[j] += sums[j + 8];
    for (size_t j = 0; j < 4; j++)
        sums[j] += sums[j + 4];
    return sl_canonical_float((sums[0] + sums[2]) + (sums[1] + sums[3]));
}

/* The first row that counts. Put in place of those that do not, its value changes neither bound. */
SL_INLINE size_t sl_first_row(const uint8_t *mask)
{
    if (!mask)
        return 0;
    size_t byte = 0;
    while (!mask[byte])
        byte++;
    return 8 * byte + (size_t)__builtin_ctz(mask[byte]);
}

/* Widens `bounds` by the rows from `row` on, and makes floats canonical. */
SL_INLINE sl_range sl_finish_bounds(sl_element type, const void *values, size_t row, size_t n,
                                    const uint8_t *mask, sl_range bounds)
{
    for (; row < n; row++) {
        const sl_scalar value = sl_get_scalar(type, values, row);
        if (sl_scalar_less(type, value, bounds.low) && sl_row_counts(mask, row))
            bounds.low = value;
        if (sl_scalar_less(type, bounds.high, value) && sl_row_counts(mask, row))
            bounds.high = value;
    }
    if (!sl_is_float(type))
        return bounds;
    return (sl_range){{.f = sl_canonical_float(bounds.low.f)},
                      {.f = sl_canonical_float(bounds.high.f)}};
}

#endif
