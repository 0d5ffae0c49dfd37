#include "record/batch.h"

#include <isa-l/crc.h>

#include "record/format.h"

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
