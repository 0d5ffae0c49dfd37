/* records.h - groups and offsets as the records of __consumer_offsets, in Kafka's formats.
 *
 * Threads  One at a time.
 */
#pragma once

#include "group/group.h"
#include "record/builder.h"

/* What the inter-broker version and the topic's settings select. */
typedef struct {
    int16_t offset_value_version, group_value_version;
    int8_t magic;
    Codec codec;
} RecordFormat;

/* Collects the records of one batch. */
typedef struct {
    RecordFormat format;
    int64_t timestamp;
    BatchBuilder batch;
    Buffer scratch;
} RecordWriter;

RecordWriter record_writer_new(RecordFormat format, int64_t timestamp);
void record_writer_clear(RecordWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordWriter, record_writer_clear)

/* NULL for `value`, or false for `exists`, writes a tombstone. */
void write_offset_record(RecordWriter *writer, Str group_id, TopicPartition name, const OffsetCommitValue *value);
void write_group_record(RecordWriter *writer, const Group *group, bool exists, Arena *arena);

/* Replaces the group's generation and members, but not its offsets; NULL leaves it as if it had never had any.
 * Returns what is wrong with a value that no coordinator could have written, and then changes nothing. */
const char *group_restore(Group *group, const GroupMetadataValue *stored);
