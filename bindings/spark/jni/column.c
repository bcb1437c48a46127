/* Copying between sluice.spark.Column and Arrow's C structs.
 *
 * Copies cost little beside Spark's work on each row. In return the collector is never held up by a
 * pinned array, and no Java object points into memory that a finished task has freed. */
#include "glue.h"

#include <stdio.h>

static struct {
    jfieldID format, width, children, rows, nulls, validity, offsets, values;
} field;

bool column_bind(JNIEnv *env)
{
    const struct {
        jfieldID *id;
        const char *name, *type;
    } wanted[] = {
        {&field.format, "format", "Ljava/lang/String;"},
        {&field.width, "width", "I"},
        {&field.children, "children", "[Lsluice/spark/Column;"},
        {&field.rows, "rows", "I"},
        {&field.nulls, "nulls", "I"},
        {&field.validity, "validity", "[B"},
        {&field.offsets, "offsets", "[I"},
        {&field.values, "values", "[B"},
    };
    jclass class = (*env)->FindClass(env, "sluice/spark/Column");
    bool ok = class != NULL;
    for (size_t i = 0; ok && i < sizeof wanted / sizeof *wanted; i++) {
        *wanted[i].id = (*env)->GetFieldID(env, class, wanted[i].name, wanted[i].type);
        ok = *wanted[i].id != NULL;
    }
    return ok;
}

/* A Column's children, visited in a frame that frees the local references made along the way. */
typedef struct family {
    jobjectArray members;
    jsize count;
} family;

static family children_of(JNIEnv *env, jobject column)
{
    jobjectArray members = (*env)->GetObjectField(env, column, field.children);
    return (family){members, (*env)->GetArrayLength(env, members)};
}

static jobject enter_child(JNIEnv *env, family children, jsize index)
{
    enum { REFERENCES = 16 };
    if ((*env)->PushLocalFrame(env, REFERENCES) != JNI_OK)
        return NULL;
    return (*env)->GetObjectArrayElement(env, children.members, index);
}

static bool leave_child(JNIEnv *env, bool ok)
{
    (*env)->PopLocalFrame(env, NULL);
    return ok;
}

/* The bytes in use in the values buffer. */
static size_t values_size(JNIEnv *env, jobject column, size_t rows, const jint *offsets)
{
    return (offsets ? (size_t)offsets[rows] : rows) * (*env)->GetIntField(env, column, field.width);
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

/* Children are named by position, because a query may know a cached column by another name. */
bool column_to_schema(JNIEnv *env, memory_pool *pool, jobject column, struct ArrowSchema *schema)
{
    const family children = children_of(env, column);
    jstring text = (*env)->GetObjectField(env, column, field.format);
    const jsize length = (*env)->GetStringLength(env, text); /* of ASCII */
    char *format = pool_take(env, pool, length + 1);
    struct ArrowSchema **list = format ? pool_take(env, pool, children.count * sizeof *list) : NULL;
    if (!list)
        return false;
    (*env)->GetStringUTFRegion(env, text, 0, length, format);
    format[length] = '\0';
    *schema = (struct ArrowSchema){.format = format,
                                   .flags = ARROW_FLAG_NULLABLE,
                                   .n_children = children.count,
                                   .children = list,
                                   .release = release_schema};

    for (jsize i = 0; i < children.count; i++) {
        struct {
            struct ArrowSchema schema;
            char name[12];
        } *named = pool_take(env, pool, sizeof *named);
        jobject child = named ? enter_child(env, children, i) : NULL;
        if (!child || !leave_child(env, column_to_schema(env, pool, child, &named->schema)))
            return false;
        snprintf(named->name, sizeof named->name, "%d", (int)i);
        named->schema.name = named->name;
        list[i] = &named->schema;
    }
    return true;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static const void *read_bytes(JNIEnv *env, memory_pool *pool, jbyteArray from, size_t size)
{
    jbyte *copy = pool_take(env, pool, size);
    if (copy)
        (*env)->GetByteArrayRegion(env, from, 0, (jsize)size, copy);
    return (*env)->ExceptionCheck(env) ? NULL : copy;
}

static const jint *read_ints(JNIEnv *env, memory_pool *pool, jintArray from, size_t count)
{
    jint *copy = pool_take(env, pool, count * sizeof *copy);
    if (copy)
        (*env)->GetIntArrayRegion(env, from, 0, (jsize)count, copy);
    return (*env)->ExceptionCheck(env) ? NULL : copy;
}

static bool add_buffer(struct ArrowArray *array, const void *buffer)
{
    array->buffers[array->n_buffers++] = buffer;
    return buffer != NULL;
}

static bool read_buffers(JNIEnv *env, memory_pool *pool, jobject column, struct ArrowArray *array)
{
    const size_t rows = array->length;
    jbyteArray validity = (*env)->GetObjectField(env, column, field.validity);
    jintArray offsets = (*env)->GetObjectField(env, column, field.offsets);
    jbyteArray values = (*env)->GetObjectField(env, column, field.values);

    if (array->null_count == 0)
        add_buffer(array, NULL);
    else if (!add_buffer(array, read_bytes(env, pool, validity, (rows + 7) / 8)))
        return false;
    if (offsets && !add_buffer(array, read_ints(env, pool, offsets, rows + 1)))
        return false;
    const size_t size = values_size(env, column, rows, offsets ? array->buffers[1] : NULL);
    return !values || add_buffer(array, read_bytes(env, pool, values, size));
}

bool column_to_array(JNIEnv *env, memory_pool *pool, jobject column, struct ArrowArray *array)
{
    const family children = children_of(env, column);
    struct {
        const void *buffers[3];
        struct ArrowArray *children[];
    } *lists = pool_take(env, pool, sizeof *lists + children.count * sizeof *lists->children);
    if (!lists)
        return false;
    *array = (struct ArrowArray){.length = (*env)->GetIntField(env, column, field.rows),
                                 .null_count = (*env)->GetIntField(env, column, field.nulls),
                                 .n_children = children.count,
                                 .buffers = lists->buffers,
                                 .children = lists->children,
                                 .release = release_array};

    for (jsize i = 0; i < children.count; i++) {
        array->children[i] = pool_take(env, pool, sizeof *array);
        jobject child = array->children[i] ? enter_child(env, children, i) : NULL;
        if (!child || !leave_child(env, column_to_array(env, pool, child, array->children[i])))
            return false;
    }
    return read_buffers(env, pool, column, array);
}

/* The Column's array in field `id`, replaced if it has fewer than `length` elements. A new one has
 * room to spare, since the next batch is likely to be about as large. */
static jarray reserve(JNIEnv *env, jobject column, jfieldID id, size_t length)
{
    jarray buffer = (*env)->GetObjectField(env, column, id);
    if ((size_t)(*env)->GetArrayLength(env, buffer) >= length)
        return buffer;
    const size_t room = length + length / 8;
    if (room > INT32_MAX) {
        fail(env, "a decoded column is too large for a Java array");
        return NULL;
    }
    buffer = id == field.offsets ? (*env)->NewIntArray(env, (jsize)room)
                                 : (*env)->NewByteArray(env, (jsize)room);
    if (buffer)
        (*env)->SetObjectField(env, column, id, buffer);
    return buffer;
}

static bool write_buffer(JNIEnv *env, jobject column, jfieldID id, const void *data, size_t length)
{
    jarray buffer = reserve(env, column, id, length);
    if (buffer && id == field.offsets)
        (*env)->SetIntArrayRegion(env, buffer, 0, (jsize)length, data);
    else if (buffer)
        (*env)->SetByteArrayRegion(env, buffer, 0, (jsize)length, data);
    return !(*env)->ExceptionCheck(env);
}

static bool write_buffers(JNIEnv *env, jobject column, const struct ArrowArray *array)
{
    const size_t rows = array->length;
    const bool has_offsets = (*env)->GetObjectField(env, column, field.offsets) != NULL;
    const jint *offsets = has_offsets ? array->buffers[1] : NULL;
    const size_t size = values_size(env, column, rows, offsets);

    if (array->null_count &&
        !write_buffer(env, column, field.validity, array->buffers[0], (rows + 7) / 8))
        return false;
    if (offsets && !write_buffer(env, column, field.offsets, offsets, rows + 1))
        return false;
    return !size || write_buffer(env, column, field.values, array->buffers[1 + has_offsets], size);
}

bool column_from_array(JNIEnv *env, jobject column, const struct ArrowArray *array)
{
    const family children = children_of(env, column);
    if (array->n_children != children.count || array->offset != 0 || array->null_count < 0)
        return fail(env, "the decoded columns are not laid out as expected");

    for (jsize i = 0; i < children.count; i++) {
        jobject child = enter_child(env, children, i);
        if (!child || !leave_child(env, column_from_array(env, child, array->children[i])))
            return false;
    }
    if (!write_buffers(env, column, array))
        return false;
    (*env)->SetIntField(env, column, field.rows, (jint)array->length);
    (*env)->SetIntField(env, column, field.nulls, (jint)array->null_count);
    return true;
}
