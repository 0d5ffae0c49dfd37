#include "record/batch.h"

#include <isa-l/crc.h>

#include "record/format.h"

static BatchHeader load_batch_header(const uint8_t *batch)
{
    int attributes = load_int16(batch + BATCH_AT_ATTRIBUTES);
    int64_t base_offset = load_int64(batch + AT_OFFSET);
    return (BatchHeader){
        .magic = 2,
        .codec = attributes & ATTRIBUTE_CODEC,
        .base_offset = base_offset,
        .last_offset = wrapping_add(base_offset, load_int32(batch + BATCH_AT_LAST_OFFSET_DELTA)),
        .max_timestamp = load_int64(batch + BATCH_AT_MAX_TIMESTAMP),
        .delete_horizon_ms = load_int64(batch + BATCH_AT_BASE_TIMESTAMP),
        .leader_epoch = load_int32(batch + BATCH_AT_LEADER_EPOCH),
        .producer_id = load_int64(batch + BATCH_AT_PRODUCER_ID),
        .producer_epoch = load_int16(batch + BATCH_AT_PRODUCER_EPOCH),
        .base_sequence = load_int32(batch + BATCH_AT_BASE_SEQUENCE),
        .has_log_append_time = attributes & ATTRIBUTE_LOG_APPEND_TIME,
        .is_transactional = attributes & ATTRIBUTE_TRANSACTIONAL,
        .is_control = attributes & ATTRIBUTE_CONTROL,
        .has_delete_horizon = attributes & ATTRIBUTE_DELETE_HORIZON,
    };
}

static BatchHeader load_message_header(const uint8_t *message)
{
    bool has_timestamp = message[AT_MAGIC] == 1;
    return (BatchHeader){
        .magic = (int8_t)message[AT_MAGIC],
        .codec = message[MESSAGE_AT_ATTRIBUTES] & ATTRIBUTE_CODEC,
        .base_offset = load_int64(message + AT_OFFSET),
        .last_offset = load_int64(message + AT_OFFSET),
        .max_timestamp = has_timestamp ? load_int64(message + MESSAGE_AT_TIMESTAMP) : NO_TIMESTAMP,
        .leader_epoch = -1,
        .producer_id = NO_PRODUCER_ID,
        .producer_epoch = -1,
        .base_sequence = -1,
        .has_log_append_time = has_timestamp && (message[MESSAGE_AT_ATTRIBUTES] & ATTRIBUTE_LOG_APPEND_TIME),
    };
}

BatchHeader format_load_header(const uint8_t *entry)
{
    BatchHeader header = entry[AT_MAGIC] == 2 ? load_batch_header(entry) : load_message_header(entry);
    header.size = BATCH_PREFIX_BYTES + (size_t)load_int32(entry + AT_SIZE);
    return header;
}

BatchStatus batch_read_header(Bytes bytes, BatchHeader *header)
{
    if (bytes.size < BATCH_PREFIX_BYTES)
        return BATCH_INCOMPLETE;
    int64_t size = BATCH_PREFIX_BYTES + (int64_t)load_int32(bytes.data + AT_SIZE);
    if (size < SMALLEST_ENTRY_BYTES || size > INT32_MAX)
        return BATCH_CORRUPT;
    if (bytes.size <= AT_MAGIC)
        return BATCH_INCOMPLETE;
    int8_t magic = (int8_t)bytes.data[AT_MAGIC];
    if (magic < 0 || magic > 2 || (size_t)size < format_smallest_entry(magic))
        return BATCH_CORRUPT;
    if (bytes.size < format_header_bytes(magic))
        return BATCH_INCOMPLETE;
    *header = format_load_header(bytes.data);
    return header->codec <= (magic == 2 ? CODEC_ZSTD : CODEC_LZ4) ? BATCH_OK : BATCH_CORRUPT;
}

static int32_t batch_checksum(Bytes batch)
{
    uint8_t *covered = (uint8_t *)batch.data + BATCH_AT_ATTRIBUTES;
    return (int32_t)~crc32_iscsi(covered, (int)(batch.size - BATCH_AT_ATTRIBUTES), ~0u);
}

static int32_t message_checksum(Bytes message)
{
    return (int32_t)crc32_gzip_refl(0, message.data + AT_MAGIC, message.size - AT_MAGIC);
}

bool message_checksum_matches(Bytes message)
{
    return load_int32(message.data + MESSAGE_AT_CHECKSUM) == message_checksum(message);
}

bool batch_checksum_matches(Bytes batch)
{
    if (batch.data[AT_MAGIC] == 2)
        return load_int32(batch.data + BATCH_AT_CHECKSUM) == batch_checksum(batch);
    return message_checksum_matches(batch);
}

void batch_seal(MutableBytes batch)
{
    if (batch.data[AT_MAGIC] == 2)
        store_int32(batch.data + BATCH_AT_CHECKSUM, batch_checksum(bytes_of(batch)));
    else
        store_int32(batch.data + MESSAGE_AT_CHECKSUM, message_checksum(bytes_of(batch)));
}
