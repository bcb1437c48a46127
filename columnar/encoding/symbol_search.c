/* Wherever the needle occurs, each of its bytes lies in a symbol that agrees with the needle as far
 * as the two overlap. One byte, the anchor, is chosen so that such symbols are rare. A vector pass
 * finds those of their codes that have a likely neighbour. Only these suspects are checked, and
 * traced to their rows. */
#include "columnar/encoding/symbol_search.h"

#include "columnar/encoding/lengths.h"

/* A symbol's *place* is where it starts relative to the needle, plus LEAD. A set of places is a
 * word. */
enum {
    LEAD = 7,
    LONGEST_NEEDLE = 64 - LEAD - 8, /* a symbol may start past its end */
    SAMPLE = 2048,                  /* codes */
    DECODE_FROM = 16,               /* if one code in this many would have to be checked */
    FEW_ROWS = 4, /* selected of a vector, whose blocks cost less to decode than its search */
};

typedef struct search {
    const sl_kernels *kernels;
    const sl_coded_text *text;
    const sl_predicate *predicate;
    uint32_t size, anchor;            /* of the needle, and in it */
    uint64_t agrees[SL_SYMBOLS];      /* each symbol's places */
    uint64_t anchored[SL_SYMBOLS];    /* of those, the ones that cover the anchor */
    uint64_t allows_next[SL_SYMBOLS]; /* the places at which another symbol may follow it */
    bool looks_back;                  /* a suspect is the second of its pair */
    sl_byte_sets pairs[2];
} search;

/* The places that leave some of the needle behind them, and those that have some ahead. */
static const uint64_t past_start = UINT64_MAX << (LEAD + 1);

static uint64_t short_of_end(const search *s)
{
    return (UINT64_C(1) << (LEAD + s->size)) - 1;
}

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
        s->allows_next[code] = ~(clashes << s->text->sizes[code]);
    }
}

/* The places at which a symbol agrees with the needle and covers one of `n` bytes from `first`. */
static uint64_t covering(const search *s, uint32_t code, size_t first, size_t n)
{
    const unsigned size = s->text->sizes[code];
    return s->agrees[code] & sl_low_bits(size + n - 1) << (LEAD + 1 + first - size);
}

/* False if even the best anchor is common. */
static bool choose_anchor(search *s, size_t code_count)
{
    const sl_coded_text *text = s->text;
    const size_t sampled = SL_MIN(code_count, (size_t)SAMPLE);
    const uint8_t *sample = text->codes + (code_count - sampled) / 2;
    uint32_t uses[SL_SYMBOLS] = {0}, counts[LONGEST_NEEDLE] = {0};
    for (size_t i = 0; i < sampled; i++)
        uses[sample[i]]++;
    for (uint32_t code = 0; code < text->count; code++)
        if (covering(s, code, 0, s->size))
            for (size_t byte = 0; byte < s->size; byte++)
                counts[byte] += covering(s, code, byte, 1) ? uses[code] : 0;

    for (uint32_t byte = 1; byte < s->size; byte++)
        if (counts[byte] < counts[s->anchor])
            s->anchor = byte;
    for (uint32_t code = 0; code < text->count; code++)
        s->anchored[code] = covering(s, code, s->anchor, 1);
    return (size_t)counts[s->anchor] * DECODE_FROM <= sampled;
}

static void add_to_sets(sl_byte_sets *sets, unsigned which, uint32_t code)
{
    sets->low[code % 16] |= (uint8_t)which;
    sets->high[code / 16] |= (uint8_t)which;
}

/* Deals the anchored symbols into eight sets, and pairs each set with the symbols that may stand
 * beside it, on the side where more of the needle lies. */
static void choose_pairs(search *s)
{
    const sl_coded_text *text = s->text;
    s->looks_back = 2 * s->anchor >= s->size;
    uint32_t anchored = 0, dealt = 0;
    for (uint32_t code = 0; code < text->count; code++)
        anchored += s->anchored[code] != 0;

    uint64_t places[8] = {0}; /* of the second of each pair */
    for (uint32_t code = 0; dealt < anchored; code++) {
        if (!s->anchored[code])
            continue;
        const unsigned set = dealt++ * 8 / anchored;
        add_to_sets(&s->pairs[s->looks_back], 1u << set, code);
        places[set] |= s->anchored[code] << (s->looks_back ? 0 : text->sizes[code]);
    }
    const uint64_t *allowed = s->looks_back ? s->allows_next : s->agrees;
    for (uint32_t code = 0; code < text->count; code++) {
        unsigned sets = 0;
        for (unsigned set = 0; set < 8; set++)
            sets |= (unsigned)((allowed[code] & places[set]) != 0) << set;
        add_to_sets(&s->pairs[!s->looks_back], sets, code);
    }
}

/* False unless the sizes ascend from 1, as this library writes them. */
static bool find_steps(const sl_coded_text *text, sl_coded_rows *rows)
{
    memset(rows->steps, UINT8_MAX, sizeof rows->steps);
    for (uint32_t code = 1; code < text->count; code++) {
        if (text->sizes[code] < text->sizes[code - 1])
            return false;
        for (unsigned size = text->sizes[code - 1]; size < text->sizes[code]; size++)
            rows->steps[size - 1] = (uint8_t)(code - 1);
    }
    return text->count && text->sizes[0] == 1;
}

/* The search of one vector. */
typedef struct pass {
    sl_coded_rows rows;
    uint32_t vector, size; /* in codes */
    bool has_offsets;
    size_t spot_count;
    sl_spot
        spots[SL_MOST_SPOTS]; /* the anchors of occurrences, which may yet cross from row to row */
    uint8_t found[SL_WORD];
} pass;

/* Lets a short list stand as a whole one, whose last stretches are empty. */
static void pad(uint32_t *starts, size_t count, size_t whole)
{
    for (; count < whole; count++)
        starts[count + 1] = starts[count];
}

static void start_pass(pass *p, const sl_coded_text *text, uint32_t vector)
{
    const uint32_t *starts = text->starts + (size_t)vector * (SL_VECTOR / SL_BLOCK);
    const uint32_t first = starts[0];
    const size_t blocks = sl_blocks(sl_vector_rows(text->lengths.rows, vector));
    for (size_t i = 0; i <= blocks; i++)
        p->rows.starts[i] = starts[i] - first;
    pad(p->rows.starts, blocks, SL_VECTOR / SL_BLOCK);
    p->rows.codes = text->codes + first; /* at least a zone lies before them */
    p->vector = vector;
    p->size = p->rows.starts[blocks];
    p->has_offsets = false;
    p->spot_count = 0;
    memset(p->found, 0, sizeof p->found);
}

/* Marks the rows of the spots, where the whole needle lies within them. */
static void mark_rows(const search *s, pass *p)
{
    const uint32_t *offsets = p->rows.offsets;
    if (!p->spot_count)
        return;
    if (!p->has_offsets) {
        sl_lengths_read(s->kernels, &s->text->lengths, p->vector, p->rows.offsets);
        pad(p->rows.offsets, sl_vector_rows(s->text->lengths.rows, p->vector), SL_VECTOR);
        p->has_offsets = true;
    }
    s->kernels->text->locate(&p->rows, p->spots, p->spot_count);
    const uint32_t anchor = s->anchor, rest = s->size - anchor;
    const uint32_t most_left = s->predicate->match == SL_MATCH_SUFFIX ? 0 : INT32_MAX;
    for (const sl_spot *spot = p->spots, *end = spot + p->spot_count; spot < end; spot++) {
        const size_t row = spot->index;
        /* This wraps if the needle runs on into the next row. */
        const uint32_t left = offsets[row + 1] - offsets[row] - spot->byte - rest;
        p->found[row / 8] |= (uint8_t)(((spot->byte >= anchor) & (left <= most_left)) << row % 8);
    }
    p->spot_count = 0;
}

/* Those `places` of the code at `index` at which the symbols around it spell the rest of the
 * needle, as far as the vector has any. */
static uint64_t spelled_out(const search *s, const pass *p, size_t index, uint64_t places)
{
    const uint8_t *codes = p->rows.codes, *sizes = s->text->sizes;
    size_t ahead = sizes[codes[index]], behind = 0;
    for (size_t i = index + 1; i < p->size && places & short_of_end(s) >> ahead; i++) {
        places &= ~(~s->agrees[codes[i]] >> ahead);
        ahead += sizes[codes[i]];
    }
    for (size_t i = index; i > 0 && places & past_start << behind; i--) {
        places &= ~(~s->allows_next[codes[i - 1]] << behind);
        behind += sizes[codes[i - 1]];
    }
    return places;
}

/* The code on either side settles most suspects, without a branch. Where there is none, any other
 * may stand in: either it is not needed, or the needle leaves its row. */
static uint64_t places_of(const search *s, const pass *p, size_t index)
{
    const uint8_t *codes = p->rows.codes, *sizes = s->text->sizes;
    const size_t before = codes[index - (index > 0)], after = codes[index + (index + 1 < p->size)];
    const unsigned size = sizes[codes[index]];
    const uint64_t places =
        s->anchored[codes[index]] & s->allows_next[before] & s->agrees[after] >> size;
    const uint64_t reach_further =
        past_start << sizes[before] | short_of_end(s) >> (size + sizes[after]);
    return places & reach_further ? spelled_out(s, p, index, places) : places;
}

/* Adds a spot for each place of each suspect. Most have one or none, which takes no branch. */
static void check_suspects(const search *restrict s, pass *restrict p, const uint32_t *suspects,
                           size_t n)
{
    for (size_t i = 0; i < n; i++) {
        uint64_t places = places_of(s, p, suspects[i]);
        do {
            const uint32_t place = (uint32_t)__builtin_ctzll(places | UINT64_C(1) << 63);
            p->spots[p->spot_count] = (sl_spot){suspects[i], LEAD + s->anchor - place};
            p->spot_count += places != 0;
        } while (places &= places - 1);
        if (p->spot_count + LEAD + 1 > SL_MOST_SPOTS)
            mark_rows(s, p);
    }
}

static void search_vector(const search *s, pass *p)
{
    if (!p->size)
        return;
    const uint32_t pairs = p->size - 1, unpaired = s->looks_back ? 0 : pairs;
    for (uint32_t at = 0; at < pairs; at += SL_MOST_PAIRS) {
        const size_t n = SL_MIN(pairs - at, (uint32_t)SL_MOST_PAIRS);
        uint32_t suspects[SL_MOST_PAIRS];
        const size_t count = s->kernels->text->find_pairs(p->rows.codes + at, n, s->pairs,
                                                          at + s->looks_back, suspects);
        check_suspects(s, p, suspects, count);
    }
    check_suspects(s, p, &unpaired, 1);
    mark_rows(s, p);
}

bool sl_symbols_search(sl_decoder *decoder, const sl_coded_text *text,
                       const sl_predicate *predicate, sl_selection *selection)
{
    const sl_kernels *kernels = decoder->call.kernels;
    const sl_slice needle = predicate->from;
    pass p;
    if ((predicate->match != SL_MATCH_SUBSTRING && predicate->match != SL_MATCH_SUFFIX) ||
        needle.size > LONGEST_NEEDLE ||
        sl_selection_count(kernels, selection) < sl_popcount(selection->live) * FEW_ROWS ||
        !find_steps(text, &p.rows))
        return false;

    search s = {kernels, text, predicate, .size = (uint32_t)needle.size};
    place_symbols(&s, needle);
    if (!choose_anchor(&s, text->starts[sl_blocks(selection->rows)]))
        return false;
    choose_pairs(&s);
    decoder->touched |= selection->live;
    SL_EACH_VECTOR (vector, selection->live) {
        uint8_t *bits = sl_selection_bits(selection, vector);
        start_pass(&p, text, (uint32_t)vector);
        search_vector(&s, &p);
        kernels->bitmap->logic(bits, predicate->invert ? SL_AND_NOT : SL_AND, p.found, SL_VECTOR,
                               bits);
        sl_selection_refresh(selection, vector);
    }
    return true;
}
