/* Threads that race to check and scan one mapped file, while another saves over it, refreshes it
 * and drops what was checked. Each answer is checked, and ThreadSanitizer checks the rest. */
#include "tests/cache/answers.h"
#include "tests/cache/rig.h"

#include <pthread.h>

enum { READERS = 3, ROUNDS = 30 };

typedef struct race {
    question q;
    atomic_int readers_left;
} race;

static void *read_on(void *state)
{
    race *shared = state;
    for (int round = 0; round < ROUNDS;) {
        const sluice_status status = round % 2 ? ask_rows(shared->q) : ask_sum(shared->q, 1);
        CHECK(status == SLUICE_OK || status == SLUICE_SOURCE_CHANGED); /* by a refresh */
        round += status == SLUICE_OK;
    }
    shared->readers_left--;
    return NULL;
}

/* The two forms of the file alternate, so that each refresh exchanges the mapping. */
static void meddle(rig *r, sluice_dataset *dataset, int round)
{
    sluice_dataset_unpersist(dataset, false);
    CHECK_OK(sluice_dataset_persist(dataset, SLUICE_MEMORY_AND_DISK, &test_error));
    CHECK_OK(round % 2 ? sluice_dataset_save_uncompressed(dataset, r->saved_path, NULL, &test_error)
                       : sluice_dataset_save(dataset, r->saved_path, NULL, &test_error));
    CHECK_OK(sluice_dataset_refresh(dataset, &test_error));
    (void)sluice_cache_shrink(r->cache, UINT64_MAX);
}

int main(void)
{
    rig r = {.source = {.partitions = 6, .rows = 3000, .bits = 40, .period = 600}, .threads = 2};
    rig_open(&r);
    sluice_dataset *built = rig_persist(&r, SLUICE_MEMORY_AND_DISK);
    CHECK_OK(sluice_dataset_save_uncompressed(built, r.saved_path, NULL, &test_error));
    sluice_dataset_release(built);

    race shared = {{NULL, &r.source, NULL}, READERS};
    CHECK_OK(sluice_dataset_map(r.cache, r.saved_path, SLUICE_MEMORY_AND_DISK, &shared.q.dataset,
                                &test_error));
    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        CHECK_EQ(pthread_create(&readers[i], NULL, read_on, &shared), 0);
    for (int round = 0; round < ROUNDS && shared.readers_left > 0; round++)
        meddle(&r, shared.q.dataset, round);
    for (int i = 0; i < READERS; i++)
        CHECK_EQ(pthread_join(readers[i], NULL), 0);
    CHECK(test_system.bytes_paged_in > 0);
    sluice_dataset_release(shared.q.dataset);
    rig_close(&r);
    return 0;
}
