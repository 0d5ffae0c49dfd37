/* describe.c - kafka-consumer-groups --describe. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/logging.h"
#include "base/sort.h"
#include "protocol/codec.h"
#include "tools/groups/coordinators.h"
#include "tools/groups/groups.h"
#include "tools/json_output.h"
#include "tools/table.h"

typedef struct {
    const DescribedMember *details;
    PositionArray partitions;
} Member;

/* One group. */
typedef struct {
    const GroupsCommand *command;
    Arena *arena;
    Str id;
    const DescribedGroup *details;
    ARRAY_OF(Member) members; /* those with the most partitions first */
    MetadataBroker coordinator;
    PositionArray committed, ends; /* the ends are of every partition that has an offset or a member */
} Group;

static PositionArray assigned_partitions(Arena *arena, const DescribedMember *member)
{
    PositionArray partitions = {0};
    ConsumerAssignment assignment;
    DecodeError error;
    if (!member->member_assignment.size)
        return partitions;
    if (!decode_format(&ConsumerAssignment_format, member->member_assignment, arena, &assignment, &error)) {
        LOG_WARN("The assignment of %.*s is unreadable: %s %s.", STR_ARGS(member->member_id), error.field, error.cause);
        return partitions;
    }
    FOR_EACH (topic, assignment.assigned_partitions)
        FOR_EACH (index, topic->partitions)
            positions_add(arena, &partitions, (TopicPartition){topic->topic, *index}, NO_OFFSET);
    positions_sort(&partitions);
    return partitions;
}

static int compare_members(const void *a, const void *b)
{
    const Member *one = a;
    const Member *other = b;
    return compare_numbers(other->partitions.count, one->partitions.count)
               ?: str_compare(one->details->member_id, other->details->member_id);
}

static void read_members(Group *group)
{
    ARENA_ARRAY_RESERVE(group->arena, &group->members, group->details->members.count);
    FOR_EACH (member, group->details->members)
        ARRAY_PUSH(&group->members, (Member){member, assigned_partitions(group->arena, member)});
    qsort(group->members.items, group->members.count, sizeof(Member), compare_members);
}

static void print_table(const Table *table)
{
    putchar('\n');
    table_print(table);
}

/* After a truncation, the lag can be negative. */
Str groups_format_lag(Arena *arena, int64_t offset, int64_t end)
{
    return offset < 0 || end < 0 ? MISSING : arena_printf(arena, "%" PRId64, end - offset);
}

json_t *groups_json_of_offset(Position committed, int64_t end, Str consumer_id)
{
    return json_pack("{so si so so so so}", "topic", json_of_text(committed.name.topic), "partition",
                     committed.name.partition, "current_offset", json_of_count(committed.offset), "log_end_offset",
                     json_of_count(end), "lag",
                     committed.offset < 0 || end < 0 ? json_null() : json_integer(end - committed.offset),
                     "consumer_id", json_of_text(consumer_id));
}

static void add_offset_row(Table *table, const Group *group, TopicPartition name, int64_t offset, int64_t end,
                           const DescribedMember *member)
{
    Str lag = groups_format_lag(table->arena, offset, end);
    TABLE_ADD(table, group->id, name.topic, table_number(table, name.partition), table_number(table, offset),
              table_number(table, end), lag, member->member_id, member->client_host, member->client_id);
}

static PositionArray all_partitions(const Group *group, PositionArray committed)
{
    PositionArray all = {0};
    FOR_EACH (position, committed)
        positions_add(group->arena, &all, position->name, NO_OFFSET);
    FOR_EACH (member, group->members)
        FOR_EACH (position, member->partitions)
            positions_add(group->arena, &all, position->name, NO_OFFSET);
    positions_sort(&all);
    return all;
}

static bool read_offsets(Group *group, Leaders *leaders, GError **error)
{
    if (!coordinator_fetch_offsets(group->command->admin, group->arena, group->id, &group->committed, error))
        return false;
    /* Read after the offsets, so that a busy group's lag is not negative. */
    group->ends = all_partitions(group, group->committed);
    leaders_try_looking_up(leaders, LOG_END, group->ends);
    return true;
}

static void print_offsets(const Group *group)
{
    PositionArray committed = group->committed;
    PositionArray ends = group->ends;
    Column columns[] = {
        {"GROUP", 15, .grows = true},
        {"TOPIC", 15, .grows = true},
        {"PARTITION", 10},
        {"CURRENT-OFFSET", 15},
        {"LOG-END-OFFSET", 15},
        {"LAG", 15},
        {"CONSUMER-ID", 15, .grows = true},
        {"HOST", 15, .grows = true},
        {"CLIENT-ID"},
        {0},
    };
    Table table = table_new(group->arena, columns);
    g_autoptr(GHashTable) assigned = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    FOR_EACH (member, group->members) {
        FOR_EACH (position, member->partitions) {
            g_hash_table_add(assigned, &position->name);
            add_offset_row(&table, group, position->name, positions_offset_of(committed, position->name),
                           positions_offset_of(ends, position->name), member->details);
        }
    }
    const DescribedMember nobody = {.member_id = MISSING, .client_host = MISSING, .client_id = MISSING};
    FOR_EACH (position, committed)
        if (!g_hash_table_contains(assigned, &position->name))
            add_offset_row(&table, group, position->name, position->offset, positions_offset_of(ends, position->name),
                           &nobody);
    if (ends.count)
        print_table(&table);
}

/* Such as "orders(0,1), payments(2)". */
static Str format_assignment(Arena *arena, PositionArray partitions)
{
    g_autoptr(GString) text = g_string_new(NULL);
    PositionsByTopic topics = positions_by_topic(arena, partitions);
    FOR_EACH (topic, topics) {
        g_string_append_printf(text, "%s%.*s", text->len ? ", " : "", STR_ARGS(topic->items->name.topic));
        FOR_EACH (position, *topic)
            g_string_append_printf(text, "%c%d", position == topic->items ? '(' : ',', position->name.partition);
        g_string_append_c(text, ')');
    }
    return text->len ? arena_printf(arena, "%s", text->str) : MISSING;
}

static void print_members(const Group *group)
{
    bool is_verbose = options_has(group->command->options, "verbose");
    bool has_static_members = false;
    FOR_EACH (member, group->members)
        has_static_members |= member->details->group_instance_id.size > 0;
    Column columns[] = {
        {"GROUP", 15, .grows = true},
        {"CONSUMER-ID", 15, .grows = true},
        {"GROUP-INSTANCE-ID", 17, .grows = true, .is_hidden = !has_static_members},
        {"HOST", 15, .grows = true},
        {"CLIENT-ID", 15, .grows = true},
        {"#PARTITIONS", 15},
        {is_verbose ? "ASSIGNMENT" : ""},
        {0},
    };
    Table table = table_new(group->arena, columns);
    FOR_EACH (member, group->members) {
        const DescribedMember *details = member->details;
        TABLE_ADD(&table, group->id, details->member_id, details->group_instance_id, details->client_host,
                  details->client_id, table_number(&table, (int64_t)member->partitions.count),
                  is_verbose ? format_assignment(group->arena, member->partitions) : STR(""));
    }
    print_table(&table);
}

static void print_state(const Group *group)
{
    const MetadataBroker *broker = &group->coordinator;
    Str coordinator =
        arena_printf(group->arena, "%.*s:%d  (%d)", STR_ARGS(broker->host), broker->port, broker->node_id);
    Column columns[] = {
        {"GROUP", MAX(25, coordinator.size)},
        {"COORDINATOR (ID)", 25},
        {"ASSIGNMENT-STRATEGY", 20},
        {"STATE", 15},
        {"#MEMBERS"},
        {0},
    };
    Table table = table_new(group->arena, columns);
    TABLE_ADD(&table, group->id, coordinator, group->details->protocol_data, group->details->group_state,
              table_number(&table, (int64_t)group->members.count));
    print_table(&table);
}

static json_t *json_of_member(const Member *member)
{
    json_t *partitions = json_array();
    FOR_EACH (position, member->partitions)
        json_array_append_new(partitions, json_pack("{so si}", "topic", json_of_text(position->name.topic), "partition",
                                                    position->name.partition));
    const DescribedMember *details = member->details;
    return json_pack("{so so so so so}", "consumer_id", json_of_text(details->member_id), "group_instance_id",
                     details->group_instance_id.size ? json_of_text(details->group_instance_id) : json_null(), "host",
                     json_of_text(details->client_host), "client_id", json_of_text(details->client_id), "partitions",
                     partitions);
}

static Str reader_of(const Group *group, TopicPartition name)
{
    FOR_EACH (member, group->members)
        if (positions_find(member->partitions, name))
            return member->details->member_id;
    return (Str){0};
}

static json_t *json_of_group(const Group *group)
{
    json_t *members = json_array();
    FOR_EACH (member, group->members)
        json_array_append_new(members, json_of_member(member));
    json_t *offsets = json_array();
    FOR_EACH (end, group->ends) {
        Position committed = {end->name, positions_offset_of(group->committed, end->name)};
        json_array_append_new(offsets, groups_json_of_offset(committed, end->offset, reader_of(group, end->name)));
    }
    const MetadataBroker *broker = &group->coordinator;
    return json_pack("{so so s{si so si} so so so}", "group", json_of_text(group->id), "state",
                     json_of_text(group->details->group_state), "coordinator", "id", broker->node_id, "host",
                     json_of_text(broker->host), "port", broker->port, "assignment_strategy",
                     json_of_text(group->details->protocol_data), "members", members, "offsets", offsets);
}

/* With --json, the group goes into `document`. */
static bool describe(const GroupsCommand *command, Str id, Leaders *leaders, json_t *document, GError **error)
{
    g_auto(Arena) arena = {0};
    Group group = {command, &arena, id, coordinator_describe(command->admin, id, error)};
    if (!group.details)
        return false;
    group.coordinator = *admin_client_last_coordinator(command->admin);
    read_members(&group);
    bool shows_offsets =
        document || (!options_has(command->options, "members") && !options_has(command->options, "state"));
    if (shows_offsets && !read_offsets(&group, leaders, error))
        return false;
    if (document)
        return json_array_append_new(document, json_of_group(&group)) == 0;

    Str state = group.details->group_state;
    if (str_equal(state, STR("Dead"))) {
        PRINT_REFUSAL("Consumer group '%.*s' does not exist.", STR_ARGS(id));
        return true;
    }
    fflush(stdout);
    if (str_equal(state, STR("Empty")))
        fprintf(stderr, "\nConsumer group '%.*s' has no active members.\n", STR_ARGS(id));
    else if (!str_equal(state, STR("Stable")))
        fprintf(stderr, "\nWarning: Consumer group '%.*s' is rebalancing.\n", STR_ARGS(id));

    if (options_has(command->options, "members"))
        print_members(&group);
    else if (options_has(command->options, "state"))
        print_state(&group);
    else
        print_offsets(&group);
    return true;
}

bool groups_describe(const GroupsCommand *command, GError **error)
{
    Leaders *leaders = leaders_new(command->admin, command->arena, error);
    if (!leaders)
        return false;
    g_autoptr(json_t) document = options_has(command->options, "json") ? json_array() : NULL;
    FOR_EACH (id, command->groups)
        if (!describe(command, *id, leaders, document, error))
            return false;
    if (document)
        json_print(g_steal_pointer(&document));
    return true;
}
