/* removal.c - how offsets go: deleted, expired, or with their topic. An empty group goes with the last of them. */
#include "group/step.h"
#include "protocol/codec.h"

static bool is_consumer_group(const Group *group)
{
    return str_equal(group->protocol_type, STR("consumer"));
}

/* A set of `const Str *` that lasts as long as the step's arena. NULL if there is no telling. */
static GHashTable *subscribed_topics(Step *step)
{
    const Group *group = step->group;
    Arena *arena = step->event->arena;
    if (!is_consumer_group(group) || !group->protocol.data)
        return NULL;
    GHashTable *topics = g_hash_table_new(str_key_hash, str_key_equal);
    arena_defer(arena, (GDestroyNotify)g_hash_table_unref, topics);
    FOR_EACH_MEMBER (member, &group->roster) {
        ConsumerSubscription subscription;
        DecodeError error;
        if (!decode_format(&ConsumerSubscription_format, member_metadata(member, group->protocol), arena, &subscription,
                           &error))
            return NULL;
        FOR_EACH (topic, subscription.topics)
            g_hash_table_add(topics, topic);
    }
    return topics;
}

static void remove_offsets(Step *step, TopicPartitionArray names)
{
    Group *group = step->group;
    /* From the end, where removal moves the least. */
    for (size_t i = names.count; i-- > 0;) {
        offsets_unstage(&group->offsets, names.items[i]);
        offsets_remove(&group->offsets, names.items[i]);
    }
    step->actions.removed_offsets = names;
}

static void remove_group(Step *step)
{
    step->actions.removes_group = step->group->generation > 0; /* before that, it has never been stored */
    step_move(step, GROUP_DEAD);
}

static void remove_group_if_unused(Step *step)
{
    const Group *group = step->group;
    if (group->state == GROUP_EMPTY && offsets_is_empty(&group->offsets) && !roster_has_offers(&group->roster))
        remove_group(step);
}

void on_delete(Step *step)
{
    if (step->group->state != GROUP_EMPTY) {
        step->actions.error = KAFKA_NON_EMPTY_GROUP;
        return;
    }
    remove_offsets(step, offsets_names(&step->group->offsets, true, step->event->arena));
    remove_group(step);
}

void on_delete_offsets(Step *step)
{
    Group *group = step->group;
    bool is_active = group->state != GROUP_EMPTY;
    if (is_active && !is_consumer_group(group)) {
        step->actions.error = KAFKA_NON_EMPTY_GROUP;
        return;
    }
    GHashTable *subscribed = subscribed_topics(step);
    g_autoptr(GHashTable) unwanted = g_hash_table_new(topic_partition_key_hash, topic_partition_key_equal);
    FOR_EACH (topic, step->event->unwanted) {
        bool is_in_use = is_active && (!subscribed || g_hash_table_contains(subscribed, &topic->name));
        FOR_EACH (result, topic->partitions) {
            TopicPartition name = {topic->name, result->partition_index};
            if (result->error_code == KAFKA_NONE && is_in_use)
                result->error_code = KAFKA_GROUP_SUBSCRIBED_TO_TOPIC;
            if (result->error_code == KAFKA_NONE)
                g_hash_table_add(unwanted, arena_copy(step->event->arena, &name, sizeof name));
        }
    }
    if (g_hash_table_size(unwanted) == 0)
        return;

    TopicPartitionArray names = offsets_names(&group->offsets, true, step->event->arena);
    TopicPartitionArray doomed = {names.items};
    FOR_EACH (name, names)
        if (g_hash_table_contains(unwanted, name))
            ARRAY_PUSH(&doomed, *name);
    remove_offsets(step, doomed);
    remove_group_if_unused(step);
}

void on_forget_topics(Step *step)
{
    TopicPartitionArray names = offsets_names(&step->group->offsets, true, step->event->arena);
    TopicPartitionArray doomed = {names.items};
    FOR_EACH (name, names)
        if (g_hash_table_contains(step->event->deleted_topics, &name->topic))
            ARRAY_PUSH(&doomed, *name);
    remove_offsets(step, doomed);
    remove_group_if_unused(step);
}

/* A group that has had members keeps its offsets for the retention time after the last one left, however old they
 * are. Otherwise that time counts from the commit. */
static bool has_expired(const Step *step, TopicPartition name)
{
    const Group *group = step->group;
    int64_t wall_ms = step->event->wall_ms;
    OffsetCommitValue value;
    if (!offsets_get(&group->offsets, name, &value) || offsets_is_staged(&group->offsets, name))
        return false;
    if (value.expire_timestamp != NO_EXPIRY)
        return wall_ms >= value.expire_timestamp;
    bool counts_from_state = group->state == GROUP_EMPTY && group->protocol_type.data && group->state_timestamp != -1;
    return wall_ms - group->rules->retention_ms >=
           (counts_from_state ? group->state_timestamp : value.commit_timestamp);
}

void on_expire_offsets(Step *step)
{
    const Group *group = step->group;
    GHashTable *subscribed = group->state == GROUP_STABLE ? subscribed_topics(step) : NULL;
    if (group->state != GROUP_EMPTY && !subscribed)
        return;

    TopicPartitionArray names = offsets_names(&group->offsets, false, step->event->arena);
    TopicPartitionArray doomed = {names.items};
    FOR_EACH (name, names)
        if (!(subscribed && g_hash_table_contains(subscribed, &name->topic)) && has_expired(step, *name))
            ARRAY_PUSH(&doomed, *name);
    remove_offsets(step, doomed);
    remove_group_if_unused(step);
}
