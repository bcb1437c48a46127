/* Some strings of a large dictionary, decoded and found by their codes. Its cost follows the number
 * of those, and not the dictionary's size.
 *
 * Codes are first wanted, in any order. Those that are new are then sorted and decoded together, so
 * neighbours share the decoding of their block. */
#ifndef SL_EXCERPT_H
#define SL_EXCERPT_H

#include "columnar/encoding/part.h"

/* A zeroed one is empty. */
typedef struct sl_excerpt {
    sl_table codes;    /* numbers those that are wanted */
    sl_buffer strings; /* a slice for each number that has been decoded, which are the first */
    sl_buffer order;   /* sl_ranked: the other codes, once they are sorted */
    sl_pool text;
} sl_excerpt;

void sl_excerpt_free(sluice_context *context, sl_excerpt *excerpt);

/* Some codes, or those of the selected rows of a part. */
sluice_status sl_excerpt_want(const sl_call *call, sl_excerpt *excerpt, const uint32_t *codes,
                              size_t n);
sluice_status sl_excerpt_want_rows(sl_decoder *decoder, sl_excerpt *excerpt, const sl_part *part,
                                   const sl_selection *selection);

/* The codes that are wanted, but not decoded. */
static inline size_t sl_excerpt_lacking(const sl_excerpt *excerpt)
{
    return excerpt->codes.count - excerpt->strings.size / sizeof(sl_slice);
}

/* The first sorts those, and may then be asked how many blocks they lie in. The last decodes them
 * from the dictionary's entries, and ends the decoder's tile. */
sluice_status sl_excerpt_sort(const sl_call *call, sl_excerpt *excerpt);
size_t sl_excerpt_count_blocks(const sl_excerpt *excerpt);
sluice_status sl_excerpt_decode(sl_decoder *decoder, sl_excerpt *excerpt, sl_part *entries);

/* The strings last as long as the excerpt. One that it lacks has no data, and makes it return
 * false. Thread-safe. */
bool sl_excerpt_read(const sl_excerpt *excerpt, const uint32_t *codes, size_t n, sl_slice *out);

/* Adds copies of the strings of another, of the same dictionary. Neither lacks any. */
sluice_status sl_excerpt_merge(const sl_call *call, sl_excerpt *excerpt, const sl_excerpt *other);

#endif
