/* An aggregation runs to its end in the first call, with an executor for each thread, which a crew
 * then merges and outputs. A projection goes through a queue, as a take does if its ids ascend. Any
 * other goes a window at a time. A sort begins as an aggregation does, which finds the ids of its
 * rows, and goes on as such a take. */
#include "cache/scan/scan.h"

#include "cache/scan/crew.h"
#include "cache/scan/queue.h"
#include "cache/scan/scout.h"
#include "cache/scan/take.h"
#include "columnar/query/executor/pull.h"
#include "columnar/query/hint/hints.h"
#include "columnar/query/order/order.h"

/* A scan is read in one way, which the first call decides. */
typedef enum manner { UNREAD, BY_ARRAYS, BY_STEPS, BY_READERS } manner;

/* Visitors use the members down to `orders`. The rest belong to the thread that reads the scan. */
struct sluice_scan {
    sl_driver driver;
    sluice_query *query;
    const sl_outline *outline;
    atomic_size_t references; /* the host's, and its readers' */
    _Atomic manner manner;
    sl_restriction restriction; /* without a place */
    uint64_t rows_left; /* under a projection's limit, which one thread at a time works on */
    bool is_take;
    bool is_scouting;                  /* a sort is reading one batch ahead of the others */
    uint64_t scouted_id, scouted_rows; /* that batch's, which may be split before the others come */
    sl_queue queue;
    sl_take take;
    sl_reads reads;
    pthread_mutex_t orders_lock; /* guards the next */
    sl_orders orders;            /* that any executor has met, since they must all agree */

    /* Reads on, until there may be output or the scan is `finished`. */
    sluice_status (*advance)(const sl_call *call, sluice_scan *scan);
    bool finished;
    sluice_executor *executor; /* that has the output, unless the queue does */
    sl_crew crew;              /* which has the first of it, if it is not empty */
    sluice_status status;      /* the first failure, which every later call repeats */
    sluice_error error;

    uint32_t columns_read[]; /* for explain; followed by the flags of `reads` */
};

/* The query's, which gives the scan its memory. */
static sluice_context *context_of(const sluice_scan *scan)
{
    return scan->outline->input->context;
}

static sluice_context *gate_of(const sluice_scan *scan)
{
    return scan->driver.action.dataset->cache->context;
}

static size_t scan_size(const sl_outline *outline)
{
    return sizeof(sluice_scan) + outline->column_count * sizeof(uint32_t) +
           outline->input->root.child_count * sizeof(bool);
}

static bool stops_early(const sl_outline *outline)
{
    return sl_outline_streams(outline) && outline->limit != UINT64_MAX;
}

static sluice_status check_orders(sluice_scan *scan, const sluice_executor *executor,
                                  sluice_error *error)
{
    const sl_orders *met = sl_executor_orders(executor);
    if (met->count == 0)
        return SLUICE_OK;
    const sl_call call = sl_call_on(context_of(scan), error);
    pthread_mutex_lock(&scan->orders_lock);
    const sluice_status status = sl_orders_merge(&call, &scan->orders, met);
    pthread_mutex_unlock(&scan->orders_lock);
    return status;
}

/* Gives the batch to the thread's own, which is a reader or an executor. */
static sluice_status add_batch(sluice_scan *scan, const sl_visit *visit, sl_tally *tally)
{
    const sl_view *view = &visit->view;
    sluice_reader *reader = scan->manner == BY_READERS ? *visit->own : NULL;
    sluice_executor *executor = reader ? sl_pull_executor(reader) : *visit->own;
    sl_narrowing narrowing;
    sl_restriction restriction = scan->restriction;
    if (visit->kept && scan->is_take)
        SL_TRY(sl_take_check_kept(&scan->take, visit));
    sl_visit_narrow(visit, &restriction, &narrowing);
    restriction.place = (sluice_place){visit->partition, visit->batch, visit->first_row,
                                       view->first_row_id, view->rows};
    const sl_tally before = sl_executor_tally(executor);
    if (stops_early(scan->outline))
        sl_executor_lower_limit(executor, scan->rows_left);
    SL_TRY(reader ? sl_pull_from(visit->call, reader, view, &restriction)
                  : sl_executor_add(visit->call, executor, view, &restriction));
    const sl_tally after = sl_executor_tally(executor);
    *tally = (sl_tally){
        .batches = after.batches - before.batches,
        .batches_skipped = after.batches_skipped - before.batches_skipped,
        .vectors = after.vectors - before.vectors,
        .vectors_skipped = after.vectors_skipped - before.vectors_skipped,
        .rows_selected = after.rows_selected - before.rows_selected,
        .strategies = after.strategies,
    };
    if (scan->is_take)
        sl_take_count(&scan->take, tally->rows_selected);
    if (stops_early(scan->outline)) {
        scan->rows_left -= SL_MIN(scan->rows_left, tally->rows_selected);
        if (scan->rows_left == 0)
            sl_driver_pause(&scan->driver);
    }
    return check_orders(scan, executor, visit->call->error);
}

static sluice_status create_executor(const sluice_scan *scan, sluice_executor **executor,
                                     sluice_error *error)
{
    SL_TRY(sl_executor_create(scan->query, executor, error));
    if (scan->driver.action.options.repeatable)
        sl_executor_make_repeatable(*executor);
    if (scan->outline->sorts)
        sl_executor_sort_by_row_ids(*executor);
    return SLUICE_OK;
}

/* A thread has an executor of its own, unless the host brought that or a reader. */
static sluice_status run_query(void *state, const sl_visit *visit, sl_tally *tally)
{
    sluice_scan *scan = state;
    if (visit->view.first_row_id - scan->scouted_id < scan->scouted_rows)
        return SLUICE_OK;
    if (!*visit->own) {
        sluice_executor *made;
        SL_TRY(create_executor(scan, &made, visit->call->error));
        *visit->own = made;
    }
    SL_TRY(add_batch(scan, visit, tally));
    if (scan->is_scouting) {
        scan->scouted_id = visit->view.first_row_id;
        scan->scouted_rows = visit->view.rows;
    }
    const bool has_output =
        scan->manner == BY_ARRAYS && sl_outline_streams(scan->outline) && tally->rows_selected > 0;
    return has_output ? sl_queue_collect(&scan->queue, visit, tally->rows_selected) : SLUICE_OK;
}

/* Shows every batch to the threads' executors, and makes those one. */
static sluice_status read_all(const sl_call *call, sluice_scan *scan)
{
    sl_driver *driver = &scan->driver;
    SL_TRY(sl_driver_run(driver, driver->action.options.threads, &scan->finished, call->error));
    SL_TRY(sl_crew_merge(call, &scan->crew, driver, &scan->executor));
    return scan->executor ? SLUICE_OK : create_executor(scan, &scan->executor, call->error);
}

static sluice_status aggregate(const sl_call *call, sluice_scan *scan)
{
    SL_TRY(read_all(call, scan));
    SL_TRY(sluice_executor_finish(scan->executor, call->error));
    return sl_crew_start(call, &scan->crew, scan->executor, scan->driver.action.options.threads);
}

static sluice_status take_sorted(const sl_call *call, sluice_scan *scan)
{
    SL_TRY(sl_take_next(call, &scan->take, &scan->finished));
    return scan->finished ? sluice_executor_finish(scan->executor, call->error) : SLUICE_OK;
}

static sluice_status pick_best(const sl_call *call, void *state, size_t *partition, size_t *batch)
{
    (void)call;
    sluice_scan *scan = state;
    if (!scan->is_scouting)
        sl_scout(&scan->driver.action, scan->query, partition, batch);
    scan->is_scouting = *partition != SIZE_MAX;
    return SLUICE_OK;
}

static sluice_status sort(const sl_call *call, sluice_scan *scan)
{
    sl_buffer ids = {0};
    SL_TRY(sl_driver_run_picked(&scan->driver, pick_best, call->error));
    SL_TRY(read_all(call, scan));
    sluice_status status = sl_executor_sorted_ids(call, scan->executor, &ids);
    if (status == SLUICE_OK)
        status = sl_take_init(call, &scan->take, &scan->driver, (const uint64_t *)ids.data,
                              ids.size / sizeof(uint64_t));
    sl_buffer_free(call->context, &ids);
    SL_TRY(status);
    sl_take_in_windows(&scan->take, scan->executor, true);
    scan->advance = take_sorted;
    return take_sorted(call, scan);
}

static sluice_status project(const sl_call *call, sluice_scan *scan)
{
    const sl_driver *driver = &scan->driver;
    const uint32_t threads = driver->cursors.route.stops_early ? 1 : driver->action.options.threads;
    SL_TRY(sl_queue_fill(&scan->queue, threads, &scan->finished, call->error));
    scan->finished |= scan->rows_left == 0;
    return SLUICE_OK;
}

static sluice_status take_rows(const sl_call *call, sluice_scan *scan)
{
    return sl_take_next(call, &scan->take, &scan->finished);
}

sluice_status sl_scan_open(sl_roster *roster, const sluice_query *query,
                           const sluice_action_options *options, sl_route route,
                           sluice_scan **opened, sluice_error *error)
{
    const sl_outline *outline = sl_query_outline(query);
    const sl_call call = sl_call_on(outline->input->context, error);
    SL_ENTER(roster->dataset->cache->context, error);
    sluice_scan *scan;
    SL_NEW(scan, sl_alloc(&call, scan_size(outline)));
    atomic_init(&scan->references, 1);
    scan->query = sl_query_retain(query);
    scan->outline = outline;
    scan->rows_left = outline->limit;
    scan->reads =
        (sl_reads){.column_was_read = (bool *)(scan->columns_read + outline->column_count)};
    scan->orders_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    scan->advance = outline->aggregates ? aggregate : outline->sorts ? sort : project;

    route.in_order |= !outline->aggregates;
    route.stops_early = stops_early(outline);
    const sl_visitor visitor = {
        run_query, scan, call.context, outline->column_count, &scan->reads, outline->columns};
    const sluice_status status =
        sl_driver_begin(&call, &scan->driver, roster, options, route, visitor);
    sl_queue_init(&scan->queue, &scan->driver);
    if (status != SLUICE_OK) {
        sluice_scan_release(scan);
        return status;
    }
    if (stops_early(outline) && outline->limit == 0)
        sl_driver_pause(&scan->driver);
    *opened = scan;
    return SLUICE_OK;
}

/* Retains the host's query if it can run on the dataset. In place of NULL, it makes one for every
 * row and column. */
static sluice_status accept_query(const sluice_dataset *dataset, const sluice_query *given,
                                  sluice_query **query, sluice_error *error)
{
    if (!given) {
        SL_TRY(sluice_query_create(dataset->schema, query, error));
        return sluice_query_prepare(*query, error);
    }
    const sl_call call = sl_call_on(dataset->cache->context, error);
    SL_TRY(sl_query_expect_ready(given, error));
    *query = sl_query_retain(given);
    const sluice_schema *input = sl_query_outline(given)->input;
    return sl_schema_expect(&call, input, dataset->schema);
}

sluice_status sl_scan_open_whole(sl_roster *roster, const sluice_query *query,
                                 const sluice_action_options *options, sluice_scan **scan,
                                 sluice_error *error)
{
    sluice_query *accepted = NULL;
    sluice_status status = accept_query(roster->dataset, query, &accepted, error);
    if (status == SLUICE_OK)
        status = sl_scan_open(roster, accepted, options, sl_whole_route(roster), scan, error);
    sluice_query_release(accepted);
    return status;
}

sluice_status sluice_scan_open(sluice_dataset *dataset, const sluice_query *query,
                               const sluice_action_options *options, sluice_scan **scan,
                               sluice_error *error)
{
    const sl_call call = sl_call_on(dataset->cache->context, error);
    sl_roster *roster;
    *scan = NULL;
    SL_TRY(sl_roster_for(&call, dataset, options, &roster));
    const sluice_status status = sl_scan_open_whole(roster, query, options, scan, error);
    sl_roster_release(roster);
    return status;
}

static sluice_status begin_take(sluice_scan *scan, const uint64_t *row_ids, size_t count,
                                sluice_error *error)
{
    const sl_call call = sl_call_on(context_of(scan), error);
    if (!sl_query_only_selects(scan->query))
        return SL_FAIL(&call, SLUICE_INVALID, "the query of a take may only select");
    scan->is_take = true;
    SL_TRY(sl_take_init(&call, &scan->take, &scan->driver, row_ids, count));
    if (scan->take.ascends) {
        scan->restriction = sl_take_as_selection(&scan->take);
        return SLUICE_OK;
    }
    SL_TRY(sl_executor_create(scan->query, &scan->executor, error));
    sl_take_in_windows(&scan->take, scan->executor, false);
    scan->advance = take_rows;
    return SLUICE_OK;
}

sluice_status sl_scan_take(sl_roster *roster, const sluice_query *query, const uint64_t *row_ids,
                           size_t count, const sluice_action_options *options, sluice_scan **scan,
                           sluice_error *error)
{
    SL_TRY(sl_scan_open_whole(roster, query, options, scan, error));
    const sluice_status status = begin_take(*scan, row_ids, count, error);
    if (status != SLUICE_OK) {
        sluice_scan_release(*scan);
        *scan = NULL;
    }
    return status;
}

sluice_status sluice_dataset_take(sluice_dataset *dataset, const sluice_query *query,
                                  const uint64_t *row_ids, size_t count,
                                  const sluice_action_options *options, sluice_scan **scan,
                                  sluice_error *error)
{
    const sl_call call = sl_call_on(dataset->cache->context, error);
    sl_roster *roster;
    *scan = NULL;
    SL_TRY(sl_roster_for(&call, dataset, options, &roster));
    const sluice_status status = sl_scan_take(roster, query, row_ids, count, options, scan, error);
    sl_roster_release(roster);
    return status;
}

void sluice_scan_release(sluice_scan *scan)
{
    if (!scan || atomic_fetch_sub(&scan->references, 1) != 1)
        return;
    sluice_context *context = context_of(scan);
    sluice_query *query = scan->query;
    SL_ENTER_OR(gate_of(scan), NULL, );
    sl_queue_free(&scan->queue);
    sl_take_free(context, &scan->take);
    sl_orders_free(context, &scan->orders);
    sl_crew_free(&scan->crew);
    sluice_executor_release(scan->executor);
    for (sluice_executor *left; (left = sl_driver_take_own(&scan->driver));)
        sluice_executor_release(left);
    sl_driver_end(&scan->driver);
    sluice_hints_release(scan->restriction.hints);
    sl_free(context, scan, scan_size(scan->outline));
    sluice_query_release(query);
}

sluice_status sluice_scan_restrict(sluice_scan *scan, sluice_selector *select, void *state,
                                   sluice_hints *hints, sluice_error *error)
{
    const sl_call call = sl_call_on(context_of(scan), error);
    if (scan->is_take)
        return SL_FAIL(&call, SLUICE_INVALID, "a take gives every row that it names");
    if (scan->manner != UNREAD)
        return SL_FAIL(&call, SLUICE_INVALID, "a scan must be restricted before it is read");
    SL_TRY(sl_hints_expect(&call, hints, scan->query));
    sluice_hints *before = scan->restriction.hints;
    scan->restriction =
        (sl_restriction){.select = select, .state = state, .hints = sl_hints_retain(hints)};
    sluice_hints_release(before);
    return SLUICE_OK;
}

static sluice_status read_in(const sl_call *call, sluice_scan *scan, manner wanted)
{
    static const char *const names[] = {
        [BY_ARRAYS] = "as arrays", [BY_STEPS] = "in steps", [BY_READERS] = "by readers"};
    manner found = UNREAD;
    if (wanted != BY_ARRAYS && scan->is_take && !scan->take.ascends)
        return SL_FAIL(call, SLUICE_INVALID, "a take is read %s only if each id is above the last",
                       names[wanted]);
    if (atomic_compare_exchange_strong(&scan->manner, &found, wanted) || found == wanted)
        return SLUICE_OK;
    return SL_FAIL(call, SLUICE_INVALID, "the scan is being read %s", names[found]);
}

static sluice_status pull(const sl_call *call, sluice_scan *scan, struct ArrowArray *array)
{
    SL_TRY(read_in(call, scan, BY_ARRAYS));
    SL_ENTER(gate_of(scan), call->error);
    for (;;) {
        SL_TRY(sl_crew_next(call, &scan->crew, scan->executor, array));
        if (array->release)
            return SLUICE_OK;
        SL_TRY(scan->executor ? sluice_executor_next(scan->executor, array, call->error)
                              : sl_queue_next(&scan->queue, array, call->error));
        if (array->release || scan->finished)
            return SLUICE_OK;
        const sluice_status status = scan->advance(call, scan);
        if (status != SLUICE_OK || scan->finished)
            sl_driver_wind_down(&scan->driver);
        SL_TRY(status);
    }
}

sluice_status sluice_scan_next(sluice_scan *scan, struct ArrowArray *array, sluice_error *error)
{
    const sl_call call = sl_call_on(context_of(scan), &scan->error);
    array->release = NULL;
    if (scan->status == SLUICE_OK)
        scan->status = pull(&call, scan, array);
    if (scan->status != SLUICE_OK && error)
        *error = scan->error;
    return scan->status;
}

sluice_status sluice_scan_step(sluice_scan *scan, sluice_executor *executor, bool *done,
                               sluice_error *error)
{
    const sl_call call = sl_call_on(context_of(scan), error);
    *done = false;
    SL_ENTER(gate_of(scan), error);
    if (!executor || sl_executor_query(executor) != scan->query)
        return SL_FAIL(&call, SLUICE_INVALID, "the executor is not of the scan's query");
    SL_TRY(read_in(&call, scan, BY_STEPS));
    if (scan->driver.action.options.repeatable)
        sl_executor_make_repeatable(executor);
    return sl_driver_step(&scan->driver, executor, done, error);
}

static sluice_status step_reader(void *state, sluice_reader *reader, bool *done,
                                 sluice_error *error)
{
    sluice_scan *scan = state;
    SL_ENTER(gate_of(scan), error);
    return sl_driver_step(&scan->driver, reader, done, error);
}

static void release_for_reader(void *scan)
{
    sluice_scan_release(scan);
}

sluice_status sluice_scan_reader(sluice_scan *scan, sluice_reader **reader, sluice_error *error)
{
    const sl_call call = sl_call_on(context_of(scan), error);
    SL_TRY(sl_pull_create(scan->query, (sl_supplier){step_reader, release_for_reader, scan}, reader,
                          error));
    atomic_fetch_add(&scan->references, 1);
    const sluice_status status = read_in(&call, scan, BY_READERS);
    if (status != SLUICE_OK) {
        sluice_reader_release(*reader);
        *reader = NULL;
    }
    return status;
}

const sluice_explanation *sluice_scan_explain(sluice_scan *scan)
{
    scan->reads.explanation.sorting = sl_query_sorting(scan->query);
    return sl_reads_explain(&scan->reads, scan->outline, scan->columns_read);
}

const sluice_schema *sl_scan_schema(const sluice_scan *scan)
{
    return sluice_query_schema(scan->query);
}

sluice_error *sl_scan_error(sluice_scan *scan)
{
    return &scan->error;
}
