#define _POSIX_C_SOURCE 200112L

#include "glue.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_size_t bytes_out;

static void *counted_allocate(void *state, size_t size, size_t alignment)
{
    void *memory;
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) != 0)
        return NULL;
    atomic_fetch_add(&bytes_out, size);
    if (state)
        *(size_t *)state += size;
    return memory;
}

static void counted_free(void *state, void *memory, size_t size)
{
    atomic_fetch_sub(&bytes_out, size);
    if (state)
        *(size_t *)state -= size;
    free(memory);
}

sluice_allocator counted_allocator(size_t *share)
{
    return (sluice_allocator){counted_allocate, counted_free, share};
}

size_t counted_bytes(void)
{
    return atomic_load(&bytes_out);
}

typedef struct pool_block {
    struct pool_block *previous;
    size_t size;
    max_align_t data[];
} pool_block;

void *pool_take(JNIEnv *env, memory_pool *pool, size_t size)
{
    pool_block *block = counted_allocate(NULL, sizeof *block + size, alignof(pool_block));
    if (!block) {
        fail(env, "out of native memory");
        return NULL;
    }
    block->previous = pool->last;
    block->size = sizeof *block + size;
    pool->last = block;
    return block->data;
}

void pool_free(memory_pool *pool)
{
    while (pool->last) {
        pool_block *block = pool->last;
        pool->last = block->previous;
        counted_free(NULL, block, block->size);
    }
}
