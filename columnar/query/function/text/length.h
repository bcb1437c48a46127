/* What the evaluator knows of `length`. */
#ifndef SL_LENGTH_H
#define SL_LENGTH_H

#include "columnar/query/expression/function.h"

/* Whether a call gives just the bytes of its one string, which then need not be decoded. Its lane
 * has 32 bits. */
bool sl_call_gives_size(const sl_term *call);

#endif
