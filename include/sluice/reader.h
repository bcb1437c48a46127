/* Pulling a query's rows into the host's own buffers, a few at a time. */
#ifndef SLUICE_READER_H
#define SLUICE_READER_H

#include <sluice/batch.h>
#include <sluice/restrict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a pull has written a column. The numbers never change. */
typedef enum sluice_shape {
    SLUICE_SHAPE_FLAT = 0,      /* a value and a validity bit for each row */
    SLUICE_SHAPE_CONSTANT = 1,  /* only the first row's, which stand for all */
    SLUICE_SHAPE_DICTIONARY = 2 /* a code and a validity bit for each row, and no values */
} sluice_shape;

/* One column of the result. A dictionary or run-end type counts as that of its values.
 *
 * Each buffer has room for the pull's `most` rows, needs no padding, and is aligned to its elements
 * or to 8 bytes. All of it may be written. Under a NULL lies any number, or an empty string. */
typedef struct sluice_output {
    void *values;
    sluice_form form;
    /* For a decimal that is selected as it is, with up to 4, 9 or 18 digits: it comes in 2, 4 or 8
     * bytes, whatever its type's width. A batch with a value beyond those is SLUICE_OVERFLOW. */
    bool narrow;
    void *validity; /* may be NULL, and then a NULL row is SLUICE_INVALID and ends the reader */

    /* For the bytes of strings. A pull ends early when they fill it. Slices and views may go
     * without, and then point at bytes that are lent until the reader's next call. */
    void *text;
    size_t text_capacity;

    /* Requests, which are met wherever a batch is stored that way. Only numbers, times, and strings
     * or binary values of varying size come as codes. */
    bool keeps_constant;
    uint32_t *codes;

    /* In place of all the above, for a nested column or any other that is selected as it is. Each
     * pull that gives rows allocates an array of them, which belongs to the caller. */
    struct ArrowArray *array;

    /* The rest is written by each pull. */
    sluice_shape shape;
    size_t nulls;
    size_t text_needed; /* the size of the first string that did not fit, or 0 */

    /* Of a dictionary: numbers, or a sluice_slice for each string, in ascending order. They are
     * lent until the reader's next call. One more follows them, whose code the NULL rows have.
     * While this reader gives the column the same `dictionary_id`, its entries are the same. */
    const void *entries;
    size_t entry_count;
    uint64_t dictionary_id;
} sluice_output;

typedef struct sluice_pull {
    sluice_output *columns; /* one for each of the result's */
    size_t column_count;
    size_t most;       /* rows; a multiple of 1,024 is fastest */
    uint64_t *row_ids; /* may be NULL */

    /* Written by each pull. */
    size_t rows;        /* zero at the end */
    sluice_place place; /* of the batch that they all come from */
} sluice_pull;

/* One thread's share of a query that neither aggregates nor sorts. One thread at a time may use it.
 * It comes from sluice_scan_reader, or from sluice_reader_create for lone batches. */
typedef struct sluice_reader sluice_reader;

SLUICE_API sluice_status sluice_reader_create(const sluice_query *query, sluice_reader **reader,
                                              sluice_error *error);
SLUICE_API void sluice_reader_release(sluice_reader *reader);

/* Filters a lone batch, whose rows the next pulls give in place of any that were left. The batch is
 * borrowed until then. `selection` has a bit for each row. It and `hints` may be NULL. */
SLUICE_API sluice_status sluice_reader_start(sluice_reader *reader, const sluice_batch *batch,
                                             const void *selection, sluice_hints *hints,
                                             sluice_error *error);

/* Writes the next rows, in the source's order. Buffers and requests may differ from pull to pull.
 * Flat columns need no allocation once the reader has met batches as large, and encoded alike.
 *
 * If not even one row's text fits, it gives SLUICE_LIMIT and some column has `text_needed`. The
 * pull can then be repeated with more room, as it can after a mistake in its arguments. After any
 * other failure, every later call fails too. */
SLUICE_API sluice_status sluice_reader_pull(sluice_reader *reader, sluice_pull *pull,
                                            sluice_error *error);

#ifdef __cplusplus
}
#endif
#endif
