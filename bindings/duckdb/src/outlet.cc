#include "outlet.h"

#include <duckdb/common/vector/string_vector.hpp>

namespace sluice_duckdb
{

static_assert(sizeof(string_t) == sizeof(sluice_view) &&
                  string_t::INLINE_LENGTH == SLUICE_VIEW_INLINE &&
                  sizeof(sel_t) == sizeof(uint32_t),
              "Sluice writes strings and codes as DuckDB has them");

/* Text beyond this makes for shorter vectors, not larger ones. */
constexpr size_t AMPLE_TEXT = 4 << 20;

Outlet::Outlet(ClientContext &context, Column column)
    : context(context), column(std::move(column)),
      is_text(this->column.type.InternalType() == PhysicalType::VARCHAR), validity()
{
    if (is_text)
        codes.Initialize();
}

void Outlet::aim(Vector &vector, sluice_output &output)
{
    if (!column.is_native) {
        output.array = &array.arrow_array;
        return;
    }
    output.values = FlatVector::GetDataMutable(vector);
    output.validity = validity;
    output.keeps_constant = true;
    output.narrow = column.type.id() == LogicalTypeId::DECIMAL;
    if (column.type.id() == LogicalTypeId::BOOLEAN)
        output.form = SLUICE_FORM_BYTES;
    if (!is_text)
        return;
    if (output.text_needed)
        text_capacity = MaxValue(output.text_needed, MinValue(2 * text_capacity, AMPLE_TEXT));
    output.form = SLUICE_FORM_VIEWS;
    output.codes = codes.data();
    output.text = StringVector::GetStringAllocator(vector).Allocate(text_capacity);
    output.text_capacity = text_capacity;
}

/* An entry for NULL puts DuckDB on slower paths, so there is none until a row needs it. */
void Outlet::learn_dictionary(const sluice_output &output)
{
    const idx_t size = output.entry_count + (output.nulls > 0);
    if (dictionary && dictionary_id == output.dictionary_id && dictionary->data.size() >= size)
        return;
    dictionary = DictionaryVector::CreateReusableDictionary(column.type, size);
    dictionary_id = output.dictionary_id;
    const auto *entries = static_cast<const sluice_slice *>(output.entries);
    auto *strings = FlatVector::GetDataMutable<string_t>(dictionary->data);
    StringHeap &heap = StringVector::GetStringHeap(dictionary->data);
    for (idx_t i = 0; i < size; i++)
        strings[i] = heap.AddBlob(const_char_ptr_cast(entries[i].data), entries[i].size);
    if (output.nulls)
        FlatVector::SetNull(dictionary->data, output.entry_count, true);
}

void Outlet::finish(Vector &vector, sluice_output &output, idx_t rows)
{
    if (!column.is_native) {
        ArrowArrayScanState state(context);
        state.owned_data = make_shared_ptr<ArrowArrayWrapper>(std::move(array));
        convert(column, state.owned_data->arrow_array, state, 0, rows, vector);
        return;
    }
    if (output.shape == SLUICE_SHAPE_DICTIONARY) {
        learn_dictionary(output);
        vector.Dictionary(dictionary, codes, rows);
        return;
    }
    if (output.nulls) {
        ValidityMask &mask = FlatVector::ValidityMutable(vector);
        mask.Initialize(STANDARD_VECTOR_SIZE);
        memcpy(mask.GetData(), validity, sizeof validity);
    }
    if (output.shape == SLUICE_SHAPE_CONSTANT)
        vector.SetVectorType(VectorType::CONSTANT_VECTOR);
    FlatVector::SetSize(vector, rows);
}

} // namespace sluice_duckdb
