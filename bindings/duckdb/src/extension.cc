/* What the extension exports: its entry for DuckDB, and those by which a host lends it datasets. */
#include "filters.h"
#include "fold.h"
#include "result.h"
#include "scan.h"

#include <duckdb/main/connection_manager.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <duckdb/planner/extension_callback.hpp>

namespace sluice_duckdb
{

/* A connection names a table by having its key in the variable "sluice:NAME". A view would do, but
 * DuckDB binds every column of one, which for a wide table takes longer than many queries. */
static unique_ptr<TableRef> find_by_name(ClientContext &context, ReplacementScanInput &input,
                                         optional_ptr<ReplacementScanData>)
{
    Value key;
    if (!input.schema_name.empty() ||
        !context.config.GetUserVariable("sluice:" + input.table_name, key))
        return nullptr;
    vector<unique_ptr<ParsedExpression>> arguments;
    arguments.push_back(ConstantExpression::FromValue(key));
    auto scan = make_uniq<TableFunctionRef>();
    scan->function = make_uniq<FunctionExpression>("sluice_scan", std::move(arguments));
    return std::move(scan);
}

/* A connection's own ways to find a name come before the database's, such as Python's variables. */
struct Naming : ExtensionCallback {
    void OnConnectionOpened(ClientContext &context) override
    {
        context.config.replacement_scans.push_back(make_shared_ptr<ReplacementScan>(find_by_name));
    }
};

/* Whether an operator may stop before its input ends, or just passes it on. */
static bool streams(const LogicalOperator &op)
{
    switch (op.type) {
    case LogicalOperatorType::LOGICAL_EXPLAIN:
    case LogicalOperatorType::LOGICAL_FILTER:
    case LogicalOperatorType::LOGICAL_LIMIT:
    case LogicalOperatorType::LOGICAL_PROJECTION:
    case LogicalOperatorType::LOGICAL_UNION: return true;
    default: return false;
    }
}

/* A dataset that will be read whole anyway is built first, so that the planner knows it. */
static void learn_sizes(ClientContext &context, LogicalOperator &op, bool reads_all)
{
    LogicalGet *const get = as_scan(op);
    if (get && reads_all)
        plan_of(get->bind_data.get()).snapshot->learn_rows(context);
    for (const auto &child : op.children)
        learn_sizes(context, *child, reads_all || !streams(op));
}

static void before_optimizing(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root)
{
    learn_sizes(input.context, *root, false);
    if (pushes_down(input.context))
        fold_early(input, root);
}

static void after_optimizing(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root)
{
    if (!pushes_down(input.context))
        return;
    push_filters(input.context, root);
    fold(input, root);
}

static void load(ExtensionLoader &loader)
{
    if (string(sluice_version()) != SLUICE_VERSION)
        throw InvalidInputException("the extension was built for Sluice %s, not %s", SLUICE_VERSION,
                                    sluice_version());
    loader.RegisterFunction(scan_function());
    loader.RegisterFunction(result_function());
    DBConfig &config = DBConfig::GetConfig(loader.GetDatabaseInstance());
    config.AddExtensionOption("sluice_pushdown", "Whether Sluice filters, aggregates and sorts",
                              LogicalType::BOOLEAN, Value::BOOLEAN(true));
    const auto naming = make_shared_ptr<Naming>();
    for (const auto &open :
         ConnectionManager::Get(loader.GetDatabaseInstance()).GetConnectionList())
        naming->OnConnectionOpened(*open);
    ExtensionCallback::Register(config, naming);
    OptimizerExtension rules;
    rules.pre_optimize_function = before_optimizing;
    rules.optimize_function = after_optimizing;
    OptimizerExtension::Register(config, std::move(rules));
}

} // namespace sluice_duckdb

extern "C" {

DUCKDB_CPP_EXTENSION_ENTRY(sluice, loader)
{
    sluice_duckdb::load(loader);
}

/* Makes a dataset the table sluice_scan(key). Takes the loan. Without memory, there is no table. */
DUCKDB_EXTENSION_API void sluice_duckdb_add(uint64_t key, sluice_loan *loan)
try {
    sluice_duckdb::Table::add(key, loan);
} catch (const std::bad_alloc &) {
}

DUCKDB_EXTENSION_API void sluice_duckdb_remove(uint64_t key)
{
    sluice_duckdb::Table::remove(key);
}
}
