/* What small appends cost, and how the dataset that they leave compares with one build of the same
 * rows. Times are of one thread's CPU. The exit status is 1 if it is over a quarter larger or
 * slower.
 *
 *     sluice_bench_appends [APPENDS [ROWS]]
 */
#define _POSIX_C_SOURCE 200809L
#include "columnar/base/context.h"
#include "tests/support/arrays.h"
#include "tests/support/check.h"

#include <sluice/sluice.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PAGES = 5000, PAGE_SIZE = 48, QUARTERS = 4, REPEATS = 200 };
static const double most_ratio = 1.25;

static char pages[PAGES][PAGE_SIZE];

static double cpu_seconds(void)
{
    struct timespec now;
    CHECK_EQ(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now), 0);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t mix(uint64_t word)
{
    word *= UINT64_C(0x9e3779b97f4a7c15);
    return (word ^ word >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 16;
}

/* Rows of a web log, which follow from their numbers. */
static struct ArrowArrayStream log_rows(size_t first, size_t rows)
{
    int64_t *times = test_calloc(rows, sizeof *times), *sizes = test_calloc(rows, sizeof *sizes);
    const char **visited = test_calloc(rows, sizeof *visited);
    for (size_t row = 0; row < rows; row++) {
        const uint64_t random = mix(first + row);
        times[row] = (int64_t)((first + row) * 10 + random % 10);
        sizes[row] = (int64_t)(random >> 8 & 0xFFFF);
        visited[row] = pages[(random >> 24) % PAGES];
    }
    const test_array columns[] = {test_fixed("time", "l", sizeof *times, times, NULL, rows),
                                  test_fixed("size", "l", sizeof *sizes, sizes, NULL, rows),
                                  test_strings("page", visited, rows)};
    free(times);
    free(sizes);
    free((void *)visited);
    return test_stream_of(test_table(columns, SL_COUNT(columns)));
}

static sluice_dataset *build(sluice_cache *cache, size_t rows, double *seconds)
{
    struct ArrowArrayStream stream = log_rows(0, rows);
    sluice_dataset *dataset;
    const double start = cpu_seconds();
    CHECK_OK(sluice_persist_stream(cache, &stream, SLUICE_MEMORY_ONLY, &dataset, &test_error));
    CHECK_OK(sluice_dataset_count(dataset, NULL, NULL, &test_error));
    *seconds = cpu_seconds() - start;
    return dataset;
}

static double append(sluice_dataset *dataset, size_t first, size_t rows)
{
    struct ArrowArrayStream stream = log_rows(first, rows);
    const double start = cpu_seconds();
    CHECK_OK(sluice_dataset_append(dataset, &stream, NULL, &test_error));
    return cpu_seconds() - start;
}

static sluice_dataset_storage storage_of(sluice_dataset *dataset)
{
    sluice_report *report;
    CHECK_OK(sluice_dataset_report(dataset, &report, &test_error));
    const sluice_dataset_storage storage = *sluice_report_dataset(report, 0);
    sluice_report_release(report);
    return storage;
}

typedef enum question { SUM, FILTER, GROUP, QUESTIONS } question;
static const char *const question_names[] = {"sum", "filter on text", "group by text"};

static sluice_query *make_query(const sluice_dataset *dataset, question which)
{
    sluice_query *q;
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &q, &test_error));
    const sluice_expr page = which == SUM ? NULL : sluice_column(q, "page");
    if (which == FILTER)
        sluice_query_filter(q, sluice_binary(q, page, SLUICE_CONTAINS, sluice_string(q, "7a", 2)));
    if (which == GROUP)
        sluice_query_group_by(q, NULL, page);
    sluice_query_aggregate(q, "total", SLUICE_SUM_64, sluice_column(q, "size"));
    CHECK_OK(sluice_query_prepare(q, &test_error));
    return q;
}

/* Gives a digest of the totals, in any order. */
static uint64_t run(sluice_dataset *dataset, const sluice_query *query, double *best)
{
    uint64_t digest = 0;
    sluice_scan *scan;
    const double start = cpu_seconds();
    CHECK_OK(sluice_scan_open(dataset, query, NULL, &scan, &test_error));
    for (struct ArrowArray array;; array.release(&array)) {
        CHECK_OK(sluice_scan_next(scan, &array, &test_error));
        if (!array.release)
            break;
        for (int64_t row = 0; row < array.length; row++)
            digest += mix((uint64_t)test_int64_at(array.children[array.n_children - 1], row, 8));
    }
    sluice_scan_release(scan);
    const double seconds = cpu_seconds() - start;
    *best = SL_MIN(*best, seconds);
    return digest;
}

static bool print_ratio(const char *name, double one, double many, const char *unit)
{
    printf("%-16s %10.1f %10.1f %-3s %6.2f\n", name, one, many, unit, many / one);
    return many <= one * most_ratio;
}

static bool compare(sluice_dataset *one, sluice_dataset *many)
{
    const sluice_dataset_storage of_one = storage_of(one), of_many = storage_of(many);
    printf("\n%-16s %10s %10s %10s\n", "", "one build", "appended", "ratio");
    (void)print_ratio("batches", (double)of_one.batches, (double)of_many.batches, "");
    bool is_close = print_ratio("memory", (double)of_one.memory_bytes / 1024,
                                (double)of_many.memory_bytes / 1024, "KiB");
    for (int which = 0; which < QUESTIONS; which++) {
        sluice_query *query = make_query(one, (question)which);
        double best[2] = {1e9, 1e9};
        for (int i = 0; i < REPEATS; i++)
            CHECK_EQ(run(one, query, &best[0]), run(many, query, &best[1]));
        is_close &= print_ratio(question_names[which], best[0] * 1e6, best[1] * 1e6, "us");
        sluice_query_release(query);
    }
    return is_close;
}

static double drop_before(sluice_dataset *dataset, size_t row)
{
    sluice_query *q;
    const double start = cpu_seconds();
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &q, &test_error));
    sluice_query_filter(
        q, sluice_binary(q, sluice_column(q, "time"), SLUICE_LT, sluice_int(q, (int64_t)row * 10)));
    CHECK_OK(sluice_query_prepare(q, &test_error));
    CHECK_OK(sluice_dataset_drop_before(dataset, q, &test_error));
    sluice_query_release(q);
    return cpu_seconds() - start;
}

/* Turns the window over once. */
static void roll(sluice_dataset *dataset, size_t appends, size_t rows)
{
    double appending = 0, dropping = 0;
    for (size_t i = 0; i < appends; i++) {
        appending += append(dataset, (appends + i) * rows, rows);
        dropping += drop_before(dataset, (i + 1) * rows);
    }
    const sluice_dataset_storage storage = storage_of(dataset);
    CHECK_EQ(storage.rows, appends * rows);
    printf("\nas a window: %.0f us for an append, %.0f us for a drop, then %.1f KiB in %zu "
           "partitions\n",
           appending / (double)appends * 1e6, dropping / (double)appends * 1e6,
           (double)storage.memory_bytes / 1024, storage.partitions);
}

int main(int count, char **arguments)
{
    const size_t appends = count > 1 ? strtoul(arguments[1], NULL, 10) : 2000;
    const size_t rows = count > 2 ? strtoul(arguments[2], NULL, 10) : 200;
    CHECK(appends >= QUARTERS && rows > 0);
    for (size_t i = 0; i < PAGES; i++)
        (void)snprintf(pages[i], PAGE_SIZE, "/shop/aisle-%zu/item-%x", i % 40, (unsigned)mix(i));
    sluice_cache *cache;
    double building, nothing, quarters[QUARTERS] = {0};
    CHECK_OK(sluice_cache_create(NULL, NULL, &cache, &test_error));
    sluice_dataset *one = build(cache, appends * rows, &building),
                   *many = build(cache, 0, &nothing);
    for (size_t i = 0; i < appends; i++)
        quarters[i * QUARTERS / appends] += append(many, i * rows, rows);

    printf("%zu appends of %zu rows, in ms for each quarter of them:", appends, rows);
    for (size_t i = 0; i < QUARTERS; i++)
        printf(" %.1f", quarters[i] * 1e3);
    printf("\none build of them all: %.1f ms\n", building * 1e3);
    const bool is_close = compare(one, many);
    roll(many, appends, rows);
    sluice_dataset_release(one);
    sluice_dataset_release(many);
    sluice_cache_release(cache);
    return !is_close;
}
