/* A plan is an immutable chain of steps over a schema, and the C query that they come to.
 *
 * Each step is checked when it is added, by building it into a C query. Most plans are only a stage
 * on the way to a longer one, so that query is left unprepared, as a draft, for the first successor
 * to take and continue. Whoever finds the draft gone builds the steps again.
 *
 * Threads share plans. A draft is taken under the GIL, and belongs to one call from then on.
 */
#include "build.h"

#include <string.h>

typedef struct plan {
    PyObject *schema;       /* the handle of the table's schema */
    PyObject *pool;         /* None, or the handle of the context that gives it memory */
    PyObject *steps;        /* None, or the pair (earlier steps, last step) */
    scope draft;            /* its first query is NULL if there is none */
    sluice_query *prepared; /* NULL until it is needed */
} plan;

static void discard(scope *draft)
{
    sluice_query_release(draft->first);
    draft->first = draft->query = NULL;
    scope_clear(draft);
}

static void release_plan(void *pointer)
{
    plan *self = pointer;
    discard(&self->draft);
    sluice_query_release(self->prepared);
    Py_DECREF(self->steps);
    Py_DECREF(self->pool);
    Py_DECREF(self->schema);
    PyMem_Free(self);
}

static const handle_kind plan_kind = {"sluice_plan", release_plan};

static int to_plan(PyObject *handle, void *self)
{
    return to_pointer(handle, plan_kind.name, self);
}

static bool add_steps(scope *draft, PyObject *steps)
{
    PyObject *backward = PyList_New(0);
    bool added = backward != NULL;
    for (; added && steps != Py_None; steps = PyTuple_GetItem(steps, 0))
        added = PyList_Append(backward, PyTuple_GetItem(steps, 1)) == 0;
    for (Py_ssize_t i = added ? PyList_Size(backward) : 0; added && i > 0; i--)
        added = add_step(draft, PyList_GetItem(backward, i - 1));
    Py_XDECREF(backward);
    return added;
}

/* The caller discards `*draft`, even on failure. */
static bool take_draft(plan *self, scope *draft)
{
    *draft = self->draft;
    self->draft = (scope){0};
    if (draft->first)
        return true;
    sluice_schema *schema;
    sluice_context *pool = NULL;
    if (!to_schema(self->schema, &schema) ||
        (self->pool != Py_None && !to_context(self->pool, &pool)))
        return false;
    sluice_error error;
    sluice_status status = sluice_query_create_in(pool, schema, &draft->first, &error);
    draft->query = draft->first;
    if (status) {
        fail(status, error.message);
        return false;
    }
    sluice_query_zones(draft->first, find_zone, NULL);
    return add_steps(draft, self->steps);
}

static bool prepare_query(sluice_query *query)
{
    sluice_error error;
    sluice_status status;
    WITHOUT_GIL(status = sluice_query_prepare(query, &error));
    if (status)
        fail(status, error.message);
    return !status;
}

static bool prepare(plan *self)
{
    scope draft;
    bool ready = take_draft(self, &draft) && add_selection(&draft) && prepare_query(draft.first);
    if (ready && !self->prepared) { /* another thread may have been quicker */
        self->prepared = draft.first;
        draft.first = NULL;
    }
    discard(&draft);
    return ready;
}

int to_query(PyObject *handle, void *query)
{
    plan *self;
    if (!to_plan(handle, &self) || !(self->prepared || prepare(self)))
        return 0;
    *(sluice_query **)query = self->prepared;
    return 1;
}

/* Takes `steps`, which may be NULL with an exception set. */
static PyObject *plan_new(PyObject *schema, PyObject *pool, PyObject *steps, plan **made)
{
    if (!steps)
        return NULL;
    *made = PyMem_Malloc(sizeof **made);
    if (!*made) {
        Py_DECREF(steps);
        PyErr_NoMemory();
        return NULL;
    }
    **made = (plan){.schema = Py_NewRef(schema), .pool = Py_NewRef(pool), .steps = steps};
    return handle_new(&plan_kind, *made, NULL);
}

static PyObject *create_plan(PyObject *Py_UNUSED(module), PyObject *schema)
{
    plan *self;
    PyObject *handle = plan_new(schema, Py_None, Py_NewRef(Py_None), &self);
    if (handle && !prepare(self))
        Py_CLEAR(handle);
    return handle;
}

/* Raises the mistake of the last step, if it has one. Only preparing checks a result's columns. Any
 * other failure shows in a NULL term, and preparing then tells what it was. */
static bool check(plan *self, PyObject *step)
{
    const char *kind = node_kind(step);
    bool makes_result = strcmp(kind, "select") == 0 || strcmp(kind, "agg") == 0;
    return (!makes_result && sluice_null(self->draft.query)) || prepare(self);
}

static PyObject *extend(PyObject *Py_UNUSED(module), PyObject *args)
{
    plan *before, *self;
    PyObject *step;
    if (!PyArg_ParseTuple(args, "O&O", to_plan, &before, &step))
        return NULL;
    PyObject *handle =
        plan_new(before->schema, before->pool, PyTuple_Pack(2, before->steps, step), &self);
    if (handle &&
        !(take_draft(before, &self->draft) && add_step(&self->draft, step) && check(self, step)))
        Py_CLEAR(handle);
    return handle;
}

/* The same steps, whose scratch and results come from a pool. */
static PyObject *move_plan(PyObject *Py_UNUSED(module), PyObject *args)
{
    plan *before, *self;
    PyObject *pool;
    if (!PyArg_ParseTuple(args, "O&O", to_plan, &before, &pool))
        return NULL;
    return plan_new(before->schema, pool, Py_NewRef(before->steps), &self);
}

static PyObject *result_schema(PyObject *Py_UNUSED(module), PyObject *handle)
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

PyMethodDef plan_functions[] = {
    {"create_plan", create_plan, METH_O, NULL},
    {"extend", extend, METH_VARARGS, NULL},
    {"move_plan", move_plan, METH_VARARGS, NULL},
    {"result_schema", result_schema, METH_O, NULL},
    {"partial_schema", partial_schema, METH_O, NULL},
    {0},
};
