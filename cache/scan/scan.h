/* A scan is an action whose visitor runs a query. */
#ifndef SL_SCAN_H
#define SL_SCAN_H

#include "cache/build/cursor.h"

/* sluice_scan_open of a roster. */
sluice_status sl_scan_open_whole(sl_roster *roster, const sluice_query *query,
                                 const sluice_action_options *options, sluice_scan **scan,
                                 sluice_error *error);

/* sluice_dataset_take of one. */
sluice_status sl_scan_take(sl_roster *roster, const sluice_query *query, const uint64_t *row_ids,
                           size_t count, const sluice_action_options *options, sluice_scan **scan,
                           sluice_error *error);

/* The first, for a query that was ready and fitted the dataset when its work began. */
sluice_status sl_scan_open(sl_roster *roster, const sluice_query *query,
                           const sluice_action_options *options, sl_route route,
                           sluice_scan **opened, sluice_error *error);

/* Of its result. */
const sluice_schema *sl_scan_schema(const sluice_scan *scan);

/* Holds the message of the failure that sluice_scan_next last gave. */
sluice_error *sl_scan_error(sluice_scan *scan);

#endif
