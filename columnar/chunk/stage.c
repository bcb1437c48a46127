#include "columnar/chunk/stage.h"

#include "columnar/arrow/input.h"
#include "columnar/chunk/chunk.h"
#include "columnar/column/categories.h"
#include "columnar/column/required.h"
#include "columnar/column/row.h"

enum { BATCHES_IN_SCRATCH = 16 };

/* What one column weighs, and what the rows that were last weighed would add. */
typedef struct load {
    uint64_t held, offered;
} load;

struct sl_stage {
    sluice_context *context;
    sluice_schema *schema;
    sl_column table;
    uint32_t most_rows;
    uint64_t weight, most_weight;
    uint64_t heaviest; /* column's weight */
    uint64_t growth;   /* of the categories, in bytes, since the batch's first array */

    /* A batch has one set of entries for each ordered dictionary. These are the spelling of its
     * own, and the entries of the array that would join it. */
    sl_buffer entries, offered_entries;
    sl_column offered;

    sl_buffer chunk;
    sl_pool pool;
    load loads[];
};

uint64_t sl_batch_bytes(const sluice_context *context, uint32_t columns)
{
    const uint64_t wanted = (uint64_t)columns * SLUICE_BATCH_BYTES_PER_COLUMN;
    const uint64_t most =
        SL_MIN(context->scratch_limit / BATCHES_IN_SCRATCH, SLUICE_WIDE_BATCH_BYTES);
    return SL_MAX(SL_MIN(wanted, most), SLUICE_BATCH_BYTES);
}

static size_t stage_size(const sluice_schema *schema)
{
    return sizeof(sl_stage) + schema->root.child_count * sizeof(load);
}

sluice_status sl_stage_create(const sl_call *call, const sluice_schema *schema, sl_stage **stage)
{
    SL_NEW(*stage, sl_alloc(call, stage_size(schema)));
    (*stage)->schema = sl_schema_retain(schema);
    (*stage)->context = sl_context_retain(call->context);
    sl_stage_aim(*stage, 0);
    sluice_status status = sl_column_init(call, &(*stage)->table, &schema->root);
    if (status == SLUICE_OK && schema->root.has_entries)
        status = sl_column_init(call, &(*stage)->offered, &schema->root);
    if (status != SLUICE_OK) {
        sl_stage_free(*stage);
        *stage = NULL;
    }
    return status;
}

void sl_stage_free(sl_stage *stage)
{
    if (!stage)
        return;
    sluice_context *context = stage->context;
    sl_column_free(context, &stage->table);
    sl_column_free(context, &stage->offered);
    sl_buffer_free(context, &stage->entries);
    sl_buffer_free(context, &stage->offered_entries);
    sl_buffer_free(context, &stage->chunk);
    sl_pool_free(context, &stage->pool);
    sluice_schema *schema = stage->schema;
    sl_free(context, stage, stage_size(schema));
    sluice_schema_release(schema);
    sluice_context_release(context);
}

void sl_stage_clear(sl_stage *stage)
{
    sl_column_clear(stage->context, &stage->table);
    stage->weight = stage->heaviest = stage->growth = 0;
    memset(stage->loads, 0, stage->schema->root.child_count * sizeof *stage->loads);
}

void sl_stage_aim(sl_stage *stage, uint32_t rows)
{
    stage->most_rows = rows ? rows : SLUICE_BATCH_ROWS;
    stage->most_weight =
        sl_batch_bytes(stage->context, rows ? SLUICE_MAX_COLUMNS : stage->schema->root.child_count);
}

uint32_t sl_stage_rows(const sl_stage *stage)
{
    return (uint32_t)stage->table.rows;
}

const sl_column *sl_stage_table(const sl_stage *stage)
{
    return &stage->table;
}

static sluice_status blame(const sl_call *call, const sl_column *column, sluice_status status)
{
    if (status != SLUICE_OK)
        sl_error_prefix(call->error, "column '%s'", column->type->name);
    return status;
}

/* Takes the array's ordered dictionaries if the batch is empty, and otherwise compares them. */
static sluice_status meet_entries(const sl_call *call, sl_stage *stage, const sl_arrival *in,
                                  bool *differ)
{
    const sl_type *type = in->type;
    const bool is_empty = stage->table.rows == 0;
    if (!is_empty && in->previous && sl_input_shares_entries(type, in->array, in->previous))
        return SLUICE_OK;
    sl_column *table = is_empty ? &stage->table : &stage->offered;
    sl_buffer *spelling = is_empty ? &stage->entries : &stage->offered_entries;
    sl_column_clear(call->context, table);
    for (uint32_t i = 0; i < type->child_count; i++) {
        sl_column *column = &table->children[i];
        if (column->type->has_entries)
            SL_TRY(
                blame(call, column,
                      sl_input_entries(call, column, &type->children[i], in->array->children[i])));
    }
    spelling->size = 0;
    SL_TRY(sl_entries_spell(call, table, spelling));
    *differ = !sl_slice_equal((sl_slice){spelling->data, spelling->size},
                              (sl_slice){stage->entries.data, stage->entries.size});
    return SLUICE_OK;
}

/* Adds the entries of the array's unordered dictionaries to those of the batch. */
static sluice_status meet_categories(const sl_call *call, sl_stage *stage, const sl_arrival *in)
{
    const sl_type *type = in->type;
    const bool is_empty = stage->table.rows == 0;
    const size_t before = sl_categories_size(&stage->table);
    for (uint32_t i = 0; i < type->child_count; i++) {
        sl_column *column = &stage->table.children[i];
        const struct ArrowArray *previous =
            is_empty || !in->previous ? NULL : in->previous->children[i];
        if (column->type->has_categories)
            SL_TRY(blame(call, column,
                         sl_input_categories(call, column, &type->children[i],
                                             in->array->children[i], previous)));
    }
    stage->growth += is_empty ? 0 : sl_categories_size(&stage->table) - before;
    return SLUICE_OK;
}

/* Whether there is room for `n` rows, as there always is for the batch's first row alone. */
static sluice_status weigh_rows(const sl_call *call, sl_stage *stage, const sl_arrival *in,
                                int64_t first, int64_t n, bool *fits)
{
    const struct ArrowArray *array = in->array;
    const bool must_fit = n > 1 || stage->table.rows > 0;
    uint64_t total = stage->weight;
    *fits = true;
    for (int64_t i = 0; i < array->n_children && *fits; i++) {
        const sl_column *column = &stage->table.children[i];
        const uint64_t room =
            SL_MIN(stage->most_weight - total, SLUICE_BATCH_BYTES - stage->loads[i].held);
        sl_weight weight = {0, must_fit ? room : SLUICE_MAX_VALUE_BYTES};
        SL_TRY(blame(call, column,
                     sl_input_weigh(call, &in->type->children[i], array->children[i],
                                    array->offset + first, n, &weight)));
        *fits = weight.bytes <= weight.most;
        if (!*fits && !must_fit)
            return SL_FAIL(call, SLUICE_LIMIT, "column '%s': a value passes the limit of %d bytes",
                           column->type->name, SLUICE_MAX_VALUE_BYTES);
        stage->loads[i].offered = weight.bytes;
        total += weight.bytes;
    }
    return SLUICE_OK;
}

/* Counts the rows that were last weighed. */
static void add_weight(sl_stage *stage)
{
    for (uint32_t i = 0; i < stage->schema->root.child_count; i++) {
        load *column = &stage->loads[i];
        column->held += column->offered;
        stage->weight += column->offered;
        stage->heaviest = SL_MAX(stage->heaviest, column->held);
    }
}

static sluice_status append_rows(const sl_call *call, sl_stage *stage, const sl_arrival *in,
                                 int64_t first, int64_t n)
{
    const struct ArrowArray *array = in->array;
    const uint8_t *validity = sl_input_validity(array);
    const size_t at = (size_t)(array->offset + first), end = at + (size_t)n;
    if (validity && sl_bits_find(validity, at, end, false) < end)
        return SL_FAIL(call, SLUICE_MALFORMED, "a row of the table is itself NULL");
    for (int64_t i = 0; i < array->n_children; i++) {
        sl_column *column = &stage->table.children[i];
        SL_TRY(blame(call, column,
                     sl_input_append(call, column, &in->type->children[i], array->children[i],
                                     (int64_t)at, n)));
        SL_TRY(blame(call, column, sl_required_check(call, column, stage->table.rows)));
    }
    stage->table.rows += (size_t)n;
    return SLUICE_OK;
}

static bool is_full(const sl_stage *stage)
{
    return stage->table.rows == stage->most_rows || stage->weight >= stage->most_weight ||
           stage->heaviest >= SLUICE_BATCH_BYTES;
}

sluice_status sl_stage_take(const sl_call *call, sl_stage *stage, const sl_arrival *in,
                            int64_t *offset, bool *full)
{
    SL_COMPUTING;
    const struct ArrowArray *array = in->array;
    const sl_type *type = in->type;
    *full = is_full(stage) || stage->growth >= stage->most_weight;
    SL_TRY(sl_input_check(call, type, array));
    if (!*full && *offset < array->length && type->has_entries)
        SL_TRY(meet_entries(call, stage, in, full));
    if (!*full && *offset < array->length && type->has_categories)
        SL_TRY(meet_categories(call, stage, in));

    /* Takes rows in steps that halve whenever one is too heavy, down to the last row that fits. */
    int64_t step = SLUICE_BATCH_ROWS;
    while (!*full && *offset < array->length) {
        step = SL_MIN(step, array->length - *offset);
        step = SL_MIN(step, stage->most_rows - (int64_t)stage->table.rows);
        bool fits;
        SL_TRY(weigh_rows(call, stage, in, *offset, step, &fits));
        if (!fits) {
            step /= 2;
            *full = step == 0;
            continue;
        }
        SL_TRY(append_rows(call, stage, in, *offset, step));
        *offset += step;
        add_weight(stage);
        *full = is_full(stage);
    }
    return SLUICE_OK;
}

sluice_status sl_stage_fill(const sl_call *call, sl_stage *stage, const struct ArrowArray *array,
                            int64_t *offset, bool *full)
{
    return sl_stage_take(call, stage, &(sl_arrival){&stage->schema->root, array, NULL}, offset,
                         full);
}

sluice_status sl_stage_encode(const sl_call *call, sl_stage *stage, uint32_t column,
                              sl_new_chunk *chunk)
{
    SL_COMPUTING;
    sl_column *values = &stage->table.children[column];
    sl_encoder encoder = {.call = call, .out = &stage->chunk, .pool = &stage->pool};
    stage->chunk.size = 0;
    sl_pool_reset(call->context, &stage->pool);
    SL_TRY(blame(call, values, sl_chunk_write(&encoder, values, &chunk->stats)));
    chunk->bytes = stage->chunk.data;
    chunk->size = stage->chunk.size;
    chunk->raw_size = sl_column_size(values);
    return SLUICE_OK;
}
