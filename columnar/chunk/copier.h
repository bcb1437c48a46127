/* Copying the rows of a part's tiles that count, to a buffer or to the end of a column.
 *
 * The other rows are dropped while the values are still narrow codes, so that only those that stay
 * are widened, looked up or copied.
 */
#ifndef SL_COPIER_H
#define SL_COPIER_H

#include "columnar/encoding/part.h"

/* Cuts a selection into the tiles that are copied fastest. They last for the decoder's batch. */
sluice_status sl_copier_tiling(sl_decoder *decoder, const sl_selection *selection,
                               sl_tiling *tiling);

/* One part on its way out. */
typedef struct sl_copier {
    sl_decoder *decoder;
    sl_part *part;
    sl_coding coding;
    sl_lane lane; /* of the values. The type's, until it is set to another that holds them all */
    sluice_status (*read)(const struct sl_copier *copier, const sl_tile *tile, void *out);

    /* If it is for a column. */
    sl_column *column; /* that gets the values or codes */
    size_t rows, done; /* in all of the tiles, and in those so far */
    uint8_t *validity; /* of those, if the part has NULLs */
    sluice_status (*put)(const struct sl_copier *copier, const sl_tile *tile,
                         const uint8_t *validity);
} sl_copier;

sl_copier sl_copier_of(sl_decoder *decoder, sl_part *part);

/* These three give the rows of a tile that count, end to end. The first gives their validity,
 * perhaps in `spare`, or NULL if none is NULL, and the others take that. */
const uint8_t *sl_copier_read_validity(const sl_copier *copier, const sl_tile *tile,
                                       uint8_t spare[SL_WORD]);

/* Values come in the copier's lane. `out` has room for the tile, or for those rows and SL_SURPLUS.
 * Strings last until the decoder's next tile, and a NULL one is empty. */
sluice_status sl_copier_read(const sl_copier *copier, const sl_tile *tile, const uint8_t *validity,
                             void *out);

/* For a coding with entries. A NULL row gets the code after the last, unless `validity` is NULL. */
sluice_status sl_copier_read_codes(const sl_copier *copier, const sl_tile *tile,
                                   const uint8_t *validity, uint32_t *out);

/* For a column. Each makes room for `rows` in an empty column: for their values, or for their codes
 * as uint32. */
sluice_status sl_copier_of_values(sl_decoder *decoder, sl_part *part, size_t rows,
                                  sl_column *column, sl_copier *copier);
sluice_status sl_copier_of_codes(sl_decoder *decoder, sl_part *part, size_t rows, sl_column *column,
                                 sl_copier *copier);

sluice_status sl_copier_add(sl_copier *copier, const sl_tile *tile);

/* Counts the rows and their NULLs in `owner`, which may be the copier's column. */
sluice_status sl_copier_finish(const sl_copier *copier, sl_column *owner);

#endif
