/* The last key's positions lie next to each other, so a dense grid's groups are in the order of
 * their keys. */
#include "columnar/query/group/grid.h"

uint64_t sl_grid_cells(const sl_axis *axes, uint32_t count)
{
    uint64_t cells = 1;
    for (uint32_t i = 0; i < count; i++)
        if (__builtin_mul_overflow(cells, sl_axis_size(&axes[i]), &cells))
            return 0;
    return cells;
}

bool sl_grid_join(const sl_grid *a, const sl_grid *b, sl_axis *axes)
{
    for (uint32_t i = 0; i < a->count; i++)
        if (!sl_axis_join(&a->axes[i], &b->axes[i], &axes[i]))
            return false;
    return sl_grid_cells(axes, a->count);
}

#define HEAD_SIZE sl_round_up(sizeof(sl_grid), SL_ALIGNMENT)

static size_t size_of(uint32_t count)
{
    return HEAD_SIZE + count * (sizeof(sl_axis) + sizeof(sl_axis_entries)) +
           (count + 1) * sizeof(sl_key_kind);
}

sluice_status sl_grid_create(const sl_call *call, sl_scope scope, const sl_axis *axes,
                             sl_grid_kind kind, sl_grid **created)
{
    const uint32_t count = scope.plan->keys.count;
    SL_NEW(*created, sl_alloc(call, size_of(count)));
    sl_grid *grid = *created;
    grid->count = count;
    grid->axes = memcpy((uint8_t *)grid + HEAD_SIZE, axes, count * sizeof *axes);
    grid->entries = (sl_axis_entries *)(grid->axes + count);
    grid->cells = sl_grid_cells(axes, count);
    grid->kind = kind;
    sl_key_kind *kinds = (sl_key_kind *)(grid->entries + count);
    kinds[0] = SL_KEY_WORD;
    for (uint32_t i = 0; i < count; i++)
        if (axes[i].is_open)
            kinds[++grid->open] = axes[i].kind;
    SL_TRY(sl_shards_init(call, &grid->shards, (sl_key_kinds){kinds, 1 + grid->open}, scope));
    grid->shards.stays_whole = kind == SL_GRID_YOUNG;
    if (kind != SL_GRID_DENSE)
        return SLUICE_OK;
    return sl_states_grow(call, &grid->shards.table.states, (uint32_t)grid->cells + 1);
}

void sl_grid_free(sluice_context *context, sl_grid *grid)
{
    if (!grid)
        return;
    for (uint32_t i = 0; i < grid->count; i++)
        sl_axis_entries_free(context, &grid->entries[i]);
    sl_shards_free(context, &grid->shards);
    sl_free(context, grid, size_of(grid->count));
}

void sl_grid_inherit(sl_grid *grid, sl_grid *other)
{
    for (uint32_t i = 0; i < grid->count; i++) {
        const sl_axis *axis = &grid->axes[i], *old = &other->axes[i];
        if (axis->is_list && old->is_list && sl_axis_entries_are_empty(&grid->entries[i]) &&
            axis->dictionary == old->dictionary && axis->length == old->length) {
            grid->entries[i] = other->entries[i];
            other->entries[i] = (sl_axis_entries){0};
        }
    }
}

sluice_status sl_grid_fill_lists(sl_evaluator *evaluator, sl_grid *grid, const sl_batch_axis *batch,
                                 const sl_selection *selection)
{
    for (uint32_t i = 0; i < grid->count; i++) {
        sl_axis_entries *entries = &grid->entries[i];
        if (!grid->axes[i].is_list)
            continue;
        if (batch[i].is_kept)
            SL_TRY(sl_kept_add(&evaluator->decoder, &entries->kept, batch[i].coded, selection));
        else if (!grid->axes[i].dictionary || sl_axis_entries_are_empty(entries))
            SL_TRY(sl_batch_axis_copy(evaluator, &batch[i], entries));
    }
    return SLUICE_OK;
}

uint64_t sl_grid_count_groups(const sl_grid *grid)
{
    const sl_records records = grid->shards.table.states.records;
    if (grid->kind != SL_GRID_DENSE)
        return sl_groups_count(&grid->shards.table) + grid->shards.piles.rows;
    uint32_t count = 0;
    for (uint32_t id = 1; id < records.groups; id++)
        count += *sl_group_rows(&records, id) != 0;
    return count;
}

bool sl_grid_is_exact(const sl_grid *grid)
{
    bool is_exact = true;
    for (uint32_t i = 0; i < grid->count; i++)
        is_exact &= grid->axes[i].is_exact;
    return is_exact;
}

/* Writes `first` plus each row's cell among as many of the axes before `*end` as fit 32 bits, which
 * it takes off. Their cells are `*size`. */
static sluice_status pack_axes(sl_evaluator *evaluator, const sl_grid *grid,
                               const sl_batch_axis *batch, const sl_tile *tile, uint32_t first,
                               uint32_t *end, uint64_t *size, uint32_t *cells)
{
    sl_decoder *decoder = &evaluator->decoder;
    uint32_t i = *end - 1, *more = NULL;
    SL_TRY(sl_batch_axis_read(evaluator, &batch[i], &grid->axes[i], tile, (sl_linear){first, 1},
                              cells));
    for (*size = sl_axis_size(&grid->axes[i]);
         i > 0 && *size * sl_axis_size(&grid->axes[i - 1]) <= UINT32_MAX;
         *size *= sl_axis_size(&grid->axes[i])) {
        if (!more)
            SL_NEW(more, sl_pool_take(&decoder->call, &decoder->tile, tile->n * sizeof *more));
        i--;
        SL_TRY(sl_batch_axis_read(evaluator, &batch[i], &grid->axes[i], tile, (sl_linear){0, *size},
                                  more));
        decoder->call.kernels->lanes.arithmetic(SL_U32, cells, SL_ADD, more, tile->n, cells);
    }
    *end = i;
    return SLUICE_OK;
}

sluice_status sl_grid_place(const sl_call *call, sl_grid *grid, sl_key_rows rows,
                            sl_states **states, uint32_t *ids)
{
    if (grid->kind != SL_GRID_DENSE)
        return sl_shards_place(call, &grid->shards, rows, states, ids);
    *states = &grid->shards.table.states;
    call->kernels->lanes.narrow(rows.keys[0].values, rows.n, UINT64_MAX, SL_LANE32, ids);
    return SLUICE_OK;
}

static sluice_status find_hashed(sl_evaluator *evaluator, sl_grid *grid, const sl_batch_axis *batch,
                                 const sl_tile *tile, sl_states **states, uint32_t *ids)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_lane_kernels *lanes = &call->kernels->lanes;
    const size_t n = tile->n;
    uint64_t *cells, size, stride = 1;
    SL_NEW(cells, sl_pool_take(call, &evaluator->decoder.tile, 2 * n * sizeof *cells));
    for (uint32_t end = grid->count; end > 0; stride *= size) {
        const bool is_first = end == grid->count;
        SL_TRY(pack_axes(evaluator, grid, batch, tile, 0, &end, &size, ids));
        lanes->decode(SL_LANE32, ids, n, 0, stride, SL_LANE64, is_first ? cells : cells + n);
        if (!is_first)
            lanes->arithmetic(SL_U64, cells, SL_ADD, cells + n, n, cells);
    }
    if (tile->mask)
        call->kernels->select.compress(SL_LANE64, cells, n, tile->mask, cells);
    const sl_outputs *keys = &grid->shards.table.states.scope.plan->keys;
    sl_key_rows rows;
    SL_TRY(
        sl_key_rows_start(call, &evaluator->decoder.tile, tile->selected, 1 + grid->open, &rows));
    sl_key *key = rows.keys;
    *key = (sl_key){SL_KEY_WORD, cells, NULL};
    for (uint32_t i = 0; i < grid->count; i++)
        if (grid->axes[i].is_open)
            SL_TRY(sl_key_evaluate(evaluator, sl_outputs_at(keys, i)->value, tile, ++key));
    SL_TRY(sl_grid_place(call, grid, rows, states, ids));
    sl_spread_ids(call->kernels, tile, ids);
    return SLUICE_OK;
}

sluice_status sl_grid_find(sl_evaluator *evaluator, sl_grid *grid, const sl_batch_axis *batch,
                           const sl_tile *tile, sl_states **states, uint32_t *ids)
{
    uint32_t end = grid->count;
    uint64_t size;
    grid->rows += tile->selected;
    if (grid->kind != SL_GRID_DENSE)
        return find_hashed(evaluator, grid, batch, tile, states, ids);
    *states = &grid->shards.table.states;
    return pack_axes(evaluator, grid, batch, tile, 1, &end, &size, ids);
}
