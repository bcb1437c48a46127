/* The methods of sluice.spark.Native that build a query. It and its terms cross as jlongs. The
 * library keeps its first failure for `prepare` to report. */
#include "glue.h"

_Static_assert(sizeof(sluice_expr) == sizeof(jlong), "a long[] must be an array of terms");

/* Results are read by position, so they all have one name. */
static const char result_name[] = "result";

static jlong column(METHOD, jlong query, jint index)
{
    return (jlong)sluice_column_at((sluice_query *)query, index);
}

static jlong null_constant(METHOD, jlong query)
{
    return (jlong)sluice_null((sluice_query *)query);
}

static jlong boolean(METHOD, jlong query, jboolean value)
{
    return (jlong)sluice_bool((sluice_query *)query, value);
}

static jlong integer(METHOD, jlong query, jlong value)
{
    return (jlong)sluice_int((sluice_query *)query, value);
}

static jlong real(METHOD, jlong query, jdouble value)
{
    return (jlong)sluice_float((sluice_query *)query, value);
}

static jlong decimal(METHOD, jlong query, jstring value)
{
    const char *text = (*env)->GetStringUTFChars(env, value, NULL);
    if (!text)
        return fail(env, "out of native memory");
    sluice_expr term = sluice_decimal((sluice_query *)query, text);
    (*env)->ReleaseStringUTFChars(env, value, text);
    return (jlong)term;
}

static jlong bytes(METHOD, jlong query, jbyteArray value)
{
    jbyte *data = (*env)->GetByteArrayElements(env, value, NULL);
    if (!data)
        return fail(env, "out of native memory");
    sluice_expr term =
        sluice_bytes((sluice_query *)query, data, (*env)->GetArrayLength(env, value));
    (*env)->ReleaseByteArrayElements(env, value, data, JNI_ABORT);
    return (jlong)term;
}

static jlong seconds(METHOD, jlong query, jint clock, jlong value)
{
    return (jlong)sluice_temporal((sluice_query *)query, clock, value, SLUICE_SECONDS);
}

static jlong binary(METHOD, jlong query, jlong left, jint op, jlong right)
{
    return (jlong)sluice_binary((sluice_query *)query, (sluice_expr)left, op, (sluice_expr)right);
}

static jlong negate(METHOD, jlong query, jlong operand)
{
    return (jlong)sluice_not((sluice_query *)query, (sluice_expr)operand);
}

static jlong is_null(METHOD, jlong query, jlong operand)
{
    return (jlong)sluice_is_null((sluice_query *)query, (sluice_expr)operand);
}

/* A list of terms, and perhaps the name of a function of them, copied into a pool. */
typedef struct arguments {
    memory_pool pool;
    char *function;
    sluice_expr *terms;
    size_t count;
} arguments;

static bool read_arguments(JNIEnv *env, jstring function, jlongArray terms, arguments *to)
{
    const jsize count = (*env)->GetArrayLength(env, terms);
    const jsize length = function ? (*env)->GetStringLength(env, function) : 0; /* of ASCII */
    *to = (arguments){.count = count};
    to->function = pool_take(env, &to->pool, length + 1);
    to->terms = to->function ? pool_take(env, &to->pool, count * sizeof(jlong)) : NULL;
    if (!to->terms)
        return false;
    if (function)
        (*env)->GetStringUTFRegion(env, function, 0, length, to->function);
    to->function[length] = '\0';
    (*env)->GetLongArrayRegion(env, terms, 0, count, (jlong *)to->terms);
    return true;
}

static jlong in(METHOD, jlong query, jlong operand, jlongArray constants)
{
    arguments of;
    sluice_expr term = NULL;
    if (read_arguments(env, NULL, constants, &of))
        term = sluice_in((sluice_query *)query, (sluice_expr)operand, of.terms, of.count);
    pool_free(&of.pool);
    return (jlong)term;
}

static jlong call(METHOD, jlong query, jstring function, jlongArray operands)
{
    arguments of;
    sluice_expr term = NULL;
    if (read_arguments(env, function, operands, &of))
        term = sluice_call((sluice_query *)query, of.function, of.terms, of.count);
    pool_free(&of.pool);
    return (jlong)term;
}

static void filter(METHOD, jlong query, jlong condition)
{
    sluice_query_filter((sluice_query *)query, (sluice_expr)condition);
}

static void select_value(METHOD, jlong query, jlong value)
{
    sluice_query_select((sluice_query *)query, result_name, (sluice_expr)value);
}

static void group_by(METHOD, jlong query, jlong key)
{
    sluice_query_group_by((sluice_query *)query, result_name, (sluice_expr)key);
}

static void aggregate(METHOD, jlong pointer, jstring function, jlongArray values, jlong condition)
{
    sluice_query *query = (sluice_query *)pointer;
    arguments of;
    const bool ok = read_arguments(env, function, values, &of);
    if (ok && condition)
        sluice_query_aggregate_where(query, result_name, of.function, of.terms, of.count,
                                     (sluice_expr)condition);
    else if (ok)
        sluice_query_aggregate_by(query, result_name, of.function, of.terms, of.count);
    pool_free(&of.pool);
}

static void sort(METHOD, jlong query, jlong key, jboolean descending)
{
    sluice_query_sort((sluice_query *)query, (sluice_expr)key, descending);
}

static void limit(METHOD, jlong query, jint rows)
{
    sluice_query_limit((sluice_query *)query, rows);
}

static jlong and_then(METHOD, jlong query)
{
    return (jlong)sluice_query_then((sluice_query *)query);
}

#define STRING "Ljava/lang/String;"

static const JNINativeMethod methods[] = {
    ROW("column", "(JI)J", column),
    ROW("nullConstant", "(J)J", null_constant),
    ROW("bool", "(JZ)J", boolean),
    ROW("integer", "(JJ)J", integer),
    ROW("real", "(JD)J", real),
    ROW("decimal", "(J" STRING ")J", decimal),
    ROW("bytes", "(J[B)J", bytes),
    ROW("seconds", "(JIJ)J", seconds),
    ROW("binary", "(JJIJ)J", binary),
    ROW("not", "(JJ)J", negate),
    ROW("isNull", "(JJ)J", is_null),
    ROW("in", "(JJ[J)J", in),
    ROW("call", "(J" STRING "[J)J", call),
    ROW("filter", "(JJ)V", filter),
    ROW("select", "(JJ)V", select_value),
    ROW("groupBy", "(JJ)V", group_by),
    ROW("aggregate", "(J" STRING "[JJ)V", aggregate),
    ROW("sort", "(JJZ)V", sort),
    ROW("limit", "(JI)V", limit),
    ROW("andThen", "(J)J", and_then),
};

bool query_bind(JNIEnv *env, jclass native)
{
    return (*env)->RegisterNatives(env, native, methods, sizeof methods / sizeof *methods) == 0;
}
