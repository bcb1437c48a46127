/* Building a dataset without reading it. */
#ifndef SL_COUNT_H
#define SL_COUNT_H

#include "cache/dataset/roster.h"

/* Not locked. sluice_dataset_count of a roster, but a source that reads by column is asked for
 * `count` of them: those listed, or all if the list is NULL. */
sluice_status sl_count(sl_roster *roster, const uint32_t *columns, uint32_t count,
                       const sluice_action_options *options, uint64_t *rows, sluice_error *error);

#endif
