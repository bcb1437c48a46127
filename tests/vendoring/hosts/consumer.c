/* Caches a table and queries it. This is both C and C++, and CONSUMER names its one function. */
#include <sluice/sluice.h>

#include <stdio.h>

#ifndef CONSUMER
#define CONSUMER main
#endif

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    static struct ArrowSchema delay = {"g", "delay", 0, 0, 0, 0, 0, release_schema, 0};
    static struct ArrowSchema *columns[] = {&delay};
    struct ArrowSchema table = {"+s", "", 0, 0, 1, columns, 0, release_schema, 0};
    (void)stream;
    *out = table;
    return 0;
}

/* The stream's state is its one array, which is moved out. */
static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct ArrowArray *table = (struct ArrowArray *)stream->private_data;
    *out = *table;
    table->release = NULL;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static sluice_status count_late(sluice_dataset *flights, struct ArrowArray *result,
                                sluice_error *error)
{
    sluice_query *q;
    sluice_status status = sluice_query_create(sluice_dataset_schema(flights), &q, error);
    if (status != SLUICE_OK)
        return status;
    sluice_expr delay = sluice_column(q, "delay");
    sluice_query_filter(q, sluice_binary(q, delay, SLUICE_GT, sluice_int(q, 60)));
    sluice_query_aggregate(q, "late", SLUICE_COUNT, delay);
    sluice_scan *scan = NULL;
    if ((status = sluice_query_prepare(q, error)) == SLUICE_OK &&
        (status = sluice_scan_open(flights, q, NULL, &scan, error)) == SLUICE_OK)
        status = sluice_scan_next(scan, result, error);
    sluice_scan_release(scan);
    sluice_query_release(q);
    return status;
}

int CONSUMER(void)
{
    /* The doubles 2, 75, 130 and NaN, which is above every number. */
    static const uint64_t delays[] = {0x4000000000000000, 0x4052C00000000000, 0x4060400000000000,
                                      0x7FF8000000000000};
    const void *buffers[] = {NULL, delays};
    struct ArrowArray delay = {4, 0, 0, 2, 0, buffers, 0, 0, release_array, 0};
    struct ArrowArray *columns[] = {&delay}, result;
    struct ArrowArray table = {4, 0, 0, 1, 1, buffers, columns, 0, release_array, 0};
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, &table};

    /* A serialized level, so that zstd and xxHash both run. */
    sluice_cache_options options = SLUICE_INIT(sluice_cache_options);
    sluice_cache *cache;
    sluice_dataset *flights;
    sluice_error error;
    if (sluice_cache_create(NULL, &options, &cache, &error) ||
        sluice_persist_stream(cache, &stream, SLUICE_MEMORY_ONLY_SER, &flights, &error) ||
        count_late(flights, &result, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%d late\n", (int)*(const int64_t *)result.children[0]->buffers[1]);
    result.release(&result);
    sluice_dataset_release(flights);
    sluice_cache_release(cache);
    return 0;
}
