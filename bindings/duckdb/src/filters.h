/* The filters that DuckDB gives a scan. Each is a condition on one column. It may be optional,
 * which says that an operator above tests the rows again. */
#pragma once

#include "plan.h"

#include <duckdb/planner/operator/logical_get.hpp>

namespace sluice_duckdb
{

struct Conjunct {
    column_t column;
    Term term; /* without the wrapper that made it optional */
    bool is_optional;

    /* Whether it calls a function that has bind data, first of all with the bare column. */
    bool is_call_on_column() const;
    const FunctionData &bind_data() const;
};

/* `scanned` has the table's column for each of the scan's. */
vector<Conjunct> conjuncts_of(const Plan &plan, const TableFilterSet &filters,
                              const vector<column_t> &scanned);

vector<column_t> scanned_by(const LogicalGet &get);

/* The setting sluice_pushdown. */
bool pushes_down(ClientContext &context);

/* Moves into the plans of the scans in a tree what Sluice can take of their filters, and of those
 * just above them. */
void push_filters(ClientContext &context, unique_ptr<LogicalOperator> &op);

} // namespace sluice_duckdb
