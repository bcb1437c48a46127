/* Reading the saved format, a part at a time. Nothing in the input is trusted: what a function here
 * returns has been checked against its checksum and the input's size, and is safe to query.
 * An open reader is never changed, so threads may share it. */
#ifndef SL_FORMAT_READER_H
#define SL_FORMAT_READER_H

#include "columnar/encoding/shared.h"
#include "columnar/format/codec.h"
#include "columnar/type/schema.h"

#include <sluice/batch.h>

typedef struct sl_reader {
    sluice_input input;
    sl_header header;
    sl_section sections[SL_SECTION_KINDS]; /* one that is absent has no size */
    size_t batches, partitions, dictionaries;
    sluice_schema *schema;

    /* The input's last bytes. A lone batch's list and its one section cost a host one read. */
    uint8_t tail[sizeof(sl_batch_entry) + sizeof(sl_section)];
    size_t tail_size; /* zero until they are read */
} sl_reader;

/* In open.c. Reads the header, the list of sections, and the schema unless it is `expected`, which
 * may be NULL. A zeroed reader may be closed, and so may one that failed to open. */
sluice_status sl_reader_open(const sl_call *call, sl_reader *reader, const sluice_input *input,
                             const sluice_schema *expected);
void sl_reader_close(sl_reader *reader);

/* SLUICE_CORRUPT, naming `part`, unless the bytes have that checksum. */
sluice_status sl_verify(const sl_call *call, const char *part, const void *bytes, size_t size,
                        uint64_t checksum);

/* The elements of a section, which must be whole and lie in the input. */
sluice_status sl_reader_count(const sl_call *call, const sl_reader *reader, sl_section_kind kind,
                              size_t *count);

/* These two check only that the bytes are there, and that a section matches its checksum. */
sluice_status sl_reader_bytes(const sl_call *call, const sl_reader *reader, uint64_t offset,
                              void *out, size_t size);
sluice_status sl_reader_section(const sl_call *call, const sl_reader *reader, sl_section_kind kind,
                                void *out);

/* Fills a directory that has the schema's number of columns. `dictionaries` are those of
 * sl_contents. */
sluice_status sl_reader_directory(const sl_call *call, const sl_reader *reader,
                                  const sl_batch_entry *batch,
                                  const sl_dictionary_entry *dictionaries, sl_directory *directory);

/* A chunk or a shared dictionary, with what it takes to validate it. */
typedef struct sl_blob {
    const sl_entry *entry;
    uint32_t column;
    const sl_directory *directory; /* NULL for a dictionary */
    sl_shared_bytes dictionary;    /* the one that a chunk's entry names, already loaded */
} sl_blob;

static inline sl_blob sl_chunk_blob(const sl_directory *directory, uint32_t column,
                                    sl_shared_bytes dictionary)
{
    return (sl_blob){&directory->entries[column], column, directory, dictionary};
}

static inline sl_blob sl_dictionary_blob(const sl_dictionary_entry *dictionary)
{
    return (sl_blob){.entry = &dictionary->entry, .column = (uint32_t)dictionary->column};
}

/* Reads a blob into `stored` and, if it is compressed, expands it into `plain`. Otherwise the two
 * must be the same memory. `plain` is aligned to 8 bytes. */
sluice_status sl_reader_load(const sl_call *call, const sl_reader *reader, sl_codec *codec,
                             const sl_blob *blob, void *stored, void *plain);

/* Where a blob can be scanned among the saved bytes, or NULL. It is NULL if they are. */
static inline const uint8_t *sl_entry_in_place(const sl_entry *entry, const uint8_t *saved)
{
    const bool is_aligned = ((uintptr_t)saved + entry->offset) % 8 == 0;
    return saved && is_aligned && !sl_entry_is_compressed(entry) ? saved + entry->offset : NULL;
}

/* Checks the bytes of a blob that is not compressed, which are aligned to 8. */
sluice_status sl_reader_check(const sl_call *call, const sl_reader *reader, const sl_blob *blob,
                              const void *plain);

/* Checks a blob where it lies in the input. `*plain` is NULL if it cannot be scanned there. */
sluice_status sl_reader_in_place(const sl_call *call, const sl_reader *reader, const sl_blob *blob,
                                 const void **plain);

/* Whether an entry's bytes lie in the input, and its sizes could be a chunk's. */
bool sl_reader_holds(const sl_reader *reader, const sl_entry *entry);

#endif
