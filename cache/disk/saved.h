/* A saved dataset's file, open for reading. It never changes, so nothing here takes a lock. The
 * cache's lock guards `in_cache`. */
#ifndef SL_SAVED_H
#define SL_SAVED_H

#include "cache/disk/file.h"
#include "columnar/format/contents.h"

/* The file stays open, so it can still be read after its name is given to another. */
typedef struct sl_saved {
    atomic_size_t references; /* its dataset, and the editions and records that read it */
    sluice_context *context;
    int file;
    const uint8_t *mapping;  /* or NULL; only chunks are read there, so bad metadata is no signal */
    sl_file_version version; /* that was mapped */
    sl_reader reader;
    sl_pool pool;     /* holds the rest */
    const char *path; /* absolute */
    sl_contents contents;
    struct sl_cached_dictionary **in_cache; /* each of its dictionaries, or NULL; not retained */
} sl_saved;

/* Both accept NULL. */
sl_saved *sl_saved_retain(sl_saved *saved);
void sl_saved_release(sl_saved *saved);

sluice_status sl_saved_open(const sl_call *call, const char *path, bool maps, sl_saved **opened);

/* Opens whatever has the same path now, in the same way. It must have the same schema. */
sluice_status sl_saved_reopen(const sl_call *call, const sl_saved *old, sl_saved **saved);

/* Fills an empty buffer with the name that it was saved with, or else the file's, without its
 * folder and its extension. */
sluice_status sl_saved_name(const sl_call *call, const sl_saved *saved, sl_buffer *name);

/* For the result of a function in file.h: fails, unless it is zero, with "cannot <verb> it". */
sluice_status sl_saved_check(const sl_call *call, const char *path, const char *verb, int result);

/* The header's checksum covers every chunk's. */
static inline bool sl_saved_is_same(const sl_saved *a, const sl_saved *b)
{
    return a->reader.header.checksum == b->reader.header.checksum;
}

/* The first batch of one of a dataset's partitions, or the end of them all. A file that replaced
 * the dataset's first may have another number of them, and then its batches are dealt out evenly.
 */
size_t sl_saved_first_batch(const sl_saved *saved, size_t partition, size_t partitions);

/* As the sl_reader functions of the same names, with messages that name the file. */
sluice_status sl_saved_directory(const sl_call *call, const sl_saved *saved, size_t batch,
                                 sl_directory *directory);
sluice_status sl_saved_load(const sl_call *call, const sl_saved *saved, sl_codec *codec,
                            const sl_blob *blob, void *stored, void *plain);

/* For a mapped file. Whether no one has written to it, so that what was checked there still holds
 * and the mapping has no pages that the file lacks. */
bool sl_saved_is_intact(const sl_saved *saved);

/* Checks a blob that lies at `plain` in the mapping. */
sluice_status sl_saved_check_in_place(const sl_call *call, const sl_saved *saved,
                                      const sl_blob *blob, const uint8_t *plain);

#endif
