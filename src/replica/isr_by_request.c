#include "replica/isr_transport.h"

#include "base/logging.h"
#include "replica/partition.h"

enum { LAST_VERSION_WITH_NAMES = 1 };

static int by_partition(const void *a, const void *b)
{
    TopicPartition one = partition_name(((const IsrProposal *)a)->partition);
    TopicPartition other = partition_name(((const IsrProposal *)b)->partition);
    int order = str_compare(one.topic, other.topic);
    return order ? order : one.partition - other.partition;
}

static AlterPartitionChange describe_change(Arena *arena, const IsrProposal *proposal)
{
    const PartitionState *state = &proposal->state;
    AlterPartitionChange change = {.partition_index = partition_name(proposal->partition).partition,
                                   .leader_epoch = state->leader_epoch,
                                   .new_isr = replica_list_to_array(arena, &state->isr),
                                   .partition_epoch = state->partition_epoch};
    ARENA_ARRAY_RESERVE(arena, &change.new_isr_with_epochs, state->isr.count);
    FOR_EACH (id, state->isr)
        ARRAY_PUSH(&change.new_isr_with_epochs, (AlterPartitionMember){*id, NO_BROKER_EPOCH});
    return change;
}

static AlterPartitionTopicArray describe_changes(Arena *arena, IsrProposals sorted)
{
    AlterPartitionTopicArray topics;
    ARENA_ARRAY_RESERVE(arena, &topics, sorted.count);
    AlterPartitionChange *changes = ARENA_NEW_ARRAY(arena, AlterPartitionChange, sorted.count);
    AlterPartitionTopic *topic = NULL;
    FOR_EACH (proposal, sorted) {
        Str name = partition_name(proposal->partition).topic;
        if (!topic || !str_equal(topic->topic_name, name))
            topic = ARRAY_PUSH(&topics,
                               (AlterPartitionTopic){name, proposal->topic_id, {&changes[proposal - sorted.items]}});
        ARRAY_PUSH(&topic->partitions, describe_change(arena, proposal));
    }
    return topics;
}

static void take_answers(const AlterPartitionTopicResult *topic, IsrProposals proposals)
{
    FOR_EACH (proposal, proposals) {
        TopicPartition name = partition_name(proposal->partition);
        if (topic->topic_name.data ? !str_equal(topic->topic_name, name.topic)
                                   : !uuid_equal(topic->topic_id, proposal->topic_id))
            continue;
        FOR_EACH (result, topic->partitions) {
            if (result->partition_index == name.partition) {
                proposal->answer = result->error_code;
                proposal->new_partition_epoch = result->partition_epoch;
            }
        }
    }
}

void isr_propose_by_request(const ReplicasOptions *options, ControllerLink *link, IsrProposals proposals)
{
    g_auto(Arena) arena = {0};
    qsort(proposals.items, proposals.count, sizeof *proposals.items, by_partition);
    AlterPartitionRequest request = {options->broker_id, *options->broker_epoch, describe_changes(&arena, proposals)};
    ControllerCall call = {.api_key = API_ALTER_PARTITION,
                           .version = options->config->ibp->alter_partition,
                           .negotiate = true,
                           .request = &request,
                           .deadline_ms = deadline_after(options->config->controller_socket_timeout_ms)};
    FOR_EACH (proposal, proposals)
        if (uuid_is_zero(proposal->topic_id))
            call.version = MIN(call.version, LAST_VERSION_WITH_NAMES);

    g_autoptr(GError) error = NULL;
    const AlterPartitionResponse *response = controller_link_call(link, &call, &arena, &error);
    if (response && response->error_code == KAFKA_NONE) {
        FOR_EACH (topic, response->topics)
            take_answers(topic, proposals);
    } else if (!g_error_matches(error, ODRADEK_ERROR, ERROR_CANCELLED)) {
        LOG_LIMITED(LEVEL_INFO, "%zu ISR changes must wait for the controller: %s", proposals.count,
                    response ? kafka_error_name(response->error_code) : error->message);
    }
}
