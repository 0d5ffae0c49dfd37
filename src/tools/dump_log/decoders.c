#include "tools/dump_log/decoders.h"

#include <inttypes.h>

#include "base/error.h"
#include "tools/internal_topics/stored_record.h"
#include "tools/json_output.h"

#define TOMBSTONE "<DELETE>"

enum { REPLACEMENT_CHARACTER = 0xfffd };

bool decoder_find_width(const char *class_name, size_t *width, GError **error)
{
    static const struct {
        const char *name;
        size_t width;
    } classes[] = {
        {"org.apache.kafka.tools.api.StringDecoder", 0},
        {"org.apache.kafka.tools.api.IntegerDecoder", sizeof(int32_t)},
        {"org.apache.kafka.tools.api.LongDecoder", sizeof(int64_t)},
        {"kafka.serializer.StringDecoder", 0},
        {"kafka.serializer.IntegerDecoder", sizeof(int32_t)},
        {"kafka.serializer.LongDecoder", sizeof(int64_t)},
        {"", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (g_str_equal(classes[i].name, class_name ?: "")) {
            *width = classes[i].width;
            return true;
        }
    }
    return fail(error, ERROR_CONFIG, CAUSE("Cannot load the Java class %s", class_name),
                REMEDY("Use StringDecoder, IntegerDecoder or LongDecoder, of org.apache.kafka.tools.api."));
}

/* Unlike json_of_text(), this keeps NULs. */
static json_t *text_json(Bytes bytes)
{
    g_autoptr(GString) text = g_string_sized_new(bytes.size);
    for (const char *at = (const char *)bytes.data, *end = at + bytes.size, *stop; at < end; at = stop + 1) {
        bool is_valid = g_utf8_validate_len(at, (size_t)(end - at), &stop);
        g_string_append_len(text, at, stop - at);
        if (is_valid)
            break;
        g_string_append_unichar(text, *stop ? REPLACEMENT_CHARACTER : 0);
    }
    return json_stringn_nocheck(text->str, text->len);
}

static json_t *plain_json(Bytes bytes, size_t width)
{
    if (!bytes.data)
        return NULL;
    if (width == 0)
        return text_json(bytes);
    if (bytes.size < width)
        return json_sprintf("<%zu bytes are too few for a number of %zu>", bytes.size, width);
    return json_integer(width == sizeof(int32_t) ? load_int32(bytes.data) : load_int64(bytes.data));
}

/* Bytes that are not what a consumer would send stay in base64. */
static void open_up(json_t *member, const char *name, const FormatSchema *format, Bytes bytes, Arena *arena)
{
    DecodeError ignored;
    void *fields = arena_alloc(arena, format->fields->size);
    if (decode_format(format, bytes, arena, fields, &ignored))
        json_object_set_new(member, name, stored_part_json((StoredPart){format, load_int16(bytes.data), fields}));
}

static void open_up_members(json_t *members, const GroupMetadataValue *group, Arena *arena)
{
    for (size_t i = 0; i < group->members.count && str_equal(group->protocol_type, STR("consumer")); i++) {
        const StoredMember *stored = &group->members.items[i];
        json_t *member = json_array_get(members, i);
        open_up(member, "subscription", &ConsumerSubscriptionInFull_format, stored->subscription, arena);
        open_up(member, "assignment", &ConsumerAssignment_format, stored->assignment, arena);
    }
}

static json_t *labelled(const char *label, int16_t version, json_t *data)
{
    return json_pack("{so so}", label, json_sprintf("%d", version), "data", data);
}

static Decoded show_offsets_record(const StoredRecord *stored, int64_t offset, Arena *arena)
{
    if (stored->kind == STORED_UNKNOWN)
        return (Decoded){
            json_sprintf("Unknown record type %d at offset %" PRId64 ", skipping.", stored->key.version, offset)};
    json_t *key = labelled("type", stored->key.version, stored_part_json(stored->key));
    if (!stored->value.fields)
        return (Decoded){key, json_string(TOMBSTONE)};
    json_t *data = stored_part_json(stored->value);
    if (stored->kind == STORED_GROUP)
        open_up_members(json_object_get(data, "members"), stored->value.fields, arena);
    return (Decoded){key, labelled("version", stored->value.version, data)};
}

static Decoded show_transaction_record(const StoredRecord *stored, Arena *arena)
{
    if (stored->kind == STORED_UNKNOWN)
        return (Decoded){json_sprintf("unknown::version=%d", stored->key.version)};
    const TransactionLogKey *key = stored->key.fields;
    const TransactionLogValue *value = stored->value.fields;
    Str name = arena_printf(arena, "transaction_metadata::transactionalId=%.*s", STR_ARGS(key->transactional_id));
    Str state = !value ? STR(TOMBSTONE)
                       : arena_printf(arena,
                                      "producerId:%" PRId64 ",producerEpoch:%d,state=%s,partitions=[%s],"
                                      "txnLastUpdateTimestamp=%" PRId64 ",txnTimeoutMs=%d",
                                      value->producer_id, value->producer_epoch, stored_transaction_state(value),
                                      stored_transaction_partitions(value, ",", arena),
                                      value->transaction_last_update_timestamp_ms, value->transaction_timeout_ms);
    return (Decoded){json_of_text(name), json_of_text(state)};
}

Decoded decoder_decode(const Decoder *decoder, const Record *record)
{
    if (decoder->kind == DECODE_PLAIN)
        return (Decoded){plain_json(record->key, decoder->key_width), plain_json(record->value, decoder->value_width)};
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    StoredRecord stored;
    StoredTopic topic = decoder->kind == DECODE_OFFSETS ? OF_OFFSETS_TOPIC : OF_TRANSACTIONS_TOPIC;
    if (!stored_record_decode(topic, record->key, record->value, &arena, &stored, &error))
        return (Decoded){json_sprintf("Error at offset %" PRId64 ", skipping. %s", record->offset, error->message)};
    return topic == OF_OFFSETS_TOPIC ? show_offsets_record(&stored, record->offset, &arena)
                                     : show_transaction_record(&stored, &arena);
}
