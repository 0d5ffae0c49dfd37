#include "shard/loading.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/logging.h"
#include "record/batch.h"
#include "shard/visit.h"

enum { RETRY_DELAY_MS = 1000 };

struct Load {
    Shard *shard;
    uint32_t unload_count;
    Log *log;
    BatchTaker *take;
    void *context;
    int64_t next_offset;
    Buffer chunk;
};

static bool is_wanted(const Load *load)
{
    return load->shard->unload_count == load->unload_count && !load->shard->shards->is_stopping;
}

/* False if the first batch is damaged. One that the chunk cuts off is read again with the next. */
static bool replay_chunk(Load *load, int64_t end_offset)
{
    int64_t first_offset = load->next_offset;
    BatchHeader header;
    for (Bytes rest = buffer_bytes(&load->chunk);
         batch_read_header(rest, &header) == BATCH_OK && header.size <= rest.size;
         rest = (Bytes){rest.data + header.size, rest.size - header.size}) {
        load->take(load->context, (Bytes){rest.data, header.size});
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
    LogReadRequest request = {load->next_offset, load->shard->shards->load_buffer_size, true};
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
    int64_t failed_offset = load->next_offset;
    if (error != KAFKA_OFFSET_OUT_OF_RANGE) {
        LOG_LIMITED(LEVEL_ERROR,
                    "%s is damaged at or before offset %" PRId64 ". Loading the sound batches that follow.",
                    load->shard->label, failed_offset);
        if (log_salvage(load->log, &load->next_offset, load->take, load->context) == KAFKA_STORAGE_ERROR)
            return false;
    }
    load->next_offset = MAX(MAX(load->next_offset, failed_offset + 1), log_offsets(load->log).start);
    return true;
}

bool load_batches(Load *load, BatchTaker *take, void *context)
{
    LogOffsets offsets = log_offsets(load->log);
    load->take = take;
    load->context = context;
    load->next_offset = offsets.start;
    bool is_sound = true;
    while (is_sound && load->next_offset < offsets.end)
        is_sound = is_wanted(load) && read_chunk(load, offsets.end);
    buffer_release(&load->chunk);
    return is_sound;
}

static void install(Visit *visit, GHashTable *entries)
{
    Shard *shard = visit->shard;
    shard->entries = entries;
    shard->state = SHARD_LOADED;
    shard->shards->kind->on_loaded(visit);
}

static void load_in_background(void *context)
{
    Shard *shard = context;
    const ShardKind *kind = shard->shards->kind;
    mutex_lock(&shard->lock);
    g_autoptr(Log) log = shard->state == SHARD_LOADING ? log_ref(partition_log(shard->partition)) : NULL;
    Load load = {shard, shard->unload_count, log};
    mutex_unlock(&shard->lock);
    if (!log)
        return;

    int64_t began_ms = monotonic_ms();
    g_autoptr(GHashTable) entries = kind->read(shard, &load);
    g_auto(Visit) visit = visit_begin(shard, NULL);
    if (!is_wanted(&load))
        return;
    if (!entries) {
        LOG_LIMITED(LEVEL_ERROR, "Cannot read %s, so its %s are not served. Trying again.", shard->label,
                    kind->entries_name);
        scheduler_after(shard->shards->chores, RETRY_DELAY_MS, load_in_background, shard);
        return;
    }
    install(&visit, g_steal_pointer(&entries));
    LOG_INFO("Loaded %u %s from %s in %" PRId64 " ms", g_hash_table_size(shard->entries), kind->entries_name,
             shard->label, monotonic_ms() - began_ms);
}

void shard_load(Shard *shard, Partition *partition)
{
    g_auto(Visit) visit = visit_begin(shard, NULL);
    shard->leader_epoch = partition_current_leader(partition).leader_epoch;
    /* A leader that only moves to a new epoch has lost nothing of its log. */
    if (shard->state != SHARD_UNLOADED)
        return;
    shard->partition = partition_ref(partition);
    shard->leadership = partition_leadership(partition);
    shard->state = SHARD_LOADING;
    LogOffsets offsets = log_offsets(partition_log(partition));
    /* At once if possible, since some clients give up when they are told to wait. */
    if (offsets.start == offsets.end)
        install(&visit,
                shard->shards->kind->read(shard, &(Load){shard, shard->unload_count, partition_log(partition)}));
    else
        scheduler_after(shard->shards->chores, 0, load_in_background, shard);
}

void shard_unload(Shard *shard)
{
    g_autoptr(Partition) partition = NULL; /* released after the lock */
    g_auto(Visit) visit = visit_begin(shard, NULL);
    shard->shards->kind->on_unloading(&visit);
    shard->state = SHARD_UNLOADED;
    shard->unload_count++;
    partition = g_steal_pointer(&shard->partition);
    g_clear_pointer(&shard->entries, g_hash_table_unref);
}
