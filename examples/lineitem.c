/* A source written by hand, with nothing but the structs of Arrow's C interface. */
#include "lineitem.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTITIONS = 4, PARTITION_ROWS = LINEITEM_ROWS / PARTITIONS, BLOCK_ROWS = 65536 };
enum { QUANTITY, PRICE, DISCOUNT, TAX, SHIP_DATE, RETURN_FLAG, LINE_STATUS, COLUMNS };

/* SplitMix64, scaled to low..high. */
static int32_t draw(uint64_t *state, int32_t low, int32_t high)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return low + (int32_t)((bits >> 32) * (uint64_t)(high - low + 1) >> 32);
}

order_line lineitem_row(int64_t row)
{
    uint64_t state = (uint64_t)row * 0xD1342543DE82EF95;
    order_line line;
    int64_t items = draw(&state, 1, 50);
    line.quantity = items * 100;
    line.price = items * draw(&state, 90000, 209899);
    line.discount = draw(&state, 0, 10);
    line.tax = draw(&state, 0, 8);
    int32_t ordered = draw(&state, JAN_1_1992, AUG_2_1998);
    line.ship_date = ordered + draw(&state, 1, 121);
    bool received = line.ship_date + draw(&state, 1, 30) <= JUN_17_1995;
    line.return_flag = "ARN"[received ? draw(&state, 0, 1) : 2];
    line.line_status = line.ship_date > JUN_17_1995 ? 'O' : 'F';
    return line;
}

/* The schema is static, so releasing it frees nothing. */
static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static struct ArrowSchema *fields[COLUMNS] = {
    &(struct ArrowSchema){.format = "d:15,2", .name = "quantity", .release = release_schema},
    &(struct ArrowSchema){.format = "d:15,2", .name = "price", .release = release_schema},
    &(struct ArrowSchema){.format = "d:15,2", .name = "discount", .release = release_schema},
    &(struct ArrowSchema){.format = "d:15,2", .name = "tax", .release = release_schema},
    &(struct ArrowSchema){.format = "tdD", .name = "ship_date", .release = release_schema},
    &(struct ArrowSchema){.format = "u", .name = "return_flag", .release = release_schema},
    &(struct ArrowSchema){.format = "u", .name = "line_status", .release = release_schema},
};

static const struct ArrowSchema table = {
    .format = "+s", .n_children = COLUMNS, .children = fields, .release = release_schema};

/* One Arrow batch and all that it points to, in one allocation. */
typedef struct block {
    struct ArrowArray columns[COLUMNS], *children[COLUMNS];
    const void *buffers[COLUMNS][3], *no_validity;
    int64_t decimals[TAX + 1][BLOCK_ROWS][2]; /* the low half, then the high */
    int32_t ship_dates[BLOCK_ROWS], offsets[BLOCK_ROWS + 1];
    char return_flags[BLOCK_ROWS], line_statuses[BLOCK_ROWS];
} block;

static void release_array(struct ArrowArray *array)
{
    free(array->private_data);
    array->release = NULL;
}

static void fill(block *out, int64_t first, int32_t rows)
{
    for (int32_t i = 0; i < rows; i++) {
        order_line line = lineitem_row(first + i);
        out->decimals[QUANTITY][i][0] = line.quantity;
        out->decimals[PRICE][i][0] = line.price;
        out->decimals[DISCOUNT][i][0] = line.discount;
        out->decimals[TAX][i][0] = line.tax;
        out->ship_dates[i] = line.ship_date;
        out->return_flags[i] = line.return_flag;
        out->line_statuses[i] = line.line_status;
        out->offsets[i + 1] = i + 1;
    }
}

static struct ArrowArray describe(block *data, int32_t rows)
{
    for (int c = QUANTITY; c <= TAX; c++)
        data->buffers[c][1] = data->decimals[c];
    data->buffers[SHIP_DATE][1] = data->ship_dates;
    data->buffers[RETURN_FLAG][1] = data->buffers[LINE_STATUS][1] = data->offsets;
    data->buffers[RETURN_FLAG][2] = data->return_flags;
    data->buffers[LINE_STATUS][2] = data->line_statuses;
    for (int c = 0; c < COLUMNS; c++) {
        data->columns[c] = (struct ArrowArray){.length = rows,
                                               .n_buffers = c < RETURN_FLAG ? 2 : 3,
                                               .buffers = data->buffers[c],
                                               .release = release_array};
        data->children[c] = &data->columns[c];
    }
    return (struct ArrowArray){.length = rows,
                               .n_buffers = 1,
                               .buffers = &data->no_validity,
                               .n_children = COLUMNS,
                               .children = data->children,
                               .release = release_array,
                               .private_data = data};
}

typedef struct position {
    int64_t row, end;
} position;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    (void)stream;
    *schema = table;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    position *at = stream->private_data;
    int32_t rows = at->end - at->row < BLOCK_ROWS ? (int32_t)(at->end - at->row) : BLOCK_ROWS;
    array->release = NULL;
    if (rows == 0)
        return 0;
    block *data = calloc(1, sizeof *data);
    if (!data)
        return ENOMEM;
    fill(data, at->row, rows);
    *array = describe(data, rows);
    at->row += rows;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream)
{
    free(stream->private_data);
    stream->release = NULL;
}

static sluice_status open_partition(void *state, size_t partition, struct ArrowArrayStream *stream,
                                    sluice_error *error)
{
    (void)state;
    position *at = malloc(sizeof *at);
    if (!at) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return SLUICE_NO_MEMORY;
    }
    at->row = (int64_t)partition * PARTITION_ROWS;
    at->end = at->row + PARTITION_ROWS;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, at};
    return SLUICE_OK;
}

sluice_source lineitem_source(void)
{
    sluice_source source = SLUICE_INIT(sluice_source);
    source.schema = &table;
    source.partitions = PARTITIONS;
    source.open = open_partition;
    return source;
}
