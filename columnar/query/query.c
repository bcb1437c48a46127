/* A query's life, and the steps that give it a result. */
#include "columnar/query/query.h"

#include "columnar/query/expression/logic.h"
#include "columnar/query/filter/judge.h"
#include "columnar/query/function/step/fit.h"
#include "columnar/query/metadata.h"
#include "columnar/query/order/order.h"
#include "columnar/query/result/result.h"

sluice_status sluice_query_create(const sluice_schema *schema, sluice_query **query,
                                  sluice_error *error)
{
    const sl_call call = sl_call_on(schema->context, error);
    SL_NEW(*query, sl_alloc(&call, sizeof **query));
    sluice_query *made = *query;
    atomic_init(&made->references, 1);
    atomic_init(&made->has_late_step, false);
    sl_lender_init(&made->lender);
    made->input = sl_schema_retain(schema);
    made->source.columns = schema->root.child_count;
    sl_builder_init(&made->builder, schema);
    made->outline = (sl_outline){.input = schema, .limit = UINT64_MAX};
    return SLUICE_OK;
}

sluice_status sluice_query_create_in(sluice_context *pool, const sluice_schema *schema,
                                     sluice_query **query, sluice_error *error)
{
    const sl_call call = sl_call_on(pool ? pool : schema->context, error);
    sluice_schema *adopted;
    *query = NULL;
    SL_TRY(sl_schema_adopt(&call, schema, &adopted));
    const sluice_status status = sluice_query_create(adopted, query, error);
    sluice_schema_release(adopted);
    return status;
}

sluice_query *sl_query_retain(const sluice_query *query)
{
    sluice_query *shared = (sluice_query *)query;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void sluice_query_release(sluice_query *query)
{
    if (!query || atomic_fetch_sub(&query->references, 1) != 1)
        return;
    sluice_schema *input = query->input;
    sluice_context *context = input->context;
    sluice_query_release(query->next);
    sl_buffer_free(context, &query->sort.keys);
    sl_buffer_free(context, &query->selections.buffer);
    sluice_schema_release(query->schema);
    sl_aggregate_plan_free(context, &query->aggregation);
    sl_lender_free(&query->lender);
    sl_builder_free(&query->builder);
    sl_free(context, query, sizeof *query);
    sluice_schema_release(input);
}

bool sl_query_accepts(sluice_query *query, const sluice_expr *operands, size_t count)
{
    if (!query)
        return false;
    if (query->is_prepared) {
        atomic_store(&query->has_late_step, true);
        return false;
    }
    if (query->next)
        return SL_REFUSE(&query->builder, SLUICE_INVALID,
                         "a step was added to a query after sluice_query_then: add it to the query "
                         "that this returned");
    for (size_t i = 0; i < count; i++)
        if (!operands || !operands[i] || operands[i]->builder != &query->builder)
            return SL_REFUSE(&query->builder, SLUICE_INVALID,
                             "an expression is NULL or of another query");
    return query->builder.status == SLUICE_OK;
}

void sluice_query_filter(sluice_query *query, sluice_expr condition)
{
    SL_COMPUTING;
    if (!sl_query_accepts(query, &condition, 1))
        return;
    query->filter = query->filter
                        ? sl_term_logic(&query->builder, SL_TERM_AND, query->filter, condition)
                        : sl_term_condition(&query->builder, condition);
}

void sluice_query_limit(sluice_query *query, uint64_t rows)
{
    if (!sl_query_accepts(query, NULL, 0))
        return;
    sl_outline *outline = &query->outline;
    outline->limit = outline->offset + SL_MIN(outline->limit - outline->offset, rows);
}

void sluice_query_offset(sluice_query *query, uint64_t rows)
{
    if (!sl_query_accepts(query, NULL, 0) || !rows)
        return;
    sl_outline *outline = &query->outline;
    outline->limit = SL_MIN(outline->limit, UINT64_MAX - 1);
    outline->offset += SL_MIN(outline->limit - outline->offset, rows);
}

static const sl_type *column_of(const sl_term *value)
{
    return sl_term_is_stored(value) ? sl_term_field(value) : NULL;
}

static void add_result(sluice_query *query, sl_results *results, const char *name,
                       const sl_term *source, sl_result result)
{
    if (source->kind == SL_TERM_FIELD) /* it is NULL where its struct is */
        result.type.flags |= ARROW_FLAG_NULLABLE;
    if (sl_result_declare(&query->builder, name, source, 0, &result.type) &&
        sl_builder_note(&query->builder, sl_buffer_append(&query->builder.call, &results->buffer,
                                                          &result, sizeof result)))
        results->count++;
}

static const sl_term *accept_value(sluice_query *query, sluice_expr value)
{
    return sl_query_accepts(query, &value, 1) ? sl_term_value(&query->builder, value) : NULL;
}

/* Strings that only change their layout need no computing: they are decoded into the new one. */
static const sl_term *before_new_layout(const sl_term *value)
{
    const sl_term *before = sl_term_before_fit(value);
    const sl_type *column = column_of(before);
    return column && column->domain == SL_DOMAIN_BYTES && sl_type_wrapped(column) < 0 ? before
                                                                                      : value;
}

void sluice_query_select(sluice_query *query, const char *name, sluice_expr value)
{
    SL_COMPUTING;
    value = accept_value(query, value);
    if (value)
        add_result(query, &query->selections, name, value,
                   (sl_result){.value = before_new_layout(value),
                               .type = *(column_of(value) ? column_of(value) : value->type)});
}

void sluice_query_select_encoded(sluice_query *query, const char *name, sluice_expr column)
{
    SL_COMPUTING;
    column = accept_value(query, column);
    if (column && (!column_of(column) || column->type->domain == SL_DOMAIN_NESTED))
        column = SL_REFUSE(&query->builder, SLUICE_UNSUPPORTED,
                           "%s is not a flat column, so it has no codes", sl_describe(column).text);
    sl_type *entries = column ? sl_builder_alloc(&query->builder, sizeof *entries) : NULL;
    const sl_type *indices = entries ? sl_term_type(&query->builder, "i") : NULL;
    if (!indices)
        return;
    *entries = sl_nullable(column->type);
    sl_result result = {.value = column, .type = *indices, .encoded = true};
    result.type.layout = SL_LAYOUT_DICTIONARY;
    result.type.children = entries;
    if (sl_type_ordered(column_of(column)))
        result.type.flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    sl_metadata_encode(query, column, &result.type);
    add_result(query, &query->selections, name, column, result);
}

/* A value, or the hidden column that has its ranks. */
static const sl_term *sort_key(sluice_query *query, const sl_term *value)
{
    const sl_source *source = &query->source;
    if (!source->depth || value->kind != SL_TERM_COLUMN || value->column >= source->columns ||
        !source->rank_columns[value->column])
        return value;
    return sl_term_column(&query->builder, source->rank_columns[value->column]);
}

void sluice_query_sort(sluice_query *query, sluice_expr key, bool descending)
{
    SL_COMPUTING;
    key = sl_query_accepts(query, &key, 1) ? sl_term_value(&query->builder, key) : NULL;
    if (key && !sl_domain_has_order(key->type->domain))
        key = SL_REFUSE(&query->builder, SLUICE_UNSUPPORTED, "%s cannot be a sort key",
                        sl_describe(key).text);
    if (!key)
        return;
    query->outline.sorts = true;
    sl_sort_plan_add(&query->builder, &query->sort, sort_key(query, key), descending);
}

sluice_status sl_query_result_type(sluice_query *query, uint32_t more, sl_type *table)
{
    const sl_aggregate_plan *plan = &query->aggregation;
    const sl_results *selections = &query->selections;
    const uint32_t outputs = plan->keys.count + plan->aggregates.count;
    query->outline.aggregates = outputs > 0;
    if (outputs && selections->count)
        return SL_FAIL(&query->builder.call, SLUICE_INVALID,
                       "a query cannot both select and aggregate");
    if (outputs && (query->outline.sorts || query->outline.offset))
        return SL_FAIL(
            &query->builder.call, SLUICE_INVALID,
            "a query that aggregates has no sort or offset: give those to the query that "
            "sluice_query_then returns");
    SL_TRY(sl_result_start_table(&query->builder, outputs + selections->count + more, table));
    for (uint32_t i = 0; i < plan->keys.count; i++)
        table->children[table->child_count++] = sl_outputs_at(&plan->keys, i)->type;
    for (uint32_t i = 0; i < plan->aggregates.count; i++)
        table->children[table->child_count++] = sl_outputs_at(&plan->aggregates, i)->type;
    for (uint32_t i = 0; i < selections->count; i++)
        table->children[table->child_count++] = sl_result_at(selections, i)->type;
    sl_metadata_inherit(query, table);
    return SLUICE_OK;
}

bool sl_query_select_rest(sluice_query *query)
{
    const bool has_none =
        !query->selections.count && sl_aggregate_plan_is_empty(&query->aggregation);
    for (size_t i = 0; has_none && i < query->source.columns; i++)
        sluice_query_select(query, NULL, sluice_column_at(query, i));
    return has_none;
}

const sl_outline *sl_query_outline(const sluice_query *query)
{
    return query && query->is_prepared && query->builder.status == SLUICE_OK ? &query->outline
                                                                             : NULL;
}

static bool has_late_step(const sluice_query *query)
{
    return query && (atomic_load(&query->has_late_step) || has_late_step(query->next));
}

sluice_status sl_query_expect_ready(const sluice_query *query, sluice_error *error)
{
    if (!sl_query_outline(query))
        sl_error_set(error, "the query has not been prepared");
    else if (has_late_step(query))
        sl_error_set(error, "a step was added to the query after sluice_query_prepare: "
                            "build a new query with all of its steps");
    else
        return SLUICE_OK;
    return SLUICE_INVALID;
}

const sluice_schema *sluice_query_schema(const sluice_query *query)
{
    if (!sl_query_outline(query))
        return NULL;
    return query->next ? sluice_query_schema(query->next) : query->schema;
}

const sluice_schema *sluice_query_partial_schema(const sluice_query *query)
{
    return sl_query_outline(query) ? query->aggregation.partial_schema : NULL;
}

bool sl_query_may_match(const sluice_query *query, uint32_t rows, const sl_stats *stats)
{
    const bool may_prune = !(query->input->context->disabled & SLUICE_DISABLE_PRUNING);
    return !query->conditions.filter ||
           sl_condition_judge(query->conditions.filter, rows, may_prune ? stats : NULL) != SL_NONE;
}

bool sl_query_only_selects(const sluice_query *query)
{
    return sl_outline_streams(&query->outline) && !query->conditions.filter &&
           query->outline.limit == UINT64_MAX;
}

static bool may_skip(const sluice_query *query)
{
    const sl_condition *filter = query->conditions.filter;
    return sl_sort_plan_column(&query->sort) && !(filter && filter->may_fail) &&
           !(query->input->context->disabled & SLUICE_DISABLE_PRUNING);
}

const char *sl_query_sorting(const sluice_query *query)
{
    while (query && !query->outline.sorts)
        query = query->next;
    if (!query)
        return "";
    if (query->outline.limit >= SLUICE_MAX_SORTED_ROWS)
        return "all rows";
    return may_skip(query) ? "top rows, skipping by bounds" : "top rows";
}

sl_i128 sl_query_promise(const sluice_query *query, uint32_t rows, const sl_stats *stats)
{
    const sl_sort_key *key = sl_sort_plan_column(&query->sort);
    if (!may_skip(query) || query->outline.limit > rows || stats[key->value->column].nulls == rows)
        return SL_I128_MAX;
    const sl_bounds keys = sl_stats_bounds(&stats[key->value->column]);
    return key->is_descending ? ~keys.high : keys.low;
}
