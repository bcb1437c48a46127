/* Threads that read a dataset while others append to it, drop from it, refresh it and take its
 * memory. Each answer must be of one state of the dataset, and ThreadSanitizer checks the rest.
 *
 *     check_change_threads [ROUNDS [SEED]]
 */
#define _POSIX_C_SOURCE 200809L
#include "columnar/base/context.h"
#include "tests/cache/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Rows come and go in whole blocks, so a change that is half seen shows in their number. */
enum { READERS = 3, WRITERS = 2, BLOCK = 100, FILES = 4, FILE_ROWS = 12 * BLOCK, COLUMNS = 4 };
enum { DEFAULT_ROUNDS = 60 };

typedef struct storm {
    rig rig;
    test_folder folder;
    sluice_dataset *datasets[2]; /* the folder's, and its child */
    int rounds;
    bool rewrites;           /* files, and appends late rows; otherwise the ids have no gaps */
    pthread_mutex_t writing; /* keeps the appended ids in order */
    _Atomic int64_t first, end;
    atomic_int readers_left;
} storm;

typedef struct actor {
    storm *storm;
    unsigned seed;
    pthread_t thread;
} actor;

static unsigned pick(actor *self, size_t choices)
{
    return (unsigned)(rand_r(&self->seed) / 16 % choices);
}

typedef struct sighting {
    int64_t rows, first, last;
} sighting;

/* Takes the scan, which gives the id and one other column. */
static sluice_status look_through(const storm *s, sluice_scan *scan, size_t column, sighting *seen)
{
    sluice_status status;
    struct ArrowArray array;
    while ((status = sluice_scan_next(scan, &array, &test_error)) == SLUICE_OK && array.release) {
        for (int64_t row = 0; row < array.length; row++, seen->rows++) {
            const int64_t id = test_int64_at(array.children[0], row, sizeof id);
            CHECK_EQ(test_int64_at(array.children[1], row, sizeof id),
                     test_source_value(&s->rig.source, id, column));
            CHECK(seen->rows == 0 || id == seen->last + 1 || (s->rewrites && id % BLOCK == 0));
            seen->first = seen->rows ? seen->first : id;
            seen->last = id;
        }
        array.release(&array);
    }
    sluice_scan_release(scan);
    return status;
}

static sluice_status read_two_columns(actor *self, sluice_dataset *dataset,
                                      const sluice_action_options *options)
{
    const storm *s = self->storm;
    const size_t column = 1 + pick(self, COLUMNS - 1);
    const int64_t first = s->first, end = s->end;
    sluice_query *query;
    sluice_scan *scan;
    sighting seen = {0};
    CHECK_OK(sluice_query_create(sluice_dataset_schema(dataset), &query, &test_error));
    sluice_query_select(query, NULL, sluice_column_at(query, 0));
    sluice_query_select(query, NULL, sluice_column_at(query, column));
    if (!s->rewrites && pick(self, 4) == 0)
        sluice_query_sort(query, sluice_column_at(query, 0), false);
    CHECK_OK(sluice_query_prepare(query, &test_error));
    CHECK_OK(sluice_scan_open(dataset, query, options, &scan, &test_error));
    sluice_query_release(query);
    SL_TRY(look_through(s, scan, column, &seen));
    CHECK(seen.rows % BLOCK == 0);
    CHECK(s->rewrites || (seen.first >= first && seen.last >= end - 1));
    return SLUICE_OK;
}

/* A snapshot's count agrees with its statistics, whatever has happened in between. */
static sluice_status count_rows(sluice_dataset *dataset, sluice_action_options options)
{
    sluice_statistics columns[COLUMNS];
    sluice_snapshot *snapshot;
    sluice_estimate estimate;
    uint64_t rows;
    CHECK_OK(sluice_dataset_snapshot(dataset, &snapshot, &test_error));
    CHECK_OK(sluice_snapshot_statistics(snapshot, &estimate, columns, &test_error));
    (void)dataset_storage(dataset);
    options.snapshot = snapshot;
    const sluice_status status = sluice_dataset_count(dataset, &options, &rows, &test_error);
    sluice_snapshot_release(snapshot);
    SL_TRY(status);
    CHECK(rows % BLOCK == 0 && (!estimate.is_exact || estimate.count == rows));
    return SLUICE_OK;
}

static void *read_on(void *state)
{
    actor *self = state;
    storm *s = self->storm;
    for (int i = 0; i < s->rounds; i++) {
        sluice_dataset *dataset = s->datasets[pick(self, 3) == 0];
        const sluice_action_options options = {.threads = 1 + pick(self, 3),
                                               .no_retain = pick(self, 6) == 0,
                                               .serial_source = pick(self, 3) == 0};
        const sluice_status status = pick(self, 4) ? read_two_columns(self, dataset, &options)
                                                   : count_rows(dataset, options);
        if (!s->rewrites || status != SLUICE_SOURCE_CHANGED)
            CHECK_OK(status);
    }
    s->readers_left--;
    return NULL;
}

static void append_blocks(actor *self, storm *s)
{
    const model m = {.dataset = s->datasets[0], .source = &s->rig.source};
    const int64_t rows = (int64_t)BLOCK * (1 + pick(self, s->rewrites ? 30 : 5));
    const int64_t lateness = s->rewrites ? (int64_t)BLOCK * pick(self, 70) : 0;
    pthread_mutex_lock(&s->writing);
    CHECK_OK(append_ids(&m, s->end - lateness, rows));
    s->end += s->rewrites ? BLOCK : rows;
    pthread_mutex_unlock(&s->writing);
}

static void drop_blocks(storm *s)
{
    const model m = {.dataset = s->datasets[0], .source = &s->rig.source};
    const int64_t first = s->end - (int64_t)FILES * FILE_ROWS;
    CHECK_OK(drop_below(&m, 0, first));
    s->first = first; /* another writer's may be greater, and then this is still a bound */
}

static void rewrite_file(actor *self, storm *s)
{
    const char name = (char)('a' + pick(self, FILES));
    if (pick(self, 4) == 0)
        test_folder_remove(&s->folder, name);
    else
        test_folder_write(&s->folder, name, s->end + (int64_t)BLOCK * pick(self, 1000), FILE_ROWS);
    CHECK_OK(sluice_dataset_refresh(s->datasets[pick(self, 2)], &test_error));
}

/* Appended rows may not fit without a disk. */
static void meddle(actor *self, storm *s)
{
    sluice_dataset *dataset = s->datasets[pick(self, 2)];
    const sluice_level level = rig_levels[pick(self, SL_COUNT(rig_levels))];
    const uint64_t some = s->rig.budget >> pick(self, 6);
    switch (pick(self, 4)) {
    case 0: (void)sluice_cache_shrink(s->rig.cache, some); break;
    case 1: CHECK_OK(sluice_cache_set_limits(s->rig.cache, some, some, &test_error)); break;
    case 2: sluice_dataset_unpersist(dataset, false); break;
    default: CHECK_OK(sluice_dataset_persist(dataset, level | SLUICE_USE_DISK, &test_error)); break;
    }
}

static void *write_on(void *state)
{
    actor *self = state;
    storm *s = self->storm;
    while (s->readers_left > 0) {
        switch (pick(self, 5)) {
        case 0: drop_blocks(s); break;
        case 1: meddle(self, s); break;
        case 2: s->rewrites ? rewrite_file(self, s) : meddle(self, s); break;
        default: append_blocks(self, s); break;
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    return NULL;
}

static void run_actors(storm *s, size_t count, void *(*first)(void *), void *(*others)(void *),
                       unsigned seed)
{
    actor actors[READERS + WRITERS];
    for (size_t i = 0; i < count; i++) {
        actors[i] = (actor){.storm = s, .seed = seed * 100 + (unsigned)i};
        CHECK_EQ(pthread_create(&actors[i].thread, NULL, i < READERS ? first : others, &actors[i]),
                 0);
    }
    for (size_t i = 0; i < count; i++)
        CHECK_EQ(pthread_join(actors[i].thread, NULL), 0);
}

static void weather_storm(int rounds, unsigned seed, bool rewrites)
{
    storm s = {.rig = {.source = {.columns = COLUMNS, .array_rows = 500},
                       .budget = 128 * KIB,
                       .directories = 3},
               .folder = TEST_FOLDER(&s.rig.source, true),
               .rounds = rounds,
               .rewrites = rewrites,
               .writing = PTHREAD_MUTEX_INITIALIZER,
               .end = (int64_t)FILES * FILE_ROWS,
               .readers_left = READERS};
    rig_open(&s.rig);
    for (int i = 0; i < FILES; i++)
        test_folder_write(&s.folder, (char)('a' + i), (int64_t)i * FILE_ROWS, FILE_ROWS);
    model m = model_of_folder(&s.rig, &s.folder, SLUICE_MEMORY_AND_DISK);
    s.datasets[0] = m.dataset;
    CHECK_OK(model_derive(&m, s.rig.cache, SLUICE_MEMORY_ONLY, &s.datasets[1]));
    run_actors(&s, READERS + WRITERS, read_on, write_on, seed);
    sluice_dataset_release(s.datasets[1]);
    model_close(&m);
    rig_close(&s.rig);
}

/* One in three reads every column, which splits the batches under the others. */
static void *read_some_columns(void *state)
{
    actor *self = state;
    const storm *s = self->storm;
    const bool reads_all = self->seed % READERS == 0;
    const sluice_action_options options = {.threads = 1 + pick(self, 2)};
    model m = {s->datasets[0], &s->rig.source, &options, NULL, 0};
    model_add_files(&m, &s->folder);
    if (reads_all)
        CHECK_OK(model_rows(&m));
    for (int i = 0; i < s->rounds; i++)
        CHECK_OK(model_sum(&m, pick(self, s->rig.source.columns)));
    model_clear(&m);
    return NULL;
}

static void race_for_columns(unsigned seed, size_t columns, int64_t rows)
{
    storm s = {.rig = {.source = {.columns = columns, .bits = 4}, .scratch_limit = 256 * MIB},
               .folder = TEST_FOLDER(&s.rig.source, true),
               .rounds = 6};
    rig_open(&s.rig);
    test_folder_write(&s.folder, 'a', 0, rows);
    test_folder_write(&s.folder, 'b', rows, BLOCK);
    model m = model_of_folder(&s.rig, &s.folder, SLUICE_MEMORY_ONLY);
    s.datasets[0] = m.dataset;
    if (seed % 2)
        CHECK_OK(model_count(&m));
    run_actors(&s, READERS, read_some_columns, NULL, seed);
    CHECK_OK(model_sum(&m, 0));
    CHECK_OK(model_statistics(&m));
    model_close(&m);
    rig_close(&s.rig);
}

int main(int count, char **arguments)
{
    const int rounds = count > 1 ? (int)strtol(arguments[1], NULL, 10) : DEFAULT_ROUNDS;
    const unsigned seed = count > 2 ? (unsigned)strtoul(arguments[2], NULL, 10) : 1;
    weather_storm(rounds, seed, false);
    weather_storm(rounds, seed, true);
    race_for_columns(seed + 1, COLUMNS, 2 * BATCH + BLOCK);
    race_for_columns(seed, 34, BATCH + BLOCK);
    puts("every answer was of one state of the dataset");
    return 0;
}
