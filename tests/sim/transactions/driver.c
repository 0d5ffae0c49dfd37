/* driver.c - a model of the coordinator around the transaction: its timers, its markers, and a log that is replicated
 * late. */
#include <inttypes.h>

#include "base/clock.h"
#include "tests/sim/transactions/world.h"
#include "txn/records.h"

#define ID STR("payments")

enum { UNCOMPACTED_RECORDS = 4 };

static const TxnRules RULES = {TIMEOUT_CHECK_INTERVAL_MS, ID_EXPIRATION_MS};

static struct {
    int term;
    int64_t skew_ms, alarm_ms, next_producer_id;
    GPtrArray *log; /* of GBytes, each a batch of one record */
    int64_t high_watermark;
    int64_t committed_end; /* the highest that any coordinator's high watermark has been */
    GPtrArray *waiting;    /* of Call */
} driver;

typedef struct {
    int term;
    int64_t end_offset;
} Replication;

typedef struct {
    int term, partition;
    ProducerLife producer;
    bool commits;
    KafkaError outcome;
} SentMarker;

static TxnActions step(TxnEvent event);

static void replicated(void *subject)
{
    const Replication *replication = subject;
    if (replication->term != driver.term)
        return;
    driver.high_watermark = MAX(driver.high_watermark, replication->end_offset);
    driver.committed_end = MAX(driver.committed_end, driver.high_watermark);
    while (driver.waiting->len > 0 && ((Call *)driver.waiting->pdata[0])->end_offset <= driver.high_watermark) {
        Call *call = g_ptr_array_steal_index(driver.waiting, 0);
        call->on_answer(call, KAFKA_NONE);
    }
    if (random_chance(80)) /* unless the client that made the decision has hung up */
        step((TxnEvent){TXN_TICK});
}

static void replicate(void)
{
    agenda_after(trip_ms(), replicated, HISTORY_NEW(Replication, driver.term, driver.log->len));
}

static void append(const TxnRecord *record, Arena *arena)
{
    TRACE("the log takes state %d for %" PRId64 " at epoch %d, with %zu partitions", record->state, record->producer.id,
          record->producer.epoch, record->partitions.count);
    g_auto(BatchBuilder) batch = batch_builder_new(2, CODEC_NONE);
    write_txn_record(&batch, ID, record, 0, arena);
    g_auto(Buffer) bytes = {0};
    batch_builder_finish(&batch, &bytes);
    store_int64(bytes.data, driver.log->len);
    g_ptr_array_add(driver.log, g_bytes_new(bytes.data, bytes.size));
    replicate();
}

static void marker_answered(void *subject)
{
    const SentMarker *marker = subject;
    TopicPartition name = partition_named(marker->partition);
    if (marker->term != driver.term)
        return;
    if (marker->outcome != KAFKA_NONE)
        history_count(MARKERS_FAILED);
    step((TxnEvent){TXN_MARKER_ANSWERED, .partitions = {&name, 1}, .outcome = marker->outcome});
}

static void marker_arrives(void *subject)
{
    SentMarker *marker = subject;
    marker->outcome = is_lost() ? KAFKA_NOT_LEADER_OR_FOLLOWER
                                : partition_mark(marker->partition, marker->producer, marker->commits, marker->term);
    if (is_lost())
        marker->outcome = KAFKA_REQUEST_TIMED_OUT;
    agenda_after(trip_ms(), marker_answered, marker);
}

static void send_marker(TopicPartition name)
{
    const TxnRecord *latest = &world.transaction->latest;
    agenda_after(
        trip_ms(), marker_arrives,
        HISTORY_NEW(SentMarker, driver.term, name.partition, latest->producer, latest->state == TXN_PREPARE_COMMIT));
}

static void ring(void *unused G_GNUC_UNUSED)
{
    if (driver.alarm_ms > agenda_now_ms())
        return;
    driver.alarm_ms = NO_DEADLINE;
    step((TxnEvent){TXN_TICK});
}

static void count_milestones(const TxnRecord *record, TxnEventKind cause)
{
    const TxnRecord *latest = &world.transaction->latest;
    if (record->state == TXN_PREPARE_ABORT && cause == TXN_TICK)
        history_count(TIMEOUTS);
    if (record->state == TXN_DEAD)
        history_count(IDS_EXPIRED);
    if (latest->state != TXN_DEAD && record->producer.id != latest->producer.id)
        history_count(EPOCHS_EXHAUSTED);
}

/* Only the answer and `needs_producer_id` outlast it. */
static TxnActions step(TxnEvent event)
{
    history_count(STEPS);
    g_auto(Arena) arena = {0};
    event.now_ms = agenda_now_ms();
    event.wall_ms = agenda_now_ms() + driver.skew_ms;
    event.high_watermark = driver.high_watermark;
    event.arena = &arena;
    TxnActions actions = transaction_step(world.transaction, &event);
    if (actions.record && !world.has_quorum) {
        history_count(FAILED_APPENDS);
        actions.answer = KAFKA_COORDINATOR_NOT_AVAILABLE;
    } else if (actions.record) {
        count_milestones(actions.record, event.kind);
        append(actions.record, &arena);
        transaction_step(world.transaction, &(TxnEvent){TXN_APPENDED, event.now_ms, event.wall_ms, &arena,
                                                        .record = actions.record, .end_offset = driver.log->len});
    }
    FOR_EACH (name, actions.markers)
        send_marker(*name);
    if (world.transaction->wake_ms < driver.alarm_ms) {
        driver.alarm_ms = world.transaction->wake_ms;
        agenda_after(MAX(driver.alarm_ms - agenda_now_ms(), 0), ring, NULL);
    }
    return (TxnActions){.answer = actions.answer, .needs_producer_id = actions.needs_producer_id};
}

void driver_serve(Call *call)
{
    TxnActions actions = step(call->event);
    if (actions.needs_producer_id) {
        TxnEvent event = call->event;
        event.fresh_producer_id = &(int64_t){driver.next_producer_id++};
        actions = step(event);
    }
    call->granted = world.transaction->latest.producer;
    call->end_offset = world.transaction->end_offset;
    if (actions.answer == KAFKA_NONE && call->end_offset > driver.high_watermark)
        g_ptr_array_add(driver.waiting, call);
    else
        call->on_answer(call, actions.answer);
}

static Transaction *read_log(void)
{
    g_auto(TxnReplay) replay = txn_replay_new(&RULES, "the log");
    for (guint i = MAX(driver.log->len, UNCOMPACTED_RECORDS) - UNCOMPACTED_RECORDS; i < driver.log->len; i++) {
        GBytes *batch = driver.log->pdata[i];
        reader_take_batch(&replay.reader, (Bytes){g_bytes_get_data(batch, NULL), g_bytes_get_size(batch)});
    }
    Transaction *transaction = NULL;
    g_hash_table_steal_extended(replay.transactions, &ID, NULL, (void **)&transaction);
    return transaction ?: transaction_new(ID, &RULES);
}

static void check_log_holds_the_state(void)
{
    Transaction *loaded = read_log();
    const TxnRecord *a = &loaded->latest, *b = &world.transaction->latest;
    bool is_same = a->producer.id == b->producer.id && a->producer.epoch == b->producer.epoch &&
                   a->timeout_ms == b->timeout_ms && a->start_timestamp == b->start_timestamp &&
                   a->update_timestamp == b->update_timestamp && a->partitions.count == b->partitions.count;
    FOR_EACH (name, a->partitions)
        is_same &= partition_set_find(b->partitions, *name) != NULL;
    REQUIRE(a->state == b->state && (is_same || a->state == TXN_DEAD), "the log does not hold the coordinator's state");
    transaction_free(loaded);
}

static void take_office(void)
{
    driver.term++;
    driver.skew_ms = random_chance(70) ? 0 : random_between(-LONGEST_SKEW_MS, LONGEST_SKEW_MS);
    driver.alarm_ms = NO_DEADLINE;
    world.transaction = read_log();
    step((TxnEvent){TXN_LOADED});
    replicate();
}

void driver_fail_over(void)
{
    history_count(FAILOVERS);
    check_log_holds_the_state();
    bool was_prepared = transaction_is_prepared(world.transaction);
    transaction_free(world.transaction);
    g_ptr_array_set_size(driver.log, random_between((int32_t)driver.committed_end, (int32_t)driver.log->len));
    driver.high_watermark = MAX(driver.high_watermark - random_between(0, 2), 0);
    TRACE("the coordinator moves, with %u records", driver.log->len);
    take_office();

    if (transaction_is_prepared(world.transaction))
        history_count(DECISIONS_INHERITED);
    else if (was_prepared && world.transaction->latest.state == TXN_ONGOING)
        history_count(DECISIONS_LOST);
    while (driver.waiting->len > 0) {
        Call *call = g_ptr_array_steal_index(driver.waiting, 0);
        call->on_answer(call, KAFKA_NOT_COORDINATOR);
    }
}

static void expire(void *unused G_GNUC_UNUSED)
{
    step((TxnEvent){TXN_EXPIRE});
    agenda_after(EXPIRY_CHECK_INTERVAL_MS, expire, NULL);
}

void driver_begin(void)
{
    driver = (typeof(driver)){.next_producer_id = 1,
                              .log = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                              .waiting = g_ptr_array_new()};
    if (random_chance(40))
        append(&(TxnRecord){TXN_EMPTY, {0, (int16_t)(LAST_GRANTED_EPOCH - random_between(0, 8))}}, &history_arena);
    take_office();
    expire(NULL);
}

void driver_end(void)
{
    transaction_free(world.transaction);
    g_ptr_array_unref(driver.log);
    g_ptr_array_unref(driver.waiting);
}
