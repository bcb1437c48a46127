/* Saving a dataset to a file. */
#include "cache/disk/file.h"
#include "cache/scan/count.h"
#include "cache/scan/driver.h"
#include "cache/scan/trim.h"
#include "columnar/format/writer.h"
#include "columnar/statistics/summary.h"

#include <sluice/mapped.h>

typedef struct saving {
    const sluice_schema *schema;
    sl_replacement target;
    sl_writer writer;
    sl_summarizer *summarizer;
    size_t partitions;     /* that have been ended */
    sl_buffer chunks;      /* sl_chunk_bytes for each column */
    sl_table dictionaries; /* that have been written, in order */
    sl_buffer name;
    const char *path;
} saving;

static sluice_status write_file(const sl_call *call, void *state, uint64_t offset,
                                const void *bytes, size_t size)
{
    const saving *save = state;
    return sl_saved_check(call, save->path, "write",
                          sl_os_write(save->target.file, offset, bytes, size));
}

/* An empty partition is never visited, so each is ended only when a later one begins. */
static sluice_status end_partitions(const sl_call *call, saving *save, size_t count)
{
    for (; save->partitions < count; save->partitions++)
        SL_TRY(sl_writer_end_partition(call, &save->writer));
    return SLUICE_OK;
}

/* Writes a column's dictionary the first time that it comes. */
static sluice_status number_dictionary(const sl_call *call, saving *save, uint32_t column,
                                       sl_shared_bytes dictionary, uint32_t *number)
{
    const uint32_t written = save->dictionaries.count;
    const uint64_t key = dictionary.checksum + column;
    SL_TRY(sl_table_add_words(call, &save->dictionaries, &key, 1, number));
    if ((*number)++ < written)
        return SLUICE_OK;
    return sl_writer_add_dictionary(call, &save->writer, column, dictionary, number);
}

/* Writes the batch whose chunks are listed in `save`. */
static sluice_status write_chunks(const sl_call *call, saving *save, const sl_directory *directory)
{
    const sl_chunk_bytes *chunks = (const sl_chunk_bytes *)save->chunks.data;
    for (uint32_t column = 0; column < directory->columns; column++) {
        const sl_entry *entry = &directory->entries[column];
        const sl_new_chunk chunk = {chunks[column].data, chunks[column].size, entry->raw_size,
                                    directory->stats[column]};
        uint32_t number = 0;
        if (chunks[column].dictionary.data)
            SL_TRY(number_dictionary(call, save, column, chunks[column].dictionary, &number));
        SL_TRY(sl_writer_add_chunk(call, &save->writer, column, &chunk, number));
        SL_TRY(sl_summarizer_add(call, save->summarizer, column, directory->rows, &chunk.stats,
                                 &chunks[column]));
    }
    return sl_writer_end_batch(call, &save->writer, directory->rows);
}

static sluice_status write_draft(const sl_call *call, void *state, const sl_draft *draft)
{
    saving *save = state;
    sl_chunk_bytes *chunks = (sl_chunk_bytes *)save->chunks.data;
    for (uint32_t column = 0; column < draft->directory.columns; column++)
        chunks[column] = (sl_chunk_bytes){.data = draft->chunks[column].data,
                                          .size = draft->chunks[column].size};
    return write_chunks(call, save, &draft->directory);
}

static sluice_status write_batch(void *state, const sl_visit *visit, sl_tally *tally)
{
    saving *save = state;
    const sl_view *view = &visit->view;
    sl_chunk_bytes *chunks = (sl_chunk_bytes *)save->chunks.data;
    (void)tally;
    SL_TRY(end_partitions(visit->call, save, visit->partition));
    if (visit->kept)
        return sl_trim(visit, save->schema, write_draft, save);
    for (uint32_t column = 0; column < visit->directory->columns; column++)
        SL_TRY(view->fetch(visit->call, view->state, column, &chunks[column]));
    return write_chunks(visit->call, save, visit->directory);
}

/* Batches that the save itself built would be written before they could share dictionaries. With a
 * disk, the source is still read only once. */
static sluice_status build_first(const sl_call *call, const sl_action *action)
{
    sluice_dataset *dataset = action->dataset;
    if (!(sluice_dataset_level(dataset) & SLUICE_USE_DISK) || action->options.no_retain)
        return SLUICE_OK;
    return sl_count(action->roster, NULL, dataset->columns, &action->options, NULL, call->error);
}

static bool has_appended(const sl_roster *roster)
{
    for (; roster; roster = roster->parent)
        if (roster->count > roster->sourced)
            return true;
    return false;
}

/* Appended rows outlast a refresh, so the root must know a file that has them too. The checksum is
 * noted first, for a refresh on another thread. */
static sluice_status commit(const sl_call *call, saving *save, const sl_roster *roster)
{
    sluice_dataset *root = roster->dataset->root;
    sl_monitor *monitor = &root->cache->monitor;
    sl_saved *own = NULL;
    if (has_appended(roster)) {
        sl_lock(monitor);
        own = sl_saved_retain(root->origin.saved);
        root->saved_appended = save->writer.header.checksum;
        sl_unlock(monitor);
    }
    const int result = sl_os_replace_commit(&save->target);
    if (own && !result && sl_os_is_same_file(own->path, save->path)) {
        sl_lock(monitor);
        root->has_appended_in_file = true;
        sl_unlock(monitor);
    }
    sl_saved_release(own);
    return sl_saved_check(call, save->path, "replace", result);
}

static sluice_status write_dataset(const sl_call *call, saving *save, sl_driver *driver)
{
    sluice_dataset *dataset = driver->action.dataset;
    bool done;
    SL_TRY(build_first(call, &driver->action));
    SL_TRY(sl_buffer_reserve(call, &save->chunks, dataset->columns * sizeof(sl_chunk_bytes)));
    SL_TRY(sl_summarizer_create(call, dataset->schema, &save->summarizer));
    SL_TRY(sl_writer_begin(call, &save->writer, dataset->schema));
    SL_TRY(sl_dataset_copy_name(call, dataset, &save->name));
    if (save->name.size > 0)
        SL_TRY(sl_writer_set_name(call, &save->writer, (const char *)save->name.data));
    SL_TRY(sl_driver_run(driver, 1, &done, call->error)); /* the batches go in order */
    SL_TRY(end_partitions(call, save, driver->action.roster->count));
    for (uint32_t column = 0; column < dataset->columns; column++) {
        const sl_summary summary = sl_summarize(save->summarizer, column);
        SL_TRY(sl_writer_add_summary(call, &save->writer, &summary));
    }
    SL_TRY(sl_writer_end(call, &save->writer));
    return commit(call, save, driver->action.roster);
}

static sluice_status save_file(sluice_dataset *dataset, const char *path, bool compress,
                               const sluice_action_options *options, sluice_error *error)
{
    SL_ENTER(dataset->cache->context, error);
    const sl_call call = sl_call_on(dataset->cache->context, error);
    if (!path)
        return SL_FAIL(&call, SLUICE_INVALID, "the path is NULL");
    sl_roster *roster;
    SL_TRY(sl_roster_for(&call, dataset, options, &roster));
    saving save = {.schema = dataset->schema,
                   .writer = {.write = write_file, .state = &save, .compress = compress},
                   .path = path};
    const sl_route route = {.end_partition = roster->count, .in_order = true};
    const sl_visitor visitor = {write_batch, &save, call.context, dataset->columns, NULL, NULL};
    sl_driver driver;
    sluice_status status = sl_driver_begin(&call, &driver, roster, options, route, visitor);
    sl_roster_release(roster);
    if (status == SLUICE_OK)
        status = sl_saved_check(&call, path, "create", sl_os_replace_begin(&save.target, path));
    if (status == SLUICE_OK) {
        status = write_dataset(&call, &save, &driver);
        sl_os_replace_end(&save.target);
    }
    sl_summarizer_free(save.summarizer);
    sl_writer_free(call.context, &save.writer);
    sl_buffer_free(call.context, &save.chunks);
    sl_table_free(call.context, &save.dictionaries);
    sl_buffer_free(call.context, &save.name);
    sl_driver_end(&driver);
    return status;
}

sluice_status sluice_dataset_save(sluice_dataset *dataset, const char *path,
                                  const sluice_action_options *options, sluice_error *error)
{
    return save_file(dataset, path, true, options, error);
}

sluice_status sluice_dataset_save_uncompressed(sluice_dataset *dataset, const char *path,
                                               const sluice_action_options *options,
                                               sluice_error *error)
{
    return save_file(dataset, path, false, options, error);
}
