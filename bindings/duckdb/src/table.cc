#include "table.h"

#include <duckdb/storage/statistics/base_statistics.hpp>

namespace sluice_duckdb
{

struct LentTables {
    mutex lock;
    unordered_map<uint64_t, shared_ptr<Table>> by_key;
};

/* Never destroyed: a loan cannot end after its lender has gone. */
static LentTables &lent_tables()
{
    static auto &tables = *new LentTables;
    return tables;
}

void Table::add(uint64_t key, sluice_loan *loan)
{
    auto table = make_shared_ptr<Table>(loan);
    const lock_guard<mutex> guard(lent_tables().lock);
    lent_tables().by_key.emplace(key, table);
}

/* The loan ends outside the lock, since that runs the lender's code. */
void Table::remove(uint64_t key)
{
    unique_lock<mutex> guard(lent_tables().lock);
    const auto removed = lent_tables().by_key.extract(key);
    guard.unlock();
}

shared_ptr<Table> Table::find(ClientContext &context, uint64_t key)
{
    unique_lock<mutex> guard(lent_tables().lock);
    const auto found = lent_tables().by_key.find(key);
    if (found == lent_tables().by_key.end())
        throw BinderException("sluice_scan names a dataset that has gone: register it again");
    auto table = found->second;
    guard.unlock();
    std::call_once(table->described, [&] {
        table->columns = columns_of(context, sluice_dataset_schema(table->loan->dataset));
    });
    return table;
}

Snapshot::Snapshot(shared_ptr<Table> table)
    : table(std::move(table)), handle(make<SnapshotHandle>(sluice_dataset_snapshot, loan().dataset))
{
}

void Snapshot::learn_rows(ClientContext &context)
{
    if (rows().is_exact || sluice_dataset_level(loan().dataset) == SLUICE_NONE)
        return;
    const Action counting = action(context);
    uint64_t count;
    call(sluice_dataset_count, loan().dataset, counting.options(), &count);
}

sluice_estimate Snapshot::rows()
{
    sluice_estimate rows;
    call(sluice_snapshot_statistics, handle.get(), &rows, nullptr);
    return rows;
}

const sluice_statistics &Snapshot::statistics(idx_t column)
{
    std::call_once(gathered, [&] {
        of_columns.resize(columns().size());
        call(sluice_snapshot_statistics, handle.get(), nullptr, of_columns.data());
    });
    return of_columns[column];
}

static Value value_of(const sluice_bound &bound, const LogicalType &type)
{
    if (type.id() == LogicalTypeId::UBIGINT)
        return Value::UBIGINT(bound.unsigned_integer);
    if (type.InternalType() == PhysicalType::INT128)
        return Value::DECIMAL(hugeint_t(bound.high, bound.unsigned_integer),
                              DecimalType::GetWidth(type), DecimalType::GetScale(type));
    return Value::Numeric(type, bound.integer);
}

unique_ptr<BaseStatistics> Snapshot::statistics_for_duckdb(idx_t column)
{
    const LogicalType &type = columns()[column].type;
    if (!columns()[column].is_native)
        return nullptr;
    const sluice_statistics &known = statistics(column);
    auto given = BaseStatistics::CreateUnknown(type);
    if (known.nulls.is_exact && known.nulls.count == 0)
        given.Set(StatsInfo::CANNOT_HAVE_NULL_VALUES);
    if (known.has_bounds && TypeIsIntegral(type.InternalType())) {
        NumericStats::SetMin(given, value_of(known.min, type));
        NumericStats::SetMax(given, value_of(known.max, type));
    }
    given.SetDistinctCount(known.distinct.count);
    return given.ToUnique();
}

bool Snapshot::has_ordinary_times(idx_t column)
{
    int64_t most = 3000000; /* days */
    switch (columns()[column].type.id()) {
    case LogicalTypeId::DATE: break;
    case LogicalTypeId::TIMESTAMP_SEC: most *= Interval::SECS_PER_DAY; break;
    case LogicalTypeId::TIMESTAMP_MS: most *= Interval::MICROS_PER_DAY / 1000; break;
    case LogicalTypeId::TIMESTAMP: most *= Interval::MICROS_PER_DAY; break;
    default: return false;
    }
    const sluice_statistics &known = statistics(column);
    return known.has_bounds && -most <= known.min.integer && known.max.integer <= most;
}

} // namespace sluice_duckdb
