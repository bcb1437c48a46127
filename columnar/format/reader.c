#include "columnar/format/reader.h"

#include "columnar/chunk/validate.h"
#include "columnar/format/version1.h"

#include <sluice/limits.h>

#include <inttypes.h>
#include <string.h>

/* No zstd frame expands further: a block of 4 bytes yields at most 128 KiB. */
enum { MAX_EXPANSION = 32768 };

static const struct {
    const char *name;
    size_t unit;
} kinds[SL_SECTION_KINDS] = {
    [SL_SECTION_BATCHES] = {"the section of batches", sizeof(sl_batch_entry)},
    [SL_SECTION_PARTITIONS] = {"the section of partitions", sizeof(uint64_t)},
    [SL_SECTION_DICTIONARIES] = {"the section of dictionaries", sizeof(sl_dictionary_entry)},
    [SL_SECTION_SUMMARIES] = {"the section of summaries", sizeof(sl_summary)},
    [SL_SECTION_NAME] = {"the dataset's name", 1},
};

static bool is_inside(const sl_reader *reader, uint64_t offset, uint64_t size)
{
    return offset <= reader->input.length && size <= reader->input.length - offset;
}

sluice_status sl_reader_bytes(const sl_call *call, const sl_reader *reader, uint64_t offset,
                              void *out, size_t size)
{
    const sluice_input *input = &reader->input;
    if (!is_inside(reader, offset, size))
        return SL_FAIL(call, SLUICE_CORRUPT, "the saved bytes end too soon");
    if (size == 0)
        return SLUICE_OK;
    const uint64_t tail = input->length - reader->tail_size;
    if (offset >= tail) {
        memcpy(out, reader->tail + (offset - tail), size);
        return SLUICE_OK;
    }
    if (input->data) {
        memcpy(out, (const uint8_t *)input->data + offset, size);
        return SLUICE_OK;
    }
    SL_CALLING_HOST;
    sluice_error reason = {"no reason was given"};
    if (input->read(input->state, offset, out, size, &reason) != SLUICE_OK)
        return SL_FAIL(call, SLUICE_IO, "cannot read %zu bytes at offset %" PRIu64 ": %.400s", size,
                       offset, reason.message);
    return SLUICE_OK;
}

sluice_status sl_verify(const sl_call *call, const char *part, const void *bytes, size_t size,
                        uint64_t checksum)
{
    if (!sl_checksum_matches(bytes, size, checksum))
        return SL_FAIL(call, SLUICE_CORRUPT, "%s does not match its checksum", part);
    return SLUICE_OK;
}

sluice_status sl_reader_count(const sl_call *call, const sl_reader *reader, sl_section_kind kind,
                              size_t *count)
{
    const sl_section *section = &reader->sections[kind];
    *count = section->size ? section->size / kinds[kind].unit : 0;
    if (!is_inside(reader, section->offset, section->size) ||
        *count * kinds[kind].unit != section->size)
        return SL_FAIL(call, SLUICE_CORRUPT, "%s has an impossible place or size",
                       kinds[kind].name);
    return SLUICE_OK;
}

sluice_status sl_reader_section(const sl_call *call, const sl_reader *reader, sl_section_kind kind,
                                void *out)
{
    const sl_section *section = &reader->sections[kind];
    if (section->size == 0)
        return SLUICE_OK;
    SL_TRY(sl_reader_bytes(call, reader, section->offset, out, section->size));
    return sl_verify(call, kinds[kind].name, out, section->size, section->checksum);
}

static sluice_status in_column(const sl_call *call, const sl_reader *reader, uint32_t column,
                               sluice_status status)
{
    if (status != SLUICE_OK)
        sl_error_prefix(call->error, "column \"%s\"", reader->schema->root.children[column].name);
    return status;
}

bool sl_reader_holds(const sl_reader *reader, const sl_entry *entry)
{
    return is_inside(reader, entry->offset, entry->stored_size) && entry->size > 0 &&
           entry->size % 8 == 0 && entry->stored_size <= entry->size &&
           entry->size / MAX_EXPANSION <= entry->stored_size;
}

static sluice_status check_column(const sl_call *call, const sl_reader *reader,
                                  const sl_dictionary_entry *dictionaries,
                                  const sl_directory *directory, uint32_t column)
{
    const sl_entry *entry = &directory->entries[column];
    if (!sl_reader_holds(reader, entry))
        return SL_FAIL(call, SLUICE_CORRUPT, "a chunk has an impossible place or size");
    if (entry->dictionary && (entry->dictionary > reader->dictionaries ||
                              dictionaries[entry->dictionary - 1].column != column))
        return SL_FAIL(call, SLUICE_CORRUPT, "it has no dictionary %" PRIu32, entry->dictionary);
    return sl_stats_validate(call, &reader->schema->root.children[column], directory->rows,
                             &directory->stats[column]);
}

sluice_status sl_reader_directory(const sl_call *call, const sl_reader *reader,
                                  const sl_batch_entry *batch,
                                  const sl_dictionary_entry *dictionaries, sl_directory *directory)
{
    if (batch->rows == 0 || batch->rows > SLUICE_BATCH_ROWS)
        return SL_FAIL(call, SLUICE_CORRUPT, "a batch claims %" PRIu64 " rows", batch->rows);
    directory->rows = (uint32_t)batch->rows;

    const size_t size = sl_directory_size(directory->columns);
    SL_TRY(sl_reader_bytes(call, reader, batch->offset, directory->stats, size));
    SL_TRY(sl_verify(call, "a directory", directory->stats, size, batch->checksum));
    for (uint32_t column = 0; column < directory->columns; column++) {
        if (reader->header.version == 1)
            sl_version1_convert_entry(&directory->entries[column]);
        SL_TRY(in_column(call, reader, column,
                         check_column(call, reader, dictionaries, directory, column)));
    }
    return SLUICE_OK;
}

static sluice_status validate(const sl_call *call, const sl_reader *reader, const sl_blob *blob,
                              const void *plain)
{
    const sl_type *type = &reader->schema->root.children[blob->column];
    const sl_entry *entry = blob->entry;
    if (!blob->directory)
        return sl_shared_validate(call, type,
                                  (sl_shared_bytes){plain, entry->size, entry->checksum});
    return sl_chunk_validate(call, type, blob->directory->rows,
                             &blob->directory->stats[blob->column],
                             &(sl_chunk_bytes){plain, entry->size, blob->dictionary});
}

static sluice_status in_blob(const sl_call *call, const sl_reader *reader, const sl_blob *blob,
                             sluice_status status)
{
    if (status != SLUICE_OK && !blob->directory)
        sl_error_prefix(call->error, "a shared dictionary");
    return in_column(call, reader, blob->column, status);
}

sluice_status sl_reader_load(const sl_call *call, const sl_reader *reader, sl_codec *codec,
                             const sl_blob *blob, void *stored, void *plain)
{
    const sl_entry *entry = blob->entry;
    sluice_status status = sl_reader_bytes(call, reader, entry->offset, stored, entry->stored_size);
    if (status == SLUICE_OK)
        status = sl_codec_restore(call, codec, entry, stored, plain);
    if (status == SLUICE_OK)
        status = validate(call, reader, blob, plain);
    return in_blob(call, reader, blob, status);
}

sluice_status sl_reader_check(const sl_call *call, const sl_reader *reader, const sl_blob *blob,
                              const void *plain)
{
    sluice_status status =
        sl_verify(call, "a chunk", plain, blob->entry->size, blob->entry->checksum);
    if (status == SLUICE_OK)
        status = validate(call, reader, blob, plain);
    return in_blob(call, reader, blob, status);
}

sluice_status sl_reader_in_place(const sl_call *call, const sl_reader *reader, const sl_blob *blob,
                                 const void **plain)
{
    *plain = sl_entry_in_place(blob->entry, reader->input.data);
    return *plain ? sl_reader_check(call, reader, blob, *plain) : SLUICE_OK;
}
