/* Adding columns to a batch that is cached without them. */
#ifndef SL_SUPPLEMENT_H
#define SL_SUPPLEMENT_H

#include "cache/build/store.h"

/* Locked. The edition that a supplement adds to, for as long as that keeps its chunks; or NULL. */
sl_edition *sl_supplement_target(const sl_edition *supplement);

/* Locked. Lists in an edition's empty set those of the wanted columns that the current edition,
 * which is complete, lacks from a batch on. */
void sl_supplement_choose(sl_edition *supplement, const sl_columns *wanted, size_t batch);

/* Yields. Gives the target's record the chunks of a draft that the store's supplement has
 * published. If one cannot be kept, the target gives up all of its own. */
void sl_supplement_store(const sl_store *store, const sl_draft *draft);

#endif
