/* A dataset's statistics: the totals from when its partitions were built, or a saved file's own. */
#include "columnar/statistics/statistics.h"
#include "cache/build/snapshot.h"
#include "cache/dataset/ledger.h"

/* The rows of a roster's partitions, but for those of which the window has left none. */
typedef struct census {
    uint64_t rows, dropped; /* the second are among the first */
    bool has_all;           /* every one has been cached, so the first figure is exact */
    bool is_surveyed;       /* so is the second */
    bool has_shared_totals; /* some are in the dataset's */
} census;

/* What is known of one column, over the census's rows. */
typedef struct knowledge {
    sl_totals totals;
    uint64_t distinct;
    bool has_all;
    uint64_t exact; /* SL_EXACT_*, of what may be */
} knowledge;

static uint64_t scale(uint64_t count, uint64_t seen, uint64_t rows)
{
    return seen ? (uint64_t)((sl_u128)count * rows / seen) : 0;
}

static uint64_t known_rows(const sl_partition *partition)
{
    return sl_ledger_first_row(partition, partition->known);
}

static bool is_gone(const sl_roster *roster, const sl_partition *partition)
{
    return roster->window && sl_ledger_is_all_gone(partition, roster->window_serial);
}

static void count_dropped(const sl_roster *roster, const sl_partition *partition, census *counted)
{
    if (!sl_roster_may_trim(roster, partition))
        return;
    counted->is_surveyed &= partition->known_to_end;
    for (size_t batch = 0; batch < partition->known; batch++)
        counted->dropped +=
            sl_ledger_rows(partition, batch) -
            sl_ledger_rows_left(partition, batch, roster->window_serial, &counted->is_surveyed);
}

static uint64_t count_saved_rows(const sl_saved *saved)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < saved->reader.batches; i++)
        rows += saved->contents.batches[i].rows;
    return rows;
}

/* Locked. A partition that has not been read to its end is taken to be like those that have. */
static uint64_t guess_source_rows(const sl_roster *roster)
{
    uint64_t rows = 0, whole_rows = 0, whole = 0;
    for (size_t i = 0; i < roster->sourced; i++) {
        const sl_partition *partition = roster->partitions[i];
        rows += known_rows(partition);
        whole_rows += partition->known_to_end ? known_rows(partition) : 0;
        whole += partition->known_to_end;
    }
    return SL_MAX(rows, scale(whole_rows, whole, roster->sourced));
}

/* Locked. Partitions that are gone still count if their totals cannot be told from the others'. */
static census take_census(const sl_roster *roster)
{
    const sl_saved *saved = roster->dataset->origin.saved;
    census counted = {.rows = saved ? count_saved_rows(saved) : guess_source_rows(roster),
                      .has_all = true,
                      .is_surveyed = true};
    uint64_t shared_gone = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const sl_partition *partition = roster->partitions[i];
        counted.rows += partition->is_appended ? known_rows(partition) : 0;
        if (is_gone(roster, partition)) {
            counted.rows -= known_rows(partition);
            shared_gone += sl_partition_has_own_totals(partition) ? 0 : known_rows(partition);
            continue;
        }
        counted.has_all &= sl_lineage_has_cached(partition) &&
                           (partition->is_present || sl_partition_has_own_totals(partition));
        counted.has_shared_totals |= !sl_partition_has_own_totals(partition);
        count_dropped(roster, partition, &counted);
    }
    if (counted.has_shared_totals) {
        counted.rows += shared_gone;
        counted.dropped += shared_gone;
    }
    return counted;
}

static void add_totals(sl_totals *totals, const sl_totals *more)
{
    if (more->values > 0)
        totals->bounds = sl_bounds_join(totals->values ? totals->bounds : SL_NO_KEYS, more->bounds);
    totals->values += more->values;
    totals->nulls += more->nulls;
}

/* Locked. The sketch has seen nothing of a saved file. `summary` is that file's, if it has any. */
static knowledge learn(const sl_roster *roster, const census *counted, uint32_t column,
                       const sl_summary *summary)
{
    const sl_profile *profile = &roster->dataset->profiles[column];
    knowledge known = {
        .distinct = sl_profile_distinct(profile), .has_all = counted->has_all, .exact = UINT64_MAX};
    if (counted->has_shared_totals && summary) {
        const sl_bounds bounds = {sl_key_load(summary->min), sl_key_load(summary->max)};
        known = (knowledge){{bounds, summary->values, summary->nulls},
                            known.distinct + summary->distinct,
                            true,
                            summary->exact};
    } else if (counted->has_shared_totals) {
        known.totals = profile->totals;
        known.distinct = roster->dataset->origin.saved ? UINT64_MAX : known.distinct;
    }
    for (size_t i = counted->has_shared_totals ? roster->sourced : 0; i < roster->count; i++) {
        const sl_partition *partition = roster->partitions[i];
        if (!sl_partition_has_own_totals(partition) || is_gone(roster, partition))
            continue;
        const sl_totals own = partition->totals ? partition->totals[column] : (sl_totals){0};
        known.has_all &= own.values + own.nulls == known_rows(partition);
        add_totals(&known.totals, &own);
    }
    return known;
}

/* The totals have counted each row of the present version that has been cached. If they have
 * counted more, those were of a version that the source has left, or have been dropped, and their
 * bounds are only loose. */
static sluice_statistics describe(const sl_type *type, const knowledge *known,
                                  const census *counted)
{
    const uint64_t seen = known->totals.values + known->totals.nulls;
    const uint64_t rows = counted->rows - counted->dropped;
    sl_summary summary = sl_summary_of(type, &known->totals, known->distinct, false);
    summary.exact &= known->exact;
    if (known->has_all && seen == rows && counted->is_surveyed && counted->dropped == 0)
        return sl_statistics_of(type, &summary);

    /* Values that have hardly repeated so far are taken to go on like that. */
    const bool grows = summary.distinct > summary.values - summary.values / 4;
    summary.distinct = grows ? scale(summary.distinct, seen, rows) : SL_MIN(summary.distinct, rows);
    summary.nulls = scale(summary.nulls, seen, rows);
    summary.values = known->has_all ? summary.values : 0;
    summary.exact = 0;
    return sl_statistics_of(type, &summary);
}

/* Locked. `summaries` are those of the dataset's file, or NULL. */
static void sum_up(const sl_roster *roster, const sl_summary *summaries, sluice_estimate *rows,
                   sluice_statistics *columns)
{
    const sluice_dataset *dataset = roster->dataset;
    const census counted = take_census(roster);
    const bool is_just_the_file = summaries && !roster->window && roster->count == roster->sourced;
    if (rows)
        *rows =
            (sluice_estimate){counted.rows - counted.dropped,
                              (counted.has_all || dataset->origin.saved) && counted.is_surveyed};
    for (uint32_t i = 0; columns && i < dataset->columns; i++) {
        const sl_type *type = &dataset->schema->root.children[i];
        const knowledge known = learn(roster, &counted, i, summaries ? &summaries[i] : NULL);
        columns[i] = is_just_the_file ? sl_statistics_of(type, &summaries[i])
                                      : describe(type, &known, &counted);
    }
}

/* Yields. Gives those of the dataset's file, unless it has none or is too old to have any. A
 * refresh may exchange the file meanwhile. */
static sluice_status read_summaries(const sl_call *call, sluice_dataset *dataset, sl_pool *pool,
                                    sl_saved **saved, const sl_summary **summaries)
{
    sluice_status status = SLUICE_OK;
    while (status == SLUICE_OK && *saved != dataset->origin.saved) {
        sl_saved *old = *saved;
        *saved = sl_saved_retain(dataset->origin.saved);
        sl_unlock(&dataset->cache->monitor);
        sl_saved_release(old);
        status = sl_read_summaries(call, &(*saved)->reader, pool, summaries);
        if (status != SLUICE_OK)
            sl_error_prefix(call->error, "%s", (*saved)->path);
        sl_lock(&dataset->cache->monitor);
    }
    return status;
}

/* Without a stamp, it is of whatever version the roster's partitions have now. */
static sluice_status read_statistics(const sl_roster *roster, const sl_stamp *since,
                                     sluice_estimate *rows, sluice_statistics *columns,
                                     sluice_error *error)
{
    sluice_dataset *dataset = roster->dataset;
    SL_ENTER(dataset->cache->context, error);
    const sl_call call = sl_call_on(dataset->cache->context, error);
    const sl_summary *summaries = NULL;
    sl_saved *saved = NULL;
    sl_pool pool = {0};

    sl_lock(&dataset->cache->monitor);
    sluice_status status =
        columns ? read_summaries(&call, dataset, &pool, &saved, &summaries) : SLUICE_OK;
    (void)sl_lineage_follow(dataset);
    if (status == SLUICE_OK)
        status = sl_dataset_check(&call, dataset);
    if (status == SLUICE_OK && since)
        status = sl_lineage_check_action(&call, dataset, since);
    if (status == SLUICE_OK)
        sum_up(roster, summaries, rows, columns);
    sl_unlock(&dataset->cache->monitor);
    sl_pool_free(call.context, &pool);
    sl_saved_release(saved);
    return status;
}

sluice_status sluice_dataset_statistics(sluice_dataset *dataset, sluice_estimate *rows,
                                        sluice_statistics *columns, sluice_error *error)
{
    const sl_call call = sl_call_on(dataset->cache->context, error);
    sl_roster *roster;
    SL_TRY(sl_roster_take(&call, dataset, &roster));
    const sluice_status status = read_statistics(roster, NULL, rows, columns, error);
    sl_roster_release(roster);
    return status;
}

sluice_status sluice_snapshot_statistics(const sluice_snapshot *snapshot, sluice_estimate *rows,
                                         sluice_statistics *columns, sluice_error *error)
{
    return read_statistics(snapshot->roster, &snapshot->stamp, rows, columns, error);
}
