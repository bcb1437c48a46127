/* Caches six million order lines, runs TPC-H's queries 6 and 1 on them, and checks the answers
 * against a plain loop. The figures are not comparable to official TPC results. */
#include "common.h"
#include "lineitem.h"

#include <sluice/report.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { RUNS = 10 };

/* The columns of query 1's result. */
enum { FLAG, STATUS, SUM_QUANTITY, SUM_PRICE, SUM_DISCOUNTED, SUM_CHARGE };
enum { AVG_QUANTITY = SUM_CHARGE + 1, AVG_PRICE, AVG_DISCOUNT, COUNT };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static sluice_expr date(sluice_query *q, int days)
{
    return sluice_temporal(q, SLUICE_DATE, days, SLUICE_DAYS);
}

/* SELECT sum(price * discount) WHERE ship_date in 1994 AND discount BETWEEN 0.05 AND 0.07 AND
 * quantity < 24 */
static sluice_query *query_6(const sluice_schema *schema)
{
    sluice_query *q;
    check(sluice_query_create(schema, &q, &error));
    sluice_expr shipped = sluice_column(q, "ship_date"), discount = sluice_column(q, "discount");
    sluice_expr quantity = sluice_column(q, "quantity"), price = sluice_column(q, "price");

    sluice_query_filter(q, sluice_binary(q, shipped, SLUICE_GE, date(q, JAN_1_1994)));
    sluice_query_filter(q, sluice_binary(q, shipped, SLUICE_LT, date(q, JAN_1_1995)));
    sluice_query_filter(
        q, sluice_between(q, discount, sluice_decimal(q, "0.05"), sluice_decimal(q, "0.07")));
    sluice_query_filter(q, sluice_binary(q, quantity, SLUICE_LT, sluice_int(q, 24)));
    sluice_query_aggregate(q, "revenue", SLUICE_SUM,
                           sluice_binary(q, price, SLUICE_MULTIPLY, discount));
    check(sluice_query_prepare(q, &error));
    return q;
}

/* SELECT four sums, three averages and a count WHERE ship_date <= 1998-09-02
 * GROUP BY return_flag, line_status */
static sluice_query *query_1(const sluice_schema *schema)
{
    sluice_query *q;
    check(sluice_query_create(schema, &q, &error));
    sluice_expr shipped = sluice_column(q, "ship_date"), discount = sluice_column(q, "discount");
    sluice_expr quantity = sluice_column(q, "quantity"), price = sluice_column(q, "price");
    sluice_expr one = sluice_int(q, 1);
    sluice_expr kept = sluice_binary(q, one, SLUICE_SUBTRACT, discount);
    sluice_expr taxed = sluice_binary(q, one, SLUICE_ADD, sluice_column(q, "tax"));
    sluice_expr discounted = sluice_binary(q, price, SLUICE_MULTIPLY, kept);
    sluice_expr charge = sluice_binary(q, discounted, SLUICE_MULTIPLY, taxed);

    sluice_query_filter(q, sluice_binary(q, shipped, SLUICE_LE, date(q, SEP_2_1998)));
    sluice_query_group_by(q, NULL, sluice_column(q, "return_flag"));
    sluice_query_group_by(q, NULL, sluice_column(q, "line_status"));
    sluice_query_aggregate(q, "sum_quantity", SLUICE_SUM, quantity);
    sluice_query_aggregate(q, "sum_price", SLUICE_SUM, price);
    sluice_query_aggregate(q, "sum_discounted", SLUICE_SUM, discounted);
    sluice_query_aggregate(q, "sum_charge", SLUICE_SUM, charge);
    sluice_query_aggregate(q, "avg_quantity", SLUICE_AVG, quantity);
    sluice_query_aggregate(q, "avg_price", SLUICE_AVG, price);
    sluice_query_aggregate(q, "avg_discount", SLUICE_AVG, discount);
    sluice_query_aggregate(q, "count", SLUICE_COUNT, sluice_bool(q, true));
    check(sluice_query_prepare(q, &error));
    return q;
}

/* Takes the query. Returns the first array of its result, which is all of a result this small. */
static struct ArrowArray run(const char *title, sluice_dataset *dataset, sluice_query *query)
{
    struct ArrowArray result = {0};
    double best = 1e9;
    for (int i = 0; i < RUNS; i++) {
        if (result.release)
            result.release(&result);
        double start = now();
        sluice_scan *scan;
        check(sluice_scan_open(dataset, query, NULL, &scan, &error));
        check(sluice_scan_next(scan, &result, &error));
        sluice_scan_release(scan);
        double seconds = now() - start;
        best = seconds < best ? seconds : best;
    }
    sluice_query_release(query);
    require(result.release, "the result is empty");
    printf("\n%s: %.2f ms, %.0f million rows a second (one thread, best of %d)\n", title,
           best * 1e3, LINEITEM_ROWS / best / 1e6, RUNS);
    return result;
}

/* The digits of a decimal128. Those here fit its low half. */
static int64_t decimal_at(const struct ArrowArray *result, int column, int64_t row)
{
    const int64_t *halves = cell(result, column, row, 16);
    require(halves[1] == 0, "a sum is out of range");
    return halves[0];
}

static double double_at(const struct ArrowArray *result, int column, int64_t row)
{
    return *(const double *)cell(result, column, row, sizeof(double));
}

static char letter_at(const struct ArrowArray *result, int column, int64_t row)
{
    const int32_t *offset = cell(result, column, row, sizeof *offset);
    return ((const char *)result->children[column]->buffers[2])[*offset];
}

typedef struct group {
    int64_t quantity, price, discounted, charge, discount, count;
} group;

typedef struct answers {
    int64_t revenue;
    group groups[26][26]; /* by the letters of the flag and the status */
} answers;

static void answer_plainly(answers *out)
{
    for (int64_t row = 0; row < LINEITEM_ROWS; row++) {
        order_line line = lineitem_row(row);
        if (line.ship_date >= JAN_1_1994 && line.ship_date < JAN_1_1995 && line.discount >= 5 &&
            line.discount <= 7 && line.quantity < 2400)
            out->revenue += line.price * line.discount;
        if (line.ship_date > SEP_2_1998)
            continue;
        group *sums = &out->groups[line.return_flag - 'A'][line.line_status - 'A'];
        sums->quantity += line.quantity;
        sums->price += line.price;
        sums->discounted += line.price * (100 - line.discount);
        sums->charge += line.price * (100 - line.discount) * (100 + line.tax);
        sums->discount += line.discount;
        sums->count++;
    }
}

static bool is_mean(double mean, int64_t hundredths, int64_t count)
{
    double ratio = mean * 100 * (double)count / (double)hundredths;
    return ratio > 1 - 1e-12 && ratio < 1 + 1e-12;
}

static void show_group(const struct ArrowArray *result, int64_t row, const group *want)
{
    int64_t quantity = decimal_at(result, SUM_QUANTITY, row);
    int64_t price = decimal_at(result, SUM_PRICE, row);
    int64_t discounted = decimal_at(result, SUM_DISCOUNTED, row);
    int64_t charge = decimal_at(result, SUM_CHARGE, row);
    double avg_quantity = double_at(result, AVG_QUANTITY, row);
    double avg_price = double_at(result, AVG_PRICE, row);
    double avg_discount = double_at(result, AVG_DISCOUNT, row);
    int64_t count = *(const int64_t *)cell(result, COUNT, row, sizeof count);
    printf("  %c %c %9.0f %16.2f %16.2f %16.2f %7.2f %9.2f %8.4f %8" PRId64 "\n",
           letter_at(result, FLAG, row), letter_at(result, STATUS, row), (double)quantity / 1e2,
           (double)price / 1e2, (double)discounted / 1e4, (double)charge / 1e6, avg_quantity,
           avg_price, avg_discount, count);
    require(quantity == want->quantity && price == want->price && discounted == want->discounted &&
                charge == want->charge && count == want->count &&
                is_mean(avg_quantity, want->quantity, count) &&
                is_mean(avg_price, want->price, count) &&
                is_mean(avg_discount, want->discount, count),
            "query 1 disagrees with the plain loop");
}

/* Groups come in any order, so each is looked for in turn. */
static void show_groups(const struct ArrowArray *result, const answers *want)
{
    printf("      %9s %16s %16s %16s %7s %9s %8s %8s\n", "quantity", "price", "discounted",
           "charge", "avg qty", "avg price", "avg disc", "count");
    int64_t shown = 0;
    for (int flag = 0; flag < 26; flag++) {
        for (int status = 0; status < 26; status++) {
            if (want->groups[flag][status].count == 0)
                continue;
            int64_t row = 0;
            while (row < result->length && (letter_at(result, FLAG, row) != 'A' + flag ||
                                            letter_at(result, STATUS, row) != 'A' + status))
                row++;
            require(row < result->length, "query 1 lacks a group");
            show_group(result, row, &want->groups[flag][status]);
            shown++;
        }
    }
    require(shown == result->length, "query 1 has too many groups");
}

static void build(sluice_dataset *dataset)
{
    double start = now();
    uint64_t rows;
    check(sluice_dataset_count(dataset, NULL, &rows, &error));
    printf("Generated and cached %" PRIu64 " order lines in %.2f s\n\n", rows, now() - start);

    sluice_report *report;
    check(sluice_dataset_report(dataset, &report, &error));
    const sluice_dataset_storage *all = sluice_report_dataset(report, 0);
    printf("  %-12s %8s %10s  %s\n", "column", "raw MB", "cached MB", "encodings");
    for (size_t i = 0; i < all->columns; i++) {
        const sluice_column_storage *column = sluice_report_column(report, 0, i);
        printf("  %-12s %8.1f %10.1f  %s\n", column->name, (double)column->raw_bytes / 1e6,
               (double)column->memory_bytes / 1e6, column->encodings);
    }
    printf("  %-12s %8.1f %10.1f  %.1f times smaller\n", "in all", (double)all->raw_bytes / 1e6,
           (double)all->memory_bytes / 1e6, (double)all->raw_bytes / (double)all->memory_bytes);
    sluice_report_release(report);
}

int main(void)
{
    sluice_context *context;
    sluice_cache *cache;
    sluice_dataset *lineitem;
    sluice_source source = lineitem_source();
    check(sluice_context_create(NULL, &context, &error));
    check(sluice_cache_create(context, NULL, &cache, &error));
    check(sluice_persist(cache, &source, SLUICE_MEMORY_AND_DISK, &lineitem, &error));
    printf("Sluice %s, with %s kernels\n", sluice_version(),
           sluice_isa_name(sluice_context_isa(context)));
    build(lineitem);

    static answers want;
    answer_plainly(&want);
    const sluice_schema *schema = sluice_dataset_schema(lineitem);

    struct ArrowArray result = run("TPC-H Q6", lineitem, query_6(schema));
    int64_t revenue = decimal_at(&result, 0, 0);
    printf("  revenue %" PRId64 ".%04" PRId64 "\n", revenue / 10000, revenue % 10000);
    require(revenue == want.revenue, "query 6 disagrees with the plain loop");
    result.release(&result);

    result = run("TPC-H Q1", lineitem, query_1(schema));
    show_groups(&result, &want);
    result.release(&result);
    puts("\nBoth agree with a plain loop. The figures are not comparable to official TPC results.");

    sluice_dataset_release(lineitem);
    sluice_cache_release(cache);
    sluice_context_release(context);
    return EXIT_SUCCESS;
}
