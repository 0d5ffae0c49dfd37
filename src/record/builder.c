#include "record/builder.h"

#include "record/compress.h"
#include "record/format.h"
#include "record/varint.h"

BatchBuilder batch_builder_new(int8_t magic, Codec codec)
{
    BatchHeader header = {
        .magic = magic,
        .codec = codec,
        .max_timestamp = NO_TIMESTAMP,
        .leader_epoch = -1,
        .producer_id = NO_PRODUCER_ID,
        .producer_epoch = -1,
        .base_sequence = -1,
    };
    return (BatchBuilder){.header = header};
}

BatchBuilder batch_builder_like(const BatchHeader *original)
{
    return (BatchBuilder){.header = *original, .base_timestamp = NO_TIMESTAMP, .keeps_offsets = original->magic == 2};
}

void batch_builder_clear(BatchBuilder *builder)
{
    buffer_release(&builder->plain);
}

static int32_t length_of(Bytes field)
{
    return field.data ? (int32_t)field.size : -1;
}

static uint8_t *write_bytes(uint8_t *at, Bytes bytes)
{
    return bytes.size ? mempcpy(at, bytes.data, bytes.size) : at;
}

/* Fills in the size and the checksum of the entry that runs from `start` to the end of `output`. */
static void close_entry(Buffer *output, size_t start)
{
    MutableBytes entry = {output->data + start, output->size - start};
    store_int32(entry.data + AT_SIZE, (int32_t)(entry.size - BATCH_PREFIX_BYTES));
    batch_seal(entry);
}

/* Format 2 */

static void add_record(BatchBuilder *builder, const Record *record)
{
    int64_t timestamp_delta = wrapping_subtract(record->timestamp, builder->base_timestamp);
    int32_t offset_delta = (int32_t)wrapping_subtract(record->offset, builder->header.base_offset);
    size_t size = 1 + varint_size(timestamp_delta) + varint_size(offset_delta) + varint_size(length_of(record->key)) +
                  record->key.size + varint_size(length_of(record->value)) + record->value.size +
                  varint_size(record->header_count) + record->headers.size;

    uint8_t *at = varint_write(buffer_extend(&builder->plain, varint_size((int64_t)size) + size), (int64_t)size);
    *at++ = 0; /* attributes */
    at = varint_write(at, timestamp_delta);
    at = varint_write(at, offset_delta);
    at = write_bytes(varint_write(at, length_of(record->key)), record->key);
    at = write_bytes(varint_write(at, length_of(record->value)), record->value);
    write_bytes(varint_write(at, record->header_count), record->headers);
}

static void finish_batch(const BatchBuilder *builder, Buffer *output)
{
    const BatchHeader *header = &builder->header;
    Codec codec = builder->count ? header->codec : CODEC_NONE;
    int attributes = (int)codec | (header->has_log_append_time ? ATTRIBUTE_LOG_APPEND_TIME : 0) |
                     (header->is_transactional ? ATTRIBUTE_TRANSACTIONAL : 0) |
                     (header->is_control ? ATTRIBUTE_CONTROL : 0) |
                     (header->has_delete_horizon && builder->count ? ATTRIBUTE_DELETE_HORIZON : 0);
    size_t start = output->size;
    uint8_t *at = buffer_extend(output, BATCH_HEADER_BYTES);
    store_int64(at + AT_OFFSET, header->base_offset);
    store_int32(at + BATCH_AT_LEADER_EPOCH, header->leader_epoch);
    at[AT_MAGIC] = 2;
    store_int16(at + BATCH_AT_ATTRIBUTES, (int16_t)attributes);
    store_int32(at + BATCH_AT_LAST_OFFSET_DELTA, (int32_t)wrapping_subtract(header->last_offset, header->base_offset));
    store_int64(at + BATCH_AT_BASE_TIMESTAMP, builder->base_timestamp);
    store_int64(at + BATCH_AT_MAX_TIMESTAMP, header->max_timestamp);
    store_int64(at + BATCH_AT_PRODUCER_ID, header->producer_id);
    store_int16(at + BATCH_AT_PRODUCER_EPOCH, header->producer_epoch);
    store_int32(at + BATCH_AT_BASE_SEQUENCE, header->base_sequence);
    store_int32(at + BATCH_AT_RECORD_COUNT, builder->count);
    compress_into(output, codec, builder->level, header->magic, buffer_bytes(&builder->plain));
    close_entry(output, start);
}

/* Formats 0 and 1 */

static void open_message(Buffer *output, const BatchHeader *header, Codec codec, int64_t offset, int64_t timestamp)
{
    uint8_t *at = buffer_extend(output, format_header_bytes(header->magic));
    store_int64(at + AT_OFFSET, offset);
    at[AT_MAGIC] = (uint8_t)header->magic;
    at[MESSAGE_AT_ATTRIBUTES] = (uint8_t)codec;
    if (header->magic == 0)
        return;
    if (header->has_log_append_time)
        at[MESSAGE_AT_ATTRIBUTES] |= ATTRIBUTE_LOG_APPEND_TIME;
    store_int64(at + MESSAGE_AT_TIMESTAMP, header->has_log_append_time ? header->max_timestamp : timestamp);
}

static void add_message_field(Buffer *output, Bytes field)
{
    store_int32(buffer_extend(output, sizeof(int32_t)), length_of(field));
    buffer_append(output, field.data, field.size);
}

static void add_message(BatchBuilder *builder, const Record *record)
{
    const BatchHeader *header = &builder->header;
    bool is_relative = header->magic == 1 && header->codec != CODEC_NONE;
    int64_t offset = is_relative ? wrapping_subtract(record->offset, header->base_offset) : record->offset;
    size_t start = builder->plain.size;
    open_message(&builder->plain, header, CODEC_NONE, offset, record->timestamp);
    add_message_field(&builder->plain, record->key);
    add_message_field(&builder->plain, record->value);
    close_entry(&builder->plain, start);
}

static void finish_wrapper(const BatchBuilder *builder, Buffer *output)
{
    const BatchHeader *header = &builder->header;
    size_t start = output->size;
    open_message(output, header, header->codec, header->last_offset, header->max_timestamp);
    add_message_field(output, (Bytes){0});
    buffer_extend(output, sizeof(int32_t));
    size_t value_start = output->size;
    compress_into(output, header->codec, builder->level, header->magic, buffer_bytes(&builder->plain));
    store_int32(output->data + value_start - sizeof(int32_t), (int32_t)(output->size - value_start));
    close_entry(output, start);
}

void batch_builder_add(BatchBuilder *builder, const Record *record)
{
    BatchHeader *header = &builder->header;
    bool is_first = builder->count++ == 0;
    if (is_first)
        builder->base_timestamp = header->has_delete_horizon ? header->delete_horizon_ms : record->timestamp;
    if (!builder->keeps_offsets) {
        header->base_offset = is_first ? record->offset : header->base_offset;
        header->last_offset = record->offset;
    }
    if (!header->has_log_append_time)
        header->max_timestamp = MAX(is_first ? NO_TIMESTAMP : header->max_timestamp, record->timestamp);
    if (header->magic == 2)
        add_record(builder, record);
    else
        add_message(builder, record);
}

void batch_builder_finish(const BatchBuilder *builder, Buffer *output)
{
    if (builder->count == 0 && !builder->keeps_offsets)
        return;
    if (builder->header.magic == 2)
        finish_batch(builder, output);
    else if (builder->header.codec != CODEC_NONE)
        finish_wrapper(builder, output);
    else
        buffer_append(output, builder->plain.data, builder->plain.size);
}
