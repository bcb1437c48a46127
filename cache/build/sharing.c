#include "cache/build/sharing.h"

#include "cache/build/store.h"
#include "cache/dataset/dictionary.h"
#include "columnar/share/share.h"

enum {
    WINDOW = 64,        /* batches */
    REACH = 4 * WINDOW, /* earlier ones that a dictionary may have, and still grow */
    LEAST_WINDOW = 8,   /* when there is no room to wait for more */
    WAITS = 4,          /* for a batch that is being read */

    /* Appended rows may have dictionaries made anew once they are one in so many of the recent. */
    RECENT_FOR_APPENDED = 16
};

typedef enum occasion { NOT_DUE, TO_JOIN, TO_SHARE } occasion;

/* It is a user of each record, on behalf of all its workers. */
typedef struct sl_sharing {
    sluice_dataset *dataset;
    uint32_t next_column, workers;
    uint32_t first_waiting, count;
    bool only_joins;
    uint64_t weight; /* of the heaviest dictionary of each column that has been done */
    sl_record *records[REACH + WINDOW];
} sl_sharing;

/* One worker's work on one column. */
typedef struct task {
    sl_call call; /* writes to `error` */
    sluice_error error;
    sl_monitor *monitor;
    sl_loader loader;
    sl_loaded loaded;

    uint32_t column;
    uint64_t weight; /* of its heaviest dictionary */
    sl_record **job_records;
    sl_cached_dictionary *dictionary; /* that the job's chunks are to have */
    sl_record *records[REACH + WINDOW];
} task;

static sl_record *record_at(const sl_link *link)
{
    return SL_OWNER(link, sl_record, link);
}

void sl_sharing_offer(sl_record *record)
{
    if (record->keeps == SL_KEEPS_CHUNKS && record->chunk_count && !record->saved &&
        !(record->context->disabled & SLUICE_DISABLE_DICTIONARY))
        sl_list_append(&sl_record_dataset(record)->recent.waiting, &record->link);
}

void sl_sharing_offer_again(sl_record *record)
{
    for (uint32_t i = 0; record->was_offered && i < record->chunk_count; i++)
        record->chunks[i].is_settled = !sl_entry_is_absent(sl_cached_entry(&record->chunks[i]));
    record->was_offered = record->was_invited = false;
    sl_list_remove(&record->link);
    sl_sharing_offer(record);
}

/* Takes the lock, and ends the last fetch. */
static void enter(task *work)
{
    sl_loader_reset(work->call.context, &work->loader);
    sl_lock(work->monitor);
    sl_unload(&work->loaded.pins);
}

static sluice_status fetch(void *state, uint32_t i, sl_chunk_bytes *chunk)
{
    SL_CALLING_HOST; /* in any chore that falls to this thread */
    task *work = state;
    sl_record *record = work->job_records[i];
    enter(work);
    const sluice_status status = sl_load_for_query(&work->call, &work->loader, record,
                                                   &record->directory, work->column, &work->loaded);
    sl_unlock(work->monitor);
    *chunk = work->loaded.chunk;
    return status;
}

/* Yields. Stores bytes as the record's chunk is, at no cost to anything that was used after that.
 */
static sluice_status store_like(task *work, sl_record *record, const sl_entry *entry,
                                const void *data, sl_record **loose)
{
    const sl_cached_chunk *chunk = sl_record_chunk(record, work->column);
    const sl_store store = {&work->call, &work->loader.codec,
                            .previous_use = chunk && chunk->in_memory ? chunk->use.when : 0};
    return sl_store_loose(&store, record, record->level, entry, data, loose);
}

/* Yields. A change of level may have passed the place of a new dictionary already. */
static sluice_status add_dictionary(task *work, const sl_entry *entry, const void *data)
{
    sl_record *first = work->job_records[0], *loose;
    const sluice_dataset *dataset = sl_record_dataset(first);
    sl_cached_dictionary *dictionary;
    SL_TRY(store_like(work, first, entry, data, &loose));
    SL_TRY(sl_dictionary_create(&work->call, loose, work->column, &dictionary));
    sl_dictionary_release(work->dictionary);
    work->dictionary = dictionary;
    dictionary->weight =
        sl_share_weight(&dataset->schema->root.children[work->column], data, entry->size);
    work->weight = SL_MAX(work->weight, dictionary->weight);
    const bool is_wanted =
        !dataset->changing_level && sl_record_suits(dictionary->record, dataset->level);
    return is_wanted ? SLUICE_OK : SLUICE_CANCELLED;
}

static sluice_status keep_dictionary(void *state, const void *data, size_t size)
{
    SL_CALLING_HOST;
    task *work = state;
    const sl_entry entry = sl_entry_of_plain(data, size, 0);
    enter(work);
    const sluice_status status = add_dictionary(work, &entry, data);
    sl_unlock(work->monitor);
    return status;
}

/* Yields. */
static sluice_status exchange(task *work, sl_record *record, const sl_entry *entry,
                              const void *data, uint32_t encodings)
{
    sl_cached_chunk *chunk = sl_record_chunk(record, work->column);
    sl_record *loose;
    if (!chunk || record->keeps != SL_KEEPS_CHUNKS)
        return SLUICE_OK;
    SL_TRY(sl_record_reserve_dictionaries(&work->call, record));
    SL_TRY(store_like(work, record, entry, data, &loose));
    for (int waits = 0; (record->users > 1 || loose->users > 1) && waits < WAITS; waits++)
        sl_wait(work->monitor);
    if (record->users == 1 && loose->users == 1 && record->keeps == SL_KEEPS_CHUNKS &&
        !sl_record_dataset(record)->changing_level &&
        sl_record_suits(loose, sl_record_dataset(record)->level))
        sl_record_exchange(record, work->column, loose, encodings, work->dictionary);
    sl_record_abandon(loose);
    return SLUICE_OK;
}

static sluice_status keep_chunk(void *state, uint32_t i, const void *data, size_t size,
                                uint32_t encodings)
{
    SL_CALLING_HOST;
    task *work = state;
    const sl_entry entry = sl_entry_of_plain(data, size, 0);
    enter(work);
    const sluice_status status = exchange(work, work->job_records[i], &entry, data, encodings);
    sl_unlock(work->monitor);
    return status;
}

/* Lists the records that have the column's latest dictionary, or one of them if it cannot grow. */
static void list_old(const sl_sharing *sharing, task *work, sl_share_job *job)
{
    sl_cached_dictionary *latest = NULL;
    for (uint32_t i = sharing->count; !latest && i-- > 0;)
        latest = sl_record_dictionary(sharing->records[i], work->column);
    for (uint32_t i = 0; latest && i < sharing->count; i++) {
        if (sl_record_dictionary(sharing->records[i], work->column) == latest) {
            work->records[job->old++] = sharing->records[i];
            job->old_rows += sharing->records[i]->directory.rows;
        }
    }
    job->may_replace = latest && latest->references == job->old && !sharing->only_joins;
    job->count = job->old = job->may_replace ? job->old : SL_MIN(job->old, 1);
    work->dictionary = sl_dictionary_retain(latest);
    work->weight = latest ? latest->weight : 0;
}

static bool is_candidate(sl_record *record, uint32_t column)
{
    const sl_directory *directory = &record->directory;
    const sl_cached_chunk *chunk = sl_record_chunk(record, column);
    return record->keeps == SL_KEEPS_CHUNKS && chunk && !chunk->is_settled &&
           !sl_entry_is_absent(&directory->entries[column]) &&
           !sl_record_dictionary(record, column) &&
           sl_share_is_candidate(&sl_record_dataset(record)->schema->root.children[column],
                                 directory->rows, &directory->stats[column],
                                 directory->entries[column].size);
}

static void list_new(const sl_sharing *sharing, task *work, sl_share_job *job)
{
    for (uint32_t i = sharing->first_waiting; i < sharing->count; i++) {
        const bool is_wanted =
            !sharing->only_joins || (job->old && !sharing->records[i]->was_invited);
        if (is_wanted && is_candidate(sharing->records[i], work->column)) {
            work->records[job->count++] = sharing->records[i];
            job->new_rows += sharing->records[i]->directory.rows;
        }
    }
}

/* Not locked. What the old dictionary does not take may begin another. */
static void run_job(task *work, sl_share_job *job, bool only_joins)
{
    uint32_t done;
    work->job_records = work->records;
    while (job->count > SL_MAX(job->old, 1) && sl_share(&work->call, job, &done) == SLUICE_OK &&
           !only_joins) {
        work->job_records += job->old + done;
        job->count -= job->old + done;
        job->old_rows = job->old = 0;
    }
}

/* Yields. */
static void share_column(sl_sharing *sharing, task *work)
{
    sl_recent *recent = &sharing->dataset->recent;
    sl_share_job job = {.type = &sharing->dataset->schema->root.children[work->column],
                        .others_take = sharing->weight,
                        .state = work,
                        .fetch = fetch,
                        .keep_dictionary = keep_dictionary,
                        .keep_chunk = keep_chunk};
    list_old(sharing, work, &job);
    list_new(sharing, work, &job);
    if (job.count > SL_MAX(job.old, 1)) {
        sl_unlock(work->monitor);
        run_job(work, &job, sharing->only_joins);
        enter(work);
    }
    sl_dictionary_release(work->dictionary);
    sharing->weight += work->weight;
    recent->heaviest = SL_MAX(recent->heaviest, work->weight);
    recent->weight = SL_MAX(recent->weight, sharing->weight);
}

/* A window that is not full waits on, since later batches may repeat its values. */
static void finish(sl_sharing *sharing, bool is_complete)
{
    sl_recent *recent = &sharing->dataset->recent;
    const bool is_decided = sharing->count - sharing->first_waiting == WINDOW;
    const uint32_t first_kept = is_decided && sharing->count > REACH ? sharing->count - REACH : 0;
    for (uint32_t i = 0; i < sharing->count; i++) {
        sl_record *record = sharing->records[i];
        if (is_complete && is_decided && record->link.next) {
            sl_list_remove(&record->link);
            if (i >= first_kept)
                sl_list_append(&recent->decided, &record->link);
        }
        record->was_offered |= is_complete && !sharing->only_joins;
        record->was_invited |= is_complete;
        sl_record_release(record);
    }
    recent->sharing = NULL;
    sl_cache_compact(sharing->dataset->cache);
}

/* Yields. Not inlined, for its frame. */
__attribute__((noinline)) static void take_columns(const sl_action *action, sl_sharing *sharing)
{
    const sluice_dataset *dataset = sharing->dataset;
    task work = {.call = sl_call_to_evict(dataset->cache->context),
                 .monitor = action->monitor,
                 .loader.no_retain = true};
    work.call.error = &work.error;
    while (sharing->next_column < dataset->columns && action->status == SLUICE_OK &&
           dataset->level != SLUICE_NONE && !dataset->changing_level) {
        work.column = sharing->next_column++;
        share_column(sharing, &work);
    }
    sl_unlock(action->monitor);
    sl_loader_free(dataset->cache->context, &work.loader);
    sl_lock(action->monitor);
}

static uint32_t columns_left(const sluice_dataset *dataset)
{
    const sl_sharing *sharing = dataset->recent.sharing;
    return sharing ? dataset->columns - sharing->next_column : 0;
}

void sl_sharing_help(sl_worker *worker)
{
    const sl_action *action = worker->action;
    sl_sharing *sharing = action->dataset->recent.sharing;
    if (!columns_left(action->dataset) || action->options.no_retain)
        return;
    sharing->workers++;
    take_columns(action, sharing);
    if (--sharing->workers > 0)
        return;
    finish(sharing, sharing->next_column == action->dataset->columns);
    sl_unlock(action->monitor);
    sl_free(worker->call.context, sharing, sizeof *sharing);
    sl_lock(action->monitor);
}

/* Without a disk, batches that do not fit as they are would be lost before they could shrink. */
static bool is_short_of_room(const sluice_dataset *dataset)
{
    const sl_budget *budget = &sl_cache_tier(dataset->cache, dataset->level)->arena.budget;
    return !(dataset->level & SLUICE_USE_DISK) && budget->used > budget->limit / 2;
}

/* Whether the rows that have not been offered are worth going through all the recent ones for. A
 * batch of long rows counts as if it had as many as its bytes would make. */
static bool has_grown_enough(const sl_recent *recent)
{
    const sl_link *const lists[] = {&recent->decided, &recent->waiting};
    uint64_t all = 0, fresh = 0;
    for (size_t i = 0; i < SL_COUNT(lists); i++) {
        for (const sl_link *at = lists[i]->next; at != lists[i]; at = at->next) {
            const sl_record *record = record_at(at);
            const uint64_t size =
                record->is_appended ? SL_MIN(sl_appended_size(record->partition), SLUICE_BATCH_ROWS)
                                    : SLUICE_BATCH_ROWS;
            all += size;
            fresh += record->was_offered ? 0 : size;
        }
    }
    return fresh >= SL_MAX(all / RECENT_FOR_APPENDED, SLUICE_BATCH_ROWS / RECENT_FOR_APPENDED);
}

static occasion occasion_of(const sluice_dataset *dataset, bool has_ended)
{
    const sl_recent *recent = &dataset->recent;
    const sl_link *waiting = &recent->waiting;
    if (recent->sharing || dataset->changing_level || dataset->level == SLUICE_NONE ||
        sl_list_is_empty(waiting) || record_at(waiting->previous)->was_offered)
        return NOT_DUE;
    const sl_record *last = record_at(waiting->previous);
    uint32_t count = 0, fresh = 0;
    for (const sl_link *at = waiting->next; at != waiting && count < WINDOW; at = at->next) {
        count++;
        fresh += !record_at(at)->was_offered;
    }
    if (count == WINDOW)
        return TO_SHARE;
    if (!has_ended)
        return fresh >= SL_MAX(LEAST_WINDOW, count / 4) && is_short_of_room(dataset) ? TO_SHARE
                                                                                     : NOT_DUE;
    if ((count == 1 && sl_list_is_empty(&recent->decided)) || last->was_invited)
        return NOT_DUE;
    return !last->is_appended || has_grown_enough(recent) ? TO_SHARE : TO_JOIN;
}

static void list_records(sl_sharing *sharing, const sl_link *list, uint32_t most)
{
    for (const sl_link *at = list->next; at != list && most-- > 0; at = at->next)
        sharing->records[sharing->count++] = sl_record_retain(record_at(at));
}

uint32_t sl_sharing_begin(sl_worker *worker, bool has_ended)
{
    const sl_action *action = worker->action;
    sluice_dataset *dataset = action->dataset;
    if (action->options.no_retain || action->status != SLUICE_OK)
        return 0;
    if (occasion_of(dataset, has_ended) == NOT_DUE)
        return columns_left(dataset);

    const sl_call quiet = sl_call_to_evict(worker->call.context);
    sl_unlock(action->monitor);
    sl_sharing *sharing = sl_alloc(&quiet, sizeof *sharing);
    sl_lock(action->monitor);
    const occasion due = occasion_of(dataset, has_ended);
    if (sharing && due != NOT_DUE) {
        sharing->dataset = dataset;
        sharing->only_joins = due == TO_JOIN;
        list_records(sharing, &dataset->recent.decided, REACH);
        sharing->first_waiting = sharing->count;
        list_records(sharing, &dataset->recent.waiting, WINDOW);
        dataset->recent.sharing = sharing;
    } else if (sharing) {
        sl_unlock(action->monitor);
        sl_free(quiet.context, sharing, sizeof *sharing);
        sl_lock(action->monitor);
    }
    return columns_left(dataset);
}
