/* What the examples share. They stop at the first failure, where an engine would return it. */
#ifndef COMMON_H
#define COMMON_H

#include <sluice/sluice.h>

#include <stdio.h>
#include <stdlib.h>

static _Thread_local sluice_error error;

static inline void require(bool condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        exit(EXIT_FAILURE);
    }
}

static inline void check(sluice_status status)
{
    require(status == SLUICE_OK, error.message);
}

/* A value of `width` bytes in a query's result. */
static inline const void *cell(const struct ArrowArray *result, int column, int64_t row,
                               size_t width)
{
    const struct ArrowArray *values = result->children[column];
    return (const char *)values->buffers[1] + (result->offset + values->offset + row) * width;
}

#endif
