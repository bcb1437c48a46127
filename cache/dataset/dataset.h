/* A dataset: a schema, an origin and a storage level, with its rosters and their partitions.
 *
 * The members down to `partition_count` never change, except that a refresh may exchange a saved
 * file. The cache's lock guards that, and the rest. */
#ifndef SL_DATASET_H
#define SL_DATASET_H

#include "cache/base/history.h"
#include "cache/dataset/cache.h"
#include "cache/dataset/lineage.h"
#include "cache/dataset/origin.h"
#include "columnar/statistics/profile.h"

/* Its latest records, in the order that they were published, as cache/build/sharing.h needs them. A
 * record leaves its list when it gives up its chunks. */
typedef struct sl_recent {
    sl_link waiting;            /* those that may yet be shared */
    sl_link decided;            /* some before those, whose dictionaries may yet grow */
    struct sl_sharing *sharing; /* under way, or NULL */
    uint64_t heaviest, weight;  /* of any one dictionary so far, and of one for every column */
} sl_recent;

typedef enum sl_record_class {
    SL_RECORD_OF_SOURCE,
    SL_RECORD_APPENDED,
    SL_RECORD_LOOSE,
    SL_RECORD_CLASSES
} sl_record_class;

struct sluice_dataset {
    sluice_cache *cache;
    sluice_schema *schema;
    uint32_t columns;
    sl_origin origin;
    sluice_dataset *root; /* its furthest ancestor, or itself */
    uint32_t ancestors;
    bool holds_row_ids;     /* its rows may depend on those of an ancestor */
    size_t partition_count; /* of its source, unless that lists them or mirrors a parent's */

    size_t references; /* handles, actions and dependent datasets */
    sl_link link;
    uint64_t id;
    sl_buffer name; /* with its zero byte, or empty */
    sluice_level level;
    bool changing_level;
    size_t records[SL_RECORD_CLASSES]; /* that still hold memory or disk */
    sl_link dictionaries;              /* that its chunks share */
    sl_recent recent;
    sl_history history;
    sl_lineage lineage;
    atomic_bool lost; /* rows are gone for good, for this reason */
    sluice_error loss;

    struct sl_roster *roster; /* the current one */
    sl_link rosters, partitions;
    _Atomic uint64_t rows_serial; /* the current roster's, for descendants to read */
    uint64_t earliest_window;     /* of any roster */
    bool is_revising, is_merging;

    /* Of a root, when it or a descendant has saved appended rows: the checksum of the last such
     * file, and whether any has replaced its own. A refresh would give those rows twice. */
    uint64_t saved_appended;
    bool has_appended_in_file;

    /* For each column: what has been cached of the present version. The totals leave out the
     * partitions that have their own. */
    sl_profile profiles[];
};

/* Not locked. Gives an origin its parent, if that is not NULL. */
sluice_status sl_origin_adopt_parent(const sl_call *call, sl_origin *origin,
                                     sluice_dataset *parent);
void sl_origin_release(sluice_context *context, sl_origin *origin);

/* Not locked. Takes the origin, even on failure. */
sluice_status sl_dataset_create(const sl_call *call, sluice_cache *cache,
                                const sluice_schema *schema, sl_origin *origin, size_t partitions,
                                sluice_level level, sluice_dataset **dataset);
sluice_dataset *sl_dataset_retain(sluice_dataset *dataset);

/* Not locked. Retains the dataset that follows one that is retained, or the first after NULL. */
sluice_dataset *sl_dataset_retain_next(sluice_cache *cache, const sluice_dataset *after);

/* One change of level at a time goes between the first, which yields, and the last. The caller sees
 * to the records. */
void sl_dataset_begin_level_change(sluice_dataset *dataset);
void sl_dataset_set_level(sluice_dataset *dataset, sluice_level level);
void sl_dataset_end_level_change(sluice_dataset *dataset);

/* Locked. Dates its chunks in memory after a change of level, and lists those that the new one
 * makes evictable. */
void sl_dataset_touch_chunks(sluice_dataset *dataset);

/* Not locked. Copies the name and its zero byte into an empty buffer, if it has been given one. */
sluice_status sl_dataset_copy_name(const sl_call *call, sluice_dataset *dataset, sl_buffer *name);

/* Locked. Gives up a dataset that cannot be rebuilt: it drops its data, and every later action
 * fails. */
void sl_dataset_lose(sluice_dataset *dataset, const char *reason);

/* Locked. SLUICE_DATA_LOST once that has happened. */
sluice_status sl_dataset_check(const sl_call *call, const sluice_dataset *dataset);

static inline bool sl_dataset_is_one_shot(const sluice_dataset *dataset)
{
    return dataset->origin.kind->is_one_shot;
}

/* Whether the source's rows can come back once they are dropped: that takes the whole lineage. */
static inline bool sl_dataset_can_rebuild(const sluice_dataset *dataset)
{
    bool can = !sl_dataset_is_one_shot(dataset);
    for (const sluice_dataset *each = dataset; can && each; each = each->origin.parent)
        can = !each->lost;
    return can;
}

static inline bool sl_partition_can_rebuild(const sl_partition *partition)
{
    return !partition->is_appended && sl_dataset_can_rebuild(partition->dataset);
}

static inline bool sl_partition_is_read_by_column(const sl_partition *partition)
{
    return !partition->is_appended && partition->dataset->origin.reads_by_column;
}

/* Locked. The level of whatever it keeps, which at SLUICE_NONE is only its appended rows. */
static inline sluice_level sl_dataset_keeping_level(const sluice_dataset *dataset)
{
    return dataset->level == SLUICE_NONE ? SLUICE_MEMORY_AND_DISK : dataset->level;
}

/* Locked. One thread at a time merges appended rows. The first is false if another is doing so. */
static inline bool sl_dataset_begin_merging(sluice_dataset *dataset)
{
    const bool is_free = !dataset->is_merging;
    dataset->is_merging = true;
    return is_free;
}

static inline void sl_dataset_end_merging(sluice_dataset *dataset)
{
    dataset->is_merging = false;
}

/* Locked. */
static inline void sl_dataset_add_record(sluice_dataset *dataset, sl_record_class which)
{
    dataset->records[which]++;
}

static inline void sl_dataset_remove_record(sluice_dataset *dataset, sl_record_class which)
{
    dataset->records[which]--;
}

#endif
