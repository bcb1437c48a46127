/* What a join knows of its keys, a Bloom filter or a bitmap, as hints for the scan that it probes.
 */
#pragma once

#include "filters.h"

#include <duckdb/planner/filter/table_filter_functions.hpp>

namespace sluice_duckdb
{

class JoinFilter
{
  public:
    /* The filter is a call on the column. Nothing, if it is of another kind. */
    static optional<JoinFilter> of(const Conjunct &filter, const Column &column);

    /* It must not move afterwards. */
    void tell(Snapshot &snapshot, sluice_hints *hints);

    column_t column;

  private:
    static void probe(void *state, const void *values, size_t count, bool *wanted);
    idx_t find(const void *values, idx_t count, sel_t *positions) const;
    int64_t outermost(int64_t from, int64_t towards) const;
    vector<data_t> keys_between(int64_t low, int64_t high) const;

    Term term; /* which owns the next two */
    const BloomFilter *bloom = nullptr;
    const PrefixRangeFilter *bitmap = nullptr;
    LogicalType type;
    bool keeps_nulls = false;
};

} // namespace sluice_duckdb
