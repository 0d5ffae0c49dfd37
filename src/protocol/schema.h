/* schema.h - how generated code describes a message to the codec. Handlers need only Records and WITH_DEFAULTS. */
#pragma once

#include "base/arena.h"
#include "base/file_slice.h"
#include "base/uuid.h"

/* A generated struct with the protocol's defaults, which are often -1, and then the given fields:
 * WITH_DEFAULTS(ListOffsetsPartitionResult, .partition_index = 3). */
#define WITH_DEFAULTS(Type, ...) ((Type){Type##_DEFAULTS __VA_ARGS__})

/* Record batches: in memory, or, in a message being sent, still in a file. Zeroed, it is sent as empty and not as
 * null, which several clients cannot parse. */
typedef struct {
    MutableBytes bytes; /* once decoded, these lie in the frame, so offsets can be stamped without a copy */
    const FileSlice *slice;
    bool is_null;
} Records;

typedef enum {
    FIELD_BOOL,
    FIELD_INT8,
    FIELD_INT16,
    FIELD_INT32,
    FIELD_INT64,
    FIELD_FLOAT64,
    FIELD_UUID,
    FIELD_STRING,
    FIELD_BYTES,
    FIELD_RECORDS,
    FIELD_STRUCT,
} FieldType;

typedef struct {
    const char *name;
    const struct StructSchema *members; /* for FIELD_STRUCT */
    uint16_t offset;
    uint8_t type; /* FieldType; of the items, for an array */
    bool is_array;
    int8_t first_version, last_version, first_nullable;
    uint8_t tag;
} FieldSchema;

typedef struct StructSchema {
    size_t size;
    const void *defaults;
    const FieldSchema *fields; /* the positional ones, then the tagged ones by tag */
    uint8_t positional_count, tagged_count;
} StructSchema;

typedef struct {
    const char *name; /* NULL for a key that is not defined */
    int16_t key;
    int16_t last_version; /* every API starts at version 0 */
    int16_t first_flexible;
    const StructSchema *request, *response;
} ApiSchema;

/* A struct that is stored or embedded rather than sent: an int16 version, then its fields. */
typedef struct {
    int16_t first_version, last_version, first_flexible;
    const StructSchema *fields;
} FormatSchema;
