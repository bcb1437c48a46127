#include "cache/rows/window.h"

#include "columnar/query/executor/executor.h"
#include "columnar/query/filter/judge.h"
#include "columnar/query/query.h"

static size_t window_size(uint32_t capacity)
{
    return sizeof(sl_window) + capacity * sizeof(sl_cut);
}

sl_window *sl_window_retain(sl_window *window)
{
    if (window)
        atomic_fetch_add(&window->references, 1);
    return window;
}

void sl_window_release(sl_window *window)
{
    if (!window || atomic_fetch_sub(&window->references, 1) > 1)
        return;
    for (uint32_t i = 0; i < window->count; i++)
        sluice_query_release(window->cuts[i].below);
    sl_free(window->context, window, window_size(window->capacity));
}

static bool is_of_strings(const sl_condition *test)
{
    return test->left->type->storage == SL_STORE_BYTES;
}

static bool is_upper_bound(const sl_condition *test)
{
    const sl_predicate *range = &test->predicate;
    if (test->kind != SL_TERM_TEST || range->match != SL_MATCH_RANGE || range->invert)
        return false;
    return is_of_strings(test) ? range->from.size == 0 && range->to.data
                               : range->possible.low == SL_I128_MIN;
}

sluice_status sl_cut_of(const sl_call *call, const sluice_schema *schema, const sluice_query *below,
                        sl_cut *cut)
{
    SL_TRY(sl_query_expect_ready(below, call->error));
    SL_TRY(sl_schema_expect(call, below->outline.input, schema));
    const sl_condition *test = below->conditions.filter;
    if (test && test->kind == SL_TERM_COMPARE &&
        (test->left->kind == SL_TERM_RANK || test->right->kind == SL_TERM_RANK))
        return SL_FAIL(call, SLUICE_UNSUPPORTED,
                       "rows cannot be dropped by an ordered dictionary, whose order may differ "
                       "from batch to batch");
    if (!test || !is_upper_bound(test) || test->left->kind != SL_TERM_COLUMN ||
        !sl_outline_streams(&below->outline) || below->outline.limit != UINT64_MAX)
        return SL_FAIL(call, SLUICE_INVALID,
                       "rows are dropped by one filter, `column < constant`, whose constant is not "
                       "NULL");
    *cut = (sl_cut){.below = (sluice_query *)below, .column = test->left->column};
    return SLUICE_OK;
}

static bool implies(const sl_cut *cut, const sl_cut *other)
{
    const sl_condition *a = cut->below->conditions.filter, *b = other->below->conditions.filter;
    if (cut->column != other->column || cut->appended < other->appended)
        return false;
    return is_of_strings(a) ? sl_slice_compare(a->predicate.to, b->predicate.to) >= 0
                            : a->predicate.possible.high >= b->predicate.possible.high;
}

bool sl_window_implies(const sl_window *window, const sl_cut *cut)
{
    for (uint32_t i = 0; window && i < window->count; i++)
        if (implies(&window->cuts[i], cut))
            return true;
    return false;
}

static void add_cut(sl_window *window, const sl_cut *cut)
{
    window->cuts[window->count++] =
        (sl_cut){sl_query_retain(cut->below), cut->column, cut->appended};
}

sluice_status sl_window_add(const sl_call *call, const sl_window *window, const sl_cut *cut,
                            sl_window **narrower)
{
    const uint32_t count = window ? window->count : 0;
    sl_window *made;
    SL_NEW(made, sl_alloc(call, window_size(count + 1)));
    atomic_init(&made->references, 1);
    made->context = call->context;
    made->capacity = count + 1;
    for (uint32_t i = 0; i < count; i++)
        if (!implies(cut, &window->cuts[i]))
            add_cut(made, &window->cuts[i]);
    add_cut(made, cut);
    *narrower = made;
    return SLUICE_OK;
}

static sluice_status find_rows(const sl_call *call, const sl_cut *cut, const sl_view *view,
                               uint8_t *below)
{
    sluice_executor *executor;
    SL_TRY(sl_executor_create(cut->below, &executor, call->error));
    const sluice_status status = sl_executor_filter(executor, view, below, NULL, call->error);
    sluice_executor_release(executor);
    return status;
}

sluice_status sl_cut_apply(const sl_call *call, const sl_cut *cut, const sl_view *view,
                           uint32_t reach, sl_pool *pool, uint8_t **kept)
{
    SL_COMPUTING;
    const size_t size = sl_bitmap_size(view->rows);
    const sl_verdict verdict =
        sl_condition_judge(cut->below->conditions.filter, view->rows, view->stats);
    if (verdict == SL_NONE)
        return SLUICE_OK;
    if (!*kept) {
        SL_NEW(*kept, sl_pool_alloc(call, pool, size));
        sl_bits_fill(*kept, 0, view->rows, true);
    }
    if (verdict == SL_ALL) {
        sl_bits_fill(*kept, 0, reach, false);
        return SLUICE_OK;
    }
    uint8_t *below;
    SL_NEW(below, sl_pool_take(call, pool, size));
    SL_TRY(find_rows(call, cut, view, below));
    sl_bits_fill(below, reach, view->rows - reach, false);
    for (size_t i = 0; i < size; i++)
        (*kept)[i] &= (uint8_t)~below[i];
    return SLUICE_OK;
}
