/* A host allocator that counts, checks the size given to `free`, and fails on request.
 * A zeroed struct is ready to use, from any thread. */
#ifndef TEST_ALLOCATOR_H
#define TEST_ALLOCATOR_H

#include "tests/support/fault.h"

#include <sluice/base.h>

typedef struct test_allocator {
    atomic_size_t bytes, peak; /* held now, and at most */
    test_fault fault;          /* over the calls to allocate */
} test_allocator;

sluice_allocator test_allocator_hooks(test_allocator *allocator);

/* Makes the nth call from now fail, or none if `n` is zero. */
void test_allocator_fail(test_allocator *allocator, size_t n);

/* Whether the call that was to fail has been made. */
bool test_allocator_failed(const test_allocator *allocator);

#endif
