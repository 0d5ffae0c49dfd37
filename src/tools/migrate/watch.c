#include "tools/migrate/watch.h"

#include <stdio.h>

#include "base/logging.h"
#include "config/overlay.h"
#include "migration/stored_settings.h"
#include "tools/progress.h"
#include "tools/table.h"
#include "zk/cluster.h"

enum { POLL_MS = 500, CONTROLLER_REACTION_MS = 5000 };

/* Has zookeeper.connect, and how to get there. NULL on error. */
static Properties *read_settings(const Options *options, GError **error)
{
    const char *path = options_get(options, "config"), *address = options_get(options, "zookeeper");
    if (!options_forbid_together(options, "zookeeper", "config", error) ||
        !options_forbid_together(options, "zk-tls-config-file", "config", error))
        return NULL;
    if (!address && !path) {
        fail(error, ERROR_CONFIG, CAUSE("No cluster is named"),
             REMEDY("Add --zookeeper host:port/chroot, or --config server.properties."));
        return NULL;
    }
    g_autoptr(Properties) file = path ? properties_load(path, error) : connect_read_zookeeper_tls(options, error);
    if (file && address)
        properties_set(file, "zookeeper.connect", address);
    if (file && !properties_find(file, "zookeeper.connect")) {
        fail(error, ERROR_CONFIG, CAUSE("%s does not set zookeeper.connect", path), REMEDY("Name a broker's file."));
        return NULL;
    }
    return g_steal_pointer(&file);
}

/* An empty place would pass for a cluster in perfect health. */
static bool check_is_cluster(Zk zk, const char *address, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *cluster_id;
    return zk_read_cluster_id(zk, &arena, &cluster_id, error) &&
           (cluster_id || fail(error, ERROR_ZOOKEEPER, CAUSE("ZooKeeper has no Kafka cluster at %s", address),
                               REMEDY("Use the brokers' zookeeper.connect, with its /chroot.")));
}

typedef struct {
    const Options *options;
    const Properties *file; /* of --config, if that is given */
    Arena arena;
    PeerRoute route; /* settled once some broker is seen to need it */
} Approach;

static void approach_clear(Approach *approach)
{
    arena_release(&approach->arena);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Approach, approach_clear)

static bool route_as_client(Approach *approach, const char *path, GError **error)
{
    g_autoptr(Properties) settings = properties_load(path, error);
    ClientSecurity *security = settings ? client_security_for_command(settings, error) : NULL;
    if (security)
        arena_defer(&approach->arena, (GDestroyNotify)client_security_free, security);
    approach->route.security = security;
    return security != NULL;
}

static bool route_as_broker(Approach *approach, Zk zk, GError **error)
{
    Arena *arena = &approach->arena;
    BrokerConfig *file = broker_config_new(options_get(approach->options, "config"), approach->file, error);
    if (!file)
        return false;
    arena_defer(arena, (GDestroyNotify)broker_config_free, file);
    BrokerLayers layers;
    return stored_settings_read(zk, arena, file, file->broker_id, &layers, error) &&
           peer_route_of_broker(arena, config_overlay(arena, &layers, NULL) ?: file, &approach->route, error);
}

static bool settle_route(Approach *approach, Zk zk, Peers brokers, GError **error)
{
    const char *client_file = options_get(approach->options, "command-config");
    if (approach->route.security)
        return true;
    if (client_file)
        return route_as_client(approach, client_file, error);
    return !options_has(approach->options, "config") || !peers_use_security(brokers) ||
           route_as_broker(approach, zk, error);
}

static bool look(Approach *approach, Zk zk, Arena *arena, ClusterState *state, GError **error)
{
    PeerSearch search = {.skipped_id = NO_BROKER_ID, .asks_everyone = true};
    Peers brokers;
    if (!peers_read(zk, arena, search, &brokers, &(BrokerNotes){0}, error) ||
        !settle_route(approach, zk, brokers, error))
        return false;
    peers_ask(arena, brokers, approach->route);
    return cluster_state_read(zk, arena, brokers, state, error);
}

bool watch_cluster(const Options *options, CountHindrances *count, const void *context, Arena *arena,
                   ClusterState *state, GError **error)
{
    /* Malformed znodes are part of the answer. */
    logging_configure(fileno(stderr), LEVEL_ERROR);
    int64_t timeout_s = -1;
    if (!options_get_number(options, "timeout", 0, INT32_MAX, &timeout_s, error) ||
        (timeout_s >= 0 && !options_require(options, "wait", error)))
        return false;
    g_autoptr(Properties) file = read_settings(options, error);
    ZkSettings settings = connect_zookeeper_settings(properties_get(file, "zookeeper.connect"), file);
    g_autoptr(ZkSession) session = file ? connect_to_zookeeper_as(&settings, error) : NULL;
    if (!session || !check_is_cluster(zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), settings.connect, error))
        return false;

    g_auto(Approach) approach = {options, file};
    int64_t deadline_ms = timeout_s < 0 ? NO_DEADLINE : deadline_after(timeout_s * 1000);
    int64_t trusted_from_ms = NO_DEADLINE;
    for (size_t most = 0;; arena_reset(arena)) {
        bool was_read = look(&approach, zk_within(zk_of(session), ZOOKEEPER_PATIENCE_MS), arena, state, error);
        bool waits = was_read && options_has(options, "wait");
        size_t left = waits ? count(state, context) : 0;
        trusted_from_ms = left > 0 ? NO_DEADLINE : MIN(trusted_from_ms, deadline_after(CONTROLLER_REACTION_MS));
        if (waits && left == 0 && state->may_be_outdated && monotonic_ms() < trusted_from_ms)
            left = 1;
        if (left == 0 || monotonic_ms() >= deadline_ms) {
            progress_clear();
            return was_read;
        }
        most = MAX(most, left);
        progress_show((int64_t)(most - left), (int64_t)most, arena_printf(arena, "waiting for %zu more", left).data);
        /* A large cluster is asked less often: each round reads a znode for every partition. */
        g_usleep((POLL_MS + state->partitions.count / 4) * G_TIME_SPAN_MILLISECOND);
    }
}

static Str list_text(Arena *arena, const ReplicaList *list)
{
    return list->count ? arena_str(arena, str_of(replica_list_format(list).text)) : STR("-");
}

void partition_problems_print(const ClusterState *state, PartitionProblems problems)
{
    if (problems.count == 0)
        return;
    g_auto(Arena) arena = {0};
    Column columns[] = {{"PARTITION", 10, true}, {"LEADER", 7, true}, {"REPLICAS", 9, true},
                        {"IN-SYNC", 8, true},    {"PROBLEM"},         {0}};
    Table table = table_new(&arena, columns);
    FOR_EACH (each, problems) {
        const PartitionStanding *partition = each->partition;
        ReplicaList in_sync = cluster_state_in_sync(state, partition);
        TABLE_ADD(&table, arena_printf(&arena, "%.*s-%d", TOPIC_PARTITION_ARGS(partition->name)),
                  table_number(&table, partition->leader), list_text(&arena, &partition->replicas),
                  list_text(&arena, &in_sync), str_of(each->problem));
    }
    table_print(&table);
}

json_t *partition_problems_to_json(const ClusterState *state, PartitionProblems problems)
{
    g_auto(Arena) arena = {0};
    json_t *list = json_array();
    FOR_EACH (each, problems) {
        const PartitionStanding *partition = each->partition;
        ReplicaList in_sync = cluster_state_in_sync(state, partition);
        json_array_append_new(
            list, json_pack("{s:o, s:i, s:o, s:o, s:o, s:s}", "topic", json_of_text(partition->name.topic), "partition",
                            partition->name.partition, "leader", json_of_count(partition->leader), "replicas",
                            json_of_ids(replica_list_to_array(&arena, &partition->replicas)), "in_sync",
                            json_of_ids(replica_list_to_array(&arena, &in_sync)), "problem", each->problem));
    }
    return list;
}

void sentences_print(const char *prefix, const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++) {
        fputs(prefix, stdout);
        /* They quote files and znodes, which must not command the terminal. */
        for (const char *c = sentences->pdata[i]; *c; c++)
            putchar(g_ascii_iscntrl(*c) ? ' ' : *c);
        putchar('\n');
    }
}

json_t *sentences_to_json(const GPtrArray *sentences)
{
    json_t *list = json_array();
    for (guint i = 0; i < sentences->len; i++)
        json_array_append_new(list, json_of_text(str_of(sentences->pdata[i])));
    return list;
}
