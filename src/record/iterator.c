#include "record/iterator.h"

#include "record/decompress.h"
#include "record/format.h"
#include "record/varint.h"

static bool stop(RecordIterator *iterator, RecordsStatus status)
{
    iterator->status = status;
    iterator->next = iterator->end;
    iterator->records_left = 0;
    return false;
}

static DecompressStatus decompress_in_fitting_slot(RecordIterator *iterator, Bytes payload, Bytes *plain)
{
    const BatchHeader *header = &iterator->header;
    iterator->decompressor = decompressor_acquire();
    DecompressStatus status = decompress(iterator->decompressor, header->codec, header->magic, payload, plain);
    if (status != DECOMPRESS_TOO_LARGE)
        return status;
    decompressor_release(iterator->decompressor);
    iterator->decompressor = decompressor_acquire_large();
    return decompress(iterator->decompressor, header->codec, header->magic, payload, plain);
}

__attribute__((noinline)) static bool decompress_payload(RecordIterator *iterator, Bytes payload)
{
    Bytes plain;
    switch (decompress_in_fitting_slot(iterator, payload, &plain)) {
    case DECOMPRESS_OK:
        break;
    case DECOMPRESS_CORRUPT:
        return stop(iterator, RECORDS_UNREADABLE);
    case DECOMPRESS_TOO_LARGE:
        return stop(iterator, RECORDS_TOO_LARGE);
    }
    iterator->next = plain.data;
    iterator->end = plain.data + plain.size;
    return true;
}

/* Format 2 */

static inline const uint8_t *read_field(const uint8_t *at, const uint8_t *end, Bytes *field)
{
    int32_t size;
    if (!(at = varint_read(at, end, &size)) || size > end - at)
        return NULL;
    *field = size < 0 ? (Bytes){0} : (Bytes){at, (size_t)size};
    return at + field->size;
}

static const uint8_t *skip_headers(const uint8_t *at, const uint8_t *end, int32_t count)
{
    for (Bytes key, value; count > 0; count--)
        if (!(at = read_field(at, end, &key)) || !key.data || !(at = read_field(at, end, &value)))
            return NULL;
    return at;
}

static inline bool read_record(RecordIterator *iterator, Record *record)
{
    int32_t size, offset_delta;
    int64_t timestamp_delta;
    const uint8_t *at = varint_read(iterator->next, iterator->end, &size);
    if (!at || size < 1 || size > iterator->end - at)
        return false;
    const uint8_t *end = iterator->next = at + size;
    at++; /* attributes, of which there are none yet */
    if (!(at = varlong_read(at, end, &timestamp_delta)) || !(at = varint_read(at, end, &offset_delta)) ||
        !(at = read_field(at, end, &record->key)) || !(at = read_field(at, end, &record->value)) ||
        !(at = varint_read(at, end, &record->header_count)))
        return false;
    record->offset = wrapping_add(iterator->base_offset, offset_delta);
    record->timestamp = iterator->header.has_log_append_time ? iterator->header.max_timestamp
                                                             : wrapping_add(iterator->base_timestamp, timestamp_delta);
    record->headers = (Bytes){at, (size_t)(end - at)};
    if (G_LIKELY(record->header_count == 0))
        return at == end;
    return record->header_count > 0 && skip_headers(at, end, record->header_count) == end;
}

static void open_batch(RecordIterator *iterator, const uint8_t *batch)
{
    iterator->next = batch + BATCH_HEADER_BYTES;
    iterator->base_offset = iterator->header.base_offset;
    iterator->base_timestamp = load_int64(batch + BATCH_AT_BASE_TIMESTAMP);
    iterator->records_left = load_int32(batch + BATCH_AT_RECORD_COUNT);
    if (iterator->records_left <= 0) /* Compaction can leave a batch without records. */
        stop(iterator, iterator->records_left == 0 ? RECORDS_OK : RECORDS_INVALID);
    else if (iterator->header.codec != CODEC_NONE)
        decompress_payload(iterator, (Bytes){iterator->next, (size_t)(iterator->end - iterator->next)});
}

/* Formats 0 and 1 */

static const uint8_t *read_message_field(const uint8_t *at, const uint8_t *end, Bytes *field)
{
    if (end - at < (ptrdiff_t)sizeof(int32_t))
        return NULL;
    int32_t size = load_int32(at);
    at += sizeof(int32_t);
    if (size > end - at)
        return NULL;
    *field = size < 0 ? (Bytes){0} : (Bytes){at, (size_t)size};
    return at + field->size;
}

static bool read_message(Bytes message, Record *record)
{
    bool has_timestamp = message.data[AT_MAGIC] != 0;
    const uint8_t *at = message.data + format_header_bytes(has_timestamp), *end = message.data + message.size;
    *record = (Record){
        .offset = load_int64(message.data + AT_OFFSET),
        .timestamp = has_timestamp ? load_int64(message.data + MESSAGE_AT_TIMESTAMP) : NO_TIMESTAMP,
    };
    return (at = read_message_field(at, end, &record->key)) && read_message_field(at, end, &record->value);
}

/* Counts the inner messages, ignoring a torn last one. Format 1 numbers them back from the wrapper's offset. */
static void survey_inner_messages(RecordIterator *iterator)
{
    int64_t last_offset = 0, wrapper_offset = iterator->header.last_offset;
    for (const uint8_t *at = iterator->next; iterator->end - at >= BATCH_PREFIX_BYTES; iterator->records_left++) {
        int64_t size = BATCH_PREFIX_BYTES + (int64_t)load_int32(at + AT_SIZE);
        if (size < SMALLEST_ENTRY_BYTES) {
            stop(iterator, RECORDS_CORRUPT);
            return;
        }
        if (size > iterator->end - at)
            break;
        last_offset = load_int64(at + AT_OFFSET);
        at += size;
    }
    /* Some producers leave the wrapper's offset at 0. */
    bool is_relative = iterator->header.magic == 1 && wrapper_offset != 0;
    if (iterator->records_left == 0 || (is_relative && wrapper_offset < last_offset))
        stop(iterator, RECORDS_INVALID);
    else if (is_relative)
        iterator->base_offset = wrapping_subtract(wrapper_offset, last_offset);
}

static void open_wrapper(RecordIterator *iterator, Bytes message)
{
    Record wrapper;
    if (iterator->header.codec == CODEC_ZSTD)
        stop(iterator, RECORDS_INVALID);
    else if (!read_message(message, &wrapper))
        stop(iterator, RECORDS_UNREADABLE);
    else if (!wrapper.value.data)
        stop(iterator, RECORDS_INVALID);
    else if (decompress_payload(iterator, wrapper.value))
        survey_inner_messages(iterator);
}

/* Not inlined, so that the path of format 2 stays small. */
__attribute__((noinline)) static bool next_message(RecordIterator *iterator, Record *record)
{
    Bytes message = {iterator->next, format_load_size(iterator->next)};
    iterator->message = message;
    iterator->next += message.size;
    if (iterator->header.codec != CODEC_NONE) {
        int codec = message.data[MESSAGE_AT_ATTRIBUTES] & ATTRIBUTE_CODEC;
        if (codec != CODEC_NONE)
            return stop(iterator, codec <= CODEC_ZSTD ? RECORDS_INVALID : RECORDS_UNREADABLE);
        /* A message of another format than its wrapper is for the caller to refuse. */
        if (message.data[AT_MAGIC] == iterator->header.magic && !message_checksum_matches(message))
            return stop(iterator, RECORDS_CORRUPT);
    }
    if (!read_message(message, record))
        return stop(iterator, RECORDS_UNREADABLE);
    record->offset = wrapping_add(record->offset, iterator->base_offset);
    if (iterator->header.has_log_append_time)
        record->timestamp = iterator->header.max_timestamp;
    return true;
}

RecordIterator record_iterator_open(Bytes batch)
{
    RecordIterator iterator = {
        .header = format_load_header(batch.data),
        .next = batch.data,
        .end = batch.data + batch.size,
    };
    if (iterator.header.magic == 2)
        open_batch(&iterator, batch.data);
    else if (iterator.header.codec != CODEC_NONE)
        open_wrapper(&iterator, batch);
    else
        iterator.records_left = 1;
    return iterator;
}

bool record_iterator_next(RecordIterator *iterator, Record *record)
{
    if (iterator->records_left == 0)
        return false;
    iterator->records_left--;
    if (G_UNLIKELY(iterator->header.magic != 2))
        return next_message(iterator, record);
    if (!read_record(iterator, record) || (iterator->records_left == 0 && iterator->next != iterator->end))
        return stop(iterator, RECORDS_INVALID);
    return true;
}

void record_iterator_close(RecordIterator *iterator)
{
    if (iterator->decompressor)
        decompressor_release(g_steal_pointer(&iterator->decompressor));
}
