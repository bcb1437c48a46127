/* Contexts. */
#include "core.h"

static void release_context(void *context)
{
    sluice_context_release(context);
}

static const handle_kind context_kind = {"sluice_context", release_context};

int to_context(PyObject *handle, void *context)
{
    return to_pointer(handle, context_kind.name, context);
}

PyObject *context_new(const sluice_context_options *options)
{
    sluice_context *context;
    sluice_error error;
    sluice_status status = sluice_context_create(options, &context, &error);
    return status ? fail(status, error.message) : handle_new(&context_kind, context, NULL);
}

static PyObject *create_context(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_context_options options = SLUICE_INIT(sluice_context_options);
    int isa;
    if (!PyArg_ParseTuple(args, "O&iI", to_size, &options.scratch_limit, &isa, &options.disabled))
        return NULL;
    options.isa = (sluice_isa)isa;
    return context_new(&options);
}

static PyObject *context_isa(PyObject *Py_UNUSED(module), PyObject *handle)
{
    sluice_context *context;
    if (!to_context(handle, &context))
        return NULL;
    return PyUnicode_FromString(sluice_isa_name(sluice_context_isa(context)));
}

PyMethodDef context_functions[] = {
    {"create_context", create_context, METH_VARARGS, NULL},
    {"context_isa", context_isa, METH_O, NULL},
    {0},
};
