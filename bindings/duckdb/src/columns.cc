#include "columns.h"

namespace sluice_duckdb
{

string format_of(const LogicalType &type)
{
    if (type.HasAlias())
        return "";
    switch (type.id()) {
    case LogicalTypeId::BOOLEAN: return "b";
    case LogicalTypeId::TINYINT: return "c";
    case LogicalTypeId::SMALLINT: return "s";
    case LogicalTypeId::INTEGER: return "i";
    case LogicalTypeId::BIGINT: return "l";
    case LogicalTypeId::UTINYINT: return "C";
    case LogicalTypeId::USMALLINT: return "S";
    case LogicalTypeId::UINTEGER: return "I";
    case LogicalTypeId::UBIGINT: return "L";
    case LogicalTypeId::FLOAT: return "f";
    case LogicalTypeId::DOUBLE: return "g";
    case LogicalTypeId::DATE: return "tdD";
    case LogicalTypeId::TIME: return "ttu";
    case LogicalTypeId::TIME_NS: return "ttn";
    case LogicalTypeId::TIMESTAMP_SEC: return "tss:";
    case LogicalTypeId::TIMESTAMP_MS: return "tsm:";
    case LogicalTypeId::TIMESTAMP: return "tsu:";
    case LogicalTypeId::TIMESTAMP_NS: return "tsn:";
    case LogicalTypeId::TIMESTAMP_TZ: return "tsu:UTC";
    case LogicalTypeId::TIMESTAMP_TZ_NS: return "tsn:UTC";
    case LogicalTypeId::BLOB: return "z";
    case LogicalTypeId::VARCHAR: return StringType::GetCollation(type).empty() ? "u" : "";
    case LogicalTypeId::DECIMAL:
        return "d:" + to_string(DecimalType::GetWidth(type)) + "," +
               to_string(DecimalType::GetScale(type));
    default: return "";
    }
}

/* Without what does not change a value: the layout of strings, a zone and a decimal's width. */
static string plain_format(const string &format)
{
    if (format == "U" || format == "vu")
        return "u";
    if (format == "Z" || format == "vz")
        return "z";
    if (StringUtil::StartsWith(format, "ts") && format.size() > 4)
        return format.substr(0, 4) + "UTC";
    if (StringUtil::StartsWith(format, "d:"))
        return format.substr(0, format.find(',', format.find(',') + 1));
    return format;
}

static Column column_of(ClientContext &context, ArrowSchema &field, const string &name)
{
    Column column{Identifier(name), {}, {}, false, false};
    try {
        column.arrow = ArrowType::GetArrowLogicalType(context, field);
        column.arrow->ThrowIfInvalid();
    } catch (const Exception &refusal) {
        throw NotImplementedException("DuckDB has no type for the column '%s', so cast it or leave "
                                      "it out: %s",
                                      name, ErrorData(refusal).RawMessage());
    }
    column.type = column.arrow->GetDuckType(true);
    const ArrowSchema *values = &field;
    while (values->dictionary || string(values->format) == "+r") {
        column.is_ordered |= (values->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
        values = values->dictionary ? values->dictionary : values->children[1];
    }
    column.is_native = plain_format(values->format) == format_of(column.type);
    return column;
}

vector<Column> columns_of(ClientContext &context, const sluice_schema *schema)
{
    ArrowSchemaWrapper arrow;
    call(sluice_schema_export, schema, &arrow.arrow_schema);
    vector<string> names;
    for (size_t i = 0; i < sluice_schema_columns(schema); i++) {
        const string name = sluice_schema_name(schema, i);
        names.push_back(name.empty() ? "v" + to_string(i) : name);
    }
    QueryResult::DeduplicateColumns(names);
    vector<Column> columns;
    for (size_t i = 0; i < names.size(); i++)
        columns.push_back(column_of(context, *arrow.arrow_schema.children[i], names[i]));
    return columns;
}

void convert(const Column &column, ArrowArray &array, ArrowArrayScanState &state, idx_t first,
             idx_t rows, Vector &out)
{
    using Arrow = ArrowToDuckDBConversion;
    const ArrowType &type = *column.arrow;
    FlatVector::SetSize(out, rows);
    switch (type.GetPhysicalType()) {
    case ArrowArrayPhysicalType::DICTIONARY_ENCODED:
        Arrow::ColumnArrowToDuckDBDictionary(out, array, first, state, rows, type);
        break;
    case ArrowArrayPhysicalType::RUN_END_ENCODED:
        Arrow::ColumnArrowToDuckDBRunEndEncoded(out, array, first, state, rows, type);
        break;
    default:
        Arrow::SetValidityMask(out, array, first, rows, 0, -1);
        Arrow::ColumnArrowToDuckDB(out, array, first, state, rows, type);
    }
    FlatVector::SetSize(out, rows);
}

} // namespace sluice_duckdb
