/* What a cache costs in resident memory, as Linux counts it, with the C library's allocator as it
 * comes. Each measurement has a process of its own. The exit status is 1 if a target is missed. */
#define _POSIX_C_SOURCE 200809L
#include "columnar/base/context.h"
#include "perf/cache/process.h"
#include "tests/cache/answers.h"

#include <sluice/sluice.h>

enum { MIB = 1 << 20, BUDGET = 256, PEAK_TARGET = BUDGET + 64, LEFT_TARGET = 16 };
enum { THREADS = 2, CYCLES = 1000, ALIVE = 8 };

static sluice_cache *create_cache(void)
{
    const sluice_cache_options options = {
        .memory_limit = BUDGET * MIB, .off_heap_limit = BUDGET * MIB, .threads = THREADS};
    sluice_cache *cache;
    CHECK_OK(sluice_cache_create(NULL, &options, &cache, &test_error));
    return cache;
}

static question persist_and_scan(sluice_cache *cache, test_source *source, sluice_level level)
{
    question q = {NULL, source, NULL};
    test_source_init(source);
    const sluice_source lineage = test_source_lineage(source);
    CHECK_OK(sluice_persist(cache, &lineage, level, &q.dataset, &test_error));
    CHECK_OK(ask_count(q));
    CHECK_OK(ask_sum(q, 1));
    return q;
}

static double encoded_mib(sluice_dataset *dataset)
{
    sluice_report *report;
    double bytes = 0;
    CHECK_OK(sluice_dataset_report(dataset, &report, &test_error));
    for (size_t i = 0; sluice_report_column(report, 0, i); i++)
        bytes += (double)sluice_report_column(report, 0, i)->encoded_bytes;
    sluice_report_release(report);
    return bytes / MIB;
}

static bool judge(const char *what, double mib, int target)
{
    printf("  %-32s %6.1f MiB   target %3d   %s\n", what, mib, target,
           mib <= target ? "met" : "MISSED");
    return mib <= target;
}

/* The table is as wide as a full batch can be, which is when a build needs the most scratch. */
static bool ten_times_the_budget(void *state)
{
    const sluice_level level = *(const sluice_level *)state;
    test_source source = {.partitions = 66,
                          .rows = 4 * SLUICE_BATCH_ROWS,
                          .columns = 32,
                          .array_rows = 4096,
                          .bits = 40};
    const double before = status_mib("VmRSS:");
    const question q = persist_and_scan(create_cache(), &source, level);
    const double encoded = encoded_mib(q.dataset);
    CHECK(encoded >= 10 * BUDGET);
    for (size_t i = 0; level & SLUICE_USE_DISK && i < 8; i++) /* hot columns come back to memory */
        CHECK_OK(ask_sum(q, 2 + i / 2));
    sluice_dataset_unpersist(q.dataset, true);

    printf("%s: %.0f MiB of chunks\n", sluice_level_name(level), encoded);
    const bool met = judge("peak", status_mib("VmHWM:"), PEAK_TARGET);
    return judge("left after unpersist", status_mib("VmRSS:") - before, LEFT_TARGET) && met;
}

/* From 1 KiB to about 100 MiB, with as many of each order of magnitude. Several datasets are alive
 * at once and go in no order, so that what they leave is scattered. */
static bool mixed_cycles(void *state)
{
    const sluice_level level = *(const sluice_level *)state;
    static test_source sources[ALIVE];
    sluice_dataset *datasets[ALIVE] = {NULL};
    const test_source dice = {.bits = 30};
    const double before = status_mib("VmRSS:");
    sluice_cache *cache = create_cache();
    double total = 0;
    for (int64_t cycle = 0; cycle < CYCLES + ALIVE; cycle++) {
        const int64_t i =
            cycle < CYCLES ? test_source_value(&dice, cycle, 1) % ALIVE : cycle - CYCLES;
        if (datasets[i]) {
            sluice_dataset_unpersist(datasets[i], false);
            sluice_dataset_release(datasets[i]);
            test_source_free(&sources[i]);
        }
        if (cycle >= CYCLES)
            continue;
        const int64_t least_rows = 64 << test_source_value(&dice, cycle, 2) % 13;
        sources[i] = (test_source){
            .partitions = 1 + test_source_value(&dice, cycle, 3) % 3,
            .rows = least_rows + test_source_value(&dice, cycle, 4) % least_rows,
            .columns = 2 + test_source_value(&dice, cycle, 5) % 15,
            .bits = 1 + (int)(test_source_value(&dice, cycle, 6) % 40),
        };
        datasets[i] = persist_and_scan(cache, &sources[i], level).dataset;
        total += encoded_mib(datasets[i]);
    }
    printf("%s: %d cycles, %.0f MiB of chunks in all\n", sluice_level_name(level), CYCLES, total);
    return judge("left after the cycles", status_mib("VmRSS:") - before, LEFT_TARGET);
}

int main(void)
{
    sluice_level levels[] = {SLUICE_MEMORY_AND_DISK, SLUICE_MEMORY_ONLY, SLUICE_OFF_HEAP};
    bool met = true;
    printf("Resident memory under a budget of %d MiB, with %d threads\n", BUDGET, THREADS);
    for (size_t i = 0; i < SL_COUNT(levels); i++) {
        met &= in_own_process(ten_times_the_budget, &levels[i]);
        met &= in_own_process(mixed_cycles, &levels[i]);
    }
    return !met;
}
