/* Saved files that are scanned where they lie, in pages that every process shares. */
#ifndef SLUICE_MAPPED_H
#define SLUICE_MAPPED_H

#include <sluice/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Both are thread-safe, and borrow the path. */

/* As sluice_dataset_save, but no chunk is put through zstd, so all can be scanned in place. */
SLUICE_API sluice_status sluice_dataset_save_uncompressed(sluice_dataset *dataset, const char *path,
                                                          const sluice_action_options *options,
                                                          sluice_error *error);

/* As sluice_dataset_open, but the file is mapped. A chunk that is not compressed is checked before
 * its first use, and then scanned in the mapping, which counts against no budget. The level applies
 * to the statistics, and to any other chunks.
 *
 * Saving to the path, renaming over it or removing it leaves the dataset as it is. If the file
 * itself is written, chunks are read and checked from then on, as if it were not mapped. That is
 * seen before each batch: a write or a truncation in the middle of one may crash the process. */
SLUICE_API sluice_status sluice_dataset_map(sluice_cache *cache, const char *path,
                                            sluice_level level, sluice_dataset **dataset,
                                            sluice_error *error);

#ifdef __cplusplus
}
#endif
#endif
