/* A draft is a batch in scratch memory: first rows in a stage, then plain chunks.
 *
 * One thread at a time has it. The worker that builds a batch also reads it from its draft, so an
 * action gets every row even if the cache can keep none. */
#ifndef SL_DRAFT_H
#define SL_DRAFT_H

#include "cache/base/list.h"
#include "cache/disk/saved.h"
#include "cache/rows/columns.h"
#include "columnar/chunk/stage.h"

typedef struct sl_draft {
    sl_link link; /* while it is parked in a feed, or spare */
    size_t batch;
    uint64_t first_row;

    sluice_context *context;
    sl_columns *columns;   /* that it has, or NULL for all; the others are absent */
    sluice_schema *schema; /* of those */
    sl_stage *stage;       /* NULL if the rows come already encoded */
    sl_directory directory;
    sl_buffer *chunks; /* without data if they lie in a saved file, or are absent */
} sl_draft;

sluice_status sl_draft_create(const sl_call *call, const sluice_schema *schema,
                              const sl_columns *columns, bool with_stage, sl_draft **draft);

/* Whether it is as if it had been made so. */
bool sl_draft_suits(const sl_draft *draft, const sl_columns *columns, bool with_stage);

/* Also gives its pages back to the system: it may be far larger than what it built. */
void sl_draft_free(sl_draft *draft);

/* Empties it, for another batch. `rows` is as for sl_stage_aim. */
void sl_draft_begin(sl_draft *draft, size_t batch, uint64_t first_row, uint32_t rows);

/* There are three ways to fill it. Rows, as sl_stage_take has them, are then turned into the chunks
 * and their directory, which may be repeated. */
sluice_status sl_draft_add_rows(const sl_call *call, sl_draft *draft, const sl_arrival *rows,
                                int64_t *offset, bool *full);
sluice_status sl_draft_encode(const sl_call *call, sl_draft *draft);

/* A saved batch needs only its directory. Its partition begins at the file's batch `first`. */
sluice_status sl_draft_read_directory(const sl_call *call, sl_draft *draft, const sl_saved *saved,
                                      size_t first);

/* Another batch is copied a column at a time, from its plain chunks: NULL if one is absent. */
sluice_status sl_draft_copy_chunk(const sl_call *call, sl_draft *draft, const sl_directory *from,
                                  uint32_t column, const void *plain);

/* Equal for equal rows of the same columns: it covers the checksums of the chunks. */
uint64_t sl_draft_fingerprint(const sl_draft *draft);

#endif
