/* A scan: an action whose visitor runs a query, and the output that has not been handed over.
 * All but the action belongs to the one thread that calls sluice_scan_next. */
#ifndef SL_SCAN_H
#define SL_SCAN_H

#include "cache/action.h"

/* An array of a projection, and what orders it among those of other workers. */
typedef struct sl_output {
    uint64_t first_row_id; /* of its batch */
    size_t sequence;       /* among its worker's */
    struct ArrowArray array;
} sl_output;

struct sluice_scan {
    sl_action action;
    sluice_query *query;
    const sl_outline *outline;

    /* Reads on, until there may be output or the scan is `finished`. */
    sluice_status (*advance)(const sl_call *call, sluice_scan *scan);
    bool finished;
    sluice_status status; /* the first failure, which every later call repeats */
    sluice_error error;

    /* Output comes from the executor of an aggregation or a take, and from a projection's queue. */
    sluice_executor *executor;
    sl_buffer queue;
    size_t handed_over;       /* of the queue's outputs */
    _Atomic uint64_t backlog; /* rows that a projection's run has put out */
    uint64_t rows_out;

    sl_buffer row_ids; /* of a take */
    size_t ids_taken;

    atomic_bool stepped, pulled; /* by sluice_scan_step, or by sluice_scan_next */
    uint32_t columns_read[];     /* for explain; followed by the action's flags */
};

/* Limits a scan that has read nothing to one partition. */
void sl_scan_restrict(sluice_scan *scan, size_t partition);

/* For calls into an executor, whose memory is its query's. */
static inline sl_call sl_scan_call(const sluice_scan *scan, sluice_error *error)
{
    return sl_call_on(scan->outline->input->context, error);
}

#endif
