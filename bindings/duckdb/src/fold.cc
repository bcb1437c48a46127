/* The tree is folded from its scans upwards, for as long as Sluice can take each operator. What was
 * folded then becomes one sluice_query, under a projection that computes the old columns. */
#include "fold.h"

#include "filters.h"
#include "result.h"
#include "scan.h"
#include "translate.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/list.hpp>
#include <duckdb/storage/buffer_manager.hpp>

namespace sluice_duckdb
{

/* Inlining projections can double an expression at each level. */
constexpr idx_t MOST_NODES = 10000;
/* DuckDB makes a join of an IN with so many operands. */
constexpr idx_t LONG_IN = 6;
/* Sluice cannot spill, so it takes what is likely to fit this share of DuckDB's memory limit. */
constexpr double MEMORY_SHARE = 0.25, BYTES_PER_STATE = 32;

/* Whether DuckDB's own rules would make other operators of it. */
static bool is_urgent(const Expression &node)
{
    if (node.GetExpressionClass() == ExpressionClass::BOUND_AGGREGATE)
        return node.Cast<BoundAggregateExpression>().IsDistinct();
    return node.GetExpressionClass() == ExpressionClass::BOUND_OPERATOR &&
           node.Cast<BoundOperatorExpression>().GetChildren().size() >= LONG_IN;
}

/* An operator's rows, as a plan and a term over its last stage's input for each column. */
struct Folded {
    Plan plan;
    column_binding_map_t<Term> columns;
    bool is_urgent = false;
};

class Folder
{
  public:
    Folder(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root, bool is_early)
        : context(input.context), binder(input.optimizer.binder), root(root), is_early(is_early)
    {
    }

    void run()
    {
        if (const auto folded = visit(root))
            replace(root, *folded);
    }

  private:
    /* Returns the operator folded, or else replaces what is folded below it. */
    optional<Folded> visit(unique_ptr<LogicalOperator> &op)
    {
        if (LogicalGet *const get = as_scan(*op))
            return of_scan(*get);
        for (auto &child : op->children) {
            const auto below = visit(child);
            if (!below)
                continue;
            auto folded = op->children.size() == 1 ? absorb(*op, *below) : nullopt;
            /* These two stay: Sluice only leaves out the rows that they would. */
            const bool stays = op->type == LogicalOperatorType::LOGICAL_TOP_N ||
                               op->type == LogicalOperatorType::LOGICAL_LIMIT;
            if (folded && !stays)
                return folded;
            replace(child, folded ? *folded : *below);
        }
        return nullopt;
    }

    static optional<Folded> of_scan(LogicalGet &get)
    {
        Folded folded{plan_of(get.bind_data.get()), {}};
        Plan &plan = folded.plan;
        plan.scanned = scanned_by(get);
        plan.join_filters = get.dynamic_filters;
        plan.estimated_rows = plan.snapshot->rows().count;
        for (const Conjunct &left : conjuncts_of(plan, get.table_filters, plan.scanned))
            if (!left.is_optional)
                return nullopt;
        for (idx_t i = 0; i < plan.scanned.size(); i++)
            folded.columns[{get.table_index, ProjectionIndex(i)}] =
                plan.reference_to(plan.scanned[i]);
        return folded;
    }

    optional<Folded> absorb(LogicalOperator &op, Folded folded)
    {
        try {
            switch (op.type) {
            case LogicalOperatorType::LOGICAL_PROJECTION: return project(op, std::move(folded));
            case LogicalOperatorType::LOGICAL_FILTER:
                for (const auto &condition : op.expressions)
                    add_filter(folded.plan, term_of(*condition, folded));
                break;
            case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
                aggregate(op.Cast<LogicalAggregate>(), folded);
                break;
            case LogicalOperatorType::LOGICAL_DISTINCT:
                distinct(op.Cast<LogicalDistinct>(), folded);
                break;
            case LogicalOperatorType::LOGICAL_TOP_N: top(op.Cast<LogicalTopN>(), folded); break;
            case LogicalOperatorType::LOGICAL_LIMIT: limit(op.Cast<LogicalLimit>(), folded); break;
            default: return nullopt;
            }
        } catch (const Untranslatable &) {
            return nullopt;
        }
        return folded.plan.is_sound() ? optional<Folded>(std::move(folded)) : nullopt;
    }

    /* One that tests only the keys of groups is run before they are made. */
    static void add_filter(Plan &plan, unique_ptr<Expression> term)
    {
        idx_t stage = plan.stages.size() - 1;
        for (; stage > 0 && !term->CanThrow(); stage--) {
            const vector<Term> &keys = plan.stages[stage - 1].keys;
            bool is_of_keys = !keys.empty();
            ExpressionIterator::VisitExpression<BoundReferenceExpression>(
                *term, [&](auto &column) { is_of_keys &= column.Index() < keys.size(); });
            if (!is_of_keys)
                break;
            ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
                term, [&](auto &column, auto &place) { place = keys[column.Index()]->Copy(); });
        }
        plan.stages[stage].filters.push_back(std::move(term));
    }

    /* Early on, DuckDB has yet to drop the rows and columns that a term must not fail for. */
    unique_ptr<Expression> term_of(const Expression &expression, Folded &folded)
    {
        require(!expression.IsVolatile() && !expression.HasParameter());
        auto term = expression.Copy();
        idx_t nodes = 0;
        resolve(term, folded, nodes);
        require(!is_early || !term->CanThrow());
        return term;
    }

    /* Puts terms in place of the columns, and values in place of what is constant. */
    void resolve(unique_ptr<Expression> &node, Folded &folded, idx_t &nodes)
    {
        if (node->GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
            const auto found =
                folded.columns.find(node->Cast<BoundColumnRefExpression>().Binding());
            require(found != folded.columns.end());
            node = found->second->Copy();
        }
        require(++nodes <= MOST_NODES &&
                node->GetExpressionClass() != ExpressionClass::BOUND_LAMBDA);
        Value value;
        if (!node->IsAggregate() && node->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT &&
            node->IsFoldable() && ExpressionExecutor::TryEvaluateScalar(context, *node, value))
            node = make_uniq<BoundConstantExpression>(value);
        folded.is_urgent |= is_urgent(*node);
        if (node->GetExpressionClass() != ExpressionClass::BOUND_REF)
            node->ClearAlias();
        ExpressionIterator::EnumerateChildren(
            *node, [&](unique_ptr<Expression> &child) { resolve(child, folded, nodes); });
    }

    Folded project(LogicalOperator &op, Folded folded)
    {
        column_binding_map_t<Term> columns;
        const vector<ColumnBinding> bindings = op.GetColumnBindings();
        for (idx_t i = 0; i < bindings.size(); i++)
            columns[bindings[i]] = term_of(*op.expressions[i], folded);
        folded.columns = std::move(columns);
        return folded;
    }

    /* Whether it keeps different values of its first argument apart, as DuckDB's packing does. */
    static bool is_packing(const Expression &term)
    {
        if (BoundCastExpression::IsCast(term)) {
            const auto &cast = term.Cast<BoundFunctionExpression>();
            return !BoundCastExpression::IsTryCast(cast) && term.GetReturnType().IsIntegral() &&
                   BoundCastExpression::SourceType(cast).IsIntegral();
        }
        return StringUtil::StartsWith(function_name(term), "__internal_compress") ||
               StringUtil::StartsWith(function_name(term), "__internal_decompress");
    }

    /* Moves a term to the stage's output, and leaves a reference to that in its place. */
    static void move_out(unique_ptr<Expression> &term, Stage &stage, vector<Term> &outputs)
    {
        auto reference = make_uniq<BoundReferenceExpression>(
            term->GetName(), term->GetReturnType(), stage.keys.size() + stage.aggregates.size());
        outputs.push_back(std::move(term));
        term = std::move(reference);
    }

    /* Sluice groups best by stored columns, so any packing is left to be done afterwards. */
    Term add_key(const Expression &key, Folded &folded)
    {
        auto term = term_of(key, folded);
        unique_ptr<Expression> *core = &term;
        while (is_packing(**core))
            core = &(*core)->Cast<BoundFunctionExpression>().GetChildrenMutable()[0];
        move_out(*core, folded.plan.last(), folded.plan.last().keys);
        return term;
    }

    void aggregate(LogicalAggregate &op, Folded &folded)
    {
        require(op.grouping_functions.empty() && op.grouping_sets.size() <= 1);
        require(op.grouping_sets.empty() || op.grouping_sets[0].size() == op.groups.size());
        column_binding_map_t<Term> columns;
        for (idx_t i = 0; i < op.groups.size(); i++)
            columns[{op.group_index, ProjectionIndex(i)}] = add_key(*op.groups[i], folded);
        for (idx_t i = 0; i < op.expressions.size(); i++) {
            auto term = term_of(*op.expressions[i], folded);
            move_out(term, folded.plan.last(), folded.plan.last().aggregates);
            columns[{op.aggregate_index, ProjectionIndex(i)}] = std::move(term);
        }
        end_stage(folded, std::move(columns));
    }

    void distinct(LogicalDistinct &op, Folded &folded)
    {
        require(op.distinct_type == DistinctType::DISTINCT && !op.order_by);
        column_binding_map_t<Term> columns;
        for (const auto &target : op.distinct_targets) {
            require(target->GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF);
            columns[target->Cast<BoundColumnRefExpression>().Binding()] = add_key(*target, folded);
        }
        for (const ColumnBinding &binding : op.GetColumnBindings())
            require(columns.count(binding) > 0);
        end_stage(folded, std::move(columns));
    }

    /* At most, if the keys are independent. */
    static double groups_of(const Plan &plan)
    {
        double groups = 1;
        for (const Term &key : plan.stages.back().keys) {
            ExpressionIterator::VisitExpression<BoundReferenceExpression>(*key, [&](auto &column) {
                const optional_idx origin = plan.origin(plan.stages.size() - 1, column.Index());
                groups *=
                    origin.IsValid()
                        ? double(plan.snapshot->statistics(origin.GetIndex()).distinct.count) + 1
                        : double(plan.estimated_rows);
                groups = MinValue(groups, double(plan.estimated_rows));
            });
        }
        return groups;
    }

    void require_room(double states)
    {
        const auto limit = double(BufferManager::GetBufferManager(context).GetMaxMemory());
        require(states * BYTES_PER_STATE <= limit * MEMORY_SHARE);
    }

    void end_stage(Folded &folded, column_binding_map_t<Term> columns)
    {
        Plan &plan = folded.plan;
        const Stage &stage = plan.last();
        const double groups = groups_of(plan);
        double states = groups * double(stage.keys.size() + stage.aggregates.size());
        bool grows = !stage.keys.empty();
        for (const Term &each : stage.aggregates) {
            const auto &aggregate = each->Cast<BoundAggregateExpression>();
            if (aggregate.IsDistinct() || aggregate.Function().GetName() == "median") {
                states += double(plan.estimated_rows);
                grows = true;
            }
        }
        require(stage.groups() && (!grows || plan.snapshot->rows().is_exact));
        require_room(states);
        plan.estimated_rows = idx_t(groups);
        plan.stages.emplace_back();
        folded.columns = std::move(columns);
    }

    void keep_first(Plan &plan, idx_t rows, idx_t offset)
    {
        require_room(2 * MinValue(double(rows) + double(offset), double(plan.estimated_rows)) *
                     double(plan.scanned.size()));
        plan.last().limit = rows + offset;
        plan.estimated_rows = MinValue(plan.estimated_rows, rows + offset);
    }

    /* A sort reads its rows again, which is dear unless they are cached. */
    void top(const LogicalTopN &op, Folded &folded)
    {
        require(folded.plan.stages.size() > 1 || folded.plan.snapshot->rows().is_exact);
        for (const BoundOrderByNode &key : op.orders)
            folded.plan.last().order.push_back({term_of(*key.expression, folded),
                                                key.type == OrderType::DESCENDING,
                                                key.null_order == OrderByNullType::NULLS_FIRST});
        keep_first(folded.plan, op.limit, op.offset);
    }

    /* Of groups, which may be any. A scan stops early by itself. */
    void limit(const LogicalLimit &op, Folded &folded)
    {
        require(folded.plan.stages.size() > 1 &&
                op.limit_val.Type() == LimitNodeType::CONSTANT_VALUE &&
                op.offset_val.Type() == LimitNodeType::UNSET);
        keep_first(folded.plan, op.limit_val.GetConstantValue(), 0);
    }

    unique_ptr<LogicalGet> get_of(Plan plan)
    {
        vector<LogicalType> types;
        vector<Identifier> names;
        for (const Column &column :
             columns_of(context, sluice_query_schema(plan.prepare().get()))) {
            types.push_back(column.type);
            names.push_back(column.name);
        }
        auto get = make_uniq<LogicalGet>(binder.GenerateTableIndex(),
                                         BoundTableFunction(result_function()),
                                         BoundPlan::of(context, std::move(plan)), types, names);
        for (idx_t i = 0; i < types.size(); i++)
            get->AddColumnId(i);
        get->SetEstimatedCardinality(plan_of(get->bind_data.get()).estimated_rows);
        return get;
    }

    /* A sort of the table selects only the columns that the terms need. */
    static void select_for(vector<unique_ptr<Expression>> &terms, vector<column_t> &selected)
    {
        unordered_map<column_t, idx_t> positions;
        for (auto &term : terms)
            ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
                term, [&](BoundReferenceExpression &column, unique_ptr<Expression> &) {
                    const auto entry = positions.emplace(column.Index(), selected.size());
                    if (entry.second)
                        selected.push_back(column.Index());
                    column.IndexMutable() = entry.first->second;
                });
        if (selected.empty())
            selected.push_back(COLUMN_IDENTIFIER_EMPTY);
    }

    void replace(unique_ptr<LogicalOperator> &op, const Folded &folded)
    {
        Plan plan = folded.plan;
        if ((plan.stages.size() == 1 && plan.last().order.empty()) ||
            (is_early && !folded.is_urgent))
            return;
        const vector<ColumnBinding> bindings = op->GetColumnBindings();
        vector<unique_ptr<Expression>> terms;
        for (const ColumnBinding &binding : bindings)
            terms.push_back(folded.columns.at(binding)->Copy());
        if (plan.stages.size() == 1)
            select_for(terms, plan.selected);

        auto get = get_of(std::move(plan));
        for (auto &term : terms)
            ExpressionIterator::VisitExpressionMutable<BoundReferenceExpression>(
                term, [&](BoundReferenceExpression &column, unique_ptr<Expression> &place) {
                    auto given = make_uniq<BoundColumnRefExpression>(
                        column.GetAlias(), get->returned_types[column.Index()],
                        ColumnBinding(get->table_index, ProjectionIndex(column.Index())));
                    place = BoundCastExpression::AddCastToType(context, std::move(given),
                                                               column.GetReturnType());
                });
        op = make_uniq<LogicalProjection>(binder.GenerateTableIndex(), std::move(terms));
        op->SetEstimatedCardinality(get->estimated_cardinality);
        op->children.push_back(std::move(get));
        op->ResolveOperatorTypes();

        CorrelatedColumnBindingReplacer replacer;
        replacer.AddReplacements(bindings, op->GetColumnBindings());
        replacer.VisitOperator(*root);
    }

    ClientContext &context;
    Binder &binder;
    unique_ptr<LogicalOperator> &root;
    const bool is_early;
};

static bool has_urgent(LogicalOperator &op)
{
    bool found = false;
    for (auto &expression : op.expressions)
        ExpressionIterator::EnumerateExpression(
            expression, [&](Expression &node) { found |= is_urgent(node); });
    return found || std::any_of(op.children.begin(), op.children.end(),
                                [](const auto &child) { return has_urgent(*child); });
}

void fold_early(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root)
{
    if (has_urgent(*root))
        Folder(input, root, true).run();
}

void fold(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &root)
{
    Folder(input, root, false).run();
}

} // namespace sluice_duckdb
