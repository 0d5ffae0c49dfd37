#include "tests/unit/story.h"

#include "storage/log_store_private.h"
#include "tests/unit/power.h"

enum { KEYS = 5 };

Run run_new(const Story *story)
{
    Run run = {fixture_new(), .promises.now.topic_id = 1};
    Fixture *fixture = &run.fixture;
    if (story->moves)
        fixture_add_directory(fixture);
    fixture->has_no_background = true;
    fixture->options.max_open_files = 4;
    fixture->options.cleaner.map_bytes = 4 * KIB;
    fixture->config.segment_bytes = 500;
    fixture->config.index_interval_bytes = 150;
    fixture->config.compacts = story->compacts;
    fixture->config.preallocate = story->preallocates;
    return run;
}

static void create(Run *run)
{
    Fixture *fixture = &run->fixture;
    Uuid id = {{(uint8_t)run->promises.now.topic_id}};
    /* An empty namesake must not stand in for a log that is in a failed directory. */
    fixture->log = log_store_find(fixture->store, ORDERS);
    if (!fixture->log && !log_store_has_offline_directory(fixture->store) &&
        log_store_create(fixture->store, ORDERS, id, &fixture->config, &fixture->log) != KAFKA_NONE)
        return;
    if (fixture->log && (!log_is_usable(fixture->log) || log_set_topic_id(fixture->log, id) != KAFKA_NONE))
        g_clear_pointer(&fixture->log, log_unref);
}

static void secure_cut(Run *run, LogDirectory *directory, KafkaError error)
{
    log_store_checkpoint_truncations(run->fixture.store);
    if (error != KAFKA_NONE)
        g_clear_pointer(&run->fixture.log, log_unref); /* a follower appends nothing until it has truncated */
    else if (directory->checkpointed_truncations == directory->truncations)
        run->promises.before = (Ledger){0};
}

/* The log is about to lose what it has from the offset on. */
static void announce_cut(Run *run, int32_t offset)
{
    Ledger *now = &run->promises.now;
    now->flushed = MIN(now->flushed, offset);
    now->acknowledged = MIN(now->acknowledged, offset);
    run->promises.before = *now;
    memset(&now->entries[offset], 0, (size_t)(LEDGER_OFFSETS - offset) * sizeof(Entry));
    now->end = offset;
    run->epoch++;
}

void step_start(Run *run)
{
    if (!fixture_try_load(&run->fixture))
        return;
    run->promises.may_have_twin |= log_store_has_offline_directory(run->fixture.store);
    create(run);
    Log *log = run->fixture.log;
    if (!log)
        return;
    log_set_high_watermark(log, INT64_MAX);
    if (log_offsets(log).end < run->promises.now.end) {
        announce_cut(run, (int32_t)log_offsets(log).end);
        secure_cut(run, log->directory, KAFKA_NONE);
    }
}

void step_kill(Run *run)
{
    fixture_kill(&run->fixture);
}

void step_stop(Run *run)
{
    if (run->fixture.store)
        log_store_close(run->fixture.store);
    Log *log = run->fixture.log;
    g_autofree char *marker = log ? g_build_filename(log->directory->path, ".kafka_cleanshutdown", NULL) : NULL;
    if (marker && g_file_test(marker, G_FILE_TEST_EXISTS))
        run->promises.now.flushed = run->promises.now.end;
    step_kill(run);
}

void step_cut_power(Run *run)
{
    power_cut((Loss){ALL_NAMES, HALF_THE_BYTES});
    run->promises.now.acknowledged = run->promises.now.flushed;
}

static Entry next_entry(Run *run, char letter)
{
    const Ledger *ledger = &run->promises.now;
    Entry entry = {RECORD, .epoch = run->epoch, .key = ledger->end % KEYS};
    entry.value = letter == 'x' ? TOMBSTONE : ++run->last_value;
    entry.producer = letter == 'i' ? IDEMPOTENT_PRODUCER : strchr("tca", letter) ? TRANSACTIONAL_PRODUCER : 0;
    entry.sequence = ledger_last_sequence(ledger, entry.producer, ledger->end) + 1;
    if (letter == 'c' || letter == 'a')
        entry.kind = letter == 'c' ? COMMIT_MARKER : ABORT_MARKER;
    return entry;
}

static KafkaError write_entry(Log *log, const Entry *entry, int64_t offset)
{
    if (entry->kind != RECORD) {
        BatchBuilder marker =
            marker_of(entry->producer, entry->kind == COMMIT_MARKER ? COMMIT : ABORT, offset, ledger_timestamp(offset));
        marker.header.leader_epoch = entry->epoch;
        return replicate_built(log, &marker);
    }
    BatchBuilder builder =
        entry->producer ? from_producer(entry->producer, entry->sequence, entry->producer == TRANSACTIONAL_PRODUCER)
                        : batch_builder_new(2, CODEC_NONE);
    builder.header.codec = CODEC_NONE;
    add_item(&builder, &(Item){.timestamp = ledger_timestamp(offset), .key = entry->key, .value = entry->value});
    return append_built(log, &builder, entry->epoch, &(LogAppend){0});
}

void step_append(Run *run, const char *batches)
{
    Ledger *ledger = &run->promises.now;
    for (; run->fixture.log && *batches; batches++) {
        if (*batches == '/') {
            run->epoch++;
            continue;
        }
        int32_t offset = ledger->end;
        ledger->entries[offset] = next_entry(run, *batches);
        ledger->end++;
        if (write_entry(run->fixture.log, &ledger->entries[offset], offset) == KAFKA_NONE)
            ledger->acknowledged = ledger->end;
        else
            ledger->entries[--ledger->end] = (Entry){0};
    }
}

void step_flush(Run *run)
{
    if (run->fixture.log && log_flush(run->fixture.log) == KAFKA_NONE)
        run->promises.now.flushed = run->promises.now.end;
}

static void note_recovery_point(Run *run)
{
    if (run->fixture.log)
        run->promises.now.flushed = MAX(run->promises.now.flushed, (int32_t)run->fixture.log->recovery_point);
}

void step_background(Run *run)
{
    if (!run->fixture.store)
        return;
    chores_run_all(&run->fixture.store->services.remover);
    chores_run_all(&run->fixture.store->services.flusher);
    note_recovery_point(run);
}

void step_checkpoint(Run *run)
{
    if (!run->fixture.log)
        return;
    log_directory_note_changes(run->fixture.log->directory); /* as the directory's other logs would */
    log_directory_checkpoint_all(run->fixture.log->directory);
}

void step_truncate(Run *run, int32_t offset)
{
    Log *log = run->fixture.log;
    if (!log || offset >= run->promises.now.end)
        return;
    announce_cut(run, offset);
    secure_cut(run, log->directory, log_truncate(log, offset));
}

void step_restart_at(Run *run, int32_t offset)
{
    Log *log = run->fixture.log;
    if (!log)
        return;
    Ledger *now = &run->promises.now, *before = &run->promises.before;
    announce_cut(run, 0);
    before->greatest_start = before->end;
    before->may_forget_producers = true;
    now->least_start = now->greatest_start = now->flushed = now->acknowledged = now->end = offset;
    secure_cut(run, log->directory, log_restart_at(log, offset));
}

void step_delete_records(Run *run, int32_t offset)
{
    Log *log = run->fixture.log;
    Ledger *now = &run->promises.now;
    if (!log || offset > now->flushed)
        return;
    now->greatest_start = offset;
    log_advance_start(log, offset);
    if (log_directory_checkpoint(log->directory, START_OFFSETS))
        now->least_start = offset;
}

void step_apply_retention(Run *run)
{
    if (run->fixture.log)
        log_apply_retention(run->fixture.log);
}

void step_compact(Run *run)
{
    if (run->fixture.log)
        fixture_clean(&run->fixture);
    note_recovery_point(run);
}

void step_delete_and_create(Run *run)
{
    Fixture *fixture = &run->fixture;
    if (!fixture->log)
        return;
    announce_cut(run, 0);
    run->promises.now = (Ledger){.topic_id = run->promises.before.topic_id + 1};
    secure_cut(run, fixture->log->directory, log_store_delete(fixture->store, ORDERS));
    if (!fixture->log)
        return;
    g_clear_pointer(&fixture->log, log_unref);
    create(run);
}

void step_begin_move(Run *run, int directory_number)
{
    LogStore *store = run->fixture.store;
    if (run->fixture.log)
        log_store_move(store, ORDERS, str_of(log_store_directory(store, (guint)directory_number)->path));
}

void step_advance_move(Run *run, int pieces)
{
    /* As at a stop, the mover then gives up on a fault that lasts, where it would wait for its end. */
    if (run->fixture.log)
        throttle_stop(&run->fixture.store->moves.throttle);
    while (run->fixture.log && pieces-- > 0)
        log_store_advance_moves(run->fixture.store);
    note_recovery_point(run);
}
