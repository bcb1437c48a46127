/* A host allocator that counts, checks the size given to `free`, and fails on request.
 * A zeroed struct is ready to use, from any thread. */
#ifndef TEST_ALLOCATOR_H
#define TEST_ALLOCATOR_H

#include <sluice/base.h>

#include <stdatomic.h>

typedef struct test_allocator {
    atomic_size_t bytes, peak; /* held now, and at most */
    atomic_size_t calls;       /* to allocate, failed or not */
    atomic_size_t fail_at;     /* the call that fails, counting from 1; zero for none */
} test_allocator;

sluice_allocator test_allocator_hooks(test_allocator *allocator);

/* Makes the nth call from now fail, or none if `n` is zero. */
void test_allocator_fail(test_allocator *allocator, size_t n);

/* Whether the call that was to fail has been made. */
bool test_allocator_failed(const test_allocator *allocator);

#endif
