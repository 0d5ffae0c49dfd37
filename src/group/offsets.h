/* offsets.h - one group's committed offsets, and the commits that are in the log but do not count yet.
 *
 * Ownership  Copies what it is given. What it returns is borrowed until the next change, unless it takes an arena.
 * Threads    One at a time.
 */
#pragma once

#include "base/list.h"
#include "protocol/messages.h"
#include "protocol/topic.h"

enum { NO_EXPIRY = -1 };

typedef struct {
    struct TopicOffsets *topics; /* by name */
    uint32_t topic_count, topic_capacity;
    ListLink staged; /* in log order */
} Offsets;

void offsets_init(Offsets *offsets);
void offsets_clear(Offsets *offsets);
bool offsets_is_empty(const Offsets *offsets);

bool offsets_get(const Offsets *offsets, TopicPartition name, OffsetCommitValue *value);
bool offsets_is_staged(const Offsets *offsets, TopicPartition name);
/* The committed ones in order of topic and partition; then, if asked for, the staged ones. */
TopicPartitionArray offsets_names(const Offsets *offsets, bool with_staged, Arena *arena);
/* In log order, and with repeats. */
TopicPartitionArray offsets_staged_names(const Offsets *offsets, Arena *arena);

/* Overrides whatever is staged for the partition, since that is older. */
void offsets_put(Offsets *offsets, TopicPartition name, const OffsetCommitValue *value);
/* Leaves what is staged. */
void offsets_remove(Offsets *offsets, TopicPartition name);

/* A plain commit, with NO_PRODUCER_ID, counts once the high watermark reaches `end_offset`. One that is part of a
 * transaction counts once that commits. */
void offsets_stage(Offsets *offsets, TopicPartition name, const OffsetCommitValue *value, int64_t producer_id,
                   int64_t end_offset);
void offsets_unstage(Offsets *offsets, TopicPartition name);
void offsets_settle(Offsets *offsets, int64_t high_watermark);
bool offsets_has_transaction(const Offsets *offsets);
void offsets_end_transaction(Offsets *offsets, int64_t producer_id, bool commits);

static inline bool offsets_has_staged(const Offsets *offsets)
{
    return !list_is_empty(&offsets->staged);
}
