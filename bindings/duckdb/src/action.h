/* Calling Sluice from DuckDB: handles that release themselves, failures as exceptions, and scans
 * that stop when their query is interrupted. */
#pragma once

#include <duckdb.hpp>
#include <sluice/loan.h>
#include <sluice/sluice.h>

#include <chrono>

namespace sluice_duckdb
{
using namespace duckdb;

template <class T, void (*release)(T *)> struct Releaser {
    void operator()(T *handle) const
    {
        release(handle);
    }
};

template <class T, void (*release)(T *)> using Handle = std::unique_ptr<T, Releaser<T, release>>;
using SnapshotHandle = Handle<sluice_snapshot, sluice_snapshot_release>;
using QueryHandle = Handle<sluice_query, sluice_query_release>;
using HintsHandle = Handle<sluice_hints, sluice_hints_release>;
using ScanHandle = Handle<sluice_scan, sluice_scan_release>;
using ReaderHandle = Handle<sluice_reader, sluice_reader_release>;

/* Throws the exception that DuckDB has for such a failure. */
void check(sluice_status status, const sluice_error &error);

template <class Function, class... Arguments> void call(Function function, Arguments... arguments)
{
    sluice_error error;
    check(function(arguments..., &error), error);
}

/* The same for a function whose last output is a handle. */
template <class Made, class Function, class... Arguments>
Made make(Function function, Arguments... arguments)
{
    typename Made::pointer made = nullptr;
    call(function, arguments..., &made);
    return Made(made);
}

/* The options of one reading of a dataset, which it must outlive. */
class Action
{
  public:
    Action(ClientContext &context, const sluice_loan &loan, const sluice_snapshot *snapshot);
    Action(const Action &) = delete;

    const sluice_action_options *options() const
    {
        return &settings;
    }

    uint64_t rows_scanned() const
    {
        return scanned;
    }

  private:
    static bool goes_on(void *state, const sluice_progress *progress);

    ClientContext &context;
    const sluice_loan &loan;
    sluice_action_options settings = SLUICE_INIT(sluice_action_options);
    std::chrono::steady_clock::time_point next_poll;
    atomic<uint64_t> scanned{0};
};

} // namespace sluice_duckdb
