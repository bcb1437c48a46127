/* Queries that select a few rows, or many, of a column with a large shared dictionary. */
#include "columnar/format/batch.h"
#include "columnar/query/executor/executor.h"
#include "tests/columnar/format/sharing.h"
#include "tests/columnar/readings.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 65000, SIZE = 64, DIGITS = 8 };
typedef enum purpose { GROUPS, DISTINCT, VALUES, COMPUTED } purpose;

/* Each row has a name of its own, which begins with its number. */
static char names[ROWS][SIZE + 1];
static const char *strings[ROWS];
static int64_t expected[ROWS + 1]; /* how often each was selected, and then NULL */

static readings table;
static encoded made;
static sl_pool pool;
static sl_chunk_bytes chunk;
static sluice_query *query;

static void start(purpose of)
{
    uint64_t random = 1;
    for (size_t row = 0; row < ROWS; row++) {
        const unsigned long long a = next_random(&random), b = next_random(&random);
        (void)snprintf(names[row], sizeof *names, "%0*zu/a/long/way/down/%llx/%llx", DIGITS, row, a,
                       b);
        strings[row] = row % 13 ? names[row] : NULL;
    }
    const test_array column = test_strings("x", strings, ROWS);
    table = (readings){.arrow = test_table(&column, 1)};
    encoded_make(&made, &table, SLUICE_ISA_BEST, 0);
    chunk = share_chunk(made.batches[0], &pool);
    cr_assert_not_null(chunk.data);
    CHECK_OK(sluice_query_create(made.schema, &query, &test_error));
    const sluice_expr x = sluice_column_at(query, 0);
    if (of == GROUPS) {
        sluice_query_group_by(query, NULL, x);
        sluice_query_aggregate(query, "n", SLUICE_COUNT, sluice_bool(query, true));
    } else if (of == DISTINCT) {
        sluice_query_aggregate_by(query, "n", "count_distinct", &x, 1);
    } else if (of == VALUES) {
        sluice_query_select(query, NULL, x);
    } else {
        sluice_query_select(query, "x", sluice_call(query, "fill_null", (sluice_expr[]){x, x}, 2));
    }
    CHECK_OK(sluice_query_prepare(query, &test_error));
}

static void stop(void)
{
    sluice_query_release(query);
    sl_pool_free(made.context, &pool);
    encoded_free(&made);
    readings_free(&table);
}

/* `count` rows from `first`, `step` apart. */
typedef struct comb {
    size_t first, count, step;
} comb;

static const comb near = {7000, 1000, 1}, overlapping = {7500, 300, 3}, few = {5, 40, 1499},
                  scattered = {1, 1500, 39}, all = {0, ROWS, 1};

static sluice_status fetch(const sl_call *call, void *state, uint32_t column, sl_chunk_bytes *bytes)
{
    (void)call, (void)column;
    *bytes = chunk;
    bytes->dictionary.data = state;
    return SLUICE_OK;
}

/* The dictionary is in place only during the call. */
static sluice_status add(sluice_executor *executor, comb rows)
{
    uint8_t bits[SLUICE_BATCH_ROWS / 8] = {0};
    for (size_t i = 0, row = rows.first; i < rows.count; i++, row += rows.step) {
        sl_bit_put(bits, row, true);
        expected[strings[row] ? row : ROWS]++;
    }
    const sl_call call = sl_call_on(made.context, &test_error);
    const size_t size = chunk.dictionary.size;
    sl_view view = sl_batch_view(made.batches[0]);
    view.fetch = fetch;
    view.state = memcpy(test_calloc(1, size), chunk.dictionary.data, size);
    const sluice_status status =
        sl_executor_add(&call, executor, &view, &(sl_restriction){.bits = bits});
    free(view.state);
    return status;
}

/* Crosses a result's rows off. */
static void check_rows(const struct ArrowArray *array)
{
    const struct ArrowArray *x = array->children[0];
    for (int64_t i = 0; i < array->length; i++) {
        size_t row = ROWS;
        if (test_is_valid(x, i)) {
            const char *text =
                (const char *)x->buffers[2] + *(const int32_t *)test_value_at(x, i, 4);
            char digits[DIGITS + 1] = "";
            row = strtoul(memcpy(digits, text, DIGITS), NULL, 10);
            CHECK(row < ROWS && test_string_is(x, i, names[row]));
        }
        if (array->n_children > 1)
            CHECK_EQ(test_int64_at(array->children[1], i, 8), expected[row]);
        expected[row] = array->n_children > 1 ? 0 : expected[row] - 1;
    }
}

static void check_count(const struct ArrowArray *array)
{
    int64_t distinct = 0;
    for (size_t row = 0; row < ROWS; row++)
        distinct += expected[row] > 0;
    CHECK_EQ(test_int64_at(array->children[0], 0, 8), distinct);
    memset(expected, 0, sizeof expected);
}

static sluice_status check_result(sluice_executor *executor, purpose of)
{
    SL_TRY(sluice_executor_finish(executor, &test_error));
    for (struct ArrowArray array;; array.release(&array)) {
        SL_TRY(sluice_executor_next(executor, &array, &test_error));
        if (!array.release)
            break;
        (of == DISTINCT ? check_count : check_rows)(&array);
    }
    for (size_t row = 0; row <= ROWS; row++)
        CHECK_EQ(expected[row], 0);
    return SLUICE_OK;
}

/* The second selection is for the same executor, or for another that is then merged. */
static sluice_status run_on(sluice_executor *executors[2], purpose of, comb first, comb second,
                            bool merges)
{
    memset(expected, 0, sizeof expected);
    for (size_t i = 0; i < 2; i++)
        SL_TRY(sluice_executor_create(query, &executors[i], &test_error));
    SL_TRY(add(executors[0], first));
    SL_TRY(add(executors[merges], second));
    if (merges)
        SL_TRY(sl_executor_merge(&(sl_call){.error = &test_error}, executors[0], executors[1]));
    sluice_executor_release(executors[1]);
    executors[1] = NULL;
    return check_result(executors[0], of);
}

static sluice_status run(purpose of, comb first, comb second, bool merges)
{
    sluice_executor *executors[2] = {NULL, NULL};
    const sluice_status status = run_on(executors, of, first, second, merges);
    sluice_executor_release(executors[0]);
    sluice_executor_release(executors[1]);
    return status;
}

static void run_every_pair(purpose of)
{
    const comb combs[] = {near, overlapping, few, scattered, all};
    start(of);
    for (size_t i = 0; i < SL_COUNT(combs); i++)
        for (size_t j = 0; j < SL_COUNT(combs); j++) {
            CHECK_OK(run(of, combs[i], combs[j], false));
            if (of <= DISTINCT)
                CHECK_OK(run(of, combs[i], combs[j], true));
        }
    stop();
}

Test(kept, groups_are_right_from_excerpts_and_copies_in_any_order)
{
    run_every_pair(GROUPS);
}

Test(kept, distinct_counts_are_right_from_excerpts_and_copies_in_any_order)
{
    run_every_pair(DISTINCT);
}

Test(kept, values_are_right_whether_picked_remembered_or_all_decoded)
{
    run_every_pair(VALUES);
    run_every_pair(COMPUTED);
}

static size_t peak_of(purpose of, comb rows)
{
    const size_t before = made.allocator.bytes;
    made.allocator.peak = before;
    CHECK_OK(run(of, rows, rows, false));
    return made.allocator.peak - before;
}

Test(kept, the_dictionary_is_copied_only_for_rows_that_pay_for_it)
{
    for (purpose of = GROUPS; of <= DISTINCT; of++) {
        start(of);
        cr_assert_lt(peak_of(of, near), chunk.dictionary.size);
        cr_assert_lt(peak_of(of, few), chunk.dictionary.size);
        cr_assert_gt(peak_of(of, scattered), chunk.dictionary.size);
        stop();
    }
}

Test(kept, any_allocation_may_fail)
{
    const comb sparse = {3, 300, 5};
    for (purpose of = GROUPS; of <= COMPUTED; of++) {
        start(of);
        for (size_t nth = 1, has_failed = true; has_failed; nth++) {
            test_allocator_fail(&made.allocator, nth);
            const sluice_status status =
                of >= VALUES ? run(of, sparse, overlapping, false) : run(of, near, few, true);
            has_failed = test_allocator_failed(&made.allocator);
            CHECK_STATUS(status, has_failed ? SLUICE_NO_MEMORY : SLUICE_OK);
        }
        test_allocator_fail(&made.allocator, 0);
        stop();
    }
}
