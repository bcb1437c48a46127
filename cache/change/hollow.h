/* Freeing the space of dropped rows where a few others stay, as NULLs and stray values do.
 *
 * Such a batch is encoded again with each dropped row replaced by its last one. That is still below
 * the cut, and takes next to no space however often it comes. So the rows that stay keep their
 * places and their ids. Only appended partitions need this, since the source's are of a bounded
 * size. */
#ifndef SL_HOLLOW_H
#define SL_HOLLOW_H

#include "cache/dataset/roster.h"

/* Not locked. Hollows the roster's partitions that the window has passed and left little of.
 * Returns whether it has replaced any. A failure loses nothing. */
bool sl_hollow_passed(const sl_call *call, sl_roster *roster);

#endif
