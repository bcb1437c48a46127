/* A window says which rows have been dropped from a dataset: those below any of its cuts.
 *
 * No batch loses a row for that. One that straddles a cut is filtered whenever it is read, so it
 * keeps its row ids and its fingerprint, and a recompute needs nothing more. A window is immutable
 * and thread-safe, and NULL is the one without cuts. */
#ifndef SL_WINDOW_H
#define SL_WINDOW_H

#include "columnar/chunk/view.h"

#include <sluice/query.h>

typedef struct sl_cut {
    sluice_query *below; /* keeps the rows that go */
    uint32_t column;
    uint64_t appended; /* it reaches all the source's rows, and this many appended ones */
} sl_cut;

typedef struct sl_window {
    atomic_size_t references;
    sluice_context *context;
    uint32_t count, capacity;
    sl_cut cuts[]; /* oldest first */
} sl_window;

/* Both accept NULL. */
sl_window *sl_window_retain(sl_window *window);
void sl_window_release(sl_window *window);

/* Checks that a query is of the schema and filters by `column < constant`. The cut borrows it. */
sluice_status sl_cut_of(const sl_call *call, const sluice_schema *schema, const sluice_query *below,
                        sl_cut *cut);

/* Whether another cut would remove no more rows. */
bool sl_window_implies(const sl_window *window, const sl_cut *cut);

/* Makes the window that has this cut too, in place of those that it implies. */
sluice_status sl_window_add(const sl_call *call, const sl_window *window, const sl_cut *cut,
                            sl_window **narrower);

/* Clears in `*kept` the bits of those of the view's first `reach` rows that are below the cut. If
 * there are any and it is NULL, it is first taken from the pool, with every row's bit set. */
sluice_status sl_cut_apply(const sl_call *call, const sl_cut *cut, const sl_view *view,
                           uint32_t reach, sl_pool *pool, uint8_t **kept);

#endif
