/* Alone in its file, so that the fuzzer can have the linker replace it. */
#include "columnar/format/layout.h"

#include <xxhash.h>

uint64_t sl_checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}
