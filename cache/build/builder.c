#include "cache/build/builder.h"

#include "cache/build/cursor.h"
#include "cache/build/sharing.h"
#include "cache/build/supplement.h"
#include "cache/dataset/ledger.h"

static sl_monitor *monitor_of(const sl_batch_builder *builder)
{
    return builder->worker->action->monitor;
}

void sl_batch_builder_free(sl_batch_builder *builder)
{
    sl_codec_free(builder->worker->call.context, &builder->codec);
    sl_word_reader_free(builder->words);
    builder->words = NULL;
    sl_draft_free(builder->draft);
    builder->draft = NULL;
    for (sl_link *spare; (spare = sl_list_pop(builder->spares));)
        sl_draft_free(SL_OWNER(spare, sl_draft, link));
}

static void park_draft(sl_batch_builder *builder, const sl_edition *edition)
{
    sl_feed_park(edition, builder->draft);
    builder->draft = NULL;
}

static void break_edition(const sl_worker *worker, sl_edition *edition)
{
    sl_edition_break(edition);
    if (sl_dataset_is_one_shot(worker->action->dataset) && !edition->partition->is_appended)
        sl_dataset_lose(worker->action->dataset, worker->error.message);
}

/* `line` is NULL for the end of the partition. */
static sluice_status admit(const sl_worker *worker, sl_edition *edition, const sl_ledger_line *line)
{
    const sl_action *action = worker->action;
    const bool may_be_mixed =
        !edition->partition->kind->pins_parent && sl_roster_lags(action->roster);
    const sluice_status status =
        may_be_mixed ? sl_lineage_changed_meanwhile(&worker->call)
                     : sl_lineage_admit(&worker->call, edition, &action->stamp, line);
    if (status != SLUICE_OK)
        break_edition(worker, edition);
    return status;
}

static sluice_status complete_if_drained(const sl_worker *worker, sl_edition *edition)
{
    if (sl_feed_is_drained(edition) && sl_edition_is_in_step(edition)) {
        SL_TRY(admit(worker, edition, NULL));
        sl_edition_complete(edition);
    }
    return SLUICE_OK;
}

/* Yields. */
static sluice_status fill_draft(sl_batch_builder *builder, sl_edition *edition, bool resumed)
{
    sl_fill_end end;
    const sluice_status status =
        sl_feed_fill(&(sl_fill){builder->worker, edition, builder->draft}, resumed, &end);
    if (status == SLUICE_OK)
        return complete_if_drained(builder->worker, edition);
    if (end == SL_FILL_INTERRUPTED)
        park_draft(builder, edition);
    else
        break_edition(builder->worker, edition);
    return status;
}

/* Not locked. */
static sluice_status sketch_draft(sl_batch_builder *builder)
{
    const sl_call *call = &builder->worker->call;
    sluice_dataset *dataset = builder->worker->action->dataset;
    const sl_draft *draft = builder->draft;
    if (!builder->words)
        SL_TRY(sl_word_reader_create(call, &builder->words));
    for (uint32_t i = 0; i < draft->schema->root.child_count; i++) {
        const uint32_t column = sl_columns_at(draft->columns, i);
        const sl_column *plain = &sl_stage_table(draft->stage)->children[i];
        const sl_chunk_bytes chunk = {.data = draft->chunks[column].data,
                                      .size = draft->chunks[column].size};
        const sl_word_source source = {plain->type, &draft->directory.stats[column], chunk, plain};
        sl_word_sink sink = sl_profile_sink(&dataset->profiles[column]);
        SL_TRY(sl_read_words(call, builder->words, &source, &sink));
    }
    return SLUICE_OK;
}

/* Yields. */
static sluice_status encode_and_store(sl_batch_builder *builder, const sl_goal *goal,
                                      sl_record **record)
{
    sl_worker *worker = builder->worker;
    sl_draft *draft = builder->draft;
    sl_partition *partition = goal->edition->partition;
    const bool is_sketched = draft->stage &&
                             (partition->dataset->level != SLUICE_NONE || partition->is_appended) &&
                             sl_lineage_is_first_reading(goal->edition, draft->batch);
    sl_unlock(monitor_of(builder));
    sluice_status status = draft->stage ? sl_draft_encode(&worker->call, draft) : SLUICE_OK;
    if (status == SLUICE_OK && is_sketched)
        status = sketch_draft(builder);
    sl_lock(monitor_of(builder));
    SL_TRY(status);

    SL_TRY(sl_ledger_reserve(&worker->call, partition, draft->batch));
    if (sl_ledger_is_gone(partition, draft->batch, partition->dataset->earliest_window))
        return SLUICE_OK;
    const sl_store store = {&worker->call, &builder->codec, goal->edition, goal->previous_use,
                            worker->action->options.no_retain};
    return sl_store_batch(&store, draft, record);
}

/* Yields. False if an earlier batch has been parked, and so may never come. The others are past
 * their source and need nothing but time, so this wait does not look for cancellation. */
static bool wait_to_publish(const sl_batch_builder *builder, const sl_edition *edition)
{
    while (edition->published < builder->draft->batch) {
        if (sl_feed_has_parked_before(edition, builder->draft->batch))
            return false;
        sl_wait(monitor_of(builder));
    }
    return true;
}

/* The level may have changed since the record was made, or a batch that was gone be wanted again.
 */
static bool is_outdated(const sl_record *record, const sl_edition *edition)
{
    const sl_partition *partition = edition->partition;
    const sluice_dataset *dataset = partition->dataset;
    if (edition->keeps == SL_KEEPS_NOTHING)
        return false;
    if (!record)
        return !sl_ledger_is_gone(partition, edition->published, dataset->earliest_window);
    return edition->keeps == SL_KEEPS_CHUNKS &&
           !sl_record_suits(record, sl_dataset_keeping_level(dataset));
}

/* Whether the edition's next batch, which ends before `end_row`, can be published where the ledger
 * has it. If its columns were too heavy for that, the ledger gives way. An edition that has filled
 * by an older ledger is broken, and its cursors begin another. */
static bool fit_to_ledger(sl_edition *edition, uint64_t end_row)
{
    sl_partition *partition = edition->partition;
    const size_t batch = edition->published;
    if (!edition->columns || !sl_edition_follows_ledger(edition))
        return true;
    const uint64_t expected = batch < partition->known ? partition->ledger[batch].end_row : end_row;
    if (!sl_edition_is_in_step(edition) || end_row > expected) {
        sl_edition_break(edition);
        return false;
    }
    if (end_row == expected || sl_feed_ends_with(edition, batch))
        return true;
    if (partition->known == partition->capacity) /* another split has taken the room */
        return false;
    if (partition->current && partition->current->published > batch)
        sl_partition_forget(partition);
    if (edition->supplements) { /* one with all the action's columns will know where to split */
        sl_edition_break(edition);
        return false;
    }
    sl_ledger_split(partition, batch, end_row);
    sl_cursors_make_way(partition, batch);
    return true;
}

/* Yields. */
static sluice_status publish(sl_batch_builder *builder, const sl_goal *goal,
                             const sl_ledger_line *line, sl_found *found)
{
    const sl_draft *draft = builder->draft;
    sl_lineage_profile(goal->edition, &draft->directory);
    const uint64_t generation = sl_edition_publish(goal->edition, *line);
    if (line->record)
        sl_sharing_offer(line->record);
    sl_worker_count_built(builder->worker, draft->directory.rows);
    const sluice_status status = complete_if_drained(builder->worker, goal->edition);

    if (status == SLUICE_OK && goal->edition->supplements) {
        const sl_call quiet = sl_call_on(builder->worker->call.context, NULL);
        const sl_store store = {&quiet, &builder->codec, goal->edition,
                                builder->worker->action->stamp.began, false};
        sl_supplement_store(&store, draft);
        return SLUICE_OK;
    }

    /* A saved file's chunks are not in the draft, and are worth keeping once they are read. */
    if (status == SLUICE_OK && draft->batch == goal->batch)
        *found = line->record && !draft->stage
                     ? (sl_found){sl_record_retain(line->record), NULL, generation}
                     : (sl_found){NULL, draft, generation};
    if (line->record)
        sl_record_release(line->record);
    return status;
}

/* Yields. Not inlined, since a chain of datasets recurses through its caller. */
__attribute__((noinline)) static sluice_status finish_draft(sl_batch_builder *builder,
                                                            const sl_goal *goal, sl_found *found)
{
    const sl_draft *draft = builder->draft;
    sl_ledger_line line = {.end_row = draft->first_row + draft->directory.rows,
                           .columns = sl_columns_hash(draft->columns)};
    sluice_status status = encode_and_store(builder, goal, &line.record);
    if (status == SLUICE_OK && wait_to_publish(builder, goal->edition) &&
        !is_outdated(line.record, goal->edition) && fit_to_ledger(goal->edition, line.end_row)) {
        line.fingerprint = sl_draft_fingerprint(draft);
        status = admit(builder->worker, goal->edition, &line);
        if (status == SLUICE_OK)
            return publish(builder, goal, &line, found);
    }
    sl_record_abandon(line.record);
    park_draft(builder, goal->edition);
    return status;
}

/* Yields. In place of any that the builder has. */
static sluice_status create_draft(sl_batch_builder *builder, const sl_edition *edition)
{
    const sluice_schema *schema = edition->partition->dataset->schema;
    sl_unlock(monitor_of(builder));
    sl_draft_free(builder->draft);
    builder->draft = NULL;
    const sluice_status status = sl_draft_create(&builder->worker->call, schema, edition->columns,
                                                 !edition->saved, &builder->draft);
    sl_lock(monitor_of(builder));
    return status;
}

/* Yields. Gives the builder the draft of the feed's next batch, with all its rows. `*is_ready` is
 * false if there are none, or if the lock was let go too soon: then the caller must look again. */
static sluice_status take_next_draft(sl_batch_builder *builder, sl_edition *edition, bool *is_ready)
{
    sl_draft *parked = sl_feed_unpark(edition, is_ready);
    if (parked && builder->draft)
        sl_list_append(builder->spares, &builder->draft->link);
    if (parked)
        builder->draft = parked;
    else if (!builder->draft && !sl_list_is_empty(builder->spares))
        builder->draft = SL_OWNER(sl_list_pop(builder->spares), sl_draft, link);
    if (!builder->draft || !sl_draft_suits(builder->draft, edition->columns, !edition->saved))
        return create_draft(builder, edition);

    if (!*is_ready)
        SL_TRY(fill_draft(builder, edition, parked != NULL));
    *is_ready = builder->draft->directory.rows > 0;
    return SLUICE_OK;
}

sluice_status sl_build(sl_batch_builder *builder, const sl_goal *goal, sl_found *found)
{
    bool is_ready;
    SL_TRY(take_next_draft(builder, goal->edition, &is_ready));
    if (!is_ready)
        return SLUICE_OK;
    SL_TRY(finish_draft(builder, goal, found));
    const bool catching_up = !found->draft && !found->record;
    return catching_up ? sl_worker_poll(builder->worker) : SLUICE_OK;
}

sluice_status sl_fill_for_another(sl_batch_builder *builder, sl_edition *edition)
{
    bool is_ready;
    sl_edition_join(edition);
    const sluice_status status = take_next_draft(builder, edition, &is_ready);
    if (status == SLUICE_OK && is_ready)
        park_draft(builder, edition);
    sl_edition_leave(edition);
    return status;
}
