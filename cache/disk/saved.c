#include "cache/disk/saved.h"

#include "columnar/format/saved_schema.h"

#include <string.h>

/* A long path loses its beginning, which says least. */
static sluice_status in_file(const sl_call *call, const char *path, sluice_status status)
{
    enum { SHOWN = 140 };
    if (status == SLUICE_OK)
        return status;
    const size_t size = strlen(path), cut = size > SHOWN ? size - SHOWN : 0;
    sl_error_prefix(call->error, "file \"%s%s\"", cut ? "..." : "", path + cut);
    return status;
}

sluice_status sl_saved_check(const sl_call *call, const char *path, const char *verb, int result)
{
    if (!result)
        return SLUICE_OK;
    return in_file(call, path,
                   SL_FAIL(call, SLUICE_IO, "cannot %s it: %s", verb, sl_os_describe(result)));
}

sl_saved *sl_saved_retain(sl_saved *saved)
{
    if (saved)
        atomic_fetch_add(&saved->references, 1);
    return saved;
}

void sl_saved_release(sl_saved *saved)
{
    if (!saved || atomic_fetch_sub(&saved->references, 1) > 1)
        return;
    sluice_context *context = saved->context;
    if (saved->mapping)
        sl_os_unmap_file(saved->mapping, saved->reader.input.length);
    if (saved->file >= 0)
        sl_os_close(saved->file);
    sl_reader_close(&saved->reader);
    sl_pool_free(context, &saved->pool);
    sl_free(context, saved, sizeof *saved);
    sluice_context_release(context);
}

size_t sl_saved_first_batch(const sl_saved *saved, size_t partition, size_t partitions)
{
    if (partitions != saved->reader.partitions)
        return (size_t)((sl_u128)saved->reader.batches * partition / partitions);
    return partition > 0 ? saved->contents.partition_ends[partition - 1] : 0;
}

sluice_status sl_saved_directory(const sl_call *call, const sl_saved *saved, size_t batch,
                                 sl_directory *directory)
{
    return in_file(call, saved->path,
                   sl_reader_directory(call, &saved->reader, &saved->contents.batches[batch],
                                       saved->contents.dictionaries, directory));
}

sluice_status sl_saved_load(const sl_call *call, const sl_saved *saved, sl_codec *codec,
                            const sl_blob *blob, void *stored, void *plain)
{
    return in_file(call, saved->path,
                   sl_reader_load(call, &saved->reader, codec, blob, stored, plain));
}

bool sl_saved_is_intact(const sl_saved *saved)
{
    sl_file_version now;
    return sl_os_version(saved->file, &now) == 0 && now.size == saved->reader.input.length &&
           now.seconds == saved->version.seconds && now.nanoseconds == saved->version.nanoseconds;
}

sluice_status sl_saved_check_in_place(const sl_call *call, const sl_saved *saved,
                                      const sl_blob *blob, const uint8_t *plain)
{
    SL_TRY(sl_saved_check(call, saved->path, "read", sl_os_page_in(plain, blob->entry->size)));
    return in_file(call, saved->path, sl_reader_check(call, &saved->reader, blob, plain));
}

static sluice_status read_file(void *state, size_t offset, void *out, size_t size,
                               sluice_error *error)
{
    const sl_saved *saved = state;
    const int result = sl_os_read(saved->file, offset, out, size);
    if (result)
        sl_error_set(error, "%s", sl_os_describe(result));
    return result ? SLUICE_IO : SLUICE_OK;
}

static sluice_status read_contents(const sl_call *call, sl_saved *saved, uint64_t size)
{
    const sluice_input input = {.length = size, .read = read_file, .state = saved};
    SL_TRY(sl_reader_open(call, &saved->reader, &input, NULL));
    return sl_read_contents(call, &saved->reader, &saved->pool, &saved->contents);
}

static sluice_status read_file_at(const sl_call *call, sl_saved *saved, const char *path)
{
    char absolute[SL_OS_PATH_SIZE];
    uint64_t size = 0;
    SL_TRY(sl_saved_check(call, path, "open", sl_os_open(path, &saved->file, &size)));
    SL_TRY(sl_saved_check(call, path, "open", sl_os_absolute(path, absolute)));
    SL_NEW(saved->path, sl_pool_copy(call, &saved->pool, absolute, strlen(absolute)));
    SL_TRY(in_file(call, path, read_contents(call, saved, size)));
    SL_NEW(saved->in_cache,
           sl_pool_alloc(call, &saved->pool, saved->reader.dictionaries * sizeof(void *)));
    return SLUICE_OK;
}

static sluice_status map_file(const sl_call *call, sl_saved *saved)
{
    int result = sl_os_version(saved->file, &saved->version);
    if (!result)
        result = sl_os_map_file(saved->file, saved->reader.input.length, &saved->mapping);
    return sl_saved_check(call, saved->path, "map", result);
}

sluice_status sl_saved_open(const sl_call *call, const char *path, bool maps, sl_saved **opened)
{
    sl_saved *saved;
    SL_NEW(saved, sl_alloc(call, sizeof *saved));
    atomic_init(&saved->references, 1);
    saved->context = sl_context_retain(call->context);
    saved->file = -1;
    sluice_status status = read_file_at(call, saved, path);
    if (status == SLUICE_OK && maps)
        status = map_file(call, saved);
    if (status == SLUICE_OK)
        *opened = saved;
    else
        sl_saved_release(saved);
    return status;
}

/* The headers' checksums will not do, since versions of the format may save one schema in two ways.
 */
static sluice_status expect_schema(const sl_call *call, const sl_saved *old, const sl_saved *saved,
                                   sl_buffer *both)
{
    SL_TRY(sl_schema_save(call, old->reader.schema, both));
    const size_t size = both->size;
    SL_TRY(sl_schema_save(call, saved->reader.schema, both));
    if (both->size != 2 * size || memcmp(both->data, both->data + size, size) != 0)
        return SL_FAIL(call, SLUICE_TYPE_MISMATCH,
                       "it has another schema now: open it as a new dataset");
    return SLUICE_OK;
}

sluice_status sl_saved_reopen(const sl_call *call, const sl_saved *old, sl_saved **saved)
{
    SL_TRY(sl_saved_open(call, old->path, old->mapping != NULL, saved));
    sl_buffer schemas = {0};
    const sluice_status status = expect_schema(call, old, *saved, &schemas);
    sl_buffer_free(call->context, &schemas);
    if (status != SLUICE_OK)
        sl_saved_release(*saved);
    return in_file(call, old->path, status);
}

sluice_status sl_saved_name(const sl_call *call, const sl_saved *saved, sl_buffer *name)
{
    SL_TRY(in_file(call, saved->path, sl_read_name(call, &saved->reader, name)));
    if (name->size > 0)
        return SLUICE_OK;
    const char *stem = strrchr(saved->path, '/') + 1, *dot = strrchr(stem, '.');
    SL_TRY(sl_buffer_append(call, name, stem,
                            dot && dot > stem ? (size_t)(dot - stem) : strlen(stem)));
    return sl_buffer_append(call, name, NULL, 1);
}
