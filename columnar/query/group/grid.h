/* A grid of groups, in which each key is an axis. A row's positions are packed into one word, its
 * cell, so no key is decoded, compared or stored until the groups leave.
 *
 * A dense grid has states for every cell, and an id is a cell plus one. A hashed grid groups by the
 * cell, and then by the value of each key whose axis is open.
 */
#ifndef SL_GRID_H
#define SL_GRID_H

#include "columnar/query/group/axis.h"
#include "columnar/query/group/shards.h"

typedef enum sl_grid_kind {
    SL_GRID_DENSE,
    SL_GRID_YOUNG, /* hashed, but it will be dense before it would need piles */
    SL_GRID_HASHED
} sl_grid_kind;

typedef struct sl_grid {
    uint32_t count, open; /* axes */
    sl_axis *axes;
    sl_axis_entries *entries;
    uint64_t cells;
    sl_grid_kind kind;
    sl_shards shards; /* if it is dense, only the states of their table */
    uint64_t rows;    /* that it has taken */
} sl_grid;

/* The cells of a grid of these axes, or 0 if they do not fit a word. */
uint64_t sl_grid_cells(const sl_axis *axes, uint32_t count);

static inline uint32_t sl_axes_count_open(const sl_axis *axes, uint32_t count)
{
    uint32_t open = 0;
    for (uint32_t i = 0; i < count; i++)
        open += axes[i].is_open;
    return open;
}

/* Whether some axes that hold the grid's are no larger. */
static inline bool sl_grid_has_axes(const sl_grid *grid, const sl_axis *axes)
{
    return sl_axes_count_open(axes, grid->count) == grid->open &&
           sl_grid_cells(axes, grid->count) == grid->cells;
}

/* Writes the least axes that hold those of both grids. False if there are none, or too large. */
bool sl_grid_join(const sl_grid *a, const sl_grid *b, sl_axis *axes);

/* `*created` is to be freed even after a failure. Its lists have no entries yet. */
sluice_status sl_grid_create(const sl_call *call, sl_scope scope, const sl_axis *axes,
                             sl_grid_kind kind, sl_grid **created);
void sl_grid_free(sluice_context *context, sl_grid *grid);

/* Takes the entries that it lacks and that another grid has. */
void sl_grid_inherit(sl_grid *grid, sl_grid *other);

/* Takes from the batch whatever else its selected rows need. The grid's axes hold the batch's. */
sluice_status sl_grid_fill_lists(sl_evaluator *evaluator, sl_grid *grid, const sl_batch_axis *batch,
                                 const sl_selection *selection);

/* The cells that have a group, with any repeats in piles. For a dense grid they are counted. */
uint64_t sl_grid_count_groups(const sl_grid *grid);

/* Whether no two cells can have the same keys. */
bool sl_grid_is_exact(const sl_grid *grid);

/* Gives each row of a tile that counts an id among some states. The grid's axes hold the batch's.
 */
sluice_status sl_grid_find(sl_evaluator *evaluator, sl_grid *grid, const sl_batch_axis *batch,
                           const sl_tile *tile, sl_states **states, uint32_t *ids);

/* The same for rows of a cell and the open keys, which are overwritten. */
sluice_status sl_grid_place(const sl_call *call, sl_grid *grid, sl_key_rows rows,
                            sl_states **states, uint32_t *ids);

#endif
