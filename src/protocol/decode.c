/* decode.c - reads untrusted bytes by a schema. After the first fault every read yields zero, so that the walk needs
 * a check only where it loops or allocates. */
#include "protocol/layout.h"

typedef struct {
    uint8_t *next;
    size_t left;
    int version;
    bool flexible;
    Arena *arena;
    size_t allowance;
    const char *field; /* being read */
    DecodeError *error;
} Decoder;

const ApiSchema *api_schema(int16_t api_key)
{
    return api_key >= 0 && api_key < API_KEY_LIMIT && api_schemas[api_key].name ? &api_schemas[api_key] : NULL;
}

static bool failed(const Decoder *in)
{
    return in->error->cause != NULL;
}

static void refuse(Decoder *in, const char *cause)
{
    if (!failed(in))
        *in->error = (DecodeError){in->field, cause};
    in->left = 0;
}

/* NULL if the frame is too short. */
static inline uint8_t *take(Decoder *in, size_t size)
{
    if (G_UNLIKELY(size > in->left)) {
        refuse(in, "runs past the end of the frame");
        return NULL;
    }
    uint8_t *taken = in->next;
    in->next += size;
    in->left -= size;
    return taken;
}

static inline const uint8_t *take_fixed(Decoder *in, size_t size)
{
    static const uint8_t zeroes[sizeof(Uuid)];
    const uint8_t *taken = take(in, size);
    return taken ? taken : zeroes;
}

static uint32_t take_varint(Decoder *in)
{
    uint32_t value = 0;
    for (int shift = 0; shift < 32; shift += 7) {
        uint8_t byte = *take_fixed(in, 1);
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    refuse(in, "has a varint of more than five bytes");
    return 0;
}

/* Negative for null. */
static inline int64_t take_length(Decoder *in, size_t classic_width, bool nullable)
{
    int64_t length = in->flexible         ? (int64_t)take_varint(in) - 1
                     : classic_width == 2 ? load_int16(take_fixed(in, 2))
                                          : load_int32(take_fixed(in, 4));
    if (length < 0 && !nullable)
        refuse(in, "is null, which this version does not allow");
    return length;
}

static inline MutableBytes take_sized(Decoder *in, size_t classic_width, bool nullable)
{
    int64_t length = take_length(in, classic_width, nullable);
    uint8_t *data = length < 0 ? NULL : take(in, length);
    return (MutableBytes){data, data ? length : 0};
}

static Str take_string(Decoder *in, bool nullable)
{
    MutableBytes text = take_sized(in, 2, nullable);
    if (text.size > INT16_MAX)
        refuse(in, "is longer than 32767 bytes");
    return (Str){(const char *)text.data, text.size};
}

static void take_struct(Decoder *in, const StructSchema *schema, uint8_t *value);

static inline void take_item(Decoder *in, const FieldSchema *field, bool nullable, void *value)
{
    switch ((FieldType)field->type) {
    case FIELD_BOOL:
        *(bool *)value = *take_fixed(in, 1) != 0;
        break;
    case FIELD_INT8:
        *(uint8_t *)value = *take_fixed(in, 1);
        break;
    case FIELD_INT16:
        *(int16_t *)value = load_int16(take_fixed(in, 2));
        break;
    case FIELD_INT32:
        *(int32_t *)value = load_int32(take_fixed(in, 4));
        break;
    case FIELD_INT64:
    case FIELD_FLOAT64:
        memcpy(value, &(int64_t){load_int64(take_fixed(in, 8))}, 8);
        break;
    case FIELD_UUID:
        memcpy(value, take_fixed(in, sizeof(Uuid)), sizeof(Uuid));
        break;
    case FIELD_STRING:
        *(Str *)value = take_string(in, nullable);
        break;
    case FIELD_BYTES:
        *(Bytes *)value = bytes_of(take_sized(in, 4, nullable));
        break;
    case FIELD_RECORDS: {
        MutableBytes bytes = take_sized(in, 4, nullable);
        *(Records *)value = (Records){.bytes = bytes, .is_null = !bytes.data};
        break;
    }
    case FIELD_STRUCT:
        take_struct(in, field->members, value);
        break;
    }
}

/* The fewest bytes that one item of the field can take on the wire. */
static size_t least_item_size(const Decoder *in, const FieldSchema *field)
{
    if (field->type < FIELD_STRING)
        return field_item_size(field);
    if (field->type != FIELD_STRUCT)
        return in->flexible ? 1 : 2;

    size_t size = in->flexible;
    const FieldSchema *members = field->members->fields;
    for (const FieldSchema *member = members; member < members + field->members->positional_count; member++)
        if (field_exists(member, in->version))
            size += member->is_array ? 1 : least_item_size(in, member);
    return MAX(size, 1);
}

static void take_array(Decoder *in, const FieldSchema *field, bool nullable, AnyArray *array)
{
    int64_t count = take_length(in, 4, nullable);
    *array = (AnyArray){.is_null = count < 0};
    if (count <= 0)
        return;

    size_t item_size = field_item_size(field);
    if (count > 1 && count * least_item_size(in, field) > in->left)
        refuse(in, "counts more items than the frame can hold");
    else if (count * item_size > in->allowance)
        refuse(in, "has too many items: a message may take 64 MiB once decoded");
    if (failed(in))
        return;

    in->allowance -= count * item_size;
    uint8_t *items = arena_alloc_raw(in->arena, count * item_size);
    *array = (AnyArray){items, count};
    for (int64_t i = 0; i < count && !failed(in); i++)
        take_item(in, field, false, items + i * item_size);
}

static inline void take_field(Decoder *in, const FieldSchema *field, uint8_t *owner)
{
    bool nullable = in->version >= field->first_nullable;
    in->field = field->name;
    if (field->is_array)
        take_array(in, field, nullable, (AnyArray *)(owner + field->offset));
    else
        take_item(in, field, nullable, owner + field->offset);
}

static const FieldSchema *find_tag(const StructSchema *schema, uint32_t tag)
{
    const FieldSchema *tagged = schema->fields + schema->positional_count;
    for (const FieldSchema *field = tagged; field < tagged + schema->tagged_count; field++)
        if (field->tag == tag)
            return field;
    return NULL;
}

/* `schema` is NULL for a header, which has no known tags. */
static void take_tagged_fields(Decoder *in, const StructSchema *schema, uint8_t *value)
{
    in->field = "a tagged field";
    for (uint32_t count = take_varint(in); count > 0 && !failed(in); count--) {
        uint32_t tag = take_varint(in);
        uint32_t size = take_varint(in);
        const FieldSchema *field = schema ? find_tag(schema, tag) : NULL;
        if (!field)
            take(in, size);
        else if (field_exists(field, in->version))
            take_field(in, field, value);
        else
            refuse(in, "has a tag that this version does not allow");
    }
}

static void take_struct(Decoder *in, const StructSchema *schema, uint8_t *value)
{
    memcpy(value, schema->defaults, schema->size);
    for (const FieldSchema *field = schema->fields; field < schema->fields + schema->positional_count; field++)
        if (field_exists(field, in->version))
            take_field(in, field, value);
    if (in->flexible)
        take_tagged_fields(in, schema, value);
}

static Decoder start(MutableBytes bytes, Arena *arena, DecodeError *error)
{
    *error = (DecodeError){0};
    return (Decoder){.next = bytes.data,
                     .left = bytes.size,
                     .arena = arena,
                     .allowance = MAX_DECODED_BYTES,
                     .field = "the header",
                     .error = error};
}

bool decode_request_header(MutableBytes *frame, RequestHeader *header, DecodeError *error)
{
    Decoder in = start(*frame, NULL, error);
    const uint8_t *fixed = take_fixed(&in, 8);
    *header = (RequestHeader){load_int16(fixed), load_int16(fixed + 2), load_int32(fixed + 4)};
    if (request_header_has_client_id(header))
        header->client_id = take_string(&in, true); /* in the classic form, even in a flexible version */
    if (is_flexible(header))
        take_tagged_fields(&in, NULL, NULL);
    *frame = (MutableBytes){in.next, in.left};
    return !failed(&in);
}

static void *take_message(Decoder *in, const RequestHeader *header, const StructSchema *schema)
{
    in->version = header->version;
    in->flexible = is_flexible(header);
    void *message = arena_alloc_raw(in->arena, schema->size);
    take_struct(in, schema, message);
    return failed(in) ? NULL : message;
}

void *decode_request(const RequestHeader *header, MutableBytes body, Arena *arena, DecodeError *error)
{
    Decoder in = start(body, arena, error);
    return take_message(&in, header, api_schemas[header->api_key].request);
}

void *decode_response(const RequestHeader *asked, MutableBytes frame, Arena *arena, DecodeError *error)
{
    Decoder in = start(frame, arena, error);
    if (load_int32(take_fixed(&in, 4)) != asked->correlation_id)
        refuse(&in, "has the correlation id of another request");
    if (response_header_has_tags(asked))
        take_tagged_fields(&in, NULL, NULL);
    return take_message(&in, asked, api_schemas[asked->api_key].response);
}

bool decode_format(const FormatSchema *format, Bytes bytes, Arena *arena, void *value, DecodeError *error)
{
    /* Only fields of type records are ever written through, and no format has one. */
    Decoder in = start((MutableBytes){(uint8_t *)bytes.data, bytes.size}, arena, error);
    in.field = "the version";
    in.version = load_int16(take_fixed(&in, 2));
    in.flexible = in.version >= format->first_flexible;
    if (in.version < format->first_version || in.version > format->last_version)
        refuse(&in, "is unknown");
    take_struct(&in, format->fields, value);
    return !failed(&in);
}
