#include "runtime.h"

#include "translate.h"

namespace sluice_duckdb
{

Run::Run(ClientContext &context, Plan plan)
    : plan(std::move(plan)), action(this->plan.snapshot->action(context))
{
}

bool Run::add(const Conjunct &filter)
{
    if (filter.term->CanThrow() || !plan.takes(filter.term)) {
        add_hint(filter);
        return false;
    }
    plan.stages[0].filters.push_back(filter.term);
    return true;
}

void Run::add_hint(const Conjunct &filter)
{
    const Column &column = plan.snapshot->columns()[filter.column];
    if (!column.is_native || !filter.is_call_on_column())
        return;
    if (function_name(*filter.term) == DynamicFilterScalarFun::NAME) {
        if (const auto shared = filter.bind_data().Cast<DynamicFilterFunctionData>().filter_data)
            bars.push_back({filter.column, shared, Value()});
    } else if (auto join = JoinFilter::of(filter, column)) {
        joins.push_back(std::move(*join));
    }
}

void Run::start()
{
    vector<column_t> hinted;
    for (const JoinFilter &each : joins)
        hinted.push_back(each.column);
    for (const Bar &each : bars)
        hinted.push_back(each.column);
    query = plan.prepare(hinted);
    handle = make<ScanHandle>(sluice_scan_open, plan.snapshot->loan().dataset, query.get(),
                              action.options());
    if (hinted.empty())
        return;
    hints = make<HintsHandle>(sluice_hints_create, query.get());
    call(sluice_scan_restrict, scan(), nullptr, nullptr, hints.get());
    for (JoinFilter &each : joins)
        each.tell(*plan.snapshot, hints.get());
}

static void add_bound(sluice_hints *hints, column_t column, const Value &bound, bool is_upper)
{
    Vector held(bound, count_t(1));
    const void *value = ConstantVector::GetData(held);
    sluice_slice slice;
    hugeint_t digits; /* its first bytes are any narrower decimal's */
    if (bound.type().InternalType() == PhysicalType::VARCHAR) {
        slice = {StringValue::Get(bound).data(), StringValue::Get(bound).size()};
        value = &slice;
    } else if (bound.type().id() == LogicalTypeId::DECIMAL) {
        digits = IntegralValue::Get(bound);
        value = &digits;
    }
    sluice_hint hint = SLUICE_INIT(sluice_hint);
    hint.column = column;
    (is_upper ? hint.high : hint.low) = value;
    sluice_hints_add(hints, &hint, nullptr);
}

void Run::follow_top_k()
{
    const unique_lock<mutex> guard(bars_lock, std::try_to_lock);
    for (idx_t i = 0; guard && i < bars.size(); i++) {
        Bar &bar = bars[i];
        if (!bar.shared->initialized)
            continue;
        std::shared_lock<annotated_shared_mutex> reading(bar.shared->lock);
        const Value &now = bar.shared->constant;
        if (now.IsNull() || now.type() != plan.snapshot->columns()[bar.column].type ||
            (!bar.told.IsNull() && bar.told == now))
            continue;
        bar.told = now;
        const ExpressionType test = bar.shared->comparison_type;
        add_bound(hints.get(), bar.column, now,
                  test == ExpressionType::COMPARE_LESSTHAN ||
                      test == ExpressionType::COMPARE_LESSTHANOREQUALTO);
    }
}

double Run::progress() const
{
    const sluice_estimate rows = plan.snapshot->rows();
    if (!rows.is_exact || rows.count == 0)
        return -1;
    return MinValue(100.0, 100.0 * double(action.rows_scanned()) / double(rows.count));
}

} // namespace sluice_duckdb
