/* A dataset as a table of DataFusion's. The provider asks sluice/datafusion what a query is to
 * read, a plan describes that request to the planner, and streams read it, on DataFusion's threads
 * and without the GIL.
 *
 * A stream is used by one thread at a time. Every other object here is thread-safe, and is freed by
 * whichever thread lets go of it last.
 */
#include "core.h"

#include "datafusion_abi.h"

#include <pthread.h>
#include <stdatomic.h>

#define NO_MEMORY "out of memory"

/* ---- Requests, which keep alive the Python objects that a scan needs ---- */

typedef struct blob {
    const char *bytes;
    size_t size;
} blob;

/* What one query reads of one table: a `Request` of sluice/datafusion. */
typedef struct request {
    atomic_size_t references;
    PyObject *owner; /* of all that follows */
    sluice_dataset *dataset;
    sluice_query *query;
    sluice_action_options options; /* with the snapshot that the statistics are of */
    struct ArrowSchema *schema;    /* the query's, or one of no columns if only rows are counted */
    const char *description;
    size_t most_partitions;
    blob of_all, of_partition; /* statistics, as DataFusion's protocol buffers */
} request;

/* Lets go of a Python object, on any thread. */
static void release_object(PyObject *object)
{
    gate_pass pass;
    if (gate_enter(&pass, true)) {
        Py_DECREF(object);
        gate_leave(&pass);
    }
}

static int to_blob(PyObject *bytes, void *out)
{
    blob *self = out;
    *self = (blob){PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)};
    return self->bytes != NULL;
}

/* With the GIL. NULL with an exception set. */
static request *request_create(PyObject *tuple)
{
    request *self = calloc(1, sizeof *self);
    if (!self) {
        PyErr_NoMemory();
        return NULL;
    }
    PyObject *table;
    const sluice_snapshot *snapshot;
    int is_serial;
    if (!PyArg_ParseTuple(tuple, "OO&O&O&pO&sO&O&O&", &table, to_dataset, &self->dataset,
                          to_snapshot, &snapshot, to_query, &self->query, &is_serial,
                          to_arrow_schema, &self->schema, &self->description, to_size,
                          &self->most_partitions, to_blob, &self->of_all, to_blob,
                          &self->of_partition)) {
        free(self);
        return NULL;
    }
    self->references = 1;
    self->owner = Py_NewRef(tuple);
    self->options =
        (sluice_action_options){.threads = 1, .serial_source = is_serial, .snapshot = snapshot};
    return self;
}

static request *request_retain(request *self)
{
    self->references++;
    return self;
}

static void request_release(request *self)
{
    if (--self->references > 0)
        return;
    release_object(self->owner);
    free(self);
}

/* ---- The streams of a plan's partitions, which step one scan together ---- */

/* One execution of a plan: a scan, whose batches go to whichever partition asks first. */
typedef struct run {
    atomic_size_t references, unclaimed;
    atomic_bool was_abandoned; /* a stream was dropped early, while a partition was unclaimed */
    request *request;
    sluice_scan *scan;
    atomic_bool is_claimed[];
} run;

typedef struct stream {
    run *run;
    sluice_executor *executor;
    bool is_last_step_done, has_ended;
} stream;

static run *run_create(request *wanted, size_t partitions, sluice_error *error)
{
    run *self = calloc(1, sizeof *self + partitions * sizeof *self->is_claimed);
    if (!self) {
        *error = (sluice_error){NO_MEMORY};
        return NULL;
    }
    if (sluice_scan_open(wanted->dataset, wanted->query, &wanted->options, &self->scan, error)) {
        free(self);
        return NULL;
    }
    self->references = 1;
    self->unclaimed = partitions;
    self->request = request_retain(wanted);
    return self;
}

static void run_release(run *self)
{
    if (!self || --self->references > 0)
        return;
    sluice_scan_release(self->scan);
    request_release(self->request);
    free(self);
}

/* False if the partition has been claimed before. */
static bool run_claim(run *self, size_t partition)
{
    if (atomic_exchange(&self->is_claimed[partition], true))
        return false;
    self->unclaimed--;
    return true;
}

static void release_rows(struct ArrowArray *array)
{
    array->release = NULL;
}

/* Leaves only the array's length. */
static void drop_columns(struct ArrowArray *array)
{
    static const void *const no_validity[] = {NULL};
    const int64_t rows = array->length;
    array->release(array);
    *array = (struct ArrowArray){.length = rows,
                                 .n_buffers = 1,
                                 .buffers = (const void **)no_validity,
                                 .release = release_rows};
}

/* Scans at most one batch. `array->release` is NULL if that gave no rows. */
static sluice_status advance(stream *self, struct ArrowArray *array, sluice_error *error)
{
    sluice_status status = sluice_executor_next(self->executor, array, error);
    if (status || array->release || self->is_last_step_done)
        return status;
    status = sluice_scan_step(self->run->scan, self->executor, &self->is_last_step_done, error);
    return status ? status : sluice_executor_next(self->executor, array, error);
}

static df_polled_array poll_next(const df_stream *handle, rust_task *task)
{
    stream *self = handle->state;
    const struct ArrowSchema *schema = self->run->request->schema;
    df_polled_array polled = {RUST_READY, {RUST_SOME, {.tag = RUST_OK}}};
    struct ArrowArray array = {0};
    sluice_error error;
    if (!self->has_ended && advance(self, &array, &error)) {
        self->has_ended = true;
        polled.option.result.tag = RUST_ERR;
        polled.option.result.error = rust_message(error);
    } else if (array.release) {
        if (schema->n_children == 0)
            drop_columns(&array);
        polled.option.result.array = array;
        polled.option.result.schema = df_lend_schema(schema);
    } else if (self->has_ended || self->is_last_step_done) {
        self->has_ended = true;
        polled.option.tag = RUST_NONE;
    } else { /* yield between batches, so that a filter which passes nothing can be cancelled */
        polled.poll = RUST_PENDING;
        task->waker->functions->wake_by_ref(task->waker);
    }
    return polled;
}

static struct ArrowSchema stream_schema(const df_stream *handle)
{
    const stream *self = handle->state;
    return df_lend_schema(self->run->request->schema);
}

static void release_stream(df_stream *handle)
{
    stream *self = handle->state;
    if (!self->has_ended && self->run->unclaimed > 0)
        self->run->was_abandoned = true;
    sluice_executor_release(self->executor);
    run_release(self->run);
    free(self);
}

/* For a partition that has been claimed. Retains the run. */
static df_stream_result run_stream(run *self)
{
    sluice_error error = {NO_MEMORY};
    stream *made = calloc(1, sizeof *made);
    if (!made || sluice_executor_create(self->request->query, &made->executor, &error)) {
        free(made);
        return (df_stream_result){RUST_ERR, .error = rust_message(error)};
    }
    self->references++;
    made->run = self;
    return (df_stream_result){RUST_OK, .stream = {poll_next, stream_schema, release_stream, made}};
}

/* ---- The leaf of a physical plan. It has one partition, until the planner asks for more. ---- */

typedef struct plan {
    atomic_size_t references;
    request *request;
    size_t partitions;
    pthread_mutex_t lock; /* of the run */
    run *run;             /* the latest, or NULL */
} plan;

/* Retains the request. */
static df_plan_result plan_create(request *wanted, size_t partitions);

static df_partitioning get_partitioning(const df_properties *handle)
{
    const plan *self = handle->state;
    return (df_partitioning){DF_UNKNOWN_PARTITIONING, .partitions = self->partitions};
}

static uint32_t get_emission(const df_properties *Py_UNUSED(handle))
{
    return DF_INCREMENTAL;
}

static df_boundedness get_boundedness(const df_properties *Py_UNUSED(handle))
{
    return (df_boundedness){.tag = DF_BOUNDED};
}

static rust_tagged_vec get_ordering(const df_properties *Py_UNUSED(handle))
{
    return (rust_tagged_vec){.tag = RUST_NONE};
}

static struct ArrowSchema plan_schema(const df_properties *handle)
{
    const plan *self = handle->state;
    return df_lend_schema(self->request->schema);
}

static void plan_release(plan *self)
{
    if (--self->references > 0)
        return;
    run_release(self->run);
    request_release(self->request);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void release_properties(df_properties *handle)
{
    plan_release(handle->state);
}

static df_properties get_properties(const df_plan *handle)
{
    plan *self = handle->state;
    self->references++;
    return (df_properties){
        get_partitioning,   get_emission, get_boundedness, get_ordering, plan_schema,
        release_properties, self,         df_our_marker};
}

static rust_vec get_nothing(const df_plan *Py_UNUSED(handle))
{
    return rust_empty();
}

static rust_tagged_vec get_expressions(const df_plan *Py_UNUSED(handle))
{
    return (rust_tagged_vec){RUST_OK, rust_empty()};
}

/* This is how DataFusion resets a plan, to execute it again. A leaf is given no children. */
static df_plan_result with_new_children(const df_plan *handle, rust_vec children)
{
    const plan *self = handle->state;
    rust_drop(children);
    return plan_create(self->request, self->partitions);
}

static rust_vec get_name(const df_plan *handle)
{
    const plan *self = handle->state;
    return rust_string(self->request->description);
}

/* A partition that comes again begins another run. But if the last one was abandoned, then what
 * joined it afterwards may have been meant for this one, and rows would come twice. */
static bool join_run(plan *self, size_t partition, run **ended, sluice_error *error)
{
    if (self->run && run_claim(self->run, partition))
        return true;
    if (self->run && self->run->was_abandoned) {
        *error = (sluice_error){"a plan that was executed in part cannot be executed again"};
        return false;
    }
    *ended = self->run;
    self->run = run_create(self->request, self->partitions, error);
    return self->run && run_claim(self->run, partition);
}

static df_stream_result execute(const df_plan *handle, size_t partition, df_task_context context)
{
    plan *self = handle->state;
    context.release(&context);
    sluice_error error = {"the plan has no such partition"};
    run *ended = NULL;
    df_stream_result result;
    pthread_mutex_lock(&self->lock);
    if (partition < self->partitions && join_run(self, partition, &ended, &error))
        result = run_stream(self->run);
    else
        result = (df_stream_result){RUST_ERR, .error = rust_message(error)};
    pthread_mutex_unlock(&self->lock);
    run_release(ended); /* which may wait for the GIL */
    return result;
}

static df_optional_plan_result repartitioned(const df_plan *handle, size_t target, df_config config)
{
    const plan *self = handle->state;
    df_drop_config(&config);
    const size_t most = self->request->most_partitions, partitions = target < most ? target : most;
    if (partitions <= self->partitions)
        return (df_optional_plan_result){RUST_OK, .option = {.tag = RUST_NONE}};
    const df_plan_result made = plan_create(self->request, partitions);
    if (made.tag == RUST_ERR)
        return (df_optional_plan_result){RUST_ERR, .error = made.error};
    return (df_optional_plan_result){RUST_OK, .option = {RUST_SOME, made.plan}};
}

static rust_tagged_vec get_metrics(const df_plan *Py_UNUSED(handle))
{
    return (rust_tagged_vec){.tag = RUST_NONE};
}

static rust_tagged_vec plan_statistics(const df_plan *handle, rust_optional_size partition)
{
    const request *wanted = ((const plan *)handle->state)->request;
    return partition.tag == RUST_NONE
               ? rust_copy(wanted->of_all.bytes, wanted->of_all.size)
               : rust_copy(wanted->of_partition.bytes, wanted->of_partition.size);
}

static df_plan clone_plan(const df_plan *handle)
{
    plan *self = handle->state;
    self->references++;
    return *handle;
}

static void release_plan(df_plan *handle)
{
    plan_release(handle->state);
}

static df_plan_result plan_create(request *wanted, size_t partitions)
{
    plan *self = calloc(1, sizeof *self);
    if (!self || pthread_mutex_init(&self->lock, NULL) != 0) {
        free(self);
        return (df_plan_result){RUST_ERR, .error = rust_string(NO_MEMORY)};
    }
    self->references = 1;
    self->request = request_retain(wanted);
    self->partitions = partitions;
    const df_plan made = {.properties = get_properties,
                          .children = get_nothing,
                          .expressions = get_expressions,
                          .dynamic_expressions = get_nothing,
                          .with_new_children = with_new_children,
                          .name = get_name,
                          .execute = execute,
                          .repartitioned = repartitioned,
                          .metrics = get_metrics,
                          .statistics = plan_statistics,
                          .clone = clone_plan,
                          .release = release_plan,
                          .version = df_version,
                          .state = self,
                          .marker = df_our_marker};
    return (df_plan_result){RUST_OK, .plan = made};
}

/* ---- The table provider, which passes the planner's questions on to Python ---- */

typedef struct table {
    atomic_size_t references;
    PyObject *owner; /* of the two that follow */
    PyObject *planner;
    struct ArrowSchema *schema;
} table;

/* Clears the exception. None can pass through DataFusion, so a Ctrl-C is sent again. */
static rust_vec describe_exception(void)
{
    const bool interrupted = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    sluice_error error;
    (void)report_failure(Py_None, 0, &error);
    if (interrupted)
        PyErr_SetInterrupt();
    return rust_message(error);
}

static PyObject *as_bytes(rust_vec vector)
{
    return PyBytes_FromStringAndSize(vector.start, (Py_ssize_t)rust_size(vector));
}

static struct ArrowSchema table_schema(const df_provider *handle)
{
    const table *self = handle->state;
    return df_lend_schema(self->schema);
}

static uint32_t get_table_type(const df_provider *Py_UNUSED(handle))
{
    return DF_BASE_TABLE;
}

/* The planner takes its statistics from the plan. */
static rust_tagged_vec table_statistics(const df_provider *Py_UNUSED(handle))
{
    return (rust_tagged_vec){.tag = RUST_NONE};
}

static rust_tagged_vec ask_for_verdicts(const table *self, rust_vec filters)
{
    PyObject *verdicts = PyObject_CallMethod(self->planner, "judge", "N", as_bytes(filters));
    const char *bytes = verdicts ? PyBytes_AsString(verdicts) : NULL;
    const rust_tagged_vec result = bytes ? rust_copy(bytes, (size_t)PyBytes_Size(verdicts))
                                         : (rust_tagged_vec){RUST_ERR, describe_exception()};
    Py_XDECREF(verdicts);
    return result;
}

static rust_tagged_vec judge_filters(const df_provider *handle, rust_vec filters)
{
    rust_tagged_vec result;
    gate_pass pass;
    if (gate_enter(&pass, true)) {
        result = ask_for_verdicts(handle->state, filters);
        gate_leave(&pass);
    } else {
        result = (rust_tagged_vec){RUST_ERR, rust_string(EXITING)};
    }
    rust_drop(filters);
    return result;
}

static df_plan_result failure(rust_vec message)
{
    return (df_plan_result){RUST_ERR, .error = message};
}

static void drop_result(df_plan_result *result)
{
    if (result->tag == RUST_OK)
        result->plan.release(&result->plan);
    else
        rust_drop(result->error);
}

static df_polled_plan poll_future(void *state, rust_task *Py_UNUSED(task))
{
    df_plan_result *held = state;
    if (!held)
        return (df_polled_plan){RUST_READY, failure(rust_string(NO_MEMORY))};
    const df_polled_plan polled = {RUST_READY, *held};
    *held = failure(rust_empty());
    return polled;
}

static void drop_future(void *state)
{
    if (state)
        drop_result(state);
    free(state);
}

/* A future that is ready with the result, which it takes. */
static df_future_plan ready(df_plan_result result)
{
    df_plan_result *held = malloc(sizeof *held);
    if (held)
        *held = result;
    else
        drop_result(&result);
    return (df_future_plan){held, poll_future, drop_future};
}

static df_plan_result ask_for_plan(const table *self, rust_tagged_vec columns, rust_vec filters,
                                   rust_optional_size limit)
{
    PyObject *answer = PyObject_CallMethod(
        self->planner, "request", "NNN",
        columns.tag == RUST_SOME ? as_bytes(columns.value) : Py_NewRef(Py_None), as_bytes(filters),
        limit.tag == RUST_SOME ? PyLong_FromSize_t(limit.value) : Py_NewRef(Py_None));
    request *wanted = answer ? request_create(answer) : NULL;
    Py_XDECREF(answer);
    if (!wanted)
        return failure(describe_exception());
    const df_plan_result result = plan_create(wanted, 1);
    request_release(wanted);
    return result;
}

static df_future_plan scan(const df_provider *handle, df_session session, rust_tagged_vec columns,
                           rust_vec filters, rust_optional_size limit)
{
    /* The marker ends the session, so if it is in its place, so are the arguments after it. */
    if (session.marker != handle->codec.marker)
        return ready(failure(rust_string("this DataFusion has another interface than Sluice's")));
    df_drop_session(&session);
    df_plan_result result;
    gate_pass pass;
    if (gate_enter(&pass, true)) {
        result = ask_for_plan(handle->state, columns, filters, limit);
        gate_leave(&pass);
    } else {
        result = failure(rust_string(EXITING));
    }
    if (columns.tag == RUST_SOME)
        rust_drop(columns.value);
    rust_drop(filters);
    return ready(result);
}

static df_future_plan refuse_insert(const df_provider *Py_UNUSED(handle), df_session session,
                                    const df_plan *Py_UNUSED(input), uint8_t Py_UNUSED(operation))
{
    df_drop_session(&session);
    return ready(failure(rust_string("SQL cannot insert into a Sluice dataset")));
}

static df_provider clone_provider(const df_provider *handle)
{
    table *self = handle->state;
    self->references++;
    df_provider copy = *handle;
    copy.codec = handle->codec.clone(&handle->codec);
    return copy;
}

/* Rust drops the codec afterwards, as it does every field. */
static void release_table(df_provider *handle)
{
    table *self = handle->state;
    if (--self->references > 0)
        return;
    release_object(self->owner);
    free(self);
}

static void drop_provider(df_provider *provider)
{
    release_table(provider);
    df_drop_codec(&provider->codec);
    free(provider);
}

static void release_capsule(PyObject *capsule)
{
    drop_provider(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

static int to_codec(PyObject *capsule, void *codec)
{
    if (!to_pointer(capsule, "datafusion_logical_extension_codec", codec))
        return 0;
    const df_codec *given = *(const df_codec **)codec;
    if (given->marker == given->contexts.marker && given->version() == DF_VERSION)
        return 1;
    fail(SLUICE_UNSUPPORTED, "this DataFusion has another interface than Sluice's");
    return 0;
}

static PyObject *create_provider(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *planner;
    struct ArrowSchema *schema;
    const df_codec *codec;
    if (!PyArg_ParseTuple(args, "OO&O&", &planner, to_arrow_schema, &schema, to_codec, &codec))
        return NULL;
    table *self = malloc(sizeof *self);
    df_provider *provider = self ? malloc(sizeof *provider) : NULL;
    if (!provider) {
        free(self);
        return PyErr_NoMemory();
    }
    *self = (table){1, Py_NewRef(args), planner, schema};
    *provider = (df_provider){.schema = table_schema,
                              .scan = scan,
                              .table_type = get_table_type,
                              .judge_filters = judge_filters,
                              .insert = refuse_insert,
                              .statistics = table_statistics,
                              .codec = codec->clone(codec),
                              .clone = clone_provider,
                              .release = release_table,
                              .version = df_version,
                              .state = self,
                              .marker = df_our_marker};
    PyObject *capsule = PyCapsule_New(provider, "datafusion_table_provider", release_capsule);
    if (!capsule)
        drop_provider(provider);
    return capsule;
}

PyMethodDef datafusion_functions[] = {
    {"create_provider", create_provider, METH_VARARGS, NULL},
    {0},
};
