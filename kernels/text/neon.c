/* Text in NEON. */
#include "kernels/simd/neon.h"
#include "kernels/text/search.h"

SL_INLINE reg is_byte(const uint8_t *text, uint8_t byte)
{
    return equal(SL_LANE8, load(text), splat(SL_LANE8, byte));
}

SL_INLINE uint64_t probe(const uint8_t *text, sl_needle needle)
{
    reg hits[SL_PROBE / REG];
    SL_UNROLL
    for (size_t r = 0; r < SL_PROBE / REG; r++, text += REG)
        hits[r] =
            both(both(is_byte(text, needle.first), is_byte(text + needle.middle_at, needle.middle)),
                 is_byte(text + needle.last_at, needle.last));
    const reg nibbles = verdict_nibbles(hits);
    return low_half(simde_vpaddq_u8(nibbles, nibbles));
}

static size_t find(const uint8_t *text, size_t size, const uint8_t *needle, size_t needle_size)
{
    return sl_find_with(probe, text, size, needle, needle_size);
}

SL_INLINE simde_uint32x4_t running_totals(simde_uint32x4_t x)
{
    const simde_uint32x4_t none = simde_vdupq_n_u32(0);
    x = simde_vaddq_u32(x, simde_vextq_u32(none, x, 3));
    return simde_vaddq_u32(x, simde_vextq_u32(none, x, 2));
}

/* A register's own totals do not depend on the one before, so only one addition is serial. */
static void offsets(const uint32_t *lengths, size_t n, uint32_t first, uint32_t *out)
{
    const size_t done = n - n % 4;
    simde_uint32x4_t before = simde_vdupq_n_u32(first);
    sl_put_integer(SL_LANE32, out, 0, first);
#pragma GCC unroll 4
    for (size_t i = 0; i < done; i += 4) {
        const simde_uint32x4_t totals = running_totals(AS(u32, load(lengths + i)));
        store(out + i + 1, FROM(u32, simde_vaddq_u32(before, totals)));
        before = simde_vaddq_u32(before, simde_vdupq_laneq_u32(totals, 3));
    }
    if (done < n)
        sl_text_scalar.offsets(lengths + done, n - done, simde_vgetq_lane_u32(before, 0),
                               out + done);
}

const sl_text_kernels sl_text_neon = {find, offsets};
