#include "controller/observer.h"

#include "zk/brokers.h"
#include "zk/cluster_znodes.h"
#include "zk/paths.h"

static const struct {
    const char *path;
    unsigned change;
} watched_paths[] = {
    {ZK_CONTROLLER, CHANGED_CONTROLLER},      {ZK_BROKER_IDS, CHANGED_BROKERS},
    {ZK_TOPICS, CHANGED_TOPIC_LIST},          {ZK_DELETE_TOPICS, CHANGED_DELETIONS},
    {ZK_REASSIGNMENT, CHANGED_REASSIGNMENTS}, {ZK_PREFERRED_ELECTION, CHANGED_PREFERRED_ELECTION},
    {ZK_ISR_CHANGES, CHANGED_ISRS},           {ZK_LOG_DIR_EVENTS, CHANGED_LOG_DIRS},
    {ZK_CONFIG_CHANGES, CHANGED_CONFIGS},
};

void changes_add(Changes *changes, const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(watched_paths); i++)
        if (strcmp(path, watched_paths[i].path) == 0)
            changes->znodes |= watched_paths[i].change;
    if (zk_path_below(path, ZK_BROKER_IDS).data)
        changes->znodes |= CHANGED_BROKERS;
    Str topic = zk_path_below(path, ZK_TOPICS);
    if (!topic.data)
        return;
    if (!changes->topics)
        changes->topics = g_hash_table_new_full(text_key_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(changes->topics, str_dup(topic));
}

void changes_clear(Changes *changes)
{
    changes->znodes = 0;
    g_clear_pointer(&changes->topics, g_hash_table_unref);
}

/* Once a read has been interrupted, the rest do nothing. */
typedef struct {
    Zk zk;
    Arena *arena;
    ZkStatus status;
    GArray *receipts;
} Reader;

static void skip(const char *path, const char *cause)
{
    LOG_ERROR("Skipping %s: %s. It is read again when it changes", path, cause);
}

/* Whether there is something to decode. */
static bool check(Reader *reader, const char *path, ZkStatus status)
{
    if (zk_is_interruption(status))
        reader->status = status;
    else if (status != ZK_OK && status != ZK_NO_NODE)
        skip(path, zk_status_text(status));
    return status == ZK_OK;
}

static StrArray list(Reader *reader, const char *path)
{
    StrArray children = {0};
    bool is_listed =
        reader->status == ZK_OK && check(reader, path, zk_list(reader->zk, reader->arena, path, &children));
    return is_listed ? children : (StrArray){0};
}

static bool get(Reader *reader, const char *path, ZkNode *node)
{
    return reader->status == ZK_OK && check(reader, path, zk_get(reader->zk, reader->arena, path, node));
}

static ZkNodeArray get_children(Reader *reader, Zk zk, const char *parent, StrArray names)
{
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(reader->arena, &nodes, names.count);
    FOR_EACH (name, names)
        ARRAY_PUSH(&nodes, (ZkNode){zk_child_path(reader->arena, parent, *name)});
    if (reader->status == ZK_OK && nodes.count > 0)
        reader->status = zk_get_many(zk, reader->arena, nodes);
    return reader->status == ZK_OK ? nodes : (ZkNodeArray){0};
}

static void add_receipt(Reader *reader, const ZkNode *node)
{
    ZkWrite receipt = {ZK_DELETE, node->path, .version = node->stat.version};
    g_array_append_val(reader->receipts, receipt);
}

TopicFact observer_decode_topic(Arena *arena, Str name, const ZkNode *node, const char **failure)
{
    TopicFact fact = {name, TOPIC_GONE, node->stat.czxid, node->stat.version};
    if (node->status == ZK_NO_NODE)
        return fact;
    g_autoptr(GError) error = NULL;
    if (node->status != ZK_OK || !znode_decode_topic(arena, node->data, &fact.content, &error)) {
        *failure =
            arena_printf(arena, "%s: %s", node->path, error ? error->message : zk_status_text(node->status)).data;
        fact.condition = TOPIC_MALFORMED;
        return fact;
    }
    fact.condition = TOPIC_PRESENT;
    fact.was_served = node->stat.child_count > 0;
    if (uuid_is_zero(fact.content.id))
        fact.spare_id = uuid_random();
    return fact;
}

static StrArray topics_to_read(Reader *reader, GHashTable *watched, const Changes *changes)
{
    /* A topic may be marked for deletion before we have heard that it exists. */
    bool needs_list = changes->znodes & (CHANGED_TOPIC_LIST | CHANGED_DELETIONS | CHANGED_REASSIGNMENTS);
    StrArray listed = needs_list ? list(reader, ZK_TOPICS) : (StrArray){0}, names;
    ARENA_ARRAY_RESERVE(reader->arena, &names,
                        listed.count + (changes->topics ? g_hash_table_size(changes->topics) : 0));
    if (changes->topics) {
        GHashTableIter at;
        g_hash_table_iter_init(&at, changes->topics);
        for (gpointer name; g_hash_table_iter_next(&at, &name, NULL);) {
            g_hash_table_add(watched, g_strdup(name));
            ARRAY_PUSH(&names, str_of(name));
        }
    }
    FOR_EACH (name, listed) {
        if (g_hash_table_contains(watched, name->data))
            continue;
        g_hash_table_add(watched, str_dup(*name));
        if (topic_name_is_legal(*name))
            ARRAY_PUSH(&names, *name);
        else
            LOG_ERROR("Skipping " ZK_TOPICS "/%s: that is not a legal topic name. Delete the znode", name->data);
    }
    return names;
}

static void read_topics(Reader *reader, GHashTable *watched, const Changes *changes, Observation *seen)
{
    StrArray names = topics_to_read(reader, watched, changes);
    ZkNodeArray nodes = get_children(reader, reader->zk, ZK_TOPICS, names);
    ARENA_ARRAY_RESERVE(reader->arena, &seen->topics, nodes.count);
    for (size_t i = 0; i < nodes.count; i++) {
        const char *failure = NULL;
        ARRAY_PUSH(&seen->topics, observer_decode_topic(reader->arena, names.items[i], &nodes.items[i], &failure));
        if (failure)
            LOG_ERROR("Skipping %s. It is read again when it changes", failure);
        if (nodes.items[i].status != ZK_OK)
            g_hash_table_remove(watched, names.items[i].data);
    }
}

static void read_reassignments(Reader *reader, Observation *seen)
{
    ZnodeReassignments *entries = ARENA_NEW(reader->arena, ZnodeReassignments);
    seen->reassignments = entries;
    seen->reassignments_version = NO_ZNODE;
    ZkNode node;
    if (!get(reader, ZK_REASSIGNMENT, &node))
        return;
    g_autoptr(GError) error = NULL;
    if (znode_decode_reassignments(reader->arena, node.data, entries, &error)) {
        seen->reassignments_version = node.stat.version;
    } else {
        *entries = (ZnodeReassignments){0};
        skip(ZK_REASSIGNMENT, error->message);
    }
}

static TopicPartitionArray read_preferred_election(Reader *reader)
{
    ZkNode node;
    TopicPartitionArray partitions;
    g_autoptr(GError) error = NULL;
    if (!get(reader, ZK_PREFERRED_ELECTION, &node))
        return (TopicPartitionArray){0};
    if (!znode_decode_partitions(reader->arena, node.data, &partitions, &error)) {
        skip(ZK_PREFERRED_ELECTION, error->message);
        return (TopicPartitionArray){0};
    }
    add_receipt(reader, &node);
    return partitions;
}

/* A notice is written once and never mended, so it needs no watch, and a malformed one is deleted with the rest. */
static ZkNodeArray take_notices(Reader *reader, const char *queue)
{
    ZkNodeArray nodes = get_children(reader, zk_watching(reader->zk, NULL), queue, list(reader, queue));
    ZkNodeArray notices = {nodes.items};
    FOR_EACH (node, nodes)
        if (check(reader, node->path, node->status))
            add_receipt(reader, ARRAY_PUSH(&notices, *node));
    return notices;
}

static TopicPartitionArray read_isr_changes(Reader *reader)
{
    ZkNodeArray notices = take_notices(reader, ZK_ISR_CHANGES);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(TopicPartition));
    FOR_EACH (notice, notices) {
        TopicPartitionArray some;
        g_autoptr(GError) error = NULL;
        if (znode_decode_partitions(reader->arena, notice->data, &some, &error))
            g_array_append_vals(all, some.items, some.count);
        else
            LOG_ERROR("Discarding %s: %s", notice->path, error->message);
    }
    return (TopicPartitionArray){arena_copy(reader->arena, all->data, all->len * sizeof(TopicPartition)), all->len};
}

static Int32Array read_log_dir_failures(Reader *reader)
{
    ZkNodeArray notices = take_notices(reader, ZK_LOG_DIR_EVENTS);
    Int32Array broker_ids;
    ARENA_ARRAY_RESERVE(reader->arena, &broker_ids, notices.count);
    FOR_EACH (notice, notices) {
        int32_t broker_id;
        g_autoptr(GError) error = NULL;
        if (znode_decode_log_dir_event(notice->data, &broker_id, &error))
            ARRAY_PUSH(&broker_ids, broker_id);
        else
            LOG_ERROR("Discarding %s: %s", notice->path, error->message);
    }
    return broker_ids;
}

/* Requests are read before the topics and brokers that they name, so that those are never the older news. */
ZkStatus observer_read(Zk watching, Arena *arena, GHashTable *watched_topics, const Changes *changes, Reading *reading)
{
    g_autoptr(GArray) receipts = g_array_new(false, false, sizeof(ZkWrite));
    Reader reader = {watching, arena, ZK_OK, receipts};
    Observation *seen = &reading->seen;
    *seen = (Observation){.has_config_changed = changes->znodes & CHANGED_CONFIGS};
    if (changes->znodes & CHANGED_CONFIGS)
        list(&reader, ZK_CONFIG_CHANGES);
    if (changes->znodes & CHANGED_DELETIONS)
        seen->deletions = list(&reader, ZK_DELETE_TOPICS);
    if (changes->znodes & CHANGED_REASSIGNMENTS)
        read_reassignments(&reader, seen);
    if (changes->znodes & CHANGED_PREFERRED_ELECTION)
        seen->preferred_elections = read_preferred_election(&reader);
    if (changes->znodes & CHANGED_ISRS)
        seen->isr_changes = read_isr_changes(&reader);
    if (changes->znodes & CHANGED_LOG_DIRS)
        seen->log_dir_failures = read_log_dir_failures(&reader);
    read_topics(&reader, watched_topics, changes, seen);
    if (reader.status == ZK_OK && changes->znodes & (CHANGED_BROKERS | CHANGED_REASSIGNMENTS)) {
        BrokerInfoArray *brokers = ARENA_NEW(arena, BrokerInfoArray);
        reader.status = zk_read_brokers(watching, arena, brokers);
        seen->brokers = brokers;
    }
    reading->receipts =
        (ZkWriteArray){arena_copy(arena, receipts->data, receipts->len * sizeof(ZkWrite)), receipts->len};
    return reader.status;
}
