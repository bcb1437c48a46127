/* What it costs a process to open a saved file and scan all of it, mapped or read. The files are in
 * the page cache, as they are for every process but the first. */
#define _POSIX_C_SOURCE 200809L
#include "cache/base/os.h"
#include "cache/disk/file.h"
#include "perf/cache/process.h"
#include "tests/support/source.h"

#include <sluice/sluice.h>

#include <sys/stat.h>

enum { COLUMNS = 8, BATCHES = 8, PRIVATE_TARGET = 8, OPEN_TARGET_MS = 5, SCANS = 5 };

typedef struct trial {
    char path[SL_OS_PATH_SIZE];
    test_source source;
    int64_t sums[COLUMNS];
    bool maps;
} trial;

static sluice_cache *create_cache(void)
{
    sluice_cache *cache;
    const sluice_cache_options options = {.memory_limit = SLUICE_UNLIMITED};
    CHECK_OK(sluice_cache_create(NULL, &options, &cache, &test_error));
    return cache;
}

static bool save(void *state)
{
    trial *t = state;
    const sluice_source lineage = test_source_lineage(&t->source);
    sluice_dataset *dataset;
    CHECK_OK(sluice_persist(create_cache(), &lineage, SLUICE_NONE, &dataset, &test_error));
    CHECK_OK(sluice_dataset_save_uncompressed(dataset, t->path, NULL, &test_error));
    return true;
}

static double milliseconds_since(uint64_t start)
{
    return (double)(sl_os_now() - start) / 1e6;
}

static double sum_every_column(const trial *t, sluice_dataset *dataset)
{
    const uint64_t start = sl_os_now();
    sluice_query *query;
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &query, &test_error));
    for (size_t i = 1; i < COLUMNS; i++)
        sluice_query_aggregate(query, t->source.names[i], SLUICE_SUM_64,
                               sluice_column_at(query, i));
    CHECK_OK(sluice_query_prepare(query, &test_error));
    sluice_scan *scan;
    struct ArrowArray sums;
    CHECK_OK(sluice_scan_open(dataset, query, NULL, &scan, &test_error));
    CHECK_OK(sluice_scan_next(scan, &sums, &test_error));
    for (size_t i = 1; i < COLUMNS; i++)
        CHECK_EQ(*(const int64_t *)sums.children[i - 1]->buffers[1], t->sums[i]);
    sums.release(&sums);
    sluice_scan_release(scan);
    sluice_query_release(query);
    return milliseconds_since(start);
}

static bool measure(void *state)
{
    const trial *t = state;
    sluice_cache *cache = create_cache();
    sluice_dataset *dataset;
    const double before = status_mib("RssAnon:");
    const uint64_t start = sl_os_now();
    CHECK_OK((t->maps ? sluice_dataset_map : sluice_dataset_open)(
        cache, t->path, SLUICE_MEMORY_AND_DISK, &dataset, &test_error));
    const double open = milliseconds_since(start), first = sum_every_column(t, dataset);
    double later = first;
    for (int i = 0; i < SCANS; i++) {
        const double scan = sum_every_column(t, dataset);
        later = scan < later ? scan : later;
    }
    const double own = status_mib("RssAnon:") - before;
    const bool met = !t->maps || (open <= OPEN_TARGET_MS && own <= PRIVATE_TARGET);
    printf("  %-6s  open %5.2f ms   first scan %7.1f ms   later %6.1f ms   private %7.1f MiB%s\n",
           t->maps ? "mapped" : "read", open, first, later, own, met ? "" : "   MISSED");
    return met;
}

static bool compare(size_t partitions)
{
    trial t = {.source = {.partitions = partitions,
                          .rows = (int64_t)BATCHES * SLUICE_BATCH_ROWS,
                          .columns = COLUMNS,
                          .bits = 32}};
    test_source_init(&t.source);
    for (size_t i = 1; i < COLUMNS; i++)
        t.sums[i] = test_source_sum(&t.source, i, 0, (int64_t)partitions * t.source.rows);
    snprintf(t.path, sizeof t.path, "%s/sluice-mapped-%d", sl_os_temporary_directory(), getpid());
    CHECK(in_own_process(save, &t));
    struct stat found;
    CHECK_EQ(stat(t.path, &found), 0);
    printf("A file of %.0f MiB\n", (double)found.st_size / (1 << 20));
    bool met = in_own_process(measure, &t);
    t.maps = true;
    met &= in_own_process(measure, &t);
    CHECK_EQ(unlink(t.path), 0);
    test_source_free(&t.source);
    return met;
}

int main(void)
{
    bool met = true;
    for (size_t partitions = 1; partitions <= 64; partitions *= 8)
        met &= compare(partitions);
    return !met;
}
