/* Projection: the selected values of the surviving rows, in order or picked by position. */
#ifndef SL_PROJECTION_H
#define SL_PROJECTION_H

#include "columnar/arrow/outbox.h"
#include "columnar/query/evaluator.h"

/* Fetches every chunk that projecting these rows needs. */
sluice_status sl_projection_plan(sl_evaluator *evaluator, const sl_selection *selection);

/* Fills an empty column of the query's result schema. With `keep_codes`, a column that is selected
 * encoded may be fit only for export. */
sluice_status sl_project(sl_evaluator *evaluator, const sl_selection *selection, bool keep_codes,
                         sl_column *table);

/* Rows that have been set aside, to be output in another order. A zeroed one is valid and empty. */
typedef struct sl_gathering {
    sl_buffer pieces; /* the projected rows of each batch */
    sl_buffer rows;   /* the piece and row of each that was asked for */
    sl_table entries; /* numbers the pieces' ordered dictionaries */
} sl_gathering;

/* Projects a selection, which has the same rows as `rows` but for their repeats. */
sluice_status sl_gathering_add(sl_evaluator *evaluator, sl_gathering *gathering,
                               const sl_selection *selection, const uint32_t *rows, size_t n);

/* Outputs row order[i] for each i, by way of an empty `table`. */
sluice_status sl_gathering_emit(const sl_call *call, const sl_gathering *gathering,
                                const uint32_t *order, size_t n, sl_column *table,
                                sl_outbox *outbox);
void sl_gathering_free(sluice_context *context, sl_gathering *gathering);

#endif
