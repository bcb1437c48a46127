/* The module itself: handles and errors. */
#include "core.h"

#include <string.h>

static void handle_destroy(PyObject *handle)
{
    const char *name = PyCapsule_GetName(handle);
    const handle_kind *kind = (const handle_kind *)(const void *)name;
    if (kind->release)
        kind->release(PyCapsule_GetPointer(handle, name));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(handle));
}

PyObject *handle_new(const handle_kind *kind, void *pointer, PyObject *owner)
{
    PyObject *handle = PyCapsule_New(pointer, kind->name, handle_destroy);
    if (handle)
        PyCapsule_SetContext(handle, Py_XNewRef(owner));
    else if (kind->release)
        kind->release(pointer);
    return handle;
}

int to_pointer(PyObject *handle, const char *name, void *pointer)
{
    void *held = PyCapsule_GetPointer(handle, name);
    memcpy(pointer, &held, sizeof held);
    return held != NULL;
}

int to_size(PyObject *integer, void *size)
{
    *(uint64_t *)size = PyLong_AsUnsignedLongLong(integer);
    return !PyErr_Occurred();
}

PyObject *list_of_columns(const uint32_t *columns, size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *index = PyLong_FromUnsignedLong(columns[i]);
        if (!index || PyList_SetItem(list, (Py_ssize_t)i, index))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *fail(sluice_status status, const char *message)
{
    PyObject *errors = PyImport_ImportModule("sluice.errors");
    if (!errors)
        return NULL;
    PyObject *error = PyObject_CallMethod(errors, "_from_status", "iy", (int)status, message);
    Py_DECREF(errors);
    if (!error)
        return NULL;
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_DECREF(error);
    return NULL;
}

PyObject *take_exception(void)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback)
        PyException_SetTraceback(value, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

PyObject *finish(sluice_status status, const sluice_error *error)
{
    return status ? fail(status, error->message) : Py_NewRef(Py_None);
}

/* A callback can find only the main interpreter. The module does not claim to do without the GIL,
 * which guards plans and reports. */
static bool check_interpreter(void)
{
    if (PyInterpreterState_GetID(PyInterpreterState_Get()) == 0)
        return true;
    PyErr_SetString(PyExc_ImportError, "sluice cannot be imported in a subinterpreter");
    return false;
}

static int add_constants(PyObject *module)
{
    PyObject *unlimited = PyLong_FromUnsignedLongLong(SLUICE_UNLIMITED);
    const int failed = PyModule_AddObjectRef(module, "UNLIMITED", unlimited);
    Py_XDECREF(unlimited);
    return failed || PyModule_AddIntConstant(module, "MAX_IN_VALUES", SLUICE_MAX_IN_VALUES) ||
           PyModule_AddStringConstant(module, "version", sluice_version());
}

PyMODINIT_FUNC PyInit__core(void)
{
    /* With a size of zero, each interpreter that imports the module calls this function. */
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "sluice._core", .m_size = 0};
    PyObject *module = check_interpreter() && gate_open() ? PyModule_Create(&definition) : NULL;
    PyMethodDef *const tables[] = {arrow_functions,    batch_functions,   cache_functions,
                                   context_functions,  cursor_functions,  datafusion_functions,
                                   gate_functions,     listing_functions, loan_functions,
                                   plan_functions,     polars_functions,  relay_functions,
                                   snapshot_functions, values_functions};
    for (size_t i = 0; module && i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i]))
            Py_CLEAR(module);
    if (module && add_constants(module))
        Py_CLEAR(module);
    return module;
}
