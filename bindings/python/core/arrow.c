/* The capsules of Arrow's PyCapsule protocol, and schemas. */
#include "core.h"

#include <string.h>

static void release_arrow_schema(void *pointer)
{
    struct ArrowSchema *schema = pointer;
    if (schema->release)
        schema->release(schema);
    PyMem_Free(schema);
}

static void release_arrow_array(void *pointer)
{
    struct ArrowArray *array = pointer;
    if (array->release)
        array->release(array);
    PyMem_Free(array);
}

static void release_schema(void *schema)
{
    sluice_schema_release(schema);
}

static const handle_kind arrow_schema_kind = {"arrow_schema", release_arrow_schema};
static const handle_kind arrow_array_kind = {"arrow_array", release_arrow_array};
static const handle_kind schema_kind = {"sluice_schema", release_schema};
static const handle_kind lent_schema_kind = {"sluice_schema", NULL};

int to_schema(PyObject *handle, void *schema)
{
    return to_pointer(handle, schema_kind.name, schema);
}

PyObject *schema_lend(const sluice_schema *schema, PyObject *owner)
{
    return handle_new(&lent_schema_kind, (void *)schema, owner);
}

static int check_unreleased(bool has_release)
{
    if (!has_release)
        fail(SLUICE_MALFORMED, "the Arrow capsule has already been consumed");
    return has_release;
}

int to_arrow_schema(PyObject *capsule, void *schema)
{
    return to_pointer(capsule, arrow_schema_kind.name, schema) &&
           check_unreleased((*(struct ArrowSchema **)schema)->release);
}

int to_arrow_array(PyObject *capsule, void *array)
{
    return to_pointer(capsule, arrow_array_kind.name, array) &&
           check_unreleased((*(struct ArrowArray **)array)->release);
}

int to_arrow_stream(PyObject *capsule, void *stream)
{
    return to_pointer(capsule, "arrow_array_stream", stream) &&
           check_unreleased((*(struct ArrowArrayStream **)stream)->release);
}

/* A capsule around a zeroed struct, for the caller to fill in. */
static PyObject *empty_capsule(const handle_kind *kind, size_t size, void *pointer)
{
    void *memory = PyMem_Calloc(1, size);
    memcpy(pointer, &memory, sizeof memory);
    return memory ? handle_new(kind, memory, NULL) : PyErr_NoMemory();
}

int to_own_stream(PyObject *capsule, void *stream)
{
    struct ArrowArrayStream *theirs;
    if (!to_arrow_stream(capsule, &theirs))
        return 0;
    *(struct ArrowArrayStream *)stream = *theirs;
    theirs->release = NULL;
    return 1;
}

PyObject *arrow_schema_new(struct ArrowSchema **schema)
{
    return empty_capsule(&arrow_schema_kind, sizeof **schema, schema);
}

PyObject *arrow_array_new(struct ArrowArray **array)
{
    return empty_capsule(&arrow_array_kind, sizeof **array, array);
}

static PyObject *import_schema(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_context *context;
    struct ArrowSchema *arrow;
    if (!PyArg_ParseTuple(args, "O&O&", to_context, &context, to_arrow_schema, &arrow))
        return NULL;
    sluice_schema *schema;
    sluice_error error;
    sluice_status status = sluice_schema_import(context, arrow, &schema, &error);
    return status ? fail(status, error.message) : handle_new(&schema_kind, schema, NULL);
}

static PyObject *export_schema(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_schema *schema;
    struct ArrowSchema *arrow;
    if (!to_schema(handle, &schema))
        return NULL;
    PyObject *capsule = arrow_schema_new(&arrow);
    if (!capsule)
        return NULL;
    sluice_error error;
    sluice_status status = sluice_schema_export(schema, arrow, &error);
    if (!status)
        return capsule;
    Py_DECREF(capsule);
    return fail(status, error.message);
}

static PyObject *column_names(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_schema *schema;
    if (!to_schema(handle, &schema))
        return NULL;
    size_t count = sluice_schema_columns(schema);
    PyObject *names = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(sluice_schema_name(schema, i));
        if (!name || PyList_SetItem(names, (Py_ssize_t)i, name))
            Py_CLEAR(names);
    }
    return names;
}

/* A table's own metadata, in Arrow's binary form: a count of pairs, then each string's length and
 * bytes. It is empty if there is none. */
static PyObject *table_metadata(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    struct ArrowSchema *table;
    if (!to_arrow_schema(capsule, &table))
        return NULL;
    int32_t pairs = 0, length;
    Py_ssize_t size = table->metadata ? sizeof pairs : 0;
    if (size)
        memcpy(&pairs, table->metadata, sizeof pairs);
    for (int64_t i = 0; i < 2 * (int64_t)pairs; i++) {
        memcpy(&length, table->metadata + size, sizeof length);
        size += (Py_ssize_t)sizeof length + length;
    }
    return PyBytes_FromStringAndSize(table->metadata, size);
}

/* For each column of a table of Sluice's, whether it is an ordered dictionary. */
static PyObject *ordered_columns(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    struct ArrowSchema *table;
    if (!to_arrow_schema(capsule, &table))
        return NULL;
    PyObject *answers = PyList_New((Py_ssize_t)table->n_children);
    for (int64_t i = 0; answers && i < table->n_children; i++) {
        const bool ordered = table->children[i]->flags & ARROW_FLAG_DICTIONARY_ORDERED;
        if (PyList_SetItem(answers, (Py_ssize_t)i, PyBool_FromLong(ordered)))
            Py_CLEAR(answers);
    }
    return answers;
}

/* None if the format alone does not tell the type. */
static PyObject *type_format(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    struct ArrowSchema *type;
    if (!to_arrow_schema(capsule, &type))
        return NULL;
    return Py_BuildValue("z", type->dictionary || type->n_children ? NULL : type->format);
}

static bool same_name(const struct ArrowSchema *ours, const struct ArrowSchema *theirs)
{
    return strcmp(ours->name, theirs->name ? theirs->name : "") == 0;
}

/* Whether, if ours is a struct, theirs is one with the same names, and so on for each field. */
static bool fields_agree(const struct ArrowSchema *ours, const struct ArrowSchema *theirs)
{
    if (strcmp(ours->format, "+s") != 0)
        return true;
    bool agree = strcmp(theirs->format, "+s") == 0 && ours->n_children == theirs->n_children;
    for (int64_t i = 0; agree && i < ours->n_children; i++)
        agree = same_name(ours->children[i], theirs->children[i]) &&
                fields_agree(ours->children[i], theirs->children[i]);
    return agree;
}

static PyObject *same_fields(PyObject *Py_UNUSED(module), PyObject *args)
{
    struct ArrowSchema *ours, *theirs;
    if (!PyArg_ParseTuple(args, "O&O&", to_arrow_schema, &ours, to_arrow_schema, &theirs))
        return NULL;
    return PyBool_FromLong(fields_agree(ours, theirs));
}

static bool same_entries(const struct ArrowSchema *a, const struct ArrowSchema *b)
{
    if (!a->dictionary || !b->dictionary)
        return a->dictionary == b->dictionary;
    return b->flags & ARROW_FLAG_DICTIONARY_ORDERED && !b->dictionary->dictionary &&
           strcmp(a->dictionary->format, b->dictionary->format) == 0;
}

/* For two tables, of which `ours` is Sluice's and has only flat columns and ordered dictionaries of
 * flat values. */
static PyObject *same_columns(PyObject *Py_UNUSED(module), PyObject *args)
{
    struct ArrowSchema *ours, *theirs;
    if (!PyArg_ParseTuple(args, "O&O&", to_arrow_schema, &ours, to_arrow_schema, &theirs))
        return NULL;
    bool same = strcmp(ours->format, theirs->format) == 0 && ours->n_children == theirs->n_children;
    for (int64_t i = 0; same && i < ours->n_children; i++) {
        const struct ArrowSchema *a = ours->children[i], *b = theirs->children[i];
        same = strcmp(a->format, b->format) == 0 && same_name(a, b) && same_entries(a, b);
    }
    return PyBool_FromLong(same);
}

static PyObject *stream_failed(struct ArrowArrayStream *stream, int code)
{
    const char *message = stream->get_last_error(stream);
    return fail(SLUICE_SOURCE_FAILED, message ? message : strerror(code));
}

static PyObject *stream_schema(PyObject *Py_UNUSED(module), PyObject *handle)
{
    struct ArrowArrayStream *stream;
    struct ArrowSchema *schema;
    if (!to_arrow_stream(handle, &stream))
        return NULL;
    PyObject *capsule = empty_capsule(&arrow_schema_kind, sizeof *schema, &schema);
    if (!capsule)
        return NULL;
    int code;
    WITHOUT_GIL(code = stream->get_schema(stream, schema));
    if (!code)
        return capsule;
    Py_DECREF(capsule);
    return stream_failed(stream, code);
}

static PyObject *stream_next(PyObject *Py_UNUSED(module), PyObject *handle)
{
    struct ArrowArrayStream *stream;
    struct ArrowArray *array;
    if (!to_arrow_stream(handle, &stream))
        return NULL;
    PyObject *capsule = arrow_array_new(&array);
    if (!capsule)
        return NULL;
    int code;
    WITHOUT_GIL(code = stream->get_next(stream, array));
    if (!code && array->release)
        return capsule;
    Py_DECREF(capsule);
    return code ? stream_failed(stream, code) : Py_NewRef(Py_None);
}

PyMethodDef arrow_functions[] = {
    {"import_schema", import_schema, METH_VARARGS, NULL},
    {"export_schema", export_schema, METH_O, NULL},
    {"column_names", column_names, METH_O, NULL},
    {"table_metadata", table_metadata, METH_O, NULL},
    {"ordered_columns", ordered_columns, METH_O, NULL},
    {"type_format", type_format, METH_O, NULL},
    {"same_fields", same_fields, METH_VARARGS, NULL},
    {"same_columns", same_columns, METH_VARARGS, NULL},
    {"stream_schema", stream_schema, METH_O, NULL},
    {"stream_next", stream_next, METH_O, NULL},
    {0},
};
