/* Reading text that is coded as phrases. */
#include "columnar/encoding/symbols/phrases.h"

sl_phrased_text sl_phrases_open(sl_parser *parser, size_t blocks)
{
    sl_phrased_text text = {.count = *(const uint32_t *)sl_parser_take(parser, sizeof text.count)};
    parser->failed |= text.count == 0 || text.count > SL_PHRASES;
    if (parser->failed)
        return text;
    text.width = sl_phrase_width(text.count);
    text.bounds = sl_parser_take(parser, (text.count + 1) * sizeof *text.bounds);
    if (!parser->failed)
        text.phrases = sl_parser_take(parser, text.bounds[text.count]);
    text.starts = sl_parser_take(parser, (blocks + 1) * sizeof *text.starts);
    if (!parser->failed)
        text.codes = sl_parser_take(
            parser, sl_bitmap_size((size_t)text.starts[blocks] * text.width) + sizeof(uint64_t));
    return text;
}

/* At least four codes, from the lowest bit. */
SL_INLINE uint64_t codes_at(const uint8_t *codes, size_t bit)
{
    uint64_t word;
    memcpy(&word, codes + bit / 8, sizeof word);
    return word >> bit % 8;
}

static size_t code_at(const sl_phrased_text *text, size_t i)
{
    return codes_at(text->codes, i * text->width) & sl_low_bits(text->width);
}

bool sl_phrases_are_valid(const sl_phrased_text *text, size_t blocks)
{
    bool valid = true;
    for (uint32_t code = 0; valid && code < text->count; code++)
        valid = text->bounds[code] < text->bounds[code + 1] &&
                text->bounds[code + 1] - text->bounds[code] <= SL_LONGEST_PHRASE;
    for (size_t block = 0; valid && block < blocks; block++)
        valid = text->starts[block] <= text->starts[block + 1];
    for (size_t i = 0; valid && i < text->starts[blocks]; i++)
        valid = code_at(text, i) < text->count;
    return valid;
}

size_t sl_phrases_block_size(const sl_phrased_text *text, size_t block)
{
    size_t size = 0;
    for (size_t i = text->starts[block]; i < text->starts[block + 1]; i++) {
        const uint16_t *bounds = text->bounds + code_at(text, i);
        size += (size_t)(bounds[1] - bounds[0]);
    }
    return size;
}

/* Each phrase is copied at the greatest size, and the next overwrites the excess. At least that
 * many bytes follow the table. */
SL_INLINE uint8_t *put_phrase(const sl_phrased_text *text, size_t code, uint8_t *out)
{
    const size_t start = text->bounds[code], end = text->bounds[code + 1];
    memcpy(out, text->phrases + start, SL_LONGEST_PHRASE);
    return out + (end - start);
}

uint8_t *sl_phrases_expand(const sl_phrased_text *text, size_t first, size_t end, uint8_t *out)
{
    const sl_phrased_text own = *text; /* which no store to `out` can change */
    const size_t width = own.width, mask = sl_low_bits(own.width), stop = own.starts[end];
    size_t i = own.starts[first];
    for (; i + 4 <= stop; i += 4) {
        uint64_t codes = codes_at(own.codes, i * width);
#pragma GCC unroll 4
        for (unsigned k = 0; k < 4; k++, codes >>= width)
            out = put_phrase(&own, codes & mask, out);
    }
    for (; i < stop; i++)
        out = put_phrase(&own, code_at(&own, i), out);
    return out;
}

void sl_phrases_expand_start(const sl_phrased_text *text, size_t block, size_t size, uint8_t *out)
{
    const sl_phrased_text own = *text;
    const uint8_t *end = out + size;
    for (size_t i = own.starts[block]; out < end; i++)
        out = put_phrase(&own, code_at(&own, i), out);
}
