/* POSIX, with Linux's extensions where they exist. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include "cache/disk/file.h"

#include "cache/base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(SL_OS_PATH_SIZE >= PATH_MAX, "realpath writes up to PATH_MAX bytes");

enum { DESCRIPTOR_NAME_SIZE = 32 };

static int result_of(int returned)
{
    return returned < 0 ? errno : 0;
}

const char *sl_os_describe(int result)
{
    return result == SL_OS_TOO_SHORT ? "the file is too short" : strerror(result);
}

bool sl_os_is_disk_full(int result)
{
    return result == ENOSPC || result == EDQUOT || result == EFBIG;
}

const char *sl_os_temporary_directory(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp"; /* since /tmp is often in RAM */
}

static int copy_path(char out[SL_OS_PATH_SIZE], const char *path)
{
    const size_t size = strlen(path) + 1;
    if (size > SL_OS_PATH_SIZE)
        return ENAMETOOLONG;
    memcpy(out, path, size);
    return size > 1 ? 0 : ENOENT;
}

int sl_os_make_directory(const char *path, char resolved[SL_OS_PATH_SIZE])
{
    const int result = copy_path(resolved, path);
    if (result)
        return result;
    for (char *slash = resolved; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        (void)mkdir(resolved, 0777);
        *slash = '/';
    }

    const int made = result_of(mkdir(path, 0777));
    struct stat found;
    if (stat(path, &found) != 0)
        return made ? made : errno;
    if (!S_ISDIR(found.st_mode))
        return ENOTDIR;
    return realpath(path, resolved) ? 0 : errno;
}

/* Puts `path` after the directory that `out` begins with, unless it is absolute. */
static int join_path(char out[SL_OS_PATH_SIZE], size_t directory_size, const char *path)
{
    const size_t kept = path[0] == '/' ? 0 : directory_size, size = strlen(path) + 1;
    if (kept + size > SL_OS_PATH_SIZE)
        return ENAMETOOLONG;
    memcpy(out + kept, path, size);
    return 0;
}

bool sl_os_is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

int sl_os_absolute(const char *path, char absolute[SL_OS_PATH_SIZE])
{
    if (path[0] == '/')
        return copy_path(absolute, path);
    if (!getcwd(absolute, SL_OS_PATH_SIZE))
        return errno;
    const size_t size = strlen(absolute);
    absolute[size] = '/';
    return join_path(absolute, size + 1, path);
}

/* -1 where the system or the file system has no such files. */
static int open_nameless(const char *directory, int flags, mode_t mode)
{
#ifdef O_TMPFILE
    return open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC | flags, mode);
#else
    (void)directory, (void)flags, (void)mode;
    return -1;
#endif
}

int sl_os_create_private(const char *directory, int *file)
{
    *file = open_nameless(directory, O_EXCL, 0600);
    if (*file >= 0)
        return 0;

    char path[SL_OS_PATH_SIZE];
    if (snprintf(path, sizeof path, "%s/.sluice-XXXXXX", directory) >= (int)sizeof path)
        return ENAMETOOLONG;
    *file = mkostemp(path, O_CLOEXEC);
    if (*file < 0)
        return errno;
    (void)unlink(path);
    return 0;
}

static int expect_regular(const struct stat *found)
{
    return S_ISREG(found->st_mode) ? 0 : S_ISDIR(found->st_mode) ? EISDIR : ESPIPE;
}

int sl_os_open(const char *path, int *file, uint64_t *size)
{
    const int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO would block */
    if (opened < 0)
        return errno;
    struct stat found = {0};
    const int result = fstat(opened, &found) != 0 ? errno : expect_regular(&found);
    if (result) {
        sl_os_close(opened);
        return result;
    }
    *file = opened;
    *size = (uint64_t)found.st_size;
    return 0;
}

void sl_os_close(int file)
{
    (void)close(file);
}

int sl_os_read(int file, uint64_t offset, void *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t moved = pread(file, (char *)out + done, size - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return moved == 0 ? SL_OS_TOO_SHORT : errno;
    }
    return 0;
}

int sl_os_write(int file, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t moved =
            pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return moved == 0 ? ENOSPC : errno;
    }
    return 0;
}

int sl_os_truncate(int file, uint64_t size)
{
    return result_of(ftruncate(file, (off_t)size));
}

int sl_os_version(int file, sl_file_version *version)
{
    struct stat found;
    if (fstat(file, &found) != 0)
        return errno;
#ifdef __APPLE__
    const struct timespec written = found.st_mtimespec;
#else
    const struct timespec written = found.st_mtim;
#endif
    *version = (sl_file_version){(uint64_t)found.st_size, written.tv_sec, written.tv_nsec};
    return 0;
}

int sl_os_map_file(int file, size_t size, const uint8_t **bytes)
{
    const void *mapped = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        return errno;
    *bytes = mapped;
    return 0;
}

void sl_os_unmap_file(const uint8_t *bytes, size_t size)
{
    (void)munmap((void *)bytes, size);
}

int sl_os_page_in(const uint8_t *bytes, size_t size)
{
#ifdef MADV_POPULATE_READ
    const size_t before = (uintptr_t)bytes % sl_os_page_size();
    if (madvise((void *)(bytes - before), before + size, MADV_POPULATE_READ) != 0 &&
        errno == EFAULT)
        return EIO;
#else
    (void)bytes, (void)size;
#endif
    return 0;
}

static void name_descriptor(int file, char name[DESCRIPTOR_NAME_SIZE])
{
    (void)snprintf(name, DESCRIPTOR_NAME_SIZE, "/proc/self/fd/%d", file);
}

void sl_os_close_witness(int witness)
{
    if (witness >= 0)
        (void)close(witness);
}

/* The witness holds a lock, which lasts until every process has closed its copy. So a lock that
 * outlives ours is a child's. A new witness then waits for later children. */
bool sl_os_is_shared(int file, int *witness)
{
#ifdef F_OFD_SETLK
    struct flock wanted = {.l_type = F_WRLCK}, held = {.l_type = F_RDLCK};
    char name[DESCRIPTOR_NAME_SIZE];
    sl_os_close_witness(*witness);
    const bool shared = fcntl(file, F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
    name_descriptor(file, name);
    *witness = open(name, O_RDONLY | O_CLOEXEC);
    if (*witness >= 0)
        (void)fcntl(*witness, F_OFD_SETLK, &held);
    return shared;
#else
    (void)file, (void)witness;
    return false;
#endif
}

void sl_os_punch_hole(int file, uint64_t offset, uint64_t size)
{
#ifdef FALLOC_FL_PUNCH_HOLE
    (void)fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
#else
    (void)file, (void)offset, (void)size;
#endif
}

static int directory_of(const char *path, char out[SL_OS_PATH_SIZE])
{
    const int result = copy_path(out, path);
    if (result)
        return result;
    char *slash = strrchr(out, '/');
    if (!slash)
        return copy_path(out, ".");
    slash[1] = '\0';
    return 0;
}

/* Where it can, the file stays nameless until it is complete, so that a killed process leaves
 * nothing behind. Naming such a file takes /proc. */
static int open_replacement(sl_replacement *replacement, mode_t mode)
{
    if (access("/proc/self/fd", X_OK) == 0)
        replacement->file = open_nameless(replacement->directory, 0, mode);
    if (replacement->file >= 0)
        return 0;
    replacement->file = open(replacement->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    replacement->named = replacement->file >= 0;
    return result_of(replacement->file);
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(char path[SL_OS_PATH_SIZE], char scratch[SL_OS_PATH_SIZE])
{
    enum { MOST_LINKS = 40 };
    for (int links = 0; links < MOST_LINKS; links++) {
        const ssize_t size = readlink(path, scratch, SL_OS_PATH_SIZE - 1);
        if (size < 0)
            return 0;
        scratch[size] = '\0';
        const char *slash = strrchr(path, '/');
        const int result = join_path(path, slash ? (size_t)(slash + 1 - path) : 0, scratch);
        if (result)
            return result;
    }
    return ELOOP;
}

/* Only root may give a file away, and others only to a group of their own. A group that cannot be
 * kept must not pass its rights to another. Some file systems have no modes to set. */
static void copy_permissions(int file, const struct stat *old)
{
    const bool kept_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    (void)fchmod(file, old->st_mode & (kept_group ? 0777 : 0707));
}

int sl_os_replace_begin(sl_replacement *replacement, const char *path)
{
    replacement->file = -1;
    replacement->named = false;

    struct stat old;
    const bool exists = stat(path, &old) == 0;
    int result = exists ? expect_regular(&old) : 0;
    if (!result)
        result = copy_path(replacement->path, path);
    if (!result)
        result = follow_links(replacement->path, replacement->directory);
    if (!result)
        result = directory_of(replacement->path, replacement->directory);
    if (result)
        return result;

    (void)snprintf(replacement->temporary, sizeof replacement->temporary,
                   "%s/.sluice-%lx-%" PRIx64 "-%x", replacement->directory, (long)getpid(),
                   sl_os_now(), (unsigned)(uintptr_t)replacement);
    result = open_replacement(replacement, exists ? 0600 : 0666);
    if (!result && exists)
        copy_permissions(replacement->file, &old);
    return result;
}

static int give_name(sl_replacement *replacement)
{
    char self[DESCRIPTOR_NAME_SIZE];
    name_descriptor(replacement->file, self);
    const int result =
        result_of(linkat(AT_FDCWD, self, AT_FDCWD, replacement->temporary, AT_SYMLINK_FOLLOW));
    replacement->named = !result;
    return result;
}

/* Not every file system can, and the file is whole either way. */
static void sync_directory(const char *path)
{
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return;
    (void)fsync(directory);
    sl_os_close(directory);
}

int sl_os_replace_commit(sl_replacement *replacement)
{
    int result = result_of(fsync(replacement->file));
    if (!result && !replacement->named)
        result = give_name(replacement);
    if (!result)
        result = result_of(rename(replacement->temporary, replacement->path));
    if (result)
        return result;
    replacement->named = false;
    sync_directory(replacement->directory);
    return 0;
}

void sl_os_replace_end(sl_replacement *replacement)
{
    if (replacement->named)
        (void)unlink(replacement->temporary);
    sl_os_close(replacement->file);
}
