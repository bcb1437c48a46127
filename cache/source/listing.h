/* A listing of a source's partitions, and the roster that follows from it. */
#ifndef SL_LISTING_H
#define SL_LISTING_H

#include "cache/dataset/roster.h"

/* Not locked. Adds the partitions, by sluice_listing_add. */
typedef sluice_status sl_list_fn(const sl_call *call, void *state, sluice_listing *listing);

/* Yields. Gives the dataset the partitions that are listed now, and new row ids. Those that it has
 * under the same name and revision keep their data. */
sluice_status sl_relist(const sl_call *call, sluice_dataset *dataset, sl_list_fn *list,
                        void *state);

static inline bool sl_revisions_are_equal(sluice_revision a, sluice_revision b)
{
    return a.size == b.size && a.time == b.time;
}

#endif
