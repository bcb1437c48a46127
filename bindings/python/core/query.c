/* Building queries. A term crosses into Python as an integer, which means something only to the
 * query that made it. */
#include "core.h"

static void release_query(void *query)
{
    sluice_query_release(query);
}

static const handle_kind query_kind = {"sluice_query", release_query};

int to_query(PyObject *handle, void *query)
{
    return to_pointer(handle, query_kind.name, query);
}

static int to_term(PyObject *integer, void *term)
{
    *(sluice_expr *)term = PyLong_AsVoidPtr(integer);
    return !PyErr_Occurred();
}

static PyObject *from_term(sluice_expr term)
{
    return PyErr_Occurred() ? NULL : PyLong_FromVoidPtr((void *)term);
}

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

/* Returns NULL if the query has failed, or with an exception set. */
static sluice_expr make_constant(sluice_query *query, PyObject *value)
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

static PyObject *create_query(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_schema *schema;
    if (!to_schema(handle, &schema))
        return NULL;
    sluice_query *query;
    sluice_error error;
    sluice_status status = sluice_query_create(schema, &query, &error);
    return status ? fail(status, error.message) : handle_new(&query_kind, query, NULL);
}

static PyObject *column(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    const char *name;
    if (!PyArg_ParseTuple(args, "O&s", to_query, &query, &name))
        return NULL;
    return from_term(sluice_column(query, name));
}

static PyObject *column_at(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "O&n", to_query, &query, &index))
        return NULL;
    return from_term(sluice_column_at(query, (size_t)index));
}

static PyObject *row_id(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_query *query;
    return to_query(handle, &query) ? from_term(sluice_row_id(query)) : NULL;
}

static PyObject *constant(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    PyObject *value;
    if (!PyArg_ParseTuple(args, "O&O", to_query, &query, &value))
        return NULL;
    return from_term(make_constant(query, value));
}

static PyObject *binary(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr left, right;
    int op;
    if (!PyArg_ParseTuple(args, "O&O&O&i", to_query, &query, to_term, &left, to_term, &right, &op))
        return NULL;
    return from_term(sluice_binary(query, left, (sluice_operator)op, right));
}

static PyObject *negate(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr operand;
    if (!PyArg_ParseTuple(args, "O&O&", to_query, &query, to_term, &operand))
        return NULL;
    return from_term(sluice_not(query, operand));
}

static PyObject *is_null(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr operand;
    if (!PyArg_ParseTuple(args, "O&O&", to_query, &query, to_term, &operand))
        return NULL;
    return from_term(sluice_is_null(query, operand));
}

static PyObject *between(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr operand, low, high;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", to_query, &query, to_term, &operand, to_term, &low,
                          to_term, &high))
        return NULL;
    return from_term(sluice_between(query, operand, low, high));
}

static PyObject *in_constants(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr operand;
    PyObject *values;
    if (!PyArg_ParseTuple(args, "O&O&O!", to_query, &query, to_term, &operand, &PyList_Type,
                          &values))
        return NULL;
    size_t count = (size_t)PyList_Size(values);
    sluice_expr *constants = PyMem_Calloc(count, sizeof *constants);
    if (!constants)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++)
        if (!(constants[i] = make_constant(query, PyList_GetItem(values, (Py_ssize_t)i))))
            break;
    sluice_expr term = NULL;
    if (!PyErr_Occurred())
        term = sluice_in(query, operand, constants, count);
    PyMem_Free(constants);
    return from_term(term);
}

static PyObject *in_arrays(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr operand, term = NULL;
    const struct ArrowSchema *given, *type = NULL;
    PyObject *capsules;
    if (!PyArg_ParseTuple(args, "O&O&O&O!", to_query, &query, to_term, &operand, to_arrow_schema,
                          &given, &PyList_Type, &capsules))
        return NULL;
    size_t count = (size_t)PyList_Size(capsules), taken = 0;
    struct ArrowArray *array, *arrays = PyMem_Calloc(count, sizeof *arrays);
    if (!arrays)
        return PyErr_NoMemory();
    for (; taken < count && to_arrow_array(PyList_GetItem(capsules, (Py_ssize_t)taken), &array);
         taken++) {
        const struct ArrowSchema *own = given;
        arrays[taken] = *array;
        arrow_only_column(&own, &arrays[taken]);
        type = type == given ? given : own; /* one that stays a struct has them all refused */
    }
    if (taken == count)
        WITHOUT_GIL(term = sluice_in_array(query, operand, type, arrays, count));
    PyMem_Free(arrays);
    return from_term(term);
}

static PyObject *add_filter(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    sluice_expr condition;
    if (!PyArg_ParseTuple(args, "O&O&", to_query, &query, to_term, &condition))
        return NULL;
    sluice_query_filter(query, condition);
    Py_RETURN_NONE;
}

static PyObject *add_output(PyObject *args, void (*add)(sluice_query *, const char *, sluice_expr))
{
    sluice_query *query;
    const char *name;
    sluice_expr value;
    if (!PyArg_ParseTuple(args, "O&sO&", to_query, &query, &name, to_term, &value))
        return NULL;
    add(query, name, value);
    Py_RETURN_NONE;
}

static PyObject *add_column(PyObject *Py_UNUSED(module), PyObject *args)
{
    return add_output(args, sluice_query_select);
}

static PyObject *add_encoded(PyObject *Py_UNUSED(module), PyObject *args)
{
    return add_output(args, sluice_query_select_encoded);
}

static PyObject *add_key(PyObject *Py_UNUSED(module), PyObject *args)
{
    return add_output(args, sluice_query_group_by);
}

static PyObject *add_aggregate(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    const char *name;
    int function;
    sluice_expr value;
    if (!PyArg_ParseTuple(args, "O&siO&", to_query, &query, &name, &function, to_term, &value))
        return NULL;
    sluice_query_aggregate(query, name, (sluice_function)function, value);
    Py_RETURN_NONE;
}

static PyObject *add_limit(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_query *query;
    unsigned long long rows;
    if (!PyArg_ParseTuple(args, "O&K", to_query, &query, &rows))
        return NULL;
    sluice_query_limit(query, rows);
    Py_RETURN_NONE;
}

static PyObject *prepare(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_query *query;
    if (!to_query(handle, &query))
        return NULL;
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_query_prepare(query, &error));
    return status ? fail(status, error.message) : schema_lend(sluice_query_schema(query), handle);
}

static PyObject *partial_schema(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_query *query;
    if (!to_query(handle, &query))
        return NULL;
    const sluice_schema *schema = sluice_query_partial_schema(query);
    if (!schema)
        return fail(SLUICE_INVALID, "only a query that aggregates has partial aggregates");
    return schema_lend(schema, handle);
}

PyMethodDef query_functions[] = {
    {"create_query", create_query, METH_O, NULL},
    {"column", column, METH_VARARGS, NULL},
    {"column_at", column_at, METH_VARARGS, NULL},
    {"row_id", row_id, METH_O, NULL},
    {"constant", constant, METH_VARARGS, NULL},
    {"binary", binary, METH_VARARGS, NULL},
    {"negate", negate, METH_VARARGS, NULL},
    {"is_null", is_null, METH_VARARGS, NULL},
    {"between", between, METH_VARARGS, NULL},
    {"in_constants", in_constants, METH_VARARGS, NULL},
    {"in_arrays", in_arrays, METH_VARARGS, NULL},
    {"add_filter", add_filter, METH_VARARGS, NULL},
    {"add_column", add_column, METH_VARARGS, NULL},
    {"add_encoded", add_encoded, METH_VARARGS, NULL},
    {"add_key", add_key, METH_VARARGS, NULL},
    {"add_aggregate", add_aggregate, METH_VARARGS, NULL},
    {"add_limit", add_limit, METH_VARARGS, NULL},
    {"prepare", prepare, METH_O, NULL},
    {"partial_schema", partial_schema, METH_O, NULL},
    {0},
};
