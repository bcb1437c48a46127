/* The deepest types, on a small stack. */
#include "tests/columnar/readings.h"
#include "tests/support/stack.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 3 };
static const bool valid[ROWS] = {true, false, true};
static const int32_t steps[] = {0, 1, 2, 3}, ones[] = {1, 1, 1};
static const int8_t ids[ROWS];

static test_array parent_of(test_array child, const char *format, size_t buffers, const bool *rows)
{
    test_array parent = test_bare("x", format, buffers, rows, ROWS);
    test_add_child(&parent, child);
    return parent;
}

/* One more level, of a format or else a dictionary. */
static test_array wrap(test_array child, const char *format)
{
    test_array parent;
    if (strcmp(format, "+l") == 0)
        return test_list("x", steps, valid, ROWS, child);
    if (strcmp(format, "+s") == 0 || strcmp(format, "+w:1") == 0)
        return parent_of(child, format, 1, valid);
    if (strcmp(format, "+vl") == 0) {
        parent = parent_of(child, format, 3, valid);
        test_set_buffer(&parent, 1, steps, sizeof ones);
        test_set_buffer(&parent, 2, ones, sizeof ones);
    } else if (strcmp(format, "+r") == 0) {
        parent = parent_of(test_fixed("ends", "i", 4, steps + 1, NULL, ROWS), format, 0, NULL);
        test_add_child(&parent, child);
    } else if (strcmp(format, "i") == 0) {
        parent = test_fixed("x", format, 4, steps, valid, ROWS);
        test_set_dictionary(&parent, child);
    } else {
        const bool is_dense = format[2] == 'd';
        parent = parent_of(child, format, 1 + is_dense, NULL);
        test_set_buffer(&parent, 0, ids, sizeof ids);
        if (is_dense)
            test_set_buffer(&parent, 1, steps, sizeof ones);
    }
    return parent;
}

static test_array deepest(const char *format)
{
    /* Text that is long enough for symbols, whose decoding has the largest frames. */
    static char text[ROWS][2000];
    uint64_t random = 1;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i + 1 < sizeof *text; i++)
            text[row][i] = (char)(i % 9 ? 'a' + i % 9 : '0' + next_random(&random) % 4);
    test_array column = test_strings("x", (const char *[]){text[0], text[1], text[2]}, ROWS);
    for (int level = 0; level < SLUICE_MAX_NESTING; level++)
        column = wrap(column, format);
    return test_table(&column, 1);
}

static int64_t read_rows(sluice_dataset *dataset, const sluice_query *query)
{
    sluice_scan *scan;
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    int64_t rows = 0;
    CHECK_OK(sluice_scan_open(dataset, query, NULL, &scan, &test_error));
    sluice_scan_export(scan, &stream);
    CHECK_EQ(stream.get_schema(&stream, &schema), 0);
    schema.release(&schema);
    for (struct ArrowArray array; stream.get_next(&stream, &array) == 0 && array.release;) {
        rows += array.length;
        array.release(&array);
    }
    stream.release(&stream);
    return rows;
}

static void go_round(void *format)
{
    test_array table = deepest(format);
    struct ArrowArrayStream stream = test_stream_of(table);
    char path[] = "/tmp/sluice-depth-XXXXXX";
    CHECK_EQ(close(mkstemp(path)), 0);
    sluice_cache *cache;
    sluice_dataset *fresh, *saved;
    sluice_query *query;
    CHECK_OK(sluice_cache_create(NULL, NULL, &cache, &test_error));
    CHECK_OK(sluice_persist_stream(cache, &stream, SLUICE_MEMORY_ONLY, &fresh, &test_error));
    CHECK_EQ(read_rows(fresh, NULL), ROWS);
    CHECK_OK(sluice_dataset_save(fresh, path, NULL, &test_error));
    CHECK_OK(sluice_dataset_open(cache, path, SLUICE_MEMORY_ONLY, &saved, &test_error));

    CHECK_OK(sluice_query_create(sluice_dataset_schema(fresh), &query, &test_error));
    sluice_query_select(query, NULL, sluice_column_at(query, 0));
    sluice_query_limit(query, 1);
    CHECK_OK(sluice_query_prepare(query, &test_error));
    CHECK_EQ(read_rows(saved, query), 1);

    sluice_query_release(query);
    sluice_dataset_release(saved);
    sluice_dataset_release(fresh);
    sluice_cache_release(cache);
    CHECK_EQ(unlink(path), 0);
}

Test(nesting, the_deepest_type_of_each_kind_fits_a_small_stack)
{
    static char formats[][8] = {"+s", "+l", "+vl", "+w:1", "+us:0", "+ud:0", "+r", "i"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        test_on_stack(80, go_round, formats[i]); /* of 128, since the host needs some */
}
