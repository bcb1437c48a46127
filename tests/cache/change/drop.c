/* The rolling window. */
#include "columnar/base/context.h"
#include "tests/cache/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void check_saved_copy(rig *r, const model *m)
{
    model copy = *m;
    CHECK_OK(sluice_dataset_save(m->dataset, r->saved_path, NULL, &test_error));
    CHECK_OK(sluice_dataset_open(r->cache, r->saved_path, SLUICE_MEMORY_ONLY, &copy.dataset,
                                 &test_error));
    CHECK_OK(model_everything(&copy));
    sluice_dataset_release(copy.dataset);
}

Test(drop, outlasts_a_recompute_a_change_of_level_and_a_refresh)
{
    const sluice_level levels[] = {SLUICE_MEMORY_ONLY, SLUICE_DISK_ONLY, SLUICE_NONE};
    for (size_t i = 0; i < 2 * SL_COUNT(levels); i++) {
        rig r = {.source = {.partitions = 3, .rows = 2000}, .threads = 1 + i % 3};
        rig_open(&r);
        model m = model_of_source(&r, levels[i / 2]);
        if (i % 2)
            CHECK_OK(model_count(&m));
        const size_t opens = r.source.opens;
        CHECK_OK(model_append(&m, 1000, 3000));
        CHECK_OK(model_drop(&m, 0, 2500));
        CHECK_OK(model_drop(&m, 2, 20000));
        CHECK_OK(model_drop(&m, 0, 100));
        CHECK_EQ(r.source.opens, opens);
        CHECK_OK(model_everything(&m));
        (void)sluice_cache_set_limits(r.cache, 1, 1, NULL);
        CHECK_OK(model_everything(&m));
        CHECK_OK(sluice_cache_set_limits(r.cache, 0, 0, &test_error));
        CHECK_OK(sluice_dataset_persist(m.dataset, SLUICE_OFF_HEAP, &test_error));
        CHECK_OK(model_everything(&m));
        CHECK_OK(sluice_dataset_refresh(m.dataset, &test_error));
        CHECK_OK(model_everything(&m));
        CHECK_EQ(dataset_storage(m.dataset).rows, m.count);
        check_saved_copy(&r, &m);
        model_close(&m);
        rig_close(&r);
    }
}

Test(drop, reads_only_one_column_of_the_batch_at_its_edge)
{
    rig r = {.source.rows = 4 * BATCH};
    rig_open(&r);
    model m = {.dataset = rig_persist_stream(&r, SLUICE_DISK_ONLY), .source = &r.source};
    model_add(&m, 0, r.source.rows);
    CHECK_OK(model_count(&m));
    const uint64_t disk_bytes = dataset_storage(m.dataset).disk_bytes;
    const size_t reads = test_system.reads;
    CHECK_OK(model_drop(&m, 0, 2 * BATCH + 5));
    cr_assert_leq(test_system.reads - reads, 1);
    cr_assert_leq(dataset_storage(m.dataset).disk_bytes, disk_bytes * 51 / 100);

    sluice_estimate rows;
    CHECK_OK(sluice_dataset_statistics(m.dataset, &rows, NULL, &test_error));
    cr_assert(rows.is_exact && rows.count == m.count);
    CHECK_OK(model_everything(&m));
    CHECK_OK(sluice_dataset_persist(m.dataset, SLUICE_MEMORY_ONLY, &test_error));
    CHECK_OK(model_drop(&m, 0, INT64_MAX));
    CHECK_EQ(cache_storage(r.cache).memory_bytes, 0);
    CHECK_OK(model_everything(&m));
    model_close(&m);
    rig_close(&r);
}

Test(drop, stores_no_batch_that_is_gone_when_the_rest_is_recomputed)
{
    rig r = {.source = {.partitions = 2, .rows = 2 * BATCH}};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_count(&m));
    CHECK_OK(model_drop(&m, 0, 3 * BATCH + 1));
    (void)sluice_cache_shrink(r.cache, UINT64_MAX);
    CHECK_OK(model_rows(&m));
    CHECK_EQ(r.source.opens, 3);
    CHECK_EQ(dataset_storage(m.dataset).batches, 1);
    model_close(&m);
    rig_close(&r);
}

Test(drop, leaves_nulls_and_rows_that_are_appended_later)
{
    rig r = {.source = {.rows = 3000, .is_uneven = true}};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_append(&m, 3000, 100));
    CHECK_OK(drop_below(&m, 1, INT64_MAX));
    size_t kept = 0;
    for (size_t i = 0; i < m.count; i++)
        if (test_source_value(&r.source, m.ids[i], 1) == 0)
            m.ids[kept++] = m.ids[i];
    cr_assert(kept > 0 && kept < m.count);
    m.count = kept;
    CHECK_OK(model_append(&m, 3100, 100));
    CHECK_EQ(dataset_storage(m.dataset).partitions, 2); /* merged with rows that are gone */
    CHECK_OK(model_everything(&m));
    model_close(&m);
    rig_close(&r);
}

Test(drop, leaves_an_open_scan_its_rows_and_frees_them_afterwards)
{
    rig r = {.source.rows = 3 * BATCH};
    rig_open(&r);
    model m = {.dataset = rig_persist_stream(&r, SLUICE_MEMORY_ONLY), .source = &r.source};
    model_add(&m, 0, r.source.rows);
    CHECK_OK(model_append(&m, -100, 100));
    CHECK_OK(model_count(&m));
    model before = model_copy(&m), child = m;
    sluice_scan *scan;
    CHECK_OK(model_derive(&m, r.cache, SLUICE_DISK_ONLY, &child.dataset));
    CHECK_OK(model_count(&child));
    CHECK_OK(sluice_scan_open(m.dataset, NULL, NULL, &scan, &test_error));

    CHECK_OK(model_drop(&m, 0, 2 * BATCH + 7));
    child.count = m.count;
    CHECK_OK(model_everything(&m));
    CHECK_OK(model_rows(&child));
    CHECK_OK(model_rest(&before, scan, 0));
    CHECK_EQ(dataset_storage(m.dataset).batches, 3);
    sluice_scan_release(scan);
    CHECK_EQ(dataset_storage(m.dataset).batches, 1);
    CHECK_EQ(dataset_storage(m.dataset).partitions, 1);
    sluice_dataset_release(child.dataset);
    model_clear(&before);
    model_close(&m);
    rig_close(&r);
}

Test(drop, refuses_the_ids_of_its_rows_and_no_others)
{
    rig r = {.source = {.partitions = 2, .rows = 1000}};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_append(&m, 0, 1000));
    CHECK_OK(model_append(&m, 1400, 200));
    uint64_t *row_ids = test_calloc(m.count, sizeof *row_ids);
    CHECK_OK(read_row_ids(&m, row_ids));
    CHECK_OK(drop_below(&m, 0, 1500));
    CHECK_OK(model_taken(&m, row_ids, (const size_t[]){1500, 1999, 3100}, 3));
    const size_t dropped[] = {0, 1499, 2000, 3099};
    for (size_t i = 0; i < 2 * SL_COUNT(dropped); i++) {
        const size_t places[] = {3199, dropped[i / 2], 3199};
        CHECK_STATUS(model_taken(&m, row_ids, places + i % 2, 2), SLUICE_SOURCE_CHANGED);
        cr_assert(strstr(test_error.message, "has been dropped"));
    }
    free(row_ids);
    model_close(&m);
    rig_close(&r);
}

Test(drop, with_appends_goes_on_for_ever_in_the_same_space)
{
    const int64_t pieces[] = {300, 9000};
    for (size_t i = 0; i < SL_COUNT(pieces); i++) {
        const int64_t piece = pieces[i], window = 12 * piece, rounds = 8 * BATCH / piece;
        rig r = {.source = {.rows = 10, .columns = 2}};
        rig_open(&r);
        model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
        uint64_t most[2] = {0}, scratch[2] = {0};
        size_t partitions = 0;
        for (int64_t round = 1; round <= rounds; round++) {
            CHECK_OK(append_ids(&m, round * piece, piece));
            CHECK_OK(drop_below(&m, 0, (round + 1) * piece - window));
            const sluice_dataset_storage storage = dataset_storage(m.dataset);
            const int half = round > rounds / 2;
            most[half] = SL_MAX(most[half], storage.memory_bytes);
            scratch[half] = SL_MAX(scratch[half], sluice_context_scratch(r.context));
            partitions = SL_MAX(partitions, storage.partitions);
        }
        cr_assert_leq(most[1], most[0] + most[0] / 8);
        cr_assert_leq(scratch[1], scratch[0] + scratch[0] / 8);
        cr_assert_leq(partitions, 8);
        model_clear(&m);
        model_add(&m, (rounds + 1) * piece - window, window);
        CHECK_OK(model_everything(&m));
        model_close(&m);
        rig_close(&r);
    }
}

/* A stray row, from the far future, comes with each piece. */
Test(drop, frees_the_batches_that_a_few_rows_stay_in)
{
    enum { FUTURE = 1 << 30 };
    const int64_t pieces[] = {7000, 2 * BATCH + 500};
    for (size_t i = 0; i < SL_COUNT(pieces); i++) {
        const int64_t piece = pieces[i], rounds = 6 * BATCH / piece + 1;
        rig r = {.source = {.rows = 10, .columns = 2}};
        rig_open(&r);
        model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
        for (int64_t round = 0; round < rounds; round++) {
            test_array rows = test_source_rows(&r.source, round * piece, 1, (size_t)piece);
            model_add(&m, round * piece, piece);
            m.ids[m.count - 5] = FUTURE + round;
            for (size_t column = 0; column < r.source.columns; column++)
                ((int64_t *)rows.array.children[column]->buffers[1])[piece - 5] =
                    test_source_value(&r.source, FUTURE + round, column);
            struct ArrowArrayStream stream = test_stream_of(rows);
            CHECK_OK(sluice_dataset_append(m.dataset, &stream, NULL, &test_error));
        }
        const size_t stray = 10 + (size_t)piece - 5;
        model before = model_copy(&m);
        uint64_t *row_ids = test_calloc(m.count, sizeof *row_ids);
        CHECK_OK(read_row_ids(&m, row_ids));
        CHECK_OK(model_append(&m, rounds * piece, 40000));
        CHECK_OK(model_append(&m, rounds * piece + 40000, 40000));
        CHECK_OK(model_drop(&m, 0, rounds * piece + 79999));

        const uint64_t last_batches = (uint64_t)BATCH * 4;
        cr_assert_lt(dataset_storage(m.dataset).memory_bytes, last_batches);
        CHECK_EQ(dataset_storage(m.dataset).rows, rounds + 1);
        CHECK_OK(model_taken(&before, row_ids, &stray, 1));
        CHECK_STATUS(model_taken(&before, row_ids, &(size_t){stray - 1}, 1), SLUICE_SOURCE_CHANGED);
        CHECK_OK(model_everything(&m));
        free(row_ids);
        model_clear(&before);
        model_close(&m);
        rig_close(&r);
    }
}

static sluice_status drop_where(sluice_dataset *dataset, sluice_operator op, const char *text)
{
    sluice_query *q;
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &q, &test_error));
    const sluice_expr value = text ? sluice_string(q, text, strlen(text)) : sluice_null(q);
    sluice_query_filter(q, sluice_binary(q, sluice_column_at(q, 0), op, value));
    CHECK_OK(sluice_query_prepare(q, &test_error));
    const sluice_status status = sluice_dataset_drop_before(dataset, q, &test_error);
    sluice_query_release(q);
    return status;
}

Test(drop, takes_strings_but_no_other_filter_and_no_ordered_dictionary)
{
    static const char *const days[] = {"a long name of day 1", "a long name of day 2",
                                       "a long name of day 3"};
    rig r = {0};
    rig_open(&r);
    for (int is_ordered = 0; is_ordered < 2; is_ordered++) {
        test_array column = test_fixed("day", "c", 1, (const int8_t[]){2, 0, 1, 0}, NULL, 4);
        test_set_dictionary(&column, test_strings("", days, 3));
        column.schema.flags |= is_ordered ? ARROW_FLAG_DICTIONARY_ORDERED : 0;
        struct ArrowArrayStream stream = test_stream_of(test_table(&column, 1));
        sluice_dataset *dataset;
        uint64_t rows;
        CHECK_OK(
            sluice_persist_stream(r.cache, &stream, SLUICE_MEMORY_ONLY, &dataset, &test_error));
        CHECK_STATUS(drop_where(dataset, SLUICE_EQ, days[1]), SLUICE_INVALID);
        CHECK_STATUS(drop_where(dataset, SLUICE_LT, NULL), SLUICE_INVALID);
        CHECK_STATUS(sluice_dataset_drop_before(dataset, NULL, &test_error), SLUICE_INVALID);
        for (size_t i = 0; i < 3; i++)
            CHECK_STATUS(drop_where(dataset, SLUICE_LT, days[(i + 1) % 3]),
                         is_ordered ? SLUICE_UNSUPPORTED : SLUICE_OK);
        CHECK_OK(sluice_dataset_count(dataset, NULL, &rows, &test_error));
        CHECK_EQ(rows, is_ordered ? 4 : 1);
        sluice_dataset_release(dataset);
    }
    rig_close(&r);
}
