/* Building one batch of an edition: fill, encode, store, publish.
 *
 * Only filling takes turns. Encoding and storing run in parallel, and publishing then waits for the
 * batches before. A draft that cannot be published is parked in the feed, with all its rows. */
#ifndef SL_BATCH_BUILDER_H
#define SL_BATCH_BUILDER_H

#include "cache/build/feed.h"

/* One thread's. It keeps its draft from one batch to the next. */
typedef struct sl_batch_builder {
    sl_worker *worker;
    sl_draft *draft; /* or NULL */
    sl_codec codec;
    sl_word_reader *words; /* or NULL */
    sl_link *spares;       /* drafts that the action's builders share */
} sl_batch_builder;

/* The batch that a worker is after, in an edition of which it is a reader. */
typedef struct sl_goal {
    sl_edition *edition;
    size_t batch;
    uint64_t previous_use; /* of the partition, which decides what it may displace */
} sl_goal;

/* A batch to read: in a record, of which the holder is a user, or else in the builder's draft. */
typedef struct sl_found {
    sl_record *record;
    const sl_draft *draft;
    uint64_t generation; /* for its row ids */
} sl_found;

/* Yields. Works on the batch that sl_feed_next names, and sets `*found` if that is the goal and it
 * gets published. What a supplement builds is to be looked for in its target. */
sluice_status sl_build(sl_batch_builder *builder, const sl_goal *goal, sl_found *found);

/* Yields. Fills that batch, which needs a turn, and parks it for another builder. */
sluice_status sl_fill_for_another(sl_batch_builder *builder, sl_edition *edition);

/* Not locked, and with no builder of the action at work. It may be used again. */
void sl_batch_builder_free(sl_batch_builder *builder);

#endif
