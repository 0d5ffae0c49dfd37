#include "api/setbacks.h"

#include "record/batch.h"

enum {
    /* An idempotent producer has five in flight. More follow only if it has given the first up, and must be told so. */
    MAX_FOLLOWERS = 4,
    MAX_SETBACKS = 1000,
};

typedef struct {
    int64_t partition_key; /* a hash, since a name may be long */
    int64_t producer_id;
    int32_t next_sequence;
    int16_t epoch, error, followers;
} Setback;

static int64_t key_of(TopicPartition name)
{
    return (int64_t)((uint64_t)str_hash(name.topic) << 32 | (uint32_t)name.partition);
}

static bool asks_for_retry(KafkaError error)
{
    return error == KAFKA_STORAGE_ERROR || error == KAFKA_NOT_ENOUGH_REPLICAS || error == KAFKA_REQUEST_TIMED_OUT ||
           error == KAFKA_NOT_LEADER_OR_FOLLOWER || error == KAFKA_UNKNOWN_TOPIC_OR_PARTITION;
}

static bool read_idempotent(Bytes batch, BatchHeader *header)
{
    return batch_read_header(batch, header) == BATCH_OK && header->producer_id > NO_PRODUCER_ID;
}

static int32_t next_sequence_of(const BatchHeader *header)
{
    uint64_t count = (uint64_t)header->last_offset - (uint64_t)header->base_offset + 1; /* not yet validated */
    return sequence_after(header->base_sequence, (int64_t)count);
}

void setbacks_clear(Setbacks *setbacks)
{
    g_clear_pointer(&setbacks->by_partition, g_hash_table_unref);
}

void setbacks_note(Setbacks *setbacks, TopicPartition name, Bytes batch, KafkaError error)
{
    BatchHeader header;
    if (!asks_for_retry(error) || !read_idempotent(batch, &header))
        return;
    /* Those of partitions that have moved away are never taken up. */
    if (setbacks->by_partition && g_hash_table_size(setbacks->by_partition) >= MAX_SETBACKS)
        setbacks_clear(setbacks);
    if (!setbacks->by_partition)
        setbacks->by_partition = g_hash_table_new_full(int64_key_hash, g_int64_equal, g_free, NULL);
    Setback setback = {key_of(name), header.producer_id, next_sequence_of(&header), header.producer_epoch,
                       (int16_t)error};
    g_hash_table_add(setbacks->by_partition, g_memdup2(&setback, sizeof setback));
}

KafkaError setbacks_judge(Setbacks *setbacks, TopicPartition name, Bytes batch)
{
    if (G_LIKELY(!setbacks->by_partition))
        return KAFKA_NONE;
    int64_t key = key_of(name);
    Setback *setback = g_hash_table_lookup(setbacks->by_partition, &key);
    BatchHeader header;
    if (!setback || !read_idempotent(batch, &header))
        return KAFKA_NONE;
    /* Only the very next, since the producer may have gone on with another leader meanwhile. */
    if (header.producer_id == setback->producer_id && header.producer_epoch == setback->epoch &&
        header.base_sequence == setback->next_sequence && setback->followers++ < MAX_FOLLOWERS) {
        setback->next_sequence = next_sequence_of(&header);
        return setback->error;
    }
    g_hash_table_remove(setbacks->by_partition, &key);
    if (g_hash_table_size(setbacks->by_partition) == 0)
        setbacks_clear(setbacks);
    return KAFKA_NONE;
}
