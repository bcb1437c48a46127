/* Take by row id. Ids that ascend are a selection, under which a scan reads only their batches.
 *
 * Any others go in windows. Each is sorted, so that a batch is visited once and a partition is
 * recomputed at most once, and the executor then puts the rows back in order. */
#ifndef SL_TAKE_H
#define SL_TAKE_H

#include "cache/scan/driver.h"
#include "columnar/query/sort/wanted.h"

/* A zeroed take may be freed. */
typedef struct sl_take {
    sl_driver *driver;
    sl_buffer ids;
    bool ascends;    /* each id is above the last */
    size_t taken;    /* before this window, or as a selection before this batch */
    size_t picked;   /* one more than had been found when the last batch was picked */
    uint64_t splits; /* that its partition had had then */

    sluice_executor *executor; /* of the windows */
    sl_wanted_rows window;
} sl_take;

/* The ids are copied. */
sluice_status sl_take_init(const sl_call *call, sl_take *take, sl_driver *driver,
                           const uint64_t *row_ids, size_t count);
void sl_take_free(sluice_context *context, sl_take *take);

/* For ids that ascend. Has the driver follow them, and gives the restriction for each batch. Its
 * visitor must then count the rows that it selected. */
sl_restriction sl_take_as_selection(sl_take *take);

/* Its visitor refuses in this way the ids of rows that the window has taken from a batch. */
sluice_status sl_take_check_kept(const sl_take *take, const sl_visit *visit);

static inline void sl_take_count(sl_take *take, size_t rows)
{
    take->taken += rows;
}

/* For any ids. Has the driver gather their rows in an executor. Explain counts that, unless the
 * batches have been read already. */
void sl_take_in_windows(sl_take *take, sluice_executor *executor, bool is_second_visit);

/* Makes the next window's rows the executor's output, which must be empty. */
sluice_status sl_take_next(const sl_call *call, sl_take *take, bool *done);

#endif
