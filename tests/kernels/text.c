/* Text. The reference's search is itself intricate, so every search answers to a naive one. */
#include "check.h"

#include <time.h>

static size_t naive_find(const uint8_t *text, size_t size, const uint8_t *needle,
                         size_t needle_size)
{
    for (size_t at = 0; at + needle_size <= size; at++) {
        if (same_bytes(text + at, needle, needle_size))
            return at;
    }
    return size;
}

/* A short pattern repeated, with one byte in `rarity` changed, so that near misses abound. */
static uint8_t *repeats(uint64_t pattern, size_t period, uint64_t rarity, size_t size)
{
    uint8_t *text = buffer(size);
    for (size_t i = 0; i < size; i++)
        text[i] =
            (uint8_t)(127 + (random_below(rarity) ? pattern >> i % period & 1 : random_below(3)));
    return text;
}

static void find(trial t)
{
    const size_t size = 1 + random_below(2u << t.variant % 7), period = 1 + random_below(5);
    const uint64_t pattern = random_bits(), rarity = UINT64_C(1) << random_below(8);
    uint8_t *text = repeats(pattern, period, rarity, t.n);
    const uint8_t *needle = repeats(pattern, period, 1 + size / 2, size);
    if (size <= t.n && random_below(2))
        memcpy(text + (random_below(2) ? t.n - size : random_below(t.n - size + 1)), needle, size);
    EXPECT(t.tested->text->find(text, t.n, needle, size) == naive_find(text, t.n, needle, size));
}

/* A quadratic search would compare some 10^11 bytes here; a linear one takes milliseconds. */
static void find_is_linear(trial t)
{
    enum { SIZE = 1 << 20, NEEDLE = SIZE / 2 };
    uint8_t *text = memset(buffer(SIZE), 'a', SIZE), *needle = memset(buffer(NEEDLE), 'a', NEEDLE);
    const size_t odd = t.variant ? NEEDLE - 2 : NEEDLE / 4;
    needle[odd] = text[SIZE - NEEDLE + odd] = 'b';
    const clock_t start = clock();
    EXPECT(t.tested->text->find(text, SIZE, needle, NEEDLE) == SIZE - NEEDLE);
    EXPECT(clock() - start < 2 * CLOCKS_PER_SEC);
}

static void offsets(trial t)
{
    const uint32_t *lengths = random_values(SL_U32, t.n), first = (uint32_t)random_bits();
    uint32_t *got = buffer(4 * t.n + 4), *want = buffer(4 * t.n + 4);
    t.tested->text->offsets(lengths, t.n, first, got);
    t.reference->text->offsets(lengths, t.n, first, want);
    EXPECT(same_bytes(got, want, 4 * t.n + 4));
}

const check text_checks[] = {
    {"text.find", find, 21, ANY_LENGTH},
    {"text.find_is_linear", find_is_linear, 2, ONCE},
    {"text.offsets", offsets, 1, ANY_LENGTH},
    {0},
};
