/* metadata_update.c - builds the next snapshot by merging an UpdateMetadata into the newest one. */
#include "base/logging.h"
#include "base/sort.h"
#include "cluster/metadata_internal.h"

typedef struct {
    Str topic;
    Uuid topic_id;
    size_t position; /* in the request, where the last word on a partition wins */
    const UpdateMetadataPartition *state;
} Change;

typedef ARRAY_OF(Change) ChangeArray;
typedef ARRAY_OF(PartitionMetadata) PartitionArray;

static int compare_brokers(const void *a, const void *b)
{
    return compare_numbers(((const BrokerInfo *)a)->id, ((const BrokerInfo *)b)->id);
}

static int compare_topic_ids(const void *a, const void *b)
{
    return memcmp(&(*(SharedTopic *const *)a)->topic.id, &(*(SharedTopic *const *)b)->topic.id, sizeof(Uuid));
}

static int compare_changes(const void *a, const void *b)
{
    const Change *one = a;
    const Change *other = b;
    return str_compare(one->topic, other->topic)
               ?: compare_numbers(one->state->partition_index, other->state->partition_index)
                      ?: compare_numbers(one->position, other->position);
}

/* Version 0 has one plaintext address. Until version 3, a listener is named after its protocol. */
static BrokerInfo read_broker(Arena *arena, const UpdateMetadataBroker *from)
{
    BrokerInfo broker = {.id = from->id, .epoch = NO_BROKER_EPOCH, .rack = arena_cstr(arena, from->rack)};
    ARENA_ARRAY_RESERVE(arena, &broker.endpoints, from->endpoints.count + 1);
    if (from->v0_host.size && !from->endpoints.count)
        ARRAY_PUSH(&broker.endpoints, (Endpoint){"PLAINTEXT", arena_cstr(arena, from->v0_host), from->v0_port});
    FOR_EACH (endpoint, from->endpoints) {
        SecurityProtocol protocol = endpoint->security_protocol;
        if (protocol > SECURITY_SASL_SSL)
            continue;
        const char *listener =
            endpoint->listener.size ? arena_cstr(arena, endpoint->listener) : security_protocol_name(protocol);
        ARRAY_PUSH(&broker.endpoints,
                   (Endpoint){listener, arena_cstr(arena, endpoint->host) ?: "", endpoint->port, protocol});
    }
    return broker;
}

static void read_brokers(Metadata *next, const UpdateMetadataRequest *update)
{
    ARENA_ARRAY_RESERVE(&next->arena, &next->brokers, update->live_brokers.count);
    FOR_EACH (broker, update->live_brokers)
        if (broker->id >= 0)
            ARRAY_PUSH(&next->brokers, read_broker(&next->arena, broker));
    qsort(next->brokers.items, next->brokers.count, sizeof(BrokerInfo), compare_brokers);
}

static KafkaError check_change(Str topic, const UpdateMetadataPartition *state)
{
    if (!topic_name_is_legal(topic))
        return KAFKA_INVALID_TOPIC_EXCEPTION;
    if (state->partition_index < 0 || state->partition_index >= MAX_PARTITIONS_PER_TOPIC)
        return KAFKA_INVALID_PARTITIONS;
    if (MAX(state->replicas.count, MAX(state->isr.count, state->offline_replicas.count)) > MAX_REPLICAS)
        return KAFKA_INVALID_REPLICA_ASSIGNMENT;
    return KAFKA_NONE;
}

static void add_change(ChangeArray *changes, Str topic, Uuid id, const UpdateMetadataPartition *state,
                       KafkaError *refusal)
{
    KafkaError error = check_change(topic, state);
    if (error == KAFKA_NONE) {
        ARRAY_PUSH(changes, (Change){topic, id, changes->count, state});
        return;
    }
    LOG_LIMITED(LEVEL_WARN, "Ignoring partition %d of topic \"%.*s\" in the controller's metadata: %s",
                state->partition_index, (int)MIN(topic.size, MAX_TOPIC_NAME_LENGTH), topic.data ?: "",
                kafka_error_name(error));
    *refusal = error;
}

static ChangeArray sorted_changes(Arena *scratch, const UpdateMetadataRequest *update, KafkaError *refusal)
{
    size_t count = update->ungrouped_partition_states.count;
    FOR_EACH (topic, update->topic_states)
        count += topic->partition_states.count;

    ChangeArray changes;
    ARENA_ARRAY_RESERVE(scratch, &changes, count);
    FOR_EACH (state, update->ungrouped_partition_states)
        add_change(&changes, state->topic_name, (Uuid){0}, state, refusal);
    FOR_EACH (topic, update->topic_states)
        FOR_EACH (state, topic->partition_states)
            add_change(&changes, topic->topic_name, topic->topic_id, state, refusal);
    qsort(changes.items, changes.count, sizeof(Change), compare_changes);
    return changes;
}

static size_t broker_id_count(const PartitionMetadata *partition)
{
    return (size_t)partition->replica_count + partition->isr_count + partition->offline_count;
}

static int32_t *append_ids(int32_t *to, Int32Array ids)
{
    FOR_EACH (id, ids)
        *to++ = *id;
    return to;
}

static PartitionMetadata read_partition(Arena *scratch, const UpdateMetadataPartition *state)
{
    PartitionMetadata partition = {state->partition_index, state->leader,    state->leader_epoch,
                                   state->replicas.count,  state->isr.count, state->offline_replicas.count};
    partition.broker_ids = ARENA_NEW_ARRAY(scratch, int32_t, broker_id_count(&partition));
    append_ids(append_ids(append_ids(partition.broker_ids, state->replicas), state->isr), state->offline_replicas);
    return partition;
}

static PartitionArray merge_partitions(Arena *scratch, const TopicMetadata *old, ChangeArray changes)
{
    size_t old_count = old ? old->partitions.count : 0;
    size_t kept = 0;
    PartitionArray merged;
    ARENA_ARRAY_RESERVE(scratch, &merged, old_count + changes.count);
    FOR_EACH (change, changes) {
        int32_t index = change->state->partition_index;
        while (kept < old_count && old->partitions.items[kept].index <= index)
            ARRAY_PUSH(&merged, old->partitions.items[kept++]);
        if (merged.count && merged.items[merged.count - 1].index == index)
            merged.count--;
        if (change->state->leader != LEADER_DURING_DELETE)
            ARRAY_PUSH(&merged, read_partition(scratch, change->state));
    }
    while (kept < old_count)
        ARRAY_PUSH(&merged, old->partitions.items[kept++]);
    return merged;
}

static SharedTopic *pack_topic(Str name, Uuid id, PartitionArray partitions)
{
    size_t id_count = 0;
    FOR_EACH (partition, partitions)
        id_count += broker_id_count(partition);
    SharedTopic *shared = g_malloc0(sizeof *shared + partitions.count * sizeof(PartitionMetadata) +
                                    id_count * sizeof(int32_t) + name.size + 1);
    refcount_init(&shared->refs);

    int32_t *room = (int32_t *)(shared->partitions + partitions.count);
    for (size_t i = 0; i < partitions.count; i++) {
        shared->partitions[i] = partitions.items[i];
        shared->partitions[i].broker_ids = room;
        room = append_ids(room, (Int32Array){partitions.items[i].broker_ids, broker_id_count(&partitions.items[i])});
    }
    shared->topic =
        (TopicMetadata){{memcpy(room, name.data, name.size), name.size}, id, {shared->partitions, partitions.count}};
    return shared;
}

/* Takes the changes of the first topic off the front. */
static ChangeArray take_topic_changes(ChangeArray *changes)
{
    ChangeArray taken = {changes->items, 1};
    while (taken.count < changes->count && str_equal(taken.items[taken.count].topic, taken.items[0].topic))
        taken.count++;
    *changes = (ChangeArray){changes->items + taken.count, changes->count - taken.count};
    return taken;
}

static void share_topic(Metadata *next, SharedTopic *topic)
{
    refcount_take(&topic->refs);
    ARRAY_PUSH(&next->by_name, topic);
}

/* Fills `by_name`, and returns the topics that were built anew and have an id. */
static SharedTopicArray merge_topics(Metadata *next, SharedTopicArray old, ChangeArray changes, Arena *scratch)
{
    SharedTopicArray built;
    ARENA_ARRAY_RESERVE(scratch, &built, changes.count);
    ARENA_ARRAY_RESERVE(&next->arena, &next->by_name, old.count + changes.count);
    size_t kept = 0;
    while (changes.count) {
        ChangeArray of_topic = take_topic_changes(&changes);
        const Change *first = of_topic.items;
        while (kept < old.count && str_compare(old.items[kept]->topic.name, first->topic) < 0)
            share_topic(next, old.items[kept++]);
        const TopicMetadata *before = NULL;
        if (kept < old.count && str_equal(old.items[kept]->topic.name, first->topic)) {
            old.items[kept]->is_superseded = true;
            before = &old.items[kept++]->topic;
        }

        PartitionArray partitions = merge_partitions(scratch, before, of_topic);
        if (!partitions.count)
            continue;
        SharedTopic *topic = pack_topic(first->topic, first->topic_id, partitions);
        ARRAY_PUSH(&next->by_name, topic);
        if (!uuid_is_zero(first->topic_id))
            ARRAY_PUSH(&built, topic);
    }
    while (kept < old.count)
        share_topic(next, old.items[kept++]);
    return built;
}

static void merge_id_index(Metadata *next, SharedTopicArray old, SharedTopicArray built)
{
    qsort(built.items, built.count, sizeof *built.items, compare_topic_ids);
    ARENA_ARRAY_RESERVE(&next->arena, &next->by_id, old.count + built.count);
    size_t added = 0;
    FOR_EACH (topic, old) {
        while (added < built.count && compare_topic_ids(&built.items[added], topic) < 0)
            ARRAY_PUSH(&next->by_id, built.items[added++]);
        if (!(*topic)->is_superseded)
            ARRAY_PUSH(&next->by_id, *topic);
    }
    while (added < built.count)
        ARRAY_PUSH(&next->by_id, built.items[added++]);
}

Metadata *metadata_updated(const Metadata *newest, const UpdateMetadataRequest *update, KafkaError *refusal)
{
    g_auto(Arena) scratch = {0};
    Metadata *next = metadata_new();
    next->controller_id = MAX(update->controller_id, NO_CONTROLLER);
    read_brokers(next, update);
    SharedTopicArray built = merge_topics(next, newest->by_name, sorted_changes(&scratch, update, refusal), &scratch);
    merge_id_index(next, newest->by_id, built);
    return next;
}
