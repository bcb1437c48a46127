/* What a scalar function is, and the terms that call one.
 *
 * A function states only what is particular to it. It is pure, and it is given the rest:
 *  - Its result is NULL where an operand is, and an error comes only from a row that counts.
 *  - A call on constants is folded into a constant, unless it fails.
 *  - A call on one column is computed once for each dictionary entry or run, and for a shared
 *    dictionary once in a scan.
 *  - With an inverse, a range on its result becomes a range on the column, which prunes batches and
 *    runs on codes.
 */
#ifndef SL_FUNCTION_H
#define SL_FUNCTION_H

#include "columnar/query/expression/term.h"
#include "columnar/query/expression/values.h"

typedef struct sl_function sl_function;

/* A call as the host made it. Each argument is a literal, a value or logic. */
typedef struct sl_arguments {
    sl_builder *builder;
    const sl_function *function;
    const sl_term *const *terms;
    size_t count;
} sl_arguments;

/* A call on `n` rows, which is at most SL_VECTOR. */
typedef struct sl_invocation {
    const sl_call *call;
    sl_pool *scratch; /* lasts as long as the results are needed */
    const sl_term *term;
    size_t n;
    const sl_values *operands;
    const sl_bounds *bounds; /* of each operand */
    bool is_checked;         /* those do not rule out a failure */

    sl_form form; /* of the results; integers get a lane that holds their bounds */
    void *out;
    uint8_t *validity; /* for a lazy or foreign function to write */

    const uint8_t *wanted, *valid; /* the rows that matter are in both; NULL is all */
    bool is_trial;                 /* a failure will not be reported, so it needs no message */
} sl_invocation;

struct sl_function {
    const char *name;
    int variant; /* its own, to tell apart functions that share their code */

    /* Its arguments are so many operands, or at least so many, and then so many literals. */
    uint32_t operands, parameters;
    bool is_variadic;

    /* The typing rule. It refuses the arguments, or returns sl_term_call. It may also return any
     * other term that means the same: sl_term_test lowers the call to a predicate on encoded data.
     */
    const sl_term *(*bind)(const sl_arguments *arguments);

    /* The kernel. It writes a result for every row, NULL or not. A string may lie in an operand or
     * in the scratch. */
    sluice_status (*compute)(const sl_invocation *in);
    bool can_fail; /* through sl_fail_row */

    /* All that follows is optional. */

    /* Writes the bounds of integer results, given those of the operands. False if operands within
     * those may fail. Without it, the results may be any of their type. */
    bool (*bounds)(const sl_term *call, const sl_bounds *operands, sl_bounds *results);

    /* For a call on integers in which only operand `variable` is not a constant. Replaces a range
     * of results, which is not empty and lies within the call's reach, with exactly the values of
     * that operand which give them without failing. False if those are not a range. */
    bool (*inverse)(const sl_term *call, uint32_t variable, sl_bounds *range);

    /* Makes the function lazy. Writes a bit for each row that needs this operand, given those
     * before it, and the operand fails in no other row. The first is always needed. A lazy function
     * reads its operands' validity, and writes its own. Its typing rule applies sl_term_guard. */
    void (*needs)(const sl_invocation *in, uint32_t operand, uint8_t *rows);

    /* For each row, in tests of a packed column, if that is far more than for arithmetic. */
    float cost;

    /* It is never folded, writes results only for the rows that matter, and sets the validity of
     * each that is not NULL. */
    bool is_foreign;

    bool is_cheap;    /* computing a row is quicker than looking up its result */
    bool is_lanewise; /* an integer result gets a lane of 16 bits or more that holds its operands */
};

/* Checks the number of the arguments and which are literals, and applies the typing rule. */
const sl_term *sl_function_bind(const sl_arguments *arguments);

/* For typing rules. */

/* Sets of domains. */
#define SL_OF(domain) (1u << SL_DOMAIN_##domain)

/* Argument i as a value. It is refused unless it is NULL or of one of the domains. Half floats and
 * decimal256, whose stored values are not their numbers, are refused too. */
const sl_term *sl_operand(const sl_arguments *arguments, size_t i, unsigned domains);

/* Reads a parameter. False if it is refused for being no int64. */
bool sl_parameter(const sl_arguments *arguments, size_t i, int64_t *value);

/* The same for a string without a zero byte. NULL if it is refused. */
const char *sl_text_parameter(const sl_arguments *arguments, size_t i);

/* A call whose result has this type, on operands that are values. The `size` bytes of `parameters`
 * are copied, and calls are shared only if those are equal too. */
const sl_term *sl_term_call(sl_builder *builder, const sl_function *function, const sl_type *type,
                            const sl_term *const *operands, size_t count, const void *parameters,
                            size_t size);

/* Truth values are found for a whole selection, before any tile says which rows need them. This is
 * the same value in the rows where some logic is true, whose truth values fail in no others. */
const sl_term *sl_term_guard(sl_builder *builder, const sl_term *value, const sl_term *logic);

static inline const void *sl_parameters_of(const sl_term *call)
{
    return call->call.parameters.data;
}

/* For kernels. */

SL_INLINE void sl_put_result(const sl_invocation *in, size_t i, sl_i128 integer)
{
    sl_integer_put(in->out, in->form.lane, i, integer);
}

SL_INLINE bool sl_row_matters(const sl_invocation *in, size_t i)
{
    return sl_row_counts(in->wanted, i) && sl_row_counts(in->valid, i);
}

/* Fails with "`what` in <the expression>" if row i matters. If it does not, the kernel goes on, and
 * gives the row any result within its bounds. */
sluice_status sl_fail_row(const sl_invocation *in, size_t i, sluice_status status,
                          const char *what);

/* The same, for a first operand that is no value of the call's type. */
sluice_status sl_fail_to_fit(const sl_invocation *in, size_t i);

/* For the evaluator. */

/* Given the term and its operands' forms and bounds, settles `is_checked` and `form`. Returns the
 * bounds of the results. */
sl_bounds sl_invocation_plan(sl_invocation *in);

/* The operand that a call which is not lazy depends on alone, since all others are constants that
 * are not NULL. False if there is no such one. */
bool sl_call_variable(const sl_term *call, uint32_t *variable);

/* If a value is a stored term under functions that have inverses: returns that, and replaces a
 * range of the value with the column's values that give it without failing. Otherwise NULL. */
const sl_term *sl_call_invert(const sl_term *value, sl_bounds *range);

#endif
