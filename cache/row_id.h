/* A row id is, from the top: a zero bit, the partition, its generation, and the row's position in
 * the partition. So ids ascend in the source's order, also when read as signed, and an id from
 * before the source changed can be told from a current one. */
#ifndef SL_ROW_ID_H
#define SL_ROW_ID_H

#include <stddef.h>
#include <stdint.h>

enum { SL_GENERATION_BITS = 16 };

typedef struct sl_row_address {
    uint64_t partition, row;
    uint16_t generation; /* its low bits */
} sl_row_address;

/* The partition takes only the bits that it needs. */
static inline uint32_t sl_row_bits(size_t partitions)
{
    const uint32_t partition_bits = partitions > 1 ? 64 - __builtin_clzll(partitions - 1) : 0;
    return 63 - SL_GENERATION_BITS - partition_bits;
}

static inline uint64_t sl_row_id_pack(uint32_t row_bits, sl_row_address address)
{
    return (address.partition << SL_GENERATION_BITS | address.generation) << row_bits | address.row;
}

static inline sl_row_address sl_row_id_unpack(uint32_t row_bits, uint64_t id)
{
    return (sl_row_address){.partition = id >> row_bits >> SL_GENERATION_BITS,
                            .row = id & (((uint64_t)1 << row_bits) - 1),
                            .generation = (uint16_t)(id >> row_bits)};
}

#endif
