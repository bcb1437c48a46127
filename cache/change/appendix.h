/* An appendix is a new partition of appended rows, which no roster of the dataset has yet. */
#ifndef SL_APPENDIX_H
#define SL_APPENDIX_H

#include "cache/dataset/roster.h"

/* Not locked. Reads a stream to its end, into the one partition of a private roster. It takes the
 * stream, even on failure. */
sluice_status sl_appendix_build(const sl_call *call, sluice_dataset *dataset,
                                struct ArrowArrayStream *stream,
                                const sluice_action_options *options, sl_roster **built);

/* Not locked. The same for a scan of appended rows, which was opened with these options. */
extern const sluice_action_options sl_appendix_reading;
sluice_status sl_appendix_copy(const sl_call *call, sluice_dataset *dataset, sluice_scan *scan,
                               sl_roster **built);

/* Yields. Puts the partitions of one private roster, which have been placed, where the dataset has
 * those of another in a row. SLUICE_CANCELLED if one of those has gone meanwhile. */
sluice_status sl_appendix_replace(const sl_call *call, const sl_roster *old, const sl_roster *made);

#endif
