#include "http/cluster_survey.h"

PartitionCondition partition_condition(const Metadata *metadata, const PartitionMetadata *partition)
{
    if (!metadata_broker(metadata, partition->leader))
        return PARTITION_OFFLINE;
    return partition->isr_count < partition->replica_count ? PARTITION_UNDER_REPLICATED : PARTITION_SOUND;
}

static BrokerShare *share_of(GArray *shares, int32_t id)
{
    guint at = 0;
    while (at < shares->len && g_array_index(shares, BrokerShare, at).id < id)
        at++;
    if (at == shares->len || g_array_index(shares, BrokerShare, at).id != id)
        g_array_insert_vals(shares, at, &(BrokerShare){id}, 1);
    return &g_array_index(shares, BrokerShare, at);
}

ClusterSurvey cluster_survey(const Metadata *metadata, Arena *arena)
{
    ClusterSurvey survey = {0};
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(BrokerShare));
    BrokerInfoArray live = metadata_brokers(metadata);
    FOR_EACH (broker, live)
        share_of(shares, broker->id);
    TopicMetadataArray topics = metadata_topics(metadata);
    FOR_EACH (topic, topics) {
        FOR_EACH (partition, (*topic)->partitions) {
            PartitionCondition condition = partition_condition(metadata, partition);
            Int32Array replicas = partition_metadata_replicas(partition);
            survey.partition_count++;
            survey.by_condition[condition]++;
            FOR_EACH (id, replicas)
                share_of(shares, *id)->replicas++;
            if (condition != PARTITION_OFFLINE) {
                share_of(shares, partition->leader)->leads++;
                survey.misled_count += replicas.count > 0 && partition->leader != replicas.items[0];
            }
        }
    }
    survey.brokers.items = arena_copy(arena, shares->data, shares->len * sizeof(BrokerShare));
    survey.brokers.count = shares->len;
    return survey;
}
