/* Many groups on several threads: their answers, a reader that leaves early, and allocations that
 * fail on the way. ThreadSanitizer checks the rest. */
#include "tests/support/allocator.h"
#include "tests/support/arrays.h"
#include "tests/support/check.h"

#include <sluice/sluice.h>

enum { GROUPS = 140000, REPEATS = 2, ROWS = GROUPS * REPEATS, THREADS = 3 };

/* Each set of keys makes the same groups, and `number` is the group's. */
enum { NUMBER, LOW, HIGH, SCATTERED, COLUMNS };

typedef struct keys {
    size_t count, columns[2];
} keys;

static test_allocator allocator;

static sluice_dataset *make_dataset(sluice_cache *cache)
{
    static int64_t values[COLUMNS][ROWS];
    test_array columns[COLUMNS];
    for (int64_t row = 0; row < ROWS; row++) {
        const int64_t number = row * 7919 % GROUPS;
        values[NUMBER][row] = number;
        values[LOW][row] = number % 9001;
        values[HIGH][row] = number % 9973;
        values[SCATTERED][row] = number * number * number;
    }
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = test_fixed("", "l", sizeof(int64_t), values[i], NULL, ROWS);
    struct ArrowArrayStream stream = test_stream_of(test_table(columns, COLUMNS));
    sluice_dataset *dataset;
    CHECK_OK(sluice_persist_stream(cache, &stream, SLUICE_MEMORY_ONLY, &dataset, &test_error));
    CHECK_OK(sluice_dataset_count(dataset, NULL, &(uint64_t){0}, &test_error));
    return dataset;
}

/* With a `limit`, of the groups with the greatest sums. */
static sluice_query *make_query(const sluice_dataset *dataset, keys by, uint64_t limit)
{
    sluice_query *q;
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &q, &test_error));
    for (size_t i = 0; i < by.count; i++)
        sluice_query_group_by(q, NULL, sluice_column_at(q, by.columns[i]));
    sluice_query_aggregate(q, "sum", SLUICE_SUM_64, sluice_column_at(q, NUMBER));
    if (limit) {
        sluice_query *next = sluice_query_then(q);
        sluice_query_sort(next, sluice_column(next, "sum"), true);
        sluice_query_limit(next, limit);
    }
    CHECK_OK(sluice_query_prepare(q, &test_error));
    return q;
}

/* Reads up to so many arrays. If that is all of them, each of the last `groups` has come once. */
static sluice_status read_groups(sluice_dataset *dataset, const sluice_query *query, size_t arrays,
                                 int64_t groups)
{
    static bool has_come[GROUPS];
    sluice_scan *scan;
    struct ArrowArray array;
    sluice_status status = sluice_scan_open(dataset, query, NULL, &scan, &test_error);
    memset(has_come, 0, sizeof has_come);
    for (int64_t left = groups; status == SLUICE_OK && arrays-- > 0; array.release(&array)) {
        status = sluice_scan_next(scan, &array, &test_error);
        if (!array.release) {
            CHECK(status != SLUICE_OK || left == 0);
            break;
        }
        for (int64_t row = 0; row < array.length; row++, left--) {
            const int64_t sum = test_int64_at(array.children[array.n_children - 1], row, 8);
            CHECK(sum % REPEATS == 0 && sum / REPEATS >= GROUPS - groups && sum / REPEATS < GROUPS);
            CHECK(!has_come[sum / REPEATS]);
            has_come[sum / REPEATS] = true;
        }
    }
    sluice_scan_release(scan);
    return status;
}

static void check_keys(sluice_dataset *dataset, keys by, uint64_t limit)
{
    enum { FAILURES = 12 };
    sluice_query *query = make_query(dataset, by, limit);
    const int64_t groups = limit ? (int64_t)limit : GROUPS;
    const size_t held = allocator.bytes, before = allocator.fault.calls;
    CHECK_OK(read_groups(dataset, query, SIZE_MAX, groups));
    const size_t calls = allocator.fault.calls - before;
    CHECK_OK(read_groups(dataset, query, 1, groups));
    for (size_t i = 1; i <= FAILURES; i++) {
        test_allocator_fail(&allocator, calls * i / FAILURES);
        const sluice_status status = read_groups(dataset, query, SIZE_MAX, groups);
        CHECK(status == SLUICE_OK || status == SLUICE_NO_MEMORY);
        CHECK_EQ(allocator.bytes, held);
    }
    test_allocator_fail(&allocator, 0);
    sluice_query_release(query);
}

int main(void)
{
    sluice_context_options options = SLUICE_INIT(sluice_context_options);
    sluice_cache_options cache_options = SLUICE_INIT(sluice_cache_options);
    sluice_context *context;
    sluice_cache *cache;
    options.allocator = test_allocator_hooks(&allocator);
    options.disabled = SLUICE_DISABLE_DICTIONARY;
    cache_options.threads = THREADS;
    CHECK_OK(sluice_context_create(&options, &context, &test_error));
    CHECK_OK(sluice_cache_create(context, &cache_options, &cache, &test_error));
    sluice_dataset *dataset = make_dataset(cache);
    check_keys(dataset, (keys){1, {NUMBER}}, 0);
    check_keys(dataset, (keys){2, {LOW, HIGH}}, 0);
    check_keys(dataset, (keys){1, {SCATTERED}}, 0);
    check_keys(dataset, (keys){1, {SCATTERED}}, 1000);
    sluice_dataset_release(dataset);
    sluice_cache_release(cache);
    sluice_context_release(context);
    CHECK_EQ(allocator.bytes, 0);
    return 0;
}
