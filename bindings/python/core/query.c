/* A chain of steps, translated into one query of the C API.
 *
 * A C query has a single projection, so a step that follows a selection is given the terms that the
 * selection named in place of the table's columns.
 */
#include "term.h"

#include <string.h>

static void release_query(void *query)
{
    sluice_query_release(query);
}

static const handle_kind query_kind = {"sluice_query", release_query};

int to_query(PyObject *handle, void *query)
{
    return to_pointer(handle, query_kind.name, query);
}

/* An item of a list of (name, node). */
typedef struct output {
    PyObject *name, *node;
    const char *text, *kind; /* of the name and of the node */
} output;

static bool read_output(PyObject *outputs, Py_ssize_t index, output *out)
{
    PyObject *pair = PyList_GetItem(outputs, index);
    out->name = pair ? PyTuple_GetItem(pair, 0) : NULL;
    out->node = out->name ? PyTuple_GetItem(pair, 1) : NULL;
    out->text = out->node ? PyUnicode_AsUTF8AndSize(out->name, NULL) : NULL;
    out->kind = out->text ? node_kind(out->node) : NULL;
    return out->kind != NULL;
}

static bool make_operand(scope *within, PyObject *node, sluice_expr *term)
{
    PyObject *operand = PyTuple_GetItem(node, NODE_OPERANDS);
    return operand && make_term(within, operand, term);
}

static bool add_filter(scope *within, PyObject *node)
{
    sluice_expr condition;
    if (!make_term(within, node, &condition))
        return false;
    sluice_query_filter(within->query, condition);
    return true;
}

/* A column that passes through from an earlier selection stays encoded if it was. */
static bool select_column(scope *within, const output *given, selected *column)
{
    *column = (selected){.name = given->name, .encoded = strcmp(given->kind, "encoded") == 0};
    if (column->encoded)
        return make_operand(within, given->node, &column->term);
    if (!within->columns || strcmp(given->kind, "col") != 0)
        return make_term(within, given->node, &column->term);
    PyObject *key = PyTuple_GetItem(given->node, NODE_DETAIL);
    const selected *earlier = key ? scope_find(within, key) : NULL;
    if (earlier)
        *column = (selected){given->name, earlier->term, earlier->encoded};
    return earlier != NULL;
}

/* Replaces the scope with that of the selection. */
static bool enter_selection(scope *within, PyObject *outputs)
{
    scope next = {.query = within->query, .count = PyList_Size(outputs)};
    next.columns = PyMem_Calloc((size_t)next.count, sizeof *next.columns);
    if (!next.columns) {
        PyErr_NoMemory();
        return false;
    }
    bool made = true;
    output each;
    for (Py_ssize_t i = 0; made && i < next.count; i++)
        made = read_output(outputs, i, &each) && select_column(within, &each, &next.columns[i]);
    scope_free(within);
    *within = next;
    return made;
}

/* A step is a filter's node, or a selection's list of outputs. */
static bool add_steps(scope *within, PyObject *steps)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(steps); i++) {
        PyObject *step = PyTuple_GetItem(steps, i);
        if (!(PyList_Check(step) ? enter_selection(within, step) : add_filter(within, step)))
            return false;
    }
    return true;
}

static bool add_columns(const scope *last)
{
    for (Py_ssize_t i = 0; i < last->count; i++) {
        const selected *column = &last->columns[i];
        const char *name = PyUnicode_AsUTF8AndSize(column->name, NULL);
        if (!name)
            return false;
        if (column->encoded)
            sluice_query_select_encoded(last->query, name, column->term);
        else
            sluice_query_select(last->query, name, column->term);
    }
    return true;
}

/* Zero, which the query refuses, if the kind is no aggregate. */
static sluice_function function_of(const char *kind)
{
    static const char kinds[][8] = {
        [SLUICE_COUNT] = "count", [SLUICE_SUM] = "sum",  [SLUICE_MIN] = "min",
        [SLUICE_MAX] = "max",     [SLUICE_AVG] = "mean",
    };
    for (sluice_function function = SLUICE_COUNT; function <= SLUICE_AVG; function++)
        if (strcmp(kind, kinds[function]) == 0)
            return function;
    return 0;
}

static bool add_aggregation(scope *within, PyObject *aggregation)
{
    PyObject *keys, *aggregates;
    if (!PyArg_ParseTuple(aggregation, "O!O!", &PyList_Type, &keys, &PyList_Type, &aggregates))
        return false;
    output each;
    sluice_expr term;
    for (Py_ssize_t i = 0; i < PyList_Size(keys); i++) {
        if (!read_output(keys, i, &each) || !make_term(within, each.node, &term))
            return false;
        sluice_query_group_by(within->query, each.text, term);
    }
    for (Py_ssize_t i = 0; i < PyList_Size(aggregates); i++) {
        if (!read_output(aggregates, i, &each) || !make_operand(within, each.node, &term))
            return false;
        sluice_query_aggregate(within->query, each.text, function_of(each.kind), term);
    }
    return true;
}

static bool build(sluice_query *query, PyObject *steps, PyObject *aggregation, PyObject *limit)
{
    scope within = {.query = query};
    bool built =
        add_steps(&within, steps) &&
        (aggregation == Py_None ? add_columns(&within) : add_aggregation(&within, aggregation));
    scope_free(&within);
    if (built && limit != Py_None)
        sluice_query_limit(query, PyLong_AsUnsignedLongLong(limit));
    return !PyErr_Occurred();
}

static PyObject *prepare(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_schema *schema;
    PyObject *steps, *aggregation, *limit;
    if (!PyArg_ParseTuple(args, "O&O!OO", to_schema, &schema, &PyTuple_Type, &steps, &aggregation,
                          &limit))
        return NULL;
    sluice_query *query;
    sluice_error error;
    sluice_status status = sluice_query_create(schema, &query, &error);
    if (status)
        return fail(status, error.message);
    if (build(query, steps, aggregation, limit)) {
        WITHOUT_GIL(status = sluice_query_prepare(query, &error));
        if (!status)
            return handle_new(&query_kind, query, NULL);
        fail(status, error.message);
    }
    sluice_query_release(query);
    return NULL;
}

static PyObject *query_schema(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_query *query;
    return to_query(handle, &query) ? schema_lend(sluice_query_schema(query), handle) : NULL;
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
    {"prepare", prepare, METH_VARARGS, NULL},
    {"query_schema", query_schema, METH_O, NULL},
    {"partial_schema", partial_schema, METH_O, NULL},
    {0},
};
