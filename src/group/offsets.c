/* offsets.c - sorted arrays, so that an offset takes 32 bytes and no allocation of its own. */
#include "group/offsets.h"

#include "record/batch.h"

/* What most commits lack. */
typedef struct {
    int64_t expire_timestamp;
    size_t metadata_size;
    char metadata[];
} Extras;

typedef struct {
    int32_t partition, leader_epoch;
    int64_t offset, commit_timestamp;
    Extras *extras; /* or NULL */
} Entry;

typedef struct TopicOffsets {
    Str name;
    Entry *entries; /* by partition; never none */
    uint32_t count, capacity;
} TopicOffsets;

typedef struct {
    ListLink link;
    int64_t producer_id, end_offset;
    Entry entry;
    size_t topic_size;
    char topic[];
} Staged;

static Entry entry_new(int32_t partition, const OffsetCommitValue *value)
{
    Entry entry = {partition, value->leader_epoch, value->offset, value->commit_timestamp};
    if (value->metadata.size == 0 && value->expire_timestamp == NO_EXPIRY)
        return entry;
    entry.extras = g_malloc(sizeof(Extras) + value->metadata.size);
    *entry.extras = (Extras){value->expire_timestamp, value->metadata.size};
    if (value->metadata.size > 0)
        memcpy(entry.extras->metadata, value->metadata.data, value->metadata.size);
    return entry;
}

/* These two set `at` to where the item is, or belongs. */
static TopicOffsets *find_topic(const Offsets *offsets, Str name, uint32_t *at)
{
    uint32_t end = offsets->topic_count;
    for (*at = 0; *at < end;) {
        uint32_t middle = *at + (end - *at) / 2;
        int order = str_compare(offsets->topics[middle].name, name);
        if (order == 0)
            return &offsets->topics[*at = middle];
        if (order < 0)
            *at = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

static Entry *find_entry(const TopicOffsets *topic, int32_t partition, uint32_t *at)
{
    /* A group usually has an offset for every partition. */
    *at = (uint32_t)partition;
    if (*at < topic->count && topic->entries[*at].partition == partition)
        return &topic->entries[*at];

    uint32_t end = topic->count;
    for (*at = 0; *at < end;) {
        uint32_t middle = *at + (end - *at) / 2;
        if (topic->entries[middle].partition < partition)
            *at = middle + 1;
        else
            end = middle;
    }
    return *at < topic->count && topic->entries[*at].partition == partition ? &topic->entries[*at] : NULL;
}

/* Returns the array, which may have moved. It grows by a quarter, where a GArray would double. */
static void *open_gap(void *items, size_t item_size, uint32_t at, uint32_t *count, uint32_t *capacity)
{
    if (*count == *capacity) {
        *capacity += *capacity / 4 + 1;
        items = g_realloc_n(items, *capacity, item_size);
    }
    uint8_t *gap = (uint8_t *)items + at * item_size;
    memmove(gap + item_size, gap, ((*count)++ - at) * item_size);
    return items;
}

static void close_gap(void *gap, size_t item_size, uint32_t at, uint32_t *count)
{
    memmove(gap, (uint8_t *)gap + item_size, (--*count - at) * item_size);
}

/* Takes the entry's extras. */
static void insert(Offsets *offsets, Str topic_name, Entry entry)
{
    uint32_t at;
    TopicOffsets *topic = find_topic(offsets, topic_name, &at);
    if (!topic) {
        offsets->topics = open_gap(offsets->topics, sizeof *topic, at, &offsets->topic_count, &offsets->topic_capacity);
        topic = &offsets->topics[at];
        *topic = (TopicOffsets){str_copy(topic_name)};
    }
    Entry *earlier = find_entry(topic, entry.partition, &at);
    if (earlier)
        g_free(earlier->extras);
    else
        topic->entries = open_gap(topic->entries, sizeof entry, at, &topic->count, &topic->capacity);
    topic->entries[at] = entry;
}

static void topic_clear(TopicOffsets *topic)
{
    for (uint32_t i = 0; i < topic->count; i++)
        g_free(topic->entries[i].extras);
    g_free(topic->entries);
    str_free(&topic->name);
}

static TopicPartition staged_name(const Staged *staged)
{
    return (TopicPartition){{staged->topic, staged->topic_size}, staged->entry.partition};
}

static bool is_for(const Staged *staged, TopicPartition name)
{
    return staged->entry.partition == name.partition && str_equal(staged_name(staged).topic, name.topic);
}

static void discard(Staged *staged)
{
    list_unlink(&staged->link);
    g_free(staged->entry.extras);
    g_free(staged);
}

/* With NULL for `end`, all of them. */
static void discard_before(Offsets *offsets, TopicPartition name, const Staged *end)
{
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link) {
        if (staged == end)
            return;
        if (is_for(staged, name))
            discard(staged);
    }
}

static void promote(Offsets *offsets, Staged *staged)
{
    discard_before(offsets, staged_name(staged), staged);
    insert(offsets, staged_name(staged).topic, staged->entry);
    staged->entry.extras = NULL;
    discard(staged);
}

void offsets_init(Offsets *offsets)
{
    *offsets = (Offsets){0};
    list_init(&offsets->staged);
}

void offsets_clear(Offsets *offsets)
{
    for (uint32_t i = 0; i < offsets->topic_count; i++)
        topic_clear(&offsets->topics[i]);
    g_free(offsets->topics);
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link)
        discard(staged);
    offsets_init(offsets);
}

bool offsets_is_empty(const Offsets *offsets)
{
    return offsets->topic_count == 0 && !offsets_has_staged(offsets);
}

bool offsets_get(const Offsets *offsets, TopicPartition name, OffsetCommitValue *value)
{
    uint32_t at;
    const TopicOffsets *topic = find_topic(offsets, name.topic, &at);
    const Entry *entry = topic ? find_entry(topic, name.partition, &at) : NULL;
    if (!entry)
        return false;
    const Extras *extras = entry->extras;
    *value = (OffsetCommitValue){
        .offset = entry->offset,
        .leader_epoch = entry->leader_epoch,
        .metadata = extras ? (Str){extras->metadata, extras->metadata_size} : STR(""),
        .commit_timestamp = entry->commit_timestamp,
        .expire_timestamp = extras ? extras->expire_timestamp : NO_EXPIRY,
    };
    return true;
}

bool offsets_is_staged(const Offsets *offsets, TopicPartition name)
{
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link)
        if (is_for(staged, name))
            return true;
    return false;
}

TopicPartitionArray offsets_staged_names(const Offsets *offsets, Arena *arena)
{
    size_t count = 0;
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link)
        count++;
    TopicPartitionArray names;
    ARENA_ARRAY_RESERVE(arena, &names, count);
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link)
        ARRAY_PUSH(&names, (TopicPartition){arena_str(arena, staged_name(staged).topic), staged->entry.partition});
    return names;
}

TopicPartitionArray offsets_names(const Offsets *offsets, bool with_staged, Arena *arena)
{
    TopicPartitionArray staged = with_staged ? offsets_staged_names(offsets, arena) : (TopicPartitionArray){0};
    size_t count = staged.count;
    for (uint32_t i = 0; i < offsets->topic_count; i++)
        count += offsets->topics[i].count;

    TopicPartitionArray names;
    ARENA_ARRAY_RESERVE(arena, &names, count);
    for (uint32_t i = 0; i < offsets->topic_count; i++) {
        const TopicOffsets *topic = &offsets->topics[i];
        Str name = arena_str(arena, topic->name);
        for (uint32_t j = 0; j < topic->count; j++)
            ARRAY_PUSH(&names, (TopicPartition){name, topic->entries[j].partition});
    }
    FOR_EACH (name, staged)
        ARRAY_PUSH(&names, *name);
    return names;
}

void offsets_put(Offsets *offsets, TopicPartition name, const OffsetCommitValue *value)
{
    offsets_unstage(offsets, name);
    insert(offsets, name.topic, entry_new(name.partition, value));
}

void offsets_remove(Offsets *offsets, TopicPartition name)
{
    uint32_t topic_at;
    uint32_t entry_at;
    TopicOffsets *topic = find_topic(offsets, name.topic, &topic_at);
    Entry *entry = topic ? find_entry(topic, name.partition, &entry_at) : NULL;
    if (!entry)
        return;
    g_free(entry->extras);
    close_gap(entry, sizeof *entry, entry_at, &topic->count);
    if (topic->count > 0)
        return;
    topic_clear(topic);
    close_gap(topic, sizeof *topic, topic_at, &offsets->topic_count);
}

void offsets_stage(Offsets *offsets, TopicPartition name, const OffsetCommitValue *value, int64_t producer_id,
                   int64_t end_offset)
{
    Staged *staged = g_malloc(sizeof(Staged) + name.topic.size);
    *staged = (Staged){{0}, producer_id, end_offset, entry_new(name.partition, value), name.topic.size};
    memcpy(staged->topic, name.topic.data, name.topic.size);
    list_append(&offsets->staged, &staged->link);
}

void offsets_unstage(Offsets *offsets, TopicPartition name)
{
    discard_before(offsets, name, NULL);
}

void offsets_settle(Offsets *offsets, int64_t high_watermark)
{
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link) {
        if (staged->end_offset > high_watermark)
            return;
        if (staged->producer_id == NO_PRODUCER_ID)
            promote(offsets, staged);
    }
}

bool offsets_has_transaction(const Offsets *offsets)
{
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link)
        if (staged->producer_id != NO_PRODUCER_ID)
            return true;
    return false;
}

void offsets_end_transaction(Offsets *offsets, int64_t producer_id, bool commits)
{
    LIST_FOR_EACH (Staged, staged, &offsets->staged, link) {
        if (staged->producer_id != producer_id)
            continue;
        if (commits)
            promote(offsets, staged);
        else
            discard(staged);
    }
}
