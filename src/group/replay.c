#include "group/replay.h"

#include "group/records.h"
#include "group/transactions.h"
#include "record/marker.h"
#include "shard/records.h"

struct Replay {
    const GroupRules *rules;
    RecordReader reader;
    GHashTable *groups;
    Group *latest; /* most records are for the same group as the one before */
    ListLink transacting;
};

/* `const Str *` to Group, which it owns. */
static GHashTable *group_table_new(void)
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

static void replay_marker(Replay *replay, int64_t producer_id, const Record *record)
{
    Marker marker;
    if (marker_read(record, &marker))
        transacting_groups_end(&replay->transacting, producer_id, marker.commits);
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
        transacting_groups_add(&replay->transacting, group);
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
    };
    list_init(&replay->transacting);
    return replay;
}

void replay_free(Replay *replay)
{
    LIST_FOR_EACH (Group, group, &replay->transacting, in_transacting)
        list_unlink(&group->in_transacting);
    g_hash_table_unref(replay->groups);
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
