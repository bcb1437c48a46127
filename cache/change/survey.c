#include "cache/change/survey.h"

#include "cache/change/hollow.h"
#include "cache/dataset/ledger.h"
#include "cache/scan/driver.h"

typedef struct survey {
    sl_driver driver;
    size_t partition, batch; /* the next to look at */
} survey;

static bool needs_visit(const sl_action *action, const sl_partition *partition, size_t batch)
{
    const sl_record *record = sl_edition_record(partition->current, batch);
    bool is_noted = true;
    (void)sl_ledger_rows_left(partition, batch, action->roster->window_serial, &is_noted);
    return !is_noted && record && record->keeps == SL_KEEPS_CHUNKS &&
           sl_record_covers(record, action->columns);
}

static sluice_status pick(const sl_call *call, void *state, size_t *partition, size_t *batch)
{
    survey *self = state;
    const sl_action *action = &self->driver.action;
    (void)call;
    for (; self->partition < action->roster->count; self->partition++, self->batch = 0) {
        const sl_partition *each = action->roster->partitions[self->partition];
        if (!each->current || !sl_roster_may_trim(action->roster, each))
            continue;
        while (self->batch < each->current->published) {
            if (needs_visit(action, each, self->batch++)) {
                *partition = self->partition;
                *batch = self->batch - 1;
                return SLUICE_OK;
            }
        }
    }
    return SLUICE_OK;
}

static void visit_batches(const sl_call *call, sl_roster *roster)
{
    static const sluice_action_options options = {.threads = 1, .no_retain = true};
    const sl_route route = {.end_partition = roster->count, .stops_early = true};
    survey self = {0};
    const sl_visitor visitor = {.state = &self, .context = call->context};
    if (sl_driver_begin(call, &self.driver, roster, &options, route, visitor) == SLUICE_OK)
        (void)sl_driver_run_picked(&self.driver, pick, call->error);
    sl_driver_end(&self.driver);
}

static bool is_empty(const sl_roster *roster, size_t index)
{
    return index >= roster->sourced &&
           sl_ledger_is_all_gone(roster->partitions[index], roster->window_serial);
}

/* The source's partitions stay, so that they are not read again, but hold no more than a ledger. */
static sluice_status strike_off_empty(const sl_call *call, void *state, const sl_roster *old,
                                      sl_roster **next)
{
    size_t first = old->sourced;
    (void)state;
    while (first < old->count && !is_empty(old, first))
        first++;
    if (first == old->count)
        return SLUICE_OK;
    SL_TRY(sl_roster_draft(call, old, old->count, next));
    for (size_t i = 0; i < old->count; i++)
        if (!is_empty(old, i))
            sl_roster_add(*next, old, i, i + 1);
    return SLUICE_OK;
}

static void survey_all(const sl_call *call, sluice_dataset *dataset)
{
    sl_roster *roster;
    if (sl_roster_take(call, dataset, &roster) == SLUICE_OK)
        visit_batches(call, roster);
    sl_roster_release(roster);
    sl_lock(&dataset->cache->monitor);
    (void)sl_roster_revise(call, dataset, strike_off_empty, NULL);
    sl_cache_compact(dataset->cache);
    sl_unlock(&dataset->cache->monitor);
}

void sl_survey_window(sluice_dataset *dataset)
{
    sluice_error ignored;
    const sl_call call = sl_call_on(dataset->cache->context, &ignored);
    sl_roster *roster;
    survey_all(&call, dataset);
    const bool has_hollowed =
        sl_roster_take(&call, dataset, &roster) == SLUICE_OK && sl_hollow_passed(&call, roster);
    sl_roster_release(roster);
    if (has_hollowed)
        survey_all(&call, dataset);
}
