/* echo.c - puts the codec on a pipe, for test_codec.py. Echo.java does the same with Kafka's.
 *
 * A line in is "request" or "response", the API's key, the version and a frame in hex. A line out is JSON: the decoded
 * fields and the frame encoded again, or null if the frame is refused.
 */
#include <jansson.h>
#include <stdio.h>

#include "base/invariant.h"
#include "protocol/layout.h"

enum { CORRELATION_ID = 7 };

static json_t *show_hex(Bytes bytes)
{
    g_autoptr(GString) hex = g_string_new(NULL);
    for (size_t i = 0; i < bytes.size; i++)
        g_string_append_printf(hex, "%02x", bytes.data[i]);
    return json_string(hex->str);
}

static json_t *show_struct(const StructSchema *schema, const uint8_t *value);

static json_t *show_item(const FieldSchema *field, const void *value)
{
    const Str *text = value;
    const Bytes *bytes = value;
    const Records *records = value;
    switch ((FieldType)field->type) {
    case FIELD_BOOL:
        return json_boolean(*(const bool *)value);
    case FIELD_INT8:
        return json_integer(*(const int8_t *)value);
    case FIELD_INT16:
        return json_integer(*(const int16_t *)value);
    case FIELD_INT32:
        return json_integer(*(const int32_t *)value);
    case FIELD_INT64:
        return json_integer(*(const int64_t *)value);
    case FIELD_FLOAT64:
        return json_real(*(const double *)value);
    case FIELD_UUID:
        return show_hex((Bytes){value, sizeof(Uuid)});
    case FIELD_STRING:
        return text->data ? json_stringn(text->data, text->size) : json_null();
    case FIELD_BYTES:
        return bytes->data ? show_hex(*bytes) : json_null();
    case FIELD_RECORDS:
        return records->is_null ? json_null() : show_hex(bytes_of(records->bytes));
    case FIELD_STRUCT:
        return show_struct(field->members, value);
    }
    g_assert_not_reached();
}

static json_t *show_array(const FieldSchema *field, const AnyArray *array)
{
    json_t *items = array->is_null ? json_null() : json_array();
    for (size_t i = 0; i < array->count; i++)
        json_array_append_new(items, show_item(field, (const uint8_t *)array->items + i * field_item_size(field)));
    return items;
}

static json_t *show_struct(const StructSchema *schema, const uint8_t *value)
{
    json_t *members = json_object();
    for (int i = 0; i < schema->positional_count + schema->tagged_count; i++) {
        const FieldSchema *field = &schema->fields[i];
        const void *member = value + field->offset;
        json_object_set_new(members, field->name,
                            field->is_array ? show_array(field, member) : show_item(field, member));
    }
    return members;
}

static MutableBytes read_hex(Arena *arena, const char *hex)
{
    size_t size = strlen(hex) / 2;
    uint8_t *data = arena_alloc_raw(arena, size);
    for (size_t i = 0; i < size; i++)
        data[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 | g_ascii_xdigit_value(hex[2 * i + 1]);
    return (MutableBytes){data, size};
}

static json_t *echo(bool is_request, RequestHeader header, const char *hex)
{
    g_auto(Arena) arena = {0};
    const ApiSchema *api = api_schema(header.api_key);
    INVARIANT(api);
    MutableBytes frame = read_hex(&arena, hex);
    DecodeError error;
    const void *message = NULL;
    if (!is_request)
        message = decode_response(&header, frame, &arena, &error);
    else if (decode_request_header(&frame, &header, &error))
        message = decode_request(&header, frame, &arena, &error);
    if (!message)
        return json_null();

    g_auto(Frames) frames = {0};
    if (is_request)
        encode_request(&frames, &header, message);
    else
        encode_response(&frames, &header, message);
    return json_pack("{si so so}", "newest", api->last_version, "fields",
                     show_struct(is_request ? api->request : api->response, message), "frame",
                     show_hex((Bytes){frames.bytes.data, frames.bytes.size}));
}

int main(void)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", 4);
        RequestHeader header = {(int16_t)strtol(words[1], NULL, 10), (int16_t)strtol(words[2], NULL, 10),
                                CORRELATION_ID};
        json_t *shown = echo(g_str_equal(words[0], "request"), header, words[3]);
        json_dumpf(shown, stdout, JSON_COMPACT | JSON_ENCODE_ANY);
        putchar('\n');
        json_decref(shown);
    }
    return 0;
}
