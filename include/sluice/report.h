/* Looking inside: what a cache holds, and what a scan read and skipped.
 *
 * The structs here belong to Sluice, and are only lent. */
#ifndef SLUICE_REPORT_H
#define SLUICE_REPORT_H

#include <sluice/cache.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Spark's name for a level, such as "MEMORY_AND_DISK", or NULL if it has none. It is static. */
SLUICE_API const char *sluice_level_name(sluice_level level);

/* Names a dataset in reports. The name is copied. It is saved with the dataset. Until it has
 * one, a dataset is "dataset <id>", or is named after the file that it was opened from. */
SLUICE_API sluice_status sluice_dataset_set_name(sluice_dataset *dataset, const char *name,
                                                 sluice_error *error);

/* A limit of zero is none. A peak is the most that was ever counted. */
typedef struct sluice_cache_storage {
    uint64_t memory_bytes, memory_peak, memory_limit; /* arenas and statistics */
    uint64_t off_heap_bytes, off_heap_peak, off_heap_limit;
    uint64_t disk_bytes, disk_peak, disk_limit; /* spill files */
    uint64_t scratch_bytes;
    size_t datasets; /* in this report */
} sluice_cache_storage;

typedef struct sluice_dataset_storage {
    uint64_t id; /* from 1, in the order of creation */
    const char *name;
    sluice_level level;
    size_t columns;
    size_t partitions, partitions_cached; /* cached: all that was read is in memory or on disk */
    double fraction_cached;               /* the same, counting parts of partitions */
    uint64_t rows, batches;               /* built so far, and not dropped */
    uint64_t raw_bytes;                   /* of their decoded values */
    uint64_t memory_bytes;                /* chunks and statistics, on or off the heap */
    uint64_t disk_bytes;                  /* every spilled copy, and the file it was opened from */
    bool never_reused;                    /* only the action that built it has read it */
    bool thrashing;                       /* it has missed, over and over, more than it has hit */
    uint64_t hits, hit_bytes;             /* chunks that a scan found in memory */
    uint64_t misses, miss_bytes;          /* chunks that it read from disk or had recomputed */
    uint64_t evictions;                   /* chunks put out of memory */
    uint64_t recomputes;                  /* times that a partition was read again */
} sluice_dataset_storage;

typedef struct sluice_column_storage {
    const char *name;
    const char *encodings;  /* all that its chunks use, such as "dictionary+packed" */
    uint64_t raw_bytes;     /* of the decoded values */
    uint64_t encoded_bytes; /* of the chunks as they are scanned, wherever they are */
    uint64_t memory_bytes, disk_bytes;
} sluice_column_storage;

/* A snapshot, which keeps no dataset alive. One thread at a time may use it. */
typedef struct sluice_report sluice_report;

/* Report on every dataset of a cache, oldest first, or on one. Neither builds anything. */
SLUICE_API sluice_status sluice_cache_report(sluice_cache *cache, sluice_report **report,
                                             sluice_error *error);
SLUICE_API sluice_status sluice_dataset_report(sluice_dataset *dataset, sluice_report **report,
                                               sluice_error *error);
SLUICE_API void sluice_report_release(sluice_report *report);

/* Borrowed from the report; NULL past the last dataset or column. */
SLUICE_API const sluice_cache_storage *sluice_report_cache(const sluice_report *report);
SLUICE_API const sluice_dataset_storage *sluice_report_dataset(const sluice_report *report,
                                                               size_t dataset);
SLUICE_API const sluice_column_storage *sluice_report_column(const sluice_report *report,
                                                             size_t dataset, size_t column);

typedef enum sluice_report_format {
    SLUICE_REPORT_TEXT = 1, /* tables for a terminal */
    SLUICE_REPORT_JSON = 2, /* the structs' members, under the same names */
    SLUICE_REPORT_HTML = 3  /* a fragment for a notebook */
} sluice_report_format;

/* `*text` is UTF-8, borrowed from the report until it is next rendered. Whatever a name holds, it
 * comes out as text and never as markup or control codes. */
SLUICE_API sluice_status sluice_report_render(sluice_report *report, sluice_report_format format,
                                              const char **text, sluice_error *error);

typedef struct sluice_explanation {
    const uint32_t *columns; /* those of which some chunk was read, ascending */
    size_t column_count;
    uint64_t batches, batches_skipped; /* met, and of those ruled out by statistics */
    uint64_t vectors, vectors_skipped;
    uint64_t rows_selected;           /* by the filter, less those that a sort's limit could skip */
    uint64_t chunks_read, bytes_read; /* bytes as scanned, from wherever they were */
    uint64_t chunks_from_disk;
    const char *grouping; /* how groups were found, such as "grid, hash table"; "" if none were */
    const char *sorting;  /* "all rows", "top rows", "top rows, skipping by bounds" or "" */
} sluice_explanation;

/* What a scan has done so far: read it to its end first, to explain the whole query. Borrowed from
 * the scan until its next call. No other thread may be using the scan. */
SLUICE_API const sluice_explanation *sluice_scan_explain(sluice_scan *scan);

#ifdef __cplusplus
}
#endif
#endif
