/* Lending a dataset to an engine. */
#include "core.h"

#include <sluice/loan.h>

typedef struct held_loan {
    sluice_loan loan;
    PyObject *owner; /* keeps the handle and the source's callables alive */
} held_loan;

static bool is_interrupted(void)
{
    gate_pass pass;
    if (!PyGILState_GetThisThreadState())
        return false;
    if (!gate_enter(&pass, false))
        return true;
    const bool has_raised = PyErr_CheckSignals() != 0;
    if (has_raised && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    PyErr_Clear();
    gate_leave(&pass);
    return has_raised;
}

static void release(sluice_loan *loan)
{
    gate_pass pass;
    if (!gate_enter(&pass, true))
        return;
    Py_DECREF(((held_loan *)loan)->owner);
    PyMem_Free(loan);
    gate_leave(&pass);
}

/* The loan's address, for the caller to pass on. */
static PyObject *lend(PyObject *Py_UNUSED(module), PyObject *args)
{
    sluice_dataset *dataset;
    int serial;
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "O&pO", to_dataset, &dataset, &serial, &owner))
        return NULL;
    held_loan *held = PyMem_Malloc(sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    *held = (held_loan){{dataset, serial, is_interrupted, release}, Py_NewRef(owner)};
    PyObject *address = PyLong_FromVoidPtr(held);
    if (!address)
        release(&held->loan);
    return address;
}

PyMethodDef loan_functions[] = {
    {"lend", lend, METH_VARARGS, NULL},
    {0},
};
