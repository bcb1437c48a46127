/* Merging the small partitions that appends leave, so that they end as full batches.
 *
 * The last few are *open*. Each is merged with those after it once they have half its size, so
 * there are only a few, and a row is encoded about ten times on its way into a full batch. When
 * they hold more than one, as many as fit become one that is *sealed*, and is never merged again.
 *
 * Rows keep their order and so their ids, also those that a window has removed. A merge that fails
 * loses nothing, and is left to the next append. */
#ifndef SL_MERGE_H
#define SL_MERGE_H

#include <sluice/cache.h>

/* Not locked. Does nothing if another thread is merging. */
void sl_merge_appended(sluice_dataset *dataset);

#endif
