/* Accepting what a dataset's source holds now. */
#include "cache/dataset/roster.h"

/* Yields. `*saved` is NULL unless the dataset came from a file. */
static sluice_status reopen_file(const sl_call *call, sluice_dataset *dataset, sl_saved **saved)
{
    sl_saved *old = sl_saved_retain(dataset->origin.saved);
    sl_saved *opened = NULL;
    sl_unlock(&dataset->cache->monitor);
    const sluice_status status = old ? sl_saved_reopen(call, old, &opened) : SLUICE_OK;
    sl_saved_release(old);
    sl_lock(&dataset->cache->monitor);
    *saved = status == SLUICE_OK ? opened : NULL;
    return status;
}

static sluice_status expect_no_appended(const sl_call *call, const sluice_dataset *root,
                                        const sl_saved *saved)
{
    if (saved &&
        (root->has_appended_in_file || saved->reader.header.checksum == root->saved_appended))
        return SL_FAIL(call, SLUICE_INVALID,
                       "appended rows have been saved to the dataset's own file, so a refresh "
                       "would give them twice: open the file again");
    return SLUICE_OK;
}

/* Yields. For a source that is all as it was, or else all new. `*saved` is for the caller to
 * release. */
static sluice_status refresh_whole(const sl_call *call, sluice_dataset *root, sl_saved **saved)
{
    SL_TRY(reopen_file(call, root, saved));
    SL_TRY(sl_dataset_check(call, root));
    sl_saved *old = root->origin.saved;
    const bool is_unchanged =
        *saved ? sl_saved_is_same(old, *saved) : !root->origin.kind->may_change;
    if (!is_unchanged) {
        SL_TRY(expect_no_appended(call, root, *saved));
        root->origin.saved = *saved;
        *saved = old;
    }
    sl_lineage_refresh(root, is_unchanged);
    sl_cache_compact(root->cache);
    return SLUICE_OK;
}

static sluice_status refresh_root(sluice_dataset *root, sluice_error *error)
{
    SL_ENTER(root->cache->context, error);
    const sl_call call = sl_call_on(root->cache->context, error);
    const sl_source_kind *kind = root->origin.kind;
    sl_saved *saved = NULL;
    sl_lock(&root->cache->monitor);
    const sluice_status status =
        kind->list ? kind->list(&call, root) : refresh_whole(&call, root, &saved);
    sl_unlock(&root->cache->monitor);
    sl_saved_release(saved);
    return status;
}

/* A descendant that cannot follow at once does so when it is next used. */
sluice_status sluice_dataset_refresh(sluice_dataset *dataset, sluice_error *error)
{
    SL_ENTER(dataset->cache->context, error);
    SL_TRY(refresh_root(dataset->root, error));
    const sl_call quiet = sl_call_on(dataset->cache->context, NULL);
    sl_roster *roster;
    if (sl_roster_take(&quiet, dataset, &roster) == SLUICE_OK)
        sl_roster_release(roster);
    sl_lock(&dataset->cache->monitor);
    (void)sl_lineage_follow(dataset);
    sl_unlock(&dataset->cache->monitor);
    return SLUICE_OK;
}
