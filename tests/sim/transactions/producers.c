/* producers.c - a model of the producers. Each goes on with transfers until it is told that it has been fenced. */
#include <inttypes.h>

#include "tests/sim/transactions/world.h"

typedef enum { INITIALIZING, ADDING, WRITING, ENDING, STOPPED } Activity;

struct Producer {
    Activity activity;
    ProducerLife life;
    int64_t stalled_until_ms;
    KafkaError answer; /* on its way */

    Transfer *transfer;
    int partition, writes_left;
    bool is_known_replaced; /* when it first asked to commit */
};

static void send_request(void *subject);

static void choose_partition(Producer *producer)
{
    producer->activity = ADDING;
    producer->partition = random_between(0, PARTITION_COUNT - 1);
}

static void begin_transfer(Producer *producer)
{
    producer->transfer = HISTORY_NEW(Transfer, ++world.transfer_count);
    producer->writes_left = random_between(1, PARTITION_COUNT);
    choose_partition(producer);
}

static void end_transfer(Producer *producer, bool commits)
{
    producer->activity = ENDING;
    producer->transfer->wants_commit = commits;
    producer->is_known_replaced = world.owner != producer;
}

static void count_refusal(void *unused G_GNUC_UNUSED, KafkaError answer)
{
    if (answer != KAFKA_NONE)
        history_count(LATE_WRITES_REFUSED);
}

static void go_on(Producer *producer)
{
    switch (producer->activity) {
    case INITIALIZING:
        begin_transfer(producer);
        break;
    case ADDING:
        producer->activity = WRITING;
        if (!is_lost())
            break;
        /* The write is held up on its way, and the producer gives up on it. */
        agenda_after(random_between(0, 3 * LONGEST_TRIP_MS), partition_write,
                     HISTORY_NEW(Write, producer->partition, producer->life, NULL, count_refusal));
        end_transfer(producer, false);
        break;
    case WRITING:
        if (--producer->writes_left > 0)
            choose_partition(producer);
        else
            end_transfer(producer, random_chance(70));
        break;
    case ENDING:
        if (random_chance(10))
            producer->activity = INITIALIZING;
        else
            begin_transfer(producer);
        break;
    case STOPPED:
        break;
    }
}

static void take_answer(void *subject)
{
    Producer *producer = subject;
    KafkaError answer = producer->answer;
    REQUIRE(answer != KAFKA_INVALID_TXN_STATE, "a producer that keeps the rules is told that it has broken them");
    if (producer->activity == STOPPED)
        return;
    if (answer == KAFKA_PRODUCER_FENCED || answer == KAFKA_INVALID_PRODUCER_ID_MAPPING) {
        history_count(PRODUCERS_FENCED);
        producer->activity = STOPPED;
    } else if (answer == KAFKA_TRANSACTION_ABORTABLE) {
        end_transfer(producer, false);
    } else if (answer == KAFKA_NONE) {
        go_on(producer);
    }
    agenda_after(MAX(producer->stalled_until_ms - agenda_now_ms(), answer == KAFKA_NONE ? 0 : 20), send_request,
                 producer);
}

static void answer_producer(void *subject, KafkaError answer)
{
    Producer *producer = subject;
    producer->answer = answer;
    agenda_after(trip_ms(), take_answer, producer);
}

static void note_grant(Producer *producer, ProducerLife granted)
{
    TRACE("a producer is given %" PRId64 " at epoch %d", granted.id, granted.epoch);
    REQUIRE(granted.epoch >= 0 && granted.epoch < INT16_MAX, "epoch %d is given out, and cannot be fenced",
            granted.epoch);
    if (world.owner) {
        ProducerLife last = world.owner->life;
        REQUIRE(granted.id > last.id || granted.epoch > last.epoch, "an epoch is given out twice");
    }
    if (producer->life.id >= 0)
        history_count(BUMPS);
    producer->life = granted;
    world.owner = producer;
}

static void note_end(const Producer *producer)
{
    bool commits = producer->transfer->wants_commit;
    REQUIRE(!commits || !producer->is_known_replaced, "a producer commits after another has taken its place");
    settle(producer->transfer, commits ? COMMITTED : ABORTED, "in an answer");
    history_count(commits ? COMMITS : ABORTS);
    world.commit_count += commits;
}

static void on_answer(Call *call, KafkaError answer)
{
    Producer *producer = call->context;
    if (is_lost())
        answer = KAFKA_REQUEST_TIMED_OUT;
    if (answer == KAFKA_NONE && call->event.kind == TXN_INIT)
        note_grant(producer, call->granted);
    if (answer == KAFKA_NONE && call->event.kind == TXN_END)
        note_end(producer);
    answer_producer(producer, answer);
}

static void call_coordinator(Producer *producer, TxnEvent event)
{
    event.producer = producer->life;
    agenda_after(trip_ms(), (Happening *)driver_serve, HISTORY_NEW(Call, event, on_answer, producer));
}

static void send_request(void *subject)
{
    Producer *producer = subject;
    TopicPartition name = partition_named(producer->partition);
    switch (producer->activity) {
    case INITIALIZING:
        call_coordinator(producer, (TxnEvent){TXN_INIT, .timeout_ms = TIMEOUT_MS});
        break;
    case ADDING:
        call_coordinator(producer,
                         (TxnEvent){TXN_ADD, .partitions = {arena_copy(&history_arena, &name, sizeof name), 1}});
        break;
    case WRITING:
        agenda_after(
            trip_ms(), partition_write,
            HISTORY_NEW(Write, producer->partition, producer->life, producer->transfer, answer_producer, producer));
        break;
    case ENDING:
        call_coordinator(producer, (TxnEvent){TXN_END, .commits = producer->transfer->wants_commit});
        break;
    case STOPPED:
        break;
    }
}

Producer *producer_start(void)
{
    TRACE("a producer starts");
    Producer *producer = HISTORY_NEW(Producer, INITIALIZING, NO_PRODUCER_LIFE);
    send_request(producer);
    return producer;
}

void producer_stall(Producer *producer, int32_t length_ms)
{
    producer->stalled_until_ms = agenda_now_ms() + length_ms;
}

void producer_crash(Producer *producer)
{
    producer->activity = STOPPED;
}

bool producer_is_running(const Producer *producer)
{
    return producer->activity != STOPPED;
}
