#include "action.h"

#include <duckdb/parallel/task_scheduler.hpp>

namespace sluice_duckdb
{

constexpr std::chrono::milliseconds POLL_INTERVAL{50};

void check(sluice_status status, const sluice_error &error)
{
    if (status == SLUICE_OK)
        return;
    const string message = string("Sluice: ") + error.message;
    switch (status) {
    case SLUICE_CANCELLED: throw InterruptException();
    case SLUICE_OVERFLOW: throw OutOfRangeException(message);
    case SLUICE_NO_MEMORY: throw OutOfMemoryException(message);
    case SLUICE_IO:
    case SLUICE_CORRUPT: throw IOException(message);
    default: throw InvalidInputException(message);
    }
}

Action::Action(ClientContext &context, const sluice_loan &loan, const sluice_snapshot *snapshot)
    : context(context), loan(loan), next_poll(std::chrono::steady_clock::now() + POLL_INTERVAL)
{
    settings.threads = uint32_t(TaskScheduler::GetScheduler(context).NumberOfThreads());
    settings.serial_source = loan.serial_source;
    settings.progress = goes_on;
    settings.state = this;
    settings.snapshot = snapshot;
}

/* DuckDB looks for Ctrl-C between its tasks, and this may be one. */
bool Action::goes_on(void *state, const sluice_progress *progress)
{
    auto &self = *static_cast<Action *>(state);
    self.scanned = progress->rows_scanned;
    const auto now = std::chrono::steady_clock::now();
    if (now >= self.next_poll) {
        self.next_poll = now + POLL_INTERVAL;
        if (self.loan.is_interrupted())
            return false;
    }
    try {
        self.context.BlockingInterruptCheck();
        return true;
    } catch (...) { /* nothing may be thrown through Sluice */
        return false;
    }
}

} // namespace sluice_duckdb
