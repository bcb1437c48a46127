/* The rows that a changing dataset should have, as ids of a test source.
 *
 * Each action gives its status, with the message in test_error, and aborts on any wrong answer. A
 * change is made to the model only if the dataset takes it. */
#ifndef TEST_MODEL_H
#define TEST_MODEL_H

#include "tests/cache/folder.h"
#include "tests/cache/rig.h"

typedef struct model {
    sluice_dataset *dataset;
    const test_source *source;
    const sluice_action_options *options; /* may be NULL */
    int64_t *ids;
    size_t count;
} model;

/* Persists the rig's source, or a folder. */
model model_of_source(rig *r, sluice_level level);
model model_of_folder(rig *r, test_folder *folder, sluice_level level);

/* These change only the model. */
void model_add(model *m, int64_t first, int64_t rows);
void model_add_files(model *m, const test_folder *folder);
void model_remove_below(model *m, size_t column, int64_t value);
model model_copy(const model *m);

/* Frees the ids; the second also releases the dataset. */
void model_clear(model *m);
void model_close(model *m);

/* The changes, to a dataset alone and to both. */
sluice_status append_ids(const model *m, int64_t first, int64_t rows);
sluice_status drop_below(const model *m, size_t column, int64_t value);
sluice_status model_append(model *m, int64_t first, int64_t rows);
sluice_status model_drop(model *m, size_t column, int64_t value);

/* Caches a query of every row and column. */
sluice_status model_derive(const model *m, sluice_cache *cache, sluice_level level,
                           sluice_dataset **child);

sluice_status model_count(const model *m);
sluice_status model_sum(const model *m, size_t column);
sluice_status model_rows(const model *m);

/* Reads on in a scan of every column, of which `*seen` rows have been read: an array, or the rest.
 */
sluice_status model_array(const model *m, sluice_scan *scan, size_t *seen);
sluice_status model_rest(const model *m, sluice_scan *scan, size_t seen);

/* Fills in the row id of each row. */
sluice_status read_row_ids(const model *m, uint64_t *row_ids);

/* Takes the rows at some places in the model, by those ids. */
sluice_status model_taken(const model *m, const uint64_t *row_ids, const size_t *places,
                          size_t count);

/* Whatever the statistics claim for sure of the rows and ids. */
sluice_status model_statistics(const model *m);

/* All of those, a sort, a reader and a selection. */
sluice_status model_everything(const model *m);

#endif
