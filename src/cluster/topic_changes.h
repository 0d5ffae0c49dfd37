/* topic_changes.h - creates, grows, configures and deletes topics, for request handlers and for commands.
 *
 * A change is checked and then written to ZooKeeper, where the controller finds it. None of these waits for that.
 * What is refused writes nothing, except that after KAFKA_REQUEST_TIMED_OUT the write may yet have been made.
 *
 * Threads  Any, with no lock held. A TopicEditor serves one request or command.
 */
#pragma once

#include "cluster/refusal.h"
#include "config/dynamic_config.h"
#include "protocol/messages.h"
#include "zk/session.h"

typedef struct {
    Zk zk;
    Arena *arena;            /* for messages */
    BrokerInfoArray brokers; /* the live ones, by id */
    DynamicConfig *defaults; /* NULL in a command */
    bool gives_ids;
    bool validate_only;
    /* If set, it is asked once before a topic is created or grown by that many partitions. */
    Refusal (*admit)(void *context, int32_t partition_count);
    void *context;

    GHashTable *collision_names; /* private: the cluster's topics, read when first needed */
} TopicEditor;

typedef struct {
    Str name;
    /* Either these two, or an assignment. On success they describe the topic in both cases. */
    int32_t partition_count, replication_factor;
    CreatableAssignmentArray assignment;
    const Properties *config; /* or NULL */
    Uuid id;                  /* set on success, if the topic was given one */
} NewTopic;

/* The topic that a broker makes by itself. The settings of an internal one are added to `overrides`, and borrowed. */
NewTopic topic_by_default(const BrokerConfig *config, Str name, Properties *overrides);

Refusal topic_create(TopicEditor *editor, NewTopic *topic);

/* `assignments`, unless null, has the replicas of the added partitions only. */
Refusal topic_grow(TopicEditor *editor, const CreatePartitionsTopic *asked);

/* `was_marked`, which may be NULL, says that somebody had asked before. That is no error. */
Refusal topic_delete(TopicEditor *editor, Str name, bool *was_marked);
Refusal topic_is_marked_for_deletion(TopicEditor *editor, Str name, bool *is_marked);

/* What a client is told of a ZooKeeper call that ended so. Nothing is refused for ZK_OK. */
Refusal refusal_from_zk(Arena *arena, ZkStatus status);
