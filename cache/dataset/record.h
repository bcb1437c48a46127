/* A record is what the cache keeps of one batch: its directory, and where each of its chunks is.
 *
 * A *tiny* chunk would take more memory to track than to keep, so its bytes lie in the record and
 * are never evicted. They count as dropped when the others are, since a partition is kept whole or
 * not at all. Every other chunk has an sl_cached_chunk.
 *
 * A chunk is *absent* if its column has not been read yet. Its entry and statistics are zeros.
 *
 * A *stub* is the record of a batch that is wholly on a shelf. Of the directory it has only the
 * rows and the number of columns, and it has no chunks. It counts as scratch, like the ledger, so
 * no budget is too small for it.
 *
 * A *loose* record is of no batch. It has one chunk, which is a shared dictionary or is about to
 * replace another, and it counts as scratch too.
 *
 * A thread counts itself among a record's users while it works on it without the lock. What the
 * record has been told to give up goes when the last user does, and until then may still be read.
 * Every function is locked, unless it says that it yields. */
#ifndef SL_RECORD_H
#define SL_RECORD_H

#include "cache/base/level.h"
#include "cache/dataset/chunk.h"
#include "cache/dataset/dataset.h"
#include "cache/disk/shelf.h"

enum { SL_MOST_TINY_BYTES = 256 };

struct sl_record {
    sluice_dataset *dataset;
    sl_partition *partition; /* NULL if it is loose; it may be gone once the record keeps nothing */
    uint64_t edition;        /* its serial */
    uint64_t first_row;
    struct sl_saved *saved; /* the file that its chunks can be read from, if any */
    sl_shelf *shelf;        /* where they are on disk, if they have no copies of their own */
    sl_directory directory; /* each chunk settles its own stored size */
    sluice_level level;     /* that it was made for, which sets its tier, form and copies */
    sl_keeping keeps;
    uint32_t users;
    uint32_t size, chunk_count;
    bool arriving; /* it has never been without a user */
    bool is_loose, is_appended;
    bool was_offered; /* for sharing */
    bool was_invited; /* at least to join a dictionary as it is */
    sl_link link;     /* among its dataset's recent ones */
    struct sl_cached_dictionary *
        *dictionaries; /* each chunk's shared one, in scratch; or NULL for none */

    sluice_context *context;
    sl_chore chore;

    /* Then come their copies, the directory's memory, the tiny chunks, and for each column the
     * offset in the record of its sl_cached_chunk or its bytes. */
    sl_cached_chunk chunks[];
};

/* What a record is made from. */
typedef struct sl_makings {
    const sl_directory *directory;
    uint64_t first_row;
    const sl_buffer *chunks; /* the plain ones, or NULL if they are not at hand */
    sl_shelf *shelf;         /* that holds them, or NULL; the record retains it */
} sl_makings;

/* The bytes of a record that is no stub, which count toward its tier's budget. */
size_t sl_record_size(sluice_level level, const sl_makings *makings);

/* Both yield. The caller becomes the record's one user, and for the first has made room in the
 * budget. The record keeps chunks, but has only the tiny ones yet. NULL if there is no memory. */
sl_record *sl_record_create(const sl_edition *edition, sluice_level level,
                            const sl_makings *makings);
sl_record *sl_record_create_stub(const sl_call *call, const sl_edition *edition, sluice_level level,
                                 const sl_makings *makings);

/* Yields. The same for a loose one, of the dataset and the saved file that `like` has. */
sl_record *sl_record_create_loose(const sl_call *call, const sl_record *like, sluice_level level,
                                  const sl_entry *entry);

/* The first yields, and makes room for the second, which retains the dictionary. */
sluice_status sl_record_reserve_dictionaries(const sl_call *call, sl_record *record);
void sl_record_set_dictionary(sl_record *record, uint32_t column,
                              struct sl_cached_dictionary *dictionary);

/* Yields. Gives a new record the dictionaries of its columns, unless the list is NULL. */
sluice_status sl_record_copy_dictionaries(const sl_call *call, sl_record *record,
                                          struct sl_cached_dictionary *const *dictionaries);

/* Gives a column the chunk of a loose record, which has the same rows by way of a dictionary. The
 * caller is the only user of both, and has reserved room. */
void sl_record_exchange(sl_record *record, uint32_t column, sl_record *loose, uint32_t encodings,
                        struct sl_cached_dictionary *dictionary);

/* The same for a column that is absent. The caller is the only user of the loose record. */
void sl_record_adopt(sl_record *record, uint32_t column, sl_record *loose, const sl_stats *stats);

/* Whether none of some columns is absent. */
bool sl_record_covers(const sl_record *record, const sl_columns *columns);

/* Begin and end a use. */
sl_record *sl_record_retain(sl_record *record);
void sl_record_release(sl_record *record);

/* Tells the record to keep no more than this. A stub's statistics go with its chunks. */
void sl_record_keep(sl_record *record, sl_keeping keeps);

/* Ends the use of a new record that will not be published after all. Accepts NULL. */
void sl_record_abandon(sl_record *record);

/* Whether it is already as a record of `level` would be. */
bool sl_record_suits(const sl_record *record, sluice_level level);

/* How many of its sl_cached_chunks are in memory. */
uint32_t sl_record_in_memory(const sl_record *record);

/* For a record that is no stub: a column's chunk, or NULL if it is tiny, and the reverse. Tiny
 * chunks that are equal and follow each other share their bytes. */
sl_cached_chunk *sl_record_chunk(sl_record *record, uint32_t column);
const void *sl_record_tiny_chunk(const sl_record *record, uint32_t column);

static inline struct sl_cached_dictionary *sl_record_dictionary(const sl_record *record,
                                                                uint32_t column)
{
    return record->dictionaries ? record->dictionaries[column] : NULL;
}

static inline bool sl_record_is_stub(const sl_record *record)
{
    return !record->directory.stats;
}

static inline bool sl_entry_is_absent(const sl_entry *entry)
{
    return entry->size == 0;
}

static inline sluice_dataset *sl_record_dataset(const sl_record *record)
{
    return record->dataset;
}

/* Whether its rows, or a dictionary's, can come back once they are dropped. */
static inline bool sl_record_can_rebuild(const sl_record *record)
{
    return !record->is_appended && sl_dataset_can_rebuild(record->dataset);
}

static inline sl_tier *sl_record_tier(const sl_record *record)
{
    return sl_cache_tier(sl_record_dataset(record)->cache, record->level);
}

static inline sl_entry *sl_cached_entry(const sl_cached_chunk *chunk)
{
    return &chunk->record->directory.entries[chunk->column];
}

/* Its own, which are on no disk if the record has a shelf. */
static inline sl_copy *sl_cached_copies(const sl_cached_chunk *chunk)
{
    sl_record *record = chunk->record;
    sl_copy *first = (sl_copy *)(record->chunks + record->chunk_count);
    return first + (size_t)(chunk - record->chunks) * sl_level_copies(record->level);
}

#endif
