/* Where one chunk of a record is: in memory, on disk, both or neither.
 *
 * In memory it has its plain bytes if the record's level is deserialized, and otherwise its stored
 * bytes; on disk, always its stored bytes. Copies stay on disk for as long as the record keeps its
 * chunks, so a chunk is written only once. Reading its memory takes a pin.
 *
 * The caller is a user of the record. Every function is locked, unless it says that it yields. */
#ifndef SL_CACHED_CHUNK_H
#define SL_CACHED_CHUNK_H

#include "cache/disk/spill.h"
#include "cache/memory/tier.h"
#include "columnar/format/codec.h"

typedef struct sl_cached_chunk {
    sl_slot slot;
    sl_use use;
    struct sl_record *record;
    uint32_t column;
    uint8_t turn; /* its copies take turns, so that damage to any of them is found */
    bool in_memory, on_disk;
    bool busy : 1;       /* one thread is bringing it into memory, or writing its copies */
    bool in_place : 1;   /* it has been checked where it lies in a mapped file */
    bool is_settled : 1; /* it has had its chance to share a dictionary */
} sl_cached_chunk;

/* Both forms of a chunk, which are one if it is not compressed. */
typedef struct sl_chunk_forms {
    sl_entry entry;
    void *stored, *plain;
} sl_chunk_forms;

/* Not locked. */
void sl_cached_init(sl_cached_chunk *chunk, struct sl_record *record, uint32_t column,
                    uint64_t now);

/* Dates a use now, and if it is in memory makes it the last to be evicted. */
void sl_cached_touch(sl_cached_chunk *chunk);

const void *sl_cached_pin(sl_cached_chunk *chunk);
void sl_cached_unpin(sl_cached_chunk *chunk);

/* Where to read it next: no copies unless it is on disk. */
sl_stretch sl_cached_next_stretch(sl_cached_chunk *chunk);

/* Take a chunk that is not pinned out of memory, or out of everywhere. */
void sl_cached_vacate(sl_cached_chunk *chunk);
void sl_cached_give_up(sl_cached_chunk *chunk);

/* Gives up what `chunk` has, for what another of the same level has. Neither is in use. */
void sl_cached_take_over(sl_cached_chunk *chunk, sl_cached_chunk *other);

/* These three yield, and are for a chunk that no other thread knows of yet. The first settles its
 * stored form. The others take `bytes` in the form that it has in memory, and copy them there if
 * room can be made, or to disk; `full` is as for sl_spill_write. */
sluice_status sl_cached_compress(const sl_call *call, sl_codec *codec, sl_cached_chunk *chunk,
                                 const void **bytes);
bool sl_cached_admit(sl_cached_chunk *chunk, const void *bytes, uint64_t previous_use);
sluice_status sl_cached_spill(const sl_call *call, sl_cached_chunk *chunk, const void *bytes,
                              bool *full);

/* Yields. For a chunk in memory that is not busy. */
sluice_status sl_cached_spill_from_memory(const sl_call *call, sl_cached_chunk *chunk);

/* Yields. Keeps what was read from a file, as far as the level asks and there is room. */
void sl_cached_keep(sl_cached_chunk *chunk, const sl_chunk_forms *bytes);

#endif
