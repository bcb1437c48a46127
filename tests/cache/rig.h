/* A cache under test, with a counting allocator, three spill directories and a source.
 * Closing it checks that nothing was leaked or left on disk. */
#ifndef TEST_RIG_H
#define TEST_RIG_H

#include "tests/cache/system.h"
#include "tests/support/allocator.h"
#include "tests/support/check.h"
#include "tests/support/source.h"

#include <sluice/sluice.h>

enum { KIB = 1 << 10, MIB = 1 << 20, BATCH = SLUICE_BATCH_ROWS };
enum { RIG_DIRECTORIES = 3, RIG_PATH_SIZE = 512 };

typedef struct rig {
    /* Set before opening, or left zero. */
    test_source source;
    uint64_t budget; /* of each tier */
    uint64_t disk_limit, scratch_limit;
    uint32_t threads;
    size_t directories; /* default: 1 */

    test_allocator allocator;
    sluice_context *context;
    sluice_cache *cache;
    char spill_dirs[RIG_DIRECTORIES][RIG_PATH_SIZE];
    char root[RIG_PATH_SIZE / 2], saved_path[RIG_PATH_SIZE];
} rig;

/* Every named level that keeps something. */
extern const sluice_level rig_levels[11];

void rig_open(rig *r);

/* Releases the cache and the context. Every other handle must have been released. */
void rig_close(rig *r);

/* Another cache with the rig's context and options. */
sluice_status rig_create_cache(const rig *r, sluice_cache **cache);

/* The rig's source, with lineage or as a one-shot stream of its first partition. */
sluice_dataset *rig_persist(rig *r, sluice_level level);
sluice_dataset *rig_persist_stream(rig *r, sluice_level level);

/* Copies from a report, without their pointers. */
sluice_cache_storage cache_storage(sluice_cache *cache);
sluice_dataset_storage dataset_storage(sluice_dataset *dataset);
sluice_column_storage column_storage(sluice_dataset *dataset, size_t column);

/* For a dataset whose chunks may all be evicted: one that stays in memory has a leaked pin. */
void check_nothing_is_pinned(sluice_cache *cache, sluice_dataset *dataset);

#endif
