#include "group/replay.h"

#include "group/records.h"
#include "shard/records.h"

enum { MARKER_KEY_BYTES = 4, MARKER_ABORT = 0, MARKER_COMMIT = 1 };

struct Replay {
    const GroupRules *rules;
    RecordReader reader;
    GHashTable *groups;
    Group *latest;            /* most records are for the same group as the one before */
    GHashTable *transactions; /* producer id -> the set of groups in which it has staged offsets */
};

GHashTable *group_table_new(void)
{
    return g_hash_table_new_full(str_key_hash, str_key_equal, NULL, (GDestroyNotify)group_free);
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
    if (!reader_decode(&replay->reader, record, &OffsetCommitKey_format, &key, &OffsetCommitValue_format, &value))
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
    if (!reader_decode(&replay->reader, record, &GroupMetadataKey_format, &key, &GroupMetadataValue_format, &value))
        return;
    const char *contradiction = group_restore(group_named(replay, key.group), record->value.data ? &value : NULL);
    if (contradiction)
        reader_reject(&replay->reader, record, contradiction);
}

static void replay_record(RecordReader *reader, const BatchHeader *header, const Record *record)
{
    Replay *replay = CONTAINER_OF(reader, Replay, reader);
    if (header->is_control)
        replay_marker(replay, header->producer_id, record);
    else if (record->key.size >= 2 && load_int16(record->key.data) == GroupMetadataKey_format.first_version)
        replay_group(replay, record);
    else
        replay_offset(replay, header, record);
}

Replay *replay_new(const GroupRules *rules, const char *label)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){
        .rules = rules,
        .reader = {label, replay_record},
        .groups = group_table_new(),
        .transactions = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_hash_table_unref),
    };
    return replay;
}

void replay_free(Replay *replay)
{
    g_hash_table_unref(replay->groups);
    g_hash_table_unref(replay->transactions);
    arena_release(&replay->reader.arena);
    g_free(replay);
}

void replay_batch(Replay *replay, Bytes batch)
{
    reader_take_batch(&replay->reader, batch);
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
