#include "cache/scan/queue.h"

#include "columnar/arrow/outbox.h"

enum {
    BATCHES_AHEAD = 4,  /* at most, for each thread */
    LEAST_WEIGHT = 4096 /* in rows, of a batch: a selective filter must not delay output for ever */
};

/* An array, or an executor that has yet to compute several. */
typedef struct output {
    size_t partition;
    uint64_t first_row;
    struct ArrowArray array;
    size_t charged;
    sluice_executor *executor;
} output;

static sluice_context *context_of(const sl_queue *queue)
{
    return queue->driver->visitor.context;
}

static size_t length_of(const sl_queue *queue)
{
    return queue->outputs.size / sizeof(output);
}

static output *output_at(const sl_queue *queue, size_t index)
{
    return (output *)queue->outputs.data + index;
}

static void release_output(const sl_queue *queue, output *held)
{
    if (held->array.release)
        held->array.release(&held->array);
    sl_scratch_refund(context_of(queue), held->charged);
    sluice_executor_release(held->executor);
    *held = (output){0};
}

void sl_queue_init(sl_queue *queue, sl_driver *driver)
{
    *queue = (sl_queue){.driver = driver, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void sl_queue_free(sl_queue *queue)
{
    for (size_t i = 0; i < length_of(queue); i++)
        release_output(queue, output_at(queue, i));
    sl_buffer_free(context_of(queue), &queue->outputs);
}

static bool scratch_is_short(const sl_queue *queue)
{
    return sl_scratch_passes(context_of(queue), 4);
}

static sluice_status take_output(const sl_visit *visit, output *taken)
{
    sluice_executor *executor = *visit->own;
    if (sl_executor_has_backlog(executor)) {
        taken->executor = executor;
        *visit->own = NULL;
        return SLUICE_OK;
    }
    SL_TRY(sluice_executor_next(executor, &taken->array, visit->call->error));
    const size_t size = sl_outbox_size(&taken->array);
    SL_TRY(sl_scratch_charge(visit->call, size));
    taken->charged = size;
    return SLUICE_OK;
}

static bool comes_before(const output *a, const output *b)
{
    return a->partition != b->partition ? a->partition < b->partition : a->first_row < b->first_row;
}

/* Batches are claimed in order, so an output passes at most those of the other threads. */
static sluice_status insert(const sl_call *call, sl_queue *queue, const output *added)
{
    pthread_mutex_lock(&queue->lock);
    size_t at = length_of(queue);
    const sluice_status status = sl_buffer_append(call, &queue->outputs, NULL, sizeof *added);
    if (status == SLUICE_OK) {
        for (; at > 0 && comes_before(added, output_at(queue, at - 1)); at--)
            *output_at(queue, at) = *output_at(queue, at - 1);
        *output_at(queue, at) = *added;
    }
    pthread_mutex_unlock(&queue->lock);
    return status;
}

sluice_status sl_queue_collect(sl_queue *queue, const sl_visit *visit, uint64_t rows)
{
    while (*visit->own && sl_executor_has_output(*visit->own)) {
        output taken = {.partition = visit->partition, .first_row = visit->first_row};
        sluice_status status = take_output(visit, &taken);
        if (status == SLUICE_OK)
            status = insert(visit->call, queue, &taken);
        if (status != SLUICE_OK) {
            release_output(queue, &taken);
            return status;
        }
    }

    /* A batch of long values has few rows, so weigh the share of it that passed. */
    const uint64_t weight = rows * SLUICE_BATCH_ROWS / visit->view.rows;
    atomic_fetch_add(&queue->weight, SL_MAX(weight, LEAST_WEIGHT));
    if (atomic_load(&queue->weight) >= queue->window || scratch_is_short(queue))
        sl_driver_pause(queue->driver);
    return SLUICE_OK;
}

sluice_status sl_queue_fill(sl_queue *queue, uint32_t threads, bool *done, sluice_error *error)
{
    threads = scratch_is_short(queue) ? 1 : threads;
    const uint64_t widest = threads > 1 ? (uint64_t)threads * BATCHES_AHEAD * SLUICE_BATCH_ROWS : 1;
    queue->window = SL_MIN(SL_MAX(queue->window * 2, SLUICE_BATCH_ROWS), widest);
    queue->outputs.size = queue->handed_over = 0;
    queue->weight = 0;
    SL_TRY(sl_driver_run(queue->driver, threads, done, error));
    if (scratch_is_short(queue))
        sl_driver_shed(queue->driver);
    return SLUICE_OK;
}

sluice_status sl_queue_next(sl_queue *queue, struct ArrowArray *array, sluice_error *error)
{
    while (!array->release && queue->handed_over < length_of(queue)) {
        output *next = output_at(queue, queue->handed_over);
        if (next->executor) {
            SL_TRY(sluice_executor_next(next->executor, array, error));
            if (sl_executor_has_output(next->executor))
                continue;
        } else {
            *array = next->array;
            next->array.release = NULL;
        }
        release_output(queue, next);
        queue->handed_over++;
    }
    return SLUICE_OK;
}
