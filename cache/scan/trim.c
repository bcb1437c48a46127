#include "cache/scan/trim.h"

typedef struct trimming {
    const sl_call *call;
    sluice_query *query; /* of every column */
    sluice_executor *executor;
    sl_draft *draft;
    sl_trimmed_fn *take;
    void *state;
} trimming;

static sluice_status flush(trimming *work)
{
    if (work->draft->directory.rows == 0)
        return SLUICE_OK;
    SL_TRY(sl_draft_encode(work->call, work->draft));
    SL_TRY(work->take(work->call, work->state, work->draft));
    sl_draft_begin(work->draft, 0, 0, 0);
    return SLUICE_OK;
}

static sluice_status add_array(trimming *work, const struct ArrowArray *array)
{
    const sl_arrival rows = {&work->draft->schema->root, array, NULL};
    for (int64_t offset = 0; offset < array->length;) {
        bool full;
        SL_TRY(sl_draft_add_rows(work->call, work->draft, &rows, &offset, &full));
        if (full)
            SL_TRY(flush(work));
    }
    return SLUICE_OK;
}

static sluice_status trim(trimming *work, const sl_visit *visit, const sluice_schema *schema)
{
    const sl_call *call = work->call;
    SL_TRY(sluice_query_create(schema, &work->query, call->error));
    SL_TRY(sluice_query_prepare(work->query, call->error));
    SL_TRY(sl_executor_create(work->query, &work->executor, call->error));
    sl_executor_make_repeatable(work->executor);
    SL_TRY(sl_executor_add(call, work->executor, &visit->view,
                           &(sl_restriction){.bits = visit->kept}));
    SL_TRY(sl_draft_create(call, schema, NULL, true, &work->draft));
    for (;;) {
        struct ArrowArray array;
        SL_TRY(sluice_executor_next(work->executor, &array, call->error));
        if (!array.release)
            return flush(work);
        const sluice_status status = add_array(work, &array);
        array.release(&array);
        SL_TRY(status);
    }
}

sluice_status sl_trim(const sl_visit *visit, const sluice_schema *schema, sl_trimmed_fn *take,
                      void *state)
{
    trimming work = {.call = visit->call, .take = take, .state = state};
    const sluice_status status = trim(&work, visit, schema);
    sl_draft_free(work.draft);
    sluice_executor_release(work.executor);
    sluice_query_release(work.query);
    return status;
}
