/* Order lines in the manner of TPC-H's lineitem table, made up from their row numbers. */
#ifndef LINEITEM_H
#define LINEITEM_H

#include <sluice/sluice.h>

enum { LINEITEM_ROWS = 6000000 };

/* Days since 1970. */
enum {
    JAN_1_1992 = 8035,
    JAN_1_1994 = 8766,
    JAN_1_1995 = 9131,
    JUN_17_1995 = 9298,
    AUG_2_1998 = 10440,
    SEP_2_1998 = 10471
};

typedef struct order_line {
    int64_t quantity, price, discount, tax; /* decimal(15,2), in hundredths */
    int32_t ship_date;
    char return_flag, line_status;
} order_line;

order_line lineitem_row(int64_t row);

/* The table as a source, whose columns are named as the members above. */
sluice_source lineitem_source(void);

#endif
