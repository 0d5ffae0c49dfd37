#include "cluster/topic_rules.h"

#include "protocol/replica_list.h"
#include "protocol/topic.h"

/* Messages list at most this many partitions or brokers, whatever the request holds. */
enum { MAX_LISTED = 100 };

#define BAD_NAME(arena, ...) REFUSE(arena, KAFKA_INVALID_TOPIC_EXCEPTION, "Topic name is invalid: " __VA_ARGS__)
#define BAD_ASSIGNMENT(arena, ...) REFUSE(arena, KAFKA_INVALID_REPLICA_ASSIGNMENT, __VA_ARGS__)

Refusal check_topic_name(Arena *arena, Str name)
{
    if (topic_name_is_legal(name))
        return ACCEPTED;
    if (name.size == 0)
        return BAD_NAME(arena, "the empty string is not allowed");
    g_autofree char *text = g_utf8_make_valid(name.data, (gssize)name.size);
    if (g_str_equal(text, ".") || g_str_equal(text, ".."))
        return BAD_NAME(arena, "'%s' is not allowed", text);
    if (g_utf8_strlen(text, -1) > MAX_TOPIC_NAME_LENGTH)
        return BAD_NAME(arena, "the length of '%s' is longer than the max allowed length %d", text,
                        MAX_TOPIC_NAME_LENGTH);
    return BAD_NAME(arena, "'%s' contains one or more characters other than ASCII alphanumerics, '.', '_' and '-'",
                    text);
}

Refusal check_partition_count(Arena *arena, int64_t count)
{
    if (count <= 0)
        return REFUSE(arena, KAFKA_INVALID_PARTITIONS, "Number of partitions must be larger than 0.");
    if (count > MAX_PARTITIONS_PER_TOPIC)
        return REFUSE(arena, KAFKA_INVALID_PARTITIONS, "Number of partitions must be at most %d.",
                      MAX_PARTITIONS_PER_TOPIC);
    return ACCEPTED;
}

bool topic_name_can_collide(Str name)
{
    return name.size && (memchr(name.data, '.', name.size) || memchr(name.data, '_', name.size));
}

static void list_number(GString *list, int64_t number)
{
    g_string_append_printf(list, "%s%" G_GINT64_FORMAT, list->len ? ", " : "", number);
}

static const char *format_ids(Arena *arena, Int32Array ids)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(ids.count, MAX_LISTED); i++)
        list_number(list, ids.items[i]);
    return arena_cstr(arena, str_of(list->str));
}

static bool contains(Int32Array ids, int32_t wanted)
{
    FOR_EACH (id, ids)
        if (*id == wanted)
            return true;
    return false;
}

static bool has_duplicates(Int32Array ids)
{
    ReplicaList distinct;
    return replica_list_from_array(ids, &distinct) && (size_t)distinct.count < ids.count;
}

/* Kafka takes these, and makes a topic that can never have a leader. */
static Refusal check_usable(Arena *arena, Int32Array ids, size_t partition)
{
    if (ids.count == 0)
        return BAD_ASSIGNMENT(arena, "Cannot have replication factor of 0 for partition id %zu.", partition);
    if (ids.count > MAX_REPLICAS)
        return BAD_ASSIGNMENT(arena, "Cannot have more than %d replicas for partition id %zu.", MAX_REPLICAS,
                              partition);
    FOR_EACH (id, ids)
        if (*id < 0)
            return BAD_ASSIGNMENT(arena, "Cannot have broker id %d for partition id %zu.", *id, partition);
    return ACCEPTED;
}

static Refusal refuse_duplicates(Arena *arena, CreatableAssignmentArray asked)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(asked.count, MAX_LISTED); i++)
        g_string_append_printf(list, "%s%d -> ArrayBuffer(%s)", i ? ", " : "", asked.items[i].partition_index,
                               format_ids(arena, asked.items[i].broker_ids));
    return BAD_ASSIGNMENT(arena, "Duplicate replica assignment found: HashMap(%s)", list->str);
}

/* False unless the partitions are numbered from 0 without a gap. */
static bool put_in_order(Arena *arena, CreatableAssignmentArray asked, CreatePartitionsAssignmentArray *ordered)
{
    ARENA_ARRAY_RESERVE(arena, ordered, asked.count);
    bool *is_named = ARENA_NEW_ARRAY(arena, bool, asked.count);
    size_t distinct = 0;
    FOR_EACH (partition, asked) {
        size_t index = (uint32_t)partition->partition_index;
        if (index >= asked.count)
            return false;
        distinct += !is_named[index];
        is_named[index] = true;
        ordered->items[index].broker_ids = partition->broker_ids;
        ordered->count = MAX(ordered->count, index + 1);
    }
    return distinct == ordered->count;
}

Refusal check_assignment(Arena *arena, CreatableAssignmentArray asked, CreatePartitionsAssignmentArray *ordered)
{
    RETURN_IF_REFUSED(check_partition_count(arena, (int64_t)asked.count));
    FOR_EACH (partition, asked)
        if (partition->broker_ids.count != asked.items[0].broker_ids.count)
            return BAD_ASSIGNMENT(arena, "All partitions should have the same number of replicas");
    FOR_EACH (partition, asked)
        if (has_duplicates(partition->broker_ids))
            return refuse_duplicates(arena, asked);
    if (!put_in_order(arena, asked, ordered))
        return BAD_ASSIGNMENT(arena, "partitions should be a consecutive 0-based integer sequence");
    for (size_t i = 0; i < ordered->count; i++)
        RETURN_IF_REFUSED(check_usable(arena, ordered->items[i].broker_ids, i));
    return ACCEPTED;
}

static Refusal check_brokers_are_live(Arena *arena, CreatePartitionsAssignmentArray asked, BrokerInfoArray brokers)
{
    Int32Array live, unknown;
    ARENA_ARRAY_RESERVE(arena, &live, brokers.count);
    FOR_EACH (broker, brokers)
        ARRAY_PUSH(&live, broker->id);
    ARENA_ARRAY_RESERVE(arena, &unknown, MAX_LISTED);
    FOR_EACH (partition, asked)
        FOR_EACH (id, partition->broker_ids)
            if (unknown.count < MAX_LISTED && !contains(live, *id) && !contains(unknown, *id))
                ARRAY_PUSH(&unknown, *id);
    if (unknown.count)
        return BAD_ASSIGNMENT(arena, "Unknown broker(s) in replica assignment: %s.", format_ids(arena, unknown));
    return ACCEPTED;
}

static Refusal check_replication_factors(Arena *arena, CreatePartitionsAssignmentArray asked, size_t old_count,
                                         size_t expected)
{
    g_autoptr(GString) partitions = g_string_new(NULL);
    g_autoptr(GString) factors = g_string_new(NULL);
    for (size_t i = 0, listed = 0; i < asked.count && listed < MAX_LISTED; i++) {
        if (asked.items[i].broker_ids.count != expected) {
            list_number(partitions, (int64_t)(old_count + i));
            list_number(factors, (int64_t)asked.items[i].broker_ids.count);
            listed++;
        }
    }
    if (partitions->len)
        return BAD_ASSIGNMENT(arena,
                              "Inconsistent replication factor between partitions, partition 0 has %zu while "
                              "partitions [%s] have replication factors [%s], respectively.",
                              expected, partitions->str, factors->str);
    return ACCEPTED;
}

Refusal check_added_assignment(Arena *arena, CreatePartitionsAssignmentArray asked, size_t old_count,
                               size_t added_count, size_t replication_factor, BrokerInfoArray live_brokers)
{
    RETURN_IF_REFUSED(check_brokers_are_live(arena, asked, live_brokers));
    if (asked.count != added_count)
        return BAD_ASSIGNMENT(arena, "Increasing the number of partitions by %zu but %zu assignments provided.",
                              added_count, asked.count);
    for (size_t i = 0; i < asked.count; i++) {
        Int32Array ids = asked.items[i].broker_ids;
        if (has_duplicates(ids))
            return BAD_ASSIGNMENT(arena,
                                  "Duplicate brokers not allowed in replica assignment: %s for partition id %zu.",
                                  format_ids(arena, ids), old_count + i);
        RETURN_IF_REFUSED(check_usable(arena, ids, old_count + i));
    }
    return check_replication_factors(arena, asked, old_count, replication_factor);
}
