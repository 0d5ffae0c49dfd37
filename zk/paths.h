/* paths.h - where Kafka keeps things, relative to the chroot. Check a topic's name before making a path of it. */
#pragma once

#include "base/arena.h"

#define ZK_CLUSTER_ID "/cluster/id"
#define ZK_BROKER_IDS "/brokers/ids"
#define ZK_BROKER_SEQUENCE "/brokers/seqid"
#define ZK_TOPICS "/brokers/topics"
#define ZK_CONTROLLER "/controller"
#define ZK_CONTROLLER_EPOCH "/controller_epoch"
#define ZK_DELETE_TOPICS "/admin/delete_topics"
#define ZK_REASSIGNMENT "/admin/reassign_partitions"
#define ZK_PREFERRED_ELECTION "/admin/preferred_replica_election"
#define ZK_PRODUCER_ID_BLOCK "/latest_producer_id_block"
#define ZK_FEATURE "/feature"
#define ZK_CONFIG "/config"
#define ZK_KRAFT_MIGRATION "/migration"

/* The only nodes that are not Kafka's. */
#define ZK_BROKER_NOTES "/odradek/brokers"
#define ZK_UNFINISHED_RESCUE "/odradek/unfinished_rescue"

/* Queues of sequential nodes, and the prefix that a new one is created with. */
#define ZK_ISR_CHANGES "/isr_change_notification"
#define ZK_ISR_CHANGE_PREFIX ZK_ISR_CHANGES "/isr_change_"
#define ZK_LOG_DIR_EVENTS "/log_dir_event_notification"
#define ZK_LOG_DIR_EVENT_PREFIX ZK_LOG_DIR_EVENTS "/log_dir_event_"
#define ZK_CONFIG_CHANGES ZK_CONFIG "/changes"
#define ZK_CONFIG_CHANGE_PREFIX ZK_CONFIG_CHANGES "/config_change_"

/* The types of entity under /config, and the name of the entity that holds a type's defaults. */
#define ZK_ENTITY_TOPICS "topics"
#define ZK_ENTITY_BROKERS "brokers"
#define ZK_ENTITY_USERS "users"
#define ZK_ENTITY_CLIENTS "clients"
#define ZK_ENTITY_IPS "ips"
#define ZK_DEFAULT_ENTITY "<default>"

static inline const char *zk_child_path(Arena *arena, const char *parent, Str name)
{
    return arena_printf(arena, "%s/%.*s", parent, STR_ARGS(name)).data;
}

static inline const char *zk_broker_path(Arena *arena, int32_t broker_id)
{
    return arena_printf(arena, ZK_BROKER_IDS "/%d", broker_id).data;
}

static inline const char *zk_broker_note_path(Arena *arena, int32_t broker_id)
{
    return arena_printf(arena, ZK_BROKER_NOTES "/%d", broker_id).data;
}

static inline const char *zk_topic_path(Arena *arena, Str topic)
{
    return zk_child_path(arena, ZK_TOPICS, topic);
}

static inline const char *zk_partitions_path(Arena *arena, Str topic)
{
    return arena_printf(arena, ZK_TOPICS "/%.*s/partitions", STR_ARGS(topic)).data;
}

static inline const char *zk_partition_path(Arena *arena, Str topic, int32_t partition)
{
    return arena_printf(arena, ZK_TOPICS "/%.*s/partitions/%d", STR_ARGS(topic), partition).data;
}

static inline const char *zk_partition_state_path(Arena *arena, Str topic, int32_t partition)
{
    return arena_printf(arena, ZK_TOPICS "/%.*s/partitions/%d/state", STR_ARGS(topic), partition).data;
}

static inline const char *zk_delete_topic_path(Arena *arena, Str topic)
{
    return zk_child_path(arena, ZK_DELETE_TOPICS, topic);
}

static inline const char *zk_config_path(Arena *arena, const char *entity_type, Str name)
{
    return arena_printf(arena, ZK_CONFIG "/%s/%.*s", entity_type, STR_ARGS(name)).data;
}

/* What follows "<parent>/" in `path`, or the null string if it does not start so. */
static inline Str zk_path_below(const char *path, const char *parent)
{
    size_t length = strlen(parent);
    return strncmp(path, parent, length) == 0 && path[length] == '/' ? str_of(path + length + 1) : (Str){0};
}
