#include "tests/cache/model.h"

#include "columnar/base/context.h"
#include "tests/cache/answers.h"

#include <stdlib.h>

enum { PULLED = 1000 };

model model_of_source(rig *r, sluice_level level)
{
    model m = {.dataset = rig_persist(r, level), .source = &r->source};
    model_add(&m, 0, r->source.rows * (int64_t)r->source.partitions);
    return m;
}

model model_of_folder(rig *r, test_folder *folder, sluice_level level)
{
    const sluice_listed_source source = test_folder_source(folder);
    model m = {.source = &r->source};
    CHECK_OK(sluice_persist_listed(r->cache, &source, level, &m.dataset, &test_error));
    model_add_files(&m, folder);
    return m;
}

void model_add(model *m, int64_t first, int64_t rows)
{
    int64_t *ids = realloc(m->ids, (m->count + (size_t)rows + 1) * sizeof *ids);
    CHECK(ids);
    m->ids = ids;
    for (int64_t i = 0; i < rows; i++)
        ids[m->count++] = first + i;
}

void model_add_files(model *m, const test_folder *folder)
{
    for (size_t i = 0; i < TEST_FILES; i++)
        model_add(m, folder->files[i].first, folder->files[i].rows);
}

void model_remove_below(model *m, size_t column, int64_t value)
{
    size_t kept = 0;
    for (size_t i = 0; i < m->count; i++)
        if (test_source_value(m->source, m->ids[i], column) >= value)
            m->ids[kept++] = m->ids[i];
    m->count = kept;
}

model model_copy(const model *m)
{
    model copy = *m;
    copy.ids = test_calloc(m->count, sizeof *m->ids);
    for (size_t i = 0; i < m->count; i++)
        copy.ids[i] = m->ids[i];
    return copy;
}

void model_clear(model *m)
{
    free(m->ids);
    m->ids = NULL;
    m->count = 0;
}

void model_close(model *m)
{
    model_clear(m);
    sluice_dataset_release(m->dataset);
    m->dataset = NULL;
}

static sluice_status new_query(const model *m, sluice_query **query)
{
    return sluice_query_create(sluice_dataset_schema(m->dataset), query, &test_error);
}

/* Takes the query. */
static sluice_status start(const model *m, sluice_query *query, sluice_scan **scan)
{
    sluice_status status = sluice_query_prepare(query, &test_error);
    if (status == SLUICE_OK)
        status = sluice_scan_open(m->dataset, query, m->options, scan, &test_error);
    sluice_query_release(query);
    return status;
}

sluice_status append_ids(const model *m, int64_t first, int64_t rows)
{
    struct ArrowArrayStream stream =
        test_stream_of(test_source_rows(m->source, first, 1, (size_t)rows));
    const sluice_status status =
        sluice_dataset_append(m->dataset, &stream, m->options, &test_error);
    CHECK(!stream.release);
    return status;
}

sluice_status drop_below(const model *m, size_t column, int64_t value)
{
    sluice_query *q;
    SL_TRY(new_query(m, &q));
    sluice_query_filter(
        q, sluice_binary(q, sluice_column_at(q, column), SLUICE_LT, sluice_int(q, value)));
    sluice_status status = sluice_query_prepare(q, &test_error);
    if (status == SLUICE_OK)
        status = sluice_dataset_drop_before(m->dataset, q, &test_error);
    sluice_query_release(q);
    return status;
}

sluice_status model_append(model *m, int64_t first, int64_t rows)
{
    SL_TRY(append_ids(m, first, rows));
    model_add(m, first, rows);
    return SLUICE_OK;
}

sluice_status model_drop(model *m, size_t column, int64_t value)
{
    SL_TRY(drop_below(m, column, value));
    model_remove_below(m, column, value);
    return SLUICE_OK;
}

sluice_status model_derive(const model *m, sluice_cache *cache, sluice_level level,
                           sluice_dataset **child)
{
    sluice_query *query;
    SL_TRY(new_query(m, &query));
    sluice_status status = sluice_query_prepare(query, &test_error);
    if (status == SLUICE_OK)
        status = sluice_persist_query(cache, m->dataset, query, level, child, &test_error);
    sluice_query_release(query);
    return status;
}

sluice_status model_count(const model *m)
{
    uint64_t rows;
    SL_TRY(sluice_dataset_count(m->dataset, m->options, &rows, &test_error));
    CHECK_EQ(rows, m->count);
    return SLUICE_OK;
}

static int64_t cell(const struct ArrowArray *array, size_t column, int64_t row)
{
    const struct ArrowArray *child = array->children[column];
    row += array->offset;
    return test_is_valid(child, row) ? test_int64_at(child, row, sizeof(int64_t)) : 0;
}

/* Takes the scan, whose result is one row or none. */
static sluice_status expect_value(sluice_scan *scan, int64_t expected)
{
    struct ArrowArray array;
    const sluice_status status = sluice_scan_next(scan, &array, &test_error);
    sluice_scan_release(scan);
    SL_TRY(status);
    CHECK_EQ(array.release ? cell(&array, 0, 0) : 0, expected);
    if (array.release)
        array.release(&array);
    return SLUICE_OK;
}

static sluice_status start_sum(const model *m, size_t column, sluice_scan **scan)
{
    sluice_query *query;
    SL_TRY(new_query(m, &query));
    sluice_query_aggregate(query, "sum", SLUICE_SUM_64, sluice_column_at(query, column));
    return start(m, query, scan);
}

sluice_status model_sum(const model *m, size_t column)
{
    sluice_scan *scan;
    int64_t sum = 0;
    for (size_t i = 0; i < m->count; i++)
        sum += test_source_value(m->source, m->ids[i], column);
    SL_TRY(start_sum(m, column, &scan));
    return expect_value(scan, sum);
}

sluice_status model_array(const model *m, sluice_scan *scan, size_t *seen)
{
    struct ArrowArray array;
    SL_TRY(sluice_scan_next(scan, &array, &test_error));
    if (!array.release)
        return SLUICE_OK;
    check_values(&array, m->source);
    CHECK(*seen + (size_t)array.length <= m->count);
    for (int64_t row = 0; row < array.length; row++)
        CHECK_EQ(cell(&array, 0, row), m->ids[(*seen)++]);
    array.release(&array);
    return SLUICE_OK;
}

sluice_status model_rest(const model *m, sluice_scan *scan, size_t seen)
{
    for (size_t before = SIZE_MAX; seen != before;) {
        before = seen;
        SL_TRY(model_array(m, scan, &seen));
    }
    CHECK_EQ(seen, m->count);
    return SLUICE_OK;
}

sluice_status model_rows(const model *m)
{
    sluice_scan *scan;
    SL_TRY(sluice_scan_open(m->dataset, NULL, m->options, &scan, &test_error));
    const sluice_status status = model_rest(m, scan, 0);
    sluice_scan_release(scan);
    return status;
}

static sluice_status pull_row_ids(const model *m, sluice_reader *reader, uint64_t *row_ids)
{
    int64_t ids[PULLED] = {0};
    uint64_t pulled[PULLED] = {0};
    sluice_output column = {.values = ids};
    sluice_pull pull = {.columns = &column, .column_count = 1, .most = PULLED, .row_ids = pulled};
    size_t seen = 0;
    do {
        SL_TRY(sluice_reader_pull(reader, &pull, &test_error));
        CHECK(seen + pull.rows <= m->count);
        for (size_t row = 0; row < pull.rows; row++, seen++) {
            CHECK_EQ(ids[row], m->ids[seen]);
            CHECK(seen == 0 || pulled[row] > row_ids[seen - 1]);
            row_ids[seen] = pulled[row];
        }
    } while (pull.rows > 0);
    CHECK_EQ(seen, m->count);
    return SLUICE_OK;
}

sluice_status read_row_ids(const model *m, uint64_t *row_ids)
{
    sluice_query *query;
    sluice_scan *scan;
    sluice_reader *reader;
    SL_TRY(new_query(m, &query));
    sluice_query_select(query, NULL, sluice_column_at(query, 0));
    SL_TRY(start(m, query, &scan));
    sluice_status status = sluice_scan_reader(scan, &reader, &test_error);
    sluice_scan_release(scan);
    SL_TRY(status);
    status = pull_row_ids(m, reader, row_ids);
    sluice_reader_release(reader);
    return status;
}

sluice_status model_taken(const model *m, const uint64_t *row_ids, const size_t *places,
                          size_t count)
{
    model taken = {.source = m->source};
    uint64_t *wanted = test_calloc(count, sizeof *wanted);
    for (size_t i = 0; i < count; i++) {
        wanted[i] = row_ids[places[i]];
        model_add(&taken, m->ids[places[i]], 1);
    }
    sluice_scan *scan;
    sluice_status status =
        sluice_dataset_take(m->dataset, NULL, wanted, count, m->options, &scan, &test_error);
    if (status == SLUICE_OK)
        status = model_rest(&taken, scan, 0);
    sluice_scan_release(scan);
    model_clear(&taken);
    free(wanted);
    return status;
}

static int64_t extreme_id(const model *m, bool greatest)
{
    int64_t found = m->count ? m->ids[0] : 0;
    for (size_t i = 1; i < m->count; i++)
        found = greatest ? SL_MAX(found, m->ids[i]) : SL_MIN(found, m->ids[i]);
    return found;
}

sluice_status model_statistics(const model *m)
{
    sluice_estimate rows;
    sluice_statistics *columns = test_calloc(m->source->columns, sizeof *columns);
    const sluice_snapshot *snapshot = m->options ? m->options->snapshot : NULL;
    const sluice_status status =
        snapshot ? sluice_snapshot_statistics(snapshot, &rows, columns, &test_error)
                 : sluice_dataset_statistics(m->dataset, &rows, columns, &test_error);
    const sluice_statistics id = columns[0];
    free(columns);
    SL_TRY(status);
    CHECK(!rows.is_exact || rows.count == m->count);
    CHECK(id.nulls.count == 0 && id.distinct.count <= rows.count);
    if (id.has_bounds && m->count > 0)
        CHECK(id.min.integer <= extreme_id(m, false) && id.max.integer >= extreme_id(m, true));
    if (id.bounds_are_exact)
        CHECK(id.min.integer == extreme_id(m, false) && id.max.integer == extreme_id(m, true));
    return SLUICE_OK;
}

static sluice_status expect_least_id(const model *m)
{
    sluice_query *query;
    sluice_scan *scan;
    SL_TRY(new_query(m, &query));
    sluice_query_select(query, NULL, sluice_column_at(query, 0));
    sluice_query_sort(query, sluice_column_at(query, 0), false);
    sluice_query_limit(query, 1);
    SL_TRY(start(m, query, &scan));
    return expect_value(scan, extreme_id(m, false));
}

static sluice_status select_odd_row_ids(void *state, const sluice_place *place,
                                        sluice_selection *selection, sluice_error *error)
{
    (void)error;
    selection->bits = state;
    selection->offset = place->first_row_id % 2;
    return SLUICE_OK;
}

static sluice_status expect_selection(const model *m, const uint64_t *row_ids)
{
    uint8_t odd[SLUICE_BATCH_ROWS / 8 + 1];
    sluice_scan *scan;
    int64_t sum = 0;
    memset(odd, 0xAA, sizeof odd);
    for (size_t i = 0; i < m->count; i++)
        sum += row_ids[i] % 2 ? m->ids[i] : 0;
    SL_TRY(start_sum(m, 0, &scan));
    CHECK_OK(sluice_scan_restrict(scan, select_odd_row_ids, odd, NULL, &test_error));
    return expect_value(scan, sum);
}

static sluice_status expect_by_row_ids(const model *m, uint64_t *row_ids)
{
    const size_t last = m->count - 1, places[] = {0, last / 3, last - last / 3, last, last / 2};
    SL_TRY(read_row_ids(m, row_ids));
    SL_TRY(expect_selection(m, row_ids));
    if (m->count == 0)
        return SLUICE_OK;
    SL_TRY(model_taken(m, row_ids, places, SL_COUNT(places) - 1));
    return model_taken(m, row_ids, places, SL_COUNT(places));
}

sluice_status model_everything(const model *m)
{
    SL_TRY(model_statistics(m));
    SL_TRY(model_sum(m, 1));
    SL_TRY(model_statistics(m));
    SL_TRY(model_count(m));
    SL_TRY(expect_least_id(m));
    uint64_t *row_ids = test_calloc(m->count, sizeof *row_ids);
    const sluice_status status = expect_by_row_ids(m, row_ids);
    free(row_ids);
    SL_TRY(status);
    SL_TRY(model_rows(m));
    return model_statistics(m);
}
