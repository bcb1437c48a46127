#include "scan.h"

#include "outlet.h"
#include "runtime.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/partition_info.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>

namespace sluice_duckdb
{

/* The plan selects the scan's output, and then any other columns that `leftover` tests. */
struct Scan : GlobalTableFunctionState {
    Scan(ClientContext &context, const TableFunctionInitInput &input)
        : run(context, plan_of(input.bind_data))
    {
        vector<column_t> &selected = run.plan.selected;
        if (input.projection_ids.empty())
            selected = input.column_ids;
        for (const idx_t position : input.projection_ids)
            selected.push_back(input.column_ids[position]);
        if (input.filters)
            add_filters(conjuncts_of(run.plan, *input.filters, input.column_ids),
                        pushes_down(context));
        run.start();
    }

    void add_filters(const vector<Conjunct> &filters, bool pushes)
    {
        vector<column_t> &selected = run.plan.selected;
        vector<unique_ptr<Expression>> conditions;
        for (const Conjunct &filter : filters) {
            if ((pushes && run.add(filter)) || filter.is_optional)
                continue;
            const idx_t position =
                std::find(selected.begin(), selected.end(), filter.column) - selected.begin();
            if (position == selected.size())
                selected.push_back(filter.column);
            conditions.push_back(filter.term->Copy());
            ExpressionFilter::ReplaceExpressionRecursive(
                conditions.back(), BoundReferenceExpression(column(position).type, position));
        }
        if (!conditions.empty())
            leftover = BoundConjunctionExpression::Create(ExpressionType::CONJUNCTION_AND,
                                                          std::move(conditions));
    }

    Column column(idx_t position) const
    {
        const column_t index = run.plan.selected[position];
        if (IsVirtualColumn(index))
            return {"row", LogicalType::BOOLEAN, nullptr, true, false};
        return run.plan.snapshot->columns()[index];
    }

    idx_t MaxThreads() const override
    {
        const sluice_estimate rows = run.plan.snapshot->rows();
        return rows.is_exact ? rows.count / SLUICE_BATCH_ROWS + 1 : MAX_THREADS;
    }

    Run run;
    unique_ptr<Expression> leftover; /* the filters that DuckDB's own executor applies */
};

/* One thread's share. */
class Reader : public LocalTableFunctionState
{
  public:
    Reader(ClientContext &context, Scan &scan)
        : context(context), scan(scan),
          handle(make<ReaderHandle>(sluice_scan_reader, scan.run.scan())),
          outputs(scan.run.plan.selected.size())
    {
        vector<LogicalType> types;
        for (idx_t i = 0; i < outputs.size(); i++) {
            types.push_back(scan.column(i).type);
            outlets.push_back(make_uniq<Outlet>(context, scan.column(i)));
        }
        if (!scan.leftover)
            return;
        executor = make_uniq<ExpressionExecutor>(context, *scan.leftover);
        untested.Initialize(context, types);
        passed.Initialize();
    }

    void read(DataChunk &output)
    {
        if (!executor)
            return pull(output);
        idx_t rows;
        do {
            context.InterruptCheck();
            untested.Reset();
            pull(untested);
            if (untested.size() == 0)
                return;
            rows = executor->SelectExpression(untested, passed);
        } while (rows == 0);
        for (idx_t i = 0; i < output.ColumnCount(); i++)
            output.data[i].Reference(untested.data[i]);
        if (rows < untested.size())
            output.Slice(passed, rows);
    }

    /* Ascends with the source's order, and stays below DuckDB's limit of 10^13. */
    idx_t batch_index() const
    {
        enum { BATCH_BITS = 19 };
        if (place.batch >> BATCH_BITS)
            throw OutOfRangeException("Sluice: a partition has too many batches to keep in order");
        return place.partition << BATCH_BITS | place.batch;
    }

  private:
    void pull(DataChunk &chunk)
    {
        scan.run.follow_top_k();
        sluice_pull pull = {outputs.data(), outputs.size(), STANDARD_VECTOR_SIZE, nullptr, 0, {}};
        sluice_error error;
        sluice_status status;
        const auto lacks_room = [](const sluice_output &each) { return each.text_needed > 0; };
        do {
            for (idx_t i = 0; i < outputs.size(); i++)
                outlets[i]->aim(chunk.data[i], outputs[i]);
            status = sluice_reader_pull(handle.get(), &pull, &error);
        } while (status == SLUICE_LIMIT && std::any_of(outputs.begin(), outputs.end(), lacks_room));
        check(status, error);
        if (pull.rows == 0)
            return;
        place = pull.place;
        for (idx_t i = 0; i < outputs.size(); i++)
            outlets[i]->finish(chunk.data[i], outputs[i], pull.rows);
        chunk.CheckCardinality(pull.rows);
    }

    ClientContext &context;
    Scan &scan;
    const ReaderHandle handle;
    vector<sluice_output> outputs;
    vector<unique_ptr<Outlet>> outlets;
    sluice_place place = {};

    unique_ptr<ExpressionExecutor> executor;
    DataChunk untested;
    SelectionVector passed;
};

static unique_ptr<FunctionData> bind_scan(ClientContext &context, TableFunctionBindInput &input,
                                          vector<LogicalType> &types, vector<Identifier> &names)
{
    const Value &key = input.inputs[0];
    auto bound = BoundPlan::of_table(context, key.IsNull() ? 0 : UBigIntValue::Get(key));
    for (const Column &column : bound->plan->snapshot->columns()) {
        names.push_back(column.name);
        types.push_back(column.type);
    }
    if (names.empty())
        throw BinderException("DuckDB needs a dataset to have a column");
    return std::move(bound);
}

static unique_ptr<GlobalTableFunctionState> start_scan(ClientContext &context,
                                                       TableFunctionInitInput &input)
{
    return make_uniq<Scan>(context, input);
}

static unique_ptr<LocalTableFunctionState>
join_scan(ExecutionContext &context, TableFunctionInitInput &, GlobalTableFunctionState *scan)
{
    return make_uniq<Reader>(context.client, scan->Cast<Scan>());
}

static void read_scan(ClientContext &, TableFunctionInput &input, DataChunk &output)
{
    input.local_state->Cast<Reader>().read(output);
}

TableFunction scan_function()
{
    TableFunction scan("sluice_scan", {LogicalType::UBIGINT}, read_scan, bind_scan, start_scan,
                       join_scan);
    BoundPlan::equip(scan);
    scan.projection_pushdown = scan.filter_pushdown = scan.filter_prune = true;
    scan.pushdown_expression = [](ClientContext &, const LogicalGet &, Expression &) {
        return true;
    };
    scan.is_repeatable = [](optional_ptr<const FunctionData>) { return true; };
    scan.cardinality = [](ClientContext &, const FunctionData *bound) {
        const sluice_estimate rows = plan_of(bound).snapshot->rows();
        return rows.is_exact ? make_uniq<NodeStatistics>(rows.count, rows.count)
                             : make_uniq<NodeStatistics>();
    };
    scan.statistics = [](ClientContext &, const FunctionData *bound, column_t column) {
        return IsVirtualColumn(column) ? nullptr
                                       : plan_of(bound).snapshot->statistics_for_duckdb(column);
    };
    /* Without this, a count would read the first column. */
    scan.get_virtual_columns = [](ClientContext &, optional_ptr<FunctionData>) {
        return virtual_column_map_t{
            {COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN)}};
    };
    scan.get_partition_data = [](ClientContext &, TableFunctionGetPartitionInput &input) {
        return OperatorPartitionData(input.local_state->Cast<Reader>().batch_index());
    };
    scan.table_scan_progress = [](ClientContext &, const FunctionData *,
                                  const GlobalTableFunctionState *state) {
        return state->Cast<Scan>().run.progress();
    };
    return scan;
}

LogicalGet *as_scan(LogicalOperator &op)
{
    if (op.type != LogicalOperatorType::LOGICAL_GET)
        return nullptr;
    auto &get = op.Cast<LogicalGet>();
    return get.function.function == read_scan && !get.ordinality_idx.IsValid() ? &get : nullptr;
}

} // namespace sluice_duckdb
