/* A roster is what a dataset consists of at one time: its partitions in order, its window and its
 * row ids.
 *
 * An append, a drop or a new listing makes another roster, which shares the partitions that stay.
 * An action reads the one that was current when it began, so a change is atomic and disturbs no
 * scan. A roster lasts while it is current or has readers, and a partition keeps its data while it
 * is in a roster.
 *
 * The roster of a dataset with a parent stands for one of the parent's, and keeps that while it has
 * readers. So an action sees one state of all its ancestors, and an idle dataset holds back none.
 *
 * A *private* roster is no state of the dataset, but a way to build or read some appended
 * partitions on their own.
 *
 * Once a roster has readers, only their count, its parent and its row ids change, under the cache's
 * lock. */
#ifndef SL_ROSTER_H
#define SL_ROSTER_H

#include "cache/dataset/dataset.h"
#include "cache/rows/row_id.h"
#include "cache/rows/window.h"

typedef struct sl_roster {
    sluice_dataset *dataset;
    sl_link link; /* among its dataset's, oldest first */
    size_t readers;

    /* Its own, from 1 or else 0 if it is private, and those of the rosters that last brought other
     * rows, and another window. */
    uint64_t serial, rows_serial, window_serial;

    struct sl_roster *parent;
    uint64_t parent_serial, parent_rows_serial;
    sl_row_ids row_ids;

    /* For whoever drafts it to change. */
    sl_window *window;      /* retained */
    uint64_t appended_rows; /* ever */
    bool has_same_rows;
    size_t renumbers_for; /* so many partitions, or 0 to keep the row ids */

    sluice_context *context;
    sl_chore chore;

    size_t sourced, count, capacity; /* the source's partitions come first */
    sl_partition *partitions[];
} sl_roster;

/* Not locked. The first gives the current roster, once that has caught up with the ancestors'. The
 * caller is then a reader, and must keep the dataset alive. The last accepts NULL. */
sluice_status sl_roster_take(const sl_call *call, sluice_dataset *dataset, sl_roster **roster);
sl_roster *sl_roster_retain(sl_roster *roster);
void sl_roster_release(sl_roster *roster);

/* Not locked, for a reader. Whether an ancestor has got other rows than the roster stands for. */
bool sl_roster_lags(const sl_roster *roster);

/* Yields. Drafts the roster that is to follow `old`, or leaves `*next` as NULL for no change. */
typedef sluice_status sl_revise_fn(const sl_call *call, void *state, const sl_roster *old,
                                   sl_roster **next);

/* Yields. Makes that draft current, unless the function fails. One runs at a time. */
sluice_status sl_roster_revise(const sl_call *call, sluice_dataset *dataset, sl_revise_fn *revise,
                               void *state);

/* The first yields, and gives a new dataset its roster. The second is locked, and ends the last. */
sluice_status sl_roster_open(const sl_call *call, sluice_dataset *dataset);
void sl_roster_close(sluice_dataset *dataset);

/* Both yield, and make a roster without partitions: a draft that is otherwise like `old`, or a
 * private one of which the caller is a reader. */
sluice_status sl_roster_draft(const sl_call *call, const sl_roster *old, size_t capacity,
                              sl_roster **roster);
sluice_status sl_roster_create_private(const sl_call *call, sluice_dataset *dataset,
                                       size_t capacity, sl_roster **roster);

/* Add to either: another's partitions from `first` up to `end`, or a new one. That yields, and is
 * as for sl_partition_create. */
void sl_roster_add(sl_roster *roster, const sl_roster *from, size_t first, size_t end);
sluice_status sl_roster_add_new(const sl_call *call, sl_roster *roster,
                                const sl_identity *identity);

/* The rest are locked. */

/* The id of a row in the partition at `index`. */
uint64_t sl_roster_row_id(const sl_roster *roster, size_t index, uint64_t generation, uint64_t row);

/* The reverse, as sl_row_id_unpack has it. An address is left as appended only if no partition has
 * the row. */
sl_row_address sl_roster_address(const sl_roster *roster, uint64_t id, bool previous);

/* Voids every id so far. */
static inline void sl_rosters_renew_row_ids(sluice_dataset *dataset)
{
    for (sl_link *at = dataset->rosters.next; at != &dataset->rosters; at = at->next)
        sl_row_ids_renew(&SL_OWNER(at, sl_roster, link)->row_ids);
}

/* How many of some rows of a partition, from the first, a cut reaches. */
static inline uint32_t sl_cut_reach(const sl_cut *cut, const sl_partition *partition,
                                    uint64_t first_row, uint32_t rows)
{
    const uint64_t first = partition->appended_before + first_row;
    return partition->is_appended
               ? (uint32_t)SL_MIN(cut->appended - SL_MIN(first, cut->appended), rows)
               : rows;
}

/* Whether the window may have taken rows from the partition. Its last cut reaches furthest. */
static inline bool sl_roster_may_trim(const sl_roster *roster, const sl_partition *partition)
{
    const sl_window *window = roster->window;
    return window && sl_cut_reach(&window->cuts[window->count - 1], partition, 0, 1);
}

#endif
