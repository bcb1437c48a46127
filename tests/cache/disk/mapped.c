/* Saved files that are scanned in place. */
#define _POSIX_C_SOURCE 200809L
#include "columnar/base/context.h"
#include "tests/cache/answers.h"
#include "tests/cache/rig.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Values that are wide, and the same in each partition, so that batches share a dictionary. */
#define SHARING                                                               \
    {                                                                         \
        .partitions = 2, .rows = 600, .columns = 2, .bits = 40, .period = 600 \
    }

/* Dates the file long ago, so that a write in this very tick of the clock shows. */
static void save(rig *r, bool compress)
{
    sluice_dataset *dataset = rig_persist(r, SLUICE_MEMORY_AND_DISK);
    CHECK_OK(compress
                 ? sluice_dataset_save(dataset, r->saved_path, NULL, &test_error)
                 : sluice_dataset_save_uncompressed(dataset, r->saved_path, NULL, &test_error));
    sluice_dataset_release(dataset);
    CHECK_EQ(utimensat(AT_FDCWD, r->saved_path, (struct timespec[2]){{0}}, 0), 0);
}

static question map(rig *r, sluice_level level)
{
    question q = {NULL, &r->source, NULL};
    CHECK_OK(sluice_dataset_map(r->cache, r->saved_path, level, &q.dataset, &test_error));
    return q;
}

static off_t file_size(const rig *r)
{
    struct stat found;
    CHECK_EQ(stat(r->saved_path, &found), 0);
    return found.st_size;
}

/* In a file of one batch and four columns, the middle byte is not in the last one. */
static void damage_middle(const rig *r)
{
    const int file = open(r->saved_path, O_RDWR);
    uint8_t byte = 0;
    CHECK_EQ(pread(file, &byte, 1, file_size(r) / 2), 1);
    byte ^= 1;
    CHECK_EQ(pwrite(file, &byte, 1, file_size(r) / 2), 1);
    CHECK_EQ(close(file), 0);
}

Test(mapped, chunks_are_checked_once_and_never_copied)
{
    rig r = {.source = {.partitions = 2, .rows = BATCH + 100, .period = 512}};
    rig_open(&r);
    save(&r, false);
    test_system.bytes_read = 0;
    const question q = map(&r, SLUICE_MEMORY_AND_DISK);
    cr_assert_eq(test_system.bytes_paged_in, 0);

    CHECK_OK(ask_rows(q));
    const size_t checked = test_system.bytes_paged_in;
    cr_assert_gt(checked, (size_t)file_size(&r) * 9 / 10);
    CHECK_OK(ask_rows(q));
    CHECK_OK(ask_take(q));
    cr_assert_eq(test_system.bytes_paged_in, checked);
    cr_assert_lt(test_system.bytes_read, (size_t)4 * KIB);
    for (size_t column = 0; column < r.source.columns; column++)
        cr_assert_eq(column_storage(q.dataset, column).memory_bytes, 0);
    sluice_dataset_release(q.dataset);
    rig_close(&r);
}

Test(mapped, answers_at_every_level_compressed_or_not)
{
    for (int compress = 0; compress < 2; compress++) {
        rig r = {.source = SHARING, .directories = 3};
        rig_open(&r);
        save(&r, compress);
        const question q = map(&r, SLUICE_NONE);
        CHECK_OK(ask_rows(q));
        for (size_t i = 0; i < SL_COUNT(rig_levels); i++) {
            CHECK_OK(sluice_dataset_persist(q.dataset, rig_levels[i], &test_error));
            CHECK_OK(ask_rows(q));
            (void)sluice_cache_shrink(r.cache, UINT64_MAX);
            CHECK_OK(ask_sum(q, 1));
        }
        sluice_dataset_release(q.dataset);
        rig_close(&r);
    }
}

Test(mapped, damage_is_an_error_each_time_and_spares_other_columns)
{
    const sluice_level levels[] = {SLUICE_MEMORY_AND_DISK, SLUICE_NONE};
    rig r = {.source = {.rows = 20000, .columns = 4}};
    rig_open(&r);
    save(&r, false);
    damage_middle(&r);
    for (size_t i = 0; i < SL_COUNT(levels); i++) {
        const question q = map(&r, levels[i]);
        for (int attempt = 0; attempt < 2; attempt++) {
            CHECK_STATUS(ask_rows(q), SLUICE_CORRUPT);
            cr_assert(strstr(test_error.message, r.saved_path));
            cr_assert(strstr(test_error.message, "checksum"));
        }
        CHECK_OK(ask_sum(q, 3));
        sluice_dataset_release(q.dataset);
    }
    rig_close(&r);
}

Test(mapped, a_file_that_is_written_or_cut_after_its_checks_gives_an_error)
{
    rig r = {.source = {.rows = 20000, .columns = 4}};
    rig_open(&r);
    for (int cuts = 0; cuts < 2; cuts++) {
        save(&r, false);
        const question q = map(&r, SLUICE_MEMORY_AND_DISK);
        CHECK_OK(ask_rows(q));
        if (cuts)
            CHECK_EQ(truncate(r.saved_path, 100), 0);
        else
            damage_middle(&r);
        CHECK_STATUS(ask_rows(q), cuts ? SLUICE_IO : SLUICE_CORRUPT);
        sluice_dataset_release(q.dataset);
    }
    rig_close(&r);
}

Test(mapped, a_file_that_is_only_touched_still_answers)
{
    rig r = {.source = SHARING};
    rig_open(&r);
    save(&r, false);
    const question q = map(&r, SLUICE_MEMORY_AND_DISK);
    CHECK_OK(ask_rows(q));
    CHECK_EQ(utimensat(AT_FDCWD, r.saved_path, NULL, 0), 0);
    CHECK_OK(ask_rows(q));
    sluice_dataset_release(q.dataset);
    rig_close(&r);
}

Test(mapped, a_save_over_it_shows_only_after_a_refresh_which_maps_again)
{
    rig r = {.source = {.rows = 5000}};
    rig_open(&r);
    save(&r, false);
    const question q = map(&r, SLUICE_MEMORY_AND_DISK);
    CHECK_OK(ask_sum(q, 1));
    r.source.rows = 100;
    save(&r, false);
    r.source.rows = 5000;
    CHECK_OK(ask_rows(q));

    CHECK_OK(sluice_dataset_refresh(q.dataset, &test_error));
    r.source.rows = 100;
    CHECK_OK(ask_rows(q));
    cr_assert_eq(test_system.mapped_bytes, (size_t)file_size(&r));
    CHECK_OK(sluice_dataset_save_uncompressed(q.dataset, r.saved_path, NULL, &test_error));
    CHECK_OK(ask_rows(q));
    sluice_dataset_release(q.dataset);
    rig_close(&r);
}

static sluice_status live(rig *r, sluice_level level, question *q)
{
    if (!q->dataset)
        SL_TRY(sluice_dataset_map(r->cache, r->saved_path, level, &q->dataset, &test_error));
    SL_TRY(ask_sum(*q, 1));
    SL_TRY(sluice_dataset_save_uncompressed(q->dataset, r->saved_path, NULL, &test_error));
    SL_TRY(sluice_dataset_refresh(q->dataset, &test_error));
    return ask_rows(*q);
}

/* Fails each call in turn. The same dataset must then give every answer. */
static void sweep(rig *r, test_fault *fault, sluice_status expected)
{
    const sluice_level levels[] = {SLUICE_MEMORY_AND_DISK, SLUICE_NONE};
    rig_open(r);
    save(r, false);
    size_t failures = 0;
    for (size_t i = 0; i < SL_COUNT(levels); i++) {
        bool struck = true;
        for (size_t n = 1; struck; n++) {
            question q = {NULL, &r->source, NULL};
            test_fault_set(fault, n);
            const sluice_status status = live(r, levels[i], &q);
            struck = test_fault_has_struck(fault);
            test_fault_set(fault, 0);
            cr_assert(status == SLUICE_OK || (struck && status == expected), "call %zu: %s", n,
                      test_error.message);
            failures += status != SLUICE_OK;
            if (status != SLUICE_OK)
                CHECK_OK(live(r, levels[i], &q));
            sluice_dataset_release(q.dataset);
        }
    }
    cr_assert_gt(failures, 20);
    rig_close(r);
}

Test(mapped, survives_each_failed_allocation)
{
    rig r = {.source = SHARING};
    sweep(&r, &r.allocator.fault, SLUICE_NO_MEMORY);
}

Test(mapped, survives_each_failed_call_on_the_system)
{
    rig r = {.source = SHARING};
    test_system.error = EIO;
    sweep(&r, &test_system.fault, SLUICE_IO);
}
