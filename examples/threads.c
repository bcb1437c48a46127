/* A scan driven from the host's own threads. Each aggregates the batches that it takes, and their
 * partial aggregates are merged at the end. */
#include "common.h"
#include "lineitem.h"

#include <inttypes.h>
#include <pthread.h>

enum { THREADS = 3 };

typedef struct worker {
    pthread_t thread;
    sluice_scan *scan;
    sluice_executor *executor;
} worker;

static void *work(void *argument)
{
    worker *self = argument;
    for (bool done = false; !done;)
        check(sluice_scan_step(self->scan, self->executor, &done, &error));
    check(sluice_executor_finish_partial(self->executor, &error));
    return NULL;
}

/* A partial is an Arrow array, so it could as well have come from another machine. */
static void merge(sluice_executor *total, sluice_executor *part)
{
    for (;;) {
        struct ArrowArray partial;
        check(sluice_executor_next(part, &partial, &error));
        if (!partial.release)
            return;
        check(sluice_executor_add_partial(total, &partial, &error));
        partial.release(&partial);
    }
}

static struct ArrowArray aggregate(sluice_dataset *dataset, const sluice_query *query)
{
    sluice_scan *scan;
    check(sluice_scan_open(dataset, query, NULL, &scan, &error));
    worker workers[THREADS];
    for (worker *each = workers; each < workers + THREADS; each++) {
        each->scan = scan;
        check(sluice_executor_create(query, &each->executor, &error));
        require(pthread_create(&each->thread, NULL, work, each) == 0, "cannot start a thread");
    }

    sluice_executor *total;
    check(sluice_executor_create(query, &total, &error));
    for (worker *each = workers; each < workers + THREADS; each++) {
        pthread_join(each->thread, NULL);
        merge(total, each->executor);
        sluice_executor_release(each->executor);
    }
    sluice_scan_release(scan);

    struct ArrowArray result;
    check(sluice_executor_finish(total, &error));
    check(sluice_executor_next(total, &result, &error));
    sluice_executor_release(total);
    return result;
}

int main(void)
{
    sluice_cache *cache;
    sluice_dataset *lineitem;
    sluice_source source = lineitem_source();
    check(sluice_cache_create(NULL, NULL, &cache, &error));
    check(sluice_persist(cache, &source, SLUICE_MEMORY_ONLY, &lineitem, &error));

    /* SELECT count(*) WHERE return_flag = 'R' */
    sluice_query *q;
    check(sluice_query_create(sluice_dataset_schema(lineitem), &q, &error));
    sluice_expr flag = sluice_column(q, "return_flag");
    sluice_query_filter(q, sluice_binary(q, flag, SLUICE_EQ, sluice_bytes(q, "R", 1)));
    sluice_query_aggregate(q, "returns", SLUICE_COUNT, sluice_bool(q, true));
    check(sluice_query_prepare(q, &error));

    struct ArrowArray result = aggregate(lineitem, q);
    int64_t returns = *(const int64_t *)cell(&result, 0, 0, sizeof(int64_t)), expected = 0;
    printf("%" PRId64 " returns, counted on %d threads\n", returns, THREADS);
    for (int64_t row = 0; row < LINEITEM_ROWS; row++)
        expected += lineitem_row(row).return_flag == 'R';
    require(returns == expected, "a plain loop disagrees");

    result.release(&result);
    sluice_query_release(q);
    sluice_dataset_release(lineitem);
    sluice_cache_release(cache);
    return EXIT_SUCCESS;
}
