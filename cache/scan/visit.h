/* Showing a claimed batch to a visitor, as a view whose chunks are fetched on demand.
 * The roster's window is applied first, and a batch that it leaves nothing of is not shown.
 * Pins last for one visit. If a fetch finds its chunk gone, the batch is found again. */
#ifndef SL_VISIT_H
#define SL_VISIT_H

#include "cache/build/find.h"
#include "columnar/query/executor/executor.h"

#include <sluice/report.h>

/* What a visitor is shown. */
typedef struct sl_visit {
    const sl_call *call; /* of the visitor's context */
    sl_view view;
    const sl_directory *directory; /* a stored size may change under it */
    size_t partition, batch;
    uint64_t first_row;  /* in the partition */
    const uint8_t *kept; /* a bit for each row that the window leaves, or NULL if it leaves all */
    void **own;          /* the visitor's, for this thread; NULL at first */
} sl_visit;

/* What the visits of one action have read, for explain. The cache's lock guards it. */
typedef struct sl_reads {
    sluice_explanation explanation;
    bool *column_was_read;
    unsigned strategies;
    sl_strategy_names grouping;
} sl_reads;

/* Not locked. Must fetch before it changes anything, since it is called again after a loss.
 * `*tally` is zeroed. */
typedef sluice_status sl_visit_fn(void *state, const sl_visit *visit, sl_tally *tally);

typedef struct sl_visitor {
    sl_visit_fn *visit; /* may be NULL */
    void *state;
    sluice_context *context; /* for its scratch, and for the chunks that are read for it */
    uint32_t columns;        /* the most that one visit fetches */
    sl_reads *reads;         /* may be NULL */
    const uint32_t *named;   /* those columns, ascending, or NULL for all; it looks at no others */
} sl_visitor;

/* Room for a visit to note a fetch in. */
typedef struct sl_fetched {
    uint32_t column;
    bool from_disk;
    sl_pins pins;
} sl_fetched;

/* Yields. Finds or builds the batch, visits it unless it is past the end, and ends the claim.
 * `fetched` has room for the visitor's columns, and one at least. A failure is the action's. */
sluice_status sl_visit_claim(sl_claim *claim, sl_batch_builder *builder, const sl_visitor *visitor,
                             void **own, sl_fetched *fetched);

/* Not locked. Makes a restriction leave out, besides its own, the rows that a visit does not keep.
 * It then borrows `room`. */
typedef struct sl_narrowing {
    sl_restriction own;
    const uint8_t *kept;
} sl_narrowing;

void sl_visit_narrow(const sl_visit *visit, sl_restriction *restriction, sl_narrowing *room);

/* With no visit under way. Lists in `room` which of the outline's columns were read. */
const sluice_explanation *sl_reads_explain(sl_reads *reads, const sl_outline *outline,
                                           uint32_t *room);

#endif
