/* add, subtract and multiply, and the multiplication that brings a number to a finer scale. A
 * function's variant is its sl_arithmetic. */
#include "columnar/query/function/arithmetic.h"

#include "columnar/query/expression/function.h"
#include "columnar/query/function/elapse.h"
#include "columnar/query/function/to_float.h"

#include <math.h>
#include <stdlib.h>

static const sl_function rescale, saturating_rescale;

static sl_arithmetic op_of(const sl_term *call)
{
    return (sl_arithmetic)call->call.function->variant;
}

/* a `op` b. False if it passes 128 bits. */
SL_INLINE bool apply(sl_i128 a, sl_arithmetic op, sl_i128 b, sl_i128 *result)
{
    if (op == SL_ADD)
        return !__builtin_add_overflow(a, b, result);
    if (op == SL_SUBTRACT)
        return !__builtin_sub_overflow(a, b, result);
    return !__builtin_mul_overflow(a, b, result);
}

/* The results that do not overflow. A rescaled number is only intermediate, and may use 128 bits.
 */
static sl_bounds limit_of(const sl_term *call)
{
    if (call->call.function == &rescale || call->call.function == &saturating_rescale)
        return SL_ALL_KEYS;
    return sl_type_range(call->type);
}

/* The bounds of a `op` b. False if they pass 128 bits. */
static bool apply_to_bounds(sl_bounds a, sl_arithmetic op, sl_bounds b, sl_bounds *results)
{
    *results = SL_NO_KEYS;
    for (int corner = 0; corner < 4; corner++) {
        sl_i128 value;
        if (!apply(corner & 1 ? a.high : a.low, op, corner & 2 ? b.high : b.low, &value))
            return false;
        *results = sl_bounds_join(*results, (sl_bounds){value, value});
    }
    return true;
}

static bool bounds(const sl_term *call, const sl_bounds *operands, sl_bounds *results)
{
    if (call->type->storage == SL_STORE_FLOATS)
        return true;
    const sl_bounds limit = limit_of(call);
    if (apply_to_bounds(operands[0], op_of(call), operands[1], results) &&
        sl_bounds_hold(limit, *results))
        return true;
    *results = limit;
    return false;
}

/* The integers whose products with a positive factor lie in a range. */
static sl_bounds divide_inward(sl_bounds range, sl_i128 factor)
{
    return (sl_bounds){range.low / factor + (range.low % factor > 0),
                       range.high / factor - (range.high % factor < 0)};
}

static bool inverse(const sl_term *call, uint32_t variable, sl_bounds *range)
{
    const sl_bounds constant = sl_term_reach(call->operands[1 - variable]), zero = {0, 0};
    if (op_of(call) == SL_ADD)
        return apply_to_bounds(*range, SL_SUBTRACT, constant, range);
    if (op_of(call) == SL_SUBTRACT)
        return apply_to_bounds(constant, variable == 0 ? SL_ADD : SL_SUBTRACT, *range, range);
    sl_i128 factor = constant.low;
    if (factor == 0 || (factor < 0 && !(apply(0, SL_SUBTRACT, factor, &factor) &&
                                        apply_to_bounds(zero, SL_SUBTRACT, *range, range))))
        return false;
    *range = divide_inward(*range, factor);
    return true;
}

/* The path for operands of 128 bits, and for overflows. Not inlined, to keep the others lean. */
__attribute__((noinline)) static sluice_status compute_checked(const sl_invocation *in)
{
    const sl_bounds limit = in->term->call.reach;
    const sl_arithmetic op = op_of(in->term);
    const sl_values left = in->operands[0], right = in->operands[1];
    for (size_t i = 0; i < in->n; i++) {
        const sl_i128 a = sl_values_integer(&left, i);
        sl_i128 result;
        if (!apply(a, op, sl_values_integer(&right, i), &result) || result < limit.low ||
            result > limit.high) {
            if (in->term->call.function->can_fail)
                SL_TRY(sl_fail_row(in, i, SLUICE_OVERFLOW, "overflow"));
            result = a < 0 ? limit.low : limit.high;
        }
        sl_put_result(in, i, result);
    }
    return SLUICE_OK;
}

/* Whether every result is within reach. None passes 128 bits. */
SL_INLINE bool apply_to_words(sl_arithmetic op, const sl_invocation *in, const int64_t *a,
                              const int64_t *b)
{
    const sl_bounds limit = in->term->call.reach;
    const sl_u128 span = sl_bounds_span(limit);
    const bool is_wide = in->form.lane == SL_LANE128;
    void *out = in->out;
    bool is_within = true;
    for (size_t i = 0, n = in->n; i < n; i++) {
        const sl_i128 x = sl_get_signed(SL_LANE64, a, i), y = sl_get_signed(SL_LANE64, b, i);
        const sl_i128 result = op == SL_ADD ? x + y : op == SL_SUBTRACT ? x - y : x * y;
        is_within &= (sl_u128)result - (sl_u128)limit.low <= span;
        sl_integer_put(out, is_wide ? SL_LANE128 : SL_LANE64, i, result);
    }
    return is_within;
}

/* Operands of up to 64 bits take no branches, and only an overflow needs the rows one by one. */
__attribute__((noinline)) static sluice_status compute_wide(const sl_invocation *in)
{
    sl_values a = in->operands[0], b = in->operands[1];
    if (in->form.lane < SL_LANE64 || SL_MAX(a.form.lane, b.form.lane) == SL_LANE128)
        return compute_checked(in);
    SL_TRY(sl_values_extend(in->call, in->scratch, &a, in->n, SL_LANE64));
    SL_TRY(sl_values_extend(in->call, in->scratch, &b, in->n, SL_LANE64));
    const sl_arithmetic op = op_of(in->term);
    const bool is_within = op == SL_ADD        ? apply_to_words(SL_ADD, in, a.data, b.data)
                           : op == SL_SUBTRACT ? apply_to_words(SL_SUBTRACT, in, a.data, b.data)
                                               : apply_to_words(SL_MULTIPLY, in, a.data, b.data);
    return is_within ? SLUICE_OK : compute_checked(in);
}

static sluice_status compute(const sl_invocation *in)
{
    const sl_form form = in->form;
    if (in->is_checked || form.lane == SL_LANE128)
        return compute_wide(in);

    sl_values operands[] = {in->operands[0], in->operands[1]};
    const sl_arithmetic op = op_of(in->term);
    const bool is_widening = form.storage == SL_STORE_INTEGERS && form.lane == SL_LANE64 &&
                             op == SL_MULTIPLY &&
                             SL_MAX(operands[0].form.lane, operands[1].form.lane) <= SL_LANE32;
    for (size_t i = 0; i < 2; i++)
        SL_TRY(sl_values_extend(in->call, in->scratch, &operands[i], in->n,
                                is_widening ? SL_LANE32 : form.lane));
    if (is_widening)
        in->call->kernels->lanes.multiply_wide(operands[0].data, operands[1].data, in->n, in->out);
    else
        in->call->kernels->lanes.arithmetic(sl_form_element(form), operands[0].data, op,
                                            operands[1].data, in->n, in->out);
    return SLUICE_OK;
}

static const sl_term *combine(sl_builder *builder, const sl_type *type, const sl_term *left,
                              const sl_function *function, const sl_term *right)
{
    return sl_term_call(builder, function, type, (const sl_term *[]){left, right}, 2, NULL, 0);
}

const sl_term *sl_term_rescale(sl_builder *builder, const sl_term *term, int32_t scale,
                               bool saturates)
{
    if (!term || (term->type->scale == scale && !term->type->in_days))
        return term;
    const int32_t digits = scale - term->type->scale;
    if (digits > SL_MOST_DIGITS)
        return SL_REFUSE(builder, SLUICE_UNSUPPORTED, "%s cannot be brought to scale %d",
                         sl_describe(term).text, scale);
    const sl_i128 factor = sl_power_of_ten(digits) * (term->type->in_days ? 86400 : 1);
    const sl_term *by = sl_term_constant(builder, sl_term_type(builder, "d:38,0"), &factor);
    return combine(builder, sl_term_type(builder, "d:38,%d", scale), term,
                   saturates ? &saturating_rescale : &rescale, by);
}

static bool is_float64(const sl_term *term)
{
    return sl_term_domain(term) == SL_DOMAIN_FLOAT &&
           (!term->type || term->type->lane == SL_LANE64);
}

static int32_t digits_of(const sl_term *term)
{
    if (term->kind == SL_TERM_CONSTANT && !term->constant.is_folded &&
        term->type->domain == SL_DOMAIN_INTEGER)
        return sl_number_digits(sl_number_from_integer(term->constant.value, 0));
    return term->type->precision;
}

static const sl_term *on_decimals(sl_builder *builder, const sl_term *left,
                                  const sl_function *function, const sl_term *right)
{
    const int32_t left_scale = left->type->scale, right_scale = right->type->scale;
    int32_t scale = left_scale + right_scale, digits = digits_of(left) + digits_of(right);
    if (function->variant != SL_MULTIPLY) {
        scale = SL_MAX(left_scale, right_scale);
        digits = SL_MAX(digits_of(left) - left_scale, digits_of(right) - right_scale) + scale + 1;
    }
    if (abs(scale) > SL_MOST_DIGITS)
        return SL_REFUSE(builder, SLUICE_OVERFLOW, "%s and %s give a scale of %d, beyond %d digits",
                         sl_describe(left).text, sl_describe(right).text, scale, SL_MOST_DIGITS);
    if (function->variant != SL_MULTIPLY) {
        left = sl_term_rescale(builder, left, scale, false);
        right = sl_term_rescale(builder, right, scale, false);
    }
    return combine(builder, sl_term_type(builder, "d:%d,%d", SL_MIN(digits, SL_MOST_DIGITS), scale),
                   left, function, right);
}

static const sl_term *on_exact(sl_builder *builder, const sl_term *left,
                               const sl_function *function, const sl_term *right)
{
    if (!left || !right)
        return NULL;
    if (left->type->domain == SL_DOMAIN_DECIMAL || right->type->domain == SL_DOMAIN_DECIMAL)
        return on_decimals(builder, left, function, right);
    const bool is_wide = sl_type_is_uint64(left->type) || sl_type_is_uint64(right->type);
    return combine(builder, sl_term_type(builder, is_wide ? "d:38,0" : "l"), left, function, right);
}

/* A float constant that meets a decimal is its shortest decimal, if that has a decimal's size. */
static const sl_term *suit(sl_builder *builder, const sl_term *term, const sl_term *other)
{
    if (!term || term->kind != SL_TERM_LITERAL || term->literal.domain != SL_DOMAIN_FLOAT ||
        sl_term_domain(other) != SL_DOMAIN_DECIMAL || !isfinite(term->literal.real))
        return term;
    const sl_number number = sl_number_from_double(term->literal.real, false);
    if (abs(number.exponent) + sl_number_digits(number) > SL_MOST_DIGITS)
        return term;
    return sl_term_literal(builder, (sl_literal){.domain = SL_DOMAIN_DECIMAL, .number = number});
}

static bool check_numeric(sl_builder *builder, const sl_term *term)
{
    const sl_domain domain = sl_term_domain(term);
    if (domain == SL_DOMAIN_NULL ||
        (sl_domain_is_numeric(domain) && !(term->type && sl_type_is_decimal256(term->type))))
        return true;
    const bool is_nonsense = domain == SL_DOMAIN_BYTES || domain == SL_DOMAIN_BOOL;
    return SL_REFUSE(builder, is_nonsense ? SLUICE_TYPE_MISMATCH : SLUICE_UNSUPPORTED,
                     "%s has no arithmetic", sl_describe(term).text);
}

/* A NULL, of the type that the operation would have with 0 in its place. */
static const sl_term *with_null(sl_builder *builder, const sl_term *left,
                                const sl_function *function, const sl_term *right)
{
    const sl_term *other = sl_term_domain(left) == SL_DOMAIN_NULL ? right : left;
    if (sl_term_domain(other) == SL_DOMAIN_NULL)
        return sl_term_constant(builder, sl_term_type(builder, "n"), NULL);
    const sl_term *zero = sl_term_literal(builder, (sl_literal){.domain = SL_DOMAIN_INTEGER});
    const sl_term *typed = zero ? function->bind(&(sl_arguments){
                                      builder, function, (const sl_term *[]){other, zero}, 2})
                                : NULL;
    return typed ? sl_term_constant(builder, typed->type, NULL) : NULL;
}

static const sl_term *bind(const sl_arguments *arguments)
{
    sl_builder *builder = arguments->builder;
    const sl_function *function = arguments->function;
    const sl_term *left = arguments->terms[0], *right = arguments->terms[1];
    if (sl_term_domain(left) == SL_DOMAIN_TEMPORAL || sl_term_domain(right) == SL_DOMAIN_TEMPORAL)
        return sl_term_elapse(builder, left, (sl_arithmetic)function->variant, right);
    if (!check_numeric(builder, left) || !check_numeric(builder, right))
        return NULL;
    if (sl_term_domain(left) == SL_DOMAIN_NULL || sl_term_domain(right) == SL_DOMAIN_NULL)
        return with_null(builder, left, function, right);
    left = suit(builder, left, right);
    right = left ? suit(builder, right, left) : NULL;
    if (!right)
        return NULL;
    if (sl_term_domain(left) != SL_DOMAIN_FLOAT && sl_term_domain(right) != SL_DOMAIN_FLOAT) {
        left = sl_term_value(builder, left);
        return on_exact(builder, left, function, sl_term_value(builder, right));
    }
    const sl_lane lane = is_float64(left) || is_float64(right) ? SL_LANE64 : SL_LANE32;
    left = sl_term_to_float(builder, left, lane);
    right = sl_term_to_float(builder, right, lane);
    return right ? combine(builder, right->type, left, function, right) : NULL;
}

#define ARITHMETIC                                                                         \
    .operands = 2, .bind = bind, .compute = compute, .bounds = bounds, .inverse = inverse, \
    .is_cheap = true, .is_lanewise = true

const sl_function sl_function_add = {"add", SL_ADD, ARITHMETIC, .can_fail = true};
const sl_function sl_function_subtract = {"subtract", SL_SUBTRACT, ARITHMETIC, .can_fail = true};
const sl_function sl_function_multiply = {"multiply", SL_MULTIPLY, ARITHMETIC, .can_fail = true};
static const sl_function rescale = {"rescale", SL_MULTIPLY, ARITHMETIC, .can_fail = true};
static const sl_function saturating_rescale = {"rescale", SL_MULTIPLY, ARITHMETIC};

const sl_term *sl_term_arithmetic(sl_builder *builder, const sl_type *type, const sl_term *left,
                                  sl_arithmetic op, const sl_term *right)
{
    static const sl_function *const functions[] = {[SL_ADD] = &sl_function_add,
                                                   [SL_SUBTRACT] = &sl_function_subtract,
                                                   [SL_MULTIPLY] = &sl_function_multiply};
    return combine(builder, type, left, functions[op], right);
}

const sl_term *sl_term_with(sl_builder *builder, const sl_type *type, const sl_term *left,
                            sl_arithmetic op, sl_i128 right)
{
    const sl_term *constant = sl_term_constant(builder, sl_term_exact(builder), &right);
    if (constant && type->storage == SL_STORE_FLOATS)
        constant = sl_term_to_float(builder, constant, type->lane);
    return sl_term_arithmetic(builder, type, left, op, constant);
}

const sl_term *sl_term_line(const sl_term *value, sl_straight_line *line)
{
    uint32_t variable;
    if (value->kind != SL_TERM_CALL || value->call.function->compute != compute ||
        value->type->storage != SL_STORE_INTEGERS || !sl_call_variable(value, &variable))
        return NULL;
    const sl_i128 constant = sl_term_reach(value->operands[1 - variable]).low;
    if (op_of(value) == SL_MULTIPLY)
        *line = (sl_straight_line){constant, 0};
    else if (op_of(value) == SL_ADD || variable == 1)
        *line = (sl_straight_line){op_of(value) == SL_ADD ? 1 : -1, constant};
    else if (constant != SL_I128_MIN)
        *line = (sl_straight_line){1, -constant};
    else
        return NULL;
    return value->operands[variable];
}
