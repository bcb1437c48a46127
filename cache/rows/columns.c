#include "cache/rows/columns.h"

#include "columnar/format/layout.h"

#include <string.h>

static size_t set_size(uint32_t capacity)
{
    return sizeof(sl_columns) + capacity * sizeof(uint32_t);
}

sluice_status sl_columns_create(const sl_call *call, uint32_t capacity, sl_columns **set)
{
    SL_NEW(*set, sl_alloc(call, set_size(capacity)));
    (*set)->capacity = capacity;
    return SLUICE_OK;
}

sluice_status sl_columns_copy(const sl_call *call, const sl_columns *set, sl_columns **copy)
{
    *copy = NULL;
    if (!set)
        return SLUICE_OK;
    SL_TRY(sl_columns_create(call, set->count, copy));
    sl_columns_add(*copy, set->list, set->count);
    return SLUICE_OK;
}

void sl_columns_free(sluice_context *context, sl_columns *set)
{
    if (set)
        sl_free(context, set, set_size(set->capacity));
}

/* Columns come nearly in order, so each finds its place from the end. */
static void add(sl_columns *set, uint32_t column)
{
    uint32_t at = set->count;
    while (at > 0 && set->list[at - 1] > column)
        at--;
    if (at > 0 && set->list[at - 1] == column)
        return;
    memmove(set->list + at + 1, set->list + at, (set->count++ - at) * sizeof *set->list);
    set->list[at] = column;
}

void sl_columns_add(sl_columns *set, const uint32_t *columns, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        add(set, columns ? columns[i] : i);
}

bool sl_columns_cover(const sl_columns *outer, const sl_columns *inner)
{
    if (!outer || !inner)
        return !outer;
    uint32_t found = 0;
    for (uint32_t i = 0; i < outer->count && found < inner->count; i++)
        found += outer->list[i] == inner->list[found];
    return found == inner->count;
}

uint32_t sl_columns_hash(const sl_columns *set)
{
    return set ? (uint32_t)sl_checksum(set->list, set->count * sizeof *set->list) | 1 : 0;
}

sluice_status sl_columns_schema(const sl_call *call, const sl_columns *set,
                                const sluice_schema *whole, sluice_schema **schema)
{
    if (!set || set->count == whole->root.child_count) {
        *schema = sl_schema_retain(whole);
        return SLUICE_OK;
    }
    const size_t size = SL_MAX(set->count, 1) * sizeof(sl_type);
    sl_type root = whole->root;
    root.child_count = set->count;
    SL_NEW(root.children, sl_alloc(call, size));
    for (uint32_t i = 0; i < set->count; i++)
        root.children[i] = whole->root.children[set->list[i]];
    const sluice_status status = sl_schema_create(call, &root, schema);
    sl_free(call->context, root.children, size);
    return status;
}
