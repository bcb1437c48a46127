/* What reports show of how a dataset has been used. The cache's lock guards it. */
#ifndef SL_HISTORY_H
#define SL_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

/* A hit or a miss is of one chunk. */
typedef struct sl_history {
    uint64_t hits, hit_bytes, misses, miss_bytes;
    uint64_t evictions, recomputes;
    uint64_t actions_that_missed, last_to_miss;
    bool reused; /* an action has found a batch already there */
} sl_history;

static inline void sl_history_count_hit(sl_history *history, uint32_t size)
{
    history->hits++;
    history->hit_bytes += size;
}

static inline void sl_history_count_miss(sl_history *history, uint32_t size, uint64_t action_began)
{
    history->misses++;
    history->miss_bytes += size;
    if (history->last_to_miss < action_began) {
        history->actions_that_missed++;
        history->last_to_miss = action_began;
    }
}

static inline void sl_history_count_evictions(sl_history *history, uint64_t chunks)
{
    history->evictions += chunks;
}

static inline void sl_history_count_recompute(sl_history *history)
{
    history->recomputes++;
}

static inline void sl_history_note_reuse(sl_history *history)
{
    history->reused = true;
}

#endif
