/* The cache: datasets that are built lazily, kept at a storage level, and scanned. */
#ifndef SLUICE_CACHE_H
#define SLUICE_CACHE_H

#include <sluice/executor.h>
#include <sluice/limits.h>
#include <sluice/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Caches and datasets are thread-safe. After a fork the child has a copy of each. If another thread
 * was inside one of the context's caches at that moment, the child's calls on them fail with
 * SLUICE_INVALID, or do nothing if they have no status. */
typedef struct sluice_cache sluice_cache;
typedef struct sluice_dataset sluice_dataset;
typedef struct sluice_scan sluice_scan;
typedef struct sluice_snapshot sluice_snapshot; /* see <sluice/changes.h> */

/* A storage level is these flags, and a number of disk copies. */
typedef uint32_t sluice_level;

#define SLUICE_USE_MEMORY 1u
#define SLUICE_USE_DISK 2u
#define SLUICE_USE_OFF_HEAP 4u
#define SLUICE_DESERIALIZED 8u
#define SLUICE_REPLICATION(copies) (((uint32_t)(copies)-1u) << 8)

#define SLUICE_NONE 0u
#define SLUICE_MEMORY_ONLY (SLUICE_USE_MEMORY | SLUICE_DESERIALIZED)
#define SLUICE_MEMORY_ONLY_SER SLUICE_USE_MEMORY
#define SLUICE_MEMORY_AND_DISK (SLUICE_MEMORY_ONLY | SLUICE_USE_DISK)
#define SLUICE_MEMORY_AND_DISK_DESER SLUICE_MEMORY_AND_DISK
#define SLUICE_MEMORY_AND_DISK_SER (SLUICE_USE_MEMORY | SLUICE_USE_DISK)
#define SLUICE_MEMORY_AND_DISK_2 (SLUICE_MEMORY_AND_DISK | SLUICE_REPLICATION(2))
#define SLUICE_MEMORY_AND_DISK_SER_2 (SLUICE_MEMORY_AND_DISK_SER | SLUICE_REPLICATION(2))
#define SLUICE_DISK_ONLY SLUICE_USE_DISK
#define SLUICE_DISK_ONLY_2 (SLUICE_USE_DISK | SLUICE_REPLICATION(2))
#define SLUICE_DISK_ONLY_3 (SLUICE_USE_DISK | SLUICE_REPLICATION(3))
#define SLUICE_OFF_HEAP (SLUICE_MEMORY_AND_DISK_SER | SLUICE_USE_OFF_HEAP)
#define SLUICE_OFF_HEAP_DESER (SLUICE_OFF_HEAP | SLUICE_DESERIALIZED)

/* sluice_context_options says what the default limits are shares of. */
typedef struct sluice_cache_options {
    uint64_t memory_limit;         /* bytes of chunks and statistics; default: 1/4 */
    uint64_t off_heap_limit;       /* the same, for off-heap levels; default: 1/4 */
    uint64_t disk_limit;           /* bytes of spill files; default: none */
    uint32_t threads;              /* for the length of each action; default: 1 */
    const char *const *spill_dirs; /* copied; default: TMPDIR, or else /var/tmp */
    size_t spill_dir_count;
} sluice_cache_options;

/* A NULL context stands for one with the default options. */
SLUICE_API sluice_status sluice_cache_create(sluice_context *context,
                                             const sluice_cache_options *options,
                                             sluice_cache **cache, sluice_error *error);
SLUICE_API void sluice_cache_release(sluice_cache *cache);

/* The budgets in force; SLUICE_UNLIMITED for none. */
SLUICE_API void sluice_cache_limits(sluice_cache *cache, uint64_t *memory_limit,
                                    uint64_t *off_heap_limit);

/* Changes both budgets, and evicts until they hold. Zero means none, as SLUICE_UNLIMITED does. */
SLUICE_API sluice_status sluice_cache_set_limits(sluice_cache *cache, uint64_t memory_limit,
                                                 uint64_t off_heap_limit, sluice_error *error);

/* Evicts until `bytes` have gone back to the allocator or the system, and returns how many did. */
SLUICE_API uint64_t sluice_cache_shrink(sluice_cache *cache, uint64_t bytes);

/* Lineage. `open` gives partition `partition` as a stream, which Sluice reads and releases. It may
 * be called again whenever data is lost, and for several partitions at once from several threads.
 * `release`, if not NULL, is called once, when the source
 * is no longer needed. A source that reads a dataset names it as its `parent`, and then follows it
 * as a query would. */
typedef struct sluice_source {
    const struct ArrowSchema *schema; /* copied */
    size_t partitions;
    sluice_status (*open)(void *state, size_t partition, struct ArrowArrayStream *stream,
                          sluice_error *error);
    void (*release)(void *state);
    void *state;
    sluice_dataset *parent; /* optional; kept alive */
} sluice_source;

/* None of these reads a row. The first two take the source or the stream, even on failure. A stream
 * is read once, so it has no lineage. A query runs again when its parent has got other rows. */
SLUICE_API sluice_status sluice_persist(sluice_cache *cache, const sluice_source *source,
                                        sluice_level level, sluice_dataset **dataset,
                                        sluice_error *error);
SLUICE_API sluice_status sluice_persist_stream(sluice_cache *cache, struct ArrowArrayStream *stream,
                                               sluice_level level, sluice_dataset **dataset,
                                               sluice_error *error);
SLUICE_API sluice_status sluice_persist_query(sluice_cache *cache, sluice_dataset *parent,
                                              const sluice_query *query, sluice_level level,
                                              sluice_dataset **dataset, sluice_error *error);

/* Some rows of a partition, which a source of flat columns is asked for. */
typedef struct sluice_piece {
    size_t partition;
    uint64_t first_row; /* how many rows this reading of the partition has given so far */
    void *cursor;       /* the source's own, for this reading; NULL at first */

    /* For the source to fill in. They last until its next call for this reading. */
    sluice_flat *columns; /* room for the schema's, zeroed at first; or point it at your own */
    size_t rows;          /* any number; left at zero, it ends the partition */
} sluice_piece;

/* As sluice_source, for flat columns. `read` gives the next piece. Several readings may be under
 * way at once, each on one thread at a time. `close`, if not NULL, ends one that has set its
 * cursor, even if that failed or was cut short, and may be called after `release`. */
typedef struct sluice_flat_source {
    const sluice_schema *schema; /* kept alive */
    size_t partitions;
    sluice_status (*read)(void *state, sluice_piece *piece, sluice_error *error);
    void (*close)(void *cursor);
    void (*release)(void *state);
    void *state;
    sluice_dataset *parent; /* optional; kept alive */
} sluice_flat_source;

/* As sluice_persist. */
SLUICE_API sluice_status sluice_persist_flat(sluice_cache *cache, const sluice_flat_source *source,
                                             sluice_level level, sluice_dataset **dataset,
                                             sluice_error *error);

/* Caches `rows` rows of flat columns, one for each of the schema's, before it returns. They are not
 * needed afterwards, so like a stream the dataset has one partition and no lineage. */
SLUICE_API sluice_status sluice_persist_columns(sluice_cache *cache, const sluice_schema *schema,
                                                const sluice_flat *columns, size_t rows,
                                                sluice_level level, sluice_dataset **dataset,
                                                sluice_error *error);

/* The data goes when the last handle, scan and dependent dataset has gone. */
SLUICE_API void sluice_dataset_release(sluice_dataset *dataset);

/* Borrowed from the dataset. */
SLUICE_API const sluice_schema *sluice_dataset_schema(const sluice_dataset *dataset);

SLUICE_API sluice_level sluice_dataset_level(const sluice_dataset *dataset);

/* Changes the level in place, without reading the source, or persists again after unpersist. */
SLUICE_API sluice_status sluice_dataset_persist(sluice_dataset *dataset, sluice_level level,
                                                sluice_error *error);

/* Drops the data and sets the level to SLUICE_NONE. Chunks that another thread is reading go when
 * it has done; `blocking` waits for that. A dataset with lineage still answers, from its source and
 * from any rows that were appended, which stay. */
SLUICE_API void sluice_dataset_unpersist(sluice_dataset *dataset, bool blocking);

/* Accepts what the source holds now, which is the way on from SLUICE_SOURCE_CHANGED. It drops what
 * may have changed: all that came from a callback, a listed source's partitions that are gone or of
 * another revision, and a saved file's data if another file has its name. Appended rows stay. A
 * dataset with a parent refreshes that, and so all who descend from it. Row ids from before are
 * refused. Actions under way fail, but those on a listed source go on with the old listing.
 *
 * If appended rows have been saved to the dataset's own file, or their last save has been moved
 * there, it is SLUICE_INVALID, since they would come twice: open the file again. */
SLUICE_API sluice_status sluice_dataset_refresh(sluice_dataset *dataset, sluice_error *error);

typedef struct sluice_progress {
    uint64_t rows_built, rows_scanned; /* by this action */
    size_t partitions_done, partitions;
} sluice_progress;

/* For anything that reads a dataset. */
typedef struct sluice_action_options {
    uint32_t threads; /* default: the cache's */
    bool no_retain;   /* leave memory as it is: keep nothing that is read, and refresh nothing */
    /* Reads the source as one thread would: on the caller's, one partition after another. The other
     * threads still encode and scan. For a source that is not thread-safe. */
    bool serial_source;
    /* For a scan that feeds a source with lineage: the same rows give the very same result, with
     * its groups in one order and its dictionaries unshared. It runs on one thread. */
    bool repeatable;
    /* Called between batches, on a thread of the caller's, and never on two at once, even if
     * several step one scan. Returning false cancels the action. */
    bool (*progress)(void *state, const sluice_progress *progress);
    void *state;
    const sluice_snapshot *snapshot; /* of the dataset, to read in place of its latest rows */
} sluice_action_options;

/* Builds whatever has not been built, and counts the rows. A source that reads by column is asked
 * for none. */
SLUICE_API sluice_status sluice_dataset_count(sluice_dataset *dataset,
                                              const sluice_action_options *options, uint64_t *rows,
                                              sluice_error *error);

/* Starts a prepared query, or one for every row and column if `query` is NULL. Reads nothing yet,
 * but will not see what is appended or dropped from now on. */
SLUICE_API sluice_status sluice_scan_open(sluice_dataset *dataset, const sluice_query *query,
                                          const sluice_action_options *options, sluice_scan **scan,
                                          sluice_error *error);

/* A scan of the rows that `row_ids` (copied) name, in that order. The query only selects.
 * The scan refuses an id that another dataset gave out, or this one before its rows changed.
 *
 * It is fastest if each id is above the last. Then it visits each of their batches once, on one
 * thread at a time, and can also be read in steps or by readers. */
SLUICE_API sluice_status sluice_dataset_take(sluice_dataset *dataset, const sluice_query *query,
                                             const uint64_t *row_ids, size_t count,
                                             const sluice_action_options *options,
                                             sluice_scan **scan, sluice_error *error);
SLUICE_API void sluice_scan_release(sluice_scan *scan);

/* Has a scan read only the rows that `select` gives for each batch, and follow hints of its query.
 * Either may be NULL. It must come before the scan is read in any way, and a take has neither. */
SLUICE_API sluice_status sluice_scan_restrict(sluice_scan *scan, sluice_selector *select,
                                              void *state, sluice_hints *hints,
                                              sluice_error *error);

/* The next array of the result, which belongs to the caller; `array->release` is NULL at the end.
 * One thread at a time. */
SLUICE_API sluice_status sluice_scan_next(sluice_scan *scan, struct ArrowArray *array,
                                          sluice_error *error);

/* The same as an Arrow stream. Takes the scan. */
SLUICE_API void sluice_scan_export(sluice_scan *scan, struct ArrowArrayStream *stream);

/* Instead of sluice_scan_next, for a host with threads of its own: gives the next batch that no one
 * has had to `executor`, which was made from the very query that the scan was. Any number of
 * threads may call it at once, each with its own executor. `*done` is set when there was none left.
 * A projection's limit holds for all the executors together.
 */
SLUICE_API sluice_status sluice_scan_step(sluice_scan *scan, sluice_executor *executor, bool *done,
                                          sluice_error *error);

/* Instead of both, for a query that neither aggregates nor sorts: a reader that pulls the batches
 * which no other has had, in the source's order. Any number of threads may each make and use their
 * own. A limit holds for them all together. Between pulls a reader pins nothing. */
SLUICE_API sluice_status sluice_scan_reader(sluice_scan *scan, sluice_reader **reader,
                                            sluice_error *error);

/* Writes the whole dataset to one file, which appears complete or not at all. */
SLUICE_API sluice_status sluice_dataset_save(sluice_dataset *dataset, const char *path,
                                             const sluice_action_options *options,
                                             sluice_error *error);

/* Opens a saved file, reading only its directory. The file is the dataset's lineage. */
SLUICE_API sluice_status sluice_dataset_open(sluice_cache *cache, const char *path,
                                             sluice_level level, sluice_dataset **dataset,
                                             sluice_error *error);

#ifdef __cplusplus
}
#endif
#endif
