#include "cache/dataset/partition.h"

#include "cache/dataset/ledger.h"
#include "cache/dataset/record.h"
#include "cache/dataset/roster.h"
#include "columnar/chunk/stage.h"

#include <stdio.h>
#include <string.h>

static sl_monitor *monitor_of(const sl_partition *partition)
{
    return &partition->dataset->cache->monitor;
}

/* The name follows it. */
static size_t partition_size(const char *name)
{
    return sizeof(sl_partition) + (name ? strlen(name) + 1 : 0);
}

sluice_status sl_partition_create(const sl_call *call, sluice_dataset *dataset,
                                  const sl_identity *identity, sl_partition **partition)
{
    const size_t size = partition_size(identity->name);
    sl_unlock(&dataset->cache->monitor);
    sl_partition *made = sl_alloc(call, size);
    sl_lock(&dataset->cache->monitor);
    SL_NEW(*partition, made);
    *made = (sl_partition){
        .dataset = dataset,
        .kind = identity->appended_from ? identity->appended_from : dataset->origin.kind,
        .index = identity->index,
        .name = identity->name ? memcpy(made + 1, identity->name, size - sizeof *made) : NULL,
        .revision = identity->revision,
        .is_appended = identity->appended_from != NULL,
        .columns = dataset->columns,
        .context = call->context,
    };
    sl_list_init(&made->cursors);
    sl_list_append(&dataset->partitions, &made->link);
    return SLUICE_OK;
}

static void free_partition(sl_chore *chore)
{
    sl_partition *partition = SL_OWNER(chore, sl_partition, chore);
    sluice_context *context = partition->context;
    sl_free(context, partition->ledger, partition->capacity * sizeof *partition->ledger);
    sl_free(context, partition->totals, partition->columns * sizeof *partition->totals);
    sl_free(context, partition, partition_size(partition->name));
}

void sl_partition_release(sl_partition *partition)
{
    if (--partition->references > 0)
        return;
    sl_list_remove(&partition->link);
    sl_defer(monitor_of(partition), &partition->chore, free_partition);
}

sl_partition *sl_partition_pass(sluice_dataset *dataset, sl_partition *partition)
{
    sl_partition *next = sl_partition_after(&dataset->partitions, partition);
    if (next)
        next->references++;
    if (partition)
        sl_partition_release(partition);
    return next;
}

void sl_partition_enrol(sl_partition *partition)
{
    partition->references++;
    partition->rosters++;
}

void sl_partition_strike_off(sl_partition *partition)
{
    if (--partition->rosters == 0)
        sl_partition_forget(partition);
    sl_partition_release(partition);
}

uint64_t sl_appended_size(const sl_partition *partition)
{
    const uint64_t most = sl_batch_bytes(partition->context, partition->columns);
    return SL_MAX(partition->most_rows, partition->raw_bytes * SLUICE_BATCH_ROWS / most);
}

/* A long name loses its beginning, which says least. */
sl_partition_label sl_label_of(const sl_partition *partition)
{
    enum { SHOWN = 140 };
    sl_partition_label label = {"the appended rows"};
    const char *name = partition->name, *shown = name;
    if (name && strlen(name) > SHOWN)
        shown += strlen(name) - SHOWN;
    while (shown != name && (*shown & 0xC0) == 0x80)
        shown++;
    if (name)
        (void)snprintf(label.text, sizeof label.text, "partition '%s%s'",
                       shown == name ? "" : "...", shown);
    else if (!partition->is_appended)
        (void)snprintf(label.text, sizeof label.text, "partition %zu", partition->index);
    return label;
}

sluice_status sl_partition_blame(const sl_call *call, const sl_partition *partition,
                                 sluice_status status)
{
    sl_error_prefix(call->error, "%s", sl_label_of(partition).text);
    return status;
}

sluice_status sl_edition_create(const sl_call *call, sl_partition *partition, sl_chore *feed,
                                sl_edition **edition)
{
    sl_edition *made = sl_alloc(call, sizeof *made);
    if (!made) {
        feed->run(feed);
        return SLUICE_NO_MEMORY;
    }
    made->partition = partition;
    made->context = call->context;
    made->feed = feed;
    for (size_t i = 0; i < SL_COUNT(made->in_tier); i++)
        made->in_tier[i].edition = made;
    const sluice_status status = sl_partition_is_read_by_column(partition)
                                     ? sl_columns_create(call, partition->columns, &made->columns)
                                     : SLUICE_OK;
    if (status == SLUICE_OK)
        *edition = made;
    else
        sl_edition_free(made);
    return status;
}

void sl_edition_free(sl_edition *edition)
{
    if (edition->feed)
        edition->feed->run(edition->feed);
    sl_saved_release(edition->saved);
    sl_columns_free(edition->context, edition->columns);
    sl_free(edition->context, edition, sizeof *edition);
}

static void free_edition_later(sl_chore *chore)
{
    sl_edition_free(SL_OWNER(chore, sl_edition, chore));
}

/* Lets go of whatever an edition no longer needs. */
static void settle(sl_edition *edition)
{
    sl_partition *partition = edition->partition;
    if (edition->readers > 0)
        return;
    if (edition != partition->current) {
        sl_defer(monitor_of(partition), &edition->chore, free_edition_later);
        sl_partition_release(partition);
    } else if (edition->feed && (edition->complete || !partition->kind->is_one_shot)) {
        sl_defer(monitor_of(partition), edition->feed, edition->feed->run);
        edition->feed = NULL;
    }
}

static void begin(sl_edition *edition, bool current)
{
    sl_partition *partition = edition->partition;
    partition->references++;
    edition->serial = ++partition->last_serial;
    edition->began = partition->dataset->cache->clock;
    edition->generation = partition->generation;
    edition->saved =
        partition->is_appended ? NULL : sl_saved_retain(partition->dataset->origin.saved);
    edition->retains = current;
    edition->keeps = current ? SL_KEEPS_CHUNKS : SL_KEEPS_NOTHING;
}

void sl_edition_begin(sl_edition *edition, bool current)
{
    sl_partition *partition = edition->partition;
    begin(edition, current);
    edition->recomputes = partition->opened && !edition->saved;
    if (edition->recomputes)
        sl_history_count_recompute(&partition->dataset->history);
    partition->opened = true;
    if (current) {
        sl_partition_forget(partition);
        partition->current = edition;
    }
}

void sl_edition_begin_supplement(sl_edition *edition)
{
    begin(edition, false);
    edition->supplements = edition->partition->current->serial;
}

void sl_edition_join(sl_edition *edition)
{
    edition->readers++;
}

void sl_edition_leave(sl_edition *edition)
{
    edition->readers--;
    settle(edition);
}

bool sl_edition_is_open(const sl_edition *edition)
{
    return edition->feed && !edition->broken;
}

void sl_edition_break(sl_edition *edition)
{
    edition->broken = true;
    if (edition->keeps != SL_KEEPS_NOTHING)
        sl_partition_forget(edition->partition);
}

bool sl_edition_can_shelve(const sl_edition *edition, sluice_level level)
{
    return level & SLUICE_USE_DISK && edition->keeps == SL_KEEPS_CHUNKS && !edition->saved &&
           !edition->columns;
}

sl_record *sl_edition_record(const sl_edition *edition, size_t batch)
{
    const bool kept = edition->keeps != SL_KEEPS_NOTHING && batch < edition->published;
    return kept ? edition->partition->ledger[batch].record : NULL;
}

bool sl_edition_is_in_step(const sl_edition *edition)
{
    return !edition->columns || !sl_edition_follows_ledger(edition) ||
           edition->rows == sl_ledger_first_row(edition->partition, edition->published);
}

bool sl_edition_disagrees(const sl_edition *edition, const sl_ledger_line *line, uint64_t *read_at)
{
    const sl_partition *partition = edition->partition;
    if (!sl_edition_follows_ledger(edition))
        return false;
    if (edition->published == partition->known) {
        *read_at = partition->end_read_at;
        return line && partition->known_to_end;
    }
    const sl_ledger_line *entered = &partition->ledger[edition->published];
    *read_at = entered->read_at;
    return !line || line->end_row != entered->end_row ||
           (line->columns == entered->columns && line->fingerprint != entered->fingerprint);
}

static uint64_t next_generation(sl_partition *partition)
{
    if ((++partition->last_generation & SL_GENERATION_MASK) == 0) /* row ids would repeat */
        sl_rosters_renew_row_ids(partition->dataset);
    return partition->last_generation;
}

void sl_edition_go_alone(sl_edition *edition)
{
    edition->generation = next_generation(edition->partition);
    edition->alone = true;
}

static void clear_totals(sl_partition *partition)
{
    if (partition->totals)
        memset(partition->totals, 0, partition->columns * sizeof *partition->totals);
}

/* The ledger follows this edition from here on, unless that would throw away another whose chunks
 * are kept. */
void sl_edition_diverge(sl_edition *edition)
{
    sl_partition *partition = edition->partition;
    const sl_edition *current = partition->current;
    if (current && current != edition) {
        if (current->keeps == SL_KEEPS_CHUNKS) {
            sl_edition_go_alone(edition);
            return;
        }
        sl_partition_forget(partition);
    }
    partition->generation = edition->generation = next_generation(partition);
    partition->known = edition->published;
    partition->known_to_end = false;
    clear_totals(partition);
}

/* Returns the generation of the line. */
static uint64_t enter(const sl_edition *edition, sl_ledger_line line)
{
    sl_partition *partition = edition->partition;
    sl_ledger_line *entered = &partition->ledger[edition->published];
    if (edition->published == partition->known) {
        *entered = (sl_ledger_line){.end_row = line.end_row, .generation = edition->generation};
        partition->known++;
    }
    entered->fingerprint = line.fingerprint;
    entered->columns = line.columns;
    entered->read_at = SL_MAX(entered->read_at, edition->began);
    if (edition->keeps != SL_KEEPS_NOTHING)
        entered->record = line.record;
    return entered->generation;
}

uint64_t sl_edition_publish(sl_edition *edition, sl_ledger_line line)
{
    if (!sl_edition_follows_ledger(edition) && !edition->alone)
        sl_edition_go_alone(edition);
    const uint64_t generation = edition->alone ? edition->generation : enter(edition, line);
    edition->partition->most_rows = SL_MAX(edition->partition->most_rows, line.end_row);
    if (line.record) {
        sl_record_keep(line.record, edition->keeps);
        sl_partition_touch(edition->partition);
    }
    edition->published++;
    edition->rows = line.end_row;
    sl_wake(monitor_of(edition->partition));
    return generation;
}

void sl_edition_complete(sl_edition *edition)
{
    sl_partition *partition = edition->partition;
    if (sl_edition_follows_ledger(edition)) {
        partition->known_to_end = true;
        partition->end_read_at = SL_MAX(partition->end_read_at, edition->began);
    }
    edition->complete = true;
    sl_wake(monitor_of(partition));
}

void sl_edition_replace(sl_edition *edition, size_t batch, sl_record *record)
{
    sl_ledger_line *line = &edition->partition->ledger[batch];
    sl_record_keep(line->record, SL_KEEPS_NOTHING);
    line->record = record;
    for (size_t i = 0; i < SL_COUNT(edition->in_tier); i++)
        edition->in_tier[i].first = SL_MIN(edition->in_tier[i].first, batch);
}

void sl_partition_touch(sl_partition *partition)
{
    sluice_cache *cache = partition->dataset->cache;
    sl_tier *const tiers[] = {&cache->heap, &cache->off_heap};
    sl_edition *edition = partition->current;
    partition->used = cache->clock;
    for (size_t i = 0; edition && i < SL_COUNT(tiers); i++)
        sl_tier_use_statistics(tiers[i], &edition->in_tier[i].use, cache->clock);
}

void sl_partition_touch_chunks(sl_partition *partition)
{
    const sl_edition *edition = partition->current;
    for (size_t batch = 0; edition && batch < edition->published; batch++) {
        sl_record *record = sl_edition_record(edition, batch);
        sl_partition_touch(partition);
        for (uint32_t i = 0; record && i < record->chunk_count; i++)
            if (record->chunks[i].in_memory && !record->chunks[i].use.link.next)
                sl_cached_touch(&record->chunks[i]);
    }
}

void sl_partition_drop_chunks(sl_partition *partition)
{
    sl_edition *edition = partition->current;
    if (!edition || edition->keeps != SL_KEEPS_CHUNKS)
        return;
    edition->keeps = SL_KEEPS_STATISTICS;
    for (size_t batch = 0; batch < edition->published; batch++)
        if (partition->ledger[batch].record)
            sl_record_keep(partition->ledger[batch].record, SL_KEEPS_STATISTICS);
}

void sl_partition_drop_chunks_with(const sl_record *record)
{
    sl_partition *partition = record->partition;
    if (record->keeps == SL_KEEPS_CHUNKS && partition && partition->current &&
        partition->current->serial == record->edition)
        sl_partition_drop_chunks(partition);
}

void sl_partition_forget(sl_partition *partition)
{
    sl_edition *edition = partition->current;
    if (!edition)
        return;
    partition->current = NULL;
    edition->keeps = SL_KEEPS_NOTHING;
    for (size_t i = 0; i < SL_COUNT(edition->in_tier); i++)
        sl_use_reset(&edition->in_tier[i].use, 0);
    for (size_t batch = 0; batch < edition->published; batch++) {
        if (partition->ledger[batch].record)
            sl_record_keep(partition->ledger[batch].record, SL_KEEPS_NOTHING);
        partition->ledger[batch].record = NULL;
    }
    sl_wake(monitor_of(partition));
    settle(edition);
}

void sl_partition_start_over(sl_partition *partition)
{
    sl_partition_forget(partition);
    partition->opened = false;
    partition->used = 0;
    clear_totals(partition);
    for (size_t batch = 0; batch < partition->known; batch++)
        partition->ledger[batch].window = 0;
}

void sl_partition_clear_ledger(sl_partition *partition)
{
    partition->generation = ++partition->last_generation;
    partition->known = 0;
    partition->known_to_end = false;
}
