/* What a scan driver needs of executors, beyond the public API. */
#ifndef SL_EXECUTOR_H
#define SL_EXECUTOR_H

#include "columnar/chunk/view.h"
#include "columnar/query/group/strategy.h"
#include "columnar/query/outline.h"

/* sluice_executor_create, for a query that was ready when its work began. */
sluice_status sl_executor_create(const sluice_query *query, sluice_executor **executor,
                                 sluice_error *error);
const sluice_query *sl_executor_query(const sluice_executor *executor);

/* Makes its output follow from the rows alone, and not from how they are stored just now. A column
 * that is selected encoded then has only the entries in use, as they first appear. */
void sl_executor_make_repeatable(sluice_executor *executor);

/* What the host leaves out of one batch. A zeroed one leaves out nothing. */
typedef struct sl_restriction {
    sluice_place place;
    const void *bits;        /* a selection */
    sluice_selector *select; /* or a way to get one */
    void *state;
    sluice_hints *hints; /* of the executor's query */
} sl_restriction;

/* sluice_executor_add, for any view. `restriction` may be NULL. */
sluice_status sl_executor_add(const sl_call *call, sluice_executor *executor, const sl_view *view,
                              const sl_restriction *restriction);

/* sluice_executor_filter, for any view. */
sluice_status sl_executor_filter(sluice_executor *executor, const sl_view *view, uint8_t *bitmap,
                                 size_t *count, sluice_error *error);

/* A projection that is too large for one array leaves a backlog: a copy of the view's chunks, from
 * which each sluice_executor_next computes an array. The limit and the tally count its rows at
 * once. An executor has output if it has a backlog, or arrays that are made already. */
bool sl_executor_has_backlog(const sluice_executor *executor);
bool sl_executor_has_output(const sluice_executor *executor);

/* For executors that share a limit: lets this one take at most so many more rows. */
void sl_executor_lower_limit(sluice_executor *executor, uint64_t rows);

/* The orders of the dictionaries that it has met. */
const struct sl_orders *sl_executor_orders(const sluice_executor *executor);

/* Adds the aggregates or the sorted rows of `other`, an executor of the same query. An ungrouped
 * float sum does not depend on how batches were shared out. */
sluice_status sl_executor_merge(const sl_call *call, sluice_executor *executor,
                                sluice_executor *other);

/* Whether merging it into another takes long enough to be worth a thread. */
bool sl_executor_is_laborious(const sluice_executor *executor);

/* If two that will be merged have too many groups for a table, each had better pile its own up
 * first, on its own thread. */
bool sl_executor_will_pile(const sluice_executor *executor, const sluice_executor *other);
sluice_status sl_executor_pile(const sl_call *call, sluice_executor *executor);

/* Assistants give the result of a finished aggregation in its place, each some of the groups, and
 * on threads of their own. Once they have no more, they are dismissed and can be released. It then
 * gives what had to wait for all the groups, as a sort of them does. */
uint32_t sl_executor_most_assistants(const sluice_executor *executor);
sluice_status sl_executor_create_assistant(sluice_executor *executor, sluice_executor **assistant,
                                           sluice_error *error);
sluice_status sl_executor_dismiss(const sl_call *call, sluice_executor *executor,
                                  sluice_executor *assistant);

/* For a driver that can take a sort's rows by their ids. The first comes before any batch, and the
 * second after all. It fills an empty buffer with the result's ids, in order. The driver then takes
 * them, and finishes the executor. */
void sl_executor_sort_by_row_ids(sluice_executor *executor);
sluice_status sl_executor_sorted_ids(const sl_call *call, sluice_executor *executor,
                                     sl_buffer *ids);

/* Take, for such a sort or a projection without a filter or a limit. sl_executor_gather sets aside
 * rows of a view, which ascend but may repeat. sl_executor_emit then outputs all `n` that were set
 * aside: output row i is the order[i]-th of them. Collect that output before gathering again. To
 * bound their bytes, set aside no more than sl_executor_most_gathered at a time. */
size_t sl_executor_most_gathered(const sluice_executor *executor);
sluice_status sl_executor_gather(const sl_call *call, sluice_executor *executor,
                                 const sl_view *view, const uint32_t *rows, size_t n);
sluice_status sl_executor_emit(const sl_call *call, sluice_executor *executor,
                               const uint32_t *order, size_t n);

/* What an executor has done so far. A vector is skipped when it is in a skipped batch, or when no
 * row of it passed and bounds alone showed that. */
typedef struct sl_tally {
    uint64_t batches, batches_skipped;
    uint64_t vectors, vectors_skipped;
    uint64_t rows_selected;
    unsigned strategies; /* the sl_strategy in which each grouped batch ended, ORed */
} sl_tally;

sl_tally sl_executor_tally(const sluice_executor *executor);

#endif
