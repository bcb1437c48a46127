/* Queries that keep a shared dictionary's codes, and decode few of them or none. Each is run once
 * for every n, failing the nth allocation. */
#include "columnar/base/context.h"
#include "tests/cache/rig.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTITIONS = 3, ROWS = 4400, NAMES = 1100, NAME_SIZE = 40, HOT = 777, NOBODY = 5 };

/* Every name comes four times in a partition, but one takes the rows of the next two. */
static int name_of(int row)
{
    const int name = row * 7 % NAMES;
    return name == HOT + 1 || name == HOT + 2 ? HOT : name;
}

static void spell(int name, char out[NAME_SIZE])
{
    (void)snprintf(out, NAME_SIZE, "name %x of many", (unsigned)name * 2654435761u);
}

static test_array make_rows(size_t partition)
{
    char(*text)[NAME_SIZE] = test_calloc(ROWS, NAME_SIZE);
    const char *names[ROWS];
    uint64_t users[ROWS];
    for (int row = 0; row < ROWS; row++) {
        spell(name_of(row), text[row]);
        names[row] = name_of(row) == NOBODY ? NULL : text[row];
        users[row] = (partition * ROWS + (size_t)row) * UINT64_C(0x9e3779b97f4a7c15);
    }
    const test_array columns[] = {test_strings("name", names, ROWS),
                                  test_fixed("user", "L", sizeof *users, users, NULL, ROWS)};
    free(text);
    return test_table(columns, 2);
}

static sluice_status open_rows(void *state, size_t partition, struct ArrowArrayStream *stream,
                               sluice_error *error)
{
    (void)state, (void)error;
    *stream = test_stream_of(make_rows(partition));
    return SLUICE_OK;
}

typedef struct question {
    void (*build)(sluice_query *query);
    void (*check)(const struct ArrowArray *result);
} question;

static sluice_status answer(sluice_dataset *dataset, const sluice_query *query, question q)
{
    sluice_scan *scan;
    struct ArrowArray array;
    SL_TRY(sluice_scan_open(dataset, query, NULL, &scan, &test_error));
    const sluice_status status = sluice_scan_next(scan, &array, &test_error);
    sluice_scan_release(scan);
    SL_TRY(status);
    q.check(&array);
    array.release(&array);
    return SLUICE_OK;
}

static void sweep(question q)
{
    rig r = {.threads = 1};
    test_array model = make_rows(0);
    const sluice_source source = {&model.schema, PARTITIONS, .open = open_rows};
    sluice_dataset *dataset;
    sluice_report *report;
    sluice_query *query;
    rig_open(&r);
    CHECK_OK(sluice_persist(r.cache, &source, SLUICE_MEMORY_ONLY, &dataset, &test_error));
    CHECK_OK(sluice_dataset_count(dataset, NULL, &(uint64_t){0}, &test_error));
    CHECK_OK(sluice_dataset_report(dataset, &report, &test_error));
    CHECK(strstr(sluice_report_column(report, 0, 0)->encodings, "shared"));
    sluice_report_release(report);
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &query, &test_error));
    q.build(query);
    CHECK_OK(sluice_query_prepare(query, &test_error));
    size_t n = 0;
    do {
        test_allocator_fail(&r.allocator, ++n);
        const sluice_status status = answer(dataset, query, q);
        CHECK(status == SLUICE_OK ||
              (status == SLUICE_NO_MEMORY && test_allocator_failed(&r.allocator)));
    } while (test_allocator_failed(&r.allocator));
    test_allocator_fail(&r.allocator, 0);
    CHECK(n > 5);
    sluice_query_release(query);
    sluice_dataset_release(dataset);
    test_array_release(&model);
    rig_close(&r);
}

static void build_top(sluice_query *query)
{
    sluice_query_group_by(query, NULL, sluice_column(query, "name"));
    sluice_query_aggregate(query, "n", SLUICE_COUNT, sluice_column(query, "user"));
    sluice_query *next = sluice_query_then(query);
    sluice_query_sort(next, sluice_column(next, "n"), true);
    sluice_query_limit(next, 1);
}

static void check_top(const struct ArrowArray *result)
{
    char name[NAME_SIZE];
    spell(HOT, name);
    CHECK_EQ(result->length, 1);
    CHECK(test_string_is(result->children[0], 0, name));
    CHECK_EQ(test_int64_at(result->children[1], 0, 8), 3 * 4 * PARTITIONS);
}

Test(late_keys, the_top_group_has_its_name)
{
    sweep((question){build_top, check_top});
}

static void build_pairs(sluice_query *query)
{
    sluice_query_group_by(query, NULL, sluice_column(query, "name"));
    sluice_query_group_by(query, NULL, sluice_column(query, "user"));
}

static void check_pairs(const struct ArrowArray *result)
{
    const uint64_t inverse = UINT64_C(0xf1de83e19937733d);
    CHECK_EQ(result->length, PARTITIONS * ROWS);
    for (int64_t i = 0; i < result->length; i += 3) {
        const uint64_t row = (uint64_t)test_int64_at(result->children[1], i, 8) * inverse;
        char name[NAME_SIZE];
        spell(name_of((int)(row % ROWS)), name);
        CHECK(name_of((int)(row % ROWS)) == NOBODY ? !test_is_valid(result->children[0], i)
                                                   : test_string_is(result->children[0], i, name));
    }
}

Test(late_keys, a_wide_key_stays_with_its_name)
{
    sweep((question){build_pairs, check_pairs});
}

static void build_distinct(sluice_query *query)
{
    sluice_expr name = sluice_column(query, "name");
    sluice_query_aggregate_by(query, "n", "count_distinct", &name, 1);
}

static void check_distinct(const struct ArrowArray *result)
{
    CHECK_EQ(test_int64_at(result->children[0], 0, 8), NAMES - 3);
}

Test(late_keys, names_are_counted_by_their_codes)
{
    sweep((question){build_distinct, check_distinct});
}
