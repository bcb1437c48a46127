/* A listed source: a folder in memory, whose files each hold some rows of a test source.
 *
 * A file that is written again should get other ids, since a row's values follow from its id. Then
 * columns of two versions cannot pass for one. Any thread may use a folder. */
#ifndef TEST_FOLDER_H
#define TEST_FOLDER_H

#include "tests/support/source.h"

#include <pthread.h>
#include <sluice/listing.h>

enum { TEST_FILES = 26 };

typedef struct test_file {
    int64_t first, rows; /* ids */
    uint64_t time;       /* of its last write; zero if it is not there */
} test_file;

typedef struct test_folder {
    const test_source *source;
    bool reads_by_column;

    /* Called before each array is made, with the number of rows that its stream has given. */
    void (*before_array)(struct test_folder *folder, int64_t given);
    atomic_bool cannot_be_listed;
    atomic_size_t opens, columns_opened, open_streams;

    pthread_mutex_t lock; /* guards the rest */
    uint64_t clock;
    test_file files[TEST_FILES]; /* named "a", "b" and so on */
} test_folder;

#define TEST_FOLDER(rows, by_column)                                                        \
    {                                                                                       \
        .source = (rows), .reads_by_column = (by_column), .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* A stream that is open reads the new rows from where it is, as if from a file. */
void test_folder_write(test_folder *folder, char name, int64_t first, int64_t rows);
void test_folder_remove(test_folder *folder, char name);

sluice_listed_source test_folder_source(test_folder *folder);

#endif
