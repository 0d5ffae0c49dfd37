/* operator.c - creates, grows, moves and deletes topics and asks for elections, with no regard for the weather. */
#include "tests/sim/cluster/world.h"

static ReplicaList random_replicas(void)
{
    static const int32_t sizes[] = {1, 2, 2, 3, 3, 3};
    ReplicaList replicas = {0};
    for (int32_t size = RANDOM_ITEM(sizes); replicas.count < size;)
        replica_list_add(&replicas, random_between(0, (int32_t)world.brokers.count - 1));
    return replicas;
}

static SimPartition *random_partition(void)
{
    return world.partitions.items[random_between(0, (int32_t)world.partitions.count - 1)];
}

static void add_partition(SimTopic *topic)
{
    SimPartition *partition = &topic->partitions.items[topic->partitions.count];
    partition->topic = topic;
    partition->index = (int32_t)topic->partitions.count++;
    partition->name = arena_printf(&history_arena, "%s-%d", topic->name.data, partition->index).data;
    partition->assignment.replicas = random_replicas();
    partition->ledger.may_elect_uncleanly = topic->allows_unclean;
    FOR_EACH (broker, world.brokers) {
        partition->replicas[broker->id].broker = broker;
        partition->replicas[broker->id].partition = partition;
        partition->replicas[broker->id].leader_epoch = NO_EPOCH;
    }
    ARRAY_PUSH(&world.partitions, partition);
    TRACE("operator: creates %s on [%s]", partition->name, replica_list_format(&partition->assignment.replicas).text);
    zookeeper_fire_watches(CHANGED_TOPIC(topic));
}

static void create_topic(SimPartition *unused G_GNUC_UNUSED)
{
    if (world.topics.count == MAX_TOPICS)
        return;
    SimTopic *topic = &world.topics.items[world.topics.count++];
    topic->name = arena_printf(&history_arena, "%c", 'a' + (int)(topic - world.topics.items));
    topic->allows_unclean = random_chance(15);
    topic->min_insync_replicas = random_between(1, 2);
    ARENA_ARRAY_RESERVE(&history_arena, &topic->partitions, MAX_PARTITIONS);
    add_partition(topic);
}

static void grow_topic(SimPartition *partition)
{
    SimTopic *topic = partition->topic;
    if (topic->stage != PRESENT || topic->partitions.count == MAX_PARTITIONS)
        return;
    topic->version++;
    add_partition(topic);
}

static void delete_topic(SimPartition *partition)
{
    if (partition->topic->stage != PRESENT || random_chance(50))
        return;
    TRACE("operator: deletes topic %s", partition->topic->name.data);
    partition->topic->stage = MARKED;
    zookeeper_fire_watches(CHANGED_DELETIONS);
}

static void request_reassignment(const SimPartition *partition, Int32Array replicas)
{
    ReassignablePartition *wish = HISTORY_NEW(ReassignablePartition, partition->index, replicas);
    ReassignableTopic *topic = HISTORY_NEW(ReassignableTopic, partition->topic->name, {wish, 1});
    term_call(NULL, API_ALTER_PARTITION_REASSIGNMENTS, 0,
              HISTORY_NEW(AlterPartitionReassignmentsRequest, .topics = {topic, 1}), NULL, NULL);
}

static void reassign_by_request(SimPartition *partition)
{
    ReplicaList target = random_replicas();
    TRACE("operator: asks to move %s to [%s]", partition->name, replica_list_format(&target).text);
    request_reassignment(partition, replica_list_to_array(&history_arena, &target));
}

static void cancel_reassignments(SimPartition *unused G_GNUC_UNUSED)
{
    FOR_EACH (partition, world.partitions)
        if ((*partition)->assignment.adding.count > 0) {
            TRACE("operator: cancels the move of %s", (*partition)->name);
            request_reassignment(*partition, (Int32Array){.is_null = true});
        }
}

static void reassign_by_znode(SimPartition *unused G_GNUC_UNUSED)
{
    if (world.reassignments_version != NO_ZNODE)
        return;
    ARENA_ARRAY_RESERVE(&history_arena, &world.reassignments, world.partitions.count);
    FOR_EACH (partition, world.partitions)
        if (random_chance(40)) {
            ReplicaList target = random_replicas();
            TRACE("operator: lists a move of %s to [%s]", (*partition)->name, replica_list_format(&target).text);
            ARRAY_PUSH(&world.reassignments,
                       (ZnodeReassignment){{(*partition)->topic->name, (*partition)->index}, target});
        }
    world.reassignments_version = 0;
    zookeeper_fire_watches(CHANGED_REASSIGNMENTS);
}

static void request_election(SimPartition *partition, bool is_unclean)
{
    TRACE("operator: asks for %s election in %s", is_unclean ? "an unclean" : "a preferred", partition->name);
    partition->ledger.may_elect_uncleanly |= is_unclean;
    ElectLeadersTopic *topic = HISTORY_NEW(ElectLeadersTopic, partition->topic->name, {&partition->index, 1});
    term_call(NULL, API_ELECT_LEADERS, 2,
              HISTORY_NEW(ElectLeadersRequest, is_unclean ? ELECTION_UNCLEAN : ELECTION_PREFERRED, {topic, 1}), NULL,
              NULL);
}

static void elect_by_request(SimPartition *partition)
{
    request_election(partition, random_chance(15));
}

void operator_decide(void)
{
    FOR_EACH (each, world.partitions) {
        SimPartition *partition = *each;
        if (partition->ledger.was_struck && partition->topic->stage != DELETED &&
            partition->state.leader == NO_LEADER) {
            history_count(OPERATOR_DECISIONS);
            request_election(partition, true);
        }
    }
}

static void elect_by_znode(SimPartition *partition)
{
    TRACE("operator: lists a preferred election in %s", partition->name);
    partition->has_election_request = true;
    zookeeper_fire_watches(CHANGED_PREFERRED_ELECTION);
}

static void balance(SimBroker *controller, void *unused G_GNUC_UNUSED)
{
    term_post(controller, (ControllerEvent){CONTROLLER_BALANCE_DUE});
}

static void elect_by_timer(SimPartition *unused G_GNUC_UNUSED)
{
    if (world.controller)
        broker_after(world.controller, 0, balance, NULL);
}

static void act(void *unused)
{
    static void (*const deeds[])(SimPartition *) = {
        create_topic,         grow_topic,        delete_topic,     reassign_by_request, reassign_by_request,
        cancel_reassignments, reassign_by_znode, elect_by_request, elect_by_znode,      elect_by_timer,
    };
    if (world.is_calm)
        return;
    SimPartition *partition = random_partition();
    RANDOM_ITEM(deeds)(partition);
    agenda_after(random_between(0, 1000), act, unused);
}

void operator_begin(void)
{
    create_topic(NULL);
    create_topic(NULL);
    act(NULL);
}
