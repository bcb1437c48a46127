/* The methods of sluice.spark.Native that take a handle. It crosses as a jlong; sluice.spark.Handle
 * sees to it that it is alive, and used by one thread at a time. */
#include "glue.h"

#include <stdalign.h>
#include <stdio.h>

/* Output that has left the executor, so that nothing can fail once some of it has been handed on.
 */
typedef struct result {
    struct ArrowArray array;
    struct result *next;
} result;

typedef struct handle {
    size_t bytes; /* that all the rest holds */
    sluice_context *context;
    sluice_schema *schema;
    sluice_query *query;
    sluice_executor *executor; /* once the query is prepared */
    sluice_hints *hints;
    result *results;
    sluice_error error;
} handle;

bool fail(JNIEnv *env, const char *message)
{
    if ((*env)->ExceptionCheck(env))
        return false;
    char text[sizeof(sluice_error) + 16];
    snprintf(text, sizeof text, "Sluice: %s", message);
    jclass class = (*env)->FindClass(env, "org/apache/spark/SparkException");
    if (class)
        (*env)->ThrowNew(env, class, text);
    return false;
}

static bool check(JNIEnv *env, const handle *h, sluice_status status)
{
    return status == SLUICE_OK || fail(env, h->error.message);
}

/* The same, but an overflow throws nothing: what it means is for Spark to say. */
static bool fits(JNIEnv *env, const handle *h, sluice_status status)
{
    return status != SLUICE_OVERFLOW && check(env, h, status);
}

static void *allocate(JNIEnv *env, size_t *share, size_t size)
{
    void *memory = counted_allocator(share).allocate(share, size, alignof(max_align_t));
    if (!memory)
        fail(env, "out of native memory");
    return memory;
}

static struct ArrowArray take_result(handle *h)
{
    const result first = *h->results;
    counted_allocator(&h->bytes).free(&h->bytes, h->results, sizeof first);
    h->results = first.next;
    return first.array;
}

static void drop_results(handle *h)
{
    while (h->results) {
        struct ArrowArray array = take_result(h);
        array.release(&array);
    }
}

static void close_handle(METHOD, jlong pointer)
{
    handle *h = (handle *)pointer;
    drop_results(h);
    sluice_executor_release(h->executor);
    sluice_hints_release(h->hints);
    sluice_query_release(h->query);
    sluice_schema_release(h->schema);
    sluice_context_release(h->context);
    counted_allocator(NULL).free(NULL, h, sizeof *h);
}

static jlong open_handle(METHOD, jobject table)
{
    handle *h = allocate(env, NULL, sizeof *h);
    if (!h)
        return 0;
    *h = (handle){0};
    sluice_context_options options = SLUICE_INIT(sluice_context_options);
    options.allocator = counted_allocator(&h->bytes);

    memory_pool pool = {0};
    struct ArrowSchema type;
    const bool ok = column_to_schema(env, &pool, table, &type) &&
                    check(env, h, sluice_context_create(&options, &h->context, &h->error)) &&
                    check(env, h, sluice_schema_import(h->context, &type, &h->schema, &h->error)) &&
                    check(env, h, sluice_query_create(h->schema, &h->query, &h->error));
    pool_free(&pool);
    if (ok)
        return (jlong)h;
    close_handle(env, native, (jlong)h);
    return 0;
}

static jlong allocated(METHOD)
{
    return (jlong)counted_bytes();
}

static jlong held(METHOD, jlong pointer)
{
    return (jlong)((handle *)pointer)->bytes;
}

/* Encoding */

static bool deliver(JNIEnv *env, jobject sink, jmethodID accept, const sluice_batch *batch)
{
    size_t size;
    const void *bytes = sluice_batch_bytes(batch, &size);
    if (size > INT32_MAX)
        return fail(env, "a row is too large for a Java buffer");
    jobject buffer = (*env)->NewDirectByteBuffer(env, (void *)bytes, (jlong)size);
    if (!buffer)
        return fail(env, "this JVM has no direct buffers");
    (*env)->CallVoidMethod(env, sink, accept, (jint)sluice_batch_rows(batch), buffer);
    (*env)->DeleteLocalRef(env, buffer);
    return !(*env)->ExceptionCheck(env);
}

static void encode(METHOD, jlong pointer, jobject table, jobject sink)
{
    handle *h = (handle *)pointer;
    jmethodID accept = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, sink), "accept",
                                           "(ILjava/nio/ByteBuffer;)V");
    memory_pool pool = {0};
    struct ArrowArray array;
    bool ok = accept && column_to_array(env, &pool, table, &array);
    for (int64_t row = 0; ok && row < array.length;) {
        sluice_batch *batch = NULL;
        ok = check(env, h, sluice_batch_encode(h->schema, &array, &row, &batch, &h->error)) &&
             deliver(env, sink, accept, batch);
        sluice_batch_release(batch);
    }
    pool_free(&pool);
}

/* Setting up */

static jlong query(METHOD, jlong pointer)
{
    return (jlong)((handle *)pointer)->query;
}

static void restart(METHOD, jlong pointer)
{
    handle *h = (handle *)pointer;
    sluice_executor_release(h->executor);
    check(env, h, sluice_executor_create(h->query, &h->executor, &h->error));
}

static jboolean prepare(METHOD, jlong pointer)
{
    handle *h = (handle *)pointer;
    const sluice_status status = sluice_query_prepare(h->query, &h->error);
    return status != SLUICE_LIMIT && status != SLUICE_UNSUPPORTED && fits(env, h, status) &&
           check(env, h, sluice_executor_create(h->query, &h->executor, &h->error));
}

static void hint(METHOD, jlong pointer, jint column, jobject keys)
{
    handle *h = (handle *)pointer;
    memory_pool pool = {0};
    struct ArrowArray array;
    if (column_to_array(env, &pool, keys, &array) &&
        (h->hints || check(env, h, sluice_hints_create(h->query, &h->hints, &h->error)))) {
        const sluice_hint wanted = {
            .column = column, .keys = array.buffers[1], .key_count = array.length};
        check(env, h, sluice_hints_add(h->hints, &wanted, &h->error));
    }
    pool_free(&pool);
}

/* Scanning. A batch is open for one call, and only the chunks that the query needs leave the heap.
 */

typedef struct paged_batch {
    JNIEnv *env;
    jobjectArray pages;
    size_t page_size;
    sluice_batch *batch;
} paged_batch;

/* The JVM checks every bound, so pages of the wrong sizes can only cause an exception. */
static sluice_status read_pages(void *state, size_t offset, void *out, size_t size,
                                sluice_error *error)
{
    (void)error;
    const paged_batch *from = state;
    JNIEnv *env = from->env;
    for (size_t done = 0, step; done < size; done += step) {
        const size_t index = (offset + done) / from->page_size;
        const size_t start = (offset + done) % from->page_size;
        step = size - done < from->page_size - start ? size - done : from->page_size - start;
        jbyteArray page = (*env)->GetObjectArrayElement(env, from->pages, (jsize)index);
        if (!page)
            return SLUICE_IO;
        (*env)->GetByteArrayRegion(env, page, (jsize)start, (jsize)step, (jbyte *)out + done);
        (*env)->DeleteLocalRef(env, page);
        if ((*env)->ExceptionCheck(env))
            return SLUICE_IO;
    }
    return SLUICE_OK;
}

static size_t page_length(JNIEnv *env, jobjectArray pages, jsize index)
{
    jbyteArray page = (*env)->GetObjectArrayElement(env, pages, index);
    return page ? (*env)->GetArrayLength(env, page) : 0;
}

static bool open_batch(JNIEnv *env, handle *h, jobjectArray pages, paged_batch *paged)
{
    const jsize count = pages ? (*env)->GetArrayLength(env, pages) : 0;
    *paged = (paged_batch){env, pages, count ? page_length(env, pages, 0) : 0, NULL};
    if (paged->page_size == 0)
        return fail(env, "a batch has no bytes");
    const size_t size = (count - 1) * paged->page_size + page_length(env, pages, count - 1);
    const sluice_input input = {.length = size, .read = read_pages, .state = paged};
    return check(env, h,
                 sluice_batch_open(h->context, h->schema, &input, &paged->batch, &h->error));
}

static jboolean may_match(METHOD, jlong pointer, jobjectArray pages)
{
    handle *h = (handle *)pointer;
    paged_batch paged;
    const bool may =
        open_batch(env, h, pages, &paged) && sluice_query_may_match(h->query, paged.batch);
    sluice_batch_release(paged.batch);
    return may;
}

static jint count(METHOD, jlong pointer, jobjectArray pages)
{
    handle *h = (handle *)pointer;
    paged_batch paged;
    size_t rows = 0;
    if (open_batch(env, h, pages, &paged))
        check(env, h, sluice_executor_filter(h->executor, paged.batch, NULL, &rows, &h->error));
    sluice_batch_release(paged.batch);
    return (jint)rows;
}

/* The numbers of Native.Outcome. */
enum { ADDED, SKIPPED, OVERFLOWED };

static jint add(METHOD, jlong pointer, jobjectArray pages)
{
    handle *h = (handle *)pointer;
    paged_batch paged;
    jint outcome = SKIPPED;
    if (open_batch(env, h, pages, &paged) && sluice_query_may_match(h->query, paged.batch)) {
        const sluice_status status =
            sluice_executor_add_selected(h->executor, paged.batch, NULL, h->hints, &h->error);
        outcome = fits(env, h, status) ? ADDED : OVERFLOWED;
    }
    sluice_batch_release(paged.batch);
    return outcome;
}

static jboolean finish(METHOD, jlong pointer)
{
    handle *h = (handle *)pointer;
    return fits(env, h, sluice_executor_finish(h->executor, &h->error));
}

/* Replaces the results with all of the executor's output, or after a failure with none. */
static jboolean collect(METHOD, jlong pointer)
{
    handle *h = (handle *)pointer;
    drop_results(h);
    struct ArrowArray array;
    for (result **end = &h->results;
         fits(env, h, sluice_executor_next(h->executor, &array, &h->error)); end = &(*end)->next) {
        if (!array.release)
            return true;
        *end = allocate(env, &h->bytes, sizeof **end);
        if (!*end) {
            array.release(&array);
            break;
        }
        **end = (result){array, NULL};
    }
    drop_results(h);
    return false;
}

static jboolean next(METHOD, jlong pointer, jobject table)
{
    handle *h = (handle *)pointer;
    if (!h->results)
        return false;
    struct ArrowArray array = take_result(h);
    const bool ok = column_from_array(env, table, &array);
    array.release(&array);
    return ok;
}

#define COLUMN "Lsluice/spark/Column;"

static const JNINativeMethod methods[] = {
    ROW("open", "(" COLUMN ")J", open_handle),
    ROW("close", "(J)V", close_handle),
    ROW("allocated", "()J", allocated),
    ROW("held", "(J)J", held),
    ROW("encode", "(J" COLUMN "Lsluice/spark/Native$Sink;)V", encode),
    ROW("query", "(J)J", query),
    ROW("prepare", "(J)Z", prepare),
    ROW("restart", "(J)V", restart),
    ROW("hint", "(JI" COLUMN ")V", hint),
    ROW("mayMatch", "(J[[B)Z", may_match),
    ROW("count", "(J[[B)I", count),
    ROW("add", "(J[[B)I", add),
    ROW("finish", "(J)Z", finish),
    ROW("collect", "(J)Z", collect),
    ROW("next", "(J" COLUMN ")Z", next),
};

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK || !column_bind(env))
        return JNI_ERR;
    jclass class = (*env)->FindClass(env, "sluice/spark/Native$");
    if (!class || !query_bind(env, class) ||
        (*env)->RegisterNatives(env, class, methods, sizeof methods / sizeof *methods))
        return JNI_ERR;
    return JNI_VERSION_1_8;
}
