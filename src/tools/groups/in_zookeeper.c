/* in_zookeeper.c - kafka-consumer-groups --zookeeper, for the groups that old consumers keep under /consumers.
 * It prints what Kafka 0.10.2 prints. Only the ends of the logs need a broker.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tools/connect.h"
#include "tools/groups/coordinators.h"
#include "tools/groups/groups.h"
#include "tools/json_output.h"
#include "tools/table.h"
#include "zk/consumer_offsets.h"
#include "zk/paths.h"
#include "zk/topics.h"
#include "zk/writes.h"

#define PRINT_ERROR(format, ...) printf("Error: " format "\n", ##__VA_ARGS__)

typedef struct {
    const Options *options;
    Arena *arena;
    ZkSession *session;
    StrArray existing;
    AdminClient *admin;
    Leaders *leaders; /* NULL if no broker answers */
} Run;

typedef struct {
    Str id;
    StrArray consumers;
    PositionArray offsets, ends;
    Str *owners; /* one for each offset; the null string if it has none */
} Group;

static Zk zk_for(const Run *run)
{
    return zk_within(zk_of(run->session), ZOOKEEPER_PATIENCE_MS);
}

static const char *path_in(const Run *run, Str group, const char *branch, Str topic)
{
    return arena_printf(run->arena, ZK_CONSUMERS "/%.*s%s%s%s%.*s", STR_ARGS(group), *branch ? "/" : "", branch,
                        topic.size ? "/" : "", STR_ARGS(topic))
        .data;
}

static bool read_children(const Run *run, const char *path, StrArray *children, GError **error)
{
    ZkStatus status = zk_list(zk_for(run), run->arena, path, children);
    if (status == ZK_NO_NODE)
        *children = (StrArray){0};
    return status == ZK_NO_NODE || zk_check(status, "list", path, error);
}

/* Only a name that was listed goes into a path, so none can reach into another tree. */
static bool exists(const Run *run, Str group)
{
    FOR_EACH (existing, run->existing)
        if (str_equal(*existing, group))
            return true;
    return false;
}

static bool add_partitions(const Run *run, Group *group, const char *branch, GError **error)
{
    StrArray topics;
    if (!read_children(run, path_in(run, group->id, branch, STR("")), &topics, error))
        return false;
    FOR_EACH (topic, topics) {
        TopicZnode znode = {0};
        ZkStatus status = zk_read_topic(zk_for(run), run->arena, *topic, &znode, NULL);
        if (status != ZK_NO_NODE && !zk_check(status, "read", zk_topic_path(run->arena, *topic), error))
            return false;
        for (size_t index = 0; index < znode.partitions.count; index++)
            positions_add(run->arena, &group->offsets, (TopicPartition){*topic, (int32_t)index}, NO_OFFSET);
    }
    return true;
}

/* The node names a thread: the consumer's id, a dash and a number. */
static bool read_owner(const Run *run, Str group, TopicPartition name, Str *owner, GError **error)
{
    const char *path =
        arena_printf(run->arena, "%s/%d", path_in(run, group, "owners", name.topic), name.partition).data;
    ZkNode node;
    ZkStatus status = zk_get(zk_for(run), run->arena, path, &node);
    if (status == ZK_OK && node.data.size) {
        const char *dash = strrchr(node.data.data, '-');
        *owner = (Str){node.data.data, dash ? (size_t)(dash - node.data.data) : node.data.size};
    }
    return status == ZK_NO_NODE || zk_check(status, "read", path, error);
}

/* With offsets.storage=kafka, an old consumer commits to a broker, and that offset counts. */
static bool read_offsets(const Run *run, Group *group, GError **error)
{
    PositionArray in_kafka = {0};
    if (run->leaders && leaders_count_partitions(run->leaders, STR(OFFSETS_TOPIC)) &&
        !coordinator_fetch_offsets(run->admin, run->arena, group->id, &in_kafka, error))
        return false;
    FOR_EACH (position, group->offsets) {
        if ((position->offset = positions_offset_of(in_kafka, position->name)) >= 0)
            continue;
        ZkStatus status = zk_read_consumer_offset(zk_for(run), group->id, position->name, &position->offset);
        if (status != ZK_NO_NODE &&
            !zk_check(status, "read", path_in(run, group->id, "offsets", position->name.topic), error))
            return false;
    }
    return true;
}

static bool read_group(const Run *run, Group *group, GError **error)
{
    if (!read_children(run, path_in(run, group->id, "ids", STR("")), &group->consumers, error) ||
        !add_partitions(run, group, "owners", error) || !add_partitions(run, group, "offsets", error))
        return false;
    positions_sort(&group->offsets);
    group->owners = ARENA_NEW_ARRAY(run->arena, Str, group->offsets.count);
    for (size_t i = 0; i < group->offsets.count; i++)
        if (!read_owner(run, group->id, group->offsets.items[i].name, &group->owners[i], error))
            return false;
    if (!read_offsets(run, group, error))
        return false;
    group->ends = positions_blank_copy(run->arena, group->offsets);
    if (run->leaders)
        leaders_try_looking_up(run->leaders, LOG_END, group->ends);
    return true;
}

static bool owns_any(const Group *group, Str consumer)
{
    for (size_t i = 0; i < group->offsets.count; i++)
        if (str_equal(group->owners[i], consumer))
            return true;
    return false;
}

static void print_group(Arena *arena, const Group *group)
{
    Column columns[] = {
        {"TOPIC", 30},
        {"PARTITION", 10},
        {"CURRENT-OFFSET", 15},
        {"LOG-END-OFFSET", 15},
        {"LAG", 10},
        {"CONSUMER-ID", 50},
        {0},
    };
    Table table = table_new(arena, columns);
    for (size_t i = 0; i < group->offsets.count; i++) {
        Position at = group->offsets.items[i];
        int64_t end = group->ends.items[i].offset;
        TABLE_ADD(&table, at.name.topic, table_number(&table, at.name.partition), table_number(&table, at.offset),
                  table_number(&table, end), groups_format_lag(arena, at.offset, end),
                  group->owners[i].data ? group->owners[i] : MISSING);
    }
    FOR_EACH (consumer, group->consumers)
        if (!owns_any(group, *consumer))
            TABLE_ADD(&table, MISSING, MISSING, MISSING, MISSING, MISSING, *consumer);
    putchar('\n');
    table_print(&table);
}

static json_t *json_of_group(const Group *group)
{
    json_t *members = json_array();
    FOR_EACH (consumer, group->consumers)
        json_array_append_new(members, json_pack("{so}", "consumer_id", json_of_text(*consumer)));
    json_t *offsets = json_array();
    for (size_t i = 0; i < group->offsets.count; i++)
        json_array_append_new(
            offsets, groups_json_of_offset(group->offsets.items[i], group->ends.items[i].offset, group->owners[i]));
    return json_pack("{so so so}", "group", json_of_text(group->id), "members", members, "offsets", offsets);
}

static void reach_brokers(Run *run)
{
    g_autoptr(GError) trouble = NULL;
    g_autofree char *servers = connect_find_brokers(run->options, &trouble);
    if (servers && (run->admin = admin_client_connect(servers, NULL, &trouble))) {
        arena_defer(run->arena, (GDestroyNotify)admin_client_free, run->admin);
        run->leaders = leaders_new(run->admin, run->arena, &trouble);
    }
    if (trouble)
        fprintf(stderr, "The ends of the logs are unknown. %s\n", trouble->message);
}

static bool describe(Run *run, StrArray groups, GError **error)
{
    reach_brokers(run);
    g_autoptr(json_t) document = options_has(run->options, "json") ? json_array() : NULL;
    FOR_EACH (id, groups) {
        Group group = {*id};
        if (!exists(run, *id))
            fprintf(document ? stderr : stdout, "Error: The consumer group '%.*s' does not exist.\n", STR_ARGS(*id));
        else if (!read_group(run, &group, error))
            return false;
        else if (document)
            json_array_append_new(document, json_of_group(&group));
        else
            print_group(run->arena, &group);
    }
    if (document)
        json_print(g_steal_pointer(&document));
    return true;
}

static void list(const Run *run)
{
    if (!options_has(run->options, "json")) {
        FOR_EACH (group, run->existing)
            printf("%.*s\n", STR_ARGS(*group));
        return;
    }
    json_t *document = json_array();
    FOR_EACH (group, run->existing)
        json_array_append_new(document, json_pack("{so}", "group", json_of_text(*group)));
    json_print(document);
}

static bool delete_tree(const Run *run, const char *path, GError **error)
{
    return zk_check(zk_delete_trees(zk_for(run), &path, 1), "delete", path, error);
}

/* A group goes with its last topic. */
static bool delete_topic(const Run *run, Str group, Str topic, GError **error)
{
    static const char *const branches[] = {"offsets", "owners"};
    size_t kept = 0, deleted = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(branches); i++) {
        StrArray topics;
        if (!read_children(run, path_in(run, group, branches[i], STR("")), &topics, error) ||
            !delete_tree(run, path_in(run, group, branches[i], topic), error))
            return false;
        FOR_EACH (other, topics) {
            deleted += str_equal(*other, topic);
            kept += !str_equal(*other, topic);
        }
    }
    return kept || !deleted || delete_tree(run, path_in(run, group, "", STR("")), error);
}

/* Sets `obstacle` to why nothing was deleted, if so. Without a topic, the whole group goes. */
static bool delete_from(const Run *run, Str group, Str topic, const char **obstacle, GError **error)
{
    StrArray consumers = {0};
    if (exists(run, group) && !read_children(run, path_in(run, group, "ids", STR("")), &consumers, error))
        return false;
    *obstacle = !exists(run, group) ? "group does not exist"
                : consumers.count   ? "its consumers are still active"
                                    : NULL;
    if (*obstacle)
        return true;
    return topic.size ? delete_topic(run, group, topic, error)
                      : delete_tree(run, path_in(run, group, "", STR("")), error);
}

static bool delete_named(const Run *run, StrArray groups, Str topic, GError **error)
{
    const char *scope = topic.size ? arena_printf(run->arena, " topic '%.*s'", STR_ARGS(topic)).data : "";
    FOR_EACH (group, groups) {
        const char *obstacle;
        if (!delete_from(run, *group, topic, &obstacle, error))
            return false;
        if (obstacle)
            PRINT_ERROR("Delete for group '%.*s'%s failed because %s.", STR_ARGS(*group), scope, obstacle);
        else
            printf("Deleted %sconsumer group information for group '%.*s'%s in zookeeper.\n", topic.size ? "" : "all ",
                   STR_ARGS(*group), scope);
    }
    return true;
}

static bool delete_topic_everywhere(const Run *run, Str topic, GError **error)
{
    const char *obstacle;
    FOR_EACH (group, run->existing)
        if (!delete_from(run, *group, topic, &obstacle, error))
            return false;
    printf("Deleted consumer group information for all inactive consumer groups for topic '%.*s' in zookeeper.\n",
           STR_ARGS(topic));
    return true;
}

static bool check_flags(const Options *options, GError **error)
{
    static const char *const needing_brokers[] = {"bootstrap-server", "new-consumer", "reset-offsets", "delete-offsets",
                                                  "members",          "state",        "type",          "verbose"};
    for (size_t i = 0; i < G_N_ELEMENTS(needing_brokers); i++)
        if (!options_forbid_together(options, needing_brokers[i], "zookeeper", error))
            return false;
    const char *const *topics = options_all(options, "topic");
    if (topics[0] && (topics[1] || !topic_name_is_legal(str_of(topics[0]))))
        return fail(error, ERROR_CONFIG, CAUSE("With --zookeeper, --topic takes the name of one topic"), NO_REMEDY);
    return options_has(options, "list") || options_has(options, "all-groups") || topics[0] ||
           options_require(options, "group", error);
}

bool groups_run_in_zookeeper(const Options *options, Arena *arena, GError **error)
{
    if (!check_flags(options, error))
        return false;
    fputs("Note: This will only show information about consumers that use ZooKeeper (not those using the Java consumer "
          "API).\n\n",
          stderr);
    g_autoptr(ZkSession) session = connect_to_zookeeper(options, error);
    Run run = {options, arena, session};
    if (!session || !read_children(&run, ZK_CONSUMERS, &run.existing, error))
        return false;
    if (options_has(options, "list")) {
        list(&run);
        return true;
    }

    StrArray groups = run.existing;
    const char *const *named = options_all(options, "group");
    if (*named)
        ARENA_ARRAY_RESERVE(arena, &groups, g_strv_length((char **)named));
    for (; *named; named++)
        ARRAY_PUSH(&groups, str_of(*named));
    if (options_has(options, "describe"))
        return describe(&run, groups, error);
    Str topic = str_of(options_get(options, "topic"));
    return topic.size && !options_has(options, "group") ? delete_topic_everywhere(&run, topic, error)
                                                        : delete_named(&run, groups, topic, error);
}
