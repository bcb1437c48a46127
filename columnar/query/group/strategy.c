/* Aggregating a batch by keys: picking a strategy for each tile, and running its two steps. */
#include "columnar/query/group/aggregation.h"

#include <stdio.h>

enum {
    ENTRIES_PER_ROW = 16, /* of a shared dictionary, that each row so far makes it worth decoding */
    REST_ROWS = 1 << 22   /* that go without a grid, after one that did not pay */
};

sl_strategy_names sl_name_strategies(unsigned set)
{
    static const struct {
        sl_strategy strategy;
        char name[12];
    } all[] = {{SL_BY_GRID, "grid"},
               {SL_BY_HASHED_GRID, "hashed grid"},
               {SL_BY_HASH_TABLE, "hash table"},
               {SL_BY_SHARDS, "shards"}};
    sl_strategy_names names = {""};
    for (size_t i = 0, at = 0; i < SL_COUNT(all); i++)
        if (set & all[i].strategy)
            at += (size_t)snprintf(names.text + at, sizeof names.text - at, "%s%s", at ? ", " : "",
                                   all[i].name);
    return names;
}

static void find_axes(const sl_evaluator *evaluator, sl_aggregation *aggregation)
{
    const sl_outputs *keys = &aggregation->scope.plan->keys;
    for (uint32_t i = 0; i < keys->count; i++)
        sl_batch_axis_find(evaluator, sl_outputs_at(keys, i)->value, &aggregation->batch[i]);
}

/* Whether the proposed axes make a grid that saves anything. With an open one it is hashed whatever
 * its size, so it must spare a shared dictionary's strings from that. */
static bool is_worth_a_grid(const sl_aggregation *aggregation)
{
    const uint32_t count = aggregation->scope.plan->keys.count;
    const sl_axis *axes = aggregation->proposed;
    bool spares_text = false;
    for (uint32_t i = 0; i < count; i++)
        spares_text |= axes[i].kind == SL_KEY_TEXT && axes[i].dictionary;
    return sl_grid_cells(axes, count) && (spares_text || !sl_axes_count_open(axes, count));
}

static bool grid_holds_batch(const sl_aggregation *aggregation)
{
    const sl_grid *grid = aggregation->grid;
    for (uint32_t i = 0; grid && i < grid->count; i++)
        if (!sl_axis_holds(&grid->axes[i], &aggregation->batch[i].axis))
            return false;
    return grid;
}

/* Whether emptying a grid is slight beside the rows that it has taken. */
static bool has_few_groups(const sl_grid *grid)
{
    enum { ROWS_PER_GROUP = 16 };
    return sl_grid_count_groups(grid) <= grid->rows / ROWS_PER_GROUP;
}

/* Proposes the grid's axes, grown to hold a batch that mostly overlaps them. Those that it does not
 * are opened, if that saves emptying a grid of many groups. */
static bool propose_growth(sl_aggregation *aggregation)
{
    enum { SLIGHT = 64, PARTS = 4 };
    const sl_grid *grid = aggregation->grid;
    if (!grid)
        return false;
    for (uint32_t i = 0; i < grid->count; i++) {
        const sl_axis *old = &grid->axes[i], *needed = &aggregation->batch[i].axis;
        sl_axis *axis = &aggregation->proposed[i];
        if (!sl_axis_join(old, needed, axis) ||
            axis->length > (uint64_t)SL_MAX(old->length, needed->length) * 3 / 2 + SLIGHT)
            *axis = sl_axis_open(old->kind);
        else if (axis->length > old->length)
            sl_axis_widen(axis, grid->shards.piles.latest ? 1 : PARTS);
    }
    return is_worth_a_grid(aggregation) &&
           (sl_axes_count_open(aggregation->proposed, grid->count) == grid->open ||
            !has_few_groups(grid));
}

/* Proposes the batch's own axes, unless a grid of them would save nothing. */
static bool propose_grid(sl_aggregation *aggregation, uint32_t rows)
{
    enum { PARTS = 16 };
    const uint32_t count = aggregation->scope.plan->keys.count;
    sl_axis *axes = aggregation->proposed;
    uint64_t entries = 0;
    for (uint32_t i = 0; i < count; i++) {
        axes[i] = aggregation->batch[i].axis;
        sl_axis_widen(&axes[i], PARTS);
        if (axes[i].is_list && !axes[i].dictionary && axes[i].length > rows)
            axes[i] = sl_axis_open(axes[i].kind);
        if (axes[i].dictionary && !aggregation->batch[i].is_kept &&
            !(aggregation->grid && aggregation->grid->axes[i].dictionary == axes[i].dictionary))
            entries += axes[i].length;
    }
    if (!is_worth_a_grid(aggregation) || entries > aggregation->credit)
        return false;
    aggregation->credit -= entries;
    return true;
}

/* Empties the grid, and then makes one of the proposed axes if it had rows enough for its groups.
 */
static sluice_status replace_grid(const sl_call *call, sl_aggregation *aggregation)
{
    sl_grid *old = aggregation->grid;
    if (old && old->rows >= SL_VECTOR && old->rows < 2 * sl_grid_count_groups(old)) {
        aggregation->rest = REST_ROWS + 4 * old->rows;
        return sl_aggregation_drop_grid(call, aggregation);
    }
    return sl_aggregation_renew_grid(call, aggregation);
}

/* A grid's groups leave in an order that follows from the encodings, so a repeatable aggregation
 * has none. */
static sluice_status fit_grid(sl_evaluator *evaluator, sl_aggregation *aggregation, uint32_t rows,
                              bool *fits)
{
    aggregation->batch_rows = rows;
    aggregation->credit += (uint64_t)rows * ENTRIES_PER_ROW;
    aggregation->rest -= SL_MIN(aggregation->rest, rows);
    *fits = !evaluator->is_repeatable && !aggregation->rest;
    if (!*fits)
        return SLUICE_OK;
    find_axes(evaluator, aggregation);
    if (grid_holds_batch(aggregation))
        return SLUICE_OK;
    if (propose_growth(aggregation))
        return sl_aggregation_reshape_grid(&evaluator->decoder.call, aggregation,
                                           aggregation->proposed);
    *fits = propose_grid(aggregation, rows);
    return *fits ? replace_grid(&evaluator->decoder.call, aggregation) : SLUICE_OK;
}

static unsigned pick_strategy(const sl_aggregation *aggregation, bool grid_fits)
{
    const sl_grid *grid = grid_fits ? aggregation->grid : NULL;
    const sl_shards *shards = grid ? &grid->shards : &aggregation->shards;
    if (grid && grid->kind == SL_GRID_DENSE)
        return SL_BY_GRID;
    return (grid ? SL_BY_HASHED_GRID : SL_BY_HASH_TABLE) |
           (shards->piles.latest ? SL_BY_SHARDS : 0);
}

static sluice_status find_by_values(sl_evaluator *evaluator, sl_aggregation *aggregation,
                                    const sl_tile *tile, sl_states **states, uint32_t *ids)
{
    const sl_call *call = &evaluator->decoder.call;
    const sl_outputs *keys = &aggregation->scope.plan->keys;
    sl_key_rows rows;
    SL_TRY(sl_key_rows_start(call, &evaluator->decoder.tile, tile->selected, keys->count, &rows));
    for (uint32_t i = 0; i < keys->count; i++)
        SL_TRY(sl_key_evaluate(evaluator, sl_outputs_at(keys, i)->value, tile, &rows.keys[i]));
    SL_TRY(sl_shards_place(call, &aggregation->shards, rows, states, ids));
    sl_spread_ids(call->kernels, tile, ids);
    return SLUICE_OK;
}

SL_OWN_FRAME sluice_status add_tile(sl_evaluator *evaluator, sl_aggregation *aggregation,
                                    unsigned strategy, const sl_tile *tile)
{
    _Alignas(SL_ALIGNMENT) uint32_t ids[SL_VECTOR];
    sl_states *states;
    SL_TRY(strategy & SL_BY_HASH_TABLE ? find_by_values(evaluator, aggregation, tile, &states, ids)
                                       : sl_grid_find(evaluator, aggregation->grid,
                                                      aggregation->batch, tile, &states, ids));
    return sl_states_update(evaluator, states, tile, ids);
}

sluice_status sl_aggregation_group(sl_evaluator *evaluator, sl_aggregation *aggregation,
                                   const sl_selection *selection, uint32_t count)
{
    const sl_call *call = &evaluator->decoder.call;
    sl_tiler tiler;
    bool grid_fits;
    SL_TRY(fit_grid(evaluator, aggregation, count, &grid_fits));
    if (grid_fits && aggregation->grid)
        SL_TRY(sl_grid_fill_lists(evaluator, aggregation->grid, aggregation->batch, selection));
    sl_tiler_start(&tiler, call->kernels, selection, SL_DENSE_FROM);
    for (sl_tile tile; sl_tiler_next(&tiler, &tile);) {
        sl_evaluator_next_tile(evaluator);
        if (grid_fits && aggregation->grid)
            SL_TRY(sl_aggregation_review_grid(call, aggregation));
        aggregation->strategy = pick_strategy(aggregation, grid_fits);
        SL_TRY(add_tile(evaluator, aggregation, aggregation->strategy, &tile));
    }
    return SLUICE_OK;
}
