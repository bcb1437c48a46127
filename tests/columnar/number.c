#include "columnar/query/number.h"

#include <criterion/criterion.h>

static sl_number parse(const char *text)
{
    sl_number number;
    cr_assert_eq(sl_number_parse(&(sl_call){0}, text, &number), SLUICE_OK, "%s", text);
    return number;
}

static void expect_floor(sl_number number, int32_t scale, int64_t expected, bool exact)
{
    sl_i128 floor;
    cr_expect_eq(sl_number_floor(number, scale, &floor), exact);
    cr_expect(floor == expected, "%lld, not %lld", (long long)floor, (long long)expected);
}

Test(number, the_floor_goes_down_on_both_sides_of_zero)
{
    expect_floor(parse("1.005"), 2, 100, false);
    expect_floor(parse("-1.005"), 2, -101, false);
    expect_floor(parse("-001.500"), 1, -15, true);
    expect_floor(parse("+.5e3"), -2, 5, true);
    expect_floor(parse("-0"), 9, 0, true);
    expect_floor(parse("-1e-999999999999"), 38, -1, false);
}

Test(number, a_huge_one_is_beyond_every_decimal)
{
    sl_i128 floor;
    cr_assert_not(sl_number_floor(parse("1e999999999999"), 0, &floor));
    cr_assert(floor > sl_power_of_ten(38));
    cr_assert_not(sl_number_floor(parse("-2e38"), 0, &floor));
    cr_assert(floor < -sl_power_of_ten(38));
}

Test(number, a_double_is_its_shortest_decimal_unless_it_is_kept_whole)
{
    expect_floor(sl_number_from_double(0.07, false), 2, 7, true);
    expect_floor(sl_number_from_double(0.1 + 0.2, false), 17, 30000000000000004, true);
    expect_floor(sl_number_from_double(0x1p62, false), 0, 4611686018427388000, true);
    expect_floor(sl_number_from_double(0x1p62, true), 0, INT64_C(1) << 62, true);
}

Test(number, it_rounds_once_to_either_float)
{
    cr_assert_eq(sl_number_to_float(parse("-0.1"), SL_LANE64), -0.1);
    cr_assert_eq(sl_number_to_float(parse("16777217.00000000001"), SL_LANE32), 16777218.0);
}

Test(number, other_text_is_refused)
{
    const char *texts[] = {"", "-", ".", "1.2.3", "1e", "e5", "1,5", " 1", "0x10", "NaN"};
    sl_number number;
    for (size_t i = 0; i < SL_COUNT(texts); i++)
        cr_expect_eq(sl_number_parse(&(sl_call){0}, texts[i], &number), SLUICE_INVALID, "%s",
                     texts[i]);
}
