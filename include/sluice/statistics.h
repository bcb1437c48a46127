/* What a planner wants to know, from metadata alone: nothing is built, and no chunk is read. */
#ifndef SLUICE_STATISTICS_H
#define SLUICE_STATISTICS_H

#include <sluice/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sluice_estimate {
    uint64_t count;
    bool is_exact;
} sluice_estimate;

/* A value of a column's type, or of its entries' if it is a dictionary. It owns nothing. */
typedef struct sluice_bound {
    union {
        int64_t integer;           /* a boolean as 0 or 1, a time, or a decimal's digits */
        uint64_t unsigned_integer; /* the same for uint64, and the low half of a decimal128 */
        double real;               /* NaN is the greatest, and there is one zero */
        char bytes[15];            /* a string or binary value, which need not be whole UTF-8 */
    };
    int64_t high; /* the upper 64 bits of any integer */
    size_t size;  /* of the bytes */
} sluice_bound;

typedef struct sluice_statistics {
    sluice_estimate nulls;
    sluice_estimate distinct; /* values, apart from NULL */

    /* With `has_bounds`, no value lies outside these, so they are safe to prune by. If they are
     * exact, both occur. A string of over 15 bytes gives a shorter one beyond it.
     *
     * There are none without a value, nor for a nested type, an interval, a half float, a
     * decimal256 or an ordered dictionary. */
    bool has_bounds, bounds_are_exact;
    sluice_bound min, max;
} sluice_statistics;

/* Fills in `columns`, which has room for each of the schema's. A batch keeps no sketch of its
 * values, so `distinct` is the most that its rows and bounds allow. Thread-safe. */
SLUICE_API void sluice_batch_statistics(const sluice_batch *batch, sluice_statistics *columns);

/* The same for a dataset as it is now, and its rows. Either output may be NULL. Thread-safe.
 *
 * Rows, NULLs and bounds are known once every partition has been cached, whatever is evicted later,
 * and at once for a saved file. Until then the counts are guesses from what has been built, zero if
 * nothing has, and there are no bounds. If the source reads by column, that holds for each column.
 * Distinct values have a standard error of about 7%.
 *
 * Once rows have been dropped, bounds may be loose and NULLs are a guess. The values of rows that
 * have gone may still count as distinct. */
SLUICE_API sluice_status sluice_dataset_statistics(sluice_dataset *dataset, sluice_estimate *rows,
                                                   sluice_statistics *columns, sluice_error *error);

/* The same for the rows that a snapshot holds. */
SLUICE_API sluice_status sluice_snapshot_statistics(const sluice_snapshot *snapshot,
                                                    sluice_estimate *rows,
                                                    sluice_statistics *columns,
                                                    sluice_error *error);

#ifdef __cplusplus
}
#endif
#endif
