/* One column of a projection on its way into the host's buffers, a tile at a time. */
#ifndef SL_OUTLET_H
#define SL_OUTLET_H

#include "columnar/chunk/copier.h"
#include "columnar/query/filter/filter.h"
#include "columnar/query/query.h"

#include <sluice/reader.h>

/* A zeroed one may be freed. */
typedef struct sl_outlet {
    const sl_result *result;
    sl_evaluator *evaluator;
    const sl_tiling *tiling;
    sl_copier copier; /* of a flat column that is stored */
    sl_column column; /* a computed one's tile, or all the selected rows of a stored one */
    bool is_decoded;  /* those are there, for the arrays of this batch */

    /* Of the pull. */
    sluice_output *output;
    size_t most, text_size;
    bool has_nulls;
    sl_pool lent; /* text */
} sl_outlet;

sluice_status sl_outlet_init(const sl_call *call, sl_outlet *outlet, const sl_result *result,
                             sl_evaluator *evaluator);
void sl_outlet_free(sluice_context *context, sl_outlet *outlet);

/* Whether the host has given the buffers and a form that the column needs. */
sluice_status sl_outlet_check(const sl_call *call, const sl_outlet *outlet,
                              const sluice_output *output);

/* Plans for these rows of the evaluator's batch. The tiling must last as long. */
sluice_status sl_outlet_open(sl_outlet *outlet, const sl_tiling *tiling);

/* Begins a pull of up to `most` rows, of the `left` that the batch has, and chooses its shape. */
sluice_status sl_outlet_begin(sl_outlet *outlet, sluice_output *output, size_t most, size_t left);

/* Writes the rows of a tile that count, from row `at` of the pull. Lowers `*fitting` to the number
 * whose text has room, and the pull must then end. */
sluice_status sl_outlet_write(sl_outlet *outlet, const sl_tile *tile, size_t at, uint32_t *fitting);

/* Ends a pull of `rows`, from the `first` of the batch's selected ones. It reads no chunk. */
sluice_status sl_outlet_end(const sl_call *call, sl_outlet *outlet, size_t first, size_t rows);

#endif
