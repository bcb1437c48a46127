/* What the vector group kernels share. Masking costs in proportion to the groups and to the size of
 * the lane. Past a point it is cheaper to add each row to its group's total in memory. */
#ifndef SL_KERNELS_GROUP_BANKS_H
#define SL_KERNELS_GROUP_BANKS_H

#include "kernels/element.h"

/* f(groups, ...), with one call for each number of groups, so that their sums stay in registers. */
#define SL_WITH_GROUPS(f, groups, ...)   \
    ((groups) == 1   ? f(1, __VA_ARGS__) \
     : (groups) == 2 ? f(2, __VA_ARGS__) \
     : (groups) == 3 ? f(3, __VA_ARGS__) \
     : (groups) == 4 ? f(4, __VA_ARGS__) \
     : (groups) == 5 ? f(5, __VA_ARGS__) \
     : (groups) == 6 ? f(6, __VA_ARGS__) \
     : (groups) == 7 ? f(7, __VA_ARGS__) \
     : (groups) == 8 ? f(8, __VA_ARGS__) \
                     : (void)0)

/* Neighbouring rows add to different banks of totals, so that none waits for another's store. */
enum { SL_BANKS = 8 };

/* The sums of SL_I32, SL_I64 or SL_F64 values. The low four bits of an id pick its total, which for
 * a row in no group is one that nobody reads. */
SL_INLINE void sl_sum_in_banks(sl_element type, const void *values, const uint8_t *ids,
                               unsigned groups, void *sums)
{
    sl_scalar banks[SL_BANKS][16] = {0};
    for (size_t row = 0; row < SL_VECTOR; row += SL_BANKS) {
        const uint64_t eight_ids = sl_get_unsigned(SL_LANE64, ids + row, 0);
        SL_UNROLL
        for (size_t bank = 0; bank < SL_BANKS; bank++) {
            sl_scalar *total = &banks[bank][eight_ids >> 8 * bank & 15];
            const sl_scalar value = sl_get_scalar(type, values, row + bank);
            if (sl_is_float(type))
                total->f += value.f;
            else
                total->u += value.u;
        }
    }
    for (size_t group = 0; group < groups; group++) {
        sl_scalar total = {0};
        for (size_t bank = 0; bank < SL_BANKS; bank++) {
            if (sl_is_float(type))
                total.f += banks[bank][group].f;
            else
                total.u += banks[bank][group].u;
        }
        sl_put_integer(SL_LANE64, sums, group, total.u);
    }
}

#endif
