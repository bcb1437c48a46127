#include "cache/build/draft.h"

#include "cache/base/os.h"
#include "columnar/column/column.h"

static size_t draft_size(uint32_t columns)
{
    return sizeof(sl_draft) + sl_directory_size(columns) + columns * sizeof(sl_buffer);
}

static sluice_status init(const sl_call *call, sl_draft *draft, const sluice_schema *schema,
                          const sl_columns *columns, bool with_stage)
{
    draft->context = call->context;
    draft->directory = sl_directory_at(draft + 1, schema->root.child_count);
    draft->chunks = (sl_buffer *)(draft->directory.entries + draft->directory.columns);
    SL_TRY(sl_columns_copy(call, columns, &draft->columns));
    SL_TRY(sl_columns_schema(call, columns, schema, &draft->schema));
    return with_stage ? sl_stage_create(call, draft->schema, &draft->stage) : SLUICE_OK;
}

sluice_status sl_draft_create(const sl_call *call, const sluice_schema *schema,
                              const sl_columns *columns, bool with_stage, sl_draft **draft)
{
    sl_draft *made;
    SL_NEW(made, sl_alloc(call, draft_size(schema->root.child_count)));
    const sluice_status status = init(call, made, schema, columns, with_stage);
    if (status == SLUICE_OK)
        *draft = made;
    else
        sl_draft_free(made);
    return status;
}

bool sl_draft_suits(const sl_draft *draft, const sl_columns *columns, bool with_stage)
{
    return (draft->stage != NULL) == with_stage && sl_columns_cover(draft->columns, columns) &&
           sl_columns_cover(columns, draft->columns);
}

static void discard_column(const sl_column *column)
{
    sl_os_discard_pages(column->values.data, column->values.capacity);
    sl_os_discard_pages(column->offsets.data, column->offsets.capacity);
    for (uint32_t i = 0; i < column->type->child_count; i++)
        discard_column(&column->children[i]);
}

void sl_draft_free(sl_draft *draft)
{
    if (!draft)
        return;
    if (draft->stage) {
        discard_column(sl_stage_table(draft->stage));
        sl_stage_free(draft->stage);
    }
    for (uint32_t i = 0; i < draft->directory.columns; i++) {
        sl_os_discard_pages(draft->chunks[i].data, draft->chunks[i].capacity);
        sl_buffer_free(draft->context, &draft->chunks[i]);
    }
    sl_columns_free(draft->context, draft->columns);
    sluice_schema_release(draft->schema);
    sl_free(draft->context, draft, draft_size(draft->directory.columns));
}

void sl_draft_begin(sl_draft *draft, size_t batch, uint64_t first_row, uint32_t rows)
{
    draft->batch = batch;
    draft->first_row = first_row;
    draft->directory.rows = 0;
    if (draft->stage) {
        sl_stage_clear(draft->stage);
        sl_stage_aim(draft->stage, rows);
    }
}

sluice_status sl_draft_add_rows(const sl_call *call, sl_draft *draft, const sl_arrival *rows,
                                int64_t *offset, bool *full)
{
    SL_TRY(sl_stage_take(call, draft->stage, rows, offset, full));
    draft->directory.rows = sl_stage_rows(draft->stage);
    return SLUICE_OK;
}

static sluice_status set_chunk(const sl_call *call, sl_draft *draft, uint32_t column,
                               const void *plain, size_t size)
{
    sl_buffer *chunk = &draft->chunks[column];
    if (!plain || size > chunk->capacity) /* growing would double it */
        sl_buffer_free(call->context, chunk);
    chunk->size = 0;
    return plain ? sl_buffer_append(call, chunk, plain, size) : SLUICE_OK;
}

sluice_status sl_draft_encode(const sl_call *call, sl_draft *draft)
{
    sl_directory *directory = &draft->directory;
    for (uint32_t i = 0; i < draft->schema->root.child_count; i++) {
        const uint32_t column = sl_columns_at(draft->columns, i);
        sl_new_chunk chunk;
        SL_TRY(sl_stage_encode(call, draft->stage, i, &chunk));
        SL_TRY(set_chunk(call, draft, column, chunk.bytes, chunk.size));
        directory->stats[column] = chunk.stats;
        directory->entries[column] = sl_entry_of_plain(chunk.bytes, chunk.size, chunk.raw_size);
    }
    return SLUICE_OK;
}

sluice_status sl_draft_read_directory(const sl_call *call, sl_draft *draft, const sl_saved *saved,
                                      size_t first)
{
    return sl_saved_directory(call, saved, first + draft->batch, &draft->directory);
}

/* Reads nothing of `from` that the cache's lock guards. */
sluice_status sl_draft_copy_chunk(const sl_call *call, sl_draft *draft, const sl_directory *from,
                                  uint32_t column, const void *plain)
{
    const sl_entry *entry = plain ? &from->entries[column] : &(sl_entry){0};
    draft->directory.rows = from->rows;
    draft->directory.stats[column] = plain ? from->stats[column] : (sl_stats){0};
    draft->directory.entries[column] = (sl_entry){.raw_size = entry->raw_size,
                                                  .checksum = entry->checksum,
                                                  .size = entry->size,
                                                  .stored_size = entry->size};
    return set_chunk(call, draft, column, plain, entry->size);
}

/* A batch that ends where the ledger says may have fewer unused categories than one that filled up.
 */
static uint64_t fingerprint_columns(const sl_draft *draft)
{
    uint64_t words[2] = {draft->directory.rows};
    for (uint32_t i = 0; i < draft->columns->count; i++) {
        words[1] = draft->directory.entries[draft->columns->list[i]].checksum;
        if (!draft->schema->root.children[i].has_categories)
            words[0] = sl_checksum(words, sizeof words);
    }
    return words[0];
}

uint64_t sl_draft_fingerprint(const sl_draft *draft)
{
    const sl_directory *directory = &draft->directory;
    if (draft->columns)
        return fingerprint_columns(draft);
    return sl_checksum(directory->stats, sl_directory_size(directory->columns)) ^ directory->rows;
}
