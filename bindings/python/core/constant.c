/* The constants of sluice/_constant.py, alone and as the values of IN. */
#include "build.h"

static sluice_expr make_integer(sluice_query *query, PyObject *value)
{
    int overflow;
    long long small = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow)
        return sluice_int(query, small);
    PyObject *text = PyNumber_ToBase(value, 10);
    const char *digits = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    sluice_expr term = digits ? sluice_decimal(query, digits) : NULL;
    Py_XDECREF(text);
    return term;
}

/* A decimal is the tuple (text,), and a point or span of time is (clock, value, unit). */
static sluice_expr make_from_tuple(sluice_query *query, PyObject *tuple)
{
    const char *text;
    int clock, unit;
    long long value;
    if (PyTuple_Size(tuple) == 1)
        return PyArg_ParseTuple(tuple, "s", &text) ? sluice_decimal(query, text) : NULL;
    if (!PyArg_ParseTuple(tuple, "iLi", &clock, &value, &unit))
        return NULL;
    return sluice_temporal(query, (sluice_clock)clock, value, (sluice_unit)unit);
}

sluice_expr make_constant(sluice_query *query, PyObject *value)
{
    if (value == Py_None)
        return sluice_null(query);
    if (PyBool_Check(value))
        return sluice_bool(query, value == Py_True);
    if (PyLong_Check(value))
        return make_integer(query, value);
    if (PyFloat_Check(value))
        return sluice_float(query, PyFloat_AsDouble(value));
    if (PyBytes_Check(value))
        return sluice_bytes(query, PyBytes_AsString(value), (size_t)PyBytes_Size(value));
    if (!PyUnicode_Check(value))
        return make_from_tuple(query, value);
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(value, &size);
    return text ? sluice_string(query, text, (size_t)size) : NULL;
}

static sluice_expr in_constants(sluice_query *query, sluice_expr operand, PyObject *values)
{
    size_t count = (size_t)PyList_Size(values);
    sluice_expr *constants = PyMem_Calloc(count, sizeof *constants);
    if (!constants) {
        PyErr_NoMemory();
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        constants[i] = make_constant(query, PyList_GetItem(values, (Py_ssize_t)i));
        if (!constants[i])
            break;
    }
    sluice_expr term = PyErr_Occurred() ? NULL : sluice_in(query, operand, constants, count);
    PyMem_Free(constants);
    return term;
}

static sluice_expr in_arrays(sluice_query *query, sluice_expr operand, PyObject *values)
{
    const struct ArrowSchema *given, *type = NULL;
    PyObject *capsules;
    if (!PyArg_ParseTuple(values, "O&O!", to_arrow_schema, &given, &PyList_Type, &capsules))
        return NULL;
    size_t count = (size_t)PyList_Size(capsules), taken = 0;
    if (count == 0)
        return sluice_in(query, operand, NULL, 0);
    struct ArrowArray *array, *arrays = PyMem_Calloc(count, sizeof *arrays);
    if (!arrays) {
        PyErr_NoMemory();
        return NULL;
    }
    for (; taken < count && to_arrow_array(PyList_GetItem(capsules, (Py_ssize_t)taken), &array);
         taken++) {
        const struct ArrowSchema *own = given;
        arrays[taken] = *array;
        arrow_only_column(&own, &arrays[taken]);
        type = type == given ? given : own; /* one that stays a struct has them all refused */
    }
    sluice_expr term = NULL;
    if (taken == count)
        WITHOUT_GIL(term = sluice_in_array(query, operand, type, arrays, count));
    PyMem_Free(arrays);
    return term;
}

/* The values are a list of constants, or the tuple (schema, list of arrays) of Arrow capsules. */
sluice_expr make_membership(sluice_query *query, sluice_expr operand, PyObject *values)
{
    return PyList_Check(values) ? in_constants(query, operand, values)
                                : in_arrays(query, operand, values);
}
