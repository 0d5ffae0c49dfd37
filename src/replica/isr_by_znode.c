#include "replica/isr_transport.h"

#include "base/logging.h"
#include "replica/partition.h"
#include "zk/paths.h"
#include "zk/topics.h"
#include "zk/writes.h"

/* An attempt that runs out of time is simply made again, so this only bounds how long a stop can take. */
enum { ATTEMPT_MS = 2000 };

static KafkaError answer_for(ZkStatus status)
{
    switch (status) {
    case ZK_OK:
        return KAFKA_NONE;
    case ZK_BAD_VERSION:
        return KAFKA_INVALID_UPDATE_VERSION;
    case ZK_NO_NODE:
        return KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
    default:
        LOG_LIMITED(LEVEL_WARN, "An ISR change must wait for ZooKeeper: %s", zk_status_text(status));
        return KAFKA_REQUEST_TIMED_OUT;
    }
}

static ZkWriteArray describe_writes(Arena *arena, IsrProposals proposals)
{
    ZkWriteArray writes;
    ARENA_ARRAY_RESERVE(arena, &writes, proposals.count);
    FOR_EACH (proposal, proposals) {
        TopicPartition name = partition_name(proposal->partition);
        ARRAY_PUSH(&writes, (ZkWrite){.kind = ZK_SET,
                                      .path = zk_partition_state_path(arena, name.topic, name.partition),
                                      .data = znode_encode_partition_state(arena, &proposal->state),
                                      .version = proposal->state.partition_epoch});
    }
    return writes;
}

void isr_propose_by_znode(const ReplicasOptions *options, IsrProposals proposals)
{
    g_auto(Arena) arena = {0};
    Zk zk = zk_of(options->zookeeper);
    ZkWriteArray writes = describe_writes(&arena, proposals);
    ZkStatus status = zk_write_many(zk_within(zk, ATTEMPT_MS), writes);

    TopicPartitionArray changed;
    ARENA_ARRAY_RESERVE(&arena, &changed, proposals.count);
    for (size_t i = 0; i < proposals.count && !zk_is_interruption(status); i++) {
        IsrProposal *proposal = &proposals.items[i];
        TopicPartition name = partition_name(proposal->partition);
        status = writes.items[i].status;
        proposal->new_partition_epoch = writes.items[i].new_version;
        if (status == ZK_BAD_VERSION) {
            /* This call recognises the work of an earlier attempt whose answer was lost. */
            PartitionState state = proposal->state;
            status = zk_write_partition_state(zk_within(zk, ATTEMPT_MS), name, &state);
            proposal->new_partition_epoch = state.partition_epoch;
        }
        proposal->answer = answer_for(status);
        if (status == ZK_OK)
            ARRAY_PUSH(&changed, name);
    }

    /* The controller learns of a change only from the notice, so none counts as done until that is posted. */
    if (changed.count > 0 && zk_post_isr_change(zk_within(zk, ATTEMPT_MS), changed) != ZK_OK)
        FOR_EACH (proposal, proposals)
            proposal->answer = KAFKA_REQUEST_TIMED_OUT;
}
