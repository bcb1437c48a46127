/* Adding rows to a dataset, removing its oldest, and reading it as it was.
 *
 * Both changes are thread-safe and atomic: they do all or nothing, and a scan reads the rows that
 * the dataset had when the scan was opened. Row ids stay valid, but for those of removed rows.
 * Datasets that have this one as their parent are built again when they are next used. */
#ifndef SLUICE_CHANGES_H
#define SLUICE_CHANGES_H

#include <sluice/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the stream to its end, and then adds its rows after the dataset's. Takes the stream, even
 * on failure. Its schema must do for a partition of the dataset. It may be a scan of the dataset.
 *
 * Appended rows have no lineage, so they are never dropped: at a level without a disk they must fit
 * the budget. They outlast a refresh. They also outlast sluice_dataset_unpersist, unless that ends
 * a one-shot stream, and at SLUICE_NONE are kept as at SLUICE_MEMORY_AND_DISK. They form further
 * partitions, of which the small ones are merged. */
SLUICE_API sluice_status sluice_dataset_append(sluice_dataset *dataset,
                                               struct ArrowArrayStream *stream,
                                               const sluice_action_options *options,
                                               sluice_error *error);

/* Removes the rows that `below` keeps. That is a prepared query of the dataset's schema, with one
 * filter: `column < constant`. So NULLs stay. The query is kept alive, and what it selects does not
 * matter. An ordered dictionary is SLUICE_UNSUPPORTED.
 *
 * The bound also holds for whatever the source gives later, in a recompute or after a refresh, but
 * not for rows that are appended later. The source is not read now, and of the cached batches only
 * those which straddle the bound. A batch's space is freed with its last row, or if it was appended
 * once the bound has passed it and left little, and in either case after the scans that may read
 * it. */
SLUICE_API sluice_status sluice_dataset_drop_before(sluice_dataset *dataset,
                                                    const sluice_query *below, sluice_error *error);

/* Holds the rows that a dataset has now, for several actions and a planner's statistics. Those go
 * on seeing them through appends, drops and refreshes of a listed source, also of an ancestor.
 * Where a scan that was open would fail with SLUICE_SOURCE_CHANGED, as after any other refresh, so
 * do they.
 *
 * It copies nothing and is thread-safe. It keeps the space of rows that are dropped meanwhile. */
SLUICE_API sluice_status sluice_dataset_snapshot(sluice_dataset *dataset,
                                                 sluice_snapshot **snapshot, sluice_error *error);
SLUICE_API void sluice_snapshot_release(sluice_snapshot *snapshot);

#ifdef __cplusplus
}
#endif
#endif
