/* sluice_scan(key): a table's rows, read on DuckDB's threads into DuckDB's vectors. */
#pragma once

#include "plan.h"

#include <duckdb/planner/operator/logical_get.hpp>

namespace sluice_duckdb
{

TableFunction scan_function();

/* The operator, if it is such a scan of every row that passes its filters. */
LogicalGet *as_scan(LogicalOperator &op);

} // namespace sluice_duckdb
