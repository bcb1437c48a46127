/* Kernels on your own buffers: SELECT count(*), sum(price) WHERE quantity BETWEEN 10 AND 19. */
#include "common.h"

#include <sluice/kernels.h>

enum { ROWS = 1000 };

int main(void)
{
    int32_t quantities[ROWS];
    double prices[ROWS];
    for (int row = 0; row < ROWS; row++) {
        quantities[row] = row % 50;
        prices[row] = quantities[row] * 0.5;
    }

    const sluice_kernels *kernels = sluice_kernels_for(SLUICE_ISA_BEST);
    sluice_span quantity = {SLUICE_ELEMENT_I32, quantities, ROWS};
    sluice_span price = {SLUICE_ELEMENT_F64, prices, ROWS};
    int32_t low = 10, high = 19;

    uint8_t selected[(ROWS + 7) / 8];
    size_t count;
    sluice_total total;
    check(sluice_span_between(kernels, quantity, &low, &high, selected, &error));
    check(sluice_bitmap_count(kernels, selected, ROWS, &count, &error));
    check(sluice_span_sum(kernels, price, selected, &total, &error));

    printf("%zu rows cost %g, by the %s kernels\n", count, total.real,
           sluice_isa_name(sluice_kernels_isa(kernels)));
    require(count == 200 && total.real == 200 * 7.25, "the answer is wrong");
    return EXIT_SUCCESS;
}
