/* Datasets whose partitions are files, and changes to any dataset's rows.
 *
 * `files` is a Files of sluice/_inputs/files.py. It is borrowed, as any source is. */
#include "core.h"

static sluice_status refuse(sluice_error *error)
{
    *error = (sluice_error){EXITING};
    return SLUICE_CANCELLED;
}

/* Ends a callback, which has failed if it left an exception. */
static sluice_status leave(PyObject *files, const gate_pass *pass, sluice_status status,
                           sluice_error *error)
{
    if (PyErr_Occurred()) {
        (void)report_failure(files, 0, error);
        status = SLUICE_SOURCE_FAILED;
    }
    gate_leave(pass);
    return status;
}

static int to_revision(PyObject *pair, void *out)
{
    sluice_revision *revision = out;
    return PyArg_ParseTuple(pair, "O&O&", to_size, &revision->size, to_size, &revision->time);
}

static sluice_status list_files(void *files, sluice_listing *listing, sluice_error *error)
{
    gate_pass pass;
    if (!gate_enter(&pass, false))
        return refuse(error);
    PyObject *listed = PyObject_CallMethod(files, "revisions", NULL);
    const Py_ssize_t count = listed ? PyList_Size(listed) : 0;
    sluice_status status = SLUICE_OK;
    for (Py_ssize_t i = 0; !status && i < count; i++) {
        const char *name;
        sluice_revision revision;
        if (!PyArg_ParseTuple(PyList_GetItem(listed, i), "sO&", &name, to_revision, &revision))
            break;
        WITHOUT_GIL(status = sluice_listing_add(listing, name, revision, error));
    }
    Py_XDECREF(listed);
    return leave(files, &pass, status, error);
}

static sluice_status check_file(void *files, const char *name, sluice_revision *revision,
                                sluice_error *error)
{
    gate_pass pass;
    if (!gate_enter(&pass, false))
        return refuse(error);
    PyObject *found = PyObject_CallMethod(files, "revision", "s", name);
    const bool is_gone = found == Py_None;
    if (is_gone)
        *error = (sluice_error){"the file is gone"};
    else if (found)
        (void)to_revision(found, revision);
    Py_XDECREF(found);
    return leave(files, &pass, is_gone ? SLUICE_SOURCE_CHANGED : SLUICE_OK, error);
}

static sluice_status open_file(void *files, const char *name, const uint32_t *columns, size_t count,
                               struct ArrowArrayStream *stream, sluice_error *error)
{
    gate_pass pass;
    if (!gate_enter(&pass, false))
        return refuse(error);
    PyObject *list = list_of_columns(columns, count);
    PyObject *opened = list ? PyObject_CallMethod(files, "read", "sO", name, list) : NULL;
    if (opened)
        (void)to_own_stream(opened, stream);
    Py_XDECREF(list);
    Py_XDECREF(opened);
    return leave(files, &pass, SLUICE_OK, error);
}

static PyObject *persist_files(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_listed_source source = {.list = list_files, .check = check_file, .open = open_file};
    sluice_cache *cache;
    PyObject *files;
    int by_column;
    sluice_level level;
    if (!PyArg_ParseTuple(args, "O&O&OpI", to_cache, &cache, to_arrow_schema, &source.schema,
                          &files, &by_column, &level))
        return NULL;
    source.state = files;
    source.reads_by_column = by_column;
    sluice_dataset *dataset = NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_persist_listed(cache, &source, level, &dataset, &error));
    return dataset_or_failure(status, dataset, &error);
}

static PyObject *append(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    action appending;
    struct ArrowArrayStream stream;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_dataset, &dataset, to_action, &appending,
                          to_own_stream, &stream))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_append(dataset, &stream, &appending.options, &error));
    return action_finish(&appending, status, &error);
}

static PyObject *drop_before(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    sluice_query *below;
    if (!PyArg_ParseTuple(args, "O&O&", to_dataset, &dataset, to_query, &below))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_drop_before(dataset, below, &error));
    return finish(status, &error);
}

PyMethodDef listing_functions[] = {
    {"persist_files", persist_files, METH_VARARGS, NULL},
    {"append", append, METH_VARARGS, NULL},
    {"drop_before", drop_before, METH_VARARGS, NULL},
    {0},
};
