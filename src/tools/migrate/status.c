/* status.c - odradek migrate status: each broker's kind and version, and the partitions that are short of replicas. */
#include "migration/releases.h"
#include "tools/migrate/migrate.h"
#include "tools/migrate/watch.h"
#include "tools/table.h"

typedef struct {
    int32_t id;
    const Peer *peer; /* NULL if it holds replicas but is not registered */
    int32_t leads, replicas;
} BrokerRow;

typedef ARRAY_OF(BrokerRow) BrokerRows;

static BrokerRow *row_for(GArray *rows, int32_t id)
{
    guint at = 0;
    while (at < rows->len && g_array_index(rows, BrokerRow, at).id < id)
        at++;
    if (at == rows->len || g_array_index(rows, BrokerRow, at).id != id)
        g_array_insert_vals(rows, at, &(BrokerRow){id}, 1);
    return &g_array_index(rows, BrokerRow, at);
}

static BrokerRows list_brokers(Arena *arena, const ClusterState *state)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(BrokerRow));
    FOR_EACH (peer, state->brokers)
        row_for(rows, peer->id)->peer = peer;
    FOR_EACH (partition, state->partitions) {
        for (int32_t i = 0; i < partition->replicas.count; i++)
            row_for(rows, partition->replicas.items[i])->replicas++;
        if (partition->leader >= 0)
            row_for(rows, partition->leader)->leads++;
    }
    return (BrokerRows){arena_copy(arena, rows->data, rows->len * sizeof(BrokerRow)), rows->len};
}

static PartitionProblems find_short_partitions(Arena *arena, const ClusterState *state)
{
    PartitionProblems problems;
    ARENA_ARRAY_RESERVE(arena, &problems, state->partitions.count);
    FOR_EACH (partition, state->partitions) {
        ReplicaList in_sync = cluster_state_in_sync(state, partition);
        ReplicaList missing = replica_list_minus(&partition->replicas, &in_sync);
        if (!replica_list_contains(&in_sync, partition->leader))
            ARRAY_PUSH(&problems, (PartitionProblem){partition, "offline"});
        else if (missing.count > 0)
            ARRAY_PUSH(&problems,
                       (PartitionProblem){partition,
                                          arena_printf(arena, "lacks %s", replica_list_format(&missing).text).data});
    }
    return problems;
}

static size_t count_hindrances(const ClusterState *state, const void *unused G_GNUC_UNUSED)
{
    g_auto(Arena) arena = {0};
    return find_short_partitions(&arena, state).count + (state->controller_id < 0);
}

/* Each of these gives the null string for what is not known. */
static Str kind_of(const Peer *peer)
{
    return str_of(!peer || peer->kind == PEER_SILENT ? NULL : peer->kind == PEER_KAFKA ? "Kafka" : "Odradek");
}

static Str version_of(Arena *arena, const Peer *peer)
{
    if (peer && peer->note)
        return str_of(peer->note->software_version);
    return str_of(peer && peer->release ? version_text(arena, peer->release) : NULL);
}

static Str protocol_of(Arena *arena, const Peer *peer)
{
    return str_of(peer && peer->protocol ? version_text(arena, peer->protocol) : NULL);
}

static Str address_of(Arena *arena, const Peer *peer)
{
    return str_of(peer ? strstr(endpoint_format(arena, peer->endpoint), "://") + strlen("://") : NULL);
}

static const char *state_of(const Peer *peer)
{
    return !peer ? "down" : peer->silence ? "silent" : "up";
}

static Str or_dash(Str text)
{
    return text.data ? text : STR("-");
}

static void print_status(Arena *arena, const ClusterState *state, BrokerRows rows, PartitionProblems problems)
{
    Column columns[] = {
        {"BROKER", 7, true},  {"STATE", 7},        {"KIND", 8},     {"VERSION", 8, true}, {"PROTOCOL", 9},
        {"ADDRESS", 8, true}, {" LEADS", 7, true}, {"REPLICAS", 9}, {"CONTROLLER"},       {0}};
    Table table = table_new(arena, columns);
    FOR_EACH (row, rows) {
        const Peer *peer = row->peer;
        const char *role = row->id == state->controller_id ? "yes" : peer && !peer_is_eligible(peer) ? "never" : "no";
        TABLE_ADD(&table, table_number(&table, row->id), str_of(state_of(peer)), or_dash(kind_of(peer)),
                  or_dash(version_of(arena, peer)), or_dash(protocol_of(arena, peer)), or_dash(address_of(arena, peer)),
                  arena_printf(arena, " %d", row->leads), table_number(&table, row->replicas), str_of(role));
    }
    table_print(&table);
    putchar('\n');

    FOR_EACH (peer, state->brokers)
        if (peer->silence)
            printf("Broker %d is registered, but does not answer: %s\n", peer->id, peer->silence);
    if (state->controller_id < 0)
        puts("There is no controller, so no leader can be elected.");
    sentences_print("", state->unreadable);
    printf("Partitions that are short of replicas: %zu of %zu\n", problems.count, state->partitions.count);
    partition_problems_print(state, problems);
}

static json_t *status_to_json(Arena *arena, const ClusterState *state, BrokerRows rows, PartitionProblems problems)
{
    json_t *brokers = json_array();
    FOR_EACH (row, rows) {
        const Peer *peer = row->peer;
        json_array_append_new(
            brokers, json_pack("{s:i, s:s, s:o, s:o, s:o, s:o, s:i, s:i, s:o}", "id", row->id, "state", state_of(peer),
                               "kind", json_of_text(kind_of(peer)), "version", json_of_text(version_of(arena, peer)),
                               "protocol", json_of_text(protocol_of(arena, peer)), "address",
                               json_of_text(address_of(arena, peer)), "leads", row->leads, "replicas", row->replicas,
                               "controller_eligible", peer ? json_boolean(peer_is_eligible(peer)) : json_null()));
    }
    return json_pack("{s:o, s:o, s:I, s:o, s:o}", "brokers", brokers, "controller", json_of_count(state->controller_id),
                     "partitions", (json_int_t)state->partitions.count, "short_of_replicas",
                     partition_problems_to_json(state, problems), "unreadable", sentences_to_json(state->unreadable));
}

static bool run(const Options *options, GError **error)
{
    g_auto(Arena) arena = {0};
    ClusterState state;
    if (!watch_cluster(options, count_hindrances, NULL, &arena, &state, error))
        return false;
    BrokerRows rows = list_brokers(&arena, &state);
    PartitionProblems problems = find_short_partitions(&arena, &state);
    if (options_has(options, "json"))
        json_print(status_to_json(&arena, &state, rows, problems));
    else
        print_status(&arena, &state, rows, problems);
    return !options_has(options, "wait") || count_hindrances(&state, NULL) == 0;
}

const Command migrate_status_command = {
    .name = "status",
    .summary = "Shows each broker's kind and version, the controller, and the partitions that are short of replicas.",
    .options = (const Option[]){{"wait", NULL, "First wait until every replica is in sync."}, WATCH_OPTIONS, {0}},
    .run = run,
    .examples = "status --zookeeper localhost:2181\n"
                "status --config /etc/kafka/server.properties --wait --timeout 600",
};
