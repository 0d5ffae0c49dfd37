/* codec.h - turns frames into the generated structs of protocol/messages.h, and back.
 *
 * A frame here is what follows the four-byte length.
 *
 * Ownership  A decoded message borrows its strings and records from the frame, and its arrays from the arena.
 * Threads    Any; there is no shared state.
 */
#pragma once

#include "base/buffer.h"
#include "protocol/messages.h"

/* Every array is checked against the bytes left before it is allocated. Structs are larger than their wire form, so
 * the arrays of one message are also limited to this much memory in all. */
#define MAX_DECODED_BYTES (64 * MIB)

typedef struct {
    int16_t api_key;
    int16_t version;
    int32_t correlation_id;
    Str client_id;
} RequestHeader;

typedef struct {
    const char *field; /* static text */
    const char *cause; /* static text that completes "<field> ..." */
} DecodeError;

/* A slice whose bytes belong at `position` of the encoded bytes. */
typedef struct {
    size_t position;
    const FileSlice *slice;
} Splice;

/* Encoded frames, each with its length, ready to be sent. Zeroed, it is empty. */
typedef struct {
    Buffer bytes;
    Buffer splices; /* of Splice, by position */
} Frames;

void frames_release(Frames *frames);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frames, frames_release)

/* NULL for a key that has no definition. */
const ApiSchema *api_schema(int16_t api_key);

/* Reads the header and moves `frame` past it. The key and version may be unknown: the caller checks. */
G_GNUC_WARN_UNUSED_RESULT
bool decode_request_header(MutableBytes *frame, RequestHeader *header, DecodeError *error);

/* These return a struct in the arena, or NULL. The header must name a known key and version. Like Kafka, they ignore
 * bytes after the end of the message, which some clients send. */
void *decode_request(const RequestHeader *header, MutableBytes body, Arena *arena, DecodeError *error);
void *decode_response(const RequestHeader *asked, MutableBytes frame, Arena *arena, DecodeError *error);

/* Each appends one frame. Fields that the version lacks are left out, and a string is cut at 32,767 bytes. */
void encode_request(Frames *frames, const RequestHeader *header, const void *request);
/* False, and nothing is appended, if the frame would be longer than its length can say. */
bool encode_response(Frames *frames, const RequestHeader *asked, const void *response);

/* The same for a format, such as ConsumerAssignment_format. `value` is the struct of that name. */
G_GNUC_WARN_UNUSED_RESULT
bool decode_format(const FormatSchema *format, Bytes bytes, Arena *arena, void *value, DecodeError *error);
void encode_format(Buffer *bytes, const FormatSchema *format, int16_t version, const void *value);
