/* chores.c - deletions and reassignments that do not end, and throttles that have outlived theirs. */
#include <inttypes.h>

#include "config/log_config.h"
#include "tools/doctor/doctor.h"
#include "zk/paths.h"
#include "zk/topic_znodes.h"

static void add_absent(const Examination *exam, const ReplicaList *replicas, ReplicaList *absent)
{
    FOR_EACH (id, *replicas)
        if (!cluster_state_broker(&exam->state, *id))
            replica_list_add(absent, *id);
}

static void examine_deletion(Examination *exam, const ZkNode *marker)
{
    Str topic = zk_path_below(marker->path, ZK_DELETE_TOPICS);
    ReplicaList absent = {0};
    bool is_moving = false;
    FOR_EACH (partition, exam->state.partitions) {
        if (str_equal(partition->name.topic, topic)) {
            add_absent(exam, &partition->replicas, &absent);
            is_moving |= partition->adding.count > 0;
        }
    }
    const char *cause = "nothing that ZooKeeper shows";
    const char *remedy = "The controller's log says what it waits for. A replica in a failed log directory holds a "
                         "deletion up until that is repaired.";
    if (absent.count > 0) {
        cause = SAY(exam, "the replicas of broker %s, which is down", replica_list_format(&absent).text);
        remedy = "Start that broker. If it is gone for good, start one with its broker.id and empty directories.";
    } else if (is_moving) {
        cause = "a reassignment of its partitions";
        remedy = "Let that finish, or end it with kafka-reassign-partitions.sh --cancel.";
    } else if (wall_ms() - marker->stat.created_ms < exam->stuck_after_ms) {
        return;
    }
    doctor_find(exam, (Finding){"stuck-deletion", marker->path,
                                SAY(exam, "The deletion of %.*s waits for %s.", STR_ARGS(topic), cause), remedy});
}

/* NULL if the broker has not said, or a stalled directory keeps some sizes to itself. */
static const DescribeLogDirsResponse *sizes_on(const Examination *exam, int32_t broker_id)
{
    FOR_EACH (patient, exam->patients) {
        if (patient->peer->id != broker_id || !patient->disks)
            continue;
        FOR_EACH (directory, patient->disks->results)
            if (directory->error_code == KAFKA_REQUEST_TIMED_OUT)
                return NULL;
        return patient->disks;
    }
    return NULL;
}

static int64_t replica_bytes(const DescribeLogDirsResponse *sizes, TopicPartition name)
{
    FOR_EACH (directory, sizes->results)
        FOR_EACH (topic, directory->topics)
            for (size_t i = 0; i < topic->partitions.count && str_equal(topic->name, name.topic); i++)
                if (topic->partitions.items[i].partition_index == name.partition)
                    return topic->partitions.items[i].partition_size;
    return 0;
}

/* A broker copies some partitions while others wait, so it has stopped only if none of its new replicas grows.
 * Under a throttle, it also pauses after each fetch. */
static void examine_arrivals(Examination *exam, int32_t broker_id)
{
    const DescribeLogDirsResponse *sizes = sizes_on(exam, broker_id);
    Tally arriving = {0};
    int64_t bytes = 0;
    FOR_EACH (partition, exam->state.partitions) {
        if (replica_list_contains(&partition->adding, broker_id) &&
            !replica_list_contains(&partition->isr, broker_id)) {
            tally_add_partition(exam, &arriving, partition->name);
            bytes += sizes ? replica_bytes(sizes, partition->name) : 0;
        }
    }
    if (arriving.count == 0)
        return;
    if (!cluster_state_broker(&exam->state, broker_id))
        doctor_find(
            exam, (Finding){"stuck-reassignment", SAY(exam, "%d", broker_id),
                            SAY(exam, "The reassignment of %s waits for broker %d, which is down.",
                                tally_text(exam, &arriving), broker_id),
                            "Start that broker, or end the reassignment with kafka-reassign-partitions.sh --cancel."});
    else if (sizes)
        doctor_find(exam,
                    (Finding){"stuck-reassignment", SAY(exam, "%d %zu %" PRId64, broker_id, arriving.count, bytes),
                              SAY(exam, "Broker %d has copied nothing of %s during this examination.", broker_id,
                                  tally_text(exam, &arriving)),
                              "Look at its log and its disk. To raise a throttle, run kafka-reassign-partitions.sh "
                              "--execute --additional with a higher --throttle.",
                              .needs_patience = true});
}

/* Before Kafka 2.4 a topic's znode does not say which replicas are new, and only the request does. */
static bool apply_requested_moves(Examination *exam, bool *has_request, GError **error)
{
    ZkNode node;
    ZnodeReassignments moves = {0};
    ZkStatus status = zk_get(approach_zookeeper(exam->approach), &exam->arena, ZK_REASSIGNMENT, &node);
    if (!(*has_request = status != ZK_NO_NODE))
        return true;
    if (!zk_check(status, "read", ZK_REASSIGNMENT, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (!znode_decode_reassignments(&exam->arena, node.data, &moves, &cause)) {
        doctor_find(exam, (Finding){"stuck-reassignment", ZK_REASSIGNMENT,
                                    SAY(exam, "%s is malformed, and no other reassignment can be written there: %s.",
                                        ZK_REASSIGNMENT, cause->message),
                                    "zookeeper-shell.sh ADDRESS delete " ZK_REASSIGNMENT});
        return true;
    }
    qsort(moves.items, moves.count, sizeof *moves.items, topic_partition_compare);
    FOR_EACH (partition, exam->state.partitions) {
        const ZnodeReassignment *move =
            bsearch(&partition->name, moves.items, moves.count, sizeof *moves.items, topic_partition_compare);
        if (move)
            partition->adding = replica_list_minus(&move->replicas, &partition->isr);
    }
    return true;
}

/* The reassignment tool lists partitions. A "*" is somebody's standing wish. */
static bool lists_throttled_partitions(const Properties *config)
{
    return strchr(properties_get(config, LEADER_THROTTLED_REPLICAS) ?: "", ':') ||
           strchr(properties_get(config, FOLLOWER_THROTTLED_REPLICAS) ?: "", ':');
}

static void find_forgotten_throttles(Examination *exam)
{
    Tally throttled = {0};
    FOR_EACH (topic, exam->state.topics)
        if (lists_throttled_partitions(topic->config))
            tally_add(exam, &throttled, SAY(exam, "%.*s", STR_ARGS(topic->name)));
    if (throttled.count > 0)
        doctor_find(
            exam,
            (Finding){
                "forgotten-throttle", "",
                SAY(exam,
                    "No reassignment is under way, but replication is still throttled for %s. A replica that falls "
                    "behind will catch up slowly.",
                    tally_text(exam, &throttled)),
                "Run kafka-reassign-partitions.sh --verify with the reassignment's file, which removes the throttle."});
}

bool examine_chores(Examination *exam, GError **error)
{
    bool has_request;
    if (!apply_requested_moves(exam, &has_request, error))
        return false;
    FOR_EACH (marker, exam->deletions)
        examine_deletion(exam, marker);

    g_autoptr(GHashTable) destinations = g_hash_table_new(NULL, NULL);
    FOR_EACH (partition, exam->state.partitions)
        FOR_EACH (id, partition->adding)
            if (g_hash_table_add(destinations, GINT_TO_POINTER(*id)))
                examine_arrivals(exam, *id);
    if (!has_request && g_hash_table_size(destinations) == 0)
        find_forgotten_throttles(exam);
    return true;
}
