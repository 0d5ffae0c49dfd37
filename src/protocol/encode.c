/* encode.c - writes a struct by its schema. */
#include "base/invariant.h"
#include "protocol/layout.h"

enum { NULL_LENGTH = -1 };

typedef struct {
    Buffer *bytes;
    Buffer *splices;
    size_t spliced_bytes;
    int version;
    bool flexible;
} Encoder;

void frames_release(Frames *frames)
{
    buffer_release(&frames->bytes);
    buffer_release(&frames->splices);
}

static void put_varint(Encoder *out, uint32_t value)
{
    for (; value >= 0x80; value >>= 7)
        *buffer_extend(out->bytes, 1) = (value & 0x7f) | 0x80;
    *buffer_extend(out->bytes, 1) = value;
}

static inline void put_length(Encoder *out, size_t classic_width, int64_t length)
{
    INVARIANT(length < INT32_MAX);
    if (out->flexible)
        put_varint(out, length + 1);
    else if (classic_width == 2)
        store_int16(buffer_extend(out->bytes, 2), (int16_t)length);
    else
        store_int32(buffer_extend(out->bytes, 4), (int32_t)length);
}

static void put_sized(Encoder *out, size_t classic_width, const void *data, size_t size, bool is_null)
{
    put_length(out, classic_width, is_null ? NULL_LENGTH : (int64_t)size);
    buffer_append(out->bytes, data, size);
}

static void put_string(Encoder *out, Str text, bool nullable)
{
    put_sized(out, 2, text.data, MIN(text.size, INT16_MAX), nullable && !text.data);
}

static void put_records(Encoder *out, const Records *records, bool nullable)
{
    if (!records->slice) {
        put_sized(out, 4, records->bytes.data, records->bytes.size, nullable && records->is_null);
        return;
    }
    put_length(out, 4, (int64_t)records->slice->size);
    buffer_append(out->splices, &(Splice){out->bytes->size, records->slice}, sizeof(Splice));
    out->spliced_bytes += records->slice->size;
}

static void put_struct(Encoder *out, const StructSchema *schema, const uint8_t *value);

static inline void put_item(Encoder *out, const FieldSchema *field, bool nullable, const void *value)
{
    switch ((FieldType)field->type) {
    case FIELD_BOOL:
    case FIELD_INT8:
        *buffer_extend(out->bytes, 1) = *(const uint8_t *)value;
        break;
    case FIELD_INT16:
        store_int16(buffer_extend(out->bytes, 2), *(const int16_t *)value);
        break;
    case FIELD_INT32:
        store_int32(buffer_extend(out->bytes, 4), *(const int32_t *)value);
        break;
    case FIELD_INT64:
    case FIELD_FLOAT64: {
        int64_t bits;
        memcpy(&bits, value, sizeof bits);
        store_int64(buffer_extend(out->bytes, 8), bits);
        break;
    }
    case FIELD_UUID:
        buffer_append(out->bytes, value, sizeof(Uuid));
        break;
    case FIELD_STRING:
        put_string(out, *(const Str *)value, nullable);
        break;
    case FIELD_BYTES: {
        const Bytes *bytes = value;
        put_sized(out, 4, bytes->data, bytes->size, nullable && !bytes->data);
        break;
    }
    case FIELD_RECORDS:
        put_records(out, value, nullable);
        break;
    case FIELD_STRUCT:
        put_struct(out, field->members, value);
        break;
    }
}

static inline void put_field(Encoder *out, const FieldSchema *field, const uint8_t *owner)
{
    bool nullable = out->version >= field->first_nullable;
    if (!field->is_array) {
        put_item(out, field, nullable, owner + field->offset);
        return;
    }
    const AnyArray *array = (const AnyArray *)(owner + field->offset);
    put_length(out, 4, nullable && array->is_null ? NULL_LENGTH : (int64_t)array->count);
    size_t item_size = field_item_size(field);
    for (size_t i = 0; i < array->count; i++)
        put_item(out, field, false, (const uint8_t *)array->items + i * item_size);
}

static bool has_default_value(const FieldSchema *field, const uint8_t *owner, const uint8_t *owner_defaults)
{
    const void *value = owner + field->offset;
    const void *standard = owner_defaults + field->offset;
    if (field->is_array)
        return ((const AnyArray *)value)->count == 0;
    if (field->type != FIELD_STRUCT)
        return memcmp(value, standard, field_item_size(field)) == 0;

    const StructSchema *schema = field->members;
    for (int i = 0; i < schema->positional_count + schema->tagged_count; i++)
        if (!has_default_value(&schema->fields[i], value, standard))
            return false;
    return true;
}

static bool is_worth_tagging(const Encoder *out, const StructSchema *schema, const FieldSchema *field,
                             const uint8_t *value)
{
    return field_exists(field, out->version) && !has_default_value(field, value, schema->defaults);
}

static void put_tagged_fields(Encoder *out, const StructSchema *schema, const uint8_t *value)
{
    const FieldSchema *tagged = schema->fields + schema->positional_count;
    uint32_t count = 0;
    for (int i = 0; i < schema->tagged_count; i++)
        count += is_worth_tagging(out, schema, &tagged[i], value);
    put_varint(out, count);

    for (int i = 0; count > 0 && i < schema->tagged_count; i++) {
        if (!is_worth_tagging(out, schema, &tagged[i], value))
            continue;
        /* The size comes first and its own width varies, so the value is encoded aside. */
        g_auto(Buffer) aside = {0};
        put_field(&(Encoder){.bytes = &aside, .version = out->version, .flexible = true}, &tagged[i], value);
        put_varint(out, tagged[i].tag);
        put_varint(out, aside.size);
        buffer_append(out->bytes, aside.data, aside.size);
    }
}

static void put_struct(Encoder *out, const StructSchema *schema, const uint8_t *value)
{
    for (const FieldSchema *field = schema->fields; field < schema->fields + schema->positional_count; field++)
        if (field_exists(field, out->version))
            put_field(out, field, value);
    if (out->flexible)
        put_tagged_fields(out, schema, value);
}

/* The frame's length goes in the four bytes that were left for it at `start`. */
static bool finish_frame(Encoder *out, size_t start, const RequestHeader *header, const StructSchema *schema,
                         const void *message)
{
    out->version = header->version;
    out->flexible = is_flexible(header);
    put_struct(out, schema, message);

    size_t size = out->bytes->size - start - 4 + out->spliced_bytes;
    store_int32(out->bytes->data + start, (int32_t)size);
    return size <= INT32_MAX;
}

void encode_request(Frames *frames, const RequestHeader *header, const void *request)
{
    Encoder out = {&frames->bytes, &frames->splices};
    size_t start = out.bytes->size;
    uint8_t *fixed = buffer_extend(out.bytes, 12);
    store_int16(fixed + 4, header->api_key);
    store_int16(fixed + 6, header->version);
    store_int32(fixed + 8, header->correlation_id);
    if (request_header_has_client_id(header))
        put_string(&out, header->client_id, true);
    if (is_flexible(header))
        put_varint(&out, 0);
    bool fits = finish_frame(&out, start, header, api_schemas[header->api_key].request, request);
    INVARIANT(fits);
}

bool encode_response(Frames *frames, const RequestHeader *asked, const void *response)
{
    Encoder out = {&frames->bytes, &frames->splices};
    size_t start = out.bytes->size, first_splice = frames->splices.size;
    store_int32(buffer_extend(out.bytes, 8) + 4, asked->correlation_id);
    if (response_header_has_tags(asked))
        put_varint(&out, 0);
    if (finish_frame(&out, start, asked, api_schemas[asked->api_key].response, response))
        return true;
    frames->bytes.size = start;
    frames->splices.size = first_splice;
    return false;
}

void encode_format(Buffer *bytes, const FormatSchema *format, int16_t version, const void *value)
{
    store_int16(buffer_extend(bytes, 2), version);
    Encoder out = {.bytes = bytes, .version = version, .flexible = version >= format->first_flexible};
    put_struct(&out, format->fields, value);
}
