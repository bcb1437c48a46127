/* Takes a folder through reads by column, appends, a window and a refresh once for every n, failing
 * the nth allocation or the nth call on the system, first alone and then, for many n, with all that
 * follow.
 *
 * Each step must succeed, or give an error that tells the cause and change nothing. The fault is
 * then lifted and the step repeated, when it must succeed. No row is ever lost.
 *
 *     check_change_sweeps allocations|files
 */
#include "columnar/base/context.h"
#include "tests/cache/model.h"

#include <errno.h>
#include <stdio.h>

enum { ROWS = 60, MANY_ROWS = 1100, CUT = MANY_ROWS - 10, LATE = 2000 };
enum { LASTING_EVERY = 8 }; /* of the allocations, which are many */

typedef struct life {
    sluice_level level, later_level;
    uint64_t budget;
    bool reads_by_column;
} life;

static const life lives[] = {
    {SLUICE_MEMORY_ONLY, SLUICE_DISK_ONLY, 64 * KIB, true},
    {SLUICE_MEMORY_AND_DISK, SLUICE_DISK_ONLY_2, KIB, false}, /* batches go on shelves */
};

typedef struct trial {
    rig rig;
    test_folder folder;
    model model;
    test_fault *fault;
    bool struck;
} trial;

static void lift_fault(trial *t)
{
    t->struck |= test_fault_has_struck(t->fault);
    test_fault_set(t->fault, 0);
}

static bool must_repeat(trial *t, sluice_status status, int line)
{
    if (status == SLUICE_OK)
        return false;
    const bool of_memory = status == SLUICE_NO_MEMORY && strstr(test_error.message, "memory");
    const bool of_files = status == SLUICE_IO && t->fault == &test_system.fault;
    if (!test_fault_has_struck(t->fault) || !(of_memory || of_files) || !test_error.message[0])
        test_fail(__FILE__, line, "call %zu: status %d: %s", (size_t)t->fault->at, status,
                  test_error.message);
    lift_fault(t);
    test_error.message[0] = '\0';
    if (t->model.dataset)
        CHECK_OK(model_count(&t->model));
    return true;
}

#define STEP(t, call)                      \
    while (must_repeat(t, call, __LINE__)) \
    continue

static sluice_status persist(trial *t, sluice_level level)
{
    const sluice_listed_source source = test_folder_source(&t->folder);
    return sluice_persist_listed(t->rig.cache, &source, level, &t->model.dataset, &test_error);
}

static void live(trial *t, const life *chosen, model *child)
{
    model *m = &t->model;
    STEP(t, persist(t, chosen->level));
    STEP(t, model_derive(m, t->rig.cache, chosen->level, &child->dataset));
    STEP(t, model_count(m));
    STEP(t, model_sum(m, 1));
    sluice_snapshot *snapshot;
    STEP(t, sluice_dataset_snapshot(m->dataset, &snapshot, &test_error));
    STEP(t, model_append(m, 0, MANY_ROWS)); /* to be hollowed */
    sluice_snapshot_release(snapshot);
    STEP(t, model_append(m, 0, ROWS)); /* to be merged, and then to go */
    STEP(t, model_append(m, ROWS, ROWS));
    STEP(t, model_append(m, LATE, 5));
    STEP(t, model_drop(m, 0, CUT));
    STEP(t, sluice_dataset_persist(m->dataset, chosen->later_level, &test_error));
    if (!t->struck) /* it is slow, and changes nothing */
        STEP(t, sluice_dataset_save(m->dataset, t->rig.saved_path, NULL, &test_error));

    test_folder_write(&t->folder, 'c', CUT - 2, 5);
    STEP(t, sluice_dataset_refresh(m->dataset, &test_error));
    model_clear(m);
    model_add_files(m, &t->folder);
    model_add(m, 0, MANY_ROWS);
    model_add(m, LATE, 5);
    model_remove_below(m, 0, CUT);
    child->ids = m->ids;
    child->count = m->count;
    STEP(t, model_sum(child, 1));
    STEP(t, model_statistics(m));
}

/* False if the life ended before the nth call. */
static bool try_once(const life *chosen, bool files, size_t n, bool lasts)
{
    trial t = {.rig = {.source.columns = 2, .budget = chosen->budget, .directories = 2},
               .folder = TEST_FOLDER(&t.rig.source, chosen->reads_by_column),
               .model.source = &t.rig.source};
    model child = t.model;
    rig_open(&t.rig);
    test_folder_write(&t.folder, 'a', 0, ROWS);
    test_folder_write(&t.folder, 'b', CUT - 5, ROWS);
    model_add_files(&t.model, &t.folder);
    t.fault = files ? &test_system.fault : &t.rig.allocator.fault;
    t.fault->calls = 0;
    t.fault->lasts = lasts;
    test_fault_set(t.fault, n);
    live(&t, chosen, &child);
    lift_fault(&t);

    CHECK_OK(model_rows(&t.model));
    sluice_dataset_release(child.dataset);
    CHECK_OK(model_drop(&t.model, 0, INT64_MAX));
    CHECK_OK(model_count(&t.model));
    sluice_dataset_unpersist(t.model.dataset, true);
    const sluice_cache_storage storage = cache_storage(t.rig.cache);
    CHECK(storage.memory_peak <= chosen->budget);
    CHECK_EQ(storage.memory_bytes + storage.disk_bytes, 0);
    model_close(&t.model);
    rig_close(&t.rig);
    return t.struck;
}

static void sweep(const char *name, bool files)
{
    size_t calls = 0;
    for (size_t i = 0; i < SL_COUNT(lives); i++)
        for (size_t n = 1; try_once(&lives[i], files, n, false); n++, calls++)
            CHECK((!files && n % LASTING_EVERY) || try_once(&lives[i], files, n, true));
    CHECK(calls > SL_COUNT(lives));
    printf("%s: failed each of %zu calls\n", name, calls);
}

int main(int count, char **arguments)
{
    CHECK_EQ(count, 2);
    if (strcmp(arguments[1], "allocations") == 0) {
        sweep("no memory", false);
        return 0;
    }
    test_system.error = EIO;
    sweep("a broken disk", true);
    test_system.error = ENOSPC;
    sweep("a full disk", true);
    return 0;
}
