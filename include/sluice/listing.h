/* A source whose partitions have names and versions, and may come, go and change: the files of a
 * folder, say. A refresh keeps those that are as they were. If the source can read some columns
 * without the others, only those that queries name are read and cached. */
#ifndef SLUICE_LISTING_H
#define SLUICE_LISTING_H

#include <sluice/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any two numbers of which one changes when a partition's rows do. They are only compared. */
typedef struct sluice_revision {
    uint64_t size, time;
} sluice_revision;

/* Lent to a source's `list`, for the length of that call and for one thread at a time. */
typedef struct sluice_listing sluice_listing;

/* Adds the next partition. The name is copied, and no two may be equal. There may be 2^22. After a
 * failure the whole listing fails in the same way. */
SLUICE_API sluice_status sluice_listing_add(sluice_listing *listing, const char *name,
                                            sluice_revision revision, sluice_error *error);

/* The callbacks may be called from several threads at once. A failure is SLUICE_SOURCE_FAILED with
 * the callback's message, unless it is SLUICE_CANCELLED or SLUICE_SOURCE_CHANGED. */
typedef struct sluice_listed_source {
    const struct ArrowSchema *schema; /* copied */

    /* Adds the partitions that there are now, in the order of their rows. It is called by
     * sluice_persist_listed and by each sluice_dataset_refresh, and if it fails so do they. */
    sluice_status (*list)(void *state, sluice_listing *listing, sluice_error *error);

    /* Gives a partition's revision as it is now, or SLUICE_SOURCE_CHANGED if it is gone. It is
     * called before `open`, after each batch that is read, and after any failure to read. If it is
     * not the listed one, the action fails with SLUICE_SOURCE_CHANGED and keeps no row of it. */
    sluice_status (*check)(void *state, const char *name, sluice_revision *revision,
                           sluice_error *error);

    /* Gives a partition as a stream of `count` of the schema's columns, which Sluice reads and
     * releases. They are numbered in ascending order, and may be none: then its arrays only have
     * lengths. One revision must give the same rows in the same order, whatever the columns. */
    sluice_status (*open)(void *state, const char *name, const uint32_t *columns, size_t count,
                          struct ArrowArrayStream *stream, sluice_error *error);

    void (*release)(void *state); /* may be NULL; called once, when the source is not needed */
    void *state;
    bool reads_by_column; /* otherwise `open` is always asked for all the columns */
} sluice_listed_source;

/* As sluice_persist: it takes the source, even on failure, and reads no row. Thread-safe. */
SLUICE_API sluice_status sluice_persist_listed(sluice_cache *cache,
                                               const sluice_listed_source *source,
                                               sluice_level level, sluice_dataset **dataset,
                                               sluice_error *error);

#ifdef __cplusplus
}
#endif
#endif
