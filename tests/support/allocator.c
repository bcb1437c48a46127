/* Each block is preceded by a header, padded to the block's alignment. */
#define _POSIX_C_SOURCE 200809L
#include "tests/support/allocator.h"

#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

typedef struct header {
    void *start;
    size_t size;
} header;

enum { SOILED_BYTES = 4096 };

static void count(test_allocator *allocator, size_t size)
{
    const size_t bytes = atomic_fetch_add(&allocator->bytes, size) + size;
    size_t peak = allocator->peak;
    while (peak < bytes && !atomic_compare_exchange_weak(&allocator->peak, &peak, bytes))
        continue;
}

static void *allocate(void *state, size_t size, size_t alignment)
{
    test_allocator *allocator = state;
    CHECK(alignment > 0 && (alignment & (alignment - 1)) == 0);
    if (test_fault_strikes(&allocator->fault))
        return NULL;

    const size_t lead = alignment > sizeof(header) ? alignment : sizeof(header);
    void *start;
    if (size > SIZE_MAX - lead || posix_memalign(&start, lead, lead + size) != 0)
        return NULL;
    char *memory = (char *)start + lead;
    ((header *)memory)[-1] = (header){start, size};
    memset(memory, 0xA5, size < SOILED_BYTES ? size : SOILED_BYTES); /* a host promises no zeros */
    count(allocator, size);
    return memory;
}

static void release(void *state, void *memory, size_t size)
{
    test_allocator *allocator = state;
    const header found = ((header *)memory)[-1];
    CHECK_EQ(size, found.size);
    allocator->bytes -= size;
    free(found.start);
}

sluice_allocator test_allocator_hooks(test_allocator *allocator)
{
    return (sluice_allocator){allocate, release, allocator};
}

void test_allocator_fail(test_allocator *allocator, size_t n)
{
    test_fault_set(&allocator->fault, n);
}

bool test_allocator_failed(const test_allocator *allocator)
{
    return test_fault_has_struck(&allocator->fault);
}
