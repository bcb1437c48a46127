#include "join_filter.h"

#include "translate.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

namespace sluice_duckdb
{

/* The values that Sluice shows a probe at once. */
constexpr idx_t PROBED = 1024;
/* With so many rows for each possible key, listing the keys costs less than probing the rows. */
constexpr uint64_t ROWS_PER_KEY = 3;

optional<JoinFilter> JoinFilter::of(const Conjunct &filter, const Column &column)
{
    const string name = function_name(*filter.term);
    JoinFilter made;
    made.column = filter.column;
    made.term = filter.term;
    made.type = column.type;
    if (name == PrefixRangeScalarFun::NAME) {
        const auto &data = filter.bind_data().Cast<PrefixRangeFunctionData>();
        made.bitmap = data.filter && data.filter->IsInitialized() ? data.filter.get() : nullptr;
        made.keeps_nulls = !data.filters_null_values;
    } else if (name == BloomFilterScalarFun::NAME) {
        const auto &data = filter.bind_data().Cast<BloomFilterFunctionData>();
        made.bloom = data.filter && data.filter->IsInitialized() ? data.filter.get() : nullptr;
        made.keeps_nulls = !data.filters_null_values;
    }
    /* A probe would be shown decimals in Arrow's width. */
    if ((!made.bitmap && !made.bloom) || column.type.id() == LogicalTypeId::DECIMAL)
        return nullopt;
    return made;
}

idx_t JoinFilter::find(const void *values, idx_t count, sel_t *positions) const
{
    SelectionVector found(positions, count);
    Vector keys(type, data_ptr_cast(const_cast<void *>(values)), count);
    if (bitmap)
        return bitmap->LookupKeys(keys, found, count);
    hash_t room[PROBED];
    Vector hashes(LogicalType::HASH, data_ptr_cast(room), count);
    VectorOperations::Hash(keys, hashes, count);
    return bloom->LookupHashes(hashes, found, count);
}

void JoinFilter::probe(void *state, const void *values, size_t count, bool *wanted)
{
    const auto &self = *static_cast<const JoinFilter *>(state);
    string_t strings[PROBED];
    if (self.type.InternalType() == PhysicalType::VARCHAR) {
        const auto *slices = static_cast<const sluice_slice *>(values);
        for (size_t i = 0; i < count; i++)
            strings[i] = string_t(const_char_ptr_cast(slices[i].data), uint32_t(slices[i].size));
        values = strings;
    }
    try {
        sel_t positions[PROBED];
        const idx_t found = self.find(values, count, positions);
        memset(wanted, false, count);
        for (idx_t i = 0; i < found; i++)
            wanted[positions[i]] = true;
    } catch (...) { /* nothing may be thrown through Sluice, and any row may pass */
        memset(wanted, true, count);
    }
}

/* The first value on the way that the bitmap may have, or else the last. It does not tell its ends,
 * only whether a range is empty. */
int64_t JoinFilter::outermost(int64_t from, int64_t towards) const
{
    while (from != towards) {
        const auto middle = int64_t(from + (__int128(towards) - from) / 2);
        const auto verdict = bitmap->LookupRange(Value::Numeric(type, MinValue(from, middle)),
                                                 Value::Numeric(type, MaxValue(from, middle)));
        if (verdict == FilterPropagateResult::FILTER_ALWAYS_FALSE)
            from = middle + (from < towards ? 1 : -1);
        else
            towards = middle;
    }
    return from;
}

/* In the column's width, with room for 8 bytes more. */
vector<data_t> JoinFilter::keys_between(int64_t low, int64_t high) const
{
    const idx_t width = GetTypeIdSize(type.InternalType()), span = idx_t(high) - idx_t(low) + 1;
    vector<data_t> keys(sizeof(uint64_t));
    for (idx_t done = 0; done < span; done += PROBED) {
        const idx_t count = MinValue(span - done, PROBED), first = idx_t(low) + done;
        uint64_t values[PROBED + 1];
        sel_t positions[PROBED];
        for (idx_t i = 0; i < count; i++)
            Store<uint64_t>(first + i, data_ptr_cast(values) + i * width);
        const idx_t found = find(values, count, positions), end = keys.size() - sizeof(uint64_t);
        keys.resize(keys.size() + found * width);
        for (idx_t i = 0; i < found; i++)
            Store<uint64_t>(first + positions[i], keys.data() + end + i * width);
    }
    return keys;
}

/* A range prunes, and keys are tested on the packed codes, which a probe can do neither of. A hint
 * that Sluice refuses is only work that is not saved. */
void JoinFilter::tell(Snapshot &snapshot, sluice_hints *hints)
{
    sluice_hint hint = SLUICE_INIT(sluice_hint);
    hint.column = column;
    hint.keeps_nulls = keeps_nulls;
    hint.probe = probe;
    hint.state = this;

    const sluice_statistics &known = snapshot.statistics(column);
    int64_t low = known.min.integer, high = known.max.integer; /* or their first bytes */
    vector<data_t> keys;
    if (known.has_bounds && TypeIsInteger(type.InternalType()) &&
        type.id() != LogicalTypeId::UBIGINT) {
        if (bitmap) {
            low = outermost(low, high);
            high = outermost(high, low);
            hint.low = &low;
            hint.high = &high;
        }
        if (uint64_t(high) - uint64_t(low) < snapshot.rows().count / ROWS_PER_KEY) {
            keys = keys_between(low, high);
            hint.keys = keys.data();
            hint.key_count = (keys.size() - sizeof(uint64_t)) / GetTypeIdSize(type.InternalType());
            hint.low = hint.high = nullptr;
            hint.probe = nullptr;
        }
    }
    sluice_hints_add(hints, &hint, nullptr);
}

} // namespace sluice_duckdb
