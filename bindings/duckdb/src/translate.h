/* DuckDB's expressions as Sluice's, where they mean exactly the same.
 *
 * A translation has the expression's values and its failures, but may have a wider type. */
#pragma once

#include "plan.h"

namespace sluice_duckdb
{

/* Thrown for any other expression. */
struct Untranslatable {
};

inline void require(bool condition)
{
    if (!condition)
        throw Untranslatable();
}

class Translator
{
  public:
    Translator(const Plan &plan, idx_t stage, sluice_query *query)
        : plan(plan), stage(stage), query(query)
    {
    }

    sluice_expr value(const Expression &expression) const;
    sluice_expr key(const Expression &expression) const;
    void add_aggregate(const BoundAggregateExpression &aggregate) const;

  private:
    /* A value whose order does not matter, so that it may be an ordered dictionary. */
    sluice_expr unordered(const Expression &expression) const;
    sluice_expr constant(const Value &value) const;
    sluice_expr operation(const BoundOperatorExpression &operation) const;
    sluice_expr conjunction(const BoundConjunctionExpression &conjunction) const;
    sluice_expr choice(const BoundCaseExpression &choice) const;
    sluice_expr comparison(ExpressionType type, const Expression &left,
                           const Expression &right) const;
    sluice_expr conversion(const BoundFunctionExpression &conversion) const;
    sluice_expr function(const BoundFunctionExpression &function) const;
    sluice_expr arithmetic(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr division(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr match(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr like(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr unlike(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr characters(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr bytes(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr substring(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr part_of_time(const BoundFunctionExpression &function, const char *name) const;
    sluice_expr truncation(const BoundFunctionExpression &function, const char *name) const;

    bool is_ordinary_time(const Expression &expression) const;
    sluice_expr text(const string &text) const;
    sluice_expr apply(const char *name, const vector<sluice_expr> &arguments) const;
    sluice_expr cast(sluice_expr value, const LogicalType &type) const;

    const Plan &plan;
    const idx_t stage;
    sluice_query *const query;
};

/* The name of the function that an expression calls, or "". */
string function_name(const Expression &expression);

} // namespace sluice_duckdb
