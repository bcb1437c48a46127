/* A row id is a base plus, from the top: the partition, the generation of the batch, and the row's
 * position in the partition. Appended rows follow all of those, and are simply counted, so merging
 * their partitions changes no id. So ids ascend in the dataset's order, also when read as signed.
 *
 * The base is drawn at random for each dataset, and again for each refresh. The ids in use are so
 * few among the 2^51 that another base could give, that a stranger falls on none of them. With up
 * to 4,096 partitions they stay below 2^53, so they also survive being held in a double. */
#ifndef SL_ROW_ID_H
#define SL_ROW_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SL_GENERATION_BITS = 8,
    SL_GENERATION_MASK = (1 << SL_GENERATION_BITS) - 1,

    /* From the first so many partitions to the second, each has the same room for rows. */
    SL_MANY_PARTITIONS = 1 << 12,
    SL_MOST_LISTED_PARTITIONS = 1 << 22
};

typedef struct sl_row_ids {
    uint32_t row_bits;    /* what the partition does not need */
    uint32_t source_bits; /* of all three parts */
    uint64_t base, previous_base;
} sl_row_ids;

typedef struct sl_row_address {
    uint64_t partition, row;
    uint64_t generation; /* of which an id keeps the low bits */
    bool is_appended;    /* then it has only a row, among all that were */
} sl_row_address;

/* Both void every id so far. The first also makes room for so many of the source's partitions. */
void sl_row_ids_lay_out(sl_row_ids *ids, size_t partitions);
void sl_row_ids_renew(sl_row_ids *ids);

uint64_t sl_row_id_pack(const sl_row_ids *ids, sl_row_address address);

/* By the base in use, or by the previous one. A stranger's id gives any address at all. */
sl_row_address sl_row_id_unpack(const sl_row_ids *ids, uint64_t id, bool previous);

#endif
