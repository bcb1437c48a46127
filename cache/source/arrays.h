/* Filling drafts from Arrow arrays, for each kind of source that gives them. */
#ifndef SL_SOURCE_ARRAYS_H
#define SL_SOURCE_ARRAYS_H

#include "cache/build/feed.h"

/* An opening begins with this. It is valid when zeroed. */
typedef struct sl_arrays {
    struct ArrowArrayStream stream; /* if that is where they come from, once it is open */
    sluice_schema *schema;          /* that stream's */
    const sl_type *type;            /* theirs, unless it is the dataset's own */
    struct ArrowArray array;        /* partly read, if it has a release callback */
    int64_t offset;
    struct ArrowArray previous; /* held so that equal pointers mean an equal dictionary */
} sl_arrays;

/* Gives the next array, or at the end one without a release callback. */
typedef sluice_status sl_next_array_fn(sl_arrays *arrays, const sl_fill *fill,
                                       struct ArrowArray *array);

/* For a source's `fill` and `close`. */
sluice_status sl_arrays_fill(sl_arrays *arrays, sl_next_array_fn *next, const sl_fill *fill,
                             sl_fill_end *end);
void sl_arrays_close(void *arrays);

/* Begins the one edition of a partition that is read once. `*opening` is for the caller to fill in.
 */
sluice_status sl_begin_once(const sl_call *call, sl_partition *partition, void **opening);

/* Makes a dataset of one partition that is read once. `*opening` is as above. On
 * failure the caller still releases `*dataset`. */
sluice_status sl_persist_once(const sl_call *call, sluice_cache *cache, const sluice_schema *schema,
                              const sl_source_kind *kind, sluice_level level,
                              sluice_dataset **dataset, void **opening);

/* What an action reports when a source's callback has returned `status`, for this reason. */
sluice_status sl_source_status(const sl_call *call, sluice_status status,
                               const sluice_error *reason);

/* Takes a stream that is open. */
void sl_arrays_adopt(sl_arrays *arrays, struct ArrowArrayStream *stream);

/* Checks that the stream's own schema will do for the draft. */
sluice_status sl_arrays_admit(sl_arrays *arrays, const sl_fill *fill);
sl_next_array_fn sl_arrays_read_stream;

sluice_status sl_stream_schema(const sl_call *call, struct ArrowArrayStream *stream,
                               sluice_schema **schema);

#endif
