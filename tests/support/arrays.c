#include "tests/support/arrays.h"

#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

static void *copy_of(const void *bytes, size_t size)
{
    void *copy = test_calloc(size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

static uint8_t *bitmap_of(const bool *values, size_t rows)
{
    uint8_t *bitmap = test_calloc((rows + 7) / 8, 1);
    for (size_t row = 0; row < rows; row++)
        bitmap[row / 8] |= values[row] << row % 8;
    return bitmap;
}

static void free_schema(struct ArrowSchema *schema)
{
    if (schema && schema->release)
        schema->release(schema);
    free(schema);
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        free_schema(schema->children[i]);
    free(schema->children);
    free_schema(schema->dictionary);
    schema->release = NULL;
}

static void free_array(struct ArrowArray *array)
{
    if (array && array->release)
        array->release(array);
    free(array);
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_buffers; i++)
        free((void *)array->buffers[i]);
    free(array->buffers);
    for (int64_t i = 0; i < array->n_children; i++)
        free_array(array->children[i]);
    free(array->children);
    free_array(array->dictionary);
    array->release = NULL;
}

test_array test_bare(const char *name, const char *format, size_t buffers, const bool *valid,
                     size_t rows)
{
    test_array bare = {
        {.format = format, .name = name, .flags = ARROW_FLAG_NULLABLE, .release = release_schema},
        {.length = (int64_t)rows,
         .n_buffers = (int64_t)buffers,
         .buffers = test_calloc(buffers, sizeof(void *)),
         .release = release_array},
    };
    if (valid) {
        bare.array.buffers[0] = bitmap_of(valid, rows);
        for (size_t row = 0; row < rows; row++)
            bare.array.null_count += !valid[row];
    }
    return bare;
}

void test_set_buffer(test_array *array, size_t index, const void *bytes, size_t size)
{
    free((void *)array->array.buffers[index]);
    array->array.buffers[index] = copy_of(bytes, size);
}

void test_add_child(test_array *parent, test_array child)
{
    const size_t index = (size_t)parent->array.n_children;
    parent->schema.children = realloc(parent->schema.children, (index + 1) * sizeof(void *));
    parent->array.children = realloc(parent->array.children, (index + 1) * sizeof(void *));
    CHECK(parent->schema.children && parent->array.children);
    parent->schema.children[index] = copy_of(&child.schema, sizeof child.schema);
    parent->array.children[index] = copy_of(&child.array, sizeof child.array);
    parent->schema.n_children = ++parent->array.n_children;
}

void test_set_dictionary(test_array *indices, test_array values)
{
    indices->schema.dictionary = copy_of(&values.schema, sizeof values.schema);
    indices->array.dictionary = copy_of(&values.array, sizeof values.array);
}

test_array test_fixed(const char *name, const char *format, size_t width, const void *values,
                      const bool *valid, size_t rows)
{
    test_array fixed = test_bare(name, format, 2, valid, rows);
    test_set_buffer(&fixed, 1, values, rows * width);
    return fixed;
}

test_array test_bools(const char *name, const bool *values, const bool *valid, size_t rows)
{
    test_array bools = test_bare(name, "b", 2, valid, rows);
    bools.array.buffers[1] = bitmap_of(values, rows);
    return bools;
}

test_array test_strings(const char *name, const char *const *values, size_t rows)
{
    bool *valid = test_calloc(rows, sizeof *valid);
    int32_t *offsets = test_calloc(rows + 1, sizeof *offsets);
    for (size_t row = 0; row < rows; row++) {
        valid[row] = values[row] != NULL;
        offsets[row + 1] = offsets[row] + (valid[row] ? (int32_t)strlen(values[row]) : 0);
    }
    char *bytes = test_calloc((size_t)offsets[rows], 1);
    for (size_t row = 0; row < rows; row++)
        if (values[row])
            memcpy(bytes + offsets[row], values[row], (size_t)(offsets[row + 1] - offsets[row]));

    test_array strings = test_bare(name, "u", 3, valid, rows);
    strings.array.buffers[1] = offsets;
    strings.array.buffers[2] = bytes;
    free(valid);
    return strings;
}

test_array test_list(const char *name, const int32_t *offsets, const bool *valid, size_t rows,
                     test_array items)
{
    test_array list = test_bare(name, "+l", 2, valid, rows);
    test_set_buffer(&list, 1, offsets, (rows + 1) * sizeof *offsets);
    test_add_child(&list, items);
    return list;
}

test_array test_table(const test_array *columns, size_t count)
{
    test_array table = test_bare("", "+s", 1, NULL, (size_t)columns[0].array.length);
    table.schema.flags = 0;
    for (size_t i = 0; i < count; i++)
        test_add_child(&table, columns[i]);
    return table;
}

void test_array_release(test_array *array)
{
    if (array->schema.release)
        array->schema.release(&array->schema);
    if (array->array.release)
        array->array.release(&array->array);
}

static bool bit_at(const uint8_t *bitmap, int64_t index)
{
    return bitmap[index / 8] >> index % 8 & 1;
}

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    test_array *table = stream->private_data;
    *out = table->schema;
    table->schema.release = NULL;
    return 0;
}

static int give_array(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    test_array *table = stream->private_data;
    *out = table->array;
    table->array.release = NULL;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    test_array_release(stream->private_data);
    free(stream->private_data);
    stream->release = NULL;
}

struct ArrowArrayStream test_stream_of(test_array table)
{
    return (struct ArrowArrayStream){give_schema, give_array, NULL, release_stream,
                                     copy_of(&table, sizeof table)};
}

bool test_is_valid(const struct ArrowArray *array, int64_t row)
{
    return !array->buffers[0] || bit_at(array->buffers[0], array->offset + row);
}

bool test_bool_at(const struct ArrowArray *array, int64_t row)
{
    return bit_at(array->buffers[1], array->offset + row);
}

const void *test_value_at(const struct ArrowArray *array, int64_t row, size_t width)
{
    return (const char *)array->buffers[1] + (size_t)(array->offset + row) * width;
}

int64_t test_int64_at(const struct ArrowArray *array, int64_t row, size_t width)
{
    int64_t value;
    memcpy(&value, test_value_at(array, row, width), sizeof value);
    return value;
}

bool test_string_is(const struct ArrowArray *array, int64_t row, const char *expected)
{
    if (!expected || !test_is_valid(array, row))
        return !expected && !test_is_valid(array, row);
    const int32_t *offsets = test_value_at(array, row, sizeof *offsets);
    const size_t size = (size_t)(offsets[1] - offsets[0]);
    return size == strlen(expected) &&
           (size == 0 || memcmp((const char *)array->buffers[2] + offsets[0], expected, size) == 0);
}
