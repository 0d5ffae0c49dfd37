/* builder.h - writes records as a batch of format 2, a compressed message, or a run of plain messages.
 *
 *     g_auto(BatchBuilder) builder = batch_builder_new(2, CODEC_LZ4);
 *     builder.header.producer_id = 7;
 *     batch_builder_add(&builder, &(Record){.offset = 40, .timestamp = now, .value = value});
 *     batch_builder_finish(&builder, &output);
 *
 * Ownership  Records are copied.
 * Threads    One at a time.
 */
#pragma once

#include "base/buffer.h"
#include "record/iterator.h"

typedef struct {
    /* Before the first record, the caller may set the leader epoch, the producer's fields and the flags; with
     * `has_log_append_time`, `max_timestamp` is that time. The offsets follow from the records. */
    BatchHeader header;
    int level; /* of compression; 0 is the codec's default */

    /* The rest is read-only. */
    Buffer plain; /* the records so far, before compression */
    int32_t count;
    int64_t base_timestamp;
    bool keeps_offsets;
} BatchBuilder;

/* zstd needs format 2. */
BatchBuilder batch_builder_new(int8_t magic, Codec codec);

/* For what compaction leaves of an entry. A batch keeps its range of offsets, which its producer's sequences and
 * every consumer's next fetch rest on, and is written even if it has no records. */
BatchBuilder batch_builder_like(const BatchHeader *original);

/* Offsets rise, and may have gaps. What the format has no place for is dropped. */
void batch_builder_add(BatchBuilder *builder, const Record *record);

/* Appends the result to `output`: nothing, if there are no records. */
void batch_builder_finish(const BatchBuilder *builder, Buffer *output);

void batch_builder_clear(BatchBuilder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BatchBuilder, batch_builder_clear)
