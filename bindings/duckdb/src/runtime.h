/* A plan as it runs, with the filters that joins and top-k have made by then. */
#pragma once

#include "join_filter.h"

namespace sluice_duckdb
{

/* Thread-safe. It must outlive the scan's readers. */
class Run
{
  public:
    Run(ClientContext &context, Plan plan);

    /* Before `start`. False if Sluice will not apply it exactly, though it may go by it. */
    bool add(const Conjunct &filter);

    void start();

    /* Tells the scan how far each top-k has come. */
    void follow_top_k();

    /* In percent, or negative if it is not known. */
    double progress() const;

    sluice_scan *scan() const
    {
        return handle.get();
    }

    const sluice_schema *schema() const
    {
        return sluice_query_schema(query.get());
    }

    Plan plan;

  private:
    /* The last of a top-k's rows so far. */
    struct Bar {
        column_t column;
        shared_ptr<DynamicFilterData> shared;
        Value told;
    };

    void add_hint(const Conjunct &filter);

    Action action;
    vector<JoinFilter> joins;
    mutex bars_lock;
    vector<Bar> bars;
    QueryHandle query;
    HintsHandle hints;
    ScanHandle handle;
};

} // namespace sluice_duckdb
