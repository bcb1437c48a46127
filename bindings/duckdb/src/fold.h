/* Hands Sluice the aggregates, and the top-k, that sit on its scans. */
#pragma once

#include "plan.h"

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace sluice_duckdb
{

/* Before DuckDB's own rules: only what those would take apart, which is a DISTINCT aggregate, or
 * one over an IN that they would make a join of. */
void fold_early(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root);

/* After them, and after the filters have been pushed. */
void fold(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root);

} // namespace sluice_duckdb
