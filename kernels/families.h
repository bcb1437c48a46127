/* The tables that kernels/<family>/<instruction set>.c define, for dispatch and for each other. */
#ifndef SL_KERNELS_FAMILIES_H
#define SL_KERNELS_FAMILIES_H

#include "kernels/kernels.h"

#define SL_HIDDEN __attribute__((visibility("hidden")))

#define SL_DECLARE_FAMILIES(set)                                \
    extern SL_HIDDEN const sl_packed_kernels sl_packed_##set;   \
    extern SL_HIDDEN const sl_compare_kernels sl_compare_##set; \
    extern SL_HIDDEN const sl_bitmap_kernels sl_bitmap_##set;   \
    extern SL_HIDDEN const sl_select_kernels sl_select_##set;   \
    extern SL_HIDDEN const sl_reduce_kernels sl_reduce_##set;   \
    extern SL_HIDDEN const sl_group_kernels sl_group_##set;     \
    extern SL_HIDDEN const sl_lane_kernels sl_lanes_##set;      \
    extern SL_HIDDEN const sl_text_kernels sl_text_##set

/* The initializer of an sl_kernels. */
#define SL_FAMILIES(id, set)                                                         \
    {                                                                                \
        id, &sl_packed_##set, &sl_compare_##set, &sl_bitmap_##set, &sl_select_##set, \
            &sl_reduce_##set, &sl_group_##set, &sl_lanes_##set, &sl_text_##set       \
    }

SL_DECLARE_FAMILIES(scalar);
SL_DECLARE_FAMILIES(avx2);
SL_DECLARE_FAMILIES(neon);

#endif
