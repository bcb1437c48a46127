/* Reading only the columns that queries name. */
#include "columnar/base/context.h"
#include "tests/cache/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(by_column, a_count_reads_no_column_and_each_query_adds_its_own)
{
    rig r = {.source.columns = 500};
    rig_open(&r);
    test_folder folder = TEST_FOLDER(&r.source, true);
    test_folder_write(&folder, 'a', 0, BATCH + 100);
    test_folder_write(&folder, 'b', 100000, 100);
    model m = model_of_folder(&r, &folder, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_count(&m));
    CHECK_EQ(folder.columns_opened, 0);
    for (size_t round = 0; round < 6; round++)
        CHECK_OK(model_sum(&m, 499 - round % 3 * 7));
    CHECK_OK(model_count(&m));
    CHECK_EQ(folder.opens, 2 * 4);
    CHECK_EQ(folder.columns_opened, 2 * 3);

    const sluice_dataset_storage storage = dataset_storage(m.dataset);
    cr_assert(storage.partitions_cached == 2 && storage.recomputes == 0);
    CHECK_EQ(storage.raw_bytes, 3 * m.count * sizeof(int64_t));
    CHECK_EQ(column_storage(m.dataset, 1).encoded_bytes, 0);
    sluice_estimate rows;
    sluice_statistics *columns = test_calloc(500, sizeof *columns);
    CHECK_OK(sluice_dataset_statistics(m.dataset, &rows, columns, &test_error));
    cr_assert(rows.is_exact && rows.count == m.count);
    cr_assert(columns[492].bounds_are_exact && columns[492].distinct.count > 30000);
    cr_assert(!columns[0].has_bounds && !columns[0].nulls.is_exact);
    free(columns);
    model_close(&m);
    rig_close(&r);
}

Test(by_column, columns_of_different_times_spill_move_and_are_saved_together)
{
    const uint64_t budgets[] = {0, 24 * KIB, 1};
    for (size_t i = 0; i < SL_COUNT(rig_levels) * SL_COUNT(budgets); i++) {
        rig r = {
            .source.columns = 4, .budget = budgets[i % 3], .directories = 3, .threads = 1 + i % 2};
        rig_open(&r);
        test_folder folder = TEST_FOLDER(&r.source, true);
        test_folder_write(&folder, 'a', 0, 2000);
        test_folder_write(&folder, 'b', 5000, 3000);
        model m = model_of_folder(&r, &folder, rig_levels[i / 3]);
        CHECK_OK(model_sum(&m, 2));
        CHECK_OK(sluice_dataset_persist(m.dataset, rig_levels[(i + 4) % SL_COUNT(rig_levels)],
                                        &test_error));
        CHECK_OK(model_sum(&m, 3));

        model saved = m;
        CHECK_OK(sluice_dataset_save(m.dataset, r.saved_path, NULL, &test_error));
        CHECK(r.budget || folder.columns_opened == 2 * r.source.columns);
        CHECK_OK(
            sluice_dataset_open(r.cache, r.saved_path, SLUICE_NONE, &saved.dataset, &test_error));
        CHECK_OK(model_rows(&saved));
        sluice_dataset_release(saved.dataset);
        (void)sluice_cache_shrink(r.cache, UINT64_MAX);
        CHECK_OK(model_everything(&m));
        model_close(&m);
        rig_close(&r);
    }
}

static bool stop_after_a_batch(void *state, const sluice_progress *progress)
{
    (void)state;
    return progress->rows_built == 0;
}

Test(by_column, adding_a_column_can_be_cancelled_and_keeps_the_others)
{
    const sluice_action_options cancelling = {.progress = stop_after_a_batch};
    rig r = {0};
    rig_open(&r);
    test_folder folder = TEST_FOLDER(&r.source, true);
    test_folder_write(&folder, 'a', 0, 3 * BATCH);
    model m = model_of_folder(&r, &folder, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_sum(&m, 1));
    m.options = &cancelling;
    CHECK_STATUS(model_sum(&m, 0), SLUICE_CANCELLED);
    m.options = NULL;
    CHECK_EQ(folder.open_streams, 0);
    CHECK_OK(model_statistics(&m));
    CHECK_OK(model_sum(&m, 1));
    CHECK_EQ(folder.opens, 2);
    CHECK_OK(model_everything(&m));
    CHECK_EQ(folder.columns_opened, 4);
    model_close(&m);
    rig_close(&r);
}

Test(by_column, a_column_that_is_added_shares_a_dictionary_too)
{
    rig r = {.source = {.bits = 40, .period = 20000}};
    rig_open(&r);
    test_folder folder = TEST_FOLDER(&r.source, true);
    test_folder_write(&folder, 'a', 0, 3 * BATCH);
    model m = model_of_folder(&r, &folder, SLUICE_MEMORY_ONLY);
    for (size_t column = 1; column < 3; column++) {
        sluice_report *report;
        CHECK_OK(model_sum(&m, column));
        CHECK_OK(sluice_dataset_report(m.dataset, &report, &test_error));
        cr_assert(strstr(sluice_report_column(report, 0, column)->encodings, "shared"));
        sluice_report_release(report);
    }
    CHECK_OK(model_rows(&m));
    model_close(&m);
    rig_close(&r);
}

/* With this little scratch, a batch of all the columns has under 53,000 rows. */
Test(by_column, batches_are_split_for_columns_that_are_too_heavy_for_them)
{
    for (uint32_t way = 0; way < 3; way++) {
        rig r = {.source = {.columns = 40, .bits = 4}, .scratch_limit = 256 * MIB, .threads = way};
        rig_open(&r);
        test_folder folder = TEST_FOLDER(&r.source, true);
        test_folder_write(&folder, 'a', 0, BATCH + 100);
        test_folder_write(&folder, 'b', 100000, 100);
        model m = model_of_folder(&r, &folder, SLUICE_MEMORY_ONLY);
        uint64_t *row_ids = test_calloc(m.count, sizeof *row_ids);
        CHECK_OK(read_row_ids(&m, row_ids));
        CHECK_EQ(dataset_storage(m.dataset).batches, 3);

        /* This scan is past the batch that will be split. */
        sluice_query *query;
        sluice_scan *scan;
        struct ArrowArray array;
        CHECK_OK(sluice_query_create(sluice_dataset_schema(m.dataset), &query, &test_error));
        sluice_query_select(query, NULL, sluice_column(query, "id"));
        CHECK_OK(sluice_query_prepare(query, &test_error));
        CHECK_OK(sluice_scan_open(m.dataset, query, &(sluice_action_options){.threads = 1}, &scan,
                                  &test_error));
        CHECK_OK(sluice_scan_next(scan, &array, &test_error));
        array.release(&array);

        const size_t places[] = {BATCH - 1, BATCH + 1, 5};
        CHECK_OK(way < 2 ? model_taken(&m, row_ids, places, 2 + way) : model_rows(&m));
        CHECK_OK(sluice_scan_next(scan, &array, &test_error));
        CHECK_EQ(array.length, 100);
        CHECK_EQ(test_int64_at(array.children[0], 0, sizeof(int64_t)), BATCH);
        array.release(&array);
        sluice_scan_release(scan);
        sluice_query_release(query);
        CHECK_OK(model_sum(&m, 0));
        CHECK_EQ(dataset_storage(m.dataset).batches, 4);
        CHECK_OK(model_statistics(&m));
        free(row_ids);
        model_close(&m);
        rig_close(&r);
    }
}
