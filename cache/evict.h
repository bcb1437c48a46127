/* Eviction: making room in a tier.
 *
 * Victims go least recently used first. Unlike in plain LRU, a newcomer may not be worth its
 * victim: it displaces only chunks that have not been used since its own previous use. So a scan
 * that is repeated over more data than fits displaces nothing of its own and keeps hitting the same
 * part, while a chunk that is used twice displaces those that were idle meanwhile.
 *
 * A victim is spilled if its level has a disk. Otherwise its whole partition is dropped, which is
 * therefore as recent as the most recent of its chunks. Statistics go only after every chunk, and
 * only for other statistics or a lower limit. Every function here yields. */
#ifndef SL_EVICT_H
#define SL_EVICT_H

#include "cache/record.h"

/* In place of a newcomer's previous use, for what has nowhere else to go. It displaces anything,
 * and waits for chunks that are pinned, so the caller must hold no pin. */
#define SL_MUST_FIT UINT64_MAX

/* Make room in the budget: as for a chunk, or for statistics, to which chunks of any age give way.
 * The second waits for pins. */
bool sl_evict_for_room(sluice_cache *cache, sl_tier *tier, size_t size, uint64_t previous_use);
bool sl_evict_for_statistics(sluice_cache *cache, sl_tier *tier, size_t size,
                             uint64_t previous_use);

/* Copies a chunk into memory if room can be made. The caller has made it busy, or is alone in
 * knowing of it. */
bool sl_evict_and_admit(sl_chunk *chunk, const void *bytes, size_t size, uint64_t previous_use);

/* Fails if more than `limit` cannot be evicted: with SLUICE_IO if a spill failed on the way. */
sluice_status sl_evict_down_to(const sl_call *call, sluice_cache *cache, sl_tier *tier,
                               uint64_t limit);

/* Evicts chunks until `bytes` are freed, and returns how many were. Waits for no pin. */
uint64_t sl_evict_bytes(sluice_cache *cache, sl_tier *tier, uint64_t bytes);

#endif
