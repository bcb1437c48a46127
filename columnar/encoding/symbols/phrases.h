/* A table of up to 4,096 frequent strings of 1 to 16 bytes, and text as codes of as many bits as
 * the table needs. It codes text in fewer bytes than a symbol table, but is slower to learn, and
 * its codes cannot be searched.
 *
 * Phrases are learned as in OnPair (Gargiulo and Venturini, 2025), by joining neighbours in one
 * pass over a sample. Only those that pay for their place are kept.
 */
#ifndef SL_PHRASES_H
#define SL_PHRASES_H

#include "columnar/base/bits.h"
#include "columnar/encoding/section/bytes.h"
#include "columnar/type/value.h"

enum { SL_PHRASES = 4096, SL_LONGEST_PHRASE = 16 };

/* The bits of a code, for a table of `count` phrases. */
static inline uint32_t sl_phrase_width(uint32_t count)
{
    return sl_bit_width((count - 1) | 1);
}

typedef struct sl_phrase_table sl_phrase_table;

/* Learns from a sample of `text`, which is not empty, and estimates the size of the table and the
 * codes. The table lasts as long as the encoder's pool. */
sluice_status sl_phrases_learn(sl_encoder *encoder, sl_slice text, sl_phrase_table **table,
                               size_t *estimate);

/* Appends the table, and the codes of the text that it was learned from. That is cut into `blocks`,
 * which begin at `starts`; one more gives the end. */
sluice_status sl_phrases_write(sl_encoder *encoder, const sl_phrase_table *table,
                               const uint8_t *text, const uint32_t *starts, size_t blocks);

typedef struct sl_phrased_text {
    uint32_t count, width;  /* of the phrases, and of a code */
    const uint16_t *bounds; /* where each phrase starts, and the last ends */
    const uint8_t *phrases;
    const uint32_t *starts; /* of each block's codes, and the end of the last */
    const uint8_t *codes;
} sl_phrased_text;

sl_phrased_text sl_phrases_open(sl_parser *parser, size_t blocks);
bool sl_phrases_are_valid(const sl_phrased_text *text, size_t blocks);

/* The bytes that a block decodes to. */
size_t sl_phrases_block_size(const sl_phrased_text *text, size_t block);

/* Decodes the blocks from `first` up to `end`, and may write SL_LONGEST_PHRASE bytes past them.
 * Returns where they end. */
uint8_t *sl_phrases_expand(const sl_phrased_text *text, size_t first, size_t end, uint8_t *out);

/* The same for the first `size` bytes of a block, which has that many. */
void sl_phrases_expand_start(const sl_phrased_text *text, size_t block, size_t size, uint8_t *out);

#endif
