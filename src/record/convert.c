#include "record/convert.h"

#include "record/builder.h"
#include "record/decompress.h"

static KafkaError rewrite(Bytes batch, const BatchHeader *header, int8_t magic, int64_t first_offset, Buffer *output)
{
    /* New checksums must not vouch for damaged bytes. */
    if (!batch_checksum_matches(batch))
        return KAFKA_CORRUPT_MESSAGE;
    g_auto(BatchBuilder) builder = batch_builder_new(magic, header->codec);
    if (header->has_log_append_time) {
        builder.header.has_log_append_time = true;
        builder.header.max_timestamp = header->max_timestamp;
    }
    g_auto(RecordIterator) records = record_iterator_open(batch);
    for (Record record; record_iterator_next(&records, &record);) {
        /* Old consumers skip what lies before their position only inside a compressed message. */
        if (header->codec != CODEC_NONE || record.offset >= first_offset)
            batch_builder_add(&builder, &record);
        if (builder.plain.size > MAX_DECOMPRESSED_BYTES)
            return KAFKA_MESSAGE_TOO_LARGE;
    }
    if (records.status != RECORDS_OK)
        return records.status == RECORDS_TOO_LARGE ? KAFKA_MESSAGE_TOO_LARGE : KAFKA_CORRUPT_MESSAGE;
    batch_builder_finish(&builder, output);
    return KAFKA_NONE;
}

static KafkaError convert_one(Bytes batch, const BatchHeader *header, int8_t magic, int64_t first_offset,
                              Buffer *output)
{
    if (header->magic <= magic) {
        buffer_append(output, batch.data, batch.size);
        return KAFKA_NONE;
    }
    if (header->is_control)
        return KAFKA_NONE;
    if (header->codec == CODEC_ZSTD)
        return KAFKA_UNSUPPORTED_COMPRESSION_TYPE;
    return rewrite(batch, header, magic, first_offset, output);
}

KafkaError records_convert_down(Bytes stored, int8_t magic, int64_t first_offset, size_t max_bytes, Arena *arena,
                                MutableBytes *converted)
{
    g_auto(Buffer) output = {0};
    KafkaError error = KAFKA_NONE;
    while (!error && (output.size == 0 || output.size < max_bytes)) {
        BatchHeader header;
        BatchStatus status = batch_read_header(stored, &header);
        if (status == BATCH_CORRUPT)
            error = KAFKA_CORRUPT_MESSAGE;
        if (status != BATCH_OK || header.size > stored.size)
            break;
        size_t size_before = output.size;
        error = convert_one((Bytes){stored.data, header.size}, &header, magic, first_offset, &output);
        if (size_before > 0 && output.size > max_bytes) {
            output.size = size_before;
            break;
        }
        stored = (Bytes){stored.data + header.size, stored.size - header.size};
    }
    /* The consumer gets what comes before a bad batch now, and the error with its next fetch. */
    *converted = (MutableBytes){arena_copy(arena, output.data, output.size), output.size};
    return output.size > 0 ? KAFKA_NONE : error;
}
