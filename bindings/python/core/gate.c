/* The gate through which callbacks enter Python, which closes when the interpreter exits.
 *
 * A finalizing interpreter kills any thread that asks for the GIL, and a finalized one crashes it.
 * If that thread is from a consumer's pool, the pool then waits for it for ever. So just before
 * finalization the gate turns away the consumers' threads, which cancels their actions, and waits
 * until they have left. Then it closes to all but the exiting thread, which keeps the GIL from
 * there on: a daemon thread stops where it is, and never sees its action fail.
 *
 * This state belongs to the process, since threads read it after the module has gone.
 */
#include "core.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum { OPEN, CLOSED_TO_CONSUMERS, CLOSED };

/* A visitor may be blocked for good, as when its reader was left unfinished, and is then harmless.
 */
enum { MILLISECONDS_FOR_VISITORS = 1000 };

static atomic_int stage;
static pthread_t closer;               /* written before the stage is CLOSED */
static atomic_int consumers;           /* their threads that are inside */
static _Thread_local bool is_consumer; /* this thread is one of those */
static atomic_int visitors;            /* consumers that may run Python code outside the gate */

static bool may_pass(bool has_thread_state)
{
    const int now = stage;
    if (now == CLOSED)
        return has_thread_state && pthread_equal(closer, pthread_self());
    return now == OPEN || !is_consumer;
}

static void count_out(const gate_pass *pass)
{
    if (pass->is_counted) {
        is_consumer = false;
        consumers--;
    }
}

static bool enter(gate_pass *pass, bool is_counted)
{
    const bool has_thread_state = PyGILState_GetThisThreadState() != NULL;
    pass->is_counted = is_counted;
    if (pass->is_counted) {
        is_consumer = true;
        consumers++;
    }
    if (!may_pass(has_thread_state)) {
        count_out(pass);
        return false;
    }
    pass->gil = PyGILState_Ensure();
    return true;
}

bool gate_enter(gate_pass *pass, bool for_consumer)
{
    return enter(pass, for_consumer && !PyGILState_GetThisThreadState());
}

void gate_leave(const gate_pass *pass)
{
    PyGILState_Release(pass->gil);
    count_out(pass);
}

/* For a consumer that reads through Python code rather than a stream, as Polars does. */
static PyObject *next_for_consumer(PyObject *Py_UNUSED(module), PyObject *iterator)
{
    gate_pass pass;
    if (!enter(&pass, !is_consumer))
        return fail(SLUICE_CANCELLED, EXITING);
    PyObject *item = PyIter_Next(iterator);
    gate_leave(&pass);
    return item || PyErr_Occurred() ? item : Py_NewRef(Py_None);
}

static void end_visit(void *Py_UNUSED(visit))
{
    visitors--;
}

static const handle_kind visit_kind = {"sluice_visit", end_visit};

/* Such a consumer takes the GIL between its reads too, so the exit waits until this handle goes. */
static PyObject *begin_visit(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    visitors++;
    return handle_new(&visit_kind, &visitors, NULL);
}

PyMethodDef gate_functions[] = {
    {"begin_visit", begin_visit, METH_NOARGS, NULL},
    {"next_for_consumer", next_for_consumer, METH_O, NULL},
    {0},
};

/* Ctrl-C ends the wait. */
static void close_gate(void *Py_UNUSED(closing))
{
    stage = CLOSED_TO_CONSUMERS;
    int patience = MILLISECONDS_FOR_VISITORS;
    while ((consumers > 0 || (visitors > 0 && patience-- > 0)) && PyErr_CheckSignals() == 0)
        WITHOUT_GIL(nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL));
    PyErr_Clear();
    closer = pthread_self();
    stage = CLOSED;
}

static const handle_kind closing_kind = {"sluice_closing", close_gate};

/* Other exit handlers may still use Sluice. They have all run by the time that atexit lets go of
 * their arguments, so the gate is closed by a handle that only this one's list holds. */
static PyObject *at_exit(PyObject *Py_UNUSED(module), PyObject *list)
{
    PyObject *closing = handle_new(&closing_kind, &closer, NULL);
    const bool kept = closing && PyList_Append(list, closing) == 0;
    Py_XDECREF(closing);
    return kept ? Py_NewRef(Py_None) : NULL;
}

static void forget_other_threads(void)
{
    consumers = is_consumer;
}

bool gate_open(void)
{
    static PyMethodDef handler = {"at_exit", at_exit, METH_O, NULL};
    stage = OPEN;
    if (pthread_atfork(NULL, NULL, forget_other_threads) != 0) {
        PyErr_NoMemory();
        return false;
    }
    PyObject *atexit = PyImport_ImportModule("atexit");
    PyObject *registered =
        atexit ? PyObject_CallMethod(atexit, "register", "N[]", PyCFunction_New(&handler, NULL))
               : NULL;
    Py_XDECREF(atexit);
    Py_XDECREF(registered);
    return registered != NULL;
}
