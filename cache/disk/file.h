/* Files. Tests inject faults by having the linker wrap these functions.
 *
 * An int result is zero, an errno value, or SL_OS_TOO_SHORT. */
#ifndef SL_FILE_H
#define SL_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SL_OS_TOO_SHORT = -1, /* the file ends before the bytes that were asked for */
    SL_OS_PATH_SIZE = 4096
};

const char *sl_os_describe(int result);
bool sl_os_is_disk_full(int result);

/* Borrowed from the environment. */
const char *sl_os_temporary_directory(void);

/* Makes a directory and its parents where they are missing, and gives its one absolute name. */
int sl_os_make_directory(const char *path, char resolved[SL_OS_PATH_SIZE]);

/* Whether both paths lead to one file. False if either leads to none. */
bool sl_os_is_same_file(const char *path, const char *other);

/* Joins a relative path to the working directory. Links are left as they are. */
int sl_os_absolute(const char *path, char absolute[SL_OS_PATH_SIZE]);

/* A file without a name, which no one else can open and which goes when the process does. */
int sl_os_create_private(const char *directory, int *file);

/* Opens a regular file for reading. */
int sl_os_open(const char *path, int *file, uint64_t *size);
void sl_os_close(int file);

/* These move all the bytes or fail. Any number of threads may use a file at once. */
int sl_os_read(int file, uint64_t offset, void *out, size_t size);
int sl_os_write(int file, uint64_t offset, const void *bytes, size_t size);
int sl_os_truncate(int file, uint64_t size);

/* What any write to a file changes. */
typedef struct sl_file_version {
    uint64_t size;
    int64_t seconds, nanoseconds;
} sl_file_version;

int sl_os_version(int file, sl_file_version *version);

/* Maps the beginning of a file for reading, in pages that other processes share. */
int sl_os_map_file(int file, size_t size, const uint8_t **bytes);
void sl_os_unmap_file(const uint8_t *bytes, size_t size);

/* Brings in part of a mapping. Where the system can, a bad disk is then an error, not a signal. */
int sl_os_page_in(const uint8_t *bytes, size_t size);

/* Whether a forked child still has a file from sl_os_create_private. `*witness` is a descriptor for
 * this purpose, or -1: children that are forked before the first call go unseen. */
bool sl_os_is_shared(int file, int *witness);
void sl_os_close_witness(int witness);

/* Gives the blocks of a range back, where the file system can. */
void sl_os_punch_hole(int file, uint64_t offset, uint64_t size);

/* A new file that takes the place of the one that `path` leads to, and its permissions, all at once
 * or not at all. After a successful begin, write to `file`, commit if all went well, and end in any
 * case. */
typedef struct sl_replacement {
    int file;
    bool named; /* `temporary` exists */
    char path[SL_OS_PATH_SIZE], directory[SL_OS_PATH_SIZE], temporary[SL_OS_PATH_SIZE + 64];
} sl_replacement;

int sl_os_replace_begin(sl_replacement *replacement, const char *path);
int sl_os_replace_commit(sl_replacement *replacement);
void sl_os_replace_end(sl_replacement *replacement);

#endif
