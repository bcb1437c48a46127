/* Tables indexed by one byte of a bitmap. */
#ifndef SL_KERNELS_SIMD_POSITIONS_H
#define SL_KERNELS_SIMD_POSITIONS_H

#include "kernels/families.h"

/* The positions of the set bits, a byte each and lowest first, then zeros. */
extern SL_HIDDEN const uint64_t sl_bit_positions[256];

/* How many there are, for CPUs that count bits only in vector registers. */
extern SL_HIDDEN const uint8_t sl_bit_counts[256];

#endif
