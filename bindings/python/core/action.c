/* Progress and cancellation. */
#include "core.h"

#include <time.h>

/* Taking the GIL can mean a wait of milliseconds, so a scan looks for signals only this often. */
#define POLL_NANOSECONDS 50000000

/* A build that is over sooner shows nothing. */
#define QUIET_NANOSECONDS 1000000000

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* An action that has neither built nor scanned is waiting for a parent's build. */
static bool show(action *self, const sluice_progress *progress)
{
    const int64_t elapsed = now() - self->began;
    if (elapsed < QUIET_NANOSECONDS ||
        (!self->meter && !progress->rows_built && progress->rows_scanned))
        return true;
    if (!self->meter) {
        PyObject *module = PyImport_ImportModule("sluice._progress");
        self->meter = module ? PyObject_CallMethod(module, "create", NULL) : NULL;
        Py_XDECREF(module);
    }
    if (self->meter)
        Py_XDECREF(PyObject_CallMethod(self->meter, "update", "Knnd",
                                       (unsigned long long)progress->rows_built,
                                       (Py_ssize_t)progress->partitions_done,
                                       (Py_ssize_t)progress->partitions, (double)elapsed / 1e9));
    return !PyErr_Occurred();
}

static bool ask_python(action *self, const sluice_progress *progress)
{
    if (PyErr_CheckSignals())
        return false;
    if (self->progress == Py_None)
        return show(self, progress);
    PyObject *answer = PyObject_CallFunction(
        self->progress, "KKnn", (unsigned long long)progress->rows_built,
        (unsigned long long)progress->rows_scanned, (Py_ssize_t)progress->partitions_done,
        (Py_ssize_t)progress->partitions);
    bool go_on = answer && answer != Py_False;
    Py_XDECREF(answer);
    return go_on;
}

static bool on_progress(void *state, const sluice_progress *progress)
{
    action *self = state;
    if (self->progress == Py_None && now() < self->next_poll)
        return true;
    gate_pass pass;
    if (!gate_enter(&pass, false))
        return false;
    bool go_on = ask_python(self, progress);
    if (PyErr_Occurred()) {
        Py_XDECREF(self->raised);
        self->raised = take_exception();
    }
    gate_leave(&pass);
    self->next_poll = now() + POLL_NANOSECONDS;
    return go_on;
}

int to_action(PyObject *options, void *out)
{
    action *self = out;
    int serial, retain;
    PyObject *snapshot;
    *self = (action){.options = SLUICE_INIT(sluice_action_options)};
    if (!PyArg_ParseTuple(options, "IppOO", &self->options.threads, &serial, &retain,
                          &self->progress, &snapshot) ||
        (snapshot != Py_None && !to_snapshot(snapshot, &self->options.snapshot)))
        return 0;
    self->options.serial_source = serial;
    self->options.no_retain = !retain;
    self->options.progress = on_progress;
    self->options.state = self;
    self->began = now();
    self->next_poll = self->began + POLL_NANOSECONDS;
    return 1;
}

/* It may run while a handle is destroyed, so it leaves the exception as it is. */
void action_end(action *self)
{
    if (!self->meter)
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(PyObject_CallMethod(self->meter, "close", NULL));
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    PyErr_Restore(type, value, traceback);
    Py_CLEAR(self->meter);
}

PyObject *action_finish(action *self, sluice_status status, const sluice_error *error)
{
    action_end(self);
    if (!self->raised)
        return finish(status, error);
    PyErr_SetObject((PyObject *)Py_TYPE(self->raised), self->raised);
    Py_CLEAR(self->raised);
    return NULL;
}
