#include "zk/topic_znodes.h"

#include "zk/json.h"

static json_t *encode_replicas(const ReplicaList *list)
{
    json_t *array = json_array();
    for (int32_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_integer(list->items[i]));
    return array;
}

static bool decode_replicas(const json_t *array, const char *what, ReplicaList *list, GError **error)
{
    *list = (ReplicaList){0};
    if (!json_is_array(array))
        return MALFORMED(error, "\"%s\" lacks a list of broker ids", what);
    for (size_t i = 0; i < json_array_size(array); i++) {
        int32_t id;
        if (!znode_to_int32(json_array_get(array, i), &id))
            return MALFORMED(error, "\"%s\" holds something that is not a broker id", what);
        if (!replica_list_add(list, id))
            return MALFORMED(error, "\"%s\" lists more than %d replicas", what, MAX_REPLICAS);
    }
    return true;
}

static bool decode_target(const json_t *array, const char *what, ReplicaList *list, GError **error)
{
    if (!decode_replicas(array, what, list, error))
        return false;
    for (int32_t i = 0; i < list->count; i++)
        if (list->items[i] < 0)
            return MALFORMED(error, "\"%s\" holds the negative broker id %d", what, list->items[i]);
    return list->count > 0 || MALFORMED(error, "\"%s\" holds an empty list of replicas", what);
}

typedef char PartitionKey[sizeof "-2147483648"];

static void put_replicas(json_t *map, const char *key, const ReplicaList *list)
{
    if (list->count > 0)
        json_object_set_new(map, key, encode_replicas(list));
}

Str znode_encode_topic(Arena *arena, const TopicZnode *topic)
{
    json_t *replicas = json_object(), *adding = json_object(), *removing = json_object();
    for (size_t i = 0; i < topic->partitions.count; i++) {
        PartitionKey key;
        g_snprintf(key, sizeof key, "%zu", i);
        put_replicas(replicas, key, &topic->partitions.items[i].replicas);
        put_replicas(adding, key, &topic->partitions.items[i].adding);
        put_replicas(removing, key, &topic->partitions.items[i].removing);
    }
    UuidText id = uuid_format(topic->id);
    return znode_format(arena, json_pack("{s:o, s:s*, s:o, s:o, s:i}", "partitions", replicas, "topic_id",
                                         uuid_is_zero(topic->id) ? NULL : id.text, "adding_replicas", adding,
                                         "removing_replicas", removing, "version", 3));
}

static bool decode_optional_replicas(const json_t *root, const char *what, const char *key, ReplicaList *list,
                                     GError **error)
{
    const json_t *array = znode_optional(json_object_get(root, what), key);
    return !array || decode_replicas(array, what, list, error);
}

static bool decode_assignment(const json_t *root, size_t partition, Assignment *assignment, GError **error)
{
    PartitionKey key;
    g_snprintf(key, sizeof key, "%zu", partition);
    const json_t *replicas = json_object_get(json_object_get(root, "partitions"), key);
    if (!replicas)
        return MALFORMED(error, "partitions must be numbered from 0 without gaps, and %s is missing", key);
    return decode_target(replicas, "partitions", &assignment->replicas, error) &&
           decode_optional_replicas(root, "adding_replicas", key, &assignment->adding, error) &&
           decode_optional_replicas(root, "removing_replicas", key, &assignment->removing, error);
}

bool znode_decode_topic(Arena *arena, Str data, TopicZnode *topic, GError **error)
{
    *topic = (TopicZnode){0};
    g_autoptr(json_t) root = znode_parse(data, error);
    if (!root)
        return false;
    const json_t *id = znode_optional(root, "topic_id");
    if (id && !(json_is_string(id) && uuid_parse(json_string_value(id), &topic->id)))
        return MALFORMED(error, "\"topic_id\" is not a topic id");

    size_t count = json_object_size(json_object_get(root, "partitions"));
    if (count == 0 || count > MAX_PARTITIONS_PER_TOPIC)
        return MALFORMED(error, "\"partitions\" must be a map of 1 to %d partitions", MAX_PARTITIONS_PER_TOPIC);
    ARENA_ARRAY_INIT(arena, &topic->partitions, count);
    for (size_t i = 0; i < count; i++)
        if (!decode_assignment(root, i, &topic->partitions.items[i], error))
            return false;
    return true;
}

Str znode_encode_partition_state(Arena *arena, const PartitionState *state)
{
    /* Printed, since a failover writes one for each partition and there is no text to escape. */
    return arena_printf(
        arena, "{\"controller_epoch\":%d,\"leader\":%d,%s\"version\":1,\"leader_epoch\":%d,\"isr\":[%s]}",
        state->controller_epoch, state->leader, state->is_recovering ? "\"leader_recovery_state\":1," : "",
        state->leader_epoch, replica_list_format(&state->isr).text);
}

bool znode_decode_partition_state(Str data, int32_t znode_version, PartitionState *state, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    if (!root)
        return false;
    state->partition_epoch = znode_version;
    state->is_recovering = json_integer_value(json_object_get(root, "leader_recovery_state")) == 1;
    if (!znode_int32(root, "leader", &state->leader, error) ||
        !znode_int32(root, "leader_epoch", &state->leader_epoch, error) ||
        !znode_int32(root, "controller_epoch", &state->controller_epoch, error))
        return false;
    if (state->leader_epoch == INT32_MAX)
        return MALFORMED(error, "\"leader_epoch\" cannot be raised any further");
    return decode_replicas(json_object_get(root, "isr"), "isr", &state->isr, error);
}

static json_t *encode_name(TopicPartition name)
{
    return json_pack("{s:s%, s:i}", "topic", name.topic.data, name.topic.size, "partition", name.partition);
}

static bool decode_name(Arena *arena, const json_t *entry, TopicPartition *name, GError **error)
{
    const char *topic;
    if (!znode_string(entry, "topic", &topic, error) || !znode_int32(entry, "partition", &name->partition, error))
        return false;
    if (!topic_name_is_legal(str_of(topic)) || name->partition < 0)
        return MALFORMED(error, "\"%.300s-%d\" is not a legal name for a partition", topic, name->partition);
    name->topic = arena_text(arena, topic);
    return true;
}

static Str format_entries(Arena *arena, json_t *entries)
{
    return znode_format(arena, json_pack("{s:i, s:o}", "version", 1, "partitions", entries));
}

static json_t *parse_entries(Str data, GError **error)
{
    g_autoptr(json_t) root = znode_parse(data, error);
    json_t *entries = json_object_get(root, "partitions");
    if (json_is_array(entries))
        return json_incref(entries);
    if (root)
        MALFORMED(error, "\"partitions\" is missing or is not a list");
    return NULL;
}

Str znode_encode_partitions(Arena *arena, TopicPartitionArray partitions)
{
    json_t *entries = json_array();
    FOR_EACH (name, partitions)
        json_array_append_new(entries, encode_name(*name));
    return format_entries(arena, entries);
}

bool znode_decode_partitions(Arena *arena, Str data, TopicPartitionArray *partitions, GError **error)
{
    g_autoptr(json_t) entries = parse_entries(data, error);
    ARENA_ARRAY_INIT(arena, partitions, json_array_size(entries));
    for (size_t i = 0; i < partitions->count; i++)
        if (!decode_name(arena, json_array_get(entries, i), &partitions->items[i], error))
            return false;
    return entries != NULL;
}

Str znode_encode_reassignments(Arena *arena, ZnodeReassignments reassignments)
{
    json_t *entries = json_array();
    FOR_EACH (reassignment, reassignments) {
        json_t *entry = encode_name(reassignment->name);
        json_object_set_new(entry, "replicas", encode_replicas(&reassignment->replicas));
        json_array_append_new(entries, entry);
    }
    return format_entries(arena, entries);
}

bool znode_decode_reassignments(Arena *arena, Str data, ZnodeReassignments *reassignments, GError **error)
{
    g_autoptr(json_t) entries = parse_entries(data, error);
    ARENA_ARRAY_INIT(arena, reassignments, json_array_size(entries));
    for (size_t i = 0; i < reassignments->count; i++) {
        const json_t *entry = json_array_get(entries, i);
        ZnodeReassignment *reassignment = &reassignments->items[i];
        if (!decode_name(arena, entry, &reassignment->name, error) ||
            !decode_target(json_object_get(entry, "replicas"), "replicas", &reassignment->replicas, error))
            return false;
    }
    return entries != NULL;
}
