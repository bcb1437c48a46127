#include "cache/scan/scout.h"

#include "cache/dataset/record.h"
#include "columnar/query/executor/executor.h"

void sl_scout(const sl_action *action, const sluice_query *query, size_t *partition, size_t *batch)
{
    SL_COMPUTING;
    sl_i128 best = SL_I128_MAX;
    for (size_t i = 0; i < action->roster->count; i++) {
        const sl_edition *edition = action->roster->partitions[i]->current;
        if (!edition || !edition->complete || edition->keeps != SL_KEEPS_CHUNKS)
            continue;
        for (size_t j = 0; j < edition->published; j++) {
            const sl_record *record = sl_edition_record(edition, j);
            if (!record || sl_record_is_stub(record) || !sl_record_covers(record, action->columns))
                continue;
            const sl_directory *directory = &record->directory;
            const sl_i128 promise = sl_query_promise(query, directory->rows, directory->stats);
            if (promise < best && sl_query_may_match(query, directory->rows, directory->stats)) {
                best = promise;
                *partition = i;
                *batch = j;
            }
        }
    }
}
