/* stored_record.h - a record of __consumer_offsets or __transaction_state, decoded for people to read.
 *
 * Ownership  A StoredRecord borrows from the record's bytes and from the arena. JSON values are new references.
 */
#pragma once

#include <jansson.h>

#include "protocol/codec.h"

typedef enum { STORED_UNKNOWN, STORED_OFFSET, STORED_GROUP, STORED_TRANSACTION } StoredKind;

typedef struct {
    const FormatSchema *format;
    int16_t version;
    const void *fields; /* the format's generated struct; NULL for a tombstone's value, and in an unknown record */
} StoredPart;

typedef struct {
    StoredKind kind; /* the key's version tells it */
    StoredPart key, value;
} StoredRecord;

typedef enum { OF_OFFSETS_TOPIC, OF_TRANSACTIONS_TOPIC } StoredTopic;

/* Fails, with ERROR_MALFORMED, if there is no key, or if a record of a known kind does not decode. */
bool stored_record_decode(StoredTopic topic, Bytes key, Bytes value, Arena *arena, StoredRecord *record,
                          GError **error);

/* The fields of the part's version, under the names and in the encodings of Kafka's tools. */
json_t *stored_part_json(StoredPart part);

/* Such as "Ongoing". */
const char *stored_transaction_state(const TransactionLogValue *value);
/* "orders-0<separator>orders-1", in the arena. */
const char *stored_transaction_partitions(const TransactionLogValue *value, const char *separator, Arena *arena);

/* On one line, in the arena. Takes the reference. */
Str json_compact(json_t *value, Arena *arena);
