#include "kernels/simd/positions.h"

#define COUNT(byte) __builtin_popcount(byte)

/* If bit i is set, its position goes after those of the set bits below it. */
#define PLACE(byte, i) ((uint64_t)((byte) >> (i)&1) * (i) << 8 * COUNT((byte) % (1 << (i))))
#define POSITIONS(b)                                                                     \
    (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) | \
     PLACE(b, 7))

#define ROWS4(f, b) f(b), f((b) + 1), f((b) + 2), f((b) + 3)
#define ROWS16(f, b) ROWS4(f, b), ROWS4(f, (b) + 4), ROWS4(f, (b) + 8), ROWS4(f, (b) + 12)
#define ROWS64(f, b) ROWS16(f, b), ROWS16(f, (b) + 16), ROWS16(f, (b) + 32), ROWS16(f, (b) + 48)
#define ROWS256(f) ROWS64(f, 0), ROWS64(f, 64), ROWS64(f, 128), ROWS64(f, 192)

const uint64_t sl_bit_positions[256] = {ROWS256(POSITIONS)};
const uint8_t sl_bit_counts[256] = {ROWS256(COUNT)};
