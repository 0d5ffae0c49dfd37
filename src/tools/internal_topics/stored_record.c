#include "tools/internal_topics/stored_record.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/invariant.h"
#include "protocol/layout.h"
#include "tools/json_output.h"
#include "txn/state_names.h"

static const struct {
    StoredTopic topic;
    StoredKind kind;
    const FormatSchema *key, *value;
} kinds[] = {
    {OF_OFFSETS_TOPIC, STORED_OFFSET, &OffsetCommitKey_format, &OffsetCommitValue_format},
    {OF_OFFSETS_TOPIC, STORED_GROUP, &GroupMetadataKey_format, &GroupMetadataValue_format},
    {OF_TRANSACTIONS_TOPIC, STORED_TRANSACTION, &TransactionLogKey_format, &TransactionLogValue_format},
};

static bool decode_part(const FormatSchema *format, const char *name, Bytes bytes, Arena *arena, StoredPart *part,
                        GError **error)
{
    DecodeError fault;
    void *fields = arena_alloc(arena, format->fields->size);
    if (!decode_format(format, bytes, arena, fields, &fault))
        return fail(error, ERROR_MALFORMED, CAUSE("In its %s, %s %s", name, fault.field, fault.cause), NO_REMEDY);
    *part = (StoredPart){format, load_int16(bytes.data), fields};
    return true;
}

bool stored_record_decode(StoredTopic topic, Bytes key, Bytes value, Arena *arena, StoredRecord *record, GError **error)
{
    if (key.size < sizeof record->key.version)
        return fail(error, ERROR_MALFORMED, CAUSE("Its key is %s", key.data ? "too short" : "missing"), NO_REMEDY);
    int16_t version = load_int16(key.data);
    *record = (StoredRecord){STORED_UNKNOWN, .key.version = version};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].topic != topic || version < kinds[i].key->first_version || version > kinds[i].key->last_version)
            continue;
        record->kind = kinds[i].kind;
        return decode_part(kinds[i].key, "key", key, arena, &record->key, error) &&
               (!value.data || decode_part(kinds[i].value, "value", value, arena, &record->value, error));
    }
    return true;
}

/* For g_free(). */
static char *camel_case(const char *snake_case)
{
    GString *name = g_string_new(NULL);
    for (const char *at = snake_case; *at; at++)
        g_string_append_c(name, *at == '_' ? g_ascii_toupper(*++at) : *at);
    return g_string_free(name, false);
}

static json_t *bytes_json(Bytes bytes)
{
    g_autofree char *base64 = bytes.data ? g_base64_encode(bytes.data, bytes.size) : NULL;
    return json_of_text(str_of(base64));
}

static json_t *struct_json(const StructSchema *schema, int16_t version, const uint8_t *fields);

static json_t *item_json(const FieldSchema *field, int16_t version, const void *item)
{
    switch (field->type) {
    case FIELD_INT8:
        return json_integer(*(const int8_t *)item);
    case FIELD_INT16:
        return json_integer(*(const int16_t *)item);
    case FIELD_INT32:
        return json_integer(*(const int32_t *)item);
    case FIELD_INT64:
        return json_integer(*(const int64_t *)item);
    case FIELD_STRING:
        return json_of_text(*(const Str *)item);
    case FIELD_BYTES:
        return bytes_json(*(const Bytes *)item);
    case FIELD_STRUCT:
        return struct_json(field->members, version, item);
    default:
        UNREACHABLE(); /* no stored format has the other types */
    }
}

static json_t *array_json(const FieldSchema *field, int16_t version, const AnyArray *array)
{
    json_t *items = array->is_null ? json_null() : json_array();
    for (size_t i = 0; i < array->count; i++)
        json_array_append_new(items, item_json(field, version, (uint8_t *)array->items + i * field_item_size(field)));
    return items;
}

static json_t *struct_json(const StructSchema *schema, int16_t version, const uint8_t *fields)
{
    json_t *object = json_object();
    for (const FieldSchema *field = schema->fields; field < schema->fields + schema->positional_count; field++) {
        if (!field_exists(field, version))
            continue;
        g_autofree char *name = camel_case(field->name);
        const void *place = fields + field->offset;
        json_object_set_new(object, name,
                            field->is_array ? array_json(field, version, place) : item_json(field, version, place));
    }
    return object;
}

json_t *stored_part_json(StoredPart part)
{
    return struct_json(part.format->fields, part.version, part.fields);
}

const char *stored_transaction_state(const TransactionLogValue *value)
{
    uint8_t state = (uint8_t)value->transaction_status;
    return state < G_N_ELEMENTS(TXN_STATE_NAMES) ? TXN_STATE_NAMES[state] : "Unknown";
}

const char *stored_transaction_partitions(const TransactionLogValue *value, const char *separator, Arena *arena)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (topic, value->transaction_partitions)
        FOR_EACH (partition, topic->partition_ids)
            g_string_append_printf(names, "%s%.*s-%d", names->len ? separator : "", STR_ARGS(topic->topic), *partition);
    return arena_cstr(arena, str_of(names->str));
}

Str json_compact(json_t *value, Arena *arena)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
    arena_defer(arena, free, text);
    return str_of(text);
}
