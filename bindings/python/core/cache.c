/* Caches, datasets and their reports. */
#include "core.h"

static void release_cache(void *cache)
{
    sluice_cache_release(cache);
}

static void release_dataset(void *dataset)
{
    WITHOUT_GIL(sluice_dataset_release(dataset));
}

static void release_report(void *report)
{
    sluice_report_release(report);
}

static const handle_kind cache_kind = {"sluice_cache", release_cache};
static const handle_kind dataset_kind = {"sluice_dataset", release_dataset};
static const handle_kind report_kind = {"sluice_report", release_report};

int to_cache(PyObject *handle, void *cache)
{
    return to_pointer(handle, cache_kind.name, cache);
}

int to_dataset(PyObject *handle, void *dataset)
{
    return to_pointer(handle, dataset_kind.name, dataset);
}

static int to_report(PyObject *handle, void *report)
{
    return to_pointer(handle, report_kind.name, report);
}

static PyObject *create_cache(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_cache_options options = SLUICE_INIT(sluice_cache_options);
    sluice_context *context;
    PyObject *directories;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O!I", to_context, &context, to_size, &options.memory_limit,
                          to_size, &options.off_heap_limit, to_size, &options.disk_limit,
                          &PyList_Type, &directories, &options.threads))
        return NULL;
    options.spill_dir_count = (size_t)PyList_Size(directories);
    const char **paths = PyMem_Calloc(options.spill_dir_count, sizeof *paths);
    if (!paths)
        return PyErr_NoMemory();
    options.spill_dirs = paths;
    for (size_t i = 0; i < options.spill_dir_count; i++) {
        if (!PyArg_Parse(PyList_GetItem(directories, (Py_ssize_t)i), "y", &paths[i])) {
            PyMem_Free(paths);
            return NULL;
        }
    }
    sluice_cache *cache;
    sluice_error error;
    sluice_status status = sluice_cache_create(context, &options, &cache, &error);
    PyMem_Free(paths);
    return status ? fail(status, error.message) : handle_new(&cache_kind, cache, NULL);
}

static PyObject *limits(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_cache *cache;
    if (!to_cache(handle, &cache))
        return NULL;
    uint64_t memory, off_heap;
    WITHOUT_GIL(sluice_cache_limits(cache, &memory, &off_heap));
    return Py_BuildValue("KK", (unsigned long long)memory, (unsigned long long)off_heap);
}

static PyObject *set_limits(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_cache *cache;
    uint64_t memory, off_heap;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_cache, &cache, to_size, &memory, to_size, &off_heap))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_cache_set_limits(cache, memory, off_heap, &error));
    return finish(status, &error);
}

static PyObject *shrink(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_cache *cache;
    uint64_t bytes;
    if (!PyArg_ParseTuple(args, "O&O&", to_cache, &cache, to_size, &bytes))
        return NULL;
    WITHOUT_GIL(bytes = sluice_cache_shrink(cache, bytes));
    return PyLong_FromUnsignedLongLong(bytes);
}

PyObject *dataset_or_failure(sluice_status status, sluice_dataset *dataset,
                             const sluice_error *error)
{
    return status ? fail(status, error->message) : handle_new(&dataset_kind, dataset, NULL);
}

/* `source` is a Source of sluice/_source.py. It is borrowed, so that the garbage collector sees
 * every reference to it: the package keeps it alive for as long as anything can read the dataset.
 */
static sluice_status open_partition(void *source, size_t partition, struct ArrowArrayStream *stream,
                                    sluice_error *error)
{
    gate_pass pass;
    if (!gate_enter(&pass, false)) {
        *error = (sluice_error){EXITING};
        return SLUICE_CANCELLED;
    }
    PyObject *opened = PyObject_CallMethod(source, "open", "n", (Py_ssize_t)partition);
    sluice_status status = SLUICE_OK;
    if (!opened || !to_own_stream(opened, stream)) {
        (void)report_failure(source, (Py_ssize_t)partition, error);
        status = SLUICE_SOURCE_FAILED;
    }
    Py_XDECREF(opened);
    gate_leave(&pass);
    return status;
}

static PyObject *persist_source(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_source source = SLUICE_INIT(sluice_source);
    sluice_cache *cache;
    Py_ssize_t partitions;
    PyObject *opener, *parent;
    sluice_level level;
    if (!PyArg_ParseTuple(args, "O&O&nOOI", to_cache, &cache, to_arrow_schema, &source.schema,
                          &partitions, &opener, &parent, &level) ||
        (parent != Py_None && !to_dataset(parent, &source.parent)))
        return NULL;
    source.partitions = (size_t)partitions;
    source.open = open_partition;
    source.state = opener;
    sluice_dataset *dataset = NULL;
    sluice_error error;
    sluice_status status = sluice_persist(cache, &source, level, &dataset, &error);
    return dataset_or_failure(status, dataset, &error);
}

static PyObject *persist_stream(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_cache *cache;
    struct ArrowArrayStream stream;
    sluice_level level;
    if (!PyArg_ParseTuple(args, "O&IO&", to_cache, &cache, &level, to_own_stream, &stream))
        return NULL;
    sluice_dataset *dataset = NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_persist_stream(cache, &stream, level, &dataset, &error));
    return dataset_or_failure(status, dataset, &error);
}

static PyObject *persist_query(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_cache *cache;
    sluice_dataset *parent, *dataset = NULL;
    sluice_query *query;
    sluice_level level;
    if (!PyArg_ParseTuple(args, "O&O&O&I", to_cache, &cache, to_dataset, &parent, to_query, &query,
                          &level))
        return NULL;
    sluice_error error;
    sluice_status status = sluice_persist_query(cache, parent, query, level, &dataset, &error);
    return dataset_or_failure(status, dataset, &error);
}

static PyObject *open_dataset(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_cache *cache;
    const char *path;
    sluice_level level;
    int maps;
    if (!PyArg_ParseTuple(args, "O&yIp", to_cache, &cache, &path, &level, &maps))
        return NULL;
    sluice_dataset *dataset = NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = maps ? sluice_dataset_map(cache, path, level, &dataset, &error)
                              : sluice_dataset_open(cache, path, level, &dataset, &error));
    return dataset_or_failure(status, dataset, &error);
}

static PyObject *dataset_schema(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_dataset *dataset;
    if (!to_dataset(handle, &dataset))
        return NULL;
    return schema_lend(sluice_dataset_schema(dataset), handle);
}

static PyObject *dataset_level(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_dataset *dataset;
    if (!to_dataset(handle, &dataset))
        return NULL;
    return PyLong_FromUnsignedLong(sluice_dataset_level(dataset));
}

static PyObject *level_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_level level;
    if (!PyArg_ParseTuple(args, "I", &level))
        return NULL;
    return Py_BuildValue("z", sluice_level_name(level));
}

static PyObject *set_level(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    sluice_level level;
    if (!PyArg_ParseTuple(args, "O&I", to_dataset, &dataset, &level))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_persist(dataset, level, &error));
    return finish(status, &error);
}

static PyObject *set_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&s", to_dataset, &dataset, &name))
        return NULL;
    sluice_error error;
    return finish(sluice_dataset_set_name(dataset, name, &error), &error);
}

static PyObject *unpersist(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    int blocking;
    if (!PyArg_ParseTuple(args, "O&p", to_dataset, &dataset, &blocking))
        return NULL;
    WITHOUT_GIL(sluice_dataset_unpersist(dataset, blocking));
    return Py_NewRef(Py_None);
}

static PyObject *refresh(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_dataset *dataset;
    if (!to_dataset(handle, &dataset))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_refresh(dataset, &error));
    return finish(status, &error);
}

static PyObject *count(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    action counting;
    if (!PyArg_ParseTuple(args, "O&O&", to_dataset, &dataset, to_action, &counting))
        return NULL;
    uint64_t rows;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_count(dataset, &counting.options, &rows, &error));
    action_end(&counting);
    if (status || counting.raised)
        return action_finish(&counting, status, &error);
    return PyLong_FromUnsignedLongLong(rows);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    const char *path;
    action saving;
    int compress;
    if (!PyArg_ParseTuple(args, "O&ypO&", to_dataset, &dataset, &path, &compress, to_action,
                          &saving))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = compress ? sluice_dataset_save(dataset, path, &saving.options, &error)
                                  : sluice_dataset_save_uncompressed(dataset, path, &saving.options,
                                                                     &error));
    return action_finish(&saving, status, &error);
}

static PyObject *cache_report(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_cache *cache;
    if (!to_cache(handle, &cache))
        return NULL;
    sluice_report *report;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_cache_report(cache, &report, &error));
    return status ? fail(status, error.message) : handle_new(&report_kind, report, NULL);
}

static PyObject *dataset_report(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_dataset *dataset;
    if (!to_dataset(handle, &dataset))
        return NULL;
    sluice_report *report;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_report(dataset, &report, &error));
    return status ? fail(status, error.message) : handle_new(&report_kind, report, NULL);
}

static PyObject *report_level(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_report *report;
    Py_ssize_t dataset;
    if (!PyArg_ParseTuple(args, "O&n", to_report, &report, &dataset))
        return NULL;
    return PyLong_FromUnsignedLong(sluice_report_dataset(report, (size_t)dataset)->level);
}

/* Keeps the GIL, because one thread at a time may use a report. */
static PyObject *render(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_report *report;
    int format;
    if (!PyArg_ParseTuple(args, "O&i", to_report, &report, &format))
        return NULL;
    const char *text;
    sluice_error error;
    sluice_status status =
        sluice_report_render(report, (sluice_report_format)format, &text, &error);
    return status ? fail(status, error.message) : PyUnicode_FromString(text);
}

PyMethodDef cache_functions[] = {
    {"create_cache", create_cache, METH_VARARGS, NULL},
    {"limits", limits, METH_O, NULL},
    {"set_limits", set_limits, METH_VARARGS, NULL},
    {"shrink", shrink, METH_VARARGS, NULL},
    {"persist_source", persist_source, METH_VARARGS, NULL},
    {"persist_stream", persist_stream, METH_VARARGS, NULL},
    {"persist_query", persist_query, METH_VARARGS, NULL},
    {"open_dataset", open_dataset, METH_VARARGS, NULL},
    {"dataset_schema", dataset_schema, METH_O, NULL},
    {"dataset_level", dataset_level, METH_O, NULL},
    {"level_name", level_name, METH_VARARGS, NULL},
    {"set_level", set_level, METH_VARARGS, NULL},
    {"set_name", set_name, METH_VARARGS, NULL},
    {"unpersist", unpersist, METH_VARARGS, NULL},
    {"refresh", refresh, METH_O, NULL},
    {"count", count, METH_VARARGS, NULL},
    {"save", save, METH_VARARGS, NULL},
    {"cache_report", cache_report, METH_O, NULL},
    {"dataset_report", dataset_report, METH_O, NULL},
    {"report_level", report_level, METH_VARARGS, NULL},
    {"render", render, METH_VARARGS, NULL},
    {0},
};
