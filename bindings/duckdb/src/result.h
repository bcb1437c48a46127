/* sluice_query: the result of a plan that groups or sorts. Only the optimizer makes one. */
#pragma once

#include "plan.h"

namespace sluice_duckdb
{

TableFunction result_function();

} // namespace sluice_duckdb
