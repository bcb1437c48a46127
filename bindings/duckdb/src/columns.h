/* Sluice's columns as DuckDB's. Each has the name and the type that DuckDB gives it as Arrow. */
#pragma once

#include "action.h"

#include <duckdb/function/table/arrow.hpp>

namespace sluice_duckdb
{

struct Column {
    Identifier name;
    LogicalType type;
    shared_ptr<ArrowType> arrow;
    bool is_native;  /* its values are the same numbers or bytes in both */
    bool is_ordered; /* Sluice would order it by its dictionary, and DuckDB by value */
};

vector<Column> columns_of(ClientContext &context, const sluice_schema *schema);

/* The Arrow format whose values are those of the type, or "". */
string format_of(const LogicalType &type);

/* Has DuckDB convert some rows of an array, which `state` owns. */
void convert(const Column &column, ArrowArray &array, ArrowArrayScanState &state, idx_t first,
             idx_t rows, Vector &out);

} // namespace sluice_duckdb
