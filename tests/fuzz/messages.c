/* messages.c - requests, answers and the records of the internal topics.
 *
 * What decodes must encode to bytes that decode and encode to themselves, and that are refused if cut short.
 */
#include "fuzz.h"
#include "group/records.h"
#include "group/replay.h"
#include "net/inbox.h"
#include "protocol/codec.h"
#include "tools/internal_topics/stored_record.h"
#include "txn/records.h"

/* Decodes and encodes. The result is null if the bytes are refused. */
typedef Bytes Echo(Arena *arena, const void *context, MutableBytes bytes);

static void check_echo(Arena *arena, Echo *echo, const void *context, Bytes input)
{
    Bytes first = echo(arena, context, (MutableBytes){arena_copy(arena, input.data, input.size), input.size});
    if (!first.data)
        return;
    INVARIANT(same_bytes(first, echo(arena, context, (MutableBytes){(uint8_t *)first.data, first.size})));
    INVARIANT(!echo(arena, context, (MutableBytes){(uint8_t *)first.data, first.size - 1}).data);
}

static bool is_known(const RequestHeader *header)
{
    const ApiSchema *api = api_schema(header->api_key);
    return api && header->version >= 0 && header->version <= api->last_version;
}

static Bytes only_frame(Arena *arena, const Frames *frames)
{
    size_t size = frames->bytes.size - sizeof(int32_t);
    INVARIANT((size_t)load_int32(frames->bytes.data) == size);
    return arena_bytes(arena, (Bytes){frames->bytes.data + sizeof(int32_t), size});
}

static Bytes echo_request(Arena *arena, const void *context G_GNUC_UNUSED, MutableBytes frame)
{
    RequestHeader header;
    DecodeError error;
    if (!decode_request_header(&frame, &header, &error) || !is_known(&header))
        return (Bytes){0};
    const void *request = decode_request(&header, frame, arena, &error);
    if (!request)
        return (Bytes){0};
    g_auto(Frames) frames = {0};
    encode_request(&frames, &header, request);
    return only_frame(arena, &frames);
}

static Bytes echo_response(Arena *arena, const void *asked, MutableBytes frame)
{
    const void *response = decode_response(asked, frame, arena, &(DecodeError){0});
    if (!response)
        return (Bytes){0};
    g_auto(Frames) frames = {0};
    INVARIANT(encode_response(&frames, asked, response));
    return only_frame(arena, &frames);
}

static Bytes echo_format(Arena *arena, const void *context, MutableBytes bytes)
{
    const FormatSchema *format = context;
    void *value = arena_alloc_raw(arena, format->fields->size);
    if (!decode_format(format, bytes_of(bytes), arena, value, &(DecodeError){0}))
        return (Bytes){0};
    g_auto(Buffer) encoded = {0};
    encode_format(&encoded, format, load_int16(bytes.data), value);
    return arena_bytes(arena, buffer_bytes(&encoded));
}

static void request(Arena *arena, Bytes input)
{
    check_echo(arena, echo_request, NULL, input);
}

static void response(Arena *arena, Bytes input)
{
    RequestHeader asked = {.api_key = take_byte(&input)};
    asked.version = take_byte(&input);
    if (is_known(&asked))
        check_echo(arena, echo_response, &asked, input);
}

static void stored_format(Arena *arena, Bytes input)
{
    static const FormatSchema *const formats[] = {
        &ConsumerSubscription_format, &ConsumerAssignment_format, &ConsumerSubscriptionInFull_format,
        &OffsetCommitKey_format,      &OffsetCommitValue_format,  &GroupMetadataKey_format,
        &GroupMetadataValue_format,   &TransactionLogKey_format,  &TransactionLogValue_format,
    };
    const FormatSchema *format = formats[take_byte(&input) % G_N_ELEMENTS(formats)];
    check_echo(arena, echo_format, format, input);
}

static void show_record(Arena *arena, StoredTopic topic, const Record *record)
{
    StoredRecord stored;
    if (!SUCCEEDS(stored_record_decode(topic, record->key, record->value, arena, &stored, error)) ||
        !stored.value.fields)
        return;
    INVARIANT(json_compact(stored_part_json(stored.key), arena).size > 0);
    INVARIANT(json_compact(stored_part_json(stored.value), arena).size > 0);
}

/* A batch of one record, from a byte of flags, a key and a value. An empty value is a tombstone. */
static Bytes take_record_as_batch(Arena *arena, Bytes *input, StoredTopic topic, int64_t offset)
{
    uint8_t flags = take_byte(input);
    Record record = {.offset = offset, .key = bytes_of(take_part(arena, input))};
    record.value = bytes_of(take_part(arena, input));
    if (record.value.size == 0)
        record.value.data = NULL;
    show_record(arena, topic, &record);

    g_auto(BatchBuilder) builder = batch_builder_new(2, CODEC_NONE);
    builder.header.is_transactional = flags & 1;
    builder.header.is_control = flags & 2;
    builder.header.producer_id = (flags >> 2 & 3) - 1;
    batch_builder_add(&builder, &record);
    g_auto(Buffer) batch = {0};
    batch_builder_finish(&builder, &batch);
    return arena_bytes(arena, buffer_bytes(&batch));
}

static const GroupRules group_rules = {.max_size = INT32_MAX};

static Bytes write_group(Arena *arena, const Group *group)
{
    g_auto(RecordWriter) writer = record_writer_new((RecordFormat){3, 3, 2, CODEC_NONE}, 0);
    write_group_record(&writer, group, true, arena);
    TopicPartitionArray names = offsets_names(&group->offsets, false, arena);
    FOR_EACH (name, names) {
        OffsetCommitValue value;
        INVARIANT(offsets_get(&group->offsets, *name, &value));
        write_offset_record(&writer, group->id, *name, &value);
    }
    g_auto(Buffer) batch = {0};
    batch_builder_finish(&writer.batch, &batch);
    return arena_bytes(arena, buffer_bytes(&batch));
}

/* A group that was loaded must survive being stored and loaded again. */
static void check_group(void *id, void *value, void *arena)
{
    const Group *group = value;
    Bytes stored = write_group(arena, group);
    g_autoptr(Replay) replay = replay_new(&group_rules, "again");
    replay_batch(replay, stored);
    g_autoptr(GHashTable) groups = replay_finish(replay);
    const Group *again = g_hash_table_lookup(groups, id);
    if (again)
        INVARIANT(same_bytes(stored, write_group(arena, again)));
    else
        INVARIANT(group->roster.count == 0 && offsets_names(&group->offsets, false, arena).count == 0);
}

static void offsets_topic(Arena *arena, Bytes input)
{
    g_autoptr(Replay) replay = replay_new(&group_rules, "fuzzed");
    for (int64_t offset = 0; input.size > 0; offset++)
        replay_batch(replay, take_record_as_batch(arena, &input, OF_OFFSETS_TOPIC, offset));
    g_autoptr(GHashTable) groups = replay_finish(replay);
    g_hash_table_foreach(groups, check_group, arena);
}

static const TxnRules txn_rules = {.timeout_check_interval_ms = 10000, .id_expiration_ms = INT32_MAX};

static Bytes write_transaction(Arena *arena, const Transaction *transaction)
{
    g_auto(BatchBuilder) builder = batch_builder_new(2, CODEC_NONE);
    write_txn_record(&builder, transaction->id, &transaction->latest, 0, arena);
    g_auto(Buffer) batch = {0};
    batch_builder_finish(&builder, &batch);
    return arena_bytes(arena, buffer_bytes(&batch));
}

static void check_transaction(void *id, void *transaction, void *arena)
{
    Bytes stored = write_transaction(arena, transaction);
    g_auto(TxnReplay) replay = txn_replay_new(&txn_rules, "again");
    reader_take_batch(&replay.reader, stored);
    const Transaction *again = g_hash_table_lookup(replay.transactions, id);
    INVARIANT(again && same_bytes(stored, write_transaction(arena, again)));
}

static void transactions_topic(Arena *arena, Bytes input)
{
    g_auto(TxnReplay) replay = txn_replay_new(&txn_rules, "fuzzed");
    for (int64_t offset = 0; input.size > 0; offset++)
        reader_take_batch(&replay.reader, take_record_as_batch(arena, &input, OF_TRANSACTIONS_TOPIC, offset));
    g_hash_table_foreach(replay.transactions, check_transaction, arena);
}

/* A byte for the pieces in which the stream arrives, two for the size of each of its first frames, and the rest. */
static void stream(Arena *arena G_GNUC_UNUSED, Bytes input)
{
    size_t piece = take_byte(&input) * (size_t)997 + 100;
    g_autoptr(GByteArray) sent = g_byte_array_new();
    for (int count = 0; count < 8 && input.size > 0; count++) {
        size_t size = (size_t)take_byte(&input) << take_byte(&input) % 12, start = sent->len;
        g_byte_array_set_size(sent, (guint)(start + sizeof(int32_t) + size));
        store_int32(sent->data + start, (int32_t)size);
        memset(sent->data + start + sizeof(int32_t), count, size);
    }
    size_t whole_frames = sent->len, taken = 0;
    g_byte_array_append(sent, input.data, (guint)input.size);

    Inbox inbox = {.max_frame_bytes = MIB};
    InboxStatus status = INBOX_INCOMPLETE;
    for (size_t arrived = 0; arrived < sent->len && status == INBOX_INCOMPLETE;) {
        MutableBytes room = inbox_room(&inbox), frame;
        size_t size = MIN(MIN(room.size, piece), sent->len - arrived);
        INVARIANT(size > 0);
        memcpy(room.data, sent->data + arrived, size);
        inbox_received(&inbox, size);
        arrived += size;
        for (; (status = inbox_peek_frame(&inbox, &frame)) == INBOX_FRAME; inbox_finish_frame(&inbox)) {
            const uint8_t *expected = sent->data + taken;
            INVARIANT(same_bytes(bytes_of(frame), (Bytes){expected + sizeof(int32_t), (size_t)load_int32(expected)}));
            taken += sizeof(int32_t) + frame.size;
        }
    }
    INVARIANT(taken >= whole_frames || status == INBOX_BAD_LENGTH);
    inbox_release(&inbox);
}

Parser *const message_parsers[] = {request, response, stored_format, offsets_topic, transactions_topic, stream, NULL};
