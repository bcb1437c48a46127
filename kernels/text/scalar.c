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

const sl_text_kernels sl_text_scalar = {find, offsets};
