/* The host's flat columns: in pieces from its callback, or all at once. */
#include "columnar/arrow/flat.h"
#include "cache/source/arrays.h"

typedef struct opening {
    sl_arrays arrays;
    sluice_context *context; /* once it has been read from */
    sluice_flat_source source;
    sluice_piece piece;
    sl_buffer columns; /* the piece's */
    sl_flat_table table;
} opening;

static sluice_status begin_reading(opening *self, const sl_fill *fill)
{
    const sl_call *call = &fill->worker->call;
    const sl_partition *partition = fill->edition->partition;
    const sluice_dataset *dataset = partition->dataset;
    SL_TRY(sl_buffer_append(call, &self->columns, NULL, dataset->columns * sizeof(sluice_flat)));
    self->context = call->context;
    self->arrays.type = &self->table.type;
    self->piece.partition = partition->index;
    if (dataset->origin.state)
        self->source = *(const sluice_flat_source *)dataset->origin.state;
    return SLUICE_OK;
}

static sluice_status next_array(sl_arrays *arrays, const sl_fill *fill, struct ArrowArray *array)
{
    opening *self = SL_OWNER(arrays, opening, arrays);
    const sl_call *call = &fill->worker->call;
    if (!self->context)
        SL_TRY(begin_reading(self, fill));
    sluice_piece piece = self->piece;
    piece.columns = (sluice_flat *)self->columns.data;
    sluice_error reason = {""};
    const sluice_status status = self->source.read(self->source.state, &piece, &reason);
    self->piece.cursor = piece.cursor;
    SL_TRY(sl_source_status(call, status, &reason));
    if (piece.rows == 0)
        return SLUICE_OK;
    self->piece.first_row += piece.rows;
    SL_TRY(sl_flat_table_show(call, &self->table, &fill->edition->partition->dataset->schema->root,
                              piece.columns, piece.rows));
    *array = self->table.array;
    return SLUICE_OK;
}

static sluice_status fill_draft(void *self, const sl_fill *fill, sl_fill_end *end)
{
    return sl_arrays_fill(self, next_array, fill, end);
}

static void close_reading(void *state)
{
    opening *self = state;
    if (self->piece.cursor && self->source.close)
        self->source.close(self->piece.cursor);
    sl_flat_table_free(self->context, &self->table);
    sl_buffer_free(self->context, &self->columns);
    *self = (opening){0};
}

static void let_go(const sluice_flat_source *source)
{
    if (source && source->release)
        source->release(source->state);
}

static void release(sluice_context *context, void *state)
{
    let_go(state);
    sl_free(context, state, sizeof(sluice_flat_source));
}

static const sl_source_kind in_pieces = {
    .may_change = true,
    .opening_size = sizeof(opening),
    .fill = fill_draft,
    .close = close_reading,
    .release = release,
};

static sluice_status describe(const sl_call *call, const sluice_flat_source *source,
                              sl_origin *origin)
{
    if (!source || !source->schema || !source->read)
        return SL_FAIL(call, SLUICE_INVALID, "a source needs a schema and a read callback");
    SL_TRY(sl_origin_adopt_parent(call, origin, source->parent));
    SL_NEW(origin->state, sl_alloc(call, sizeof *source));
    memcpy(origin->state, source, sizeof *source);
    return SLUICE_OK;
}

sluice_status sluice_persist_flat(sluice_cache *cache, const sluice_flat_source *source,
                                  sluice_level level, sluice_dataset **dataset, sluice_error *error)
{
    const sl_call call = sl_call_on(cache->context, error);
    sl_origin origin = {.kind = &in_pieces, .may_give_row_ids = true};
    *dataset = NULL;
    const sluice_status status = describe(&call, source, &origin);
    if (status == SLUICE_OK)
        return sl_dataset_create(&call, cache, source->schema, &origin, source->partitions, level,
                                 dataset);
    let_go(source);
    sl_origin_release(call.context, &origin);
    return status;
}

static const sl_source_kind at_once = {
    .is_one_shot = true,
    .opening_size = sizeof(opening),
    .fill = fill_draft,
    .close = close_reading,
};

typedef struct whole_table {
    const sluice_flat *columns;
    size_t rows;
} whole_table;

static sluice_status read_whole(void *state, sluice_piece *piece, sluice_error *error)
{
    const whole_table *table = state;
    (void)error;
    piece->columns = (sluice_flat *)table->columns;
    piece->rows = table->rows - piece->first_row;
    return SLUICE_OK;
}

sluice_status sluice_persist_columns(sluice_cache *cache, const sluice_schema *schema,
                                     const sluice_flat *columns, size_t rows, sluice_level level,
                                     sluice_dataset **dataset, sluice_error *error)
{
    const sl_call call = sl_call_on(cache->context, error);
    whole_table table = {columns, rows};
    void *reading;
    *dataset = NULL;
    if (!schema)
        return SL_FAIL(&call, SLUICE_INVALID, "the schema is NULL");
    sluice_status status =
        sl_persist_once(&call, cache, schema, &at_once, level, dataset, &reading);
    if (status == SLUICE_OK) {
        ((opening *)reading)->source = (sluice_flat_source){.read = read_whole, .state = &table};
        status = sluice_dataset_count(*dataset, NULL, NULL, error);
    }
    if (status != SLUICE_OK) {
        sluice_dataset_release(*dataset);
        *dataset = NULL;
    }
    return status;
}
