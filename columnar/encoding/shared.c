/* The shared encoding: codes for the entries of a shared dictionary. A predicate runs once for each
 * entry, however many batches a scan reads. */
#include "columnar/encoding/shared.h"

#include "columnar/encoding/table.h"

typedef struct body {
    sl_shared *shared;
    sl_codes codes;
} body;

typedef struct sl_known_test {
    struct sl_known_test *next;
    const sl_predicate *predicate;
    uint32_t version;
    size_t rows; /* that have been tested one by one */
    bool has_passing;
    sl_passing passing;
} sl_known_test;

static sl_parser parser_at(const sl_shared *shared, size_t at, bool is_trusted)
{
    return (sl_parser){
        .chunk = shared->bytes.data, .at = at, .end = is_trusted ? SIZE_MAX : shared->bytes.size};
}

sluice_status sl_shared_open(sl_decoder *decoder, const sl_type *type, sl_shared_bytes bytes,
                             bool is_trusted, sl_shared *shared)
{
    const bool is_known = shared->bytes.data && shared->bytes.checksum == bytes.checksum;
    shared->bytes = bytes;
    sl_parser parser = parser_at(shared, 0, is_trusted);
    const sl_shared_head *head = sl_parser_take(&parser, sizeof *head);
    if (!is_known || memcmp(head, &shared->head, sizeof *head) != 0) {
        sl_pool_reset(decoder->call.context, &shared->pool);
        sl_excerpt_free(decoder->call.context, &shared->picked);
        shared->head = *head;
        shared->entries = (sl_entries){.pool = &shared->pool, .text_size = head->text_size};
        shared->tests = NULL;
    }
    shared->entries.picked = type->storage == SL_STORE_BYTES ? &shared->picked : NULL;
    shared->entries.foreseen = NULL;
    sl_parser_take(&parser, head->lists * sizeof(uint32_t));
    return sl_part_open_entries(decoder, &parser, type, &shared->entries.part);
}

void sl_shared_free(sluice_context *context, sl_shared *shared)
{
    sl_excerpt_free(context, &shared->picked);
    sl_pool_free(context, &shared->pool);
    *shared = (sl_shared){0};
}

sluice_status sl_shared_open_list(sl_decoder *decoder, sl_shared *shared, uint64_t list,
                                  bool is_trusted, sl_part *part)
{
    const uint32_t *starts = (const uint32_t *)((const sl_shared_head *)shared->bytes.data + 1);
    if (list >= shared->head.lists || starts[list] > shared->bytes.size || starts[list] % 8)
        return SL_FAIL(&decoder->call, SLUICE_CORRUPT, "a shared dictionary lacks a list");
    sl_parser parser = parser_at(shared, starts[list], is_trusted);
    parser.shared = shared;
    return sl_part_open(decoder, &parser, shared->entries.part.type, part);
}

sluice_status sl_shared_write_part(sl_encoder *encoder, const sl_column *rows,
                                   const uint32_t *codes, const sl_part *replaced)
{
    const sl_part_head head = {(uint32_t)rows->rows, (uint32_t)rows->nulls,
                               sl_encoding_id(&sl_shared_codes), replaced ? replaced->flags : 0};
    encoder->encodings |= UINT32_C(1) << head.encoding;
    SL_TRY(sl_write(encoder, &head, sizeof head));
    SL_TRY(sl_validity_write(encoder, rows));
    SL_TRY(sl_codes_write(encoder, head.rows, sl_codes_from_uint32, codes));
    const size_t end = encoder->out->size + sizeof(uint64_t);
    const uint64_t padding = replaced ? (replaced->end - end) % SL_ALIGNMENT : 0;
    SL_TRY(sl_write(encoder, &padding, sizeof padding));
    return sl_write(encoder, NULL, padding);
}

/* A batch is always encoded on its own first. */
static sluice_status write(sl_encoder *encoder, const sl_plain_values *plain, size_t budget)
{
    (void)encoder, (void)plain, (void)budget;
    return SLUICE_OK;
}

static sluice_status open(sl_decoder *decoder, sl_parser *parser, sl_part *part)
{
    (void)decoder;
    body *b = part->body;
    b->shared = parser->shared;
    b->codes = sl_codes_open(parser, part->rows);
    const uint64_t padding = *(const uint64_t *)sl_parser_take(parser, sizeof padding);
    sl_parser_take(parser, padding % SL_ALIGNMENT);
    parser->failed |= !b->shared || b->shared->entries.part.type->storage != part->type->storage;
    return SLUICE_OK;
}

/* The values keep to the dictionary's bounds, and queries count on no others. */
static bool is_valid(const sl_kernels *kernels, const sl_part *part, sl_bounds bounds)
{
    (void)bounds;
    const body *b = part->body;
    return sl_codes_are_valid(kernels, &b->codes, b->shared->head.entries - 1);
}

static sluice_status read(sl_decoder *decoder, sl_part *part, const sl_tile *tile, sl_lane lane,
                          void *room, const void **values)
{
    (void)values;
    body *b = part->body;
    return sl_entries_read(decoder, &b->shared->entries, &b->codes, tile, lane, room);
}

/* A predicate is its query's, which outlives the reading. */
static sluice_status find_test(const sl_call *call, sl_shared *shared,
                               const sl_predicate *predicate, sl_known_test **test)
{
    for (*test = shared->tests; *test && (*test)->predicate != predicate;)
        *test = (*test)->next;
    if (!*test) {
        SL_NEW(*test, sl_pool_alloc(call, &shared->pool, sizeof **test));
        **test = (sl_known_test){shared->tests, predicate, .version = predicate->version};
        shared->tests = *test;
    }
    if ((*test)->version != predicate->version)
        **test = (sl_known_test){(*test)->next, predicate, .version = predicate->version,
                                 .passing = (*test)->passing};
    return SLUICE_OK;
}

/* While few rows have come this far, it is cheaper to test those than every entry. */
static sluice_status filter(sl_decoder *decoder, sl_part *part, const sl_predicate *predicate,
                            sl_selection *selection)
{
    body *b = part->body;
    sl_entries *entries = &b->shared->entries;
    sl_known_test *test;
    SL_TRY(find_test(&decoder->call, b->shared, predicate, &test));
    if (!test->has_passing) {
        test->rows += sl_selection_count(decoder->call.kernels, selection);
        if (test->rows < sl_entries_test_cost(entries, predicate))
            return sl_filter_by_reading(decoder, part, sl_type_form(part->type), predicate,
                                        selection);
        SL_TRY(sl_entries_test(decoder, entries, predicate, &test->passing));
        test->has_passing = true;
    }
    sl_passing_filter(decoder, &test->passing, &b->codes, selection);
    return SLUICE_OK;
}

static sluice_status extremes(sl_decoder *decoder, sl_part *part, const sl_selection *selection,
                              void *out)
{
    body *b = part->body;
    return sl_entries_extremes(decoder, &b->shared->entries, &b->codes, selection, out);
}

static bool read_edges(sl_decoder *decoder, sl_part *part, uint32_t vector, bool is_last,
                       uint8_t *out)
{
    body *b = part->body;
    return sl_entries_read_edges(decoder->call.kernels, &b->shared->entries, &b->codes, vector,
                                 is_last, out);
}

static sl_coding coding(const sl_part *part)
{
    body *b = part->body;
    return (sl_coding){.codes = &b->codes,
                       .count = b->shared->head.entries,
                       .entries = &b->shared->entries.part,
                       .shared = b->shared->bytes.checksum | 1};
}

const sl_encoding sl_shared_codes = {
    .name = "shared-dictionary",
    .storages = SL_TAKES(INTEGERS) | SL_TAKES(FLOATS) | SL_TAKES(BYTES),
    .toll = 100,
    .has_entries = true,
    .body_size = sizeof(body),
    .write = write,
    .open = open,
    .is_valid = is_valid,
    .read = read,
    .filter = filter,
    .read_edges = read_edges,
    .extremes = extremes,
    .coding = coding,
};
