/* Building and reading small Arrow arrays.
 *
 * Builders copy their values into buffers of the exact size, take their children, and borrow names
 * and formats. `valid` has an entry for each row, or is NULL if no row is NULL. */
#ifndef TEST_ARRAYS_H
#define TEST_ARRAYS_H

#include <sluice/arrow.h>
#include <sluice/base.h>

typedef struct test_array {
    struct ArrowSchema schema;
    struct ArrowArray array;
} test_array;

/* Any format whose values are `width` bytes each. */
test_array test_fixed(const char *name, const char *format, size_t width, const void *values,
                      const bool *valid, size_t rows);
test_array test_bools(const char *name, const bool *values, const bool *valid, size_t rows);

/* A NULL pointer is a NULL row. */
test_array test_strings(const char *name, const char *const *values, size_t rows);

/* An array without children, with a validity bitmap if `valid` is given and then `buffers - 1`
 * empty buffers for test_set_buffer. Layouts without validity set buffer 0 too. */
test_array test_bare(const char *name, const char *format, size_t buffers, const bool *valid,
                     size_t rows);
void test_set_buffer(test_array *array, size_t index, const void *bytes, size_t size);
void test_add_child(test_array *parent, test_array child);
void test_set_dictionary(test_array *indices, test_array values);

/* `offsets` has `rows + 1` entries. */
test_array test_list(const char *name, const int32_t *offsets, const bool *valid, size_t rows,
                     test_array items);

/* A struct of at least one column, as long as the first. */
test_array test_table(const test_array *columns, size_t count);

/* Releases whichever of the schema and the array has not been moved out. */
void test_array_release(test_array *array);

/* A stream of one array, which takes the table. Its schema can be asked for once. */
struct ArrowArrayStream test_stream_of(test_array table);

/* Readers, which mind the array's offset. */
bool test_is_valid(const struct ArrowArray *array, int64_t row);
bool test_bool_at(const struct ArrowArray *array, int64_t row);
const void *test_value_at(const struct ArrowArray *array, int64_t row, size_t width);

/* Also reads the low half of a decimal128, given its width. */
int64_t test_int64_at(const struct ArrowArray *array, int64_t row, size_t width);

/* For 32-bit offsets. */
bool test_string_is(const struct ArrowArray *array, int64_t row, const char *expected);

#endif
