#include "cache/scan/take.h"

#include "cache/dataset/ledger.h"

#include <inttypes.h>

enum { WINDOW = 1 << 20 };

static const uint64_t *ids_left(const sl_take *take)
{
    return (const uint64_t *)take->ids.data + take->taken;
}

static size_t count_left(const sl_take *take)
{
    return take->ids.size / sizeof(uint64_t) - take->taken;
}

/* Returns whether they ascend. Row ids are below 2^63, so a difference has the sign. */
static bool copy_ids(const void *ids, size_t count, uint64_t *restrict copy)
{
    uint64_t signs = copy[0] = sl_get_unsigned(SL_LANE64, ids, 0);
    for (size_t i = 1; i < count; i++) {
        copy[i] = sl_get_unsigned(SL_LANE64, ids, i);
        signs |= copy[i] | (copy[i] - sl_get_unsigned(SL_LANE64, ids, i - 1) - 1);
    }
    return signs <= INT64_MAX;
}

sluice_status sl_take_init(const sl_call *call, sl_take *take, sl_driver *driver,
                           const uint64_t *row_ids, size_t count)
{
    *take = (sl_take){.driver = driver};
    if (count > 0 && (!row_ids || count > SIZE_MAX / sizeof *row_ids))
        return SL_FAIL(call, SLUICE_INVALID, "there is no list of %zu row ids", count);
    SL_TRY(sl_buffer_reserve(call, &take->ids, count * sizeof *row_ids));
    take->ascends = count == 0 || copy_ids(row_ids, count, sl_buffer_end(&take->ids));
    take->ids.size = count * sizeof *row_ids;
    return SLUICE_OK;
}

void sl_take_free(sluice_context *context, sl_take *take)
{
    sl_buffer_free(context, &take->ids);
    sl_wanted_rows_free(context, &take->window);
}

static sluice_status is_stale(const sl_call *call, uint64_t id)
{
    return SL_FAIL(call, SLUICE_SOURCE_CHANGED,
                   "the source changed, or was refreshed, after row id %" PRIu64 " was given out",
                   id);
}

static sluice_status was_dropped(const sl_call *call, uint64_t id)
{
    return SL_FAIL(call, SLUICE_SOURCE_CHANGED, "the row with row id %" PRIu64 " has been dropped",
                   id);
}

/* Locked. NULL unless the address may be of this roster, now or before. */
static const sl_partition *partition_at(const sl_roster *roster, sl_row_address address)
{
    if (address.partition >= roster->count)
        return NULL;
    const sl_partition *partition = roster->partitions[address.partition];
    return address.generation <= partition->last_generation && address.row < partition->most_rows
               ? partition
               : NULL;
}

/* Locked. False if no batch has the id. */
static bool find(const sl_roster *roster, uint64_t id, size_t *partition_index, size_t *batch)
{
    const sl_row_address address = sl_roster_address(roster, id, false);
    const sl_partition *partition = partition_at(roster, address);
    if (!partition)
        return false;
    *partition_index = address.partition;
    *batch = sl_ledger_batch_of(partition, address.row);
    return *batch < partition->known &&
           address.generation == (partition->ledger[*batch].generation & SL_GENERATION_MASK);
}

/* The same, or else says why not. */
static sluice_status locate(const sl_call *call, const sl_roster *roster, uint64_t id,
                            size_t *partition_index, size_t *batch)
{
    if (find(roster, id, partition_index, batch))
        return sl_ledger_is_gone(roster->partitions[*partition_index], *batch,
                                 roster->window_serial)
                   ? was_dropped(call, id)
                   : SLUICE_OK;
    const sl_row_address address = sl_roster_address(roster, id, false);
    const sl_partition *partition = partition_at(roster, address);
    if (address.is_appended && address.row < roster->appended_rows)
        return was_dropped(call, id);
    if (partition ? address.generation != (partition->generation & SL_GENERATION_MASK)
                  : partition_at(roster, sl_roster_address(roster, id, true)) != NULL)
        return is_stale(call, id);
    return SL_FAIL(call, SLUICE_INVALID,
                   "%" PRIu64 " is not a row id of this dataset: it is another's, or an old one",
                   id);
}

/* Locked. Picks the batch of an id, before which `found` others have been found. If the last batch
 * lacked it, that was recomputed with other rows, unless it has been split. */
static sluice_status pick_batch(const sl_call *call, sl_take *take, uint64_t id, size_t found,
                                size_t *partition, size_t *batch)
{
    const sl_roster *roster = take->driver->action.roster;
    SL_TRY(locate(call, roster, id, partition, batch));
    const uint64_t splits = roster->partitions[*partition]->splits;
    if (take->picked > found && splits == take->splits)
        return is_stale(call, id);
    take->picked = found + 1;
    take->splits = splits;
    return SLUICE_OK;
}

/* Locked. Locates ascending ids, a batch at a time, so that a bad one fails the first call. */
static sluice_status check_ids(const sl_call *call, const sl_take *take)
{
    const sl_roster *roster = take->driver->action.roster;
    const uint64_t *ids = ids_left(take);
    for (size_t at = 0, count = count_left(take); at < count; at++) {
        size_t partition = 0, batch = 0, other_partition, other_batch;
        SL_TRY(locate(call, roster, ids[at], &partition, &batch));
        for (size_t end = SL_MIN(at + SLUICE_BATCH_ROWS, count); end - at > 1;) {
            const size_t middle = at + (end - at) / 2;
            const bool is_beside = find(roster, ids[middle], &other_partition, &other_batch) &&
                                   other_partition == partition && other_batch == batch;
            *(is_beside ? &at : &end) = middle;
        }
    }
    return SLUICE_OK;
}

static sluice_status pick_next(const sl_call *call, void *state, size_t *partition, size_t *batch)
{
    sl_take *take = state;
    if (count_left(take) == 0)
        return SLUICE_OK;
    if (!take->picked)
        SL_TRY(check_ids(call, take));
    return pick_batch(call, take, *ids_left(take), take->taken, partition, batch);
}

/* The executor's bitmap has room for whole words. Each is built in a register, so that no row waits
 * for the store of the last. */
static sluice_status select_rows(void *take, const sluice_place *place, sluice_selection *selection,
                                 sluice_error *error)
{
    (void)error;
    const uint64_t *ids = ids_left(take), first = place->first_row_id, rows = place->rows;
    uint8_t *bitmap = selection->bitmap;
    uint64_t word = 0, at = 0;
    memset(bitmap, 0, sl_bitmap_size(rows));
    for (size_t i = 0, n = count_left(take); i < n && ids[i] - first < rows; i++) {
        const uint64_t row = ids[i] - first;
        word = (word & -(uint64_t)(row / 64 == at)) | UINT64_C(1) << row % 64;
        at = row / 64;
        sl_put_integer(SL_LANE64, bitmap, at, word);
    }
    return SLUICE_OK;
}

sluice_status sl_take_check_kept(const sl_take *take, const sl_visit *visit)
{
    const uint64_t *ids = ids_left(take), first = visit->view.first_row_id;
    for (size_t i = 0, n = count_left(take); i < n && ids[i] - first < visit->view.rows; i++)
        if (!sl_bit(visit->kept, ids[i] - first))
            return was_dropped(visit->call, ids[i]);
    return SLUICE_OK;
}

sl_restriction sl_take_as_selection(sl_take *take)
{
    sl_driver_follow(take->driver, pick_next, take);
    return (sl_restriction){.select = select_rows, .state = take};
}

static sluice_status gather(void *state, const sl_visit *visit, sl_tally *tally)
{
    sl_take *take = state;
    sl_wanted_rows *window = &take->window;
    const size_t count = sl_wanted_rows_within(window, visit->view.first_row_id, visit->view.rows);
    for (size_t i = 0; visit->kept && i < count; i++)
        if (!sl_bit(visit->kept, window->rows[i]))
            return was_dropped(visit->call, visit->view.first_row_id + window->rows[i]);
    if (count > 0)
        SL_TRY(sl_executor_gather(visit->call, take->executor, &visit->view, window->rows, count));
    window->found += count;
    *tally = (sl_tally){.batches = 1, .rows_selected = count};
    return SLUICE_OK;
}

static sluice_status gather_uncounted(void *take, const sl_visit *visit, sl_tally *tally)
{
    (void)tally;
    return gather(take, visit, &(sl_tally){0});
}

void sl_take_in_windows(sl_take *take, sluice_executor *executor, bool is_second_visit)
{
    take->executor = executor;
    sl_driver_turn_to_picking(take->driver, is_second_visit ? gather_uncounted : gather, take);
}

static sluice_status pick_in_window(const sl_call *call, void *state, size_t *partition,
                                    size_t *batch)
{
    sl_take *take = state;
    const size_t found = take->window.found;
    if (found == take->window.count)
        return SLUICE_OK;
    return pick_batch(call, take, take->window.sorted[found].word, found, partition, batch);
}

static sluice_status take_window(const sl_call *call, sl_take *take, size_t count)
{
    SL_TRY(sl_wanted_rows_init(call, &take->window, ids_left(take), count));
    SL_TRY(sl_driver_run_picked(take->driver, pick_in_window, call->error));
    return count
               ? sl_executor_emit(call, take->executor, sl_wanted_rows_order(&take->window), count)
               : SLUICE_OK;
}

sluice_status sl_take_next(const sl_call *call, sl_take *take, bool *done)
{
    const size_t left = count_left(take);
    const size_t count = SL_MIN(left, SL_MIN(sl_executor_most_gathered(take->executor), WINDOW));
    take->picked = 0;
    const sluice_status status = take_window(call, take, count);
    sl_wanted_rows_free(call->context, &take->window);
    take->taken += count;
    *done = count == left;
    return status;
}
