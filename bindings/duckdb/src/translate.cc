#include "translate.h"

#include <duckdb/planner/expression/bound_between_expression.hpp>

namespace sluice_duckdb
{

string function_name(const Expression &expression)
{
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION)
        return "";
    return expression.Cast<BoundFunctionExpression>().Function().GetName().GetIdentifierName();
}

static const Expression &argument(const BoundFunctionExpression &function, idx_t position)
{
    require(position < function.GetChildren().size());
    return *function.GetChildren()[position];
}

static const Value &constant_of(const Expression &expression)
{
    require(expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT);
    return expression.Cast<BoundConstantExpression>().GetValue();
}

static const string &text_of(const Expression &expression)
{
    const Value &value = constant_of(expression);
    require(!value.IsNull() && format_of(value.type()) == "u");
    return StringValue::Get(value);
}

static bool is_decimal(const LogicalType &type)
{
    return type.id() == LogicalTypeId::DECIMAL;
}

static bool is_double(const LogicalType &type)
{
    return type.id() == LogicalTypeId::DOUBLE;
}

/* One that Sluice computes with as an int64. */
static bool is_integer(const LogicalType &type)
{
    return type.IsIntegral() && GetTypeIdSize(type.InternalType()) <= 8 &&
           type.id() != LogicalTypeId::UBIGINT;
}

static bool is_exact(const LogicalType &type)
{
    return is_integer(type) || type.id() == LogicalTypeId::UBIGINT || is_decimal(type);
}

static uint8_t scale_of(const LogicalType &type)
{
    return is_decimal(type) ? DecimalType::GetScale(type) : 0;
}

/* DuckDB clears this where the columns' bounds rule an overflow out. */
static bool may_fail(const BoundFunctionExpression &function)
{
    return function.Function().GetErrorMode() != FunctionErrors::CANNOT_ERROR;
}

sluice_expr Translator::text(const string &text) const
{
    return sluice_string(query, text.data(), text.size());
}

sluice_expr Translator::apply(const char *name, const vector<sluice_expr> &arguments) const
{
    return sluice_call(query, name, arguments.data(), arguments.size());
}

sluice_expr Translator::cast(sluice_expr value, const LogicalType &type) const
{
    return apply("cast", {value, text(format_of(type))});
}

sluice_expr Translator::constant(const Value &value) const
{
    const auto time = [&](sluice_clock clock, sluice_unit unit) {
        return sluice_temporal(query, clock, value.GetValueUnsafe<int64_t>(), unit);
    };
    if (value.IsNull())
        return sluice_null(query);
    if (is_integer(value.type()))
        return sluice_int(query, value.GetValue<int64_t>());
    switch (value.type().id()) {
    case LogicalTypeId::BOOLEAN: return sluice_bool(query, BooleanValue::Get(value));
    case LogicalTypeId::FLOAT: return sluice_float(query, FloatValue::Get(value));
    case LogicalTypeId::DOUBLE: return sluice_float(query, DoubleValue::Get(value));
    case LogicalTypeId::VARCHAR: return text(StringValue::Get(value));
    case LogicalTypeId::BLOB:
        return sluice_bytes(query, StringValue::Get(value).data(), StringValue::Get(value).size());
    case LogicalTypeId::DATE:
        return sluice_temporal(query, SLUICE_DATE, DateValue::Get(value).days, SLUICE_DAYS);
    case LogicalTypeId::TIME: return time(SLUICE_TIME, SLUICE_MICROSECONDS);
    case LogicalTypeId::TIME_NS: return time(SLUICE_TIME, SLUICE_NANOSECONDS);
    case LogicalTypeId::TIMESTAMP_SEC: return time(SLUICE_TIMESTAMP, SLUICE_SECONDS);
    case LogicalTypeId::TIMESTAMP_MS: return time(SLUICE_TIMESTAMP, SLUICE_MILLISECONDS);
    case LogicalTypeId::TIMESTAMP: return time(SLUICE_TIMESTAMP, SLUICE_MICROSECONDS);
    case LogicalTypeId::TIMESTAMP_NS: return time(SLUICE_TIMESTAMP, SLUICE_NANOSECONDS);
    case LogicalTypeId::TIMESTAMP_TZ: return time(SLUICE_TIMESTAMP_ZONED, SLUICE_MICROSECONDS);
    case LogicalTypeId::TIMESTAMP_TZ_NS: return time(SLUICE_TIMESTAMP_ZONED, SLUICE_NANOSECONDS);
    default: return sluice_decimal(query, value.ToString().c_str());
    }
}

sluice_expr Translator::unordered(const Expression &expression) const
{
    /* A HUGEINT may be compared or summed, and no more. */
    const LogicalType &type = expression.GetReturnType();
    require(!format_of(type).empty() || type.id() == LogicalTypeId::HUGEINT);
    switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_REF: {
        const idx_t column = expression.Cast<BoundReferenceExpression>().Index();
        require(stage > 0 || plan.snapshot->columns()[column].is_native);
        return sluice_column_at(query, column);
    }
    case ExpressionClass::BOUND_CONSTANT: return constant(constant_of(expression));
    case ExpressionClass::BOUND_OPERATOR:
        return operation(expression.Cast<BoundOperatorExpression>());
    case ExpressionClass::BOUND_CONJUNCTION:
        return conjunction(expression.Cast<BoundConjunctionExpression>());
    case ExpressionClass::BOUND_CASE: return choice(expression.Cast<BoundCaseExpression>());
    case ExpressionClass::BOUND_FUNCTION:
        return function(expression.Cast<BoundFunctionExpression>());
    default: throw Untranslatable();
    }
}

sluice_expr Translator::value(const Expression &expression) const
{
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_REF) {
        const auto origin = plan.origin(stage, expression.Cast<BoundReferenceExpression>().Index());
        require(!origin.IsValid() || !plan.snapshot->columns()[origin.GetIndex()].is_ordered);
    }
    return unordered(expression);
}

/* Sluice gives +0.0 for either zero, and DuckDB the first that it meets. */
sluice_expr Translator::key(const Expression &expression) const
{
    require(!expression.GetReturnType().IsFloating());
    return unordered(expression);
}

sluice_expr Translator::operation(const BoundOperatorExpression &operation) const
{
    const auto &operands = operation.GetChildren();
    const ExpressionType type = operation.GetExpressionType();
    vector<sluice_expr> values;
    switch (type) {
    case ExpressionType::OPERATOR_NOT: return sluice_not(query, value(*operands[0]));
    case ExpressionType::OPERATOR_IS_NULL: return sluice_is_null(query, unordered(*operands[0]));
    case ExpressionType::OPERATOR_IS_NOT_NULL:
        return sluice_not(query, sluice_is_null(query, unordered(*operands[0])));
    case ExpressionType::OPERATOR_COALESCE:
        for (const auto &operand : operands)
            values.push_back(value(*operand));
        return apply("fill_null", values);
    case ExpressionType::COMPARE_IN:
    case ExpressionType::COMPARE_NOT_IN: {
        for (idx_t i = 1; i < operands.size(); i++)
            values.push_back(constant(constant_of(*operands[i])));
        const auto among = sluice_in(query, unordered(*operands[0]), values.data(), values.size());
        return type == ExpressionType::COMPARE_IN ? among : sluice_not(query, among);
    }
    default: throw Untranslatable();
    }
}

sluice_expr Translator::conjunction(const BoundConjunctionExpression &conjunction) const
{
    const bool is_and = conjunction.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
    const auto &operands = conjunction.GetChildren();
    sluice_expr joined = value(*operands[0]);
    for (idx_t i = 1; i < operands.size(); i++)
        joined = sluice_binary(query, joined, is_and ? SLUICE_AND : SLUICE_OR, value(*operands[i]));
    return joined;
}

sluice_expr Translator::choice(const BoundCaseExpression &choice) const
{
    vector<sluice_expr> arguments;
    for (const BoundCaseCheck &branch : choice.CaseChecks()) {
        arguments.push_back(value(*branch.when_expr));
        arguments.push_back(value(*branch.then_expr));
    }
    arguments.push_back(value(choice.Else()));
    return apply("when", arguments);
}

sluice_expr Translator::comparison(ExpressionType type, const Expression &left,
                                   const Expression &right) const
{
    const auto equality = [&](sluice_operator op) {
        return sluice_binary(query, unordered(left), op, unordered(right));
    };
    const auto ordering = [&](sluice_operator op) {
        return sluice_binary(query, value(left), op, value(right));
    };
    switch (type) {
    case ExpressionType::COMPARE_EQUAL: return equality(SLUICE_EQ);
    case ExpressionType::COMPARE_NOTEQUAL: return equality(SLUICE_NE);
    case ExpressionType::COMPARE_NOT_DISTINCT_FROM: return equality(SLUICE_NOT_DISTINCT);
    case ExpressionType::COMPARE_DISTINCT_FROM:
        return sluice_not(query, equality(SLUICE_NOT_DISTINCT));
    case ExpressionType::COMPARE_LESSTHAN: return ordering(SLUICE_LT);
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return ordering(SLUICE_LE);
    case ExpressionType::COMPARE_GREATERTHAN: return ordering(SLUICE_GT);
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return ordering(SLUICE_GE);
    default: throw Untranslatable();
    }
}

static bool is_naive_time(const LogicalType &type)
{
    return type.id() == LogicalTypeId::DATE || type.id() == LogicalTypeId::TIMESTAMP;
}

bool Translator::is_ordinary_time(const Expression &expression) const
{
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_REF) {
        const auto origin = plan.origin(stage, expression.Cast<BoundReferenceExpression>().Index());
        return origin.IsValid() && plan.snapshot->has_ordinary_times(origin.GetIndex());
    }
    return (BoundCastExpression::IsCast(expression) || function_name(expression) == "date_trunc") &&
           is_naive_time(expression.GetReturnType()) &&
           is_ordinary_time(*expression.Cast<BoundFunctionExpression>().GetChildren().back());
}

/* Only those that lose nothing, or round as one IEEE operation does. */
sluice_expr Translator::conversion(const BoundFunctionExpression &conversion) const
{
    const Expression &operand = BoundCastExpression::Child(conversion);
    const LogicalType &from = operand.GetReturnType(), &to = conversion.GetReturnType();
    require(!BoundCastExpression::IsTryCast(conversion));
    const bool keeps_kind = (is_integer(from) && is_integer(to)) ||
                            (is_decimal(from) && is_decimal(to) && scale_of(from) == scale_of(to));
    const bool is_for_sum =
        to.id() == LogicalTypeId::HUGEINT && is_exact(from) && !is_decimal(from);
    if ((keeps_kind && !may_fail(conversion)) || is_for_sum)
        return value(operand);
    if (is_double(to))
        require(from.IsFloating() ||
                (is_decimal(from) ? DecimalType::GetWidth(from) <= 15 : is_exact(from)));
    else if (is_exact(to))
        require((is_exact(from) || from.id() == LogicalTypeId::BOOLEAN) &&
                scale_of(from) <= scale_of(to));
    else
        require(is_ordinary_time(conversion));
    return cast(value(operand), to);
}

/* Sluice computes in a wider type, so a cast finds DuckDB's overflows. */
sluice_expr Translator::arithmetic(const BoundFunctionExpression &function, const char *name) const
{
    const LogicalType &type = function.GetReturnType();
    require(is_integer(type) || is_decimal(type) || is_double(type));
    for (const auto &operand : function.GetChildren())
        require(operand->GetReturnType().IsNumeric());
    const auto result = apply(name, {value(argument(function, 0)), value(argument(function, 1))});
    return may_fail(function) && !is_double(type) ? cast(result, type) : result;
}

/* By a positive constant, since what a zero gives depends on DuckDB's settings. */
sluice_expr Translator::division(const BoundFunctionExpression &function, const char *name) const
{
    const LogicalType &type = function.GetReturnType();
    const Value &divisor = constant_of(argument(function, 1));
    require(function_name(function) == "/" ? is_double(type) : is_integer(type));
    require(divisor.type() == type && !divisor.IsNull() && divisor.GetValue<double>() > 0);
    return apply(name, {value(argument(function, 0)), constant(divisor)});
}

sluice_expr Translator::match(const BoundFunctionExpression &function, const char *name) const
{
    return apply(name, {unordered(argument(function, 0)), text(text_of(argument(function, 1)))});
}

/* DuckDB's LIKE has no escape character. */
sluice_expr Translator::like(const BoundFunctionExpression &function, const char *name) const
{
    const string pattern = StringUtil::Replace(text_of(argument(function, 1)), "\\", "\\\\");
    return apply(name, {unordered(argument(function, 0)), text(pattern)});
}

sluice_expr Translator::unlike(const BoundFunctionExpression &function, const char *name) const
{
    return sluice_not(query, like(function, name));
}

sluice_expr Translator::characters(const BoundFunctionExpression &function, const char *name) const
{
    return apply(name, {unordered(argument(function, 0))});
}

sluice_expr Translator::bytes(const BoundFunctionExpression &function, const char *name) const
{
    return apply(name, {cast(unordered(argument(function, 0)), LogicalType::BLOB)});
}

sluice_expr Translator::substring(const BoundFunctionExpression &function, const char *name) const
{
    vector<sluice_expr> arguments = {unordered(argument(function, 0))};
    for (idx_t i = 1; i < function.GetChildren().size(); i++) {
        const Value &number = constant_of(argument(function, i));
        require(!number.IsNull() && is_integer(number.type()));
        require(0 < number.GetValue<int64_t>() && number.GetValue<int64_t>() <= INT32_MAX);
        arguments.push_back(constant(number));
    }
    return apply(name, arguments);
}

sluice_expr Translator::part_of_time(const BoundFunctionExpression &function,
                                     const char *name) const
{
    require(is_ordinary_time(argument(function, 0)));
    return apply(name, {value(argument(function, 0))});
}

/* Sluice refuses a unit that it does not know. */
sluice_expr Translator::truncation(const BoundFunctionExpression &function, const char *name) const
{
    require(is_ordinary_time(function));
    return apply(name, {value(argument(function, 1)), text(text_of(argument(function, 0)))});
}

sluice_expr Translator::function(const BoundFunctionExpression &function) const
{
    struct Way {
        sluice_expr (Translator::*translate)(const BoundFunctionExpression &, const char *) const;
        const char *name;
    };
    static const unordered_map<string, Way> ways = {
        {"+", {&Translator::arithmetic, "add"}},
        {"-", {&Translator::arithmetic, "subtract"}},
        {"*", {&Translator::arithmetic, "multiply"}},
        {"/", {&Translator::division, "divide"}},
        {"//", {&Translator::division, "integer_divide"}},
        {"%", {&Translator::division, "remainder"}},
        {"prefix", {&Translator::match, "starts_with"}},
        {"starts_with", {&Translator::match, "starts_with"}},
        {"suffix", {&Translator::match, "ends_with"}},
        {"ends_with", {&Translator::match, "ends_with"}},
        {"contains", {&Translator::match, "contains"}},
        {"~~", {&Translator::like, "like"}},
        {"!~~", {&Translator::unlike, "like"}},
        {"length", {&Translator::characters, "length"}},
        {"len", {&Translator::characters, "length"}},
        {"strlen", {&Translator::bytes, "length"}},
        {"substring", {&Translator::substring, "substring"}},
        {"substr", {&Translator::substring, "substring"}},
        {"year", {&Translator::part_of_time, "year"}},
        {"month", {&Translator::part_of_time, "month"}},
        {"day", {&Translator::part_of_time, "day"}},
        {"isodow", {&Translator::part_of_time, "weekday"}},
        {"hour", {&Translator::part_of_time, "hour"}},
        {"minute", {&Translator::part_of_time, "minute"}},
        {"second", {&Translator::part_of_time, "second"}},
        {"date_trunc", {&Translator::truncation, "truncate"}},
    };
    if (BoundComparisonExpression::IsComparison(function))
        return comparison(function.GetExpressionType(), BoundComparisonExpression::Left(function),
                          BoundComparisonExpression::Right(function));
    if (BoundCastExpression::IsCast(function))
        return conversion(function);
    if (function.GetExpressionType() == ExpressionType::COMPARE_BETWEEN) {
        using Between = BoundBetweenExpression;
        const Expression &input = Between::Input(function);
        return sluice_binary(query,
                             comparison(Between::LowerComparisonType(function), input,
                                        Between::LowerBound(function)),
                             SLUICE_AND,
                             comparison(Between::UpperComparisonType(function), input,
                                        Between::UpperBound(function)));
    }

    /* DuckDB packs keys while it groups, and unpacks them afterwards. */
    const string name = function_name(function);
    if (StringUtil::StartsWith(name, "__internal_decompress")) {
        const Expression &packed = argument(function, 0);
        require(StringUtil::StartsWith(function_name(packed), "__internal_compress"));
        return value(argument(packed.Cast<BoundFunctionExpression>(), 0));
    }
    const auto way = ways.find(name);
    require(way != ways.end());
    return (this->*way->second.translate)(function, way->second.name);
}

/* Sluice's name for it. */
static const char *aggregate_name(const BoundAggregateExpression &aggregate)
{
    const string name = aggregate.Function().GetName().GetIdentifierName();
    if (name == "count_star" || name == "count")
        return aggregate.IsDistinct() ? "count_distinct" : "count";
    require(!aggregate.IsDistinct() && !aggregate.GetChildren().empty());
    const Expression &first = *aggregate.GetChildren()[0];
    const LogicalType &type = first.GetReturnType();
    const bool is_number =
        is_exact(type) || is_double(type) ||
        (type.id() == LogicalTypeId::HUGEINT && BoundCastExpression::IsCast(first));
    if (name == "sum_no_overflow" && is_integer(type))
        return "sum_64";
    if ((name == "sum" || name == "sum_no_overflow") && is_number)
        return "sum";
    if (name == "avg" && is_number)
        return "avg";
    if (name == "median" && is_integer(type))
        return "median";

    /* DuckDB fails where a variance is not finite, which that of converted numbers always is. */
    if ((name == "var_samp" || name == "stddev" || name == "stddev_samp") &&
        BoundCastExpression::IsCast(first) &&
        is_exact(BoundCastExpression::SourceType(first.Cast<BoundFunctionExpression>())))
        return name == "var_samp" ? "var" : "std";

    /* Not of floats, for the sign of a zero, nor those that give a list of several. */
    require(!type.IsFloating() && aggregate.GetReturnType() == type);
    for (const char *same : {"min", "max", "arg_min", "arg_max"})
        if (name == same)
            return same;
    throw Untranslatable();
}

void Translator::add_aggregate(const BoundAggregateExpression &aggregate) const
{
    require(!aggregate.GetOrderBys() &&
            aggregate.StateExportMode() == AggregateStateExportMode::NONE);
    const string name = aggregate_name(aggregate);
    const bool counts = StringUtil::StartsWith(name, "count");
    vector<sluice_expr> arguments;
    for (const auto &each : aggregate.GetChildren())
        arguments.push_back(counts ? unordered(*each) : value(*each));
    if (arguments.empty())
        arguments.push_back(sluice_bool(query, true));
    const string shown = aggregate.GetName().GetIdentifierName();
    if (aggregate.GetFilter())
        sluice_query_aggregate_where(query, shown.c_str(), name.c_str(), arguments.data(),
                                     arguments.size(), value(*aggregate.GetFilter()));
    else
        sluice_query_aggregate_by(query, shown.c_str(), name.c_str(), arguments.data(),
                                  arguments.size());
}

} // namespace sluice_duckdb
