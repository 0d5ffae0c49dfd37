#include "shard/shards.h"

#include "base/clock.h"
#include "shard/loading.h"
#include "shard/partitioning.h"
#include "shard/visit.h"

Shard *shards_next(Shards *shards, guint *next)
{
    LOCK_SCOPE(&shards->lock);
    Shard *shard = NULL;
    while (!shard && *next < shards->by_index->len)
        shard = shards->by_index->pdata[(*next)++];
    return shard;
}

Shard *shards_find(Shards *shards, guint index)
{
    LOCK_SCOPE(&shards->lock);
    return index < shards->by_index->len ? shards->by_index->pdata[index] : NULL;
}

static Shard *add_shard(Shards *shards, guint index)
{
    Shard *shard = g_malloc0(shards->kind->shard_size);
    *shard = (Shard){shards, g_strdup_printf("%s-%u", shards->kind->topic, index), .wake_ms = NO_DEADLINE,
                     .lock = MUTEX_INIT(LOCK_SHARD)};
    list_init(&shard->timed);

    LOCK_SCOPE(&shards->lock);
    if (index >= shards->by_index->len)
        g_ptr_array_set_size(shards->by_index, (int)index + 1);
    return shards->by_index->pdata[index] = shard;
}

static int64_t tick(void *context)
{
    Shards *shards = context;
    int64_t next_ms = NO_DEADLINE;
    guint next = 0;
    for (Shard *shard; (shard = shards_next(shards, &next));) {
        if (shard->wake_ms <= monotonic_ms()) {
            g_auto(Arena) arena = {0};
            g_auto(Visit) visit = visit_begin(shard, &arena);
            shards->kind->on_tick(&visit);
        }
        int64_t wake_ms = shard->wake_ms;
        next_ms = MIN(next_ms, wake_ms);
    }
    return next_ms;
}

void shard_keep_time(Shard *shard, ListLink *link, int64_t wake_ms)
{
    if (wake_ms == NO_DEADLINE)
        list_unlink(link);
    else if (!list_is_linked(link))
        list_append(&shard->timed, link);
    if (wake_ms < shard->wake_ms) {
        shard->wake_ms = wake_ms;
        alarm_set(shard->shards->alarm, wake_ms);
    }
}

Shards *shards_new(const ShardKind *kind, int32_t load_buffer_size, void *coordinator)
{
    Shards *shards = g_new(Shards, 1);
    *shards = (Shards){kind,
                       load_buffer_size,
                       coordinator,
                       .chores = scheduler_new(kind->chores_thread),
                       .lock = MUTEX_INIT(LOCK_LEAF),
                       .by_index = g_ptr_array_new()};
    shards->alarm = alarm_new(kind->alarm_thread, tick, shards);
    return shards;
}

void shards_stop(Shards *shards)
{
    shards->is_stopping = true;
    scheduler_stop(shards->chores);
    alarm_stop(shards->alarm);
}

void shards_free(Shards *shards)
{
    shards_stop(shards);
    guint next = 0;
    for (Shard *shard; (shard = shards_next(shards, &next));) {
        shard_unload(shard);
        g_free(shard->label);
        g_free(shard);
    }
    g_ptr_array_unref(shards->by_index);
    scheduler_free(shards->chores);
    alarm_free(shards->alarm);
    g_free(shards);
}

void shards_note_role(Shards *shards, Partition *partition, bool leads)
{
    TopicPartition name = partition_name(partition);
    if (!str_equal(name.topic, str_of(shards->kind->topic)))
        return;
    Shard *shard = shards_find(shards, name.partition);
    if (leads)
        shard_load(shard ?: add_shard(shards, name.partition), partition);
    else if (shard)
        shard_unload(shard);
}

KafkaError shards_visit(Shards *shards, const Metadata *metadata, Str key, Arena *arena, Visit *visit)
{
    const TopicMetadata *topic = metadata_topic(metadata, str_of(shards->kind->topic));
    Shard *shard = topic ? shards_find(shards, coordinator_partition_of(topic, key)) : NULL;
    if (!shard)
        return KAFKA_NOT_COORDINATOR;
    *visit = visit_begin(shard, arena);
    ShardState state = shard->state;
    if (state == SHARD_LOADED)
        return KAFKA_NONE;
    visit_end(visit);
    return state == SHARD_LOADING ? KAFKA_COORDINATOR_LOAD_IN_PROGRESS : KAFKA_NOT_COORDINATOR;
}
