/* A set of a dataset's columns. Where one is optional, NULL stands for them all. */
#ifndef SL_COLUMNS_H
#define SL_COLUMNS_H

#include "columnar/type/schema.h"

typedef struct sl_columns {
    uint32_t count, capacity;
    uint32_t list[]; /* ascending */
} sl_columns;

/* The first makes an empty set. The others accept NULL. */
sluice_status sl_columns_create(const sl_call *call, uint32_t capacity, sl_columns **set);
sluice_status sl_columns_copy(const sl_call *call, const sl_columns *set, sl_columns **copy);
void sl_columns_free(sluice_context *context, sl_columns *set);

/* Adds `count` columns, for which the set has room: those listed, or the first so many. */
void sl_columns_add(sl_columns *set, const uint32_t *columns, uint32_t count);

bool sl_columns_cover(const sl_columns *outer, const sl_columns *inner);

/* Zero only for NULL. */
uint32_t sl_columns_hash(const sl_columns *set);

/* The schema of just those columns. */
sluice_status sl_columns_schema(const sl_call *call, const sl_columns *set,
                                const sluice_schema *whole, sluice_schema **schema);

static inline uint32_t sl_columns_at(const sl_columns *set, uint32_t i)
{
    return set ? set->list[i] : i;
}

#endif
