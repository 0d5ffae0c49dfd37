#include "api/auto_create.h"

#include "base/logging.h"
#include "protocol/topic.h"

static void set_number(Properties *overrides, const char *name, int32_t number)
{
    g_autofree char *text = g_strdup_printf("%d", number);
    properties_set(overrides, name, text);
}

/* A coordinator on any broker of the cluster, now or later, relies on the settings of the internal topics. */
static NewTopic plan(const BrokerConfig *config, Str name, Properties *overrides)
{
    if (str_equal(name, STR(OFFSETS_TOPIC))) {
        properties_set(overrides, "cleanup.policy", "compact");
        properties_set(overrides, "compression.type", "producer");
        set_number(overrides, "segment.bytes", config->offsets_topic_segment_bytes);
        return (NewTopic){name, config->offsets_topic_num_partitions, config->offsets_topic_replication_factor,
                          .config = overrides};
    }
    if (str_equal(name, STR(TRANSACTION_STATE_TOPIC))) {
        properties_set(overrides, "cleanup.policy", "compact");
        properties_set(overrides, "compression.type", "uncompressed");
        properties_set(overrides, "unclean.leader.election.enable", "false");
        set_number(overrides, "min.insync.replicas", config->transaction_state_log_min_isr);
        set_number(overrides, "segment.bytes", config->transaction_state_log_segment_bytes);
        return (NewTopic){name, config->transaction_state_log_num_partitions,
                          config->transaction_state_log_replication_factor, .config = overrides};
    }
    return (NewTopic){name, config->num_partitions, config->default_replication_factor};
}

KafkaError auto_create_topic(TopicEditor *editor, const BrokerConfig *config, Str name)
{
    if (!zk_session_is_connected(editor->zk.session))
        return KAFKA_LEADER_NOT_AVAILABLE;

    g_autoptr(Properties) overrides = properties_new();
    NewTopic topic = plan(config, name, overrides);
    Refusal refusal = topic_create(editor, &topic);
    if (refusal.code == KAFKA_NONE) {
        LOG_INFO("Created topic %.*s with %d partitions, because a client asked about it", STR_ARGS(name),
                 topic.partition_count);
    } else if (refusal.code != KAFKA_TOPIC_ALREADY_EXISTS) {
        LOG_LIMITED(LEVEL_WARN, "Cannot create topic %.*s automatically: %.*s", STR_ARGS(name),
                    STR_ARGS(refusal.message));
        if (refusal.code != KAFKA_REQUEST_TIMED_OUT)
            return refusal.code;
    }
    return KAFKA_LEADER_NOT_AVAILABLE;
}
