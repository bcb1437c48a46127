/* A hash table that numbers distinct keys 0, 1, 2... in the order that it meets them.
 *
 * Dictionaries, IN sets and groups all use it. A table's keys are either all 64-bit words or all
 * strings. Keys come up to SL_VECTOR at a time, so that their slots can be prefetched. A zeroed
 * table is valid and empty.
 */
#ifndef SL_TABLE_H
#define SL_TABLE_H

#include "columnar/value.h"

#define SL_ABSENT UINT32_MAX

typedef struct sl_table {
    sl_buffer index;
    sl_buffer keys;   /* the words, or the strings end to end */
    sl_buffer starts; /* of the strings, as size_t, and the end of the last */
    uint32_t count;
    unsigned bits; /* the logarithm of the slots */
    bool is_direct;
    uint64_t base;           /* the word of a direct index's first cell */
    int64_t least, greatest; /* of the words */
} sl_table;

sluice_status sl_table_add_words(const sl_call *call, sl_table *table, const uint64_t *keys,
                                 size_t n, uint32_t *ids);
sluice_status sl_table_add_strings(const sl_call *call, sl_table *table, const sl_slice *keys,
                                   size_t n, uint32_t *ids);

/* Uses up the next id on a key that no other equals. It reads as zero or as empty. */
sluice_status sl_table_add_blank(const sl_call *call, sl_table *table, bool is_string);

/* As adding, but a new key gets SL_ABSENT. Thread-safe. */
void sl_table_find_words(const sl_table *table, const uint64_t *keys, size_t n, uint32_t *ids);
void sl_table_find_strings(const sl_table *table, const sl_slice *keys, size_t n, uint32_t *ids);

static inline const uint64_t *sl_table_words(const sl_table *table)
{
    return (const uint64_t *)table->keys.data;
}

static inline sl_slice sl_table_string(const sl_table *table, uint32_t id)
{
    const size_t *starts = (const size_t *)table->starts.data;
    return (sl_slice){table->keys.data + starts[id], starts[id + 1] - starts[id]};
}

void sl_table_free(sluice_context *context, sl_table *table);

#endif
