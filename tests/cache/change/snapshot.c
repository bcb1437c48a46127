/* Reading a dataset as it was. */
#include "tests/cache/model.h"

#include <criterion/criterion.h>

Test(snapshot, holds_the_rows_of_a_folder_and_of_its_child_through_every_change)
{
    for (int of_child = 0; of_child < 2; of_child++) {
        rig r = {0};
        rig_open(&r);
        test_folder folder = TEST_FOLDER(&r.source, true);
        test_folder_write(&folder, 'a', 0, 1000);
        model m = model_of_folder(&r, &folder, SLUICE_MEMORY_ONLY);
        CHECK_OK(model_append(&m, 1000, 100));
        model held = model_copy(&m);
        if (of_child)
            CHECK_OK(model_derive(&m, r.cache, SLUICE_MEMORY_ONLY, &held.dataset));
        sluice_snapshot *snapshot;
        CHECK_OK(model_sum(&held, 0));
        CHECK_OK(sluice_dataset_snapshot(held.dataset, &snapshot, &test_error));
        const sluice_action_options options = {.snapshot = snapshot};

        CHECK_OK(model_append(&m, 1100, 100));
        CHECK_OK(model_drop(&m, 0, 1050));
        test_folder_write(&folder, 'b', 5000, 10);
        CHECK_OK(sluice_dataset_refresh(m.dataset, &test_error));
        CHECK_OK(sluice_dataset_count(held.dataset, NULL, NULL, &test_error));
        (void)sluice_cache_shrink(r.cache, UINT64_MAX);
        held.options = &options;
        CHECK_OK(model_everything(&held));

        if (of_child) {
            CHECK_STATUS(sluice_dataset_count(m.dataset, &options, NULL, &test_error),
                         SLUICE_INVALID);
            sluice_dataset_release(held.dataset);
        }
        model_close(&m);
        sluice_snapshot_release(snapshot);
        model_clear(&held);
        rig_close(&r);
    }
}

Test(snapshot, fails_once_its_source_may_give_other_rows)
{
    for (int refreshes = 0; refreshes < 2; refreshes++) {
        rig r = {.source.rows = 100};
        rig_open(&r);
        model m = model_of_source(&r, SLUICE_MEMORY_ONLY);
        sluice_snapshot *snapshot;
        CHECK_OK(model_count(&m));
        CHECK_OK(sluice_dataset_snapshot(m.dataset, &snapshot, &test_error));
        const sluice_action_options options = {.snapshot = snapshot};
        m.options = &options;
        r.source.rows++;
        if (refreshes)
            CHECK_OK(sluice_dataset_refresh(m.dataset, &test_error));
        else
            sluice_dataset_unpersist(m.dataset, true);
        CHECK_STATUS(model_rows(&m), SLUICE_SOURCE_CHANGED);
        CHECK_STATUS(model_statistics(&m), SLUICE_SOURCE_CHANGED);
        sluice_snapshot_release(snapshot);
        model_close(&m);
        rig_close(&r);
    }
}
