/* Finding out what a dataset's window leaves of the batches that are cached. */
#ifndef SL_SURVEY_H
#define SL_SURVEY_H

#include <sluice/cache.h>

/* Not locked. Has the ledgers note that, so that the batches that are gone give up their space.
 * Then it strikes off the appended partitions that have nothing left, and hollows those that have
 * little. It reads no source. Any action notes the same of the batches that it meets, so a failure
 * changes no answer and is not reported. */
void sl_survey_window(sluice_dataset *dataset);

#endif
