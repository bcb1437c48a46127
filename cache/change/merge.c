#include "cache/change/merge.h"

#include "cache/change/appendix.h"
#include "cache/change/survey.h"
#include "cache/dataset/ledger.h"
#include "cache/scan/scan.h"

/* Some partitions in a row. */
typedef struct run {
    size_t first, end;
    bool seals; /* what they become */
} run;

typedef struct merger {
    sl_roster *parts, *merged; /* both private */
    bool seals;
} merger;

static bool is_open(const sl_partition *partition)
{
    return partition->is_appended && !partition->is_sealed && partition->known == 1 &&
           !sl_ledger_is_gone(partition, 0, UINT64_MAX);
}

/* The last partitions that are open and adjoin. They will get no more if another follows. */
static run find_open(const sl_roster *roster)
{
    sl_partition *const *partitions = roster->partitions;
    const bool is_closed = roster->count > 0 && !is_open(partitions[roster->count - 1]);
    run open = {roster->count - is_closed, roster->count - is_closed, is_closed};
    while (open.first > 0 && is_open(partitions[open.first - 1]) &&
           (open.first == open.end ||
            sl_appended_adjoins(partitions[open.first - 1], partitions[open.first])))
        open.first--;
    return open;
}

static run choose(const sl_roster *roster)
{
    sl_partition *const *partitions = roster->partitions;
    run chosen = find_open(roster);
    uint64_t size = 0;
    for (size_t i = chosen.first; i < chosen.end; i++) {
        size += sl_appended_size(partitions[i]);
        if (size > SLUICE_BATCH_ROWS)
            return (run){chosen.first, SL_MAX(i, chosen.first + 1), true};
    }
    for (; !chosen.seals && chosen.end - chosen.first > 1; chosen.first++) {
        const uint64_t first = sl_appended_size(partitions[chosen.first]);
        size -= first;
        if (2 * size >= first)
            break;
    }
    return chosen;
}

/* Not locked. */
static sluice_status build(const sl_call *call, merger *work)
{
    sluice_scan *scan;
    SL_TRY(sl_scan_open_whole(work->parts, NULL, &sl_appendix_reading, &scan, call->error));
    return sl_appendix_copy(call, work->parts->dataset, scan, &work->merged);
}

/* Yields. Rows are missing if a window has taken a whole part since it was chosen. */
static sluice_status exchange(const sl_call *call, const merger *work)
{
    const sl_roster *parts = work->parts;
    sl_partition *merged = work->merged->partitions[0];
    uint64_t rows = 0;
    for (size_t i = 0; i < parts->count; i++)
        rows += parts->partitions[i]->most_rows;
    if (rows != merged->most_rows)
        return SLUICE_CANCELLED;
    sl_partition_place(merged, parts->partitions[0]->appended_before);
    if (work->seals)
        sl_partition_seal(merged);
    return sl_appendix_replace(call, parts, work->merged);
}

/* Yields. The roster may change while the parts' is made, so they are chosen again. */
static sluice_status gather(const sl_call *call, sluice_dataset *dataset, size_t count,
                            merger *work)
{
    SL_TRY(sl_roster_create_private(call, dataset, count, &work->parts));
    const run chosen = choose(dataset->roster);
    if (chosen.end - chosen.first != count)
        return SLUICE_CANCELLED;
    sl_roster_add(work->parts, dataset->roster, chosen.first, chosen.end);
    work->seals = chosen.seals;
    return SLUICE_OK;
}

/* Yields. */
static sluice_status merge(sluice_dataset *dataset, size_t count)
{
    sl_monitor *monitor = &dataset->cache->monitor;
    sluice_error ignored;
    const sl_call call = sl_call_on(dataset->cache->context, &ignored);
    merger work = {0};
    sluice_status status = gather(&call, dataset, count, &work);
    sl_unlock(monitor);
    if (status == SLUICE_OK)
        status = build(&call, &work);
    sl_lock(monitor);
    if (status == SLUICE_OK)
        status = exchange(&call, &work);
    const bool is_trimmed =
        status == SLUICE_OK && sl_roster_may_trim(dataset->roster, work.merged->partitions[0]);
    sl_unlock(monitor);
    sl_roster_release(work.merged);
    sl_roster_release(work.parts);
    if (is_trimmed)
        sl_survey_window(dataset);
    sl_lock(monitor);
    return status;
}

/* Yields. False if there is nothing more to do. */
static bool take_a_step(sluice_dataset *dataset)
{
    const run chosen = choose(dataset->roster);
    const size_t count = chosen.end - chosen.first;
    if (count == 1 && chosen.seals) {
        sl_partition_seal(dataset->roster->partitions[chosen.first]);
        return true;
    }
    return count > 1 && merge(dataset, count) == SLUICE_OK;
}

void sl_merge_appended(sluice_dataset *dataset)
{
    sl_lock(&dataset->cache->monitor);
    if (sl_dataset_begin_merging(dataset)) {
        while (take_a_step(dataset))
            continue;
        sl_dataset_end_merging(dataset);
    }
    sl_unlock(&dataset->cache->monitor);
}
