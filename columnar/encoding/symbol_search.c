/* Wherever the needle occurs, each of its bytes lies in a symbol that agrees with the needle as far
 * as the two overlap. One byte, the anchor, is chosen so that such symbols are rare. A vector pass
 * finds their codes, and only those are checked, by their neighbours, and traced to their rows. */
#include "columnar/encoding/symbol_search.h"

#include "columnar/encoding/lengths.h"

/* A symbol's *place* is where it starts relative to the needle, plus LEAD. A set of places is a
 * word. */
enum {
    LEAD = 7,
    LONGEST_NEEDLE = 64 - LEAD - 8, /* a symbol may start past its end */
    SAMPLE = 2048,                  /* codes */
    DECODE_FROM = 16,               /* if one code in this many would have to be checked */
    FEW_ROWS = 4 /* selected of a vector, whose blocks cost less to decode than its search */
};

typedef struct search {
    const sl_kernels *kernels;
    const sl_coded_text *text;
    const sl_predicate *predicate;
    unsigned end;                  /* the place just past the needle */
    uint64_t agrees[SL_SYMBOLS];   /* each symbol's places */
    uint64_t anchored[SL_SYMBOLS]; /* of those, the ones that cover the anchor */
    uint8_t suspects[SL_SYMBOLS / 8];
} search;

static void place_symbols(search *s, sl_slice needle)
{
    uint64_t where[256] = {0};
    for (size_t i = 0; i < needle.size; i++)
        where[needle.data[i]] |= UINT64_C(1) << (LEAD + i);
    const uint64_t outside = ~(sl_low_bits(needle.size) << LEAD);
    for (uint32_t code = 0; code < s->text->count; code++) {
        const uint8_t *bytes = (const uint8_t *)&s->text->symbols[code];
        uint64_t clashes = 0;
        for (unsigned i = 0; i < s->text->sizes[code]; i++)
            clashes |= ~(where[bytes[i]] | outside) >> i;
        s->agrees[code] = ~clashes;
    }
}

/* The places at which a symbol agrees with the needle and covers its byte `anchor`. */
static uint64_t covering(const search *s, uint32_t code, size_t anchor)
{
    const unsigned size = s->text->sizes[code];
    return s->agrees[code] & sl_low_bits(size) << (LEAD + 1 + anchor - size);
}

/* False if even the best anchor is common. */
static bool choose_anchor(search *s, size_t needle_size, size_t code_count)
{
    const sl_coded_text *text = s->text;
    const size_t sampled = SL_MIN(code_count, (size_t)SAMPLE);
    const uint8_t *sample = text->codes + (code_count - sampled) / 2;
    uint32_t uses[SL_SYMBOLS] = {0};
    for (size_t i = 0; i < sampled; i++)
        uses[sample[i]]++;

    size_t best = 0, fewest = SIZE_MAX;
    for (size_t anchor = 0; anchor < needle_size; anchor++) {
        size_t count = 0;
        for (uint32_t code = 0; code < text->count; code++)
            count += covering(s, code, anchor) ? uses[code] : 0;
        if (count < fewest)
            best = anchor, fewest = count;
    }
    for (uint32_t code = 0; code < text->count; code++) {
        s->anchored[code] = covering(s, code, best);
        sl_bit_put(s->suspects, code, s->anchored[code]);
    }
    return fewest * DECODE_FROM <= sampled;
}

/* A block's codes. */
typedef struct extent {
    const uint8_t *first, *end;
} extent;

/* Whether the symbols around `code`, which is at `place`, spell the rest of the needle. */
static bool neighbours_agree(const search *s, extent block, const uint8_t *code, unsigned place)
{
    const uint8_t *sizes = s->text->sizes, *next = code;
    for (unsigned at = place + sizes[*code]; at < s->end; at += sizes[*next])
        if (++next == block.end || !(s->agrees[*next] >> at & 1))
            return false;
    while (place > LEAD) {
        if (code-- == block.first)
            return false;
        place -= sizes[*code];
        if (!(s->agrees[*code] >> place & 1))
            return false;
    }
    return true;
}

static uint32_t decoded_size(const uint8_t *sizes, const uint8_t *first, const uint8_t *end)
{
    uint32_t size = 0;
    for (; end - first >= 8; first += 8) {
        SL_UNROLL
        for (size_t i = 0; i < 8; i++)
            size += sizes[first[i]];
        __asm__("" : "+r"(size)); /* or gcc emulates a gather, at half the speed */
    }
    while (first < end)
        size += sizes[*first++];
    return size;
}

/* Which of 32 stretches holds `value`, given where each starts and the last ends. */
static uint32_t stretch_of(const uint32_t *starts, uint32_t value)
{
    _Static_assert(SL_BLOCK == 32 && SL_VECTOR / SL_BLOCK == 32, "it finds blocks and rows alike");
    uint32_t count = 0;
#pragma GCC unroll 8
    for (size_t i = 1; i <= 32; i++)
        count += (int32_t)starts[i] <= (int32_t)value;
    return count;
}

/* Lets stretch_of see a short list as a whole one, whose last stretches are empty. */
static void pad(uint32_t *starts, size_t count, size_t whole)
{
    for (; count < whole; count++)
        starts[count + 1] = starts[count];
}

/* The search of one vector. Its codes and its text are both counted from its start. */
typedef struct pass {
    uint32_t vector, rows, size;
    const uint8_t *codes;
    uint32_t starts[SL_VECTOR / SL_BLOCK + 1];
    const uint8_t *known; /* the last code whose offset was needed; NULL until `offsets` is read */
    uint32_t known_at;
    uint32_t offsets[SL_VECTOR + 1];
    uint8_t found[SL_WORD];
} pass;

/* Where a code's symbol starts in the vector's text. It counts from the nearest point that is
 * known, and codes are asked for in order, so none is counted twice on the way forward. */
static uint32_t offset_of(const search *s, pass *p, uint32_t first_row, extent block,
                          const uint8_t *code)
{
    if (!p->known) {
        sl_lengths_read(s->kernels, &s->text->lengths, p->vector, p->offsets);
        pad(p->offsets, p->rows, SL_VECTOR);
        p->known = block.first;
    }
    const bool is_first = p->known <= block.first;
    const uint8_t *from = is_first ? block.first : p->known;
    const uint32_t from_at = is_first ? p->offsets[first_row] : p->known_at;
    const bool forward = code - from < block.end - code;
    const uint32_t distance =
        decoded_size(s->text->sizes, forward ? from : code, forward ? code : block.end);
    p->known = code;
    p->known_at = forward ? from_at + distance : p->offsets[first_row + SL_BLOCK] - distance;
    return p->known_at;
}

/* Marks the row of an occurrence, unless it runs on into the next. */
static void mark_row(const search *s, pass *p, uint32_t first_row, extent block,
                     const uint8_t *code, unsigned place)
{
    const uint32_t at = offset_of(s, p, first_row, block, code);
    const uint32_t *offsets = p->offsets + first_row;
    const uint32_t row = stretch_of(offsets, at + LEAD - place), end = at + s->end - place;
    const bool fits =
        s->predicate->match == SL_MATCH_SUFFIX ? end == offsets[row + 1] : end <= offsets[row + 1];
    p->found[(first_row + row) / 8] |= (uint8_t)(fits << row % 8);
}

static void check_suspect(const search *s, pass *p, uint32_t index)
{
    const uint32_t number = stretch_of(p->starts, index);
    const extent block = {p->codes + p->starts[number], p->codes + p->starts[number + 1]};
    for (uint64_t places = s->anchored[p->codes[index]]; places; places &= places - 1) {
        const unsigned place = (unsigned)__builtin_ctzll(places);
        if (neighbours_agree(s, block, p->codes + index, place))
            mark_row(s, p, number * SL_BLOCK, block, p->codes + index, place);
    }
}

/* Drops, without a branch, the suspects that the code on either side rules out: most of them. */
static size_t sift(const search *s, const pass *p, uint32_t *suspects, size_t n)
{
    const uint8_t *codes = p->codes, *sizes = s->text->sizes;
    const uint32_t last = p->size - 1;
    size_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        const uint32_t index = suspects[i];
        const uint8_t code = codes[index], before = codes[index - (index > 0)];
        const uint64_t left = s->agrees[before] << sizes[before] | sl_low_bits(LEAD + 1);
        const uint64_t right = s->agrees[codes[index + (index < last)]] >> sizes[code];
        sl_prefetch_ahead(codes + index);
        suspects[kept] = index;
        kept += (s->anchored[code] & left & right) != 0;
    }
    return kept;
}

static void start_pass(pass *p, const sl_coded_text *text, uint32_t vector)
{
    const uint32_t *starts = text->starts + (size_t)vector * (SL_VECTOR / SL_BLOCK);
    p->vector = vector;
    p->rows = sl_vector_rows(text->lengths.rows, vector);
    const size_t blocks = sl_blocks(p->rows);
    for (size_t i = 0; i <= blocks; i++)
        p->starts[i] = starts[i] - starts[0];
    pad(p->starts, blocks, SL_VECTOR / SL_BLOCK);
    p->codes = text->codes + starts[0];
    p->size = p->starts[blocks];
    p->known = NULL;
    p->known_at = 0;
    memset(p->found, 0, sizeof p->found);
}

static void search_vector(const search *s, uint32_t vector, sl_selection *selection)
{
    enum { PIECE = 4 * SL_VECTOR };
    pass p;
    start_pass(&p, s->text, vector);
    for (uint32_t at = 0; at < p.size; at += PIECE) {
        const size_t n = SL_MIN(p.size - at, (uint32_t)PIECE);
        uint8_t bitmap[PIECE / 8];
        uint32_t suspects[PIECE];
        s->kernels->compare->lookup(SL_LANE8, p.codes + at, n, s->suspects, false, bitmap);
        const size_t count =
            sift(s, &p, suspects, s->kernels->bitmap->indices(bitmap, n, at, suspects));
        for (size_t i = 0; i < count; i++)
            check_suspect(s, &p, suspects[i]);
    }
    uint8_t *bits = sl_selection_bits(selection, vector);
    s->kernels->bitmap->logic(bits, s->predicate->invert ? SL_AND_NOT : SL_AND, p.found, SL_VECTOR,
                              bits);
    sl_selection_refresh(selection, vector);
}

bool sl_symbols_search(sl_decoder *decoder, const sl_coded_text *text,
                       const sl_predicate *predicate, sl_selection *selection)
{
    const sl_kernels *kernels = decoder->call.kernels;
    const sl_slice needle = predicate->from;
    if ((predicate->match != SL_MATCH_SUBSTRING && predicate->match != SL_MATCH_SUFFIX) ||
        needle.size > LONGEST_NEEDLE ||
        sl_selection_count(kernels, selection) < sl_popcount(selection->live) * FEW_ROWS)
        return false;

    search s = {kernels, text, predicate, .end = LEAD + (unsigned)needle.size};
    place_symbols(&s, needle);
    if (!choose_anchor(&s, needle.size, text->starts[sl_blocks(selection->rows)]))
        return false;
    decoder->touched |= selection->live;
    SL_EACH_VECTOR (vector, selection->live)
        search_vector(&s, (uint32_t)vector, selection);
    return true;
}
