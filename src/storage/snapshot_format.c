#include "storage/snapshot_format.h"

#include <isa-l/crc.h>

#include "storage/offset_range.h"

enum {
    SNAPSHOT_VERSION = 1,
    SNAPSHOT_AT_CHECKSUM = 2,
    SNAPSHOT_AT_COUNT = 6,
    SNAPSHOT_HEADER_BYTES = 10,

    ENTRY_AT_EPOCH = 8,
    ENTRY_AT_LAST_SEQUENCE = 10,
    ENTRY_AT_LAST_OFFSET = 14,
    ENTRY_AT_OFFSET_DELTA = 22,
    ENTRY_AT_TIMESTAMP = 26,
    ENTRY_AT_COORDINATOR_EPOCH = 34,
    ENTRY_AT_TRANSACTION_START = 38,
    ENTRY_BYTES = 46,
};

static int32_t snapshot_checksum(Bytes snapshot)
{
    return (int32_t)~crc32_iscsi((uint8_t *)snapshot.data + SNAPSHOT_AT_COUNT, (int)(snapshot.size - SNAPSHOT_AT_COUNT),
                                 ~0u);
}

void snapshot_begin(Buffer *snapshot)
{
    store_int16(buffer_extend(snapshot, SNAPSHOT_HEADER_BYTES), SNAPSHOT_VERSION);
}

void snapshot_add(Buffer *snapshot, SnapshotEntry entry)
{
    uint8_t *at = buffer_extend(snapshot, ENTRY_BYTES);
    store_int64(at, entry.producer_id);
    store_int16(at + ENTRY_AT_EPOCH, entry.producer_epoch);
    store_int32(at + ENTRY_AT_LAST_SEQUENCE, entry.last_sequence);
    store_int64(at + ENTRY_AT_LAST_OFFSET, entry.last_offset);
    store_int32(at + ENTRY_AT_OFFSET_DELTA, entry.offset_delta);
    store_int64(at + ENTRY_AT_TIMESTAMP, entry.timestamp);
    store_int32(at + ENTRY_AT_COORDINATOR_EPOCH, entry.coordinator_epoch);
    store_int64(at + ENTRY_AT_TRANSACTION_START, entry.transaction_start);
}

void snapshot_finish(Buffer *snapshot)
{
    store_int32(snapshot->data + SNAPSHOT_AT_COUNT, (int32_t)snapshot_count(buffer_bytes(snapshot)));
    store_int32(snapshot->data + SNAPSHOT_AT_CHECKSUM, snapshot_checksum(buffer_bytes(snapshot)));
}

const char *snapshot_find_damage(Bytes snapshot)
{
    if (snapshot.size < SNAPSHOT_HEADER_BYTES)
        return "it ends inside its header";
    if (load_int16(snapshot.data) != SNAPSHOT_VERSION)
        return "its version is unknown";
    if ((int64_t)load_int32(snapshot.data + SNAPSHOT_AT_COUNT) * ENTRY_BYTES !=
        (int64_t)snapshot.size - SNAPSHOT_HEADER_BYTES)
        return "its size does not fit its count of producers";
    if (load_int32(snapshot.data + SNAPSHOT_AT_CHECKSUM) != snapshot_checksum(snapshot))
        return "its checksum is wrong";
    for (size_t i = 0; i < snapshot_count(snapshot); i++)
        if (snapshot_entry(snapshot, i).last_offset >= MAX_LOG_END)
            return "it has an offset that no log can have";
    return NULL;
}

size_t snapshot_count(Bytes snapshot)
{
    return (snapshot.size - SNAPSHOT_HEADER_BYTES) / ENTRY_BYTES;
}

SnapshotEntry snapshot_entry(Bytes snapshot, size_t number)
{
    const uint8_t *at = snapshot.data + SNAPSHOT_HEADER_BYTES + number * ENTRY_BYTES;
    return (SnapshotEntry){
        .producer_id = load_int64(at),
        .producer_epoch = load_int16(at + ENTRY_AT_EPOCH),
        .last_sequence = load_int32(at + ENTRY_AT_LAST_SEQUENCE),
        .last_offset = load_int64(at + ENTRY_AT_LAST_OFFSET),
        .offset_delta = load_int32(at + ENTRY_AT_OFFSET_DELTA),
        .timestamp = load_int64(at + ENTRY_AT_TIMESTAMP),
        .coordinator_epoch = load_int32(at + ENTRY_AT_COORDINATOR_EPOCH),
        .transaction_start = load_int64(at + ENTRY_AT_TRANSACTION_START),
    };
}
