/* Getting a chunk's plain bytes from wherever they are: memory, a replica, a saved file or its
 * mapping. */
#ifndef SL_LOAD_H
#define SL_LOAD_H

#include "cache/dataset/record.h"
#include "columnar/chunk/chunk.h"

/* One thread's scratch space. */
typedef struct sl_loader {
    sl_codec codec;
    sl_pool pool;           /* holds what was read or decompressed */
    sl_buffer directory;    /* of the last stub */
    sl_buffer dictionaries; /* by column, the last one that had to be read or decompressed */
    const sl_saved *intact; /* a mapped file that has been found so since the last reset */
    bool no_retain;         /* bring nothing into memory, and refresh nothing */
} sl_loader;

/* The chunks in an arena that are being read, or NULL. */
typedef struct sl_pins {
    sl_cached_chunk *chunk, *dictionary;
} sl_pins;

typedef struct sl_loaded {
    sl_chunk_bytes chunk; /* plain */
    sl_pins pins;         /* for the caller to unload */
    bool from_disk;
    bool lost; /* set on failure: recomputing the batch would help */
} sl_loaded;

/* These two yield. The caller is a user of the record. A damaged replica is repaired on the way.
 *
 * The first gives the record's directory. A stub's is read into the loader, where it lasts until
 * the next, and is sure to be right only for `count` columns: those listed, in ascending order, or
 * all if the list is NULL. `*lost` is as in sl_loaded.
 *
 * The second takes that directory. A chunk that has earned it returns to memory. */
sluice_status sl_load_directory(const sl_call *call, sl_loader *loader, sl_record *record,
                                const uint32_t *columns, uint32_t count, sl_directory *directory,
                                bool *lost);
sluice_status sl_load_chunk(const sl_call *call, sl_loader *loader, sl_record *record,
                            const sl_directory *directory, uint32_t column, sl_loaded *loaded);

/* Yields. The same, with the chunk's dictionary, as a query and a saved file's validation need.
 * That lasts until the loader's next of the column, and costs a scan only one read. */
sluice_status sl_load_for_query(const sl_call *call, sl_loader *loader, sl_record *record,
                                const sl_directory *directory, uint32_t column, sl_loaded *loaded);

/* Locked. Harmless if it is repeated. */
void sl_unload(sl_pins *pins);

/* Not locked. For a batch of a saved file that has no record. */
sluice_status sl_load_saved(const sl_call *call, sl_loader *loader, const struct sl_saved *saved,
                            const sl_directory *directory, uint32_t column, sl_chunk_bytes *chunk);

/* Not locked. The first ends the loaded chunks. A loader may be used again after either. */
void sl_loader_reset(sluice_context *context, sl_loader *loader);
void sl_loader_free(sluice_context *context, sl_loader *loader);

#endif
