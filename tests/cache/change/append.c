/* Appending rows, and merging them. */
#include "columnar/base/context.h"
#include "tests/cache/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(append, adds_rows_at_the_end_that_no_level_loses)
{
    for (size_t i = 0; i <= SL_COUNT(rig_levels); i++) {
        rig r = {.source = {.partitions = 2, .rows = 3000}, .directories = 3};
        rig_open(&r);
        model m = model_of_source(&r, i < SL_COUNT(rig_levels) ? rig_levels[i] : SLUICE_NONE);
        for (int64_t part = 0; part < 5; part++)
            CHECK_OK(model_append(&m, 100000 - 1000 * part, 700 * part % 900));
        CHECK_OK(model_everything(&m));
        (void)sluice_cache_shrink(r.cache, UINT64_MAX);
        (void)sluice_cache_set_limits(r.cache, 1, 1, NULL);
        CHECK_OK(model_rows(&m));
        CHECK_OK(sluice_cache_set_limits(r.cache, 0, 0, &test_error));
        CHECK_OK(sluice_dataset_refresh(m.dataset, &test_error));
        CHECK_OK(model_everything(&m));

        sluice_dataset_unpersist(m.dataset, true);
        CHECK_OK(sluice_cache_set_limits(r.cache, 1, 1, &test_error));
        CHECK_OK(model_rows(&m));
        CHECK_OK(sluice_cache_set_limits(r.cache, 0, 0, &test_error));
        CHECK_OK(sluice_dataset_persist(m.dataset, SLUICE_MEMORY_ONLY, &test_error));
        CHECK_OK(model_everything(&m));
        CHECK_EQ(cache_storage(r.cache).disk_bytes, 0);
        CHECK_EQ(dataset_storage(m.dataset).rows, m.count);
        model_close(&m);
        rig_close(&r);
    }
}

Test(append, follows_a_stream_and_a_saved_file)
{
    rig r = {.source.rows = 5000};
    rig_open(&r);
    model m = {.dataset = rig_persist_stream(&r, SLUICE_MEMORY_ONLY), .source = &r.source};
    model_add(&m, 0, 5000);
    CHECK_OK(model_append(&m, 7000, 300));
    CHECK_OK(model_everything(&m));
    CHECK_OK(sluice_dataset_save(m.dataset, r.saved_path, NULL, &test_error));
    sluice_dataset_unpersist(m.dataset, true);
    CHECK_EQ(cache_storage(r.cache).memory_bytes, 0);
    CHECK_STATUS(append_ids(&m, 0, 1), SLUICE_DATA_LOST);
    sluice_dataset_release(m.dataset);

    CHECK_OK(
        sluice_dataset_open(r.cache, r.saved_path, SLUICE_MEMORY_ONLY, &m.dataset, &test_error));
    CHECK_OK(model_append(&m, -50, 20));
    sluice_estimate rows;
    sluice_statistics columns[3];
    CHECK_OK(sluice_dataset_statistics(m.dataset, &rows, columns, &test_error));
    cr_assert(rows.is_exact && columns[0].bounds_are_exact);
    CHECK_OK(model_everything(&m));
    CHECK_OK(sluice_dataset_persist(m.dataset, SLUICE_DISK_ONLY, &test_error));
    CHECK_OK(model_everything(&m));
    CHECK_EQ(column_storage(m.dataset, 1).memory_bytes, 0);
    model_close(&m);
    rig_close(&r);
}

Test(append, is_not_doubled_by_a_refresh_of_the_file_that_it_was_saved_to)
{
    rig r = {.source.rows = 100};
    rig_open(&r);
    model m = {.dataset = rig_persist_stream(&r, SLUICE_MEMORY_ONLY), .source = &r.source};
    model_add(&m, 0, 100);
    CHECK_OK(sluice_dataset_save(m.dataset, r.saved_path, NULL, &test_error));
    sluice_dataset_release(m.dataset);
    CHECK_OK(
        sluice_dataset_open(r.cache, r.saved_path, SLUICE_MEMORY_ONLY, &m.dataset, &test_error));
    CHECK_OK(model_append(&m, 200, 20));
    CHECK_OK(sluice_dataset_refresh(m.dataset, &test_error));
    CHECK_OK(sluice_dataset_save(m.dataset, r.saved_path, NULL, &test_error));
    CHECK_STATUS(sluice_dataset_refresh(m.dataset, &test_error), SLUICE_INVALID);
    CHECK_OK(model_everything(&m));
    model_close(&m);
    rig_close(&r);
}

Test(append, is_not_seen_by_open_scans_of_the_dataset_or_of_its_child)
{
    rig r = {.source = {.partitions = 2, .rows = 100}};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_append(&m, 200, 50));
    model before = model_copy(&m), child = m;
    CHECK_OK(model_derive(&m, r.cache, SLUICE_MEMORY_ONLY, &child.dataset));
    sluice_scan *scans[4];
    size_t seen[4] = {0};
    for (size_t i = 0; i < 4; i++) {
        CHECK_OK(sluice_scan_open(i % 2 ? child.dataset : m.dataset, NULL, NULL, &scans[i],
                                  &test_error));
        if (i < 2)
            CHECK_OK(model_array(&before, scans[i], &seen[i]));
    }
    for (int64_t i = 0; i < 4; i++) {
        CHECK_OK(model_append(&m, 250 + 50 * i, 50));
        child.ids = m.ids;
        child.count = m.count;
        CHECK_OK(model_everything(&child));
    }
    for (size_t i = 0; i < 4; i++) {
        CHECK_OK(model_rest(&before, scans[i], seen[i]));
        sluice_scan_release(scans[i]);
    }
    CHECK_EQ(r.source.opens, 2);
    sluice_dataset_release(child.dataset);
    model_clear(&before);
    model_close(&m);
    rig_close(&r);
}

Test(append, keeps_row_ids_through_merges)
{
    enum { APPENDS = 300, ROWS = 450, BASE = 10 };
    rig r = {.source.rows = BASE};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_AND_DISK);
    uint64_t *early = test_calloc(BASE + 3 * ROWS, sizeof *early);
    for (int64_t i = 0; i < APPENDS; i++) {
        CHECK_OK(model_append(&m, BASE + i * ROWS, ROWS));
        if (i == 2)
            CHECK_OK(read_row_ids(&m, early));
    }
    const size_t places[] = {BASE + 3 * ROWS - 1, 0, BASE, BASE + ROWS};
    CHECK_OK(model_taken(&m, early, places, SL_COUNT(places)));
    cr_assert_lt(early[places[0]], UINT64_C(1) << 53);
    CHECK_OK(model_everything(&m));
    free(early);
    model_close(&m);
    rig_close(&r);
}

Test(append, of_small_pieces_ends_about_as_one_build_does)
{
    enum { APPENDS = 2000, ROWS = 200 };
    for (int shares = 0; shares < 2; shares++) {
        rig r = {.source = {.rows = (int64_t)APPENDS * ROWS,
                            .columns = 2,
                            .bits = shares ? 60 : 16,
                            .period = shares ? 20000 : 0}};
        rig_open(&r);
        model whole = model_of_source(&r, SLUICE_MEMORY_ONLY);
        CHECK_OK(model_count(&whole));
        struct ArrowArrayStream empty = test_stream_of(test_source_rows(&r.source, 0, 1, 0));
        model m = whole;
        CHECK_OK(
            sluice_persist_stream(r.cache, &empty, SLUICE_MEMORY_ONLY, &m.dataset, &test_error));

        size_t calls[2];
        for (int64_t half = 0; half < 2; half++) {
            calls[half] = r.allocator.fault.calls;
            for (int64_t i = 0; i < APPENDS / 2; i++)
                CHECK_OK(append_ids(&m, (half * APPENDS / 2 + i) * ROWS, ROWS));
            calls[half] = r.allocator.fault.calls - calls[half];
        }
        cr_assert_lt(calls[1], calls[0] + calls[0] / 10);
        const sluice_dataset_storage one = dataset_storage(whole.dataset);
        const sluice_dataset_storage many = dataset_storage(m.dataset);
        cr_assert_leq(many.memory_bytes, one.memory_bytes + one.memory_bytes / 4);
        cr_assert_leq(many.batches, one.batches + 4);
        cr_assert(many.never_reused && many.hits == 0);
        CHECK_OK(model_rows(&m));
        sluice_dataset_release(m.dataset);
        model_close(&whole);
        rig_close(&r);
    }
}

static bool stop_after_a_batch(void *state, const sluice_progress *progress)
{
    (void)state;
    return progress->rows_built == 0;
}

Test(append, that_fails_changes_nothing)
{
    const sluice_action_options cancelling = {.progress = stop_after_a_batch};
    rig r = {.source.rows = 100, .budget = MIB};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
    CHECK_OK(model_append(&m, 100, 100));

    CHECK_STATUS(append_ids(&m, 1000, 5 * BATCH), SLUICE_NO_MEMORY);
    cr_assert(strstr(test_error.message, "appended"));
    m.options = &cancelling;
    CHECK_STATUS(append_ids(&m, 1000, BATCH + 1), SLUICE_CANCELLED);
    m.options = NULL;

    r.source.fail_after = BATCH + 10;
    struct ArrowArrayStream stream = test_source_stream(&r.source, 0);
    r.source.fail_after = 0;
    CHECK_STATUS(sluice_dataset_append(m.dataset, &stream, NULL, &test_error),
                 SLUICE_SOURCE_FAILED);
    cr_assert_str_eq(test_error.message, "the appended rows: the source failed: the tape snapped");
    CHECK_STATUS(sluice_dataset_append(m.dataset, &stream, NULL, &test_error), SLUICE_INVALID);

    const test_array other = test_strings("id", NULL, 0);
    stream = test_stream_of(test_table(&other, 1));
    CHECK_STATUS(sluice_dataset_append(m.dataset, &stream, NULL, &test_error),
                 SLUICE_TYPE_MISMATCH);

    CHECK_OK(model_everything(&m));
    CHECK_EQ(dataset_storage(m.dataset).partitions, 2);
    model_close(&m);
    rig_close(&r);
}

Test(append, takes_a_scan_of_the_dataset_itself)
{
    rig r = {.source.rows = 1000, .threads = 2};
    rig_open(&r);
    model m = model_of_source(&r, SLUICE_MEMORY_AND_DISK);
    for (size_t copies = 1; copies <= 4; copies *= 2) {
        sluice_scan *scan;
        struct ArrowArrayStream stream;
        CHECK_OK(sluice_scan_open(m.dataset, NULL, NULL, &scan, &test_error));
        sluice_scan_export(scan, &stream);
        CHECK_OK(sluice_dataset_append(m.dataset, &stream, NULL, &test_error));
        for (size_t i = 0; i < copies; i++)
            model_add(&m, 0, 1000);
    }
    CHECK_OK(model_everything(&m));
    model_close(&m);
    rig_close(&r);
}

static sluice_status open_parent(void *state, size_t partition, struct ArrowArrayStream *stream,
                                 sluice_error *error)
{
    sluice_scan *scan;
    (void)partition;
    SL_TRY(sluice_scan_open(state, NULL, NULL, &scan, error));
    sluice_scan_export(scan, stream);
    return SLUICE_OK;
}

Test(append, never_lets_a_callback_join_two_states_of_its_parent)
{
    rig r = {.source.rows = 100};
    rig_open(&r);
    model parent = model_of_source(&r, SLUICE_MEMORY_ONLY), m = model_copy(&parent);
    const sluice_source twice = {&r.source.empty.schema, 2, open_parent, .state = parent.dataset,
                                 .parent = parent.dataset};
    CHECK_OK(sluice_persist(r.cache, &twice, SLUICE_MEMORY_ONLY, &m.dataset, &test_error));
    sluice_scan *scan;
    size_t seen = 0;
    CHECK_OK(sluice_scan_open(m.dataset, NULL, NULL, &scan, &test_error));
    CHECK_OK(model_array(&m, scan, &seen));
    CHECK_OK(model_append(&parent, 100, 10));
    CHECK_STATUS(model_rest(&m, scan, seen), SLUICE_SOURCE_CHANGED);
    sluice_scan_release(scan);

    model_add(&m, 100, 10);
    model_add(&m, 0, 110);
    CHECK_OK(model_everything(&m));
    model_close(&m);
    model_close(&parent);
    rig_close(&r);
}
