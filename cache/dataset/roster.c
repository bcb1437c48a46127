#include "cache/dataset/roster.h"

#include "cache/dataset/ledger.h"

static size_t roster_size(size_t capacity)
{
    return sizeof(sl_roster) + capacity * sizeof(sl_partition *);
}

/* Yields. */
static sluice_status create(const sl_call *call, sluice_dataset *dataset, size_t capacity,
                            sl_roster **roster)
{
    if (capacity > SLUICE_MAX_PARTITIONS)
        return SL_FAIL(call, SLUICE_LIMIT, "a dataset has at most %d partitions, not %zu",
                       SLUICE_MAX_PARTITIONS, capacity);
    sl_unlock(&dataset->cache->monitor);
    sl_roster *made = sl_alloc(call, roster_size(capacity));
    sl_lock(&dataset->cache->monitor);
    SL_NEW(*roster, made);
    made->dataset = dataset;
    made->context = call->context;
    made->capacity = capacity;
    return SLUICE_OK;
}

sluice_status sl_roster_draft(const sl_call *call, const sl_roster *old, size_t capacity,
                              sl_roster **roster)
{
    SL_TRY(create(call, old->dataset, capacity, roster));
    (*roster)->parent_serial = old->parent_serial;
    (*roster)->parent_rows_serial = old->parent_rows_serial;
    (*roster)->window = sl_window_retain(old->window);
    (*roster)->appended_rows = old->appended_rows;
    return SLUICE_OK;
}

sluice_status sl_roster_create_private(const sl_call *call, sluice_dataset *dataset,
                                       size_t capacity, sl_roster **roster)
{
    SL_TRY(create(call, dataset, capacity, roster));
    (*roster)->readers = 1;
    (*roster)->window_serial = UINT64_MAX; /* it holds back no batch that is gone */
    (*roster)->row_ids = dataset->roster->row_ids;
    return SLUICE_OK;
}

static void add(sl_roster *roster, sl_partition *partition)
{
    sl_partition_enrol(partition);
    roster->partitions[roster->count++] = partition;
    roster->sourced += !partition->is_appended;
}

void sl_roster_add(sl_roster *roster, const sl_roster *from, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        add(roster, from->partitions[i]);
}

sluice_status sl_roster_add_new(const sl_call *call, sl_roster *roster, const sl_identity *identity)
{
    sl_partition *partition;
    SL_TRY(sl_partition_create(call, roster->dataset, identity, &partition));
    add(roster, partition);
    return SLUICE_OK;
}

static void free_roster(sl_chore *chore)
{
    sl_roster *roster = SL_OWNER(chore, sl_roster, chore);
    sl_window_release(roster->window);
    sl_free(roster->context, roster, roster_size(roster->capacity));
}

static void discard(sl_roster *roster)
{
    sl_list_remove(&roster->link);
    for (size_t i = 0; i < roster->count; i++)
        sl_partition_strike_off(roster->partitions[i]);
    sl_defer(&roster->dataset->cache->monitor, &roster->chore, free_roster);
}

/* Yields. Lets a roster go if nobody needs it, and with it the rows that only it still had. */
static void settle(sl_roster *roster)
{
    sluice_dataset *dataset = roster->dataset;
    if (roster->readers > 0 || roster == dataset->roster)
        return;
    discard(roster);
    sl_ledgers_reclaim(dataset, SL_OWNER(dataset->rosters.next, sl_roster, link)->window_serial);
    sl_cache_compact(dataset->cache);
}

static void make_current(sl_roster *next, const sl_roster *old)
{
    sluice_dataset *dataset = next->dataset;
    next->serial = old->serial + 1;
    next->rows_serial = next->has_same_rows ? old->rows_serial : next->serial;
    next->window_serial = next->window == old->window ? old->window_serial : next->serial;
    next->row_ids = old->row_ids;
    if (next->renumbers_for)
        sl_row_ids_lay_out(&next->row_ids, next->renumbers_for);
    for (size_t i = 0; i < old->count; i++)
        sl_partition_set_present(old->partitions[i], false);
    bool is_all_new = next->sourced > 0;
    for (size_t i = 0; i < next->count; i++) {
        is_all_new &= i >= next->sourced || next->partitions[i]->rosters == 1;
        sl_partition_set_present(next->partitions[i], true);
    }
    sl_list_append(&dataset->rosters, &next->link);
    dataset->roster = next;
    dataset->rows_serial = next->rows_serial;
    if (is_all_new)
        sl_lineage_start_afresh(dataset);
}

sluice_status sl_roster_revise(const sl_call *call, sluice_dataset *dataset, sl_revise_fn *revise,
                               void *state)
{
    while (dataset->is_revising)
        sl_wait(&dataset->cache->monitor);
    dataset->is_revising = true;
    sl_roster *old = dataset->roster, *next = NULL;
    const sluice_status status = revise(call, state, old, &next);
    if (next && status == SLUICE_OK)
        make_current(next, old);
    dataset->is_revising = false;
    sl_wake(&dataset->cache->monitor);
    if (next)
        settle(status == SLUICE_OK ? old : next);
    return status;
}

/* Yields. Adds so many new partitions of the source. */
static sluice_status add_numbered(const sl_call *call, sl_roster *roster, size_t count)
{
    for (size_t i = 0; i < count; i++)
        SL_TRY(sl_roster_add_new(call, roster, &(sl_identity){.index = i}));
    return SLUICE_OK;
}

sluice_status sl_roster_open(const sl_call *call, sluice_dataset *dataset)
{
    const size_t count = dataset->origin.parent ? 0 : dataset->partition_count;
    sl_roster *first;
    SL_TRY(create(call, dataset, count, &first));
    const sluice_status status = add_numbered(call, first, count);
    first->renumbers_for = SL_MAX(count, 1);
    if (status == SLUICE_OK)
        make_current(first, &(sl_roster){0});
    else
        discard(first);
    return status;
}

void sl_roster_close(sluice_dataset *dataset)
{
    discard(dataset->roster);
    dataset->roster = NULL;
}

/* Any new roster of the parent's voids the row ids. Other rows void the partitions too. */
static sluice_status follow(const sl_call *call, void *state, const sl_roster *old,
                            sl_roster **next)
{
    const sl_roster *parent = state;
    const sluice_dataset *dataset = old->dataset;
    if (old->parent_serial >= parent->serial)
        return SLUICE_OK;
    const size_t count = dataset->origin.mirrors_parent ? parent->count : dataset->partition_count;
    SL_TRY(sl_roster_draft(call, old, count + old->count - old->sourced, next));
    sl_roster *roster = *next;
    roster->parent_serial = parent->serial;
    roster->parent_rows_serial = parent->rows_serial;
    roster->renumbers_for = SL_MAX(count, 1);
    roster->has_same_rows =
        old->parent_rows_serial == parent->rows_serial && !dataset->holds_row_ids;
    if (roster->has_same_rows)
        sl_roster_add(roster, old, 0, old->sourced);
    else
        SL_TRY(add_numbered(call, roster, count));
    sl_roster_add(roster, old, old->sourced, old->count);
    return SLUICE_OK;
}

/* Not locked. Leaves `*taken` as NULL if another thread has followed a later roster than `*parent`.
 * That is set to NULL if it is kept. */
static sluice_status take_under(sluice_dataset *dataset, sl_roster **parent, sl_roster **taken,
                                sluice_error *error)
{
    const sl_call call = sl_call_on(dataset->cache->context, error);
    const uint64_t serial = *parent ? (*parent)->serial : 0;
    sl_lock(&dataset->cache->monitor);
    const sluice_status status = dataset->roster->parent_serial < serial
                                     ? sl_roster_revise(&call, dataset, follow, *parent)
                                     : SLUICE_OK;
    if (status == SLUICE_OK && dataset->roster->parent_serial == serial) {
        *taken = dataset->roster;
        if (dataset->roster->readers++ == 0) {
            dataset->roster->parent = *parent;
            *parent = NULL;
        }
    }
    sl_unlock(&dataset->cache->monitor);
    return status;
}

sluice_status sl_roster_take(const sl_call *call, sluice_dataset *dataset, sl_roster **roster)
{
    *roster = NULL;
    SL_ENTER(dataset->cache->context, call->error);
    while (!*roster) {
        sl_roster *parent = NULL;
        if (dataset->origin.parent)
            SL_TRY(sl_roster_take(call, dataset->origin.parent, &parent));
        const sluice_status status = take_under(dataset, &parent, roster, call->error);
        sl_roster_release(parent);
        SL_TRY(status);
    }
    return SLUICE_OK;
}

sl_roster *sl_roster_retain(sl_roster *roster)
{
    sl_lock(&roster->dataset->cache->monitor);
    roster->readers++;
    sl_unlock(&roster->dataset->cache->monitor);
    return roster;
}

/* Returns the parent, if that is to be released in turn. */
static sl_roster *release_one(sl_roster *roster)
{
    sluice_cache *cache = roster->dataset->cache;
    sl_roster *parent = NULL;
    SL_ENTER_OR(cache->context, NULL, NULL);
    sl_lock(&cache->monitor);
    if (--roster->readers == 0) {
        parent = roster->parent;
        roster->parent = NULL;
        settle(roster);
    }
    sl_unlock(&cache->monitor);
    return parent;
}

void sl_roster_release(sl_roster *roster)
{
    while (roster)
        roster = release_one(roster);
}

bool sl_roster_lags(const sl_roster *roster)
{
    while ((roster = roster->parent))
        if (roster->rows_serial != roster->dataset->rows_serial)
            return true;
    return false;
}

uint64_t sl_roster_row_id(const sl_roster *roster, size_t index, uint64_t generation, uint64_t row)
{
    const sl_partition *partition = roster->partitions[index];
    const sl_row_address address = {index, partition->appended_before + row, generation,
                                    partition->is_appended};
    return sl_row_id_pack(&roster->row_ids, address);
}

sl_row_address sl_roster_address(const sl_roster *roster, uint64_t id, bool previous)
{
    sl_row_address address = sl_row_id_unpack(&roster->row_ids, id, previous);
    if (!address.is_appended) {
        address.partition = address.partition < roster->sourced ? address.partition : roster->count;
        return address;
    }
    for (size_t low = roster->sourced, high = roster->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const sl_partition *partition = roster->partitions[middle];
        if (address.row < partition->appended_before)
            high = middle;
        else if (address.row - partition->appended_before >= partition->most_rows)
            low = middle + 1;
        else
            return (sl_row_address){.partition = middle,
                                    .row = address.row - partition->appended_before};
    }
    address.partition = roster->count;
    return address;
}
