/* Choosing the batch that a sort with a limit should read first. Its rows then set a bar that skips
 * the others, even if the best come last, as the latest rows of a log do. */
#ifndef SL_SCOUT_H
#define SL_SCOUT_H

#include "cache/build/action.h"

/* Locked. Names the batch whose statistics promise most, among those that are cached. It names none
 * if they promise nothing. */
void sl_scout(const sl_action *action, const sluice_query *query, size_t *partition, size_t *batch);

#endif
