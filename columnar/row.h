/* Single rows of decoded columns, of any type. */
#ifndef SL_ROW_H
#define SL_ROW_H

#include "columnar/column.h"

/* Appends `n` rows of `source` to a column of the same type. */
sluice_status sl_rows_copy(const sl_call *call, sl_column *column, const sl_column *source,
                           size_t first, size_t n);

/* Appends bytes that are equal for two rows only if they hold the same value, bit for bit. */
sluice_status sl_row_spell(const sl_call *call, const sl_column *column, size_t row,
                           sl_buffer *out);

/* The entries of ordered dictionaries belong to no row. These copy and spell all of a column's. */
sluice_status sl_entries_copy(const sl_call *call, sl_column *column, const sl_column *source);
sluice_status sl_entries_spell(const sl_call *call, const sl_column *column, sl_buffer *out);

#endif
