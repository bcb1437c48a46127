/* What the files of the JNI layer share.
 *
 * A function here that returns false or NULL has left a Java exception pending. Its caller cleans
 * up and returns to Java, with no JNI call in between that forbids one. */
#ifndef SLUICE_SPARK_GLUE_H
#define SLUICE_SPARK_GLUE_H

#include <sluice/executor.h>

#include <jni.h>

/* Throws `message` as a SparkException, unless an exception is already pending. Returns false. */
bool fail(JNIEnv *env, const char *message);

/* All native memory comes from such an allocator, which counts the bytes that are out: in all, and
 * in `*share` too unless that is NULL. One thread at a time may use a share. */
sluice_allocator counted_allocator(size_t *share);
size_t counted_bytes(void);

/* Memory for the length of one call, freed all at once. Starts as {0}. */
typedef struct memory_pool {
    struct pool_block *last;
} memory_pool;

void *pool_take(JNIEnv *env, memory_pool *pool, size_t size);
void pool_free(memory_pool *pool);

/* Looks up the fields of sluice.spark.Column. Call it once, before the three below. */
bool column_bind(JNIEnv *env);

/* The type and the values of a Column. They live in the pool, and need no release. */
bool column_to_schema(JNIEnv *env, memory_pool *pool, jobject column, struct ArrowSchema *schema);
bool column_to_array(JNIEnv *env, memory_pool *pool, jobject column, struct ArrowArray *array);

/* Replaces a Column's values with those of `array`: Sluice's output, of the same type. */
bool column_from_array(JNIEnv *env, jobject column, const struct ArrowArray *array);

/* Every method is given the Native object, and none needs it. */
#define METHOD JNIEnv *env __attribute__((unused)), jobject native __attribute__((unused))

/* A row of a table of methods. Registering, unlike lookup by name, has the JVM check each signature
 * as the library loads. */
#define ROW(name, signature, function)                   \
    {                                                    \
        name, signature, __extension__(void *)(function) \
    }

/* Registers the methods that build a query. */
bool query_bind(JNIEnv *env, jclass native);

#endif
