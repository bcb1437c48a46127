/* The work that Sluice is given, in DuckDB's own expressions. Plans are cheap to copy. */
#pragma once

#include "table.h"

#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/table_filter_set.hpp>

namespace sluice_duckdb
{

/* Its columns are references, by position, to those of a stage's input. */
using Term = shared_ptr<const Expression>;

struct SortKey {
    Term term;
    bool descends, nulls_first;
};

/* One of Sluice's queries. The first reads the table, and each later one the last one's groups:
 * their keys, and then their aggregates. */
struct Stage {
    vector<Term> filters, keys, aggregates;
    vector<SortKey> order;
    optional_idx limit;

    bool groups() const
    {
        return !keys.empty() || !aggregates.empty();
    }
};

struct Plan {
    shared_ptr<Snapshot> snapshot;
    vector<Stage> stages{1};   /* all but the last group */
    vector<column_t> selected; /* of the table, if there is one stage. A virtual one is just true */

    /* For a plan that has replaced a scan: what joins will say of that scan's columns. */
    shared_ptr<DynamicTableFilterSet> join_filters;
    vector<column_t> scanned;
    idx_t estimated_rows = 0;

    Stage &last()
    {
        return stages.back();
    }

    /* Whether Sluice can run it, with exactly DuckDB's meaning. */
    bool is_sound() const;

    /* The same for one filter of the table. */
    bool takes(const Term &filter) const;

    /* The query of a sound plan. It also names the columns that will have hints. */
    QueryHandle prepare(const vector<column_t> &hinted = {}) const;

    /* The table's column that one of a stage's input is, if any. */
    optional_idx origin(idx_t stage, idx_t column) const;

    unique_ptr<Expression> reference_to(column_t column) const;
};

/* A table function's bind data. */
struct BoundPlan : TableFunctionData {
    static unique_ptr<BoundPlan> of(ClientContext &context, Plan plan);

    /* Of the whole table, and the same throughout a statement. */
    static unique_ptr<BoundPlan> of_table(ClientContext &context, uint64_t key);

    /* Gives a function the callbacks that any with this bind data has. */
    static void equip(TableFunction &function);

    unique_ptr<FunctionData> Copy() const override;
    bool Equals(const FunctionData &other) const override;
    bool SupportStatementCache() const override;

    shared_ptr<const Plan> plan;
    uint64_t id = 0;
};

inline const Plan &plan_of(optional_ptr<const FunctionData> bind_data)
{
    return *bind_data->Cast<BoundPlan>().plan;
}

} // namespace sluice_duckdb
