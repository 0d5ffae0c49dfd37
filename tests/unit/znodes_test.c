#include "tests/unit/unit.h"
#include "zk/address.h"
#include "zk/cluster_znodes.h"
#include "zk/configs.h"
#include "zk/topic_znodes.h"

/* JSON is written with single quotes here. */
static Str json(Arena *arena, const char *text)
{
    return str_of(g_strdelimit(arena_cstr(arena, str_of(text)), "'", '"'));
}

#define ASSERT_JSON(arena, actual, expected) ck_assert_str_eq((actual).data, json(arena, expected).data)

#define ASSERT_REFUSED(call, words)                                                          \
    do {                                                                                     \
        g_autoptr(GError) error = NULL;                                                      \
        ck_assert(!(call));                                                                  \
        ck_assert_msg(strstr(error->message, words), "%s lacks: %s", error->message, words); \
    } while (0)

TEST(znodes, connect_strings_give_servers_and_a_chroot)
{
    g_auto(Arena) arena = {0};
    ZkAddress address;
    ck_assert(zk_address_parse(&arena, "a, b:2182,[::1],[::1]:9/x/y/", &address, NULL));
    ck_assert_str_eq(address.chroot, "/x/y");
    const ZkServer expected[] = {{"a", 2181}, {"b", 2182}, {"::1", 2181}, {"::1", 9}};
    ck_assert_uint_eq(address.servers.count, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        ck_assert_str_eq(address.servers.items[i].host, expected[i].host);
        ck_assert_int_eq(address.servers.items[i].port, expected[i].port);
    }
    ck_assert(zk_address_parse(&arena, "a/", &address, NULL));
    ck_assert_str_eq(address.chroot, "");

    ASSERT_REFUSED(zk_address_parse(&arena, "", &address, &error), "host and port");
    ASSERT_REFUSED(zk_address_parse(&arena, "a:70000", &address, &error), "a:70000");
    ASSERT_REFUSED(zk_address_parse(&arena, "a/x//y", &address, &error), "is not a path");
}

TEST(znodes, a_registration_repeats_the_first_plaintext_endpoint)
{
    g_auto(Arena) arena = {0};
    Endpoint endpoints[] = {{"OUT", "k.example", 9093, SECURITY_SSL}, {"IN", "::1", 9092, SECURITY_PLAINTEXT}};
    BrokerInfo broker = {.id = 7, .rack = "r2", .endpoints = {endpoints, 2}};
    Str data = znode_encode_broker(&arena, &broker, ibp_latest(), 1700000000000);
    ASSERT_JSON(&arena, data,
                "{'listener_security_protocol_map':{'OUT':'SSL','IN':'PLAINTEXT'},"
                "'endpoints':['OUT://k.example:9093','IN://[::1]:9092'],'rack':'r2','jmx_port':-1,'features':{},"
                "'host':'::1','timestamp':'1700000000000','port':9092,'version':5}");

    BrokerInfo decoded;
    ck_assert(znode_decode_broker(&arena, data, &decoded, NULL));
    ck_assert_str_eq(decoded.rack, "r2");
    ck_assert_int_eq(decoded.endpoints.items[0].protocol, SECURITY_SSL);
    ck_assert_str_eq(decoded.endpoints.items[1].host, "::1");

    broker = (BrokerInfo){.endpoints = {endpoints, 1}};
    ASSERT_JSON(&arena, znode_encode_broker(&arena, &broker, ibp_parse("0.10.2"), 1),
                "{'listener_security_protocol_map':{'OUT':'SSL'},'endpoints':['OUT://k.example:9093'],"
                "'jmx_port':-1,'host':null,'timestamp':'1','port':-1,'version':4}");
}

TEST(znodes, old_registrations_are_read)
{
    g_auto(Arena) arena = {0};
    BrokerInfo broker;
    ck_assert(znode_decode_broker(&arena, json(&arena, "{'version':1,'host':'h','port':9}"), &broker, NULL));
    ck_assert_str_eq(endpoint_format(&arena, broker.endpoints.items), "PLAINTEXT://h:9");
    ck_assert(znode_decode_broker(&arena, json(&arena, "{'version':3,'endpoints':['SSL://h:9'],'rack':null}"), &broker,
                                  NULL));
    ck_assert_int_eq(broker.endpoints.items[0].protocol, SECURITY_SSL);
    ck_assert_ptr_null(broker.rack);
    ASSERT_REFUSED(znode_decode_broker(&arena, json(&arena, "{'version':4,'endpoints':['X://h:9']}"), &broker, &error),
                   "security protocol");
}

TEST(znodes, a_topic_keeps_its_id_and_reassignment)
{
    g_auto(Arena) arena = {0};
    const char *text = "{'partitions':{'0':[9,7,8],'1':[7]},'topic_id':'Lm4xQ0pVTZ2c8Jr1sE9uKw',"
                       "'adding_replicas':{'0':[9]},'removing_replicas':{'0':[8]},'version':3}";
    TopicZnode topic;
    ck_assert(znode_decode_topic(&arena, json(&arena, text), &topic, NULL));
    ck_assert_str_eq(replica_list_format(&topic.partitions.items[0].replicas).text, "9,7,8");
    ASSERT_JSON(&arena, znode_encode_topic(&arena, &topic), text);

    ck_assert(znode_decode_topic(&arena, json(&arena, "{'version':1,'partitions':{'1':[2],'0':[1]}}"), &topic, NULL));
    ASSERT_JSON(&arena, znode_encode_topic(&arena, &topic),
                "{'partitions':{'0':[1],'1':[2]},'adding_replicas':{},'removing_replicas':{},'version':3}");
}

TEST(znodes, a_malformed_topic_is_explained)
{
    g_auto(Arena) arena = {0};
    const char *cases[][2] = {
        {"", "empty"},
        {"{'partitions':{'0':[1", "not a JSON object"},
        {"[]", "not a JSON object"},
        {"{'partitions':[]}", "must be a map"},
        {"{'partitions':{'0':[1],'2':[1]}}", "1 is missing"},
        {"{'partitions':{'0':[]}}", "empty list"},
        {"{'partitions':{'0':['1']}}", "not a broker id"},
        {"{'partitions':{'0':[4294967297]}}", "not a broker id"},
        {"{'partitions':{'0':[-1]}}", "negative"},
        {"{'partitions':{'0':[1]},'topic_id':'short'}", "topic id"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        ASSERT_REFUSED(znode_decode_topic(&arena, json(&arena, cases[i][0]), &(TopicZnode){0}, &error), cases[i][1]);
}

TEST(znodes, a_partition_state_mentions_recovery_only_while_it_lasts)
{
    g_auto(Arena) arena = {0};
    const char *cases[] = {
        "{'controller_epoch':41,'leader':-1,'version':1,'leader_epoch':12,'isr':[7,8]}",
        "{'controller_epoch':41,'leader':7,'leader_recovery_state':1,'version':1,'leader_epoch':12,'isr':[7]}",
    };
    PartitionState state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ck_assert(znode_decode_partition_state(json(&arena, cases[i]), 5, &state, NULL));
        ck_assert_int_eq(state.partition_epoch, 5);
        ASSERT_JSON(&arena, znode_encode_partition_state(&arena, &state), cases[i]);
    }
    ASSERT_REFUSED(znode_decode_partition_state(json(&arena, "{'leader':1}"), 0, &state, &error), "leader_epoch");
}

TEST(znodes, admin_requests_name_legal_partitions)
{
    g_auto(Arena) arena = {0};
    const char *election = "{'version':1,'partitions':[{'topic':'orders','partition':0}]}";
    TopicPartitionArray partitions;
    ck_assert(znode_decode_partitions(&arena, json(&arena, election), &partitions, NULL));
    ASSERT_JSON(&arena, znode_encode_partitions(&arena, partitions), election);
    Str illegal = json(&arena, "{'partitions':[{'topic':'../x','partition':0}]}");
    ASSERT_REFUSED(znode_decode_partitions(&arena, illegal, &partitions, &error), "not a legal name");
    ASSERT_REFUSED(znode_decode_partitions(&arena, STR("{}"), &partitions, &error), "partitions");

    const char *move = "{'version':1,'partitions':[{'topic':'orders','partition':3,'replicas':[9,7]}]}";
    ZnodeReassignments moves;
    ck_assert(znode_decode_reassignments(&arena, json(&arena, move), &moves, NULL));
    ASSERT_JSON(&arena, znode_encode_reassignments(&arena, moves), move);
    ASSERT_REFUSED(znode_decode_reassignments(&arena, json(&arena, election), &moves, &error), "replicas");
}

TEST(znodes, configs_and_both_versions_of_their_notices_are_read)
{
    g_auto(Arena) arena = {0};
    const char *text = "{'version':1,'config':{'retention.ms':'5'}}";
    Properties *config;
    ck_assert(znode_decode_config(&arena, json(&arena, text), &config, NULL));
    ASSERT_JSON(&arena, znode_encode_config(&arena, config), text);
    ck_assert(znode_decode_config(&arena, (Str){0}, &config, NULL));
    ck_assert_uint_eq(properties_count(config), 0);
    ASSERT_REFUSED(znode_decode_config(&arena, json(&arena, "{'config':{'a':5}}"), &config, &error), "not a string");

    const char *notices[] = {"{'version':1,'entity_type':'topics','entity_name':'orders'}",
                             "{'version':2,'entity_path':'topics/orders'}"};
    for (size_t i = 0; i < G_N_ELEMENTS(notices); i++) {
        ZkEntity entity;
        ck_assert(znode_decode_config_change(&arena, json(&arena, notices[i]), &entity, NULL));
        ck_assert_str_eq(entity.type, "topics");
        ASSERT_JSON(&arena, znode_encode_config_change(&arena, entity), notices[1]);
    }
}

TEST(znodes, numbers_that_kafka_quotes_are_quoted)
{
    g_auto(Arena) arena = {0};
    Str block = znode_encode_producer_id_block(&arena, 7, (ProducerIdBlock){5000000000, 1000});
    ASSERT_JSON(&arena, block, "{'version':1,'broker':7,'block_start':'5000000000','block_end':'5000000999'}");
    int64_t next_id;
    ck_assert(znode_decode_producer_id_block(block, &next_id, NULL));
    ck_assert_int_eq(next_id, 5000001000);

    ASSERT_JSON(&arena, znode_encode_cluster_id(&arena, "abc"), "{'version':'1','id':'abc'}");
    ASSERT_JSON(&arena, znode_encode_controller(&arena, 7, 1700000000000),
                "{'version':2,'brokerid':7,'timestamp':'1700000000000','kraftControllerEpoch':-1}");
    ASSERT_JSON(&arena, znode_encode_log_dir_event(&arena, 7), "{'version':1,'broker':7,'event':1}");
    ASSERT_JSON(&arena, znode_encode_feature(&arena, ibp_latest()), "{'version':2,'status':1,'features':{}}");
    ASSERT_JSON(&arena, znode_encode_feature(&arena, ibp_parse("2.4")), "{'version':1,'status':0,'features':{}}");
}
