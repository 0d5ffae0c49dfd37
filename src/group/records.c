#include "group/records.h"

#include "shard/records.h"

enum { OFFSET_KEY_VERSION = 1, GROUP_KEY_VERSION = 2, OFFSET_VALUE_VERSION_WITH_EXPIRY = 1 };

RecordWriter record_writer_new(RecordFormat format, int64_t timestamp)
{
    return (RecordWriter){format, timestamp, batch_builder_new(format.magic, format.codec)};
}

void record_writer_clear(RecordWriter *writer)
{
    batch_builder_clear(&writer->batch);
    buffer_release(&writer->scratch);
}

void write_offset_record(RecordWriter *writer, Str group_id, TopicPartition name, const OffsetCommitValue *value)
{
    bool has_expiry = value && value->expire_timestamp != NO_EXPIRY;
    int16_t version = has_expiry ? OFFSET_VALUE_VERSION_WITH_EXPIRY : writer->format.offset_value_version;
    OffsetCommitKey key = {group_id, name.topic, name.partition};
    batch_add_formatted(&writer->batch, &writer->scratch, writer->timestamp,
                        (Formatted){&OffsetCommitKey_format, OFFSET_KEY_VERSION, &key},
                        (Formatted){&OffsetCommitValue_format, version, value});
}

void write_group_record(RecordWriter *writer, const Group *group, bool exists, Arena *arena)
{
    GroupMetadataValue value = {
        .protocol_type = group->protocol_type,
        .generation = group->generation,
        .protocol = group->protocol,
        .leader = group->leader ? group->leader->id : (Str){0},
        .current_state_timestamp = group->state_timestamp,
    };
    ARENA_ARRAY_RESERVE(arena, &value.members, group->roster.count);
    FOR_EACH_MEMBER (member, &group->roster)
        ARRAY_PUSH(&value.members, (StoredMember){.member_id = member->id,
                                                  .group_instance_id = member->instance_id,
                                                  .client_id = member->client_id,
                                                  .client_host = member->client_host,
                                                  .rebalance_timeout = member->rebalance_timeout_ms,
                                                  .session_timeout = member->session_timeout_ms,
                                                  .subscription = member_metadata(member, group->protocol),
                                                  .assignment = member->assignment});
    batch_add_formatted(
        &writer->batch, &writer->scratch, writer->timestamp,
        (Formatted){&GroupMetadataKey_format, GROUP_KEY_VERSION, &(GroupMetadataKey){group->id}},
        (Formatted){&GroupMetadataValue_format, writer->format.group_value_version, exists ? &value : NULL});
}

static const char *find_contradiction(const GroupMetadataValue *stored)
{
    if (stored->members.count == 0)
        return NULL;
    if (!stored->protocol.data)
        return "the group has members but no protocol";
    g_autoptr(GHashTable) ids = g_hash_table_new(str_key_hash, str_key_equal);
    g_autoptr(GHashTable) instances = g_hash_table_new(str_key_hash, str_key_equal);
    FOR_EACH (member, stored->members)
        if (!g_hash_table_add(ids, &member->member_id) ||
            (member->group_instance_id.data && !g_hash_table_add(instances, &member->group_instance_id)))
            return "the group has a member twice";
    return NULL;
}

static void restore_member(Group *group, const StoredMember *stored)
{
    Member *member = roster_add(&group->roster, &(Member){.id = stored->member_id,
                                                          .instance_id = stored->group_instance_id,
                                                          .client_id = stored->client_id,
                                                          .client_host = stored->client_host});
    JoinGroupProtocol protocol = {group->protocol, stored->subscription};
    roster_set_protocols(&group->roster, member, (JoinGroupProtocolArray){&protocol, 1});
    member_set_assignment(member, stored->assignment);
    member->session_timeout_ms = stored->session_timeout;
    member->rebalance_timeout_ms =
        stored->rebalance_timeout == -1 ? stored->session_timeout : stored->rebalance_timeout;
}

const char *group_restore(Group *group, const GroupMetadataValue *stored)
{
    stored = stored ?: &WITH_DEFAULTS(GroupMetadataValue);
    const char *contradiction = find_contradiction(stored);
    if (contradiction)
        return contradiction;

    roster_clear(&group->roster);
    str_free(&group->protocol_type);
    str_free(&group->protocol);
    if (stored->protocol_type.size > 0)
        group->protocol_type = str_copy(stored->protocol_type);
    group->protocol = str_copy(stored->protocol);
    group->generation = stored->generation;
    group->state = stored->members.count > 0 ? GROUP_STABLE : GROUP_EMPTY;
    group->state_timestamp = stored->current_state_timestamp;
    FOR_EACH (member, stored->members)
        restore_member(group, member);
    group->leader = roster_find(&group->roster, stored->leader) ?: roster_oldest(&group->roster);
    return NULL;
}
