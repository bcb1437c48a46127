/* What a query keeps of a shared dictionary of strings, to hold codes past the batches that had
 * them. At first that is an excerpt, of the strings that its rows have. Once that has cost about
 * what a copy would, it is a copy, still encoded, from which only those that are needed in the end
 * are decoded. */
#ifndef SL_KEPT_H
#define SL_KEPT_H

#include "columnar/encoding/shared.h"

/* A zeroed one is empty. */
typedef struct sl_kept {
    sl_buffer bytes;    /* the copy, or empty */
    sl_excerpt excerpt; /* until there is one */
    uint64_t cost;      /* of that so far, in entries that could have been copied */
    const sl_type *type;
    uint64_t shared; /* as in the coding, or 0 if it is empty */
} sl_kept;

/* Whether a coding's entries are better kept so than decoded. */
static inline bool sl_kept_suits(const sl_coding *coding)
{
    return coding->shared && coding->entries && coding->count > SL_VECTOR &&
           coding->entries->type->storage == SL_STORE_BYTES;
}

/* Makes it hold the strings of the selected rows of a part, whose coding suits. Unless it is empty,
 * it is of that dictionary. This ends the decoder's tile. */
sluice_status sl_kept_add(sl_decoder *decoder, sl_kept *kept, const sl_part *part,
                          const sl_selection *selection);

/* Makes it hold those of another too, which is of the same dictionary. */
sluice_status sl_kept_merge(const sl_call *call, sl_kept *kept, const sl_kept *other);
void sl_kept_free(sluice_context *context, sl_kept *kept);

/* One thread's reading of one of them. A zeroed reader is ready, and none may move. */
typedef struct sl_kept_reader {
    sl_decoder decoder;
    sl_shared shared;
    uint32_t next; /* past the codes that were read in ascending order */
} sl_kept_reader;

/* The strings of 1 to SL_VECTOR codes that it holds, which last until the next call. */
sluice_status sl_kept_read(const sl_call *call, sl_kept_reader *reader, const sl_kept *kept,
                           const uint32_t *codes, uint32_t n, sl_slice *out);
void sl_kept_reader_free(sluice_context *context, sl_kept_reader *reader);

#endif
