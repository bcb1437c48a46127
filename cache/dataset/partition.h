/* A partition, and its editions.
 *
 * A partition is one of the source's, or else holds appended rows. Those are read once, before any
 * action can see them.
 *
 * An edition is one reading of a partition, from its first batch on. Its batches are published in
 * order. Recomputing is nothing more than beginning another edition, so rows from two readings
 * never meet in one. At most one edition is current, and only that one keeps anything: either every
 * chunk of every batch that it has published, or their statistics alone. Any other lives for as
 * long as an action is streaming through it.
 *
 * The ledger holds a fingerprint for each batch that any edition has published, and outlives them
 * all. Editions that agree with it share its generation, and so are known to hold the same rows.
 * One that disagrees starts a new generation, if lineage.h allows it.
 *
 * If the source reads by column, an edition has only some columns. A *supplement* is one that adds
 * its own to the records of the current edition. So all must end their batches where the ledger
 * does. One whose columns are too heavy for that splits a line, and leaves out of step any edition
 * that has passed it.
 *
 * The cache's lock guards everything here. */
#ifndef SL_PARTITION_H
#define SL_PARTITION_H

#include "cache/memory/tier.h"
#include "cache/rows/columns.h"
#include "columnar/statistics/summary.h"

#include <sluice/listing.h>

typedef struct sl_record sl_record;

typedef struct sl_ledger_line {
    uint64_t fingerprint;
    uint64_t end_row;  /* the partition's rows, up to and including this batch */
    sl_record *record; /* the current edition's, if it has published the batch and it is not gone */
    uint64_t generation; /* in which it was entered, for row ids */
    uint64_t read_at;    /* when the latest edition that agreed with it began */
    uint64_t window;     /* zero, or one that is known to leave so many rows */
    uint32_t rows_left;
    uint32_t columns; /* the hash of those that the fingerprint covers */
} sl_ledger_line;

/* Which partition it is: the source's by its number or its name, or an appended one. */
typedef struct sl_identity {
    size_t index;
    const char *name;
    sluice_revision revision;
    const struct sl_source_kind *appended_from;
} sl_identity;

typedef struct sl_partition {
    /* These never change, once it is in a roster of its dataset. */
    sluice_dataset *dataset;
    const struct sl_source_kind *kind;
    size_t index;
    const char *name; /* or NULL */
    sluice_revision revision;
    bool is_appended;
    uint64_t appended_before; /* rows */

    sl_link link;      /* among all its dataset's */
    size_t references; /* its rosters and editions, and whoever is passing through the list */
    size_t rosters;
    bool is_present; /* in the current one */
    bool is_sealed;  /* it is appended, and will not be merged */
    sl_link cursors; /* that are open in it */

    struct sl_edition *current; /* or NULL */
    uint64_t last_serial;

    sl_ledger_line *ledger;
    size_t known, capacity; /* lines */
    uint64_t most_rows;     /* that any edition has had, and so any row id */
    bool known_to_end;
    uint64_t end_read_at; /* as a line's `read_at` */
    uint64_t generation, last_generation;
    uint64_t splits;

    /* What has been read of each column, if it comes and goes on its own. NULL until then. */
    sl_totals *totals;
    uint32_t columns;

    /* If it is appended. */
    uint64_t raw_bytes, encoded_bytes;
    uint64_t rows_when_hollowed; /* that the window had left; zero until that is tried */

    uint64_t used; /* by the cache's clock: when its chunks were last read or built */
    bool opened;   /* its source has been, since the dataset was persisted */

    sluice_context *context;
    sl_chore chore;
} sl_partition;

/* Visits every partition of a dataset that any roster has, without yielding. */
#define SL_EACH_PARTITION(partition, dataset)                                                      \
    for (sl_partition * (partition) = sl_partition_after(&(dataset)->partitions, NULL); partition; \
         (partition) = sl_partition_after(&(dataset)->partitions, partition))

static inline sl_partition *sl_partition_after(const sl_link *list, const sl_partition *partition)
{
    sl_link *next = partition ? partition->link.next : list->next;
    return next == list ? NULL : SL_OWNER(next, sl_partition, link);
}

static inline bool sl_partition_has_own_totals(const sl_partition *partition)
{
    return partition->is_appended || partition->name;
}

/* An edition only ever moves down this list. */
typedef enum sl_keeping { SL_KEEPS_CHUNKS, SL_KEEPS_STATISTICS, SL_KEEPS_NOTHING } sl_keeping;

typedef struct sl_edition_use {
    sl_use use;
    struct sl_edition *edition;
    size_t first; /* no earlier batch has statistics in the tier */
} sl_edition_use;

typedef struct sl_edition {
    sl_partition *partition;
    uint64_t serial; /* from 1, within the partition */
    uint64_t began;  /* by the cache's clock */
    uint64_t generation;
    bool alone;       /* no other edition has its generation */
    bool retains;     /* it began as the current one */
    sl_keeping keeps; /* nothing, exactly when it is not current */
    size_t readers;   /* cursors and claims */
    size_t published; /* batches */
    uint64_t rows;    /* in those */
    bool complete;
    bool recomputes;     /* the source had been opened before */
    sl_columns *columns; /* that it reads, if the source reads by column; fixed once it has begun */
    uint64_t supplements; /* zero, or the serial of the edition that it adds them to */

    /* The chore that frees its feed. NULL once the last reader has left: a source is not left open
     * with no one reading it. A one-shot stream is, since it could not be resumed otherwise. */
    sl_chore *feed;
    bool broken;               /* the feed has lost its place */
    struct sl_saved *saved;    /* the file that it reads, if any */
    sl_edition_use in_tier[2]; /* on and off the heap, while it may have statistics there */

    sluice_context *context;
    sl_chore chore;
} sl_edition;

/* Yields. The name is copied. The caller must enrol the partition before it unlocks. */
sluice_status sl_partition_create(const sl_call *call, sluice_dataset *dataset,
                                  const sl_identity *identity, sl_partition **partition);

/* For messages: "partition 3", "partition 'name'" or "the appended rows". */
typedef struct sl_partition_label {
    char text[200];
} sl_partition_label;

/* Not locked. The second puts that before the call's message, and returns the status. */
sl_partition_label sl_label_of(const sl_partition *partition);
sluice_status sl_partition_blame(const sl_call *call, const sl_partition *partition,
                                 sluice_status status);

/* Not locked. Takes the feed, even on failure. The edition must then be begun or freed. */
sluice_status sl_edition_create(const sl_call *call, sl_partition *partition, sl_chore *feed,
                                sl_edition **edition);
void sl_edition_free(sl_edition *edition);

/* The rest are locked, unless they say otherwise. */

/* Begin and end its being in a roster. It is forgotten when it is in none. */
void sl_partition_enrol(sl_partition *partition);
void sl_partition_strike_off(sl_partition *partition);

/* For a pass through all of a dataset's that may yield. Lets go of one, unless it is NULL, and
 * retains the next. A pass that ends early releases the last. */
sl_partition *sl_partition_pass(sluice_dataset *dataset, sl_partition *partition);
void sl_partition_release(sl_partition *partition);

static inline void sl_partition_set_present(sl_partition *partition, bool is_present)
{
    partition->is_present = is_present;
}

/* For an appended one. The first comes before it joins a roster of the dataset. */
static inline void sl_partition_place(sl_partition *partition, uint64_t appended_before)
{
    partition->appended_before = appended_before;
}

/* How much of a batch it would take, by its rows or its bytes, as so many rows. */
uint64_t sl_appended_size(const sl_partition *partition);

static inline bool sl_appended_adjoins(const sl_partition *partition, const sl_partition *next)
{
    return partition->appended_before + partition->most_rows == next->appended_before;
}

static inline void sl_partition_note_hollowing(sl_partition *partition, uint64_t rows)
{
    partition->rows_when_hollowed = rows;
}

static inline void sl_partition_seal(sl_partition *partition)
{
    partition->is_sealed = true;
}

/* If `current`, the edition replaces the partition's, and keeps its chunks. Otherwise the caller
 * must become its reader before unlocking. */
void sl_edition_begin(sl_edition *edition, bool current);

/* The same for a supplement to the current edition. */
void sl_edition_begin_supplement(sl_edition *edition);

/* Begin and end being its reader. */
void sl_edition_join(sl_edition *edition);
void sl_edition_leave(sl_edition *edition);

/* Whether more batches can come from its feed. */
bool sl_edition_is_open(const sl_edition *edition);

/* No more will, and it keeps nothing. */
void sl_edition_break(sl_edition *edition);

/* Whether its batches may go on shelves at this level. Those of a saved file need none, and a shelf
 * could take no more columns. */
bool sl_edition_can_shelve(const sl_edition *edition, sluice_level level);

/* NULL unless the edition has kept that batch's record. */
sl_record *sl_edition_record(const sl_edition *edition, size_t batch);

/* The partition's ledger is of the same rows as the edition. */
static inline bool sl_edition_follows_ledger(const sl_edition *edition)
{
    return edition->generation == edition->partition->generation;
}

/* False if a line that it has passed has been split. */
bool sl_edition_is_in_step(const sl_edition *edition);

/* Whether the ledger has something else where the edition has `line`, or its end if that is NULL.
 * Before the edition can go on, it must then take the ledger over or leave it. */
bool sl_edition_disagrees(const sl_edition *edition, const sl_ledger_line *line, uint64_t *read_at);
void sl_edition_diverge(sl_edition *edition);
void sl_edition_go_alone(sl_edition *edition);

/* Adds the edition's next batch, whose record it takes over if it keeps anything. Returns the
 * generation for its row ids. */
uint64_t sl_edition_publish(sl_edition *edition, sl_ledger_line line);
void sl_edition_complete(sl_edition *edition);

/* Exchanges the record of a batch whose chunks it keeps. Unless the new one is a stub, the caller
 * then touches the partition, so that eviction can reach it. */
void sl_edition_replace(sl_edition *edition, size_t batch, sl_record *record);

/* Dates a use, which makes its statistics the last to be evicted. */
void sl_partition_touch(sl_partition *partition);

/* The same for each chunk in memory that eviction has given up on, since its level has changed. */
void sl_partition_touch_chunks(sl_partition *partition);

/* The current edition, if there is one, gives up its chunks, or everything. */
void sl_partition_drop_chunks(sl_partition *partition);
void sl_partition_forget(sl_partition *partition);

/* Some chunk of a record is, or is about to be, nowhere: its edition gives up all of its chunks. */
void sl_partition_drop_chunks_with(const sl_record *record);

/* Forgets it, and counts its next reading as its first. */
void sl_partition_start_over(sl_partition *partition);

/* For a partition that has been forgotten, and whose row ids are renewed. */
void sl_partition_clear_ledger(sl_partition *partition);

#endif
