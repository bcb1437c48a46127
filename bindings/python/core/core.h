/* sluice._core: the C API as Python functions, for the package's own use. sluice/_core.pyi gives
 * their signatures.
 *
 * Every handle is a capsule that is named for its kind. A handle may have an owner, a Python object
 * that it keeps alive. Whatever can take long runs without the GIL, and a callback takes it back at
 * the gate.
 */
#ifndef SLUICE_PYTHON_CORE_H
#define SLUICE_PYTHON_CORE_H

#include <Python.h>

/* One wheel serves every Python from 3.11, whichever built it. Later headers assume their own
 * version in two places. These macros take no reference there, as if None were immortal. And the
 * "#" formats call functions that 3.11 refuses; PY_SSIZE_T_CLEAN is left out so that any build
 * does. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#undef Py_RETURN_RICHCOMPARE
#pragma GCC poison Py_RETURN_NONE Py_RETURN_TRUE Py_RETURN_FALSE
#pragma GCC poison Py_RETURN_NOTIMPLEMENTED Py_RETURN_RICHCOMPARE

#include <sluice/report.h>
#include <sluice/sluice.h>

typedef struct handle_kind {
    char name[24]; /* first, so that a capsule's name leads back to its kind */
    void (*release)(void *pointer);
} handle_kind;

/* Runs a statement while other Python threads run. It must not touch a Python object. */
#define WITHOUT_GIL(statement)                       \
    do {                                             \
        PyThreadState *thread = PyEval_SaveThread(); \
        statement;                                   \
        PyEval_RestoreThread(thread);                \
    } while (0)

typedef struct gate_pass {
    PyGILState_STATE gil;
    bool is_counted;
} gate_pass;

#define EXITING "Python is exiting"

/* For the module's import. False with an exception set. */
bool gate_open(void);

/* Takes the GIL, on any thread, unless Python is exiting. `for_consumer` tells that the thread may
 * belong to a library that reads a result. */
bool gate_enter(gate_pass *pass, bool for_consumer);
void gate_leave(const gate_pass *pass);

/* Takes `pointer`, even on failure. `owner` may be NULL. */
PyObject *handle_new(const handle_kind *kind, void *pointer, PyObject *owner);

/* Converters for the "O&" format. */
int to_context(PyObject *handle, void *context);
int to_schema(PyObject *handle, void *schema);
int to_query(PyObject *handle, void *query); /* of a plan, which it prepares if need be */
int to_cache(PyObject *handle, void *cache);
int to_batch(PyObject *handle, void *batch);
int to_dataset(PyObject *handle, void *dataset);
int to_snapshot(PyObject *handle, void *snapshot);
int to_arrow_schema(PyObject *capsule, void *schema);
int to_arrow_array(PyObject *capsule, void *array);
int to_arrow_stream(PyObject *capsule, void *stream);
int to_own_stream(PyObject *capsule, void *stream); /* moves it out; let it come last */
int to_size(PyObject *integer, void *size);
int to_pointer(PyObject *handle, const char *name, void *pointer);

PyObject *context_new(const sluice_context_options *options);

/* A capsule around a zeroed struct, for the caller to fill in. */
PyObject *arrow_schema_new(struct ArrowSchema **schema);
PyObject *arrow_array_new(struct ArrowArray **array);

/* A handle for a schema that is borrowed from `owner`. */
PyObject *schema_lend(const sluice_schema *schema, PyObject *owner);

/* Raises the subclass of sluice.Error that stands for `status`. Returns NULL. */
PyObject *fail(sluice_status status, const char *message);

/* Clears the exception that is set, and returns it. */
PyObject *take_exception(void);

/* Clears the exception that is set, and tells it to the Source, if that is not None. Writes the
 * message and returns the errno that stand for it. */
int report_failure(PyObject *source, Py_ssize_t partition, sluice_error *error);

/* None, or the failure. */
PyObject *finish(sluice_status status, const sluice_error *error);

/* A handle for the dataset, or the failure. */
PyObject *dataset_or_failure(sluice_status status, sluice_dataset *dataset,
                             const sluice_error *error);

PyObject *list_of_columns(const uint32_t *columns, size_t count);

/* If the array is a table of one column, makes `*schema` and `*array` that column instead. */
void arrow_only_column(const struct ArrowSchema **schema, struct ArrowArray *array);

/* A call that reads a dataset, and can be stopped by a signal or by its progress callback. It must
 * not move once it is filled in. */
typedef struct action {
    sluice_action_options options;
    PyObject *progress;       /* borrowed; None or a callable */
    PyObject *raised;         /* the exception that cancelled the action */
    PyObject *meter;          /* of sluice/_progress.py, while a long build shows one */
    int64_t began, next_poll; /* in nanoseconds; the second is when to look for signals */
} action;

/* Reads a tuple (threads, serial, retain, progress, snapshot), which must outlive the action. */
int to_action(PyObject *options, void *out);

/* Erases what the action has shown. Any action must end so, or by the next, and may do so twice. */
void action_end(action *self);

/* Like finish, but raises the exception that cancelled the action if there was one. */
PyObject *action_finish(action *self, sluice_status status, const sluice_error *error);

extern PyMethodDef arrow_functions[], batch_functions[], cache_functions[], context_functions[],
    cursor_functions[], datafusion_functions[], gate_functions[], listing_functions[],
    loan_functions[], plan_functions[], polars_functions[], relay_functions[], snapshot_functions[],
    values_functions[];

#endif
