/* Times a case over memory. */
#define _DEFAULT_SOURCE /* NOLINT: for madvise */

#include "perf/kernels/harness.h"

#include "kernels/element.h"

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
        perf_generate(fill, pool, PATTERN);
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
    const uint8_t *pool = pool_of(what->fill);
    const size_t stride = (size_t)what->bits * SL_WORD;
    const size_t vectors = (place == PERF_DRAM ? SLICE : CACHED) / stride;
    const size_t passes = place == PERF_DRAM ? 1 : (CACHED_VECTORS + vectors - 1) / vectors;
    perf_sample sample = {.values = (double)(passes * vectors * SL_VECTOR),
                          .bytes = (double)(passes * vectors * stride)};
    if (place == PERF_DRAM)
        sample.read_seconds = time_reading(cold_slice(pool), vectors * stride);

    const uint8_t *first = place == PERF_DRAM ? cold_slice(pool) : pool;
    perf_call call = perf_call_of(what, set, first, pool + CACHED);
    const double start = now();
    for (size_t pass = 0; pass < passes; pass++)
        for (call.in = first; call.in < first + vectors * stride; call.in += stride)
            what->run(&call);
    sample.seconds = now() - start;
    return sample;
}
