/* The scenarios share one server, each under its own chroot, because a server takes a while to start. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/logging.h"
#include "tests/unit/unit.h"
#include "tests/unit/zookeeper_rig.h"
#include "zk/brokers.h"
#include "zk/cluster.h"
#include "zk/configs.h"
#include "zk/election.h"
#include "zk/notices.h"
#include "zk/paths.h"
#include "zk/topics.h"
#include "zk/writes.h"

enum { LONG_SESSION_MS = 30000, SHORT_SESSION_MS = 2000, PATIENCE_MS = 60000 };

#define AWAIT(condition)                                                               \
    for (int64_t deadline = deadline_after(PATIENCE_MS); !(condition); g_usleep(5000)) \
    ck_assert_msg(monotonic_ms() < deadline, "timed out waiting for %s", #condition)

#define ASSERT_OK(call) ck_assert_int_eq(call, ZK_OK)

typedef struct {
    ZookeeperRig *rig;
    Arena arena;
    Zk zk;    /* through the relay */
    Zk other; /* direct */
    ZkWatcher *watcher;
    atomic_int events[ZK_EVENT_RENEWED + 1];
} Scene;

static void count_event(void *context, ZkEventKind kind, const char *path G_GNUC_UNUSED)
{
    ((Scene *)context)->events[kind]++;
}

static void batches_fail_write_by_write(Scene *scene)
{
    ZkWrite writes[] = {
        {ZK_CREATE, "/a"}, {ZK_CREATE, "/missing/b"}, {ZK_CREATE, "/a/b", STR("x")}, {ZK_SET, "/a/b", STR("y"), 0}};
    ck_assert_int_eq(zk_multi(scene->zk, writes, 4), ZK_NO_NODE);
    ck_assert_int_eq(writes[1].status, ZK_NO_NODE);
    ZkNode node;
    ck_assert_int_eq(zk_get(scene->zk, &scene->arena, "/a", &node), ZK_NO_NODE);

    ASSERT_OK(zk_write_many(scene->zk, (ZkWriteArray){writes, 4}));
    ck_assert_int_eq(writes[1].status, ZK_NO_NODE);
    ck_assert_int_eq(writes[3].new_version, 1);
    ASSERT_OK(zk_get(scene->zk, &scene->arena, "/a", &node));
    ck_assert_ptr_null(node.data.data);

    Str big = {arena_alloc(&scene->arena, MIB), MIB};
    ck_assert_int_eq(zk_set(scene->zk, "/a", big, ZK_ANY_VERSION, NULL), ZK_TOO_LARGE);
    big.size -= KIB;
    ASSERT_OK(zk_set(scene->zk, "/a", big, ZK_ANY_VERSION, NULL));
    ASSERT_OK(zk_delete_trees(scene->zk, (const char *[]){"/a", "/missing"}, 2));
    ck_assert_int_eq(zk_get(scene->zk, &scene->arena, "/a", &node), ZK_NO_NODE);
}

static void a_write_whose_reply_is_lost_succeeds_once(Scene *scene)
{
    ZkWrite writes[] = {{ZK_CREATE_EPHEMERAL, "/a", STR("x")}, {ZK_SET, "/a", STR("y"), 0}, {ZK_DELETE, "/a", {0}, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(writes); i++) {
        zookeeper_rig_set_relay(scene->rig, RELAY_LOSE_A_REPLY);
        ASSERT_OK(zk_multi(scene->zk, &writes[i], 1));
        ck_assert_int_eq(zookeeper_rig_relay_mode(scene->rig), RELAY_OPEN);
    }
    ck_assert_int_eq(writes[1].new_version, 1);

    ASSERT_OK(zk_create(scene->other, "/a", STR("x")));
    zookeeper_rig_set_relay(scene->rig, RELAY_LOSE_A_REPLY);
    ck_assert_int_eq(zk_multi(scene->zk, &writes[0], 1), ZK_NODE_EXISTS);
}

#define NOTE (&(BrokerNote){1, "1.0", true, {ibp_latest(), ibp_latest()}})

static void a_registration_or_an_election_whose_reply_is_lost_is_known_for_our_own(Scene *scene)
{
    BrokerInfo broker = {.id = 1, .endpoints = {&(Endpoint){"PLAINTEXT", "h", 9092}, 1}};
    int64_t epoch, epoch_again;
    ASSERT_OK(zk_ensure_base_paths(scene->other));
    ASSERT_OK(zk_create_broker_note(scene->other, NOTE));
    zookeeper_rig_set_relay(scene->rig, RELAY_LOSE_A_REPLY);
    ck_assert(zk_register_broker(scene->zk, &broker, NOTE, 0, &epoch, NULL));
    ck_assert_int_eq(zookeeper_rig_relay_mode(scene->rig), RELAY_OPEN);
    ck_assert(zk_register_broker(scene->zk, &broker, NOTE, 0, &epoch_again, NULL));
    ck_assert_int_eq(epoch_again, epoch);

    ZkElection election;
    ASSERT_OK(zk_create(scene->other, ZK_CONTROLLER_EPOCH, STR("6")));
    zookeeper_rig_set_relay(scene->rig, RELAY_LOSE_A_REPLY);
    ASSERT_OK(zk_elect(scene->zk, 1, &election));
    ck_assert_int_eq(zookeeper_rig_relay_mode(scene->rig), RELAY_OPEN);
    ck_assert(election.has_won && election.epoch == 7);
    ASSERT_OK(zk_create(zk_fenced(scene->zk, election.epoch_version), "/a", STR("x")));
}

static void calls_end_at_their_deadline_or_when_cancelled(Scene *scene)
{
    zookeeper_rig_set_relay(scene->rig, RELAY_CUT);
    ck_assert_int_eq(zk_create(zk_within(scene->zk, 100), "/a", STR("x")), ZK_TIMED_OUT);
    zk_session_cancel(scene->zk.session);
    ck_assert_int_eq(zk_create(scene->zk, "/a", STR("x")), ZK_CANCELLED);
    zookeeper_rig_set_relay(scene->rig, RELAY_OPEN);
}

static void an_expired_session_is_replaced_and_its_controller_fenced(Scene *scene)
{
    Endpoint endpoint = {"PLAINTEXT", "h", 9092};
    BrokerInfo broker = {.id = 1, .endpoints = {&endpoint, 1}}, rival = {.id = 2, .endpoints = {&endpoint, 1}};
    int64_t first_epoch, second_epoch;
    ZkElection first, second;
    ASSERT_OK(zk_ensure_base_paths(scene->zk));
    ck_assert(zk_register_broker(scene->zk, &broker, NOTE, 0, &first_epoch, NULL));
    ck_assert(!zk_register_broker(scene->other, &broker, NOTE, 0, &second_epoch, NULL));
    g_autoptr(GError) error = NULL;
    ck_assert(!zk_register_broker(scene->other, &rival, NOTE, 0, &second_epoch, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "already registered by broker 1"));
    ASSERT_OK(zk_elect(scene->zk, 1, &first));
    ASSERT_OK(zk_elect(scene->other, 2, &second));
    ck_assert(first.has_won && first.epoch == 1 && !second.has_won && second.controller_id == 1);

    zookeeper_rig_set_relay(scene->rig, RELAY_CUT);
    ck_assert(zk_register_broker(scene->other, &broker, NOTE, PATIENCE_MS, &second_epoch, NULL));
    ck_assert_int_gt(second_epoch, first_epoch);
    ASSERT_OK(zk_elect(scene->other, 2, &second));
    ck_assert(second.has_won && second.epoch == 2);

    zookeeper_rig_set_relay(scene->rig, RELAY_OPEN);
    AWAIT(scene->events[ZK_EVENT_RENEWED] == 1);
    ck_assert_int_eq(scene->events[ZK_EVENT_EXPIRED], 1);
    ck_assert_int_eq(zk_create(zk_fenced(scene->zk, first.epoch_version), "/a", STR("x")), ZK_FENCED);
    ASSERT_OK(zk_create(zk_fenced(scene->other, second.epoch_version), "/a", STR("x")));

    ASSERT_OK(zk_abdicate(scene->zk, first.epoch_version));
    ASSERT_OK(zk_elect(zk_watching(scene->zk, scene->watcher), 1, &first));
    ck_assert_int_eq(first.controller_id, 2);
    ASSERT_OK(zk_abdicate(scene->other, second.epoch_version));
    AWAIT(scene->events[ZK_EVENT_DELETED] == 1);
}

static void watches_on_twenty_thousand_long_names_survive_a_reconnect(Scene *scene)
{
    enum { TOPICS = 20000 };
    ZkWriteArray writes;
    ZkNodeArray nodes;
    ARENA_ARRAY_RESERVE(&scene->arena, &writes, TOPICS);
    ARENA_ARRAY_RESERVE(&scene->arena, &nodes, TOPICS);
    for (int i = 0; i < TOPICS; i++) {
        const char *path = arena_printf(&scene->arena, ZK_TOPICS "/%0*d", MAX_TOPIC_NAME_LENGTH, i).data;
        ARRAY_PUSH(&writes, (ZkWrite){ZK_CREATE, path});
        ARRAY_PUSH(&nodes, (ZkNode){path});
    }
    ASSERT_OK(zk_ensure_base_paths(scene->other));
    ASSERT_OK(zk_write_many(scene->other, writes));
    ASSERT_OK(zk_get_many(zk_watching(scene->zk, scene->watcher), &scene->arena, nodes));

    zookeeper_rig_set_relay(scene->rig, RELAY_CUT);
    AWAIT(!zk_session_is_connected(scene->zk.session));
    zookeeper_rig_set_relay(scene->rig, RELAY_OPEN);
    FOR_EACH (write, writes)
        write->kind = ZK_SET;
    ASSERT_OK(zk_write_many(scene->other, writes));
    AWAIT(scene->events[ZK_EVENT_CHANGED] == TOPICS);
    ck_assert_int_eq(scene->events[ZK_EVENT_EXPIRED], 0);
}

static void creating_a_topic_twice_keeps_its_config(Scene *scene)
{
    TopicZnode topic = {.partitions = {&(Assignment){.replicas = {1, {7}}}, 1}};
    g_autoptr(Properties) config = properties_new();
    properties_set(config, "retention.ms", "5");
    ASSERT_OK(zk_change_config_at(scene->zk, (ZkEntity){ZK_ENTITY_TOPICS, "orders"}, NULL, ZK_ANY_VERSION));
    ASSERT_OK(zk_create_topic(scene->zk, STR("orders"), &topic, config));
    ck_assert_int_eq(zk_create_topic(scene->zk, STR("orders"), &topic, NULL), ZK_NODE_EXISTS);

    ZkEntityConfigs configs;
    ASSERT_OK(
        zk_read_configs(scene->zk, &scene->arena, ZK_ENTITY_TOPICS, (StrArray){(Str[]){STR("orders")}, 1}, &configs));
    ck_assert_uint_eq(configs.count, 1);
    ck_assert_str_eq(properties_get(configs.items[0].config, "retention.ms"), "5");
}

static void notices_are_taken_once_and_purged_when_old(Scene *scene)
{
    ZkNoticeQueue queue = {ZK_CONFIG_CHANGES};
    StrArray notices;
    ASSERT_OK(zk_create_sequential(scene->other, ZK_CONFIG_CHANGE_PREFIX, STR("old")));
    ASSERT_OK(zk_notices_skip(zk_watching(scene->zk, scene->watcher), &queue));
    ASSERT_OK(zk_create_sequential(scene->other, ZK_CONFIG_CHANGE_PREFIX, STR("new")));
    AWAIT(scene->events[ZK_EVENT_CHILDREN] == 1);
    ASSERT_OK(zk_notices_take(scene->zk, &scene->arena, &queue, &notices));
    ck_assert(notices.count == 1 && str_equal(notices.items[0], STR("new")));
    ASSERT_OK(zk_notices_take(scene->zk, &scene->arena, &queue, &notices));
    ck_assert_uint_eq(notices.count, 0);

    ASSERT_OK(zk_notices_purge(scene->zk, &queue, wall_ms() - ZK_NOTICE_LIFETIME_MS));
    ASSERT_OK(zk_list(scene->zk, &scene->arena, queue.path, &notices));
    ck_assert_uint_eq(notices.count, 2);
    ASSERT_OK(zk_notices_purge(scene->zk, &queue, wall_ms() + 1));
    ASSERT_OK(zk_list(scene->zk, &scene->arena, queue.path, &notices));
    ck_assert_uint_eq(notices.count, 0);
}

static void brokers_share_one_cluster_id_and_never_share_other_ids(Scene *scene)
{
    const char *first, *second;
    ck_assert(zk_create_cluster_id(scene->zk, &scene->arena, &first, NULL));
    ck_assert(zk_create_cluster_id(scene->other, &scene->arena, &second, NULL));
    ck_assert_str_eq(first, second);

    ASSERT_OK(zk_ensure_base_paths(scene->zk));
    for (int i = 0; i < 2; i++) {
        int32_t broker_id;
        ProducerIdBlock block;
        ck_assert(zk_generate_broker_id(scene->zk, 1000, &broker_id, NULL));
        ck_assert_int_eq(broker_id, 1001 + i);
        ASSERT_OK(zk_take_producer_id_block(scene->zk, broker_id, &block));
        ck_assert_int_eq(block.first, 1000 * i);
    }
}

static Zk connect_to(Scene *scene, uint16_t port, int scenario, int32_t session_timeout_ms)
{
    const char *address = arena_printf(&scene->arena, "127.0.0.1:%d/scenario/%d", port, scenario).data;
    ZkSession *session = zk_session_new(&(ZkSettings){address, session_timeout_ms, PATIENCE_MS, true});
    arena_defer(&scene->arena, (GDestroyNotify)zk_session_close, session);
    ck_assert(zk_session_connect(session, NULL));
    return zk_of(session);
}

TEST(zookeeper, the_session_keeps_its_promises)
{
    static const struct {
        void (*play)(Scene *scene);
        int32_t session_timeout_ms;
    } scenarios[] = {
        {batches_fail_write_by_write, LONG_SESSION_MS},
        {a_write_whose_reply_is_lost_succeeds_once, LONG_SESSION_MS},
        {a_registration_or_an_election_whose_reply_is_lost_is_known_for_our_own, LONG_SESSION_MS},
        {calls_end_at_their_deadline_or_when_cancelled, LONG_SESSION_MS},
        {creating_a_topic_twice_keeps_its_config, LONG_SESSION_MS},
        {notices_are_taken_once_and_purged_when_old, LONG_SESSION_MS},
        {brokers_share_one_cluster_id_and_never_share_other_ids, LONG_SESSION_MS},
        {an_expired_session_is_replaced_and_its_controller_fenced, SHORT_SESSION_MS},
        {watches_on_twenty_thousand_long_names_survive_a_reconnect, LONG_SESSION_MS},
    };
    logging_configure(STDERR_FILENO, LEVEL_ERROR);
    ZookeeperRig *rig = zookeeper_rig_start();
    for (int i = 0; i < (int)G_N_ELEMENTS(scenarios); i++) {
        Scene scene = {.rig = rig};
        scene.other = connect_to(&scene, zookeeper_rig_direct_port(rig), i, LONG_SESSION_MS);
        scene.zk = connect_to(&scene, zookeeper_rig_relay_port(rig), i, scenarios[i].session_timeout_ms);
        scene.watcher = zk_watcher_new(scene.zk.session, count_event, &scene);
        scenarios[i].play(&scene);
        arena_release(&scene.arena);
    }

    zookeeper_rig_set_relay(rig, RELAY_CUT);
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", zookeeper_rig_relay_port(rig));
    g_autoptr(ZkSession) unreachable = zk_session_new(&(ZkSettings){address, LONG_SESSION_MS, 100});
    g_autoptr(GError) error = NULL;
    ck_assert(!zk_session_connect(unreachable, &error));
    ck_assert_ptr_nonnull(strstr(error->message, address));
    zookeeper_rig_stop(rig);
}
