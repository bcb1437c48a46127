/* Counts the calls of some kind, and says which of them are to fail.
 * A zeroed struct fails none, and may be used from any thread. */
#ifndef TEST_FAULT_H
#define TEST_FAULT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct test_fault {
    atomic_size_t calls;
    atomic_size_t at;  /* the call that fails, counting from 1; zero for none */
    atomic_bool lasts; /* so does every call after it */
} test_fault;

/* Makes the nth call from now fail, or none if `n` is zero. */
static inline void test_fault_set(test_fault *fault, size_t n)
{
    fault->at = n ? fault->calls + n : 0;
}

/* Counts a call, and tells whether it must fail. */
static inline bool test_fault_strikes(test_fault *fault)
{
    const size_t call = atomic_fetch_add(&fault->calls, 1) + 1, at = fault->at;
    return at && (call == at || (call > at && fault->lasts));
}

static inline bool test_fault_has_struck(const test_fault *fault)
{
    return fault->at && fault->calls >= fault->at;
}

#endif
