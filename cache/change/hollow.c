#include "cache/change/hollow.h"

#include "cache/change/appendix.h"
#include "cache/dataset/ledger.h"
#include "cache/scan/driver.h"
#include "cache/scan/scan.h"

enum {
    SHRINKAGE = 8, /* of the rows, since the partition was made or this was last tried */
    LEAST_ROWS = SL_VECTOR
};

typedef struct hollowing {
    sl_roster *old, *made; /* both private; the second has a partition for each batch */
    uint64_t first_id;     /* in the first */

    /* Of the batch at hand. */
    sl_buffer ids;
    uint64_t first_row, rows_kept;
} hollowing;

/* Locked. All its rows, unless each batch has been surveyed. */
static uint64_t rows_left(const sl_roster *roster, const sl_partition *partition)
{
    uint64_t rows = 0;
    bool is_exact = true;
    for (size_t batch = 0; batch < partition->known; batch++)
        rows += sl_ledger_rows_left(partition, batch, roster->window_serial, &is_exact);
    return is_exact ? rows : partition->most_rows;
}

/* Locked. The partition at the window's edge will soon go as it is, and an open one be merged. */
static bool is_passed(const sl_roster *roster, size_t index)
{
    const sl_partition *partition = roster->partitions[index],
                       *next = roster->partitions[index + 1];
    return !sl_appended_adjoins(partition, next) ||
           ((partition->is_sealed || partition->known > 1) &&
            rows_left(roster, next) < next->most_rows);
}

static sluice_status list_ids(void *state, const sl_visit *visit, sl_tally *tally)
{
    hollowing *work = state;
    const uint32_t rows = visit->view.rows;
    (void)tally;
    uint32_t last_dropped = rows - 1;
    while (visit->kept && sl_bit(visit->kept, last_dropped))
        last_dropped--;
    work->ids.size = 0;
    work->first_row = visit->first_row;
    work->rows_kept = visit->kept ? visit->call->kernels->bitmap.count(visit->kept, rows) : rows;
    SL_TRY(sl_buffer_pad(visit->call, &work->ids, rows * sizeof(uint64_t)));
    uint64_t *ids = (uint64_t *)work->ids.data;
    for (uint32_t row = 0; row < rows; row++)
        ids[row] = work->first_id + visit->first_row +
                   (!visit->kept || sl_bit(visit->kept, row) ? row : last_dropped);
    return SLUICE_OK;
}

static sluice_status build_batch(const sl_call *call, hollowing *work)
{
    sluice_dataset *dataset = work->old->dataset;
    sluice_scan *scan;
    sl_roster *built;
    SL_TRY(sl_scan_take(work->old, NULL, (const uint64_t *)work->ids.data,
                        work->ids.size / sizeof(uint64_t), &sl_appendix_reading, &scan,
                        call->error));
    SL_TRY(sl_appendix_copy(call, dataset, scan, &built));
    sl_partition *partition = built->partitions[0];
    sl_lock(&dataset->cache->monitor);
    sl_partition_place(partition, work->old->partitions[0]->appended_before + work->first_row);
    sl_partition_seal(partition);
    sl_partition_note_hollowing(partition, work->rows_kept);
    sl_roster_add(work->made, built, 0, 1);
    sl_unlock(&dataset->cache->monitor);
    sl_roster_release(built);
    return SLUICE_OK;
}

/* A build may wait for memory that a visit holds, so each comes between two. */
static sluice_status build_batches(const sl_call *call, sl_driver *driver, hollowing *work)
{
    for (;;) {
        bool done;
        SL_TRY(sl_driver_step(driver, NULL, &done, call->error));
        if (done)
            return SLUICE_OK;
        SL_TRY(build_batch(call, work));
    }
}

/* Locked. Nested values do not shrink by repeating. */
static bool has_paid(const hollowing *work)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < work->made->count; i++)
        bytes += work->made->partitions[i]->encoded_bytes;
    return bytes <= work->old->partitions[0]->encoded_bytes / 2;
}

/* Yields. */
static sluice_status hollow(const sl_call *call, sl_roster *roster, size_t index, hollowing *work)
{
    sluice_dataset *dataset = roster->dataset;
    SL_TRY(sl_roster_create_private(call, dataset, 1, &work->old));
    SL_TRY(sl_roster_create_private(call, dataset, roster->partitions[index]->known, &work->made));
    sl_roster_add(work->old, roster, index, index + 1);
    work->first_id = sl_roster_row_id(work->old, 0, 0, 0);

    sl_unlock(&dataset->cache->monitor);
    const sl_route route = {index, index + 1, .in_order = true};
    const sl_visitor visitor = {.visit = list_ids, .state = work, .context = call->context};
    sl_driver driver;
    sluice_status status =
        sl_driver_begin(call, &driver, roster, &sl_appendix_reading, route, visitor);
    if (status == SLUICE_OK)
        status = build_batches(call, &driver, work);
    sl_driver_end(&driver);
    sl_lock(&dataset->cache->monitor);
    SL_TRY(status);
    return has_paid(work) ? sl_appendix_replace(call, work->old, work->made) : SLUICE_CANCELLED;
}

bool sl_hollow_passed(const sl_call *call, sl_roster *roster)
{
    sl_monitor *monitor = &roster->dataset->cache->monitor;
    bool has_replaced = false;
    sl_lock(monitor);
    for (size_t i = roster->sourced; i + 1 < roster->count; i++) {
        sl_partition *partition = roster->partitions[i];
        const uint64_t left = rows_left(roster, partition);
        const uint64_t before =
            partition->rows_when_hollowed ? partition->rows_when_hollowed : partition->most_rows;
        if (left == 0 || left > before / SHRINKAGE || before < LEAST_ROWS || !is_passed(roster, i))
            continue;
        hollowing work = {0};
        sl_partition_note_hollowing(partition, left);
        has_replaced |= hollow(call, roster, i, &work) == SLUICE_OK;
        sl_unlock(monitor);
        sl_buffer_free(call->context, &work.ids);
        sl_roster_release(work.made);
        sl_roster_release(work.old);
        sl_lock(monitor);
    }
    sl_unlock(monitor);
    return has_replaced;
}
