#include "controller/operations.h"

#include "controller/observer.h"
#include "zk/configs.h"
#include "zk/paths.h"

#define UNCLEAN_SETTING "unclean.leader.election.enable"

/* A new state znode, its parent, and that one's parent. */
enum { MAX_WRITES_PER_OPERATION = 3 };

/* Operations go through four passes: clear the trees of deleted topics, write, read, and look up settings. */
typedef struct {
    Zk zk;
    Arena *arena;
    ZkWriteArray writes;
    Str parent_topic; /* the latest whose "partitions" node is among the writes */
    ZkNodeArray reads;
} Batch;

static void fail_at(Batch *batch, Operation *operation, const char *path, const char *cause)
{
    operation->outcome = OUTCOME_FAILED;
    operation->failure = arena_printf(batch->arena, "%s: %s", path, cause).data;
}

static const char *state_path(Batch *batch, const Operation *operation)
{
    return zk_partition_state_path(batch->arena, operation->name.topic, operation->name.partition);
}

static ZkWrite *add(Batch *batch, ZkWriteKind kind, const char *path, Str data, int32_t version)
{
    return ARRAY_PUSH(&batch->writes, (ZkWrite){kind, path, data, version});
}

/* Returns the write that decides the outcome, or NULL for a read. */
static ZkWrite *add_writes(Batch *batch, const Operation *operation)
{
    Arena *arena = batch->arena;
    Str topic = operation->name.topic, nothing = {0};
    switch (operation->kind) {
    case OPERATION_READ_STATE:
    case OPERATION_READ_UNCLEAN_SETTING:
        break;
    case OPERATION_CREATE_STATE:
        if (!str_equal(batch->parent_topic, topic))
            add(batch, ZK_CREATE, zk_partitions_path(arena, topic), nothing, 0);
        batch->parent_topic = topic;
        add(batch, ZK_CREATE, zk_partition_path(arena, topic, operation->name.partition), nothing, 0);
        return add(batch, ZK_CREATE, state_path(batch, operation),
                   znode_encode_partition_state(arena, &operation->state), 0);
    case OPERATION_SET_STATE:
        return add(batch, ZK_SET, state_path(batch, operation), znode_encode_partition_state(arena, &operation->state),
                   operation->state.partition_epoch);
    case OPERATION_SET_TOPIC:
        return add(batch, ZK_SET, zk_topic_path(arena, topic), znode_encode_topic(arena, &operation->topic->content),
                   operation->topic->version);
    case OPERATION_DELETE_TOPIC: {
        ZkWrite *write = add(batch, ZK_DELETE, zk_topic_path(arena, topic), nothing, ZK_ANY_VERSION);
        add(batch, ZK_DELETE, zk_delete_topic_path(arena, topic), nothing, ZK_ANY_VERSION);
        return write;
    }
    case OPERATION_DISCARD_MARKER:
        return add(batch, ZK_DELETE, zk_delete_topic_path(arena, topic), nothing, ZK_ANY_VERSION);
    case OPERATION_SET_REASSIGNMENTS:
        if (operation->reassignments.count == 0)
            return add(batch, ZK_DELETE, ZK_REASSIGNMENT, nothing, operation->version);
        return add(batch, ZK_SET, ZK_REASSIGNMENT, znode_encode_reassignments(arena, operation->reassignments),
                   operation->version);
    }
    return NULL;
}

/* What is left of a topic then goes together with its marker, so that no new topic can inherit the marker. */
static ZkStatus clear_deleted_topics(Batch *batch, OperationArray operations)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FOR_EACH (operation, operations)
        if (operation->kind == OPERATION_DELETE_TOPIC) {
            g_ptr_array_add(paths, (char *)zk_partitions_path(batch->arena, operation->name.topic));
            g_ptr_array_add(paths, (char *)zk_config_path(batch->arena, ZK_ENTITY_TOPICS, operation->name.topic));
        }
    ZkStatus status = paths->len ? zk_delete_trees(batch->zk, (const char *const *)paths->pdata, paths->len) : ZK_OK;
    return zk_is_interruption(status) ? status : ZK_OK;
}

static ZkStatus finish_deletion(Batch *batch, Operation *operation, const ZkWrite *write)
{
    ZkStatus status = write->status == ZK_NOT_EMPTY ? zk_delete_trees(batch->zk, &write->path, 1) : write->status;
    if (status != ZK_OK && status != ZK_NO_NODE)
        fail_at(batch, operation, write->path, zk_status_text(status));
    return zk_is_interruption(status) ? status : ZK_OK;
}

/* Returns the path to read if the znode turned out to be other than expected. */
static const char *finish_update(Batch *batch, Operation *operation, const ZkWrite *write)
{
    bool is_conflict = write->status == ZK_BAD_VERSION || write->status == ZK_NODE_EXISTS ||
                       (write->status == ZK_NO_NODE && write->kind != ZK_CREATE);
    if (is_conflict) {
        operation->outcome = OUTCOME_FOUND;
        return operation->kind == OPERATION_SET_REASSIGNMENTS ? NULL : write->path;
    }
    if (write->status != ZK_OK)
        fail_at(batch, operation, write->path, zk_status_text(write->status));
    else if (operation->kind == OPERATION_SET_TOPIC)
        operation->topic->version = write->new_version;
    else
        operation->state.partition_epoch = write->kind == ZK_CREATE ? 0 : write->new_version;
    return NULL;
}

static void finish_read(Batch *batch, Operation *operation, const ZkNode *node)
{
    g_autoptr(GError) error = NULL;
    if (operation->kind == OPERATION_SET_TOPIC) {
        *operation->topic = observer_decode_topic(batch->arena, operation->name.topic, node, &operation->failure);
        operation->outcome = operation->topic->condition == TOPIC_MALFORMED ? OUTCOME_FAILED : OUTCOME_FOUND;
    } else if (node->status == ZK_NO_NODE) {
        operation->outcome = OUTCOME_MISSING;
    } else if (node->status == ZK_OK &&
               znode_decode_partition_state(node->data, node->stat.version, &operation->state, &error)) {
        operation->outcome = OUTCOME_FOUND;
    } else {
        fail_at(batch, operation, node->path, error ? error->message : zk_status_text(node->status));
    }
}

static ZkStatus write_then_read(Batch *batch, OperationArray operations)
{
    Arena *arena = batch->arena;
    ZkWrite **deciding = ARENA_NEW_ARRAY(arena, ZkWrite *, operations.count);
    ARENA_ARRAY_RESERVE(arena, &batch->writes, operations.count * MAX_WRITES_PER_OPERATION);
    for (size_t i = 0; i < operations.count; i++)
        deciding[i] = add_writes(batch, &operations.items[i]);
    ZkStatus status = batch->writes.count ? zk_write_many(batch->zk, batch->writes) : ZK_OK;

    Operation **readers = ARENA_NEW_ARRAY(arena, Operation *, operations.count);
    ARENA_ARRAY_RESERVE(arena, &batch->reads, operations.count);
    for (size_t i = 0; i < operations.count && status == ZK_OK; i++) {
        Operation *operation = &operations.items[i];
        const char *path = NULL;
        if (operation->kind == OPERATION_READ_STATE)
            path = state_path(batch, operation);
        else if (operation->kind == OPERATION_DELETE_TOPIC || operation->kind == OPERATION_DISCARD_MARKER)
            status = finish_deletion(batch, operation, deciding[i]);
        else if (deciding[i])
            path = finish_update(batch, operation, deciding[i]);
        if (path) {
            readers[batch->reads.count] = operation;
            ARRAY_PUSH(&batch->reads, (ZkNode){path});
        }
    }
    if (status == ZK_OK && batch->reads.count > 0)
        status = zk_get_many(batch->zk, arena, batch->reads);
    for (size_t i = 0; i < batch->reads.count && status == ZK_OK; i++)
        finish_read(batch, readers[i], &batch->reads.items[i]);
    return status;
}

/* A config that cannot be read forbids, since an unclean election cannot be undone. */
static bool allows_unclean(const ZkEntityConfig *entity, bool otherwise)
{
    const char *value = properties_get(entity->config, UNCLEAN_SETTING);
    if (!value)
        return entity->config && otherwise;
    g_autofree char *trimmed = g_strstrip(g_strdup(value));
    return g_ascii_strcasecmp(trimmed, "true") == 0;
}

static ZkStatus read_unclean_settings(Batch *batch, const ControllerOptions *options, OperationArray operations)
{
    StrArray topics;
    ARENA_ARRAY_RESERVE(batch->arena, &topics, operations.count);
    FOR_EACH (operation, operations)
        if (operation->kind == OPERATION_READ_UNCLEAN_SETTING)
            ARRAY_PUSH(&topics, operation->name.topic);
    if (topics.count == 0)
        return ZK_OK;

    Str brokers[] = {STR(ZK_DEFAULT_ENTITY), arena_printf(batch->arena, "%d", options->broker_id)};
    ZkEntityConfigs of_brokers, of_topics;
    ZkStatus status = zk_read_configs(batch->zk, batch->arena, ZK_ENTITY_BROKERS,
                                      (StrArray){brokers, G_N_ELEMENTS(brokers)}, &of_brokers);
    if (status == ZK_OK)
        status = zk_read_configs(batch->zk, batch->arena, ZK_ENTITY_TOPICS, topics, &of_topics);
    if (status != ZK_OK)
        return status;

    bool by_default = options->allows_unclean_election;
    FOR_EACH (entity, of_brokers)
        by_default = allows_unclean(entity, by_default);
    const ZkEntityConfig *next = of_topics.items;
    FOR_EACH (operation, operations)
        if (operation->kind == OPERATION_READ_UNCLEAN_SETTING)
            operation->outcome = allows_unclean(next++, by_default) ? OUTCOME_DONE : OUTCOME_FAILED;
    return ZK_OK;
}

ZkStatus operations_perform(Zk fenced, Arena *arena, const ControllerOptions *options, OperationArray operations)
{
    Batch batch = {fenced, arena};
    ZkStatus status = clear_deleted_topics(&batch, operations);
    if (status == ZK_OK)
        status = write_then_read(&batch, operations);
    return status == ZK_OK ? read_unclean_settings(&batch, options, operations) : status;
}
