/* A count builds whatever has not been built, and reads no chunk but those that a window must. */
#include "cache/scan/count.h"

#include "cache/scan/driver.h"

sluice_status sl_count(sl_roster *roster, const uint32_t *columns, uint32_t count,
                       const sluice_action_options *options, uint64_t *rows, sluice_error *error)
{
    SL_ENTER(roster->dataset->cache->context, error);
    const sl_call call = sl_call_on(roster->dataset->cache->context, error);
    sl_driver *driver;
    bool done;
    SL_NEW(driver, sl_alloc(&call, sizeof *driver));
    sluice_status status = sl_driver_begin(&call, driver, roster, options, sl_whole_route(roster),
                                           (sl_visitor){.context = call.context});
    sl_action_need(&driver->action, columns, count);
    if (status == SLUICE_OK)
        status = sl_driver_run(driver, driver->action.options.threads, &done, error);
    if (rows && status == SLUICE_OK)
        *rows = driver->action.progress.rows_scanned;
    sl_driver_end(driver);
    sl_free(call.context, driver, sizeof *driver);
    return status;
}

sluice_status sluice_dataset_count(sluice_dataset *dataset, const sluice_action_options *options,
                                   uint64_t *rows, sluice_error *error)
{
    const sl_call call = sl_call_on(dataset->cache->context, error);
    sl_roster *roster;
    if (rows)
        *rows = 0;
    SL_TRY(sl_roster_for(&call, dataset, options, &roster));
    const sluice_status status = sl_count(roster, NULL, 0, options, rows, error);
    sl_roster_release(roster);
    return status;
}
