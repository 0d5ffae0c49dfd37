/* snapshot_format.h - the bytes of a producer snapshot: a checked header, then an entry for each producer. */
#pragma once

#include "base/buffer.h"

typedef struct {
    int64_t producer_id;
    int16_t producer_epoch;
    int32_t last_sequence;
    int64_t last_offset; /* negative if the producer has written only markers */
    int32_t offset_delta;
    int64_t timestamp;
    int32_t coordinator_epoch;
    int64_t transaction_start; /* negative if none is open */
} SnapshotEntry;

/* `snapshot` is empty at the beginning. */
void snapshot_begin(Buffer *snapshot);
void snapshot_add(Buffer *snapshot, SnapshotEntry entry);
void snapshot_finish(Buffer *snapshot);

/* What is wrong with the snapshot, or NULL. The two that follow need one that is sound. */
const char *snapshot_find_damage(Bytes snapshot);
size_t snapshot_count(Bytes snapshot);
SnapshotEntry snapshot_entry(Bytes snapshot, size_t number);
