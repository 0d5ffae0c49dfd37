#include "zk/consumer_offsets.h"

#include <inttypes.h>

#include "zk/reads.h"
#include "zk/writes.h"

/* A slash would reach into another group's tree. The other characters are those that ZooKeeper refuses. */
bool zk_is_node_name(Str name)
{
    if (name.size == 0 || str_equal(name, STR(".")) || str_equal(name, STR("..")) ||
        !g_utf8_validate_len(name.data, name.size, NULL))
        return false;
    for (const char *next = name.data; next < name.data + name.size; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (character == '/' || g_unichar_iscntrl(character) || (character >= 0xd800 && character <= 0xf8ff) ||
            character >= 0xfff0)
            return false;
    }
    return true;
}

static const char *offset_path(Arena *arena, Str group_id, TopicPartition name)
{
    return arena_printf(arena, ZK_CONSUMERS "/%.*s/offsets/%.*s/%d", STR_ARGS(group_id), TOPIC_PARTITION_ARGS(name))
        .data;
}

ZkStatus zk_write_consumer_offset(Zk zk, Str group_id, TopicPartition name, int64_t offset)
{
    if (!zk_is_node_name(group_id))
        return ZK_MALFORMED;
    g_auto(Arena) arena = {0};
    return zk_create_or_set(zk, offset_path(&arena, group_id, name), arena_printf(&arena, "%" PRId64, offset));
}

ZkStatus zk_read_consumer_offset(Zk zk, Str group_id, TopicPartition name, int64_t *offset)
{
    if (!zk_is_node_name(group_id))
        return ZK_MALFORMED;
    g_auto(Arena) arena = {0};
    ZkNode node;
    ZkStatus status = zk_get(zk, &arena, offset_path(&arena, group_id, name), &node);
    if (status != ZK_OK)
        return status;
    bool is_number = node.data.data && g_ascii_string_to_signed(node.data.data, 10, INT64_MIN, INT64_MAX, offset, NULL);
    return is_number ? ZK_OK : ZK_MALFORMED;
}
