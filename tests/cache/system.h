/* The linker puts this between the cache and the system. It counts what the cache asks of the
 * system, fails on request, and can reach spill files, which have no names. */
#ifndef TEST_SYSTEM_H
#define TEST_SYSTEM_H

#include "tests/support/fault.h"

#include <stdint.h>

enum { TEST_SPILL_FILES = 8 };

extern struct test_system {
    test_fault fault; /* over every call that can fail; a failed write has written half */
    int error;        /* that a failed call gives */
    bool kills;       /* the process, instead of failing the call */
    atomic_bool disk_is_full;

    atomic_size_t open_files, mapped_bytes;
    atomic_size_t reads, bytes_read, bytes_paged_in;

    atomic_size_t spill_file_count;
    int spill_files[TEST_SPILL_FILES]; /* descriptors, in the order of their creation */
} test_system;

#endif
