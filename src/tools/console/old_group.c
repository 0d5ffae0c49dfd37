#include "tools/console/old_group.h"

#include "tools/connect.h"
#include "zk/consumer_offsets.h"
#include "zk/reads.h"
#include "zk/writes.h"

struct OldGroup {
    ZkSession *session;
    Arena arena;
    Str id;
    const char *offsets_path;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OldGroup, old_group_close)

static Zk zk_for(const OldGroup *group)
{
    return zk_within(zk_of(group->session), ZOOKEEPER_PATIENCE_MS);
}

static bool check_is_new(OldGroup *group, GError **error)
{
    ZkStatus status = zk_get(zk_for(group), &group->arena, group->offsets_path, &(ZkNode){0});
    if (status == ZK_OK)
        return fail(error, ERROR_CONFIG, CAUSE("Found previous offset information for this group %s", group->id.data),
                    REMEDY("Add --delete-consumer-offsets to start afresh, or leave out --from-beginning."));
    return status == ZK_NO_NODE || zk_check(status, "read", group->offsets_path, error);
}

OldGroup *old_group_open(const Options *options, const char *id, GError **error)
{
    if (!zk_is_node_name(str_of(id))) {
        fail(error, ERROR_CONFIG, CAUSE("ZooKeeper cannot keep a group named \"%s\"", id),
             REMEDY("Use --bootstrap-server, or a name of letters, digits and dashes."));
        return NULL;
    }
    g_autoptr(OldGroup) group = g_new0(OldGroup, 1);
    group->id = arena_text(&group->arena, id);
    group->offsets_path = arena_printf(&group->arena, ZK_CONSUMERS "/%s/offsets", id).data;
    if (!(group->session = connect_to_zookeeper(options, error)))
        return NULL;
    bool is_ready =
        options_has(options, "delete-consumer-offsets")
            ? zk_check(zk_delete_trees(zk_for(group), &group->offsets_path, 1), "delete", group->offsets_path, error)
            : !options_has(options, "from-beginning") || check_is_new(group, error);
    return is_ready ? g_steal_pointer(&group) : NULL;
}

void old_group_close(OldGroup *group)
{
    g_clear_pointer(&group->session, zk_session_close);
    arena_release(&group->arena);
    g_free(group);
}

bool old_group_read(OldGroup *group, rd_kafka_topic_partition_list_t *partitions, GError **error)
{
    for (rd_kafka_topic_partition_t *at = partitions->elems; at < partitions->elems + partitions->cnt; at++) {
        at->offset = RD_KAFKA_OFFSET_INVALID;
        ZkStatus status = zk_read_consumer_offset(zk_for(group), group->id,
                                                  (TopicPartition){str_of(at->topic), at->partition}, &at->offset);
        if (status != ZK_NO_NODE && !zk_check(status, "read", group->offsets_path, error))
            return false;
    }
    return true;
}

bool old_group_commit(OldGroup *group, const rd_kafka_topic_partition_list_t *partitions, GError **error)
{
    for (const rd_kafka_topic_partition_t *at = partitions->elems; at < partitions->elems + partitions->cnt; at++) {
        TopicPartition name = {str_of(at->topic), at->partition};
        if (at->offset >= 0 && !zk_check(zk_write_consumer_offset(zk_for(group), group->id, name, at->offset), "write",
                                         group->offsets_path, error))
            return false;
    }
    return true;
}
