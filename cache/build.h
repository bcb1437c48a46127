/* Building one batch of an edition: fill, encode, store, publish.
 *
 * Only filling takes turns. Encoding and storing run in parallel, and publishing then waits for the
 * batches before. A draft that cannot be published is parked in the feed, with all its rows. */
#ifndef SL_BUILD_H
#define SL_BUILD_H

#include "cache/action.h"

/* Locked. The batch of an open edition that a builder would get now, or SIZE_MAX if none. */
size_t sl_build_next(const sl_edition *edition);

/* Yields. Works on that batch, in the edition of the worker's claim. If it is the claim's own batch
 * and it gets published, the claim has been found. */
sluice_status sl_build(sl_worker *worker);

#endif
