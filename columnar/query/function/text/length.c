/* length: in characters for a string, and in bytes for binary. */
#include "columnar/query/function/text/length.h"

#include "columnar/query/function/step/fit.h"
#include "columnar/query/function/text/characters.h"

/* The parameter says whether it counts characters. A cast is left out, to keep a column's codes. */
static const sl_term *bind(const sl_arguments *arguments)
{
    const sl_term *text = sl_operand(arguments, 0, SL_OF(BYTES));
    if (!text)
        return NULL;
    const bool is_text = sl_type_is_text(text->type);
    text = sl_term_before_fit(text);
    return sl_term_call(arguments->builder, arguments->function,
                        sl_term_type(arguments->builder, "l"), &text, 1, &is_text, sizeof is_text);
}

/* Never below 32 bits, which is the lane that it writes. */
static bool bounds(const sl_term *call, const sl_bounds *operands, sl_bounds *results)
{
    (void)call, (void)operands;
    *results = (sl_bounds){0, SLUICE_MAX_VALUE_BYTES};
    return true;
}

static bool counts_bytes(const sl_term *call)
{
    return !*(const bool *)sl_parameters_of(call);
}

/* Strings that lie end to end are searched as one, and only those that are not ASCII are counted.
 */
static void count_stretch(const sl_kernels *kernels, const sl_slice *strings, size_t n,
                          int32_t *lengths)
{
    const uint8_t *end = strings[n - 1].data + strings[n - 1].size;
    for (size_t i = 0; i < n; i++) {
        const uint8_t *found = strings[i].data;
        found += kernels->function.ascii(found, (size_t)(end - found));
        if (found == end)
            break;
        while (strings[i].data + strings[i].size <= found)
            i++;
        lengths[i] = (int32_t)sl_count_characters(strings[i]);
    }
}

static sluice_status compute(const sl_invocation *in)
{
    const sl_slice *strings = in->operands[0].data;
    int32_t *lengths = in->out;
    const size_t n = in->n;
    for (size_t i = 0; i < n; i++)
        lengths[i] = (int32_t)strings[i].size;
    if (counts_bytes(in->term))
        return SLUICE_OK;
    for (size_t i = 0, stop; i < n; i = stop) {
        for (stop = i + 1;
             stop < n && strings[stop].data == strings[stop - 1].data + strings[stop - 1].size;)
            stop++;
        if (stop == i + 1)
            lengths[i] = (int32_t)sl_count_characters(strings[i]);
        else
            count_stretch(in->call->kernels, strings + i, stop - i, lengths + i);
    }
    return SLUICE_OK;
}

const sl_function sl_function_length = {"length",           .operands = 1,    .bind = bind,
                                        .compute = compute, .bounds = bounds, .cost = 100};

bool sl_call_gives_size(const sl_term *call)
{
    return call->call.function == &sl_function_length && counts_bytes(call);
}
