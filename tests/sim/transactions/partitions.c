/* partitions.c - a model of the leaders that transactions write to. */
#include <inttypes.h>

#include "tests/sim/transactions/world.h"

/* What a partition knows of one producer id. */
typedef struct {
    int16_t epoch;
    int coordinator_epoch, marker_count;
    bool is_open;
    GSList *transfers; /* that have written since the last marker */
} Visitor;

static GHashTable *visitors[PARTITION_COUNT];
static size_t open_count;

TopicPartition partition_named(int index)
{
    return (TopicPartition){index % 2 ? STR("credits") : STR("debits"), index};
}

static void visitor_free(void *visitor)
{
    g_slist_free(((Visitor *)visitor)->transfers);
    g_free(visitor);
}

void partitions_begin(void)
{
    open_count = 0;
    for (int i = 0; i < PARTITION_COUNT; i++)
        visitors[i] = g_hash_table_new_full(NULL, NULL, NULL, visitor_free);
}

void partitions_end(void)
{
    for (int i = 0; i < PARTITION_COUNT; i++)
        g_hash_table_unref(visitors[i]);
}

size_t partitions_open_count(void)
{
    return open_count;
}

static Visitor *visitor_of(int partition, ProducerLife producer)
{
    void *key = GINT_TO_POINTER(producer.id);
    if (!g_hash_table_contains(visitors[partition], key))
        g_hash_table_insert(visitors[partition], key, g_new0(Visitor, 1));
    return g_hash_table_lookup(visitors[partition], key);
}

static KafkaError append(const Write *write)
{
    Visitor *visitor = visitor_of(write->partition, write->producer);
    if (write->producer.epoch < visitor->epoch)
        return KAFKA_PRODUCER_FENCED;
    if (write->marker_count != visitor->marker_count)
        return KAFKA_TRANSACTION_ABORTABLE;
    TRACE("partition %d takes a write of transfer %d", write->partition, write->transfer ? write->transfer->number : 0);
    visitor->epoch = write->producer.epoch;
    open_count += !visitor->is_open;
    visitor->is_open = true;
    if (write->transfer)
        visitor->transfers = g_slist_prepend(visitor->transfers, write->transfer);
    return KAFKA_NONE;
}

typedef struct {
    Call call;
    TopicPartition name;
    KafkaError outcome;
} Verification;

static void conclude(void *subject)
{
    const Verification *verification = subject;
    const Write *write = verification->call.context;
    write->on_answer(write->context, verification->outcome ?: append(write));
}

static void on_verified(Call *call, KafkaError answer)
{
    Verification *verification = CONTAINER_OF(call, Verification, call);
    verification->outcome = answer ?: verification->outcome;
    agenda_after(trip_ms(), conclude, verification);
}

void partition_write(void *subject)
{
    Write *write = subject;
    const Visitor *visitor = visitor_of(write->partition, write->producer);
    write->marker_count = visitor->marker_count;
    if (visitor->is_open && visitor->epoch == write->producer.epoch) {
        write->on_answer(write->context, append(write));
        return;
    }
    Verification *verification = HISTORY_NEW(Verification, .name = partition_named(write->partition));
    verification->call = (Call){{TXN_VERIFY, .producer = write->producer, .partitions = {&verification->name, 1},
                                 .outcomes = &verification->outcome},
                                on_verified,
                                write};
    agenda_after(trip_ms(), (Happening *)driver_serve, &verification->call);
}

KafkaError partition_mark(int index, ProducerLife producer, bool commits, int coordinator_epoch)
{
    Visitor *visitor = visitor_of(index, producer);
    if (coordinator_epoch < visitor->coordinator_epoch) {
        history_count(MARKERS_FENCED);
        return KAFKA_TRANSACTION_COORDINATOR_FENCED;
    }
    if (producer.epoch < visitor->epoch)
        return KAFKA_INVALID_PRODUCER_EPOCH;
    TRACE("partition %d takes %s marker for %" PRId64 " from coordinator %d", index, commits ? "a commit" : "an abort",
          producer.id, coordinator_epoch);
    for (const GSList *each = visitor->transfers; each; each = each->next)
        settle(each->data, commits ? COMMITTED : ABORTED, "in a partition");
    g_slist_free(visitor->transfers);
    open_count -= visitor->is_open;
    *visitor = (Visitor){producer.epoch, coordinator_epoch, visitor->marker_count + 1};
    return KAFKA_NONE;
}
