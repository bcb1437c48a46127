#include "tests/cache/folder.h"

#include "tests/support/check.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct reading {
    test_folder *folder;
    char name;
    int64_t given;
    size_t count;
    uint32_t columns[];
} reading;

void test_folder_write(test_folder *folder, char name, int64_t first, int64_t rows)
{
    pthread_mutex_lock(&folder->lock);
    folder->files[name - 'a'] = (test_file){first, rows, ++folder->clock};
    pthread_mutex_unlock(&folder->lock);
}

void test_folder_remove(test_folder *folder, char name)
{
    pthread_mutex_lock(&folder->lock);
    folder->files[name - 'a'] = (test_file){0};
    pthread_mutex_unlock(&folder->lock);
}

static test_file look_at(test_folder *folder, char name)
{
    pthread_mutex_lock(&folder->lock);
    const test_file file = folder->files[name - 'a'];
    pthread_mutex_unlock(&folder->lock);
    return file;
}

static test_array make_rows(const reading *at, int64_t first, size_t rows)
{
    const test_source *source = at->folder->source;
    test_array table = test_bare("", "+s", 1, NULL, rows);
    for (size_t i = 0; i < at->count; i++) {
        int64_t *values = test_calloc(rows, sizeof *values);
        for (size_t row = 0; row < rows; row++)
            values[row] = test_source_value(source, first + (int64_t)row, at->columns[i]);
        test_array column = test_bare(source->names[at->columns[i]], "l", 2, NULL, rows);
        column.array.buffers[1] = values;
        test_add_child(&table, column);
    }
    return table;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    test_array empty = make_rows(stream->private_data, 0, 0);
    *out = empty.schema;
    empty.array.release(&empty.array);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    reading *at = stream->private_data;
    if (at->folder->before_array)
        at->folder->before_array(at->folder, at->given);
    const test_file file = look_at(at->folder, at->name);
    const int64_t left = file.rows - at->given, most = at->folder->source->array_rows;
    out->release = NULL;
    if (left <= 0)
        return left < 0 ? EIO : 0;
    test_array table = make_rows(at, file.first + at->given, (size_t)(left < most ? left : most));
    *out = table.array;
    table.schema.release(&table.schema);
    at->given += out->length;
    return 0;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    reading *at = stream->private_data;
    at->folder->open_streams--;
    free(at);
    stream->release = NULL;
}

static sluice_status open_file(void *state, const char *name, const uint32_t *columns, size_t count,
                               struct ArrowArrayStream *stream, sluice_error *error)
{
    test_folder *folder = state;
    reading *at = test_calloc(1, sizeof *at + count * sizeof *columns);
    (void)error;
    at->folder = folder;
    at->name = name[0];
    at->count = count;
    memcpy(at->columns, columns, count * sizeof *columns);
    folder->opens++;
    folder->open_streams++;
    folder->columns_opened += count;
    *stream = (struct ArrowArrayStream){get_schema, get_next, NULL, release_stream, at};
    return SLUICE_OK;
}

static sluice_revision revision_of(test_file file)
{
    return (sluice_revision){(uint64_t)file.rows, file.time};
}

static sluice_status check_file(void *state, const char *name, sluice_revision *revision,
                                sluice_error *error)
{
    const test_file file = look_at(state, name[0]);
    (void)error;
    *revision = revision_of(file);
    return file.time ? SLUICE_OK : SLUICE_SOURCE_CHANGED;
}

static sluice_status list_files(void *state, sluice_listing *listing, sluice_error *error)
{
    test_folder *folder = state;
    sluice_status status = SLUICE_OK;
    for (int i = 0; i < TEST_FILES && status == SLUICE_OK; i++) {
        const char name[] = {(char)('a' + i), '\0'};
        const test_file file = look_at(folder, name[0]);
        if (file.time)
            status = sluice_listing_add(listing, name, revision_of(file), error);
    }
    if (!folder->cannot_be_listed)
        return status;
    (void)snprintf(error->message, sizeof error->message, "the folder is locked");
    return SLUICE_IO;
}

static void release_folder(void *state)
{
    const test_folder *folder = state;
    CHECK_EQ(folder->open_streams, 0);
}

sluice_listed_source test_folder_source(test_folder *folder)
{
    return (sluice_listed_source){.schema = &folder->source->empty.schema,
                                  .list = list_files,
                                  .check = check_file,
                                  .open = open_file,
                                  .release = release_folder,
                                  .state = folder,
                                  .reads_by_column = folder->reads_by_column};
}
