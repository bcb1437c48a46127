/* Encoding anew the rows that a window leaves of a batch. */
#ifndef SL_TRIM_H
#define SL_TRIM_H

#include "cache/scan/visit.h"

typedef sluice_status sl_trimmed_fn(const sl_call *call, void *state, const sl_draft *draft);

/* Not locked. For a visit of every column of the schema. Gives its kept rows to `take`, as one
 * batch or more, once it has fetched all that it needs. */
sluice_status sl_trim(const sl_visit *visit, const sluice_schema *schema, sl_trimmed_fn *take,
                      void *state);

#endif
