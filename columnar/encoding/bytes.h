/* Writing and reading the sections of a chunk. Each begins at a multiple of 8 bytes. */
#ifndef SL_BYTES_H
#define SL_BYTES_H

#include "columnar/memory.h"

typedef struct sl_writer {
    const sl_call *call;
    sl_buffer *out;
    sl_pool *pool;      /* lasts until the chunk is written */
    uint32_t encodings; /* as in sl_stats */
} sl_writer;

static inline sluice_status sl_write_padding(sl_writer *writer, size_t multiple)
{
    return sl_buffer_pad(writer->call, writer->out, sl_round_up(writer->out->size, multiple));
}

/* Appends a section, of zeros if `bytes` is NULL. */
static inline sluice_status sl_write(sl_writer *writer, const void *bytes, size_t size)
{
    SL_TRY(sl_buffer_append(writer->call, writer->out, bytes, size));
    return sl_write_padding(writer, 8);
}

/* Walks sections, and never leaves the chunk however large the sizes that it is given. */
typedef struct sl_cursor {
    const uint8_t *chunk;
    size_t at, end;
    bool failed;
} sl_cursor;

/* The next section. Past the end it sets `failed` and gives 64 zeros, enough for any fixed head. */
static inline const void *sl_cursor_take(sl_cursor *cursor, size_t size)
{
    static const uint64_t zeros[8];
    size = sl_round_up(size, 8);
    if (size > cursor->end - cursor->at) {
        cursor->failed = true;
        return zeros;
    }
    cursor->at += size;
    return cursor->chunk + cursor->at - size;
}

static inline void sl_cursor_align(sl_cursor *cursor, size_t multiple)
{
    sl_cursor_take(cursor, sl_round_up(cursor->at, multiple) - cursor->at);
}

/* The memory of one thread's reading. */
typedef struct sl_reader {
    sl_call call;
    sl_pool batch;    /* lasts as long as the chunks are in place */
    sl_pool tile;     /* lasts until the next tile */
    uint64_t touched; /* the vectors whose rows a filter has had to look at */
} sl_reader;

static inline void sl_reader_next_tile(sl_reader *reader)
{
    sl_pool_reset(reader->call.context, &reader->tile);
}

static inline void sl_reader_free(sl_reader *reader)
{
    sl_pool_free(reader->call.context, &reader->batch);
    sl_pool_free(reader->call.context, &reader->tile);
}

#endif
