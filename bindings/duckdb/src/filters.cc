#include "filters.h"

#include "scan.h"

#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/table_filter_functions.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

namespace sluice_duckdb
{

bool Conjunct::is_call_on_column() const
{
    if (term->GetExpressionClass() != ExpressionClass::BOUND_FUNCTION)
        return false;
    const auto &call = term->Cast<BoundFunctionExpression>();
    return call.BindInfo() && !call.GetChildren().empty() &&
           call.GetChildren()[0]->GetExpressionType() == ExpressionType::BOUND_REF;
}

const FunctionData &Conjunct::bind_data() const
{
    return *term->Cast<BoundFunctionExpression>().BindInfo();
}

bool pushes_down(ClientContext &context)
{
    Value setting;
    return context.TryGetCurrentSetting("sluice_pushdown", setting) && !setting.IsNull() &&
           BooleanValue::Get(setting);
}

vector<column_t> scanned_by(const LogicalGet &get)
{
    vector<column_t> columns;
    for (const ColumnIndex &column : get.GetColumnIds())
        columns.push_back(column.GetPrimaryIndex());
    return columns;
}

static void split(const Plan &plan, const Expression &filter, column_t column, bool is_optional,
                  vector<Conjunct> &conjuncts)
{
    if (const auto wrapped = ExpressionFilter::GetOptionalFilterChild(filter))
        return split(plan, *wrapped, column, true, conjuncts);
    if (filter.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
        for (const auto &part : filter.Cast<BoundConjunctionExpression>().GetChildren())
            split(plan, *part, column, is_optional, conjuncts);
        return;
    }
    auto term = filter.Copy();
    ExpressionFilter::ReplaceExpressionRecursive(term, *plan.reference_to(column));
    conjuncts.push_back({column, std::move(term), is_optional});
}

vector<Conjunct> conjuncts_of(const Plan &plan, const TableFilterSet &filters,
                              const vector<column_t> &scanned)
{
    if (filters.HasMultiColumnFilters())
        throw InternalException("sluice_scan was given a filter on several columns");
    vector<Conjunct> conjuncts;
    for (const auto &entry : filters)
        split(plan, *entry.Filter().Cast<ExpressionFilter>().expr, scanned[entry.GetIndex()], false,
              conjuncts);
    return conjuncts;
}

/* A condition that can fail may rely on another to guard it, so Sluice takes it only with all the
 * others, and then runs it last. Returns which it took. */
static vector<bool> take(Plan &plan, const vector<Conjunct> &conjuncts, bool may_fail)
{
    vector<bool> taken;
    for (const Conjunct &each : conjuncts) {
        taken.push_back(plan.takes(each.term));
        may_fail &= taken.back() || each.is_optional;
    }
    for (idx_t i = 0; i < conjuncts.size(); i++) {
        if (conjuncts[i].term->CanThrow() && (conjuncts[i].is_optional || !may_fail))
            taken[i] = false;
        if (taken[i])
            plan.last().filters.push_back(conjuncts[i].term);
    }
    return taken;
}

/* Returns whether all that it leaves are optional. */
static bool take_table_filters(Plan &plan, LogicalGet &get)
{
    const vector<column_t> scanned = scanned_by(get);
    const vector<Conjunct> conjuncts = conjuncts_of(plan, get.table_filters, scanned);
    const vector<bool> taken = take(plan, conjuncts, true);
    bool is_complete = true;
    get.table_filters.ClearFilters();
    for (idx_t i = 0; i < conjuncts.size(); i++) {
        if (taken[i])
            continue;
        const Conjunct &left = conjuncts[i];
        const LogicalType &type = plan.snapshot->columns()[left.column].type;
        auto filter = left.term->Copy();
        ExpressionFilter::ReplaceExpressionRecursive(filter, BoundReferenceExpression(type, 0));
        if (left.is_optional)
            filter = CreateOptionalFilterExpression(std::move(filter), type);
        get.table_filters.PushFilter(get.TryGetProjectionIndex(left.column),
                                     make_uniq<ExpressionFilter>(std::move(filter)));
        is_complete &= left.is_optional;
    }
    return is_complete;
}

static void take_filter(Plan &plan, const LogicalGet &get, LogicalFilter &filter, bool may_fail)
{
    filter.SplitPredicates();
    vector<Conjunct> conjuncts;
    for (const auto &condition : filter.expressions) {
        auto term = condition->Copy();
        ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
            term, [&](BoundColumnRefExpression &column, unique_ptr<Expression> &place) {
                place = plan.reference_to(get.GetColumnIndex(column.Binding()).GetPrimaryIndex());
            });
        conjuncts.push_back({DConstants::INVALID_INDEX, std::move(term), false});
    }
    const vector<bool> taken = take(plan, conjuncts, may_fail);
    for (idx_t i = taken.size(); i--;)
        if (taken[i])
            filter.expressions.erase_at(i);
}

/* The scan takes the place of a filter that has nothing left to test. */
static void remove_filter(unique_ptr<LogicalOperator> &filter, LogicalGet &get)
{
    vector<ProjectionIndex> kept;
    for (const ColumnBinding &binding : filter->GetColumnBindings())
        kept.push_back(binding.column_index);
    get.projection_ids = std::move(kept);
    get.SetEstimatedCardinality(filter->estimated_cardinality);
    filter = std::move(filter->children[0]);
}

void push_filters(ClientContext &context, unique_ptr<LogicalOperator> &op)
{
    const bool is_filter = op->type == LogicalOperatorType::LOGICAL_FILTER;
    LogicalGet *const get = as_scan(is_filter ? *op->children[0] : *op);
    if (!get) {
        for (auto &child : op->children)
            push_filters(context, child);
        return;
    }
    Plan plan = plan_of(get->bind_data.get());
    const bool is_complete = take_table_filters(plan, *get);
    if (is_filter)
        take_filter(plan, *get, op->Cast<LogicalFilter>(), is_complete);
    get->bind_data = BoundPlan::of(context, std::move(plan));
    if (is_filter && op->expressions.empty())
        remove_filter(op, *get);
}

} // namespace sluice_duckdb
