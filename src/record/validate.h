/* validate.h - checks what a producer sent, and readies it for the log.
 *
 * The work is in two steps so that the costly one needs no lock: records_validate(), then records_assign_offsets()
 * under the log's lock.
 *
 * Ownership  Results borrow from the input, which may be patched in place, or from the arena.
 * Threads    Any.
 */
#pragma once

#include "protocol/errors.h"
#include "protocol/messages.h"
#include "record/batch.h"

typedef struct {
    int8_t magic; /* the format that the log stores */
    bool keeps_producer_codec;
    Codec codec; /* unless the producer's is kept */
    int gzip_level, lz4_level, zstd_level;
    bool allows_zstd;
    bool requires_keys; /* a compacted topic */
    bool uses_log_append_time;
    int64_t timestamp_before_max_ms, timestamp_after_max_ms;
    int32_t max_batch_bytes;
    int64_t now_ms;           /* the wall clock */
    bool is_from_coordinator; /* which alone writes markers */
} RecordRules;

/* Whole batches in the log's format, complete but for their offsets and leader epoch. Before Produce version 3 there
 * may be none: Kafka then appends nothing, and answers with no error and a base offset of -1. */
typedef struct {
    MutableBytes bytes;
    int64_t offset_count;
    int64_t log_append_time_ms; /* or -1 */
    int32_t max_batch_bytes;    /* still to be checked where assigning offsets recompresses */
    int level;                  /* of that compression */
    bool is_from_coordinator;   /* which writes in a producer's name, but not in its sequence */
} ValidRecords;

/* Why records were refused, in the terms of a Produce answer. */
typedef struct {
    Str message;
    ProduceRecordErrorArray records; /* at most MAX_RECORD_ERRORS */
    bool shows_log_start_offset;     /* whether the answer holds the log's start offset, or -1 */
} RecordRefusal;

enum { MAX_RECORD_ERRORS = 10000 };

/* The part of records_validate() that needs no topic, and that Kafka checks before it looks for the leader. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError records_check_produce_version(int produce_version, Bytes sent);

/* Why not even the size and format of the first entry can be believed, in Kafka's words. Null if they can. */
Str records_explain_framing(Bytes sent, Arena *arena);

/* `partition_name` appears only in messages. Sets `valid` on success and `refusal` otherwise. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError records_validate(const RecordRules *rules, int produce_version, const char *partition_name,
                            MutableBytes sent, Arena *arena, ValidRecords *valid, RecordRefusal *refusal);

/* Stamps the batches in place. Only compressed messages of format 0 must be rebuilt, in the arena, and may fail. */
G_GNUC_WARN_UNUSED_RESULT
KafkaError records_assign_offsets(ValidRecords *valid, int64_t first_offset, int32_t leader_epoch, Arena *arena);
