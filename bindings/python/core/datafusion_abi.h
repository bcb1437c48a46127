/* The structs of the crate datafusion-ffi, as its version 55 lays them out on 64-bit machines.
 *
 * They are `repr(C)`, and change only with the major version. A Rust enum is a tag and then its
 * payload. A struct that is passed by value belongs to the callee, which must drop it.
 */
#ifndef SLUICE_PYTHON_DATAFUSION_ABI_H
#define SLUICE_PYTHON_DATAFUSION_ABI_H

#include <sluice/arrow.h>
#include <sluice/base.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DF_VERSION 55

enum { RUST_SOME, RUST_NONE };
enum { RUST_OK, RUST_ERR };
enum { RUST_READY, RUST_PENDING };

/* A Vec or a String of the crate stabby. It knows how to free itself, whoever made it. */
typedef struct rust_vec {
    char *start, *end, *capacity;
} rust_vec;

typedef struct rust_optional_size {
    uint8_t tag;
    size_t value;
} rust_optional_size;

/* An Option of a vector, or a Result of one, whose error is also one. */
typedef struct rust_tagged_vec {
    uint8_t tag;
    rust_vec value;
} rust_tagged_vec;

/* Of the crate async-ffi. */
typedef struct rust_waker rust_waker;
struct rust_waker {
    const struct {
        void (*clone)(void), (*wake)(void);
        void (*wake_by_ref)(const rust_waker *self);
    } * functions;
};

typedef struct rust_task {
    const rust_waker *waker;
} rust_task;

/* Stands for a function that Sluice never calls. */
typedef void (*df_unused)(void);

/* Tells which library made a struct. */
typedef size_t (*df_marker)(void);

/* ---- What DataFusion gives ---- */

typedef struct df_context_provider df_context_provider;
struct df_context_provider {
    df_unused task_context, clone;
    void (*release)(df_context_provider *self);
    void *state;
    df_marker marker;
};

/* A logical or a physical extension codec. */
typedef struct df_codec df_codec;
struct df_codec {
    df_unused methods[8];
    df_context_provider contexts;
    df_codec (*clone)(const df_codec *self);
    void (*release)(df_codec *self);
    uint64_t (*version)(void);
    void *state;
    df_marker marker;
};

typedef struct df_session df_session;
struct df_session {
    df_unused methods[14];
    df_codec logical_codec, physical_codec;
    df_unused clone;
    void (*release)(df_session *self);
    df_unused version;
    void *state;
    df_marker marker;
};

typedef struct df_task_context df_task_context;
struct df_task_context {
    df_unused methods[6];
    void (*release)(df_task_context *self);
    void *state;
    df_marker marker;
};

typedef struct df_extensions df_extensions;
struct df_extensions {
    df_unused methods[3];
    void (*release)(df_extensions *self);
    void *state;
};

typedef struct df_config {
    rust_vec options; /* of strings: each key, then its value */
    df_extensions extensions;
} df_config;

/* ---- What Sluice gives ---- */

/* Poll<Option<Result<WrappedArray>>> */
typedef struct df_polled_array {
    uint8_t poll;
    struct {
        uint8_t tag;
        struct {
            uint8_t tag;
            union {
                struct {
                    struct ArrowArray array;
                    struct ArrowSchema schema;
                };
                rust_vec error;
            };
        } result;
    } option;
} df_polled_array;

typedef struct df_stream df_stream;
struct df_stream {
    df_polled_array (*poll_next)(const df_stream *self, rust_task *task);
    struct ArrowSchema (*schema)(const df_stream *self);
    void (*release)(df_stream *self);
    void *state;
};

typedef struct df_stream_result {
    uint8_t tag;
    union {
        df_stream stream;
        rust_vec error;
    };
} df_stream_result;

enum { DF_UNKNOWN_PARTITIONING = 2 };

typedef struct df_partitioning {
    uint32_t tag;
    union {
        size_t partitions;
        rust_vec ranges[2];
    };
} df_partitioning;

enum { DF_INCREMENTAL = 0, DF_BOUNDED = 0 };

typedef struct df_boundedness {
    uint32_t tag;
    bool needs_infinite_memory;
} df_boundedness;

typedef struct df_properties df_properties;
struct df_properties {
    df_partitioning (*partitioning)(const df_properties *self);
    uint32_t (*emission)(const df_properties *self);
    df_boundedness (*boundedness)(const df_properties *self);
    rust_tagged_vec (*ordering)(const df_properties *self);
    struct ArrowSchema (*schema)(const df_properties *self);
    void (*release)(df_properties *self);
    void *state;
    df_marker marker;
};

typedef struct df_plan df_plan;
typedef struct df_plan_result df_plan_result;
typedef struct df_optional_plan_result df_optional_plan_result;
struct df_plan {
    df_properties (*properties)(const df_plan *self);
    rust_vec (*children)(const df_plan *self);
    rust_tagged_vec (*expressions)(const df_plan *self);
    rust_vec (*dynamic_expressions)(const df_plan *self);
    df_plan_result (*with_new_children)(const df_plan *self, rust_vec children);
    rust_vec (*name)(const df_plan *self);
    df_stream_result (*execute)(const df_plan *self, size_t partition, df_task_context context);
    df_optional_plan_result (*repartitioned)(const df_plan *self, size_t target, df_config config);
    rust_tagged_vec (*metrics)(const df_plan *self);
    rust_tagged_vec (*statistics)(const df_plan *self, rust_optional_size partition);
    df_plan (*clone)(const df_plan *self);
    void (*release)(df_plan *self);
    uint64_t (*version)(void);
    void *state;
    df_marker marker;
};

struct df_plan_result {
    uint8_t tag;
    union {
        df_plan plan;
        rust_vec error;
    };
};

struct df_optional_plan_result {
    uint8_t tag;
    union {
        struct {
            uint8_t tag;
            df_plan plan;
        } option;
        rust_vec error;
    };
};

typedef struct df_polled_plan {
    uint8_t poll;
    df_plan_result result;
} df_polled_plan;

typedef struct df_future_plan {
    void *state;
    df_polled_plan (*poll)(void *state, rust_task *task);
    void (*drop)(void *state);
} df_future_plan;

enum { DF_BASE_TABLE = 0 };

/* Unsupported, inexact or exact. */
typedef uint8_t df_verdict;

typedef struct df_provider df_provider;
struct df_provider {
    struct ArrowSchema (*schema)(const df_provider *self);
    df_future_plan (*scan)(const df_provider *self, df_session session, rust_tagged_vec columns,
                           rust_vec filters, rust_optional_size limit);
    uint32_t (*table_type)(const df_provider *self);
    rust_tagged_vec (*judge_filters)(const df_provider *self, rust_vec filters);
    df_future_plan (*insert)(const df_provider *self, df_session session, const df_plan *input,
                             uint8_t operation);
    rust_tagged_vec (*statistics)(const df_provider *self);
    df_codec codec;
    df_provider (*clone)(const df_provider *self);
    void (*release)(df_provider *self);
    uint64_t (*version)(void);
    void *state;
    df_marker marker;
};

/* ---- Making and dropping Rust's values ---- */

static inline size_t rust_size(rust_vec vector)
{
    return (size_t)(vector.end - vector.start);
}

typedef struct rust_layout {
    size_t size, alignment;
} rust_layout;

/* What lies before a vector's elements: the allocator's record, and then the vector's own, which
 * begins at the address that the allocator gave out. */
typedef struct rust_header {
    rust_layout layout;
    void (*free)(void *origin, rust_layout);
    void *(*resize)(void *origin, rust_layout, size_t size);
    size_t strong, weak, capacity;
    void *origin;
} rust_header;

static inline uint64_t df_version(void)
{
    return DF_VERSION;
}

static inline size_t df_our_marker(void)
{
    static const char unique;
    return (size_t)&unique;
}

static inline rust_header *rust_header_of(void *origin)
{
    return (void *)((char *)origin - offsetof(rust_header, strong));
}

static inline void free_ours(void *origin, rust_layout unused)
{
    (void)unused;
    free(rust_header_of(origin));
}

/* DataFusion only reads what it is given. */
static inline void *refuse_resize(void *origin, rust_layout unused, size_t size)
{
    (void)origin, (void)unused, (void)size;
    return NULL;
}

/* A vector of no capacity is never freed. */
static inline rust_vec rust_lend(const char *bytes, size_t size)
{
    return (rust_vec){(char *)bytes, (char *)bytes + size, (char *)bytes};
}

static inline rust_vec rust_empty(void)
{
    static const max_align_t nothing;
    return rust_lend((const char *)&nothing, 0);
}

/* RUST_OK and a copy of the bytes, or RUST_ERR and a message. */
static inline rust_tagged_vec rust_copy(const void *bytes, size_t size)
{
    static const char no_memory[] = "sluice: out of memory";
    if (size == 0)
        return (rust_tagged_vec){RUST_OK, rust_empty()};
    rust_header *made = malloc(sizeof *made + size);
    if (!made)
        return (rust_tagged_vec){RUST_ERR, rust_lend(no_memory, sizeof no_memory - 1)};
    *made = (rust_header){.layout = {sizeof *made + size, _Alignof(rust_header)},
                          .free = free_ours,
                          .resize = refuse_resize,
                          .strong = 1,
                          .weak = 1,
                          .capacity = size,
                          .origin = &made->strong};
    char *start = memcpy(made + 1, bytes, size);
    return (rust_tagged_vec){RUST_OK, {start, start + size, start + size}};
}

/* A copy of the text, which must be UTF-8, or else of one that says that memory ran out. */
static inline rust_vec rust_string(const char *text)
{
    return rust_copy(text, strlen(text)).value;
}

/* The bytes of the well-formed UTF-8 character that the text begins with, or 0. */
static inline size_t character_size(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    const size_t size = text[0] >= 0xF0 ? 4 : text[0] >= 0xE0 ? 3 : 2;
    uint32_t code = text[0] & (0x7Fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3Fu);
    }
    const bool is_character = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    return text[0] >= 0xC0 && text[0] < 0xF8 && code >= least[size] && is_character ? size : 0;
}

/* Of a message that may have been cut short or may quote any bytes. */
static inline rust_vec rust_message(sluice_error error)
{
    for (unsigned char *at = (unsigned char *)error.message; *at;) {
        const size_t size = character_size(at);
        if (size == 0)
            *at = '?';
        at += size;
    }
    return rust_string(error.message);
}

/* Frees the vector alone, and not what its elements own. */
static inline void rust_drop(rust_vec vector)
{
    if (vector.capacity == vector.start)
        return;
    void *origin;
    memcpy(&origin, vector.start - sizeof origin, sizeof origin);
    const rust_header *record = rust_header_of(origin);
    record->free(origin, record->layout);
}

static inline void df_drop_codec(df_codec *codec)
{
    codec->release(codec);
    codec->contexts.release(&codec->contexts);
}

static inline void df_drop_session(df_session *session)
{
    session->release(session);
    df_drop_codec(&session->logical_codec);
    df_drop_codec(&session->physical_codec);
}

static inline void df_drop_config(df_config *config)
{
    const rust_vec *strings = (const void *)config->options.start;
    for (size_t i = 0; i < rust_size(config->options) / sizeof *strings; i++)
        rust_drop(strings[i]);
    rust_drop(config->options);
    config->extensions.release(&config->extensions);
}

static inline void end_loan(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

/* DataFusion converts a schema as soon as it gets one, so it is given no copy. */
static inline struct ArrowSchema df_lend_schema(const struct ArrowSchema *schema)
{
    struct ArrowSchema lent = *schema;
    lent.release = end_loan;
    return lent;
}

#endif
