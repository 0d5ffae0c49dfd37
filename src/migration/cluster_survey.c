/* cluster_survey.c - the part of a survey that reads ZooKeeper and asks the live brokers. */
#include "config/overlay.h"
#include "migration/stored_settings.h"
#include "migration/survey.h"
#include "storage/log_identity.h"
#include "zk/broker_settings.h"
#include "zk/cluster.h"
#include "zk/configs.h"
#include "zk/paths.h"
#include "zk/topics.h"

typedef enum {
    CONTROLLER_EPOCH,
    CONTROLLER,
    KRAFT_MIGRATION,
    FEATURE,
    PRODUCER_IDS,
    LOG_DIR_EVENTS,
    LANDMARKS
} Landmark;

ZkSession *survey_session_new(const BrokerConfig *config)
{
    ZkSettings settings = zk_settings_of_broker(config);
    settings.tolerates_missing_chroot = true;
    return zk_session_new(&settings);
}

bool survey_refuse_empty_zookeeper(const BrokerConfig *config, const char *stored_id, GError **error)
{
    return fail(error, ERROR_CONFIG,
                CAUSE("InconsistentClusterIdException: meta.properties says that the logs belong to cluster %s, but "
                      "ZooKeeper at %s has no cluster id. Either zookeeper.connect names the wrong servers or chroot, "
                      "or ZooKeeper has lost its data",
                      stored_id, config->zookeeper_connect),
                REMEDY("Correct zookeeper.connect, or restore ZooKeeper's data; to start a new cluster, point log.dirs "
                       "at an empty directory. Editing meta.properties does not bring the topics back."));
}

static bool check_cluster_id(const Survey *survey, const char *cluster_id, GError **error)
{
    FOR_EACH (directory, survey->directories) {
        if (directory->identity.cluster_id && !cluster_id)
            return survey_refuse_empty_zookeeper(survey->config, directory->identity.cluster_id, error);
        if (!log_identity_check(directory->path, directory->identity, (LogStoreIdentity){NO_BROKER_ID, cluster_id},
                                error))
            return false;
    }
    return true;
}

static bool read_landmarks(Zk zk, Arena *arena, ZkNode nodes[LANDMARKS], GError **error)
{
    static const char *const paths[LANDMARKS] = {
        [CONTROLLER_EPOCH] = ZK_CONTROLLER_EPOCH, [CONTROLLER] = ZK_CONTROLLER,
        [KRAFT_MIGRATION] = ZK_KRAFT_MIGRATION,   [FEATURE] = ZK_FEATURE,
        [PRODUCER_IDS] = ZK_PRODUCER_ID_BLOCK,    [LOG_DIR_EVENTS] = ZK_LOG_DIR_EVENTS,
    };
    for (Landmark i = 0; i < LANDMARKS; i++)
        nodes[i] = (ZkNode){.path = paths[i]};
    if (!zk_check(zk_get_many(zk, arena, (ZkNodeArray){nodes, LANDMARKS}), "read", ZK_CONTROLLER_EPOCH, error))
        return false;
    for (Landmark i = 0; i < LANDMARKS; i++)
        if (nodes[i].status != ZK_NO_NODE && !zk_check(nodes[i].status, "read", paths[i], error))
            return false;
    return true;
}

static unsigned traces_in(const ZkNode nodes[LANDMARKS])
{
    unsigned traces = (nodes[PRODUCER_IDS].status == ZK_OK ? TRACE_PRODUCER_ID_BLOCK : TRACE_NO_PRODUCER_ID_BLOCK) |
                      (nodes[LOG_DIR_EVENTS].status == ZK_OK ? TRACE_LOG_DIR_EVENTS : TRACE_NO_LOG_DIR_EVENTS);
    FeatureZnode feature;
    if (nodes[FEATURE].status != ZK_OK)
        return traces | TRACE_NO_FEATURES;
    if (!znode_decode_feature(nodes[FEATURE].data, &feature, NULL))
        return traces;
    return traces | (!feature.is_enabled    ? TRACE_FEATURES_DISABLED
                     : feature.version == 1 ? TRACE_FEATURES_1
                                            : TRACE_FEATURES_2);
}

static bool check_formats(const Survey *survey, const ZkNode nodes[LANDMARKS], GError **error)
{
    FeatureZnode feature;
    if (znode_decode_feature(nodes[FEATURE].data, &feature, NULL) && feature.is_too_new)
        return survey_refuse_format(CAUSE("The znode " ZK_FEATURE " holds %.200s", nodes[FEATURE].data.data), error);
    FOR_EACH (note, survey->evidence.notes)
        if (note->is_too_new)
            return survey_refuse_format(CAUSE("The znode " ZK_BROKER_NOTES "/%d has a later version", note->broker_id),
                                        error);
    return true;
}

static bool check_for_kraft(Survey *survey, const ZkNode nodes[LANDMARKS], GError **error)
{
    const char *sign = NULL;
    FOR_EACH (peer, survey->evidence.peers)
        if (peer->is_migrating_to_kraft)
            sign =
                arena_printf(&survey->arena, "broker %d has zookeeper.metadata.migration.enable=true", peer->id).data;
    /* Kafka's zookeeper-security-migration leaves an empty one. */
    if (nodes[KRAFT_MIGRATION].data.size > 0)
        sign = "ZooKeeper has " ZK_KRAFT_MIGRATION;
    if (znode_names_kraft_controller(nodes[CONTROLLER].data))
        sign = "a KRaft controller holds " ZK_CONTROLLER;
    return !sign || fail(error, ERROR_CONFIG, CAUSE("The cluster is migrating to KRaft, or has done so: %s", sign),
                         REMEDY("Finish that migration with Apache Kafka. Or revert it as Kafka's manual says, which "
                                "includes deleting " ZK_CONTROLLER " and " ZK_KRAFT_MIGRATION "."));
}

static StrArray local_topics(Survey *survey)
{
    size_t most = 0;
    FOR_EACH (directory, survey->directories)
        most += directory->partitions.count;
    StrArray topics;
    ARENA_ARRAY_RESERVE(&survey->arena, &topics, most);
    FOR_EACH (directory, survey->directories) {
        FOR_EACH (name, directory->partitions) {
            Str topic = {name->data, (size_t)(strrchr(name->data, '-') - name->data)};
            if (topics.count == 0 || !str_equal(topics.items[topics.count - 1], topic))
                ARRAY_PUSH(&topics, topic);
        }
    }
    return topics;
}

/* Kafka 2.8 may not have put the ids on disk yet. One topic tells, since a controller gives ids to all or none. */
static unsigned traces_in_topics(Zk zk, Arena *arena, ZkEntityConfigs topics)
{
    TopicZnode first;
    bool has_id = topics.count > 0 && zk_read_topic(zk, arena, topics.items[0].name, &first, NULL) == ZK_OK &&
                  !uuid_is_zero(first.id);
    return has_id ? TRACE_TOPIC_ZNODE_WITH_ID : 0;
}

static bool is_true(const char *text)
{
    g_autofree char *copy = g_strdup(text ?: "");
    return g_ascii_strcasecmp(g_strstrip(copy), "true") == 0;
}

static bool check_for_tiered_storage(Survey *survey, ZkEntityConfigs topics, GError **error)
{
    const char *sign = NULL;
    FOR_EACH (peer, survey->evidence.peers)
        if (peer->has_tiered_storage)
            sign = arena_printf(&survey->arena, "broker %d has remote.log.storage.system.enable=true", peer->id).data;
    FOR_EACH (topic, topics)
        if (is_true(properties_get(topic->config, "remote.storage.enable")))
            sign =
                arena_printf(&survey->arena, "topic %.*s has remote.storage.enable=true", STR_ARGS(topic->name)).data;
    return !sign || fail(error, ERROR_CONFIG,
                         CAUSE("The cluster uses tiered storage, whose records Odradek could not serve: %s", sign),
                         REMEDY("Keep this cluster on Apache Kafka, or turn tiered storage off there first."));
}

static bool may_replace_kafka(const Evidence *evidence)
{
    FOR_EACH (peer, evidence->peers)
        if (peer->kind == PEER_KAFKA)
            return true;
    return evidence->author != AUTHOR_ODRADEK;
}

/* Kafka can be given listeners or a principal builder without a word in its file. */
static bool check_stored_settings(Survey *survey, const BrokerLayers *layers, GError **error)
{
    if (!may_replace_kafka(&survey->evidence) ||
        (config_overlay(&survey->arena, layers, error) &&
         survey_check_principal_builders(&(BrokerConfig){.written = (Properties *)layers->this_broker}, error)))
        return true;
    g_prefix_error(error, "The znode " ZK_CONFIG "/" ZK_ENTITY_BROKERS "/%d: ", survey->evidence.broker_id);
    return false;
}

static bool ask_peers(Survey *survey, GError **error)
{
    PeerRoute route = {survey->in_force->inter_broker_listener_name};
    if (peers_use_security(survey->evidence.peers) &&
        !peer_route_of_broker(&survey->arena, survey->in_force, &route, error))
        return false;
    peers_ask(&survey->arena, survey->evidence.peers, route);
    return true;
}

static void keep(Survey *survey, bool is_clear, GError **error)
{
    if (!is_clear)
        survey_add_obstacle(survey, g_steal_pointer(error));
}

bool survey_cluster(Survey *survey, Zk zk, GError **error)
{
    Arena *arena = &survey->arena;
    Evidence *evidence = &survey->evidence;
    const char *cluster_id;
    ZkNode nodes[LANDMARKS];
    ZkEntityConfigs topics;
    BrokerLayers layers;
    PeerSearch search = {survey->asks_everyone ? NO_BROKER_ID : evidence->broker_id, survey->asks_everyone};
    /* The notes come after the landmarks: a broker that is creating the cluster meanwhile writes its note first. */
    if (!read_landmarks(zk, arena, nodes, error) || !zk_read_cluster_id(zk, arena, &cluster_id, error) ||
        !peers_read(zk, arena, search, &evidence->peers, &evidence->notes, error) ||
        !zk_check(zk_read_configs(zk, arena, ZK_ENTITY_TOPICS, local_topics(survey), &topics), "read",
                  ZK_CONFIG "/" ZK_ENTITY_TOPICS, error) ||
        !stored_settings_read(zk, arena, survey->config, evidence->broker_id, &layers, error))
        return false;
    survey->in_force = config_overlay(arena, &layers, NULL) ?: survey->config;
    if (!ask_peers(survey, error))
        return false;

    bool has_elected = nodes[CONTROLLER_EPOCH].status == ZK_OK;
    evidence->has_cluster_run = has_elected && cluster_id;
    if (has_elected)
        evidence->traces |= cluster_id ? traces_in(nodes) | traces_in_topics(zk, arena, topics) : TRACE_NO_CLUSTER_ID;

    GError *obstacle = NULL;
    keep(survey, check_cluster_id(survey, cluster_id, &obstacle), &obstacle);
    keep(survey, check_for_kraft(survey, nodes, &obstacle), &obstacle);
    keep(survey, check_for_tiered_storage(survey, topics, &obstacle), &obstacle);
    keep(survey, check_stored_settings(survey, &layers, &obstacle), &obstacle);
    keep(survey, check_formats(survey, nodes, &obstacle), &obstacle);
    keep(survey, zk_check_write_access(zk, &obstacle), &obstacle);
    return true;
}
