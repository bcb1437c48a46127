/* Saved datasets: writing one to a file, and a file as a dataset's origin.
 * An open file never changes, so nothing here takes the cache's lock. */
#ifndef SL_SAVED_H
#define SL_SAVED_H

#include "columnar/format/reader.h"

/* The file stays open, so it can still be read after its name is given to another. */
typedef struct sl_saved {
    int file;
    sl_reader reader;
    sl_pool pool; /* holds the next two */
    const char *path;
    sl_section *table;
} sl_saved;

void sl_saved_free(sluice_context *context, sl_saved *saved);

/* As sl_reader_directory and sl_reader_chunk, with messages that name the file. */
sluice_status sl_saved_directory(const sl_call *call, const sl_saved *saved, size_t batch,
                                 sl_directory *directory);
sluice_status sl_saved_chunk(const sl_call *call, const sl_saved *saved, sl_codec *codec,
                             const sl_directory *directory, uint32_t column, void *stored,
                             void *plain);

#endif
