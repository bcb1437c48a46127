/* Where a dataset's rows come from. Each kind of source is one table, in cache/source. */
#ifndef SL_ORIGIN_H
#define SL_ORIGIN_H

#include "cache/disk/saved.h"

#include <sluice/cache.h>

struct sl_fill;

typedef enum sl_fill_end {
    SL_FILL_FULL,
    SL_FILL_LAST,        /* the partition has ended, perhaps without a row for this draft */
    SL_FILL_INTERRUPTED, /* cancelled; the same draft can be filled further */
    SL_FILL_BROKEN       /* any other failure: the source has lost its place */
} sl_fill_end;

typedef struct sl_source_kind {
    bool is_one_shot; /* it can be opened only once */
    bool may_change;  /* two openings may give other rows, though no parent has changed */
    bool pins_parent; /* it reads the parent's roster that the action has, and not the latest */

    /* Each opening of a partition gets this many zeroed bytes. */
    size_t opening_size;

    /* Not locked, and one thread at a time for an opening. Adds the partition's next rows to a
     * draft, as cache/build/feed.h describes. `*end` starts as broken. */
    sluice_status (*fill)(void *opening, const struct sl_fill *fill, sl_fill_end *end);

    /* These two are not locked either, and may be NULL. An opening may be closed more than once,
     * or before it has been filled from, or after its dataset has gone. */
    void (*close)(void *opening);
    void (*release)(sluice_context *context, void *state);

    /* Yields. NULL, or for a source that lists its partitions: gives the dataset a new roster. */
    sluice_status (*list)(const sl_call *call, sluice_dataset *dataset);
} sl_source_kind;

/* Owns what it points to. */
typedef struct sl_origin {
    const sl_source_kind *kind;
    void *state;
    sluice_dataset *parent; /* a dataset that the source reads, if any */
    bool may_give_row_ids;  /* the parent's, as values */
    bool mirrors_parent;    /* it has a partition for each of the parent's */
    bool reads_by_column;   /* it fills a draft of any set of columns */
    sl_saved *saved; /* if the rows come already encoded: where each chunk can be read on its own */
} sl_origin;

#endif
