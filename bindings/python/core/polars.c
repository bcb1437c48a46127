/* Arrays for Polars, in its own memory. */
#include "core.h"

/* The start of what Polars gives its plugins, so that they allocate as it does. */
typedef struct polars_allocator {
    void *(*allocate)(size_t size, size_t alignment);
    void (*free)(void *memory, size_t size, size_t alignment);
} polars_allocator;

/* Rust must be told a block's alignment when it is freed, so all get the most that a query asks. */
enum { ALIGNMENT = 64 };

static void *allocate(void *state, size_t size, size_t alignment)
{
    const polars_allocator *polars = state;
    return alignment <= ALIGNMENT ? polars->allocate(size ? size : 1, ALIGNMENT) : NULL;
}

static void release(void *state, void *memory, size_t size)
{
    const polars_allocator *polars = state;
    polars->free(memory, size ? size : 1, ALIGNMENT);
}

/* Polars keeps the pages that a query frees for the next one. The C library gives them back to the
 * system, and fetching them again can cost more than decoding into them. */
static PyObject *create_polars_pool(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_context_options options = SLUICE_INIT(sluice_context_options);
    PyObject *capsule;
    options.allocator = (sluice_allocator){allocate, release, NULL};
    if (!PyArg_ParseTuple(args, "O&O", to_context, &options.parent, &capsule) ||
        !to_pointer(capsule, "polars.polars._allocator", &options.allocator.state))
        return NULL;
    return context_new(&options);
}

PyMethodDef polars_functions[] = {
    {"create_polars_pool", create_polars_pool, METH_VARARGS, NULL},
    {0},
};
