#include "columnar/query/group/cells.h"

enum { VECTORS_PER_LOT = 16 };

void sl_grid_reader_free(sluice_context *context, sl_grid_reader *reader)
{
    for (uint32_t i = 0; i < reader->count; i++)
        sl_kept_reader_free(context, &reader->lists[i]);
    sl_free(context, reader->lists, reader->count * sizeof *reader->lists);
    sl_pool_free(context, &reader->pool);
    *reader = (sl_grid_reader){0};
}

/* Divides the cells by an axis, going from the last to the first, and leaves the remainders. */
static void unpack_axis(const sl_kernels *kernels, uint64_t size, bool is_first, uint64_t *cells,
                        size_t n, uint32_t *positions)
{
    if (is_first)
        kernels->lanes.narrow(cells, n, 0, SL_LANE32, positions);
    for (size_t i = 0; !is_first && i < n; i++) {
        const uint64_t cell = cells[i];
        positions[i] = (uint32_t)(cell % size);
        cells[i] = cell / size;
    }
}

/* Adds to the cells of a grid what some positions are on an axis of it that holds theirs. */
static void repack_axis(const sl_axis *inner, const sl_axis *outer, uint64_t stride,
                        const uint32_t *positions, size_t n, uint64_t *cells)
{
    const sl_linear map = sl_axis_map(outer, inner);
    for (size_t i = 0; i < n; i++)
        cells[i] += stride * (positions[i] == inner->length ? outer->length
                                                            : map.base + positions[i] * map.step);
}

/* Turns a grid's rows, which it spoils, into those of one that holds its axes. If that is NULL,
 * they become the keys' values. */
static sluice_status translate(const sl_call *call, sl_grid_reader *reader, const sl_grid *from,
                               const sl_grid *to, sl_key_rows *rows)
{
    sl_pool *pool = &reader->pool;
    const uint32_t n = rows->n;
    const sl_key *open = rows->keys + rows->count;
    uint64_t *cells = rows->keys[0].values, *moved = NULL, stride = 1;
    uint32_t *positions;
    if (!reader->lists) {
        SL_NEW(reader->lists, sl_alloc(call, from->count * sizeof *reader->lists));
        reader->count = from->count;
    }
    SL_NEW(positions, sl_pool_take(call, pool, n * sizeof *positions));
    SL_TRY(sl_key_rows_start(call, pool, n, to ? 1 + to->open : from->count, rows));
    if (to) {
        SL_NEW(moved, sl_pool_alloc(call, pool, n * sizeof *moved));
        rows->keys[0] = (sl_key){SL_KEY_WORD, moved, NULL};
    }
    sl_key *key = rows->keys + rows->count;
    for (uint32_t i = from->count; i-- > 0;) {
        const sl_axis *axis = &from->axes[i];
        if (axis->is_open) {
            *--key = *--open;
            continue;
        }
        unpack_axis(call->kernels, sl_axis_size(axis), i == 0, cells, n, positions);
        if (!to || to->axes[i].is_open) {
            SL_TRY(sl_axis_keys(call, pool, axis, &from->entries[i], &reader->lists[i], positions,
                                n, --key));
            continue;
        }
        repack_axis(axis, &to->axes[i], stride, positions, n, moved);
        stride *= sl_axis_size(&to->axes[i]);
    }
    return SLUICE_OK;
}

sluice_status sl_grid_read_keys(const sl_call *call, sl_grid_reader *reader, const sl_grid *grid,
                                const sl_keys *table, sl_group_range range, sl_key_rows *keys)
{
    sl_pool_reset(call->context, &reader->pool);
    SL_TRY(sl_keys_take(call, &reader->pool, table, range.first, NULL, range.n, keys));
    return translate(call, reader, grid, NULL, keys);
}

/* The groups among one vector of a sheet's ids. */
typedef struct slice {
    const sl_grid *grid;
    sl_grid_reader *reader;
    const sl_states *states;
    sl_group_range range;
    sl_key_rows rows;           /* as the grid has them, in the reader's pool */
    uint32_t places[SL_VECTOR]; /* in the range */
    uint32_t ids[SL_VECTOR];    /* that they go to */
} slice;

/* A dense grid's sheet has no keys. */
static sl_sheet sheet_of(const sl_grid *grid)
{
    const sl_groups *table = &grid->shards.table;
    return (sl_sheet){grid->kind == SL_GRID_DENSE ? NULL : &table->keys, &table->states};
}

static sluice_status read_slice(const sl_call *call, sl_sheet sheet, uint32_t vector, slice *out)
{
    const sl_records records = sheet.states->records;
    const sl_group_range range = sl_states_range(sheet.states, vector);
    sl_pool *pool = &out->reader->pool;
    uint32_t n = 0;
    for (uint32_t i = 0; i < range.n; i++) {
        out->places[n] = i;
        n += *sl_group_rows(&records, range.first + i) != 0;
    }
    out->states = sheet.states;
    out->range = range;
    out->rows.n = n;
    if (!n)
        return SLUICE_OK;
    sl_pool_reset(call->context, pool);
    if (sheet.keys)
        return sl_keys_take(call, pool, sheet.keys, range.first, out->places, n, &out->rows);
    SL_TRY(sl_key_rows_start(call, pool, n, 1, &out->rows));
    SL_TRY(sl_key_start(call, pool, SL_KEY_WORD, n, out->rows.keys));
    call->kernels->lanes.decode(SL_LANE32, out->places, n, range.first - 1, 1, SL_LANE64,
                                out->rows.keys->values);
    return SLUICE_OK;
}

/* Merges its states into those of its ids. */
SL_OWN_FRAME sluice_status pour(const sl_call *call, const slice *from, sl_states *states)
{
    if (from->rows.n == from->range.n)
        return sl_states_merge(call, states, from->ids, from->states, from->range);
    uint32_t ids[SL_VECTOR] = {SL_NO_GROUP};
    for (uint32_t i = 0; i < from->rows.n; i++)
        ids[from->places[i]] = from->ids[i];
    return sl_states_merge(call, states, ids, from->states, from->range);
}

typedef sluice_status slice_taker(const sl_call *call, slice *taken, void *to);

/* Those slices of a sheet that have groups, from `first` and before `end`. */
SL_OWN_FRAME sluice_status give_slices(const sl_call *call, sl_grid_reader *reader,
                                       const sl_grid *grid, sl_sheet sheet, uint32_t first,
                                       uint32_t end, slice_taker *take, void *to)
{
    slice next = {.grid = grid, .reader = reader};
    for (uint32_t i = first; i < SL_MIN(end, sl_vectors(sl_states_count(sheet.states))); i++) {
        SL_TRY(read_slice(call, sheet, i, &next));
        if (next.rows.n)
            SL_TRY(take(call, &next, to));
    }
    return SLUICE_OK;
}

static sluice_status give_all(const sl_call *call, const sl_grid *grid, slice_taker *take, void *to)
{
    sl_grid_reader reader = {0};
    sl_sheet sheet = sheet_of(grid);
    sluice_status status = give_slices(call, &reader, grid, sheet, 0, UINT32_MAX, take, to);
    for (const struct sl_pile *pile = grid->shards.piles.latest; pile && status == SLUICE_OK;) {
        pile = sl_pile_read(pile, &sheet);
        status = give_slices(call, &reader, grid, sheet, 0, UINT32_MAX, take, to);
    }
    sl_grid_reader_free(call->context, &reader);
    return status;
}

static sluice_status merge_slice(const sl_call *call, slice *taken, void *grid)
{
    sl_grid *to = grid;
    sl_states *states;
    if (!sl_grid_has_axes(taken->grid, to->axes))
        SL_TRY(translate(call, taken->reader, taken->grid, to, &taken->rows));
    SL_TRY(sl_grid_place(call, to, taken->rows, &states, taken->ids));
    return pour(call, taken, states);
}

sluice_status sl_grid_merge(const sl_call *call, sl_grid *grid, sl_grid *other)
{
    grid->rows += other->rows;
    for (uint32_t i = 0; i < grid->count; i++)
        if (grid->entries[i].kept.shared && other->entries[i].kept.shared)
            SL_TRY(sl_kept_merge(call, &grid->entries[i].kept, &other->entries[i].kept));
    if (grid->kind == SL_GRID_HASHED && other->kind == SL_GRID_HASHED &&
        sl_grid_has_axes(other, grid->axes))
        return sl_shards_merge(call, &grid->shards, &other->shards);
    return give_all(call, other, merge_slice, grid);
}

static sluice_status drain_slice(const sl_call *call, slice *taken, void *shards)
{
    sl_states *states;
    SL_TRY(translate(call, taken->reader, taken->grid, NULL, &taken->rows));
    SL_TRY(sl_shards_place(call, shards, taken->rows, &states, taken->ids));
    return pour(call, taken, states);
}

sluice_status sl_grid_drain(const sl_call *call, const sl_grid *grid, sl_shards *shards)
{
    return give_all(call, grid, drain_slice, shards);
}

sluice_status sl_grid_finish(const sl_call *call, sl_grid *grid, uint32_t *lots)
{
    if (grid->shards.piles.latest)
        return sl_shards_finish(call, &grid->shards, lots);
    *lots =
        (sl_vectors(sl_groups_count(&grid->shards.table)) + VECTORS_PER_LOT - 1) / VECTORS_PER_LOT;
    return SLUICE_OK;
}

static sluice_status collect_slice(const sl_call *call, slice *taken, void *to)
{
    sl_groups *table = to;
    const uint32_t first = sl_groups_count(table) + 1, n = taken->rows.n;
    for (uint32_t i = 0; i < n; i++)
        taken->ids[i] = first + i;
    SL_TRY(sl_groups_admit(call, table, &taken->rows, NULL, n));
    return pour(call, taken, &table->states);
}

sluice_status sl_grid_collect(const sl_call *call, sl_grid_reader *reader, const sl_grid *grid,
                              uint32_t lot, sl_groups *table)
{
    if (grid->shards.piles.latest)
        return sl_piles_collect(call, &grid->shards.piles, lot, table);
    return give_slices(call, reader, grid, sheet_of(grid), lot * VECTORS_PER_LOT,
                       (lot + 1) * VECTORS_PER_LOT, collect_slice, table);
}
