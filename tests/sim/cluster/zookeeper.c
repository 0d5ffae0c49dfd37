/* zookeeper.c - sessions, watches and conditional writes, in the terms that the controller's machine uses. */
#include "tests/sim/cluster/world.h"

void zookeeper_fire_watches(unsigned changes)
{
    FOR_EACH (broker, world.brokers)
        if (zookeeper_has_session(broker) && (broker->term || changes & CHANGED_CONTROLLER)) {
            broker->fired_watches |= changes;
            broker_after(broker, network_delay_ms(), term_hear_watches, NULL);
        }
}

bool zookeeper_has_session(const SimBroker *broker)
{
    return broker->registration != 0 && broker->registration == broker->epoch;
}

void zookeeper_register(SimBroker *broker)
{
    broker->epoch = broker->registration = ++world.zxid;
    TRACE("zookeeper: broker %d registers, in broker epoch %d", broker->id, (int)broker->epoch);
    zookeeper_fire_watches(CHANGED_BROKERS);
    broker->fired_watches = CHANGED_CONTROLLER;
    broker_after(broker, network_delay_ms(), term_hear_watches, NULL);
}

void zookeeper_delete_controller(void)
{
    TRACE("zookeeper: /controller is deleted");
    world.controller = NULL;
    zookeeper_fire_watches(CHANGED_CONTROLLER);
}

void zookeeper_end_session(SimBroker *broker)
{
    TRACE("zookeeper: the session of broker %d ends", broker->id);
    broker->registration = 0;
    if (world.controller == broker)
        zookeeper_delete_controller();
    zookeeper_fire_watches(CHANGED_BROKERS);
}

SimTopic *zookeeper_topic(Str name)
{
    FOR_EACH (topic, world.topics)
        if (str_equal(topic->name, name))
            return topic;
    history_fail("the controller speaks of topic %.*s, which never existed", STR_ARGS(name));
}

SimPartition *zookeeper_partition(Str topic, int32_t index)
{
    return &zookeeper_topic(topic)->partitions.items[index];
}

bool zookeeper_set_state(SimPartition *partition, PartitionState *state)
{
    if (partition->topic->stage == DELETED || state->partition_epoch != partition->state.partition_epoch)
        return false;
    state->partition_epoch += partition->has_state;
    if (!partition->has_state)
        partition->state_czxid = ++world.zxid;
    TRACE("zookeeper: %s has " STATE_FORMAT, partition->name, STATE_ARGS(state));
    check_new_state(partition, state);
    partition->state = *state;
    partition->has_state = partition->has_changed = true;
    return true;
}

static TopicFact read_topic(const SimTopic *topic)
{
    if (topic->stage == DELETED)
        return (TopicFact){topic->name, TOPIC_GONE};
    TopicFact fact = {topic->name, TOPIC_PRESENT, .version = topic->version, .content.id = topic->id};
    fact.spare_id = (Uuid){{1 + topic - world.topics.items, world.controller_epoch}};
    ARENA_ARRAY_RESERVE(&history_arena, &fact.content.partitions, topic->partitions.count);
    FOR_EACH (partition, topic->partitions)
        ARRAY_PUSH(&fact.content.partitions, partition->assignment);
    return fact;
}

static void read_topics(unsigned changes, Observation *seen)
{
    ARENA_ARRAY_RESERVE(&history_arena, &seen->topics, MAX_TOPICS);
    ARENA_ARRAY_RESERVE(&history_arena, &seen->deletions, MAX_TOPICS);
    FOR_EACH (topic, world.topics) {
        if (changes & (CHANGED_TOPIC(topic) | CHANGED_DELETIONS | CHANGED_REASSIGNMENTS))
            ARRAY_PUSH(&seen->topics, read_topic(topic));
        if (topic->stage == MARKED && changes & CHANGED_DELETIONS)
            ARRAY_PUSH(&seen->deletions, topic->name);
    }
}

static const BrokerInfoArray *read_brokers(void)
{
    BrokerInfoArray *brokers = ARENA_NEW(&history_arena, BrokerInfoArray);
    ARENA_ARRAY_RESERVE(&history_arena, brokers, MAX_BROKERS);
    FOR_EACH (broker, world.brokers)
        if (broker->registration)
            ARRAY_PUSH(brokers, (BrokerInfo){broker->id, broker->registration});
    return brokers;
}

static bool take_notice(bool *notice, bool is_read, bool deletes)
{
    bool is_taken = *notice && is_read;
    *notice &= !(is_taken && deletes);
    return is_taken;
}

static void read_notices(unsigned changes, bool deletes, Observation *seen)
{
    ARENA_ARRAY_RESERVE(&history_arena, &seen->isr_changes, world.partitions.count);
    ARENA_ARRAY_RESERVE(&history_arena, &seen->preferred_elections, world.partitions.count);
    ARENA_ARRAY_RESERVE(&history_arena, &seen->log_dir_failures, MAX_BROKERS);
    FOR_EACH (partition, world.partitions) {
        TopicPartition name = {(*partition)->topic->name, (*partition)->index};
        if (take_notice(&(*partition)->has_isr_notice, changes & CHANGED_ISRS, deletes))
            ARRAY_PUSH(&seen->isr_changes, name);
        if (take_notice(&(*partition)->has_election_request, changes & CHANGED_PREFERRED_ELECTION, deletes))
            ARRAY_PUSH(&seen->preferred_elections, name);
    }
    FOR_EACH (broker, world.brokers)
        if (take_notice(&broker->has_log_dir_notice, changes & CHANGED_LOG_DIRS, deletes))
            ARRAY_PUSH(&seen->log_dir_failures, broker->id);
}

const Observation *zookeeper_observe(unsigned changes, bool deletes_notices)
{
    Observation *seen = HISTORY_NEW(Observation, .has_config_changed = changes & CHANGED_CONFIGS);
    read_topics(changes, seen);
    read_notices(changes, deletes_notices, seen);
    if (changes & (CHANGED_BROKERS | CHANGED_REASSIGNMENTS))
        seen->brokers = read_brokers();
    if (changes & CHANGED_REASSIGNMENTS) {
        seen->reassignments = arena_copy(&history_arena, &world.reassignments, sizeof world.reassignments);
        seen->reassignments_version = world.reassignments_version;
    }
    return seen;
}

static OperationOutcome perform_on_state(Operation *operation)
{
    SimPartition *partition = zookeeper_partition(operation->name.topic, operation->name.partition);
    bool may_write = operation->kind == (partition->has_state ? OPERATION_SET_STATE : OPERATION_CREATE_STATE);
    if (may_write && zookeeper_set_state(partition, &operation->state))
        return OUTCOME_DONE;
    if (!partition->has_state || partition->topic->stage == DELETED)
        return OUTCOME_MISSING;
    operation->state = partition->state;
    return OUTCOME_FOUND;
}

static void assign(SimPartition *partition, const Assignment *assignment)
{
    const ReplicaList *were_added = &partition->assignment.adding;
    if (were_added->count > 0 && assignment->adding.count == 0 &&
        replica_list_covers(&assignment->replicas, were_added))
        history_count(REASSIGNMENTS_FINISHED);
    TRACE("zookeeper: %s has replicas [%s], adding [%s], removing [%s]", partition->name,
          replica_list_format(&assignment->replicas).text, replica_list_format(&assignment->adding).text,
          replica_list_format(&assignment->removing).text);
    partition->assignment = *assignment;
    partition->has_changed = true;
    if (partition->ledger.was_struck)
        check_forgive(partition); /* The operator may have dropped the only replica that had some records. */
}

static OperationOutcome set_topic(SimTopic *topic, TopicFact *fact)
{
    if (topic->stage == DELETED || fact->version != topic->version) {
        *fact = read_topic(topic);
        return OUTCOME_FOUND;
    }
    REQUIRE(fact->content.partitions.count == topic->partitions.count, "topic %s lost partitions", topic->name.data);
    REQUIRE(uuid_is_zero(topic->id) || uuid_equal(topic->id, fact->content.id), "topic %s lost its id",
            topic->name.data);
    FOR_EACH (partition, topic->partitions)
        assign(partition, &fact->content.partitions.items[partition->index]);
    topic->id = fact->content.id;
    fact->version = ++topic->version;
    zookeeper_fire_watches(CHANGED_TOPIC(topic));
    return OUTCOME_DONE;
}

static OperationOutcome delete_topic(SimTopic *topic)
{
    REQUIRE(topic->stage == MARKED, "topic %s was deleted, but not marked", topic->name.data);
    TRACE("zookeeper: topic %s is deleted", topic->name.data);
    history_count(TOPICS_DELETED);
    topic->stage = DELETED;
    FOR_EACH (partition, topic->partitions)
        partition->has_changed = true;
    zookeeper_fire_watches(CHANGED_TOPIC(topic) | CHANGED_DELETIONS);
    return OUTCOME_DONE;
}

static OperationOutcome set_reassignments(const Operation *operation)
{
    if (operation->version != world.reassignments_version)
        return OUTCOME_FOUND;
    ARENA_ARRAY_RESERVE(&history_arena, &world.reassignments, operation->reassignments.count);
    FOR_EACH (entry, operation->reassignments)
        ARRAY_PUSH(&world.reassignments, *entry)->name.topic = zookeeper_topic(entry->name.topic)->name;
    world.reassignments_version = world.reassignments.count > 0 ? operation->version + 1 : NO_ZNODE;
    zookeeper_fire_watches(CHANGED_REASSIGNMENTS);
    return OUTCOME_DONE;
}

void zookeeper_perform(Operation *operation)
{
    Str topic = operation->name.topic;
    switch (operation->kind) {
    case OPERATION_READ_STATE:
    case OPERATION_CREATE_STATE:
    case OPERATION_SET_STATE:
        operation->outcome = perform_on_state(operation);
        break;
    case OPERATION_READ_UNCLEAN_SETTING:
        operation->outcome = zookeeper_topic(topic)->allows_unclean ? OUTCOME_DONE : OUTCOME_FAILED;
        break;
    case OPERATION_SET_TOPIC:
        operation->outcome = set_topic(zookeeper_topic(topic), operation->topic);
        break;
    case OPERATION_DELETE_TOPIC:
        operation->outcome = delete_topic(zookeeper_topic(topic));
        break;
    case OPERATION_DISCARD_MARKER:
        history_fail("the request to delete topic %.*s was discarded", STR_ARGS(topic));
    case OPERATION_SET_REASSIGNMENTS:
        operation->outcome = set_reassignments(operation);
        break;
    }
}
