/* Shared dictionaries: entries that are stored once, apart from the many chunks whose codes stand
 * for them. One never changes, and like a chunk it has no pointers.
 *
 *     head | where each list starts | a part of the entries, ascending | lists
 *
 * A list is what an Arrow dictionary declared as its entries, in its own order. It is a part in the
 * shared encoding, as a chunk's is. */
#ifndef SL_SHARED_H
#define SL_SHARED_H

#include "columnar/encoding/entries.h"

typedef struct sl_shared_head {
    sl_stored_key min, max; /* of the entries */
    uint64_t text_size;     /* of the entries, decoded, if they are strings */
    uint32_t entries, lists;
} sl_shared_head;

typedef struct sl_shared_bytes {
    const void *data; /* aligned to 8 bytes; NULL for none */
    size_t size;
    uint64_t checksum; /* which tells one from another */
} sl_shared_bytes;

/* One thread's reading of a column's shared dictionaries. What it finds out about one lasts from
 * batch to batch, until another is opened. A zeroed one is ready, and it must not move. */
typedef struct sl_shared {
    sl_shared_bytes bytes; /* in place for this batch */
    sl_shared_head head;
    sl_entries entries;
    sl_excerpt picked; /* for the entries */
    struct sl_known_test *tests;
    sl_pool pool;
} sl_shared;

/* For the decoder's batch. `type` is that of the values. It fails as sl_part_open does. */
sluice_status sl_shared_open(sl_decoder *decoder, const sl_type *type, sl_shared_bytes bytes,
                             bool is_trusted, sl_shared *shared);
void sl_shared_free(sluice_context *context, sl_shared *shared);

/* Of a part's coding whose `shared` is not 0. */
static inline const sl_shared *sl_shared_of(const sl_coding *coding)
{
    return (const sl_shared *)((const char *)coding->entries - offsetof(sl_shared, entries));
}

/* Lists are numbered from 0. */
sluice_status sl_shared_open_list(sl_decoder *decoder, sl_shared *shared, uint64_t list,
                                  bool is_trusted, sl_part *part);

static inline sl_bounds sl_shared_bounds(const sl_shared *shared)
{
    return (sl_bounds){sl_key_load(shared->head.min), sl_key_load(shared->head.max)};
}

/* Appends a part in the shared encoding. `rows` gives only their number and validity. If it stands
 * in for a part of a chunk, it has that one's flags and ends at the same alignment, so that those
 * which follow can be copied as they are. */
sluice_status sl_shared_write_part(sl_encoder *encoder, const sl_column *rows,
                                   const uint32_t *codes, const sl_part *replaced);

#endif
