/* A dictionary's entries, which ascend: what its codes stand for, and which of them pass a test.
 * They are one chunk's own, or shared by many. */
#ifndef SL_ENTRIES_H
#define SL_ENTRIES_H

#include "columnar/encoding/excerpt.h"

typedef struct sl_entries {
    sl_part part;
    sl_pool *pool; /* holds what follows; NULL for the decoder's batch */

    /* Every entry, in each lane that has been asked for. Strings lie in the pool. A zero or an
     * empty one follows the last. */
    const void *decoded[SL_LANE128 + 1];
    size_t longest;     /* of those strings */
    uint8_t *edges;     /* each shared string's first byte, then each one's last */
    bool has_edges;     /* they are noted when first asked for */
    size_t asked;       /* entries picked out without them */
    sl_excerpt *picked; /* some of those, if they are shared strings, or else NULL */
    uint64_t text_size; /* of the decoded entries, if it is known */

    /* Rows of this batch that may be read, if their strings have not been picked yet. */
    const sl_part *reader;
    const sl_selection *foreseen; /* or NULL */
} sl_entries;

/* Of a coding that has entries, whose part is always the first member of these. */
static inline sl_entries *sl_entries_of(const sl_coding *coding)
{
    return (sl_entries *)coding->entries;
}

/* Decodes every entry, if that pays now that `n` more rows will be read. */
sluice_status sl_entries_expect(sl_decoder *decoder, sl_entries *entries, size_t n, sl_lane lane);

/* Says that the selected rows of a part with these entries will probably be read in this batch. */
sluice_status sl_entries_foresee(sl_decoder *decoder, sl_entries *entries, const sl_part *part,
                                 const sl_selection *selection);

/* The entries that `n` codes stand for. Strings last until the decoder's next tile. */
sluice_status sl_entries_look_up(sl_decoder *decoder, sl_entries *entries, const uint32_t *codes,
                                 size_t n, sl_lane lane, void *out);

/* As sl_part_read and sl_part_extremes, for the part whose rows are `codes`. */
sluice_status sl_entries_read(sl_decoder *decoder, sl_entries *entries, const sl_codes *codes,
                              const sl_tile *tile, sl_lane lane, void *out);
sluice_status sl_entries_extremes(sl_decoder *decoder, sl_entries *entries, const sl_codes *codes,
                                  const sl_selection *selection, void *out);

/* As sl_part_read_edges, once the entries have been decoded. */
bool sl_entries_read_edges(const sl_kernels *kernels, sl_entries *entries, const sl_codes *codes,
                           uint32_t vector, bool is_last, uint8_t *out);

/* The entries that pass a test: those of the set if it has bits, the few if there are any, or else
 * those inside or outside a range. */
typedef struct sl_passing {
    sl_code_set set;
    sl_few_codes few;
    sl_range range;
    bool is_outside;
    uint8_t *room; /* a bit for each entry */
} sl_passing;

/* What finding them would cost, in rows that could be read and tested instead. */
size_t sl_entries_test_cost(const sl_entries *entries, const sl_predicate *predicate);

/* Replaces a zeroed result, or an earlier one of these entries. It lasts as long as their pool. */
sluice_status sl_entries_test(sl_decoder *decoder, sl_entries *entries,
                              const sl_predicate *predicate, sl_passing *passing);

/* Keeps the rows whose code passes. */
void sl_passing_filter(sl_decoder *decoder, const sl_passing *passing, const sl_codes *codes,
                       sl_selection *selection);

#endif
