/* inspect.h - holds each record of a produced batch to the topic's rules, and words the refusal as Kafka does. */
#pragma once

#include "record/validate.h"

typedef struct {
    /* Given. */
    const RecordRules *rules;
    const char *partition_name;
    Arena *arena;
    RecordRefusal *refusal;
    bool keeps_compressed_bytes; /* Kafka then describes a record differently */

    /* Found, in the latest batch. */
    int64_t max_timestamp;
    bool offsets_count_from_zero;

    /* Found, in all batches so far. */
    int64_t record_count;
    bool has_headers, has_negative_timestamp;
} Inspection;

/* `batch` is exactly one entry. Fills in the refusal's message and records where there is something to say. */
KafkaError inspect_records(Inspection *inspection, Bytes batch);
