/* A stage gathers Arrow rows until they make a batch, then encodes them a column at a time.
 *
 * Where a batch ends depends only on the rows, their dictionaries' entries and sl_batch_bytes, not
 * on how the source divided them or on what lies under a NULL. Equal rows and entries give equal
 * chunks on every CPU, whatever the stage held before. One thread at a time may use a stage.
 */
#ifndef SL_STAGE_H
#define SL_STAGE_H

#include "columnar/type/schema.h"
#include "columnar/type/stats.h"

typedef struct sl_stage sl_stage;

/* The most that a batch's decoded values weigh, as <sluice/limits.h> has it. */
uint64_t sl_batch_bytes(const sluice_context *context, uint32_t columns);

sluice_status sl_stage_create(const sl_call *call, const sluice_schema *schema, sl_stage **stage);
void sl_stage_free(sl_stage *stage);

/* Validates and copies rows of `array` from `*offset`, which it advances, until the array ends or
 * the batch is `*full`. After a failure the stage must be cleared. */
sluice_status sl_stage_fill(const sl_call *call, sl_stage *stage, const struct ArrowArray *array,
                            int64_t *offset, bool *full);

/* An array from a source. */
typedef struct sl_arrival {
    const sl_type *type; /* its own: of a schema that sl_schema_admit has accepted, or flat */
    const struct ArrowArray *array;

    /* The array of that type that gave the stage its last row, if it has not been released, or
     * else NULL. A dictionary that both share is not read again, however large it is. */
    const struct ArrowArray *previous;
} sl_arrival;

/* As sl_stage_fill. */
sluice_status sl_stage_take(const sl_call *call, sl_stage *stage, const sl_arrival *in,
                            int64_t *offset, bool *full);

/* For an empty stage whose batch is to match another of the same rows: it ends after so many, and
 * may weigh as much as that of the widest table. Zero restores the usual bounds. */
void sl_stage_aim(sl_stage *stage, uint32_t rows);

uint32_t sl_stage_rows(const sl_stage *stage);

/* The rows so far, as a struct column. */
const struct sl_column *sl_stage_table(const sl_stage *stage);

typedef struct sl_new_chunk {
    const void *bytes; /* the chunk, borrowed from the stage until its next call */
    size_t size;       /* a multiple of 8, below 4 GiB */
    size_t raw_size;   /* of the decoded values */
    sl_stats stats;
} sl_new_chunk;

/* Encodes one column of at least one row. The rows stay, so a failed call may be repeated. */
sluice_status sl_stage_encode(const sl_call *call, sl_stage *stage, uint32_t column,
                              sl_new_chunk *chunk);

/* Drops the rows, and keeps the memory for the next batch. */
void sl_stage_clear(sl_stage *stage);

#endif
