/* starts_with, ends_with and contains. Each is lowered to a predicate, so none needs a kernel. */
#include "columnar/query/function/text/match.h"

#include "columnar/query/expression/logic.h"

const sl_term *sl_term_match(sl_builder *builder, const sl_term *text, sl_match match,
                             sl_slice needle)
{
    sl_predicate predicate;
    if (builder->status != SLUICE_OK ||
        !sl_builder_note(builder, sl_predicate_search(&builder->call, &builder->pool, match, needle,
                                                      &predicate)))
        return NULL;
    return sl_term_test(builder, text, predicate);
}

const sl_term *sl_match_operand(const sl_arguments *arguments, const sl_term **result)
{
    sl_builder *builder = arguments->builder;
    const sl_term *text = arguments->terms[0], *pattern = arguments->terms[1];
    const bool has_null =
        sl_term_domain(text) == SL_DOMAIN_NULL || sl_term_domain(pattern) == SL_DOMAIN_NULL;
    *result = has_null ? sl_term_unknown(builder) : NULL;
    if (has_null)
        return NULL;
    if (sl_term_domain(text) != SL_DOMAIN_BYTES || sl_term_domain(pattern) != SL_DOMAIN_BYTES)
        return SL_REFUSE(builder, SLUICE_TYPE_MISMATCH, "%s cannot be searched for %s",
                         sl_describe(text).text, sl_describe(pattern).text);
    if (pattern->kind != SL_TERM_LITERAL)
        return SL_REFUSE(builder, SLUICE_UNSUPPORTED, "%s can be searched only for a constant",
                         sl_describe(text).text);
    return sl_term_value(builder, text);
}

static const sl_term *bind(const sl_arguments *arguments)
{
    const sl_term *result, *text = sl_match_operand(arguments, &result);
    return text ? sl_term_match(arguments->builder, text, (sl_match)arguments->function->variant,
                                arguments->terms[1]->literal.bytes)
                : result;
}

const sl_function sl_function_starts_with = {"starts_with", SL_MATCH_RANGE, .operands = 2,
                                             .bind = bind};
const sl_function sl_function_ends_with = {"ends_with", SL_MATCH_SUFFIX, .operands = 2,
                                           .bind = bind};
const sl_function sl_function_contains = {"contains", SL_MATCH_SUBSTRING, .operands = 2,
                                          .bind = bind};
