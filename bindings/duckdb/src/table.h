/* A dataset that has been lent to DuckDB, and what one statement sees of it. */
#pragma once

#include "columns.h"

namespace sluice_duckdb
{

/* Thread-safe. The loan ends when the table is removed and no statement uses it. */
class Table
{
  public:
    /* A table is known by a key that cannot be guessed, since any database's SQL can name it. */
    static void add(uint64_t key, sluice_loan *loan);
    static void remove(uint64_t key);
    static shared_ptr<Table> find(ClientContext &context, uint64_t key);

    explicit Table(sluice_loan *loan) : loan(loan, loan->release)
    {
    }

    const std::unique_ptr<sluice_loan, void (*)(sluice_loan *)> loan;
    vector<Column> columns;

  private:
    std::once_flag described;
};

/* DuckDB drops filters and narrows types by the statistics, so they must hold for every row that
 * the statement's scans will meet, whatever is appended meanwhile. Thread-safe. */
class Snapshot
{
  public:
    explicit Snapshot(shared_ptr<Table> table);

    const sluice_loan &loan() const
    {
        return *table->loan;
    }

    const vector<Column> &columns() const
    {
        return table->columns;
    }

    Action action(ClientContext &context) const
    {
        return {context, loan(), handle.get()};
    }

    /* Builds a dataset that will be kept, if that is what it takes to know its size. */
    void learn_rows(ClientContext &context);

    sluice_estimate rows();
    const sluice_statistics &statistics(idx_t column);
    unique_ptr<BaseStatistics> statistics_for_duckdb(idx_t column);

    /* Whether a column of dates or timestamps stays within a few thousand years of ours. DuckDB's
     * infinities, which its functions treat apart, are mere numbers to Sluice. */
    bool has_ordinary_times(idx_t column);

  private:
    const shared_ptr<Table> table;
    const SnapshotHandle handle;
    std::once_flag gathered;
    vector<sluice_statistics> of_columns;
};

} // namespace sluice_duckdb
