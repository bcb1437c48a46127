#define _DEFAULT_SOURCE /* NOLINT: for madvise and random */

#include "perf/kernels/harness.h"

#include "kernels/element.h"
#include "kernels/families.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum {
    HUGE_PAGE = 2 << 20,
    POOL = 1 << 30,       /* far more than any CPU's caches */
    PATTERN = 1 << 20,    /* repeats through the pool */
    SLICE = 16 << 20,     /* read by one run from DRAM */
    CACHED = 128 << 10,   /* fits any L2 */
    CACHED_VECTORS = 2048 /* in one run */
};

const perf_set *perf_sets(void)
{
    static perf_set sets[PERF_MAX_SETS + 1];
    if (sets[0].name)
        return sets;
    perf_set *next = sets;
    *next++ = (perf_set){"scalar", sl_kernels_for(SLUICE_ISA_SCALAR)};
#ifdef __x86_64__
    SL_DECLARE_FAMILIES(auto);
    static const sl_kernels vectorized = SL_FAMILIES(SLUICE_ISA_AVX2, auto);
    if (sl_kernels_for(SLUICE_ISA_AVX2))
        *next++ = (perf_set){"auto", &vectorized};
#endif
    const sl_kernels *best = sl_kernels_for(SLUICE_ISA_BEST);
    if (best->isa != SLUICE_ISA_SCALAR)
        *next = (perf_set){sluice_isa_name(best->isa), best};
    return sets;
}

static uint32_t next_word(perf_fill fill)
{
    const uint32_t word = (uint32_t)random() << 16 ^ (uint32_t)random();
    switch (fill) {
    case PERF_FLOATS: return 0x40000000 | (word & 0x80ffffff);
    case PERF_INDICES: return word % SL_VECTOR;
    case PERF_LETTERS: return 0x61616161 + (word & 0x0f0f0f0f);
    default: return word;
    }
}

/* On huge pages where the system has them, as arenas are. */
static const uint8_t *pool_of(perf_fill fill)
{
    static uint8_t *pool;
    static perf_fill holds = PERF_FILLS;
    if (!pool) {
        pool = aligned_alloc(HUGE_PAGE, POOL);
        if (!pool) {
            perror("the benchmarks' input");
            abort();
        }
#ifdef MADV_HUGEPAGE
        madvise(pool, POOL, MADV_HUGEPAGE);
#endif
    }
    if (holds != fill) {
        for (size_t i = 0; i < PATTERN / 4; i++)
            sl_put_integer(SL_LANE32, pool, i, next_word(fill));
        for (size_t at = PATTERN; at < POOL; at += PATTERN)
            memcpy(pool + at, pool, PATTERN);
        holds = fill;
    }
    return pool;
}

/* The part of the pool that was read longest ago. */
static const uint8_t *cold_slice(const uint8_t *pool)
{
    static size_t turn;
    return pool + turn++ % (POOL / SLICE) * SLICE;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* One load from each line, prefetched, is the least that brings every byte to the core. */
static double time_reading(const uint8_t *bytes, size_t size)
{
    const double start = now();
    for (size_t at = 0; at < size; at += 64) {
        sl_prefetch_ahead(bytes + at);
        (void)*(const volatile uint8_t *)(bytes + at);
    }
    return now() - start;
}

perf_sample perf_run(const perf_case *what, const perf_set *set, perf_place place)
{
    static _Alignas(64) uint8_t out[SL_VECTOR * 16 + 64], mask[SL_WORD], ids[SL_VECTOR];
    for (size_t i = 0; i < SL_VECTOR; i++) {
        mask[i / 8] = (uint8_t)random();
        ids[i] = (uint8_t)(random() % 4);
    }
    const uint8_t *pool = pool_of(what->fill);
    const size_t stride = (size_t)what->bits * SL_WORD;
    const size_t vectors = (place == PERF_DRAM ? SLICE : CACHED) / stride;
    const size_t passes = place == PERF_DRAM ? 1 : (CACHED_VECTORS + vectors - 1) / vectors;
    perf_sample sample = {.values = (double)(passes * vectors * SL_VECTOR),
                          .bytes = (double)(passes * vectors * stride)};
    if (place == PERF_DRAM)
        sample.read_seconds = time_reading(cold_slice(pool), vectors * stride);

    const uint8_t *first = place == PERF_DRAM ? cold_slice(pool) : pool;
    perf_call call = {set->kernels, what->variant, first, pool + CACHED, mask, ids, out};
    const double start = now();
    for (size_t pass = 0; pass < passes; pass++)
        for (call.in = first; call.in < first + vectors * stride; call.in += stride)
            what->run(&call);
    sample.seconds = now() - start;
    return sample;
}
