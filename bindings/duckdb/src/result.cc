#include "result.h"

#include "runtime.h"

#include <duckdb/execution/operator/scan/physical_table_scan.hpp>

namespace sluice_duckdb
{

/* The first of DuckDB's threads to ask for rows runs the plan, with as many of Sluice's as DuckDB
 * has, while the others wait. Then they take its arrays in turn. */
struct Result : GlobalTableFunctionState {
    Result(ClientContext &context, const TableFunctionInitInput &input)
        : run(context, plan_of(input.bind_data))
    {
        const Plan &plan = run.plan;
        const auto &op = input.op->Cast<PhysicalTableScan>();
        if (const auto filters =
                plan.join_filters ? plan.join_filters->GetFinalTableFilters(op, nullptr) : nullptr)
            for (const Conjunct &filter : conjuncts_of(plan, *filters, plan.scanned))
                run.add(filter); /* on a key, so that the join drops any group that it spoils */
        run.start();
        columns = columns_of(context, run.schema());
    }

    idx_t MaxThreads() const override
    {
        return run.plan.estimated_rows / SLUICE_BATCH_ROWS + 1;
    }

    Run run;
    vector<Column> columns;
    mutex lock; /* for reading the scan */
};

/* The array that one thread is converting. */
struct Portion : LocalTableFunctionState {
    bool take_next(ClientContext &context, Result &result)
    {
        array = make_shared_ptr<ArrowArrayWrapper>();
        done = 0;
        states.clear();
        for (idx_t i = 0; i < result.columns.size(); i++) {
            states.push_back(make_uniq<ArrowArrayScanState>(context));
            states.back()->owned_data = array;
        }
        const lock_guard<mutex> guard(result.lock);
        call(sluice_scan_next, result.run.scan(), &array->arrow_array);
        return array->arrow_array.release != nullptr;
    }

    idx_t rows_left() const
    {
        return array && array->arrow_array.release ? idx_t(array->arrow_array.length) - done : 0;
    }

    shared_ptr<ArrowArrayWrapper> array;
    vector<unique_ptr<ArrowArrayScanState>> states;
    idx_t done = 0;
};

static void read_result(ClientContext &context, TableFunctionInput &input, DataChunk &output)
{
    auto &result = input.global_state->Cast<Result>();
    auto &portion = input.local_state->Cast<Portion>();
    while (portion.rows_left() == 0)
        if (!portion.take_next(context, result))
            return;
    const idx_t rows = MinValue<idx_t>(portion.rows_left(), STANDARD_VECTOR_SIZE);
    for (idx_t i = 0; i < result.columns.size(); i++)
        convert(result.columns[i], *portion.array->arrow_array.children[i], *portion.states[i],
                portion.done, rows, output.data[i]);
    output.CheckCardinality(rows);
    portion.done += rows;
}

TableFunction result_function()
{
    TableFunction result("sluice_query", {}, read_result);
    BoundPlan::equip(result);
    result.order_preservation_type = OrderPreservationType::NO_ORDER;
    result.bind = [](ClientContext &, TableFunctionBindInput &, vector<LogicalType> &,
                     vector<Identifier> &) -> unique_ptr<FunctionData> {
        throw BinderException("sluice_query is for the optimizer alone");
    };
    result.init_global = [](ClientContext &context,
                            TableFunctionInitInput &input) -> unique_ptr<GlobalTableFunctionState> {
        return make_uniq<Result>(context, input);
    };
    result.init_local = [](ExecutionContext &, TableFunctionInitInput &,
                           GlobalTableFunctionState *) -> unique_ptr<LocalTableFunctionState> {
        return make_uniq<Portion>();
    };
    result.cardinality = [](ClientContext &, const FunctionData *bound) {
        return make_uniq<NodeStatistics>(plan_of(bound).estimated_rows);
    };
    result.table_scan_progress = [](ClientContext &, const FunctionData *,
                                    const GlobalTableFunctionState *state) {
        return state->Cast<Result>().run.progress();
    };
    return result;
}

} // namespace sluice_duckdb
