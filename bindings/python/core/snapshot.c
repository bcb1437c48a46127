/* One state of a dataset, so that an engine's scans agree with what its planner was told. */
#include "core.h"

#include <sluice/changes.h>
#include <sluice/statistics.h>

static void release_snapshot(void *snapshot)
{
    sluice_snapshot_release(snapshot);
}

static const handle_kind snapshot_kind = {"sluice_snapshot", release_snapshot};

int to_snapshot(PyObject *handle, void *snapshot)
{
    return to_pointer(handle, snapshot_kind.name, snapshot);
}

static PyObject *create_snapshot(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_dataset *dataset;
    if (!to_dataset(handle, &dataset))
        return NULL;
    sluice_snapshot *snapshot;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_dataset_snapshot(dataset, &snapshot, &error));
    return status ? fail(status, error.message) : handle_new(&snapshot_kind, snapshot, handle);
}

static PyObject *estimate(sluice_estimate given)
{
    return Py_BuildValue("KN", (unsigned long long)given.count, PyBool_FromLong(given.is_exact));
}

static PyObject *snapshot_rows(PyObject *Py_UNUSED(module), PyObject *handle)
{
    const sluice_snapshot *snapshot;
    if (!to_snapshot(handle, &snapshot))
        return NULL;
    sluice_estimate rows;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_snapshot_statistics(snapshot, &rows, NULL, &error));
    return status ? fail(status, error.message) : estimate(rows);
}

static PyObject *list_nulls(const sluice_statistics *columns, size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *nulls = estimate(columns[i].nulls);
        if (!nulls || PyList_SetItem(list, (Py_ssize_t)i, nulls))
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *snapshot_nulls(PyObject *Py_UNUSED(module), PyObject *args)
{
    const sluice_snapshot *snapshot;
    sluice_dataset *dataset;
    if (!PyArg_ParseTuple(args, "O&O&", to_snapshot, &snapshot, to_dataset, &dataset))
        return NULL;
    const size_t count = sluice_schema_columns(sluice_dataset_schema(dataset));
    sluice_statistics *columns = PyMem_Calloc(count, sizeof *columns);
    if (!columns)
        return PyErr_NoMemory();
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_snapshot_statistics(snapshot, NULL, columns, &error));
    PyObject *nulls = status ? fail(status, error.message) : list_nulls(columns, count);
    PyMem_Free(columns);
    return nulls;
}

PyMethodDef snapshot_functions[] = {
    {"create_snapshot", create_snapshot, METH_O, NULL},
    {"snapshot_rows", snapshot_rows, METH_O, NULL},
    {"snapshot_nulls", snapshot_nulls, METH_VARARGS, NULL},
    {0},
};
