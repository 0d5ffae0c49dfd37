#include "tools/console/membership.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/logging.h"

enum {
    LOOKUP_TIMEOUT_MS = 5000,
    COMMIT_PATIENCE_MS = 10000,
    JOIN_PATIENCE_MS = 15000,
    DEFAULT_COMMIT_INTERVAL_MS = 5000,
};

typedef rd_kafka_topic_partition_list_t PartitionList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PartitionList, rd_kafka_topic_partition_list_destroy)

#define FOR_EACH_PARTITION(item, list) \
    for (rd_kafka_topic_partition_t *item = (list)->elems; item < (list)->elems + (list)->cnt; item++)

struct Membership {
    Client *client;
    char *group;
    OldGroup *old_group; /* or NULL */
    GError *failure;     /* to read its offsets */
    bool commits;
    int64_t commit_interval_ms, next_commit_ms;
    int64_t start_offset;     /* where the group has no offset; RD_KAFKA_OFFSET_INVALID if that is an error */
    int64_t join_deadline_ms; /* when to tell that joining takes long */

    PartitionList *positions;           /* of each assigned partition, the next offset to print */
    rd_kafka_topic_partition_t *latest; /* in `positions`, or NULL; records come in runs */
};

/* Flushes the output, since only what it holds may be committed. */
static bool has_offsets_to_commit(const Membership *membership)
{
    return membership->commits && membership->positions->cnt > 0 && fflush(stdout) == 0 && !ferror(stdout);
}

static rd_kafka_resp_err_t commit_to_zookeeper(const Membership *membership)
{
    g_autoptr(GError) error = NULL;
    if (old_group_commit(membership->old_group, membership->positions, &error))
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    LOG_WARN("%s", error->message);
    return RD_KAFKA_RESP_ERR__FAIL;
}

/* librdkafka's own wait lasts a whole session timeout if the coordinator is gone. */
static rd_kafka_resp_err_t commit_and_wait(const Membership *membership)
{
    if (!has_offsets_to_commit(membership))
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    if (membership->old_group)
        return commit_to_zookeeper(membership);
    rd_kafka_t *handle = membership->client->handle;
    g_autoptr(rd_kafka_queue_t) answers = rd_kafka_queue_new(handle);
    rd_kafka_resp_err_t result = rd_kafka_commit_queue(handle, membership->positions, answers, NULL, NULL);
    if (result)
        return result;
    g_autoptr(rd_kafka_event_t) answer = rd_kafka_queue_poll(answers, COMMIT_PATIENCE_MS);
    result = answer ? rd_kafka_event_error(answer) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    return result == RD_KAFKA_RESP_ERR__NO_OFFSET ? RD_KAFKA_RESP_ERR_NO_ERROR : result;
}

static void warn_of_failed_commit(G_GNUC_UNUSED rd_kafka_t *handle, rd_kafka_resp_err_t result,
                                  G_GNUC_UNUSED PartitionList *offsets, G_GNUC_UNUSED void *client)
{
    if (result && result != RD_KAFKA_RESP_ERR__NO_OFFSET)
        LOG_WARN("The offsets were not committed: %s", rd_kafka_err2str(result));
}

static bool read_committed(Membership *membership, PartitionList *partitions)
{
    if (!membership->old_group)
        return membership->commits && !rd_kafka_committed(membership->client->handle, partitions, LOOKUP_TIMEOUT_MS);
    if (!membership->failure && old_group_read(membership->old_group, partitions, &membership->failure))
        return true;
    /* Starting anywhere else would skip or repeat records. */
    while (partitions->cnt > 0)
        rd_kafka_topic_partition_list_del_by_idx(partitions, partitions->cnt - 1);
    return false;
}

/* librdkafka would find the starting offsets too, but would not tell them. It still finds those that this cannot. */
static void find_starts(Membership *membership, PartitionList *partitions)
{
    rd_kafka_t *handle = membership->client->handle;
    if (partitions->cnt == 0 || !read_committed(membership, partitions))
        return;
    g_autoptr(PartitionList) fresh = rd_kafka_topic_partition_list_new(0);
    FOR_EACH_PARTITION (partition, partitions)
        if (!partition->err && partition->offset < 0 && membership->start_offset != RD_KAFKA_OFFSET_INVALID)
            rd_kafka_topic_partition_list_add(fresh, partition->topic, partition->partition)->offset =
                membership->start_offset;
    if (fresh->cnt == 0 || rd_kafka_offsets_for_times(handle, fresh, LOOKUP_TIMEOUT_MS))
        return;
    FOR_EACH_PARTITION (found, fresh)
        if (!found->err)
            rd_kafka_topic_partition_list_find(partitions, found->topic, found->partition)->offset = found->offset;
}

static void take_up(Membership *membership, PartitionList *partitions)
{
    membership->join_deadline_ms = NO_DEADLINE;
    find_starts(membership, partitions);
    FOR_EACH_PARTITION (partition, partitions)
        rd_kafka_topic_partition_list_add(membership->positions, partition->topic, partition->partition)->offset =
            partition->offset;
}

static void hand_over(Membership *membership, const PartitionList *partitions)
{
    if (!rd_kafka_assignment_lost(membership->client->handle))
        commit_and_wait(membership); /* a failure reaches warn_of_failed_commit() */
    FOR_EACH_PARTITION (partition, partitions)
        rd_kafka_topic_partition_list_del(membership->positions, partition->topic, partition->partition);
}

static void rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event, PartitionList *partitions, void *client)
{
    Membership *membership = ((Client *)client)->owner;
    bool gains = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    membership->latest = NULL;
    if (gains)
        take_up(membership, partitions);
    else
        hand_over(membership, partitions);

    if (g_strcmp0(rd_kafka_rebalance_protocol(handle), "COOPERATIVE") != 0)
        rd_kafka_assign(handle, gains ? partitions : NULL);
    else
        rd_kafka_error_destroy(gains ? rd_kafka_incremental_assign(handle, partitions)
                                     : rd_kafka_incremental_unassign(handle, partitions));
}

Membership *membership_new(Client *client, OldGroup *old_group, Properties *settings, rd_kafka_conf_t *configuration,
                           GError **error)
{
    int64_t interval_ms = DEFAULT_COMMIT_INTERVAL_MS;
    if (!settings_get_number(settings, "auto.commit.interval.ms", &interval_ms, error))
        return NULL;
    const char *reset = properties_get(settings, "auto.offset.reset");
    Membership *membership = g_new(Membership, 1);
    *membership = (Membership){
        .client = client,
        .group = g_strdup(properties_get(settings, "group.id")),
        .old_group = old_group,
        .commits = settings_take_switch(settings, "enable.auto.commit", true),
        .commit_interval_ms = interval_ms,
        .next_commit_ms = deadline_after(interval_ms),
        .start_offset = g_str_equal(reset, "earliest") ? RD_KAFKA_OFFSET_BEGINNING
                        : g_str_equal(reset, "latest") ? RD_KAFKA_OFFSET_END
                                                       : RD_KAFKA_OFFSET_INVALID,
        .join_deadline_ms = NO_DEADLINE,
        .positions = rd_kafka_topic_partition_list_new(0),
    };
    client->owner = membership;
    rd_kafka_conf_set_rebalance_cb(configuration, rebalance);
    rd_kafka_conf_set_offset_commit_cb(configuration, warn_of_failed_commit);
    return membership;
}

void membership_free(Membership *membership)
{
    rd_kafka_topic_partition_list_destroy(membership->positions);
    g_clear_error(&membership->failure);
    g_free(membership->group);
    g_free(membership);
}

bool membership_subscribe(Membership *membership, const char *const *topics, GError **error)
{
    g_autoptr(PartitionList) subscription = rd_kafka_topic_partition_list_new(0);
    for (; *topics; topics++)
        rd_kafka_topic_partition_list_add(subscription, *topics, RD_KAFKA_PARTITION_UA);
    membership->join_deadline_ms = deadline_after(JOIN_PATIENCE_MS);
    rd_kafka_resp_err_t result = rd_kafka_subscribe(membership->client->handle, subscription);
    return !result ||
           fail(error, ERROR_CONFIG, CAUSE("Cannot join the group %s: %s", membership->group, rd_kafka_err2str(result)),
                NO_REMEDY);
}

rd_kafka_message_t *membership_poll(Membership *membership, int timeout_ms)
{
    return rd_kafka_consumer_poll(membership->client->handle, timeout_ms);
}

void membership_pass(Membership *membership, const rd_kafka_message_t *record)
{
    const char *topic = rd_kafka_topic_name(record->rkt);
    const rd_kafka_topic_partition_t *latest = membership->latest;
    if (!latest || latest->partition != record->partition || !g_str_equal(latest->topic, topic))
        membership->latest = rd_kafka_topic_partition_list_find(membership->positions, topic, record->partition);
    if (membership->latest)
        membership->latest->offset = record->offset + 1;
}

bool membership_tend(Membership *membership, GError **error)
{
    if (membership->failure) {
        g_propagate_error(error, g_steal_pointer(&membership->failure));
        return false;
    }
    int64_t now_ms = monotonic_ms();
    if (now_ms >= membership->next_commit_ms) {
        membership->next_commit_ms = deadline_after(membership->commit_interval_ms);
        if (membership->old_group)
            commit_and_wait(membership);
        else if (has_offsets_to_commit(membership))
            rd_kafka_commit(membership->client->handle, membership->positions, true);
    }
    if (now_ms >= membership->join_deadline_ms) {
        membership->join_deadline_ms = NO_DEADLINE;
        LOG_WARN("Still waiting to join the group %s. It may be waiting for a member that has gone, or the cluster may "
                 "have fewer brokers than offsets.topic.replication.factor.",
                 membership->group);
    }
    return true;
}

bool membership_leave(Membership *membership)
{
    rd_kafka_resp_err_t result = commit_and_wait(membership);
    membership->commits = false;
    if (result)
        LOG_ERROR("The offsets of the group %s were not committed (%s), so its next consumer may repeat records.",
                  membership->group, rd_kafka_err2str(result));
    if (result != RD_KAFKA_RESP_ERR__TIMED_OUT)
        rd_kafka_consumer_close(membership->client->handle);
    return !result;
}
