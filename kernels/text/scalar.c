/* The reference for text. The search is Crochemore and Perrin's two-way algorithm (1991), which is
 * linear and needs no table. */
#include "kernels/element.h"

/* A needle cut in two at `at`, and the period of its right part. */
typedef struct cut {
    size_t at, period;
} cut;

/* The suffix that sorts last, in byte order or in its reverse. */
static cut greatest_suffix(const uint8_t *needle, size_t size, bool reverse)
{
    cut best = {0, 1};
    size_t rival = 1, matched = 0;
    while (rival + matched < size) {
        const uint8_t ours = needle[best.at + matched], theirs = needle[rival + matched];
        if (ours == theirs) {
            if (++matched < best.period)
                continue;
            rival += matched;
        } else if ((theirs < ours) != reverse) {
            rival += matched + 1;
            best.period = rival - best.at;
        } else {
            best = (cut){rival++, 1};
        }
        matched = 0;
    }
    return best;
}

static cut critical_cut(const uint8_t *needle, size_t size)
{
    const cut forward = greatest_suffix(needle, size, false);
    const cut reverse = greatest_suffix(needle, size, true);
    return forward.at > reverse.at ? forward : reverse;
}

static size_t find(const uint8_t *text, size_t size, const uint8_t *needle, size_t needle_size)
{
    if (needle_size > size)
        return size;
    const cut split = critical_cut(needle, needle_size);
    const bool periodic = memcmp(needle, needle + split.period, split.at) == 0;
    const size_t longer = split.at > needle_size - split.at ? split.at : needle_size - split.at;
    size_t known = 0; /* leading bytes of the needle that are sure to match at `start` */
    for (size_t start = 0; start <= size - needle_size;) {
        size_t right = split.at > known ? split.at : known, left = split.at;
        while (right < needle_size && needle[right] == text[start + right])
            right++;
        if (right < needle_size) {
            start += right - split.at + 1;
            known = 0;
            continue;
        }
        while (left > known && needle[left - 1] == text[start + left - 1])
            left--;
        if (left <= known)
            return start;
        start += periodic ? split.period : longer + 1;
        known = periodic ? needle_size - split.period : 0;
    }
    return size;
}

static void offsets(const uint32_t *lengths, size_t n, uint32_t first, uint32_t *out)
{
    uint64_t total = first;
    sl_put_integer(SL_LANE32, out, 0, total);
    for (size_t i = 0; i < n; i++) {
        total += sl_get_unsigned(SL_LANE32, lengths, i);
        sl_put_integer(SL_LANE32, out, i + 1, total);
    }
}

static uint8_t sets_holding(const sl_byte_sets *sets, uint8_t byte)
{
    return sets->low[byte % 16] & sets->high[byte / 16];
}

static size_t find_pairs(const uint8_t *bytes, size_t n, const sl_byte_sets sets[2], uint32_t first,
                         uint32_t *out)
{
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        const uint8_t holding = sets_holding(&sets[0], bytes[i]);
        if (holding && holding & sets_holding(&sets[1], bytes[i + 1]))
            sl_put_integer(SL_LANE32, out, found++, first + i);
    }
    return found;
}

static void locate(const sl_coded_rows *text, sl_spot *spots, size_t n)
{
    uint8_t sizes[256];
    memset(sizes, 1, sizeof sizes);
    for (size_t k = 0; k < sizeof text->steps; k++)
        memset(sizes + text->steps[k] + 1, (int)k + 2, 255 - text->steps[k]);
    for (sl_spot *spot = spots; spot < spots + n; spot++) {
        size_t block = 0;
        while (text->starts[block + 1] <= spot->index)
            block++;
        uint32_t row = (uint32_t)block * SL_BLOCK, at = text->offsets[row] + spot->byte;
        for (size_t i = text->starts[block]; i < spot->index; i++)
            at += sizes[text->codes[i]];
        while (text->offsets[row + 1] <= at)
            row++;
        *spot = (sl_spot){row, at - text->offsets[row]};
    }
}

const sl_text_kernels sl_text_scalar = {find, offsets, find_pairs, locate};
