#include "tests/cache/system.h"

#include "cache/base/os.h"
#include "cache/disk/file.h"
#include "tests/support/check.h"

#include <errno.h>
#include <signal.h>

struct test_system test_system;

/* Declares the real function, and begins the definition of the one that the cache calls. */
#define WRAP(type, name, ...)              \
    type __real_sl_os_##name(__VA_ARGS__); \
    type __wrap_sl_os_##name(__VA_ARGS__)

static bool fails(void)
{
    const bool struck = test_fault_strikes(&test_system.fault);
    if (struck && test_system.kills)
        CHECK_EQ(raise(SIGKILL), 0);
    return struck;
}

static int count_file(int result)
{
    test_system.open_files += result == 0;
    return result;
}

WRAP(int, make_directory, const char *path, char resolved[SL_OS_PATH_SIZE])
{
    return fails() ? test_system.error : __real_sl_os_make_directory(path, resolved);
}

WRAP(int, create_private, const char *directory, int *file)
{
    const int result = fails() ? test_system.error : __real_sl_os_create_private(directory, file);
    if (result == 0)
        test_system.spill_files[test_system.spill_file_count++ % TEST_SPILL_FILES] = *file;
    return count_file(result);
}

WRAP(int, open, const char *path, int *file, uint64_t *size)
{
    return fails() ? test_system.error : count_file(__real_sl_os_open(path, file, size));
}

WRAP(void, close, int file)
{
    test_system.open_files--;
    __real_sl_os_close(file);
}

WRAP(int, read, int file, uint64_t offset, void *out, size_t size)
{
    test_system.reads++;
    test_system.bytes_read += size;
    return fails() ? test_system.error : __real_sl_os_read(file, offset, out, size);
}

WRAP(int, write, int file, uint64_t offset, const void *bytes, size_t size)
{
    if (test_system.disk_is_full)
        return ENOSPC;
    if (!fails())
        return __real_sl_os_write(file, offset, bytes, size);
    CHECK_EQ(__real_sl_os_write(file, offset, bytes, size / 2), 0);
    return test_system.error;
}

WRAP(int, truncate, int file, uint64_t size)
{
    return fails() ? test_system.error : __real_sl_os_truncate(file, size);
}

WRAP(int, replace_begin, sl_replacement *replacement, const char *path)
{
    return fails() ? test_system.error : count_file(__real_sl_os_replace_begin(replacement, path));
}

WRAP(int, replace_commit, sl_replacement *replacement)
{
    return fails() ? test_system.error : __real_sl_os_replace_commit(replacement);
}

WRAP(void, replace_end, sl_replacement *replacement)
{
    (void)fails(); /* it cannot, but the process may be killed here */
    test_system.open_files--;
    __real_sl_os_replace_end(replacement);
}

WRAP(void *, map, size_t size)
{
    void *memory = fails() ? NULL : __real_sl_os_map(size);
    test_system.mapped_bytes += memory ? size : 0;
    return memory;
}

WRAP(void, unmap, void *memory, size_t size)
{
    test_system.mapped_bytes -= size;
    __real_sl_os_unmap(memory, size);
}

WRAP(int, version, int file, sl_file_version *version)
{
    return fails() ? test_system.error : __real_sl_os_version(file, version);
}

WRAP(int, map_file, int file, size_t size, const uint8_t **bytes)
{
    const int result = fails() ? test_system.error : __real_sl_os_map_file(file, size, bytes);
    test_system.mapped_bytes += result ? 0 : size;
    return result;
}

WRAP(void, unmap_file, const uint8_t *bytes, size_t size)
{
    test_system.mapped_bytes -= size;
    __real_sl_os_unmap_file(bytes, size);
}

WRAP(int, page_in, const uint8_t *bytes, size_t size)
{
    test_system.bytes_paged_in += size;
    return fails() ? test_system.error : __real_sl_os_page_in(bytes, size);
}
