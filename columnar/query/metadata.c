#include "columnar/query/metadata.h"

static int32_t int32_at(const char *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static const char *skip_string(const char *string)
{
    return string + sizeof(int32_t) + int32_at(string);
}

static bool is_of_extension(const char *key)
{
    static const char prefix[] = "ARROW:extension:";
    return (size_t)int32_at(key) >= strlen(prefix) &&
           memcmp(key + sizeof(int32_t), prefix, strlen(prefix)) == 0;
}

/* Gives `type` those of a field's pairs that make an extension type, or else the others. */
static void copy_pairs(sluice_query *query, const sl_type *field, bool of_extension, sl_type *type)
{
    char *copy = field->metadata ? sl_builder_alloc(&query->builder, field->metadata_size) : NULL;
    if (!copy)
        return;
    int32_t pairs = 0;
    size_t size = sizeof pairs;
    for (const char *pair = field->metadata + size, *end;
         pair < field->metadata + field->metadata_size; pair = end) {
        end = skip_string(skip_string(pair));
        if (is_of_extension(pair) != of_extension)
            continue;
        memcpy(copy + size, pair, (size_t)(end - pair));
        size += (size_t)(end - pair);
        pairs++;
    }
    type->metadata = pairs ? memcpy(copy, &pairs, sizeof pairs) : NULL;
    type->metadata_size = pairs ? size : 0;
}

/* An extension type names its storage, so it stays with the values, or goes if it was a wrapper's.
 */
void sl_metadata_encode(sluice_query *query, const sl_term *column, sl_type *dictionary)
{
    copy_pairs(query, sl_term_field(column), false, dictionary);
    copy_pairs(query, column->type, true, dictionary->children);
}

void sluice_query_metadata(sluice_query *query, const char *metadata, size_t size)
{
    if (!sl_query_accepts(query, NULL, 0))
        return;
    size_t end = size ? sizeof(int32_t) : 0;
    bool is_valid = !size || (metadata && size >= end && int32_at(metadata) >= 0);
    for (int64_t i = 0; is_valid && size && i < 2 * (int64_t)int32_at(metadata); i++) {
        is_valid = end + sizeof(int32_t) <= size && int32_at(metadata + end) >= 0;
        end += is_valid ? sizeof(int32_t) + (size_t)int32_at(metadata + end) : 0;
    }
    if (is_valid && end == size)
        query->metadata = sl_builder_copy(&query->builder, metadata, size);
    else
        (void)SL_REFUSE(&query->builder, SLUICE_MALFORMED,
                        "the metadata is not in Arrow's binary form");
}

/* A table's metadata may describe its columns by name, as pandas' does, those that an earlier query
 * left out too. So it holds only where each name still means the same column. */
static bool only_passes_columns(const sluice_query *query)
{
    for (uint32_t i = 0; i < query->selections.count; i++) {
        const sl_result *result = sl_result_at(&query->selections, i);
        if (result->value->kind != SL_TERM_COLUMN || result->encoded)
            return false;
        const sl_type *column = sl_term_field(result->value);
        if (strcmp(result->type.name, column->name) != 0 ||
            strcmp(result->type.format, column->format) != 0)
            return false;
    }
    return !query->outline.aggregates;
}

void sl_metadata_inherit(const sluice_query *query, sl_type *table)
{
    if (query->metadata.data) {
        table->metadata = query->metadata.size ? (const char *)query->metadata.data : NULL;
        table->metadata_size = query->metadata.size;
    } else if (only_passes_columns(query)) {
        table->metadata = query->input->root.metadata;
        table->metadata_size = query->input->root.metadata_size;
    }
}
