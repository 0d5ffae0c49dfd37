/* with_zookeeper.c - kafka-topics --zookeeper. It reads and writes znodes alone, so no broker need be running. */
#include <stdio.h>

#include "base/invariant.h"
#include "cluster/config_changes.h"
#include "cluster/topic_changes.h"
#include "config/topic_config.h"
#include "tools/connect.h"
#include "tools/topics/topics.h"
#include "zk/brokers.h"
#include "zk/configs.h"
#include "zk/paths.h"
#include "zk/topics.h"

enum { POLL_US = 2000 };

typedef struct {
    const TopicsCommand *command;
    TopicEditor editor;
    StrArray marked_for_deletion;
    int64_t settling_deadline_ms;
} Run;

typedef bool TopicAction(Run *run, Str topic, GError **error);

static bool check_refusal(Refusal refusal, GError **error)
{
    return refusal.code == KAFKA_NONE || FAIL_WITH(error, "%.*s", STR_ARGS(refusal.message));
}

/* A missing parent has no children: no broker has been here yet. */
static bool read_children(Run *run, const char *path, StrArray *children, GError **error)
{
    ZkStatus status = zk_list(run->editor.zk, run->editor.arena, path, children);
    if (status == ZK_NO_NODE)
        *children = (StrArray){0};
    return status == ZK_NO_NODE || zk_check(status, "list", path, error);
}

static bool read_brokers(Run *run, GError **error)
{
    BrokerInfoArray *brokers = &run->editor.brokers;
    ZkStatus status = zk_read_brokers(run->editor.zk, run->editor.arena, brokers);
    if (status != ZK_NO_NODE && !zk_check(status, "list", ZK_BROKER_IDS, error))
        return false;
    if (run->command->disable_rack_aware)
        FOR_EACH (broker, *brokers)
            broker->rack = NULL;
    return true;
}

static bool read_topic(Run *run, Arena *arena, Str topic, TopicZnode *znode, GError **error)
{
    return zk_check(zk_read_topic(run->editor.zk, arena, topic, znode, NULL), "read", zk_topic_path(arena, topic),
                    error);
}

static Properties *read_config(Run *run, Arena *arena, Str topic, GError **error)
{
    ZkEntityConfigs configs;
    ZkStatus status = zk_read_configs(run->editor.zk, arena, ZK_ENTITY_TOPICS, (StrArray){&topic, 1}, &configs);
    if (status == ZK_OK && !configs.items[0].config)
        status = ZK_MALFORMED;
    return zk_check(status, "read", zk_config_path(arena, ZK_ENTITY_TOPICS, topic), error) ? configs.items[0].config
                                                                                           : NULL;
}

static bool is_marked(const Run *run, Str topic)
{
    FOR_EACH (marked, run->marked_for_deletion)
        if (str_equal(*marked, topic))
            return true;
    return false;
}

static bool is_live(const Run *run, int32_t broker_id)
{
    FOR_EACH (broker, run->editor.brokers)
        if (broker->id == broker_id)
            return true;
    return false;
}

static bool check_rack_information(const Run *run, GError **error)
{
    FOR_EACH (broker, run->editor.brokers)
        if (!broker->rack != !run->editor.brokers.items[0].rack)
            return FAIL_WITH(error, "Not all brokers have rack information. Add --disable-rack-aware in command line "
                                    "to make replica assignment without rack information.");
    return true;
}

/* Until the controller has made the node, or removed it. */
static void let_settle(Run *run, const char *path, ZkStatus before)
{
    g_auto(Arena) scratch = {0};
    while (run->editor.brokers.count && monotonic_ms() < run->settling_deadline_ms &&
           zk_get(run->editor.zk, &scratch, path, &(ZkNode){0}) == before)
        g_usleep(POLL_US);
}

static void await_partitions(Run *run, Str topic, int32_t count)
{
    let_settle(run, zk_partition_state_path(run->editor.arena, topic, count - 1), ZK_NO_NODE);
}

/* The topic gets no id here: the controller adds one if the cluster's version has them. */
static bool create(Run *run, GError **error)
{
    const TopicsCommand *command = run->command;
    if (!command->assignment.count && !check_rack_information(run, error))
        return false;
    NewTopic topic = {str_of(command->topic), command->partitions, command->replication_factor, command->assignment,
                      command->added_configs};
    Refusal refusal = topic_create(&run->editor, &topic);
    if (refusal.code == KAFKA_NONE) {
        await_partitions(run, topic.name, (int32_t)command->assignment.count ?: command->partitions);
        printf("Created topic %s.\n", command->topic);
    }
    return (refusal.code == KAFKA_TOPIC_ALREADY_EXISTS && command->if_not_exists) || check_refusal(refusal, error);
}

static bool list(Run *run, Str topic, GError **error G_GNUC_UNUSED)
{
    topics_print_name(run->command, topic, is_marked(run, topic));
    return true;
}

/* A partition has no state until the controller has seen it. */
static bool read_state(Run *run, Arena *arena, const ZkNode *node, PartitionReport *partition, GError **error)
{
    PartitionState state = {.leader = NO_LEADER};
    if (node->status != ZK_NO_NODE && !zk_check(node->status, "read", node->path, error))
        return false;
    if (node->status == ZK_OK && !znode_decode_partition_state(node->data, node->stat.version, &state, error)) {
        g_prefix_error(error, "%s: ", node->path);
        return false;
    }
    partition->leader = state.leader;
    partition->leader_is_live = is_live(run, state.leader);
    partition->isr = replica_list_to_array(arena, &state.isr);
    return true;
}

static bool describe(Run *run, Str topic, GError **error)
{
    g_auto(Arena) scratch = {0};
    TopicZnode znode;
    TopicReport report = {.name = topic, .is_marked_for_deletion = is_marked(run, topic)};
    if (!read_topic(run, &scratch, topic, &znode, error) ||
        !(report.overrides = read_config(run, &scratch, topic, error)))
        return false;
    report.id = znode.id;
    report.setting_count = properties_count(report.overrides);

    ZkNodeArray states;
    ARENA_ARRAY_INIT(&scratch, &states, znode.partitions.count);
    for (size_t i = 0; i < states.count; i++)
        states.items[i].path = zk_partition_state_path(&scratch, topic, (int32_t)i);
    if (!zk_check(zk_get_many(run->editor.zk, &scratch, states), "read", zk_partitions_path(&scratch, topic), error))
        return false;

    ARENA_ARRAY_INIT(&scratch, &report.partitions, states.count);
    for (size_t i = 0; i < states.count; i++) {
        PartitionReport *partition = &report.partitions.items[i];
        partition->index = (int32_t)i;
        partition->replicas = replica_list_to_array(&scratch, &znode.partitions.items[i].replicas);
        if (!read_state(run, &scratch, &states.items[i], partition, error))
            return false;
    }
    topics_print_report(run->command, &report);
    return true;
}

static ConfigEditArray asked_edits(const TopicsCommand *command)
{
    ConfigEditArray edits;
    ARENA_ARRAY_RESERVE(command->arena, &edits,
                        properties_count(command->added_configs) + g_strv_length((char **)command->deleted_configs));
    FOR_EACH_PROPERTY (setting, command->added_configs)
        ARRAY_PUSH(&edits, (ConfigEdit){str_of(setting->name), CONFIG_SET, str_of(setting->value)});
    for (const char *const *name = command->deleted_configs; *name; name++)
        ARRAY_PUSH(&edits, (ConfigEdit){str_of(*name), CONFIG_DELETE});
    return edits;
}

static Refusal check_config(void *arena, const Properties *before G_GNUC_UNUSED, const Properties *after)
{
    g_autoptr(GError) error = NULL;
    return topic_config_validate(NULL, after, &error) ? ACCEPTED
                                                      : REFUSE(arena, KAFKA_INVALID_CONFIG, "%s", error->message);
}

static bool alter_config(Run *run, Str topic, GError **error)
{
    puts("WARNING: Altering topic configuration from this script has been deprecated and may be removed in future "
         "releases.\n"
         "         Going forward, please use kafka-configs.sh for this functionality");
    Arena *arena = run->editor.arena;
    ConfigChange change = {{ZK_ENTITY_TOPICS, arena_cstr(arena, topic)},
                           asked_edits(run->command),
                           .check = check_config,
                           .context = arena};
    if (!check_refusal(config_change(run->editor.zk, arena, &change), error))
        return false;
    printf("Updated config for topic %.*s.\n", STR_ARGS(topic));
    return true;
}

static bool alter_partitions(Run *run, Str topic, GError **error)
{
    if (topic_is_internal(topic))
        return FAIL_WITH(error, "The number of partitions for the internal topic %.*s cannot be changed.",
                         STR_ARGS(topic));
    puts("WARNING: If partitions are increased for a topic that has a key, the partition logic or ordering of the "
         "messages will be affected");

    g_auto(Arena) scratch = {0};
    TopicZnode znode;
    if (!read_topic(run, &scratch, topic, &znode, error))
        return false;
    size_t old_count = znode.partitions.count;
    CreatePartitionsTopic asked = {topic, run->command->partitions, topics_added_assignment(run->command, old_count)};
    if ((size_t)asked.count <= old_count)
        return FAIL_WITH(error,
                         "The number of partitions for a topic can only be increased. Topic %.*s currently has %zu "
                         "partitions, %d would not be an increase.",
                         STR_ARGS(topic), old_count, asked.count);
    if (!check_refusal(topic_grow(&run->editor, &asked), error))
        return false;
    await_partitions(run, topic, asked.count);
    puts("Adding partitions succeeded!");
    return true;
}

static bool alter(Run *run, Str topic, GError **error)
{
    const TopicsCommand *command = run->command;
    if ((properties_count(command->added_configs) || *command->deleted_configs) && !alter_config(run, topic, error))
        return false;
    return command->partitions == NOT_GIVEN || alter_partitions(run, topic, error);
}

static bool mark_for_deletion(Run *run, Str topic, GError **error)
{
    if (topic_is_internal(topic))
        return FAIL_WITH(error, "Topic %.*s is a kafka internal topic and is not allowed to be marked for deletion.",
                         STR_ARGS(topic));
    bool was_marked = false;
    if (!check_refusal(topic_delete(&run->editor, topic, &was_marked), error))
        return false;
    printf("Topic %.*s is %smarked for deletion.\n", STR_ARGS(topic), was_marked ? "already " : "");
    if (!was_marked)
        puts("Note: This will have no impact if delete.topic.enable is not set to true.");
    let_settle(run, zk_child_path(run->editor.arena, ZK_DELETE_TOPICS, topic), ZK_OK);
    return true;
}

static bool for_selected_topics(Run *run, TopicAction *action, GError **error)
{
    StrArray topics;
    if (!read_children(run, ZK_TOPICS, &topics, error) ||
        !read_children(run, ZK_DELETE_TOPICS, &run->marked_for_deletion, error))
        return false;
    size_t selected_count = 0;
    FOR_EACH (topic, topics) {
        if (!topics_selects(run->command, *topic, (Uuid){0}))
            continue;
        selected_count++;
        run->editor.zk = zk_within(run->editor.zk, ZOOKEEPER_PATIENCE_MS);
        if (!action(run, *topic, error))
            return false;
    }
    return topics_check_selection(run->command, selected_count, error);
}

bool topics_run_with_zookeeper(const TopicsCommand *command, GError **error)
{
    g_autoptr(ZkSession) session = connect_to_zookeeper(command->options, error);
    if (!session)
        return false;
    Run run = {command, {.zk = zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), .arena = command->arena}};
    run.settling_deadline_ms = deadline_after(SETTLING_MS);
    if (!read_brokers(&run, error))
        return false;

    switch (command->action) {
    case TOPICS_CREATE:
        return create(&run, error);
    case TOPICS_LIST:
        return for_selected_topics(&run, list, error);
    case TOPICS_DESCRIBE:
        return for_selected_topics(&run, describe, error);
    case TOPICS_ALTER:
        return for_selected_topics(&run, alter, error);
    case TOPICS_DELETE:
        return for_selected_topics(&run, mark_for_deletion, error);
    }
    UNREACHABLE();
}
