/* Picking scattered rows, as the vector kernels share it. Each code lies in two lanes, which may be
 * the same one. Finding the lanes and joining them is vector arithmetic. That leaves a loop of
 * nothing but loads, so short that cache misses overlap as far as the core allows. */
#ifndef SL_KERNELS_PACKED_PICK_H
#define SL_KERNELS_PACKED_PICK_H

#include "kernels/element.h"

enum {
    SL_PICKED = 8, /* rows at a time, whose first lanes are listed before their second */
    SL_LANES_AHEAD = 96
};

typedef struct sl_picking {
    sl_lane lane;
    unsigned width;
    uint32_t first;
} sl_picking;

/* Lists the offsets in bytes of the rows' lanes. */
typedef void sl_lane_finder(sl_picking from, const uint32_t *rows, uint32_t *offsets);
typedef void sl_lane_joiner(sl_picking from, const uint32_t *rows, const uint32_t *lanes,
                            uint32_t *out);

SL_INLINE void sl_pick_with(sl_lane lane, sl_lane_finder *find, sl_lane_joiner *join,
                            const uint8_t *packed, unsigned width, uint32_t first,
                            const uint32_t *rows, size_t n, uint32_t *out)
{
    const sl_picking from = {lane, width, first};
    const size_t done = n - n % SL_PICKED;
    _Alignas(64) uint32_t lanes[2 * SL_VECTOR + SL_LANES_AHEAD]; /* first their offsets */
    for (size_t i = 0; i < done; i += SL_PICKED)
        find(from, rows + i, lanes + 2 * i);
    memset(lanes + 2 * done, 0, SL_LANES_AHEAD * sizeof *lanes);
#pragma GCC unroll 8
    for (size_t i = 0; i < 2 * done; i++) {
        __builtin_prefetch(packed + lanes[i + SL_LANES_AHEAD]);
        lanes[i] = (uint32_t)sl_get_unsigned(lane, packed + lanes[i], 0);
    }
    for (size_t i = 0; i < done; i += SL_PICKED)
        join(from, rows + i, lanes + 2 * i, out + i);
    if (done < n)
        sl_packed_scalar.pick(packed, width, first, rows + done, n - done, out + done);
}

#endif
