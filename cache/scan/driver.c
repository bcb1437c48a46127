#include "cache/scan/driver.h"

#include "cache/base/os.h"
#include "cache/build/sharing.h"

enum {
    SCRATCH_TO_ENCODE = 4 * SLUICE_BATCH_BYTES, /* the largest column */
    BATCHES_TO_BUILD = 4,                       /* of scratch for one thread, besides that */
    BATCHES_TO_SCAN = 2,
    COLUMN_BYTES = 16 * SLUICE_BATCH_ROWS, /* a guess, for a batch that must match another */
    HIRE_AFTER_NS = 50000 /* about what a thread costs to start, so a short run never pays that */
};

/* What one thread works with. It is kept for the next run or step, on whichever thread. */
typedef struct thread {
    sl_link link;
    sl_driver *driver;
    bool working, joinable;
    pthread_t handle;

    sl_worker worker;
    sl_batch_builder builder;
    sl_claim claim;
    void *own;
    sl_fetched fetched[];
} thread;

static sluice_context *context_of(const sl_driver *driver)
{
    return driver->action.dataset->cache->context;
}

static size_t thread_size(const sl_driver *driver)
{
    return sizeof(thread) + SL_MAX(driver->visitor.columns, 1) * sizeof(sl_fetched);
}

sluice_status sl_driver_begin(const sl_call *call, sl_driver *driver, sl_roster *roster,
                              const sluice_action_options *options, sl_route route,
                              sl_visitor visitor)
{
    *driver = (sl_driver){.visitor = visitor};
    const sluice_status status = sl_action_begin(call, &driver->action, roster, options);
    sl_action_need(&driver->action, visitor.named, visitor.columns);
    sl_cursors_init(&driver->cursors, &driver->action, route);
    sl_list_init(&driver->threads);
    sl_list_init(&driver->spare_drafts);
    return status;
}

void *sl_driver_take_own(sl_driver *driver)
{
    for (sl_link *at = driver->threads.next; at != &driver->threads; at = at->next) {
        thread *each = SL_OWNER(at, thread, link);
        void *own = each->own;
        each->own = NULL;
        if (own)
            return own;
    }
    return NULL;
}

void sl_driver_follow(sl_driver *driver, sl_pick_fn *guide, void *state)
{
    driver->guide = guide;
    driver->guide_state = state;
    driver->cursors.route.stops_early = true;
}

void sl_driver_turn_to_picking(sl_driver *driver, sl_visit_fn *visit, void *state)
{
    driver->visitor.visit = visit;
    driver->visitor.state = state;
    driver->cursors.route.stops_early = true;
}

void sl_driver_shed(sl_driver *driver)
{
    for (sl_link *at = driver->threads.next; at != &driver->threads; at = at->next) {
        thread *each = SL_OWNER(at, thread, link);
        sl_batch_builder_free(&each->builder);
        sl_loader_free(driver->visitor.context, &each->worker.loader);
    }
}

void sl_driver_wind_down(sl_driver *driver)
{
    sl_lock(driver->action.monitor);
    sl_cursors_close(&driver->cursors);
    sl_unlock(driver->action.monitor);
    sl_driver_shed(driver);
}

void sl_driver_end(sl_driver *driver)
{
    sl_driver_wind_down(driver);
    sl_cursors_free(&driver->cursors);
    for (sl_link *link; (link = sl_list_pop(&driver->threads));)
        sl_free(context_of(driver), SL_OWNER(link, thread, link), thread_size(driver));
    sl_action_end(&driver->action);
}

void sl_driver_pause(sl_driver *driver)
{
    driver->paused = true;
}

/* Yields. NULL, with the message written, if there is no memory for another. */
static thread *employ(sl_driver *driver, sluice_error *error)
{
    for (sl_link *at = driver->threads.next; at != &driver->threads; at = at->next) {
        thread *each = SL_OWNER(at, thread, link);
        if (!each->working && !each->joinable) {
            each->working = true;
            return each;
        }
    }
    const sl_call call = sl_call_on(context_of(driver), error);
    sl_unlock(driver->action.monitor);
    thread *made = sl_alloc(&call, thread_size(driver));
    sl_lock(driver->action.monitor);
    if (!made)
        return NULL;
    made->driver = driver;
    made->working = true;
    sl_worker_init(&made->worker, &driver->action, driver->visitor.context);
    made->builder = (sl_batch_builder){.worker = &made->worker, .spares = &driver->spare_drafts};
    sl_list_append(&driver->threads, &made->link);
    return made;
}

/* Takes the lock, and makes the caller's thread a leader. NULL, without the lock, as for employ. */
static thread *begin_leading(sl_driver *driver, sluice_error *error)
{
    sl_lock(driver->action.monitor);
    thread *leader = employ(driver, error);
    if (leader)
        sl_worker_lead(&leader->worker);
    else
        sl_unlock(driver->action.monitor);
    return leader;
}

/* Lets go of the lock, and gives the action's status. */
static sluice_status end_leading(thread *leader, sluice_error *error)
{
    sl_driver *driver = leader->driver;
    const sluice_status status = sl_worker_resign(&leader->worker, error);
    leader->working = false;
    if (status != SLUICE_OK)
        sl_cursors_close(&driver->cursors);
    sl_unlock(driver->action.monitor);
    return status;
}

/* Yields. */
static sluice_status visit_claim(thread *self, void **own)
{
    return sl_visit_claim(&self->claim, &self->builder, &self->driver->visitor, own, self->fetched);
}

/* Yields. At the end, it leaves the claim without a cursor, and closes the last one. */
static sluice_status claim_picked(thread *self, sl_pick_fn *pick, void *state)
{
    sl_cursors *cursors = &self->driver->cursors;
    size_t partition = SIZE_MAX, batch;
    self->claim.cursor = NULL;
    SL_TRY(pick(&self->worker.call, state, &partition, &batch));
    if (partition != SIZE_MAX)
        return sl_claim_batch(cursors, &self->worker.call, partition, batch, &self->claim);
    sl_cursors_close(cursors);
    return SLUICE_OK;
}

/* Yields. Visits the next batch, or returns false if there is none or the action has failed. */
static bool step(thread *self, void **own)
{
    sl_driver *driver = self->driver;
    while (driver->action.status == SLUICE_OK) {
        if (sl_sharing_begin(&self->worker, false))
            sl_sharing_help(&self->worker);
        const sluice_status status =
            driver->guide ? claim_picked(self, driver->guide, driver->guide_state)
                          : sl_claim_next(&driver->cursors, &self->worker.call, &self->claim);
        if (sl_worker_fail(&self->worker, status) != SLUICE_OK || !self->claim.cursor)
            return false;
        if (visit_claim(self, own) == SLUICE_OK && !self->claim.past_end && !self->claim.is_gone)
            return true;
    }
    return false;
}

static void *help(void *state)
{
    thread *self = state;
    sl_driver *driver = self->driver;
    sl_lock(driver->action.monitor);
    while (!driver->paused && step(self, &self->own))
        continue;
    self->working = false;
    driver->helpers--;
    sl_wake(driver->action.monitor);
    sl_unlock(driver->action.monitor);
    return NULL;
}

static uint64_t largest_batch(const sl_driver *driver)
{
    const sl_columns *columns = driver->action.columns;
    if (!columns)
        return sl_batch_bytes(context_of(driver), driver->action.dataset->columns);
    const uint64_t guess = SL_MAX((uint64_t)columns->count * COLUMN_BYTES, SLUICE_BATCH_BYTES);
    return SL_MIN(guess, sl_batch_bytes(context_of(driver), SLUICE_MAX_COLUMNS));
}

/* No more than the scratch limits have room for, with the largest batches and shared dictionaries.
 */
static uint32_t affordable_threads(const sl_driver *driver, uint32_t threads)
{
    const sluice_dataset *dataset = driver->action.dataset;
    const uint64_t batch = largest_batch(driver);
    const uint64_t dictionaries =
        SL_MIN(dataset->recent.weight, driver->visitor.columns * dataset->recent.heaviest);
    const uint64_t columns = SL_MAX(driver->visitor.columns, 1);
    const uint64_t to_scan =
        BATCHES_TO_SCAN * SL_MIN(batch, columns * SLUICE_BATCH_BYTES) + dictionaries;
    const uint64_t to_build = BATCHES_TO_BUILD * batch + SCRATCH_TO_ENCODE + dictionaries;
    const uint64_t scanners = sl_scratch_room(driver->visitor.context) / to_scan;
    const uint64_t builders = sl_cursors_will_build(&driver->cursors)
                                  ? sl_scratch_room(context_of(driver)) / to_build
                                  : threads;
    return (uint32_t)SL_MIN(threads, SL_MIN(scanners, builders));
}

/* Yields. Helpers that cannot be had are done without. */
static void hire_helpers(sl_driver *driver, uint32_t threads)
{
    driver->has_hired = true;
    for (uint32_t i = affordable_threads(driver, threads); i > 1; i--) {
        thread *helper = employ(driver, NULL);
        if (!helper)
            return;
        driver->helpers++;
        helper->joinable = true;
        sl_unlock(driver->action.monitor);
        const bool started = sl_os_start(&helper->handle, help, helper);
        sl_lock(driver->action.monitor);
        if (!started) {
            driver->helpers--;
            helper->working = helper->joinable = false;
            return;
        }
    }
}

/* Not locked. */
static void join_helpers(sl_driver *driver)
{
    for (sl_link *at = driver->threads.next; at != &driver->threads; at = at->next) {
        thread *each = SL_OWNER(at, thread, link);
        if (each->joinable)
            pthread_join(each->handle, NULL);
        each->joinable = false;
    }
}

/* Yields. True if there are no batches left. */
static bool lead_run(thread *leader, uint32_t threads)
{
    sl_driver *driver = leader->driver;
    bool may_hire = threads > 1;
    bool worth_hiring = driver->has_hired || sl_cursors_will_build(&driver->cursors);
    const uint64_t start = may_hire ? sl_os_now() : 0;
    while (!driver->paused) {
        if (may_hire && worth_hiring) {
            hire_helpers(driver, threads);
            may_hire = false;
        }
        if (!step(leader, &leader->own))
            return true;
        if (leader->worker.was_busy) {
            (void)sl_worker_poll(&leader->worker);
            worth_hiring = may_hire && sl_os_now() - start > HIRE_AFTER_NS;
        }
    }
    return false;
}

/* Yields. Shares what the action has left of a window, once its route has come to the dataset's
 * end. Helpers find no batch to claim, and only join in that. */
static void share_rest(thread *leader, uint32_t threads)
{
    sl_driver *driver = leader->driver;
    const sl_cursors *cursors = &driver->cursors;
    if (driver->guide || !sl_list_is_empty(&cursors->open) ||
        cursors->route.end_partition < driver->action.roster->count)
        return;
    for (uint32_t columns; (columns = sl_sharing_begin(&leader->worker, true));) {
        if (SL_MIN(threads, columns) > 1)
            hire_helpers(driver, SL_MIN(threads, columns));
        sl_sharing_help(&leader->worker);
        while (driver->helpers > 0)
            sl_wait(driver->action.monitor);
    }
}

sluice_status sl_driver_run(sl_driver *driver, uint32_t threads, bool *done, sluice_error *error)
{
    thread *leader;
    SL_NEW(leader, begin_leading(driver, error));
    *done = lead_run(leader, threads);
    while (driver->helpers > 0)
        (void)sl_cursors_wait(&driver->cursors, &leader->builder);
    driver->paused = false;
    if (*done) {
        share_rest(leader, threads);
        (void)sl_worker_poll(&leader->worker);
    }
    const sluice_status status = end_leading(leader, error);
    join_helpers(driver);
    return status;
}

/* Yields. Each batch decides whether the next is needed, so there is one step at a time. */
static bool step_in_turn(thread *self, void **own)
{
    sl_driver *driver = self->driver;
    while (driver->stepping && driver->action.status == SLUICE_OK)
        sl_wait(driver->action.monitor);
    if (driver->paused || driver->action.status != SLUICE_OK)
        return false;
    driver->stepping = true;
    const bool stepped = step(self, own);
    driver->stepping = false;
    if (driver->paused)
        sl_cursors_close(&driver->cursors);
    sl_wake(driver->action.monitor);
    return stepped;
}

sluice_status sl_driver_step(sl_driver *driver, void *own, bool *done, sluice_error *error)
{
    thread *self;
    SL_NEW(self, begin_leading(driver, error));
    *done = !(driver->cursors.route.stops_early ? step_in_turn(self, &own) : step(self, &own));
    if (*done)
        share_rest(self, 1);
    if (self->worker.was_busy || *done)
        (void)sl_worker_poll(&self->worker);
    return end_leading(self, error);
}

/* Yields. */
static sluice_status visit_picked(thread *self, sl_pick_fn *pick)
{
    for (;;) {
        SL_TRY(claim_picked(self, pick, self->driver->visitor.state));
        if (!self->claim.cursor)
            return SLUICE_OK;
        SL_TRY(visit_claim(self, &self->own));
        SL_TRY(sl_worker_poll(&self->worker));
    }
}

sluice_status sl_driver_run_picked(sl_driver *driver, sl_pick_fn *pick, sluice_error *error)
{
    thread *self;
    SL_NEW(self, begin_leading(driver, error));
    if (driver->action.status == SLUICE_OK)
        (void)sl_worker_fail(&self->worker, visit_picked(self, pick));
    sl_cursors_close(&driver->cursors);
    return end_leading(self, error);
}
