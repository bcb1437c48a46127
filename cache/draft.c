#include "cache/draft.h"

#include <string.h>

static size_t draft_size(uint32_t columns)
{
    return sizeof(sl_draft) + sl_directory_size(columns) + columns * sizeof(void *);
}

sluice_status sl_draft_create(const sl_call *call, const sluice_schema *schema, bool with_stage,
                              sl_draft **draft)
{
    const uint32_t columns = schema->root.child_count;
    sl_draft *made = sl_alloc(call, draft_size(columns));
    if (!made)
        return SLUICE_NO_MEMORY;
    made->context = call->context;
    made->directory = sl_directory_at(made + 1, columns);
    made->chunks = (const void **)(made->directory.entries + columns);

    const sluice_status status =
        with_stage ? sl_stage_create(call, schema, &made->stage) : SLUICE_OK;
    if (status == SLUICE_OK)
        *draft = made;
    else
        sl_free(call->context, made, draft_size(columns));
    return status;
}

void sl_draft_free(sl_draft *draft)
{
    if (!draft)
        return;
    if (draft->stage)
        sl_stage_free(draft->stage);
    sl_pool_free(draft->context, &draft->bytes);
    sl_free(draft->context, draft, draft_size(draft->directory.columns));
}

sluice_status sl_draft_set_chunk(const sl_call *call, sl_draft *draft, uint32_t column,
                                 const void *plain, size_t size)
{
    void *copy = sl_pool_take(call, &draft->bytes, size);
    if (!copy)
        return SLUICE_NO_MEMORY;
    draft->chunks[column] = memcpy(copy, plain, size);
    return SLUICE_OK;
}

sluice_status sl_draft_encode(const sl_call *call, sl_draft *draft)
{
    sl_directory *directory = &draft->directory;
    sl_pool_reset(call->context, &draft->bytes);
    for (uint32_t column = 0; column < directory->columns; column++) {
        sl_encoded chunk;
        SL_TRY(sl_stage_encode(call, draft->stage, column, &chunk));
        SL_TRY(sl_draft_set_chunk(call, draft, column, chunk.bytes, chunk.size));
        directory->stats[column] = chunk.stats;
        directory->entries[column] = sl_entry_of_plain(chunk.bytes, chunk.size, chunk.raw_size);
    }
    return SLUICE_OK;
}

uint64_t sl_draft_fingerprint(const sl_draft *draft)
{
    const sl_directory *directory = &draft->directory;
    return sl_checksum(directory->stats, sl_directory_size(directory->columns)) ^ directory->rows;
}
