#include "cache/rows/row_id.h"

#include "cache/base/os.h"
#include "columnar/base/context.h"
#include "columnar/format/layout.h"

enum { BASE_BITS = 51, LEAST_SOURCE_BITS = 52, LEAST_ROW_BITS = 32, MOST_SOURCE_BITS = 62 };

void sl_row_ids_lay_out(sl_row_ids *ids, size_t partitions)
{
    const uint32_t partition_bits = partitions > 1 ? 64 - __builtin_clzll(partitions - 1) : 0;
    const uint32_t upper_bits = partition_bits + SL_GENERATION_BITS;
    const uint32_t row_bits = SL_MAX(LEAST_SOURCE_BITS - upper_bits, LEAST_ROW_BITS);
    ids->row_bits = SL_MIN(row_bits, MOST_SOURCE_BITS - upper_bits);
    ids->source_bits = ids->row_bits + upper_bits;
    sl_row_ids_renew(ids);
}

void sl_row_ids_renew(sl_row_ids *ids)
{
    const uint64_t unique[] = {ids->base, (uintptr_t)ids, (uint64_t)sl_os_process(), sl_os_now()};
    const uint64_t base = sl_checksum(unique, sizeof unique) >> (64 - BASE_BITS);
    ids->previous_base = ids->base ? ids->base : base;
    ids->base = base;
}

uint64_t sl_row_id_pack(const sl_row_ids *ids, sl_row_address address)
{
    if (address.is_appended)
        return ids->base + (UINT64_C(1) << ids->source_bits) + address.row;
    const uint64_t high =
        address.partition << SL_GENERATION_BITS | (address.generation & SL_GENERATION_MASK);
    return ids->base + (high << ids->row_bits | address.row);
}

sl_row_address sl_row_id_unpack(const sl_row_ids *ids, uint64_t id, bool previous)
{
    id -= previous ? ids->previous_base : ids->base;
    if (id >> ids->source_bits)
        return (sl_row_address){.row = id - (UINT64_C(1) << ids->source_bits), .is_appended = true};
    return (sl_row_address){.partition = id >> ids->row_bits >> SL_GENERATION_BITS,
                            .row = id & (((uint64_t)1 << ids->row_bits) - 1),
                            .generation = id >> ids->row_bits & SL_GENERATION_MASK};
}
