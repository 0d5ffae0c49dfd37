#include "api/auto_create.h"

#include "base/logging.h"

KafkaError auto_create_topic(TopicEditor *editor, const BrokerConfig *config, Str name)
{
    if (!zk_session_is_connected(editor->zk.session))
        return KAFKA_LEADER_NOT_AVAILABLE;

    g_autoptr(Properties) overrides = properties_new();
    NewTopic topic = topic_by_default(config, name, overrides);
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
