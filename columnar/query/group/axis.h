/* An axis numbers the values that one key may have, with no hashing.
 *
 * A line has the integers base + position * step. A list has a copy of some entries, and lasts from
 * batch to batch only if they are a shared dictionary. NULL's position follows the others. An open
 * axis stands in for a key that has neither: its one position holds any value.
 */
#ifndef SL_AXIS_H
#define SL_AXIS_H

#include "columnar/encoding/kept.h"
#include "columnar/query/group/keys.h"

typedef struct sl_axis {
    sl_key_kind kind;
    bool is_list, is_open, has_null;
    bool is_exact;   /* no two positions have the same key */
    uint32_t length; /* without NULL */

    sl_i128 base;
    uint64_t step;       /* 0 if the length is 1 */
    uint64_t dictionary; /* as sl_coding's `shared` */
} sl_axis;

static inline uint64_t sl_axis_size(const sl_axis *axis)
{
    return (uint64_t)axis->length + axis->has_null;
}

static inline sl_axis sl_axis_open(sl_key_kind kind)
{
    return (sl_axis){.kind = kind, .is_open = true, .is_exact = true, .length = 1};
}

/* The least axis that holds both, which is open only if one of them is. False if there is none. */
bool sl_axis_join(const sl_axis *a, const sl_axis *b, sl_axis *both);
bool sl_axis_holds(const sl_axis *outer, const sl_axis *inner);

/* Rounds a long line's ends outwards, by up to about 1 / `parts` of it each. It then seldom has to
 * grow, and threads that saw similar rows have the same. */
void sl_axis_widen(sl_axis *axis, unsigned parts);

/* What positions of `inner` are on an axis that holds it, NULL's apart. */
sl_linear sl_axis_map(const sl_axis *outer, const sl_axis *inner);

/* The entries of a list, as keys or else kept. Zeroed ones are empty. */
typedef struct sl_axis_entries {
    void *values;
    sl_pool pool;
    sl_kept kept;
} sl_axis_entries;

static inline bool sl_axis_entries_are_empty(const sl_axis_entries *entries)
{
    return !entries->values && !entries->kept.shared;
}

void sl_axis_entries_free(sluice_context *context, sl_axis_entries *entries);

/* The keys at `n` positions, in memory from `pool`. Their text is the entries' or the reader's. */
sluice_status sl_axis_keys(const sl_call *call, sl_pool *pool, const sl_axis *axis,
                           const sl_axis_entries *entries, sl_kept_reader *reader,
                           const uint32_t *positions, uint32_t n, sl_key *key);

/* A key in the current batch, with the least axis that holds it there. */
typedef struct sl_batch_axis {
    sl_axis axis;
    const sl_term *key;   /* or the value of which it is a multiple */
    sl_i128 first;        /* what that has at the first position of a line */
    const sl_part *coded; /* whose codes are the positions, or NULL if the key is evaluated */
    sl_part *entries;     /* of a list */
    const struct sl_by_code *computed; /* or else whose distinct strings are the list */
    bool is_kept;                      /* the list's entries are kept, rather than all decoded */
} sl_batch_axis;

/* It is open if the key, which is planned, has neither codes nor narrow bounds. */
void sl_batch_axis_find(const sl_evaluator *evaluator, const sl_term *key, sl_batch_axis *found);

/* Replaces the entries with those of a list that is not kept. */
sluice_status sl_batch_axis_copy(sl_evaluator *evaluator, const sl_batch_axis *list,
                                 sl_axis_entries *entries);

/* Writes each row's position on an axis that holds the batch's, mapped by `scale`. */
sluice_status sl_batch_axis_read(sl_evaluator *evaluator, const sl_batch_axis *from,
                                 const sl_axis *onto, const sl_tile *tile, sl_linear scale,
                                 uint32_t *out);

#endif
