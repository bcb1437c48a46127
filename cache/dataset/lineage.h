/* Lineage: whether a dataset's rows can be read again, and what follows when they have changed.
 *
 * A dataset holds one version of its source. Once it has cached a partition it is *bound* to that
 * version: a reading that disagrees with the ledger is refused, and so is every later one, until a
 * refresh or an unpersist lets the version go. Before that, and at level NONE, nothing cached can
 * be mixed with the new rows, so the dataset moves on to them.
 *
 * All this concerns the source's partitions in the current roster. Appended rows never change, and
 * a partition that only an earlier roster has must simply stay as it was.
 *
 * A dataset learns of its ancestors' changes when an action begins, by comparing counters. They may
 * belong to another cache, so those are atomic. The cache's lock guards the rest, and every
 * function is locked. */
#ifndef SL_LINEAGE_H
#define SL_LINEAGE_H

#include "cache/dataset/partition.h"
#include "columnar/format/layout.h"

/* Counters that only rise, summed over some datasets. */
typedef struct sl_version {
    uint64_t changes;      /* to other rows */
    uint64_t renumberings; /* of the same rows, with other ids */
    uint64_t releases;     /* of a version, by the host: rows from before and after may differ */
    uint64_t rebuilds;     /* from a source that may have changed meanwhile */
} sl_version;

typedef struct sl_lineage {
    _Atomic uint64_t changes, renumberings, releases, rebuilds; /* the dataset's own */
    sl_version followed; /* its ancestors', as its data reflects them */

    /* By the cache's clock. */
    uint64_t since;    /* ledger lines that were read since then are of the present version */
    uint64_t bound_at; /* zero if it is not bound */
    uint64_t reset_at; /* actions from before then are void */

    bool in_doubt; /* older lines may be of the present version too */
    bool torn;     /* the source no longer gives the version that it is bound to */
    sl_partition_label torn_partition;
} sl_lineage;

/* When an action began, and the version of its dataset and all the ancestors then. */
typedef struct sl_stamp {
    uint64_t began; /* by the cache's clock; zero until the first claim */
    sl_version version;
} sl_stamp;

/* Drops whatever the ancestors have left out of date, and stamps an action that begins now. */
sl_stamp sl_lineage_follow(sluice_dataset *dataset);

/* Fail with SLUICE_SOURCE_CHANGED if the action may have met two versions, and if the source may
 * not be read. */
sluice_status sl_lineage_check_action(const sl_call *call, const sluice_dataset *dataset,
                                      const sl_stamp *stamp);
sluice_status sl_lineage_check_source(const sl_call *call, const sluice_dataset *dataset);

/* Fails as the first does. */
sluice_status sl_lineage_changed_meanwhile(const sl_call *call);

/* Decides whether an edition may publish `line` next, or end if that is NULL. */
sluice_status sl_lineage_admit(const sl_call *call, sl_edition *edition, const sl_stamp *stamp,
                               const sl_ledger_line *line);

/* Whether the edition is of the present version, and may be the first to read some of this batch.
 */
bool sl_lineage_is_first_reading(const sl_edition *edition, size_t batch);

/* Adds a batch that the edition is about to publish to the totals, unless they have it. */
void sl_lineage_profile(const sl_edition *edition, const sl_directory *directory);

/* Whether the ledger has the whole partition, in a version that the dataset is bound to. */
bool sl_lineage_has_cached(const sl_partition *partition);

/* The dataset's roster has none of the source's partitions that it had. */
void sl_lineage_start_afresh(sluice_dataset *dataset);

/* The dataset is unpersisted, or persisted after that. It drops its data. */
void sl_lineage_release(sluice_dataset *dataset, bool will_rebuild);

/* The host has refreshed a dataset that has no parent. Its data stays if it `is_unchanged`. */
void sl_lineage_refresh(sluice_dataset *root, bool is_unchanged);

#endif
