/* An appendix is a new partition of appended rows, which no roster of the dataset has yet. */
#ifndef SL_APPENDIX_H
#define SL_APPENDIX_H

#include "cache/dataset/roster.h"

/* Not locked. Reads a stream to its end, into the one partition of a private roster. It takes the
 * stream, even on failure. */
sluice_status sl_appendix_build(const sl_call *call, sluice_dataset *dataset,
                                struct ArrowArrayStream *stream,
                                const sluice_action_options *options, sl_roster **built);

#endif
