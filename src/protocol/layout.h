/* layout.h - what the encoder and the decoder share. Private to protocol/. */
#pragma once

#include "protocol/codec.h"

/* Every ARRAY_OF has this layout. */
typedef struct __attribute__((may_alias)) {
    void *items;
    size_t count;
    bool is_null;
} AnyArray;

static inline bool field_exists(const FieldSchema *field, int version)
{
    return version >= field->first_version && version <= field->last_version;
}

/* The size in memory of the field, or of one item if it is an array. */
static inline size_t field_item_size(const FieldSchema *field)
{
    static const uint8_t sizes[] = {
        [FIELD_BOOL] = 1,
        [FIELD_INT8] = 1,
        [FIELD_INT16] = 2,
        [FIELD_INT32] = 4,
        [FIELD_INT64] = 8,
        [FIELD_FLOAT64] = 8,
        [FIELD_UUID] = sizeof(Uuid),
        [FIELD_STRING] = sizeof(Str),
        [FIELD_BYTES] = sizeof(Bytes),
        [FIELD_RECORDS] = sizeof(Records),
    };
    return field->type == FIELD_STRUCT ? field->members->size : sizes[field->type];
}

static inline bool is_flexible(const RequestHeader *header)
{
    const ApiSchema *api = api_schema(header->api_key);
    return api && header->version >= api->first_flexible;
}

/* ControlledShutdown v0 predates the client id. */
static inline bool request_header_has_client_id(const RequestHeader *header)
{
    return header->api_key != API_CONTROLLED_SHUTDOWN || header->version != 0;
}

/* A client must be able to read an ApiVersions answer before it knows what the broker speaks. */
static inline bool response_header_has_tags(const RequestHeader *asked)
{
    return is_flexible(asked) && asked->api_key != API_API_VERSIONS;
}
