#include "plan.h"

#include "translate.h"

#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/main/client_context_state.hpp>

namespace sluice_duckdb
{

optional_idx Plan::origin(idx_t stage, idx_t column) const
{
    while (stage--) {
        const vector<Term> &keys = stages[stage].keys;
        if (column >= keys.size() || keys[column]->GetExpressionType() != ExpressionType::BOUND_REF)
            return {};
        column = keys[column]->Cast<BoundReferenceExpression>().Index();
    }
    return column;
}

unique_ptr<Expression> Plan::reference_to(column_t column) const
{
    if (IsVirtualColumn(column))
        return make_uniq<BoundConstantExpression>(Value::BOOLEAN(true));
    const Column &named = snapshot->columns()[column];
    return make_uniq<BoundReferenceExpression>(named.name, named.type, column);
}

static void add_steps(const Plan &plan, idx_t number, sluice_query *query)
{
    const Stage &stage = plan.stages[number];
    const Translator translator(plan, number, query);
    for (const Term &filter : stage.filters)
        sluice_query_filter(query, translator.value(*filter));
    for (const Term &key : stage.keys)
        sluice_query_group_by(query, "key", translator.key(*key));
    for (const Term &aggregate : stage.aggregates)
        translator.add_aggregate(aggregate->Cast<BoundAggregateExpression>());
    for (const SortKey &key : stage.order) {
        const sluice_expr value = translator.value(*key.term);
        if (key.nulls_first)
            sluice_query_sort(query, sluice_is_null(query, value), true);
        sluice_query_sort(query, value, key.descends);
    }
    if (stage.limit.IsValid())
        sluice_query_limit(query, stage.limit.GetIndex());
}

static QueryHandle build(const Plan &plan)
{
    auto first = make<QueryHandle>(sluice_query_create,
                                   sluice_dataset_schema(plan.snapshot->loan().dataset));
    sluice_query *query = first.get();
    for (idx_t i = 0; i < plan.stages.size(); i++) {
        const Stage &stage = plan.stages[i];
        if (i > 0 && (stage.groups() || !stage.filters.empty() || !stage.order.empty()))
            query = sluice_query_then(query);
        add_steps(plan, i, query);
    }
    for (const column_t column : plan.selected)
        if (IsVirtualColumn(column))
            sluice_query_select(query, "row", sluice_bool(query, true));
        else
            sluice_query_select(query, nullptr, sluice_column_at(query, column));
    return first;
}

QueryHandle Plan::prepare(const vector<column_t> &hinted) const
{
    QueryHandle query = build(*this);
    for (const column_t column : hinted)
        sluice_column_at(query.get(), column);
    call(sluice_query_prepare, query.get());
    return query;
}

bool Plan::is_sound() const
{
    Plan trial = *this;
    if (stages.size() == 1)
        trial.selected = {COLUMN_IDENTIFIER_EMPTY};
    try {
        return sluice_query_prepare(build(trial).get(), nullptr) == SLUICE_OK;
    } catch (const Untranslatable &) {
        return false;
    }
}

bool Plan::takes(const Term &filter) const
{
    Plan trial;
    trial.snapshot = snapshot;
    trial.last().filters = {filter};
    return trial.is_sound();
}

/* The plans of a connection's statement. DuckDB copies and compares plans by serializing them, for
 * which each has a number. */
class Statement : public ClientContextState
{
  public:
    static Statement &of(ClientContext &context)
    {
        return *context.registered_state->GetOrCreate<Statement>("sluice");
    }

    void QueryBegin(ClientContext &) override
    {
        QueryEnd();
    }

    void QueryEnd() override
    {
        plans.clear();
        of_tables.clear();
    }

    unique_ptr<BoundPlan> find(uint64_t id) const
    {
        const auto found = plans.find(id);
        if (found == plans.end())
            throw SerializationException("a plan over Sluice does not outlast its statement");
        auto bound = make_uniq<BoundPlan>();
        bound->plan = found->second;
        bound->id = id;
        return bound;
    }

    unordered_map<uint64_t, shared_ptr<const Plan>> plans;
    unordered_map<uint64_t, uint64_t> of_tables; /* ids, by the table's key */
    uint64_t last_id = 0;
};

unique_ptr<BoundPlan> BoundPlan::of(ClientContext &context, Plan plan)
{
    Statement &statement = Statement::of(context);
    statement.plans[++statement.last_id] = make_shared_ptr<Plan>(std::move(plan));
    return statement.find(statement.last_id);
}

unique_ptr<BoundPlan> BoundPlan::of_table(ClientContext &context, uint64_t key)
{
    Statement &statement = Statement::of(context);
    if (!statement.of_tables.count(key)) {
        Plan whole;
        whole.snapshot = make_shared_ptr<Snapshot>(Table::find(context, key));
        statement.of_tables[key] = of(context, std::move(whole))->id;
    }
    return statement.find(statement.of_tables[key]);
}

unique_ptr<FunctionData> BoundPlan::Copy() const
{
    return make_uniq<BoundPlan>(*this);
}

bool BoundPlan::Equals(const FunctionData &other) const
{
    return plan == other.Cast<BoundPlan>().plan;
}

/* A prepared statement is bound again for each run, and so takes a new snapshot. */
bool BoundPlan::SupportStatementCache() const
{
    return false;
}

static InsertionOrderPreservingMap<string> explain(TableFunctionToStringInput &input)
{
    InsertionOrderPreservingMap<string> shown;
    string prefix = "Sluice ";
    const auto show = [&](const char *what, const string &line) {
        string &lines = shown[prefix + what];
        lines += (lines.empty() ? "" : "\n") + line;
    };
    for (const Stage &stage : plan_of(input.bind_data).stages) {
        for (const Term &filter : stage.filters)
            show("Filters", filter->ToString());
        for (const Term &key : stage.keys)
            show("Groups", key->ToString());
        for (const Term &aggregate : stage.aggregates)
            show("Aggregates", aggregate->ToString());
        for (const SortKey &key : stage.order)
            show("Order", key.term->ToString() + (key.descends ? " DESC" : ""));
        if (stage.limit.IsValid())
            show("Top", to_string(stage.limit.GetIndex()));
        prefix += "Then ";
    }
    return shown;
}

void BoundPlan::equip(TableFunction &function)
{
    function.to_string = explain;
    function.serialize = [](Serializer &out, optional_ptr<FunctionData> bind_data,
                            const BoundTableFunction &) {
        out.WriteProperty(100, "plan", bind_data->Cast<BoundPlan>().id);
    };
    function.deserialize = [](Deserializer &in, BoundTableFunction &) -> unique_ptr<FunctionData> {
        return Statement::of(in.Get<ClientContext &>())
            .find(in.ReadProperty<uint64_t>(100, "plan"));
    };
}

} // namespace sluice_duckdb
