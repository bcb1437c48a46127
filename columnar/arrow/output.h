/* Turning decoded columns into Arrow arrays. */
#ifndef SL_OUTPUT_H
#define SL_OUTPUT_H

#include "columnar/column.h"

/* Arrays that wait to be collected, oldest first. A zeroed queue is valid and empty. */
typedef struct sl_output {
    sl_buffer arrays;
    size_t collected;
} sl_output;

/* Queues the rows of `table`, a struct column, and clears it. They become several arrays if one
 * would overflow a dictionary's indices or the run ends. */
sluice_status sl_output_add(const sl_call *call, sl_output *output, sl_column *table);

/* `array->release` is NULL if the queue is empty. */
void sl_output_next(sl_output *output, struct ArrowArray *array);
void sl_output_free(sluice_context *context, sl_output *output);

/* The two steps of sl_output_add. The first gives each dictionary and run-end column its
 * `distinct`, unless it has one, and leaves the rows as they are. The second takes the column's
 * memory. */
sluice_status sl_output_arrange(const sl_call *call, sl_column *column, bool *fits);
sluice_status sl_output_export(const sl_call *call, sl_column *column, struct ArrowArray *array);

#endif
