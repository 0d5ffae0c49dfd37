#include "tools/internal_topics/formatters.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/internal_topics/stored_record.h"

struct InternalFormatter {
    const char *class_name;
    StoredKind kind;
    void (*print)(const StoredRecord *record, Arena *arena);
};

static json_t *versioned(StoredPart part)
{
    return part.fields ? json_pack("{si so}", "version", part.version, "data", stored_part_json(part)) : json_null();
}

static void print_json(const StoredRecord *record, Arena *arena)
{
    json_t *both = json_pack("{so so}", "key", versioned(record->key), "value", versioned(record->value));
    puts(json_compact(both, arena).data);
}

/* The older classes print what Scala makes of their objects. */

static const char *optional(Str text, Arena *arena)
{
    return text.size ? arena_printf(arena, "Some(%.*s)", STR_ARGS(text)).data : "None";
}

static void print_offset(const StoredRecord *record, Arena *arena)
{
    const OffsetCommitKey *key = record->key.fields;
    const OffsetCommitValue *value = record->value.fields;
    printf("[%.*s,%.*s,%d]::", STR_ARGS(key->group), STR_ARGS(key->topic), key->partition);
    if (!value) {
        puts("NULL");
        return;
    }
    Str epoch =
        value->leader_epoch == -1 ? STR("Optional.empty") : arena_printf(arena, "Optional[%d]", value->leader_epoch);
    Str expiry = value->expire_timestamp == -1 ? (Str){0} : arena_printf(arena, "%" PRId64, value->expire_timestamp);
    printf("OffsetAndMetadata(offset=%" PRId64 ", leaderEpoch=%s, metadata=%.*s, commitTimestamp=%" PRId64
           ", expireTimestamp=%s)\n",
           value->offset, epoch.data, STR_ARGS(value->metadata), value->commit_timestamp, optional(expiry, arena));
}

static void print_member(const StoredMember *member, Str protocol, Arena *arena)
{
    printf("%.*s -> MemberMetadata(memberId=%.*s, groupInstanceId=%s, clientId=%.*s, clientHost=%.*s, "
           "sessionTimeoutMs=%d, rebalanceTimeoutMs=%d, supportedProtocols=List(%.*s))",
           STR_ARGS(member->member_id), STR_ARGS(member->member_id), optional(member->group_instance_id, arena),
           STR_ARGS(member->client_id), STR_ARGS(member->client_host), member->session_timeout,
           member->rebalance_timeout == -1 ? member->session_timeout : member->rebalance_timeout, STR_ARGS(protocol));
}

static void print_group(const StoredRecord *record, Arena *arena)
{
    const GroupMetadataKey *key = record->key.fields;
    const GroupMetadataValue *value = record->value.fields;
    printf("%.*s::", STR_ARGS(key->group));
    if (!value) {
        puts("NULL");
        return;
    }
    printf("GroupMetadata(groupId=%.*s, generation=%d, protocolType=%s, currentState=%s, members=HashMap(",
           STR_ARGS(key->group), value->generation, optional(value->protocol_type, arena),
           value->members.count ? "Stable" : "Empty");
    FOR_EACH (member, value->members) {
        fputs(member == value->members.items ? "" : ", ", stdout);
        print_member(member, value->protocol, arena);
    }
    puts("))");
}

static void print_transaction(const StoredRecord *record, Arena *arena)
{
    const TransactionLogKey *key = record->key.fields;
    const TransactionLogValue *value = record->value.fields;
    printf("%.*s::", STR_ARGS(key->transactional_id));
    if (!value) {
        puts("NULL");
        return;
    }
    printf("TransactionMetadata(transactionalId=%.*s, producerId=%" PRId64 ", producerEpoch=%d, txnTimeoutMs=%d, "
           "state=%s, pendingState=None, topicPartitions=HashSet(%s), txnStartTimestamp=%" PRId64
           ", txnLastUpdateTimestamp=%" PRId64 ")\n",
           STR_ARGS(key->transactional_id), value->producer_id, value->producer_epoch, value->transaction_timeout_ms,
           stored_transaction_state(value), stored_transaction_partitions(value, ", ", arena),
           value->transaction_start_timestamp_ms, value->transaction_last_update_timestamp_ms);
}

static const InternalFormatter formatters[] = {
    {"org.apache.kafka.tools.consumer.OffsetsMessageFormatter", STORED_OFFSET, print_json},
    {"org.apache.kafka.tools.consumer.GroupMetadataMessageFormatter", STORED_GROUP, print_json},
    {"org.apache.kafka.tools.consumer.TransactionLogMessageFormatter", STORED_TRANSACTION, print_json},
    {"kafka.coordinator.group.GroupMetadataManager$OffsetsMessageFormatter", STORED_OFFSET, print_offset},
    {"kafka.coordinator.GroupMetadataManager$OffsetsMessageFormatter", STORED_OFFSET, print_offset},
    {"kafka.server.OffsetManager$OffsetsMessageFormatter", STORED_OFFSET, print_offset},
    {"kafka.coordinator.group.GroupMetadataManager$GroupMetadataMessageFormatter", STORED_GROUP, print_group},
    {"kafka.coordinator.GroupMetadataManager$GroupMetadataMessageFormatter", STORED_GROUP, print_group},
    {"kafka.coordinator.transaction.TransactionLog$TransactionLogMessageFormatter", STORED_TRANSACTION,
     print_transaction},
};

const InternalFormatter *internal_formatter_find(const char *class_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formatters); i++)
        if (g_str_equal(formatters[i].class_name, class_name))
            return &formatters[i];
    return NULL;
}

bool internal_formatter_print(const InternalFormatter *formatter, Bytes key, Bytes value, GError **error)
{
    if (!key.data)
        return true; /* no coordinator wrote it */
    g_auto(Arena) arena = {0};
    StoredRecord record;
    StoredTopic topic = formatter->kind == STORED_TRANSACTION ? OF_TRANSACTIONS_TOPIC : OF_OFFSETS_TOPIC;
    if (!stored_record_decode(topic, key, value, &arena, &record, error))
        return false;
    if (record.kind == formatter->kind)
        formatter->print(&record, &arena);
    return true;
}
