/* One column of a reader, on its way into DuckDB's vectors. */
#pragma once

#include "columns.h"

#include <duckdb/common/vector/dictionary_vector.hpp>

namespace sluice_duckdb
{

class Outlet
{
  public:
    Outlet(ClientContext &context, Column column);

    /* Before a pull: points the output at a vector that has been reset. */
    void aim(Vector &vector, sluice_output &output);

    /* After it: makes the vector hold its rows, and own all that they refer to. */
    void finish(Vector &vector, sluice_output &output, idx_t rows);

  private:
    void learn_dictionary(const sluice_output &output);

    ClientContext &context;
    const Column column;
    const bool is_text;
    validity_t validity[STANDARD_VECTOR_SIZE / 64];
    ArrowArrayWrapper array; /* of a column that is not native */

    size_t text_capacity = 16 * STANDARD_VECTOR_SIZE;
    SelectionVector codes;
    buffer_ptr<DictionaryEntry> dictionary;
    uint64_t dictionary_id = 0;
};

} // namespace sluice_duckdb
