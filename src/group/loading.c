/* loading.c - a shard's groups come from its log when this broker becomes the leader, and go when it stops being it. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/logging.h"
#include "group/replay.h"
#include "group/shard.h"

enum { RETRY_DELAY_MS = 1000 };

typedef struct {
    Shard *shard;
    uint32_t unload_count;
    Log *log;
    Replay *replay;
    int64_t next_offset;
    Buffer chunk;
} Load;

static bool is_wanted(const Load *load)
{
    return load->shard->unload_count == load->unload_count && !load->shard->coordinator->is_stopping;
}

/* False if the first batch is damaged. One that the chunk cuts off is read again with the next. */
static bool replay_chunk(Load *load, int64_t end_offset)
{
    int64_t first_offset = load->next_offset;
    BatchHeader header;
    for (Bytes rest = buffer_bytes(&load->chunk);
         batch_read_header(rest, &header) == BATCH_OK && header.size <= rest.size;
         rest = (Bytes){rest.data + header.size, rest.size - header.size}) {
        replay_batch(load->replay, (Bytes){rest.data, header.size});
        /* The last batch says where to go on, not the highest: a damaged offset must not hide what follows. */
        if (header.last_offset >= first_offset && header.last_offset < end_offset)
            load->next_offset = header.last_offset + 1;
    }
    return load->next_offset > first_offset;
}

/* False if the disk, or a descriptor, failed us. */
static bool read_chunk(Load *load, int64_t end_offset)
{
    g_auto(Arena) arena = {0};
    LogReadRequest request = {load->next_offset, load->shard->coordinator->config->offsets_load_buffer_size, true};
    LogRead read;
    KafkaError error = log_read(load->log, &request, &arena, &read);
    if (error == KAFKA_STORAGE_ERROR)
        return false;
    if (error == KAFKA_NONE && !read.slice) { /* the cleaner has left nothing from here on */
        load->next_offset = end_offset;
        return true;
    }
    if (error == KAFKA_NONE) {
        load->chunk.size = 0;
        if (!read.slice->read(read.slice, 0,
                              (MutableBytes){buffer_extend(&load->chunk, read.slice->size), read.slice->size}))
            return false;
        if (replay_chunk(load, end_offset))
            return true;
    }
    if (error != KAFKA_OFFSET_OUT_OF_RANGE)
        LOG_LIMITED(LEVEL_ERROR,
                    "Skipped what is at offset %" PRId64 " of %s, which cannot be read: the log is damaged",
                    load->next_offset, load->shard->label);
    load->next_offset = MAX(load->next_offset + 1, log_offsets(load->log).start);
    return true;
}

/* To the end, not to the high watermark: the last leader may have acknowledged more than it told us of. */
static GHashTable *read_groups(Load *load)
{
    g_autoptr(Replay) replay = replay_new(&load->shard->coordinator->rules, load->shard->label);
    LogOffsets offsets = log_offsets(load->log);
    load->replay = replay;
    load->next_offset = offsets.start;
    bool is_sound = true;
    while (is_sound && is_wanted(load) && load->next_offset < offsets.end)
        is_sound = read_chunk(load, offsets.end);
    buffer_release(&load->chunk);
    return is_sound ? replay_finish(replay) : NULL;
}

static void install(Visit *visit, GHashTable *groups)
{
    Shard *shard = visit->shard;
    shard->groups = groups;
    shard->state = SHARD_LOADED;
    visit_step_all(visit, (GroupEvent){GROUP_LOADED});
    if (shard->deleted_topics)
        visit_step_all(visit, (GroupEvent){GROUP_FORGET_TOPICS, .deleted_topics = shard->deleted_topics});
    g_clear_pointer(&shard->deleted_topics, g_hash_table_unref);
}

static void load_in_background(void *context)
{
    Shard *shard = context;
    mutex_lock(&shard->lock);
    g_autoptr(Log) log = shard->state == SHARD_LOADING ? log_ref(partition_log(shard->partition)) : NULL;
    Load load = {shard, shard->unload_count, log};
    mutex_unlock(&shard->lock);
    if (!log)
        return;

    int64_t began_ms = monotonic_ms();
    g_autoptr(GHashTable) groups = read_groups(&load);
    g_auto(Visit) visit = visit_begin(shard, NULL);
    if (!is_wanted(&load))
        return;
    if (!groups) {
        LOG_LIMITED(LEVEL_ERROR, "Cannot read %s, so its groups are not served. Trying again.", shard->label);
        scheduler_after(shard->coordinator->chores, RETRY_DELAY_MS, load_in_background, shard);
        return;
    }
    install(&visit, g_steal_pointer(&groups));
    LOG_INFO("Loaded %u groups from %s in %" PRId64 " ms", g_hash_table_size(shard->groups), shard->label,
             monotonic_ms() - began_ms);
}

void shard_load(Shard *shard, Partition *partition)
{
    g_auto(Visit) visit = visit_begin(shard, NULL);
    /* A leader that only moves to a new epoch has lost nothing of its log. */
    if (shard->state != SHARD_UNLOADED)
        return;
    shard->partition = partition_ref(partition);
    shard->state = SHARD_LOADING;
    LogOffsets offsets = log_offsets(partition_log(partition));
    /* At once if possible, since some clients give up when they are told to wait. */
    if (offsets.start == offsets.end)
        install(&visit, group_table_new());
    else
        scheduler_after(shard->coordinator->chores, 0, load_in_background, shard);
}

void shard_unload(Shard *shard)
{
    g_autoptr(Partition) partition = NULL; /* released after the lock */
    g_auto(Visit) visit = visit_begin(shard, NULL);
    if (shard->state == SHARD_LOADED)
        visit_step_all(&visit, (GroupEvent){GROUP_UNLOADED});
    shard->state = SHARD_UNLOADED;
    shard->unload_count++;
    partition = g_steal_pointer(&shard->partition);
    g_clear_pointer(&shard->groups, g_hash_table_unref);
    g_clear_pointer(&shard->deleted_topics, g_hash_table_unref);
}

static void free_name(void *name)
{
    str_free(name);
    g_free(name);
}

void shard_forget_topics(Shard *shard, GHashTable *topics)
{
    g_auto(Visit) visit = visit_begin(shard, NULL);
    if (shard->state == SHARD_LOADED)
        visit_step_all(&visit, (GroupEvent){GROUP_FORGET_TOPICS, .deleted_topics = topics});
    if (shard->state != SHARD_LOADING)
        return;

    if (!shard->deleted_topics)
        shard->deleted_topics = g_hash_table_new_full(str_key_hash, str_key_equal, free_name, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, topics);
    for (const Str *topic; g_hash_table_iter_next(&each, (void **)&topic, NULL);) {
        Str name = str_copy(*topic);
        g_hash_table_add(shard->deleted_topics, g_memdup2(&name, sizeof name));
    }
}
