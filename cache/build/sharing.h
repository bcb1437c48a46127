/* Sharing a dataset's dictionaries, as columnar/share does it, a window of batches at a time.
 *
 * Workers do it between batches, each taking a column, while others go on building and scanning.
 * A chunk is exchanged for its shared form once that is stored, so whatever fails here, or finds a
 * batch in use, loses nothing and is not reported.
 *
 * A dictionary that grows has its batches encoded again, which would be too much for each append.
 * So until enough rows have come, appended batches only join one that has their values already. */
#ifndef SL_SHARING_H
#define SL_SHARING_H

#include "cache/build/action.h"

/* Locked. For a record that has just been published. */
void sl_sharing_offer(sl_record *record);

/* Locked. For one that is about to get another column. */
void sl_sharing_offer_again(sl_record *record);

/* The rest yield, and the worker must not be a user of any record. */

/* Begins on the batches that wait, if they fill a window or the action `has_ended`. Returns how
 * many columns are now there to be taken. */
uint32_t sl_sharing_begin(sl_worker *worker, bool has_ended);

/* Takes columns until there are none left. */
void sl_sharing_help(sl_worker *worker);

#endif
