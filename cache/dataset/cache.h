/* A cache: two tiers of memory, the spill files, and the datasets that share them.
 *
 *     cache -> dataset -> roster -> partition -> edition, and a record for each batch -> chunks
 *
 * docs/architecture.md defines those words. Each public function passes the context's gate before
 * it touches the cache's lock. */
#ifndef SL_CACHE_H
#define SL_CACHE_H

#include "cache/disk/spill.h"
#include "cache/memory/tier.h"
#include "columnar/base/gate.h"
#include "columnar/base/reclaim.h"

#include <sluice/cache.h>

struct sluice_cache {
    atomic_size_t references; /* the handle, and each dataset */
    sluice_context *context;
    uint32_t threads;
    sl_reclaimer reclaimer;

    sl_monitor monitor;
    sl_tier heap, off_heap;
    sl_spill spill;
    sl_link datasets; /* oldest first */
    uint64_t last_id;
    uint64_t clock; /* counts actions, and dates each use of a chunk */
};

static inline sl_tier *sl_cache_tier(sluice_cache *cache, sluice_level level)
{
    return level & SLUICE_USE_OFF_HEAP ? &cache->off_heap : &cache->heap;
}

/* Locked. A time that is later than any so far. */
static inline uint64_t sl_cache_tick(sluice_cache *cache)
{
    return ++cache->clock;
}

/* Not locked. Lists a dataset, for which it retains the cache, and numbers it. */
void sl_cache_add(sluice_cache *cache, sl_link *dataset, uint64_t *id);

/* Yields, between regions. Frees those that closing the gaps between chunks can empty. */
void sl_cache_compact(sluice_cache *cache);

#endif
