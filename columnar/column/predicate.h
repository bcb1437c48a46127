/* A test of one value against constants, which are already in the value's own terms. */
#ifndef SL_PREDICATE_H
#define SL_PREDICATE_H

#include "columnar/hash/table.h"
#include "columnar/type/key.h"

typedef enum sl_match {
    SL_MATCH_RANGE, /* every comparison, BETWEEN and starts-with */
    SL_MATCH_SET,
    SL_MATCH_SUFFIX,
    SL_MATCH_SUBSTRING,
    SL_MATCH_PROBE /* which is never inverted */
} sl_match;

/* The values of an IN. */
typedef struct sl_set {
    const sl_i128 *keys; /* ascending and distinct */
    uint32_t count;
    sl_table table; /* the strings, or the keys that fit 64 signed bits unless there is a bitmap */
    sl_bloom bloom; /* of the table's keys */
    const uint8_t *bitmap; /* if the keys lie close: a bit for each from the first, then a zero */
    const uint8_t *sieve;  /* of strings: 2^`sieve_width` bits, with their own set */
    unsigned sieve_width;
} sl_set;

/* An empty Bloom filter of at least so many bits, within limits, in `pool`. */
sluice_status sl_bloom_start(const sl_call *call, sl_pool *pool, size_t bits, sl_bloom *bloom);

/* A test that encodings cannot look into, and may only show values to. It is the first member of
 * whatever it needs. */
typedef struct sl_probe {
    bool (*may_match)(const struct sl_probe *probe, sl_bounds keys); /* NULL if it cannot tell */
    void (*test)(const sl_kernels *kernels, const struct sl_probe *probe, sl_form form,
                 const void *values, size_t n, uint8_t *out);
} sl_probe;

typedef struct sl_predicate {
    sl_match match;
    bool invert;
    uint32_t version;   /* tells it from those that were at its address before */
    sl_bounds possible; /* no value whose key is outside these matches */
    sl_bounds certain;  /* every value whose key is inside these does */

    /* A range of strings is from <= x < to, and has no upper end if `to.data` is NULL. A suffix or
     * substring is `from`, which is not empty. */
    sl_slice from, to;
    const sl_set *set;
    const sl_probe *probe;
} sl_predicate;

/* How many of some rows pass. */
typedef enum sl_verdict { SL_NONE, SL_SOME, SL_ALL } sl_verdict;

static inline sl_verdict sl_verdict_not(sl_verdict a)
{
    return a == SL_SOME ? SL_SOME : a == SL_ALL ? SL_NONE : SL_ALL;
}

static inline sl_verdict sl_verdict_and(sl_verdict a, sl_verdict b)
{
    return a == SL_NONE || b == SL_ALL ? a : b;
}

static inline sl_verdict sl_verdict_or(sl_verdict a, sl_verdict b)
{
    return a == SL_ALL || b == SL_NONE ? a : b;
}

sl_predicate sl_predicate_range(sl_bounds keys);
sl_predicate sl_predicate_strings(sl_slice from, sl_slice to);
sl_predicate sl_predicate_probe(const sl_probe *probe);

/* A search for a needle, which it borrows. SL_MATCH_RANGE is for a prefix, and takes from `pool`.
 */
sluice_status sl_predicate_search(const sl_call *call, sl_pool *pool, sl_match match,
                                  sl_slice needle, sl_predicate *predicate);

/* A quick hash of 1 to 32 bits, of a string's size and its first and last eight bytes. The empty
 * string has a bit to itself, since it also stands under NULLs and in rows that do not count. */
SL_INLINE uint32_t sl_sieve_bit(sl_slice string, unsigned width)
{
    const size_t taken = SL_MIN(string.size, sizeof(uint64_t));
    const uint64_t first = sl_get_unsigned(SL_LANE64, string.data, 0);
    const uint64_t last = sl_get_unsigned(SL_LANE64, string.data + string.size - taken, 0);
    const uint64_t kept = (UINT64_C(1) << 4 * taken << 4 * taken) - 1;
    const uint64_t mixed = ((first & kept) * UINT64_C(0x9e3779b97f4a7c15) >> 7) + (last & kept);
    return (uint32_t)((mixed + string.size) * UINT64_C(0xd6e8feb86659fd93) >> (64 - width)) |
           (taken > 0);
}

/* Passes the strings whose collation against a constant is from `low` to `high`. */
typedef struct sl_comparison {
    sl_slice constant;
    sl_collation low, high;
} sl_comparison;

/* A range of strings, leaving `invert` aside, as one or two comparisons. Returns how many. */
size_t sl_predicate_comparisons(const sl_predicate *predicate, sl_comparison out[2]);

/* Writes a bit for each of `n` collations. */
void sl_comparison_apply(const sl_kernels *kernels, const sl_comparison *comparison,
                         const uint8_t *collations, size_t n, uint8_t *out);

/* The verdict on values that lie within `bounds`. */
sl_verdict sl_predicate_judge(const sl_predicate *predicate, sl_storage storage, sl_bounds bounds);

/* The verdict of a range or a set on strings that begin with `stem`. */
sl_verdict sl_predicate_judge_stem(const sl_predicate *predicate, sl_slice stem);

/* Writes a bit for each of up to SL_VECTOR values. */
void sl_predicate_apply(const sl_kernels *kernels, const sl_predicate *predicate, sl_form form,
                        const void *values, size_t n, uint8_t *out);

#endif
