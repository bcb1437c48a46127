/* A cache with a source callback and a budget. The table does not fit, so some partitions are
 * dropped, and the source is opened again when a query needs them. */
#include "common.h"
#include "lineitem.h"

#include <inttypes.h>

enum { BUDGET = 24 << 20 };

typedef struct counted_source {
    sluice_source table;
    size_t openings;
} counted_source;

/* An engine would start its own reader of one file or split here. */
static sluice_status open_partition(void *state, size_t partition, struct ArrowArrayStream *stream,
                                    sluice_error *failure)
{
    counted_source *source = state;
    source->openings++;
    return source->table.open(source->table.state, partition, stream, failure);
}

/* SELECT count(*) WHERE quantity < 24 */
static int64_t count_small_orders(sluice_dataset *lineitem)
{
    sluice_query *q;
    check(sluice_query_create(sluice_dataset_schema(lineitem), &q, &error));
    sluice_expr quantity = sluice_column(q, "quantity");
    sluice_query_filter(q, sluice_binary(q, quantity, SLUICE_LT, sluice_int(q, 24)));
    sluice_query_aggregate(q, "orders", SLUICE_COUNT, sluice_bool(q, true));
    check(sluice_query_prepare(q, &error));

    sluice_scan *scan;
    struct ArrowArray result;
    check(sluice_scan_open(lineitem, q, NULL, &scan, &error));
    check(sluice_scan_next(scan, &result, &error));
    sluice_scan_release(scan);
    sluice_query_release(q);

    int64_t count = *(const int64_t *)cell(&result, 0, 0, sizeof(int64_t));
    result.release(&result);
    return count;
}

int main(void)
{
    counted_source counted = {lineitem_source(), 0};

    sluice_cache_options options = SLUICE_INIT(sluice_cache_options);
    options.memory_limit = BUDGET;
    sluice_cache *cache;
    check(sluice_cache_create(NULL, &options, &cache, &error));

    sluice_source source = SLUICE_INIT(sluice_source);
    source.schema = counted.table.schema;
    source.partitions = counted.table.partitions;
    source.open = open_partition;
    source.state = &counted;
    sluice_dataset *lineitem;
    check(sluice_persist(cache, &source, SLUICE_MEMORY_ONLY, &lineitem, &error));

    int64_t count = count_small_orders(lineitem);
    require(count_small_orders(lineitem) == count, "the second answer differs");
    size_t reopened = counted.openings - source.partitions;

    sluice_report *report;
    check(sluice_cache_report(cache, &report, &error));
    uint64_t peak = sluice_report_cache(report)->memory_peak;
    sluice_report_release(report);

    printf("%" PRId64 " small orders. Memory peaked at %" PRIu64 " of %d bytes, and the second "
           "query read %zu of %zu partitions again.\n",
           count, peak, BUDGET, reopened, source.partitions);
    require(peak <= BUDGET, "the budget was passed");
    require(reopened > 0 && reopened < source.partitions, "all or none of the table was kept");

    sluice_dataset_release(lineitem);
    sluice_cache_release(cache);
    return EXIT_SUCCESS;
}
