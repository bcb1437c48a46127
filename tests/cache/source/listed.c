/* Partitions that come, go and change. Each test runs with and without reading by column. */
#include "columnar/base/context.h"
#include "tests/cache/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { ROWS = 1500 };

typedef struct fixture {
    rig rig;
    test_folder folder;
    model model;
} fixture;

static void with_folder(void (*run)(fixture *f))
{
    for (int by_column = 0; by_column < 2; by_column++) {
        fixture f = {.folder = TEST_FOLDER(&f.rig.source, by_column)};
        rig_open(&f.rig);
        test_folder_write(&f.folder, 'b', 0, ROWS);
        test_folder_write(&f.folder, 'c', 0, 0);
        test_folder_write(&f.folder, 'd', ROWS, ROWS);
        test_folder_write(&f.folder, 'e', 2 * ROWS, ROWS);
        f.model = model_of_folder(&f.rig, &f.folder, SLUICE_MEMORY_ONLY);
        CHECK_EQ(f.folder.opens, 0);
        run(&f);
        model_close(&f.model);
        rig_close(&f.rig);
    }
}

static void refresh(fixture *f)
{
    CHECK_OK(sluice_dataset_refresh(f->model.dataset, &test_error));
    model_clear(&f->model);
    model_add_files(&f->model, &f->folder);
    f->folder.opens = 0;
}

static void come_and_go(fixture *f)
{
    model *m = &f->model;
    CHECK_OK(model_append(m, -10, 10));
    CHECK_OK(model_everything(m));
    test_folder_write(&f->folder, 'a', 50000, 7);
    test_folder_write(&f->folder, 'd', 60000, ROWS);
    test_folder_remove(&f->folder, 'e');
    CHECK_OK(model_rows(m));

    refresh(f);
    model_add(m, -10, 10);
    CHECK_OK(model_statistics(m));
    CHECK_OK(model_rows(m));
    CHECK_EQ(f->folder.opens, 2);
    CHECK_OK(model_everything(m));
    sluice_statistics columns[3];
    CHECK_OK(sluice_dataset_statistics(m->dataset, NULL, columns, &test_error));
    cr_assert(columns[0].bounds_are_exact && columns[0].nulls.is_exact);
    const sluice_dataset_storage storage = dataset_storage(m->dataset);
    cr_assert(storage.partitions == 5 && storage.partitions_cached == 5 &&
              storage.rows == m->count);

    for (int i = 0; i < TEST_FILES; i++)
        test_folder_remove(&f->folder, (char)('a' + i));
    refresh(f);
    model_add(m, -10, 10);
    CHECK_OK(model_everything(m));
}

Test(listed, a_refresh_reads_only_what_is_new_or_changed)
{
    with_folder(come_and_go);
}

static void change_unseen(fixture *f)
{
    CHECK_OK(model_sum(&f->model, 1));
    (void)sluice_cache_shrink(f->rig.cache, f->folder.reads_by_column ? 0 : UINT64_MAX);
    test_folder_write(&f->folder, 'd', 70000, ROWS);
    CHECK_STATUS(model_rows(&f->model), SLUICE_SOURCE_CHANGED);
    cr_assert(strstr(test_error.message, "partition 'd': the source changed"));
    test_folder_remove(&f->folder, 'd');
    CHECK_STATUS(model_rows(&f->model), SLUICE_SOURCE_CHANGED);
    refresh(f);
    CHECK_OK(model_everything(&f->model));
}

Test(listed, a_partition_that_changed_after_it_was_listed_is_not_read)
{
    with_folder(change_unseen);
}

static void rewrite_midway(test_folder *folder, int64_t given)
{
    if (given == 0)
        return;
    folder->before_array = NULL;
    test_folder_write(folder, 'b', 80000, folder->reads_by_column ? ROWS : 1);
}

static void change_midway(fixture *f)
{
    f->rig.source.array_rows = 100;
    f->folder.before_array = rewrite_midway;
    CHECK_STATUS(model_rows(&f->model), SLUICE_SOURCE_CHANGED);
    CHECK_EQ(dataset_storage(f->model.dataset).rows, 0);
    refresh(f);
    CHECK_OK(model_everything(&f->model));
}

Test(listed, a_partition_that_changes_while_it_is_read_leaves_no_row)
{
    with_folder(change_midway);
}

static void change_in_secret(fixture *f)
{
    CHECK_OK(model_rows(&f->model));
    (void)sluice_cache_shrink(f->rig.cache, UINT64_MAX);
    f->folder.files['d' - 'a'].first = 90000;
    CHECK_STATUS(model_rows(&f->model), SLUICE_SOURCE_CHANGED);
    refresh(f);
    CHECK_OK(model_everything(&f->model));
}

Test(listed, other_rows_under_the_same_revision_are_found_out)
{
    with_folder(change_in_secret);
}

static void refresh_beside_others(fixture *f)
{
    model *m = &f->model, before = model_copy(m), child = *m;
    uint64_t *row_ids = test_calloc(m->count, sizeof *row_ids);
    sluice_scan *scan;
    size_t seen = 0;
    CHECK_OK(model_derive(m, f->rig.cache, SLUICE_MEMORY_ONLY, &child.dataset));
    CHECK_OK(model_rows(&child));
    CHECK_OK(read_row_ids(m, row_ids));
    CHECK_OK(sluice_scan_open(m->dataset, NULL, NULL, &scan, &test_error));
    CHECK_OK(model_array(&before, scan, &seen));

    CHECK_OK(sluice_dataset_refresh(child.dataset, &test_error));
    CHECK_EQ(dataset_storage(child.dataset).rows, m->count);
    CHECK_STATUS(model_taken(m, row_ids, &seen, 1), SLUICE_SOURCE_CHANGED);

    test_folder_remove(&f->folder, 'e');
    test_folder_write(&f->folder, 'f', 9000, 10);
    refresh(f);
    child.ids = m->ids;
    child.count = m->count;
    CHECK_OK(model_everything(&child));
    CHECK_OK(model_rest(&before, scan, seen));
    sluice_scan_release(scan);
    sluice_dataset_release(child.dataset);
    model_clear(&before);
    free(row_ids);
}

Test(listed, a_refresh_spares_open_scans_but_not_row_ids_or_children)
{
    with_folder(refresh_beside_others);
}

static void roll(fixture *f)
{
    CHECK_OK(model_rows(&f->model));
    CHECK_OK(model_drop(&f->model, 0, ROWS + 10));
    test_folder_remove(&f->folder, 'b');
    (void)sluice_cache_shrink(f->rig.cache, UINT64_MAX);
    CHECK_OK(model_everything(&f->model));
    test_folder_write(&f->folder, 'a', ROWS, 20);
    refresh(f);
    model_remove_below(&f->model, 0, ROWS + 10);
    CHECK_OK(model_everything(&f->model));
}

Test(listed, a_window_needs_no_partition_that_it_has_passed_and_holds_for_new_ones)
{
    with_folder(roll);
}

static void fail_to_list(fixture *f)
{
    CHECK_OK(model_rows(&f->model));
    test_folder_remove(&f->folder, 'b');
    f->folder.cannot_be_listed = true;
    CHECK_STATUS(sluice_dataset_refresh(f->model.dataset, &test_error), SLUICE_SOURCE_FAILED);
    cr_assert_str_eq(test_error.message, "the source failed: the folder is locked");
    CHECK_OK(model_everything(&f->model));
}

Test(listed, a_refresh_that_cannot_list_changes_nothing)
{
    with_folder(fail_to_list);
}

static sluice_status list_twice(void *state, sluice_listing *listing, sluice_error *error)
{
    (void)state;
    SL_TRY(sluice_listing_add(listing, "a", (sluice_revision){0}, error));
    SL_TRY(sluice_listing_add(listing, "b", (sluice_revision){0}, error));
    return sluice_listing_add(listing, "a", (sluice_revision){0}, error);
}

Test(listed, a_source_needs_its_callbacks_and_distinct_names)
{
    rig r = {0};
    rig_open(&r);
    test_folder folder = TEST_FOLDER(&r.source, true);
    sluice_listed_source source = test_folder_source(&folder);
    sluice_dataset *dataset;
    source.list = list_twice;
    CHECK_STATUS(sluice_persist_listed(r.cache, &source, SLUICE_NONE, &dataset, &test_error),
                 SLUICE_INVALID);
    cr_assert_str_eq(test_error.message, "the source lists partition 'a' twice");
    source.list = NULL;
    CHECK_STATUS(sluice_persist_listed(r.cache, &source, SLUICE_NONE, &dataset, &test_error),
                 SLUICE_INVALID);
    CHECK_EQ(cache_storage(r.cache).datasets, 0);
    rig_close(&r);
}
