#include "protocol/codec.h"
#include "protocol/endpoint.h"
#include "protocol/ibp.h"
#include "protocol/topic.h"
#include "tests/unit/unit.h"

static const ListOffsetsRequest *decode_frame(MutableBytes frame, Arena *arena, DecodeError *error)
{
    RequestHeader header;
    return decode_request_header(&frame, &header, error) ? decode_request(&header, frame, arena, error) : NULL;
}

TEST(protocol, a_request_that_is_cut_anywhere_is_refused)
{
    ListOffsetsPartition partitions[] = {{.partition_index = 1}, {.partition_index = 2, .timestamp = 77}};
    ListOffsetsTopic topic = {.name = STR("orders"), .partitions = {partitions, 2}};
    ListOffsetsRequest request = {.topics = {&topic, 1}};

    for (int16_t version = 0; version <= api_schema(API_LIST_OFFSETS)->last_version; version++) {
        g_auto(Frames) frames = {0};
        g_auto(Arena) arena = {0};
        encode_request(&frames, &(RequestHeader){API_LIST_OFFSETS, version, 1, STR("client")}, &request);
        MutableBytes frame = {frames.bytes.data + 4, frames.bytes.size - 4};
        DecodeError error;
        ck_assert_int_eq(decode_frame(frame, &arena, &error)->topics.items[0].partitions.items[1].timestamp, 77);

        while (frame.size-- > 1) {
            /* A block of its own, so that the sanitizer sees any read past the end. */
            g_autofree uint8_t *cut = g_memdup2(frame.data, frame.size);
            ck_assert_ptr_null(decode_frame((MutableBytes){cut, frame.size}, &arena, &error));
        }
    }
}

static const char *refusal_of_topic_count(int32_t count, size_t bytes_after)
{
    g_auto(Buffer) body = {0};
    store_int32(buffer_extend(&body, 4), -1);
    store_int32(buffer_extend(&body, 4), count);
    memset(buffer_extend(&body, bytes_after), 0, bytes_after);

    g_auto(Arena) arena = {0};
    DecodeError error;
    decode_request(&(RequestHeader){API_LIST_OFFSETS, 1}, (MutableBytes){body.data, body.size}, &arena, &error);
    return error.cause;
}

TEST(protocol, a_count_is_checked_before_it_is_allocated)
{
    ck_assert_ptr_null(refusal_of_topic_count(100, 600));
    ck_assert_str_eq(refusal_of_topic_count(INT32_MAX, 600), "counts more items than the frame can hold");
    ck_assert_str_eq(refusal_of_topic_count(2000000, 12000000),
                     "has too many items: a message may take 64 MiB once decoded");
}

TEST(protocol, an_answer_too_long_for_a_frame_is_not_encoded)
{
    FileSlice slice = {.size = 1024 * MIB};
    FetchPartitionResult partitions[] = {{.records.slice = &slice}, {.records.slice = &slice}};
    FetchTopicResult topic = {.topic = STR("orders"), .partitions = {partitions, 2}};
    g_auto(Frames) frames = {0};
    ck_assert(!encode_response(&frames, &(RequestHeader){API_FETCH, 4}, &(FetchResponse){.responses = {&topic, 1}}));
    ck_assert_uint_eq(frames.bytes.size + frames.splices.size, 0);
}

TEST(protocol, a_release_stands_for_its_last_inter_broker_version)
{
    ck_assert_str_eq(ibp_parse("2.8")->name, "2.8-IV1");
    ck_assert_str_eq(ibp_parse("2.8.2")->name, "2.8-IV1");
    ck_assert_str_eq(ibp_parse("2.8-IV0")->name, "2.8-IV0");
    ck_assert_str_eq(ibp_parse("0.10.2.2")->name, "0.10.2-IV0");
    ck_assert_ptr_eq(ibp_parse("3.9"), ibp_latest());
    const char *unknown[] = {"", "2", "2.", "0.10", "2.8-IV9", "2.80", "4.0", "latest"};
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
        ck_assert_msg(!ibp_parse(unknown[i]), "%s", unknown[i]);
}

TEST(protocol, endpoints_are_read_and_written_in_kafkas_form)
{
    g_auto(Arena) arena = {0};
    Endpoint endpoint;
    ck_assert(endpoint_parse(&arena, "inside://[::1]:9092", &endpoint));
    ck_assert_str_eq(endpoint.host, "::1");
    ck_assert_str_eq(endpoint_format(&arena, &endpoint), "INSIDE://[::1]:9092");
    ck_assert(endpoint_parse(&arena, "PLAINTEXT://:0", &endpoint));
    ck_assert_str_eq(endpoint.host, "");

    const char *malformed[] = {"localhost:9092", "A://localhost", "A://localhost:65536", "A://a b:1"};
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
        ck_assert_msg(!endpoint_parse(&arena, malformed[i], &endpoint), "%s", malformed[i]);
}

TEST(protocol, a_legal_topic_name_is_safe_in_a_path)
{
    g_autofree char *long_name = g_strnfill(MAX_TOPIC_NAME_LENGTH + 1, 'a');
    ck_assert(topic_name_is_legal(STR("Orders_2.eu-west")) && topic_name_is_legal(str_of(long_name + 1)));
    const Str illegal[] = {STR(""), STR("."), STR(".."), STR("a/b"), STR("a b"), STR("a\0b"), str_of(long_name)};
    for (size_t i = 0; i < G_N_ELEMENTS(illegal); i++)
        ck_assert_msg(!topic_name_is_legal(illegal[i]), "name %zu", i);
}
