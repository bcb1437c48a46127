/* A cursor is a query in progress: a scan of a dataset, or an executor that Python feeds. The
 * package makes a new one for each action, and uses it from one thread at a time. */
#include "core.h"

typedef struct cursor {
    sluice_scan *scan; /* this or the executor */
    sluice_executor *executor;
    action action;
    sluice_error error;
} cursor;

static void release_cursor(void *pointer)
{
    cursor *self = pointer;
    sluice_scan_release(self->scan);
    sluice_executor_release(self->executor);
    action_end(&self->action);
    Py_XDECREF(self->action.raised);
    PyMem_Free(self);
}

static const handle_kind cursor_kind = {"sluice_cursor", release_cursor};

static int to_cursor(PyObject *handle, void *self)
{
    return to_pointer(handle, cursor_kind.name, self);
}

/* The cursor keeps `args` alive, and with them its options and the dataset's source. */
static PyObject *cursor_or_failure(sluice_status status, cursor *self, PyObject *args)
{
    if (!status)
        return handle_new(&cursor_kind, self, args);
    sluice_error error = self->error;
    release_cursor(self);
    return fail(status, error.message);
}

static sluice_status cursor_next(cursor *self, struct ArrowArray *array)
{
    sluice_status status;
    if (self->scan)
        WITHOUT_GIL(status = sluice_scan_next(self->scan, array, &self->error));
    else
        WITHOUT_GIL(status = sluice_executor_next(self->executor, array, &self->error));
    return status;
}

static PyObject *open_scan(PyObject *Py_UNUSED(module), PyObject *args)
{
    cursor *self = PyMem_Calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    sluice_dataset *dataset;
    sluice_query *query;
    PyObject *source, *row_ids;
    int repeatable;
    if (!PyArg_ParseTuple(args, "O&OO&O&pO", to_dataset, &dataset, &source, to_query, &query,
                          to_action, &self->action, &repeatable, &row_ids)) {
        release_cursor(self);
        return NULL;
    }
    self->action.options.repeatable = repeatable;
    const sluice_action_options *options = &self->action.options;
    sluice_status status;
    if (PyBytes_Check(row_ids)) /* the contents of a bytes object are aligned for any scalar */
        status = sluice_dataset_take(dataset, query, (const void *)PyBytes_AsString(row_ids),
                                     (size_t)PyBytes_Size(row_ids) / 8, options, &self->scan,
                                     &self->error);
    else
        status = sluice_scan_open(dataset, query, options, &self->scan, &self->error);
    return cursor_or_failure(status, self, args);
}

static PyObject *create_executor(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    if (!PyArg_ParseTuple(args, "O&", to_query, &query))
        return NULL;
    cursor *self = PyMem_Calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    sluice_status status = sluice_executor_create(query, &self->executor, &self->error);
    return cursor_or_failure(status, self, args);
}

static PyObject *add_batch(PyObject *Py_UNUSED(module), PyObject *args)
{
    cursor *self;
    sluice_batch *batch;
    if (!PyArg_ParseTuple(args, "O&O&", to_cursor, &self, to_batch, &batch))
        return NULL;
    sluice_status status;
    WITHOUT_GIL(status = sluice_executor_add(self->executor, batch, &self->error));
    return finish(status, &self->error);
}

static sluice_status step_to_end(sluice_scan *scan, sluice_executor *executor, sluice_error *error)
{
    sluice_status status = SLUICE_OK;
    for (bool done = false; !status && !done;)
        status = sluice_scan_step(scan, executor, &done, error);
    return status;
}

static PyObject *add_scan(PyObject *Py_UNUSED(module), PyObject *args)
{
    cursor *self, *input;
    if (!PyArg_ParseTuple(args, "O&O&", to_cursor, &self, to_cursor, &input))
        return NULL;
    sluice_status status;
    WITHOUT_GIL(status = step_to_end(input->scan, self->executor, &self->error));
    return action_finish(&input->action, status, &self->error);
}

static PyObject *add_partial(PyObject *Py_UNUSED(module), PyObject *args)
{
    cursor *self;
    struct ArrowArray *partial;
    if (!PyArg_ParseTuple(args, "O&O&", to_cursor, &self, to_arrow_array, &partial))
        return NULL;
    sluice_status status;
    WITHOUT_GIL(status = sluice_executor_add_partial(self->executor, partial, &self->error));
    return finish(status, &self->error);
}

static PyObject *end_input(PyObject *Py_UNUSED(module), PyObject *args)
{
    cursor *self;
    int partial;
    if (!PyArg_ParseTuple(args, "O&p", to_cursor, &self, &partial))
        return NULL;
    sluice_status status;
    if (partial)
        WITHOUT_GIL(status = sluice_executor_finish_partial(self->executor, &self->error));
    else
        WITHOUT_GIL(status = sluice_executor_finish(self->executor, &self->error));
    return finish(status, &self->error);
}

/* None at the end. */
static PyObject *next_array(PyObject *Py_UNUSED(module), PyObject *handle)
{
    cursor *self;
    struct ArrowArray *array;
    PyObject *capsule = to_cursor(handle, &self) ? arrow_array_new(&array) : NULL;
    if (!capsule)
        return NULL;
    const sluice_status status = cursor_next(self, array);
    if (!status && !self->action.raised && array->release)
        return capsule;
    Py_DECREF(capsule);
    return action_finish(&self->action, status, &self->error);
}

static PyObject *drain(PyObject *Py_UNUSED(module), PyObject *handle)
{
    cursor *self;
    if (!to_cursor(handle, &self))
        return NULL;
    for (int64_t rows = 0;;) {
        struct ArrowArray array;
        sluice_status status = cursor_next(self, &array);
        if (status)
            return action_finish(&self->action, status, &self->error);
        if (!array.release)
            return PyLong_FromLongLong(rows);
        rows += array.length;
        array.release(&array);
    }
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *handle)
{
    cursor *self;
    if (!to_cursor(handle, &self))
        return NULL;
    const sluice_explanation *seen = sluice_scan_explain(self->scan);
    PyObject *columns = list_of_columns(seen->columns, seen->column_count);
    unsigned long long counts[] = {seen->batches,         seen->batches_skipped, seen->vectors,
                                   seen->vectors_skipped, seen->rows_selected,   seen->chunks_read,
                                   seen->bytes_read,      seen->chunks_from_disk};
    return Py_BuildValue("N(KKKKKKKKss)", columns, counts[0], counts[1], counts[2], counts[3],
                         counts[4], counts[5], counts[6], counts[7], seen->grouping, seen->sorting);
}

PyMethodDef cursor_functions[] = {
    {"open_scan", open_scan, METH_VARARGS, NULL},
    {"create_executor", create_executor, METH_VARARGS, NULL},
    {"add_batch", add_batch, METH_VARARGS, NULL},
    {"add_scan", add_scan, METH_VARARGS, NULL},
    {"add_partial", add_partial, METH_VARARGS, NULL},
    {"end_input", end_input, METH_VARARGS, NULL},
    {"next_array", next_array, METH_O, NULL},
    {"drain", drain, METH_O, NULL},
    {"explain", explain, METH_O, NULL},
    {0},
};
