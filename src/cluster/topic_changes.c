#include "cluster/topic_changes.h"

#include "base/invariant.h"
#include "cluster/placement.h"
#include "cluster/topic_rules.h"
#include "config/topic_config.h"
#include "zk/configs.h"
#include "zk/paths.h"
#include "zk/topics.h"

/* ZooKeeper takes requests of just under 1 MiB. The rest is room for paths, and for what the controller adds later. */
enum { MAX_TOPIC_BYTES = 1000000 };

Refusal refusal_from_zk(Arena *arena, ZkStatus status)
{
    if (status == ZK_OK)
        return ACCEPTED;
    return REFUSE(arena, zk_is_interruption(status) ? KAFKA_REQUEST_TIMED_OUT : KAFKA_UNKNOWN_SERVER_ERROR,
                  "A call to ZooKeeper failed: %s.", zk_status_text(status));
}

static Refusal child_exists(TopicEditor *editor, const char *parent, Str name, bool *exists)
{
    g_auto(Arena) scratch = {0};
    ZkNode node;
    ZkStatus status = ZK_NO_NODE;
    if (topic_name_is_legal(name))
        status = zk_get(editor->zk, &scratch, zk_child_path(&scratch, parent, name), &node);
    *exists = status == ZK_OK;
    return status == ZK_NO_NODE ? ACCEPTED : refusal_from_zk(editor->arena, status);
}

Refusal topic_is_marked_for_deletion(TopicEditor *editor, Str name, bool *is_marked)
{
    return child_exists(editor, ZK_DELETE_TOPICS, name, is_marked);
}

static Refusal check_exists(TopicEditor *editor, Str name)
{
    bool exists;
    RETURN_IF_REFUSED(child_exists(editor, ZK_TOPICS, name, &exists));
    if (!exists)
        return REFUSE(editor->arena, KAFKA_UNKNOWN_TOPIC_OR_PARTITION, "Topic '%.*s' does not exist.", STR_ARGS(name));
    return ACCEPTED;
}

static Refusal refuse_existing(TopicEditor *editor, Str name)
{
    return REFUSE(editor->arena, KAFKA_TOPIC_ALREADY_EXISTS, "Topic '%.*s' already exists.", STR_ARGS(name));
}

static char *collision_key(TopicEditor *editor, Str name)
{
    return g_strdelimit(arena_cstr(editor->arena, name), ".", '_');
}

static void remember_name(TopicEditor *editor, Str name)
{
    if (topic_name_can_collide(name))
        g_hash_table_insert(editor->collision_names, collision_key(editor, name), arena_cstr(editor->arena, name));
}

static Refusal read_collision_names(TopicEditor *editor)
{
    g_auto(Arena) scratch = {0};
    StrArray names = {0};
    ZkStatus status = zk_list(editor->zk, &scratch, ZK_TOPICS, &names);
    if (status != ZK_OK && status != ZK_NO_NODE)
        return refusal_from_zk(editor->arena, status);
    editor->collision_names = g_hash_table_new(text_key_hash, g_str_equal);
    arena_defer(editor->arena, (GDestroyNotify)g_hash_table_unref, editor->collision_names);
    FOR_EACH (name, names)
        remember_name(editor, *name);
    return ACCEPTED;
}

static Refusal check_no_collision(TopicEditor *editor, Str name)
{
    if (!topic_name_can_collide(name))
        return ACCEPTED;
    if (!editor->collision_names)
        RETURN_IF_REFUSED(read_collision_names(editor));
    const char *other = g_hash_table_lookup(editor->collision_names, collision_key(editor, name));
    if (!other)
        return ACCEPTED;
    if (str_equal(name, str_of(other)))
        return refuse_existing(editor, name);
    return REFUSE(editor->arena, KAFKA_INVALID_TOPIC_EXCEPTION, "Topic '%.*s' collides with existing topics: %s",
                  STR_ARGS(name), other);
}

static Refusal check_name_is_free(TopicEditor *editor, Str name)
{
    bool found;
    RETURN_IF_REFUSED(check_topic_name(editor->arena, name));
    RETURN_IF_REFUSED(topic_is_marked_for_deletion(editor, name, &found));
    if (found)
        return REFUSE(editor->arena, KAFKA_TOPIC_ALREADY_EXISTS, "Topic '%.*s' is marked for deletion.",
                      STR_ARGS(name));
    RETURN_IF_REFUSED(child_exists(editor, ZK_TOPICS, name, &found));
    return found ? refuse_existing(editor, name) : check_no_collision(editor, name);
}

static Refusal check_config(TopicEditor *editor, const Properties *config)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(GError) error = NULL;
    if (!topic_config_validate(editor->defaults, config, &error))
        return REFUSE(editor->arena, KAFKA_INVALID_CONFIG, "%s", error->message);
    if (znode_encode_config(&scratch, config).size > MAX_TOPIC_BYTES)
        return REFUSE(editor->arena, KAFKA_INVALID_CONFIG, "The topic's configs are too large for a ZooKeeper node.");
    return ACCEPTED;
}

static Refusal check_fits(TopicEditor *editor, const TopicZnode *znode, const Properties *config)
{
    g_auto(Arena) scratch = {0};
    if (znode_encode_topic(&scratch, znode).size + znode_encode_config(&scratch, config).size > MAX_TOPIC_BYTES)
        return REFUSE(editor->arena, KAFKA_INVALID_PARTITIONS,
                      "The assignment of %zu partitions is too large for a ZooKeeper node. Use fewer partitions.",
                      znode->partitions.count);
    return ACCEPTED;
}

/* Extends the topic to `count` partitions, with the replicas that were asked for or else those of the placement. */
static void add_partitions(Arena *scratch, TopicZnode *znode, size_t count, CreatePartitionsAssignmentArray asked,
                           const Placement *placement)
{
    TopicZnode old = *znode;
    ARENA_ARRAY_RESERVE(scratch, &znode->partitions, count);
    FOR_EACH (partition, old.partitions)
        ARRAY_PUSH(&znode->partitions, *partition);
    FOR_EACH (partition, asked) {
        Assignment *added = ARRAY_PUSH(&znode->partitions, (Assignment){0});
        bool was_checked = replica_list_from_array(partition->broker_ids, &added->replicas);
        INVARIANT(was_checked);
    }
    while (znode->partitions.count < count)
        ARRAY_PUSH(&znode->partitions, (Assignment){placement_replicas(placement, (int32_t)znode->partitions.count)});
}

/* The order of the checks is Kafka's, since it decides which of two faults a client hears of. */
static Refusal plan_topic(TopicEditor *editor, Arena *scratch, const NewTopic *topic, TopicZnode *znode)
{
    Placement placement = {0};
    CreatePartitionsAssignmentArray asked = {0};
    if (!topic->assignment.count) {
        RETURN_IF_REFUSED(check_partition_count(editor->arena, topic->partition_count));
        RETURN_IF_REFUSED(placement_init(&placement, editor->arena, editor->brokers, topic->replication_factor));
    }
    RETURN_IF_REFUSED(check_name_is_free(editor, topic->name));
    if (topic->assignment.count)
        RETURN_IF_REFUSED(check_assignment(editor->arena, topic->assignment, &asked));
    RETURN_IF_REFUSED(check_config(editor, topic->config));
    add_partitions(scratch, znode, asked.count ?: (size_t)topic->partition_count, asked, &placement);
    return check_fits(editor, znode, topic->config);
}

static void set_number(Properties *overrides, const char *name, int32_t number)
{
    g_autofree char *text = g_strdup_printf("%d", number);
    properties_set(overrides, name, text);
}

/* A coordinator on any broker of the cluster, now or later, relies on the settings of the internal topics. */
NewTopic topic_by_default(const BrokerConfig *config, Str name, Properties *overrides)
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

Refusal topic_create(TopicEditor *editor, NewTopic *topic)
{
    g_auto(Arena) scratch = {0};
    TopicZnode znode = {0};
    if (editor->gives_ids)
        znode.id = uuid_random();
    RETURN_IF_REFUSED(plan_topic(editor, &scratch, topic, &znode));
    topic->partition_count = (int32_t)znode.partitions.count;
    topic->replication_factor = znode.partitions.items[0].replicas.count;
    if (editor->validate_only)
        return ACCEPTED;
    if (editor->admit)
        RETURN_IF_REFUSED(editor->admit(editor->context, topic->partition_count));

    ZkStatus status = zk_create_topic(editor->zk, topic->name, &znode, topic->config);
    if (status == ZK_NODE_EXISTS)
        return refuse_existing(editor, topic->name);
    RETURN_IF_REFUSED(refusal_from_zk(editor->arena, status));
    topic->id = znode.id;
    if (editor->collision_names)
        remember_name(editor, topic->name);
    return ACCEPTED;
}

static Refusal check_can_grow(Arena *arena, const CreatePartitionsTopic *asked, const TopicZnode *znode)
{
    FOR_EACH (partition, znode->partitions)
        if (partition->adding.count || partition->removing.count)
            return REFUSE(arena, KAFKA_REASSIGNMENT_IN_PROGRESS,
                          "A partition reassignment is in progress for the topic '%.*s'.", STR_ARGS(asked->name));
    int32_t old_count = (int32_t)znode->partitions.count;
    if (asked->count < old_count)
        return REFUSE(arena, KAFKA_INVALID_PARTITIONS,
                      "Topic currently has %d partitions, which is higher than the requested %d.", old_count,
                      asked->count);
    if (asked->count == old_count)
        return REFUSE(arena, KAFKA_INVALID_PARTITIONS, "Topic already has %d partitions.", old_count);
    return check_partition_count(arena, asked->count);
}

static Refusal plan_growth(TopicEditor *editor, Arena *scratch, const CreatePartitionsTopic *asked, TopicZnode *znode)
{
    RETURN_IF_REFUSED(check_can_grow(editor->arena, asked, znode));
    const ReplicaList *first = &znode->partitions.items[0].replicas;
    Placement placement = {0};
    if (asked->assignments.is_null) {
        RETURN_IF_REFUSED(placement_init(&placement, editor->arena, editor->brokers, first->count));
        placement_continue(&placement, first->items[0]);
    } else {
        RETURN_IF_REFUSED(check_added_assignment(editor->arena, asked->assignments, znode->partitions.count,
                                                 asked->count - znode->partitions.count, first->count,
                                                 editor->brokers));
    }
    add_partitions(scratch, znode, asked->count, asked->assignments, &placement);
    return check_fits(editor, znode, NULL);
}

Refusal topic_grow(TopicEditor *editor, const CreatePartitionsTopic *asked)
{
    ZkStatus status;
    bool is_admitted = !editor->admit || editor->validate_only;
    do { /* The controller writes the node too, and what it wrote meanwhile must not be undone. */
        g_auto(Arena) scratch = {0};
        TopicZnode znode;
        int32_t version;
        status = topic_name_is_legal(asked->name) ? zk_read_topic(editor->zk, &scratch, asked->name, &znode, &version)
                                                  : ZK_NO_NODE;
        if (status != ZK_OK)
            break;
        int32_t count_before = (int32_t)znode.partitions.count;
        RETURN_IF_REFUSED(plan_growth(editor, &scratch, asked, &znode));
        if (!is_admitted)
            RETURN_IF_REFUSED(editor->admit(editor->context, asked->count - count_before));
        is_admitted = true;
        if (!editor->validate_only)
            status = zk_write_topic(editor->zk, asked->name, &znode, version);
    } while (status == ZK_BAD_VERSION);

    if (status == ZK_NO_NODE)
        return REFUSE(editor->arena, KAFKA_UNKNOWN_TOPIC_OR_PARTITION, "The topic '%.*s' does not exist.",
                      STR_ARGS(asked->name));
    return refusal_from_zk(editor->arena, status);
}

Refusal topic_delete(TopicEditor *editor, Str name, bool *was_marked)
{
    RETURN_IF_REFUSED(check_exists(editor, name));
    ZkStatus status = zk_mark_topic_for_deletion(editor->zk, name);
    if (was_marked)
        *was_marked = status == ZK_NODE_EXISTS;
    return status == ZK_NODE_EXISTS ? ACCEPTED : refusal_from_zk(editor->arena, status);
}
