#include "cache/source/listing.h"

#include "columnar/base/sort.h"

#include <string.h>

typedef struct entry {
    sl_identity identity;
    size_t old; /* its place in the old roster, or SIZE_MAX if it is new or has changed */
} entry;

struct sluice_listing {
    sl_list_fn *list;
    void *state;

    sl_call call; /* writes to `error` */
    sluice_status status;
    sluice_error error;
    sl_pool pool;
    sl_buffer entries;
    uint32_t count;
    uint32_t *by_name;
};

static entry *entries_of(const sluice_listing *listing)
{
    return (entry *)listing->entries.data;
}

static sluice_status add(sluice_listing *listing, const char *name, sluice_revision revision)
{
    const sl_call *call = &listing->call;
    if (!name)
        return SL_FAIL(call, SLUICE_INVALID, "a partition's name is NULL");
    if (listing->count == SL_MOST_LISTED_PARTITIONS)
        return SL_FAIL(call, SLUICE_LIMIT, "a source may list at most %d partitions",
                       SL_MOST_LISTED_PARTITIONS);
    entry added = {{.revision = revision}, SIZE_MAX};
    SL_NEW(added.identity.name, sl_pool_copy(call, &listing->pool, name, strlen(name)));
    SL_TRY(sl_buffer_append(call, &listing->entries, &added, sizeof added));
    listing->count++;
    return SLUICE_OK;
}

sluice_status sluice_listing_add(sluice_listing *listing, const char *name,
                                 sluice_revision revision, sluice_error *error)
{
    if (listing->status == SLUICE_OK)
        listing->status = add(listing, name, revision);
    if (listing->status != SLUICE_OK && error)
        *error = listing->error;
    return listing->status;
}

static bool named_before(const void *state, uint32_t a, uint32_t b)
{
    const entry *entries = state;
    return strcmp(entries[a].identity.name, entries[b].identity.name) < 0;
}

static entry *entry_ranked(const sluice_listing *listing, uint32_t rank)
{
    return &entries_of(listing)[listing->by_name[rank]];
}

static sluice_status sort_names(const sl_call *call, sluice_listing *listing)
{
    SL_TRY(sl_sort(call, &listing->pool, listing->count, named_before, entries_of(listing),
                   &listing->by_name));
    for (uint32_t rank = 1; rank < listing->count; rank++) {
        const char *name = entry_ranked(listing, rank)->identity.name;
        if (strcmp(entry_ranked(listing, rank - 1)->identity.name, name) == 0)
            return SL_FAIL(call, SLUICE_INVALID, "the source lists partition '%.400s' twice", name);
    }
    return SLUICE_OK;
}

static entry *find(const sluice_listing *listing, const char *name)
{
    for (uint32_t low = 0, high = listing->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        entry *found = entry_ranked(listing, middle);
        const int order = strcmp(found->identity.name, name);
        if (order == 0)
            return found;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Not locked. */
static sluice_status list_and_match(const sl_call *call, sluice_listing *listing,
                                    const sl_roster *old)
{
    const sluice_status status = listing->list(call, listing->state, listing);
    if (listing->status != SLUICE_OK)
        return SL_FAIL(call, listing->status, "%s", listing->error.message);
    SL_TRY(status);
    SL_TRY(sort_names(call, listing));
    for (size_t i = 0; i < old->sourced; i++) {
        entry *listed = find(listing, old->partitions[i]->name);
        if (listed &&
            sl_revisions_are_equal(listed->identity.revision, old->partitions[i]->revision))
            listed->old = i;
    }
    return SLUICE_OK;
}

/* A source that has given other rows under one revision is not trusted with any. */
static sluice_status draft_roster(const sl_call *call, void *state, const sl_roster *old,
                                  sl_roster **next)
{
    sluice_listing *listing = state;
    sluice_dataset *dataset = old->dataset;
    SL_TRY(sl_dataset_check(call, dataset));
    sl_unlock(&dataset->cache->monitor);
    const sluice_status status = list_and_match(call, listing, old);
    sl_lock(&dataset->cache->monitor);
    SL_TRY(status);

    SL_TRY(sl_roster_draft(call, old, listing->count + old->count - old->sourced, next));
    const bool is_trusted = !dataset->lineage.torn;
    bool is_same = is_trusted && listing->count == old->sourced;
    for (uint32_t i = 0; i < listing->count; i++) {
        const entry *listed = &entries_of(listing)[i];
        is_same &= listed->old == i;
        if (is_trusted && listed->old != SIZE_MAX)
            sl_roster_add(*next, old, listed->old, listed->old + 1);
        else
            SL_TRY(sl_roster_add_new(call, *next, &listed->identity));
    }
    sl_roster_add(*next, old, old->sourced, old->count);
    (*next)->has_same_rows = is_same;
    (*next)->renumbers_for = SL_MAX(listing->count, SL_MANY_PARTITIONS);
    return SLUICE_OK;
}

sluice_status sl_relist(const sl_call *call, sluice_dataset *dataset, sl_list_fn *list, void *state)
{
    sluice_listing listing = {.list = list, .state = state};
    listing.call = sl_call_on(call->context, &listing.error);
    const sluice_status status = sl_roster_revise(call, dataset, draft_roster, &listing);
    sl_unlock(&dataset->cache->monitor);
    sl_buffer_free(call->context, &listing.entries);
    sl_pool_free(call->context, &listing.pool);
    sl_lock(&dataset->cache->monitor);
    return status;
}
