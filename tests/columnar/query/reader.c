/* Pulling the rows of lone batches into buffers that have not a byte to spare. */
#include "columnar/base/context.h"
#include "columnar/type/value.h"
#include "tests/columnar/query/samples.h"
#include "tests/support/arrays.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static bool is_arrow_text(const sample *s, sluice_form form, const char *formats)
{
    return form == SLUICE_FORM_ARROW && s->kind == TEXT && strchr(formats, s->format[0]);
}

static size_t size_of_values(const sample *s, sluice_form form, size_t rows)
{
    if (is_arrow_text(s, form, "uZw"))
        return s->size ? rows * s->size : (rows + 1) * (s->format[0] == 'u' ? 4 : 8);
    return s->kind == BOOLS && form == SLUICE_FORM_ARROW ? (rows + 7) / 8 : rows * s->width;
}

static sluice_slice string_at(const sample *s, const sluice_output *out, size_t i)
{
    const char *text = out->text;
    if (out->form == SLUICE_FORM_SLICES)
        return ((const sluice_slice *)out->values)[i];
    if (is_arrow_text(s, out->form, "w"))
        return (sluice_slice){(const char *)out->values + i * s->size, s->size};
    if (is_arrow_text(s, out->form, "u")) {
        const int32_t *offsets = out->values;
        return (sluice_slice){text + offsets[i], offsets[i + 1] - offsets[i]};
    }
    if (is_arrow_text(s, out->form, "Z")) {
        const int64_t *offsets = out->values;
        return (sluice_slice){text + offsets[i], offsets[i + 1] - offsets[i]};
    }
    const sluice_view *view = (const sluice_view *)out->values + i;
    const char *inside = (const char *)view + sizeof view->size;
    if (view->size <= SLUICE_VIEW_INLINE) {
        for (size_t at = view->size; at < SLUICE_VIEW_INLINE; at++)
            CHECK_EQ(inside[at], 0);
        return (sluice_slice){inside, view->size};
    }
    uint32_t where[2];
    memcpy(where, view->rest, sizeof where);
    const char *data = out->form == SLUICE_FORM_VIEWS ? view->data : text + where[1];
    CHECK(out->form == SLUICE_FORM_VIEWS || where[0] == 0);
    CHECK(memcmp(data, view->prefix, sizeof view->prefix) == 0);
    return (sluice_slice){data, view->size};
}

/* The bytes of a pull's row, whatever its shape. */
static sluice_slice value_at(const sample *s, const sluice_output *out, size_t i)
{
    static const uint8_t truths[] = {0, 1};
    if (out->shape == SLUICE_SHAPE_DICTIONARY) {
        CHECK_EQ(out->codes[i] < out->entry_count, bit_at(out->validity, i));
        const void *entry = (const uint8_t *)out->entries + out->codes[i] * s->width;
        return s->kind == TEXT ? *(const sluice_slice *)entry : (sluice_slice){entry, s->width};
    }
    if (s->kind == TEXT)
        return string_at(s, out, i);
    if (s->kind == BOOLS && out->form == SLUICE_FORM_ARROW)
        return (sluice_slice){&truths[bit_at(out->values, i)], 1};
    return (sluice_slice){(const uint8_t *)out->values + i * s->width, s->width};
}

static void check_row(const sample *s, size_t row, const sluice_output *out, size_t i)
{
    i = out->shape == SLUICE_SHAPE_CONSTANT ? 0 : i;
    const sluice_slice found = value_at(s, out, i);
    CHECK_ROW(s, row, bit_at(out->validity, i) == bit_at(s->validity, row));
    if (!bit_at(s->validity, row)) {
        CHECK_ROW(s, row, s->kind != TEXT || s->size || found.size == 0);
        return;
    }
    const sluice_slice wanted = s->kind == TEXT ? *(const sluice_slice *)sample_at(s, row)
                                                : (sluice_slice){sample_at(s, row), s->width};
    CHECK_ROW(s, row, found.size == wanted.size);
    CHECK_ROW(s, row, !found.size || memcmp(found.data, wanted.data, found.size) == 0);
}

static sluice_form pick_form(const sample *s, uint64_t *random)
{
    static const sluice_form of_text[] = {SLUICE_FORM_ARROW, SLUICE_FORM_SLICES, SLUICE_FORM_VIEWS};
    if (s->kind == TEXT)
        return of_text[next_random(random) % 3];
    return s->kind == BOOLS && next_random(random) % 2 ? SLUICE_FORM_BYTES : SLUICE_FORM_ARROW;
}

static size_t pulls_by_shape[3];

/* With other buffers and requests each time. `*next` is the first row that has not been passed. */
static bool pull_some(const sample *s, sluice_reader *reader, const uint8_t *selection,
                      size_t *next, uint64_t *random)
{
    enum { MISALIGNMENT = 8 };
    static const size_t sizes[] = {1, 7, 100, 1000, 1024, 1025, 2048, SAMPLE_ROWS};
    const size_t most = sizes[next_random(random) % SL_COUNT(sizes)];
    sluice_output out = {.form = pick_form(s, random), .keeps_constant = next_random(random) % 2};
    uint8_t *room = test_calloc(MISALIGNMENT + size_of_values(s, out.form, most), 1);
    out.values = room + MISALIGNMENT;
    out.validity = test_calloc((most + 7) / 8, 1);
    out.codes = next_random(random) % 2 ? test_calloc(most, sizeof *out.codes) : NULL;
    if (s->kind == TEXT && (out.form == SLUICE_FORM_ARROW || next_random(random) % 2)) {
        out.text_capacity = 100 + next_random(random) % (50 * most);
        out.text = test_calloc(out.text_capacity, 1);
    }
    sluice_pull pull = {&out, 1, most, .row_ids = test_calloc(most, sizeof(uint64_t))};
    CHECK_OK(sluice_reader_pull(reader, &pull, &test_error));
    CHECK(pull.rows <= most);

    size_t nulls = 0;
    for (size_t i = 0; i < pull.rows; i++, ++*next) {
        while (*next < SAMPLE_ROWS && !bit_at(selection, *next))
            ++*next;
        CHECK_ROW(s, *next, *next < SAMPLE_ROWS && pull.row_ids[i] == *next);
        check_row(s, *next, &out, i);
        nulls += !bit_at(s->validity, *next);
    }
    CHECK_EQ(out.nulls, nulls);
    CHECK(out.shape != SLUICE_SHAPE_CONSTANT || out.keeps_constant);
    pulls_by_shape[out.shape]++;
    free(pull.row_ids);
    free(out.text);
    free(out.codes);
    free(out.validity);
    free(room);
    return pull.rows > 0;
}

static void pull_under_selections(const sample *s, uint64_t *random)
{
    static const unsigned percents[] = {100, 0, 1, 6, 50, 99};
    sluice_reader *reader;
    CHECK_OK(sluice_reader_create(s->query, &reader, &test_error));
    for (size_t i = 0; i < SL_COUNT(percents); i++) {
        uint8_t selection[(SAMPLE_ROWS + 7) / 8] = {0};
        for (size_t row = 0; row < 8 * sizeof selection; row++)
            selection[row / 8] |= (row >= SAMPLE_ROWS || next_random(random) % 100 < percents[i])
                                  << row % 8;
        CHECK_OK(sluice_reader_start(reader, s->batch, i ? selection : NULL, NULL, &test_error));
        size_t next = 0;
        while (pull_some(s, reader, selection, &next, random))
            continue;
        for (; next < SAMPLE_ROWS; next++)
            CHECK_ROW(s, next, !bit_at(selection, next));
    }
    sluice_reader_release(reader);
}

Test(reader, gives_the_selected_rows_of_every_flat_type_in_every_form_and_shape)
{
    each_sample(pull_under_selections);
    for (size_t shape = 0; shape < SL_COUNT(pulls_by_shape); shape++)
        cr_assert_gt(pulls_by_shape[shape], 100);
}

/* The rest read a query of the readings: a computed number, a computed string, a constant, a truth
 * value, a dictionary and a list, for the days from 10 on. */
enum { ROWS = 4000, MOST = 300, FIRST_DAY = 10 };
enum { TWICE, START, SEVEN, IS_DRY, TOWN, LIST, OUTPUTS };

typedef struct fixture {
    readings table;
    encoded encoded;
    sluice_query *query;

    int64_t twice[MOST], seven[MOST];
    sluice_slice start[MOST], town[MOST];
    bool is_dry[MOST];
    uint8_t has_town[MOST];
    uint64_t row_ids[MOST];
    struct ArrowArray list;
    sluice_output outputs[OUTPUTS];
    sluice_pull pull;
} fixture;

static fixture *set_up(void)
{
    fixture *f = test_calloc(1, sizeof *f);
    f->table = readings_make(ROWS);
    encoded_make(&f->encoded, &f->table, SLUICE_ISA_BEST, 0);
    CHECK_OK(sluice_query_create(f->encoded.schema, &f->query, &test_error));
    sluice_query *q = f->query;
    const sluice_expr id = sluice_column(q, "id"), rain = sluice_column(q, "rain");
    const sluice_expr start[] = {sluice_column(q, "note"), sluice_int(q, 1), sluice_int(q, 5)};
    sluice_query_filter(
        q, sluice_binary(q, sluice_column(q, "day"), SLUICE_GE, sluice_int(q, FIRST_DAY)));
    sluice_query_select(q, "twice", sluice_binary(q, id, SLUICE_ADD, id));
    sluice_query_select(q, "start", sluice_call(q, "substring", start, SL_COUNT(start)));
    sluice_query_select(q, "seven", sluice_int(q, 7));
    sluice_query_select(q, "is_dry", sluice_binary(q, rain, SLUICE_EQ, sluice_int(q, 0)));
    sluice_query_select_encoded(q, "town", sluice_column(q, "city"));
    sluice_query_select(q, NULL, sluice_column(q, "tags"));
    CHECK_OK(sluice_query_prepare(q, &test_error));

    f->outputs[TWICE] = (sluice_output){.values = f->twice};
    f->outputs[START] = (sluice_output){.values = f->start, .form = SLUICE_FORM_SLICES};
    f->outputs[SEVEN] = (sluice_output){.values = f->seven, .keeps_constant = true};
    f->outputs[IS_DRY] = (sluice_output){.values = f->is_dry, .form = SLUICE_FORM_BYTES};
    f->outputs[TOWN] = (sluice_output){f->town, SLUICE_FORM_SLICES, .validity = f->has_town};
    f->outputs[LIST] = (sluice_output){.array = &f->list};
    f->pull = (sluice_pull){f->outputs, OUTPUTS, MOST, .row_ids = f->row_ids};
    return f;
}

static void tear_down(fixture *f)
{
    sluice_query_release(f->query);
    encoded_free(&f->encoded);
    readings_free(&f->table);
    free(f);
}

static bool spells(sluice_slice slice, const char *text, size_t size)
{
    return slice.size == size && (!size || memcmp(slice.data, text, size) == 0);
}

static void check_pull(fixture *f)
{
    CHECK_EQ(f->list.length, f->pull.rows);
    CHECK(f->outputs[SEVEN].shape == SLUICE_SHAPE_CONSTANT && f->seven[0] == 7);
    const int32_t *offsets = test_value_at(&f->list, 0, sizeof *offsets);
    for (size_t i = 0; i < f->pull.rows; i++) {
        const reading *r = &f->table.rows[f->row_ids[i]];
        const char *town = r->has_city ? city_names[r->city] : "";
        CHECK(r->day >= FIRST_DAY && f->twice[i] == 2 * r->id && f->is_dry[i] == (r->rain == 0));
        CHECK(spells(f->start[i], r->note, 5) && spells(f->town[i], town, strlen(town)));
        CHECK_EQ(bit_at(f->has_town, i), r->has_city);
        CHECK_EQ(offsets[i + 1] - offsets[i], f->row_ids[i] % 2 * 2);
        if (f->row_ids[i] % 2 && r->has_level)
            CHECK_EQ(*(const int16_t *)test_value_at(f->list.children[0], offsets[i] + 1, 2),
                     r->level);
    }
    f->list.release(&f->list);
}

static sluice_status pull_the_rest(fixture *f, sluice_reader *reader)
{
    size_t left = 0;
    for (size_t row = 0; row < ROWS; row++)
        left += f->table.rows[row].day >= FIRST_DAY;
    for (;; left -= f->pull.rows) {
        SL_TRY(sluice_reader_pull(reader, &f->pull, &test_error));
        if (!f->pull.rows)
            break;
        check_pull(f);
    }
    CHECK_EQ(left, 0);
    return SLUICE_OK;
}

static sluice_status begin(const fixture *f, sluice_reader **reader)
{
    SL_TRY(sluice_reader_create(f->query, reader, &test_error));
    return sluice_reader_start(*reader, f->encoded.batches[0], NULL, NULL, &test_error);
}

Test(reader, gives_computed_and_nested_columns_or_survives_the_failure_of_any_allocation)
{
    fixture *f = set_up();
    test_allocator *allocator = &f->encoded.allocator;
    for (size_t n = 1, failed = true; failed; n++) {
        sluice_reader *reader;
        test_allocator_fail(allocator, n);
        sluice_status status = begin(f, &reader);
        if (status == SLUICE_OK)
            status = pull_the_rest(f, reader);
        failed = test_allocator_failed(allocator);
        CHECK_STATUS(status, failed ? SLUICE_NO_MEMORY : SLUICE_OK);
        CHECK(!f->list.release);
        sluice_reader_release(reader);
    }
    test_allocator_fail(allocator, 0);
    tear_down(f);
}

static void expect_refusal(sluice_reader *reader, sluice_pull *pull, sluice_status status,
                           const char *words)
{
    CHECK_STATUS(sluice_reader_pull(reader, pull, &test_error), status);
    cr_assert(strstr(test_error.message, words), "%s", test_error.message);
    CHECK_EQ(pull->rows, 0);
}

Test(reader, loses_no_row_to_a_mistake_in_a_pull)
{
    fixture *f = set_up();
    char text[4];
    const struct {
        int column;
        sluice_output output;
        sluice_status status;
        const char *words;
    } mistakes[] = {
        {TWICE, {0}, SLUICE_INVALID, "'twice' (int64) has no buffer"},
        {TWICE, {f->twice, .form = SLUICE_FORM_VIEWS}, SLUICE_INVALID, "does not have the form"},
        {TWICE, {.array = &f->list}, SLUICE_INVALID, "is computed"},
        {TOWN, {f->town, .narrow = true}, SLUICE_INVALID, "is no decimal"},
        {LIST, {.values = f->twice}, SLUICE_INVALID, "is nested"},
        {START, {f->start, .text_capacity = 9}, SLUICE_INVALID, "but no buffer"},
        {START,
         {f->start, .text = text, .text_capacity = sizeof text},
         SLUICE_LIMIT,
         "'start' has a value of 5 bytes, and room for 4"},
    };
    sluice_reader *reader;
    CHECK_OK(begin(f, &reader));
    for (size_t i = 0; i < SL_COUNT(mistakes); i++) {
        sluice_output *output = &f->outputs[mistakes[i].column], right = *output;
        *output = mistakes[i].output;
        expect_refusal(reader, &f->pull, mistakes[i].status, mistakes[i].words);
        CHECK_EQ(output->text_needed, mistakes[i].status == SLUICE_LIMIT ? 5 : 0);
        *output = right;
    }
    expect_refusal(reader, &(sluice_pull){f->outputs, 1, .most = 1}, SLUICE_INVALID, "6 columns");
    expect_refusal(reader, &(sluice_pull){f->outputs, OUTPUTS, .most = 0}, SLUICE_INVALID, "room");
    CHECK_OK(pull_the_rest(f, reader));
    sluice_reader_release(reader);
    tear_down(f);
}

Test(reader, never_passes_a_null_off_as_a_value)
{
    fixture *f = set_up();
    sluice_reader *reader;
    CHECK_OK(begin(f, &reader));
    f->outputs[TOWN].validity = NULL;
    expect_refusal(reader, &f->pull, SLUICE_INVALID, "'town' has a NULL");
    expect_refusal(reader, &f->pull, SLUICE_INVALID, "failed before");
    sluice_reader_release(reader);
    tear_down(f);
}

Test(reader, gives_strings_in_the_layout_that_they_are_cast_to)
{
    fixture *f = set_up();
    sluice_query *q;
    sluice_reader *reader;
    CHECK_OK(sluice_query_create(f->encoded.schema, &q, &test_error));
    const sluice_expr cast[] = {sluice_column(q, "note"), sluice_string(q, "U", 1)};
    sluice_query_select(q, "large", sluice_call(q, "cast", cast, SL_COUNT(cast)));
    CHECK_OK(sluice_query_prepare(q, &test_error));
    CHECK_OK(sluice_reader_create(q, &reader, &test_error));
    CHECK_OK(sluice_reader_start(reader, f->encoded.batches[0], NULL, NULL, &test_error));

    int64_t offsets[3] = {0};
    char text[1000];
    sluice_output output = {.values = offsets, .text = text, .text_capacity = sizeof text};
    sluice_pull pull = {.columns = &output, .column_count = 1, .most = 2};
    CHECK_OK(sluice_reader_pull(reader, &pull, &test_error));
    for (size_t i = 0; i < 2; i++) {
        const char *note = f->table.rows[i].note;
        CHECK_EQ(offsets[i + 1] - offsets[i], strlen(note));
        CHECK(memcmp(text + offsets[i], note, strlen(note)) == 0);
    }
    sluice_reader_release(reader);
    sluice_query_release(q);
    tear_down(f);
}

/* A reader of a lone batch of decimals, which keeps all that it needs but the batch. */
static sluice_reader *read_decimals(const char *format, const sl_i128 *digits, size_t rows,
                                    sluice_batch **batch)
{
    const test_array column = test_fixed("price", format, sizeof *digits, digits, NULL, rows);
    test_array table = test_table(&column, 1);
    sluice_context *context;
    sluice_schema *schema;
    sluice_query *query;
    sluice_reader *reader;
    int64_t offset = 0;
    CHECK_OK(sluice_context_create(NULL, &context, &test_error));
    CHECK_OK(sluice_schema_import(context, &table.schema, &schema, &test_error));
    CHECK_OK(sluice_batch_encode(schema, &table.array, &offset, batch, &test_error));
    CHECK_OK(sluice_query_create(schema, &query, &test_error));
    CHECK_OK(sluice_query_prepare(query, &test_error));
    CHECK_OK(sluice_reader_create(query, &reader, &test_error));
    CHECK_OK(sluice_reader_start(reader, *batch, NULL, NULL, &test_error));
    sluice_query_release(query);
    sluice_schema_release(schema);
    sluice_context_release(context);
    test_array_release(&table);
    return reader;
}

Test(reader, gives_decimals_narrow_or_as_an_array_from_pull_to_pull)
{
    enum { PULLED = 1024 };
    static const char *const formats[] = {"d:4,2", "d:9,2", "d:18,2", "d:19,2"};
    static sl_i128 digits[2 * PULLED];
    for (sl_lane lane = SL_LANE16; lane <= SL_LANE128; lane++) {
        for (size_t i = 0; i < SL_COUNT(digits); i++)
            digits[i] = (sl_i128)(i * i % 19997) - 9999;
        sluice_batch *batch;
        sluice_reader *reader =
            read_decimals(formats[lane - SL_LANE16], digits, SL_COUNT(digits), &batch);
        void *values = test_calloc(PULLED, (size_t)1 << lane);
        sluice_output out = {values, .narrow = true};
        sluice_pull pull = {&out, 1, .most = PULLED};
        CHECK_OK(sluice_reader_pull(reader, &pull, &test_error));
        struct ArrowArray array;
        out = (sluice_output){.array = &array};
        CHECK_OK(sluice_reader_pull(reader, &pull, &test_error));
        CHECK_EQ(array.length, PULLED);
        for (int i = 0; i < PULLED; i++) {
            CHECK(sl_integer_at(values, lane, false, i) == digits[i]);
            CHECK(test_int64_at(&array, i, sizeof *digits) == digits[PULLED + i]);
        }
        array.release(&array);
        free(values);
        sluice_reader_release(reader);
        sluice_batch_release(batch);
    }
}

Test(reader, cuts_no_decimal_short)
{
    sluice_batch *batch;
    sluice_reader *reader = read_decimals("d:4,2", (sl_i128[]){1, 32768}, 2, &batch);
    int16_t values[2];
    sluice_output out = {values, .narrow = true};
    expect_refusal(reader, &(sluice_pull){&out, 1, .most = 2}, SLUICE_OVERFLOW, "more digits");
    sluice_reader_release(reader);
    sluice_batch_release(batch);
}

Test(reader, is_not_for_a_query_that_aggregates)
{
    fixture *f = set_up();
    sluice_query *q;
    sluice_reader *reader;
    CHECK_OK(sluice_query_create(f->encoded.schema, &q, &test_error));
    sluice_query_aggregate(q, "rows", SLUICE_COUNT, sluice_bool(q, true));
    CHECK_OK(sluice_query_prepare(q, &test_error));
    CHECK_STATUS(sluice_reader_create(q, &reader, &test_error), SLUICE_INVALID);
    cr_assert(!reader && strstr(test_error.message, "has no reader"));
    sluice_query_release(q);
    tear_down(f);
}
