/* What other typing rules, and comparisons, need of arithmetic. */
#ifndef SL_ARITHMETIC_H
#define SL_ARITHMETIC_H

#include "columnar/query/expression/term.h"

enum { SL_MOST_DIGITS = 38 };

/* The type of integers that are only a step on the way. */
static inline const sl_type *sl_term_exact(sl_builder *builder)
{
    return sl_term_type(builder, "d:38,0");
}

/* Arithmetic on two values as they are stored, whatever their scales. It overflows if the type does
 * not hold the result. */
const sl_term *sl_term_arithmetic(sl_builder *builder, const sl_type *type, const sl_term *left,
                                  sl_arithmetic op, const sl_term *right);

/* The same with a constant on the right. */
const sl_term *sl_term_with(sl_builder *builder, const sl_type *type, const sl_term *left,
                            sl_arithmetic op, sl_i128 right);

/* slope * x + offset */
typedef struct sl_straight_line {
    sl_i128 slope, offset;
} sl_straight_line;

/* If a value is such a line of one integer operand wherever it does not overflow, gives that
 * operand, and otherwise NULL. */
const sl_term *sl_term_line(const sl_term *value, sl_straight_line *line);

/* An integer, decimal or time as a number of 10^-scale, which is no coarser than its own unit. If
 * it `saturates`, what passes 128 bits becomes the nearest that does not, rather than failing. */
const sl_term *sl_term_rescale(sl_builder *builder, const sl_term *term, int32_t scale,
                               bool saturates);

#endif
