/* A feed is the open end of an edition: it turns the dataset's source into drafts, in order.
 *
 * Workers of any action take turns to fill a draft from it, and encode theirs in parallel. A worker
 * that cannot finish a draft parks it here for another, so that no row of a stream is lost to a
 * cancellation or a full budget. The opening belongs to whoever has the turn. Every function is
 * locked, unless it says otherwise, and is for an edition that has a feed. */
#ifndef SL_FEED_H
#define SL_FEED_H

#include "cache/build/action.h"
#include "cache/build/draft.h"

/* What a kind of source is asked to do: add the edition's next rows to the draft. */
typedef struct sl_fill {
    sl_worker *worker; /* whose call fails, and who is to be polled if it takes long */
    const sl_edition *edition;
    sl_draft *draft;
} sl_fill;

/* Not locked. As sl_edition_create, with a feed that has opened nothing yet. */
sluice_status sl_feed_create(const sl_call *call, sl_partition *partition, sl_edition **edition);

/* Not locked. For a source that is open before it is first read. */
void *sl_feed_opening(const sl_edition *edition);

/* The batch that a builder would get now, or SIZE_MAX if none. */
size_t sl_feed_next(const sl_edition *edition);

/* Whether that batch must first be filled from the source. */
bool sl_feed_needs_turn(const sl_edition *edition);

/* Whether this very thread is in the middle of filling from it. */
bool sl_feed_is_filling_here(const sl_edition *edition);

/* Whether the source is known to end with this batch. */
bool sl_feed_ends_with(const sl_edition *edition, size_t batch);

/* Whether the source has ended, and all of its batches have been published. */
bool sl_feed_is_drained(const sl_edition *edition);

/* Takes a draft. */
void sl_feed_park(const sl_edition *edition, sl_draft *draft);
bool sl_feed_has_parked_before(const sl_edition *edition, size_t batch);

/* The earliest draft that is parked, or NULL. `*is_full` is false if it needs another turn. */
sl_draft *sl_feed_unpark(const sl_edition *edition, bool *is_full);

/* Yields. Takes the turn, which is free, to fill a draft, which is emptied first unless it is
 * `resumed`. */
sluice_status sl_feed_fill(const sl_fill *fill, bool resumed, sl_fill_end *end);

#endif
