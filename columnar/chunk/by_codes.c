#include "columnar/chunk/by_codes.h"

#include "columnar/arrow/outbox.h"

enum {
    FEWEST_ROWS = 8,      /* that are worth a loan of their own */
    ENTRIES_PER_ROW = 64, /* of a shared dictionary, up to which one batch is worth exporting it */
    STRETCHES = 8,        /* a stretch of its entries is one of at least so many */
    CODES_PER_ROW = 16,   /* up to which an array with an element for each code pays */
};

typedef struct job {
    sl_decoder *decoder;
    sl_encoded *encoded;
    const sl_row_set *rows;
    const sl_borrower *borrower;
    sl_column *column;
    sl_part *part;
    sl_coding coding;
    sl_column spare; /* what goes into the loan, or is arranged for it */
} job;

bool sl_type_may_borrow(const sl_type *type)
{
    if (type->layout != SL_LAYOUT_DICTIONARY)
        return type->layout == SL_LAYOUT_BYTE_VIEWS;
    return type->children->domain != SL_DOMAIN_NESTED && type->children->domain != SL_DOMAIN_NULL;
}

static bool is_dictionary(const job *j)
{
    return j->column->type->layout == SL_LAYOUT_DICTIONARY;
}

/* The column that has the rows' validity, and whose type is the loan's. */
static sl_column *values_of(const job *j)
{
    return is_dictionary(j) ? j->column->children : j->column;
}

static uint32_t *positions_of(const job *j)
{
    return (uint32_t *)j->column->values.data;
}

static bool can_index(const job *j, size_t rows)
{
    return j->coding.count <= CODES_PER_ROW * rows;
}

/* Gives the column its validity, and the codes in place of positions. */
static sluice_status read_codes(job *j)
{
    sl_copier copier;
    SL_TRY(sl_copier_of_codes(j->decoder, j->part, j->rows->n, j->column, &copier));
    SL_TRY(sl_row_set_copy(j->rows, &copier, values_of(j)));
    j->column->rows = j->rows->n;
    return SLUICE_OK;
}

/* Replaces each code by its element of `positions`. */
static void map_codes(const job *j, const uint32_t *positions)
{
    for (uint32_t vector = 0; vector < sl_vectors(j->rows->n); vector++) {
        const size_t n = sl_vector_rows(j->rows->n, vector);
        uint32_t codes[SL_VECTOR], *out = positions_of(j) + (size_t)vector * SL_VECTOR;
        memcpy(codes, out, n * sizeof *out);
        j->decoder->call.kernels->select.take(SL_LANE32, positions, codes, n, out);
    }
}

/* Makes a loan of some rows of a part. */
static sluice_status lend_rows(job *j, sl_part *part, sl_row_set rows, size_t text_size,
                               sl_loan **loan)
{
    const sl_call *call = &j->decoder->call;
    sl_encoded whole = {.type = part->type, .rows = part->rows, .part = *part};
    SL_TRY(sl_column_init(call, &j->spare, values_of(j)->type));
    if (text_size)
        SL_TRY(sl_buffer_reserve(call, &j->spare.values, text_size));
    SL_TRY(sl_decode_rows(j->decoder, &whole, &rows, NULL, &j->spare));
    SL_TRY(sl_outbox_lend(call, &j->spare, loan));
    sl_column_free(call->context, &j->spare);
    return SLUICE_OK;
}

static sluice_status lend_part(job *j, sl_part *part, size_t text_size, sl_loan **loan)
{
    return lend_rows(j, part, (sl_row_set){.n = part->rows}, text_size, loan);
}

static sluice_status make_entries(void *state, sl_lending *lending)
{
    job *j = state;
    return lend_part(j, j->coding.entries, j->borrower->text_size, &lending->loan);
}

/* The part that lists a dictionary's declared entries. */
static sl_part *list_of(const job *j)
{
    const sl_encoded *encoded = j->encoded;
    return encoded->categories ? &encoded->categories->unused.part : &encoded->children[1].part;
}

/* A code's position is the first in the list that has it, or SL_ABSENT. */
static sluice_status make_list(void *state, sl_lending *lending)
{
    job *j = state;
    const sl_call *call = &j->decoder->call;
    sl_part *list = list_of(j);
    SL_TRY(sl_buffer_pad(call, &lending->positions, j->coding.count * sizeof(uint32_t)));
    uint32_t *positions = memset(lending->positions.data, 0xff, lending->positions.size);
    for (uint32_t vector = 0; vector < sl_vectors(list->rows); vector++) {
        const sl_tile tile = sl_dense_tile(list->rows, vector);
        uint32_t codes[SL_VECTOR];
        uint8_t spare[SL_WORD];
        const uint8_t *validity = sl_validity_read(&list->validity, &tile, spare);
        sl_part_read_codes(call->kernels, list, &tile, SL_IDENTITY, SL_LANE32, codes);
        for (uint32_t i = 0; i < tile.n; i++)
            if (sl_row_counts(validity, i) && positions[codes[i]] == SL_ABSENT)
                positions[codes[i]] = sl_tile_row(&tile, i);
    }
    return lend_part(j, list, 0, &lending->loan);
}

/* Holds the lending of a shared dictionary's list, or else of its entries, if there is room. */
static sluice_status hold(job *j, const sl_part *list)
{
    const sl_borrower *borrower = j->borrower;
    const uint64_t each = borrower->text_size / j->coding.count + sizeof(sl_i128);
    const sl_lending_recipe recipe = {
        .key = {j->column->type, j->coding.shared, list ? j->encoded->list : 0},
        .size =
            list ? list->rows * each + j->coding.count * sizeof(uint32_t) : j->coding.count * each,
        .make = list ? make_list : make_entries,
        .state = j,
    };
    return sl_lender_hold(&j->decoder->call, borrower->lender, &recipe, borrower->held);
}

/* Puts 0 under each NULL, and says whether the indices reach every other position. */
static bool settle_positions(const job *j)
{
    const uint8_t *validity = sl_column_validity(values_of(j));
    const size_t n = j->rows->n;
    uint32_t *positions = positions_of(j);
    for (size_t i = 0; validity && (i = sl_bits_find(validity, i, n, false)) < n; i++)
        positions[i] = 0;
    const uint64_t last =
        j->decoder->call.kernels->reduce.min_max(SL_U32, positions, n, NULL).high.u;
    return last != SL_ABSENT && last <= sl_type_bounds(j->column->type).high;
}

/* For a dictionary whose declared entries are listed in a shared one. */
static sluice_status borrow_list(job *j)
{
    const sl_part *list = j->encoded->is_listed ? list_of(j) : NULL;
    if (!list || !can_index(j, j->rows->n + list->rows))
        return SLUICE_OK;
    SL_TRY(hold(j, list));
    const sl_lending *lending = *j->borrower->held;
    if (!lending)
        return SLUICE_OK;
    SL_TRY(read_codes(j));
    map_codes(j, (const uint32_t *)lending->positions.data);
    if (settle_positions(j))
        j->column->loan = sl_loan_retain(lending->loan);
    else
        sl_column_clear(j->decoder->call.context, j->column);
    return SLUICE_OK;
}

/* For a column that may take the stored entries as they are, unless they are far more than it
 * needs. A short batch that is mostly wanted goes with the others that share its entries. */
static sluice_status borrow_entries(job *j)
{
    const size_t n = j->rows->n, count = j->coding.count;
    if (j->coding.shared && (n * ENTRIES_PER_ROW >= count || 2 * n > j->part->rows)) {
        SL_TRY(hold(j, NULL));
        if (*j->borrower->held)
            j->column->loan = sl_loan_retain((*j->borrower->held)->loan);
    } else if (j->coding.entries && n >= SL_MAX(count, (size_t)FEWEST_ROWS)) {
        SL_TRY(lend_part(j, j->coding.entries, 0, &j->column->loan));
    }
    return j->column->loan ? read_codes(j) : SLUICE_OK;
}

/* For views into a shared dictionary that this thread has not exported. Its entries are sorted, so
 * rows that belong together may use just one stretch of them. */
static sluice_status borrow_stretch(job *j)
{
    const sl_call *call = &j->decoder->call;
    const size_t n = j->rows->n;
    SL_TRY(read_codes(j));
    const sl_range used = call->kernels->reduce.min_max(SL_U32, positions_of(j), n, NULL);
    const uint32_t first = (uint32_t)used.low.u, count = (uint32_t)used.high.u - first + 1;
    if (count > SL_MIN(n, j->coding.count / STRETCHES)) {
        sl_column_clear(call->context, j->column);
        return SLUICE_OK;
    }
    uint32_t *stretch, *positions = positions_of(j);
    SL_NEW(stretch, sl_pool_take(call, &j->decoder->batch, count * sizeof *stretch));
    for (uint32_t i = 0; i < count; i++)
        stretch[i] = first + i;
    for (size_t i = 0; i < n; i++)
        positions[i] -= first;
    return lend_rows(j, j->coding.entries, (sl_row_set){.list = stretch, .n = count}, 0,
                     &j->column->loan);
}

/* Numbers the codes from 1 as they first appear, and lists where they do. Returns how many. */
static uint32_t find_firsts(const job *j, uint32_t *numbers, uint32_t *firsts)
{
    const uint8_t *validity = sl_column_validity(values_of(j));
    const uint32_t *codes = positions_of(j);
    const size_t n = j->rows->n, most = j->coding.count;
    uint32_t found = 0;
    for (size_t i = 0; i < n && found < most; i++) {
        if (!numbers[codes[i]] && sl_row_counts(validity, i)) {
            firsts[found++] = (uint32_t)i;
            numbers[codes[i]] = found;
        }
    }
    return found;
}

/* Decodes one row for each code in use, and arranges those as if they were all. */
static sluice_status borrow_used(job *j)
{
    sl_decoder *decoder = j->decoder;
    const sl_call *call = &decoder->call;
    const size_t count = j->coding.count;
    uint32_t *positions, *firsts;
    SL_NEW(positions, sl_pool_alloc(call, &decoder->batch, count * sizeof *positions));
    SL_NEW(firsts, sl_pool_take(call, &decoder->batch, SL_MIN(count, j->rows->n) * sizeof *firsts));
    SL_TRY(read_codes(j));
    const sl_row_set used = {.list = firsts, .n = find_firsts(j, positions, firsts)};
    sl_row_set all = *j->rows;
    SL_TRY(sl_row_set_list(decoder, &all));
    for (size_t i = 0; all.list && i < used.n; i++)
        firsts[i] = all.list[firsts[i]];

    bool fits = used.n > 0;
    SL_TRY(sl_column_init(call, &j->spare, j->column->type));
    SL_TRY(sl_decode_rows(decoder, j->encoded, &used, NULL, &j->spare));
    SL_TRY(sl_outbox_arrange(call, &j->spare, &fits));
    if (!fits) {
        sl_column_clear(call->context, j->column);
        return SLUICE_OK;
    }
    const uint32_t *indices = is_dictionary(j) ? (const uint32_t *)j->spare.values.data : NULL;
    for (size_t code = 0; code < count; code++)
        if (positions[code])
            positions[code] = indices ? indices[positions[code] - 1] : positions[code] - 1;
    map_codes(j, positions);
    return sl_outbox_lend(call, indices ? j->spare.distinct : &j->spare, &j->column->loan);
}

static sluice_status borrow(job *j)
{
    const bool is_declared = is_dictionary(j) && !j->borrower->takes_any_entries;
    if (!is_dictionary(j) && j->coding.shared && !*j->borrower->held && j->rows->n >= SL_VECTOR)
        SL_TRY(borrow_stretch(j));
    if (!j->column->loan)
        SL_TRY(is_declared ? borrow_list(j) : borrow_entries(j));
    if (j->column->loan || j->rows->n < FEWEST_ROWS || !can_index(j, j->rows->n))
        return SLUICE_OK;
    return borrow_used(j);
}

sluice_status sl_decode_by_codes(sl_decoder *decoder, sl_encoded *encoded, const sl_row_set *rows,
                                 const sl_borrower *borrower, sl_column *column)
{
    job j = {decoder, encoded, rows, borrower, column, .part = sl_encoded_part(encoded)};
    if (!rows->n || !sl_part_coding(j.part, &j.coding))
        return SLUICE_OK;
    const sluice_status status = borrow(&j);
    sl_column_free(decoder->call.context, &j.spare);
    return status;
}
