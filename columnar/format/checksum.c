/* In a file apart, so that the fuzzer can have the linker replace sl_checksum_matches. */
#include "columnar/format/layout.h"

#include <xxhash.h>

uint64_t sl_checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

bool sl_checksum_matches(const void *bytes, size_t size, uint64_t checksum)
{
    return sl_checksum(bytes, size) == checksum;
}
