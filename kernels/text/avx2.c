/* Text in AVX2. */
#include "kernels/simd/avx2.h"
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
    return run_bits(SL_LANE8, hits);
}

static size_t find(const uint8_t *text, size_t size, const uint8_t *needle, size_t needle_size)
{
    return sl_find_with(probe, text, size, needle, needle_size);
}

SL_INLINE reg running_totals(reg x)
{
    x = add(SL_LANE32, x, shift_left(SL_LANE64, x, 32));
    x = add(SL_LANE32, x,
            simde_mm256_blend_epi32(zero(), simde_mm256_shuffle_epi32(x, 0x55), 0xcc));
    const reg halves = simde_mm256_shuffle_epi32(x, 0xff);
    return add(SL_LANE32, x, simde_mm256_permute2x128_si256(halves, halves, 0x08));
}

/* A register's own totals do not depend on the one before, so only one addition is serial. */
static void offsets(const uint32_t *lengths, size_t n, uint32_t first, uint32_t *out)
{
    const size_t done = n - n % 8;
    reg before = splat(SL_LANE32, first);
    sl_put_integer(SL_LANE32, out, 0, first);
#pragma GCC unroll 2
    for (size_t i = 0; i < done; i += 8) {
        const reg totals = running_totals(load(lengths + i));
        store(out + i + 1, add(SL_LANE32, before, totals));
        before =
            add(SL_LANE32, before, simde_mm256_permutevar8x32_epi32(totals, splat(SL_LANE32, 7)));
    }
    if (done < n)
        sl_text_scalar.offsets(lengths + done, n - done,
                               (uint32_t)simde_mm_cvtsi128_si32(low_half(before)), out + done);
}

const sl_text_kernels sl_text_avx2 = {find, offsets};
