#include "cache/dataset/lineage.h"

#include "cache/dataset/record.h"
#include "cache/dataset/roster.h"

/* Of a dataset, which may be NULL, and all its ancestors. */
static sl_version version_of(const sluice_dataset *dataset)
{
    sl_version sum = {0};
    for (; dataset; dataset = dataset->origin.parent) {
        sum.changes += dataset->lineage.changes;
        sum.releases += dataset->lineage.releases;
        sum.rebuilds += dataset->lineage.rebuilds;
        sum.renumberings += dataset->lineage.renumberings;
    }
    return sum;
}

/* A sketch cannot forget some values and keep those of appended rows. */
void sl_lineage_start_afresh(sluice_dataset *dataset)
{
    const bool has_appended = dataset->records[SL_RECORD_APPENDED] > 0;
    for (uint32_t i = 0; i < dataset->columns; i++) {
        if (has_appended)
            dataset->profiles[i].totals = (sl_totals){0};
        else
            sl_profile_clear(&dataset->profiles[i]);
    }
    dataset->lineage.bound_at = 0;
    dataset->lineage.torn = false;
}

/* Drops the data. The ledgers stay, so if the same rows come back, nothing has changed. */
static void unbind(sluice_dataset *dataset)
{
    SL_EACH_PARTITION (partition, dataset)
        if (!partition->is_appended)
            sl_partition_start_over(partition);
    sl_lineage_start_afresh(dataset);
    dataset->lineage.since = sl_cache_tick(dataset->cache);
    dataset->lineage.in_doubt = true;
}

/* Drops the data, and all that was known of it. */
static void reset(sluice_dataset *dataset)
{
    unbind(dataset);
    SL_EACH_PARTITION (partition, dataset)
        if (!partition->is_appended)
            sl_partition_clear_ledger(partition);
    dataset->lineage.reset_at = dataset->lineage.since;
    sl_rosters_renew_row_ids(dataset);
}

sl_stamp sl_lineage_follow(sluice_dataset *dataset)
{
    sl_lineage *lineage = &dataset->lineage;
    sl_version version = version_of(dataset->origin.parent);
    const bool is_renumbered = version.renumberings != lineage->followed.renumberings;
    const bool is_outdated =
        version.changes != lineage->followed.changes || (is_renumbered && dataset->holds_row_ids);
    if (is_outdated && sl_dataset_can_rebuild(dataset)) {
        reset(dataset);
    } else {
        if (is_renumbered)
            sl_rosters_renew_row_ids(dataset);
        if (version.rebuilds != lineage->followed.rebuilds && sl_dataset_can_rebuild(dataset))
            unbind(dataset);
    }
    lineage->followed = version;
    version.changes += lineage->changes;
    version.releases += lineage->releases;
    version.renumberings += lineage->renumberings;
    return (sl_stamp){sl_cache_tick(dataset->cache), version};
}

sluice_status sl_lineage_changed_meanwhile(const sl_call *call)
{
    return SL_FAIL(call, SLUICE_SOURCE_CHANGED,
                   "the source changed while it was being read: run the action again");
}

/* A change without a release was found by reading a source that nothing was bound to, and so came
 * before anything that the action took from the cache. */
sluice_status sl_lineage_check_action(const sl_call *call, const sluice_dataset *dataset,
                                      const sl_stamp *stamp)
{
    const sl_version now = version_of(dataset);
    if (stamp->began < dataset->lineage.reset_at ||
        now.renumberings != stamp->version.renumberings ||
        (now.changes != stamp->version.changes && now.releases != stamp->version.releases))
        return sl_lineage_changed_meanwhile(call);
    return SLUICE_OK;
}

sluice_status sl_lineage_check_source(const sl_call *call, const sluice_dataset *dataset)
{
    if (!dataset->lineage.torn)
        return SLUICE_OK;
    return SL_FAIL(call, SLUICE_SOURCE_CHANGED,
                   "%s: the source changed after it was cached, and rows that were lost "
                   "cannot be read again: refresh() the dataset to get the new ones",
                   dataset->lineage.torn_partition.text);
}

bool sl_lineage_has_cached(const sl_partition *partition)
{
    const sl_lineage *lineage = &partition->dataset->lineage;
    return partition->is_appended || (lineage->bound_at != 0 && partition->known_to_end &&
                                      partition->end_read_at >= lineage->since);
}

bool sl_lineage_is_first_reading(const sl_edition *edition, size_t batch)
{
    const sl_partition *partition = edition->partition;
    const uint64_t since = partition->dataset->lineage.since;
    if (partition->is_appended)
        return true;
    return partition->is_present && edition->began >= since &&
           (edition->columns || batch >= partition->known ||
            partition->ledger[batch].read_at < since);
}

/* A partition's own totals tell by their rows how far each column has been read. */
static void add_to_own_totals(const sl_edition *edition, const sl_directory *directory)
{
    sl_partition *partition = edition->partition;
    const uint32_t count = edition->columns ? edition->columns->count : directory->columns;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t column = sl_columns_at(edition->columns, i);
        sl_totals *totals = &partition->totals[column];
        if (totals->values + totals->nulls == edition->rows)
            sl_totals_add(totals, directory->rows, &directory->stats[column]);
        partition->raw_bytes += directory->entries[column].raw_size;
        partition->encoded_bytes += directory->entries[column].size;
    }
}

void sl_lineage_profile(const sl_edition *edition, const sl_directory *directory)
{
    const sl_partition *partition = edition->partition;
    sluice_dataset *dataset = partition->dataset;
    if (!sl_partition_has_own_totals(partition)) {
        const bool is_new = sl_lineage_is_first_reading(edition, edition->published);
        for (uint32_t i = 0; is_new && i < dataset->columns; i++)
            sl_totals_add(&dataset->profiles[i].totals, directory->rows, &directory->stats[i]);
    } else if (partition->is_appended ||
               (edition->began >= dataset->lineage.since && sl_edition_follows_ledger(edition))) {
        add_to_own_totals(edition, directory);
    }
}

static bool was_bound_before(const sl_lineage *lineage, const sl_stamp *stamp)
{
    return lineage->bound_at != 0 && lineage->bound_at < stamp->began;
}

/* Takes what has been read since the action began for a new version, and drops the beginnings of
 * partitions that earlier actions left. */
static void move_on(sluice_dataset *dataset, const sl_stamp *stamp)
{
    SL_EACH_PARTITION (partition, dataset)
        if (!partition->is_appended && partition->current &&
            partition->current->began < stamp->began)
            sl_partition_forget(partition);
    dataset->lineage.since = SL_MAX(dataset->lineage.since, stamp->began);
    dataset->lineage.in_doubt = false;
}

/* An ancestor may have moved on in the very reading that gave these rows. */
static sluice_status keep_up(const sl_call *call, sluice_dataset *dataset, const sl_stamp *stamp)
{
    sl_lineage *lineage = &dataset->lineage;
    const uint64_t changes = version_of(dataset->origin.parent).changes;
    if (changes == lineage->followed.changes)
        return SLUICE_OK;
    if (was_bound_before(lineage, stamp))
        return sl_lineage_changed_meanwhile(call);
    SL_TRY(sl_lineage_check_action(call, dataset, stamp));
    lineage->followed.changes = changes;
    move_on(dataset, stamp);
    return SLUICE_OK;
}

/* The edition disagrees with what was last read at `read_at`. */
static sluice_status judge(const sl_call *call, sl_edition *edition, const sl_stamp *stamp,
                           uint64_t read_at)
{
    const sl_partition *partition = edition->partition;
    sluice_dataset *dataset = partition->dataset;
    sl_lineage *lineage = &dataset->lineage;

    if (read_at < lineage->since) {
        lineage->changes += lineage->in_doubt;
        lineage->in_doubt = false;
    } else if (edition->began < lineage->since) {
        sl_edition_go_alone(edition); /* it is the one that is out of date */
        return SLUICE_OK;
    } else if (sl_lineage_has_cached(partition) || was_bound_before(lineage, stamp)) {
        lineage->torn = true;
        lineage->torn_partition = sl_label_of(partition);
        return sl_lineage_check_source(call, dataset);
    } else {
        lineage->changes++;
        move_on(dataset, stamp);
    }
    sl_edition_diverge(edition);
    return SLUICE_OK;
}

sluice_status sl_lineage_admit(const sl_call *call, sl_edition *edition, const sl_stamp *stamp,
                               const sl_ledger_line *line)
{
    sluice_dataset *dataset = edition->partition->dataset;
    sl_lineage *lineage = &dataset->lineage;
    uint64_t read_at;
    if (edition->partition->is_appended)
        return SLUICE_OK;
    SL_TRY(sl_lineage_check_source(call, dataset));
    if (!edition->partition->is_present) {
        const bool has_moved = version_of(dataset).changes != stamp->version.changes ||
                               sl_edition_disagrees(edition, line, &read_at);
        return has_moved ? sl_lineage_changed_meanwhile(call) : SLUICE_OK;
    }
    SL_TRY(keep_up(call, dataset, stamp));
    if (sl_edition_disagrees(edition, line, &read_at))
        SL_TRY(judge(call, edition, stamp, read_at));
    if (!line && edition->retains && edition->began >= lineage->since && !lineage->bound_at)
        lineage->bound_at = dataset->cache->clock;
    return SLUICE_OK;
}

void sl_lineage_release(sluice_dataset *dataset, bool will_rebuild)
{
    sl_lineage *lineage = &dataset->lineage;
    lineage->releases++;
    if (lineage->torn) {
        lineage->changes++;
        reset(dataset);
        return;
    }
    lineage->rebuilds += will_rebuild && dataset->origin.kind->may_change;
    unbind(dataset);
}

void sl_lineage_refresh(sluice_dataset *root, bool is_unchanged)
{
    if (is_unchanged) {
        root->lineage.renumberings++;
        sl_rosters_renew_row_ids(root);
        return;
    }
    root->lineage.releases++;
    root->lineage.changes++;
    reset(root);
}
