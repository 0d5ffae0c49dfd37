#include "group/replay.h"

#include <inttypes.h>

#include "base/logging.h"
#include "group/records.h"
#include "protocol/codec.h"

enum { MARKER_KEY_BYTES = 4, MARKER_ABORT = 0, MARKER_COMMIT = 1 };

struct Replay {
    const GroupRules *rules;
    const char *label;
    GHashTable *groups;
    Group *latest;            /* most records are for the same group as the one before */
    GHashTable *transactions; /* producer id -> the set of groups in which it has staged offsets */
    Arena arena;
};

GHashTable *group_table_new(void)
{
    return g_hash_table_new_full(str_key_hash, str_key_equal, NULL, (GDestroyNotify)group_free);
}

Replay *replay_new(const GroupRules *rules, const char *label)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){
        .rules = rules,
        .label = label,
        .groups = group_table_new(),
        .transactions = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_hash_table_unref),
    };
    return replay;
}

void replay_free(Replay *replay)
{
    g_hash_table_unref(replay->groups);
    g_hash_table_unref(replay->transactions);
    arena_release(&replay->arena);
    g_free(replay);
}

static void report(const Replay *replay, int64_t offset, const char *what, const char *cause)
{
    LOG_LIMITED(LEVEL_ERROR, "Skipped what is at offset %" PRId64 " of %s, which cannot be read: %s %s", offset,
                replay->label, what, cause);
}

static bool decode(Replay *replay, const Record *record, const FormatSchema *format, Bytes bytes, void *value)
{
    DecodeError error;
    if (decode_format(format, bytes, &replay->arena, value, &error))
        return true;
    const char *part = bytes.data == record->key.data ? "key" : "value";
    report(replay, record->offset, arena_printf(&replay->arena, "in its %s, %s", part, error.field).data, error.cause);
    return false;
}

static Group *group_named(Replay *replay, Str id)
{
    if (replay->latest && str_equal(replay->latest->id, id))
        return replay->latest;
    replay->latest = g_hash_table_lookup(replay->groups, &id);
    if (!replay->latest) {
        replay->latest = group_new(id, replay->rules, -1);
        g_hash_table_insert(replay->groups, &replay->latest->id, replay->latest);
    }
    return replay->latest;
}

static void note_transaction(Replay *replay, int64_t producer_id, Group *group)
{
    GHashTable *groups = g_hash_table_lookup(replay->transactions, &producer_id);
    if (!groups) {
        groups = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(replay->transactions, g_memdup2(&producer_id, sizeof producer_id), groups);
    }
    g_hash_table_add(groups, group);
}

static void replay_marker(Replay *replay, int64_t producer_id, const Record *record)
{
    int type = record->key.size >= MARKER_KEY_BYTES ? load_int16(record->key.data + 2) : -1;
    GHashTable *groups = g_hash_table_lookup(replay->transactions, &producer_id);
    if (!groups || (type != MARKER_ABORT && type != MARKER_COMMIT))
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, groups);
    for (Group *group; g_hash_table_iter_next(&each, (void **)&group, NULL);)
        offsets_end_transaction(&group->offsets, producer_id, type == MARKER_COMMIT);
    g_hash_table_remove(replay->transactions, &producer_id);
}

static void replay_offset(Replay *replay, const BatchHeader *header, const Record *record)
{
    OffsetCommitKey key;
    OffsetCommitValue value;
    if (!decode(replay, record, &OffsetCommitKey_format, record->key, &key) ||
        (record->value.data && !decode(replay, record, &OffsetCommitValue_format, record->value, &value)))
        return;

    Group *group = group_named(replay, key.group);
    TopicPartition name = {key.topic, key.partition};
    if (!record->value.data) {
        offsets_remove(&group->offsets, name);
    } else if (header->is_transactional && header->producer_id != NO_PRODUCER_ID) {
        offsets_stage(&group->offsets, name, &value, header->producer_id, record->offset);
        note_transaction(replay, header->producer_id, group);
    } else {
        offsets_put(&group->offsets, name, &value);
    }
}

static void replay_group(Replay *replay, const Record *record)
{
    GroupMetadataKey key;
    GroupMetadataValue value;
    if (!decode(replay, record, &GroupMetadataKey_format, record->key, &key) ||
        (record->value.data && !decode(replay, record, &GroupMetadataValue_format, record->value, &value)))
        return;
    const char *contradiction = group_restore(group_named(replay, key.group), record->value.data ? &value : NULL);
    if (contradiction)
        report(replay, record->offset, "in its value,", contradiction);
}

static void replay_record(Replay *replay, const BatchHeader *header, const Record *record)
{
    if (header->is_control)
        replay_marker(replay, header->producer_id, record);
    else if (record->key.size >= 2 && load_int16(record->key.data) == GroupMetadataKey_format.first_version)
        replay_group(replay, record);
    else
        replay_offset(replay, header, record);
}

void replay_batch(Replay *replay, Bytes batch)
{
    g_auto(RecordIterator) records = record_iterator_open(batch);
    if (!batch_checksum_matches(batch)) {
        report(replay, records.header.base_offset, "the batch", "has a wrong checksum");
        return;
    }
    for (Record record; record_iterator_next(&records, &record);)
        replay_record(replay, &records.header, &record);
    if (records.status != RECORDS_OK)
        report(replay, records.header.base_offset, "the batch", "has malformed records");
    arena_reset(&replay->arena);
}

static gboolean is_gone(void *id G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
    const Group *group = value;
    return group->generation == 0 && group->state == GROUP_EMPTY && offsets_is_empty(&group->offsets);
}

GHashTable *replay_finish(Replay *replay)
{
    g_hash_table_foreach_remove(replay->groups, is_gone, NULL);
    return g_hash_table_ref(replay->groups);
}
